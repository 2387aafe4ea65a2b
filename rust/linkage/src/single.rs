//! Single linkage: two clusters are as far apart as their closest items.
//!
//! Its merges are the edges of a minimum spanning forest in rising order, which Kruskal's
//! algorithm finds in O(e log e).

use crate::{Dendrogram, Edge, Forest, Merge};

/// Clusters the items `0..items`. Ties go to the edge listed first.
pub fn single_linkage(items: usize, mut edges: Vec<Edge>) -> Dendrogram {
    edges.sort_by(|a, b| a.distance.total_cmp(&b.distance));
    let mut forest = Forest::new(items);
    let mut cluster_of_root: Vec<usize> = (0..items).collect();
    let mut merges = Vec::new();
    for Edge { items: [a, b], distance } in edges {
        let [first, second] = [a, b].map(|item| cluster_of_root[forest.root(item)]);
        if first != second {
            forest.join(a, b);
            cluster_of_root[forest.root(a)] = items + merges.len();
            let clusters = [first.min(second), first.max(second)];
            merges.push(Merge { clusters, height: distance, size: forest.size(a) });
        }
    }
    Dendrogram { items, merges }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_chain_joins_and_an_unlisted_item_stays_alone() {
        let edge = |a, b, distance| Edge { items: [a, b], distance };
        let tree = single_linkage(4, vec![edge(0, 3, 2.0), edge(3, 1, 1.0), edge(0, 1, 2.0)]);
        assert_eq!(tree.merges[1], Merge { clusters: [0, 4], height: 2.0, size: 3 });
        assert_eq!(tree.cut(1.5).labels(), [0, 1, 2, 1]);
        assert_eq!(tree.cut(9.0).groups(), [vec![0, 1, 3], vec![2]]);
    }
}
