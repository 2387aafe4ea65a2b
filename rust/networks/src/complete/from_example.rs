//! The dense search for the user's example, under each outline that it may have.

use glam::Mat2;
use objnet_geometry::Region;
use rayon::prelude::*;

use super::MIN_LIKENESS;
use crate::Context;

use crate::candidate::{Candidate, Copy};
use crate::judge::kinds::kinds;
use crate::judge::price::Prices;
use crate::propose::example::Example;
use crate::survey::Survey;

/// The least and greatest sizes at which an example from another picture is sought, over its own.
const ZOOMS: [f32; 2] = [0.2, 3.0];
/// A large example is also sought down to this share of the scene, but at no fewer pixels than this.
const MIN_SCENE_SHARE: f32 = 1.0 / 12.0;
const MIN_ACROSS: f32 = 12.0;
/// The weight of filling the user's box, against rim and pattern: it only breaks ties.
const FILL_WEIGHT: f32 = 0.2;
/// A copy is exact up to this misfit. Those with this many times its misfit, and this much more,
/// only look alike.
const EXACT_MISFIT: f32 = 0.035;
const LOOK_ALIKE: (f32, f32) = (1.5, 0.01);
/// An outline has notches to tell it by if it fills less than this share of its hull.
const MAX_SOLIDITY: f32 = 0.85;

/// What one outline found.
pub struct Found {
    /// If the example lies in the scene, it is the first copy.
    pub set: Candidate,
    pub strength: f32,
    /// Copies that misfit more are other shapes.
    pub max_misfit: f32,
    merit: f32,
}

impl Found {
    /// Whether a copy has the example's very turns and notches.
    pub fn is_exact(&self) -> bool {
        self.max_misfit < f32::MAX
    }
}

/// The copies of the best of the `proposed` outlines, each with the share of the view that it fills.
pub fn best_search(
    proposed: Vec<(Candidate, f32)>,
    example: &Example,
    context: Context,
    survey: &Survey,
) -> Option<Found> {
    let mirrored = context.options.growth.search.mirrored;
    let search = |(set, fill)| {
        if example.is_in_scene {
            beside_example(set, fill, mirrored, survey)
        } else {
            elsewhere(set, fill, example, mirrored, survey)
        }
    };
    let found: Vec<Found> = proposed.into_par_iter().filter_map(search).collect();
    let mut best = found.into_iter().max_by(|a, b| a.merit.total_cmp(&b.merit))?;
    if example.is_in_scene {
        let own = kinds(&best.set, survey, context.watch).into_iter().find(|kind| kind.contains(&0))?;
        best.set = best.set.only(&own);
    }
    Some(best)
}

/// In the example's own picture, where its size, light and ground are known.
fn beside_example(mut set: Candidate, fill: f32, mirrored: bool, survey: &Survey) -> Option<Found> {
    let own = Candidate::fit(set.template.stencil, vec![set.copies.remove(0).warp], |_| survey);
    let mut set = own.clone().completed(mirrored, survey)?;
    set.copies.retain(|copy| !copy.overlaps(&own.copies[0]));
    set.copies.insert(0, own.copies[0].clone());
    let price = Prices::new(&in_scene(&set, survey), survey).of_all();
    Some(Found { set, strength: price.strength, max_misfit: f32::MAX, merit: price.worth * fill * fill })
}

/// In another picture, at any size.
fn elsewhere(
    mut set: Candidate,
    fill: f32,
    example: &Example,
    mirrored: bool,
    survey: &Survey,
) -> Option<Found> {
    let (size, scene) = (set.template.stencil.size, survey.pyramid.bounds().size().min_element());
    let least = ZOOMS[0].min(MIN_SCENE_SHARE * scene / size).max(MIN_ACROSS / size);
    set.copies.clear();
    let zooms = [least, ZOOMS[1].min(scene / size)];
    set.search_at(Mat2::IDENTITY, zooms, mirrored, None, survey);
    if !example.has_ground {
        learn_rim(&mut set);
    }
    set.copies.sort_by(|a, b| misfit(a).total_cmp(&misfit(b)));
    let max_misfit = max_misfit(&set);
    set.copies.retain(|copy| misfit(copy) <= max_misfit);
    let best = set.copies.first()?.fit;
    if set.copies.len() >= 3 {
        set = set.refitted(survey)?;
        // Only now is it known how the object looks on this ground.
        if !example.has_ground {
            set = set.completed(mirrored, survey)?;
        }
    }
    let strength = Prices::new(&in_scene(&set, survey), survey).of_all().strength;
    Some(Found { set, strength, max_misfit, merit: best.pattern + best.rim + FILL_WEIGHT * fill })
}

/// An example on no ground has only a guess at how strong a rim is. The best copy shows it.
fn learn_rim(set: &mut Candidate) {
    let template = &mut set.template;
    template.usual.rim = set.copies.iter().map(|copy| copy.fit.rim).fold(template.usual.rim, f32::max);
    set.copies.retain(|copy| template.likeness(&copy.fit) >= MIN_LIKENESS);
}

/// The same copies, with a template from the scene alone.
fn in_scene(set: &Candidate, survey: &Survey) -> Candidate {
    let warps = set.copies.iter().map(|copy| copy.warp.clone()).collect();
    Candidate::fit(set.template.stencil.clone(), warps, |_| survey)
}

/// Where a copy has all the example's turns and notches exactly, those that fit far worse are other
/// shapes. A copy in the example's own pose tells nothing: the example may be a crop of the scene.
fn max_misfit(set: &Candidate) -> f32 {
    let stencil = &set.template.stencil;
    let linear = |copy: &Copy| copy.warp.local(Region::disc(stencil.centre, 1.0)).tail.shape;
    let moved = set.copies.iter().find(|copy| !linear(copy).abs_diff_eq(Mat2::IDENTITY, 0.02));
    let exact = moved.map(misfit).filter(|&best| best <= EXACT_MISFIT && stencil.solidity < MAX_SOLIDITY);
    exact.map_or(f32::MAX, |best| LOOK_ALIKE.0 * best + LOOK_ALIKE.1)
}

/// From 0 for the template's very pattern.
pub fn misfit(copy: &Copy) -> f32 {
    1.0 - copy.fit.pattern
}
