//! The one score, and the one test against chance.
//!
//! Both rest on `L`, the length of the edges on which a set's copies agree, over that of a plain
//! disc's rim; and on their isotropy, as a straight edge matches anywhere along itself.
//!
//! A set's **worth** is how much of the picture it explains, and decides between rivals:
//!
//! `worth = (1 − 0.8/n) n^0.1 · Σ area^0.6 · shown · sureness³ · density`
//!
//! `density = (L² · isotropy^0.7 · closure^1.75 · e^(−2 spread) + trust) · e^(−2.5 spill)`
//!
//! The first factor pays for the template, so twelve capsules beat three columns. Closure and spill
//! ask that an edge run round the outline, and that the copies stop agreeing beyond it. `trust`
//! stands in for closure where growing has matched a few copies, whose outline may be in any clutter.
//!
//! Its **strength** says whether it is there at all:
//!
//! `strength = L² · isotropy · detail · mean(z^1.5) · ((n − 1) / rivals)^¾ / CHANCE + support`
//!
//! `z = −ln(1 − pattern²)` is the information in one copy's match, and `detail` the share of nodes
//! that are independent. `rivals` is the number of outlines of that size and colour that the
//! picture's own edges would make: a pair of sweets on a table is beyond chance, and as good a pair
//! of leaves in a hedge is not. `support` is the strength of grown matches, on the set or a piece of it.
//!
//! A model's set needs no shared edge, so its density and its support come from `recognition`.

use glam::Vec2;
use objnet_geometry::{SpatialGrid, share};

use super::light::colour_distance;
use super::recognition;
use super::template::{SOFTNESS, Template};
use crate::candidate::{Candidate, Copy};
use crate::cut::grid::Grid;
use crate::survey::Survey;

/// The `Template::structure` of a plain disc, in nodes.
pub const DISC_STRUCTURE: f32 = 60.0;
/// The power of a copy's area in its worth: a little over its rim's length, so that wholes win ties.
const AREA_POWER: f32 = 0.6;
/// The powers of isotropy and closure, and the weights of spill and of the spread of log size. Isotropy
/// counts less than in strength, or a capsule would lose to its two ends.
const ISOTROPY_POWER: f32 = 0.7;
const CLOSURE_POWER: f32 = 1.75;
const SPILL_WEIGHT: f32 = 2.5;
const SPREAD_WEIGHT: f32 = 2.0;
/// A wider spread than this is perspective, and says nothing against an outline.
const MAX_SPREAD: f32 = 0.2;
/// The trust in a grown pair, and the strength that earns half of it.
const TRUST: f32 = 0.9;
const HALF_TRUST: f32 = 4.0;
/// Grown copies with less structure than this, in nodes, or less isotropy, do not match as wholes.
const MIN_GROWN_STRUCTURE: f32 = 30.0;
const MIN_GROWN_ISOTROPY: f32 = 0.2;
/// The share of one copy's worth that the template costs. Less than all, as its outline is seen too.
const TEMPLATE_COST: f32 = 0.8;
/// The power of the count by which one set beats the same copies in two.
const UNITY_POWER: f32 = 0.1;
/// A rim stronger than this adds to `z`, by this many for each unit: crumpled packs share only that.
const CRISP_RIM: f32 = 0.6;
const RIM_WEIGHT: f32 = 3.0;
/// Under this closure, agreement is no evidence of an object.
const LEAST_CLOSURE: f32 = 0.33;
/// The power of `z` in a copy's evidence.
const INFORMATION_POWER: f32 = 1.5;
/// The power of copies over rivals: under 1, as a search that takes more copies takes worse ones.
const COUNT_POWER: f32 = 0.75;
/// The picture's colours are sampled on a grid of this side. A sample has an object's colour within
/// this many usual changes of light, and no colour is rarer than this share.
const SAMPLES: usize = 20;
const SAME_COLOUR: f32 = 1.5;
const LEAST_COLOUR_SHARE: f32 = 0.1;
/// The factor on the strength of copies that stand on a grid.
const GRID_FACTOR: f32 = 2.0;
/// Such copies are spared this much of `SPILL_WEIGHT`: on a grid, the surroundings agree by design.
const GRID_SPILL: f32 = 1.5;
/// The blur under which the picture's colours are sampled, in sizes of the object.
const COLOUR_BLUR: f32 = 0.25;
/// A set of this strength is sure: its `score` is 0.9.
pub const SURE_STRENGTH: f32 = 3.0;
/// The evidence that the best set reaches in one of twenty photos in which nothing repeats.
const CHANCE: f32 = 0.17;

