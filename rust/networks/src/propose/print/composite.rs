//! Links between groups of objects.
//!
//! Six boxes in a row are also two triples, and a column of a sheet of stamps matches the next
//! column. Such a link is known by its head, which is tiled by other links that stay inside it.

use objnet_geometry::share;
use objnet_growth::Match;
use rayon::prelude::*;

use super::link::{EndIndex, Link};
use super::reliability::is_reliable;
use crate::Context;

/// A head is a group when links inside it cover this share of it; below, they are its parts.
const MIN_TILED: f32 = 0.65;
/// A link is inside if it has this share of its evidence there, or of the group's if that is less.
const MIN_INSIDE: f32 = 0.04;
/// A link that keeps less than this share of itself inside a group is a new, smaller link.
const MAX_KEPT: f32 = 0.6;
/// Columns give cells, and double cells single ones; nothing needs a third round.
const ROUNDS: usize = 2;

/// Marks the composite links and adds the links that they hide.
pub fn resolve(mut links: Vec<Link>, context: Context) -> Vec<Link> {
    let mut judged = 0;
    for _ in 0..ROUNDS {
        let index = EndIndex::new(&links, context.pictures.len());
        let live = |number: usize| {
            if context.watch.is_cancelled() { None } else { tiles(number, &links, &index, context) }
        };
        let verdicts: Vec<_> = (judged..links.len()).into_par_iter().map(live).collect();
        let first = std::mem::replace(&mut judged, links.len());
        for (number, hidden) in (first..).zip(verdicts) {
            links[number].composite = hidden.is_some();
            links.extend(hidden.into_iter().flatten());
        }
    }
    links
}

/// If the head of the link `number` is a group, the new links between its members.
fn tiles(number: usize, links: &[Link], index: &EndIndex, context: Context) -> Option<Vec<Link>> {
    let outer = &links[number];
    let head = &links[number].ends[0];
    let stays_inside = |member: &Match| head.spans(member.head()) && head.spans(member.tail());
    let may_tile = |link: &&Link| link.is_within_a_picture() && link.ends[1].bounds().meets(head.bounds());
    let near = index.near(outer.pictures[0], head.bounds()).into_iter();
    let others = near.filter(|&(other, end)| other != number && end == 0).map(|(other, _)| &links[other]);
    let inner: Vec<(Link, &Link)> = others
        .filter(may_tile)
        .filter_map(|whole| Some((whole.filtered(stays_inside)?, whole)))
        .filter(|(inside, _)| is_reliable(inside, context))
        .collect();
    // A link that lies half outside still shows that the head spans two objects, so all of it counts.
    let substantial = inner
        .iter()
        .filter(|(inside, whole)| inside.evidence >= MIN_INSIDE * whole.evidence.min(outer.evidence));
    let ends: Vec<_> = substantial.flat_map(|(_, whole)| &whole.ends).collect();
    let is_group = share(head.probes(), |point| ends.iter().any(|end| end.contains(point))) >= MIN_TILED;
    if !is_group {
        return None;
    }
    let is_new = |(inside, whole): &(Link, &Link)| {
        (inside.matches.len() as f32) < MAX_KEPT * whole.matches.len() as f32
    };
    let fenced = |(link, _): (Link, &Link)| Link { seams: [&link.seams[..], &outer.seams].concat(), ..link };
    Some(inner.into_iter().filter(is_new).map(fenced).collect())
}
