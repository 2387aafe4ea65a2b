//! Every proposer's candidates for one picture, completed.
//!
//! Completing is the dear step, so it is spent on the proposals that a few copies make promising,
//! and that could change the judge's choice.

use std::collections::BTreeSet;

use glam::Vec2;
use objnet_geometry::share;
use objnet_watch::Watch;
use rayon::prelude::*;

use crate::candidate::{Candidate, Copy};
use crate::complete::widen::wider;
use crate::complete::{MAX_PLACES, Proposal};
use crate::judge::price::{Price, Prices, SURE_STRENGTH};
use crate::judge::template::OPEN_CLOSURE;
use crate::judge::{Board, minor_bar, objection};
use crate::survey::Survey;

/// Budgets: the most proposals that are tried on their own places, completed, and widened.
const MAX_STARTED: usize = 60;
const MAX_COMPLETED: usize = 20;
const MAX_WIDENED: usize = 6;
/// Candidates that are started, and completed, at once; fixed, so that threads do not change the result.
const BATCH: usize = 12;
const WAVE: usize = 2;
/// A started candidate is dropped under this share of the strength that it would need; more, once
/// the picture has a set.
const MIN_STRENGTH: f32 = 0.12;
const MIN_LATE_STRENGTH: f32 = 0.25;
/// It is also dropped under this share of the worth of a completed candidate that it lies on.
const MIN_WORTH: f32 = 0.25;
/// An outline with this share of a copy's area may be its unit, if that holds so many on average.
const UNIT_AREA: f32 = 0.1;
const MIN_UNITS: f32 = 1.5;
/// A smaller one needs more to be tried as a part: any print has a few letters that are alike.
const MIN_PARTS: f32 = 2.9;
/// Two candidates lie in the same places if this share of their copies do.
const MOST: f32 = 0.8;
/// A lesser candidate on another is completed, as a possible part, only if it is this closed.
const PROMISING_CLOSURE: f32 = 0.7;

/// A candidate with what all its copies come to.
struct Rated {
    candidate: Candidate,
    worth: f32,
    strength: f32,
    rivals: f32,
    is_refused: bool,
}

/// `grown` and the candidates from `proposals`. `bar` is the least strength of a set.
pub fn gather(
    grown: Vec<Candidate>,
    proposals: &[Proposal],
    bar: f32,
    mirrored: bool,
    survey: &Survey,
    watch: &Watch,
) -> Vec<Candidate> {
    let extend = |set: usize| Rated::new(Candidate::extended(set, &grown, mirrored, survey), survey);
    let mut done: Vec<Rated> = (0..grown.len()).into_par_iter().map(extend).collect();
    let mut started = start(proposals, &done, bar, survey);
    let board =
        Board::of(started.iter().filter(|each| each.strength >= bar).map(|each| &each.candidate), survey);
    done.par_iter_mut().chain(&mut started).for_each(|each| each.strike_out(&board, survey));
    // A few of the refused go before the judge, to bar their like and to be reported.
    let mut refused: Vec<Rated> =
        started.extract_if(.., |each| each.is_refused).filter(|each| each.strength >= bar).collect();
    refused.truncate(MAX_WIDENED);
    complete(started, &mut done, bar, survey, watch);
    let wholes = pieces(&done, bar).into_par_iter().flat_map_iter(|piece| wider(&piece.candidate, survey));
    complete(wholes.map(|whole| Rated::new(whole, survey)).collect(), &mut done, bar, survey, watch);
    done.into_iter().chain(refused).map(|each| each.candidate).collect()
}

/// Each proposal on a few of its places, rated as if the rest went as well.
fn start(proposals: &[Proposal], grown: &[Rated], bar: f32, survey: &Survey) -> Vec<Rated> {
    let settled: Vec<&Copy> =
        grown.iter().filter(|each| each.is_settled(bar)).flat_map(|each| &each.candidate.copies).collect();
    let start = |proposal: &Proposal| {
        let rated = Rated::new(Candidate::start(proposal, survey)?, survey);
        let untried = (proposal.places.len() as f32 / (MAX_PLACES + 1) as f32).max(1.0);
        Some(Rated { worth: rated.worth * untried, strength: rated.strength * untried.sqrt(), ..rated })
    };
    let open: Vec<_> =
        proposals.iter().take(MAX_STARTED).filter(|each| !is_print_on(each, &settled)).collect();
    let (mut started, best_worth) = (Vec::<Rated>::new(), best_worth(grown, bar));
    // They come best first, so after a whole batch without promise the rest have none.
    for batch in open.chunks(BATCH) {
        let known = started.len();
        let rated = batch.par_iter().with_max_len(1).filter_map(|proposal| start(proposal));
        started.par_extend(rated.filter(|each| each.strength >= MIN_STRENGTH * bar));
        if !started[known..].iter().any(|each| each.may_stand(best_worth, bar)) {
            break;
        }
    }
    started
}

/// That of the best set among `done`; 0 if there is none.
fn best_worth(done: &[Rated], bar: f32) -> f32 {
    let sets = done.iter().filter(|each| !each.is_refused && each.strength >= bar);
    sets.map(|each| each.worth).fold(0.0, f32::max)
}

/// Whether the proposal lies within the `settled` copies, and too seldom on each to be their unit or part.
fn is_print_on(proposal: &Proposal, settled: &[&Copy]) -> bool {
    let Some(own) = settled.iter().find(|copy| copy.covers(proposal.outline.corners()) >= MOST) else {
        return false;
    };
    let host = |&place: &Vec2| settled.iter().position(|copy| copy.contains(place));
    let hosts: Vec<usize> = proposal.places.iter().filter_map(host).collect();
    let on_each = hosts.len() as f32 / hosts.iter().collect::<BTreeSet<_>>().len() as f32;
    let least = if proposal.outline.area() < UNIT_AREA * own.area { MIN_PARTS } else { MIN_UNITS };
    2 * hosts.len() > proposal.places.len() && on_each < least
}

