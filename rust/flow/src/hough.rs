//! The Hough transform over offsets (Eq. 5), on a grid smoothed by about one bin.
//!
//! A source adds only its best vote to a bin, as in Proposal Flow; else crowds of near-equal boxes
//! would outvote a good match.

use glam::Vec3A;
use rayon::prelude::*;

use crate::matching::Pairs;

/// The side of a bin, in picture sizes.
const BIN: f32 = 0.05;
/// Bins along x, y and scale; the outermost also take every offset beyond them.
const BINS: [usize; 3] = [49, 49, 21];
/// A Gaussian whose deviation is one bin.
const KERNEL: [f32; 5] = [0.0625, 0.25, 0.375, 0.25, 0.0625];
/// Votes are summed as integers, with this many steps to one, so that their order cannot matter.
const PRECISION: f32 = 1_048_576.0;

/// The mean vote of the sources for each bin.
pub(crate) struct Hough(Vec<f32>);

impl Hough {
    pub fn new(pairs: &Pairs) -> Self {
        let bins = BINS.iter().product();
        let count = pairs.sources.boxes.len();
        let tally = |sources: &[usize]| {
            // For each bin, the last source that voted there, and its vote.
            let mut totals = vec![0_u64; bins];
            let mut last = vec![(u32::MAX, 0_u32); bins];
            for &source in sources {
                for (target, likeness) in pairs.candidates(source) {
                    let bin = bin(pairs.offset(source, target));
                    let vote = (likeness * PRECISION) as u32;
                    let before = if last[bin].0 == source as u32 { last[bin].1 } else { 0 };
                    totals[bin] += u64::from(vote.saturating_sub(before));
                    last[bin] = (source as u32, vote.max(before));
                }
            }
            totals
        };
        let tallies: Vec<Vec<u64>> =
            pairs.sources.order.par_chunks(count.div_ceil(rayon::current_num_threads())).map(tally).collect();
        let mean = |bin: usize| {
            tallies.iter().map(|totals| totals[bin]).sum::<u64>() as f32 / (PRECISION * count as f32)
        };
        Self((0..3).fold((0..bins).map(mean).collect(), smoothed))
    }

    #[inline]
    pub fn at(&self, offset: Vec3A) -> f32 {
        self.0[bin(offset)]
    }
}

#[inline]
fn bin(offset: Vec3A) -> usize {
    let sides = Vec3A::from_array(BINS.map(|side| side as f32));
    let cell = (offset / BIN + 0.5 * sides).clamp(Vec3A::ZERO, sides - 1.0).as_ivec3();
    ((cell.z * BINS[1] as i32 + cell.y) * BINS[0] as i32 + cell.x) as usize
}

fn smoothed(values: Vec<f32>, axis: usize) -> Vec<f32> {
    let stride: usize = BINS[..axis].iter().product();
    let span = stride * BINS[axis];
    let reach = KERNEL.len() / 2;
    let mut smoothed = vec![0.0; values.len()];
    for (line, out) in values.chunks(span).zip(smoothed.chunks_mut(span)) {
        for (tap, weight) in KERNEL.into_iter().enumerate() {
            let (ahead, behind) = (tap.saturating_sub(reach) * stride, reach.saturating_sub(tap) * stride);
            out[behind..].iter_mut().zip(&line[ahead..]).for_each(|(out, value)| *out += weight * value);
        }
    }
    smoothed
}
