//! The small pictures from which things are described.

use glam::{Mat2, Vec2, Vec3A};
use objnet_geometry::Region;
use objnet_imaging::{MID_LEVEL, Pyramid};

use crate::Shape;

/// A cut-out reaches this many radii of the thing's ellipse from its middle.
const REACH: f32 = 1.25;
/// The steepness of a cut-out's mask against the cover's, so that how sure that was does not show.
const SHARPNESS: f32 = 4.0;

/// How a thing lies in its cut-out.
#[derive(Clone, Copy)]
pub enum Framing {
    /// Turned and stretched so that its ellipse is a circle. Copies then differ little but by a turn.
    Normalised,
    /// As in the picture, which is how pretrained models know things.
    Upright,
}

/// `side` by `side` pixels of red, green, blue and mask.
pub fn cut_out(shape: &Shape, picture: &Pyramid, side: usize, framing: Framing) -> Vec<[u8; 4]> {
    let frame = match framing {
        Framing::Normalised => shape.ellipse.scaled(REACH),
        Framing::Upright => Region::disc(shape.bounds.centre(), 0.5 * shape.bounds.size().max_element()),
    };
    let steps: Mat2 = frame.shape * (2.0 / side as f32);
    let spacing = steps.determinant().abs().sqrt();
    let plane = if spacing < 2.0 { picture.sharp() } else { picture.level(0.5 * spacing) };
    let pixel = |k: usize| {
        let point = frame.centre
            + steps * (Vec2::new((k % side) as f32, (k / side) as f32) - 0.5 * (side - 1) as f32);
        let mask = (0.5 + SHARPNESS * (shape.at(point) - 0.5)).clamp(0.0, 1.0);
        let colour = if mask > 0.0 { plane.colour(point) } else { Vec3A::ZERO };
        ((colour - MID_LEVEL) * mask + MID_LEVEL)
            .extend(255.0 * mask)
            .to_array()
            .map(|level| (level + 0.5) as u8)
    };
    (0..side * side).map(pixel).collect()
}
