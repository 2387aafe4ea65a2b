//! What repeats inside a set's copies. It is chosen as any set is, from a pool in which the wholes are not.

use objnet_hypotheses::Pool;
use objnet_imaging::Pyramid;
use objnet_things::{Shape, marks};
use rustc_hash::FxHashSet;

use crate::Scored;
use crate::taken::Taken;

/// The copies of one set.
pub struct Wholes<'a> {
    shapes: &'a [&'a Shape],
    index: Taken<'a>,
}

impl<'a> Wholes<'a> {
    pub fn new(shapes: &'a [&'a Shape]) -> Self {
        Self { shapes, index: shapes.iter().copied().collect() }
    }

    /// Where parts are sought: the places inside them if any of `all` lies there; or failing those, their marks.
    pub fn pools(&self, pool: &Pool, all: &[Scored], picture: &Pyramid) -> impl Iterator<Item = Pool> {
        let inner = all
            .iter()
            .any(|each| self.hold(pool, each))
            .then(|| pool.only(|shape| self.holder(shape).is_some()));
        inner.into_iter().chain(std::iter::once_with(|| {
            Pool::new(picture, &marks(self.shapes, picture), (&[], &[]), Vec::new())
        }))
    }

    /// Whether most of them hold `set`, twice over.
    pub fn hold(&self, pool: &Pool, set: &Scored) -> bool {
        let holders: Option<FxHashSet<usize>> = set.shapes(pool).map(|shape| self.holder(shape)).collect();
        holders.is_some_and(|holders| {
            2 * holders.len() <= set.hypothesis.copies.len() && 2 * holders.len() > self.shapes.len()
        })
    }

    fn holder(&self, shape: &Shape) -> Option<usize> {
        let holds = |(_, outer): &(usize, &Shape)| outer.area > 2.0 * shape.area && outer.covers(shape) > 0.5;
        self.index.near(shape, 0.0).find(holds).map(|(number, _)| number)
    }
}
