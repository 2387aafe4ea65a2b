//! One blurred level of an octave, in 256ths of a grey level.

use fearless_simd::dispatch;
use glam::Vec2;
use rayon::prelude::*;

/// Rows for each parallel task.
pub const BAND: usize = 32;
/// A kernel reaches this many of its standard deviations.
const REACH: f32 = 3.2;

pub struct Level {
    pub values: Vec<u16>,
    pub width: usize,
    pub height: usize,
}

impl Level {
    /// A grey picture at twice its size, interpolated linearly.
    pub fn doubled(grey: &[u8], width: usize) -> Self {
        let height = grey.len() / width;
        Self::from_bands(2 * width, 2 * height, |first, band| {
            let mut between = vec![0_u16; width + 2];
            for (y, out) in (first..).zip(band.chunks_mut(2 * width)) {
                let far = if y % 2 == 0 { (y / 2).saturating_sub(1) } else { (y / 2 + 1).min(height - 1) };
                let rows = grey[y / 2 * width..][..width].iter().zip(&grey[far * width..]);
                for (sum, (&near, &far)) in between[1..].iter_mut().zip(rows) {
                    *sum = 16 * (3 * u16::from(near) + u16::from(far));
                }
                (between[0], between[width + 1]) = (between[1], between[width]);
                for (out, around) in out.as_chunks_mut().0.iter_mut().zip(between.windows(3)) {
                    *out = [3 * around[1] + around[0], 3 * around[1] + around[2]];
                }
            }
        })
    }

    /// Every second pixel.
    pub fn halved(&self) -> Self {
        let (width, height) = (self.width / 2, self.height / 2);
        let values =
            (0..height).flat_map(|y| self.row(2 * y).iter().step_by(2).take(width).copied()).collect();
        Self { values, width, height }
    }

    /// Under a Gaussian of `spread` pixels; edges repeat outward.
    pub fn blurred(&self, spread: f32) -> Self {
        let kernel = kernel(spread);
        Self::from_bands(self.width, self.height, |first, band| {
            dispatch!(fearless_simd::Level::new(), _simd => self.blur_band(&kernel, first, band));
        })
    }

    #[inline(always)]
    pub fn row(&self, y: usize) -> &[u16] {
        &self.values[y.min(self.height - 1) * self.width..][..self.width]
    }

    /// Bilinear; edges repeat outward.
    #[inline(always)]
    pub fn sample(&self, point: Vec2) -> f32 {
        let at = point.max(Vec2::ZERO).min(Vec2::new(self.width as f32, self.height as f32) - 1.001);
        let (x, y) = (at.x as u32, at.y as u32);
        let index = y as usize * self.width + x as usize;
        let along =
            |pair: &[u16]| f32::from(pair[0]) + (f32::from(pair[1]) - f32::from(pair[0])) * (at.x - x as f32);
        let (top, bottom) =
            (along(&self.values[index..][..2]), along(&self.values[index + self.width..][..2]));
        top + (bottom - top) * (at.y - y as f32)
    }

    fn from_bands(width: usize, height: usize, fill: impl Fn(usize, &mut [u16]) + Sync) -> Self {
        let mut values = vec![0; width * height];
        values.par_chunks_mut(BAND * width).enumerate().for_each(|(band, rows)| fill(band * BAND, rows));
        Self { values, width, height }
    }

    #[inline(always)]
    fn blur_band(&self, kernel: &[u16], first: usize, band: &mut [u16]) {
        let (reach, width) = (kernel.len() - 1, self.width);
        let mut padded = vec![0_u16; width + 2 * reach];
        for (y, out) in (first..).zip(band.chunks_mut(width)) {
            let down = &mut padded[reach..][..width];
            down.fill(0);
            for (k, &weight) in kernel.iter().enumerate() {
                accumulate(down, self.row(y.saturating_sub(k)), self.row(y + k), weight);
            }
            let (left, right) = (down[0], down[width - 1]);
            padded[..reach].fill(left);
            padded[reach + width..].fill(right);
            for (k, &weight) in kernel.iter().enumerate() {
                accumulate(out, &padded[reach - k..], &padded[reach + k..], weight);
            }
        }
    }
}

/// Adds the mean of two rows, times a weight in 65536ths. Both steps are single vector instructions.
#[inline(always)]
fn accumulate(sums: &mut [u16], a: &[u16], b: &[u16], weight: u16) {
    for (sum, (&a, &b)) in sums.iter_mut().zip(a.iter().zip(b)) {
        let mean = ((u32::from(a) + u32::from(b) + 1) >> 1) as u16;
        *sum = sum.wrapping_add(((u32::from(mean) * u32::from(weight)) >> 16) as u16);
    }
}

/// The weight of the middle pixel, and then of each pair round it.
fn kernel(spread: f32) -> Vec<u16> {
    let weight = |k: usize| (k.min(1) + 1) as f32 * (-0.5 * (k as f32 / spread).powi(2)).exp();
    let taps = 0..=(REACH * spread).ceil() as usize;
    let total: f32 = taps.clone().map(weight).sum();
    taps.map(|k| (weight(k) / total * 65536.0).round() as u16).collect()
}
