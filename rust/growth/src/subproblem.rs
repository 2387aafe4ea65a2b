//! The sub-problems: one for each picture and one for each pair, all in parallel.
//!
//! Within a sub-problem, seeds go in waves. Every seed of a wave is grown against the same frozen
//! state, on any thread; the clusters are then committed in order. So one picture uses every core,
//! and the result does not depend on how many there are.

use std::ops::RangeInclusive;

use objnet_geometry::{Lattice, RegionMatch, quantile};
use objnet_imaging::{PATCH_RADIUS, Pyramid};
use objnet_watch::Watch;
use rayon::prelude::*;

use crate::grouping::promising;
use crate::seeds::find_seeds;
use crate::state::{Newcomer, Placed, State};
use crate::{Expansion, Features, Grown, GrowthOptions, Match, Seed, Solution, Territory, Views};

/// Seeds that are refined together: enough to share out, few enough to profit from earlier ones.
const SEEDS_PER_BATCH: usize = 384;
/// Where close seeds are fewer than this, looser ones make up the number: round and crumpled
/// things have no others, and so few cost little.
const MIN_SEEDS: usize = 300;
/// How many clusters grow against one frozen state.
const CLUSTERS_PER_WAVE: RangeInclusive<usize> = 4..=32;
/// Waves narrow to about this many proposals: large clusters leave most of their wave needless.
const PROPOSALS_PER_WAVE: usize = 4000;
/// No further batch is begun past this many: only a texture, which matches at every shift, has more.
const PROPOSALS_PER_PIXEL: f32 = 0.08;
/// A seed's own regions correlate this much less than the gate asks: they may overhang the object.
const SEED_LENIENCE: f32 = 0.05;
/// Two seeds probably grow into one cluster if one predicts the other to this share of their distance.
const KINSHIP: f32 = 0.25;
/// A seed's lattice has at least this many pitches along its picture's diagonal,
const PITCHES_PER_DIAGONAL: f32 = 150.0;
/// and this many in the seed's radius.
const SEED_RADII_PER_PITCH: f32 = 1.5;
/// The ratio between one lattice's pitch and the next.
const COARSENING: f32 = 1.5;
/// A coarse cluster with fewer members than this is too rough to judge.
const MIN_COARSE_MEMBERS: usize = 120;

/// A picture, prepared.
#[derive(Clone, Copy)]
pub struct Picture<'a> {
    /// Its pixels.
    pub pyramid: &'a Pyramid,
    /// Its interest regions.
    pub features: &'a Features,
    /// A hash of its content, which keys its random streams.
    pub key: u64,
}

/// Solves the sub-problem of each pair in `pairs`; a pair may name one picture twice.
pub fn grow(
    pictures: &[Picture],
    pairs: &[[usize; 2]],
    options: GrowthOptions,
    watch: &Watch,
) -> Vec<Solution> {
    let solve = |&numbers: &[usize; 2]| {
        let pair = numbers.map(|number| pictures[number]);
        let seed = options.seed ^ pair[0].key ^ pair[1].key.rotate_left(1);
        let sides = [0, usize::from(numbers[0] != numbers[1])];
        SubProblem { pair, numbers, sides, options: GrowthOptions { seed, ..options }, watch }.solve()
    };
    pairs.par_iter().with_max_len(1).map(solve).collect()
}

/// A seed, turned so that its head is the smaller region: there the lattice resolves both sides.
#[derive(Clone, Copy)]
struct Start {
    sides: [usize; 2],
    regions: RegionMatch,
    lattice: Lattice,
    stream: u64,
}

impl Start {
    fn is_kin(&self, other: &Self) -> bool {
        let predicts = |theirs: RegionMatch| {
            let reach = self.regions.tail.centre.distance(theirs.tail.centre) + self.regions.tail.radius();
            self.regions.carry(theirs.head.centre).distance(theirs.tail.centre) <= KINSHIP * reach
                && self.regions.twist(&theirs) <= 2.0 * KINSHIP
        };
        (self.sides[0] == other.sides[0] && predicts(other.regions))
            || (self.sides[0] == other.sides[1] && predicts(other.regions.reversed()))
    }
}

/// Leaves to other clusters the matches that they hold, and notes them for the contest.
struct Rivals<'a> {
    state: &'a State,
    side: usize,
    contested: Vec<Match>,
}

