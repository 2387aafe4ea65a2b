//! Splitting a collection's clusters into parts that can be assembled apart.
//!
//! This needs no pixels, and each part then loads only its own pictures.

use objnet_growth::{Grown, Solution};
use objnet_linkage::Forest;
use rustc_hash::FxHashSet;

use super::family::overlaps;
use super::link::{EndIndex, Link, evidence};

/// In a collection, weaker clusters are dropped: among so many, they are nearly all chance.
const MIN_EVIDENCE: f32 = 10.0;
/// Links that share this much of the smaller region belong together.
const MIN_OVERLAP: f32 = 0.4;
/// But a shared word or letter would so bind every object to another. To join two parts, a link
/// needs this share of the best evidence in the weaker one, or else this much.
const BINDING_SHARE: f32 = 0.4;
const SURE_BINDING: f32 = 60.0;

/// The numbers of the clusters that count in a collection.
pub fn notable_clusters(solution: &Solution) -> Vec<usize> {
    (0..solution.clusters.len())
        .filter(|&k| evidence(&solution.clusters[k].matches) >= MIN_EVIDENCE)
        .collect()
}

/// Where the clusters of one solution lie, each after its number. It is far smaller than the solution.
pub struct Ends(Vec<(usize, Link)>);

impl Ends {
    /// Those of `solution`.
    pub fn of(solution: &Solution) -> Self {
        let ends = |(number, cluster): (usize, &Grown)| {
            let link = Link::new(cluster.pictures, cluster.matches.clone(), Vec::new())?;
            Some((number, Link { matches: Vec::new(), ..link }))
        };
        Self(solution.clusters.iter().enumerate().filter_map(ends).collect())
    }
}

/// The clusters of each part, each as its solution and its number there.
pub fn independent_parts(solutions: Vec<Ends>) -> Vec<Vec<[usize; 2]>> {
    let placed =
        |(number, ends): (usize, Ends)| ends.0.into_iter().map(move |(own, link)| ([number, own], link));
    let (places, links): (Vec<_>, Vec<Link>) = solutions.into_iter().enumerate().flat_map(placed).unzip();
    let pictures = links.iter().flat_map(|link| link.pictures).max().map_or(0, |last| last + 1);
    let edges = overlaps(&links, &EndIndex::new(&links, pictures), MIN_OVERLAP);
    let evidence: Vec<f32> = links.iter().map(|link| link.evidence).collect();
    let parts = bind(edges.iter().map(|edge| edge.items), &evidence);
    parts.into_iter().map(|part| part.into_iter().map(|link| places[link]).collect()).collect()
}

/// Joins the two links of each pair, strongest pair first. A link that cannot is in no part.
fn bind(pairs: impl Iterator<Item = [usize; 2]>, evidence: &[f32]) -> Vec<Vec<usize>> {
    let weaker_first = |[a, b]: [usize; 2]| if evidence[a] <= evidence[b] { [a, b] } else { [b, a] };
    let mut pairs: Vec<[usize; 2]> = pairs.map(weaker_first).collect();
    pairs.sort_by(|a, b| evidence[b[0]].total_cmp(&evidence[a[0]]));
    let (mut parts, mut best) = (Forest::new(evidence.len()), evidence.to_vec());
    let mut strays = FxHashSet::default();
    for pair in pairs {
        let [a, b] = pair.map(|link| parts.root(link));
        if a == b || pair.iter().any(|link| strays.contains(link)) {
            continue;
        }
        if evidence[pair[0]] >= SURE_BINDING.min(BINDING_SHARE * best[a].min(best[b])) {
            parts.join(a, b);
            best[parts.root(a)] = best[a].max(best[b]);
        } else {
            strays.insert(pair[0]);
        }
    }
    let mut groups = parts.groups();
    groups.iter_mut().for_each(|group| group.retain(|link| !strays.contains(link)));
    groups
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_weak_link_may_join_one_strong_part_but_not_two() {
        let parts = bind([[0, 1], [1, 2], [2, 3], [3, 4]].into_iter(), &[300.0, 15.0, 200.0, 70.0, 12.0]);
        assert_eq!(parts, [vec![0], vec![2, 3, 4]]);
    }
}
