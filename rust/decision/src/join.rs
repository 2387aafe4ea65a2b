//! Joining the sets of single pictures into networks. This needs no pixels.
//!
//! Sets that were grown as one are one. Growing cannot speak for a set with no print, nor between two photos of one
//! scene, which match as a whole; such a set joins the network with the likest vector.
//! A network takes at most one set from each picture.

use std::collections::BTreeMap;

use objnet_hypotheses::{Correspondence, distance};
use objnet_watch::Watch;
use rustc_hash::FxHashMap;

use crate::verdict::LocalSet;
use crate::{Gap, Instance, Network, Rejection, Verdict};

/// Two sets' mean vectors are of one object within this distance: half of that at which two things are as likely
/// copies as not.
const SAME_KIND: f32 = 0.1;

/// The links of every grown set of a run, by its number.
type GrownLinks = BTreeMap<u64, Vec<Correspondence>>;
/// Sets, each after the number of its picture.
type Members = Vec<(usize, LocalSet)>;

struct Joiner<'a> {
    grown: &'a GrownLinks,
    scenes: &'a [[usize; 2]],
    watch: &'a Watch,
}

/// The networks and the hypotheses that lost, best first. There is a verdict for each picture, and
/// `scenes` are the pairs of pictures that show one scene.
pub fn join(
    verdicts: Vec<Verdict>,
    grown: &GrownLinks,
    scenes: &[[usize; 2]],
    watch: &Watch,
) -> (Vec<Network>, Vec<Rejection>) {
    let (mut sets, mut rejected) = (Vec::new(), Vec::new());
    for (picture, verdict) in verdicts.into_iter().enumerate() {
        sets.extend(verdict.sets.into_iter().map(|set| (picture, set)));
        rejected.extend(verdict.rejected.into_iter().map(|each| Rejection { picture, ..each }));
    }
    rejected.sort_by(|a, b| b.score.total_cmp(&a.score));
    (Joiner { grown, scenes, watch }.networks(sets), rejected)
}

