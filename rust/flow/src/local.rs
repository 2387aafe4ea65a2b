//! Each box's local offset: the geometric median of its neighbours' (Eq. 6), by Weiszfeld's iteration.

use glam::{Vec3A, Vec4};
use rayon::prelude::*;

use crate::BestMatch;
use crate::matching::Pairs;

/// Steps from the weighted mean; by then the median moves far less than a bin.
const STEPS: usize = 12;
/// Added in quadrature to each distance, in picture sizes, so that a step may land on a point.
const SOFTENING: f32 = 0.002;

/// For each source: the median offset of the boxes that overlap it, and their mean appearance.
pub(crate) fn local_offsets(pairs: &Pairs, initial: &[BestMatch], weights: &[f32]) -> Vec<(Vec3A, f32)> {
    let voter = |&k: &usize| {
        let target = initial[k].target;
        (
            pairs.sources.boxes[k],
            pairs.offset(k, target).extend(weights[k]),
            pairs.appearance[(k, target)].max(0.0),
        )
    };
    let voters: Vec<_> = pairs.sources.order.iter().map(voter).collect();
    let of = |own: &objnet_geometry::Bounds| {
        let mut points = Vec::with_capacity(voters.len() + 3);
        let mut support = 0.0;
        for (other, point, likeness) in voters.iter().filter(|_| !pairs.watch.is_cancelled()) {
            if (own.min.cmplt(other.max) & other.min.cmplt(own.max)).all() {
                points.push(*point);
                support += likeness;
            }
        }
        (geometric_median(points), support / voters.len() as f32)
    };
    pairs.sources.boxes.par_iter().map(of).collect()
}

/// Of points given as (x, y, z, weight). They are taken four at a time, one in each SIMD lane.
fn geometric_median(mut points: Vec<Vec4>) -> Vec3A {
    points.resize(points.len().next_multiple_of(4), Vec4::ZERO);
    let lanes: Vec<_> = points
        .chunks(4)
        .map(|four| glam::Mat4::from_cols(four[0], four[1], four[2], four[3]).transpose())
        .collect();
    let mean = |weigh: &dyn Fn(&glam::Mat4) -> Vec4| {
        let mut sums = [Vec4::ZERO; 4];
        for four in &lanes {
            let weight = weigh(four);
            sums = [
                sums[0] + four.x_axis * weight,
                sums[1] + four.y_axis * weight,
                sums[2] + four.z_axis * weight,
                sums[3] + weight,
            ];
        }
        let [x, y, z, total] = sums.map(Vec4::element_sum);
        Vec3A::new(x, y, z) / total.max(f32::MIN_POSITIVE)
    };
    (0..STEPS).fold(mean(&|four| four.w_axis), |guess, _| {
        mean(&|four| {
            let (x, y, z) = (four.x_axis - guess.x, four.y_axis - guess.y, four.z_axis - guess.z);
            four.w_axis / (x * x + y * y + z * z + SOFTENING * SOFTENING).sqrt()
        })
    })
}
