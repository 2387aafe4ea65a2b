//! Pictures and candidates for the unit tests.

use glam::{Affine2, Vec2};
use objnet_geometry::Polygon;
use objnet_imaging::Pyramid;

use crate::candidate::Candidate;
use crate::cut::warp::Warp;
use crate::judge::stencil::Stencil;
use crate::survey::Survey;

const SIDE: usize = 320;
pub const RADIUS: f32 = 14.0;

/// `count` places, in two rows that are not evenly spaced.
pub fn places(count: usize) -> Vec<Vec2> {
    (0..count)
        .map(|k| Vec2::new(50.0 + 30.0 * k as f32, 80.0 + 120.0 * (k % 2) as f32 + (k * k) as f32))
        .collect()
}

/// Light discs on a dark ground.
pub fn discs(centres: &[Vec2]) -> Pyramid {
    let level = |pixel: usize| {
        let point = Vec2::new((pixel % SIDE) as f32, (pixel / SIDE) as f32);
        let depth = centres.iter().map(|centre| RADIUS - centre.distance(point)).fold(f32::MIN, f32::max);
        (60.0 + 150.0 * (0.5 + depth).clamp(0.0, 1.0)) as u8
    };
    Pyramid::new(&(0..SIDE * SIDE).flat_map(|pixel| [level(pixel); 3]).collect::<Vec<_>>(), SIDE, true)
}

/// Circles of `radius` at `centres`, as one set.
pub fn circles(centres: &[Vec2], radius: f32, survey: &Survey) -> Candidate {
    let outline =
        Polygon::new((0..32).map(|k| radius * Vec2::from_angle(std::f32::consts::TAU * k as f32 / 32.0)));
    let warps = centres.iter().map(|&centre| Warp::affine(Affine2::from_translation(centre))).collect();
    Candidate::fit(Stencil::new(&outline).expect("a circle has an area"), warps, |_| survey)
}