impl Joiner<'_> {
    fn networks(&self, mut sets: Members) -> Vec<Network> {
        sets.sort_by_key(|(_, set)| {
            (!set.is_print(), set.instances.len() == 1, std::cmp::Reverse(set.score.to_bits()))
        });
        let mut groups: Vec<Members> = Vec::new();
        for (picture, set) in sets.into_iter().take_while(|_| !self.watch.is_cancelled()) {
            let costs = groups
                .iter()
                .enumerate()
                .filter_map(|(k, group)| Some((self.cost(picture, &set, group)?, k)));
            match costs.min_by(|a, b| a.0.total_cmp(&b.0)) {
                Some((_, k)) => groups[k].push((picture, set)),
                None => groups.push(vec![(picture, set)]),
            }
        }
        let mut networks: Vec<Network> = groups.into_iter().filter_map(|group| self.network(group)).collect();
        networks.sort_by(|a, b| b.score.total_cmp(&a.score));
        networks
    }

    /// `None` if `set` cannot join `group`. Any group that it was grown with costs less than any other.
    fn cost(&self, picture: usize, set: &LocalSet, group: &Members) -> Option<f32> {
        let first = &group[0].1;
        let is_grown = set.grown.is_some() && set.grown == first.grown;
        let is_same_scene = |other: usize| self.scenes.contains(&[picture.min(other), picture.max(other)]);
        if !is_grown && set.is_print() && !is_same_scene(group[0].0) {
            return None;
        }
        // What stands alone in two photos of one scene is one object, seen twice.
        let is_seen_twice = |other: usize| !is_grown && set.instances.len() == 1 && is_same_scene(other);
        let unlikeness = distance(&set.vector, &first.vector);
        let is_free = || group.iter().all(|&(other, _)| other != picture && !is_seen_twice(other));
        ((is_grown || unlikeness <= SAME_KIND) && is_free()).then(|| unlikeness - 2.0 * f32::from(is_grown))
    }

    fn network(&self, mut members: Members) -> Option<Network> {
        let (grown, exemplar) = (members[0].1.grown, members[0].1.exemplar.clone());
        let lattice = members.iter().rev().max_by_key(|member| member.1.instances.len())?.1.lattice.clone();
        let mut network = Network {
            instances: Vec::new(),
            links: Vec::new(),
            parts: Vec::new(),
            lattice,
            gaps: Vec::new(),
            score: 0.0,
        };
        let (mut parts, mut instance_of) = (Vec::new(), FxHashMap::default());
        for (_, set) in members.iter_mut().skip(1).filter(|(_, set)| grown.is_none() || set.grown != grown) {
            let ours_from_theirs =
                exemplar.0.compare(&set.exemplar.0).between(exemplar.1, set.exemplar.1).tail_from_head();
            set.instances.iter_mut().for_each(|(instance, number)| {
                (instance.warp, *number) = (instance.warp.after(ours_from_theirs), None)
            });
        }
        for (picture, set) in members {
            network.score = network.score.max(set.score);
            network.gaps.extend(set.gaps.into_iter().map(|gap| Gap { picture, ..gap }));
            parts.extend(set.parts.into_iter().map(|part| (picture, part)));
            let views = network.instances.iter().map(|instance| instance.view).max().unwrap_or(0);
            let mut numbers = FxHashMap::default();
            for (local, (instance, print)) in set.instances.into_iter().enumerate() {
                let Some(mask) = instance.mask.trimmed() else { continue };
                numbers.insert(local, network.instances.len());
                instance_of.extend(print.map(|print| (print, network.instances.len())));
                let view = if instance.view == 0 { 0 } else { views + instance.view };
                network.instances.push(Instance { picture, mask, view, ..instance });
            }
            network.links.extend(renumbered(&set.links, &numbers));
        }
        let grown_links = grown.and_then(|number| self.grown.get(&number)).map_or(&[][..], Vec::as_slice);
        network.links.splice(..0, renumbered(grown_links, &instance_of));
        network.parts = self.networks(parts);
        (network.instances.len() >= 2).then_some(network)
    }
}

/// Those of `links` whose ends both have new `numbers`.
fn renumbered(links: &[Correspondence], numbers: &FxHashMap<usize, usize>) -> Vec<Correspondence> {
    let renumbered = |link: &Correspondence| {
        let [head, tail] = link.instances.map(|end| numbers.get(&end).copied());
        Some(Correspondence { instances: [head?, tail?], ..link.clone() })
    };
    links.iter().filter_map(renumbered).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::decide;
    use crate::tests::{OPTIONS, picture, pool, row, scorers};

    #[test]
    fn kinds_join_across_pictures_with_their_maps_and_gaps() {
        let watch = Watch::default();
        let first = [row(&[0, 1, 2, 4, 5], 50.0, 0.0, 0.9), row(&[0, 1], 150.0, 1.5, 0.8)].concat();
        let second = [row(&[3, 7], 150.0, 0.1, 0.9), row(&[0, 1, 2], 50.0, 3.0, 0.7)].concat();
        let verdicts = [first, second]
            .map(|things| decide(&pool(&things), &picture(), Some(&scorers()), OPTIONS, &watch));
        let (networks, _) = join(verdicts.into(), &GrownLinks::new(), &[], &watch);
        assert_eq!(Vec::from_iter(networks.iter().map(|network| network.instances.len())), [7, 2, 3]);
        let Network { instances, gaps, .. } = &networks[0];
        let middle = instances[0].warp.frame_from_picture(instances[0].mask.bounds().centre());
        assert!(
            instances.iter().all(|each| each
                .warp
                .picture_from_frame(middle)
                .distance(each.mask.bounds().centre())
                < 1.0)
        );
        assert_eq!(
            Vec::from_iter(gaps.iter().map(|gap| gap.bounds.centre().round().to_array())),
            [[220.0, 50.0]]
        );
    }
}
