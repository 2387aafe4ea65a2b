//! The shared core: each box's best match under a spatial term.

use glam::Vec3A;
use ndarray::ArrayView2;
use objnet_watch::Watch;
use rayon::prelude::*;

use crate::Proposals;
use crate::hough::Hough;
use crate::local::local_offsets;

/// Boxes whose aspect ratios differ by more than this factor never match; Proposal Flow's value.
const MAX_ASPECT_CHANGE: f32 = 2.0;
/// The deviation of the kernel round a local offset, in picture sizes.
const LOCAL_SPREAD: f32 = 0.17;
/// Beyond this exponent the kernel is taken as zero, which saves most of its evaluations.
const NEGLIGIBLE: f32 = 12.0;

/// The spatial term.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Strategy {
    /// None (Eq. 3).
    Nam,
    /// The Hough vote of all pairs for this offset (Eq. 4 and 5).
    Phm,
    /// Nearness to the median offset of the overlapping boxes' NAM matches (Eq. 6 and 7).
    Lom,
    /// The same from their PHM matches, each weighted by its score (Algorithm 1).
    Alom,
}

/// A source box's best target.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct BestMatch {
    /// The target's number.
    pub target: usize,
    /// Appearance times the spatial term; 0 if nothing fits.
    pub score: f32,
}

/// Two sets of boxes, and how alike each pair looks.
#[derive(Clone, Copy)]
pub(crate) struct Pairs<'a> {
    pub sources: &'a Proposals,
    pub targets: &'a Proposals,
    pub appearance: ArrayView2<'a, f32>,
    pub watch: &'a Watch,
}

impl Pairs<'_> {
    pub fn offset(&self, source: usize, target: usize) -> Vec3A {
        self.targets.places[target] - self.sources.places[source]
    }

    /// The targets that `source` may match, with their appearance.
    pub fn candidates(&self, source: usize) -> impl Iterator<Item = (usize, f32)> {
        let row = self.appearance.row(source);
        let aspect = self.sources.aspects[source];
        let limit = MAX_ASPECT_CHANGE.ln();
        let order = if self.watch.is_cancelled() { &[] } else { &self.targets.order[..] };
        let all = order.iter().map(move |&target| (target, row[target]));
        all.filter(move |&(target, likeness)| {
            (likeness > 0.0) & ((self.targets.aspects[target] - aspect).abs() <= limit)
        })
    }

    /// Eq. 2, where `spatial` takes a source and an offset.
    fn best(&self, spatial: impl Fn(usize, Vec3A) -> f32 + Sync) -> Vec<BestMatch> {
        let of = |source: usize| {
            let none = BestMatch { target: self.targets.order[0], score: 0.0 };
            self.candidates(source).fold(none, |best, (target, likeness)| {
                let score = likeness * spatial(source, self.offset(source, target));
                if score > best.score { BestMatch { target, score } } else { best }
            })
        };
        (0..self.sources.boxes.len()).into_par_iter().map(of).collect()
    }

    fn by_appearance(&self) -> Vec<BestMatch> {
        self.best(|_, _| 1.0)
    }

    fn by_vote(&self) -> Vec<BestMatch> {
        let hough = Hough::new(self);
        self.best(|_, offset| hough.at(offset))
    }

    fn by_neighbours(&self, initial: &[BestMatch], weight: impl Fn(&BestMatch) -> f32) -> Vec<BestMatch> {
        let local = local_offsets(self, initial, &initial.iter().map(weight).collect::<Vec<_>>());
        self.best(|source, offset| {
            let (median, support) = local[source];
            let exponent = offset.distance_squared(median) / (2.0 * LOCAL_SPREAD * LOCAL_SPREAD);
            if exponent < NEGLIGIBLE { support * (-exponent).exp() } else { 0.0 }
        })
    }
}

/// The best match of each source, given the (sources, targets) `appearance`.
pub fn match_regions<'a>(
    sources: &'a Proposals,
    targets: &'a Proposals,
    appearance: ArrayView2<'a, f32>,
    strategy: Strategy,
    watch: &'a Watch,
) -> Vec<BestMatch> {
    let pairs = Pairs { sources, targets, appearance, watch };
    match strategy {
        Strategy::Nam => pairs.by_appearance(),
        Strategy::Phm => pairs.by_vote(),
        Strategy::Lom => pairs.by_neighbours(&pairs.by_appearance(), |best| f32::from(best.score > 0.0)),
        Strategy::Alom => pairs.by_neighbours(&pairs.by_vote(), |best| best.score),
    }
}
