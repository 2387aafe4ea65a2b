//! Trying shapes at every place of an octave, and keeping the places that beat their neighbours.

use glam::{IVec2, Vec2};
use objnet_imaging::{BLOCK, Edges, Shape};
use rayon::prelude::*;

/// Every other row is tried, as an edge is three pixels wide.
const ROW_STEP: usize = 2;
/// Rows for each parallel task.
const BAND: usize = 16;

/// A place where a shape fits better than any does beside it.
#[derive(Clone, Copy, Debug)]
pub struct Peak {
    /// In the full picture.
    pub centre: Vec2,
    /// The number of the shape.
    pub shape: usize,
    /// Its mean response, from 0 to 1.
    pub response: f32,
}

/// The peaks of at least `least`, best first. Up to 256 `shapes` have as many probes each. A run of
/// `BLOCK` pixels is passed over unless it `is_wanted`, by its first pixel.
pub fn peaks(
    edges: &Edges,
    shapes: &[Shape],
    least: f32,
    is_wanted: impl Fn(IVec2) -> bool + Sync,
) -> Vec<Peak> {
    let Some(full) = shapes.first().map(Shape::full_score) else { return Vec::new() };
    let ([width, height], least) =
        (edges.size.as_usizevec2().to_array(), (least * full).ceil().max(1.0) as u8);
    let (blocks, height) = (width.div_ceil(BLOCK), height.div_ceil(ROW_STEP));
    let mut found = vec![[[0; BLOCK]; 2]; blocks * height];
    found.par_chunks_mut(blocks).with_min_len(BAND).enumerate().for_each(|(y, row)| {
        for (block, found) in row.iter_mut().enumerate() {
            let start = IVec2::new((block * BLOCK) as i32, (y * ROW_STEP) as i32);
            if is_wanted(start) {
                *found = edges.best_shapes(start, shapes);
            }
        }
    });
    let score = |x: usize, y: usize| {
        if x < width && y < height { found[y * blocks + x / BLOCK][0][x % BLOCK] } else { 0 }
    };
    let is_peak = |x: usize, y: usize| {
        let (left, up) = (x.wrapping_sub(1), y.wrapping_sub(1));
        let before = score(left, up).max(score(x, up)).max(score(x + 1, up)).max(score(left, y));
        let after = score(x + 1, y).max(score(left, y + 1)).max(score(x, y + 1)).max(score(x + 1, y + 1));
        score(x, y) > before && score(x, y) >= after
    };
    let mut peaks = Vec::new();
    for (number, [scores, shapes]) in found.iter().enumerate() {
        if scores.iter().fold(0, |most, &score| score.max(most)) < least {
            continue;
        }
        let (start, y) = (number % blocks * BLOCK, number / blocks);
        for k in (0..BLOCK).filter(|&k| scores[k] >= least && is_peak(start + k, y)) {
            let centre = edges.to_picture(Vec2::new((start + k) as f32, (y * ROW_STEP) as f32));
            peaks.push(Peak { centre, shape: shapes[k].into(), response: f32::from(scores[k]) / full });
        }
    }
    peaks.sort_by(|a, b| b.response.total_cmp(&a.response));
    peaks
}
