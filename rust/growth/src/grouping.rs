//! Choosing seeds by agglomerative correspondence clustering.
//!
//! Between two unrelated pictures nearly every seed is false, and growing them all is the main
//! cost. Seeds that agree with others go first, and only the best of the rest are tried.

use objnet_geometry::RegionMatch;
use objnet_linkage::{ClusterOptions, Correspondence, Linkage, cluster_matches};
use objnet_watch::Watch;

/// Clusters merge up to this share of the picture's diagonal; refined seeds have exact frames.
const THRESHOLD: f32 = 0.012;
/// Lone seeds that are tried, since a hard view may have only one true seed.
const MAX_LONERS: usize = 12;

/// Which of `seeds`, given with their NCC, are worth growing; the likeliest first.
pub fn promising(
    seeds: &[(RegionMatch, f32)],
    diagonal: f32,
    same_picture: bool,
    watch: &Watch,
) -> Vec<usize> {
    let matches: Vec<_> = seeds.iter().map(|(regions, _)| Correspondence::of(regions, 0.0)).collect();
    let options = ClusterOptions {
        linkage: Linkage::ADAPTIVE,
        threshold: THRESHOLD * diagonal,
        min_size: 2,
        one_to_one: false,
        same_picture,
    };
    let labels = cluster_matches(&matches, options, watch);
    let mut order: Vec<usize> = (0..seeds.len()).collect();
    let rank = |k: usize| labels[k].unwrap_or(usize::MAX);
    order.sort_by(|&a, &b| rank(a).cmp(&rank(b)).then(seeds[b].1.total_cmp(&seeds[a].1)));
    order.truncate(labels.iter().flatten().count() + MAX_LONERS);
    order
}
