//! A printer's screen: tiny dots on a square lattice. Only their size tells them from beads in a tray.

use glam::Vec2;
use objnet_geometry::share;

use super::{WITNESSES, pattern_beside};
use crate::candidate::{Candidate, Copy};
use crate::survey::Survey;

/// A halftone has at least this many dots of one size, and they are under this many pixels across.
const MIN_DOTS: usize = 50;
const MAX_DOT: f32 = 13.0;
/// The next dot may be of another size, but has this pattern.
const NEXT_PATTERN: f32 = 0.6;

pub fn is_halftone(candidate: &Candidate, survey: &Survey) -> bool {
    let template = &candidate.template;
    let copies = &candidate.copies;
    let centre = |copy: &Copy| copy.warp.picture_from_frame(template.stencil.centre);
    let is_screened = |ours: &Copy| {
        let steps =
            copies.iter().map(|theirs| centre(theirs) - centre(ours)).filter(|step| *step != Vec2::ZERO);
        let step = steps.min_by_key(|step| step.length().to_bits()).unwrap_or_default();
        [-step, step.perp(), -step.perp()]
            .into_iter()
            .all(|next| pattern_beside(candidate, ours, next, survey) >= NEXT_PATTERN)
    };
    let is_fine = copies.len() >= MIN_DOTS && template.stencil.nodes_across() * template.usual.step < MAX_DOT;
    is_fine && share(copies.iter().step_by(copies.len() / (2 * WITNESSES)), is_screened) >= 0.5
}
