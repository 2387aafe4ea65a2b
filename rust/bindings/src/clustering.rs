//! Agglomeration, and correspondence clustering.

use numpy::ndarray::Array2;
use numpy::{IntoPyArray, PyArray1, PyArray2, PyReadonlyArray1, PyReadonlyArray2};
use objnet_linkage::{ClusterOptions, Correspondence, Dendrogram, Edge, Linkage, Merge};
use pyo3::prelude::*;

use crate::arrays::{MAX_COORDINATE, Points, Regions, read_matches, read_points, require};
use crate::workers::Workers;

/// `k_AP` and `r_AP`; `None` for complete linkage.
type Partial = Option<(usize, f64)>;

fn linkage(partial: Partial) -> Linkage {
    partial.map_or(Linkage::Complete, |(supporters, share)| Linkage::Partial { supporters, share })
}

/// Either (N, 2) points or (N, 2, 3) regions, on both sides.
#[derive(FromPyObject)]
pub enum Ends<'py> {
    Points(Points<'py>, Points<'py>),
    Regions(Regions<'py>, Regions<'py>),
}

fn read_correspondences(ends: &Ends, penalties: &PyReadonlyArray1<f32>) -> PyResult<Vec<Correspondence>> {
    let mut matches: Vec<Correspondence> = match ends {
        Ends::Regions(a, b) => {
            read_matches(a, b)?.iter().map(|regions| Correspondence::of(regions, 0.0)).collect()
        }
        Ends::Points(a, b) => {
            let (a, b) = (read_points(a)?, read_points(b)?);
            require(a.len() == b.len(), "there must be as many points on each side")?;
            let is_sound = a
                .iter()
                .chain(&b)
                .all(|point| point.is_finite() && point.abs().max_element() <= MAX_COORDINATE);
            require(is_sound, "points must be finite, and within 131072 px")?;
            a.into_iter()
                .zip(b)
                .map(|pair| Correspondence { points: pair.into(), maps: None, penalty: 0.0 })
                .collect()
        }
    };
    let penalties = penalties.as_array();
    require(penalties.len() == matches.len(), "there must be one dissimilarity for each match")?;
    require(
        penalties.iter().all(|p| p.is_finite() && *p >= 0.0),
        "dissimilarities must be finite, and not negative",
    )?;
    matches.iter_mut().zip(penalties).for_each(|(member, &penalty)| member.penalty = penalty);
    Ok(matches)
}

#[pyfunction]
pub fn agglomerate(
    py: Python,
    workers: &Workers,
    distances: PyReadonlyArray2<f64>,
    partial: Partial,
) -> PyResult<Vec<([usize; 2], f64, usize)>> {
    let distances = distances.as_array();
    require(
        distances.is_square() && distances.iter().all(|&entry| entry >= 0.0),
        "distances must be square, and neither negative nor NaN",
    )?;
    let upper =
        distances.indexed_iter().filter(|((row, column), distance)| row < column && distance.is_finite());
    let edges: Vec<Edge> = upper.map(|(items, &distance)| Edge { items: items.into(), distance }).collect();
    let (items, far) = (distances.nrows(), f64::INFINITY);
    let tree = workers.run(py, None, |watch| {
        objnet_linkage::agglomerate(items, &edges, linkage(partial), far, far, watch)
    })?;
    Ok(tree.merges.into_iter().map(|merge| (merge.clusters, merge.height, merge.size)).collect())
}

#[pyfunction]
pub fn cut(items: usize, merges: Vec<([usize; 2], f64)>, threshold: f64) -> PyResult<Vec<usize>> {
    let is_sound =
        merges.iter().zip(items..).all(|((clusters, _), made)| clusters[0].max(clusters[1]) < made);
    require(is_sound && items <= u32::MAX as usize, "a merge names a cluster that is not yet made")?;
    let merges = merges.into_iter().map(|(clusters, height)| Merge { clusters, height, size: 0 }).collect();
    Ok(Dendrogram { items, merges }.cut(threshold).labels())
}

#[pyfunction]
pub fn projection_distances<'py>(
    ends: Ends,
    penalties: PyReadonlyArray1<'py, f32>,
) -> PyResult<Bound<'py, PyArray2<f32>>> {
    let (py, matches) = (penalties.py(), read_correspondences(&ends, &penalties)?);
    let distance = |(row, column): (usize, usize)| {
        if row == column { 0.0 } else { matches[row].distance(&matches[column]) }
    };
    Ok(py.detach(|| Array2::from_shape_fn((matches.len(), matches.len()), distance)).into_pyarray(py))
}

#[pyfunction]
pub fn cluster_matches<'py>(
    workers: &Workers,
    ends: Ends,
    penalties: PyReadonlyArray1<'py, f32>,
    options: (Partial, f32, usize, bool, bool),
    progress: Option<Py<PyAny>>,
) -> PyResult<Bound<'py, PyArray1<i64>>> {
    let (py, matches) = (penalties.py(), read_correspondences(&ends, &penalties)?);
    let (partial, threshold, min_size, one_to_one, same_picture) = options;
    let options = ClusterOptions { linkage: linkage(partial), threshold, min_size, one_to_one, same_picture };
    let labels =
        workers.run(py, progress, |watch| objnet_linkage::cluster_matches(&matches, options, watch))?;
    Ok(PyArray1::from_iter(py, labels.into_iter().map(|label| label.map_or(-1, |label| label as i64))))
}
