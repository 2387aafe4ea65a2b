//! The paper's networking step: single linkage on the overlap of links.
//!
//! Two links are as similar as the share of the smaller region that they have in common. That
//! chains a logo to its pack and so one product to another, which is why a family only nominates
//! copies: each is then verified against its set.

use objnet_growth::{Grown, Solution};
use objnet_linkage::{Edge, Forest, Linkage, agglomerate};
use objnet_watch::Watch;
use rayon::prelude::*;

use crate::link::{End, EndIndex, Link, evidence};

/// In a collection, weaker clusters are dropped: among so many, chance would bind every object to another.
const MIN_BINDING: f32 = 10.0;
/// Links that share this much of the smaller region are assembled together.
const PART_OVERLAP: f32 = 0.4;

/// The links, by family.
pub fn families(links: &[Link], index: &EndIndex, min_overlap: f32, watch: &Watch) -> Forest {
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
    agglomerate(links.len(), &edges, Linkage::SINGLE, f64::INFINITY, limit, watch).cut(limit)
}

/// Clusters that can be assembled apart from the rest, each as its solution and its number there.
///
/// This needs no pixels, so a collection is split by it, and each part loads only its own pictures.
pub fn independent_parts(solutions: &[&Solution], watch: &Watch) -> Vec<Vec<[usize; 2]>> {
    let links_of = |(number, solution): (usize, &&Solution)| {
        let link = |(own, cluster): (usize, &Grown)| {
            let link = (evidence(&cluster.matches) >= MIN_BINDING)
                .then(|| Link::new(cluster.pictures, cluster.matches.clone(), Vec::new()))??;
            // Only the ends are compared, and all the matches of a collection would take much memory.
            Some(([number, own], Link { matches: Vec::new(), ..link }))
        };
        solution.clusters.iter().enumerate().filter_map(link).collect::<Vec<_>>()
    };
    let (places, links): (Vec<_>, Vec<_>) = solutions.par_iter().enumerate().flat_map_iter(links_of).unzip();
    let pictures = solutions.iter().flat_map(|solution| solution.pictures).max().map_or(0, |last| last + 1);
    let groups = families(&links, &EndIndex::new(&links, pictures), PART_OVERLAP, watch).groups();
    groups.into_iter().map(|group| group.into_iter().map(|link| places[link]).collect()).collect()
}
