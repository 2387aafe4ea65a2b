//! The edges of one pyramid level, laid out so that a shape can be tried at every place at once.
//!
//! With `g` the colour gradient and `θ` its direction up to sign, a pixel's response to direction
//! `φ` is
//!
//! `r(φ) = ramp(cos 2(θ − φ)) · |g|² / (|g|² + noise + k · mean |g|² nearby)`
//!
//! It does not depend on contrast or on which side is darker. Responses to eight directions are
//! stored as bytes, so a shape's score along a row is a sum of shifted rows.

use std::f32::consts::PI;

use fearless_simd::{Level, dispatch, prelude::*, u8x64};
use glam::{IVec2, Vec2};
use rayon::prelude::*;

use crate::{Plane, opponent};

/// The most probes in a shape: their responses then sum within a byte.
pub const MAX_PROBES: usize = 32;
/// The farthest that a probe lies from its shape's centre, in pixels of the level.
pub const MAX_REACH: f32 = PADDING as f32 - 1.0;
/// Places along a row that are tried together.
pub const BLOCK: usize = 64;

const DIRECTIONS: usize = 8;
const FULL_RESPONSE: f32 = 7.0;
/// What lies beyond the frame answers this much, so that a shape may overhang it.
const UNSEEN_RESPONSE: u8 = 3;
const PADDING: usize = 28;
/// The cosine of twice the angle at which the response ends: 36°.
const RAMP_START: f32 = 0.3;
/// `k`: an edge in clutter counts for less.
const CLUTTER_WEIGHT: f32 = 0.4;
/// Pixels across the cells over which clutter is averaged, three by three.
const CELL: usize = 4;
/// Rows for each parallel task.
const BAND: usize = 32;

/// An edge that a shape expects.
#[derive(Clone, Copy, Debug)]
pub struct Probe {
    /// From the shape's centre, in pixels of the level.
    pub place: Vec2,
    /// Across the edge.
    pub normal: Vec2,
}

/// Probes, as offsets into one level's responses.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Shape(Vec<isize>);

/// The responses of one level.
pub struct Edges {
    /// The level's pixels for each pixel of the full picture.
    pub scale: f32,
    /// Columns and rows.
    pub size: IVec2,
    /// The squared gradient of flat ground, in levels a pixel.
    pub noise: f32,
    /// By padded row, then direction, then padded column.
    responses: Vec<u8>,
    stride: usize,
}

impl Edges {
    /// The edges of `plane`, whose flat ground has a squared gradient of `noise`.
    pub fn new(plane: &Plane, noise: f32) -> Self {
        let (width, height) = (plane.width, plane.height);
        let stride = width.next_multiple_of(BLOCK) + 2 * PADDING;
        let mut responses = vec![UNSEEN_RESPONSE; (height + 2 * PADDING) * DIRECTIONS * stride];
        let row = DIRECTIONS * stride;
        responses[PADDING * row..][..height * row].par_chunks_mut(BAND * row).enumerate().for_each(
            |(band, out)| dispatch!(Level::new(), _simd => respond(plane, band * BAND, noise, stride, out)),
        );
        let size = IVec2::new(width as i32, height as i32);
        Self { scale: plane.scale, size, noise, responses, stride }
    }

    /// The full picture's point for `pixel` of this level.
    pub fn to_picture(&self, pixel: Vec2) -> Vec2 {
        (pixel + 0.5) / self.scale - 0.5
    }

    /// This level's coordinates for `point` of the full picture.
    pub fn to_level(&self, point: Vec2) -> Vec2 {
        (point + 0.5) * self.scale - 0.5
    }

    /// From 0 to 1: how well an edge at `pixel` lies across `normal`.
    pub fn response(&self, pixel: Vec2, normal: Vec2) -> f32 {
        let pixel = (pixel + 0.5).as_ivec2().clamp(IVec2::ZERO, self.size - 1);
        f32::from(self.responses[self.index(pixel) + direction(normal) * self.stride]) / FULL_RESPONSE
    }

    /// Up to `MAX_PROBES` of `probes`, prepared for `best_shapes`.
    pub fn shape(&self, probes: impl Iterator<Item = Probe>) -> Shape {
        let offset = |probe: Probe| {
            let place = probe.place.clamp_length_max(MAX_REACH).round().as_ivec2();
            let row = place.y as isize * DIRECTIONS as isize + direction(probe.normal) as isize;
            row * self.stride as isize + place.x as isize
        };
        Shape(probes.take(MAX_PROBES).map(offset).collect())
    }

