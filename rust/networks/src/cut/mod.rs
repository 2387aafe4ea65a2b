//! Cutting out: masks, maps and lattices.

mod canvas;
mod evidence;
pub mod gaps;
pub mod grid;
pub mod mask;
mod mincut;
pub mod periodicity;
pub mod segment;
pub mod verdict;
pub mod warp;
