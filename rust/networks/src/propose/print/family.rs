//! The paper's networking step: single linkage on the overlap of links.
//!
//! Two links are as similar as the share of the smaller region that they have in common. That
//! chains a logo to its pack and so one product to another, which is why a family only nominates
//! copies: each is then verified against its set.

use objnet_linkage::{Edge, Forest, Linkage, agglomerate};
use objnet_watch::Watch;
use rayon::prelude::*;

use super::link::{End, EndIndex, Link};

/// The most links over one place.
const MAX_DEPTH: usize = 8;

/// The links, by family.
pub fn families(links: &[Link], index: &EndIndex, min_overlap: f32, watch: &Watch) -> Forest {
    let edges = overlaps(links, index, min_overlap);
    let limit = f64::from(1.0 - min_overlap);
    agglomerate(links.len(), &edges, Linkage::SINGLE, f64::INFINITY, limit, watch).cut(limit)
}

/// Every two links that overlap by at least `min_overlap`, at a distance of one less that overlap.
pub fn overlaps(links: &[Link], index: &EndIndex, min_overlap: f32) -> Vec<Edge> {
    let limit = f64::from(1.0 - min_overlap);
    let edge = |[ours, theirs]: [End; 2]| {
        let (a, b) = (&links[ours.0].ends[ours.1], &links[theirs.0].ends[theirs.1]);
        Edge { items: [ours.0, theirs.0], distance: f64::from(1.0 - a.overlap(b)) }
    };
    let mut edges: Vec<Edge> =
        index.meetings(links).map(edge).filter(|edge| edge.distance <= limit).collect();
    edges.sort_by(|a, b| a.items.cmp(&b.items).then(a.distance.total_cmp(&b.distance)));
    edges.dedup_by_key(|edge| edge.items);
    edges
}

/// Without the links whose ends both lie under `MAX_DEPTH` stronger ones. A texture matches itself
/// at every shift, and relating all those links to each other would cost their number squared.
pub fn thinned(links: Vec<Link>, pictures: usize) -> Vec<Link> {
    let mut order: Vec<usize> = (0..links.len()).collect();
    order.sort_by(|&a, &b| links[b].evidence.total_cmp(&links[a].evidence));
    let mut index = EndIndex::new(&[], pictures);
    let mut is_kept = vec![false; links.len()];
    for number in order {
        let link = &links[number];
        let is_buried = |end: usize| {
            let middle = link.ends[end].centroid();
            let near = index.near(link.pictures[end], objnet_geometry::Bounds::around(middle, 0.0));
            near.into_iter()
                .filter(|&(other, side)| links[other].ends[side].spans(middle))
                .nth(MAX_DEPTH)
                .is_some()
        };
        if !(is_buried(0) && is_buried(1)) {
            is_kept[number] = true;
            index.insert(number, link);
        }
    }
    links.into_iter().zip(is_kept).filter(|(_, is_kept)| *is_kept).map(|(link, _)| link).collect()
}