/// Adds to `done` those of `waiting` that could change the choice, the most worth first.
fn complete(mut waiting: Vec<Rated>, done: &mut Vec<Rated>, bar: f32, survey: &Survey, watch: &Watch) {
    waiting.sort_by(|a, b| b.worth.total_cmp(&a.worth));
    let (mut waiting, limit) = (waiting.into_iter(), done.len() + MAX_COMPLETED);
    while done.len() < limit && !watch.is_cancelled() {
        let best_worth = best_worth(done, bar);
        let wave: Vec<Rated> = waiting
            .by_ref()
            .filter(|each| each.may_stand(best_worth, bar) && each.is_new(done))
            .take(WAVE)
            .collect();
        if wave.is_empty() {
            return;
        }
        let completed = wave.into_par_iter().filter_map(|each| each.candidate.completed(false, survey));
        done.par_extend(completed.map(|candidate| Rated::new(candidate, survey)));
    }
}

/// The candidates that may each be a piece of another whole, the most worth first.
fn pieces(done: &[Rated], bar: f32) -> Vec<&Rated> {
    let is_likely =
        |each: &&Rated| !each.is_refused && each.candidate.copies.len() >= 2 && each.strength >= 0.5 * bar;
    let mut ranked: Vec<&Rated> = done.iter().filter(is_likely).collect();
    ranked.sort_by(|a, b| b.worth.total_cmp(&a.worth));
    let mut pieces: Vec<&Rated> = Vec::new();
    for each in ranked {
        if pieces.len() < MAX_WIDENED && !pieces.iter().any(|other| each.widens_as(other, bar)) {
            pieces.push(each);
        }
    }
    pieces
}

impl Rated {
    fn new(candidate: Candidate, survey: &Survey) -> Self {
        let prices = Prices::new(&candidate, survey);
        let Price { worth, strength } = prices.of_all();
        Self { candidate, worth, strength, rivals: prices.rivals, is_refused: false }
    }

    fn strike_out(&mut self, board: &Board, survey: &Survey) {
        self.is_refused = objection(&self.candidate, self.rivals, board, survey).is_some();
    }

    /// Whether, once completed, it might be a set beside one of `best_worth`.
    fn may_stand(&self, best_worth: f32, bar: f32) -> bool {
        best_worth == 0.0 || self.strength >= MIN_LATE_STRENGTH * bar * minor_bar(self.worth, best_worth)
    }

    /// Whether a grown set is surely one of whole objects.
    fn is_settled(&self, bar: f32) -> bool {
        self.strength >= SURE_STRENGTH * bar && self.candidate.template.closure() >= OPEN_CLOSURE
    }

    /// The share of its first copies that stand in `relation` to a copy of `other`.
    fn share_on(&self, other: &Self, relation: impl Fn(&Copy, &Copy) -> bool) -> f32 {
        let first = self.candidate.copies.iter().take(MAX_PLACES);
        share(first, |ours| other.candidate.copies.iter().any(|theirs| relation(ours, theirs)))
    }

    /// Whether `other` was grown, and may be no more than rows or cells of this.
    fn may_be_unit_of(&self, other: &Self) -> bool {
        let (ours, theirs) = (&self.candidate, &other.candidate);
        let is_open = theirs.grown.is_some() && theirs.template.closure() < OPEN_CLOSURE;
        is_open && ours.grown.is_none() && ours.copies.len() >= theirs.copies.len().clamp(5, 8)
    }

    /// Whether widening it would give what widening `other` does.
    fn widens_as(&self, other: &Self, bar: f32) -> bool {
        let is_alike = |a: &Copy, b: &Copy| a.overlap(b) > MOST && (a.log_size() - b.log_size()).abs() < 0.5;
        let has_own_poses = other.candidate.grown.is_none()
            && self.strength >= 2.0 * bar
            && self.share_on(other, is_alike) <= 0.6;
        !self.may_be_unit_of(other) && !has_own_poses && self.share_on(other, Copy::overlaps) > 0.5
    }

    /// Whether it is neither one of `done` nor a poor piece of one.
    fn is_new(&self, done: &[Self]) -> bool {
        let is_explained_by = |other: &Self| {
            self.share_on(other, Copy::is_same) > MOST
                || (self.is_poorer_than(other) && self.share_on(other, Copy::overlaps) > MOST)
        };
        !done.iter().filter(|other| !other.is_refused).any(is_explained_by)
    }

    /// Whether it could neither beat `other`, nor be its unit or its part.
    fn is_poorer_than(&self, other: &Self) -> bool {
        let (ours, theirs) = (&self.candidate.copies, &other.candidate.copies);
        let density =
            |each: &Self| each.worth / each.candidate.copies.iter().map(|copy| copy.area).sum::<f32>();
        let is_closed =
            self.strength >= SURE_STRENGTH && self.candidate.template.closure() >= PROMISING_CLOSURE;
        let may_be_part = is_closed && ours.len() > theirs.len().min(MAX_PLACES - 2);
        let is_less = ours[0].area < 1.3 * theirs[0].area
            && self.worth < MIN_WORTH * other.worth
            && density(self) < 2.0 * density(other);
        is_less && !may_be_part && !self.may_be_unit_of(other)
    }
}
