//! Finding known objects in one scene.
//!
//! Growing finds a printed object at any size and tilt, and the dense search finds a plain or small
//! one. The copies of both meet the verifier, kinds and flavours that `discover` uses, with the
//! example as the first copy of its set.

use objnet_growth::Solution;
use objnet_imaging::Pyramid;
use objnet_watch::Watch;
use rayon::prelude::*;

use crate::candidate::{Candidate, Copy};
use crate::complete::MIN_LIKENESS;
use crate::complete::from_example::{Found, best_search, misfit};
use crate::cut::mask::Mask;
use crate::cut::verdict::share_out;
use crate::judge::flavours::flavours;
use crate::judge::light::colour_distance;
use crate::judge::look::Look;
use crate::judge::price::score;
use crate::network::{Basis, Instance};
use crate::propose::example::Example;
use crate::propose::model;
use crate::propose::model::things::{Segment, Thing};
use crate::propose::print::recognition::{Recognised, recognise};
use crate::survey::Survey;
use crate::{Context, NetworkOptions};

/// One template is tried and not hundreds, so a set needs only this share of the usual strength.
const EXAMPLE_BAR: f32 = 0.5;
/// A grown copy with this pattern shows the whole example flat on, so more may be searched for.
const FLAT_PATTERN: f32 = 0.75;
/// A grown copy with this pattern may be a look-alike of an exact copy, which is then searched for.
const NEAR_PATTERN: f32 = 0.45;
/// A sure grown copy is dropped if its colour is over this many usual changes of light from the
/// example's, provided that its rim is this strong, which shows that nothing hides it.
const MAX_COLOUR: f32 = 2.2;
const UNHIDDEN_RIM: f32 = 0.3;
/// Where the dense search found a copy too, the grown mask is kept if it has this share of the area.
const MIN_GROWN_AREA: f32 = 0.7;
/// A grown hit is likelier right than wrong from this score on; below it, it needs this likeness.
const SURE_SCORE: f32 = 0.5;
const MIN_GROWN_LIKENESS: f32 = 0.25;
/// A hit is of another object if what holds it is farther than this from every copy; see `propose::model`.
const OTHER_THING: f32 = 0.35;

/// A copy of a known object.
pub struct Sighting {
    /// The view that found it, which is the frame of `instance.warp`.
    pub view: usize,
    /// Where it is.
    pub instance: Instance,
}

/// A sighting that is yet to be cut out.
struct Hit {
    view: usize,
    copy: Copy,
    score: f32,
    basis: Basis,
}

/// The copies in `scene`. Solution `k` is between example `k`, as picture `k`, and the scene, as the last.
pub fn find(
    examples: &[Example],
    (scene, segments): (&Pyramid, &[Segment]),
    solutions: &[&Solution],
    options: NetworkOptions,
    watch: &Watch,
) -> Vec<Sighting> {
    let pictures: Vec<&Pyramid> = examples.iter().map(|example| example.picture).chain([scene]).collect();
    let objects: Vec<usize> = examples.iter().map(|example| example.object).collect();
    let context = Context { pictures: &pictures, options, watch };
    let grown = recognise(&objects, solutions, context);
    let survey = Survey::new(scene);
    let things = Thing::all(segments, scene);
    let of_view = |(view, example): (usize, &Example)| {
        let own: Vec<&Recognised> = grown.iter().filter(|each| each.view == view).collect();
        if watch.is_cancelled() {
            return Vec::new();
        }
        with_things(hits(view, example, &own, context, &survey), (view, example), &things, &survey, watch)
    };
    let mut all: Vec<Hit> = examples.par_iter().enumerate().flat_map_iter(of_view).collect();
    let rank = |hit: &Hit| {
        (hit.basis == Basis::User, hit.basis == Basis::Print, hit.copy.likeness.max(0.0).to_bits())
    };
    all.sort_by_key(|hit| std::cmp::Reverse(rank(hit)));
    cut_out(without_overlaps(all), scene)
}

