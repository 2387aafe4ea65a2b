//! The part of a picture that one object covers, at the resolution at which it is known.

use std::f32::consts::{GOLDEN_RATIO, PI};

use glam::{Mat2, Vec2};
use objnet_geometry::{Bounds, Raster, Region, share};
use objnet_imaging::Pyramid;

/// The points of a shape by which its overlaps are measured.
const PROBES: usize = 24;
/// The variance of a point that is spread evenly over a unit length.
const UNIT_VARIANCE: f32 = 1.0 / 12.0;

/// A soft mask, with its moments.
#[derive(Clone, Debug, serde::Deserialize, serde::Serialize)]
pub struct Shape {
    /// Over one half on the object, and higher the surer.
    pub cover: Raster<f32>,
    /// The ellipse with the same first and second moments; its first axis is the longer.
    pub ellipse: Region,
    /// In square pixels.
    pub area: f32,
    /// Round the nodes that are on the object.
    pub bounds: Bounds,
    probes: Vec<Vec2>,
}

impl Shape {
    /// Samples `cover` every `step` pixels over `bounds`; `None` if `picture` shows no part of it.
    pub fn new(bounds: Bounds, step: f32, picture: &Pyramid, cover: impl Fn(Vec2) -> f32) -> Option<Self> {
        let bounds = bounds.clipped(picture.bounds());
        if !bounds.contains(bounds.centre()) {
            return None;
        }
        let grid = Raster::covering(bounds.padded(step), step, ());
        // The frame does not end an object, so nodes beyond it repeat those on it.
        let within = |node: Vec2| node.clamp(picture.bounds().min, picture.bounds().max);
        let value = |node: Vec2| if picture.shows(within(node)) { cover(within(node)) } else { 0.0 };
        let cover = grid.with(grid.positions().map(value));
        let frame = picture.bounds().padded(0.5);
        let nodes = cover.positions().zip(&cover.values);
        let inside: Vec<Vec2> = nodes
            .filter(|&(node, &value)| value > 0.5 && frame.contains(node))
            .map(|(node, _)| node)
            .collect();
        if inside.is_empty() {
            return None;
        }
        Some(Self {
            cover,
            ellipse: moments(&inside, step),
            area: inside.len() as f32 * step * step,
            bounds: Bounds::of(inside.iter().copied()).padded(0.5 * step).clipped(frame),
            probes: spread(&inside),
        })
    }

    /// The cover at `point`; 0 far from the object.
    #[inline]
    pub fn at(&self, point: Vec2) -> f32 {
        if self.bounds.padded(self.cover.step).contains(point) { self.cover.interpolate(point) } else { 0.0 }
    }

    /// Whether `point` lies on the object.
    #[inline]
    pub fn contains(&self, point: Vec2) -> bool {
        self.bounds.contains(point) && self.cover.get(point) > Some(0.5)
    }

    /// Points spread over the object.
    pub fn probes(&self) -> impl Iterator<Item = Vec2> + Clone {
        self.probes.iter().copied()
    }

    /// The share of `other` that lies on this one.
    pub fn covers(&self, other: &Self) -> f32 {
        if self.bounds.meets(other.bounds) {
            share(other.probes(), |point| self.contains(point))
        } else {
            0.0
        }
    }

    /// The share of the smaller that lies on the larger.
    pub fn overlap(&self, other: &Self) -> f32 {
        if self.area < other.area { other.covers(self) } else { self.covers(other) }
    }

    /// The area that both cover, over the area that either does.
    pub fn iou(&self, other: &Self) -> f32 {
        let common = self.overlap(other) * self.area.min(other.area);
        common / (self.area + other.area - common)
    }

    /// Its area over that of its ellipse: 1 if it is one, and less the more it branches.
    pub fn solidity(&self) -> f32 {
        self.area / (PI * self.ellipse.radius().powi(2))
    }

    /// The side of a square as large, in pixels.
    pub fn size(&self) -> f32 {
        self.area.sqrt()
    }
}

/// The ellipse of `nodes`, each of which stands for a square of side `step`.
fn moments(nodes: &[Vec2], step: f32) -> Region {
    let count = nodes.len() as f32;
    let centre = nodes[0] + nodes.iter().map(|&node| node - nodes[0]).sum::<Vec2>() / count;
    let product = |offset: Vec2| Mat2::from_cols(offset * offset.x, offset * offset.y);
    let covariance = nodes.iter().map(|&node| product(node - centre)).sum::<Mat2>() / count;
    let mean = covariance.x_axis.x.midpoint(covariance.y_axis.y) + UNIT_VARIANCE * step * step;
    let stretch = Vec2::new(0.5 * (covariance.x_axis.x - covariance.y_axis.y), covariance.x_axis.y);
    let short = (mean - stretch.length()).max(UNIT_VARIANCE * step * step);
    let radii = 2.0 * Vec2::new((mean + stretch.length()).sqrt(), short.sqrt());
    Region { shape: Mat2::from_scale_angle(radii, 0.5 * stretch.to_angle()), centre }
}

/// One node from each of `PROBES` equal runs. The golden ratio keeps them out of step with the rows.
fn spread(nodes: &[Vec2]) -> Vec<Vec2> {
    let count = PROBES.min(nodes.len());
    let run = nodes.len() as f32 / count as f32;
    let place = |k: usize| (k as f32 + (k as f32 * GOLDEN_RATIO + 0.5).fract()) * run;
    (0..count).map(|k| nodes[(place(k) as usize).min(nodes.len() - 1)]).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn shape(ellipse: Region) -> Option<Shape> {
        let cover =
            |point: Vec2| f32::from((ellipse.shape.inverse() * (point - ellipse.centre)).length() < 1.0);
        Shape::new(Bounds::around(ellipse.centre, 60.0), 1.0, &Pyramid::new(&[0; 120_000], 200, true), cover)
    }

    #[test]
    fn an_ellipse_gives_itself_back() {
        let axes = Mat2::from_scale_angle(Vec2::new(40.0, 15.0), 0.6);
        let found = shape(Region { shape: axes, centre: Vec2::splat(90.0) }).unwrap().ellipse;
        assert!(found.shape.abs_diff_eq(axes, 0.3) && found.centre.distance(Vec2::splat(90.0)) < 0.1);
    }

    #[test]
    fn overlaps_are_near_their_exact_values() {
        let [outer, inner] =
            [40.0, 20.0].map(|radius| shape(Region::disc(Vec2::splat(90.0), radius)).unwrap());
        assert_eq!(outer.overlap(&inner), 1.0);
        assert!((outer.iou(&inner) - 0.25).abs() < 0.01 && (inner.covers(&outer) - 0.25).abs() < 0.1);
    }

    #[test]
    fn what_lies_off_the_picture_has_no_shape() {
        assert!(shape(Region::disc(Vec2::splat(-50.0), 20.0)).is_none());
    }
}
