//! Letters and words on a page or a screen.

use glam::{Vec2, Vec3A};
use objnet_geometry::{Bounds, Raster, share};

use super::WITNESSES;
use crate::candidate::{Candidate, Copy};
use crate::complete::habit::Habit;
use crate::judge::light::median_colour;
use crate::judge::price::DISC_STRUCTURE;
use crate::survey::Survey;

/// Lettering lies alike to this degree; see `Habit::order`.
const MIN_ORDER: f32 = 0.9;
/// It is a few of many marks: the picture has this many times its edges.
const MIN_RIVALS: f32 = 1.6;
/// Samples along each side of the square round a copy, and that side in sizes of the copy.
const SAMPLES: usize = 20;
const WINDOW: f32 = 2.2;
/// A sample is paper, or is on the line from paper to ink, within this share of their contrast.
const TONE_TOLERANCE: f32 = 0.12;
/// The least shares: of the samples, on that line and paper; and of the ink, in strokes.
const MIN_TWO_TONE: f32 = 0.95;
const MIN_PAPER: f32 = 0.55;
const MIN_STROKES: f32 = 0.65;
/// A stroke has paper on both sides within this share of the copy's size.
const STROKE_REACH: f32 = 0.25;
/// On the way from paper, 0, to ink, 1: a sample is ink above the first, and ends a stroke below the second.
const INKED: f32 = 0.5;
const STROKE_END: f32 = 0.3;
/// A copy has letters beside it if this many samples to its left and right are ink.
const MIN_FLANKING: usize = 3;

/// Whether the copies are upright strokes of one ink, among many other strokes on plain paper.
pub fn is_lettering(candidate: &Candidate, rivals: f32, survey: &Survey) -> bool {
    let copies = &candidate.copies;
    let is_ordered = Habit::of(candidate).order() >= MIN_ORDER;
    rivals >= MIN_RIVALS * copies.len() as f32 * (candidate.template.structure() / DISC_STRUCTURE).max(1.0)
        && share(copies.iter().take(WITNESSES), |copy| is_among_strokes(copy, is_ordered, survey)) >= 0.5
}

fn is_among_strokes(copy: &Copy, is_ordered: bool, survey: &Survey) -> bool {
    let plane = survey.pyramid.sharp();
    let size = (copy.area.sqrt() * copy.bounds.size().max_element()).sqrt();
    let window = Bounds::around(copy.bounds.centre(), 0.5 * WINDOW * size).clipped(survey.pyramid.bounds());
    let points: Vec<Vec2> =
        Raster::covering(window, WINDOW * size / SAMPLES as f32, ()).positions().collect();
    let shades = plane.shades(&points);
    let paper = median_colour(shades.iter().copied());
    let ink = shades
        .iter()
        .map(|shade| shade - paper)
        .max_by(|a, b| a.length().total_cmp(&b.length()))
        .unwrap_or_default();
    let inkiness = |shade: Vec3A| (shade - paper).dot(ink) / ink.length_squared().max(1.0);
    let is_two_tone = |&shade: &Vec3A| {
        let part = inkiness(shade).max(0.0);
        shade.distance(paper + ink * part) <= TONE_TOLERANCE * ink.length()
    };
    if share(&shades, is_two_tone) < MIN_TWO_TONE
        || share(&shades, |&shade| inkiness(shade) <= TONE_TOLERANCE) < MIN_PAPER
    {
        return false;
    }
    let reaches_paper = |point: Vec2, step: Vec2| {
        [0.3, 0.6, 1.0].iter().any(|part| inkiness(plane.shade(point + step * part)) < STROKE_END)
    };
    let is_stroke = |point: Vec2| {
        let steps = Vec2::AXES.map(|axis| axis * STROKE_REACH * size);
        steps.iter().any(|&step| reaches_paper(point, step) && reaches_paper(point, -step))
    };
    let inked = points.iter().zip(&shades).filter(|(_, shade)| inkiness(**shade) > INKED);
    let beside =
        Bounds { min: copy.bounds.min - Vec2::X * 0.5 * size, max: copy.bounds.max + Vec2::X * 0.5 * size };
    let is_beside = |point: Vec2| beside.contains(point) && !copy.bounds.padded(0.1 * size).contains(point);
    let is_flanked = inked.clone().filter(|(point, _)| is_beside(**point)).count() >= MIN_FLANKING;
    (is_ordered || is_flanked) && share(inked, |(&point, _)| is_stroke(point)) >= MIN_STROKES
}
