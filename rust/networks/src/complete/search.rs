//! The dense search: where a template's edges are found, at any turn.
//!
//! It runs in the octave where the object is about a dozen pixels across, and only gives guesses.

use std::f32::consts::TAU;

use glam::{Affine2, IVec2, Mat2, Vec2};
use objnet_geometry::share;
use objnet_imaging::{BLOCK, Edges, MAX_PROBES, MAX_REACH, Probe};
use rayon::prelude::*;

use super::scan::{Peak, peaks};
use super::sketch::{MAX_COLOUR, Sketch};
use crate::judge::light::colour_distance;
use crate::judge::template::Template;
use crate::survey::Survey;

/// The fewest pixels across the object in the octave that is searched.
const MIN_ACROSS: f32 = 9.0;
/// The ratio between sizes tried.
pub const ZOOM_STEP: f32 = 1.16;
/// Pixels that the farthest probe moves between turns tried, and the most turns.
const TURN_STEP: f32 = 2.2;
const MAX_TURNS: f32 = 40.0;
/// A turn that leaves this share of the probes on an edge gives nothing new.
const MIN_SYMMETRY: f32 = 0.8;
/// A guess has this share of the response of the template's own probes.
const MIN_RESPONSE: f32 = 0.38;
/// The weight of its colours' correlation against that response.
const CORRELATION_WEIGHT: f32 = 0.6;
/// Peaks whose colours are tested at once.
const BATCH: usize = 128;
/// The weight of an inner mark against an equally sure corner.
const MARK_WEIGHT: f32 = 0.8;

/// A pose worth aligning.
#[derive(Clone, Copy, Debug)]
pub struct Guess {
    /// Takes the frame to the picture.
    pub pose: Affine2,
    /// How well its edges and colours fit.
    pub promise: f32,
}

/// What to try.
pub struct Search<'a> {
    pub template: &'a Template,
    /// The linear part of a known copy's pose; it is tried first, and then turned and zoomed.
    pub upright: Mat2,
    /// The least and greatest factors on that.
    pub zooms: [f32; 2],
    pub mirrored: bool,
    /// If given, only guesses that lie at one of these points.
    pub places: Option<&'a [Vec2]>,
}

