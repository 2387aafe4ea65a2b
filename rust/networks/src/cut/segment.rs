//! Cutting each copy of a set out of its picture.

use objnet_geometry::Raster;
use rayon::prelude::*;

use super::canvas::{Canvas, Sight, View};
use super::evidence::log_odds;
use super::mask::Mask;
use super::mincut::best_set;
use crate::Context;
use crate::propose::print::claims::Claims;
use crate::propose::print::set::Set;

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
/// Integer capacities for each unit of log odds.
const PRECISION: f32 = 16.0;
/// The sureness that a node loses for each size of the object that it lies outside the matches.
const DEPTH_SURENESS: f32 = 15.0;
/// A hole up to this share of the object is a blemish or glare, and is filled.
const MAX_HOLE: f32 = 0.2;
/// So is a bite out of its rim up to this share; a larger one is an occluder.
const MAX_BITE: f32 = 0.04;

/// The mask of each copy; `None` if nothing is left of it.
pub fn masks(set: &Set, claims: &Claims, context: Context) -> Vec<Option<Mask>> {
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
        let odds = canvas.depths.with(log_odds(&canvas, view, &witnesses));
        Verdict { chosen: outline(view, &odds, &barred), sureness: sureness(&odds, &canvas) }
    };
    let verdicts: Vec<Verdict> = panel.par_iter().map(|&(number, view)| judge(number, view)).collect();
    let usual = support(&verdicts);
    let cut = |number: usize, view: &View, verdict: &Verdict| {
        let (copy, chosen) = (&set.copies[number], mend(&verdict.chosen, &usual, &view.sights.values));
        Mask::trace(&chosen, &verdict.sureness, view, &copy.warp, context.pictures[copy.picture])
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

/// The nodes where the object cannot be: on the canvas's rim, beyond a seam, or off a known view.
fn barred(set: &Set, frame: &View) -> Vec<bool> {
    let inner = frame.sights.bounds().padded(-0.5 * frame.sights.step);
    let is_barred = |(node, &sight)| {
        !inner.contains(node)
            || set.seams.iter().any(|seam| seam.beyond(node) > 0.0)
            || (set.is_framed && sight == Sight::Nothing)
    };
    frame.sights.positions().zip(&frame.sights.values).map(is_barred).collect()
}

/// What one copy's nodes show, before it is compared with the usual shape.
struct Verdict {
    chosen: Raster<bool>,
    sureness: Raster<f32>,
}

/// How much of the panel chose a node.
#[derive(Clone, Copy, PartialEq)]
enum Support {
    Most,
    Some,
    Stray,
}

fn support(verdicts: &[Verdict]) -> Vec<Support> {
    let at = |k: usize| match verdicts.iter().filter(|verdict| verdict.chosen.values[k]).count() {
        votes if 2 * votes > verdicts.len() => Support::Most,
        0 | 1 if verdicts.len() > WITNESSES => Support::Stray,
        _ => Support::Some,
    };
    (0..verdicts[0].chosen.values.len()).map(at).collect()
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

/// What settles a pixel that two copies want. Blurred, and led by depth, so that borders are clean.
fn sureness(odds: &Raster<f32>, canvas: &Canvas) -> Raster<f32> {
    let (last, width) = (odds.values.len() - 1, odds.width);
    let blur = |values: &[f32], by: usize| -> Vec<f32> {
        let at = |k: usize| values[k.min(last)];
        (0..=last)
            .map(|k| {
                0.2 * (at(k.saturating_sub(2 * by))
                    + at(k.saturating_sub(by))
                    + at(k)
                    + at(k + by)
                    + at(k + 2 * by))
            })
            .collect()
    };
    let blurred = blur(&blur(&odds.values, 1), width);
    odds.with(
        blurred
            .into_iter()
            .zip(&canvas.depths.values)
            .map(|(odds, depth)| odds + DEPTH_SURENESS * depth.min(0.1)),
    )
}

/// The nodes on the object: the best trade of odds against an outline that follows edges.
fn outline(view: &View, odds: &Raster<f32>, barred: &[bool]) -> Raster<bool> {
    let gain = |(&barred, &odds): (&bool, &f32)| (PRECISION * if barred { BARRED_ODDS } else { odds }) as i32;
    let cost = |k: usize, other: usize| match view.colours.get(other) {
        Some(colour)
            if view.sights.values[k] != Sight::Nothing && view.sights.values[other] != Sight::Nothing =>
        {
            let contrast = colour.distance_squared(view.colours[k]) / HALF_COST_CONTRAST.powi(2);
            (PRECISION * (MIN_OUTLINE_COST + OUTLINE_COST / (1.0 + contrast))) as i32
        }
        _ => 0,
    };
    let gains: Vec<i32> = barred.iter().zip(&odds.values).map(gain).collect();
    let costs: Vec<[i32; 2]> = (0..gains.len()).map(|k| [cost(k, k + 1), cost(k, k + odds.width)]).collect();
    let mut chosen = odds.with(best_set(odds.width, &gains, &costs));
    tidy(&mut chosen, &view.sights.values);
    chosen
}

/// Drops the pieces that hold no match, and fills the small holes that hold no other copy.
fn tidy(chosen: &mut Raster<bool>, sights: &[Sight]) {
    let area = chosen.values.iter().filter(|&&inside| inside).count() as f32;
    let holds = |piece: &[usize], sight: Sight| piece.iter().any(|&k| sights[k] == sight);
    let before = chosen.clone();
    for piece in before.pieces(true).chain(before.pieces(false)) {
        let is_hole = || {
            piece.len() as f32 <= MAX_HOLE * area
                && !holds(&piece, Sight::Another)
                && !holds(&piece, Sight::Nothing)
        };
        let inside = if chosen.values[piece[0]] { holds(&piece, Sight::Matched) } else { is_hole() };
        piece.into_iter().for_each(|k| chosen.values[k] = inside);
    }
}
