//! Hypotheses: groups of places that may be copies of one object. They may overlap, and none is refused here.
//!
//! | Step | Where | Does |
//! |---|---|---|
//! | Grow sets | `print` | From links to sets with exact maps, over any number of pictures |
//! | Cut them out | `outline` | A graph cut on where their copies agree |
//! | Pool | `pool`, `overlay` | One picture's things and grown copies as places, with the links between them |
//! | Group | `groups` | Linkage on the places' vectors, and on their links, at every cut |

mod groups;
mod outline;
mod overlay;
mod pool;
mod print;

use objnet_growth::GrowthOptions;
use objnet_imaging::Pyramid;
use objnet_watch::Watch;

pub use groups::{groups, grown_groups};
pub use overlay::Bond;
pub use pool::{Place, Pool, distance};
pub use print::partition::{Ends, independent_parts, notable_clusters};
pub use print::recognition::{correspondences, recognise};
pub use print::{Correspondence, GrownCopy, GrownSet, Origin, Print, link_score, propose};

/// What makes a link reliable, and when links join. The defaults are in Python's `Parameters`.
#[derive(Clone, Copy, Debug)]
pub struct LinkOptions {
    /// For growing each copy from its set's frame.
    pub growth: GrowthOptions,
    /// Whether the sets will be scored; else they are the paper's, by single linkage alone.
    pub judged: bool,
    /// The least evidence against chance for a link that founds a set.
    pub min_evidence: f32,
    /// The least share of its picture that the smaller end of a link covers.
    pub min_area: f32,
    /// The least mean variance of a link's patches, with intensity from 0 to 1.
    pub min_variance: f32,
    /// Links join a family where they share this much of the smaller region.
    pub min_overlap: f32,
}

/// What every step of growing sets reads.
#[derive(Clone, Copy)]
pub struct Context<'a> {
    /// As the links number them.
    pub pictures: &'a [&'a Pyramid],
    /// The user's.
    pub options: LinkOptions,
    /// For progress and cancellation.
    pub watch: &'a Watch,
}
