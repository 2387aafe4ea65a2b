//! Circles, ellipses and boxes, tried at every place.
//!
//! No level line goes round an object that touches its neighbours, or that is lighter than its
//! ground on one side and darker on the other. But most such objects are near one of these figures.

use std::f32::consts::{PI, TAU};

use glam::Vec2;
use objnet_geometry::Polygon;
use objnet_imaging::{Edges, Probe};

use crate::complete::scan::peaks;

/// Each figure's length over its width, its superellipse's exponent, and its turns in half a circle.
const FIGURES: [(f32, f32, usize); 6] =
    [(1.0, 2.0, 1), (1.4, 2.0, 6), (2.0, 2.5, 10), (3.0, 3.0, 12), (1.0, 6.0, 1), (1.6, 6.0, 2)];
/// The radii of equal area, in pixels of an octave; the next octave carries on from them.
const RADII: [f32; 3] = [4.4, 5.6, 7.0];
const CORNERS: usize = 24;
/// The least mean response of a figure.
const MIN_RESPONSE: f32 = 0.45;
/// The most figures of one radius for each pixel of an octave; and at least so many.
const MAX_FIGURES: usize = 100;

/// The best-fitting figures of one octave, in its own pixels.
pub fn figures(edges: &Edges) -> Vec<Polygon> {
    let mut found = Vec::new();
    for radius in RADII {
        let outlines: Vec<Polygon> = FIGURES.into_iter().flat_map(|figure| turned(figure, radius)).collect();
        let shape = |outline: &Polygon| {
            let probes = outline
                .corners()
                .iter()
                .zip(outline.normals())
                .map(|(&place, normal)| Probe { place, normal });
            edges.shape(probes)
        };
        let shapes: Vec<_> = outlines.iter().map(shape).collect();
        for peak in peaks(edges, &shapes, MIN_RESPONSE, |_| true).into_iter().take(MAX_FIGURES) {
            found.push(outlines[peak.shape].mapped(|corner| corner + edges.to_level(peak.centre)));
        }
    }
    found
}

fn turned((aspect, exponent, turns): (f32, f32, usize), radius: f32) -> impl Iterator<Item = Polygon> {
    let corner = |k: usize| {
        let direction = Vec2::from_angle(TAU * k as f32 / (2 * CORNERS) as f32);
        direction / direction.abs().powf(exponent).element_sum().powf(exponent.recip())
            * Vec2::new(aspect, 1.0)
    };
    let outline = Polygon::new((0..2 * CORNERS).map(corner)).resampled(CORNERS);
    let zoom = radius * (PI / outline.area()).sqrt();
    (0..turns).map(move |turn| {
        let direction = Vec2::from_angle(PI * turn as f32 / turns as f32);
        outline.mapped(|corner| direction.rotate(corner) * zoom)
    })
}
