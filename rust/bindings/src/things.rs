//! Things, between Python's networks and the engine.

use glam::Vec2;
use numpy::ndarray::{Array2, Array4};
use numpy::{IntoPyArray, PyArray1, PyArray2, PyArray4, PyReadonlyArray2, PyReadonlyArray3};
use objnet_geometry::{Bounds, Raster};
use objnet_things::{CHANNELS, Framing, Shape, Thing, cut_out, distinct, things_in};
use pyo3::prelude::*;
use rayon::prelude::*;

use crate::arrays::{MAX_COORDINATE, require};
use crate::pictures::{MAX_PATCH_SIDE, Pyramid};
use crate::sets::Offer;
use crate::workers::Workers;

#[pyclass(frozen, module = "objnet_rs._core")]
pub struct Things(pub Vec<Thing>);

/// Left, top, right and bottom, in pixels from the picture's corner.
type Extent = [f32; 4];
/// A grid of covers, its extent, and a model's quality.
type Cover<'py> = (PyReadonlyArray2<'py, f32>, Extent, f32);

fn read_extent(extent: Extent) -> PyResult<Bounds> {
    let bounds = Bounds { min: Vec2::from_slice(&extent) - 0.5, max: Vec2::from_slice(&extent[2..]) - 0.5 };
    let is_sound = bounds.size().min_element() >= 1.0 && extent.iter().all(|x| x.abs() <= MAX_COORDINATE);
    require(is_sound, "an extent must have an area").map(|()| bounds)
}

#[pymethods]
impl Things {
    /// What the detector's (7, rows, columns) maps show. They are stretched over `extent`.
    #[staticmethod]
    fn detected(
        workers: &Workers,
        picture: &Pyramid,
        maps: PyReadonlyArray3<f32>,
        extent: Extent,
    ) -> PyResult<Self> {
        let (py, maps, area) = (maps.py(), maps.as_array(), read_extent(extent)?);
        require(maps.dim().0 == CHANNELS && !maps.is_empty(), "maps must have shape (7, rows, columns)")?;
        require(maps.iter().all(|value| value.is_finite()), "the detector gave NaN")?;
        let values = maps.as_standard_layout();
        let values = values.as_slice().unwrap_or_default();
        workers.run(py, None, |_| Self(things_in(values, maps.dim().2, area, &picture.0)))
    }

    /// Masks of any other origin. One that the picture does not show is left out.
    #[staticmethod]
    fn covering(picture: &Pyramid, covers: Vec<Cover>) -> PyResult<Self> {
        let mut things = Vec::new();
        for (cover, extent, model_quality) in &covers {
            let (cover, bounds) = (cover.as_array(), read_extent(*extent)?);
            require(!cover.is_empty(), "a cover must have an area")?;
            require(cover.iter().chain([model_quality]).all(|value| value.is_finite()), "a model gave NaN")?;
            let grid = Raster {
                origin: Vec2::splat(0.5),
                step: 1.0,
                width: cover.ncols(),
                values: cover.iter().copied().collect(),
            };
            let zoom = bounds.size() / Vec2::new(cover.ncols() as f32, cover.nrows() as f32);
            let at = |point: Vec2| {
                f32::from(bounds.contains(point)) * grid.interpolate((point - bounds.min) / zoom)
            };
            let shape = Shape::new(bounds, 0.5 * zoom.element_product().sqrt().max(2.0), &picture.0, at);
            things.extend(shape.map(|shape| Thing { model_quality: *model_quality, ..Thing::of(shape) }));
        }
        Ok(Self(things))
    }

    /// What closed level lines hold.
    #[staticmethod]
    fn figures(py: Python, workers: &Workers, picture: &Pyramid) -> PyResult<Self> {
        workers.run(py, None, |_| Self(objnet_things::figures(&picture.0)))
    }

    /// The copies of the `offers`, in order.
    #[staticmethod]
    fn grown(offers: Vec<Py<Offer>>) -> Self {
        Self(
            offers
                .iter()
                .flat_map(|offer| &offer.get().0)
                .map(|copy| Thing::of(copy.shape.clone()))
                .collect(),
        )
    }

    /// Each object of all the `parts` once, the best first.
    #[staticmethod]
    fn merged(py: Python, workers: &Workers, parts: Vec<Py<Self>>) -> PyResult<Self> {
        workers
            .run(py, None, |_| Self(distinct(parts.iter().flat_map(|part| part.get().0.clone()).collect())))
    }

    fn __len__(&self) -> usize {
        self.0.len()
    }

    /// (N, 4): each one's extent.
    fn extents<'py>(&self, py: Python<'py>) -> Bound<'py, PyArray2<f32>> {
        let row = |Bounds { min, max }| [min.x, min.y, max.x, max.y].map(|side| side + 0.5);
        Array2::from(Vec::from_iter(self.0.iter().map(|thing| row(thing.shape.bounds)))).into_pyarray(py)
    }

    /// (N,): the better of each one's qualities.
    fn qualities<'py>(&self, py: Python<'py>) -> Bound<'py, PyArray1<f32>> {
        PyArray1::from_iter(py, self.0.iter().map(Thing::best_quality))
    }

    /// Those with the given numbers.
    fn only(&self, numbers: Vec<usize>) -> Self {
        Self(numbers.into_iter().filter_map(|k| self.0.get(k).cloned()).collect())
    }

    fn __add__(&self, other: &Self) -> Self {
        Self([&self.0[..], &other.0].concat())
    }

    /// (N,): the log of each one's long axis over its short one.
    fn elongations<'py>(&self, py: Python<'py>) -> Bound<'py, PyArray1<f32>> {
        PyArray1::from_iter(py, self.0.iter().map(|thing| thing.shape.ellipse.elongation().ln()))
    }

    /// (N, side, side, 4) for those from `start` to `stop`.
    fn cut_outs<'py>(
        &self,
        py: Python<'py>,
        workers: &Workers,
        picture: &Pyramid,
        span: (usize, usize),
        side: usize,
        upright: bool,
    ) -> PyResult<Bound<'py, PyArray4<u8>>> {
        require((1..=MAX_PATCH_SIDE).contains(&side), "a cut-out is at most 256 px wide")?;
        let things = self.0.get(span.0..span.1.min(self.0.len())).unwrap_or_default();
        let framing = if upright { Framing::Upright } else { Framing::Normalised };
        let pixels: Vec<[u8; 4]> = workers.run(py, None, |_| {
            things
                .par_iter()
                .flat_map_iter(|thing| cut_out(&thing.shape, &picture.0, side, framing))
                .collect()
        })?;
        let array = Array4::from_shape_vec((things.len(), side, side, 4), pixels.into_flattened());
        Ok(array.unwrap_or_default().into_pyarray(py))
    }

    /// The same things with (N, C) `vectors`.
    fn described(&self, vectors: PyReadonlyArray2<f32>) -> PyResult<Self> {
        let vectors = vectors.as_array();
        require(vectors.nrows() == self.0.len(), "there must be a vector for each thing")?;
        require(vectors.iter().all(|value| value.is_finite()), "a model gave NaN")?;
        let pairs = self.0.iter().zip(vectors.outer_iter());
        Ok(Self(pairs.map(|(thing, vector)| Thing { vector: vector.to_vec(), ..thing.clone() }).collect()))
    }
}
