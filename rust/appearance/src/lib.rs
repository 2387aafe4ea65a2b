//! How copies look, and the maps between them: one model of light, a look that can be compared at any
//! turn, warps, and the fine comparison that tells flavours apart.

mod flavours;
mod light;
mod look;
mod warp;

pub use flavours::{Mapped, flavours};
pub use light::{clashing, colour_distance, median_colour};
pub use look::{Likeness, Look, refined};
pub use warp::Warp;
