//! The paper's networking step: single linkage on the overlap of links.
//!
//! Two links are as similar as the share of the smaller region that they have in common. That
//! chains a logo to its pack and so one product to another, which is why a family only nominates
//! copies: each is then verified against its set.

use objnet_linkage::{Edge, Forest, Linkage, agglomerate};
use objnet_watch::Watch;
use rayon::prelude::*;

use crate::link::{End, EndIndex, Link};

/// The links, by family.
pub fn families(links: &[Link], index: &EndIndex, min_overlap: f32, watch: &Watch) -> Forest {
    let (edges, limit) = (overlaps(links, index, min_overlap), f64::from(1.0 - min_overlap));
    agglomerate(links.len(), &edges, Linkage::SINGLE, f64::INFINITY, limit, watch).cut(limit)
}

/// Every two links that overlap by at least `min_overlap`, at a distance of one less that overlap.
pub fn overlaps(links: &[Link], index: &EndIndex, min_overlap: f32) -> Vec<Edge> {
    let limit = f64::from(1.0 - min_overlap);
    let edge = |[ours, theirs]: [End; 2]| {
        let (a, b) = (&links[ours.0].ends[ours.1], &links[theirs.0].ends[theirs.1]);
        let overlap = if a.area < b.area { b.covers(a) } else { a.covers(b) };
        Edge { items: [ours.0, theirs.0], distance: f64::from(1.0 - overlap) }
    };
    let mut edges: Vec<Edge> =
        index.meetings(links).map(edge).filter(|edge| edge.distance <= limit).collect();
    edges.sort_by(|a, b| a.items.cmp(&b.items).then(a.distance.total_cmp(&b.distance)));
    edges.dedup_by_key(|edge| edge.items);
    edges
}
