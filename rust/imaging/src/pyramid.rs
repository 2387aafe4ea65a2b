//! A picture at every octave.
//!
//! A pixel is red, green, blue and luma in one word, so that one load serves every channel.

use glam::{USizeVec2, Vec2, Vec3A, Vec4};
use objnet_geometry::Bounds;
use rayon::prelude::*;

use crate::letterbox::within_bars;

/// Halving stops before a side would drop under this many pixels.
const MIN_SIDE: usize = 8;
/// A picture is grey if no pixel's bands differ by more than this: JPEG leaves a level or two.
const GREY_TOLERANCE: u8 = 3;
/// Rows for each parallel task.
const ROWS_PER_TASK: usize = 32;

type Pixel = [u8; 4];

/// One level of a pyramid; at least 2 by 2.
#[derive(Clone, Debug)]
pub struct Plane {
    pub(crate) pixels: Vec<Pixel>,
    pub(crate) width: usize,
    pub(crate) height: usize,
    /// This plane's pixels for each pixel of the full picture.
    pub(crate) scale: f32,
}

impl Plane {
    /// The red, green and blue of one pixel, from 0 to 255.
    #[inline]
    pub fn pixel(&self, x: usize, y: usize) -> Vec3A {
        Vec3A::from_vec4(widen(self.pixels[y * self.width + x]))
    }

    /// Bilinear red, green, blue and luma at `point` of the full picture; edges repeat outward.
    #[inline]
    pub fn sample(&self, point: Vec2) -> Vec4 {
        let at = self.locate(point).max(Vec2::ZERO).min(self.limit());
        let (x, y) = (at.x as u32, at.y as u32);
        let index = y as usize * self.width + x as usize;
        let along =
            |index: usize| widen(self.pixels[index]).lerp(widen(self.pixels[index + 1]), at.x - x as f32);
        along(index).lerp(along(index + self.width), at.y - y as f32)
    }

    /// As `sample`, without the luma.
    #[inline]
    pub fn colour(&self, point: Vec2) -> Vec3A {
        Vec3A::from_vec4(self.sample(point))
    }

    /// The `opponent` colour at `point` of the full picture.
    #[inline]
    pub fn shade(&self, point: Vec2) -> Vec3A {
        to_opponent(self.colour(point))
    }

    /// The change of `opponent` colour from one pixel to the next, along x and along y.
    #[inline]
    pub fn gradient(&self, x: usize, y: usize) -> [Vec3A; 2] {
        let along = self.pixel((x + 1).min(self.width - 1), y) - self.pixel(x.saturating_sub(1), y);
        let down = self.pixel(x, (y + 1).min(self.height - 1)) - self.pixel(x, y.saturating_sub(1));
        [to_opponent(0.5 * along), to_opponent(0.5 * down)]
    }

    /// This plane's coordinates for `point` of the full picture.
    #[inline]
    pub(crate) fn locate(&self, point: Vec2) -> Vec2 {
        (point + 0.5) * self.scale - 0.5
    }

    /// The greatest coordinates that still have a pixel to their right and below.
    #[inline]
    pub(crate) fn limit(&self) -> Vec2 {
        Vec2::new(self.width as i32 as f32 - 1.0, self.height as i32 as f32 - 1.0) * (1.0 - 1e-6)
    }

    fn from_rows(width: usize, height: usize, scale: f32, fill: impl Fn(usize, &mut [Pixel]) + Sync) -> Self {
        let mut pixels = vec![[0; 4]; width * height];
        let rows = pixels.par_chunks_mut(width).with_min_len(ROWS_PER_TASK);
        rows.enumerate().for_each(|(y, row)| fill(y, row));
        Self { pixels, width, height, scale }
    }

    fn row(&self, y: usize) -> &[u8] {
        self.pixels[y.min(self.height - 1) * self.width..][..self.width].as_flattened()
    }

