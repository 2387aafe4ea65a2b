//! Proposals from a model's masks, grouped by average linkage on their features.
//!
//! No one threshold serves both crumpled packs and flavours of one box. So each distance is divided by
//! the spread round its two things, `SPREAD_FLOOR + √(s s′)`, where `s` is a thing's distance to its nearest
//! other. What growing has shown overrules the features: it draws the holders of one print together, and
//! keeps those of different prints apart.

pub mod example;
pub mod lone;
pub mod posing;
pub mod things;

use objnet_linkage::{Edge, Linkage, agglomerate};
use objnet_watch::Watch;
use rayon::prelude::*;

use self::things::Thing;
use crate::candidate::{Candidate, Copy, MAX_OVERLAP, Modelled};
use crate::judge::Chosen;
use crate::judge::price::SURE_STRENGTH;
use crate::survey::Survey;

/// The height, in spreads, at which the tree is cut.
const CUT: f64 = 0.85;
/// In `d`: the spread of exact copies, and the distance beyond which a nearest thing is no copy.
const SPREAD_FLOOR: f32 = 0.25;
const MAX_NEAREST: f32 = 0.4;
/// A set of this many copies is an accident of pattern unless things hold this share of them. That is not
/// asked of one with this closure or grown strength: the model is not shown every copy of a crowd.
const MIN_WITNESSED: usize = 3;
const MIN_SEEN: f32 = 0.4;
const SURE_CLOSURE: f32 = 0.5;
const SURE_GROWTH: f32 = 10.0;
/// What `d` gains if two things overlap, or hold copies of different sets; and the factor on it if they hold one set.
const APART: f32 = 0.3;
const TOGETHER: f32 = 0.6;
/// Growing would have found every copy of a print whose copies agree to this pattern.
const EXACT_PATTERN: f32 = 0.8;
/// A known set is the same as a group if the group's things of this share hold its copies.
const MIN_SHARED: f32 = 0.6;
/// One thing on a grown copy is that copy if it has this share of the area, and several are its units with this.
const MIN_WHOLE: f32 = 0.75;
const MIN_UNITS: f32 = 0.25;

/// The things of one picture, and how they stand to the sets that are known without them.
pub struct Grouping<'a> {
    things: &'a [Thing<'a>],
    known: Vec<&'a Chosen>,
    /// For each thing, the known set and the copy that it holds, if that is just one.
    held: Vec<Option<(usize, usize)>>,
    distances: Vec<Vec<f32>>,
}

/// A candidate for each group of like things. `known` is what the judge chose without them.
pub fn candidates(things: &[Thing], known: &[Chosen], survey: &Survey, watch: &Watch) -> Vec<Candidate> {
    let grouping = Grouping::new(things, known.iter().collect());
    grouping
        .groups(watch)
        .par_iter()
        .filter(|group| !grouping.is_print(group))
        .filter_map(|group| grouping.candidate(group, survey))
        .collect()
}

/// Whether a candidate of another proposer is believed, now that the picture's `things` are known.
pub fn is_borne_out(candidate: &Candidate, things: &[Thing]) -> bool {
    let is_held = |copy: &Copy| things.iter().any(|thing| thing.holds(copy));
    candidate.copies.len() < MIN_WITNESSED
        || candidate.template.closure() > SURE_CLOSURE
        || candidate.grown.as_ref().is_some_and(|grown| grown.strength > SURE_GROWTH)
        || objnet_geometry::share(&candidate.copies, is_held) >= MIN_SEEN
}

