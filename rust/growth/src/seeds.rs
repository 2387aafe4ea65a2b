//! Seed matches: every feature may have many partners.

use ndarray::Array2;
use objnet_geometry::{Region, RegionMatch};
use objnet_imaging::{Neighbour, SearchOptions, search_across, search_within};
use objnet_watch::Watch;

/// A picture's interest regions.
#[derive(Clone, Debug)]
pub struct Features {
    /// Oriented as the descriptors are.
    pub regions: Vec<Region>,
    /// A row for each region: its even part, then its odd part under `Region::mirrored`.
    pub descriptors: Array2<i8>,
}

/// Two features that look alike.
#[derive(Clone, Copy, Debug, serde::Deserialize, serde::Serialize)]
pub struct Seed {
    /// The two features' regions.
    pub regions: RegionMatch,
    /// The distance between their descriptors.
    pub distance: f32,
}

/// The seeds with a head in `heads` and a tail in `tails`; within one picture, each pair once.
pub(crate) fn find_seeds(
    heads: &Features,
    tails: &Features,
    options: SearchOptions,
    watch: &Watch,
) -> Vec<Seed> {
    let neighbours = if std::ptr::eq(heads, tails) {
        search_within(heads.descriptors.view(), options, watch)
    } else {
        search_across(heads.descriptors.view(), tails.descriptors.view(), options, watch)
    };
    let seed = |Neighbour { rows, distance, mirrored }| {
        let (head, tail) = (heads.regions[rows[0]], tails.regions[rows[1]]);
        Seed { regions: RegionMatch { head, tail: if mirrored { tail.mirrored() } else { tail } }, distance }
    };
    neighbours.into_iter().map(seed).collect()
}
