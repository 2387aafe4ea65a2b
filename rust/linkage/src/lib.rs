//! Agglomerative clustering over a sparse set of distances, and with it agglomerative
//! correspondence clustering (Cho, Lee and Lee, ICCV 2009).

mod acc;
mod agglomerate;
mod conflicts;
mod correspondence;
mod forest;
mod frames;
mod neighbours;

pub use acc::{ClusterOptions, cluster_matches};
pub use agglomerate::{Linkage, agglomerate};
pub use correspondence::Correspondence;
pub use forest::Forest;

/// The distance between two items.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Edge {
    /// The two items.
    pub items: [usize; 2],
    /// Not NaN.
    pub distance: f64,
}

/// One step of an agglomeration.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Merge {
    /// The clusters joined, the lower first. Of `n` items, step `k` makes cluster `n + k`.
    pub clusters: [usize; 2],
    /// The linkage between them.
    pub height: f64,
    /// Items in their union.
    pub size: usize,
}

/// A merge history.
#[derive(Clone, Debug)]
pub struct Dendrogram {
    /// The number of items.
    pub items: usize,
    /// The steps, in order; up to `items - 1`. Under partial linkage their heights need not rise.
    pub merges: Vec<Merge>,
}

impl Dendrogram {
    /// The clusters that stand before the first merge above `threshold`.
    pub fn cut(&self, threshold: f64) -> Forest {
        let mut forest = Forest::new(self.items);
        let mut any_item: Vec<usize> = (0..self.items).collect();
        for merge in self.merges.iter().take_while(|merge| merge.height <= threshold) {
            let [a, b] = merge.clusters.map(|cluster| any_item[cluster]);
            forest.join(a, b);
            any_item.push(a);
        }
        forest
    }
}
