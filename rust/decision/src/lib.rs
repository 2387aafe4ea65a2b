//! From a picture's pool to its sets, and from those to networks.
//!
//! | Step | Where | Does |
//! |---|---|---|
//! | Refine | `prototype`, `members`, `copies` | Scores each place in or near a group, and keeps those that belong |
//! | Score | `sets` | Measures what is left as a whole |
//! | Choose | `choice`, `parts` | The sets that explain most, each pixel once; their parts; and why the rest lost |
//! | Finish | `maps`, `verdict` | Each copy's map and mask, and the set's grid and gaps |
//! | Join | `join` | Sets of several pictures as networks |
//! | Find | `examples` | Scores each place against the user's examples |
//!
//! Nothing here holds a threshold on a feature. The `Scorer`s weigh them, and `training/` fits those.

mod choice;
mod copies;
mod examples;
mod features;
mod join;
mod maps;
mod members;
mod network;
mod parts;
mod prototype;
mod scorer;
mod sets;
mod taken;
#[cfg(test)]
mod tests;
mod verdict;

pub use choice::{Choice, Scored, choose};
pub use copies::{Hypothesis, candidates, copy_feature_names, hypotheses};
pub use examples::{Example, ExampleFeatures, Search};
pub use join::join;
pub use network::{Basis, Gap, Instance, Network, Reason, Rejection};
pub use scorer::{Scorer, Scorers};
pub use sets::SetFeatures;
pub use verdict::{Verdict, decide};

/// The user's switches.
#[derive(Clone, Copy, Debug)]
pub struct Options {
    /// The factor on the odds that a set, or a copy of an example, must reach.
    pub strength: f32,
    /// Whether mirror images are copies.
    pub mirrored: bool,
    /// Whether pretrained models saw the picture too.
    pub deep: bool,
}
