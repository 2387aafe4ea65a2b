//! Telling two copies from the two halves of one symmetric object.
//!
//! A face, a bottle or a playing card matches itself by a map that is its own inverse. So do two
//! copies that happen to face each other, but those have background between them.

use super::link::Link;
use crate::cut::warp::Warp;

/// Two objects share no place, so their ends overlap by less than this, along their rims.
const MAX_SELF_OVERLAP: f32 = 0.25;
/// A map is its own inverse if applying it twice misses by less than this share of one move;
/// three times that if it is loose.
const INVOLUTION_ERROR: f32 = 0.2;
/// Halves whose nearest matches lie within this many radii meet at the axis: growth stops 2 short.
const MEETING_RADII: f32 = 3.2;
/// Natural halves match only loosely, and may stop this many of their sizes apart.
const LOOSE_GAP: f32 = 1.5;

/// Whether `link` maps one object onto itself.
pub fn is_symmetry(link: &Link) -> bool {
    let [heads, tails] = &link.ends;
    if heads.covers(tails) > MAX_SELF_OVERLAP {
        return true;
    }
    let Some(map) = Warp::fit_plane(&link.matches) else { return true };
    let (start, end) = (heads.centroid(), tails.centroid());
    let tolerance = INVOLUTION_ERROR * (1.0 + 2.0 * link.looseness()) * start.distance(end);
    if map.apply(map.apply(start)).distance(start) > tolerance {
        return false;
    }
    let gap = -heads.points.iter().map(|&point| tails.hull.depth(point)).fold(f32::MIN, f32::max);
    let reach = (MEETING_RADII * heads.radius).max(link.looseness() * LOOSE_GAP * heads.size());
    link.matches[0].regions.is_mirrored() && gap < reach
}
