//! A small picture of discs, and scorers that each read one feature, for the tests.

use glam::Vec2;
use objnet_geometry::Bounds;
use objnet_hypotheses::Pool;
use objnet_imaging::Pyramid;
use objnet_things::{Shape, Thing};

use crate::{ExampleFeatures, Options, Scorer, Scorers, SetFeatures, copy_feature_names};

pub const OPTIONS: Options = Options { strength: 1.0, mirrored: true, deep: false };

pub fn picture() -> Pyramid {
    Pyramid::new(&vec![90; 3 * 500 * 200], 500, true)
}

/// A thing whose vector is at `kind` radians.
pub fn disc(centre: [f32; 2], radius: f32, kind: f32, quality: f32) -> Thing {
    let cover = |point: Vec2| f32::from(point.distance(centre.into()) < radius);
    let shape = Shape::new(Bounds::around(centre.into(), radius), 1.0, &picture(), cover).unwrap();
    Thing { quality, vector: vec![kind.cos(), kind.sin(), 0.0, 0.0], ..Thing::of(shape) }
}

/// Discs of one kind, at the given multiples of 60 px along a line.
pub fn row(steps: &[u8], y: f32, kind: f32, quality: f32) -> Vec<Thing> {
    steps.iter().map(|&step| disc([40.0 + 60.0 * f32::from(step), y], 24.0, kind, quality)).collect()
}

pub fn pool(things: &[Thing]) -> Pool {
    Pool::new(&picture(), things, (&[], &[]), Vec::new())
}

/// Its odds are even where `feature` is `even`, and grow with `slope`.
fn reading<const N: usize>(names: &[String], feature: &str, slope: f32, even: f32) -> Scorer<N> {
    let weights = names.iter().map(|name| if name == feature { slope } else { 0.0 }).chain([-slope * even]);
    let hidden = weights.map(|weight| vec![weight, -weight]).collect();
    Scorer { hidden, outputs: [(); N].map(|()| vec![4.0, -4.0, 0.0]), typical: vec![1.0; names.len()] }
}

/// Copies go by their vectors, and sets by their quality.
pub fn scorers() -> Scorers {
    Scorers {
        copy: reading(&copy_feature_names(), "vector_distance", -1.0, -3.0),
        set: reading(&SetFeatures::names(), "quality", 2.0, 0.5),
        example: reading(&ExampleFeatures::names(), "vector_distance", -1.0, -3.0),
        bar: 0.5,
        count_power: 0.0,
        area_power: 0.1,
    }
}
