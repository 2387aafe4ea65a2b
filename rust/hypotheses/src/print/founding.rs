//! Founding sets on links, strongest first, so that no two share a place.

use glam::Vec2;

use super::claims::Claims;
use super::hints::Hints;
use super::link::{Link, misfit};
use super::search::{MAX_TAKEN, gather};
use super::set::{Copy, Set};
use crate::Context;

/// A link founds a set with `min_evidence` if its picture has room for so many of its size. A larger one
/// has fewer chances to match by accident, and needs less in proportion.
const MANY_PLACES: f32 = 400.0;
/// Its evidence counts by the log of how far its misfit is under that of look-alikes, down to what cameras allow.
const CHANCE_MISFIT: f32 = 0.15;
const LEAST_MISFIT: f32 = 0.01;
/// Copies are grown until there is one for every so many pixels. A page of text would otherwise go on and on.
const PIXELS_PER_COPY: f32 = 2000.0;

/// The sets that `links` found, in order, and what each of their copies has matched.
pub fn found_sets<'a>(
    links: impl Iterator<Item = &'a Link>,
    hints: &Hints,
    context: Context,
) -> (Vec<Set>, Claims) {
    let (mut sets, mut claims) = (Vec::new(), Claims::default());
    let pixels: f32 = context.pictures.iter().map(|picture| picture.visible_area()).sum();
    let mut budget = pixels / PIXELS_PER_COPY;
    for link in links {
        if budget < 0.0 || context.watch.is_cancelled() {
            break;
        }
        if let Some(link) = unclaimed(link, &claims).map(|link| hints.least_hidden_first(link))
            && is_beyond_chance(&link, context)
            && let Some(partner) = Copy::at_tail(&link)
        {
            let mut set = Set::new(sets.len() as u32, &link, partner, &mut claims);
            gather(&mut set, &link, hints, &mut claims, context);
            budget -= set.copies.len() as f32;
            sets.push(set);
        }
    }
    (sets, claims)
}

fn is_beyond_chance(link: &Link, context: Context) -> bool {
    let places = context.pictures[link.pictures[0]].visible_area() / link.ends[0].size().powi(2);
    let exactness = (CHANCE_MISFIT / misfit(&link.matches).max(LEAST_MISFIT)).ln();
    link.evidence * exactness >= context.options.min_evidence * (places / MANY_PLACES).min(1.0)
}

/// What no copy has claimed of `link`, if that is enough to say anything new.
fn unclaimed(link: &Link, claims: &Claims) -> Option<Link> {
    let [head, tail] = [0, 1].map(|end| claims.taken(link.pictures[end], &link.ends[end]));
    if link.is_composite || head.max(tail) > MAX_TAKEN {
        return None;
    }
    let is_free = |end: usize, point: Vec2| claims.owner(link.pictures[end], point).is_none();
    let free = link.matches.iter().filter(|member| is_free(0, member.head()) && is_free(1, member.tail()));
    Some(Link { is_period: link.is_period, ..Link::new(link.pictures, free.copied().collect())? })
}
