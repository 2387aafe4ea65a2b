//! From winners to sets: twins are merged, kinds are split, and a whole takes the maps of its print.

use objnet_watch::Watch;

use super::choose::Choice;
use super::handedness::unmirror;
use super::kinds::kinds;
use super::price::SURE_STRENGTH;
use super::{Case, Chosen};
use crate::candidate::{Candidate, Copy};
use crate::survey::Survey;

/// Two copies are one object if they overlap this much, and the smaller has this share of the area.
const MIN_OVERLAP: f32 = 0.7;
const MIN_AREA: f32 = 0.5;

impl Case<'_> {
    /// Whether two winners share so many copies that they are one set, found twice under different light.
    pub(super) fn are_twins(&self, set: usize, other: usize, choice: &Choice) -> bool {
        let shared = self.coincident(set, other).len();
        let fewer = choice[set].len().min(choice[other].len());
        let is_alike = self.candidates[set].grown.is_some() == self.candidates[other].grown.is_some();
        // Two of a model's groups may hold two masks of one object, and still be two kinds.
        let is_one = match (&self.candidates[set].modelled, &self.candidates[other].modelled) {
            (Some(ours), Some(theirs)) => ours.known.is_some() && ours.known == theirs.known,
            _ => true,
        };
        is_alike && is_one && shared >= 2 && 2 * shared >= fewer
    }

    /// A winner and its twins, as one set for each kind among them.
    pub(super) fn chosen(
        &self,
        set: usize,
        twins: &[usize],
        choice: &Choice,
        survey: &Survey,
        watch: &Watch,
    ) -> Vec<Chosen> {
        let candidate = &self.candidates[set];
        let own = &choice[set];
        let mut whole = candidate.only(own);
        for &twin in twins {
            let [ours, theirs] = self.coincident(set, twin)[0];
            let other = &self.candidates[twin];
            let theirs_from_ours = candidate.frame_map(ours, &other.copies[theirs]);
            whole.copies.extend(
                choice[twin]
                    .iter()
                    .map(|&copy| Copy { print: None, ..other.copies[copy].in_frame(theirs_from_ours) }),
            );
        }
        let is_one_print = |(piece, nesting): &(usize, super::Nesting)| {
            self.candidates[*piece]
                .grown
                .as_ref()
                .is_some_and(|grown| grown.strength >= SURE_STRENGTH * self.bar)
                && 4 * nesting.pairs().len() >= 3 * own.len()
        };
        let kinds = if whole.modelled.is_some() || self.nested[set].iter().any(is_one_print) {
            vec![(0..whole.copies.len()).collect()]
        } else {
            kinds(&whole, survey, watch)
        };
        if kinds.len() == 1 && whole.grown.is_none() {
            self.adopt_print(set, own, &mut whole);
        }
        unmirror(&mut whole, survey);
        let strength = self.prices[set].of(own).strength;
        let is_split = kinds.len() > 1;
        let chosen = |kind: Vec<usize>| {
            let hosts: Vec<usize> = kind.iter().filter_map(|&copy| own.get(copy).copied()).collect();
            let grown = if is_split { None } else { whole.grown.clone() };
            Chosen { set: Candidate { grown, ..whole.only(&kind) }, strength, parts: self.parts(set, &hosts) }
        };
        kinds.into_iter().map(chosen).collect()
    }

    /// The pairs `[copy of set, copy of other]` that are one object.
    fn coincident(&self, set: usize, other: usize) -> Vec<[usize; 2]> {
        let is_one = |a: &Copy, b: &Copy| {
            a.area.min(b.area) >= MIN_AREA * a.area.max(b.area) && a.overlap(b) >= MIN_OVERLAP
        };
        let mut pairs = Vec::new();
        for (number, (ours, rivals)) in
            self.candidates[set].copies.iter().zip(&self.overlaps[set]).enumerate()
        {
            let theirs = rivals.iter().filter(|rival| rival.0 == other).map(|rival| rival.1);
            pairs.extend(
                theirs
                    .filter(|&copy| is_one(ours, &self.candidates[other].copies[copy]))
                    .map(|copy| [number, copy]),
            );
        }
        pairs
    }

    /// Moves `whole`, whose first copies are the `own` of `set`, into the frame of the strongest
    /// grown set that lies on it, and gives it that set's exact maps.
    fn adopt_print(&self, set: usize, own: &[usize], whole: &mut Candidate) {
        let grown = self.nested[set].iter().filter_map(|(piece, nesting)| {
            let piece = &self.candidates[*piece];
            let pairs = nesting.pairs();
            let strength = piece.grown.as_ref()?.strength;
            (pairs.len() >= 2 && !nesting.repeats()).then_some((strength, piece, pairs))
        });
        let Some((_, piece, pairs)) = grown.max_by(|a, b| a.0.total_cmp(&b.0)) else { return };
        let whole_from_piece = piece.frame_map(pairs[0][1], &self.candidates[set].copies[pairs[0][0]]);
        whole.copies = whole.copies.iter().map(|copy| copy.in_frame(whole_from_piece)).collect();
        for [host, guest] in pairs {
            if let (Ok(place), Some(print)) = (own.binary_search(&host), piece.copies[guest].print) {
                whole.copies[place].warp = piece.copies[guest].warp.clone();
                whole.copies[place].print = Some(print);
            }
        }
        whole.template = piece.template.clone();
        whole.grown = piece.grown.clone();
    }
}
