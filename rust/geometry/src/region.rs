//! Regions and their matches.
//!
//! A region is the affine image of the unit disc: `x = A u + c` for `|u| ≤ 1`. The columns of `A`
//! also give it an orientation, so two regions fix one affine map between them.

use glam::{Affine2, Mat2, Vec2};

/// An oriented ellipse, as the map from the unit disc into its picture.
#[derive(Clone, Copy, Debug, PartialEq, serde::Deserialize, serde::Serialize)]
pub struct Region {
    /// `A`: takes unit-disc vectors to pixels.
    pub shape: Mat2,
    /// `c`, in pixels.
    pub centre: Vec2,
}

impl Region {
    /// An upright disc.
    pub fn disc(centre: Vec2, radius: f32) -> Self {
        Self { shape: Mat2::from_diagonal(Vec2::splat(radius)), centre }
    }

    /// The radius of the disc of equal area.
    pub fn radius(&self) -> f32 {
        self.shape.determinant().abs().sqrt()
    }

    /// The long axis over the short one; infinite or NaN for a degenerate region.
    pub fn elongation(&self) -> f32 {
        let energy = self.shape.x_axis.length_squared() + self.shape.y_axis.length_squared();
        let mean = energy / (2.0 * self.shape.determinant().abs());
        mean + (mean * mean - 1.0).max(0.0).sqrt()
    }

    /// The picture point at `unit` on the unit disc.
    pub fn point(&self, unit: Vec2) -> Vec2 {
        self.shape * unit + self.centre
    }

    /// This region, magnified about its centre.
    pub fn scaled(&self, factor: f32) -> Self {
        Self { shape: self.shape * factor, centre: self.centre }
    }

    /// The same ellipse, reflected in its own first axis.
    pub fn mirrored(&self) -> Self {
        Self { shape: Mat2::from_cols(self.shape.x_axis, -self.shape.y_axis), centre: self.centre }
    }

    /// The image of this region under `map`.
    pub fn mapped(&self, map: &Affine2) -> Self {
        Self { shape: map.matrix2 * self.shape, centre: map.transform_point2(self.centre) }
    }
}

/// Two regions that show the same thing, point for point on the unit disc.
#[derive(Clone, Copy, Debug, PartialEq, serde::Deserialize, serde::Serialize)]
pub struct RegionMatch {
    /// The region on the side that carries the expansion layer and the triangulation.
    pub head: Region,
    /// Its counterpart.
    pub tail: Region,
}

impl RegionMatch {
    /// The affine map that the two regions fix.
    pub fn tail_from_head(&self) -> Affine2 {
        let linear = self.tail.shape * self.head.shape.inverse();
        Affine2::from_mat2_translation(linear, self.tail.centre - linear * self.head.centre)
    }

    /// Where this match expects the head point `point` to land.
    pub fn carry(&self, point: Vec2) -> Vec2 {
        self.tail_from_head().transform_point2(point)
    }

    /// The match that this one predicts for another head region.
    pub fn propagated(&self, head: Region) -> Self {
        Self { head, tail: head.mapped(&self.tail_from_head()) }
    }

    /// Head and tail exchanged.
    pub fn reversed(&self) -> Self {
        Self { head: self.tail, tail: self.head }
    }

    /// The tail's size over the head's.
    pub fn zoom(&self) -> f32 {
        self.tail.radius() / self.head.radius()
    }

    /// Whether the tail is a mirror image of the head.
    pub fn is_mirrored(&self) -> bool {
        (self.head.shape.determinant() < 0.0) != (self.tail.shape.determinant() < 0.0)
    }

    /// How differently the two matches turn and stretch: about an angle in radians, or a log zoom.
    pub fn twist(&self, other: &Self) -> f32 {
        let (ours, theirs) = (self.tail_from_head().matrix2, other.tail_from_head().matrix2);
        let norm = |m: Mat2| m.x_axis.length_squared() + m.y_axis.length_squared();
        (2.0 * norm(ours - theirs) / (norm(ours) + norm(theirs))).sqrt()
    }
}
