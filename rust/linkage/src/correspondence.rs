//! A match with its local affine map, and the mutual projection distance between two of them:
//!
//! `d(i, j) = ¼ (|x′ⱼ − Hᵢ xⱼ| + |xⱼ − Hᵢ⁻¹ x′ⱼ| + |x′ᵢ − Hⱼ xᵢ| + |xᵢ − Hⱼ⁻¹ x′ᵢ|) + max(pᵢ, pⱼ)`
//!
//! `p` is the optional photometric term, already weighted into pixels.

use glam::{Mat2, Vec2};
use objnet_geometry::RegionMatch;

/// What clustering knows of a match.
#[derive(Clone, Copy, Debug)]
pub struct Correspondence {
    /// `x` and `x′`.
    pub points: [Vec2; 2],
    /// The linear parts of `H` and of `H⁻¹`; `None` until they are estimated.
    pub maps: Option<[Mat2; 2]>,
    /// `p`, in pixels.
    pub penalty: f32,
}

impl Correspondence {
    /// From two affine regions.
    pub fn of(regions: &RegionMatch, penalty: f32) -> Self {
        let linear = regions.tail_from_head().matrix2;
        Self {
            points: [regions.head.centre, regions.tail.centre],
            maps: Some([linear, linear.inverse()]),
            penalty,
        }
    }

    /// The same match, seen from the other picture.
    pub fn reversed(&self) -> Self {
        Self { points: [self.points[1], self.points[0]], maps: self.maps.map(|[a, b]| [b, a]), ..*self }
    }

    /// `d`, in pixels; infinite if either has no map.
    #[inline]
    pub fn distance(&self, other: &Self) -> f32 {
        let (Some(ours), Some(theirs)) = (&self.maps, &other.maps) else { return f32::INFINITY };
        let steps = self.steps_to(other);
        0.5 * (projection_error(ours, steps) + projection_error(theirs, steps))
            + self.penalty.max(other.penalty)
    }

    /// From this match to `other`, in each picture.
    #[inline]
    pub(crate) fn steps_to(&self, other: &Self) -> [Vec2; 2] {
        [other.points[0] - self.points[0], other.points[1] - self.points[1]]
    }
}

/// The mean of the errors with which `maps` carry each of `steps` onto the other.
#[inline]
pub(crate) fn projection_error(maps: &[Mat2; 2], [a, b]: [Vec2; 2]) -> f32 {
    0.5 * ((maps[0] * a).distance(b) + (maps[1] * b).distance(a))
}
