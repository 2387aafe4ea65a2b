//! From pictures and grown clusters to networks of identical objects: many proposers, one judge.
//!
//! | Step | Folder | Does |
//! |---|---|---|
//! | Propose | `propose` | Gives candidate sets: from grown links, closed outlines or an example |
//! | Complete | `complete` | Builds a candidate's template, and looks for it everywhere |
//! | Judge | `judge` | Scores every candidate in one unit, and chooses those that explain most |
//! | Cut out | `cut` | Masks, maps and lattices |
//!
//! `discover` is `propose_grown` on each group of pictures, `propose_outlined` and `decide` on each
//! picture, and `join`.
//! `docs/method.md` has the glossary.

mod candidate;
mod complete;
mod cut;
#[cfg(test)]
mod drawn;
mod find;
mod gather;
mod join;
mod judge;
mod network;
mod propose;
mod survey;

use objnet_growth::{GrowthOptions, Match, Solution};
use objnet_imaging::Pyramid;
use objnet_watch::Watch;
use rayon::prelude::*;

pub use candidate::Candidate;
pub use complete::Proposal;
pub use cut::mask::Mask;
pub use cut::verdict::{Rejection, Verdict};
pub use cut::warp::Warp;
pub use find::{Sighting, find};
pub use join::join;
pub use judge::Reason;
pub use network::{Basis, Correspondence, Instance, Network};
pub use propose::example::{Example, box_at};
pub use propose::print::GrownSet;
pub use propose::print::partition::{independent_parts, notable_clusters};
use survey::Survey;

/// What makes a link reliable, and when links join. The defaults are in Python's `Parameters`.
#[derive(Clone, Copy, Debug)]
pub struct NetworkOptions {
    /// For growing each copy from its set's frame.
    pub growth: GrowthOptions,
    /// Whether sets are proposed and judged; else they are the paper's, by single linkage.
    pub judged: bool,
    /// The least strength of a set; 1 is just beyond chance.
    pub bar: f32,
    /// The least evidence against chance for a link that founds a set.
    pub min_evidence: f32,
    /// The least share of its picture that the smaller end of a link covers.
    pub min_area: f32,
    /// The least mean variance of a link's patches, with intensity from 0 to 1.
    pub min_variance: f32,
    /// Links join a family where they share this much of the smaller region.
    pub min_overlap: f32,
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
        .filter_map(|cluster| propose::print::recognition::from_view(cluster, solution.pictures[0], context));
    let mut links: Vec<_> = links.filter(|link| link.evidence >= options.min_evidence).collect();
    links.sort_by(|a, b| b.evidence.total_cmp(&a.evidence));
    links.into_iter().map(|link| link.matches.into_iter().filter(Match::is_firm).collect()).collect()
}

/// The sets that the sub-problems' solutions propose, and the pairs of pictures that show one scene.
pub fn propose_grown(
    pictures: &[&Pyramid],
    solutions: &[&Solution],
    options: NetworkOptions,
    watch: &Watch,
) -> (Vec<GrownSet>, Vec<[usize; 2]>) {
    propose::print::propose(solutions, Context { pictures, options, watch })
}

/// What the closed outlines of `picture` propose.
pub fn propose_outlined(picture: &Pyramid, watch: &Watch) -> Vec<Proposal> {
    propose::outline::proposals(&propose::outline::outlines(&Survey::new(picture)), watch)
}

/// What `picture` holds, given the `grown` sets as they lie in it, and its `outlined` proposals.
pub fn decide(
    picture: &Pyramid,
    grown: Vec<Candidate>,
    outlined: &[Proposal],
    options: NetworkOptions,
    watch: &Watch,
) -> Verdict {
    let survey = Survey::new(picture);
    if !options.judged {
        return Verdict::new(grown.into_iter().map(judge::Chosen::unjudged).collect(), Vec::new(), &survey);
    }
    let candidates =
        gather::gather(grown, outlined, options.bar, options.growth.search.mirrored, &survey, watch);
    let (chosen, losers) = judge::judge(&candidates, options.bar, &survey, watch);
    Verdict::new(chosen, losers, &survey)
}
