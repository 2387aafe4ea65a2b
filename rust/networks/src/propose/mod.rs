//! Proposing: where copies may be. A proposer only proposes, and the judge need not know of it.

pub mod example;
pub mod model;
pub mod outline;
pub mod print;
