//! Matches by their place in both pictures at once.
//!
//! In those four dimensions an object's matches lie on a surface, and outliers are spread thin.

use rstar::RTree;
use rstar::primitives::GeomWithData;

use crate::Correspondence;

/// An index over matches.
pub struct JointIndex(RTree<GeomWithData<[f32; 4], usize>>);

impl JointIndex {
    /// Indexes the matches numbered `members`.
    pub fn new(matches: &[Correspondence], members: impl Iterator<Item = usize>) -> Self {
        Self(RTree::bulk_load(members.map(|k| GeomWithData::new(place(&matches[k]), k)).collect()))
    }

    /// Every member, nearest first.
    pub fn nearest(&self, to: &Correspondence) -> impl Iterator<Item = usize> {
        self.0.nearest_neighbor_iter(place(to)).map(|entry| entry.data)
    }

    /// The members within `radius` pixels, in no order.
    pub fn within(&self, of: &Correspondence, radius: f32) -> impl Iterator<Item = usize> {
        self.0.locate_within_distance(place(of), radius * radius).map(|entry| entry.data)
    }
}

/// A match's four coordinates.
pub fn place(member: &Correspondence) -> [f32; 4] {
    let [a, b] = member.points;
    [a.x, a.y, b.x, b.y]
}
