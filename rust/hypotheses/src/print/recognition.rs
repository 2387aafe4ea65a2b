//! Finding known objects: from the clusters between their views and a scene, to its instances.
//!
//! The strongest link founds an instance. Weaker ones where the object must then lie are its other
//! faces, or its pieces beyond a fold or an occluder. Each is cut out against its own view, just as
//! a set's copies are against their frame.

use objnet_geometry::{Bounds, Hull, share};
use objnet_growth::{Grown, Match, Solution};
use rayon::prelude::*;

use super::claims::Claims;
use super::link::Link;
use super::reliability::is_reliable;
use super::set::{Copy, Set};
use super::{GrownCopy, Origin, Print};
use crate::Context;
use crate::outline;
use objnet_appearance::{Mapped, Warp, flavours};
use objnet_things::Shape;

/// A link shows nothing new if stronger ones cover this share of it.
const MAX_COVERED: f32 = 0.6;
/// One is a piece of an instance within this many of the object's sizes of the instance's middle.
const PIECE_REACH: f32 = 0.9;
/// Two links that match this share of one area of a view, at different places, are two copies.
const MIN_REPEATED: f32 = 0.4;
/// A link is cut out, for the scorer to weigh, from this share of `min_evidence` on.
const PIECE_EVIDENCE: f32 = 0.4;
/// With under this share of an instance's evidence, a link on it is no second copy: objects repeat some of their print.
const SECOND_COPY_SHARE: f32 = 0.3;
/// Flavours are not told within this share of a view's size of its edge.
const RIM: f32 = 0.06;

/// In `correspondences`, a cluster with under this share of the best one's evidence is dropped, unless it has this
/// many times `min_evidence`.
const MINOR_SHARE: f32 = 0.1;
const SURE_FACTOR: f32 = 3.0;

/// The matches of each reliable cluster of a sub-problem, from its first picture; strongest first.
pub fn correspondences(solution: &Solution, context: Context) -> Vec<Vec<Match>> {
    let usual = context.options.min_evidence;
    let links =
        solution.clusters.par_iter().filter_map(|cluster| from_view(cluster, solution.pictures[0], context));
    let mut links: Vec<_> = links.filter(|link| link.evidence >= usual).collect();
    links.sort_by(|a, b| b.evidence.total_cmp(&a.evidence));
    let best = links.first().map_or(0.0, |link| link.evidence);
    links.retain(|link| link.evidence >= (MINOR_SHARE * best).min(SURE_FACTOR * usual));
    links.into_iter().map(|link| link.matches.into_iter().filter(Match::is_firm).collect()).collect()
}

/// The copies in one scene, which is the last picture. Each solution is between a view and that scene, and
/// `objects` gives the object that each view shows. A copy's `set` is its view, which is also its frame.
pub fn recognise(objects: &[usize], solutions: &[&Solution], context: Context) -> Vec<GrownCopy> {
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
    let mut found: Vec<GrownCopy> = groups.par_iter().filter_map(|pieces| cut_out(pieces, context)).collect();
    found.sort_by_key(|copy| copy.print.set);
    found.chunk_by(|a, b| a.print.set == b.print.set).flat_map(|own| by_flavour(own, context)).collect()
}

/// The copies that one view found. Those of its own flavour are flavour 0.
fn by_flavour(copies: &[GrownCopy], context: Context) -> Vec<GrownCopy> {
    let picture = context.pictures[copies[0].print.set as usize];
    // The view has no ground beyond its rim, where the copies have.
    let inner = picture.visible_bounds().padded(-RIM * picture.visible_area().sqrt());
    // A flavour needs two copies that agree, so the view is listed twice.
    let own = Mapped { picture, warp: &Warp::identity(), shape: None };
    let mapped: Vec<Mapped> =
        [own; 2].into_iter().chain(copies.iter().map(|copy| copy.mapped(context))).collect();
    let of_flavour = |(group, flavour): (Vec<usize>, u64)| {
        group.into_iter().filter_map(move |k| Some(copies[k.checked_sub(2)?].clone().of_flavour(flavour)))
    };
    flavours(&Hull::of(inner.corners()), &mapped).into_iter().zip(0..).flat_map(of_flavour).collect()
}

/// The link of a cluster, if it is reliable, with its head in the picture `view`.
fn from_view(cluster: &Grown, view: usize, context: Context) -> Option<Link> {
    let link = Link::new(cluster.pictures, cluster.matches.clone())?;
    is_reliable(&link, context).then(|| if link.pictures[0] == view { link } else { link.reversed() })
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
    match nearest.filter(|&k| remoteness(k) <= PIECE_REACH) {
        _ if link.evidence < PIECE_EVIDENCE * context.options.min_evidence => {}
        Some(k) => groups[k].push(link),
        None => groups.push(vec![link]),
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

fn cut_out(pieces: &[Link], context: Context) -> Option<GrownCopy> {
    let cut = |link: &Link| {
        let mut claims = Claims::default();
        let set = Set { is_framed: true, ..Set::new(0, link, Copy::at_tail(link)?, &mut claims) };
        outline::shapes(&set, &claims, context).pop()?
    };
    let shapes: Vec<Shape> = pieces.par_iter().filter_map(cut).collect();
    let (main, picture) = (&pieces[0], pieces[0].pictures[1]);
    let bounds = Bounds::of(shapes.iter().flat_map(|shape| shape.bounds.corners()));
    let cover = |point| shapes.iter().map(|shape| shape.at(point)).fold(0.0, f32::max);
    let shape = match &shapes[..] {
        [only] => only.clone(),
        _ => Shape::new(bounds, shapes.first()?.cover.step, context.pictures[picture], cover)?,
    };
    let evidence = pieces.iter().map(|piece| piece.evidence).sum();
    let print = Print::new(
        0,
        Warp::fit(&main.matches)?,
        evidence,
        &main.matches,
        Origin { evidence, ..Origin::default() },
    );
    Some(GrownCopy { picture, shape, print: Print { set: main.pictures[0] as u64, elsewhere: 1, ..print } })
}
