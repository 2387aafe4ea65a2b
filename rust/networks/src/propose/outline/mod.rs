//! Proposals from closed outlines, grouped by size, shape and colour with average linkage.

mod figures;
mod level_lines;

use glam::{Vec2, Vec3A};
use objnet_geometry::{Polygon, Region};
use objnet_linkage::{Edge, Linkage, agglomerate};
use objnet_watch::Watch;
use rayon::prelude::*;

use crate::complete::Proposal;
use crate::judge::light::colour_distance;
use crate::judge::stencil::RIM_POINTS;
use crate::survey::Survey;

/// An outline's sizes in pixels of its octave: in the finest, and the least in the others.
const MIN_SIZE: f32 = 5.0;
const MIN_COARSE_SIZE: f32 = 7.0;
/// The response that a wrong outline reaches.
const CHANCE_RESPONSE: f32 = 0.35;
/// The most outlines that are grouped.
const MAX_OUTLINES: usize = 500;
/// Two outlines are one if their ellipses differ by less than this share of their size.
const SAME_OUTLINE: f32 = 0.22;
/// Outlines of one group differ by about this much in the log of each axis and of the perimeter,
const SIZE_SPREAD: f32 = 0.25;
/// and by this many usual changes of light.
const COLOUR_SPREAD: f32 = 2.0;
/// Farther pairs than this many spreads are all as far.
const FAR: f64 = 1.6;

/// A closed curve that may be one object's edge.
#[derive(Clone)]
pub struct Outline {
    pub polygon: Polygon,
    pub ellipse: Region,
    /// The logs of its axes and of its perimeter.
    lengths: Vec3A,
    colour: Vec3A,
    /// How well it follows edges, times its size to a power.
    pub promise: f32,
}

/// The distinct outlines of a picture, the most promising first.
pub fn outlines(survey: &Survey) -> Vec<Outline> {
    let in_octave = |octave: usize| {
        let (plane, edges) = (&survey.pyramid.levels()[octave], survey.edges(octave));
        let (lines, figures) =
            rayon::join(|| level_lines::level_lines(plane, edges), || figures::figures(edges));
        let all: Vec<_> = lines.into_iter().chain(figures).collect();
        all.into_par_iter().filter_map(move |polygon| Outline::new(&polygon, octave, survey))
    };
    let mut all: Vec<Outline> = survey.octaves().into_par_iter().flat_map(in_octave).collect();
    all.sort_by(|a, b| b.promise.total_cmp(&a.promise));
    let mut kept: Vec<Outline> = Vec::new();
    for outline in all {
        if kept.len() < MAX_OUTLINES && !kept.iter().any(|other| other.is_same(&outline)) {
            kept.push(outline);
        }
    }
    kept
}

/// A proposal for each group of like outlines, the most promising first.
pub fn proposals(outlines: &[Outline], watch: &Watch) -> Vec<Proposal> {
    let pairs = (0..outlines.len()).flat_map(|a| (0..a).map(move |b| [b, a]));
    let edge =
        |items: [usize; 2]| Edge { items, distance: outlines[items[0]].distance(&outlines[items[1]]).into() };
    let edges: Vec<Edge> = pairs.map(edge).filter(|edge| edge.distance < FAR).collect();
    let groups = agglomerate(outlines.len(), &edges, Linkage::AVERAGE, FAR, 1.0, watch).cut(1.0).groups();
    let propose = |group: Vec<usize>| {
        let members: Vec<&Outline> = group.into_iter().map(|k| &outlines[k]).collect();
        let kinship =
            |ours: &Outline| members.iter().map(|other| (1.0 - ours.distance(other)).max(0.0)).sum::<f32>();
        let merit = |ours: &Outline| ours.promise * kinship(ours).sqrt();
        let best = members.iter().max_by(|a, b| merit(a).total_cmp(&merit(b))).unwrap_or(&members[0]);
        let promise = members.iter().map(|member| member.promise.powi(2)).sum::<f32>()
            - 0.7 * members[0].promise.powi(2);
        let places = members.iter().map(|member| member.ellipse.centre).collect();
        Proposal { outline: best.polygon.clone(), places, promise }
    };
    let mut proposals: Vec<Proposal> = groups.into_iter().map(propose).collect();
    proposals.sort_by(|a, b| b.promise.total_cmp(&a.promise));
    proposals
}

impl Outline {
    /// From a `polygon` in the pixels of an octave; `None` if it is too small or follows no edge.
    fn new(polygon: &Polygon, octave: usize, survey: &Survey) -> Option<Self> {
        let (edges, size) = (survey.edges(octave), polygon.area().sqrt());
        if size < if octave == 1 && survey.first_octave == 1 { MIN_SIZE } else { MIN_COARSE_SIZE } {
            return None;
        }
        let even = polygon.resampled(RIM_POINTS);
        let responses =
            even.corners().iter().zip(even.normals()).map(|(&at, normal)| edges.response(at, normal));
        let excess = responses.sum::<f32>() / RIM_POINTS as f32 - CHANCE_RESPONSE;
        if excess <= 0.0 {
            return None;
        }
        let polygon = even.mapped(|corner| edges.to_picture(corner));
        let (ellipse, size) = (polygon.ellipse(), size / edges.scale);
        if !survey.pyramid.shows(ellipse.centre) {
            return None;
        }
        let plane = survey.pyramid.level(size / 8.0);
        let inward = |(k, corner): (usize, &Vec2)| ellipse.centre.lerp(*corner, [0.35, 0.75, 0.6][k % 3]);
        let inner = polygon.corners().iter().step_by(4).enumerate().map(inward);
        let colour = inner.map(|point| plane.shade(point)).sum::<Vec3A>() / (RIM_POINTS / 4) as f32;
        let lengths =
            Vec3A::new(ellipse.shape.x_axis.length(), ellipse.shape.y_axis.length(), polygon.perimeter());
        Some(Self { polygon, ellipse, lengths: lengths.ln(), colour, promise: excess * size.powf(0.4) })
    }

    fn is_same(&self, other: &Self) -> bool {
        self.ellipse.centre.distance(other.ellipse.centre) <= 2.0 * SAME_OUTLINE * self.ellipse.radius()
            && (self.lengths - other.lengths).abs().max_element() <= SAME_OUTLINE
    }

    /// In spreads.
    fn distance(&self, other: &Self) -> f32 {
        let shape = self.lengths.distance(other.lengths) / 1.5 / SIZE_SPREAD;
        if f64::from(shape) >= FAR {
            return shape;
        }
        shape.hypot(colour_distance(self.colour, other.colour) / COLOUR_SPREAD)
    }
}
