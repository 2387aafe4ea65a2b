//! Things: the objects that a network sees in a picture, each with a shape, a quality and a vector.
//!
//! Python runs the networks. This crate turns the detector's maps into shapes, merges what several
//! sizes of picture show, and renders the cut-outs from which the describer makes vectors.

mod cut_out;
mod index;
mod marks;
mod shape;
mod thing;
mod tiles;
mod votes;

pub use cut_out::{Framing, cut_out};
pub use index::ShapeIndex;
pub use marks::{figures, marks};
pub use shape::Shape;
pub use thing::{SAME_OBJECT, Thing, distinct};
pub use votes::{CHANNELS, things_in};
