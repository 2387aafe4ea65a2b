//! Agglomerative correspondence clustering, with no dense matrix.
//!
//! Matches that agree with none of their nearest neighbours are dropped. Where the rest are dense,
//! one stands for the others close by. Those are merged under the linkage, on the distances that
//! are short enough to matter. `docs/clustering.md` says where each step can change the answer.

use std::cmp::Reverse;

use objnet_watch::Watch;
use rayon::prelude::*;
use rustc_hash::FxHashSet;

use crate::conflicts::Taken;
use crate::neighbours::{JointIndex, place};
use crate::{Correspondence, Edge, Forest, Linkage, agglomerate, frames};

/// The nearest matches that are asked for a frame, and for agreement.
const NEIGHBOURS: usize = 12;
/// Frames are estimated from one match in each cell of this many pixels: closer ones show only noise.
const FRAME_CELL: f32 = 8.0;
/// Distances are capped at this many thresholds, and those at the cap are not stored.
const FAR: f32 = 3.0;
/// Up to this many agreeing matches, every pair is measured.
const MAX_EXACT: usize = 400;
/// With more, one match stands in for the others that lie within this many thresholds of it, and whose
/// distance to it is at most this many thresholds.
const STAND_IN_RADIUS: f32 = 2.5;
const STAND_IN_DISTANCE: f32 = 0.5;
/// Each stand-in is then measured only against this many of the nearest others.
const MAX_PARTNERS: usize = 96;
/// Clusters that those partners leave in touch are then compared on this many matches of each.
const SAMPLE: usize = 64;
/// Within one picture, a match shorter than this many pixels is the identity.
const MIN_SHIFT: f32 = 5.0;

/// How to cluster. The defaults are in Python's `cluster_matches`.
#[derive(Clone, Copy, Debug)]
pub struct ClusterOptions {
    /// How far apart two clusters are.
    pub linkage: Linkage,
    /// Merging stops beyond this many pixels.
    pub threshold: f32,
    /// Clusters with fewer matches are outliers.
    pub min_size: usize,
    /// Whether a point may be in only one cluster; within a cluster it never has two partners.
    pub one_to_one: bool,
    /// Whether both ends lie in one picture, so that a match and its reverse are one.
    pub same_picture: bool,
}

/// The cluster of each match, the largest being 0; `None` for an outlier.
pub fn cluster_matches(
    given: &[Correspondence],
    options: ClusterOptions,
    watch: &Watch,
) -> Vec<Option<usize>> {
    let mut matches = given.to_vec();
    if options.same_picture {
        matches.extend(given.iter().map(Correspondence::reversed));
    }
    let mut forest = Forest::new(matches.len());
    let distinct = distinct(&matches, options, &mut forest);
    let closeness = measure(&mut matches, &distinct, watch);
    let mut agreeing: Vec<usize> =
        distinct.into_iter().filter(|&k| closeness[k] <= options.threshold).collect();
    agreeing.sort_by(|&a, &b| closeness[a].total_cmp(&closeness[b]));
    let standing = stand_ins(&matches, &agreeing, options.threshold, &mut forest);
    let far = FAR * options.threshold;
    let edges = edges(&standing.iter().map(|&k| matches[k]).collect::<Vec<_>>(), far, watch);
    let tree =
        agglomerate(standing.len(), &edges, options.linkage, far.into(), options.threshold.into(), watch);
    let clusters = tree.cut(f64::INFINITY);
    let groups: Vec<Vec<usize>> =
        clusters.groups().iter().map(|group| group.iter().map(|&k| standing[k]).collect()).collect();
    for group in &groups {
        group.iter().for_each(|&member| forest.join(group[0], member));
    }
    if standing.len() > MAX_EXACT {
        for [a, b] in in_touch(&edges, &clusters.labels(), options.threshold) {
            if sampled_linkage(&matches, [&groups[a], &groups[b]], options) <= options.threshold.into() {
                forest.join(groups[a][0], groups[b][0]);
            }
        }
    }
    if options.same_picture {
        for number in 0..given.len() {
            forest.join(number, number + given.len());
        }
    }
    label(given, forest, &closeness, options)
}

/// One of each set of exact duplicates, which are joined in `forest`; no identity match.
fn distinct(matches: &[Correspondence], options: ClusterOptions, forest: &mut Forest) -> Vec<usize> {
    let key = |k: usize| {
        (
            place(&matches[k]).map(f32::to_bits),
            matches[k].maps.map(|m| m[0].to_cols_array().map(f32::to_bits)),
        )
    };
    let moves = |&k: &usize| {
        !options.same_picture || matches[k].points[0].distance(matches[k].points[1]) >= MIN_SHIFT
    };
    let mut order: Vec<usize> = (0..matches.len()).filter(moves).collect();
    order.sort_by_cached_key(|&k| key(k));
    let first = |run: &[usize]| {
        run.iter().for_each(|&k| forest.join(run[0], k));
        run[0]
    };
    order.chunk_by(|&a, &b| key(a) == key(b)).map(first).collect()
}

