//! The expansion move: one cluster spreads over its own layer until no target is left.
//!
//! The layer is a lattice of overlapping discs on the head picture, stored only where it has been
//! tried. A supporter offers the targets `k` steps away with a weight of `exp(−d² / 2σ_e²)`.
//! Offers are drawn without replacement, by sorting on their log weight plus Gumbel noise. Failed
//! targets are remembered, so the agenda runs dry: that is the test of convergence.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use glam::Vec3A;
use objnet_geometry::{Cell, Lattice, Region, RegionMatch};
use objnet_watch::Watch;
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg32;
use rustc_hash::FxHashMap;

use crate::{Cluster, GrowthOptions, Match, Views};

/// The farthest target, in lattice steps: enough to cross a flat band or a highlight.
const REACH: u8 = 3;
/// Only a cluster with this many members reaches past adjacent targets; most false seeds do not.
const MIN_MEMBERS_TO_LEAP: usize = 3;
/// A leap has more room to match by chance, so it needs this much grip.
const LEAP_GRIP: f32 = 1.3;
/// Steps for which growth may follow an edge, which matches itself under any shift along it.
const MAX_SLACK: u8 = 2;
/// Adjacent supporters that may each try one target.
const MAX_ADJACENT_TRIES: u8 = 2;
/// The most that light may tint one band against the others; more is another colour.
const MAX_TINT: f32 = 1.35;
/// Agenda keys are fixed-point, with this many steps to one unit of log weight.
const KEY_STEPS: f32 = 1024.0;

/// Where a cluster may go.
pub trait Territory {
    /// Whether a predicted match is worth refining.
    fn allows(&self, _guess: &RegionMatch) -> bool {
        true
    }

    /// Whether a refined match is free for this cluster to take.
    fn claim(&mut self, _found: &Match) -> bool {
        true
    }
}

/// What the layer remembers of a target.
#[derive(Clone, Copy)]
enum Site {
    Closed,
    Failed { steps: u8, tries: u8 },
}

/// A cluster with its expansion layer.
pub struct Expansion<'a> {
    views: Views<'a>,
    lattice: Lattice,
    options: GrowthOptions,
    cluster: Cluster,
    /// For each member, the steps since the last firm match.
    slack: Vec<u8>,
    layer: FxHashMap<Cell, Site>,
    /// Offers as (key, supporter, steps), least key first.
    agenda: BinaryHeap<Reverse<(i32, usize, u8)>>,
    /// The sums of the members' head colours and tail colours.
    light: [Vec3A; 2],
    random: Pcg32,
    proposals: usize,
}

impl<'a> Expansion<'a> {
    /// An empty cluster. Its discs' radius is the lattice's pitch; `stream` keys its randomness.
    pub fn new(views: Views<'a>, lattice: Lattice, options: GrowthOptions, stream: u64) -> Self {
        Self {
            views,
            lattice,
            options,
            cluster: Cluster::of([], options.photometric_weight),
            slack: Vec::new(),
            layer: FxHashMap::default(),
            agenda: BinaryHeap::new(),
            light: [Vec3A::ONE; 2],
            random: Pcg32::seed_from_u64(options.seed ^ stream),
            proposals: 0,
        }
    }

    /// The cluster so far.
    pub fn cluster(&self) -> &Cluster {
        &self.cluster
    }

    /// The cluster, and the number of proposals that it made.
    pub fn finish(self) -> (Cluster, usize) {
        (self.cluster, self.proposals)
    }

    /// Tries the target under a match from outside the cluster; whether that gave a member.
    pub fn plant(&mut self, seed: &RegionMatch, territory: &mut impl Territory) -> bool {
        self.attempt(self.lattice.cell(seed.head.centre), seed, None, 1, territory)
    }

