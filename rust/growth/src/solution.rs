//! What growing leaves behind.

use crate::{Match, Seed};

/// A grown cluster.
#[derive(Clone, Debug, serde::Deserialize, serde::Serialize)]
pub struct Grown {
    /// The pictures of its heads and of its tails.
    pub pictures: [usize; 2],
    /// Its members.
    pub matches: Vec<Match>,
    /// Its running energy at convergence.
    pub energy: f64,
}

/// The outcome of one sub-problem.
#[derive(Clone, Debug, serde::Deserialize, serde::Serialize)]
pub struct Solution {
    /// The pictures of the seeds' heads and tails.
    pub pictures: [usize; 2],
    /// Every seed, grown or not: the search for missed copies goes back to them.
    pub seeds: Vec<Seed>,
    /// The clusters at convergence.
    pub clusters: Vec<Grown>,
}

impl Solution {
    /// This solution with its pictures numbered `pictures`, and only the `clusters` given.
    pub fn restricted(&self, pictures: [usize; 2], clusters: &[usize]) -> Self {
        let renumbered = |cluster: &Grown| Grown {
            pictures: cluster.pictures.map(|old| pictures[usize::from(old != self.pictures[0])]),
            ..cluster.clone()
        };
        let clusters =
            clusters.iter().filter_map(|&number| self.clusters.get(number)).map(renumbered).collect();
        Self { pictures, seeds: self.seeds.clone(), clusters }
    }
}
