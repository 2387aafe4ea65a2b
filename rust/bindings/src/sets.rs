//! The stages from solutions to networks: propose, pool, decide and join; and `find`.

use objnet_decision::{Example, Search};
use objnet_hypotheses::{Context, Place};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use crate::arrays::require;
use crate::engine::{Parameters, Solution, borrow};
use crate::opaque::{each_of, opaque};
use crate::pictures::Pyramid;
use crate::results::{Instance, Lost, Network, lost};
use crate::scorers::Scorers;
use crate::things::Things;
use crate::workers::Workers;

opaque! {
    GrownSet(objnet_hypotheses::GrownSet);

    fn pictures(&self) -> Vec<usize> {
        self.0.pictures()
    }

    fn renumbered(&self, numbers: Vec<usize>) -> PyResult<Self> {
        self.0.renumbered(&numbers).map(Self).ok_or_else(|| PyValueError::new_err("a picture has no number"))
    }

    fn in_picture(&self, picture: usize, number: u64) -> Offer {
        Offer(self.0.in_picture(picture, number))
    }
}

opaque! { Offer(Vec<objnet_hypotheses::GrownCopy>); }

opaque! {
    Pool(objnet_hypotheses::Pool);

    /// `grown` are the `Things.grown` of the `offers`, described; and `within` is the picture's solution with itself.
    #[staticmethod]
    fn of(
        py: Python,
        workers: &Workers,
        picture: &Pyramid,
        things: &Things,
        offers: Vec<Py<Offer>>,
        grown: &Things,
        within: Option<&Solution>,
    ) -> PyResult<Self> {
        let copies: Vec<_> = offers.iter().flat_map(|offer| &offer.get().0).collect();
        require(copies.len() == grown.0.len(), "each grown copy needs a thing")?;
        let clusters = within.map_or(Vec::new(), |solution| solution.0.clusters.clone());
        workers.run(py, None, |_| Self(objnet_hypotheses::Pool::new(&picture.0, &things.0, (&copies, &grown.0), clusters)))
    }

    /// Those of its places.
    fn things(&self) -> Things {
        Things(self.0.places.iter().map(|place| place.thing.clone()).collect())
    }
}

opaque! { Verdict(objnet_decision::Verdict); }

opaque! {
    Examples(Vec<Example>);

    /// For each view: its picture, the ways to cut its object out, that object, and whether the picture is the scene.
    #[staticmethod]
    fn of(views: Vec<(Py<Pyramid>, Py<Things>, usize, bool)>) -> Self {
        let mut examples = Vec::new();
        for (view, (picture, things, object, is_in_scene)) in views.into_iter().enumerate() {
            let places = things.get().0.iter().map(|thing| Place::new(thing.clone(), None, &picture.get().0));
            examples.extend(places.map(|place| Example { object, view, place, is_in_scene }));
        }
        Self(examples)
    }
}

/// The grown sets, and the pairs of pictures that show one scene.
#[pyfunction]
pub fn propose(
    py: Python,
    workers: &Workers,
    pictures: Vec<Py<Pyramid>>,
    solutions: Vec<Py<Solution>>,
    parameters: Parameters,
    seed: u64,
    progress: Option<Py<PyAny>>,
) -> PyResult<(Vec<GrownSet>, Vec<[usize; 2]>)> {
    let (pictures, solutions) = borrow(&pictures, &solutions)?;
    let options = parameters.links(seed);
    let (sets, scenes) = workers.run(py, progress, |watch| {
        objnet_hypotheses::propose(&solutions, Context { pictures: &pictures, options, watch })
    })?;
    Ok((sets.into_iter().map(GrownSet).collect(), scenes))
}

/// With no `scorers`, the grown sets stand as they are.
#[pyfunction]
pub fn decide(
    py: Python,
    workers: &Workers,
    picture: &Pyramid,
    pool: &Pool,
    scorers: Option<&Scorers>,
    parameters: Parameters,
    progress: Option<Py<PyAny>>,
) -> PyResult<Verdict> {
    let (scorers, options) = (scorers.map(|scorers| &scorers.0), parameters.decision());
    workers.run(py, progress, |watch| {
        Verdict(objnet_decision::decide(&pool.0, &picture.0, scorers, options, watch))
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
) -> PyResult<(Vec<Py<Network>>, Vec<Lost>)> {
    let verdicts = each_of(&verdicts, |item| Ok(item.cast::<Verdict>()?.get().0.clone()))?;
    let grown = each_of(&grown, |item| {
        let (number, set): (u64, Py<GrownSet>) = item.extract()?;
        Ok((number, set.get().0.links.clone()))
    })?;
    let (networks, rejected) = workers.run(py, None, |watch| {
        objnet_decision::join(verdicts, &grown.into_iter().collect(), &scenes, watch)
    })?;
    Ok((Network::all(py, networks)?, rejected.into_iter().map(lost).collect()))
}

/// The copies that were grown from views. `pictures` has a view for each of `objects`, and then the scene.
#[pyfunction]
pub fn recognise(
    py: Python,
    workers: &Workers,
    pictures: Vec<Py<Pyramid>>,
    objects: Vec<usize>,
    solutions: Vec<Py<Solution>>,
    parameters: Parameters,
) -> PyResult<Offer> {
    let (pictures, solutions) = borrow(&pictures, &solutions)?;
    require(pictures.len() == objects.len() + 1, "there must be a picture for each view, and a scene")?;
    require(solutions.iter().all(|solution| solution.pictures[0] < objects.len()), "a view has no object")?;
    let options = parameters.links(0);
    workers.run(py, None, |watch| {
        Offer(objnet_hypotheses::recognise(
            &objects,
            &solutions,
            Context { pictures: &pictures, options, watch },
        ))
    })
}

/// The copies of the examples; each one's `view` found it. `pictures` are those that `recognise` had.
#[pyfunction]
pub fn find(
    py: Python,
    workers: &Workers,
    pictures: Vec<Py<Pyramid>>,
    pool: &Pool,
    examples: &Examples,
    scorers: &Scorers,
    parameters: Parameters,
) -> PyResult<Vec<Py<Instance>>> {
    let (pictures, _) = borrow(&pictures, &[])?;
    require(examples.0.iter().all(|example| example.view + 1 < pictures.len()), "an example has no picture")?;
    require(!pictures.is_empty(), "there must be a scene")?;
    let search = |watch: &_| {
        Search::new(&pool.0, &examples.0, &scorers.0, watch).instances(&pictures, parameters.decision())
    };
    workers.run(py, None, search)?.into_iter().map(|instance| Instance::new(py, instance)).collect()
}
