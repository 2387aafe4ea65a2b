//! A picture's boxes, and the space in which their offsets are measured.

use glam::{Vec2, Vec3A};
use objnet_geometry::Bounds;

/// A box e times as wide and as tall lies this many picture sizes away.
const SCALE_WEIGHT: f32 = 0.2;

/// Boxes with an area, on pixel edges.
#[derive(Clone, Debug)]
pub struct Proposals {
    pub(crate) boxes: Vec<Bounds>,
    /// The picture's width and height.
    pub(crate) size: Vec2,
    /// `φ`: each centre from the picture's, and the log size, in units of the picture's size.
    pub(crate) places: Vec<Vec3A>,
    /// The log of each box's width over its height.
    pub(crate) aspects: Vec<f32>,
    /// The boxes' numbers, sorted by their corners. Sums and ties follow this order, so that no
    /// result depends on the order given.
    pub(crate) order: Vec<usize>,
}

impl Proposals {
    /// One box or more in a picture of `size`.
    pub fn new(boxes: Vec<Bounds>, size: Vec2) -> Self {
        let unit = size.element_product().sqrt();
        let place = |each: &Bounds| {
            let scale = (each.size().element_product().sqrt() / unit).ln();
            Vec3A::from(((each.centre() - 0.5 * size) / unit).extend(SCALE_WEIGHT * scale))
        };
        let mut order: Vec<usize> = (0..boxes.len()).collect();
        order
            .sort_by_key(|&k| [boxes[k].min, boxes[k].max].map(|corner| corner.to_array().map(f32::to_bits)));
        let aspects = boxes.iter().map(|each| (each.size().x / each.size().y).ln()).collect();
        Self { places: boxes.iter().map(place).collect(), aspects, boxes, size, order }
    }
}
