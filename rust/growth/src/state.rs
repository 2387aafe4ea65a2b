//! The clusters of one sub-problem, and the moves between them: birth, merge and contest.

use glam::Vec2;
use objnet_geometry::RegionMatch;
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg32;

use crate::gap::Summary;
use crate::registry::{Entry, Registry};
use crate::{Cluster, GrowthOptions, Match, merge};

/// Equal discs overlap by half when their centres lie this many radii apart.
const HALF_OVERLAP: f32 = 0.81;
/// Identical matches put a point within this many tail radii of each other.
const IDENTICAL_SLIP: f32 = 0.45;
/// They also turn and stretch alike, to within a detector's error; see `RegionMatch::twist`.
const IDENTICAL_TWIST: f32 = 0.6;
/// Fewer matches than this make no triangle, and are no cluster.
const MIN_MEMBERS: usize = 3;
/// A place needs no more seeds once this many clusters cover it. Of the k(k−1)/2 pairs among
/// k copies, a connected few determine the rest; this keeps the cost linear in k.
const ENOUGH_CLUSTERS: usize = 3;
/// Or once this many pass close by, as the ragged clusters of a texture do.
const ENOUGH_NEARBY: usize = 6;
/// A cluster counts toward that from this many members on: more than chance gives.
const SUBSTANTIAL_MEMBERS: usize = 12;

/// A cluster, and the sides of the sub-problem on which its heads and tails lie.
pub(crate) struct Placed {
    pub sides: [usize; 2],
    pub cluster: Cluster,
}

/// A converged cluster that waits to join the state.
pub(crate) struct Newcomer {
    pub placed: Placed,
    /// Matches that it reached, but that another cluster held.
    pub contested: Vec<Match>,
    /// The expansions that it proposed.
    pub proposals: usize,
}

/// The paper's θ.
pub(crate) struct State {
    /// `None` once merged into another.
    clusters: Vec<Option<Placed>>,
    /// The number and the latest summary of each substantial cluster.
    summaries: Vec<(usize, Summary)>,
    registry: Registry,
    options: GrowthOptions,
    random: Pcg32,
}

impl State {
    pub fn new(options: GrowthOptions) -> Self {
        let random = Pcg32::seed_from_u64(options.seed);
        Self { clusters: Vec::new(), summaries: Vec::new(), registry: Registry::new(), options, random }
    }

    pub fn into_clusters(self) -> impl Iterator<Item = Placed> {
        self.clusters.into_iter().flatten().filter(|placed| placed.cluster.matches().len() >= MIN_MEMBERS)
    }

    /// The accepted match, if any, that is identical to `regions`, whose head lies on `side`.
    pub fn twin(&self, side: usize, regions: &RegionMatch) -> Option<Entry> {
        let is_twin = |entry: &&Entry| {
            let held = &entry.regions;
            held.carry(regions.head.centre).distance(regions.tail.centre)
                <= IDENTICAL_SLIP * held.tail.radius()
                && held.twist(regions) <= IDENTICAL_TWIST
                && self.vertex_of(entry).is_some()
        };
        self.registry.covering(side, regions.head.centre, HALF_OVERLAP).find(is_twin).copied()
    }

    /// Whether enough clusters cover `point` already.
    pub fn is_saturated(&self, side: usize, point: Vec2) -> bool {
        let substantial = |&number: &usize| self.members(number).len() >= SUBSTANTIAL_MEMBERS;
        let count = |reach: f32| {
            let mut clusters: Vec<_> = self
                .registry
                .covering(side, point, reach)
                .map(|entry| entry.cluster)
                .filter(substantial)
                .collect();
            clusters.sort_unstable();
            clusters.dedup();
            clusters.len()
        };
        let nearby = count(f32::INFINITY);
        nearby >= ENOUGH_NEARBY || (nearby >= ENOUGH_CLUSTERS && count(1.0) >= ENOUGH_CLUSTERS)
    }

