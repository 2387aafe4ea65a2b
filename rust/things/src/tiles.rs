//! Parting figures that touch, by laying the commonest figure on them at every turn.
//!
//! The detector parts round things, but sees thin, branched ones that interlock only in pieces.

use std::f32::consts::TAU;

use glam::{Affine2, Vec2};
use objnet_geometry::{Bounds, share};
use objnet_imaging::Pyramid;
use rayon::prelude::*;

use crate::{Shape, Thing};

/// Two measures agree from this ratio on. It holds a template's solidity, its area against a twin's, and its fit.
const AGREEMENT: f32 = 0.85;
/// Turns that are tried: the tip of a thin part then strays by less than its width.
const TURNS: u8 = 72;
/// The most figures that are tried as templates, the most that are parted, and the most tiles in one.
const MAX_TEMPLATES: usize = 32;
const MAX_CLUMPS: usize = 8;
const MAX_TILES: u8 = 16;

/// The copies of the commonest thin figure that lie within larger `figures`.
pub fn tiles(figures: &[Thing], picture: &Pyramid) -> Vec<Thing> {
    let thin = || figures.iter().filter(|figure| figure.shape.solidity() < AGREEMENT);
    let agree = |a: f32, b: f32| a.min(b) >= AGREEMENT * a.max(b);
    let is_twin = |a: &Shape, b: &Shape| agree(a.area, b.area) && agree(a.solidity(), b.solidity());
    let twins = |figure: &&Thing| thin().filter(|other| is_twin(&figure.shape, &other.shape)).count();
    let Some(template) = thin().take(MAX_TEMPLATES).max_by_key(twins) else { return Vec::new() };
    let holds_several =
        |clump: &&Thing| (2..=MAX_TILES).contains(&((clump.shape.area / template.shape.area).round() as u8));
    let clumps: Vec<&Thing> = thin().filter(holds_several).take(MAX_CLUMPS).collect();
    let tiled = |clump: &&Thing| tiled(&template.shape, &clump.shape, picture);
    clumps.par_iter().flat_map_iter(tiled).map(|shape| Thing { shape, ..template.clone() }).collect()
}

fn tiled(template: &Shape, clump: &Shape, picture: &Pyramid) -> Vec<Shape> {
    let nodes: Vec<Vec2> = template.cover.positions().filter(|&node| template.contains(node)).collect();
    let to_origin = Affine2::from_translation(-nodes[nodes.len() / 2]);
    let turned = |place| {
        (0..TURNS).map(move |turn| {
            Affine2::from_angle_translation(TAU * f32::from(turn) / f32::from(TURNS), place) * to_origin
        })
    };
    let is_on = |pose: &Affine2, point: Vec2| clump.contains(pose.transform_point2(point));
    let poses = clump.cover.positions().filter(|&place| clump.contains(place)).flat_map(turned);
    let likely = poses.filter(|pose| template.probes().filter(|&probe| !is_on(pose, probe)).nth(2).is_none());
    let mut fits: Vec<_> = likely.map(|pose| (share(&nodes, |&node| is_on(&pose, node)), pose)).collect();
    fits.sort_by(|a, b| b.0.total_cmp(&a.0));
    let mut tiles: Vec<Shape> = Vec::new();
    for (_, pose) in fits.into_iter().take_while(|fit| fit.0 >= AGREEMENT) {
        let is_free = |probe: Vec2| tiles.iter().all(|tile| !tile.contains(pose.transform_point2(probe)));
        if share(template.probes(), is_free) >= AGREEMENT {
            let (bounds, back) = (
                Bounds::of(template.bounds.corners().map(|corner| pose.transform_point2(corner))),
                pose.inverse(),
            );
            tiles.extend(Shape::new(bounds, template.cover.step, picture, |point| {
                template.at(back.transform_point2(point))
            }));
        }
    }
    tiles
}
