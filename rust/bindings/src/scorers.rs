//! The fitted scorers, and the tables to which `training/` fits them.

use numpy::ndarray::Array2;
use numpy::{IntoPyArray, PyArray2};
use objnet_decision::{
    ExampleFeatures, Scorer, Search, SetFeatures, candidates, choose, copy_feature_names, hypotheses,
};
use objnet_hypotheses::groups;
use pyo3::prelude::*;
use rayon::prelude::*;

use crate::arrays::require;
use crate::sets::{Examples, Pool};
use crate::workers::Workers;

/// One scorer of a weights file.
#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct Fitted {
    features: Vec<String>,
    hidden: Vec<Vec<f32>>,
    outputs: Vec<Vec<f32>>,
    typical: Vec<f32>,
}

impl Fitted {
    fn of<const OUTPUTS: usize>(self, names: &[String]) -> PyResult<Scorer<OUTPUTS>> {
        let Self { features, hidden, outputs, typical } = self;
        require(features == names, "the scorers were fitted to other features: fit them again")?;
        let units = hidden.first().map_or(0, Vec::len);
        let is_shaped = |rows: &[Vec<f32>], count, length| {
            rows.len() == count && rows.iter().all(|row| row.len() == length)
        };
        let is_whole = is_shaped(&hidden, names.len() + 1, units) && is_shaped(&outputs, OUTPUTS, units + 1);
        require(is_whole && typical.len() == names.len(), "a scorer is damaged")?;
        Ok(Scorer { hidden, outputs: std::array::from_fn(|k| outputs[k].clone()), typical })
    }
}

/// A row of features for each case, and what each row is about.
type Table<'py, About> = (Bound<'py, PyArray2<f32>>, Vec<About>);

fn table<'py, About>(py: Python<'py>, names: &[String], rows: Vec<(Vec<f32>, About)>) -> Table<'py, About> {
    let features = Array2::from_shape_fn((rows.len(), names.len()), |(row, column)| rows[row].0[column]);
    (features.into_pyarray(py), rows.into_iter().map(|row| row.1).collect())
}

#[pyclass(frozen, module = "objnet_rs._core")]
pub struct Scorers(pub objnet_decision::Scorers);

#[pymethods]
impl Scorers {
    #[new]
    fn new(
        copy: Fitted,
        set: Fitted,
        example: Fitted,
        bar: f32,
        count_power: f32,
        area_power: f32,
    ) -> PyResult<Self> {
        let (copy, set, example) = (
            copy.of(&copy_feature_names())?,
            set.of(&SetFeatures::names())?,
            example.of(&ExampleFeatures::names())?,
        );
        Ok(Self(objnet_decision::Scorers { copy, set, example, bar, count_power, area_power }))
    }

    /// Those of the copy's, the set's and the example's.
    #[staticmethod]
    fn features() -> [Vec<String>; 3] {
        [copy_feature_names(), SetFeatures::names(), ExampleFeatures::names()]
    }

    /// Each row is about a group and a place.
    #[staticmethod]
    fn copy_table<'py>(py: Python<'py>, workers: &Workers, pool: &Pool) -> PyResult<Table<'py, [usize; 2]>> {
        let rows = |(number, group): (usize, Vec<usize>)| {
            candidates(&pool.0, &group).into_iter().map(move |(place, row)| (row, [number, place]))
        };
        let rows = workers.run(py, None, |watch| {
            groups(&pool.0, watch).into_par_iter().enumerate().flat_map_iter(rows).collect()
        })?;
        Ok(table(py, &copy_feature_names(), rows))
    }

    /// Each row is about a hypothesis, as its places.
    fn set_table<'py>(
        &self,
        py: Python<'py>,
        workers: &Workers,
        pool: &Pool,
    ) -> PyResult<Table<'py, Vec<usize>>> {
        let row = |hypothesis| (SetFeatures::of(&pool.0, &hypothesis).row(), hypothesis.places());
        let rows = workers.run(py, None, |watch| {
            hypotheses(&pool.0, &self.0.copy, watch).into_par_iter().map(row).collect()
        })?;
        Ok(table(py, &SetFeatures::names(), rows))
    }

    /// Each row is about an object and a place.
    fn example_table<'py>(
        &self,
        py: Python<'py>,
        workers: &Workers,
        pool: &Pool,
        examples: &Examples,
    ) -> PyResult<Table<'py, [usize; 2]>> {
        let found =
            workers.run(py, None, |watch| Search::new(&pool.0, &examples.0, &self.0, watch).candidates())?;
        let rows =
            found.iter().map(|each| (each.features.row(), [examples.0[each.example].object, each.place]));
        Ok(table(py, &ExampleFeatures::names(), rows.collect()))
    }

    /// The places, the reality and the score of each set that is chosen.
    fn chosen(&self, py: Python, workers: &Workers, pool: &Pool) -> PyResult<Vec<(Vec<usize>, f32, f32)>> {
        let sets = workers.run(py, None, |watch| choose(&pool.0, &self.0, self.0.bar, watch).sets)?;
        Ok(sets.into_iter().map(|set| (set.hypothesis.places(), set.reality, set.score)).collect())
    }
}
