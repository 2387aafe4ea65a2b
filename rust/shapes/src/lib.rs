//! What finishes a set: its copies' masks, the grid on which they stand, and its gaps. The minimum cut,
//! with which print is cut out, is here too.

mod cut;
mod gaps;
mod grid;
mod mask;

pub use cut::best_set;
pub use gaps::vacancies;
pub use grid::{Grid, MIN_SINE};
pub use mask::{Mask, share_out};
