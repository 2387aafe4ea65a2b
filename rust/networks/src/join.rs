//! Joining the sets of single pictures into networks. This needs no pixels.
//!
//! Sets that were grown as one are one. Any other joins the first network, in other pictures,
//! whose template the verifier finds in its portrait; or else the one whose features a model finds like its own.
//! A thing that stands alone in its picture joins by its features only.

use std::collections::BTreeMap;

use glam::{Affine2, Mat2};
use objnet_watch::Watch;
use rustc_hash::FxHashMap;

use crate::candidate::Candidate;
use crate::chain::chained;
use crate::complete::portrait::Portrait;
use crate::cut::gaps::Gap;
use crate::cut::verdict::{LocalSet, Rejection, Verdict};
use crate::judge::light::colour_distance;
use crate::judge::template::Template;
use crate::network::{Correspondence, Instance, Network};
use crate::propose::model::things::unlikeness;
use crate::propose::print::GrownSet;
use crate::survey::Survey;

/// The networks, nearest in colour and shape, whose templates are tried on a set.
const TRIES: usize = 3;
/// They differ by at most this many usual changes of light, or tenths of log elongation.
const MAX_DIFFERENCE: f32 = 2.0;
/// Two means of many copies must be more alike than one copy need be.
const MIN_LIKENESS: f32 = 0.8;
/// The distance between mean features within which one object's sides lie; see `propose::model`.
const MAX_UNLIKENESS: f32 = 0.3;
/// The same for a lone thing. It is less, as any two photos have some things of one broad kind.
const MAX_LONE_UNLIKENESS: f32 = 0.2;

/// What joining needs of a grown set.
pub struct GrownFacts {
    template: Template,
    links: Vec<Correspondence>,
}

impl GrownFacts {
    /// Those of `set`, without its copies.
    pub fn of(set: &GrownSet) -> Self {
        Self { template: set.template.clone(), links: set.links.clone() }
    }
}

/// Every grown set of a run, by its number.
type GrownSets = BTreeMap<u64, GrownFacts>;

/// The sets of one object, each after the number of its picture.
type Members = Vec<(usize, LocalSet)>;

/// The networks and the candidates that lost, best first. There is a verdict for each picture, and
/// `scenes` are the pairs of pictures that show one scene.
pub fn join(
    verdicts: Vec<Verdict>,
    grown: &GrownSets,
    scenes: &[[usize; 2]],
    watch: &Watch,
) -> (Vec<Network>, Vec<Rejection>) {
    let (mut sets, mut lone, mut rejected) = (Vec::new(), Vec::new(), Vec::new());
    for (picture, verdict) in verdicts.into_iter().enumerate() {
        sets.extend(verdict.sets.into_iter().map(|set| (picture, set)));
        lone.extend(verdict.lone.into_iter().map(|set| (picture, set)));
        rejected.extend(verdict.rejected.into_iter().map(|each| Rejection { picture, ..each }));
    }
    rejected.sort_by(|a, b| b.score.total_cmp(&a.score));
    let mut groups = grouped(sets, grown, watch);
    for (picture, set) in lone.into_iter().take_while(|_| !watch.is_cancelled()) {
        // What stands alone in two photos of one scene is one object, seen twice.
        let is_seen =
            |other: usize| other == picture || scenes.contains(&[picture.min(other), picture.max(other)]);
        let group = alike_to_the_model(&set, &groups, is_seen, MAX_LONE_UNLIKENESS);
        add_side(picture, set, group, &mut groups);
    }
    (chained(networks(groups, grown, watch)), rejected)
}

fn grouped(sets: Members, grown: &GrownSets, watch: &Watch) -> Vec<Members> {
    let (mut by_number, mut plain) = (BTreeMap::<u64, Members>::new(), Vec::new());
    for (picture, set) in sets {
        match set.grown {
            Some(number) => by_number.entry(number).or_default().push((picture, set)),
            None => plain.push((picture, set)),
        }
    }
    let mut groups: Vec<Members> = by_number.into_values().collect();
    plain.sort_by(|a, b| b.1.score.total_cmp(&a.1.score));
    for (picture, set) in plain.into_iter().take_while(|_| !watch.is_cancelled()) {
        place(picture, set, &mut groups, grown);
    }
    groups
}

fn networks(groups: Vec<Members>, grown: &GrownSets, watch: &Watch) -> Vec<Network> {
    let mut networks: Vec<Network> =
        groups.into_iter().filter_map(|members| network(members, grown, watch)).collect();
    networks.sort_by(|a, b| b.score.total_cmp(&a.score));
    networks
}

/// Adds `set` to the group of its object, in that group's frame, or else starts a group.
fn place(picture: usize, mut set: LocalSet, groups: &mut Vec<Members>, grown: &GrownSets) {
    if let Some((number, ours_from_theirs)) = alike_to_the_verifier(picture, &set, groups, grown) {
        for (instance, _) in &mut set.instances {
            instance.warp = instance.warp.after(ours_from_theirs);
        }
        groups[number].push((picture, set));
    } else {
        let group = alike_to_the_model(&set, groups, |other| other == picture, MAX_UNLIKENESS);
        add_side(picture, set, group, groups);
    }
}

