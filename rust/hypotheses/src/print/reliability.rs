//! The reliability filter: which clusters are links between two identical objects.

use objnet_appearance::clashing;
use objnet_geometry::Bounds;
use objnet_growth::Grown;
use objnet_imaging::to_opponent;
use rayon::prelude::*;

use super::link::{EndIndex, Link, evidence, is_shift};
use super::periods::periods;
use crate::Context;

/// A link with this share of a founder's evidence is kept, to add a copy to a known set.
const JOINING_EVIDENCE: f32 = 0.08;

/// Two objects share no place, so a link's ends overlap by less than this, along their rims.
const MAX_SELF_OVERLAP: f32 = 0.25;
/// A design is recoloured when this share of its inner matches clash.
const MAX_CLASHING: f32 = 0.2;
/// Matches nearer than this many radii to the hull may take in background, whose colour differs.
const RIM: f32 = 0.8;
/// The most links over one place.
const MAX_DEPTH: usize = 8;

/// The reliable links in the clusters. A row that matches itself is one too, and so is each of its periods.
pub fn reliable_links(clusters: &[&Grown], context: Context) -> Vec<Link> {
    let promising = clusters
        .par_iter()
        .filter(|cluster| evidence(&cluster.matches) >= JOINING_EVIDENCE * context.options.min_evidence);
    let links = promising.filter_map(|cluster| Link::new(cluster.pictures, cluster.matches.clone()));
    let joins_two = |link: &Link| {
        link.pictures[0] != link.pictures[1] || link.ends[0].covers(&link.ends[1]) <= MAX_SELF_OVERLAP
    };
    let (mut links, mut rows): (Vec<Link>, Vec<Link>) =
        links.filter(|link| is_reliable(link, context)).partition(joins_two);
    rows.retain(|row| is_shift(&row.matches));
    links.extend(periods(&mut rows));
    links.extend(rows.into_iter().map(|row| Link { is_composite: true, ..row }));
    links
}

/// Whether a link passes the paper's tests of area and variance, has some evidence, and is of one colour.
pub fn is_reliable(link: &Link, context: Context) -> bool {
    link.evidence >= JOINING_EVIDENCE * context.options.min_evidence
        && link.is_large_and_varied(context)
        && !is_recoloured(link)
}

fn is_recoloured(link: &Link) -> bool {
    let heads = &link.ends[0];
    let inner = link.matches.iter().filter(|member| heads.hull.depth(member.head()) >= RIM * heads.radius);
    clashing(&Vec::from_iter(inner.map(|member| member.colours.map(to_opponent)))) > MAX_CLASHING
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
            let near = index.near(link.pictures[end], Bounds::around(middle, 0.0));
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
