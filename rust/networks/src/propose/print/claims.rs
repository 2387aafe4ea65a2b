//! Which copy has matched each place of each picture.

use glam::Vec2;
use objnet_geometry::{Bounds, Hull, Raster, Region, share};
use rustc_hash::{FxHashMap, FxHashSet};

use super::footprint::{Footprint, stamp};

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

/// A picture, a column and a row.
type Tile = (usize, u32, u32);

/// The first claim on a place stands.
#[derive(Default)]
pub struct Claims {
    tiles: FxHashMap<Tile, Raster<Option<Owner>>>,
    /// Where each set has claimed anything.
    touched: FxHashMap<u32, FxHashSet<Tile>>,
}

impl Claims {
    /// Gives `owner` whatever is free under `regions`.
    pub fn claim(&mut self, picture: usize, regions: impl Iterator<Item = Region>, owner: Owner) {
        for region in regions {
            self.each_tile(picture, Bounds::around(region.centre, region.radius()), owner, |tile| {
                stamp(tile, region, |node| *node = node.or(Some(owner)));
            });
        }
    }

    /// Frees all that the copies of `set` have claimed.
    pub fn release(&mut self, set: u32) {
        for tile in self.touched.remove(&set).into_iter().flatten() {
            for node in self.tiles.get_mut(&tile).into_iter().flat_map(|tile| &mut tile.values) {
                node.take_if(|owner| owner.set == set);
            }
        }
    }

    /// Gives `owner` whatever is free inside `hull`, or within `margin` pixels of it, up to `limits`.
    pub fn claim_hull(&mut self, picture: usize, hull: &Hull, margin: f32, limits: Bounds, owner: Owner) {
        let bounds = hull.bounds().padded(margin).clipped(limits);
        self.each_tile(picture, bounds, owner, |tile| {
            for (index, _) in tile.nodes_in(bounds).filter(|&(_, node)| hull.depth(node) >= -margin) {
                tile.values[index].get_or_insert(owner);
            }
        });
    }

    /// The copy at `point`, if any.
    #[inline]
    pub fn owner(&self, picture: usize, point: Vec2) -> Option<Owner> {
        let tile = (point / TILE).as_uvec2();
        self.tiles.get(&(picture, tile.x, tile.y))?.get(point)?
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

    fn each_tile(
        &mut self,
        picture: usize,
        bounds: Bounds,
        owner: Owner,
        mut work: impl FnMut(&mut Raster<Option<Owner>>),
    ) {
        let (first, last) = ((bounds.min / TILE).as_uvec2(), (bounds.max / TILE).as_uvec2());
        for (x, y) in (first.y..=last.y).flat_map(|y| (first.x..=last.x).map(move |x| (x, y))) {
            let nodes = Bounds::around((Vec2::new(x as f32, y as f32) + 0.5) * TILE, 0.5 * (TILE - STEP));
            self.touched.entry(owner.set).or_default().insert((picture, x, y));
            work(self.tiles.entry((picture, x, y)).or_insert_with(|| Raster::covering(nodes, STEP, None)));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_release_frees_all_of_one_set_and_none_of_another() {
        let (mut claims, places) =
            (Claims::default(), [Vec2::splat(20.0), Vec2::splat(60.0), Vec2::splat(300.0)]);
        let owners = [(0, 0), (1, 0), (0, 1)].map(|(set, copy)| Owner { set, copy });
        for (place, owner) in places.into_iter().zip(owners) {
            claims.claim(0, [Region::disc(place, 8.0)].into_iter(), owner);
        }
        claims.release(0);
        assert_eq!(places.map(|place| claims.owner(0, place)), [None, Some(owners[1]), None]);
    }
}
