//! Which copies of different candidates cannot both be chosen.
//!
//! A pixel has one owner, and so has an edge. A shadow, or the gap among touching coins, has a
//! closed outline only by borrowing it. Two objects that merely touch are told from that by being
//! convex, or of like size.

use objnet_geometry::{SpatialGrid, median};
use rayon::prelude::*;

use super::choose::{Place, Rivals};
use crate::candidate::{Candidate, Copy};

/// A candidate borrows from another that lies along this share of its outline, on average.
const MIN_CONTACT: f32 = 0.2;
/// Only one that fills less than this share of its hull, or has less than this share of the other's area,
/// can borrow.
const MAX_SOLIDITY: f32 = 0.88;
const MAX_AREA: f32 = 0.4;
/// The number of copies on which contact is measured.
const WITNESSES: usize = 12;

/// The copies that overlap; and those together with the copies that borrow each other's edges.
pub fn rivals(candidates: &[Candidate]) -> (Rivals, Rivals) {
    let places = || {
        candidates
            .iter()
            .enumerate()
            .flat_map(|(set, each)| (0..each.copies.len()).map(move |copy| (set, copy)))
    };
    let at = |(set, copy): Place| &candidates[set].copies[copy];
    let usual = median(places().map(|place| at(place).area.sqrt())).unwrap_or(0.0);
    let mut index = SpatialGrid::new(2.0 * usual.max(16.0));
    places().for_each(|place| index.insert(at(place).bounds, place));
    let near = |set: usize, ours: &Copy| {
        let reach = ours.bounds.padded(2.0 * ours.fit.step);
        let mut near = index.near(reach);
        near.retain(|&other| other.0 != set && reach.meets(at(other).bounds));
        near
    };
    let of_set = |(set, each): (usize, &Candidate)| {
        let near: Vec<Vec<Place>> = each.copies.par_iter().map(|copy| near(set, copy)).collect();
        let lenders = lenders(each, &near, candidates);
        let of_copy = |(ours, near): (&Copy, Vec<Place>)| {
            let (overlapping, mut beside): (Vec<_>, Vec<_>) =
                near.into_iter().partition(|&other| ours.overlaps(at(other)));
            beside.retain(|&other| lenders[other.0] && contact(ours, at(other)) > 0.0);
            (overlapping, beside)
        };
        each.copies.par_iter().zip(near).map(of_copy).unzip()
    };
    let (overlaps, borrowed): (Rivals, Rivals) = candidates.par_iter().enumerate().map(of_set).unzip();
    let mut rivals = overlaps.clone();
    for (set, copy) in places() {
        for &lender in &borrowed[set][copy] {
            rivals[set][copy].push(lender);
            rivals[lender.0][lender.1].push((set, copy));
        }
    }
    (overlaps, rivals)
}

/// Whether `borrower`, whose copies have these others `near`, borrows from each of `candidates`.
fn lenders(borrower: &Candidate, near: &[Vec<Place>], candidates: &[Candidate]) -> Vec<bool> {
    if borrower.grown.is_some() || borrower.modelled.is_some() {
        return vec![false; candidates.len()];
    }
    let mut contacts = vec![0.0; candidates.len()];
    let witnesses = WITNESSES.min(near.len());
    let is_hollow = borrower.template.stencil.solidity < MAX_SOLIDITY;
    for (ours, near) in borrower.copies.iter().zip(near).take(witnesses) {
        for &(set, copy) in near {
            let theirs = &candidates[set].copies[copy];
            if is_hollow || ours.area < MAX_AREA * theirs.area {
                contacts[set] += contact(ours, theirs) / witnesses as f32;
            }
        }
    }
    contacts.into_iter().map(|contact| contact >= MIN_CONTACT).collect()
}

/// The share of the outline of `ours` along which `theirs` lies.
fn contact(ours: &Copy, theirs: &Copy) -> f32 {
    objnet_geometry::share(ours.surroundings(), |point| theirs.contains(point))
}
