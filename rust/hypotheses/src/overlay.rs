//! Links laid over places.
//!
//! A link on two things says that they carry the same print, and gives their map. The things say how far
//! each object goes, so they also cut a row that matches itself into its units.

use objnet_growth::{Grown, Match};
use objnet_things::ShapeIndex;
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use crate::pool::Place;
use crate::print::link::{evidence, misfit};

/// Two bonded places differ in area by at most this factor, beyond what the link's own zoom explains.
const MAX_AREA_RATIO: f32 = 2.0;
/// Fewer matches than this are no bond.
const MIN_MATCHES: usize = 3;

/// The part of one link that runs from one place to another.
#[derive(Clone, Debug, serde::Deserialize, serde::Serialize)]
pub struct Bond {
    /// The place at its far end.
    pub other: usize,
    /// About the share of both places that it matches.
    pub coverage: f32,
    /// That of its matches, against chance.
    pub evidence: f32,
    /// The `1 − NCC` of the better of them.
    pub misfit: f32,
    cluster: usize,
    members: Vec<u32>,
    is_reversed: bool,
}

impl Bond {
    /// Its matches, from its own place to the other.
    pub fn matches(&self, clusters: &[Grown]) -> Vec<Match> {
        let members = self.members.iter().map(|&k| clusters[self.cluster].matches[k as usize]);
        members.map(|member| if self.is_reversed { member.reversed() } else { member }).collect()
    }
}

/// Those of each place: the strongest to each other place, strongest first.
pub fn bonds(places: &[Place], clusters: &[Grown], index: &ShapeIndex) -> Vec<Vec<Bond>> {
    let of_cluster = |number: usize| cluster_bonds(places, clusters, number, index);
    let mut all: Vec<(usize, Bond)> = (0..clusters.len()).into_par_iter().flat_map_iter(of_cluster).collect();
    all.sort_by(|a, b| b.1.evidence.total_cmp(&a.1.evidence));
    let mut bonds: Vec<Vec<Bond>> = vec![Vec::new(); places.len()];
    for (from, bond) in all {
        if bonds[from].iter().all(|known| known.other != bond.other) {
            bonds[bond.other].push(Bond { other: from, is_reversed: true, ..bond.clone() });
            bonds[from].push(bond);
        }
    }
    bonds
}

/// Each after the place of its heads.
fn cluster_bonds(
    places: &[Place],
    clusters: &[Grown],
    cluster: usize,
    index: &ShapeIndex,
) -> Vec<(usize, Bond)> {
    let matches = &clusters[cluster].matches;
    let area = |k: usize| places[k].shape().area;
    let mut pairs = FxHashMap::<[usize; 2], Vec<u32>>::default();
    for (member, number) in matches.iter().zip(0..) {
        let on = |point| index.at(point).filter(move |&k| places[k].shape().contains(point));
        for head in on(member.head()) {
            let expected = area(head) * member.regions.zoom().powi(2);
            let fits = |&tail: &usize| {
                tail != head && area(tail).max(expected) <= MAX_AREA_RATIO * area(tail).min(expected)
            };
            on(member.tail())
                .filter(fits)
                .for_each(|tail| pairs.entry([head, tail]).or_default().push(number));
        }
    }
    let mut pairs: Vec<_> = pairs.into_iter().filter(|(_, members)| members.len() >= MIN_MATCHES).collect();
    pairs.retain(|&([head, tail], _)| places[head].shape().overlap(places[tail].shape()) < 0.5);
    pairs.sort_unstable_by_key(|pair| pair.0);
    let bond = |([head, other], members): ([usize; 2], Vec<u32>)| {
        let own: Vec<Match> = members.iter().map(|&k| matches[k as usize]).collect();
        let heads: f32 = own.iter().map(|member| member.regions.head.radius().powi(2)).sum();
        let tails: f32 = own.iter().map(|member| member.regions.tail.radius().powi(2)).sum();
        let coverage = (heads / area(head)).min(tails / area(other)).min(1.0);
        (
            head,
            Bond {
                other,
                coverage,
                evidence: evidence(&own),
                misfit: misfit(&own),
                cluster,
                members,
                is_reversed: false,
            },
        )
    };
    pairs.into_iter().map(bond).collect()
}