/// Estimates the missing maps, and returns each match's distance to its closest neighbour.
fn measure(matches: &mut [Correspondence], members: &[usize], watch: &Watch) -> Vec<f32> {
    let index = JointIndex::new(matches, members.iter().copied());
    let mut cells = FxHashSet::default();
    let is_first_in_cell = |&k: &usize| {
        matches[k].maps.is_none() && cells.insert(place(&matches[k]).map(|x| (x / FRAME_CELL).floor() as i32))
    };
    let spread = JointIndex::new(matches, members.iter().copied().filter(is_first_in_cell));
    let survey = |&k: &usize| {
        let others = index.nearest(&matches[k]).filter(|&other| other != k);
        let near: Vec<usize> = others.take(if watch.is_cancelled() { 0 } else { NEIGHBOURS }).collect();
        let around = || spread.nearest(&matches[k]).filter(|&other| other != k).take(near.len());
        (matches[k].maps.or_else(|| frames::estimate(&matches[k], around().map(|n| &matches[n]))), near)
    };
    let surveys: Vec<_> = members.par_iter().map(survey).collect();
    members.iter().zip(&surveys).for_each(|(&k, survey)| matches[k].maps = survey.0);
    let mut closeness = vec![f32::INFINITY; matches.len()];
    for (&k, (_, near)) in members.iter().zip(&surveys) {
        closeness[k] =
            near.iter().map(|&other| matches[k].distance(&matches[other])).fold(f32::INFINITY, f32::min);
    }
    closeness
}

/// Those of `members` that stand for themselves; each of the others is joined to an earlier one.
fn stand_ins(
    matches: &[Correspondence],
    members: &[usize],
    threshold: f32,
    forest: &mut Forest,
) -> Vec<usize> {
    if members.len() <= MAX_EXACT {
        return members.to_vec();
    }
    let index = JointIndex::new(matches, members.iter().copied());
    let mut placed = vec![false; matches.len()];
    let mut standing = Vec::new();
    for &k in members {
        if placed[k] {
            continue;
        }
        placed[k] = true;
        standing.push(k);
        for other in index.within(&matches[k], STAND_IN_RADIUS * threshold) {
            if !placed[other] && matches[k].distance(&matches[other]) <= STAND_IN_DISTANCE * threshold {
                placed[other] = true;
                forest.join(k, other);
            }
        }
    }
    standing
}

fn edges(matches: &[Correspondence], far: f32, watch: &Watch) -> Vec<Edge> {
    let index = (matches.len() > MAX_EXACT).then(|| JointIndex::new(matches, 0..matches.len()));
    let from = |k: usize| {
        let partners: Vec<usize> = match &index {
            _ if watch.is_cancelled() => Vec::new(),
            Some(index) => index.nearest(&matches[k]).take(MAX_PARTNERS).collect(),
            None => (0..k).collect(),
        };
        partners.into_iter().filter_map(move |other| {
            let items = [k.min(other), k.max(other)];
            let distance = matches[k].distance(&matches[other]);
            (other != k && distance < far).then_some(Edge { items, distance: distance.into() })
        })
    };
    let mut edges: Vec<Edge> = (0..matches.len()).into_par_iter().flat_map_iter(from).collect();
    edges.sort_unstable_by_key(|edge| edge.items);
    edges.dedup_by_key(|edge| edge.items);
    edges
}

/// The pairs of clusters between which some distance is within the threshold.
fn in_touch(edges: &[Edge], labels: &[usize], threshold: f32) -> FxHashSet<[usize; 2]> {
    edges
        .iter()
        .filter(|edge| edge.distance <= threshold.into())
        .map(|edge| edge.items.map(|item| labels[item]))
        .filter(|[a, b]| a != b)
        .map(|[a, b]| [a.min(b), a.max(b)])
        .collect()
}

/// The linkage of two clusters on a sample of each. Large ones have too few partners to show it.
fn sampled_linkage(matches: &[Correspondence], groups: [&[usize]; 2], options: ClusterOptions) -> f64 {
    let far = FAR * options.threshold;
    let [ours, theirs] = groups.map(|group| group.iter().step_by(group.len().div_ceil(SAMPLE)));
    let mut distances: Vec<f64> = ours
        .flat_map(|&a| theirs.clone().map(move |&b| matches[a].distance(&matches[b]).min(far).into()))
        .collect();
    distances.sort_by(f64::total_cmp);
    options.linkage.height(&distances, distances.len(), far.into())
}

/// Numbers the clusters that are still large enough once their conflicts are dropped.
fn label(
    matches: &[Correspondence],
    forest: Forest,
    closeness: &[f32],
    options: ClusterOptions,
) -> Vec<Option<usize>> {
    let mut groups = forest.groups();
    groups.iter_mut().for_each(|group| group.retain(|&k| k < matches.len()));
    groups.retain(|group| {
        group.len() >= options.min_size && group.iter().any(|&k| closeness[k] <= options.threshold)
    });
    groups.sort_by_key(|group| Reverse(group.len()));
    let mut taken = Taken::new();
    for group in &mut groups {
        if !options.one_to_one {
            taken = Taken::new();
        }
        group.sort_by(|&a, &b| closeness[a].total_cmp(&closeness[b]));
        group.retain(|&k| taken.admit(k, matches));
    }
    groups.retain(|group| group.len() >= options.min_size);
    groups.sort_by_key(|group| Reverse(group.len()));
    let mut labels = vec![None; matches.len()];
    for (label, group) in groups.iter().enumerate() {
        group.iter().for_each(|&k| labels[k] = Some(label));
    }
    labels
}
