//! Regions resampled to a fixed pattern on the unit disc.

use std::sync::LazyLock;

use fearless_simd::{Level, dispatch, f32x8, i32x8, prelude::*, u32x8};
use glam::{Vec2, Vec3A};
use objnet_geometry::Region;

use crate::Pyramid;

/// The radius, in pixels of its pyramid level, at which a region's samples just resolve that
/// level's blur: they fall 1.8 px apart.
pub const PATCH_RADIUS: f32 = 8.0;

pub(crate) const SAMPLES: usize = 64;
const LANES: usize = 8;
const LUMA: u32 = 3;

/// One number for each sample.
pub(crate) type Samples = [f32; SAMPLES];

/// The samples' x and y on the unit disc: a sunflower spiral, which is even and has no axis.
pub(crate) static PATTERN: LazyLock<[Samples; 2]> = LazyLock::new(|| {
    let golden_angle = std::f32::consts::PI * (3.0 - 5_f32.sqrt());
    let point =
        |k: usize| Vec2::from_angle(golden_angle * k as f32) * ((k as f32 + 0.5) / SAMPLES as f32).sqrt();
    [0, 1].map(|axis| std::array::from_fn(|k| point(k)[axis]))
});

/// A region's colours and luma, from 0 to 255.
#[derive(Clone, Debug)]
pub struct Patch {
    pub(crate) bands: [Samples; 3],
    pub(crate) luma: Samples,
}

impl Patch {
    /// Samples `region` from the level that suits its size. Beyond the picture, edges repeat.
    pub fn sample(pyramid: &Pyramid, region: &Region) -> Self {
        dispatch!(Level::new(), simd => Taps::gather(simd, pyramid, region).patch(simd))
    }

    /// The mean red, green and blue.
    #[inline(always)]
    pub fn mean_colour(&self) -> Vec3A {
        Vec3A::new(mean(&self.bands[0]), mean(&self.bands[1]), mean(&self.bands[2]))
    }

    /// The same patch with its colour taken out.
    pub fn to_grey(&self) -> Self {
        Self { bands: [self.luma; 3], luma: self.luma }
    }
}

/// The four pixels round each sample, and the sample's place between them.
pub(crate) struct Taps {
    top: [[[u8; 4]; 2]; SAMPLES],
    bottom: [[[u8; 4]; 2]; SAMPLES],
    across: Samples,
    down: Samples,
    /// The level's pixels for each full pixel.
    scale: f32,
}

impl Taps {
    #[inline(always)]
    pub(crate) fn gather<S: Simd>(simd: S, pyramid: &Pyramid, region: &Region) -> Self {
        let plane = pyramid.level(region.radius() / PATCH_RADIUS);
        let (centre, shape, limit) = (plane.locate(region.centre), region.shape * plane.scale, plane.limit());
        let pattern = &*PATTERN;
        let (mut indices, mut across, mut down) = ([0_i32; SAMPLES], [0.0; SAMPLES], [0.0; SAMPLES]);
        for at in (0..SAMPLES).step_by(LANES) {
            let (u, v) = (load(simd, &pattern[0], at), load(simd, &pattern[1], at));
            let x = (u * shape.x_axis.x + v * shape.y_axis.x + centre.x).max_precise(0.0).min(limit.x);
            let y = (u * shape.x_axis.y + v * shape.y_axis.y + centre.y).max_precise(0.0).min(limit.y);
            let (column, row): (i32x8<S>, i32x8<S>) = (x.to_int(), y.to_int());
            (row * plane.width as i32 + column).store_slice(&mut indices[at..at + LANES]);
            (x - column.to_float::<f32x8<S>>()).store_slice(&mut across[at..at + LANES]);
            (y - row.to_float::<f32x8<S>>()).store_slice(&mut down[at..at + LANES]);
        }
        let (mut top, mut bottom) = ([[[0; 4]; 2]; SAMPLES], [[[0; 4]; 2]; SAMPLES]);
        for (k, index) in indices.into_iter().enumerate() {
            let rows = &plane.pixels[index as u32 as usize..][..plane.width + 2];
            top[k].copy_from_slice(&rows[..2]);
            bottom[k].copy_from_slice(&rows[plane.width..]);
        }
        Self { top, bottom, across, down, scale: plane.scale }
    }

    #[inline(always)]
    pub(crate) fn patch<S: Simd>(&self, simd: S) -> Patch {
        Patch { bands: [self.band(simd, 0), self.band(simd, 1), self.band(simd, 2)], luma: self.luma(simd) }
    }

    #[inline(always)]
    pub(crate) fn luma<S: Simd>(&self, simd: S) -> Samples {
        self.band(simd, LUMA)
    }

