//! The stages from solutions to networks: propose, judge and join; and `find`.

use glam::Vec2;
use numpy::PyArray2;
use objnet_networks::{Example, GrownFacts};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use crate::arrays::{require, write_points};
use crate::engine::{Parameters, Solution, borrow};
use crate::opaque::{each_of, opaque};
use crate::pictures::Pyramid;
use crate::results::{Instance, Network, Rejection, whole_box};
use crate::segments::Segments;
use crate::workers::Workers;

opaque! {
    GrownSet(objnet_networks::GrownSet);

    fn pictures(&self) -> Vec<usize> {
        self.0.pictures()
    }

    fn renumbered(&self, numbers: Vec<usize>) -> PyResult<Self> {
        self.0.renumbered(&numbers).map(Self).ok_or_else(|| PyValueError::new_err("a picture has no number"))
    }

    fn in_picture(&self, picture: usize, number: u64) -> PyResult<Candidate> {
        require(self.0.pictures().contains(&picture), "the set has no copy in that picture")?;
        Ok(Candidate(self.0.in_picture(picture, number)))
    }
}

opaque! { Candidate(objnet_networks::Candidate); }

opaque! { Verdict(objnet_networks::Verdict); }

/// The grown sets, and the pairs of pictures that show one scene.
#[pyfunction]
pub fn propose_grown(
    py: Python,
    workers: &Workers,
    pictures: Vec<Py<Pyramid>>,
    solutions: Vec<Py<Solution>>,
    parameters: Parameters,
    seed: u64,
    progress: Option<Py<PyAny>>,
) -> PyResult<(Vec<GrownSet>, Vec<[usize; 2]>)> {
    let (pictures, solutions) = borrow(&pictures, &solutions)?;
    let options = parameters.networks(seed);
    let (sets, scenes) = workers
        .run(py, progress, |watch| objnet_networks::propose_grown(&pictures, &solutions, options, watch))?;
    Ok((sets.into_iter().map(GrownSet).collect(), scenes))
}

#[pyclass(frozen, module = "objnet_rs._core")]
pub struct Outlined(objnet_networks::Outlined);

#[pymethods]
impl Outlined {
    fn places<'py>(&self, py: Python<'py>) -> Bound<'py, PyArray2<f32>> {
        write_points(py, &self.0.places())
    }
}

#[pyfunction]
pub fn propose_outlined(py: Python, workers: &Workers, picture: &Pyramid) -> PyResult<Outlined> {
    workers.run(py, None, |watch| Outlined(objnet_networks::propose_outlined(&picture.0, watch)))
}

#[pyfunction]
pub fn decide(
    py: Python,
    workers: &Workers,
    picture: &Pyramid,
    grown: Vec<Py<Candidate>>,
    proposed: (Option<PyRef<Outlined>>, Option<Segments>),
    parameters: Parameters,
    progress: Option<Py<PyAny>>,
) -> PyResult<Verdict> {
    let grown = grown.iter().map(|each| each.get().0.clone()).collect();
    let outlined = proposed.0.as_ref().map(|outlined| &outlined.0);
    let segments = proposed.1.as_ref().map_or(Ok(Vec::new()), Segments::read)?;
    workers.run(py, progress, |watch| {
        Verdict(objnet_networks::decide(
            &picture.0,
            grown,
            outlined,
            &segments,
            parameters.networks(0),
            watch,
        ))
    })
}

/// There is a verdict for each picture, and each grown set comes after its number.
#[pyfunction]
pub fn join(
    py: Python,
    workers: &Workers,
    verdicts: Bound<PyAny>,
    grown: Bound<PyAny>,
    scenes: Vec<[usize; 2]>,
) -> PyResult<(Vec<Py<Network>>, Vec<Rejection>)> {
    let verdicts = each_of(&verdicts, |item| Ok(item.cast::<Verdict>()?.get().0.clone()))?;
    let grown = each_of(&grown, |item| {
        let (number, set): (u64, Py<GrownSet>) = item.extract()?;
        Ok((number, GrownFacts::of(&set.get().0)))
    })?;
    let (networks, rejected) = workers.run(py, None, |watch| {
        objnet_networks::join(verdicts, &grown.into_iter().collect(), &scenes, watch)
    })?;
    Ok((Network::all(py, networks)?, rejected.into_iter().map(Rejection::new).collect()))
}

/// Read from the attributes of Python's `_Example`; see `objnet_networks::Example`.
#[derive(FromPyObject)]
pub struct ExampleFacts {
    object: usize,
    is_cut_out: bool,
    has_ground: bool,
    is_in_scene: bool,
    is_plain: bool,
    features: Option<Vec<f32>>,
}

impl ExampleFacts {
    fn of<'a>(&'a self, picture: &'a objnet_imaging::Pyramid) -> Example<'a> {
        let Self { object, is_cut_out, has_ground, is_in_scene, is_plain, .. } = *self;
        Example {
            picture,
            object,
            is_cut_out,
            has_ground,
            is_in_scene,
            is_plain,
            features: self.features.as_deref(),
        }
    }
}

/// Each sighting's view and instance. `pictures` has a view for each example, and then the scene.
#[pyfunction]
pub fn find(
    py: Python,
    workers: &Workers,
    pictures: Vec<Py<Pyramid>>,
    sought: (Vec<ExampleFacts>, Option<Segments>),
    solutions: Vec<Py<Solution>>,
    parameters: Parameters,
) -> PyResult<Vec<(usize, Py<Instance>)>> {
    let (pictures, solutions) = borrow(&pictures, &solutions)?;
    let (examples, segments) = sought;
    require(pictures.len() == examples.len() + 1, "there must be a picture for each example, and a scene")?;
    require(solutions.iter().all(|solution| solution.pictures[0] < examples.len()), "a view has no object")?;
    let examples: Vec<Example> =
        examples.iter().zip(&pictures).map(|(facts, picture)| facts.of(picture)).collect();
    let segments = segments.as_ref().map_or(Ok(Vec::new()), Segments::read)?;
    let (scene, options) = (pictures[examples.len()], parameters.networks(0));
    let found = workers.run(py, None, |watch| {
        objnet_networks::find(&examples, (scene, &segments), &solutions, options, watch)
    })?;
    found.into_iter().map(|sighting| Ok((sighting.view, Instance::new(py, sighting.instance)?))).collect()
}

/// The box of the likeliest closed outline round a point.
#[pyfunction]
pub fn box_at(
    py: Python,
    workers: &Workers,
    picture: &Pyramid,
    point: [f32; 2],
) -> PyResult<Option<[usize; 4]>> {
    workers.run(py, None, |_| objnet_networks::box_at(&picture.0, Vec2::from(point)).map(whole_box))
}
