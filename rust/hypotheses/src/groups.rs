//! The groups of a pool's places that may be sets.
//!
//! There are three sources: the grown sets; the paper's single linkage, on how fully links join two places;
//! and average linkage on the places' vectors, with and without much regard to size. Each dendrogram is cut
//! at several heights, and every cluster of every cut is a group.

use objnet_linkage::{Edge, Linkage, agglomerate};
use objnet_watch::Watch;
use rayon::prelude::*;
use rustc_hash::FxHashSet;

use crate::pool::{Place, Pool, SIZE_WEIGHT};

/// Vectors are cut at this distance, and at so many more, each `CUT_STEP` times the last.
const FINEST_CUT: f32 = 0.012;
const VECTOR_CUTS: i32 = 6;
const CUT_STEP: f32 = 2.0;
/// The second dendrogram weighs size this many times as much, which parts coins and tablets.
const STRICT_SIZE: f32 = 8.0;
/// Links are cut at every such share of coverage.
const LINK_CUTS: u8 = 5;
/// The most places that are linked by their vectors. The rest follow the nearest of those.
const MAX_LEADERS: usize = 160;
/// The groups together have at most this many members for each place, and so many more.
const MEMBERS_PER_PLACE: usize = 5;
const SPARE_MEMBERS: usize = 300;
/// Groups that differ in under this share of their members are tried once.
const SAME_GROUP: f32 = 0.06;

/// Lists of places, each sorted; the grown sets first, and then the most promising.
pub fn groups(pool: &Pool, watch: &Watch) -> Vec<Vec<usize>> {
    let places = &pool.places;
    let mut linked: Vec<Vec<usize>> = [1.0, STRICT_SIZE]
        .par_iter()
        .flat_map(|factor| by_vector(places, factor * SIZE_WEIGHT, watch))
        .collect();
    linked.extend(by_links(places, watch));
    linked.retain(|group| group.len() >= 2);
    linked.sort_by_cached_key(|group| std::cmp::Reverse(promise(group, places).to_bits()));
    let mut kept = grown_groups(pool);
    let mut budget = MEMBERS_PER_PLACE * places.len() + SPARE_MEMBERS;
    for group in linked {
        if group.len() <= budget && !kept.iter().any(|known| is_same(known, &group)) {
            budget -= group.len();
            kept.push(group);
        }
    }
    kept
}

/// The places of each grown set.
pub fn grown_groups(pool: &Pool) -> Vec<Vec<usize>> {
    let places = &pool.places;
    let set = |&k: &usize| places[k].print.as_ref().map(|print| print.set);
    let printed: Vec<usize> = (0..places.len()).filter(|k| set(k).is_some()).collect();
    printed.chunk_by(|a, b| set(a) == set(b)).map(<[usize]>::to_vec).collect()
}

/// The order in which groups get the budget: good things first, and many before few.
fn promise(group: &[usize], places: &[Place]) -> f32 {
    let worth = |place: &Place| {
        place.thing.best_quality() + place.bonds.first().map_or(0.0, |bond| 0.5 * bond.coverage)
    };
    group.iter().map(|&k| worth(&places[k])).sum::<f32>() / (group.len() as f32 + 0.5)
}

fn is_same(a: &[usize], b: &[usize]) -> bool {
    let allowed = (SAME_GROUP * a.len() as f32) as usize;
    let lacking = |of: &[usize], from: &[usize]| of.iter().filter(|k| from.binary_search(k).is_err()).count();
    a.len().abs_diff(b.len()) <= allowed && lacking(a, b) + lacking(b, a) <= allowed
}

fn by_links(places: &[Place], watch: &Watch) -> Vec<Vec<usize>> {
    let mut edges = Vec::new();
    for (number, place) in places.iter().enumerate() {
        let onward = place.bonds.iter().filter(|bond| bond.other > number);
        edges.extend(
            onward.map(|bond| Edge { items: [number, bond.other], distance: f64::from(1.0 - bond.coverage) }),
        );
    }
    let dendrogram = agglomerate(places.len(), &edges, Linkage::SINGLE, f64::INFINITY, 1.0, watch);
    (1..LINK_CUTS).flat_map(|cut| dendrogram.cut(f64::from(cut) / f64::from(LINK_CUTS)).groups()).collect()
}

