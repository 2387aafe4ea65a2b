//! One agglomerative engine for every linkage.
//!
//! With `n = |A| |B|` cross distances, every linkage but the complete one is the mean of the `k`
//! smallest: `k = 1` is single, `k = n` average, and `k = min(n, max(k_AP, ⌈r_AP n⌉))` adaptive
//! partial linkage. The last is not reducible, which rules out nearest-neighbour chains and
//! Lance-Williams updates. So each adjacent pair of clusters keeps its sorted cross distances, and
//! a heap gives the closest pair. A merge costs time in proportion to the distances that leave it.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use objnet_watch::Watch;
use rustc_hash::FxHashMap;

use crate::{Dendrogram, Edge, Merge};

/// How far apart two clusters are.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Linkage {
    /// The greatest cross distance.
    Complete,
    /// The mean of the smallest cross distances.
    Partial {
        /// `k_AP`: how many, at least.
        supporters: usize,
        /// `r_AP`: what share of them all, at least.
        share: f64,
    },
}

impl Linkage {
    /// The least cross distance.
    pub const SINGLE: Self = Self::Partial { supporters: 1, share: 0.0 };

    /// The mean cross distance.
    pub const AVERAGE: Self = Self::Partial { supporters: 1, share: 1.0 };

    /// Adaptive partial linkage, with the published parameters.
    pub const ADAPTIVE: Self = Self::Partial { supporters: 10, share: 0.05 };

    /// Between clusters with `pairs` cross distances, of which all but `sorted` are `far`.
    pub(crate) fn height(self, sorted: &[f64], pairs: usize, far: f64) -> f64 {
        let Self::Partial { supporters, share } = self else {
            return if sorted.len() < pairs { far } else { sorted[pairs - 1] };
        };
        let count = supporters.max((share * pairs as f64).ceil() as usize).clamp(1, pairs);
        let unlisted = if count > sorted.len() { (count - sorted.len()) as f64 * far } else { 0.0 };
        (sorted.iter().take(count).sum::<f64>() + unlisted) / count as f64
    }

    /// The most cross distances that any later merge could need.
    fn memory(self) -> usize {
        match self {
            Self::Partial { supporters, share: 0.0 } => supporters.max(1),
            _ => usize::MAX,
        }
    }
}

/// Merges the items `0..items` for as long as the closest clusters are within `stop`.
///
/// `edges` lists each pair at most once, with a distance from 0 to `far`; the other pairs are at
/// `far`, and never start a merge. Ties go to the pair with the lowest cluster numbers.
pub fn agglomerate(
    items: usize,
    edges: &[Edge],
    linkage: Linkage,
    far: f64,
    stop: f64,
    watch: &Watch,
) -> Dendrogram {
    let mut graph = Graph::new(items, edges);
    let offer = |graph: &Graph, slots: [usize; 2], list: usize| {
        let [a, b] = slots.map(|slot| &graph.clusters[slot]);
        let height = linkage.height(&graph.lists[list], a.size * b.size, far);
        // The bits of a float that is not negative sort as it does.
        let key = (height.abs().to_bits(), a.number.min(b.number), a.number.max(b.number));
        (height <= stop && height.is_finite()).then_some(Reverse(key))
    };
    let mut heap: BinaryHeap<_> =
        edges.iter().zip(0..).filter_map(|(edge, list)| offer(&graph, edge.items, list)).collect();
    let mut merges = Vec::new();
    while let Some(Reverse((height, first, second))) = heap.pop().filter(|_| !watch.is_cancelled()) {
        let Some(slot) = graph.join([first, second], linkage.memory()) else { continue };
        let merged = &graph.clusters[slot];
        merges.push(Merge { clusters: [first, second], height: f64::from_bits(height), size: merged.size });
        heap.extend(merged.adjacent.iter().filter_map(|(&other, &list)| offer(&graph, [slot, other], list)));
    }
    Dendrogram { items, merges }
}

#[derive(Default)]
struct Cluster {
    number: usize,
    size: usize,
    /// For the slot of each adjacent cluster, the list that the two share.
    adjacent: FxHashMap<usize, usize>,
}

/// A union takes over the slot of one of its parts, so that most neighbours need no update.
struct Graph {
    clusters: Vec<Cluster>,
    /// The slot of each cluster number; `None` once it has merged.
    slots: Vec<Option<usize>>,
    lists: Vec<Vec<f64>>,
}

impl Graph {
    fn new(items: usize, edges: &[Edge]) -> Self {
        let mut clusters: Vec<_> =
            (0..items).map(|number| Cluster { number, size: 1, ..Cluster::default() }).collect();
        for (list, &Edge { items: [a, b], .. }) in edges.iter().enumerate() {
            clusters[a].adjacent.insert(b, list);
            clusters[b].adjacent.insert(a, list);
        }
        let lists = edges.iter().map(|edge| vec![edge.distance]).collect();
        Self { clusters, slots: (0..items).map(Some).collect(), lists }
    }

    /// Returns the union's slot, or `None` if either cluster has merged already.
    fn join(&mut self, numbers: [usize; 2], memory: usize) -> Option<usize> {
        let mut slots = [self.slots[numbers[0]]?, self.slots[numbers[1]]?];
        slots.sort_by_key(|&slot| self.clusters[slot].adjacent.len());
        let [gone, kept] = slots;
        let absorbed = std::mem::take(&mut self.clusters[gone]);
        for (other, list) in absorbed.adjacent {
            self.clusters[other].adjacent.remove(&gone);
            let moved = std::mem::take(&mut self.lists[list]);
            if other != kept {
                let shared = *self.clusters[kept].adjacent.entry(other).or_insert(list);
                self.clusters[other].adjacent.insert(kept, shared);
                merge_sorted(&mut self.lists[shared], moved);
                self.lists[shared].truncate(memory);
            }
        }
        self.clusters[kept].size += absorbed.size;
        self.clusters[kept].number = self.slots.len();
        numbers.into_iter().for_each(|number| self.slots[number] = None);
        self.slots.push(Some(kept));
        Some(kept)
    }
}

/// Merges the shorter list into the longer, from the back and in place.
fn merge_sorted(list: &mut Vec<f64>, mut other: Vec<f64>) {
    if list.len() < other.len() {
        std::mem::swap(list, &mut other);
    }
    let mut end = list.len();
    list.resize(end + other.len(), 0.0);
    for (before, &value) in other.iter().enumerate().rev() {
        let place = list[..end].partition_point(|&entry| entry <= value);
        list.copy_within(place..end, place + before + 1);
        list[place + before] = value;
        end = place;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_chain_joins_and_an_unlisted_item_stays_alone() {
        let edges =
            [(0, 3, 2.0), (3, 1, 1.0), (0, 1, 2.0)].map(|(a, b, distance)| Edge { items: [a, b], distance });
        let tree = agglomerate(4, &edges, Linkage::SINGLE, f64::INFINITY, f64::INFINITY, &Watch::default());
        assert_eq!(tree.merges[1], Merge { clusters: [0, 4], height: 2.0, size: 3 });
        assert_eq!(tree.cut(1.5).labels(), [0, 1, 2, 1]);
        assert_eq!(tree.cut(9.0).groups(), [vec![0, 1, 3], vec![2]]);
    }
}
