//! Shapes by place.

use glam::Vec2;
use objnet_geometry::{Bounds, SpatialGrid};

/// Pixels across a bucket of the finest grid. Each further grid's are twice as wide.
const FINEST_BUCKET: f32 = 16.0;

/// Numbered rectangles of any size. Each lies in a grid whose buckets are about as large as it is, so
/// that neither a crowd nor a few huge shapes make it slow.
#[derive(Default)]
pub struct ShapeIndex {
    grids: Vec<(SpatialGrid<usize>, usize)>,
    bounds: Vec<Bounds>,
}

impl ShapeIndex {
    /// Adds the next shape, by its bounds.
    pub fn push(&mut self, bounds: Bounds) {
        let octave = ((bounds.size().max_element() / FINEST_BUCKET) as u32).max(1).ilog2() as usize;
        while self.grids.len() <= octave {
            self.grids.push((SpatialGrid::new(FINEST_BUCKET * (2 << self.grids.len()) as f32), 0));
        }
        self.grids[octave].0.insert(bounds, self.bounds.len());
        self.grids[octave].1 += 1;
        self.bounds.push(bounds);
    }

    /// The numbers of those whose bounds hold `point`.
    pub fn at(&self, point: Vec2) -> impl Iterator<Item = usize> {
        let near = self.used().flat_map(move |grid| grid.at(point)).copied();
        near.filter(move |&number| self.bounds[number].contains(point))
    }

    /// The numbers of those whose bounds meet `bounds`.
    pub fn meeting(&self, bounds: Bounds) -> impl Iterator<Item = usize> {
        self.used()
            .flat_map(move |grid| grid.near(bounds))
            .filter(move |&number| self.bounds[number].meets(bounds))
    }

    fn used(&self) -> impl Iterator<Item = &SpatialGrid<usize>> {
        self.grids.iter().filter(|(_, count)| *count > 0).map(|(grid, _)| grid)
    }
}

impl FromIterator<Bounds> for ShapeIndex {
    fn from_iter<All: IntoIterator<Item = Bounds>>(all: All) -> Self {
        let mut index = Self::default();
        all.into_iter().for_each(|bounds| index.push(bounds));
        index
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_finds_what_trying_every_shape_finds() {
        let square = |k: usize| {
            Bounds::around(Vec2::new((k * 37 % 500) as f32, (k * 91 % 400) as f32), (k * k % 150) as f32)
        };
        let index: ShapeIndex = (0..200).map(square).collect();
        for asked in (200..230).map(square) {
            let mut found: Vec<usize> = index.meeting(asked).collect();
            found.sort_unstable();
            assert_eq!(found, Vec::from_iter((0..200).filter(|&k| square(k).meets(asked))));
            assert_eq!(
                index.at(asked.min).count(),
                (0..200).filter(|&k| square(k).contains(asked.min)).count()
            );
        }
    }
}