    /// Blurred by [1 2 1] / 4 along both axes.
    fn smoothed(&self) -> Self {
        Self::from_rows(self.width, self.height, self.scale, |y, out| {
            let rows = self.row(y.saturating_sub(1)).iter().zip(self.row(y)).zip(self.row(y + 1));
            let mut sums = vec![0_u16; 4 * (self.width + 2)];
            for (sum, ((&above, &here), &below)) in sums[4..].iter_mut().zip(rows) {
                *sum = u16::from(above) + 2 * u16::from(here) + u16::from(below);
            }
            let end = 4 * self.width;
            sums.copy_within(4..8, 0);
            sums.copy_within(end..end + 4, end + 4);
            let columns = sums.iter().zip(&sums[4..]).zip(&sums[8..]);
            for (out, ((left, here), right)) in out.as_flattened_mut().iter_mut().zip(columns) {
                *out = ((left + 2 * here + right + 8) / 16) as u8;
            }
        })
    }

    /// Each 2 by 2 block averaged.
    fn halved(&self) -> Self {
        Self::from_rows(self.width / 2, self.height / 2, self.scale / 2.0, |y, out| {
            let blocks =
                self.row(2 * y).as_chunks::<8>().0.iter().zip(self.row(2 * y + 1).as_chunks::<8>().0);
            for (out, (top, bottom)) in out.iter_mut().zip(blocks) {
                let sum =
                    |band: usize| [top[band], top[band + 4], bottom[band], bottom[band + 4]].map(u16::from);
                *out = std::array::from_fn(|band| ((sum(band).iter().sum::<u16>() + 2) / 4) as u8);
            }
        })
    }
}

/// Lightness, red against green, and yellow against blue, in levels. Shading changes mostly the
/// first, so the other two weigh more than they do in RGB.
#[inline(always)]
pub(crate) fn opponent(red: f32, green: f32, blue: f32) -> [f32; 3] {
    [(red + green + blue) * (1.0 / 3.0), 0.8 * (red - green), 0.35 * (red + green) - 0.7 * blue]
}

/// The `opponent` colour for red, green and blue.
#[inline(always)]
pub fn to_opponent(rgb: Vec3A) -> Vec3A {
    Vec3A::from(opponent(1.0, 0.0, 0.0)) * rgb.x
        + Vec3A::from(opponent(0.0, 1.0, 0.0)) * rgb.y
        + Vec3A::from(opponent(0.0, 0.0, 1.0)) * rgb.z
}

/// The inverse of `to_opponent`.
pub fn to_rgb(colour: Vec3A) -> Vec3A {
    glam::Mat3A::from_cols(to_opponent(Vec3A::X), to_opponent(Vec3A::Y), to_opponent(Vec3A::Z)).inverse()
        * colour
}

#[inline]
fn widen(pixel: Pixel) -> Vec4 {
    Vec4::from_array(pixel.map(f32::from))
}

/// A picture as given, and slightly blurred at full size, half size and so on.
#[derive(Clone, Debug)]
pub struct Pyramid {
    sharp: Plane,
    levels: Vec<Plane>,
    size: [usize; 2],
    bounds: Bounds,
    /// Row by row, whether each pixel counts; `None` if all do.
    visible: Option<Vec<bool>>,
    visible_area: f32,
    grey: bool,
}

impl Pyramid {
    /// From rows of `width` RGB pixels, one pixel at least. Without `colour`, only luma is kept.
    pub fn new(rgb: &[u8], width: usize, colour: bool) -> Self {
        let (rgb, _) = rgb.as_chunks::<3>();
        let height = rgb.len() / width;
        let is_neutral = |&[r, g, b]: &[u8; 3]| r.abs_diff(g).max(b.abs_diff(g)) <= GREY_TOLERANCE;
        let grey = !colour || rgb.iter().all(is_neutral);
        // A single row or column is doubled, so that bilinear sampling always has four pixels.
        let sharp = Plane::from_rows(width.max(2), height.max(2), 1.0, |y, out| {
            for (out, &[r, g, b]) in out.iter_mut().zip(&rgb[y.min(height - 1) * width..][..width]) {
                let luma = ((77 * u16::from(r) + 150 * u16::from(g) + 29 * u16::from(b) + 128) >> 8) as u8;
                *out = if grey { [luma; 4] } else { [r, g, b, luma] };
            }
            out[out.len() - 1] = out[width - 1];
        });
        let next =
            |last: &Plane| (last.width.min(last.height) >= 2 * MIN_SIDE).then(|| last.halved().smoothed());
        let levels = std::iter::successors(Some(sharp.smoothed()), next).collect();
        Self {
            bounds: within_bars(&sharp, [width, height]),
            sharp,
            levels,
            size: [width, height],
            visible: None,
            visible_area: (width * height) as f32,
            grey,
        }
    }

