//! What a model's proposal adds to the score and the test of `price`.
//!
//! `density = 5 · prominence · quality² · e^(−2 looseness)`
//!
//! `support = prominence³ · enclosure · (n − 1) · exp(Δquality / 0.18 − Δlooseness / 0.1 + 3 Δpattern)`
//!
//! Each Δ is from what the best pair reaches where nothing repeats. Two turned bottles seldom pass that
//! alone. But among bottles that repeat they are no accident, so a set of strength `s` gains
//! `2 √s · Σ s′` from its kin. The root keeps a poor set from passing on its kin's strength alone.

use super::Case;
use super::price::{SURE_STRENGTH, enclosure};
use crate::candidate::{Candidate, Modelled};
use crate::propose::model::things::unlikeness;
use crate::survey::Survey;

/// The density of a perfect set: that of a well printed, closed object. It falls at this rate with looseness.
const DENSITY: f32 = 5.0;
const LOOSENESS_WEIGHT: f32 = 2.0;
/// Under this share of the diagonal it falls with size too: the model cuts out every letter and cap.
const SMALL_OBJECT: f32 = 0.08;
/// For each measure, its value by chance, and the change that makes a set e times as sure.
const LOOSENESS: [f32; 2] = [0.17, -0.1];
const QUALITY: [f32; 2] = [0.85, 0.18];
const PATTERN: [f32; 2] = [0.76, 0.33];
/// The weight of a set's kin: the sets within this distance in features, and in log size.
const KIN_WEIGHT: f32 = 2.0;
const KIN_FEATURES: f32 = 1.3;
const KIN_SIZE: f32 = 0.45;

/// The factor of `worth` that all copies share.
pub(super) fn density(seen: &Modelled, candidate: &Candidate, survey: &Survey) -> f32 {
    DENSITY
        * prominence(candidate, survey)
        * seen.quality.powi(2)
        * (-LOOSENESS_WEIGHT * seen.looseness).exp()
}

/// The strength that a model gives to a candidate; 0 unless it proposed it.
pub(super) fn support(candidate: &Candidate, survey: &Survey) -> f32 {
    let Some(seen) = &candidate.modelled else { return 0.0 };
    let over = |value: f32, [chance, scale]: [f32; 2]| (value - chance) / scale;
    let excess = over(seen.looseness, LOOSENESS)
        + over(seen.quality, QUALITY)
        + over(candidate.template.usual.pattern, PATTERN);
    let others = (candidate.copies.len() - 1) as f32;
    prominence(candidate, survey).powi(3) * enclosure(&candidate.template) * others * excess.exp()
}

/// 1, and less for a small object.
pub fn prominence_of(area: f32, survey: &Survey) -> f32 {
    (area.sqrt() / survey.pyramid.diagonal() / SMALL_OBJECT).min(1.0)
}

fn prominence(candidate: &Candidate, survey: &Survey) -> f32 {
    prominence_of(candidate.copies[0].area, survey)
}

impl Case<'_> {
    /// What a model's set gains from the others of its broad kind.
    pub(super) fn strength_of_kin(&self, set: usize) -> f32 {
        let Some(ours) = &self.candidates[set].modelled else { return 0.0 };
        let size = |set: usize| self.candidates[set].copies[0].log_size();
        let strength = |set: usize| self.prices[set].of_all().strength.min(SURE_STRENGTH);
        let is_kin = |&other: &usize| {
            let is_alike = |theirs: &Modelled| unlikeness(&ours.features, &theirs.features) <= KIN_FEATURES;
            other != set
                && self.candidates[other].modelled.as_ref().is_some_and(is_alike)
                && (size(set) - size(other)).abs() <= KIN_SIZE
                && self.barred[other].is_none()
                && self.overlaps[set].iter().flatten().all(|rival| rival.0 != other)
        };
        let kin: f32 = (0..self.candidates.len()).filter(is_kin).map(strength).sum();
        (KIN_WEIGHT * strength(set).sqrt() * kin).min(SURE_STRENGTH)
    }
}
