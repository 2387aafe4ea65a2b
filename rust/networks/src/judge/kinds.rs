//! Splitting a set whose copies fall into kinds.
//!
//! The verifier is lenient, as light and perspective change a copy's colour and size. But they do so
//! smoothly, so those copies form one chain, while two kinds of tablet leave a gap. Partial linkage
//! finds the gaps, and is not misled by one odd copy that lies in them.

use glam::Vec2;
use objnet_linkage::{Edge, Linkage, agglomerate};
use objnet_watch::Watch;

use super::light::{chroma_distance_squared, gain};
use crate::candidate::{Candidate, Copy};
use crate::survey::Survey;

/// The gap that parts two kinds lying side by side, in the log of either axis.
const SIZE_GAP: f32 = 0.09;
/// The same, in usual changes of chroma.
const CHROMA_GAP: f32 = 0.75;
/// The same, in log lightness.
const LIGHTNESS_GAP: f32 = 0.2;
/// Across the whole picture, a gap must be wider by this many times itself.
const DRIFT: f32 = 1.5;
const LINKAGE: Linkage = Linkage::Partial { supporters: 3, share: 0.1 };
/// A kind has at least this share of the copies; fewer are odd ones of the nearest kind.
const MIN_SHARE: f32 = 0.06;
/// Only a copy with this share in the picture shows its size.
const WHOLE: f32 = 0.9;
/// Size and lightness count fully only for an outline of this closure: a vague one varies by itself.
const CRISP_CLOSURE: f32 = 0.75;
/// The most copies that are linked; the rest go to the kind of the nearest.
const MAX_LINKED: usize = 120;

struct Traits<'a> {
    copy: &'a Copy,
    centre: Vec2,
    log_axes: Vec2,
}

/// The numbers of the copies of each kind.
pub fn kinds(set: &Candidate, survey: &Survey, watch: &Watch) -> Vec<Vec<usize>> {
    let copies = &set.copies;
    let closure = set.template.closure();
    let diagonal = survey.pyramid.diagonal();
    if set.grown.is_some() {
        return vec![(0..copies.len()).collect()];
    }
    let traits: Vec<Traits> = copies.iter().map(Traits::of).collect();
    let whole: Vec<usize> = (0..copies.len()).filter(|&k| copies[k].fit.shown >= WHOLE).collect();
    let linked: Vec<usize> = whole.iter().copied().step_by(whole.len().div_ceil(MAX_LINKED).max(1)).collect();
    let distance =
        |a: usize, b: usize| traits[a].distance(&traits[b], diagonal, (closure / CRISP_CLOSURE).min(1.0));
    let pairs = (0..linked.len()).flat_map(|a| (0..a).map(move |b| [b, a]));
    let edges: Vec<Edge> = pairs
        .map(|items| Edge { items, distance: distance(linked[items[0]], linked[items[1]]).into() })
        .collect();
    let mut groups = agglomerate(linked.len(), &edges, LINKAGE, f64::INFINITY, 1.0, watch).cut(1.0).groups();
    groups.retain(|group| group.len() >= 2.max((MIN_SHARE * linked.len() as f32).ceil() as usize));
    if groups.len() < 2 {
        return vec![(0..copies.len()).collect()];
    }
    let mut kinds = vec![Vec::new(); groups.len()];
    for copy in 0..copies.len() {
        let to_group =
            |group: usize| groups[group].iter().map(|&k| distance(copy, linked[k])).fold(f32::MAX, f32::min);
        let nearest = (0..groups.len()).min_by(|&a, &b| to_group(a).total_cmp(&to_group(b)));
        kinds[nearest.unwrap_or(0)].push(copy);
    }
    kinds
}

impl<'a> Traits<'a> {
    fn of(copy: &'a Copy) -> Self {
        let ellipse = copy.outline.ellipse();
        let axes = Vec2::new(ellipse.shape.x_axis.length(), ellipse.shape.y_axis.length());
        Self { copy, centre: ellipse.centre, log_axes: axes.ln() }
    }

    /// How far two copies differ, in units of the gap that parts two kinds.
    fn distance(&self, other: &Self, diagonal: f32, crispness: f32) -> f32 {
        let (ours, theirs) = (self.copy.fit.colour, other.copy.fit.colour);
        let size = (self.log_axes - other.log_axes).length_squared() / 2.0 / SIZE_GAP.powi(2);
        let chroma = chroma_distance_squared(ours, theirs) / CHROMA_GAP.powi(2);
        let lightness = (gain(ours, theirs).ln() / LIGHTNESS_GAP).powi(2);
        let apart = ((size + lightness) * crispness.powi(4) + chroma).sqrt()
            / (1.0 + DRIFT * self.centre.distance(other.centre) / diagonal);
        apart.min(f32::MAX)
    }
}
