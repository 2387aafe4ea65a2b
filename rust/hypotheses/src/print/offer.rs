//! Grown sets, cut out and parted into their flavours.

use objnet_appearance::flavours;
use objnet_linkage::Forest;
use objnet_things::Shape;
use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::claims::Claims;
use super::founding::found_sets;
use super::hints::Hints;
use super::link::{Link, link_score};
use super::set::{Copy, Set};
use super::{Correspondence, GrownCopy, GrownSet, Print};
use crate::{Context, outline};

/// The sets of whole objects, and then those that repeat inside them.
pub fn sets(hints: &Hints, context: Context) -> Vec<GrownSet> {
    let whole = found_sets(hints.links.iter(), hints, context);
    let is_inner = |link: &&Link| whole.1.holders(link).is_some_and(|[head, tail]| head == tail);
    let inner = found_sets(hints.links.iter().filter(is_inner), hints, context);
    [whole, inner].par_iter().flat_map(|(sets, claims)| offer(sets, claims, hints, context)).collect()
}

fn offer(sets: &[Set], claims: &Claims, hints: &Hints, context: Context) -> Vec<GrownSet> {
    let mut grown = vec![Vec::new(); sets.len()];
    for link in &hints.links {
        if let Some([head, tail]) = claims.holders(link)
            && head.set == tail.set
            && head != tail
        {
            grown[head.set as usize].push(([head.copy as usize, tail.copy as usize], link));
        }
    }
    context.watch.plan(sets.len());
    let offer = |(set, grown): (&Set, Vec<_>)| {
        let shapes = outline::shapes(set, claims, context);
        context.watch.advance(1);
        let copy = |(number, shape): (usize, Option<Shape>)| {
            let Copy { picture, warp, evidence, matches, place } = &set.copies[number];
            let print = Print::new(number, warp.clone(), *evidence, matches, set.origin);
            Some(GrownCopy {
                picture: *picture,
                shape: shape.filter(|shape| shape.size() > place.radius)?,
                print,
            })
        };
        let mut copies: Vec<GrownCopy> = shapes.into_iter().enumerate().filter_map(copy).collect();
        copies.sort_by(|a, b| b.print.evidence.total_cmp(&a.print.evidence));
        let (links, mapped) =
            (correspondences(set, &grown), Vec::from_iter(copies.iter().map(|copy| copy.mapped(context))));
        let of_flavour = |(group, flavour): (Vec<usize>, u64)| GrownSet {
            copies: group.into_iter().map(|k| copies[k].clone().of_flavour(flavour)).collect(),
            links: links.clone(),
        };
        Vec::from_iter(flavours(&set.copies[0].place.hull, &mapped).into_iter().zip(0..).map(of_flavour))
    };
    sets.par_iter().zip(grown).with_max_len(1).flat_map_iter(offer).collect()
}

/// The `grown` links, strongest first, and the matches from the frame to each copy that has none.
fn correspondences(set: &Set, grown: &[([usize; 2], &Link)]) -> Vec<Correspondence> {
    let (mut joined, mut pairs) = (Forest::new(set.copies.len()), FxHashSet::default());
    let mut found = Vec::new();
    for &([head, tail], link) in grown {
        if pairs.insert((head.min(tail), head.max(tail))) {
            joined.join(head, tail);
            let (score, matches) = (link_score(link.evidence), link.matches[..].into());
            found.push(Correspondence { instances: [head, tail], score, matches });
        }
    }
    for (number, copy) in set.copies.iter().enumerate() {
        if joined.root(0) != joined.root(number) {
            joined.join(0, number);
            let (score, matches) = (link_score(copy.evidence), copy.matches[..].into());
            found.push(Correspondence { instances: [0, number], score, matches });
        }
    }
    found
}
