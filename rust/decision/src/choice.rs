//! Choosing the sets that explain most, each pixel once.
//!
//! The best hypothesis is taken. One that loses fewer than half of its copies by that is scored again
//! without them, and goes on.

use objnet_hypotheses::Pool;
use objnet_things::Shape;
use objnet_watch::Watch;
use rayon::prelude::*;

use crate::taken::Taken;
use crate::{Hypothesis, Reason, Rejection, Scorers, SetFeatures, hypotheses};

/// The most losers that are kept for a picture, and the most features that are named against each.
const MAX_REJECTIONS: usize = 6;
const MAX_AGAINST: usize = 3;

/// A hypothesis with its scores.
#[derive(Clone, Debug)]
pub struct Scored {
    /// Its copies.
    pub hypothesis: Hypothesis,
    features: SetFeatures,
    /// The first output of `Scorers::set`.
    pub reality: f32,
    /// The second.
    pub worth: f32,
    /// The last.
    pub score: f32,
}

impl Scored {
    fn new(pool: &Pool, hypothesis: Hypothesis, scorers: &Scorers) -> Self {
        let features = SetFeatures::of(pool, &hypothesis);
        let [reality, worth, score] = scorers.set.chances(&features.row());
        Self { hypothesis, features, reality, worth, score }
    }

    fn priority(&self, scorers: &Scorers) -> f32 {
        let (count, area) = ((self.hypothesis.copies.len() as f32).ln(), self.features.area);
        self.worth.ln() + scorers.count_power * count + scorers.area_power * (count + area)
    }

    pub(crate) fn shapes<'a>(&self, pool: &'a Pool) -> impl Iterator<Item = &'a Shape> {
        self.hypothesis.copies.iter().map(|copy| pool.places[copy.place].shape())
    }
}

/// What was chosen among a picture's hypotheses.
pub struct Choice<'a> {
    pool: &'a Pool,
    scorers: &'a Scorers,
    bar: f32,
    /// The likeliest to be taken first.
    pub(crate) all: Vec<Scored>,
    /// In the order in which they were taken.
    pub sets: Vec<Scored>,
}

/// The choice among the hypotheses of `pool`, of which none with a `reality` under `bar` is taken.
pub fn choose<'a>(pool: &'a Pool, scorers: &'a Scorers, bar: f32, watch: &Watch) -> Choice<'a> {
    let scored = |hypothesis| Scored::new(pool, hypothesis, scorers);
    let mut all: Vec<Scored> = hypotheses(pool, &scorers.copy, watch).into_par_iter().map(scored).collect();
    all.sort_by(|a, b| b.priority(scorers).total_cmp(&a.priority(scorers)));
    let choice = Choice { pool, scorers, bar, all, sets: Vec::new() };
    Choice { sets: choice.greedy(), ..choice }
}

impl Choice<'_> {
    fn greedy(&self) -> Vec<Scored> {
        let mut waiting: Vec<Scored> =
            self.all.iter().rev().filter(|each| each.reality >= self.bar).cloned().collect();
        let (mut chosen, mut taken) = (Vec::new(), Taken::default());
        let priority = |scored: &Scored| scored.priority(self.scorers);
        while let Some(best) = waiting.pop() {
            let mut left = best.hypothesis.clone();
            left.copies.retain(|copy| !taken.meets(self.pool.places[copy.place].shape()));
            if left.copies.len() == best.hypothesis.copies.len() {
                best.shapes(self.pool).for_each(|shape| taken.push(shape));
                chosen.push(best);
            } else if 2 * left.copies.len() > best.hypothesis.copies.len() && left.repeats(self.pool) {
                let rest = Scored::new(self.pool, left, self.scorers);
                if rest.reality >= self.bar {
                    waiting.insert(waiting.partition_point(|other| priority(other) < priority(&rest)), rest);
                }
            }
        }
        chosen
    }

    /// The best losers that are not just variants of a chosen set, or of each other.
    pub(crate) fn rejections(&self) -> Vec<Rejection> {
        let chosen: Taken = self.sets.iter().flat_map(|set| set.shapes(self.pool)).collect();
        let mut shown: Taken = self.sets.iter().flat_map(|set| set.shapes(self.pool)).collect();
        let mut rejections = Vec::new();
        for loser in &self.all {
            let is_shown = |shape: &Shape| shown.near(shape, 0.0).any(|(_, other)| other.iou(shape) > 0.5);
            if 2 * loser.shapes(self.pool).filter(|shape| is_shown(shape)).count()
                < loser.hypothesis.copies.len()
            {
                loser.shapes(self.pool).for_each(|shape| shown.push(shape));
                rejections.push(self.rejection(loser, &chosen));
            }
            if rejections.len() == MAX_REJECTIONS {
                break;
            }
        }
        rejections
    }

    fn rejection(&self, loser: &Scored, chosen: &Taken) -> Rejection {
        let telling = self.scorers.set.against(&loser.features.row());
        let against: Vec<String> =
            telling.into_iter().take(MAX_AGAINST).map(|k| SetFeatures::names().swap_remove(k)).collect();
        let is_mostly = |test: &dyn Fn(&Shape) -> bool| {
            2 * loser.shapes(self.pool).filter(|shape| test(shape)).count() >= loser.hypothesis.copies.len()
        };
        let holds_several = |shape: &Shape| {
            chosen.near(shape, 0.0).filter(|(_, inner)| shape.covers(inner) > 0.5).count() >= 2
        };
        let reason = if is_mostly(&holds_several) {
            Reason::Group
        } else if loser.reality >= self.bar || is_mostly(&|shape| chosen.meets(shape)) {
            Reason::Overlap
        } else if loser.features.low_quality < 0.5 && loser.features.copy.crowding > 0.0 {
            Reason::Surface
        } else {
            Reason::Chance
        };
        let boxes = loser.shapes(self.pool).map(|shape| shape.bounds.padded(-0.5)).collect();
        Rejection { picture: 0, boxes, score: loser.score, reason, against }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::tests::{disc, pool, row, scorers};

    #[test]
    fn wholes_win_over_their_holes_and_a_poor_set_is_told_why() {
        let mut things = row(&[0, 1, 2], 50.0, 0.0, 0.95);
        things.extend([30.0, 50.0, 90.0, 110.0, 150.0, 170.0].map(|x| disc([x, 50.0], 6.0, 1.5, 0.7)));
        things.extend(row(&[0, 5], 150.0, 3.0, 0.2));
        let (pool, scorers) = (pool(&things), scorers());
        let choice = choose(&pool, &scorers, scorers.bar, &Watch::default());
        let places = |sets: &[Scored]| Vec::from_iter(sets.iter().map(|set| set.hypothesis.places()));
        assert_eq!(places(&choice.sets), [[0, 1, 2]]);
        let lost = choice.rejections();
        assert_eq!(Vec::from_iter(lost.iter().map(|each| each.reason)), [Reason::Overlap, Reason::Chance]);
        assert_eq!(lost[1].against, ["quality"]);
    }
}
