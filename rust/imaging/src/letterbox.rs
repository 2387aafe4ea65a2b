//! The flat bars that pad a photo to another shape, as in screenshots and data sets.
//!
//! They match each other perfectly, and their edges match themselves, yet they show nothing.

use glam::{Vec2, Vec3A};
use objnet_geometry::{Bounds, share};

use crate::Plane;

/// Levels by which a bar may stray from its colour: JPEG rings a little beside the photo.
const TOLERANCE: f32 = 6.0;
/// The photo's edge differs from the bar along this share of its length, unlike an object's tip.
const MIN_EDGE: f32 = 0.6;
/// Lines between the last flat one and the photo, which resampling has blended.
const BLEND: usize = 2;
/// Pixels between probes along a line.
const STRIDE: usize = 3;

/// The rectangle between two opposite bars, or else the whole picture.
pub(crate) fn within_bars(plane: &Plane, size: [usize; 2]) -> Bounds {
    let mut bounds = Bounds { min: Vec2::ZERO, max: Vec2::from_array(size.map(|side| side as f32 - 1.0)) };
    for axis in 0..2 {
        let pixel = |line: usize, along: usize| {
            if axis == 0 { plane.pixel(line, along) } else { plane.pixel(along, line) }
        };
        let last = size[axis] - 1;
        let near = bar_width(pixel, size[axis] / 2, size[1 - axis]);
        let far = bar_width(|line, along| pixel(last - line, along), size[axis] / 2, size[1 - axis]);
        if let (Some(near), Some(far)) = (near, far) {
            (bounds.min[axis], bounds.max[axis]) = (near as f32, (last - far) as f32);
            break;
        }
    }
    bounds
}

fn bar_width(pixel: impl Fn(usize, usize) -> Vec3A, lines: usize, length: usize) -> Option<usize> {
    let colour = pixel(0, 0);
    let strays = |line: usize| {
        share((0..length).step_by(STRIDE), |along| {
            (pixel(line, along) - colour).abs().max_element() > TOLERANCE
        })
    };
    let first = (0..lines.saturating_sub(BLEND)).find(|&line| strays(line) > 1.0 - MIN_EDGE)?;
    let is_flat = first > BLEND && (0..first - BLEND).all(|line| strays(line) < 0.1);
    (is_flat && strays(first + BLEND) >= MIN_EDGE).then_some(first)
}
