//! The engine's own kernels, for researchers and for the property tests.

use glam::{Vec2, Vec3A};
use numpy::{PyArray1, PyReadonlyArray1};
use objnet_growth::{Match, merge};
use objnet_imaging::{Patch, colour_distance, dissimilarity, ncc};
use pyo3::prelude::*;

use crate::arrays::{Regions, read_matches, require};
use crate::pictures::Pyramid;
use crate::results::Matches;

#[pyclass(module = "objnet_rs._core")]
#[derive(Default)]
pub struct Triangulation(objnet_geometry::Triangulation);

#[pymethods]
impl Triangulation {
    #[new]
    fn new() -> Self {
        Self::default()
    }

    fn __len__(&self) -> usize {
        self.0.len()
    }

    fn insert(&mut self, x: f32, y: f32) -> Option<usize> {
        self.0.insert(Vec2::new(x, y), None)
    }

    fn swap_remove(&mut self, vertex: usize) -> PyResult<()> {
        require(vertex < self.0.len(), "no such vertex").map(|()| self.0.swap_remove(vertex))
    }

    fn triangles(&self) -> Vec<[usize; 3]> {
        self.0.triangles().collect()
    }
}

#[pyclass(module = "objnet_rs._core")]
pub struct Cluster(objnet_growth::Cluster);

fn read_members(
    heads: &Regions,
    tails: &Regions,
    dissimilarities: &PyReadonlyArray1<f32>,
) -> PyResult<Vec<Match>> {
    let (matches, dissimilarities) = (read_matches(heads, tails)?, dissimilarities.as_array());
    require(dissimilarities.len() == matches.len(), "there must be one dissimilarity for each match")?;
    require(dissimilarities.iter().all(|entry| entry.is_finite()), "dissimilarities must be finite")?;
    Ok(matches
        .into_iter()
        .zip(dissimilarities)
        .map(|(regions, &entry)| Match::unmeasured(regions, entry))
        .collect())
}

#[pymethods]
impl Cluster {
    #[new]
    fn new(
        heads: Regions,
        tails: Regions,
        dissimilarities: PyReadonlyArray1<f32>,
        photometric_weight: f32,
    ) -> PyResult<Self> {
        Ok(Self(objnet_growth::Cluster::of(
            read_members(&heads, &tails, &dissimilarities)?,
            photometric_weight,
        )))
    }

    #[getter]
    fn energy(&self) -> f64 {
        self.0.energy()
    }

    #[getter]
    fn matches(&self, py: Python) -> Matches {
        Matches::new(py, self.0.matches())
    }

    fn __len__(&self) -> usize {
        self.0.matches().len()
    }

    fn deformations<'py>(&self, py: Python<'py>) -> Bound<'py, PyArray1<f32>> {
        PyArray1::from_iter(py, self.0.measured().iter().map(|member| member.deformation))
    }

    fn expand(
        &mut self,
        heads: Regions,
        tails: Regions,
        dissimilarities: PyReadonlyArray1<f32>,
    ) -> PyResult<Vec<bool>> {
        let members = read_members(&heads, &tails, &dissimilarities)?;
        Ok(members.into_iter().map(|member| self.0.expand(member, None).is_some()).collect())
    }

    fn swap_remove(&mut self, vertex: usize) -> PyResult<()> {
        require(vertex < self.__len__(), "no such match")?;
        self.0.swap_remove(vertex);
        Ok(())
    }

    fn merge(&mut self, other: &Self, spread: f32, draw: f32) -> Option<Self> {
        merge(&mut self.0, other.0.matches(), other.0.energy(), spread, draw).map(Self)
    }
}

#[pyfunction]
pub fn photometric<'py>(
    a: &Pyramid,
    heads: Regions<'py>,
    b: &Pyramid,
    tails: Regions,
) -> PyResult<Bound<'py, PyArray1<f32>>> {
    let measure = |regions: objnet_geometry::RegionMatch| {
        let (head, tail) = (Patch::sample(&a.0, &regions.head), Patch::sample(&b.0, &regions.tail));
        dissimilarity(ncc(&head, &tail), colour_distance(&head, &tail, Vec3A::ONE))
    };
    Ok(PyArray1::from_iter(heads.py(), read_matches(&heads, &tails)?.into_iter().map(measure)))
}
