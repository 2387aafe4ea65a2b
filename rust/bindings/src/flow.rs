//! Proposal matching.

use glam::Vec2;
use numpy::ndarray::Array3;
use numpy::{IntoPyArray, PyArray2, PyArray3, PyReadonlyArray2, PyReadonlyArray4};
use objnet_flow::{Proposals, Strategy, dense_flow, match_regions, refine};
use objnet_geometry::Bounds;
use pyo3::prelude::*;

use crate::arrays::{MAX_COORDINATE, require};
use crate::workers::Workers;

/// (N, 4) corners, and their picture's width and height.
type Boxes<'py> = (PyReadonlyArray2<'py, f32>, [u16; 2]);

fn read_proposals((corners, size): &Boxes) -> PyResult<(Proposals, Vec2)> {
    let (corners, size) = (corners.as_array(), Vec2::from_array(size.map(f32::from)));
    require(
        corners.ncols() == 4 && corners.nrows() > 0 && size.min_element() > 0.0,
        "boxes must have shape (N, 4)",
    )?;
    require(corners.iter().all(|side| side.abs() <= MAX_COORDINATE), "boxes must be finite")?;
    let boxes: Vec<_> = corners
        .outer_iter()
        .map(|row| Bounds { min: Vec2::new(row[0], row[1]), max: Vec2::new(row[2], row[3]) })
        .collect();
    require(boxes.iter().all(|each| each.size().min_element() > 0.0), "boxes must have an area")?;
    Ok((Proposals::new(boxes, size), size))
}

/// Each source's target and score, then the field's (rows, columns, 3) nodes and their spacing.
type Flow<'py> = (Vec<usize>, Vec<f32>, Bound<'py, PyArray3<f32>>, f32);

#[pyfunction]
pub fn semantic_flow<'py>(
    workers: &Workers,
    sources: Boxes,
    targets: Boxes,
    appearance: PyReadonlyArray2<'py, f32>,
    strategy: &str,
    similarity: Option<PyReadonlyArray4<f32>>,
) -> PyResult<Flow<'py>> {
    let (py, likeness, similarity) =
        (appearance.py(), appearance.as_array(), similarity.as_ref().map(|s| s.as_array()));
    require(
        likeness.dim() == (sources.0.as_array().nrows(), targets.0.as_array().nrows()),
        "appearance must have shape (N, M)",
    )?;
    require(similarity.is_none_or(|similarity| !similarity.is_empty()), "similarity must not be empty")?;
    let ((sources, source_size), (targets, target_size)) =
        (read_proposals(&sources)?, read_proposals(&targets)?);
    let strategy = match strategy {
        "nam" => Strategy::Nam,
        "phm" => Strategy::Phm,
        "lom" => Strategy::Lom,
        other => require(other == "alom", "no such strategy").map(|()| Strategy::Alom)?,
    };
    let (matches, field) = workers.run(py, None, |watch| {
        let matches = match_regions(&sources, &targets, likeness.reborrow(), strategy, watch);
        let field = dense_flow(&sources, &targets, &matches);
        (
            matches,
            similarity
                .map(|similarity| refine(&field, similarity, [source_size, target_size]))
                .unwrap_or(field),
        )
    })?;
    let nodes = Array3::from_shape_fn((field.height(), field.width, 3), |(y, x, k)| {
        field.values[y * field.width + x][k]
    });
    let (chosen, scores) = matches.iter().map(|each| (each.target, each.score)).unzip();
    Ok((chosen, scores, nodes.into_pyarray(py), field.step))
}

#[pyfunction]
pub fn chi_squared<'py>(
    workers: &Workers,
    a: PyReadonlyArray2<'py, f32>,
    b: PyReadonlyArray2<f32>,
) -> PyResult<Bound<'py, PyArray2<f32>>> {
    let (py, a, b) = (a.py(), a.as_array(), b.as_array());
    require(a.ncols() == b.ncols(), "the histograms must have one length")?;
    Ok(workers.run(py, None, |watch| objnet_flow::chi_squared(a, b, watch))?.into_pyarray(py))
}
