//! A set that may be real: a template, and the copies that fit it.

use glam::Vec2;
use objnet_geometry::{Bounds, Polygon, Region, RegionMatch, share};

use crate::cut::mask::Mask;
use crate::cut::warp::Warp;
use crate::judge::template::{Fit, Template};

/// Points on each copy, by which overlap is measured.
pub const POINTS: usize = 24;
/// Two copies share at most this much of the smaller one.
pub const MAX_OVERLAP: f32 = 0.4;
/// Two copies are one if their boxes differ by less than this share of their size.
const SAME_PLACE: f32 = 0.15;
/// A copy's surroundings lie this many nodes outside its outline.
const SURROUNDINGS: f32 = 1.5;

/// What growing showed of a set.
#[derive(Clone, Debug, serde::Deserialize, serde::Serialize)]
pub struct Grown {
    /// Tells it from every other grown set of a run.
    pub number: u64,
    /// That of its matches against chance; see `judge::price`.
    pub strength: f32,
    /// Its copies in other pictures than the one being judged.
    pub elsewhere: usize,
}

/// What a model sees in a set.
#[derive(Clone, Debug, serde::Deserialize, serde::Serialize)]
pub struct Modelled {
    /// The mean distance between its copies, and their mean quality and features; see `propose::model`.
    pub looseness: f32,
    pub quality: f32,
    pub features: Vec<f32>,
    /// The number of the set, found without the model, that it is.
    pub known: Option<usize>,
}

/// One place where a template fits.
#[derive(Clone, Debug, serde::Deserialize, serde::Serialize)]
pub struct Copy {
    /// From the set's frame.
    pub warp: Warp,
    /// In the picture, as are the next three.
    pub outline: Polygon,
    pub bounds: Bounds,
    pub area: f32,
    pub points: Vec<Vec2>,
    pub fit: Fit,
    /// See `Template::likeness`.
    pub likeness: f32,
    /// Its visible pixels, if they are known better than from its outline.
    pub mask: Option<Mask>,
    /// If it was grown, its number among the copies that its set's links name.
    pub print: Option<usize>,
    /// If a model cut it out, how sure that is of the mask.
    pub quality: Option<f32>,
}

impl Copy {
    /// `outline` is in the frame.
    pub fn new(template: &Template, warp: Warp, outline: &Polygon, fit: Fit) -> Self {
        let points = template.stencil.spread(POINTS).map(|point| warp.picture_from_frame(point)).collect();
        let outline = outline.mapped(|corner| warp.picture_from_frame(corner));
        let (bounds, area, likeness) = (outline.bounds(), outline.area(), template.likeness(&fit));
        Self { warp, outline, bounds, area, points, fit, likeness, mask: None, print: None, quality: None }
    }

    /// The same copy, of which only the pixels of `mask` are visible.
    pub fn masked(mut self, mask: Mask) -> Self {
        self.points.retain(|&point| mask.contains(point));
        Self { bounds: mask.bounds(), area: mask.area() as f32, mask: Some(mask), ..self }
    }

    /// The same copy, mapped from a frame that `frame_from_other` takes to its present one.
    pub fn in_frame(&self, frame_from_other: glam::Affine2) -> Self {
        Self { warp: self.warp.after(frame_from_other), ..self.clone() }
    }

    /// Its pixels, before they are shared out.
    pub fn cut_out(&self, picture: &objnet_imaging::Pyramid) -> Option<Mask> {
        self.mask.clone().or_else(|| Mask::fill(&self.outline, picture))
    }

    /// From 0 to 1: how surely it belongs to its set.
    pub fn sureness(&self) -> f32 {
        if self.print.is_some() { 1.0 } else { (0.5 + 0.5 * self.likeness).clamp(0.0, 1.0) }
    }

    pub fn log_size(&self) -> f32 {
        0.5 * self.area.max(1.0).ln()
    }

    pub fn contains(&self, point: Vec2) -> bool {
        match &self.mask {
            Some(mask) => mask.contains(point),
            None => self.bounds.contains(point) && self.outline.contains(point),
        }
    }

    /// The share of `points` that lie on it.
    pub fn covers(&self, points: &[Vec2]) -> f32 {
        share(points, |&point| self.contains(point))
    }

    /// The share of the smaller copy that lies on the other.
    pub fn overlap(&self, other: &Self) -> f32 {
        let common = self.bounds.clipped(other.bounds).size().element_product();
        if common < 0.1 * self.area.min(other.area) {
            return 0.0;
        }
        if self.area < other.area { other.covers(&self.points) } else { self.covers(&other.points) }
    }

    /// Whether both cannot be chosen.
    pub fn overlaps(&self, other: &Self) -> bool {
        self.overlap(other) > MAX_OVERLAP
    }

    /// Whether both are one object, with about the same outline.
    pub fn is_same(&self, other: &Self) -> bool {
        let apart =
            (self.bounds.min - other.bounds.min).abs().max((self.bounds.max - other.bounds.max).abs());
        apart.max_element() <= SAME_PLACE * self.area.sqrt()
    }

    /// Points just outside it, all round.
    pub fn surroundings(&self) -> impl Iterator<Item = Vec2> {
        let corners = self.outline.corners().iter().zip(self.outline.normals());
        corners.step_by(2).map(|(corner, normal)| corner + normal * SURROUNDINGS * self.fit.step)
    }
}

/// A set before the judge, within one picture.
#[derive(Clone, Debug, serde::Deserialize, serde::Serialize)]
pub struct Candidate {
    pub(crate) template: Template,
    /// One or more.
    pub(crate) copies: Vec<Copy>,
    pub(crate) grown: Option<Grown>,
    pub(crate) modelled: Option<Modelled>,
}

impl Candidate {
    /// This candidate with only the copies numbered `copies`.
    pub(crate) fn only(&self, copies: &[usize]) -> Self {
        let copies = copies.iter().map(|&number| self.copies[number].clone()).collect();
        Self {
            template: self.template.clone(),
            copies,
            grown: self.grown.clone(),
            modelled: self.modelled.clone(),
        }
    }

    /// The map from its frame to that of `other`, which lies on its copy numbered `copy`.
    pub(crate) fn frame_map(&self, copy: usize, other: &Copy) -> glam::Affine2 {
        let head = Region::disc(self.template.stencil.centre, 0.5 * self.template.stencil.size);
        let tail = other.warp.region_in_frame(self.copies[copy].warp.local(head).tail);
        RegionMatch { head, tail }.tail_from_head()
    }
}
