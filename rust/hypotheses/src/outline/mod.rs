//! Cutting each copy of a grown set out of its picture, by where the copies agree.

mod canvas;
mod evidence;

use objnet_appearance::Warp;
use objnet_geometry::{Bounds, Raster, Region};
use objnet_imaging::Pyramid;
use objnet_shapes::best_set;
use objnet_things::Shape;
use rayon::prelude::*;

use self::canvas::{Canvas, Sight, View};
use self::evidence::log_odds;
use crate::Context;
use crate::print::claims::Claims;
use crate::print::set::Set;

/// The most copies that testify on each other one; more add time, not accuracy.
const WITNESSES: usize = 4;
/// The log odds that one step of outline costs across a flat area.
const OUTLINE_COST: f32 = 6.0;
/// What it costs along the strongest edge, which keeps outlines smooth.
const MIN_OUTLINE_COST: f32 = 0.6;
/// The colour step between nodes, in levels, that halves the cost.
const HALF_COST_CONTRAST: f32 = 14.0;
/// The log odds where the object cannot be.
const BARRED_ODDS: f32 = -20.0;
/// The cover of a node that is not chosen. A chosen one's is about one less this, and more the deeper it lies, which
/// settles a pixel that two copies want.
const DOUBT: f32 = 0.1;
/// A hole up to this share of the object is a blemish or glare, and is filled.
const MAX_HOLE: f32 = 0.2;
/// So is a bite out of its rim up to this share; a larger one is an occluder.
const MAX_BITE: f32 = 0.04;

/// The shape of each copy; `None` if nothing is left of it.
pub fn shapes(set: &Set, claims: &Claims, context: Context) -> Vec<Option<Shape>> {
    let canvas = Canvas::new(set, context);
    let frame = canvas.view(set, 0, None, claims, context);
    let view = |number: usize| canvas.view(set, number, Some(&frame), claims, context);
    let mut best: Vec<usize> = (1..set.copies.len()).collect();
    best.sort_by(|&a, &b| set.copies[b].evidence.total_cmp(&set.copies[a].evidence));
    best.truncate(WITNESSES);
    let others: Vec<View> = best.par_iter().map(|&number| view(number)).collect();
    let panel: Vec<(usize, &View)> =
        [(0, &frame)].into_iter().chain(best.iter().copied().zip(&others)).collect();
    let barred = barred(set, &frame);
    let judge = |number: usize, view: &View| {
        let witnesses: Vec<&View> =
            panel.iter().filter(|w| w.0 != number).map(|w| w.1).take(WITNESSES).collect();
        outline(view, &canvas.depths.with(log_odds(&canvas, view, &witnesses)), &barred)
    };
    let verdicts: Vec<Raster<bool>> = panel.par_iter().map(|&(number, view)| judge(number, view)).collect();
    let usual = support(&verdicts);
    let cut = |number: usize, view: &View, verdict: &Raster<bool>| {
        let (copy, chosen) = (&set.copies[number], mend(verdict, &usual, &view.sights.values));
        traced(&chosen, &canvas.depths.values, &copy.warp, context.pictures[copy.picture])
    };
    let mask = |number: usize| match panel.iter().position(|witness| witness.0 == number) {
        _ if context.watch.is_cancelled() => None,
        Some(seat) => cut(number, panel[seat].1, &verdicts[seat]),
        None => {
            let view = view(number);
            cut(number, &view, &judge(number, &view))
        }
    };
    (0..set.copies.len()).into_par_iter().with_max_len(1).map(mask).collect()
}

/// The `chosen` nodes of the frame, carried to the picture.
fn traced(chosen: &Raster<bool>, depths: &[f32], warp: &Warp, picture: &Pyramid) -> Option<Shape> {
    let cover =
        |(&inside, depth): (&bool, &f32)| if inside { 1.0 - DOUBT * (1.0 - 2.0 * depth) } else { DOUBT };
    let cover = chosen.with(chosen.values.iter().zip(depths).map(cover));
    let inside = chosen.positions().zip(&chosen.values).filter(|(_, inside)| **inside);
    let bounds = Bounds::of(inside.map(|(node, _)| warp.picture_from_frame(node)));
    let step = warp.local(Region::disc(chosen.bounds().centre(), chosen.step)).tail.radius();
    let step =
        step.max(bounds.clipped(picture.bounds()).size().max_element() / chosen.width as f32 / 2.0).max(1.0);
    Shape::new(bounds.padded(step), step, picture, |point| cover.interpolate(warp.frame_from_picture(point)))
}