    /// The slope of the interpolated luma along x and y, for each pixel of the full picture.
    #[inline(always)]
    pub(crate) fn gradient<S: Simd>(&self, simd: S) -> [Samples; 2] {
        let (mut along_x, mut along_y) = ([0.0; SAMPLES], [0.0; SAMPLES]);
        for at in (0..SAMPLES).step_by(LANES) {
            let ([a, b], [c, d]) = (unpack(simd, &self.top, at, LUMA), unpack(simd, &self.bottom, at, LUMA));
            (lerp(b - a, d - c, load(simd, &self.down, at)) * self.scale)
                .store_slice(&mut along_x[at..at + LANES]);
            (lerp(c - a, d - b, load(simd, &self.across, at)) * self.scale)
                .store_slice(&mut along_y[at..at + LANES]);
        }
        [along_x, along_y]
    }

    #[inline(always)]
    fn band<S: Simd>(&self, simd: S, band: u32) -> Samples {
        let mut values = [0.0; SAMPLES];
        for at in (0..SAMPLES).step_by(LANES) {
            let ([a, b], [c, d]) = (unpack(simd, &self.top, at, band), unpack(simd, &self.bottom, at, band));
            let (across, down) = (load(simd, &self.across, at), load(simd, &self.down, at));
            lerp(lerp(a, b, across), lerp(c, d, across), down).store_slice(&mut values[at..at + LANES]);
        }
        values
    }
}

/// One band of the left and of the right pixels of eight pairs.
#[inline(always)]
fn unpack<S: Simd>(simd: S, pairs: &[[[u8; 4]; 2]; SAMPLES], at: usize, band: u32) -> [f32x8<S>; 2] {
    let mut words = [0; 2 * LANES];
    for (word, pixel) in words.iter_mut().zip(pairs[at..at + LANES].as_flattened()) {
        *word = u32::from_le_bytes(*pixel);
    }
    let (left, right) =
        u32x8::from_slice(simd, &words[..LANES]).deinterleave(u32x8::from_slice(simd, &words[LANES..]));
    let (left, right) = ((left >> (8 * band)) & 0xff, (right >> (8 * band)) & 0xff);
    [left.cast_signed().to_float(), right.cast_signed().to_float()]
}

#[inline(always)]
fn load<S: Simd>(simd: S, samples: &Samples, at: usize) -> f32x8<S> {
    f32x8::from_slice(simd, &samples[at..at + LANES])
}

#[inline(always)]
fn lerp<S: Simd>(from: f32x8<S>, to: f32x8<S>, part: f32x8<S>) -> f32x8<S> {
    (to - from).mul_add(part, from)
}

/// The sum of `term` over the samples, in lanes that the compiler turns into SIMD.
#[inline(always)]
pub(crate) fn sum(term: impl Fn(usize) -> f32) -> f32 {
    let mut lanes = [0.0; LANES];
    for at in (0..SAMPLES).step_by(LANES) {
        for (lane, total) in lanes.iter_mut().enumerate() {
            *total += term(at + lane);
        }
    }
    let [a, b, c, d, e, f, g, h] = lanes;
    ((a + e) + (c + g)) + ((b + f) + (d + h))
}

#[inline(always)]
pub(crate) fn mean(samples: &Samples) -> f32 {
    sum(|k| samples[k]) / SAMPLES as f32
}

#[inline(always)]
pub(crate) fn dot<S: Simd>(simd: S, a: &Samples, b: &Samples) -> f32 {
    let mut total = f32x8::splat(simd, 0.0);
    for at in (0..SAMPLES).step_by(LANES) {
        total = load(simd, a, at).mul_add(load(simd, b, at), total);
    }
    total.reduce_sum()
}

#[cfg(test)]
mod tests {
    use glam::Mat2;

    use super::*;

    #[test]
    fn simd_sampling_agrees_with_scalar_sampling() {
        let pyramid = crate::test_pyramid(1);
        for k in 0..200 {
            let k = k as f32;
            let shape = Mat2::from_scale_angle(Vec2::new(4.0 + k / 5.0, 9.0), k);
            let region = Region { shape, centre: Vec2::new(k * 0.8 - 15.0, k * 37.0 % 140.0) };
            let (patch, plane) =
                (Patch::sample(&pyramid, &region), pyramid.level(region.radius() / PATCH_RADIUS));
            for sample in 0..SAMPLES {
                let expected = plane.sample(region.point(Vec2::new(PATTERN[0][sample], PATTERN[1][sample])));
                let [r, g, b] = patch.bands.map(|band| band[sample]);
                assert!(expected.abs_diff_eq([r, g, b, patch.luma[sample]].into(), 0.02));
            }
        }
    }
}
