//! How two candidates stand to each other where the copies of one lie on those of the other.
//!
//! | Inner copies on each outer one | The inner set is | So |
//! |---|---|---|
//! | One | A piece, such as a label | Its evidence counts for the whole |
//! | Several, with most of its area or its marks, or on a grid | The unit | The outer set is a group, and no set |
//! | Several, among other print or inside a closed outline | A part | It goes to `parts` |

use glam::Vec2;
use objnet_geometry::share;

use super::choose::Rivals;
use super::template::OPEN_CLOSURE;
use crate::candidate::{Candidate, Copy};

/// A copy lies on another if that covers this share of it, and it has at most this share of the area.
const MIN_COVERED: f32 = 0.7;
const MAX_AREA: f32 = 0.95;
/// On a model's mask it may have this share, as it may be the same object with a crisper outline.
const MAX_RECUT_AREA: f32 = 1.4;
/// Units cover more than this share of a group that has notches between them.
const MAX_PARTS_AREA: f32 = 0.5;
/// A group that fills this share of its hull has no notches. Its units must cover `MIN_TILED` of it, and
/// have this same share of its closure, which the halves of a capsule lack.
const MIN_SOLIDITY: f32 = 0.95;
const MIN_TILED: f32 = 0.75;
const TILE_CLOSURE: f32 = 0.95;
/// Only copies of this sureness count toward that.
const SURE: f32 = 0.9;
/// A grown strip of a lattice has bare ground between its units, but this share of its marks on them.
const MIN_MARKS: f32 = 0.55;
/// A grown set is strips of a grid if it has under this share of the closure of the grid's units.
const STRIP_CLOSURE: f32 = 0.8;
/// The units make up this share of a strip. Like letters on a row of packs stand on a grid too, with far less.
const MIN_STRIP_AREA: f32 = 0.15;

/// For each copy of an outer candidate, the copies of an inner one that lie on it.
pub struct Nesting<'a> {
    outer: &'a Candidate,
    inner: &'a Candidate,
    pub held: Vec<Vec<usize>>,
    /// The inner copies that overlap it at all, those in `held` included.
    met: Vec<Vec<usize>>,
}

/// Each candidate with copies that lie on those of candidate `outer`.
pub fn nested<'a>(outer: usize, candidates: &'a [Candidate], rivals: &Rivals) -> Vec<(usize, Nesting<'a>)> {
    let mut found = std::collections::BTreeMap::new();
    let copies = &candidates[outer].copies;
    for (number, host) in copies.iter().enumerate() {
        for &(inner, guest) in &rivals[outer][number] {
            let copy = &candidates[inner].copies[guest];
            let is_recut = candidates[outer].modelled.is_some() && candidates[inner].modelled.is_none();
            let max_share = if is_recut { MAX_RECUT_AREA } else { MAX_AREA };
            if copy.area > max_share * host.area {
                continue;
            }
            let empty = || vec![Vec::new(); copies.len()];
            let new = || Nesting {
                outer: &candidates[outer],
                inner: &candidates[inner],
                held: empty(),
                met: empty(),
            };
            let nesting: &mut Nesting = found.entry(inner).or_insert_with(new);
            nesting.met[number].push(guest);
            if host.covers(&copy.points) >= MIN_COVERED {
                nesting.held[number].push(guest);
            }
        }
    }
    found.into_iter().collect()
}

impl Nesting<'_> {
    /// The outer copies that hold just one inner copy, each with that one.
    pub fn pairs(&self) -> Vec<[usize; 2]> {
        let single = self.held.iter().enumerate().filter(|(_, guests)| guests.len() == 1);
        each_guest_once(single.map(|(host, guests)| [host, guests[0]]))
    }

    /// `[outer, inner]` for every inner copy that overlaps an outer one.
    pub fn all_pairs(&self) -> Vec<[usize; 2]> {
        each_guest_once(
            self.met
                .iter()
                .enumerate()
                .flat_map(|(host, guests)| guests.iter().map(move |&guest| [host, guest])),
        )
    }

    /// Whether most outer copies hold several inner ones.
    pub fn repeats(&self) -> bool {
        share(&self.held, |guests| guests.len() >= 2) >= 0.5
    }

    /// Whether each outer copy is no more than several inner ones. `is_matched` says whether the inner
    /// set alone would account for the matches that grew the outer one, and `is_on_grid` whether it stands on one.
    pub fn is_group(&self, is_matched: bool, is_on_grid: bool) -> bool {
        let Some((host, guests)) = self.usual_host() else { return false };
        let (outer, inner) = (&self.outer.template, &self.inner.template);
        let is_no_more_exact = 1.0 - outer.usual.pattern > 0.5 * (1.0 - inner.usual.pattern);
        let is_open = self.outer.grown.is_some() && outer.closure() < OPEN_CLOSURE;
        let is_strip = self.outer.grown.is_some()
            && outer.closure() < STRIP_CLOSURE * inner.closure()
            && guests.iter().map(|guest| guest.area).sum::<f32>() >= MIN_STRIP_AREA * host.area;
        if is_strip && is_on_grid && self.inner.grown.is_none() {
            return true;
        }
        if is_matched && (is_open || is_strip) && is_no_more_exact && self.marks_on(host, &guests) > MIN_MARKS
        {
            return true;
        }
        let is_covered =
            |&point: &Vec2| guests.iter().any(|guest| guest.sureness() >= SURE && guest.contains(point));
        let covered = share(&host.points, is_covered);
        if outer.stencil.solidity >= MIN_SOLIDITY {
            covered > MIN_TILED && inner.closure() >= TILE_CLOSURE * outer.closure()
        } else {
            covered > MAX_PARTS_AREA
        }
    }

    /// If most outer copies meet several inner ones, the median such copy, and those.
    fn usual_host(&self) -> Option<(&Copy, Vec<&Copy>)> {
        let (outer, inner) = (&self.outer.copies, &self.inner.copies);
        let mut hosts: Vec<usize> = (0..outer.len()).filter(|&host| self.met[host].len() >= 2).collect();
        if 2 * hosts.len() < outer.len() || inner.len() <= outer.len() {
            return None;
        }
        hosts.sort_by_key(|&host| self.met[host].len());
        let host = hosts[hosts.len() / 2];
        Some((&outer[host], self.met[host].iter().map(|&guest| &inner[guest]).collect()))
    }

    /// The share of the outer template's marks that lie on the `guests` of `host`, or at their rims.
    fn marks_on(&self, host: &Copy, guests: &[&Copy]) -> f32 {
        let template = &self.outer.template;
        let is_on = |node: &&usize| {
            let point = host.warp.picture_from_frame(template.stencil.grid.position(**node));
            guests
                .iter()
                .any(|guest| guest.contains(point.move_towards(guest.bounds.centre(), host.fit.step)))
        };
        // Squared, so that the few sure marks outweigh the many faint ones.
        let weight = |&node: &usize| template.marks[node].energy().powi(2);
        let nodes = template.stencil.inner.iter();
        nodes.clone().filter(is_on).map(weight).sum::<f32>() / (nodes.map(weight).sum::<f32>() + f32::EPSILON)
    }
}

fn each_guest_once(pairs: impl Iterator<Item = [usize; 2]>) -> Vec<[usize; 2]> {
    let mut seen = rustc_hash::FxHashSet::default();
    pairs.filter(|pair| seen.insert(pair[1])).collect()
}
