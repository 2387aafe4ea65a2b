//! Finding known objects: from the clusters between their views and a scene, to its instances.
//!
//! The strongest link founds an instance. Weaker ones where the object must then lie are its other
//! faces, or its pieces beyond a fold or an occluder. Each is cut out against its own view, just as
//! a set's copies are against their frame.

use objnet_geometry::share;
use objnet_growth::{Grown, Solution};
use rayon::prelude::*;

use super::claims::Claims;
use super::link::{Link, score};
use super::reliability::is_reliable;
use super::set::{Copy, Set};
use crate::Context;
use crate::cut::mask::Mask;
use crate::cut::segment;
use crate::cut::warp::Warp;

/// A link shows nothing new if stronger ones cover this share of it.
const MAX_COVERED: f32 = 0.6;
/// One is a piece of an instance within this many of the object's sizes of the instance's middle.
const PIECE_REACH: f32 = 0.9;
/// Two links that match this share of one area of a view, at different places, are two copies.
const MIN_REPEATED: f32 = 0.4;
/// A piece is cut out if it has this share of the evidence that founds an instance.
const PIECE_EVIDENCE: f32 = 0.4;
/// A second copy in a scene needs this share of the first one's evidence, as most objects repeat a
/// little of their own print; but never more than this many times `min_evidence`.
const SECOND_COPY_SHARE: f32 = 0.3;
const MAX_SECOND_COPY_BAR: f32 = 3.0;

/// A copy of a known object.
pub struct Recognised {
    /// The picture of the view that matched best, which is the frame of `warp`.
    pub view: usize,
    pub warp: Warp,
    pub mask: Mask,
    pub score: f32,
}

/// The copies in one scene. Each solution is between a view and that scene, and `objects` gives
/// the object that each view shows.
pub fn recognise(objects: &[usize], solutions: &[&Solution], context: Context) -> Vec<Recognised> {
    let links_of = |solution: &&Solution| {
        let links =
            solution.clusters.iter().filter_map(|cluster| from_view(cluster, solution.pictures[0], context));
        links.collect::<Vec<_>>()
    };
    let mut links: Vec<Link> = solutions.par_iter().flat_map_iter(links_of).collect();
    links.sort_by(|a, b| b.evidence.total_cmp(&a.evidence));
    let mut groups: Vec<Vec<Link>> = Vec::new();
    for link in links.into_iter().take_while(|_| !context.watch.is_cancelled()) {
        place(link, &mut groups, objects, context);
    }
    groups.par_iter().filter_map(|pieces| cut_out(pieces, context)).collect()
}

/// The link of a cluster, if it is reliable, with its head in the picture `view`.
pub(crate) fn from_view(cluster: &Grown, view: usize, context: Context) -> Option<Link> {
    let link = Link::new(cluster.pictures, cluster.matches.clone(), Vec::new())?;
    if !is_reliable(&link, context) {
        return None;
    }
    Some(if link.pictures[0] == view { link } else { link.reversed() })
}

/// Adds `link` to the instance that it is a piece of, or founds a new one, or drops it.
fn place(link: Link, groups: &mut Vec<Vec<Link>>, objects: &[usize], context: Context) {
    let is_covered = |point| groups.iter().flatten().any(|other| other.ends[1].contains(point));
    if share(link.ends[1].points.iter().copied(), is_covered) > MAX_COVERED {
        return;
    }
    let is_kin = |pieces: &[Link]| objects[pieces[0].pictures[0]] == objects[link.pictures[0]];
    let remoteness = |k: usize| remoteness(&link, &groups[k], context);
    let nearest = (0..groups.len())
        .filter(|&k| is_kin(&groups[k]))
        .min_by(|&a, &b| remoteness(a).total_cmp(&remoteness(b)));
    let usual = context.options.min_evidence;
    let first = groups.iter().find(|pieces| is_kin(pieces)).map_or(0.0, |pieces| pieces[0].evidence);
    let needed = (SECOND_COPY_SHARE * first).clamp(usual, MAX_SECOND_COPY_BAR * usual);
    if let Some(k) = nearest.filter(|&k| remoteness(k) <= PIECE_REACH) {
        if link.evidence >= PIECE_EVIDENCE * usual {
            groups[k].push(link);
        }
    } else if link.evidence >= needed {
        groups.push(vec![link]);
    }
}

/// How far `link` lies from an instance, in sizes of the object; infinite if it repeats a piece.
fn remoteness(link: &Link, pieces: &[Link], context: Context) -> f32 {
    let repeats =
        |piece: &Link| piece.pictures == link.pictures && piece.ends[0].covers(&link.ends[0]) >= MIN_REPEATED;
    let main = &pieces[0];
    let view = context.pictures[pieces[0].pictures[0]];
    let size = view.visible_area().sqrt() * main.ends[1].radius / main.ends[0].radius;
    let is_rival = link.evidence >= SECOND_COPY_SHARE * main.evidence && pieces.iter().any(repeats);
    if is_rival { f32::INFINITY } else { link.ends[1].centroid().distance(main.ends[1].centroid()) / size }
}

fn cut_out(pieces: &[Link], context: Context) -> Option<Recognised> {
    let cut = |link: &Link| {
        let mut claims = Claims::default();
        let copy = Copy::at_tail(link)?;
        let set = Set { is_framed: true, ..Set::new(0, link, copy, link.ends[0].hull.clone(), &mut claims) };
        segment::masks(&set, &claims, context).pop()?
    };
    let mask = pieces.par_iter().filter_map(cut).reduce_with(|a: Mask, b| a.union(&b))?;
    let score = score(pieces.iter().map(|piece| piece.evidence).sum());
    Some(Recognised { view: pieces[0].pictures[0], warp: Warp::fit(&pieces[0].matches)?, mask, score })
}
