//! A copy's pixels, at the full resolution of its picture.

use glam::{USizeVec2, Vec2, Vec3A};
use objnet_geometry::{Bounds, Polygon, Raster};
use objnet_imaging::Pyramid;

use super::canvas::View;
use super::warp::Warp;

/// Pixels between the points at which the map into the frame is worked out, not interpolated.
const MAP_STEP: f32 = 8.0;
/// The colour distance, in levels, that halves a node's vote on a pixel near the outline.
const HALF_VOTE_DISTANCE: f32 = 20.0;
/// Steps of strength for each unit of log odds.
const STRENGTH_STEPS: f32 = 10.0;

/// The strength in the middle of an outline; on it, half of this.
const MIDDLE_STRENGTH: f32 = 200.0;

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
    /// Carries nodes `chosen` in the frame to the picture. Near the outline, each pixel sides with
    /// the nodes whose colour it shares.
    pub(crate) fn trace(
        chosen: &Raster<bool>,
        odds: &Raster<f32>,
        view: &View,
        warp: &Warp,
        picture: &Pyramid,
    ) -> Option<Self> {
        let near_outline = near_outline(chosen);
        let nodes = chosen
            .positions()
            .zip(&chosen.values)
            .zip(&near_outline)
            .filter(|((_, inside), near)| **inside || **near);
        let bounds =
            Bounds::of(nodes.map(|((node, _), _)| warp.picture_from_frame(node))).clipped(picture.bounds());
        bounds.contains(bounds.centre()).then_some(())?;
        let grid = Raster::covering(bounds.padded(1.0), MAP_STEP, ());
        let frame_from_picture = grid.with(grid.positions().map(|point| warp.frame_from_picture(point)));
        let strength = |pixel: USizeVec2| {
            let point = frame_from_picture.interpolate(pixel.as_vec2());
            let k = chosen.index(point).filter(|_| picture.shows(pixel.as_vec2()))?;
            let colour = || picture.sharp().pixel(pixel.x, pixel.y);
            let inside = if near_outline[k] { vote(chosen, view, point, colour()) } else { chosen.values[k] };
            inside.then(|| ((128.0 + STRENGTH_STEPS * odds.values[k]) as u8).max(1))
        };
        let corner = bounds.min.as_usizevec2();
        let mut mask =
            Self { corner, size: bounds.max.ceil().as_usizevec2() + 1 - corner, strengths: Vec::new() };
        mask.strengths = mask.pixels().map(|pixel| strength(pixel).unwrap_or(0)).collect();
        mask.trimmed()
    }

    /// The pixels of `picture` inside `outline`, surer toward its middle.
    pub(crate) fn fill(outline: &Polygon, picture: &Pyramid) -> Option<Self> {
        let ellipse = outline.ellipse();
        let unit_from_picture = ellipse.shape.inverse();
        let strength = |(pixel, is_inside): (Vec2, bool)| {
            let out = (unit_from_picture * (pixel - ellipse.centre)).length_squared();
            if is_inside { ((MIDDLE_STRENGTH / (1.0 + out)) as u8).max(1) } else { 0 }
        };
        Self::of_strengths(outline.bounds(), picture, |grid| {
            grid.positions().zip(outline.fill(grid).values).map(strength).collect()
        })
    }

    /// The mask within `bounds`, where `strengths` gives those of a grid of pixels.
    pub(crate) fn of_strengths(
        bounds: Bounds,
        picture: &Pyramid,
        strengths: impl Fn(&Raster<()>) -> Vec<u8>,
    ) -> Option<Self> {
        let bounds = bounds.clipped(picture.bounds());
        if !bounds.contains(bounds.centre()) {
            return None;
        }
        let grid = Raster::covering(Bounds { min: bounds.min.floor(), max: bounds.max.ceil() }, 1.0, ());
        let mut strengths = strengths(&grid);
        if !picture.shows_all(bounds) {
            strengths
                .iter_mut()
                .zip(grid.positions())
                .filter(|(_, pixel)| !picture.shows(*pixel))
                .for_each(|(strength, _)| *strength = 0);
        }
        Self {
            corner: grid.origin.as_usizevec2(),
            size: USizeVec2::new(grid.width, grid.height()),
            strengths,
        }
        .trimmed()
    }

    /// The number of pixels set.
    pub fn area(&self) -> usize {
        self.strengths.iter().filter(|&&strength| strength > 0).count()
    }

    /// The rectangle through the centres of the outermost pixels.
    pub(crate) fn bounds(&self) -> Bounds {
        Bounds { min: self.corner.as_vec2(), max: (self.corner + self.size - 1).as_vec2() }
    }

    /// Whether the pixel nearest to `point` is set.
    pub(crate) fn contains(&self, point: Vec2) -> bool {
        self.bounds().contains(point) && self.strengths[self.offset((point + 0.5).as_usizevec2())] > 0
    }

    /// Gives each pixel that both masks have to the surer one; on a tie, to this one.
    pub(crate) fn share_out(&mut self, other: &mut Self) {
        let (first, end) =
            (self.corner.max(other.corner), (self.corner + self.size).min(other.corner + other.size));
        for pixel in pixels(first, end) {
            let (ours, theirs) = (self.offset(pixel), other.offset(pixel));
            let (ours, theirs) = (&mut self.strengths[ours], &mut other.strengths[theirs]);
            *(if *ours >= *theirs { theirs } else { ours }) = 0;
        }
    }

    /// The pixels of either mask.
    pub(crate) fn union(&self, other: &Self) -> Self {
        let corner = self.corner.min(other.corner);
        let size = (self.corner + self.size).max(other.corner + other.size) - corner;
        let mut union = Self { corner, size, strengths: vec![0; size.element_product()] };
        for (pixel, &strength) in
            [self, other].into_iter().flat_map(|mask| mask.pixels().zip(&mask.strengths))
        {
            let offset = union.offset(pixel);
            union.strengths[offset] = union.strengths[offset].max(strength);
        }
        union
    }

    /// The smallest crop that holds the same pixels; `None` if there are none.
    pub(crate) fn trimmed(&self) -> Option<Self> {
        let set = self.pixels().zip(&self.strengths).filter(|(_, strength)| **strength > 0);
        let (corner, last) =
            set.map(|(pixel, _)| (pixel, pixel)).reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)))?;
        let size = last + 1 - corner;
        let row = |y: usize| &self.strengths[self.offset(corner.with_y(y))..][..size.x];
        Some(Self { corner, size, strengths: (corner.y..=last.y).map(row).collect::<Vec<_>>().concat() })
    }

    fn pixels(&self) -> impl Iterator<Item = USizeVec2> + use<> {
        pixels(self.corner, self.corner + self.size)
    }

    fn offset(&self, pixel: USizeVec2) -> usize {
        (pixel.y - self.corner.y) * self.size.x + pixel.x - self.corner.x
    }
}