impl<'a> Grouping<'a> {
    pub fn new(things: &'a [Thing<'a>], known: Vec<&'a Chosen>) -> Self {
        let held_by = |thing: &Thing| {
            let places = known
                .iter()
                .enumerate()
                .flat_map(|(set, each)| (0..each.set.copies.len()).map(move |copy| (set, copy)));
            let held: Vec<_> =
                places.filter(|&(set, copy)| thing.holds(&known[set].set.copies[copy])).collect();
            held.first().copied().filter(|first| held.iter().filter(|other| other.0 == first.0).count() == 1)
        };
        let held = things.par_iter().map(held_by).collect();
        let mut grouping = Self { things, known, held, distances: Vec::new() };
        let row = |a: usize| (0..things.len()).map(|b| grouping.distance(a, b)).collect();
        grouping.distances = (0..things.len()).into_par_iter().map(row).collect();
        grouping
    }

    fn distance(&self, a: usize, b: usize) -> f32 {
        let distance = self.things[a].distance(&self.things[b]);
        let is_sure =
            |&set: &usize| self.known[set].strength >= SURE_STRENGTH || self.known[set].set.grown.is_some();
        let [ours, theirs] = [a, b].map(|thing| self.held[thing].map(|held| held.0).filter(is_sure));
        let is_exact = |set: usize| {
            self.known[set].set.grown.is_some() && self.known[set].set.template.usual.pattern >= EXACT_PATTERN
        };
        if self.things[a].overlap(&self.things[b]) > MAX_OVERLAP {
            distance + APART
        } else if ours.is_some() && ours == theirs {
            distance * TOGETHER
        } else if (ours.is_some() && theirs.is_some())
            || ours.is_some_and(is_exact)
            || theirs.is_some_and(is_exact)
        {
            distance + APART
        } else {
            distance
        }
    }

    /// The groups, each without overlaps and with its best mask first.
    pub fn groups(&self, watch: &Watch) -> Vec<Vec<usize>> {
        let nearest: Vec<f32> = self.things.par_iter().map(|thing| self.nearest(thing)).collect();
        let edge = |[a, b]: [usize; 2]| {
            let spread = SPREAD_FLOOR + (nearest[a] * nearest[b]).sqrt();
            Edge { items: [a, b], distance: (self.distances[a][b] / spread).into() }
        };
        let edges: Vec<Edge> =
            (0..self.things.len()).flat_map(|a| (0..a).map(move |b| [b, a])).map(edge).collect();
        let tree = agglomerate(self.things.len(), &edges, Linkage::AVERAGE, f64::INFINITY, CUT, watch);
        let groups = tree.cut(CUT).groups().into_iter().map(|group| self.without_overlaps(group));
        groups.filter(|group| group.len() >= 2).collect()
    }

    /// The module's `s`.
    fn nearest(&self, thing: &Thing) -> f32 {
        let others = self
            .things
            .iter()
            .filter(|other| !std::ptr::eq(thing, *other) && thing.overlap(other) <= MAX_OVERLAP);
        others.map(|other| thing.distance(other)).fold(MAX_NEAREST, f32::min)
    }

    fn without_overlaps(&self, mut group: Vec<usize>) -> Vec<usize> {
        group.sort_by(|&a, &b| self.things[b].quality.total_cmp(&self.things[a].quality));
        let mut kept: Vec<usize> = Vec::new();
        for thing in group {
            if kept.iter().all(|&other| self.things[thing].overlap(&self.things[other]) <= MAX_OVERLAP) {
                kept.push(thing);
            }
        }
        kept
    }

    /// Whether the things are only letters, labels or lids on copies that growing found.
    fn is_print(&self, group: &[usize]) -> bool {
        let grown = self
            .known
            .iter()
            .map(|each| &each.set)
            .filter(|set| set.grown.is_some())
            .flat_map(|set| &set.copies);
        let printed_on = |host: &Copy| {
            let things = group.iter().map(|&thing| &self.things[thing]);
            let on: Vec<&Thing> = things.filter(|thing| host.covers(&thing.points) >= MIN_SHARED).collect();
            let covered = on.iter().map(|thing| thing.area).sum::<f32>() / host.area;
            if covered < if on.len() == 1 { MIN_WHOLE } else { MIN_UNITS } { on.len() } else { 0 }
        };
        2 * grown.map(printed_on).sum::<usize>() > group.len()
    }

    /// The mean `d` within `group`.
    fn looseness(&self, group: &[usize]) -> f32 {
        let pairs = group
            .iter()
            .enumerate()
            .flat_map(|(k, &a)| group[..k].iter().map(move |&b| self.distances[a][b]));
        pairs.sum::<f32>() / (group.len() * (group.len() - 1) / 2) as f32
    }

    fn candidate(&self, group: &[usize], survey: &Survey) -> Option<Candidate> {
        let members: Vec<&Thing> = group.iter().map(|&thing| &self.things[thing]).collect();
        let mut candidate = posing::posed(&members, survey)?;
        let share = (members.len() as f32).recip();
        let mean = |k: usize| members.iter().map(|thing| thing.features[k]).sum::<f32>() * share;
        let quality = members.iter().map(|thing| thing.quality).sum::<f32>() * share;
        let features = (0..members[0].features.len()).map(mean).collect();
        let known = self.add_missed(group, &mut candidate);
        candidate.modelled = Some(Modelled { looseness: self.looseness(group), quality, features, known });
        Some(candidate)
    }

    /// Takes in the rest of a known set that the group is: the model was not asked about every copy of a crowd.
    fn add_missed(&self, group: &[usize], candidate: &mut Candidate) -> Option<usize> {
        let mut same = None;
        for (set, known) in self.known.iter().map(|each| &each.set).enumerate() {
            let pairs = group.iter().enumerate().filter_map(|(ours, &thing)| Some((ours, self.held[thing]?)));
            let shared: Vec<_> = pairs.filter(|(_, held)| held.0 == set).collect();
            if shared.len() < 2 || (shared.len() as f32) < MIN_SHARED * group.len() as f32 {
                continue;
            }
            let (ours, (_, theirs)) = shared[0];
            let theirs_from_ours = candidate.frame_map(ours, &known.copies[theirs]);
            let is_missed = |copy: &&Copy| !candidate.copies.iter().any(|other| other.overlaps(copy));
            let missed: Vec<Copy> = known
                .copies
                .iter()
                .filter(is_missed)
                .map(|copy| Copy { print: None, ..copy.in_frame(theirs_from_ours) })
                .collect();
            candidate.copies.extend(missed);
            same = same.or(Some(set));
        }
        same
    }
}
