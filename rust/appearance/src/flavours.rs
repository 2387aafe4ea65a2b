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
use objnet_geometry::{Bounds, Hull, Raster, Region, median};
use objnet_imaging::Pyramid;
use objnet_things::Shape;
use rayon::prelude::*;

use crate::Warp;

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

/// A slope is divided by the root of its energy, this share of the copy's mean energy, and the camera's noise.
const SOFTNESS: f32 = 0.3;
const NOISE_ENERGY: f32 = 4.0;

/// One copy's softened slopes along x and y; `None` where it is hidden.
type Print = Vec<Option<[Vec3A; 2]>>;

/// A copy whose map from the frame is exact.
#[derive(Clone, Copy)]
pub struct Mapped<'a> {
    /// Where it is.
    pub picture: &'a Pyramid,
    /// From the frame.
    pub warp: &'a Warp,
    /// What shows of it; `None` for all that the picture does.
    pub shape: Option<&'a Shape>,
}

/// The numbers of the copies of each flavour; the first copy is in the first. `outline` is in their frame.
pub fn flavours(outline: &Hull, copies: &[Mapped]) -> Vec<Vec<usize>> {
    let all: Vec<usize> = (0..copies.len()).collect();
    if copies.len() < 4 {
        return vec![all];
    }
    let zoom = |copy: &Mapped| copy.warp.local(Region::disc(outline.bounds().centre(), 1.0)).zoom();
    let usual = median(copies.iter().map(zoom)).unwrap_or(1.0);
    let grid =
        Raster::covering(outline.bounds(), (outline.area().sqrt() / NODES_ACROSS).max(MIN_STEP / usual), ());
    // Cameras and formats differ in how much fine colour they keep.
    let is_one_picture = copies.iter().all(|copy| std::ptr::eq(copy.picture, copies[0].picture));
    let bands = if is_one_picture { Vec3A::ONE } else { Vec3A::X };
    let windows = windows(&grid, outline);
    if windows.is_empty() {
        return vec![all];
    }
    let prints: Vec<Print> = copies.par_iter().map(|copy| print(&grid, copy, zoom(copy), bands)).collect();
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

fn print(grid: &Raster<()>, copy: &Mapped, zoom: f32, bands: Vec3A) -> Print {
    let plane = copy.picture.level(grid.step * zoom);
    let points: Vec<Vec2> = grid.positions().map(|node| copy.warp.picture_from_frame(node)).collect();
    let colours: Vec<Vec3A> = points.iter().map(|&point| plane.shade(point) * bands).collect();
    let slope = |k: usize, by: usize| {
        0.5 * (colours[(k + by).min(colours.len() - 1)] - colours[k.saturating_sub(by)])
    };
    let is_visible =
        |point: Vec2| copy.picture.shows(point) && copy.shape.is_none_or(|shape| shape.contains(point));
    let slopes: Print = (0..points.len())
        .map(|k| is_visible(points[k]).then(|| [slope(k, 1), slope(k, grid.width)]))
        .collect();
    let shown = slopes.iter().flatten();
    let mean = shown.clone().map(|&slope| dot(slope, slope)).sum::<f32>() / shown.count().max(1) as f32;
    let softened = |slope: [Vec3A; 2]| {
        slope.map(|along| along / (dot(slope, slope) + SOFTNESS * mean + NOISE_ENERGY).sqrt())
    };
    slopes.into_iter().map(|slope| slope.map(softened)).collect()
}

fn dot(a: [Vec3A; 2], b: [Vec3A; 2]) -> f32 {
    a[0].dot(b[0]) + a[1].dot(b[1])
}

/// The nodes of each window that lies well inside the object; neighbours overlap by half.
fn windows(grid: &Raster<()>, outline: &Hull) -> Vec<Vec<usize>> {
    let mut windows = Vec::new();
    for y in (0..grid.height().saturating_sub(WINDOW)).step_by(WINDOW / 2) {
        for x in (0..grid.width.saturating_sub(WINDOW)).step_by(WINDOW / 2) {
            let nodes: Vec<usize> =
                (0..WINDOW * WINDOW).map(|k| (y + k / WINDOW) * grid.width + x + k % WINDOW).collect();
            let bounds = Bounds::of([0, nodes.len() - 1].map(|k| grid.position(nodes[k])));
            if bounds.corners().into_iter().all(|corner| outline.contains(corner)) {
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
        product += dot(a, b);
        energy += dot(a, a) + dot(b, b);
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
