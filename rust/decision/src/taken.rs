//! Giving each pixel to one copy.

use objnet_things::{Shape, ShapeIndex};

/// Shapes by place.
#[derive(Default)]
pub struct Taken<'a> {
    shapes: Vec<&'a Shape>,
    index: ShapeIndex,
}

impl<'a> Taken<'a> {
    pub fn push(&mut self, shape: &'a Shape) {
        self.index.push(shape.bounds);
        self.shapes.push(shape);
    }

    /// Those whose bounds come within `margin` pixels of those of `shape`, each after its number.
    pub fn near(&self, shape: &Shape, margin: f32) -> impl Iterator<Item = (usize, &'a Shape)> {
        self.index.meeting(shape.bounds.padded(margin)).map(|k| (k, self.shapes[k]))
    }

    /// Whether `shape` lies mostly on these, or one of them mostly on it.
    pub fn meets(&self, shape: &Shape) -> bool {
        let mut covered = 0.0;
        self.near(shape, 0.0).any(|(_, other)| {
            covered += other.covers(shape);
            covered > 0.5 || shape.covers(other) > 0.5
        })
    }

    /// Adds `shape` if it `meets` none, and tells whether it did.
    pub fn take(&mut self, shape: &'a Shape) -> bool {
        let is_free = !self.meets(shape);
        if is_free {
            self.push(shape);
        }
        is_free
    }
}

impl<'a> FromIterator<&'a Shape> for Taken<'a> {
    fn from_iter<All: IntoIterator<Item = &'a Shape>>(all: All) -> Self {
        let mut taken = Self::default();
        all.into_iter().for_each(|shape| taken.push(shape));
        taken
    }
}
