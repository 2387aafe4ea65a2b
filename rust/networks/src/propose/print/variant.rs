//! Telling another flavour of a design from a copy that is partly hidden.
//!
//! Both differ from the object over some area. But an occluder comes in from one side and leaves
//! the rest a perfect match, while a flavour differs all round what it shares, or matches it poorly.

use glam::{Vec2, Vec3A};
use objnet_geometry::{Hull, Raster, share};

use super::claims::Claims;
use super::link::Link;
use crate::Context;
use crate::cut::warp::Warp;
use crate::judge::light::median_colour;

/// Nodes across the object, and the fewest pixels between them.
const NODES_ACROSS: f32 = 24.0;
const MIN_STEP: f32 = 2.0;
/// Levels added to each band, so that noise in the dark has no hue.
const DARK_OFFSET: f32 = 30.0;
/// Two colours differ if their logarithms lie this far apart.
const DIFFERENT: f32 = 0.35;
/// The weight of brightness in that distance, against hue: shadow and glare change it freely.
const BRIGHTNESS_WEIGHT: f32 = 0.6;
/// A flavour differs over this share of the object, and that area surrounds this share of its matches.
const MIN_AREA: f32 = 0.25;
const MIN_SURROUNDED: f32 = 0.5;
/// The same for copies side by side. They are blurred and lit alike, so a smaller difference is enough.
const MIN_AREA_ALONGSIDE: f32 = 0.12;
const MIN_SURROUNDED_ALONGSIDE: f32 = 0.3;
/// Side by side, this share of the object is also enough, if the link has this much less grip than the
/// founder.
const MIN_AREA_IF_WEAKER: f32 = 0.045;
const MIN_GRIP_LOSS: f32 = 0.3;

/// Whether the tail of `link`, mapped by `warp`, is another flavour than the head of `founder`.
/// `upright` says that the known copies stand side by side.
pub fn is_variant(
    link: &Link,
    warp: &Warp,
    founder: &Link,
    upright: bool,
    claims: &Claims,
    context: Context,
) -> bool {
    let differs = differences(link, warp, &founder.ends[0].hull, claims, context);
    let points = solid_points(&differs);
    let area = points.len() as f32 / differs.values.iter().flatten().count().max(1) as f32;
    let hull = Hull::of(points);
    let surrounded = share(&link.ends[0].points, |&point| hull.contains(point));
    let is_alongside = upright && link.shift.is_some();
    let differs_alongside = (area > MIN_AREA_ALONGSIDE && surrounded > MIN_SURROUNDED_ALONGSIDE)
        || (area > MIN_AREA_IF_WEAKER && founder.grip() - link.grip() > MIN_GRIP_LOSS);
    (area > MIN_AREA && surrounded > MIN_SURROUNDED) || (is_alongside && differs_alongside)
}

/// Whether the two ends differ, at each node of `object` that no other copy hides.
fn differences(
    link: &Link,
    warp: &Warp,
    object: &Hull,
    claims: &Claims,
    context: Context,
) -> Raster<Option<bool>> {
    let step = (object.area().sqrt() / NODES_ACROSS).max(MIN_STEP);
    let pictures = link.pictures.map(|number| context.pictures[number]);
    let planes = [0, 1].map(|end| pictures[end].level(step * link.ends[end].radius / link.ends[0].radius));
    let grey = pictures.iter().any(|picture| picture.is_grey());
    let logarithm = |end: usize, point: Vec2| {
        let sample = planes[end].sample(point);
        (if grey { Vec3A::splat(sample.w) } else { Vec3A::from_vec4(sample) } + DARK_OFFSET).ln()
    };
    let changes: Vec<Vec3A> = link
        .matches
        .iter()
        .map(|m| ((m.colours[1] + DARK_OFFSET) / (m.colours[0] + DARK_OFFSET)).ln())
        .collect();
    let light = median_colour(changes.iter().copied());
    let differs = |head: Vec2| {
        if !object.contains(head) {
            return None;
        }
        let tail = warp.picture_from_frame(head);
        let is_shown = pictures[1].shows(tail) && claims.owner(link.pictures[1], tail).is_none();
        is_shown.then(|| length(logarithm(1, tail) - logarithm(0, head) - light) > DIFFERENT)
    };
    let grid = Raster::covering(object.bounds(), step, ());
    grid.with(grid.positions().map(differs))
}

fn length(change: Vec3A) -> f32 {
    let brightness = change.element_sum() / 3.0;
    (change - brightness).length().hypot(BRIGHTNESS_WEIGHT * brightness)
}

/// The differing nodes, less the thin lines that misalignment leaves along edges.
fn solid_points(differs: &Raster<Option<bool>>) -> Vec<Vec2> {
    let is_set = |k: &usize| differs.values[*k] == Some(true);
    let is_solid = |k: usize| is_set(&k) && differs.neighbours(k).filter(is_set).count() >= 3;
    let kept = (0..differs.values.len())
        .filter(is_set)
        .filter(|&k| is_solid(k) || differs.neighbours(k).any(is_solid));
    kept.map(|k| differs.position(k)).collect()
}