fn by_vector(places: &[Place], size_weight: f32, watch: &Watch) -> Vec<Vec<usize>> {
    let distance = |a: usize, b: usize| places[a].distance(&places[b], size_weight);
    let mut order: Vec<usize> = (0..places.len()).collect();
    order.sort_by_key(|&k| std::cmp::Reverse(places[k].thing.best_quality().to_bits()));
    let (mut leaders, mut followers) = (Vec::<usize>::new(), Vec::<Vec<(f32, usize)>>::new());
    for place in order {
        let nearest =
            leaders.iter().map(|&leader| distance(place, leader)).zip(0..).min_by(|a, b| a.0.total_cmp(&b.0));
        match nearest {
            Some((gap, leader)) if gap <= 0.5 * FINEST_CUT || leaders.len() == MAX_LEADERS => {
                let own: &mut Vec<_> = &mut followers[leader];
                own.push((gap, place));
            }
            _ => {
                leaders.push(place);
                followers.push(vec![(0.0, place)]);
            }
        }
    }
    let cuts = (0..VECTOR_CUTS).map(|cut| FINEST_CUT * CUT_STEP.powi(cut));
    let far = f64::from(FINEST_CUT * CUT_STEP.powi(VECTOR_CUTS));
    let pairs = (0..leaders.len()).flat_map(|a| (0..a).map(move |b| [b, a]));
    let edges = pairs
        .map(|items| Edge { items, distance: f64::from(distance(leaders[items[0]], leaders[items[1]])) });
    let edges: Vec<Edge> = edges.filter(|edge| edge.distance < far).collect();
    let dendrogram =
        agglomerate(leaders.len(), &edges, Linkage::AVERAGE, far, far / f64::from(CUT_STEP), watch);
    let mut seen = FxHashSet::default();
    let mut groups = Vec::new();
    for cut in cuts {
        for cluster in dendrogram.cut(f64::from(cut)).groups() {
            let near =
                cluster.into_iter().flat_map(|leader| &followers[leader]).filter(|(gap, _)| *gap <= cut);
            let mut group: Vec<usize> = near.map(|&(_, place)| place).collect();
            group.sort_unstable();
            if seen.insert(group.clone()) {
                groups.push(group);
            }
        }
    }
    groups
}

#[cfg(test)]
mod tests {
    use glam::Vec2;
    use objnet_geometry::Bounds;
    use objnet_imaging::Pyramid;
    use objnet_things::{Shape, Thing};

    use super::*;

    #[test]
    fn kinds_are_proposed_by_vector_and_by_size_and_together() {
        let picture = Pyramid::new(&[0; 3 * 600 * 60], 600, true);
        let thing = |k: usize| {
            let (centre, radius) = (Vec2::new(30.0 + 60.0 * k as f32, 30.0), [20.0, 20.0, 17.0][k / 3]);
            let cover = |point: Vec2| f32::from(point.distance(centre) < radius);
            let shape = Shape::new(Bounds::around(centre, radius), 1.0, &picture, cover).unwrap();
            let vector = Vec2::from_angle([0.0, 0.6, 0.0][k / 3]).extend(0.0).extend(0.0).to_array().to_vec();
            Thing { quality: 0.9, vector, ..Thing::of(shape) }
        };
        let pool = Pool::new(&picture, &Vec::from_iter((0..9).map(thing)), (&[], &[]), Vec::new());
        let found = groups(&pool, &Watch::default());
        for expected in
            [vec![0, 1, 2], vec![3, 4, 5], vec![6, 7, 8], vec![0, 1, 2, 6, 7, 8], (0..9).collect()]
        {
            assert!(found.contains(&expected), "{expected:?} is not in {found:?}");
        }
    }
}
