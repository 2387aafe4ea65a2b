//! Affine shape and orientation of interest regions.
//!
//! Seen on the unit disc of a region `A`, the picture's gradients have a second-moment matrix `M`.
//! The region is adapted once `M` is a multiple of the identity, which `A ← A M^(−1/2)` approaches
//! (Mikolajczyk and Schmid's iteration, with centre and area held fixed).

use std::f32::consts::TAU;

use glam::{Mat2, Vec2};
use objnet_geometry::Region;

use crate::Pyramid;
use crate::patch::PATCH_RADIUS;

/// Gradient samples from the centre to the rim.
const HALF_WIDTH: i32 = 8;
/// The Gaussian weight's deviation, in radii.
const WINDOW: f32 = 0.5;
/// Most regions settle in five rounds; one that needs more than this lies on an edge.
const MAX_ROUNDS: usize = 12;
/// A correction whose axes differ by less than this ratio ends the iteration.
const SETTLED_ELONGATION: f32 = 1.05;
/// A region longer than this many widths lies on an edge.
const MAX_ELONGATION: f32 = 6.0;
/// Bins of 10°, as in SIFT.
const DIRECTIONS: usize = 36;

/// The affine-covariant ellipse with the centre and area of `start`; `None` on an edge or a flat.
pub fn adapt_shape(pyramid: &Pyramid, start: Region) -> Option<Region> {
    let mut region = start;
    for _ in 0..MAX_ROUNDS {
        let outer = |(gradient, weight): (Vec2, f32)| {
            Mat2::from_cols(gradient * gradient.x, gradient * gradient.y) * weight
        };
        let moments: Mat2 = gradients(pyramid, &region).map(outer).sum();
        // For a 2 by 2 matrix, M + √(det M) I is a multiple of √M.
        let root = moments + Mat2::IDENTITY * moments.determinant().sqrt();
        let correction = Region { shape: root.inverse() * root.determinant().sqrt(), centre: Vec2::ZERO };
        region.shape *= correction.shape;
        if !region.shape.is_finite() || region.elongation() > MAX_ELONGATION {
            return None;
        }
        if correction.elongation() < SETTLED_ELONGATION {
            return Some(region);
        }
    }
    None
}

/// The same ellipse, with its first axis along the dominant gradient.
pub fn orient(pyramid: &Pyramid, region: Region) -> Region {
    let mut votes = [0.0; DIRECTIONS];
    for (gradient, weight) in gradients(pyramid, &region) {
        let bin = (gradient.to_angle() / TAU + 1.0) * DIRECTIONS as f32;
        votes[bin as usize % DIRECTIONS] += (1.0 - bin.fract()) * weight * gradient.length();
        votes[(bin as usize + 1) % DIRECTIONS] += bin.fract() * weight * gradient.length();
    }
    let smooth = |bin: usize| -> f32 {
        let kernel = [1.0, 4.0, 6.0, 4.0, 1.0].into_iter().enumerate();
        kernel.map(|(k, weight)| weight * votes[(bin + k + DIRECTIONS - 2) % DIRECTIONS]).sum()
    };
    let peak = (0..DIRECTIONS).max_by(|&a, &b| smooth(a).total_cmp(&smooth(b))).unwrap_or(0);
    let (before, here, after) = (smooth(peak + DIRECTIONS - 1), smooth(peak), smooth(peak + 1));
    let offset = 0.5 * (after - before) / (2.0 * here - before - after).max(f32::EPSILON);
    let angle = (peak as f32 + offset) * TAU / DIRECTIONS as f32;
    Region { shape: region.shape * Mat2::from_angle(angle), centre: region.centre }
}

/// The luma of the square round `region`'s unit disc, as `side` rows of `side` pixels.
pub fn render_upright(pyramid: &Pyramid, region: &Region, side: usize) -> Vec<u8> {
    let step = 2.0 / side as f32;
    let plane = pyramid.level(region.radius() * step);
    let unit = |k: usize| (Vec2::new((k % side) as f32, (k / side) as f32) + 0.5) * step - 1.0;
    (0..side * side).map(|k| (plane.sample(region.point(unit(k))).w + 0.5) as u8).collect()
}

/// Luma gradients on the unit disc, each with its weight.
fn gradients(pyramid: &Pyramid, region: &Region) -> impl Iterator<Item = (Vec2, f32)> {
    let plane = pyramid.level(0.5 * region.radius() / PATCH_RADIUS);
    let step = 1.0 / HALF_WIDTH as f32;
    let luma = move |unit: Vec2| plane.sample(region.point(unit)).w;
    let span = || -HALF_WIDTH..=HALF_WIDTH;
    let square = span().flat_map(move |y| span().map(move |x| Vec2::new(x as f32, y as f32) * step));
    square.filter(|unit| unit.length_squared() <= 1.0).map(move |unit| {
        let slope = |axis: Vec2| luma(unit + axis * step) - luma(unit - axis * step);
        (Vec2::new(slope(Vec2::X), slope(Vec2::Y)), (-0.5 * unit.length_squared() / (WINDOW * WINDOW)).exp())
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_disc_takes_the_shape_of_an_elliptic_blob() {
        let truth =
            Region { shape: Mat2::from_scale_angle(Vec2::new(14.0, 7.0), 0.6), centre: Vec2::splat(64.0) };
        let unit =
            |k: usize| truth.shape.inverse() * (Vec2::new((k % 128) as f32, (k / 128) as f32) - truth.centre);
        let rgb: Vec<u8> =
            (0..128 * 128).flat_map(|k| [(255.0 * (-unit(k).length_squared()).exp()) as u8; 3]).collect();
        let found = adapt_shape(&Pyramid::new(&rgb, 128, true), Region::disc(truth.centre, 16.0)).unwrap();
        let left_over = Region { shape: truth.shape.inverse() * found.shape, ..found };
        assert!(left_over.elongation() < 1.1, "{left_over:?}");
    }

    #[test]
    fn orientation_turns_with_the_region() {
        let pyramid = crate::test_pyramid(3);
        let disc = Region::disc(Vec2::splat(60.0), 9.0);
        let turned = Region { shape: disc.shape * Mat2::from_angle(2.0), ..disc };
        assert!(orient(&pyramid, disc).shape.abs_diff_eq(orient(&pyramid, turned).shape, 1.0));
    }
}
