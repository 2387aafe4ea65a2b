//! Proposals from grown links: the paper's networking, and what turns its pairs into whole copies.
//!
//! | Step | Files |
//! |---|---|
//! | Clusters to links | `reliability`, `link`, `rails`, `periods`, `symmetry` |
//! | Links that found no set | `composite`, `scene`, `chance` |
//! | Links to sets | `family`, `hints`, `layer`, `search`, `variant`, `crowd`, `stack`, `extent` |
//! | Sets to candidates | `offer`; or `paper`, with no judge |

mod chance;
pub mod claims;
mod composite;
mod crowd;
mod extent;
mod family;
pub mod footprint;
mod hints;
mod layer;
mod link;
mod offer;
mod paper;
pub mod partition;
mod periods;
mod rails;
pub mod recognition;
mod reliability;
mod scene;
mod search;
pub mod set;
mod stack;
mod symmetry;
mod variant;

use objnet_growth::Solution;
use rayon::prelude::*;

use crate::Context;
use crate::candidate::{Candidate, Copy, Grown};
use crate::judge::template::Template;
use crate::network::Correspondence;
use crate::survey::Survey;

/// A set that growing proposes, over any number of pictures.
#[derive(Clone, Debug, serde::Deserialize, serde::Serialize)]
pub struct GrownSet {
    pub(crate) template: Template,
    /// Each after the number of its picture.
    copies: Vec<(usize, Copy)>,
    pub(crate) links: Vec<Correspondence>,
    strength: f32,
}

impl GrownSet {
    /// The pictures that show it, in order.
    pub fn pictures(&self) -> Vec<usize> {
        let mut pictures: Vec<usize> = self.copies.iter().map(|copy| copy.0).collect();
        pictures.sort_unstable();
        pictures.dedup();
        pictures
    }

    /// This set with picture `k` numbered `numbers[k]`; `None` if there is no such entry.
    pub fn renumbered(&self, numbers: &[usize]) -> Option<Self> {
        let mut renumbered = self.clone();
        for (picture, _) in &mut renumbered.copies {
            *picture = *numbers.get(*picture)?;
        }
        Some(renumbered)
    }

    /// What the judge of one picture needs of it. `number` is its own, among all grown sets.
    pub fn in_picture(&self, picture: usize, number: u64) -> Candidate {
        let copies: Vec<Copy> =
            self.copies.iter().filter(|copy| copy.0 == picture).map(|copy| copy.1.clone()).collect();
        let grown = Grown { number, strength: self.strength, elsewhere: self.copies.len() - copies.len() };
        Candidate { template: self.template.clone(), copies, grown: Some(grown), modelled: None }
    }
}

/// The candidate sets, and the pairs of pictures that show one scene.
pub fn propose(solutions: &[&Solution], context: Context) -> (Vec<GrownSet>, Vec<[usize; 2]>) {
    let surveys: Vec<Survey> = context.pictures.par_iter().map(|picture| Survey::new(picture)).collect();
    if !context.options.judged {
        return (paper::sets(solutions, &surveys, context), Vec::new());
    }
    let clusters: Vec<_> = solutions.iter().flat_map(|solution| &solution.clusters).collect();
    let reliable = reliability::reliable_links(&clusters, context);
    let mut links = composite::resolve(family::thinned(reliable, context.pictures.len()), context);
    let scenes = scene::set_aside(&mut links, context);
    let candidates =
        offer::candidates(&hints::Pool::new(links, &scenes, solutions, &surveys, context), context);
    (candidates, scenes)
}
