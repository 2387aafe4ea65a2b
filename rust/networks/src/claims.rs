//! Which copy has matched each place of each picture.

use glam::Vec2;
use objnet_geometry::{Bounds, Hull, Raster, Region, share};
use rustc_hash::FxHashMap;

use crate::footprint::{Footprint, stamp};

/// Pixels between nodes: half the smallest patch's radius.
const STEP: f32 = 4.0;
/// Pixels across a tile. Only claimed tiles are stored, so a large collection costs little.
const TILE: f32 = 128.0;

/// A copy, by the number of its set and its number there.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Owner {
    pub set: u32,
    pub copy: u32,
}

/// The first claim on a place stands.
#[derive(Default)]
pub struct Claims(FxHashMap<(usize, u32, u32), Raster<Option<Owner>>>);

impl Claims {
    /// Gives `owner` whatever is free under `regions`.
    pub fn claim(&mut self, picture: usize, regions: impl Iterator<Item = Region>, owner: Owner) {
        self.paint(picture, regions, |node| node.or(Some(owner)));
    }

    /// Frees what `owner` has claimed under `regions`.
    pub fn release(&mut self, picture: usize, regions: impl Iterator<Item = Region>, owner: Owner) {
        self.paint(picture, regions, |node| node.filter(|&holder| holder != owner));
    }

    /// Gives `owner` whatever is free inside `hull`, or within `margin` pixels of it, up to `limits`.
    pub fn claim_hull(&mut self, picture: usize, hull: &Hull, margin: f32, limits: Bounds, owner: Owner) {
        let bounds = hull.bounds().padded(margin).clipped(limits);
        self.each_tile(picture, bounds, |tile| {
            for (index, _) in tile.nodes_in(bounds).filter(|&(_, node)| hull.depth(node) >= -margin) {
                tile.values[index].get_or_insert(owner);
            }
        });
    }

    /// The copy at `point`, if any.
    #[inline]
    pub fn owner(&self, picture: usize, point: Vec2) -> Option<Owner> {
        let tile = (point / TILE).as_uvec2();
        self.0.get(&(picture, tile.x, tile.y))?.get(point)?
    }

    /// The share of `footprint` that is claimed.
    pub fn taken(&self, picture: usize, footprint: &Footprint) -> f32 {
        share(footprint.probes(), |point| self.owner(picture, point).is_some())
    }

    /// The copy that has claimed more than half of `footprint`, if any.
    pub fn holder(&self, picture: usize, footprint: &Footprint) -> Option<Owner> {
        let mut owners: Vec<_> = footprint.probes().map(|point| self.owner(picture, point)).collect();
        let middle = owners.len() / 2;
        let candidate = *owners.select_nth_unstable(middle).1;
        candidate.filter(|_| share(owners, |owner| owner == candidate) > 0.5)
    }

    fn paint(
        &mut self,
        picture: usize,
        regions: impl Iterator<Item = Region>,
        change: impl Fn(Option<Owner>) -> Option<Owner>,
    ) {
        for region in regions {
            let bounds = Bounds::around(region.centre, region.radius());
            self.each_tile(picture, bounds, |tile| stamp(tile, region, |node| *node = change(*node)));
        }
    }

    fn each_tile(
        &mut self,
        picture: usize,
        bounds: Bounds,
        mut work: impl FnMut(&mut Raster<Option<Owner>>),
    ) {
        let (first, last) = ((bounds.min / TILE).as_uvec2(), (bounds.max / TILE).as_uvec2());
        for (x, y) in (first.y..=last.y).flat_map(|y| (first.x..=last.x).map(move |x| (x, y))) {
            let nodes = Bounds::around((Vec2::new(x as f32, y as f32) + 0.5) * TILE, 0.5 * (TILE - STEP));
            work(self.0.entry((picture, x, y)).or_insert_with(|| Raster::covering(nodes, STEP, None)));
        }
    }
}
