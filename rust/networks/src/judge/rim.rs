//! How well an edge runs round a copy's outline.
//!
//! Each corner may move a little along its normal. With `gₙ` and `gₜ` the change of colour across
//! and along the outline, a place responds
//!
//! `r = e / ((e + max g² along that normal) / 2 + softness)`, where `e = (gₙ² − 2 gₜ²)₊`,
//!
//! whichever side is darker. Dynamic programming finds the smooth path with the most response.

use glam::Vec2;

use super::look::Look;
use super::stencil::{RIM_POINTS, Stencil};

/// Places tried along each normal, and the nodes between them.
const PLACES: usize = 7;
const SPACING: f32 = 0.7;
/// The weight of change along the outline against that across it: the response ends at 35°.
const SKEW_COST: f32 = 2.0;
/// The response that a path pays to change place between corners.
const BEND_COST: f32 = 0.3;
/// And to lie one place off the outline, at each corner.
const STRAY_COST: f32 = 0.04;
/// Corners that the path is followed before and after its loop, so that its ends meet.
const LEAD: usize = 6;

/// The edge that was found at each corner.
#[derive(Clone, Debug)]
pub struct Rim {
    /// In nodes, outward.
    pub offsets: [f32; RIM_POINTS],
    /// From 0 to 1; 0 where the picture does not show the corner.
    pub responses: [f32; RIM_POINTS],
    /// The path's mean response where shown, less its costs.
    pub strength: f32,
}

impl Rim {
    pub fn trace(stencil: &Stencil, look: &Look, softness: f32) -> Self {
        let mut profiles = [[0.0; PLACES]; RIM_POINTS];
        let mut shown = 0;
        for (corner, responses) in profiles.iter_mut().enumerate() {
            if let Some(found) = profile(stencil, look, softness, corner) {
                *responses = found;
                shown += 1;
            }
        }
        let path = best_path(&profiles);
        let responses: [f32; RIM_POINTS] = std::array::from_fn(|k| profiles[k][path[k]]);
        let cost =
            |k: usize| stray_cost(path[k]) + BEND_COST * f32::from(path[k] != path[(k + 1) % RIM_POINTS]);
        let strength = (0..RIM_POINTS).map(|k| responses[k] - cost(k)).sum::<f32>() / shown.max(1) as f32;
        let peaks: [f32; RIM_POINTS] = std::array::from_fn(|k| peak(&profiles[k], path[k]));
        let around = |k: usize| peaks[(k + RIM_POINTS - 1) % RIM_POINTS] + peaks[(k + 1) % RIM_POINTS];
        Self { offsets: std::array::from_fn(|k| 0.5 * peaks[k] + 0.25 * around(k)), responses, strength }
    }
}

fn offset(place: usize) -> f32 {
    (place as f32 - (PLACES / 2) as f32) * SPACING
}

fn stray_cost(place: usize) -> f32 {
    STRAY_COST * place.abs_diff(PLACES / 2) as f32
}

/// The responses along one corner's normal, if the picture shows it.
#[inline]
fn profile(stencil: &Stencil, look: &Look, softness: f32, corner: usize) -> Option<[f32; PLACES]> {
    let grid = &stencil.grid;
    let point = stencil.outline.corners()[corner];
    let normal = stencil.normals[corner];
    let start = (point - grid.origin) / grid.step;
    let node = |place: Vec2| place.y as i32 as usize * grid.width + place.x as i32 as usize;
    if !look.shown[node(start + normal + 0.5)] {
        return None;
    }
    let mut excesses = [0.0; PLACES];
    let mut strongest = 0.0_f32;
    for (place, excess) in excesses.iter_mut().enumerate() {
        let slope = look.slopes[node(start + normal * offset(place) + 0.5)];
        let (across, along) =
            (slope.along(normal).length_squared(), slope.along(normal.perp()).length_squared());
        strongest = strongest.max(across + along);
        *excess = (across - SKEW_COST * along).max(0.0);
    }
    for excess in &mut excesses {
        *excess /= 0.5 * (strongest + *excess) + softness;
    }
    Some(excesses)
}

fn best_path(profiles: &[[f32; PLACES]; RIM_POINTS]) -> [usize; RIM_POINTS] {
    let corner = |step: usize| (step + RIM_POINTS - LEAD) % RIM_POINTS;
    let mut totals = [0.0_f32; PLACES];
    let mut sources = [[0; PLACES]; RIM_POINTS + 2 * LEAD];
    for (step, sources) in sources.iter_mut().enumerate() {
        let before = totals;
        for place in 0..PLACES {
            let (lower, upper) = (place.saturating_sub(1), (place + 1).min(PLACES - 1));
            let beside = if before[lower] > before[upper] { lower } else { upper };
            let bent = before[beside] - BEND_COST;
            sources[place] = if bent > before[place] { beside } else { place };
            totals[place] = bent.max(before[place]) + profiles[corner(step)][place] - stray_cost(place);
        }
    }
    let mut place = (0..PLACES).max_by(|&a, &b| totals[a].total_cmp(&totals[b])).unwrap_or(0);
    let mut path = [0; RIM_POINTS];
    for step in (LEAD..sources.len()).rev() {
        path[corner(step)] = place;
        place = sources[step][place];
    }
    path
}

/// The offset of the response's centre of mass round `place`.
fn peak(profile: &[f32; PLACES], place: usize) -> f32 {
    let (lower, upper) = (profile[place.saturating_sub(1)], profile[(place + 1).min(PLACES - 1)]);
    offset(place) + SPACING * (upper - lower) / (lower + profile[place] + upper + 0.1)
}
