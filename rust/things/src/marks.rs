//! Things inside closed level lines: figures on a plain ground, and marks on an object.
//!
//! The detector cuts thin, bent shapes into pieces, and has learnt not to see the holes of a button. A level
//! here is the distance from the usual colour of the picture, or of the object.

use glam::{Vec2, Vec3A};
use objnet_geometry::{Bounds, Raster, median, share};
use objnet_imaging::Pyramid;
use rayon::prelude::*;

use crate::tiles::tiles;
use crate::{Shape, Thing};

/// Nodes across a picture, and across an object. An object of fewer pixels shows no marks.
const PICTURE_NODES: f32 = 440.0;
const OBJECT_NODES: f32 = 44.0;
/// The lowest level; the others are its multiples. A thing's closure is the share of it over `HIGHER` times its own.
const CONTRAST: f32 = 50.0;
const HIGHER: f32 = 1.3;
/// The fewest nodes of a mark; a figure has four times as many.
const MIN_NODES: usize = 12;

/// The figures of a picture. Some are found at several levels.
pub fn figures(picture: &Pyramid) -> Vec<Thing> {
    let (bounds, step) = (picture.visible_bounds(), picture.visible_area().sqrt() / PICTURE_NODES);
    if !bounds.contains(bounds.centre()) {
        return Vec::new();
    }
    let grid = Raster::covering(bounds, step.max(1.0), ());
    let levels = levels(&grid, grid.positions().step_by(PICTURE_NODES as usize + 1), picture);
    let sizes = 4 * MIN_NODES..levels.values.len() / 4;
    let at = |level: u8| closed(&levels, level.into(), |piece| sizes.contains(&piece.len()), picture);
    let figures: Vec<Thing> = (1..=3).into_par_iter().rev().flat_map_iter(at).collect();
    [tiles(&figures, picture), figures].concat()
}

/// The marks that lie wholly inside each of `wholes`, as sure things whose vectors tell their colours.
pub fn marks(wholes: &[&Shape], picture: &Pyramid) -> Vec<Thing> {
    let marks_on = |whole: &&Shape| {
        let grid = Raster::covering(whole.bounds, whole.size() / OBJECT_NODES, ());
        let is_mark = |piece: &[usize]| {
            piece.len() >= MIN_NODES && piece.iter().all(|&k| whole.contains(grid.position(k)))
        };
        closed(&levels(&grid, whole.probes(), picture), 1.0, is_mark, picture)
    };
    let described = |mark: Thing| {
        let colour = picture.sharp().colour(mark.shape.ellipse.centre).extend(CONTRAST);
        Thing {
            quality: mark.closure,
            agreement: mark.closure,
            vector: colour.normalize().to_array().to_vec(),
            ..mark
        }
    };
    wholes.iter().filter(|whole| whole.size() >= OBJECT_NODES).flat_map(marks_on).map(described).collect()
}

/// At each node, in units of `CONTRAST`, from the median colour at `usual`.
fn levels(grid: &Raster<()>, usual: impl Iterator<Item = Vec2> + Clone, picture: &Pyramid) -> Raster<f32> {
    let plane = if grid.step < 2.0 { picture.sharp() } else { picture.level(0.5 * grid.step) };
    let usual =
        [0, 1, 2].map(|band| median(usual.clone().map(|point| plane.colour(point)[band])).unwrap_or(0.0));
    grid.with(grid.positions().map(|node| plane.colour(node).distance(Vec3A::from(usual)) / CONTRAST))
}

fn closed(
    levels: &Raster<f32>,
    level: f32,
    is_wanted: impl Fn(&[usize]) -> bool,
    picture: &Pyramid,
) -> Vec<Thing> {
    let thing = |piece: Vec<usize>| {
        let closure = share(&piece, |&k| levels.values[k] > HIGHER * level);
        if closure < 0.5 || !is_wanted(&piece) {
            return None;
        }
        let bounds = Bounds::of(piece.iter().map(|&k| levels.position(k))).padded(levels.step);
        let mut cover = Raster::covering(bounds, levels.step, 0.0);
        for node in piece.iter().filter_map(|&k| cover.index(levels.position(k))).collect::<Vec<_>>() {
            cover.values[node] = 1.0;
        }
        Some(Thing {
            closure,
            ..Thing::of(Shape::new(bounds, levels.step, picture, |point| cover.interpolate(point))?)
        })
    };
    levels.with(levels.values.iter().map(|&value| value > level)).pieces(true).filter_map(thing).collect()
}
