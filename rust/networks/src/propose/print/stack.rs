//! Joining a bottle's neck to its label.
//!
//! On round or shiny goods only the printed areas match, each as a link of its own. Links that share
//! a shift and lie one above the other are one object, unless a shelf's rail runs between them.
//! Flat packs need none of this: they match whole, so what is stacked on them is another product.

use std::cell::LazyCell;

use glam::Vec2;

use super::claims::Owner;
use super::link::Link;
use super::rails::Bands;
use super::set::Set;
use crate::Context;

/// The least `Link::looseness` of a set and of its piece.
const MIN_LOOSENESS: f32 = 0.5;
/// The widest gap between a copy's matches and a piece, in sizes of those matches.
const MAX_GAP: f32 = 1.0;
/// How far a piece may lie to one side of its copy, and its shift differ from theirs, in shifts.
const MAX_ASIDE: f32 = 0.3;
const MAX_SLIP: f32 = 0.2;
/// Places in the gap at which a rail is looked for.
const RAIL_PROBES: usize = 8;

/// Whether `link` joins a further piece of two `copies` of `set`.
pub fn is_stacked(link: &Link, set: &Set, copies: [Owner; 2], context: Context) -> bool {
    let Some(shift) = link.shift else { return false };
    let may_stack = !set.is_crowd() && set.looseness.min(link.looseness()) >= MIN_LOOSENESS;
    if !may_stack {
        return false;
    }
    let copies = copies.map(|owner| &set.copies[owner.copy as usize]);
    let [from, to] = copies.map(|copy| copy.warp.picture_from_frame(set.copies[0].place.centroid()));
    let bands = LazyCell::new(|| Bands::new(link, shift));
    let adjoins = |end: usize| {
        let place = &copies[end].place;
        let piece = &link.ends[end];
        let middle = place.centroid();
        let between = |k: usize| Vec2::lerp(middle, piece.centroid(), k as f32 / RAIL_PROBES as f32);
        (piece.centroid() - middle).dot(shift).abs() <= MAX_ASIDE * shift.length_squared()
            && piece.probes().any(|point| place.hull.depth(point) >= -MAX_GAP * place.size())
            && !(1..RAIL_PROBES).any(|k| bands.has_rail_at(between(k), context.pictures[link.pictures[0]]))
    };
    (to - from).distance(shift) <= MAX_SLIP * shift.length() && adjoins(0) && adjoins(1)
}