    /// This picture with only the pixels of `visible`, one flag for each.
    pub fn masked(self, visible: Option<Vec<bool>>) -> Self {
        let count = |visible: &Vec<bool>| visible.iter().filter(|&&flag| flag).count() as f32;
        Self { visible_area: visible.as_ref().map_or(self.visible_area, count), visible, ..self }
    }

    /// The picture as given.
    pub fn sharp(&self) -> &Plane {
        &self.sharp
    }

    /// The blurred level whose pixels are nearest to `spacing` full pixels wide.
    #[inline]
    pub fn level(&self, spacing: f32) -> &Plane {
        let octave = ((spacing * std::f32::consts::SQRT_2) as u32).max(1).ilog2() as usize;
        &self.levels[octave.min(self.levels.len() - 1)]
    }

    /// The blurred levels, from full size down.
    pub fn levels(&self) -> &[Plane] {
        &self.levels
    }

    /// Width and height in pixels.
    pub fn size(&self) -> [usize; 2] {
        self.size
    }

    /// The rectangle through the centres of the outermost pixels, less any letterbox.
    pub fn bounds(&self) -> Bounds {
        self.bounds
    }

    /// Whether `point` lies on the picture, and is not ignored.
    #[inline]
    pub fn shows(&self, point: Vec2) -> bool {
        let is_visible = |visible: &Vec<bool>| {
            let pixel = (point + 0.5).as_usizevec2().min(USizeVec2::from(self.size) - 1);
            visible[pixel.y * self.size[0] + pixel.x]
        };
        self.bounds.padded(0.5).contains(point) && self.visible.as_ref().is_none_or(is_visible)
    }

    /// Whether all of `area` lies on the picture, and no pixel anywhere is ignored.
    pub fn shows_all(&self, area: Bounds) -> bool {
        self.visible.is_none() && self.bounds.contains(area.min) && self.bounds.contains(area.max)
    }

    /// The rectangle through the centres of the outermost pixels that are not ignored.
    pub fn visible_bounds(&self) -> Bounds {
        let Some(visible) = &self.visible else { return self.bounds };
        let ends = visible.chunks(self.size[0]).enumerate().filter_map(|(y, row)| {
            let (first, last) = (row.iter().position(|&flag| flag)?, row.iter().rposition(|&flag| flag)?);
            Some([first, last].map(|x| Vec2::new(x as f32, y as f32)))
        });
        Bounds::of(ends.flatten())
    }

    /// The number of pixels that are not ignored.
    pub fn visible_area(&self) -> f32 {
        self.visible_area
    }

    /// The diagonal in pixels.
    pub fn diagonal(&self) -> f32 {
        (self.bounds().size() + 1.0).length()
    }

    /// Whether the picture has no colour to compare.
    pub fn is_grey(&self) -> bool {
        self.grey
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_level_keeps_a_ramp_in_place() {
        let rgb: Vec<u8> =
            (0..128 * 64).flat_map(|k| [(k % 128 * 2) as u8, (k / 128 * 2) as u8, 0]).collect();
        let pyramid = Pyramid::new(&rgb, 128, true);
        for spacing in [1.0, 2.0, 4.0] {
            let colour = pyramid.level(spacing).colour(Vec2::new(60.25, 30.0));
            assert!(colour.abs_diff_eq(Vec3A::new(120.5, 60.0, 0.0), 0.01), "{colour}");
        }
    }

    #[test]
    fn one_pixel_can_be_sampled_anywhere() {
        let pyramid = Pyramid::new(&[9, 80, 7], 1, true);
        for point in [Vec2::ZERO, Vec2::NAN, Vec2::splat(1e9), Vec2::NEG_INFINITY] {
            assert!(pyramid.level(8.0).colour(point).abs_diff_eq(Vec3A::new(9.0, 80.0, 7.0), 1e-3));
        }
    }
}
