//! Completing a set of many copies, taking as its object the area that many of them match.
//!
//! Among hundreds of links the strongest is a lucky one: its backgrounds match too, or it spans two
//! objects. And every further copy adds a chance match of its own. Only the object is matched by many.

use glam::Vec2;
use objnet_geometry::{Hull, share};
use objnet_growth::Match;

use super::claims::Claims;
use super::footprint::Footprint;
use super::hints::Pool;
use super::link::{Link, weight};
use super::search;
use super::set::{Copy, Set};
use crate::Context;

/// The number of copies that are gathered before the first vote on where the object is.
pub const PROBE: usize = 12;
/// The most copies that vote.
const VOTERS: usize = 32;
/// Only a match with this much evidence votes: one on an edge or on smooth ground has none.
const MIN_WEIGHT: f32 = 0.3;
/// A place is on the object if this share of the voters matched it; in a pile the rest are hidden there.
const MIN_VOTES: f32 = 0.3;
/// A match is kept up to this many of its radii outside those places.
const SLACK: f32 = 0.3;
/// A crowd starts again if less than this share of its founder lies on the object: after the probe,
/// where that costs little, and once it is whole.
const MIN_TRUE_EARLY: f32 = 0.85;
const MIN_TRUE_LATE: f32 = 0.7;
/// The first copies are lucky ones too, so it may take this many fresh starts.
const MAX_RESTARTS: usize = 3;

/// Finds the rest of `set`, and keeps only their matches on the object.
pub fn complete(
    set: &mut Set,
    mut founder: Link,
    family: usize,
    pool: &Pool,
    claims: &mut Claims,
    context: Context,
) {
    restart(set, &mut founder, MIN_TRUE_EARLY, claims);
    search::gather(set, &founder, family, usize::MAX, pool, claims, context);
    for _ in 0..MAX_RESTARTS {
        if !restart(set, &mut founder, MIN_TRUE_LATE, claims) {
            break;
        }
        search::gather(set, &founder, family, usize::MAX, pool, claims, context);
    }
    let object = consensus(set);
    set.retain(|member| is_on(&object, member));
}

/// If `founder` spans more than the object, cuts it down to that, and `set` down to its two ends.
/// Returns whether it did.
fn restart(set: &mut Set, founder: &mut Link, min_true: f32, claims: &mut Claims) -> bool {
    let object = consensus(set);
    let Some(mut truer) = founder.filtered(|member| is_on(&object, member)) else { return false };
    // Where most copies lie at other angles, the founders stood in a row by chance, and have no seams.
    if !set.is_upright() {
        truer.seams.clear();
    }
    let is_wrong =
        truer.ends[0].area < min_true * founder.ends[0].area || truer.seams.len() < founder.seams.len();
    if !is_wrong {
        return false;
    }
    let Some(partner) = Copy::at_tail(&truer) else { return false };
    claims.release(set.number);
    *set = Set::new(set.number, &truer, partner, truer.ends[0].hull.clone(), claims);
    *founder = truer;
    true
}

/// The area of the frame that many copies matched.
fn consensus(set: &Set) -> Hull {
    let telling = |copy: &Copy| {
        let heads = copy.matches.iter().filter(|m| weight(m) >= MIN_WEIGHT).map(|m| m.regions.head);
        if heads.clone().next().is_some() { Some(Footprint::of(heads)) } else { None }
    };
    let others = &set.copies[1..];
    let places = &set.copies[0].place.points;
    let mut votes: Vec<_> =
        others.iter().step_by(others.len().div_ceil(VOTERS)).filter_map(telling).collect();
    // Where the founder spans two objects, each copy matches one or the other.
    let anchor = places.iter().max_by_key(|&&place| votes.iter().filter(|vote| vote.contains(place)).count());
    votes.retain(|vote| anchor.is_some_and(|&anchor| vote.contains(anchor)));
    let is_shared = |&place: &Vec2| share(&votes, |vote| vote.contains(place)) >= MIN_VOTES;
    Hull::of(places.iter().copied().filter(is_shared))
}

fn is_on(object: &Hull, member: &Match) -> bool {
    object.depth(member.head()) >= -SLACK * member.regions.head.radius()
}
