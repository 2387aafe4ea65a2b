//! Judging: one score for every candidate, whoever proposed it, and one choice among them.
//!
//! `template` verifies a copy, `price` scores a set and tests it against chance, `nesting` and
//! `contact` relate candidates to each other, and `choose` picks those with the greatest total.

pub mod choose;
mod contact;
mod credit;
pub mod flavours;
mod handedness;
pub mod kinds;
pub mod light;
pub mod look;
mod merge;
mod nesting;
mod period;
pub mod price;
pub mod recognition;
pub mod rim;
pub mod stencil;
mod surface;
pub mod template;

use objnet_watch::Watch;
use rayon::prelude::*;

use self::choose::{Choice, Rivals};
use self::nesting::{Nesting, nested};
use self::price::Prices;
pub use self::surface::Board;
use crate::candidate::Candidate;
use crate::complete::habit::Habit;
use crate::survey::Survey;

/// A unit bars a group only if it has this strength and closure, and this share of the group's price.
/// Specks and the letters on a pack have less.
const UNIT_STRENGTH: f32 = 1.5;
const UNIT_CLOSURE: f32 = 0.36;
const MIN_UNIT_SHARE: f32 = 0.07;
/// The least closure of a part that was not grown; print is full of open scraps that repeat.
const PART_CLOSURE: f32 = 0.55;
/// The most rounds of crediting wholes. Each may make a piece of the last round's whole.
const MAX_ROUNDS: usize = 5;
/// Under this share of the best set's worth, a set must be stronger in proportion, up to this factor.
const MINOR_WORTH: f32 = 0.15;
const MAX_MINOR_BAR: f32 = 5.0;
/// The share of a piece's strength that it lends to a whole, if it lies on at least this share of it.
const LENT_STRENGTH: f32 = 0.7;
const MIN_SHARED: f32 = 0.4;
/// Grown copies that repeat within themselves are cut from a texture if they lie alike to this degree.
const TEXTURE_ORDER: f32 = 0.8;

/// Why a candidate is no set.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Deserialize, serde::Serialize)]
pub enum Reason {
    /// Its copies are no more alike than chance would make them.
    Chance,
    /// Each of its copies is several of a smaller set.
    Group,
    /// Another set explains the same pixels or edges better.
    Overlap,
    /// It is drawn on a surface, as letters and the squares of a board are.
    Surface,
}

/// A set that the judge has chosen.
pub struct Chosen {
    pub set: Candidate,
    /// Against chance; see `price`.
    pub strength: f32,
    /// The sets that repeat on its copies.
    pub parts: Vec<Chosen>,
}

impl Chosen {
    /// A grown set, taken as it is.
    pub fn unjudged(set: Candidate) -> Self {
        Self { strength: set.grown.as_ref().map_or(0.0, |grown| grown.strength), set, parts: Vec::new() }
    }
}

/// A candidate that lost.
pub struct Loser<'a> {
    pub set: &'a Candidate,
    pub strength: f32,
    pub reason: Reason,
}

/// The sets of one picture, the most worth first, and the candidates that lost. `bar` is the least
/// strength of a set.
pub fn judge<'a>(
    candidates: &'a [Candidate],
    bar: f32,
    survey: &Survey,
    watch: &Watch,
) -> (Vec<Chosen>, Vec<Loser<'a>>) {
    let mut case = Case::new(candidates, bar, survey);
    let own: Vec<Vec<f32>> = case.prices.iter().map(|prices| prices.worths.clone()).collect();
    let mut choice = case.choose();
    for _ in 0..MAX_ROUNDS {
        case.best_worth =
            choice.iter().enumerate().map(|(set, copies)| case.worth(set, copies)).fold(0.0, f32::max);
        case.credit_wholes(&own, &choice);
        let next = case.choose();
        if next == choice {
            break;
        }
        choice = next;
    }
    let (mut winners, losers): (Vec<usize>, Vec<usize>) =
        (0..candidates.len()).partition(|&set| !choice[set].is_empty());
    winners.sort_by(|&a, &b| case.worth(b, &choice[b]).total_cmp(&case.worth(a, &choice[a])));
    let mut chosen = Vec::new();
    while !winners.is_empty() {
        let set = winners.remove(0);
        let twins: Vec<usize> =
            winners.extract_if(.., |other| case.are_twins(set, *other, &choice)).collect();
        chosen.extend(case.chosen(set, &twins, &choice, survey, watch));
    }
    (chosen, losers.into_iter().filter_map(|set| case.loser(set)).collect())
}

/// Why a candidate can be no set, whatever its rivals are.
pub fn objection(candidate: &Candidate, rivals: f32, board: &Board, survey: &Survey) -> Option<Reason> {
    if surface::is_surface(candidate, rivals, board, survey) {
        Some(Reason::Surface)
    } else if period::is_periodic(&candidate.template)
        && (candidate.grown.is_none() || Habit::of(candidate).order() > TEXTURE_ORDER)
    {
        Some(Reason::Group)
    } else {
        None
    }
}

/// The factor on the strength that a set needs. What explains little beside a set that explains much
/// is mostly its shadow, or a letter on another pack.
pub fn minor_bar(worth: f32, best_worth: f32) -> f32 {
    (MINOR_WORTH * best_worth / worth.max(f32::EPSILON)).clamp(1.0, MAX_MINOR_BAR)
}

/// The candidates of one picture, with all that is known of them.
struct Case<'a> {
    candidates: &'a [Candidate],
    bar: f32,
    /// The worth of the best set in the latest choice; 0 before the first.
    best_worth: f32,
    prices: Vec<Prices>,
    /// The copies that share pixels, and those that share pixels or edges.
    overlaps: Rivals,
    rivals: Rivals,
    /// For each candidate, the others that lie on it.
    nested: Vec<Vec<(usize, Nesting<'a>)>>,
    barred: Vec<Option<Reason>>,
}

