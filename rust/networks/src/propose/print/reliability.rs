//! The reliability filter: which clusters are links between two identical objects.

use objnet_growth::Grown;
use objnet_imaging::to_opponent;
use rayon::prelude::*;

use super::link::{Link, evidence};
use super::symmetry::is_symmetry;
use super::{periods, rails};
use crate::Context;
use crate::judge::light::clashing;

/// A link with this share of a founder's evidence is kept, to add a copy to a known set.
pub const JOINING_EVIDENCE: f32 = 0.08;

/// A design is recoloured when this share of its inner matches clash.
const MAX_CLASHING: f32 = 0.2;
/// Matches nearer than this many radii to the hull may take in background, whose colour differs.
const RIM: f32 = 0.8;

/// The reliable links in the clusters: for each, one, or one for each period of a row, or none.
pub fn reliable_links(clusters: &[&Grown], context: Context) -> Vec<Link> {
    let promising = clusters
        .par_iter()
        .filter(|cluster| evidence(&cluster.matches) >= JOINING_EVIDENCE * context.options.min_evidence);
    let links =
        promising.filter_map(|cluster| Link::new(cluster.pictures, cluster.matches.clone(), Vec::new()));
    let shelves: Vec<Link> = links.flat_map_iter(|link| rails::cut(link, context)).collect();
    let live = periods::essential(shelves).into_par_iter().filter(|_| !context.watch.is_cancelled());
    let joins_two = |link: &Link| !link.is_within_a_picture() || !is_symmetry(link);
    live.flat_map_iter(|shelf| periods::cut(shelf, context))
        .filter(|link| is_reliable(link, context) && joins_two(link))
        .collect()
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
