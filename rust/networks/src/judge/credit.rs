//! The merge move: a whole explains all that its pieces do, with one pose for them all.
//!
//! So after a first choice, each candidate is credited with the worth of the chosen sets that lie on
//! it. But an object with its shadow, or with its seat in a tray, is a whole too. The best piece
//! therefore passes on only a share of its worth: the less it looks like an object itself, the more.

use super::Case;
use super::choose::Choice;
use crate::candidate::Candidate;

/// The least share of its worth that the best piece gives to a grown whole.
const GROWN_SHARE: f32 = 0.5;

// Each pair below is a ramp: a factor that is 0 at the first value and 1 at the second.

/// A grown whole gets the rest of that worth as its pattern rises.
const EXACT_PATTERN: [f32; 2] = [0.85, 0.97];
/// A grown piece, whose own outline is a guess, gives more as the whole's closure rises, and as the
/// whole's area over its own does.
const WHOLE_CLOSURE: [f32; 2] = [0.3, 0.6];
const WHOLE_AREA: [f32; 2] = [1.15, 1.4];
/// A plain piece gives more as its spill exceeds the whole's. The whole's counts as 0 if it holds a
/// second piece.
const ENDED_SPILL: [f32; 2] = [0.05, 0.22];
/// A piece gives less as its own closure rises, since it is then an object itself.
const OBJECT_CLOSURE: [f32; 2] = [0.62, 0.78];

/// A chosen set that lies on a whole.
struct Piece<'a> {
    set: &'a Candidate,
    /// For each of its copies: the number of the whole's copy on which it lies, and its worth.
    worths: Vec<(usize, f32)>,
    total: f32,
}

impl Case<'_> {
    /// Raises each copy's worth to its `own` plus its credit under `choice`.
    pub(super) fn credit_wholes(&mut self, own: &[Vec<f32>], choice: &Choice) {
        let credits: Vec<_> = (0..self.candidates.len()).map(|set| self.credits(set, choice)).collect();
        for ((prices, credits), own) in self.prices.iter_mut().zip(credits).zip(own) {
            let per_copy = prices.yield_of(own.len()).recip();
            let mut worths = own.clone();
            credits.into_iter().for_each(|(host, credit)| worths[host] += credit * per_copy);
            prices.worths.iter_mut().zip(worths).for_each(|(before, worth)| *before = before.max(worth));
        }
    }

    fn credits(&self, set: usize, choice: &Choice) -> Vec<(usize, f32)> {
        let whole = &self.candidates[set];
        let mut pieces = self.pieces(set, choice);
        pieces.sort_by(|a, b| b.total.total_cmp(&a.total));
        let Some((best, rest)) = pieces.split_first() else { return Vec::new() };
        let has_second = rest.first().is_some_and(|second| 2 * second.worths.len() > best.worths.len());
        let share = best_share(whole, best, has_second);
        let given = best.worths.iter().map(|&(host, worth)| (host, share * worth));
        given.chain(rest.iter().flat_map(|piece| piece.worths.iter().copied())).collect()
    }

    /// Growing has matched all that lies on a grown whole. Of any other, only what lies once on each
    /// copy is known to share its poses.
    fn pieces(&self, set: usize, choice: &Choice) -> Vec<Piece<'_>> {
        let piece = |(piece, nesting): &(usize, super::Nesting)| {
            let is_matched =
                self.candidates[set].grown.is_some() && self.candidates[*piece].modelled.is_none();
            let mut pairs = if is_matched { nesting.all_pairs() } else { nesting.pairs() };
            pairs.retain(|pair| choice[*piece].binary_search(&pair[1]).is_ok());
            let prices = &self.prices[*piece];
            let count = choice[*piece].len();
            let worths: Vec<_> = pairs
                .iter()
                .map(|&[host, guest]| (host, prices.worths[guest] * prices.yield_of(count)))
                .collect();
            let total = worths.iter().map(|worth| worth.1).sum();
            (worths.len() >= 2).then_some(Piece { set: &self.candidates[*piece], worths, total })
        };
        self.nested[set].iter().filter_map(piece).collect()
    }
}

/// The share of its worth that the `best` piece gives to `whole`.
fn best_share(whole: &Candidate, best: &Piece, has_second: bool) -> f32 {
    let ramp = |[low, high]: [f32; 2], value: f32| ((value - low) / (high - low)).clamp(0.0, 1.0);
    let (ours, theirs) = (&whole.template, &best.set.template);
    if best.set.modelled.is_some() {
        if whole.grown.is_some() || whole.modelled.is_some() { GROWN_SHARE } else { 0.0 }
    } else if whole.modelled.is_some() {
        1.0
    } else if whole.grown.is_some() {
        GROWN_SHARE
            + (1.0 - GROWN_SHARE)
                * ramp(EXACT_PATTERN, ours.usual.pattern)
                * (1.0 - ramp(OBJECT_CLOSURE, theirs.closure()))
    } else if best.set.grown.is_some() {
        let area =
            |set: &Candidate| set.template.stencil.nodes_across().powi(2) * set.template.usual.step.powi(2);
        ramp(WHOLE_CLOSURE, ours.closure()) * ramp(WHOLE_AREA, area(whole) / area(best.set))
    } else {
        let left = if has_second { 0.0 } else { ours.spill() };
        ramp(ENDED_SPILL, theirs.spill() - left) * (1.0 - ramp(OBJECT_CLOSURE, theirs.closure()))
    }
}
