//! The spread of gradients in one pyramid level, against which any one edge is weighed.

use objnet_geometry::quantile;

use crate::Plane;

/// The squared gradient, in levels a pixel, that rounding and JPEG leave on flat ground.
const LEAST_NOISE: f32 = 0.5;
/// The noise is the squared gradient that this share of the pixels stay under.
const QUIET_SHARE: f32 = 0.2;
/// Pixels that stand for all.
const SAMPLES: usize = 4096;
/// A prime, by which the samples stride through the picture in no pattern.
const STRIDE: u64 = 2_654_435_761;

/// A sample of one level's squared gradients.
pub struct Grain {
    /// That of flat ground, in levels a pixel.
    pub noise: f32,
    energies: Vec<f32>,
    /// Full pixels across one of the level's, times the level's pixels for each sample.
    length_per_sample: f32,
}

impl Grain {
    /// The grain of `plane`.
    pub fn new(plane: &Plane) -> Self {
        let pixels = plane.width * plane.height;
        let energy = |sample: usize| {
            let pixel = (sample as u64 * STRIDE % pixels as u64) as usize;
            let [along, down] = plane.gradient(pixel % plane.width, pixel / plane.width);
            along.length_squared() + down.length_squared()
        };
        let energies: Vec<f32> = (0..SAMPLES.min(pixels)).map(energy).collect();
        let noise = LEAST_NOISE + quantile(energies.iter().copied(), QUIET_SHARE).unwrap_or(0.0);
        Self { noise, length_per_sample: pixels as f32 / energies.len() as f32 / plane.scale, energies }
    }

    /// The length, in full pixels, of the edges whose squared gradient is well over `softness`.
    pub fn edge_length(&self, softness: f32) -> f32 {
        let counted: f32 = self.energies.iter().map(|energy| (energy / (energy + softness)).powi(2)).sum();
        // An edge is blurred over two pixels.
        0.5 * counted * self.length_per_sample
    }
}
