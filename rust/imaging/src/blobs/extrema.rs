//! The extrema of an octave's differences of Gaussians, refined by a quadratic.

use fearless_simd::dispatch;
use glam::{IVec3, Mat3, Vec2, Vec3};
use rayon::prelude::*;

use super::LAYERS;
use super::level::{BAND, Level};

/// Lowe's least contrast, in the units of a difference: 128ths of a grey level.
const MIN_CONTRAST: f32 = 0.04 / LAYERS as f32 * 255.0 * 128.0;
/// And his greatest ratio of curvatures; beyond it lies an edge.
const MAX_ELONGATION: f32 = 10.0;
/// Pixels at the border that hold no extremum.
const BORDER: usize = 5;
/// The most moves to a neighbouring sample.
const MOVES: usize = 4;
/// Columns that are passed over at once if none is marked.
const RUN: usize = 16;

pub struct Extremum {
    /// In the octave's pixels.
    pub point: Vec2,
    /// The nearest layer, and the share of a layer by which it lies above that.
    pub layer: usize,
    pub rise: f32,
}

/// Those between the `levels` of one octave.
pub fn extrema(levels: &[Level]) -> Vec<Extremum> {
    let tops: Vec<usize> = (BORDER..levels[0].height - BORDER).step_by(BAND).collect();
    let of_band = |&top: &usize| {
        let peaks = dispatch!(fearless_simd::Level::new(), _simd => peaks(levels, top));
        peaks.into_iter().filter(|&at| is_extreme(levels, at)).filter_map(|at| refined(levels, at))
    };
    tops.par_iter().flat_map_iter(of_band).collect()
}

#[inline(always)]
fn between(lower: u16, upper: u16) -> i16 {
    (upper >> 1) as i16 - (lower >> 1) as i16
}

/// The samples of a band, as x, y and layer, that are strong, and beyond their six nearest neighbours.
#[inline(always)]
fn peaks(levels: &[Level], top: usize) -> Vec<IVec3> {
    let (width, bottom) = (levels[0].width, (top + BAND).min(levels[0].height - BORDER));
    let differences = |layer: usize| {
        let [lower, upper] =
            [layer, layer + 1].map(|k| &levels[k].values[(top - 1) * width..(bottom + 1) * width]);
        let mut values = vec![0; lower.len()];
        values.iter_mut().zip(lower.iter().zip(upper)).for_each(|(out, (&a, &b))| *out = between(a, b));
        values
    };
    let layers: [Vec<i16>; LAYERS + 2] = std::array::from_fn(differences);
    let (count, least) = (width - 2 * BORDER, (0.5 * MIN_CONTRAST) as i16);
    let (mut marks, mut found) = (vec![0_u8; count.next_multiple_of(RUN)], Vec::new());
    for (layer, y) in (1..=LAYERS).flat_map(|layer| (top..bottom).map(move |y| (layer, y))) {
        let first = (y + 1 - top) * width + BORDER;
        let row = |layer: usize, start: usize| &layers[layer][start..][..count];
        let (here, below, above) = (row(layer, first), row(layer - 1, first), row(layer + 1, first));
        let (left, right, up, down) = (
            row(layer, first - 1),
            row(layer, first + 1),
            row(layer, first - width),
            row(layer, first + width),
        );
        for (x, mark) in marks[..count].iter_mut().enumerate() {
            let most = left[x].max(right[x]).max(up[x]).max(down[x]).max(below[x]).max(above[x]).max(least);
            let lowest =
                left[x].min(right[x]).min(up[x]).min(down[x]).min(below[x]).min(above[x]).min(-least);
            *mark = u8::from(here[x] >= most) | u8::from(here[x] <= lowest);
        }
        for (run, marked) in
            marks.as_chunks::<RUN>().0.iter().enumerate().filter(|(_, run)| **run != [0; RUN])
        {
            let columns = (0..RUN).filter(|&k| marked[k] > 0).map(|k| BORDER + run * RUN + k);
            found.extend(columns.map(|x| IVec3::new(x as i32, y as i32, layer as i32)));
        }
    }
    found
}

fn difference(levels: &[Level], at: IVec3) -> f32 {
    let index = at.y as usize * levels[0].width + at.x as usize;
    between(levels[at.z as usize].values[index], levels[at.z as usize + 1].values[index]).into()
}

/// Of equal samples the first wins, so that a plateau gives one extremum.
fn is_extreme(levels: &[Level], at: IVec3) -> bool {
    let here = difference(levels, at);
    (0..27).filter(|&k| k != 13).all(|k| {
        let lead = (here - difference(levels, at + IVec3::new(k % 3, k / 3 % 3, k / 9) - 1)) * here.signum();
        lead > 0.0 || (lead == 0.0 && k > 13)
    })
}

fn refined(levels: &[Level], mut at: IVec3) -> Option<Extremum> {
    let low = IVec3::new(BORDER as i32, BORDER as i32, 1);
    let high = IVec3::new(
        (levels[0].width - BORDER - 1) as i32,
        (levels[0].height - BORDER - 1) as i32,
        LAYERS as i32,
    );
    for _ in 0..=MOVES {
        let value = |step: IVec3| difference(levels, at + step);
        let bend = |a: IVec3, b: IVec3| {
            if a == b {
                value(a) + value(-a) - 2.0 * value(IVec3::ZERO)
            } else {
                0.25 * (value(a + b) + value(-a - b) - value(a - b) - value(b - a))
            }
        };
        let slope = Vec3::from(IVec3::AXES.map(|axis| 0.5 * (value(axis) - value(-axis))));
        let curvature = Mat3::from_cols_array_2d(&IVec3::AXES.map(|a| IVec3::AXES.map(|b| bend(a, b))));
        let offset = -(curvature.inverse() * slope);
        if offset.abs().cmplt(Vec3::splat(0.5)).all() {
            let (trace, determinant) =
                (curvature.x_axis.x + curvature.y_axis.y, glam::Mat2::from_mat3(curvature).determinant());
            let is_round = trace * trace * MAX_ELONGATION < (MAX_ELONGATION + 1.0).powi(2) * determinant;
            let is_strong = (value(IVec3::ZERO) + 0.5 * slope.dot(offset)).abs() >= MIN_CONTRAST;
            let point = (at.as_vec3() + offset).truncate();
            return (is_round && is_strong).then_some(Extremum {
                point,
                layer: at.z as usize,
                rise: offset.z,
            });
        }
        at = at.saturating_add(offset.round().as_ivec3());
        if at.clamp(low, high) != at {
            return None;
        }
    }
    None
}
