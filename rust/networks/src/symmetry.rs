//! Telling two copies from the two halves of one symmetric object.
//!
//! A face, a bottle or a playing card matches itself by a map that is its own inverse. So do two
//! copies that happen to face each other, but those have background between them.

use std::f32::consts::TAU;

use glam::{Vec2, Vec3A};
use objnet_geometry::{median, share};
use objnet_imaging::Pyramid;

use crate::link::Link;
use crate::warp::Warp;

/// Two objects share no place, so their ends overlap by less than this, along their rims.
const MAX_SELF_OVERLAP: f32 = 0.25;
/// A map is its own inverse if applying it twice misses by less than this share of one move;
/// three times that if it is loose.
const INVOLUTION_ERROR: f32 = 0.2;
/// Halves whose nearest matches lie within this many radii meet at the axis: growth stops 2 short.
const MEETING_RADII: f32 = 3.2;
/// Natural halves match only loosely, and may stop this many of their sizes apart.
const LOOSE_GAP: f32 = 1.5;
/// Halves lie no farther apart than this many of their sizes, as two eyes do.
const MAX_GAP: f32 = 2.0;
/// Two colours are alike within this many levels.
const ALIKE: f32 = 25.0;
/// The gap is part of the object if this share of it is symmetric too.
const MIN_SYMMETRIC: f32 = 0.75;
/// Unless its colour is also that of this share of a ring round both halves.
const MIN_SURROUNDING: f32 = 0.5;
/// That ring's radius, over the distance from the middle to the farthest match.
const RING_RADIUS: f32 = 1.8;
/// Places probed in the gap and on the ring.
const PROBES: usize = 48;

/// Whether `link` maps one object of `picture` onto itself.
pub fn is_symmetry(link: &Link, picture: &Pyramid) -> bool {
    let [heads, tails] = &link.ends;
    if heads.covers(tails) > MAX_SELF_OVERLAP {
        return true;
    }
    let Some(map) = Warp::fit_plane(&link.matches) else { return true };
    let (start, end) = (heads.centroid(), tails.centroid());
    if map.apply(map.apply(start)).distance(start)
        > INVOLUTION_ERROR * (1.0 + 2.0 * link.looseness()) * start.distance(end)
    {
        return false;
    }
    let gap = -heads.points.iter().map(|&point| tails.hull.depth(point)).fold(f32::MIN, f32::max);
    let reach = (MEETING_RADII * heads.radius).max(link.looseness() * LOOSE_GAP * heads.size());
    let meets = link.matches[0].regions.is_mirrored() && gap < reach;
    meets || (gap < MAX_GAP * heads.size() && is_bridged(link, picture))
}

/// Whether what lies between the ends is symmetric too, and is not merely a flat background.
fn is_bridged(link: &Link, picture: &Pyramid) -> bool {
    let (plane, [heads, tails]) = (picture.level(0.5 * link.ends[0].radius), &link.ends);
    let members = link.matches.iter().step_by(link.matches.len().div_ceil(PROBES));
    let lines = members.flat_map(|m| {
        [0.1, 0.25, 0.35, 0.45].map(|part| [m.head().lerp(m.tail(), part), m.tail().lerp(m.head(), part)])
    });
    let between: Vec<[Vec3A; 2]> = lines
        .filter(|pair| !heads.spans(pair[0]))
        .map(|pair| pair.map(|point| plane.colour(point)))
        .collect();
    let usual = Vec3A::from_array(
        [0, 1, 2].map(|band| median(between.iter().map(|pair| pair[0][band])).unwrap_or(0.0)),
    );
    let middle = heads.centroid().midpoint(tails.centroid());
    let radius = RING_RADIUS * heads.points.iter().map(|point| point.distance(middle)).fold(0.0, f32::max);
    let ring =
        (0..PROBES).map(|k| plane.colour(middle + Vec2::from_angle(TAU * k as f32 / PROBES as f32) * radius));
    share(&between, |[a, b]| a.distance(*b) <= ALIKE) >= MIN_SYMMETRIC
        && share(ring, |colour| colour.distance(usual) <= ALIKE) < MIN_SURROUNDING
}