    /// For `BLOCK` pixels from `start` on, the best sum of responses and the first shape with it.
    pub fn best_shapes(&self, start: IVec2, shapes: &[Shape]) -> [[u8; BLOCK]; 2] {
        let (origin, mut found) = (self.index(start), [[0; BLOCK]; 2]);
        dispatch!(Level::new(), simd => {
            let (mut best, mut which) = (u8x64::splat(simd, 0), u8x64::splat(simd, 0));
            for (number, shape) in shapes.iter().enumerate() {
                let mut sum = u8x64::splat(simd, 0);
                for &offset in &shape.0 {
                    sum += u8x64::from_slice(simd, &self.responses[origin.wrapping_add_signed(offset)..][..BLOCK]);
                }
                which = sum.simd_gt(best).select(u8x64::splat(simd, number as u8), which);
                best = best.max(sum);
            }
            best.store_slice(&mut found[0]);
            which.store_slice(&mut found[1]);
        });
        found
    }

    fn index(&self, pixel: IVec2) -> usize {
        (pixel.y as usize + PADDING) * DIRECTIONS * self.stride + pixel.x as usize + PADDING
    }
}

impl Shape {
    /// The sum of responses where every probe finds its edge.
    pub fn full_score(&self) -> f32 {
        FULL_RESPONSE * self.0.len() as f32
    }
}

/// The nearest of the eight directions, up to sign.
fn direction(normal: Vec2) -> usize {
    const TANGENTS: [f32; 4] = [0.198_912, 0.668_179, 1.496_606, 5.027_339];
    let steps = TANGENTS.iter().filter(|&&tangent| normal.y.abs() > tangent * normal.x.abs()).count();
    if normal.x * normal.y < 0.0 { (DIRECTIONS - steps) % DIRECTIONS } else { steps }
}

/// Fills `out` with the responses of the rows from `first` on.
#[inline(always)]
fn respond(plane: &Plane, first: usize, noise: f32, stride: usize, out: &mut [u8]) {
    let (width, rows) = (plane.width, out.len() / (DIRECTIONS * stride));
    let [along, across, energy] =
        tensors(plane, first as isize - CELL as isize, rows.next_multiple_of(CELL) + 2 * CELL);
    let clutter = clutter(&energy, width);
    let (mut softness, mut weights, mut floors) = (vec![0.0; width], vec![0.0; width], vec![0.0; width]);
    for (y, out) in out.chunks_mut(DIRECTIONS * stride).enumerate() {
        if y % CELL == 0 {
            for (cell, &clutter) in softness.chunks_mut(CELL).zip(&clutter[y / CELL]) {
                cell.fill(noise + CLUTTER_WEIGHT * clutter);
            }
        }
        let [along, across, energy] =
            [&along, &across, &energy].map(|all| &all[(y + CELL) * width..][..width]);
        for x in 0..width {
            weights[x] = (FULL_RESPONSE + 0.9) / (1.0 - RAMP_START) / (energy[x] + softness[x]);
            floors[x] = RAMP_START * energy[x];
        }
        for (direction, out) in out.chunks_mut(stride).enumerate() {
            let (sin, cos) = (2.0 * PI * direction as f32 / DIRECTIONS as f32).sin_cos();
            let out = &mut out[PADDING..][..width];
            for x in 0..width {
                let response = (along[x] * cos + across[x] * sin - floors[x]) * weights[x];
                // Adding 2²³ leaves the rounded value in the low bits, which vectorises where a cast does not.
                out[x] = (response.clamp(0.0, FULL_RESPONSE) + 8_388_608.0).to_bits() as u8;
            }
        }
    }
}

