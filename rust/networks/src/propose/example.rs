//! Proposals from the user's example.
//!
//! A mask gives the outline. A box only says where the object is, so the box itself and the closed
//! outlines that fill it are all proposed, and the copies that each finds decide between them.

use glam::{Affine2, IVec2, Vec2};
use objnet_geometry::{Bounds, Crack, Polygon, Raster, level_line};
use objnet_imaging::Pyramid;

use super::outline::{Outline, outlines};
use crate::candidate::{Candidate, Copy};
use crate::complete::portrait::Portrait;
use crate::cut::warp::Warp;
use crate::judge::stencil::{RIM_POINTS, Stencil};
use crate::survey::Survey;

/// Pixels across the example where its outlines are looked for.
const PIXELS_ACROSS: f32 = 44.0;
/// And how much of its surroundings is taken in, in its sizes.
const MARGIN: f32 = 0.35;
/// The outlines that are tried beside the box.
const TRIES: usize = 2;
/// Their box shares at least this much with the user's, over the union.
const MIN_FILL: f32 = 0.3;
/// Nodes across the grid on which a mask is traced.
const MASK_NODES: f32 = 96.0;

/// One view of a known object.
#[derive(Clone, Copy)]
pub struct Example<'a> {
    /// Its picture, which shows nothing but the view.
    pub picture: &'a Pyramid,
    /// The number of its object.
    pub object: usize,
    /// Whether the view follows the object's outline; else it is a box round the object.
    pub is_cut_out: bool,
    /// Whether the picture has the object's real surroundings, and not blanks.
    pub has_ground: bool,
    /// Whether its picture is the scene that is searched.
    pub is_in_scene: bool,
    /// Whether it has too few features for growing to be sure to find it.
    pub is_plain: bool,
    /// Its features, if a model has seen it.
    pub features: Option<&'a [f32]>,
}

impl Example<'_> {
    /// One candidate for each outline that the object may have, with how well that fills the view.
    /// Its only copy is the example, and its frame is the example's picture.
    pub fn candidates(&self) -> Vec<(Candidate, f32)> {
        let bounds = self.picture.visible_bounds().padded(0.5);
        let size = bounds.size().element_product().sqrt();
        let portrait =
            Portrait::of_place(self.picture, bounds.padded(MARGIN * size), (size / PIXELS_ACROSS).max(0.7));
        let (pyramid, picture_from_pixel) = (portrait.pyramid(), portrait.frame_from_pixel());
        let survey = Survey::new(&pyramid);
        let proposed = if self.is_cut_out {
            Vec::from_iter(self.mask_outline(bounds).map(|outline| (outline, 1.0)))
        } else {
            within(bounds, &outlines(&survey), picture_from_pixel)
        };
        let last = proposed.len().saturating_sub(1);
        let candidate = |(number, (outline, fill)): (usize, (Polygon, f32))| {
            let warp = Warp::affine(picture_from_pixel.inverse());
            let mut found = Candidate::fit(Stencil::new(&outline)?, vec![warp], |_| &survey);
            // Nothing is known beyond the box itself.
            if !self.has_ground || (number == last && !self.is_cut_out) {
                found.template.forget_ground();
            }
            let fit = found.template.usual;
            found.copies =
                vec![Copy::new(&found.template, Warp::identity(), &outline.resampled(RIM_POINTS), fit)];
            Some((found, fill))
        };
        proposed.into_iter().enumerate().filter_map(candidate).collect()
    }

    /// The outer edge of the mask's largest piece.
    fn mask_outline(&self, bounds: Bounds) -> Option<Polygon> {
        let step = (bounds.size().max_element() / MASK_NODES).max(1.0);
        let grid = Raster::covering(bounds.padded(step - 0.5), step, ());
        let inside = grid.with(grid.positions().map(|node| self.picture.shows(node)));
        let first = inside.pieces(true).max_by_key(Vec::len)?[0];
        let start = Crack {
            inside: IVec2::new((first % grid.width) as i32, (first / grid.width) as i32),
            outward: IVec2::NEG_Y,
        };
        let place = |node: Vec2| grid.origin + node * step;
        let height = |node: IVec2| if inside.get(place(node.as_vec2())) == Some(true) { 1.0 } else { -1.0 };
        Some(Polygon::new(level_line(start, height).map(|crossing| place(crossing.point))))
    }
}

/// The box, and the best of `outlines` that fill it; each with the share that it fills.
fn within(bounds: Bounds, outlines: &[Outline], picture_from_pixel: Affine2) -> Vec<(Polygon, f32)> {
    let area = |bounds: Bounds| bounds.size().element_product();
    let mut filling = Vec::new();
    for outline in outlines {
        let polygon = outline.polygon.mapped(|pixel| picture_from_pixel.transform_point2(pixel));
        let common = area(polygon.bounds().clipped(bounds));
        let fill = polygon.bounds().iou(bounds);
        if fill >= MIN_FILL || common >= 0.99 * area(polygon.bounds()) {
            filling.push((polygon, fill, outline.promise * fill * fill));
        }
    }
    filling.sort_by(|a, b| b.2.total_cmp(&a.2));
    let best = filling.into_iter().take(TRIES).map(|(polygon, fill, _)| (polygon, fill));
    best.chain([(Polygon::new(bounds.corners()), 1.0)]).collect()
}

/// The box of the most promising outline round `point`.
pub fn box_at(picture: &Pyramid, point: Vec2) -> Option<Bounds> {
    let found =
        outlines(&Survey::new(picture)).into_iter().find(|outline| outline.polygon.contains(point))?;
    Some(found.polygon.bounds())
}