    /// Admits a newcomer, then lets it merge with its rivals or win matches from them.
    pub fn commit(&mut self, Newcomer { mut placed, mut contested, proposals }: Newcomer) {
        // Clusters committed since it grew may hold some of its matches.
        let members = placed.cluster.matches();
        let taken: Vec<_> = (0..members.len())
            .filter(|&k| self.twin(placed.sides[0], &members[k].regions).is_some())
            .collect();
        if members.len() - taken.len() < MIN_MEMBERS {
            return;
        }
        contested.extend(taken.into_iter().rev().map(|vertex| placed.cluster.swap_remove(vertex)));
        if placed.cluster.energy() >= 0.0 {
            return;
        }
        let sides = placed.sides;
        let number = self.add(placed);
        let budget = proposals as f32 * (1.0 - self.options.expansion_share) / self.options.expansion_share;
        let (number, flipped) = self.merge_with_rivals(number, sides[0], &contested, budget.ceil() as usize);
        for wanted in contested {
            self.contest(number, if flipped { wanted.reversed() } else { wanted });
        }
        self.merge_with_kin(number);
    }

    /// Proposes a merge with each cluster that agrees with this one in geometry, near or not.
    fn merge_with_kin(&mut self, mut number: usize) {
        if self.members(number).len() < SUBSTANTIAL_MEMBERS {
            return;
        }
        let mut ours = Summary::of(self.members(number));
        for (other, theirs) in self.summaries.clone() {
            let (Some(own), Some(kin)) = (&self.clusters[number], &self.clusters[other]) else { continue };
            let is_along = own.sides == kin.sides && ours.agrees_with(&theirs);
            let is_opposed = own.sides[0] == kin.sides[1] && ours.agrees_with(&theirs.reversed());
            // Neighbours on a shelf share a shift by design; no other pose is shared by chance.
            let is_shelved = own.sides[0] == own.sides[1] && ours.is_shift();
            if other == number || is_shelved || !(is_along || is_opposed) {
                continue;
            }
            let is_larger = self.members(number).len() >= self.members(other).len();
            let [host, guest] = if is_larger { [number, other] } else { [other, number] };
            if self.propose_merge(host, guest, !is_along) {
                (number, ours) = (host, Summary::of(self.members(host)));
            }
        }
        self.summaries.retain(|&(other, _)| other != number && self.clusters[other].is_some());
        self.summaries.push((number, ours));
    }

    /// Returns the cluster that holds the newcomer's matches afterwards, and whether reversed.
    fn merge_with_rivals(
        &mut self,
        mut number: usize,
        side: usize,
        contested: &[Match],
        budget: usize,
    ) -> (usize, bool) {
        let mut tried = Vec::new();
        let mut flipped = false;
        for wanted in contested {
            let Some(rival) = self.twin(side, &wanted.regions) else { continue };
            if rival.cluster == number || tried.contains(&rival.cluster) || tried.len() >= budget {
                continue;
            }
            tried.push(rival.cluster);
            let opposed = rival.reversed != flipped;
            if self.members(number).len() >= self.members(rival.cluster).len() {
                self.propose_merge(number, rival.cluster, opposed);
            } else if self.propose_merge(rival.cluster, number, opposed) {
                (number, flipped) = (rival.cluster, rival.reversed);
            }
        }
        (number, flipped)
    }

    fn propose_merge(&mut self, host_number: usize, guest_number: usize, opposed: bool) -> bool {
        let Ok([Some(host), Some(guest)]) = self.clusters.get_disjoint_mut([host_number, guest_number])
        else {
            return false;
        };
        let guests: Vec<_> =
            guest.cluster.matches().iter().map(|m| if opposed { m.reversed() } else { *m }).collect();
        let residents = host.cluster.matches().len();
        let spread = self.options.merge_spread;
        let draw = self.random.random();
        let Some(split) = merge(&mut host.cluster, &guests, guest.cluster.energy(), spread, draw) else {
            return false;
        };
        let sides = host.sides;
        for member in &host.cluster.matches()[residents..] {
            self.registry.insert(host_number, sides, member.regions);
        }
        self.clusters[guest_number] = None;
        self.add(Placed { sides, cluster: split });
        true
    }