impl Territory for Rivals<'_> {
    fn claim(&mut self, found: &Match) -> bool {
        let held = self.state.twin(self.side, &found.regions).is_some();
        self.contested.extend(held.then_some(*found));
        !held
    }
}

struct SubProblem<'a> {
    pair: [Picture<'a>; 2],
    numbers: [usize; 2],
    /// `[0, 0]` within a picture, and `[0, 1]` across two.
    sides: [usize; 2],
    options: GrowthOptions,
    watch: &'a Watch,
}

impl SubProblem<'_> {
    fn solve(&self) -> Solution {
        let seeds = find_seeds(self.pair[0].features, self.pair[1].features, self.options.search, self.watch);
        let starts = self.starts(&seeds);
        self.watch.plan(starts.len());
        let (mut state, mut width) = (State::new(self.options), *CLUSTERS_PER_WAVE.start());
        let pixels = self.pair[0].pyramid.visible_area().max(self.pair[1].pyramid.visible_area());
        let (mut spent, budget) = (0, (PROPOSALS_PER_PIXEL * pixels) as usize);
        let batch_size = if self.options.cluster_seeds { usize::MAX } else { SEEDS_PER_BATCH };
        for batch in starts.chunks(batch_size).take_while(|_| !self.watch.is_cancelled()) {
            if spent > budget {
                break;
            }
            let fresh = batch.par_iter().filter(|start| is_needed(&state, start));
            let mut waiting = self.choose(fresh.filter_map(|start| self.settle(start)).collect());
            while !waiting.is_empty() && !self.watch.is_cancelled() {
                let wave = next_wave(&mut waiting, width, &state);
                let newcomers: Vec<_> =
                    wave.par_iter().with_max_len(1).map(|start| self.expand(start, &state)).collect();
                spent += newcomers.iter().map(|each| each.proposals).sum::<usize>();
                width = next_width(width, &newcomers);
                newcomers.into_iter().for_each(|newcomer| state.commit(newcomer));
            }
            self.watch.advance(batch.len());
        }
        let grown = |Placed { sides, cluster }| Grown {
            pictures: sides.map(|side| self.numbers[side]),
            matches: cluster.measured(),
            energy: cluster.energy(),
        };
        Solution { pictures: self.numbers, seeds, clusters: state.into_clusters().map(grown).collect() }
    }

    /// Coarse lattices first, as they are cheap. Then short shifts, so that a row is linked
    /// neighbour to neighbour before its places saturate. Then the closest descriptors.
    fn starts(&self, seeds: &[Seed]) -> Vec<Start> {
        let rank = |seed: &Seed, start: &Start| {
            let shift = seed.regions.head.centre.distance(seed.regions.tail.centre);
            let octave = if self.sides[1] == 0 { (shift as u32).max(1).ilog2() } else { 0 };
            (std::cmp::Reverse(start.lattice.pitch as u32), octave, seed.distance.to_bits())
        };
        let reserve = quantile(seeds.iter().map(|seed| seed.distance), MIN_SEEDS as f32 / seeds.len() as f32);
        let limit = self.options.seed_distance.max(reserve.unwrap_or(0.0));
        let starts = seeds
            .iter()
            .zip(0..)
            .filter(|(seed, _)| seed.distance <= limit)
            .map(|(seed, stream)| (seed, self.start(seed, stream)));
        let mut ranked: Vec<_> = starts.map(|(seed, start)| (rank(seed, &start), start)).collect();
        ranked.sort_by_key(|entry| entry.0);
        ranked.into_iter().map(|entry| entry.1).collect()
    }

    fn start(&self, seed: &Seed, stream: u64) -> Start {
        let (sides, regions) = if seed.regions.zoom() >= 1.0 {
            (self.sides, seed.regions)
        } else {
            ([self.sides[1], self.sides[0]], seed.regions.reversed())
        };
        let radius = regions.head.radius();
        let for_picture = self.pair[sides[0]].pyramid.diagonal() / PITCHES_PER_DIAGONAL;
        let finest = for_picture.min(radius / SEED_RADII_PER_PITCH);
        let pitch = std::iter::successors(Some(PATCH_RADIUS), |pitch| Some((pitch * COARSENING).round()))
            .take_while(|&pitch| pitch <= finest)
            .last();
        let lattice = Lattice { pitch: pitch.unwrap_or(PATCH_RADIUS) };
        let enlarged = (PATCH_RADIUS / radius).max(1.0);
        let regions =
            RegionMatch { head: regions.head.scaled(enlarged), tail: regions.tail.scaled(enlarged) };
        Start { sides, regions, lattice, stream }
    }

    fn views(&self, start: &Start) -> Views<'_> {
        Views { head: self.pair[start.sides[0]].pyramid, tail: self.pair[start.sides[1]].pyramid }
    }

    fn settle(&self, start: &Start) -> Option<(Start, f32)> {
        (!self.watch.is_cancelled()).then_some(())?;
        let views = self.views(start);
        let (regions, ncc) = views.is_plausible(&start.regions).then(|| views.settle(start.regions))??;
        (ncc >= self.options.min_correlation - SEED_LENIENCE).then_some((Start { regions, ..*start }, ncc))
    }

    /// Those of the settled seeds, given with their NCC, that are to be grown.
    fn choose(&self, settled: Vec<(Start, f32)>) -> Vec<Start> {
        if !self.options.cluster_seeds {
            return settled.into_iter().map(|entry| entry.0).collect();
        }
        let as_given =
            |start: &Start| if start.sides[0] == 0 { start.regions } else { start.regions.reversed() };
        let seeds: Vec<_> = settled.iter().map(|(start, ncc)| (as_given(start), *ncc)).collect();
        let chosen = promising(&seeds, self.pair[1].pyramid.diagonal(), self.sides[1] == 0, self.watch);
        chosen.into_iter().map(|number| settled[number].0).collect()
    }

    /// A large object is grown on the seed's coarse lattice, and a small one again on finer ones.
    fn expand(&self, start: &Start, state: &State) -> Newcomer {
        let newcomer = self.expand_once(start, state);
        let reached = newcomer.placed.cluster.matches().len() + newcomer.contested.len();
        if reached >= MIN_COARSE_MEMBERS || start.lattice.pitch <= PATCH_RADIUS || reached == 0 {
            return newcomer;
        }
        let shrink = (reached as f32 / (2 * MIN_COARSE_MEMBERS) as f32).sqrt().max(0.5);
        self.expand(
            &Start {
                lattice: Lattice { pitch: (start.lattice.pitch * shrink).floor().max(PATCH_RADIUS) },
                ..*start
            },
            state,
        )
    }

    fn expand_once(&self, start: &Start, state: &State) -> Newcomer {
        let mut rivals = Rivals { state, side: start.sides[0], contested: Vec::new() };
        let mut expansion = Expansion::new(self.views(start), start.lattice, self.options, start.stream);
        expansion.plant_near(&start.regions, &mut rivals);
        expansion.converge(&mut rivals, self.watch);
        let (cluster, proposals) = expansion.finish();
        Newcomer { placed: Placed { sides: start.sides, cluster }, contested: rivals.contested, proposals }
    }
}

/// Whether no cluster explains the seed yet, and one of its ends still lacks links.
fn is_needed(state: &State, Start { sides, regions, .. }: &Start) -> bool {
    state.twin(sides[0], regions).is_none()
        && !(state.is_saturated(sides[0], regions.head.centre)
            && state.is_saturated(sides[1], regions.tail.centre))
}

fn next_width(width: usize, last: &[Newcomer]) -> usize {
    let proposals: usize = last.iter().map(|newcomer| newcomer.proposals).sum();
    let fitting = PROPOSALS_PER_WAVE * last.len().max(1) / proposals.max(1);
    fitting.min(2 * width).clamp(*CLUSTERS_PER_WAVE.start(), *CLUSTERS_PER_WAVE.end())
}

/// Takes from `waiting` the next seeds that would not grow into one another, and drops the
/// needless ones on the way.
fn next_wave(waiting: &mut Vec<Start>, width: usize, state: &State) -> Vec<Start> {
    let mut wave: Vec<Start> = Vec::new();
    waiting.retain(|start| {
        let waits = wave.len() == width || wave.iter().any(|chosen| chosen.is_kin(start));
        wave.extend((!waits && is_needed(state, start)).then_some(*start));
        waits
    });
    wave
}
