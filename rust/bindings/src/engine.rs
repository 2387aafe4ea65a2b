//! The grow stage, and what reads its solutions alone.

use objnet_growth::{GrowthOptions, Picture};
use objnet_imaging::SearchOptions;
use objnet_networks::{Ends, NetworkOptions};
use pyo3::prelude::*;

use crate::arrays::require;
use crate::opaque::{each_of, opaque};
use crate::pictures::{Features, Pyramid};
use crate::results::Matches;
use crate::workers::Workers;

/// Read from the attributes of Python's `Parameters`, which checks their ranges.
#[derive(FromPyObject)]
pub struct Parameters {
    partners: usize,
    seed_distance: f32,
    reserve_distance: f32,
    cluster_seeds: bool,
    mirrored: bool,
    expansion_share: f32,
    photometric_weight: f32,
    expansion_spread: Option<f32>,
    merge_spread: f32,
    min_correlation: f32,
    judged: bool,
    min_strength: f32,
    min_evidence: f32,
    min_area: f32,
    min_variance: f32,
    min_overlap: f32,
}

impl Parameters {
    fn growth(&self, seed: u64) -> GrowthOptions {
        let Self { partners, seed_distance, reserve_distance, mirrored, .. } = *self;
        let Self {
            expansion_share, photometric_weight, expansion_spread, merge_spread, min_correlation, ..
        } = *self;
        let search = SearchOptions { partners, max_distance: reserve_distance.max(seed_distance), mirrored };
        GrowthOptions {
            search,
            seed_distance,
            cluster_seeds: self.cluster_seeds,
            expansion_share,
            photometric_weight,
            expansion_spread,
            merge_spread,
            min_correlation,
            seed,
        }
    }

    pub fn networks(&self, seed: u64) -> NetworkOptions {
        let Self { min_evidence, min_area, min_variance, min_overlap, .. } = *self;
        NetworkOptions {
            growth: self.growth(seed),
            judged: self.judged,
            bar: self.min_strength,
            min_evidence,
            min_area,
            min_variance,
            min_overlap,
        }
    }
}

opaque! {
    Solution(objnet_growth::Solution);

    /// The number of clusters.
    fn __len__(&self) -> usize {
        self.0.clusters.len()
    }

    fn restricted(&self, pictures: [usize; 2], clusters: Vec<usize>) -> Self {
        Self(self.0.restricted(pictures, &clusters))
    }

    /// Whether each cluster's heads lie in the second picture.
    fn reversals(&self) -> Vec<bool> {
        self.0.clusters.iter().map(|cluster| cluster.pictures[0] != self.0.pictures[0]).collect()
    }

    fn notable_clusters(&self) -> Vec<usize> {
        objnet_networks::notable_clusters(&self.0)
    }

    /// Each cluster's matches and running energy.
    #[getter]
    fn clusters(&self, py: Python) -> Vec<(Matches, f64)> {
        self.0.clusters.iter().map(|cluster| (Matches::new(py, &cluster.matches), cluster.energy)).collect()
    }
}

#[pyfunction]
pub fn grow(
    py: Python,
    workers: &Workers,
    pictures: Vec<(Py<Pyramid>, Py<Features>, u64)>,
    pairs: Vec<[usize; 2]>,
    parameters: Parameters,
    seed: u64,
    progress: Option<Py<PyAny>>,
) -> PyResult<Vec<Solution>> {
    require(pairs.iter().flatten().all(|&number| number < pictures.len()), "a pair names a missing picture")?;
    let pictures: Vec<_> = pictures
        .iter()
        .map(|(pyramid, features, key)| Picture {
            pyramid: &pyramid.get().0,
            features: &features.get().0,
            key: *key,
        })
        .collect();
    let solutions = workers
        .run(py, progress, |watch| objnet_growth::grow(&pictures, &pairs, parameters.growth(seed), watch))?;
    Ok(solutions.into_iter().map(Solution).collect())
}

#[pyfunction]
pub fn correspondences(
    py: Python,
    workers: &Workers,
    pictures: Vec<Py<Pyramid>>,
    solution: Py<Solution>,
    parameters: Parameters,
) -> PyResult<Vec<Matches>> {
    let (pictures, solutions) = borrow(&pictures, std::slice::from_ref(&solution))?;
    let options = parameters.networks(0);
    let found = workers
        .run(py, None, |watch| objnet_networks::correspondences(&pictures, solutions[0], options, watch))?;
    Ok(found.iter().map(|matches| Matches::new(py, matches)).collect())
}

/// `solutions` is read one at a time, so they need not all be in memory.
#[pyfunction]
pub fn independent_parts(
    py: Python,
    workers: &Workers,
    solutions: Bound<PyAny>,
) -> PyResult<Vec<Vec<[usize; 2]>>> {
    let ends = each_of(&solutions, |item| Ok(Ends::of(&item.cast::<Solution>()?.get().0)))?;
    workers.run(py, None, |_| objnet_networks::independent_parts(ends))
}

type Borrowed<'a> = (Vec<&'a objnet_imaging::Pyramid>, Vec<&'a objnet_growth::Solution>);

pub fn borrow<'a>(pictures: &'a [Py<Pyramid>], solutions: &'a [Py<Solution>]) -> PyResult<Borrowed<'a>> {
    let solutions: Vec<_> = solutions.iter().map(|solution| &solution.get().0).collect();
    let numbers = solutions.iter().flat_map(|solution| solution.pictures);
    require(numbers.max().is_none_or(|last| last < pictures.len()), "a solution names a missing picture")?;
    Ok((pictures.iter().map(|pyramid| &pyramid.get().0).collect(), solutions))
}