/// The nodes where the object cannot be: on the canvas's rim, or off a known view.
fn barred(set: &Set, frame: &View) -> Vec<bool> {
    let inner = frame.sights.bounds().padded(-0.5 * frame.sights.step);
    let is_barred = |(node, &sight)| !inner.contains(node) || (set.is_framed && sight == Sight::Nothing);
    frame.sights.positions().zip(&frame.sights.values).map(is_barred).collect()
}

/// How much of the panel chose a node.
#[derive(Clone, Copy, PartialEq)]
enum Support {
    Most,
    Some,
    Stray,
}

fn support(verdicts: &[Raster<bool>]) -> Vec<Support> {
    let at = |k: usize| match verdicts.iter().filter(|verdict| verdict.values[k]).count() {
        votes if 2 * votes > verdicts.len() => Support::Most,
        0 | 1 if verdicts.len() > WITNESSES => Support::Stray,
        _ => Support::Some,
    };
    (0..verdicts[0].values.len()).map(at).collect()
}

/// Drops what no other copy has and no match holds. Gives back the small bites out of the usual
/// shape: a stain or a scratch on the rim is still the object.
fn mend(chosen: &Raster<bool>, usual: &[Support], sights: &[Sight]) -> Raster<bool> {
    let limit = MAX_BITE * usual.iter().filter(|&&support| support == Support::Most).count() as f32;
    let is_bitten = |k: usize| usual[k] == Support::Most && !chosen.values[k];
    let is_kept = |k: usize| chosen.values[k] && (usual[k] != Support::Stray || sights[k] == Sight::Matched);
    let (bites, mut mended) =
        (chosen.with((0..usual.len()).map(is_bitten)), chosen.with((0..usual.len()).map(is_kept)));
    for bite in bites.pieces(true).filter(|bite| bite.len() as f32 <= limit) {
        if bite.iter().all(|&k| sights[k] != Sight::Another) {
            bite.into_iter().for_each(|k| mended.values[k] = true);
        }
    }
    mended
}

/// The nodes on the object: the best trade of odds against an outline that follows edges.
fn outline(view: &View, odds: &Raster<f32>, barred: &[bool]) -> Raster<bool> {
    let gain = |(&barred, &odds): (&bool, &f32)| if barred { BARRED_ODDS } else { odds };
    let cost = |k: usize, other: usize| match view.colours.get(other) {
        Some(colour)
            if view.sights.values[k] != Sight::Nothing && view.sights.values[other] != Sight::Nothing =>
        {
            let contrast = colour.distance_squared(view.colours[k]) / HALF_COST_CONTRAST.powi(2);
            MIN_OUTLINE_COST + OUTLINE_COST / (1.0 + contrast)
        }
        _ => 0.0,
    };
    let gains: Vec<f32> = barred.iter().zip(&odds.values).map(gain).collect();
    let costs = [1, odds.width].map(|by| (0..gains.len()).map(|k| cost(k, k + by)).collect());
    tidied(&odds.with(best_set(odds.width, &gains, costs)), &view.sights.values)
}

/// Without the pieces that hold no match, and the small holes that hold no other copy.
fn tidied(chosen: &Raster<bool>, sights: &[Sight]) -> Raster<bool> {
    let (mut tidied, area) = (chosen.clone(), chosen.values.iter().filter(|&&inside| inside).count() as f32);
    for piece in chosen.pieces(true).chain(chosen.pieces(false)) {
        let holds = |sight: Sight| piece.iter().any(|&k| sights[k] == sight);
        let is_hole =
            || piece.len() as f32 <= MAX_HOLE * area && !holds(Sight::Another) && !holds(Sight::Nothing);
        let inside = if chosen.values[piece[0]] { holds(Sight::Matched) } else { is_hole() };
        piece.iter().for_each(|&k| tidied.values[k] = inside);
    }
    tidied
}
