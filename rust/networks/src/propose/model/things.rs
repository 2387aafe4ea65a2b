//! A model's masks in one picture, and how unlike each two are:
//!
//! `d = |f − f′|² / 2 + SIZE_WEIGHT · (|log a/a′| + |log b/b′|)`
//!
//! `f` holds its features and its colours, and `a` and `b` are the axes of its outline.

use glam::{IVec2, Vec2};
use objnet_geometry::{Bounds, Crack, Polygon, Raster, level_line};
use objnet_imaging::Pyramid;
use rayon::prelude::*;

use crate::candidate::{Copy, POINTS};
use crate::cut::mask::Mask;
use crate::judge::stencil::RIM_POINTS;

const SIZE_WEIGHT: f32 = 0.2;
/// A mask that comes within this many pixels of the picture's edge is cut by it.
const EDGE_MARGIN: f32 = 2.0;
/// A mask keeps at least this share of its area when cut to what the picture shows.
const MIN_SHOWN: f32 = 0.6;

/// One mask, as the model gave it.
pub struct Segment<'a> {
    /// Of its grid, through the outer edges of the nodes.
    pub extent: Bounds,
    /// A square grid, row by row; positive inside.
    pub logits: &'a [i8],
    /// From 0 to 1.
    pub quality: f32,
    /// See the module's `f`.
    pub features: &'a [f32],
}

/// One mask in its picture.
pub struct Thing<'a> {
    pub mask: Mask,
    pub outline: Polygon,
    pub points: Vec<Vec2>,
    pub area: f32,
    pub quality: f32,
    pub features: &'a [f32],
    log_axes: Vec2,
    /// Whether the picture's edge cuts it.
    pub is_cut: bool,
}

impl<'a> Thing<'a> {
    /// Those of `segments` that `picture` shows.
    pub fn all(segments: &[Segment<'a>], picture: &Pyramid) -> Vec<Self> {
        segments.par_iter().filter_map(|segment| Self::new(segment, picture)).collect()
    }

    fn new(segment: &Segment<'a>, picture: &Pyramid) -> Option<Self> {
        let width = segment.logits.len().isqrt();
        let values = segment.logits.iter().map(|&logit| f32::from(logit)).collect();
        let grid = Raster { origin: Vec2::ZERO, step: 1.0, width, values };
        let step = segment.extent.size() / width as f32;
        let place = |node: Vec2| segment.extent.min + (node + 0.5) * step;
        let strength = |pixel: Vec2| grid.interpolate((pixel - place(Vec2::ZERO)) / step).ceil() as u8;
        let mask =
            Mask::of_strengths(segment.extent, picture, |pixels| pixels.positions().map(strength).collect())?;
        let inside = grid.with(grid.values.iter().map(|&logit| logit > 0.0));
        let nodes = inside.pieces(true).max_by_key(Vec::len)?;
        let start = Crack { inside: grid.position(nodes[0]).as_ivec2(), outward: IVec2::NEG_Y };
        let height = |node: IVec2| grid.get(node.as_vec2()).map_or(-1.0, |logit| logit - 0.5);
        let outline = Polygon::new(level_line(start, height).map(|crossing| place(crossing.point)))
            .resampled(RIM_POINTS);
        let points = (0..POINTS)
            .map(|k| place(grid.position(nodes[(2 * k + 1) * nodes.len() / (2 * POINTS)])))
            .collect();
        let (area, axes) = (mask.area() as f32, outline.ellipse().shape);
        let log_axes = Vec2::new(axes.x_axis.length(), axes.y_axis.length()).ln();
        let inner = picture.bounds().padded(-EDGE_MARGIN);
        let is_cut = !(inner.contains(mask.bounds().min) && inner.contains(mask.bounds().max));
        let Segment { quality, features, .. } = *segment;
        (area >= MIN_SHOWN * outline.area() && log_axes.is_finite()).then_some(Self {
            mask,
            outline,
            points,
            area,
            quality,
            features,
            log_axes,
            is_cut,
        })
    }

    /// `d`.
    pub fn distance(&self, other: &Self) -> f32 {
        unlikeness(self.features, other.features)
            + SIZE_WEIGHT * (self.log_axes - other.log_axes).abs().element_sum()
    }

    /// The share of `points` that lie on it.
    pub fn covers(&self, points: &[Vec2]) -> f32 {
        objnet_geometry::share(points, |&point| self.mask.contains(point))
    }

    /// The share of the smaller that lies on the other.
    pub fn overlap(&self, other: &Self) -> f32 {
        if !self.mask.bounds().meets(other.mask.bounds()) {
            return 0.0;
        }
        if self.area < other.area { other.covers(&self.points) } else { self.covers(&other.points) }
    }

    /// Whether it is `copy`, or the object of which that is a large piece.
    pub fn holds(&self, copy: &Copy) -> bool {
        self.mask.bounds().meets(copy.bounds)
            && (HELD_AREA[0]..HELD_AREA[1]).contains(&(copy.area / self.area))
            && self.covers(&copy.points) * (copy.area / self.area).max(1.0) >= MIN_HELD
    }
}

/// A copy that a thing holds has from and to these shares of its area, and this share lies on it.
const HELD_AREA: [f32; 2] = [0.25, 1.6];
const MIN_HELD: f32 = 0.7;

/// The first term of `d`.
pub fn unlikeness(a: &[f32], b: &[f32]) -> f32 {
    0.5 * a.iter().zip(b).map(|(a, b)| (a - b) * (a - b)).sum::<f32>()
}
