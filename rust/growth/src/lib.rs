//! Multi-layer match growing (Cho, Shin and Lee, CVPR 2010).
//!
//! Each seed match founds a cluster with an expansion layer of its own. Clusters expand over their
//! layers, contest identical matches and merge, for as long as that lowers the energy. What is left
//! are dense correspondences between pairs of regions. `docs/method.md` lists the departures.

mod energy;
mod expansion;
mod gap;
mod grouping;
mod merge;
mod options;
mod proposal;
mod registry;
mod seeds;
mod solution;
mod state;
mod subproblem;

pub use energy::Cluster;
pub use expansion::{Expansion, Territory};
pub use gap::MAX_SHIFT_TWIST;
pub use merge::merge;
pub use options::GrowthOptions;
pub use proposal::{Match, Views};
pub use seeds::{Features, Seed};
pub use solution::{Grown, Solution};
pub use subproblem::{Picture, grow};
