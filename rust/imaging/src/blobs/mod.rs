//! SIFT (Lowe, 2004): blobs as the extrema of differences of Gaussians, each with its histograms of gradients.
//!
//! It keeps OpenCV's parameters and layout, and departs in two ways for speed. Levels are 16-bit, so that
//! a vector holds 32 pixels. And gradients are sampled on a fixed grid that is turned with the blob, where
//! OpenCV visits every pixel under it.

mod describe;
mod extrema;
mod level;

use glam::{Mat2, Vec2};
use objnet_geometry::Region;
use rayon::prelude::*;

use self::level::Level;

/// Layers in an octave, and the blur of its first, in its own pixels.
const LAYERS: usize = 3;
const FIRST_BLUR: f32 = 1.6;
/// The blur that the doubled picture is taken to have.
const GIVEN_BLUR: f32 = 1.0;
/// An octave has at least this many pixels a side.
const MIN_SIDE: usize = 12;
/// A region's radius over its blob's blur: two thirds of what its descriptor sees.
const RADIUS_PER_BLUR: f32 = 4.0;

/// 4 by 4 cells of 8 directions, at any scale.
pub type Histograms = [f32; 128];

/// The blobs of a grey picture, given as rows of `width` pixels.
pub fn blobs(grey: &[u8], width: usize) -> Vec<(Region, Histograms)> {
    let blur = |layer: usize| FIRST_BLUR * (layer as f32 / LAYERS as f32).exp2();
    let mut first = Level::doubled(grey, width).blurred((FIRST_BLUR.powi(2) - GIVEN_BLUR.powi(2)).sqrt());
    let (mut found, mut pitch) = (Vec::new(), 0.5);
    while first.width.min(first.height) >= MIN_SIDE {
        let mut levels = vec![first];
        for layer in 1..LAYERS + 3 {
            levels.push(levels[layer - 1].blurred((blur(layer).powi(2) - blur(layer - 1).powi(2)).sqrt()));
        }
        let described = |extremum: extrema::Extremum| {
            let (level, blur) =
                (&levels[extremum.layer], blur(extremum.layer) * (extremum.rise / LAYERS as f32).exp2());
            describe::directions(level, extremum.point, blur).into_iter().map(move |direction: Vec2| {
                let shape = Mat2::from_cols(direction, direction.perp()) * (RADIUS_PER_BLUR * blur * pitch);
                let region = Region { centre: extremum.point * pitch - 0.25, shape };
                (region, describe::histograms(level, extremum.point, direction * blur))
            })
        };
        found.par_extend(extrema::extrema(&levels).into_par_iter().with_min_len(16).flat_map_iter(described));
        (first, pitch) = (levels[LAYERS].halved(), 2.0 * pitch);
    }
    found
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_gaussian_spot_is_found_at_its_place_and_size() {
        let (centre, spread) = (Vec2::new(40.3, 30.6), 4.0);
        let level = |k: usize| {
            let offset = Vec2::new((k % 96) as f32, (k / 96) as f32) - centre;
            (20.0 + 200.0 * (-0.5 * offset.length_squared() / (spread * spread)).exp()) as u8
        };
        let found = blobs(&Vec::from_iter((0..96 * 64).map(level)), 96);
        assert!(found[0].0.centre.distance(centre) < 0.2);
        assert!((found[0].0.radius() / RADIUS_PER_BLUR / spread - 0.9).abs() < 0.1);
    }

    #[test]
    fn one_pixel_has_none() {
        assert!(blobs(&[7], 1).is_empty());
    }
}