impl Search<'_> {
    /// Best first. One copy may have several.
    pub fn guesses(&self, survey: &Survey) -> Vec<Guess> {
        let probes = probes(self.template);
        let steps = self.zooms.map(|zoom| (zoom.ln() / ZOOM_STEP.ln()).round() as i32);
        let zooms: Vec<f32> = (steps[0]..=steps[1]).map(|step| ZOOM_STEP.powi(step)).collect();
        let octave = |zoom: f32| self.octave(zoom, &probes, survey);
        let mut guesses: Vec<Guess> = zooms
            .chunk_by(|&a, &b| octave(a) == octave(b))
            .flat_map(|zooms| self.in_octave(octave(zooms[0]), zooms, &probes, survey))
            .collect();
        guesses.sort_by(|a, b| b.promise.total_cmp(&a.promise));
        guesses
    }

    fn octave(&self, zoom: f32, probes: &[Probe], survey: &Survey) -> usize {
        let zoom = zoom * self.upright.determinant().abs().sqrt();
        let for_size = survey.octave(zoom * self.template.stencil.size, MIN_ACROSS);
        for_size.max(survey.octave(zoom * reach(probes), 0.5 * MAX_REACH))
    }

    fn in_octave(&self, octave: usize, zooms: &[f32], probes: &[Probe], survey: &Survey) -> Vec<Guess> {
        let (edges, stencil) = (survey.edges(octave), &self.template.stencil);
        let zoom = zooms[zooms.len() / 2] * self.upright.determinant().abs().sqrt();
        let turns =
            (TAU * zoom * reach(probes) * edges.scale / TURN_STEP / 4.0).ceil().min(MAX_TURNS / 4.0) * 4.0;
        let mut poses = Vec::new();
        for turn in 0..distinct_turns(probes, turns as usize, 1.0 / (zoom * edges.scale), self.template) {
            let turned = Mat2::from_angle(TAU * turn as f32 / turns) * self.upright;
            poses.extend(zooms.iter().map(|&zoom| turned * zoom));
        }
        if self.mirrored {
            poses.extend(
                poses.clone().into_iter().map(|pose| pose * Mat2::from_diagonal(Vec2::new(-1.0, 1.0))),
            );
        }
        let wanted = self.wanted_blocks(edges, zoom * stencil.size, survey);
        let least = MIN_RESPONSE * self.template.usual.rim.max(self.template.usual.pattern).min(0.8);
        let mut found = Vec::new();
        for poses in poses.chunks(256) {
            let shapes: Vec<_> =
                poses.iter().map(|&pose| edges.shape(posed(probes, pose * edges.scale))).collect();
            let peaks = peaks(edges, &shapes, least, &wanted).into_iter();
            found.extend(
                peaks
                    .filter(|peak| self.is_at_a_place(peak.centre, zoom * stencil.size))
                    .map(|peak| (peak, poses[peak.shape])),
            );
        }
        found.sort_by(|a, b| b.0.response.total_cmp(&a.0.response));
        let (sketch, mut guesses) =
            (Sketch::new(self.template, survey.pyramid.level(1.5 * zoom * stencil.grid.step)), Vec::new());
        // Peaks go best first, so once a whole batch has almost no guess, neither have the rest.
        for batch in found.chunks(BATCH) {
            let known = guesses.len();
            guesses.par_extend(
                batch
                    .par_iter()
                    .with_min_len(32)
                    .filter_map(|&(peak, linear)| self.guess(peak, linear, &sketch)),
            );
            let best = guesses.iter().map(|guess| guess.promise).fold(0.0, f32::max);
            if guesses[known..].iter().filter(|guess| guess.promise >= 0.7 * best).count() < BATCH / 32 {
                break;
            }
        }
        guesses
    }

    /// The peak's pose, if its colours are like the template's. Edges alone cannot tell a turn of a
    /// round or symmetric thing, so it is also tried turned about, and upright.
    fn guess(&self, peak: Peak, linear: Mat2, sketch: &Sketch) -> Option<Guess> {
        let with = |linear: Mat2| {
            Affine2::from_mat2_translation(linear, peak.centre - linear * self.template.stencil.centre)
        };
        let mut best = (with(linear), sketch.correlation(with(linear))?);
        let upright = self.upright * (linear.determinant() / self.upright.determinant()).abs().sqrt();
        let is_new = !upright.abs_diff_eq(linear, 0.01) && !upright.abs_diff_eq(-linear, 0.01);
        for pose in [-linear, upright].into_iter().take(1 + usize::from(is_new)).map(with) {
            if let Some(correlation) = sketch.correlation(pose).filter(|&correlation| correlation > best.1) {
                best = (pose, correlation);
            }
        }
        let promise = peak.response + CORRELATION_WEIGHT * self.template.usual.pattern * best.1;
        (best.1 > 0.0 || sketch.is_flat()).then_some(Guess { pose: best.0, promise })
    }

    /// Whether a block holds one of the places, or else the object's colour.
    fn wanted_blocks(
        &self,
        edges: &Edges,
        size: f32,
        survey: &Survey,
    ) -> impl Fn(IVec2) -> bool + Sync + use<> {
        let rows = ((0.3 * size * edges.scale) as usize).max(1);
        let columns = (edges.size.x as usize).div_ceil(BLOCK);
        let mut wanted = vec![false; columns * (edges.size.y as usize).div_ceil(rows)];
        let cell = move |pixel: IVec2| pixel.y as usize / rows * columns + pixel.x as usize / BLOCK;
        if let Some(places) = self.places {
            for &place in places {
                for [x, y] in [[-1, -1], [1, -1], [-1, 0], [1, 0], [-1, 1], [1, 1]] {
                    let pixel = edges.to_level(place).as_ivec2() + IVec2::new(x, y) * rows as i32;
                    wanted[cell(pixel.clamp(IVec2::ZERO, edges.size - 1))] = true;
                }
            }
        } else {
            let plane = survey.pyramid.level(0.25 * size);
            for y in (0..edges.size.y).step_by(rows) {
                for x in (0..edges.size.x).step_by(rows) {
                    let (pixel, colour) = (IVec2::new(x, y), self.template.usual.colour);
                    let shade = || plane.shade(edges.to_picture(pixel.as_vec2() + 0.5 * rows as f32));
                    wanted[cell(pixel)] =
                        wanted[cell(pixel)] || colour_distance(shade(), colour) <= MAX_COLOUR + 1.0;
                }
            }
        }
        move |start| wanted[cell(start)]
    }

    fn is_at_a_place(&self, centre: Vec2, size: f32) -> bool {
        self.places.is_none_or(|places| places.iter().any(|place| place.distance(centre) <= 0.3 * size))
    }
}