/// The group, in other pictures, whose template is found in the portrait of `set`; and the map from its frame.
fn alike_to_the_verifier(
    picture: usize,
    set: &LocalSet,
    groups: &[Members],
    grown: &GrownSets,
) -> Option<(usize, Affine2)> {
    let (ours, portrait) = set.appearance.as_deref()?;
    let mut near = Vec::new();
    for (number, group) in groups.iter().enumerate() {
        let Some(theirs) = template(&group[0].1, grown) else { continue };
        let difference = difference(theirs, ours);
        if difference <= MAX_DIFFERENCE && group.iter().all(|member| member.0 != picture) {
            near.push((difference, number, theirs));
        }
    }
    near.sort_by(|a, b| a.0.total_cmp(&b.0));
    near.into_iter()
        .take(TRIES)
        .find_map(|(_, number, theirs)| Some((number, frame_map(theirs, ours, portrait)?)))
}

fn template<'a>(set: &'a LocalSet, grown: &'a GrownSets) -> Option<&'a Template> {
    match &set.appearance {
        Some(appearance) => Some(&appearance.0),
        None => Some(&grown.get(&set.grown?)?.template),
    }
}

/// Adds `set` to `group`, or else starts one. Its side of the object may be another, so it keeps its frame.
fn add_side(picture: usize, mut set: LocalSet, group: Option<usize>, groups: &mut Vec<Members>) {
    let Some(group) = group else { return groups.push(vec![(picture, set)]) };
    set.instances.iter_mut().for_each(|(instance, _)| instance.view = groups[group].len());
    groups[group].push((picture, set));
}

/// The group with the features nearest to those of `set`, if within `reach`, and in no picture that `is_seen`.
fn alike_to_the_model(
    set: &LocalSet,
    groups: &[Members],
    is_seen: impl Fn(usize) -> bool,
    reach: f32,
) -> Option<usize> {
    let ours = set.features.as_ref()?;
    let distance = |group: &Members| {
        let theirs = group.iter().filter_map(|member| member.1.features.as_ref());
        theirs.map(|theirs| unlikeness(ours, theirs)).fold(f32::INFINITY, f32::min)
    };
    let others = groups.iter().enumerate().filter(|(_, group)| !group.iter().any(|member| is_seen(member.0)));
    let (nearest, number) =
        others.map(|(number, group)| (distance(group), number)).min_by(|a, b| a.0.total_cmp(&b.0))?;
    (nearest <= reach).then_some(number)
}

fn difference(a: &Template, b: &Template) -> f32 {
    let [first, second] = [a, b].map(|template| template.stencil.elongation);
    colour_distance(a.usual.colour, b.usual.colour).max(10.0 * (first / second).ln().abs())
}

/// The map from the frame of `template` to that of `other`, if its `portrait` shows the same object.
fn frame_map(template: &Template, other: &Template, portrait: &Portrait) -> Option<Affine2> {
    let (pyramid, frame_from_pixel) = (portrait.pyramid(), portrait.frame_from_pixel());
    let zoom = other.stencil.size / template.stencil.size / frame_from_pixel.matrix2.x_axis.x;
    let mut found = Candidate { template: template.clone(), copies: Vec::new(), grown: None, modelled: None };
    found.search_at(Mat2::IDENTITY * zoom, [1.0; 2], false, None, &Survey::new(&pyramid));
    let copy = found.copies.into_iter().find(|copy| copy.likeness >= MIN_LIKENESS)?;
    Some(frame_from_pixel * Affine2::from_mat3(copy.warp.parts().0.0))
}

fn network(members: Members, grown: &GrownSets, watch: &Watch) -> Option<Network> {
    let score = members.iter().map(|member| member.1.score).fold(0.0, f32::max);
    let lattice = members.iter().rev().max_by_key(|member| member.1.instances.len())?.1.lattice.clone();
    let links = members[0].1.grown.and_then(|number| grown.get(&number)).map_or(&[][..], |set| &set.links);
    let (mut instances, mut parts, mut instance_of) = (Vec::new(), Vec::new(), FxHashMap::default());
    let mut gaps = Vec::new();
    for (picture, set) in members {
        gaps.extend(set.gaps.into_iter().map(|gap| Gap { picture, ..gap }));
        for (instance, print) in set.instances {
            instance_of.extend(print.map(|print| (print, instances.len())));
            instances.push(Instance { picture, ..instance });
        }
        parts.extend(set.parts.into_iter().map(|part| (picture, part)));
    }
    let renumbered = |link: &Correspondence| {
        let [head, tail] = link.instances.map(|print| instance_of.get(&print).copied());
        Some(Correspondence { instances: [head?, tail?], ..link.clone() })
    };
    let (links, parts) =
        (links.iter().filter_map(renumbered).collect(), networks(grouped(parts, grown, watch), grown, watch));
    (instances.len() >= 2).then_some(Network { instances, links, parts, lattice, gaps, score })
}
