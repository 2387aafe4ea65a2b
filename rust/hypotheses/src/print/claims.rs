//! Which copy has matched each place of each picture.

use glam::Vec2;
use objnet_geometry::{Bounds, Raster, Region, share};
use rustc_hash::FxHashMap;

use super::footprint::{Footprint, stamp};
use super::link::Link;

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
}

impl Claims {
    /// Gives `owner` whatever is free under `regions`.
    pub fn claim(&mut self, picture: usize, regions: impl Iterator<Item = Region>, owner: Owner) {
        for region in regions {
            let bounds = Bounds::around(region.centre, region.radius());
            let (first, last) = ((bounds.min / TILE).as_uvec2(), (bounds.max / TILE).as_uvec2());
            for (x, y) in (first.y..=last.y).flat_map(|y| (first.x..=last.x).map(move |x| (x, y))) {
                let nodes = Bounds::around((Vec2::new(x as f32, y as f32) + 0.5) * TILE, 0.5 * (TILE - STEP));
                let tile =
                    self.tiles.entry((picture, x, y)).or_insert_with(|| Raster::covering(nodes, STEP, None));
                stamp(tile, region, |node| *node = node.or(Some(owner)));
            }
        }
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

    /// The copies that have claimed more than half of each end of `link`, if any.
    pub fn holders(&self, link: &Link) -> Option<[Owner; 2]> {
        let holder = |end: usize| {
            let mut owners: Vec<_> =
                link.ends[end].probes().map(|point| self.owner(link.pictures[end], point)).collect();
            let middle = owners.len() / 2;
            let candidate = *owners.select_nth_unstable(middle).1;
            candidate.filter(|_| share(owners, |owner| owner == candidate) > 0.5)
        };
        Some([holder(0)?, holder(1)?])
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_first_claim_stands() {
        let (mut claims, places) =
            (Claims::default(), [Vec2::splat(20.0), Vec2::splat(60.0), Vec2::splat(300.0)]);
        let owners = [(0, 0), (1, 0), (0, 1)].map(|(set, copy)| Owner { set, copy });
        for (place, owner) in places.into_iter().zip(owners) {
            claims.claim(0, [Region::disc(place, 8.0)].into_iter(), owner);
        }
        claims.claim(0, [Region::disc(places[0], 8.0)].into_iter(), owners[1]);
        assert_eq!(places.map(|place| claims.owner(0, place)), owners.map(Some));
    }
}
