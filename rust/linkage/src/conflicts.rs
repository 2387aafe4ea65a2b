//! Matches that give one point two partners.

use objnet_geometry::{Bounds, SpatialGrid};

use crate::Correspondence;

/// Two centres are one point within this many pixels, as in the author's toolkit.
const SAME_POINT: f32 = 3.0;
/// Their partners differ beyond this many pixels, which allows for a change of scale.
const OTHER_POINT: f32 = 12.0;

/// The matches kept so far, by their place in each picture.
pub struct Taken([SpatialGrid<usize>; 2]);

impl Taken {
    pub fn new() -> Self {
        Self([0, 1].map(|_| SpatialGrid::new(2.0 * SAME_POINT)))
    }

    /// Keeps the match `number` unless it conflicts with one kept before; whether it was kept.
    pub fn admit(&mut self, number: usize, matches: &[Correspondence]) -> bool {
        let member = &matches[number];
        let conflicts = |side: usize| {
            self.0[side].at(member.points[side]).iter().any(|&other| {
                let steps = member.steps_to(&matches[other]);
                steps[side].length() <= SAME_POINT && steps[1 - side].length() > OTHER_POINT
            })
        };
        let is_free = !conflicts(0) && !conflicts(1);
        for (grid, point) in self.0.iter_mut().zip(member.points).filter(|_| is_free) {
            grid.insert(Bounds::around(point, SAME_POINT), number);
        }
        is_free
    }
}
