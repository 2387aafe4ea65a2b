//! A copy's pixels, at the full resolution of its picture.
//!
//! A shape is known only at its nodes. Near its outline, each pixel sides with the nodes whose colour it
//! shares (joint bilateral upsampling), so the mask follows the object's edge.

use glam::{USizeVec2, Vec3A};
use objnet_geometry::{Bounds, Raster};
use objnet_imaging::Pyramid;
use objnet_things::{Shape, ShapeIndex};

/// The colour distance, in levels, that halves a node's vote on a pixel.
const HALF_VOTE_DISTANCE: f32 = 20.0;
/// Nodes vote on the pixels within this many steps of them.
const VOTE_REACH: usize = 2;

/// A crop of a picture, in which some pixels are set.
#[derive(Clone, Debug, serde::Deserialize, serde::Serialize)]
pub struct Mask {
    /// The top-left pixel.
    pub corner: USizeVec2,
    /// Columns and rows.
    pub size: USizeVec2,
    /// Row by row: 0 off the copy, and on it more the surer.
    pub strengths: Vec<u8>,
}

impl Mask {
    /// The pixels of `shape` that `picture` shows.
    pub fn new(shape: &Shape, picture: &Pyramid) -> Self {
        let cover = &shape.cover;
        let plane = picture.level(0.5 * cover.step);
        let is_near = near_outline(cover);
        let colours: Vec<Vec3A> = cover.positions().map(|node| plane.colour(node)).collect();
        let vote = |pixel: USizeVec2| {
            let (point, colour) = (pixel.as_vec2(), picture.sharp().pixel(pixel.x, pixel.y));
            let votes =
                cover.nodes_in(Bounds::around(point, VOTE_REACH as f32 * cover.step)).map(|(k, node)| {
                    let far = 1.0 + node.distance_squared(point) / cover.step.powi(2);
                    let unlike = 1.0 + colours[k].distance_squared(colour) / HALF_VOTE_DISTANCE.powi(2);
                    (cover.values[k] - 0.5) / (far * far * unlike)
                });
            votes.sum::<f32>() > 0.0
        };
        let strength = |pixel: USizeVec2| {
            let k = cover.index(pixel.as_vec2()).filter(|_| picture.shows(pixel.as_vec2()))?;
            let is_inside = if is_near[k] { vote(pixel) } else { cover.values[k] > 0.5 };
            is_inside.then(|| ((255.0 * cover.values[k]) as u8).max(1))
        };
        let bounds = shape.bounds.padded(cover.step).clipped(picture.bounds());
        let (corner, end) = (bounds.min.as_usizevec2(), bounds.max.ceil().as_usizevec2() + 1);
        let strengths = pixels(corner, end).map(|pixel| strength(pixel).unwrap_or(0)).collect();
        Self { corner, size: end - corner, strengths }
    }

    /// The rectangle through the centres of the outermost pixels.
    pub fn bounds(&self) -> Bounds {
        Bounds { min: self.corner.as_vec2(), max: (self.corner + self.size - 1).as_vec2() }
    }

    /// The smallest crop that holds the same pixels; `None` if there are none.
    pub fn trimmed(&self) -> Option<Self> {
        let set = pixels(self.corner, self.corner + self.size)
            .zip(&self.strengths)
            .filter(|(_, strength)| **strength > 0);
        let (corner, last) =
            set.map(|(pixel, _)| (pixel, pixel)).reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)))?;
        let size = last + 1 - corner;
        let row = |y: usize| &self.strengths[self.offset(corner.with_y(y))..][..size.x];
        Some(Self { corner, size, strengths: (corner.y..=last.y).map(row).collect::<Vec<_>>().concat() })
    }

    /// Gives each pixel that both masks have to the surer one; on a tie, to this one.
    fn share_with(&mut self, other: &mut Self) {
        let end = (self.corner + self.size).min(other.corner + other.size);
        for pixel in pixels(self.corner.max(other.corner), end) {
            let (ours, theirs) = (self.offset(pixel), other.offset(pixel));
            let (ours, theirs) = (&mut self.strengths[ours], &mut other.strengths[theirs]);
            *(if *ours >= *theirs { theirs } else { ours }) = 0;
        }
    }

    fn offset(&self, pixel: USizeVec2) -> usize {
        (pixel.y - self.corner.y) * self.size.x + pixel.x - self.corner.x
    }
}

/// Gives each pixel that several masks have to the surest.
pub fn share_out(masks: &mut [&mut Mask]) {
    let mut index = ShapeIndex::default();
    for number in 0..masks.len() {
        let (earlier, later) = masks.split_at_mut(number);
        for rival in index.meeting(later[0].bounds()) {
            earlier[rival].share_with(later[0]);
        }
        index.push(later[0].bounds());
    }
}

fn pixels(first: USizeVec2, end: USizeVec2) -> impl Iterator<Item = USizeVec2> {
    (first.y..end.y).flat_map(move |y| (first.x..end.x).map(move |x| USizeVec2::new(x, y)))
}

/// Whether each node has a neighbour on the other side of the outline.
fn near_outline(cover: &Raster<f32>) -> Vec<bool> {
    let is_inside = |k: usize| cover.values[k] > 0.5;
    (0..cover.values.len())
        .map(|k| cover.neighbours(k).any(|other| is_inside(other) != is_inside(k)))
        .collect()
}

#[cfg(test)]
mod tests {
    use glam::Vec2;

    use super::*;

    #[test]
    fn a_coarse_shape_snaps_to_the_edge_and_shares_no_pixel() {
        let is_on = |point: Vec2| point.distance(Vec2::splat(50.0)) < 30.0;
        let all = || pixels(USizeVec2::ZERO, USizeVec2::splat(100)).map(|pixel| pixel.as_vec2());
        let picture = Pyramid::new(
            &Vec::from_iter(all().flat_map(|pixel| [200 * u8::from(is_on(pixel)); 3])),
            100,
            true,
        );
        let shape = Shape::new(picture.bounds(), 5.0, &picture, |node| f32::from(is_on(node))).unwrap();
        let mut masks = [Mask::new(&shape, &picture), Mask::new(&shape, &picture)];
        share_out(&mut masks.each_mut());
        let set = pixels(masks[0].corner, masks[0].corner + masks[0].size).zip(&masks[0].strengths);
        assert!(set.filter(|(pixel, strength)| (**strength > 0) != is_on(pixel.as_vec2())).count() < 40);
        assert!(masks[1].trimmed().is_none());
    }
}