impl<'a> Case<'a> {
    fn new(candidates: &'a [Candidate], bar: f32, survey: &Survey) -> Self {
        let prices: Vec<Prices> =
            candidates.par_iter().map(|each| Prices::new(each, survey).with_grid(each)).collect();
        let (overlaps, rivals) = contact::rivals(candidates);
        let sets = || (0..candidates.len()).into_par_iter();
        let nested = sets().map(|set| nested(set, candidates, &overlaps)).collect();
        let mut case =
            Self { candidates, bar, best_worth: 0.0, prices, overlaps, rivals, nested, barred: Vec::new() };
        let board = Board::of(candidates.iter(), survey);
        case.barred = sets().map(|set| case.objection(set, &board, survey)).collect();
        let lent: Vec<f32> = sets().map(|set| case.lent_strength(set)).collect();
        case.prices.iter_mut().zip(lent).for_each(|(prices, lent)| prices.support = prices.support.max(lent));
        let lent: Vec<f32> = sets().map(|set| case.strength_of_kin(set)).collect();
        case.prices.iter_mut().zip(lent).for_each(|(prices, lent)| prices.support += lent);
        case
    }

    /// Why a candidate can be no set, however it scores.
    fn objection(&self, set: usize, board: &Board, survey: &Survey) -> Option<Reason> {
        let is_unit = |(unit, nesting): &(usize, Nesting)| {
            let (ours, theirs) = (self.prices[set].of_all(), self.prices[*unit].of_all());
            let is_object = theirs.strength >= UNIT_STRENGTH * self.bar
                && self.candidates[*unit].template.closure() >= UNIT_CLOSURE;
            let is_matched = theirs.strength >= MIN_UNIT_SHARE * ours.strength;
            is_object
                && theirs.worth >= MIN_UNIT_SHARE * ours.worth
                && nesting.is_group(is_matched, self.prices[*unit].is_on_grid)
        };
        let own = objection(&self.candidates[set], self.prices[set].rivals, board, survey);
        if own.is_none() && self.nested[set].iter().any(is_unit) { Some(Reason::Group) } else { own }
    }

    /// The most strength that a piece lends to `set`: if labels are copies, so are their bottles.
    fn lent_strength(&self, set: usize) -> f32 {
        let lent = |(piece, nesting): &(usize, Nesting)| {
            let most = self.candidates[set].copies.len().max(self.candidates[*piece].copies.len());
            let shared = nesting.pairs().len().saturating_sub(1) as f32 / (most - 1).max(1) as f32;
            let may_lend = self.barred[*piece].is_none() && self.candidates[*piece].modelled.is_none();
            if may_lend && shared >= MIN_SHARED {
                LENT_STRENGTH * shared * self.prices[*piece].of_all().strength
            } else {
                0.0
            }
        };
        self.nested[set].iter().map(lent).fold(0.0, f32::max)
    }

    /// The worth of some copies of a candidate, or 0 if they make no set.
    fn worth(&self, set: usize, copies: &[usize]) -> f32 {
        let price = self.prices[set].of(copies);
        let stands = self.barred[set].is_none()
            && self.prices[set].is_set(copies.len())
            && price.strength >= self.bar_for(set, price.worth);
        if stands { price.worth } else { 0.0 }
    }

    /// The least strength of a set of this worth. Growing has its own test against chance.
    fn bar_for(&self, set: usize, worth: f32) -> f32 {
        if self.candidates[set].grown.is_some() {
            self.bar
        } else {
            self.bar * minor_bar(worth, self.best_worth)
        }
    }

    fn choose(&self) -> Choice {
        choose::choose(&self.rivals, |set, copies| self.worth(set, copies))
    }

    /// The best sets among those that repeat on some copies of a winner.
    fn parts(&self, set: usize, copies: &[usize]) -> Vec<Chosen> {
        let mut held = vec![Vec::new(); self.candidates.len()];
        let is_object = |part: &Candidate| part.grown.is_some() || part.template.closure() >= PART_CLOSURE;
        for (part, nesting) in self.nested[set]
            .iter()
            .filter(|(part, nesting)| nesting.repeats() && is_object(&self.candidates[*part]))
        {
            held[*part] = copies.iter().flat_map(|&host| nesting.held[host].iter().copied()).collect();
            held[*part].sort_unstable();
        }
        if held.iter().all(Vec::is_empty) {
            return Vec::new();
        }
        let on_winner = |part: usize, free: &[usize]| -> Vec<usize> {
            free.iter().copied().filter(|copy| held[part].binary_search(copy).is_ok()).collect()
        };
        let choice = choose::choose(&self.overlaps, |part, free| self.worth(part, &on_winner(part, free)));
        let part = |(part, free): (usize, &Vec<usize>)| {
            let copies = on_winner(part, free);
            let strength = self.prices[part].of(&copies).strength;
            Chosen { set: self.candidates[part].only(&copies), strength, parts: Vec::new() }
        };
        choice.iter().enumerate().filter(|(_, free)| !free.is_empty()).map(part).collect()
    }

    fn loser(&self, set: usize) -> Option<Loser<'a>> {
        let candidate = &self.candidates[set];
        let price::Price { worth, strength } = self.prices[set].of_all();
        let reason = self.barred[set].unwrap_or(if strength < self.bar_for(set, worth) {
            Reason::Chance
        } else {
            Reason::Overlap
        });
        (candidate.copies.len() >= 2).then_some(Loser { set: candidate, strength, reason })
    }
}
