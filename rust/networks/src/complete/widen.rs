//! From a label, a highlight or one face to the whole object that it lies on.

use glam::{Affine2, Vec2};
use objnet_geometry::{Bounds, Hull, Polygon, Raster, quantile, share};
use objnet_imaging::Pyramid;

use super::portrait::Portrait;
use crate::candidate::Candidate;
use crate::judge::stencil::Stencil;
use crate::propose::outline::outlines;
use crate::survey::Survey;

/// How far the whole may reach beyond the piece, in sizes of the piece.
const MARGIN: f32 = 1.6;
/// The whole is at least this many times as wide as the piece, and holds this share of it.
const MIN_GROWTH: f32 = 1.12;
const MIN_HELD: f32 = 0.7;
/// Wholes that only touch overlap less than this. Of so many, under this share may overlap more.
const TOUCH: f32 = 0.15;
const WITNESSES: usize = 16;
const MAX_MEETING: f32 = 0.3;
/// The energies, over that of the piece's rim, at which edges are taken to connect; faintest first.
const EDGE_LEVELS: [f32; 3] = [0.05, 0.12, 0.3];
/// Outlines that are tried.
const TRIES: usize = 3;

/// The candidates with the same poses as `piece`, and a larger outline from its portrait.
pub fn wider(piece: &Candidate, survey: &Survey) -> Vec<Candidate> {
    let (portrait, stencil) = (Portrait::new(piece, MARGIN, survey), &piece.template.stencil);
    let (pyramid, frame_from_pixel) = (portrait.pyramid(), portrait.frame_from_pixel());
    let found = outlines(&Survey::new(&pyramid).without_finest());
    let in_frame =
        found.iter().map(|outline| outline.polygon.mapped(|pixel| frame_from_pixel.transform_point2(pixel)));
    let holding =
        cluster_of_edges(piece, &pyramid, frame_from_pixel).into_iter().chain(in_frame).filter(|outline| {
            outline.area().sqrt() >= MIN_GROWTH * stencil.size
                && share(stencil.spread(16), |point| outline.contains(point)) >= MIN_HELD
        });
    let warps = || piece.copies.iter().map(|copy| copy.warp.clone()).collect();
    let candidate = |outline| Candidate::fit(Stencil::new(&outline)?, warps(), |_| survey).refitted(survey);
    holding.take(TRIES).filter_map(candidate).filter(stands_apart).collect()
}

/// Whether the copies mostly keep off each other, as they do not once an outline takes in a neighbour.
fn stands_apart(whole: &Candidate) -> bool {
    let copies = &whole.copies;
    let meets_another =
        |k: usize| (0..copies.len()).any(|other| other != k && copies[k].overlap(&copies[other]) > TOUCH);
    share(0..copies.len().min(WITNESSES), meets_another) < MAX_MEETING
}

/// The hull of the portrait's edges that connect with the piece, unless they run on to its frame.
/// A dome has no one level line: its highlight and its shadow only lie together, on quiet ground.
fn cluster_of_edges(piece: &Candidate, portrait: &Pyramid, frame_from_pixel: Affine2) -> Option<Polygon> {
    let plane = &portrait.levels()[0];
    let grid = Raster::covering(portrait.bounds(), 1.0, ());
    let energy = |pixel: Vec2| {
        plane
            .gradient(pixel.x as usize, pixel.y as usize)
            .iter()
            .map(|slope| slope.length_squared())
            .sum::<f32>()
    };
    let energies = grid.with(grid.positions().map(energy));
    let pixel_from_frame = frame_from_pixel.inverse();
    let corners = piece.template.stencil.outline.corners();
    let rim: Vec<usize> =
        corners.iter().filter_map(|&corner| grid.index(pixel_from_frame.transform_point2(corner))).collect();
    let usual = quantile(rim.iter().map(|&pixel| energies.values[pixel]), 0.7)?;
    let inner: Bounds = grid.bounds().padded(-2.0);
    let cluster = |share: f32| {
        let is_edge = grid.with(energies.values.iter().map(|&energy| energy >= share * usual));
        let pixels =
            is_edge.pieces(true).filter(|piece| piece.iter().any(|pixel| rim.contains(pixel))).flatten();
        let hull = Hull::of(pixels.map(|pixel| grid.position(pixel)));
        hull.corners().iter().all(|&corner| inner.contains(corner)).then_some(hull)
    };
    let hull = EDGE_LEVELS.into_iter().find_map(cluster)?;
    // The blur widens every edge by a pixel or so.
    let centre = hull.bounds().centre();
    Some(Polygon::new(
        hull.corners()
            .iter()
            .map(|&corner| frame_from_pixel.transform_point2(corner.move_towards(centre, 1.0))),
    ))
}
