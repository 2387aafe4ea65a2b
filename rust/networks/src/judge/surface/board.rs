//! The squares of a chequered board or floor, and the shapes that their edges make.

use glam::Vec2;
use objnet_geometry::share;

use super::{WITNESSES, pattern_beside};
use crate::candidate::{Candidate, Copy};
use crate::survey::Survey;

/// The ground is the copy in negative if their pattern is under this.
const NEGATIVE_PATTERN: f32 = -0.55;
/// A square under perspective is at most this many times as long as wide.
const MAX_SQUARE_ELONGATION: f32 = 2.2;
/// Its area is at most this many times that which its two steps span.
const MAX_FILL: f32 = 1.25;
/// A witness has this share of the largest copy's area. A corner of squares matches at any scale, and a
/// small copy of one is lost in a step's error.
const MIN_WITNESS_AREA: f32 = 0.25;
/// A square's two steps lie across each other: the cosine between them is under this.
const MAX_STEP_COSINE: f32 = 0.6;

/// The squares of a chequer: where each lies, and the steps to the squares beside it.
#[derive(Default)]
pub struct Board(Vec<(Vec2, [Vec2; 2])>);

impl Board {
    /// The squares among `candidates`: those beside which, both ways, the ground is their negative.
    pub fn of<'a>(candidates: impl Iterator<Item = &'a Candidate>, survey: &Survey) -> Self {
        let mut squares = Vec::new();
        for candidate in candidates.filter(|each| each.template.stencil.elongation < MAX_SQUARE_ELONGATION) {
            let own = Self(candidate.copies.iter().map(|copy| square(candidate, copy)).collect());
            // Between two capsules the ground is their negative too, but they do not tile.
            let [along, across] = own.0[0].1;
            let tiles = candidate.copies[0].area <= MAX_FILL * along.perp_dot(across).abs();
            if tiles && own.holds(candidate, survey) {
                squares.extend(own.0);
            }
        }
        Self(squares)
    }

    /// Whether the candidate turns into its negative one square on, as all that is drawn by a chequer does.
    pub(super) fn holds(&self, candidate: &Candidate, survey: &Survey) -> bool {
        let is_drawn = |copy: &Copy| {
            let distance =
                |square: &&(Vec2, [Vec2; 2])| square.0.distance_squared(copy.bounds.centre()).to_bits();
            let Some((_, steps)) = self.0.iter().min_by_key(distance) else { return false };
            let is_negative = |step: Vec2| pattern_beside(candidate, copy, step, survey) < NEGATIVE_PATTERN;
            steps.iter().all(|&step| is_negative(step) || is_negative(-step))
        };
        let largest = candidate.copies.iter().map(|copy| copy.area).fold(0.0, f32::max);
        let witnesses =
            candidate.copies.iter().filter(|copy| copy.area >= MIN_WITNESS_AREA * largest).take(WITNESSES);
        witnesses.clone().take(2).any(is_drawn) && share(witnesses, is_drawn) >= 0.5
    }
}

/// A copy's middle, and twice its shortest spoke and its shortest one across that.
fn square(candidate: &Candidate, copy: &Copy) -> (Vec2, [Vec2; 2]) {
    let stencil = &candidate.template.stencil;
    let spokes = || stencil.outline.corners().iter().map(|corner| corner - stencil.centre);
    let shortest = |spokes: &mut dyn Iterator<Item = Vec2>| {
        spokes.min_by_key(|spoke| spoke.length().to_bits()).unwrap_or(Vec2::X)
    };
    let first = shortest(&mut spokes());
    let second = shortest(
        &mut spokes().filter(|spoke| spoke.normalize().dot(first.normalize()).abs() < MAX_STEP_COSINE),
    );
    let centre = copy.warp.picture_from_frame(stencil.centre);
    (centre, [first, second].map(|spoke| copy.warp.picture_from_frame(stencil.centre + 2.0 * spoke) - centre))
}