    /// An expansion joined with the contraction of the identical match in another cluster.
    fn contest(&mut self, number: usize, wanted: Match) -> Option<()> {
        let sides = self.clusters[number].as_ref()?.sides;
        let twin = self.twin(sides[0], &wanted.regions)?;
        let held = self.vertex_of(&twin)?;
        let [challenger, holder] = self.clusters.get_disjoint_mut([number, twin.cluster]).ok()?;
        let (challenger, holder) = (&mut challenger.as_mut()?.cluster, &mut holder.as_mut()?.cluster);
        let before = challenger.energy() + holder.energy();
        let won = challenger.insert(wanted, None)?;
        let lost = holder.swap_remove(held);
        let change = challenger.energy() + holder.energy() - before;
        if change < 0.0 {
            self.registry.insert(number, sides, wanted.regions);
        } else {
            challenger.swap_remove(won);
            holder.insert(lost, None);
        }
        Some(())
    }

    fn add(&mut self, placed: Placed) -> usize {
        let number = self.clusters.len();
        for member in placed.cluster.matches() {
            self.registry.insert(number, placed.sides, member.regions);
        }
        self.clusters.push(Some(placed));
        number
    }

    fn members(&self, number: usize) -> &[Match] {
        self.clusters[number].as_ref().map_or(&[], |placed| placed.cluster.matches())
    }

    fn vertex_of(&self, entry: &Entry) -> Option<usize> {
        self.clusters[entry.cluster].as_ref()?.cluster.vertex_at(entry.held_at())
    }
}

#[cfg(test)]
mod tests {
    use objnet_geometry::Region;

    use super::*;

    const OPTIONS: GrowthOptions = GrowthOptions {
        search: objnet_imaging::SearchOptions { partners: 1, max_distance: 0.4, mirrored: false },
        seed_distance: 0.4,
        cluster_seeds: false,
        expansion_share: 0.9,
        photometric_weight: 2.0,
        expansion_spread: None,
        merge_spread: 0.2,
        min_correlation: 0.7,
        seed: 0,
    };

    /// A block of matches 8 px apart, in `columns`, that are all shifted alike.
    fn block(columns: std::ops::Range<i32>, shift: f32, dissimilarity: f32) -> Newcomer {
        let member = |x: i32, y: i32| {
            let head = Region::disc(Vec2::new(x as f32, y as f32) * 8.0, 8.0);
            let tail = Region { centre: head.centre + Vec2::new(shift, 300.0), ..head };
            Match::unmeasured(RegionMatch { head, tail }, dissimilarity)
        };
        let cluster = Cluster::of(columns.flat_map(|x| (0..10).map(move |y| member(x, y))), 2.0);
        Newcomer { placed: Placed { sides: [0, 1], cluster }, contested: Vec::new(), proposals: 0 }
    }

    fn sizes(newcomers: [Newcomer; 2]) -> Vec<usize> {
        let mut state = State::new(OPTIONS);
        newcomers.into_iter().for_each(|newcomer| state.commit(newcomer));
        state.into_clusters().map(|placed| placed.cluster.matches().len()).collect()
    }

    #[test]
    fn pieces_either_side_of_a_gap_merge_only_if_they_agree() {
        assert_eq!(sizes([block(0..10, 0.0, 0.0), block(14..20, 0.0, 0.0)]), [160]);
        assert_eq!(sizes([block(0..10, 0.0, 0.0), block(14..20, 9.0, 0.0)]), [100, 60]);
    }

    #[test]
    fn a_contest_goes_to_the_better_match() {
        for (dissimilarity, expected) in [(0.0, true), (0.9, false)] {
            let mut state = State::new(OPTIONS);
            state.add(block(0..10, 0.0, 0.7).placed);
            let challenger = state.add(block(10..16, 0.0, 0.0).placed);
            for &wanted in block(9..10, 0.0, dissimilarity).placed.cluster.matches() {
                state.contest(challenger, wanted);
            }
            assert_eq!(state.members(challenger).len() > 65, expected);
            assert_eq!(state.members(0).len() + state.members(challenger).len(), 160);
        }
    }
}