/// The surest edges of rim and marks, spread apart; from the template's centre, in the frame.
fn probes(template: &Template) -> Vec<Probe> {
    let stencil = &template.stencil;
    let probe = |point: Vec2, normal: Vec2| Probe { place: point - stencil.centre, normal };
    let corners = stencil.outline.corners().iter().zip(&stencil.normals).zip(&template.rim);
    let mut offers: Vec<(f32, Probe)> =
        corners.map(|((&at, &normal), &sure)| (sure, probe(at, normal))).collect();
    offers.extend(stencil.inner.iter().map(|&k| {
        let mark = template.marks[k];
        (
            MARK_WEIGHT * template.usual.pattern * mark.energy(),
            probe(stencil.grid.position(k), mark.direction()),
        )
    }));
    let mut chosen = Vec::with_capacity(MAX_PROBES);
    while chosen.len() < MAX_PROBES {
        let Some(&(_, best)) = offers.iter().max_by(|a, b| a.0.total_cmp(&b.0)) else { break };
        for (sure, other) in &mut offers {
            let apart = other.place.distance_squared(best.place) / stencil.grid.step.powi(2);
            *sure *= apart / (apart + 1.0);
        }
        chosen.push(best);
    }
    chosen
}

/// How many of `turns` equal steps pass before the edges lie as they did, to within `pixel`.
fn distinct_turns(probes: &[Probe], turns: usize, pixel: f32, template: &Template) -> usize {
    let stencil = &template.stencil;
    let corners = stencil.outline.corners().iter().zip(&stencil.normals);
    let rim = corners.map(|(&corner, &normal)| Probe { place: corner - stencil.centre, normal });
    let edges: Vec<Probe> = rim.chain(probes.iter().copied()).collect();
    let is_kept = |ours: Probe| {
        let is_near = |other: &Probe| other.place.distance_squared(ours.place) <= pixel * pixel;
        edges.iter().any(|other| is_near(other) && other.normal.dot(ours.normal).abs() >= 0.85)
    };
    let repeats = |steps: usize| {
        share(posed(probes, Mat2::from_angle(TAU * steps as f32 / turns as f32)), is_kept) >= MIN_SYMMETRY
    };
    match [turns / 8, turns / 4, turns / 2].map(repeats) {
        [true, true, true] => 1,
        [_, true, true] => turns / 4,
        [_, _, true] => turns / 2,
        _ => turns,
    }
}

fn reach(probes: &[Probe]) -> f32 {
    probes.iter().map(|probe| probe.place.length()).fold(0.0, f32::max)
}

/// The probes under a linear map.
fn posed(probes: &[Probe], linear: Mat2) -> impl Iterator<Item = Probe> {
    probes.iter().map(move |probe| Probe {
        place: linear * probe.place,
        normal: (linear * probe.normal.perp()).perp(),
    })
}
