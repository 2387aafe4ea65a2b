//! The poses that are usual in a set. A copy in another must fit the better for it.

use glam::Vec2;
use objnet_geometry::{Region, quantile};

use crate::candidate::{Candidate, Copy};

/// A copy this far in log size beyond the middle half of the set loses half its likeness.
const HALF_SIZE: f32 = 0.45;
/// The likeness that a copy loses by lying across a set in which all lie alike.
const TURN_COST: f32 = 0.3;

pub struct Habit {
    centre: Vec2,
    /// The quartiles of log size.
    sizes: [f32; 2],
    /// The mean of the doubled directions of the frame's first axis: long if all lie alike.
    direction: Vec2,
    order: f32,
}

impl Habit {
    pub fn of(set: &Candidate) -> Self {
        let centre = set.template.stencil.centre;
        let sizes =
            [0.25, 0.75].map(|share| quantile(set.copies.iter().map(Copy::log_size), share).unwrap_or(0.0));
        let direction = set.copies.iter().map(|copy| doubled_direction(copy, centre)).sum::<Vec2>();
        // Two more that lie anyhow keep a few copies from making a habit by chance.
        Self {
            centre,
            sizes,
            order: direction.length() / set.copies.len() as f32,
            direction: direction / (set.copies.len() + 2) as f32,
        }
    }

    /// From 0 if the copies lie at any turn, to nearly 1 if all lie alike.
    pub fn order(&self) -> f32 {
        self.order
    }

    /// The likeness that `copy` loses.
    pub fn cost(&self, copy: &Copy) -> f32 {
        let size = (copy.log_size() - copy.log_size().clamp(self.sizes[0], self.sizes[1])) / HALF_SIZE;
        let across = 1.0 - doubled_direction(copy, self.centre).dot(self.direction.normalize_or_zero());
        0.5 * size * size + TURN_COST * self.direction.length_squared() * across.min(1.0)
    }
}

fn doubled_direction(copy: &Copy, centre: Vec2) -> Vec2 {
    let axis = copy.warp.local(Region::disc(centre, 1.0)).tail.shape.x_axis.normalize_or_zero();
    axis.rotate(axis)
}