    /// As `plant`, going on to the adjacent targets until one gives a member.
    pub fn plant_near(&mut self, seed: &RegionMatch, territory: &mut impl Territory) -> bool {
        let mut around = Lattice::ring(self.lattice.cell(seed.head.centre), 1);
        self.plant(seed, territory) || around.any(|cell| self.attempt(cell, seed, None, 1, territory))
    }

    /// Expands until no offer is left.
    pub fn converge(&mut self, territory: &mut impl Territory, watch: &Watch) {
        while let Some(Reverse((_, supporter, steps))) = self.agenda.pop() {
            if watch.is_cancelled() {
                return;
            }
            if steps > 1 && self.slack.len() < MIN_MEMBERS_TO_LEAP {
                continue;
            }
            let regions = self.cluster.matches()[supporter].regions;
            for cell in Lattice::ring(self.lattice.cell(regions.head.centre), steps.into()) {
                self.attempt(cell, &regions, Some(supporter), steps, territory);
            }
        }
    }

    fn attempt(
        &mut self,
        cell: Cell,
        from: &RegionMatch,
        supporter: Option<usize>,
        steps: u8,
        territory: &mut impl Territory,
    ) -> bool {
        if !self.count_try(cell, steps) {
            return false;
        }
        let guess = from.propagated(Region::disc(self.lattice.centre(cell), self.lattice.pitch));
        let slack = supporter.map_or(u8::MAX, |supporter| self.slack[supporter] + steps);
        if !territory.allows(&guess) {
            return false;
        }
        let Some(found) = self.refine(guess, steps, slack) else { return false };
        self.layer.insert(cell, Site::Closed);
        if !territory.claim(&found) {
            return false;
        }
        let Some(vertex) = self.cluster.expand(found, supporter) else { return false };
        self.enrol(vertex, &found, slack);
        true
    }

    /// Records a try as failed, unless the target is taken or was tried enough from as near.
    fn count_try(&mut self, cell: Cell, steps: u8) -> bool {
        let site = self.layer.entry(cell).or_insert(Site::Failed { steps: u8::MAX, tries: 0 });
        let tries = match *site {
            Site::Failed { steps: before, .. } if steps < before => 1,
            Site::Failed { tries, .. } if steps == 1 && tries < MAX_ADJACENT_TRIES => tries + 1,
            _ => return false,
        };
        *site = Site::Failed { steps, tries };
        true
    }

    fn refine(&mut self, guess: RegionMatch, steps: u8, slack: u8) -> Option<Match> {
        self.proposals += 1;
        if !self.views.is_plausible(&guess) {
            return None;
        }
        let found = self.views.propose(guess, self.options.min_correlation, self.balance())?;
        let holds = if steps > 1 { found.grip() >= LEAP_GRIP } else { found.is_firm() || slack <= MAX_SLACK };
        holds.then_some(found)
    }

    /// The tail's light over the head's, band by band, with brightness taken out.
    fn balance(&self) -> Vec3A {
        let ratio = self.light[1] / self.light[0];
        (ratio * (3.0 / ratio.element_sum())).clamp(Vec3A::splat(1.0 / MAX_TINT), Vec3A::splat(MAX_TINT))
    }

    /// Lets a new member support others. One that may have slid supports only adjacent targets.
    fn enrol(&mut self, vertex: usize, found: &Match, slack: u8) {
        self.slack.push(if found.is_firm() { 0 } else { slack });
        self.light = [0, 1].map(|side| self.light[side] + found.colours[side]);
        let pitch = self.lattice.pitch;
        let spread =
            self.options.expansion_spread.map_or(0.5 * pitch, |share| share * self.views.head.diagonal());
        for steps in 1..=if found.is_firm() { REACH } else { 1 } {
            let distance = f32::from(steps + self.slack[vertex]) * pitch;
            let gumbel = -(-self.random.random::<f32>().ln()).ln();
            let key = 0.5 * (distance / spread).powi(2) - gumbel;
            self.agenda.push(Reverse(((key * KEY_STEPS) as i32, vertex, steps)));
        }
    }
}
