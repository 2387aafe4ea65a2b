//! An index of accepted matches by place, from either end.

use glam::Vec2;
use objnet_geometry::{Bounds, RegionMatch, SpatialGrid};

/// Pixels across a bucket: two of the smallest patches.
const BUCKET: f32 = 16.0;

/// An accepted match, seen from one of its ends.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Entry {
    /// The cluster that held it when it was listed.
    pub cluster: usize,
    /// The match, with its head at this end.
    pub regions: RegionMatch,
    /// Whether the cluster holds it the other way round.
    pub reversed: bool,
}

impl Entry {
    /// The centre under which its cluster knows it.
    pub fn held_at(&self) -> Vec2 {
        if self.reversed { self.regions.tail.centre } else { self.regions.head.centre }
    }
}

/// Entries are never removed; the reader checks that the cluster still holds the match.
pub(crate) struct Registry {
    entries: Vec<Entry>,
    /// One for each side of the sub-problem; a single picture uses only the first.
    grids: [SpatialGrid<u32>; 2],
}

impl Registry {
    pub fn new() -> Self {
        Self { entries: Vec::new(), grids: [SpatialGrid::new(BUCKET), SpatialGrid::new(BUCKET)] }
    }

    /// Lists a match whose head and tail lie on `sides`.
    pub fn insert(&mut self, cluster: usize, sides: [usize; 2], regions: RegionMatch) {
        for (side, regions, reversed) in [(sides[0], regions, false), (sides[1], regions.reversed(), true)] {
            let bounds = Bounds::around(regions.head.centre, regions.head.radius());
            self.grids[side].insert(bounds, self.entries.len() as u32);
            self.entries.push(Entry { cluster, regions, reversed });
        }
    }

    /// The entries whose centre lies within `reach` of their radii from `point`, and in its bucket.
    pub fn covering(&self, side: usize, point: Vec2, reach: f32) -> impl Iterator<Item = &Entry> {
        self.grids[side].at(point).iter().map(|&number| &self.entries[number as usize]).filter(move |entry| {
            let head = entry.regions.head;
            head.centre.distance_squared(point) <= reach * reach * head.shape.determinant().abs()
        })
    }
}
