//! A sparse index of items by place.

use glam::{IVec2, Vec2};
use rustc_hash::FxHashMap;

use crate::Bounds;

/// Square buckets, each listing the items that reach into it, in the order of their insertion.
#[derive(Clone, Debug)]
pub struct SpatialGrid<T> {
    side: f32,
    buckets: FxHashMap<IVec2, Vec<T>>,
}

impl<T: Copy + Ord> SpatialGrid<T> {
    /// An empty grid whose buckets are `side` pixels wide.
    pub fn new(side: f32) -> Self {
        Self { side, buckets: FxHashMap::default() }
    }

    /// Lists `item` in every bucket that `bounds` touches.
    pub fn insert(&mut self, bounds: Bounds, item: T) {
        for key in self.keys(bounds) {
            self.buckets.entry(key).or_default().push(item);
        }
    }

    /// Every item whose bounds hold `point`, and some near ones.
    pub fn at(&self, point: Vec2) -> &[T] {
        self.buckets.get(&self.key(point)).map_or(&[], Vec::as_slice)
    }

    /// Every item whose bounds meet `bounds`, and some near ones; sorted, each once.
    pub fn near(&self, bounds: Bounds) -> Vec<T> {
        let mut items: Vec<T> =
            self.keys(bounds).filter_map(|key| self.buckets.get(&key)).flatten().copied().collect();
        items.sort_unstable();
        items.dedup();
        items
    }

    fn key(&self, point: Vec2) -> IVec2 {
        (point / self.side).floor().as_ivec2()
    }

    fn keys(&self, bounds: Bounds) -> impl Iterator<Item = IVec2> + use<T> {
        let (first, last) = (self.key(bounds.min), self.key(bounds.max));
        (first.y..=last.y).flat_map(move |y| (first.x..=last.x).map(move |x| IVec2::new(x, y)))
    }
}
