//! From pictures and grown clusters to networks of identical objects: many proposers, one judge.
//!
//! | Step | Folder | Does |
//! |---|---|---|
//! | Propose | `propose` | Gives candidate sets: from grown links, closed outlines, a model or an example |
//! | Complete | `complete` | Builds a candidate's template, and looks for it everywhere |
//! | Judge | `judge` | Scores every candidate in one unit, and chooses those that explain most |
//! | Cut out | `cut` | Masks, maps and lattices |
//!
//! `discover` is `propose_grown` on each group of pictures, `propose_outlined` and `decide` on each
//! picture, and `join`.
//! `docs/method.md` has the glossary.

mod candidate;
mod chain;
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
pub use cut::gaps::Gap;
pub use cut::mask::Mask;
pub use cut::verdict::{Rejection, Verdict};
pub use cut::warp::Warp;
pub use find::{Sighting, find};
pub use join::{GrownFacts, join};
pub use judge::Reason;
pub use network::{Basis, Correspondence, Instance, Network};
pub use propose::example::{Example, box_at};
pub use propose::model::things::Segment;
use propose::model::{self, things::Thing};
pub use propose::print::GrownSet;
pub use propose::print::partition::{Ends, independent_parts, notable_clusters};
use survey::Survey;

/// A cluster with under this share of the best one's evidence needs this many times the usual: most
/// objects repeat a little of their own print.
const MINOR_SHARE: f32 = 0.1;
const MINOR_FACTOR: f32 = 3.0;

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
    let best = links.first().map_or(0.0, |link| link.evidence);
    links.retain(|link| link.evidence >= (MINOR_SHARE * best).min(MINOR_FACTOR * options.min_evidence));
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

/// What the closed outlines of one picture propose.
pub struct Outlined {
    proposals: Vec<complete::Proposal>,
    notes: survey::Notes,
}

impl Outlined {
    /// The places of its proposals, the most promising first.
    pub fn places(&self) -> Vec<glam::Vec2> {
        self.proposals.iter().flat_map(|proposal| proposal.places.iter().copied()).collect()
    }
}

/// This needs no features, so it can run while they are extracted.
pub fn propose_outlined(picture: &Pyramid, watch: &Watch) -> Outlined {
    let survey = Survey::new(picture);
    let proposals = propose::outline::proposals(&propose::outline::outlines(&survey), watch);
    Outlined { proposals, notes: survey.notes }
}

/// What `picture` holds, given the `grown` sets as they lie in it, and a model's `segments`. If it has
/// not been `outlined`, the grown sets are taken as they are.
pub fn decide(
    picture: &Pyramid,
    grown: Vec<Candidate>,
    outlined: Option<&Outlined>,
    segments: &[Segment],
    options: NetworkOptions,
    watch: &Watch,
) -> Verdict {
    let Some(Outlined { proposals, notes }) = outlined else {
        let chosen = grown.into_iter().map(judge::Chosen::unjudged).collect();
        return Verdict::new(chosen, Vec::new(), &Survey::new(picture));
    };
    let survey = Survey::resumed(picture, notes.clone());
    let mut candidates =
        gather::gather(grown, proposals, options.bar, options.growth.search.mirrored, &survey, watch);
    let things = Thing::all(segments, picture);
    if !things.is_empty() {
        candidates.retain(|candidate| model::is_borne_out(candidate, &things));
        let (known, _) = judge::judge(&candidates, options.bar, &survey, watch);
        candidates.extend(model::candidates(&things, &known, &survey, watch));
    }
    let (chosen, losers) = judge::judge(&candidates, options.bar, &survey, watch);
    let lone = model::lone::lone(&things, &chosen, &survey);
    Verdict::new(chosen, losers, &survey).with_lone(lone, &survey)
}
