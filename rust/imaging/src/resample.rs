//! Many bilinear samples of opponent colour at once.

use fearless_simd::{Level, dispatch, f32x8, i32x8, prelude::*, u32x8};
use glam::{Vec2, Vec3A};

use crate::Plane;

const LANES: usize = 8;

impl Plane {
    /// As `shade`, for each of `points`.
    pub fn shades(&self, points: &[Vec2]) -> Vec<Vec3A> {
        let mut shades = Vec::with_capacity(points.len() + LANES);
        dispatch!(Level::new(), simd => {
            for chunk in points.chunks(LANES) {
                let mut lanes = [[0.0; LANES]; 2];
                for (k, point) in chunk.iter().enumerate() {
                    (lanes[0][k], lanes[1][k]) = (point.x, point.y);
                }
                let [light, red, yellow] = self.shade_lanes(simd, &lanes);
                shades.extend((0..LANES).map(|k| Vec3A::new(light[k], red[k], yellow[k])));
            }
        });
        shades.truncate(points.len());
        shades
    }

    #[inline(always)]
    fn shade_lanes<S: Simd>(&self, simd: S, [x, y]: &[[f32; LANES]; 2]) -> [[f32; LANES]; 3] {
        let (limit, shift) = (self.limit(), 0.5 * self.scale - 0.5);
        let x = (f32x8::from_slice(simd, x) * self.scale + shift).max_precise(0.0).min(limit.x);
        let y = (f32x8::from_slice(simd, y) * self.scale + shift).max_precise(0.0).min(limit.y);
        let (column, row): (i32x8<S>, i32x8<S>) = (x.to_int(), y.to_int());
        let (across, down) = (x - column.to_float::<f32x8<S>>(), y - row.to_float::<f32x8<S>>());
        let (mut indices, mut words) = ([0; LANES], [[0; LANES]; 4]);
        (row * self.width as i32 + column).store_slice(&mut indices);
        for (k, index) in indices.into_iter().enumerate() {
            let rows = &self.pixels[index as u32 as usize..][..self.width + 2];
            for (words, offset) in words.iter_mut().zip([0, 1, self.width, self.width + 1]) {
                words[k] = u32::from_le_bytes(rows[offset]);
            }
        }
        let mut bands = [[0.0; LANES]; 3];
        for (band, out) in bands.iter_mut().enumerate() {
            let mut taps = [f32x8::splat(simd, 0.0); 4];
            for (tap, words) in taps.iter_mut().zip(&words) {
                *tap =
                    ((u32x8::from_slice(simd, words) >> (8 * band as u32)) & 0xff).cast_signed().to_float();
            }
            let top = (taps[1] - taps[0]).mul_add(across, taps[0]);
            let bottom = (taps[3] - taps[2]).mul_add(across, taps[2]);
            (bottom - top).mul_add(down, top).store_slice(out);
        }
        let mut shades = [[0.0; LANES]; 3];
        for k in 0..LANES {
            [shades[0][k], shades[1][k], shades[2][k]] =
                crate::opponent(bands[0][k], bands[1][k], bands[2][k]);
        }
        shades
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn many_samples_agree_with_one_at_a_time() {
        let pyramid = crate::test_pyramid(4);
        let points: Vec<Vec2> =
            (0..203).map(|k| Vec2::new(k as f32 * 0.77 - 12.0, (k * 37 % 140) as f32)).collect();
        for plane in pyramid.levels() {
            let shades = plane.shades(&points);
            assert_eq!(shades.len(), points.len());
            assert!(
                points.iter().zip(shades).all(|(&point, shade)| plane.shade(point).abs_diff_eq(shade, 0.02))
            );
        }
    }
}
