//! The photometric dissimilarity of two patches:
//!
//! `d_p = 1 − NCC + dRGB / 100`
//!
//! NCC correlates the lumas, and dRGB is the mean distance between normalised colours.

use fearless_simd::{Level, Simd, dispatch};
use glam::Vec3A;

use crate::Patch;
use crate::patch::{SAMPLES, Samples, dot, mean, sum};

/// A patch whose luma deviates by fewer levels than this is flat: rounding is all that it shows.
const FLAT_DEVIATION: f32 = 0.6;
/// Levels added to every band before normalising, so that noise in the dark is not magnified.
const DARK_OFFSET: f32 = 24.0;
/// The mean level to which patches are scaled.
const MID_LEVEL: f32 = 128.0;
/// The dRGB that weighs as much as a total loss of correlation; the paper's value.
const COLOUR_UNIT: f32 = 100.0;

/// `samples` at zero mean and unit length, and the length that they had; `None` if flat.
#[inline(always)]
pub(crate) fn standardise<S: Simd>(simd: S, mut samples: Samples) -> Option<(Samples, f32)> {
    let mean = mean(&samples);
    for sample in &mut samples {
        *sample -= mean;
    }
    let length = dot(simd, &samples, &samples).sqrt();
    let shrink = length.recip();
    for sample in &mut samples {
        *sample *= shrink;
    }
    (length >= FLAT_DEVIATION * (SAMPLES as f32).sqrt()).then_some((samples, length))
}

/// The normalised cross-correlation of the lumas; 0 if either is flat, as that is no evidence.
pub fn ncc(a: &Patch, b: &Patch) -> f32 {
    dispatch!(Level::new(), simd => match (standardise(simd, a.luma), standardise(simd, b.luma)) {
        (Some((a, _)), Some((b, _))) => dot(simd, &a, &b).clamp(-1.0, 1.0),
        _ => 0.0,
    })
}

/// dRGB, where `b` was lit by `balance` times the light of `a`, band by band.
///
/// The balance is split between the sides, and each patch is then scaled as a whole to one mean.
/// Shading is thus forgiven, but a red patch stays unlike a blue one.
pub fn colour_distance(a: &Patch, b: &Patch, balance: Vec3A) -> f32 {
    let half = balance.map(f32::sqrt);
    dispatch!(Level::new(), _simd => {
        let (gain_a, gain_b) = (gains(a, half), gains(b, half.recip()));
        let apart = |band: usize, k: usize| {
            (a.bands[band][k] + DARK_OFFSET) * gain_a[band] - (b.bands[band][k] + DARK_OFFSET) * gain_b[band]
        };
        sum(|k| (apart(0, k).powi(2) + apart(1, k).powi(2) + apart(2, k).powi(2)).sqrt()) / SAMPLES as f32
    })
}

/// `d_p` from its two terms.
pub fn dissimilarity(ncc: f32, colour_distance: f32) -> f32 {
    1.0 - ncc + colour_distance / COLOUR_UNIT
}

#[inline(always)]
fn gains(patch: &Patch, light: Vec3A) -> [f32; 3] {
    (light * (3.0 * MID_LEVEL / (patch.mean_colour() + DARK_OFFSET).dot(light))).to_array()
}
