//! The things in a scene that a model finds like the user's example.

use objnet_watch::Watch;

use super::things::{Thing, unlikeness};
use super::{Grouping, posing};
use crate::candidate::{Candidate, Copy};
use crate::cut::warp::Warp;
use crate::judge::look::Look;
use crate::survey::Survey;

/// A thing is the example if their boxes share this much of their union.
const MIN_SAME_BOX: f32 = 0.4;
/// A thing in another picture is a copy within this distance of the example's features.
const MAX_UNLIKENESS: f32 = 0.3;

/// The numbers of the things that are the example, which lies at `bounds` among them, and then its copies.
pub fn beside(things: &[Thing], bounds: objnet_geometry::Bounds, watch: &Watch) -> Option<Vec<usize>> {
    let fit = |&thing: &usize| things[thing].mask.bounds().iou(bounds);
    let best_fit = |group: &Vec<usize>| group.iter().map(fit).fold(0.0, f32::max);
    let claim = |group: &Vec<usize>| best_fit(group).powi(2) * (group.len() as f32).sqrt();
    let groups = Grouping::new(things, Vec::new()).groups(watch).into_iter();
    let groups = groups.chain((0..things.len()).map(|thing| vec![thing]));
    let fitting = groups.filter(|group| best_fit(group) >= MIN_SAME_BOX);
    let mut group = fitting.max_by(|a, b| claim(a).total_cmp(&claim(b)))?;
    group.sort_by(|a, b| fit(b).total_cmp(&fit(a)));
    Some(group)
}

/// The numbers of the things whose features are those of an example from elsewhere, nearest first.
pub fn like(things: &[Thing], features: &[f32]) -> Vec<usize> {
    let distance = |&thing: &usize| unlikeness(things[thing].features, features);
    let mut near: Vec<usize> = (0..things.len()).filter(|thing| distance(thing) <= MAX_UNLIKENESS).collect();
    near.sort_by(|a, b| distance(a).total_cmp(&distance(b)));
    near
}

/// `thing` as a copy of `example`.
pub fn copy_of(example: &Candidate, thing: &Thing, survey: &Survey) -> Copy {
    let (template, stencil) = (&example.template, &example.template.stencil);
    let warp = Warp::affine(posing::pose(template, thing, survey));
    let (fit, _) = template.measure(&Look::new(stencil, &warp, survey));
    thing.as_copy(Copy::new(template, warp, &stencil.outline, fit))
}
