//! Telling flavours of one design apart.
//!
//! Glare, a stain or an occluder changes one copy. A flavour changes one word or picture, and in
//! the same way on several. So in each small window, two copies are compared by
//!
//! `r = Σ |a − b|² / (Σ |a|² + |b|² + floor)`
//!
//! over their softened slopes, which is 0 for the same print and 1 for unrelated print. A set splits
//! where two groups each agree within themselves, and differ from each other.

use glam::{Vec2, Vec3A};
use objnet_geometry::{Bounds, Polygon, Region, median, quantile};
use rayon::prelude::*;

use super::look::{Look, Slope};
use super::stencil::Stencil;
use super::template::SOFTNESS;
use crate::candidate::Copy;
use crate::survey::Survey;

/// Nodes across the object: enough to read a word on it.
const NODES_ACROSS: f32 = 44.0;
/// The fewest pixels between them; on finer ones, copies differ by their alignment alone.
const MIN_STEP: f32 = 1.8;
/// Nodes across a window.
const WINDOW: usize = 6;
/// The floor for each node, below which a window is too blank to tell.
const BLANK: f32 = 0.15;
/// Copies differ from this `r` on, and agree up to this.
const DIFFERENT: f32 = 0.35;
const SAME: f32 = 0.07;
/// The most differing copies that are compared with each other in one window.
const MAX_SUSPECTS: usize = 8;

/// One copy's softened slopes; `None` where it is hidden.
type Print = Vec<Option<Slope>>;

/// The numbers of the copies of each flavour; the first copy is in the first. `outline` is in their frame.
pub fn flavours(outline: &Polygon, copies: &[(&Copy, &Survey)]) -> Vec<Vec<usize>> {
    let all: Vec<usize> = (0..copies.len()).collect();
    if copies.len() < 4 {
        return vec![all];
    }
    let zoom = |copy: &Copy| copy.warp.local(Region::disc(outline.bounds().centre(), 1.0)).zoom();
    let usual = quantile(copies.iter().map(|copy| zoom(copy.0)), 0.25).unwrap_or(1.0);
    let Some(stencil) =
        Stencil::with_step(outline, (outline.area().sqrt() / NODES_ACROSS).max(MIN_STEP / usual))
    else {
        return vec![all];
    };
    // Cameras and formats differ in how much fine colour they keep.
    let is_one_picture = copies.iter().all(|copy| std::ptr::eq(copy.1.pyramid, copies[0].1.pyramid));
    let bands = if is_one_picture { Vec3A::ONE } else { Vec3A::X };
    let prints: Vec<Print> =
        copies.par_iter().map(|&(copy, survey)| print(&stencil, copy, bands, survey)).collect();
    let windows = windows(&stencil);
    let mut waiting = vec![all];
    let mut found = Vec::new();
    while let Some(group) = waiting.pop() {
        match windows.par_iter().find_map_first(|window| split(&group, window, &windows, &prints)) {
            Some([first, second]) => waiting.extend([second, first]),
            None => found.push(group),
        }
    }
    found
}

fn print(stencil: &Stencil, copy: &Copy, bands: Vec3A, survey: &Survey) -> Print {
    let look = Look::new(stencil, &copy.warp, survey);
    let softness = look.noise + SOFTNESS * look.energy;
    let points = copy.warp.picture_from_grid(&stencil.grid);
    let is_visible =
        |node: usize| look.shown[node] && copy.mask.as_ref().is_none_or(|mask| mask.contains(points[node]));
    (0..points.len())
        .map(|node| {
            is_visible(node)
                .then(|| Slope(look.slopes[node].0 * bands, look.slopes[node].1 * bands).softened(softness))
        })
        .collect()
}

/// The nodes of each window that lies well inside the object; neighbours overlap by half.
fn windows(stencil: &Stencil) -> Vec<Vec<usize>> {
    let grid = &stencil.grid;
    let is_inside = |point: Vec2| grid.get(point) == Some(true);
    let mut windows = Vec::new();
    for y in (0..grid.height().saturating_sub(WINDOW)).step_by(WINDOW / 2) {
        for x in (0..grid.width.saturating_sub(WINDOW)).step_by(WINDOW / 2) {
            let nodes: Vec<usize> =
                (0..WINDOW * WINDOW).map(|k| (y + k / WINDOW) * grid.width + x + k % WINDOW).collect();
            let bounds = Bounds::of([0, nodes.len() - 1].map(|k| grid.position(nodes[k])));
            if bounds.padded(2.0 * grid.step).corners().into_iter().all(is_inside) {
                windows.push(nodes);
            }
        }
    }
    windows
}

/// `r`, if both copies show the whole window.
fn difference(a: &Print, b: &Print, window: &[usize]) -> Option<f32> {
    let (mut product, mut energy) = (0.0, 0.0);
    for &node in window {
        let (a, b) = (a[node]?, b[node]?);
        product += a.dot(b);
        energy += a.energy() + b.energy();
    }
    Some((energy - 2.0 * product) / (energy + BLANK * window.len() as f32))
}

/// Splits `group` if two of its copies agree in `window` and differ there from the first copy: into
/// those more like the first copy, and those more like that pair.
fn split(group: &[usize], window: &[usize], all: &[Vec<usize>], prints: &[Print]) -> Option<[Vec<usize>; 2]> {
    let between = |a: usize, b: usize| difference(&prints[a], &prints[b], window);
    let agree = |a: usize, b: usize| a != b && between(a, b).is_some_and(|difference| difference <= SAME);
    let differing =
        group.iter().copied().filter(|&copy| between(group[0], copy).is_some_and(|r| r >= DIFFERENT));
    let suspects: Vec<usize> = differing.take(MAX_SUSPECTS).collect();
    let &other = suspects.iter().find(|&&a| suspects.iter().any(|&b| agree(a, b)))?;
    if !group.iter().any(|&copy| agree(group[0], copy)) {
        return None;
    }
    // A crumpled pack differs all over, and a flavour in one place.
    let elsewhere = all.iter().filter_map(|window| difference(&prints[group[0]], &prints[other], window));
    let agrees_elsewhere = median(elsewhere).is_some_and(|usual| usual <= SAME);
    if !agrees_elsewhere {
        return None;
    }
    let (first, second): (Vec<_>, Vec<_>) =
        group.iter().partition(|&&copy| between(group[0], copy) <= between(other, copy));
    (first.len().min(second.len()) >= 2).then_some([first, second])
}