/// What some copies come to as a set.
#[derive(Clone, Copy, Debug)]
pub struct Price {
    pub worth: f32,
    /// 1 is just beyond chance.
    pub strength: f32,
}

/// A candidate's copies, priced.
pub struct Prices {
    pub worths: Vec<f32>,
    evidences: Vec<f32>,
    pub rivals: f32,
    pub support: f32,
    pub is_on_grid: bool,
    /// Its copies in other pictures.
    elsewhere: usize,
}

impl Prices {
    pub fn new(candidate: &Candidate, survey: &Survey) -> Self {
        let support = support(candidate);
        let copies = &candidate.copies;
        let density = density(candidate, support, survey);
        let freedom = freedom(&candidate.template);
        let support = support + recognition::support(candidate, survey);
        let worth = |(copy, own): (&Copy, f32)| {
            density * own * copy.sureness().powi(3) * copy.fit.shown * copy.area.powf(AREA_POWER)
        };
        Self {
            worths: copies.iter().zip(own_shares(candidate)).map(worth).collect(),
            evidences: copies
                .iter()
                .map(|copy| freedom * copy.fit.shown * information(copy).powf(INFORMATION_POWER))
                .collect(),
            rivals: rivals(&candidate.template, survey),
            support,
            is_on_grid: false,
            elsewhere: candidate.grown.as_ref().map_or(0, |grown| grown.elsewhere),
        }
    }

    /// Raises the evidence and the worth of copies that stand in rows and columns.
    pub fn with_grid(mut self, candidate: &Candidate) -> Self {
        self.is_on_grid = Grid::of(candidate).is_some_and(|grid| !grid.is_row);
        if self.is_on_grid {
            self.evidences.iter_mut().for_each(|evidence| *evidence *= GRID_FACTOR);
            let forgiven =
                if candidate.modelled.is_some() { 0.0 } else { GRID_SPILL * candidate.template.spill() };
            self.worths.iter_mut().for_each(|worth| *worth *= forgiven.exp());
        }
        self
    }

    /// Whether so many of its copies make a set, with those in other pictures.
    pub fn is_set(&self, count: usize) -> bool {
        count > 0 && count + self.elsewhere >= 2
    }

    /// The price of the copies numbered `copies`.
    pub fn of(&self, copies: &[usize]) -> Price {
        let sum = |values: &[f32]| copies.iter().map(|&copy| values[copy]).sum();
        self.total(copies.len(), sum(&self.worths), sum(&self.evidences))
    }

    pub fn of_all(&self) -> Price {
        self.total(self.worths.len(), self.worths.iter().sum(), self.evidences.iter().sum())
    }

    /// A set's worth over the sum of its copies' worths.
    pub fn yield_of(&self, count: usize) -> f32 {
        let all = (count + self.elsewhere).max(1) as f32;
        (1.0 - TEMPLATE_COST / all) * all.powf(UNITY_POWER)
    }

    fn total(&self, count: usize, worth: f32, evidence: f32) -> Price {
        let here = count.max(1) as f32;
        // A lone copy is priced as half a pair, so that a proposal can be ranked before its search.
        let own = evidence / here * ((here - 1.0).max(0.5) / self.rivals).powf(COUNT_POWER) / CHANCE;
        Price {
            worth: worth * self.yield_of(count),
            strength: own + self.support * here / self.worths.len() as f32,
        }
    }
}

/// `L²`: the length of the edges on which the copies agree, in rims of a plain disc, squared.
fn agreement(template: &Template) -> f32 {
    (template.structure() / DISC_STRUCTURE).powi(2)
}

/// The factor of `worth` that all copies share.
fn density(candidate: &Candidate, support: f32, survey: &Survey) -> f32 {
    if let Some(seen) = &candidate.modelled {
        return recognition::density(seen, candidate, survey);
    }
    let template = &candidate.template;
    let evenness = (-SPREAD_WEIGHT * spread(&candidate.copies).min(MAX_SPREAD)).exp();
    let outlined = agreement(template)
        * template.isotropy().powf(ISOTROPY_POWER)
        * template.closure().powf(CLOSURE_POWER)
        * evenness;
    let trust = TRUST * support / (support + HALF_TRUST) * 2.0 / candidate.copies.len().max(2) as f32;
    (outlined + trust) * (-SPILL_WEIGHT * template.spill()).exp()
}