/// `gx² − gy²`, `2 gx gy` and `gx² + gy²`, summed over the colours, on `rows` rows from `first`.
#[inline(always)]
fn tensors(plane: &Plane, first: isize, rows: usize) -> [Vec<f32>; 3] {
    let width = plane.width;
    let mut tensors = [0; 3].map(|_| vec![0.0; rows * width]);
    let mut window = [0; 3].map(|_| [0; 3].map(|_| vec![0.0; width + 2]));
    for y in 0..rows + 2 {
        window.rotate_left(1);
        read_row(plane, (first + y as isize - 1).max(0) as usize, &mut window[2]);
        let Some(y) = y.checked_sub(2) else { continue };
        let [along, across, energy] = tensors.each_mut().map(|all| &mut all[y * width..][..width]);
        for band in 0..3 {
            let [above, here, below] = window.each_ref().map(|row| &row[band][..width + 2]);
            for x in 0..width {
                let (gx, gy) = (0.5 * (here[x + 2] - here[x]), 0.5 * (below[x + 1] - above[x + 1]));
                along[x] += gx * gx - gy * gy;
                across[x] += 2.0 * gx * gy;
                energy[x] += gx * gx + gy * gy;
            }
        }
    }
    tensors
}

/// One row's opponent colours, with its first and last pixels repeated.
#[inline(always)]
fn read_row(plane: &Plane, y: usize, out: &mut [Vec<f32>; 3]) {
    let width = plane.width;
    let pixels = &plane.pixels[y.min(plane.height - 1) * width..][..width];
    let [light, red, yellow] = out.each_mut().map(|band| &mut band[1..][..width]);
    for x in 0..width {
        let word = i32::from_le_bytes(pixels[x]);
        let [r, g, b] = [word & 0xff, (word >> 8) & 0xff, (word >> 16) & 0xff];
        [light[x], red[x], yellow[x]] = opponent(r as f32, g as f32, b as f32);
    }
    for band in out {
        (band[0], band[width + 1]) = (band[1], band[width]);
    }
}

/// The mean energy round each cell, but for those of the first and last row.
#[inline(always)]
fn clutter(energy: &[f32], width: usize) -> Vec<Vec<f32>> {
    let cells_of = |rows: &[f32]| {
        let mut columns = vec![0.0; width];
        for row in rows.chunks(width) {
            columns.iter_mut().zip(row).for_each(|(sum, value)| *sum += value);
        }
        columns.chunks(CELL).map(|cell| cell.iter().sum()).collect()
    };
    let cells: Vec<Vec<f32>> = energy.chunks(CELL * width).map(cells_of).collect();
    let last = cells[0].len() - 1;
    let around = |rows: &[Vec<f32>], x: usize| {
        let total: f32 =
            rows.iter().map(|row| row[x.saturating_sub(1)] + row[x] + row[(x + 1).min(last)]).sum();
        total / (9 * CELL * CELL) as f32
    };
    cells.windows(3).map(|rows| (0..=last).map(|x| around(rows, x)).collect()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Pyramid;

    fn ring(radius: f32) -> impl Iterator<Item = Probe> {
        let normals = (0..24).map(|k| Vec2::from_angle(k as f32 * PI / 12.0 + 0.1));
        normals.map(move |normal| Probe { place: (normal * radius).round(), normal })
    }

    #[test]
    fn the_scan_agrees_with_asking_each_probe() {
        let edges = Edges::new(crate::test_pyramid(3).level(1.0), 0.5);
        let radii = [4.0, 9.0, 6.5];
        let [best, which] =
            edges.best_shapes(IVec2::new(20, 50), &radii.map(|radius| edges.shape(ring(radius))));
        for x in 0..BLOCK {
            let centre = Vec2::new(20.0 + x as f32, 50.0);
            let sum = |radius| ring(radius).map(|p| edges.response(centre + p.place, p.normal)).sum::<f32>();
            let sums = radii.map(|radius| (sum(radius) * FULL_RESPONSE).round() as u8);
            assert_eq!([best[x], sums[usize::from(which[x])]], [sums.into_iter().max().unwrap(); 2]);
        }
    }

    #[test]
    fn a_faint_disc_and_a_bold_one_answer_alike() {
        for level in [112, 90, 255] {
            let is_inside = |k: i32| IVec2::new(k % 64 - 32, k / 64 - 32).length_squared() < 100;
            let rgb: Vec<u8> =
                (0..64 * 64).flat_map(|k| [if is_inside(k) { level } else { 100 }; 3]).collect();
            let edges = Edges::new(Pyramid::new(&rgb, 64, true).level(1.0), 0.5);
            let shape = edges.shape(ring(10.0));
            let [best, _] = edges.best_shapes(IVec2::new(0, 32), std::slice::from_ref(&shape));
            assert!(f32::from(best[32]) > 0.8 * shape.full_score() && best[38] < best[32] / 2, "{best:?}");
        }
    }
}
