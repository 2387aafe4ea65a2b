//! A model's masks, from the arrays of Python's `Segments`.

use glam::Vec2;
use numpy::{PyReadonlyArray1, PyReadonlyArray2, PyReadonlyArray3, PyUntypedArrayMethods};
use objnet_geometry::Bounds;
use objnet_networks::Segment;
use pyo3::prelude::*;

use crate::arrays::require;

#[derive(FromPyObject)]
pub struct Segments<'py> {
    extents: PyReadonlyArray2<'py, f32>,
    logits: PyReadonlyArray3<'py, i8>,
    qualities: PyReadonlyArray1<'py, f32>,
    features: PyReadonlyArray2<'py, f32>,
}

impl Segments<'_> {
    pub fn read(&self) -> PyResult<Vec<Segment<'_>>> {
        let (count, side, length) = (self.qualities.len(), self.logits.shape()[1], self.features.shape()[1]);
        let fits = self.extents.shape() == [count, 4]
            && self.logits.shape() == [count, side, side]
            && self.features.shape()[0] == count;
        require(fits && side >= 2, "the segments' arrays do not fit each other")?;
        let (extents, logits) = (self.extents.as_slice()?, self.logits.as_slice()?);
        let (qualities, features) = (self.qualities.as_slice()?, self.features.as_slice()?);
        require([extents, qualities, features].concat().iter().all(|x| x.is_finite()), "a model gave NaN")?;
        let corner = |k: usize| Vec2::from_slice(&extents[2 * k..]) - 0.5;
        let segment = |k: usize| Segment {
            extent: Bounds { min: corner(2 * k), max: corner(2 * k + 1) },
            logits: &logits[k * side * side..][..side * side],
            quality: qualities[k],
            features: &features[k * length..][..length],
        };
        Ok((0..count).map(segment).collect())
    }
}
