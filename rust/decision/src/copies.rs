//! From groups to hypotheses: which of the places in and near a group are copies of its object.

use objnet_geometry::median;
use objnet_hypotheses::{Pool, distance, groups};
use objnet_watch::Watch;
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use crate::Scorer;
use crate::members::{CopyFeatures, MAX_DISTANCE, Members};
use crate::taken::Taken;

/// Besides a group's members and what is linked to them, as many of the likest other places are tried, and so
/// many more. It bounds the work.
const SPARE_CANDIDATES: usize = 12;
/// A member with less of a chance is dropped from every hypothesis.
const UNLIKELY: f32 = 0.15;
/// Two hypotheses are other sets if their counts differ by this share.
const OTHER_SET: f32 = 0.3;

/// A place that is taken for a copy.
#[derive(Clone, Copy, Debug)]
pub struct Pick {
    /// Its number in the pool.
    pub place: usize,
    /// That it belongs.
    pub chance: f32,
    /// From 0 to 1: how nearly it is the best shape of its object.
    pub fit: f32,
}

/// Places that may be all the copies of one object.
#[derive(Clone, Debug)]
pub struct Hypothesis {
    /// In the pool's order. No two are one object.
    pub copies: Vec<Pick>,
    /// The number of copies that it is expected to lack.
    pub(crate) missing: f32,
    /// The number of groups that led to it.
    pub(crate) votes: usize,
}

impl Hypothesis {
    /// The numbers of its places, in order.
    pub fn places(&self) -> Vec<usize> {
        self.copies.iter().map(|copy| copy.place).collect()
    }

    /// Whether it repeats, in its picture or in another.
    pub(crate) fn repeats(&self, pool: &Pool) -> bool {
        let is_elsewhere = |copy: &Pick| pool.print_of(copy.place).is_some_and(|print| print.elsewhere > 0);
        self.copies.len() >= 2 || self.copies.iter().any(is_elsewhere)
    }
}

/// Every distinct one that the pool's groups lead to.
pub fn hypotheses(pool: &Pool, scorer: &Scorer<2>, watch: &Watch) -> Vec<Hypothesis> {
    let groups = groups(pool, watch);
    let live = groups.par_iter().filter(|_| !watch.is_cancelled());
    let all: Vec<Hypothesis> = live.flat_map_iter(|group| refined(pool, group, scorer)).collect();
    let (mut distinct, mut numbers) = (Vec::<Hypothesis>::new(), FxHashMap::default());
    for hypothesis in all.into_iter().filter(|hypothesis| hypothesis.repeats(pool)) {
        let number = *numbers.entry(hypothesis.places()).or_insert(distinct.len());
        match distinct.get_mut(number) {
            Some(known) => known.votes += 1,
            None => distinct.push(hypothesis),
        }
    }
    distinct
}

/// The likely places. If those are quite another set, also the members that are not unlikely: the set scorer can
/// tell two sets apart, but is a poorer judge of one copy more or less.
fn refined(pool: &Pool, group: &[usize], scorer: &Scorer<2>) -> Vec<Hypothesis> {
    let pick = |(place, row): (usize, Vec<f32>)| {
        let [chance, fit] = scorer.chances(&row);
        Pick { place, chance, fit }
    };
    let mut picks: Vec<Pick> = candidates(pool, group).into_iter().map(pick).collect();
    picks.sort_by_key(|pick| std::cmp::Reverse((pick.chance.sqrt() * pick.fit).to_bits()));
    let is_member = |pick: &Pick| pick.chance >= UNLIKELY && group.binary_search(&pick.place).is_ok();
    let (likely, members) =
        (keeping(pool, &picks, |pick| pick.chance >= 0.5), keeping(pool, &picks, is_member));
    let change = likely.copies.len().abs_diff(members.copies.len()) as f32;
    if change >= OTHER_SET * members.copies.len() as f32 { vec![likely, members] } else { vec![likely] }
}

/// Those of `picks` that are `wanted`; of several on one object, the first.
fn keeping(pool: &Pool, picks: &[Pick], wanted: impl Fn(&Pick) -> bool) -> Hypothesis {
    let mut taken = Taken::default();
    let mut is_new = |pick: &&Pick| taken.take(pool.places[pick.place].shape());
    let mut copies: Vec<Pick> =
        picks.iter().filter(|pick| wanted(pick)).filter(&mut is_new).copied().collect();
    let others =
        picks.iter().filter(|pick| !wanted(pick) && pick.chance >= UNLIKELY * UNLIKELY).filter(is_new);
    copies.sort_by_key(|copy| copy.place);
    Hypothesis { copies, missing: others.map(|other| other.chance).sum(), votes: 1 }
}

/// The names of what the copy scorer takes: a place's features, and by how much each exceeds the members' median.
pub fn copy_feature_names() -> Vec<String> {
    let names = CopyFeatures::names();
    names.iter().cloned().chain(names.iter().map(|name| format!("{name}_over_usual"))).collect()
}

/// The places in and near `group`, each with its row for the copy scorer. Its members come first.
pub fn candidates(pool: &Pool, group: &[usize]) -> Vec<(usize, Vec<f32>)> {
    let members = Members::new(pool, group);
    let places = [group, &outsiders(pool, group, &members)].concat();
    let measured: Vec<CopyFeatures> = places.iter().map(|&place| members.measure(place)).collect();
    let usual = CopyFeatures::summary(&measured[..group.len()], |values| median(values).unwrap_or(0.0)).row();
    let row = |own: Vec<f32>| {
        own.iter().copied().chain(own.iter().zip(&usual).map(|(own, usual)| own - usual)).collect()
    };
    places.into_iter().zip(measured.iter().map(CopyFeatures::row).map(row)).collect()
}

fn outsiders(pool: &Pool, group: &[usize], members: &Members) -> Vec<usize> {
    let prototype = &members.prototype;
    let unlikeness = |k: usize| {
        let place = &pool.places[k];
        let is_kin = prototype.grown.is_some() && pool.print_of(k).map(|print| print.set) == prototype.grown;
        let is_linked = is_kin || place.bonds.first().is_some_and(|bond| members.has(bond.other));
        let unlike = distance(&place.thing.vector, &prototype.vector)
            + 0.25 * (place.log_size() - prototype.log_size).powi(2);
        if is_linked { 0.5 * unlike.min(MAX_DISTANCE) } else { unlike }
    };
    let others = (0..pool.places.len()).filter(|&k| !members.has(k)).map(|k| (unlikeness(k), k));
    let mut near: Vec<(f32, usize)> = others.filter(|near| near.0 < MAX_DISTANCE).collect();
    near.sort_unstable_by_key(|&(unlikeness, k)| (unlikeness.to_bits(), k));
    near.into_iter().take(group.len() + SPARE_CANDIDATES).map(|(_, k)| k).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::tests::{disc, pool, row, scorers};

    #[test]
    fn a_group_loses_its_stranger_gains_its_missing_copy_and_has_each_object_once() {
        let mut things = row(&[0, 1, 2, 3, 4], 50.0, 0.0, 0.9);
        things.extend([disc([400.0, 50.0], 24.0, 0.7, 0.9), disc([40.0, 50.0], 17.0, 0.2, 0.9)]);
        assert_eq!(
            refined(&pool(&things), &[0, 1, 2, 3, 5, 6], &scorers().copy)[0].places(),
            [0, 1, 2, 3, 4]
        );
    }
}
