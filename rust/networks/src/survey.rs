//! One picture with its edges at every octave, each worked out when first asked for.

use std::sync::OnceLock;

use objnet_imaging::{Edges, Grain, Pyramid};

/// A picture of more pixels than this is searched for outlines from half size on. That still shows
/// a 16 px object, at a quarter of the cost.
const MAX_FULL_SIZE: usize = 300_000;

/// What the proposers, the dense search and the judge read of a picture.
pub struct Survey<'a> {
    pub pyramid: &'a Pyramid,
    /// The finest octave in which outlines are proposed.
    pub first_octave: usize,
    grains: Vec<Grain>,
    edges: Vec<OnceLock<Edges>>,
}

impl<'a> Survey<'a> {
    pub fn new(pyramid: &'a Pyramid) -> Self {
        let ([width, height], levels) = (pyramid.size(), pyramid.levels());
        let first_octave = usize::from(width * height > MAX_FULL_SIZE).min(levels.len() - 1);
        let (grains, edges) = levels.iter().map(|level| (Grain::new(level), OnceLock::new())).unzip();
        Self { pyramid, first_octave, grains, edges }
    }

    /// This survey with outlines proposed only from half size on.
    pub fn without_finest(self) -> Self {
        Self { first_octave: 1.min(self.edges.len() - 1), ..self }
    }

    /// The octaves in which outlines are proposed.
    pub fn octaves(&self) -> std::ops::Range<usize> {
        self.first_octave..self.edges.len()
    }

    /// The coarsest octave in which `length` full pixels still span `least`.
    pub fn octave(&self, length: f32, least: f32) -> usize {
        (((length / least) as u32).max(1).ilog2() as usize).min(self.edges.len() - 1)
    }

    pub fn edges(&self, octave: usize) -> &Edges {
        // Not `get_or_init`: a rayon worker that waits inside it may pick up a task that asks again.
        if let Some(edges) = self.edges[octave].get() {
            return edges;
        }
        let edges = Edges::new(&self.pyramid.levels()[octave], self.grains[octave].noise);
        self.edges[octave].get_or_init(|| edges)
    }

    /// The grain at the scale of nodes `step` pixels apart.
    pub fn grain(&self, step: f32) -> &Grain {
        &self.grains[self.octave(step, std::f32::consts::FRAC_1_SQRT_2)]
    }
}
