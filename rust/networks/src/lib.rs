//! From grown clusters to networks of identical objects.
//!
//! 1. Clusters become links between two objects: rows are cut into periods, unreliable links are
//!    dropped, and links between groups or whole scenes are set aside.
//! 2. Single linkage joins overlapping links into families.
//! 3. The strongest link not yet explained founds a set. Its head is the set's frame, and every
//!    other copy that its family or a seed points to is grown from there and verified.
//! 4. The copies of a set are compared pixel by pixel in that frame, and cut out.

mod canvas;
mod chance;
mod claims;
mod composite;
mod crowd;
mod evidence;
mod extent;
mod family;
mod footprint;
mod hints;
mod layer;
mod link;
mod mask;
mod mincut;
mod network;
mod partition;
mod periodicity;
mod periods;
mod rails;
mod recognition;
mod reliability;
mod scene;
mod search;
mod segment;
mod set;
mod stack;
mod sweep;
mod symmetry;
mod texture;
mod variant;
mod warp;

use objnet_growth::{GrowthOptions, Match, Solution};
use objnet_imaging::Pyramid;
use objnet_watch::Watch;
use rayon::prelude::*;

pub use mask::Mask;
pub use network::{Correspondence, Instance, Network};
pub use partition::{independent_parts, notable_clusters};
pub use recognition::{Sighting, recognise};
pub use warp::Warp;

/// What makes a link reliable, and when links join. The defaults are in Python's `Parameters`.
#[derive(Clone, Copy, Debug)]
pub struct NetworkOptions {
    /// For growing each copy from its set's frame.
    pub growth: GrowthOptions,
    /// The least evidence against chance for a link that founds a set.
    pub min_evidence: f32,
    /// The least share of its picture that the smaller end of a link covers.
    pub min_area: f32,
    /// The least mean variance of a link's patches, with intensity from 0 to 1.
    pub min_variance: f32,
    /// Links join a family where they share this much of the smaller region.
    pub min_overlap: f32,
}

/// What was found.
#[derive(Clone, Debug, Default)]
pub struct Assembly {
    /// Best first.
    pub networks: Vec<Network>,
    /// Pairs of pictures that show the same scene, each pair once.
    pub scenes: Vec<[usize; 2]>,
}

/// What every step of assembly reads.
#[derive(Clone, Copy)]
pub(crate) struct Context<'a> {
    pictures: &'a [&'a Pyramid],
    options: NetworkOptions,
    watch: &'a Watch,
}

/// The matches of each reliable cluster of a sub-problem, from its first picture; strongest first.
pub fn correspondences(
    pictures: &[&Pyramid],
    solution: &Solution,
    options: NetworkOptions,
    watch: &Watch,
) -> Vec<Vec<Match>> {
    let context = Context { pictures, options, watch };
    let links = solution
        .clusters
        .par_iter()
        .filter_map(|cluster| recognition::from_view(cluster, solution.pictures[0], context));
    let mut links: Vec<_> = links.filter(|link| link.evidence >= options.min_evidence).collect();
    links.sort_by(|a, b| b.evidence.total_cmp(&a.evidence));
    links.into_iter().map(|link| link.matches.into_iter().filter(Match::is_firm).collect()).collect()
}

/// Turns the sub-problems' solutions into networks.
pub fn assemble(
    pictures: &[&Pyramid],
    solutions: &[&Solution],
    options: NetworkOptions,
    watch: &Watch,
) -> Assembly {
    let context = Context { pictures, options, watch };
    let clusters: Vec<_> = solutions.iter().flat_map(|solution| &solution.clusters).collect();
    let links = reliability::reliable_links(&clusters, context);
    let mut links = composite::resolve(links, context);
    let scenes = scene::set_aside(&mut links, context);
    let pool = hints::Pool::new(links, &scenes, solutions, context);
    let networks = network::build(&pool, context);
    Assembly { networks, scenes }
}
