//! A frame for things that may share no print: each is turned and stretched onto the first.

use glam::{Affine2, Mat2};
use rayon::prelude::*;

use super::things::Thing;
use crate::candidate::{Candidate, Copy};
use crate::complete::align::align;
use crate::cut::warp::Warp;
use crate::judge::look::Look;
use crate::judge::stencil::Stencil;
use crate::judge::template::Template;
use crate::survey::Survey;

/// The turns that are tried, and the pattern by which one must beat standing as the first does.
const TURNS: usize = 12;
const UPRIGHT_BONUS: f32 = 0.15;

/// The candidate whose copies are `things`, in the frame of the first.
pub fn posed(things: &[&Thing], survey: &Survey) -> Option<Candidate> {
    let stencil = Stencil::new(&things[0].outline)?;
    let first = Candidate::fit(stencil.clone(), vec![Warp::identity()], |_| survey).template;
    let warps = things.par_iter().map(|thing| Warp::affine(pose(&first, thing, survey))).collect();
    let mut candidate = Candidate::fit(stencil, warps, |_| survey);
    candidate.copies =
        candidate.copies.into_iter().zip(things).map(|(copy, thing)| thing.as_copy(copy)).collect();
    Some(candidate)
}

/// The map from the frame of `template` that puts its outline on that of `thing`.
pub fn pose(template: &Template, thing: &Thing, survey: &Survey) -> Affine2 {
    let (ours, theirs) = (template.stencil.outline.ellipse(), thing.outline.ellipse());
    let upright = theirs.shape.x_axis.angle_to(ours.shape.x_axis);
    let turned = |angle: f32| {
        let linear = theirs.shape * Mat2::from_angle(angle) * ours.shape.inverse();
        Affine2::from_mat2_translation(linear, theirs.centre - linear * ours.centre)
    };
    let pattern = |pose: Affine2| {
        template.measure(&Look::new(&template.stencil, &Warp::affine(pose), survey)).0.pattern
    };
    let others = (0..TURNS)
        .map(|k| turned(k as f32 * std::f32::consts::TAU / TURNS as f32))
        .map(|pose| (pattern(pose), pose));
    let standing = (pattern(turned(upright)) + UPRIGHT_BONUS, turned(upright));
    let (_, best) = others.fold(standing, |best, other| if other.0 > best.0 { other } else { best });
    align(template, best, survey).pose
}

impl Thing<'_> {
    /// This thing, with the map and the fit of `copy`.
    pub fn as_copy(&self, copy: Copy) -> Copy {
        let (outline, points, mask) = (self.outline.clone(), self.points.clone(), self.mask.clone());
        Copy {
            outline,
            points,
            bounds: mask.bounds(),
            area: self.area,
            mask: Some(mask),
            likeness: 1.0,
            quality: Some(self.quality),
            ..copy
        }
    }
}
