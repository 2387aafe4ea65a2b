//! Which copy has matched each place of each picture.

use glam::Vec2;
use objnet_geometry::{Hull, Raster, Region, share};
use objnet_imaging::Pyramid;

use crate::footprint::{Footprint, stamp};

/// Pixels between nodes: half the smallest patch's radius.
const STEP: f32 = 4.0;

/// A copy, by the number of its set and its number there.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Owner {
    pub set: u32,
    pub copy: u32,
}

/// The first claim on a place stands.
#[derive(Clone)]
pub struct Claims(Vec<Raster<Option<Owner>>>);

impl Claims {
    /// No claims yet.
    pub fn new(pictures: &[&Pyramid]) -> Self {
        Self(pictures.iter().map(|picture| Raster::covering(picture.bounds(), STEP, None)).collect())
    }

    /// Gives `owner` whatever is free under `regions`.
    pub fn claim(&mut self, picture: usize, regions: impl Iterator<Item = Region>, owner: Owner) {
        for region in regions {
            stamp(&mut self.0[picture], region, |node| *node = node.or(Some(owner)));
        }
    }

    /// Gives `owner` whatever is free inside `hull`, or within `margin` pixels of it.
    pub fn claim_hull(&mut self, picture: usize, hull: &Hull, margin: f32, owner: Owner) {
        let nodes = &mut self.0[picture];
        for (index, _) in
            nodes.nodes_in(hull.bounds().padded(margin)).filter(|&(_, node)| hull.depth(node) >= -margin)
        {
            nodes.values[index].get_or_insert(owner);
        }
    }

    /// Frees what `owner` has claimed under `regions`.
    pub fn release(&mut self, picture: usize, regions: impl Iterator<Item = Region>, owner: Owner) {
        for region in regions {
            stamp(&mut self.0[picture], region, |node| *node = node.filter(|&holder| holder != owner));
        }
    }

    /// The copy at `point`, if any.
    #[inline]
    pub fn owner(&self, picture: usize, point: Vec2) -> Option<Owner> {
        self.0[picture].get(point).flatten()
    }

    /// The share of `footprint` that is claimed.
    pub fn taken(&self, picture: usize, footprint: &Footprint) -> f32 {
        share(&footprint.points, |&point| self.owner(picture, point).is_some())
    }

    /// The copy that has claimed more than half of `footprint`, if any.
    pub fn holder(&self, picture: usize, footprint: &Footprint) -> Option<Owner> {
        let mut owners: Vec<_> = footprint.points.iter().map(|&point| self.owner(picture, point)).collect();
        let middle = owners.len() / 2;
        let candidate = *owners.select_nth_unstable(middle).1;
        candidate.filter(|_| share(owners, |owner| owner == candidate) > 0.5)
    }
}