/// One view's copies, from growing and from the dense search.
fn hits(
    view: usize,
    example: &Example,
    grown: &[&Recognised],
    context: Context,
    survey: &Survey,
) -> Vec<Hit> {
    if grown.is_empty() && !example.is_in_scene && !example.is_plain {
        return Vec::new();
    }
    let proposed = example.candidates();
    let Some(whole) = proposed.last().map(|proposal| proposal.0.clone()) else { return Vec::new() };
    let mut printed: Vec<Hit> = grown.iter().filter_map(|each| verified(each, &whole, survey)).collect();
    let is_flat = |hit: &Hit| hit.score >= SURE_SCORE && hit.copy.fit.pattern >= FLAT_PATTERN;
    let is_seen = example.is_in_scene || printed.iter().any(is_flat);
    let is_searched =
        is_seen || example.is_plain || printed.iter().any(|hit| hit.copy.fit.pattern >= NEAR_PATTERN);
    let best = if is_searched { best_search(proposed, example, context, survey) } else { None };
    let stands = |found: &Found| {
        is_seen
            || found.is_exact()
            || (example.is_plain && found.strength >= EXAMPLE_BAR * context.options.bar)
    };
    let Some(Found { set, strength, max_misfit, .. }) = best.filter(stands) else {
        return of_its_flavour(printed, &whole, example, survey);
    };
    let hit = |copy: Copy| Hit {
        view,
        score: score(strength / EXAMPLE_BAR) * copy.sureness(),
        copy,
        basis: Basis::Outline,
    };
    let mut all: Vec<Hit> = set.copies.into_iter().map(hit).collect();
    for hit in &mut all {
        if let Some(place) = printed.iter().position(|other| other.copy.overlaps(&hit.copy)) {
            hit.adopt(printed.remove(place));
        }
    }
    if all.len() > usize::from(example.is_in_scene) {
        printed.retain(|hit| hit.stands_beside(&all, example) && misfit(&hit.copy) <= max_misfit);
    }
    all.extend(printed);
    if example.is_in_scene {
        all[0].basis = Basis::User;
        all[0].score = 1.0;
    }
    of_its_flavour(all, &whole, example, survey)
}

/// `hits`, and the things that a model finds like the example.
fn with_things(
    mut hits: Vec<Hit>,
    (view, example): (usize, &Example),
    things: &[Thing],
    survey: &Survey,
    watch: &Watch,
) -> Vec<Hit> {
    let Some(features) = example.features else { return hits };
    let Some((whole, _)) = example.candidates().pop() else { return hits };
    let beside = if example.is_in_scene {
        model::example::beside(things, example.picture.visible_bounds(), watch)
    } else {
        None
    };
    if let Some(alike) = &beside {
        overrule(&mut hits, alike, things, survey);
    }
    let alike = beside.unwrap_or_else(|| model::example::like(things, features));
    // Growing finds every copy of an exact print, so the rest are its flavours.
    let is_flat_print = |hit: &Hit| hit.basis != Basis::Outline && hit.copy.fit.pattern >= FLAT_PATTERN;
    let is_exact = hits.len() > usize::from(example.is_in_scene) && hits.iter().all(is_flat_print);
    for thing in alike.iter().map(|&thing| &things[thing]) {
        let copy = model::example::copy_of(&whole, thing, survey);
        match hits.iter_mut().find(|hit| hit.copy.overlaps(&copy)) {
            Some(hit) if hit.basis == Basis::Outline => hit.copy = thing.as_copy(hit.copy.clone()),
            Some(_) => {}
            None if is_exact => {}
            None => hits.push(Hit { view, copy, score: thing.quality, basis: Basis::Model }),
        }
    }
    hits
}

/// Drops the hits that matched only the ground in the user's box. A hit stays if it lies on a thing like
/// those `alike`, of which the example is the first, or if it fits the template of the example's mask.
fn overrule(hits: &mut Vec<Hit>, alike: &[usize], things: &[Thing], survey: &Survey) {
    let Some(cut_out) = model::posing::posed(&[&things[alike[0]]], survey) else { return };
    let likeness = |hit: &Hit| {
        let template = &cut_out.template;
        template.likeness(&template.measure(&Look::new(&template.stencil, &hit.copy.warp, survey)).0)
    };
    let is_alike = |thing: &Thing| alike.iter().any(|&own| things[own].distance(thing) <= OTHER_THING);
    let is_borne_out = |hit: &Hit| things.iter().any(|thing| thing.holds(&hit.copy) && is_alike(thing));
    hits.retain(|hit| hit.basis == Basis::User || is_borne_out(hit) || likeness(hit) >= MIN_LIKENESS);
}

