//! A symmetric object is its own mirror image, so none of its copies is a mirrored one.

use glam::{Affine2, Mat2};
use objnet_geometry::{Region, share};

use super::look::Look;
use crate::candidate::{Candidate, Copy};
use crate::survey::Survey;

/// A set is symmetric if its usual copy keeps this share of its pattern the other way round.
const SYMMETRIC: f32 = 0.8;
/// The number of copies that are tested.
const WITNESSES: usize = 5;

/// If the set is symmetric, gives each mirrored copy a map that does not mirror.
pub fn unmirror(set: &mut Candidate, survey: &Survey) {
    let (template, stencil) = (&set.template, &set.template.stencil);
    let is_mirrored = |copy: &Copy| copy.warp.local(Region::disc(stencil.centre, 1.0)).is_mirrored();
    let pattern = |copy: &Copy| template.measure(&Look::new(stencil, &copy.warp, survey)).0.pattern;
    let flipped = |copy: &Copy| {
        let [first, second] = flips(copy).map(|flip| copy.in_frame(flip));
        if pattern(&first) >= pattern(&second) { first } else { second }
    };
    let fits_flipped = |copy: &Copy| pattern(&flipped(copy)) >= SYMMETRIC * pattern(copy).abs();
    if set.copies.iter().any(is_mirrored) && share(set.copies.iter().take(WITNESSES), fits_flipped) > 0.5 {
        for copy in set.copies.iter_mut().filter(|copy| is_mirrored(copy)) {
            *copy = flipped(copy);
        }
    }
}

/// The frame's reflections in the axes of the copy's outline.
fn flips(copy: &Copy) -> [Affine2; 2] {
    let Region { centre, shape } =
        copy.outline.mapped(|corner| copy.warp.frame_from_picture(corner)).ellipse();
    let long = shape.x_axis.normalize_or_zero();
    [long, long.perp()].map(|axis| {
        let doubled = axis.rotate(axis);
        let flip = Mat2::from_cols(doubled, -doubled.perp());
        Affine2::from_mat2_translation(flip, centre - flip * centre)
    })
}
