//! NumPy arrays to the engine's types and back. Arrays are read by index, in any memory order.

use glam::{Mat2, Vec2};
use numpy::ndarray::{Array2, Array3};
use numpy::{IntoPyArray, PyArray2, PyArray3, PyReadonlyArray2, PyReadonlyArray3};
use objnet_geometry::{Region, RegionMatch};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

/// The greatest coordinate or axis of a region, in pixels; the triangulation's own limit.
pub const MAX_COORDINATE: f32 = 131_072.0;
/// The shortest axis of a region, in pixels; below it, its inverse is mostly rounding.
const MIN_AXIS: f32 = 1e-3;

/// (N, 2) points.
pub type Points<'py> = PyReadonlyArray2<'py, f32>;
/// (N, 2, 3) regions, each `[A | c]`.
pub type Regions<'py> = PyReadonlyArray3<'py, f32>;

/// Raises `ValueError(message)` unless `condition` holds.
pub fn require(condition: bool, message: &'static str) -> PyResult<()> {
    if condition { Ok(()) } else { Err(PyValueError::new_err(message)) }
}

pub fn read_points(points: &Points) -> PyResult<Vec<Vec2>> {
    require(points.as_array().ncols() == 2, "points must have shape (N, 2)")?;
    Ok(points.as_array().outer_iter().map(|row| Vec2::new(row[0], row[1])).collect())
}

pub fn read_regions(regions: &Regions) -> PyResult<Vec<Region>> {
    let array = regions.as_array();
    require(array.shape()[1..] == [2, 3], "regions must have shape (N, 2, 3)")?;
    require(
        array.iter().all(|entry| entry.abs() <= MAX_COORDINATE),
        "regions must be finite, and within 131072 px",
    )?;
    let column = |k: usize, column: usize| Vec2::new(array[(k, 0, column)], array[(k, 1, column)]);
    let region =
        |k: usize| Region { shape: Mat2::from_cols(column(k, 0), column(k, 1)), centre: column(k, 2) };
    let regions: Vec<Region> = (0..array.shape()[0]).map(region).collect();
    let has_area = |region: &Region| region.radius() / region.elongation().sqrt() >= MIN_AXIS;
    require(regions.iter().all(has_area), "regions must have an area")?;
    Ok(regions)
}

pub fn read_matches(heads: &Regions, tails: &Regions) -> PyResult<Vec<RegionMatch>> {
    let (heads, tails) = (read_regions(heads)?, read_regions(tails)?);
    require(heads.len() == tails.len(), "there must be as many heads as tails")?;
    Ok(heads.into_iter().zip(tails).map(|(head, tail)| RegionMatch { head, tail }).collect())
}

pub fn write_points<'py>(py: Python<'py>, points: &[Vec2]) -> Bound<'py, PyArray2<f32>> {
    Array2::from_shape_fn((points.len(), 2), |(k, axis)| points[k][axis]).into_pyarray(py)
}

pub fn write_regions(py: Python<'_>, regions: impl Iterator<Item = Region>) -> Bound<'_, PyArray3<f32>> {
    let columns: Vec<_> =
        regions.map(|region| [region.shape.x_axis, region.shape.y_axis, region.centre]).collect();
    Array3::from_shape_fn((columns.len(), 2, 3), |(k, row, column)| columns[k][column][row]).into_pyarray(py)
}
