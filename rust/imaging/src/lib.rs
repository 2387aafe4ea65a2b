//! Everything that reads pixels or descriptors: pyramids, patches, their comparison and
//! alignment, blobs, affine shape, and descriptor search.
//!
//! The hot loops pick their SIMD instructions at run time.

mod align;
mod blobs;
mod cells;
mod compare;
mod edges;
mod grain;
mod letterbox;
mod patch;
mod pyramid;
mod resample;
mod search;
mod shape;

pub use align::{Damping, Template};
pub use blobs::blobs;
pub use compare::{colour_distance, dissimilarity, ncc};
pub use edges::{BLOCK, Edges, MAX_PROBES, MAX_REACH, Probe, Shape};
pub use grain::Grain;
pub use patch::{PATCH_RADIUS, Patch};
use pyramid::opponent;
pub use pyramid::{Plane, Pyramid, to_opponent, to_rgb};
pub use search::{DESCRIPTOR_UNIT, Neighbour, SearchOptions, search_across, search_within};
pub use shape::{adapt_shape, orient, render_upright};

#[cfg(test)]
pub(crate) fn test_pyramid(seed: u64) -> Pyramid {
    use rand::{RngExt, SeedableRng};
    let mut random = rand_pcg::Pcg32::seed_from_u64(seed);
    let blobs: Vec<[u8; 3]> = (0..32 * 32).map(|_| random.random()).collect();
    let rgb: Vec<u8> = (0..128 * 128).flat_map(|k| blobs[k / 128 / 4 * 32 + k % 128 / 4]).collect();
    Pyramid::new(&rgb, 128, true)
}
