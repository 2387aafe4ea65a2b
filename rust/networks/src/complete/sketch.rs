//! A template's colours on a few nodes: the cheapest test of a pose that knows light from dark.

use glam::{Affine2, Vec2, Vec3A};
use objnet_imaging::Plane;

use crate::judge::light::colour_distance;
use crate::judge::template::Template;

/// A guess has a colour within this many usual changes of light.
pub const MAX_COLOUR: f32 = 3.0;
/// A template with fewer nodes of edge than this is flat.
const MIN_STRUCTURE: f32 = 10.0;
/// Or of its colour moved this far toward the mean over the object and its rim.
const BLEED: f32 = 0.5;
/// Nodes inside the object, and on or beyond its rim.
const INNER: usize = 24;
const OUTER: usize = 16;

pub struct Sketch<'a> {
    plane: &'a Plane,
    points: [Vec2; INNER + OUTER],
    /// At zero mean and unit length.
    colours: [Vec3A; INNER + OUTER],
    /// The mean of the inner ones, as they were.
    colour: Vec3A,
    is_flat: bool,
}

impl<'a> Sketch<'a> {
    /// For poses in `plane`.
    pub fn new(template: &Template, plane: &'a Plane) -> Self {
        let stencil = &template.stencil;
        let rim = &stencil.covered[stencil.inner.len()..];
        let evenly = |nodes: &[usize], k: usize, count: usize| nodes[(2 * k + 1) * nodes.len() / (2 * count)];
        let node = |k: usize| match k.checked_sub(INNER) {
            None => evenly(&stencil.inner, k, INNER),
            Some(k) => evenly(rim, k, OUTER),
        };
        let colours: [Vec3A; INNER + OUTER] = std::array::from_fn(|k| template.colours[node(k)]);
        let (inner, mean) = (mean(&colours[..INNER]), mean(&colours));
        let length = colours.iter().map(|colour| colour.distance_squared(mean)).sum::<f32>().sqrt().max(1.0);
        Self {
            plane,
            is_flat: template.structure() < MIN_STRUCTURE,
            points: std::array::from_fn(|k| stencil.grid.position(node(k))),
            colours: colours.map(|colour| (colour - mean) / length),
            colour: inner,
        }
    }

    /// Whether the template is of one colour, so that no correlation means anything.
    pub fn is_flat(&self) -> bool {
        self.is_flat
    }

    /// From −1 to 1; `None` if what lies under `pose` is of another colour.
    pub fn correlation(&self, pose: Affine2) -> Option<f32> {
        let mut points = self.points;
        points.iter_mut().for_each(|point| *point = pose.transform_point2(*point));
        let seen = self.plane.shades(&points);
        let (inner, mean) = (mean(&seen[..INNER]), mean(&seen));
        // A guess is a pixel or two off, which mixes some of the ground's colour in.
        let bled = self.colour.lerp(mean, BLEED);
        if colour_distance(inner, self.colour) > MAX_COLOUR && colour_distance(inner, bled) > MAX_COLOUR {
            return None;
        }
        let (mut product, mut energy) = (Vec3A::ZERO, Vec3A::ONE);
        for (&seen, &ours) in seen.iter().zip(&self.colours) {
            product += (seen - mean) * ours;
            energy += (seen - mean) * (seen - mean);
        }
        Some(product.element_sum() / energy.element_sum().sqrt())
    }
}

fn mean(colours: &[Vec3A]) -> Vec3A {
    colours.iter().sum::<Vec3A>() / colours.len() as f32
}
