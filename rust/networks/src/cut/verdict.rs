//! One picture's sets, cut out so that each pixel has one owner.

use objnet_geometry::{Bounds, SpatialGrid};
use rayon::prelude::*;

use super::gaps::{Gap, fill_and_find};
use super::mask::Mask;
use super::periodicity::lattice;
use crate::candidate::{Candidate, Copy};
use crate::complete::portrait::Portrait;
use crate::judge::price::score;
use crate::judge::template::Template;
use crate::judge::{Chosen, Loser, Reason};
use crate::network::{Basis, Instance};
use crate::survey::Survey;

/// Pixels across a bucket of the index of masks.
const BUCKET: f32 = 64.0;
/// The losers that are reported for each picture.
const MAX_REJECTED: usize = 6;
/// A portrait reaches this many sizes beyond its object: enough to show the rim.
const PORTRAIT_MARGIN: f32 = 0.5;

/// A set within one picture.
#[derive(Clone, Debug, serde::Deserialize, serde::Serialize)]
pub struct LocalSet {
    /// Each with its number among the copies that the grown set's links name.
    pub instances: Vec<(Instance, Option<usize>)>,
    /// The number of the grown set that it belongs to.
    pub grown: Option<u64>,
    /// If it belongs to none: by which it is compared with the sets of other pictures.
    pub appearance: Option<Box<(Template, Portrait)>>,
    pub features: Option<Vec<f32>>,
    pub lattice: Vec<glam::Vec2>,
    pub gaps: Vec<Gap>,
    pub score: f32,
    pub parts: Vec<LocalSet>,
}

/// A candidate that lost.
#[derive(Clone, Debug, serde::Deserialize, serde::Serialize)]
pub struct Rejection {
    /// The picture that shows it.
    pub picture: usize,
    /// Round each of its copies.
    pub boxes: Vec<Bounds>,
    /// What it would have scored as a set.
    pub score: f32,
    /// Why it is none.
    pub reason: Reason,
}

/// What one picture holds.
#[derive(Clone, Debug, serde::Deserialize, serde::Serialize)]
pub struct Verdict {
    pub(crate) sets: Vec<LocalSet>,
    /// Sets of one copy, which count only if another picture has their object too.
    pub(crate) lone: Vec<LocalSet>,
    pub(crate) rejected: Vec<Rejection>,
}

impl Verdict {
    pub(crate) fn new(mut chosen: Vec<Chosen>, mut losers: Vec<Loser>, survey: &Survey) -> Self {
        losers.sort_by(|a, b| b.strength.total_cmp(&a.strength));
        let rejection = |Loser { set, strength, reason }| {
            let boxes =
                set.copies.iter().map(|copy: &Copy| copy.bounds.clipped(survey.pyramid.bounds())).collect();
            Rejection { picture: 0, boxes, score: score(strength), reason }
        };
        let gaps = find_gaps(&mut chosen, survey);
        Self {
            sets: cut_out(chosen, survey)
                .into_iter()
                .zip(gaps)
                .map(|(set, gaps)| LocalSet { gaps, ..set })
                .collect(),
            lone: Vec::new(),
            rejected: losers.into_iter().take(MAX_REJECTED).map(rejection).collect(),
        }
    }

    /// Each is just beyond chance, should it join a set.
    pub(crate) fn with_lone(self, lone: Vec<Candidate>, survey: &Survey) -> Self {
        let lone = lone.into_iter().map(|set| Chosen { set, strength: 1.0, parts: Vec::new() });
        Self { lone: cut_out(lone.collect(), survey), ..self }
    }
}

/// Those of each set. A set that stands in the gaps of a better one, as empty pockets do, has none.
fn find_gaps(chosen: &mut [Chosen], survey: &Survey) -> Vec<Vec<Gap>> {
    let mut found: Vec<Vec<Gap>> = Vec::new();
    for number in 0..chosen.len() {
        let (before, [own, after @ ..]) = chosen.split_at_mut(number) else { break };
        let is_in_gap = |copy: &Copy| found.iter().flatten().any(|gap| gap.bounds.meets(copy.bounds));
        if 2 * own.set.copies.iter().filter(|copy| is_in_gap(copy)).count() > own.set.copies.len() {
            found.push(Vec::new());
            continue;
        }
        let taken: Vec<&Copy> = before.iter().chain(&*after).flat_map(|each| &each.set.copies).collect();
        found.push(fill_and_find(&mut own.set, &taken, survey));
    }
    found
}

fn cut_out(chosen: Vec<Chosen>, survey: &Survey) -> Vec<LocalSet> {
    let mask = |copy: &Copy| copy.cut_out(survey.pyramid);
    let mut masks: Vec<Option<Mask>> =
        chosen.par_iter().flat_map(|each| each.set.copies.par_iter().map(mask)).collect();
    share_out(&mut masks);
    let mut masks = masks.into_iter();
    let sets: Vec<_> = chosen
        .into_iter()
        .map(|each| (Vec::from_iter(masks.by_ref().take(each.set.copies.len())), each))
        .collect();
    sets.into_par_iter().map(|(masks, each)| local_set(each, masks, survey)).collect()
}

/// Gives each pixel that several masks have to the surest.
pub fn share_out(masks: &mut [Option<Mask>]) {
    let mut index = SpatialGrid::<usize>::new(BUCKET);
    for number in 0..masks.len() {
        let (earlier, [Some(mask), ..]) = masks.split_at_mut(number) else { continue };
        for rival in index.near(mask.bounds()) {
            if let Some(rival) = &mut earlier[rival] {
                rival.share_out(mask);
            }
        }
        index.insert(mask.bounds(), number);
    }
}

fn local_set(Chosen { set, strength, parts }: Chosen, masks: Vec<Option<Mask>>, survey: &Survey) -> LocalSet {
    let portrait = set.grown.is_none().then(|| Portrait::new(&set, PORTRAIT_MARGIN, survey));
    let Candidate { template, copies, grown, modelled } = set;
    let lattice = lattice(&copies, template.stencil.outline.bounds());
    let instance = |(copy, mask): (Copy, Option<Mask>)| {
        let (print, score) = (copy.print, score(strength) * copy.sureness());
        let basis = match (print, copy.quality) {
            (Some(_), _) => Basis::Print,
            (None, Some(_)) => Basis::Model,
            (None, None) => Basis::Outline,
        };
        Some((Instance::new(copy, mask?, score, basis)?, print))
    };
    let instances = copies.into_iter().zip(masks).filter_map(instance).collect();
    let (grown, parts) = (grown.map(|grown| grown.number), cut_out(parts, survey));
    LocalSet {
        instances,
        grown,
        features: modelled.map(|each| each.features),
        appearance: portrait.map(|portrait| Box::new((template, portrait))),
        lattice,
        gaps: Vec::new(),
        score: score(strength),
        parts,
    }
}
