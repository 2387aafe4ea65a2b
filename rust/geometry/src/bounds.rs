//! Axis-aligned rectangles.

use glam::Vec2;

/// The points between `min` and `max`, both included.
#[derive(Clone, Copy, Debug, PartialEq, serde::Deserialize, serde::Serialize)]
pub struct Bounds {
    /// The top-left corner.
    pub min: Vec2,
    /// The bottom-right corner.
    pub max: Vec2,
}

impl Bounds {
    /// The smallest rectangle that holds `points`. With no point, it contains and meets nothing.
    pub fn of(points: impl IntoIterator<Item = Vec2>) -> Self {
        let empty = Self { min: Vec2::INFINITY, max: Vec2::NEG_INFINITY };
        points.into_iter().fold(empty, |all, point| Self { min: all.min.min(point), max: all.max.max(point) })
    }

    /// The square that reaches `reach` from `centre` along each axis.
    pub fn around(centre: Vec2, reach: f32) -> Self {
        Self { min: centre - reach, max: centre + reach }
    }

    /// This rectangle with each side moved out by `margin`.
    pub fn padded(self, margin: f32) -> Self {
        Self { min: self.min - margin, max: self.max + margin }
    }

    /// The part that also lies in `other`.
    pub fn clipped(self, other: Self) -> Self {
        Self { min: self.min.max(other.min), max: self.max.min(other.max) }
    }

    /// Width and height.
    pub fn size(self) -> Vec2 {
        (self.max - self.min).max(Vec2::ZERO)
    }

    /// The area that two share, over that of their union.
    pub fn iou(self, other: Self) -> f32 {
        let [ours, theirs, common] =
            [self, other, self.clipped(other)].map(|each| each.size().element_product());
        common / (ours + theirs - common).max(f32::EPSILON)
    }

    /// The four corners, in order.
    pub fn corners(self) -> [Vec2; 4] {
        [self.min, self.min.with_x(self.max.x), self.max, self.max.with_x(self.min.x)]
    }

    /// The middle.
    pub fn centre(self) -> Vec2 {
        self.min.midpoint(self.max)
    }

    /// Whether `point` lies inside; never for NaN.
    pub fn contains(self, point: Vec2) -> bool {
        (point.cmpge(self.min) & point.cmple(self.max)).all()
    }

    /// Whether the two rectangles share a point.
    pub fn meets(self, other: Self) -> bool {
        (self.min.cmple(other.max) & other.min.cmple(self.max)).all()
    }
}
