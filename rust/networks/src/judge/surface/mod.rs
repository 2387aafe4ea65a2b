//! What repeats exactly and is still no object, as it is only drawn on a surface.

mod board;
mod halftone;
mod lettering;

use glam::{Affine2, Vec2};

pub use self::board::Board;
use super::look::Look;
use crate::candidate::{Candidate, Copy};
use crate::survey::Survey;

/// The number of copies that are tested.
const WITNESSES: usize = 6;

/// Whether the candidate is lettering, a halftone, or drawn by `board`. `rivals` is as in `price`.
pub fn is_surface(candidate: &Candidate, rivals: f32, board: &Board, survey: &Survey) -> bool {
    board.holds(candidate, survey)
        || halftone::is_halftone(candidate, survey)
        || lettering::is_lettering(candidate, rivals, survey)
}

/// The pattern of the place that lies `step` pixels from `copy`.
fn pattern_beside(candidate: &Candidate, copy: &Copy, step: Vec2, survey: &Survey) -> f32 {
    let (template, stencil) = (&candidate.template, &candidate.template.stencil);
    let centre = copy.warp.picture_from_frame(stencil.centre);
    let moved = Affine2::from_translation(copy.warp.frame_from_picture(centre + step) - stencil.centre);
    template.measure(&Look::new(stencil, &copy.warp.after(moved), survey)).0.pattern
}