/// The factor of `strength` that all copies share: in how many ways they could have differed.
fn freedom(template: &Template) -> f32 {
    let usual = template.usual;
    let over_noise = usual.energy / (usual.energy + 2.0 * usual.noise);
    agreement(template) * template.isotropy() * usual.detail.min(1.0) * enclosure(template) * over_noise
}

/// 1, falling steeply if no edge runs round the outline.
pub(super) fn enclosure(template: &Template) -> f32 {
    (template.closure() / LEAST_CLOSURE).min(1.0).powi(3)
}

/// The strength of a grown set's matches. It falls away steeply if its copies match only in their
/// grain, or along one line.
fn support(candidate: &Candidate) -> f32 {
    let template = &candidate.template;
    let strength = candidate.grown.as_ref().map_or(0.0, |grown| grown.strength);
    let structure = (template.structure() / MIN_GROWN_STRUCTURE).min(1.0);
    strength * structure.powi(8) * (template.isotropy() / MIN_GROWN_ISOTROPY).min(1.0).powi(4)
}

/// `z`, the information in one copy's match. It is finite even for a perfect match.
fn information(copy: &Copy) -> f32 {
    0.1 - (1.02 - copy.fit.pattern.max(0.0).powi(2)).ln() + RIM_WEIGHT * (copy.fit.rim - CRISP_RIM).max(0.0)
}

/// The standard deviation of the log size.
fn spread(copies: &[Copy]) -> f32 {
    let logs = || copies.iter().map(Copy::log_size);
    let mean = logs().sum::<f32>() / copies.len() as f32;
    (logs().map(|log| (log - mean).powi(2)).sum::<f32>() / copies.len() as f32).sqrt()
}

/// The share of each copy that is its alone.
fn own_shares(candidate: &Candidate) -> Vec<f32> {
    let copies = &candidate.copies;
    let mut index = SpatialGrid::new(2.0 * copies[0].area.sqrt().max(1.0));
    copies.iter().enumerate().for_each(|(number, copy)| index.insert(copy.bounds, number));
    let sharers = |copy: &Copy| {
        index.near(copy.bounds).into_iter().map(|other| copies[other].covers(&copy.points)).sum::<f32>()
    };
    copies.iter().map(|copy| sharers(copy).max(1.0).recip()).collect()
}

/// Roughly the chance that a set of this strength is right: one half at 1.
pub fn score(strength: f32) -> f32 {
    strength * strength / (1.0 + strength * strength)
}

/// How many outlines of the template's size and colour the picture's own edges would make.
fn rivals(template: &Template, survey: &Survey) -> f32 {
    let usual = template.usual;
    let bounds = survey.pyramid.bounds();
    let size = template.stencil.nodes_across() * usual.step;
    let outlines = survey.grain(usual.step).edge_length(usual.noise + SOFTNESS * usual.energy) / (4.0 * size);
    let place = |k: usize| (Vec2::new((k % SAMPLES) as f32, (k / SAMPLES) as f32) + 0.5) / SAMPLES as f32;
    let points: Vec<Vec2> = (0..SAMPLES * SAMPLES).map(|k| bounds.min + bounds.size() * place(k)).collect();
    let shades = survey.pyramid.level(COLOUR_BLUR * size).shades(&points);
    let coloured = share(shades, |shade| colour_distance(shade, usual.colour) <= SAME_COLOUR);
    0.5 + outlines * (LEAST_COLOUR_SHARE + coloured).sqrt()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::drawn::{RADIUS, circles, discs, places};

    #[test]
    fn the_true_outline_is_worth_most_and_more_copies_are_surer() {
        let (centres, picture) = (places(6), discs(&places(6)));
        let survey = Survey::new(&picture);
        let price =
            |centres: &[Vec2], radius| Prices::new(&circles(centres, radius, &survey), &survey).of_all();
        let right = price(&centres, RADIUS);
        assert!(right.strength > SURE_STRENGTH);
        assert!(right.strength > price(&centres[..2], RADIUS).strength);
        for wrong in [0.4, 3.0] {
            let other = price(&centres, wrong * RADIUS);
            assert!(right.worth > other.worth, "{wrong}: {right:?} against {other:?}");
        }
    }

    #[test]
    fn bare_ground_is_not_beyond_chance() {
        let picture = discs(&[Vec2::splat(290.0)]);
        let survey = Survey::new(&picture);
        assert!(Prices::new(&circles(&places(6), RADIUS, &survey), &survey).of_all().strength < 0.01);
    }
}