fn pixels(first: USizeVec2, end: USizeVec2) -> impl Iterator<Item = USizeVec2> {
    (first.y..end.y).flat_map(move |y| (first.x..end.x).map(move |x| USizeVec2::new(x, y)))
}

/// Whether each node has a neighbour on the other side of the outline.
fn near_outline(chosen: &Raster<bool>) -> Vec<bool> {
    let differs =
        |k: usize, other: usize| chosen.values.get(other).is_some_and(|&inside| inside != chosen.values[k]);
    let near =
        |k: usize| [1, chosen.width].iter().any(|&by| differs(k, k + by) || differs(k, k.wrapping_sub(by)));
    (0..chosen.values.len()).map(near).collect()
}

/// Whether the nodes round `point` that look like `colour` are mostly chosen.
fn vote(chosen: &Raster<bool>, view: &View, point: Vec2, colour: Vec3A) -> bool {
    let votes = chosen.nodes_in(Bounds::around(point, 2.0 * chosen.step)).map(|(k, node)| {
        let far = 1.0 + node.distance_squared(point) / chosen.step.powi(2);
        let unlike = 1.0 + view.colours[k].distance_squared(colour) / HALF_VOTE_DISTANCE.powi(2);
        (if chosen.values[k] { 1.0 } else { -1.0 }) / (far * far * unlike)
    });
    votes.sum::<f32>() > 0.0
}