impl Hit {
    /// Takes the exact map of the same copy as grown, and its mask unless that is only a label's.
    fn adopt(&mut self, grown: Self) {
        if grown.score < SURE_SCORE {
            return;
        }
        if grown.copy.area >= MIN_GROWN_AREA * self.copy.area {
            self.copy = Copy { likeness: self.copy.likeness, ..grown.copy };
        } else {
            self.copy.warp = grown.copy.warp;
        }
        self.basis = Basis::Print;
        self.score = self.score.max(grown.score);
    }

    /// Whether a grown hit is believed though the dense search passed it over. Most are pieces of
    /// something else.
    fn stands_beside(&self, searched: &[Self], example: &Example) -> bool {
        let is_free = !searched.iter().any(|other| other.copy.overlaps(&self.copy));
        self.score >= SURE_SCORE || (is_free && !example.is_plain && self.copy.likeness >= MIN_GROWN_LIKENESS)
    }
}

/// A grown copy, measured against the example; `None` if it is of another colour.
fn verified(grown: &Recognised, example: &Candidate, survey: &Survey) -> Option<Hit> {
    let (template, stencil) = (&example.template, &example.template.stencil);
    let (fit, _) = template.measure(&Look::new(stencil, &grown.warp, survey));
    let is_unhidden = grown.score >= SURE_SCORE && fit.rim >= UNHIDDEN_RIM;
    if is_unhidden && colour_distance(fit.colour, template.usual.colour) > MAX_COLOUR {
        return None;
    }
    let copy = Copy::new(template, grown.warp.clone(), &stencil.outline, fit).masked(grown.mask.clone());
    Some(Hit { view: grown.view, copy, score: grown.score, basis: Basis::Print })
}

/// Without the hits that are of another flavour than the example.
fn of_its_flavour(hits: Vec<Hit>, first: &Candidate, example: &Example, survey: &Survey) -> Vec<Hit> {
    if !hits.iter().any(|hit| hit.basis == Basis::Print) {
        return hits;
    }
    // A flavour needs two copies that agree, so the example is listed twice.
    let own = Survey::new(example.picture);
    let members: Vec<_> =
        [(&first.copies[0], &own); 2].into_iter().chain(hits.iter().map(|hit| (&hit.copy, survey))).collect();
    let kept = flavours(&first.template.stencil.outline, &members).swap_remove(0);
    hits.into_iter().zip(2..).filter(|(_, number)| kept.contains(number)).map(|(hit, _)| hit).collect()
}

/// Drops each hit that overlaps an earlier one of another view. Grown hits and the user's own are
/// always kept, as `cut_out` divides their pixels.
fn without_overlaps(hits: Vec<Hit>) -> Vec<Hit> {
    let mut kept: Vec<Hit> = Vec::new();
    for hit in hits {
        let is_rival = |other: &Hit| other.view != hit.view && other.copy.overlaps(&hit.copy);
        if matches!(hit.basis, Basis::Print | Basis::User) || !kept.iter().any(is_rival) {
            kept.push(hit);
        }
    }
    kept
}

fn cut_out(hits: Vec<Hit>, scene: &Pyramid) -> Vec<Sighting> {
    let mut masks: Vec<Option<Mask>> = hits.par_iter().map(|hit| hit.copy.cut_out(scene)).collect();
    share_out(&mut masks);
    let sighting = |(Hit { view, copy, score, basis }, mask): (Hit, Option<Mask>)| {
        Some(Sighting { view, instance: Instance::new(copy, mask?, score, basis)? })
    };
    hits.into_iter().zip(masks).filter_map(sighting).collect()
}
