//! One picture with its edges at every octave, each worked out when first asked for.

use std::sync::{Arc, OnceLock};

use objnet_imaging::{Edges, Grain, Pyramid};

/// A picture of more pixels than this is searched for outlines from half size on. That still shows
/// a 16 px object, at a quarter of the cost.
const MAX_FULL_SIZE: usize = 300_000;

/// What has been worked out of a picture, by octave. It may outlive one survey, and serve the next.
#[derive(Clone)]
pub struct Notes(Arc<[(Grain, OnceLock<Edges>)]>);

/// What the proposers, the dense search and the judge read of a picture.
pub struct Survey<'a> {
    pub pyramid: &'a Pyramid,
    /// The finest octave in which outlines are proposed.
    pub first_octave: usize,
    pub notes: Notes,
}

impl<'a> Survey<'a> {
    pub fn new(pyramid: &'a Pyramid) -> Self {
        let notes = pyramid.levels().iter().map(|level| (Grain::new(level), OnceLock::new()));
        Self::resumed(pyramid, Notes(notes.collect()))
    }

    /// With the `notes` of an earlier survey of the same picture.
    pub fn resumed(pyramid: &'a Pyramid, notes: Notes) -> Self {
        let [width, height] = pyramid.size();
        let first_octave = usize::from(width * height > MAX_FULL_SIZE).min(notes.0.len() - 1);
        Self { pyramid, first_octave, notes }
    }

    /// This survey with outlines proposed only from half size on.
    pub fn without_finest(self) -> Self {
        Self { first_octave: 1.min(self.notes.0.len() - 1), ..self }
    }

    /// The octaves in which outlines are proposed.
    pub fn octaves(&self) -> std::ops::Range<usize> {
        self.first_octave..self.notes.0.len()
    }

    /// The coarsest octave in which `length` full pixels still span `least`.
    pub fn octave(&self, length: f32, least: f32) -> usize {
        (((length / least) as u32).max(1).ilog2() as usize).min(self.notes.0.len() - 1)
    }

    pub fn edges(&self, octave: usize) -> &Edges {
        let (grain, known) = &self.notes.0[octave];
        // Not `get_or_init`: a rayon worker that waits inside it may pick up a task that asks again.
        if let Some(edges) = known.get() {
            return edges;
        }
        let edges = Edges::new(&self.pyramid.levels()[octave], grain.noise);
        known.get_or_init(|| edges)
    }

    /// The grain at the scale of nodes `step` pixels apart.
    pub fn grain(&self, step: f32) -> &Grain {
        &self.notes.0[self.octave(step, std::f32::consts::FRAC_1_SQRT_2)].0
    }
}
