//! Proposal matching: from boxes and their appearance to region matches, and on to dense flow.
//!
//! A match's score is `p(f₁, f₂) p(s₁, s₂)`: appearance times a spatial term. NAM, PHM, LOM and
//! ALOM are four choices of that term over one core. `docs/flow.md` lists the departures.

mod chi_squared;
mod dense;
mod hough;
mod local;
mod matching;
mod proposals;
mod refine;

pub use chi_squared::chi_squared;
pub use dense::{Field, dense_flow};
pub use matching::{BestMatch, Strategy, match_regions};
pub use proposals::Proposals;
pub use refine::refine;
