//! From grown clusters to sets of whole copies, each with an exact map from its set's frame.
//!
//! | Step | Files |
//! |---|---|
//! | Clusters to links | `reliability`, `link`, `periods` |
//! | Links between whole scenes | `scene` |
//! | Links to sets | `hints`, `founding`, `search`, `offer`; or `paper` alone |
//! | Links to copies of known views | `recognition` |

pub mod claims;
pub mod footprint;
mod founding;
mod hints;
pub mod link;
mod offer;
mod paper;
pub mod partition;
mod periods;
pub mod recognition;
mod reliability;
mod scene;
mod search;
pub mod set;

use std::sync::Arc;

use objnet_appearance::{Mapped, Warp};
use objnet_growth::{Match, Solution};
use objnet_things::Shape;

use crate::Context;
pub use link::link_score;

/// The matches grown between two copies.
#[derive(Clone, Debug, serde::Deserialize, serde::Serialize)]
pub struct Correspondence {
    /// The copies of the heads and of the tails.
    pub instances: [usize; 2],
    /// From 0 to 1, rising with its evidence.
    pub score: f32,
    /// Its members; shared, as they are most of a collection's memory.
    pub matches: Arc<[Match]>,
}

/// What growing showed of one copy.
#[derive(Clone, Debug, serde::Deserialize, serde::Serialize)]
pub struct Print {
    /// Tells its set from every other of a run.
    pub set: u64,
    /// Its own number, by which that set's links name it.
    pub number: usize,
    /// From that set's frame.
    pub warp: Warp,
    /// That of its matches from the frame, against chance.
    pub evidence: f32,
    /// The `1 − NCC` of the better of them.
    pub misfit: f32,
    /// Of its set.
    pub origin: Origin,
    /// The number of that set's copies in other pictures.
    pub elsewhere: usize,
}

impl Print {
    fn new(number: usize, warp: Warp, evidence: f32, matches: &[Match], origin: Origin) -> Self {
        Self { set: 0, number, warp, evidence, misfit: link::misfit(matches), origin, elsewhere: 0 }
    }

    /// Equal for the flavours of one design.
    pub fn design(&self) -> u64 {
        self.set.wrapping_sub(self.origin.flavour)
    }
}

/// One copy of a grown set.
#[derive(Clone, Debug, serde::Deserialize, serde::Serialize)]
pub struct GrownCopy {
    picture: usize,
    /// Where it is.
    pub shape: Shape,
    pub(crate) print: Print,
}

impl GrownCopy {
    fn mapped<'a>(&'a self, context: Context<'a>) -> Mapped<'a> {
        Mapped { picture: context.pictures[self.picture], warp: &self.print.warp, shape: Some(&self.shape) }
    }

    fn of_flavour(mut self, flavour: u64) -> Self {
        self.print.origin.flavour = flavour;
        self
    }
}

/// What is known of a grown set as a whole.
#[derive(Clone, Copy, Debug, Default, serde::Deserialize, serde::Serialize)]
pub struct Origin {
    /// The evidence of the link that founded it.
    pub evidence: f32,
    /// See `Link::symmetry`.
    pub symmetry: f32,
    /// Its number among the flavours of one design, whose sets follow each other.
    pub flavour: u64,
}

/// A set that growing proposes, over any number of pictures.
#[derive(Clone, Debug, serde::Deserialize, serde::Serialize)]
pub struct GrownSet {
    copies: Vec<GrownCopy>,
    /// Between its copies.
    pub links: Vec<Correspondence>,
}

impl GrownSet {
    /// The pictures that show it, in order.
    pub fn pictures(&self) -> Vec<usize> {
        let mut pictures: Vec<usize> = self.copies.iter().map(|copy| copy.picture).collect();
        pictures.sort_unstable();
        pictures.dedup();
        pictures
    }

    /// This set with picture `k` numbered `numbers[k]`; `None` if there is no such entry.
    pub fn renumbered(&self, numbers: &[usize]) -> Option<Self> {
        let mut renumbered = self.clone();
        for copy in &mut renumbered.copies {
            copy.picture = *numbers.get(copy.picture)?;
        }
        Some(renumbered)
    }

    /// Its copies in one picture. `set` is its number among all grown sets.
    pub fn in_picture(&self, picture: usize, set: u64) -> Vec<GrownCopy> {
        let mut copies: Vec<_> = self.copies.iter().filter(|copy| copy.picture == picture).cloned().collect();
        let elsewhere = self.copies.len() - copies.len();
        copies.iter_mut().for_each(|copy| (copy.print.set, copy.print.elsewhere) = (set, elsewhere));
        copies
    }
}

/// The grown sets, and the pairs of pictures that show one scene.
pub fn propose(solutions: &[&Solution], context: Context) -> (Vec<GrownSet>, Vec<[usize; 2]>) {
    if !context.options.judged {
        return (paper::sets(solutions, context), Vec::new());
    }
    let clusters: Vec<_> = solutions.iter().flat_map(|solution| &solution.clusters).collect();
    let reliable = reliability::reliable_links(&clusters, context);
    let mut links = reliability::thinned(reliable, context.pictures.len());
    let scenes = scene::set_aside(&mut links, context);
    (offer::sets(&hints::Hints::new(links, &scenes, solutions, context), context), scenes)
}
