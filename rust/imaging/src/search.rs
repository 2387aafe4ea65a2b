//! Nearest neighbours among descriptors, plain and mirrored; exact for up to a few thousand.
//!
//! A descriptor is stored as its even part, which mirroring keeps, then its odd part, which
//! mirroring negates. With `e` and `o` the products of those halves, two descriptors correlate by
//! `e + o`, and by `e − o` once one is mirrored: the mirrored search comes free. Products are
//! formed a tile at a time, and each serves its row and its column.

use std::sync::{Mutex, PoisonError};

use ndarray::{Array2, ArrayView2, Axis, concatenate};
use objnet_watch::Watch;
use rayon::prelude::*;

use crate::cells::{cells, gather, products};

/// The length of a descriptor, whose entries are bytes. Their products are exact in `f32`.
pub const DESCRIPTOR_UNIT: f32 = 256.0;
/// Descriptors on each side of a tile: two tiles of products fit the L2 cache.
const TILE: usize = 192;
/// Products that are screened together before any one is looked at.
const SCREEN: usize = 16;

/// What counts as a neighbour.
#[derive(Clone, Copy, Debug)]
pub struct SearchOptions {
    /// The most partners that one descriptor chooses.
    pub partners: usize,
    /// The greatest Euclidean distance.
    pub max_distance: f32,
    /// Whether to match mirror images too.
    pub mirrored: bool,
}

/// Two descriptors, of which at least one chose the other.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Neighbour {
    /// The row in the first set, and the row in the second.
    pub rows: [usize; 2],
    /// Their Euclidean distance.
    pub distance: f32,
    /// Whether one was mirrored to match.
    pub mirrored: bool,
}

/// The neighbours between two sets, each pair once.
pub fn search_across(
    a: ArrayView2<i8>,
    b: ArrayView2<i8>,
    options: SearchOptions,
    watch: &Watch,
) -> Vec<Neighbour> {
    if a.is_empty() {
        return Vec::new();
    }
    let both = concatenate![Axis(0), a, b];
    Search { rows: both.view(), second: a.nrows(), options, watch }.run()
}

/// The neighbours within one set, each pair once.
pub fn search_within(set: ArrayView2<i8>, options: SearchOptions, watch: &Watch) -> Vec<Neighbour> {
    Search { rows: set.reborrow(), second: 0, options, watch }.run()
}

#[derive(Clone, Copy)]
struct Candidate {
    product: f32,
    other: u32,
    mirrored: bool,
}

/// One descriptor's best partners so far, best first. Ties go to the lower row, so that the list
/// does not depend on the order of the offers.
#[derive(Clone, Default)]
struct Shortlist(Vec<Candidate>);

impl Shortlist {
    /// The least product that could still enter a list of this `length`.
    fn floor(&self, length: usize, least: f32) -> f32 {
        self.0.get(length - 1).map_or(least, |worst| worst.product)
    }

    fn offer(&mut self, offer: Candidate, length: usize) {
        let rank = |entry: &Candidate| (-entry.product, entry.other, entry.mirrored);
        let list = &mut self.0;
        if list.len() < length || list.last().is_some_and(|worst| rank(&offer) < rank(worst)) {
            let place = list.partition_point(|entry| rank(entry) < rank(&offer));
            if list.get(place).is_none_or(|entry| rank(entry) != rank(&offer)) {
                list.truncate(length - 1);
                list.insert(place, offer);
            }
        }
    }
}

struct Search<'a> {
    rows: ArrayView2<'a, i8>,
    /// The first row of the second set; 0 when there is only one.
    second: usize,
    options: SearchOptions,
    watch: &'a Watch,
}

impl Search<'_> {
    fn run(&self) -> Vec<Neighbour> {
        let lists: Vec<Mutex<Shortlist>> = (0..self.rows.nrows()).map(|_| Mutex::default()).collect();
        cells(self.rows, self.watch).par_iter().for_each(|cell| {
            let (first, second) = cell.split_at(cell.partition_point(|&row| (row as usize) < self.second));
            let (tops, lefts) =
                (self.tiles(if self.second == 0 { second } else { first }), self.tiles(second));
            let pairs: Vec<_> =
                (0..tops.len()).flat_map(|top| (0..lefts.len()).map(move |left| (top, left))).collect();
            let live = pairs
                .par_iter()
                .filter(|(top, left)| (self.second > 0 || left >= top) && !self.watch.is_cancelled());
            live.for_each(|&(top, left)| self.scan(&tops[top], &lefts[left], &lists));
        });
        self.pairs(lists.into_iter().map(|list| list.into_inner().unwrap_or_default()))
    }

    fn tiles<'b>(&self, members: &'b [u32]) -> Vec<(&'b [u32], Array2<f32>)> {
        members.chunks(TILE).map(|tile| (tile, gather(self.rows, tile))).collect()
    }

    fn scan(&self, top: &(&[u32], Array2<f32>), left: &(&[u32], Array2<f32>), lists: &[Mutex<Shortlist>]) {
        let [even, odd] = products(top.1.view(), left.1.view());
        let (length, width) = (self.options.partners, left.0.len());
        let least = (1.0 - 0.5 * self.options.max_distance.powi(2)) * DESCRIPTOR_UNIT * DESCRIPTOR_UNIT;
        // In a texture nearly all are near enough, so each list's own floor spares most of the locks.
        let floor = |row: u32| lists[row as usize].lock().map_or(least, |list| list.floor(length, least));
        let offer = |owner: u32, candidate| {
            let mut list = lists[owner as usize].lock().unwrap_or_else(PoisonError::into_inner);
            list.offer(candidate, length);
            list.floor(length, least)
        };
        let mut column_floors: Vec<f32> = left.0.iter().map(|&column| floor(column)).collect();
        for (&row, (even, odd)) in top.0.iter().zip(even.chunks(width).zip(odd.chunks(width))) {
            let mut row_floor = floor(row);
            let blocks = even.chunks(SCREEN).zip(odd.chunks(SCREEN)).zip(column_floors.chunks_mut(SCREEN));
            for (((even, odd), floors), columns) in blocks.zip(left.0.chunks(SCREEN)) {
                let reaches =
                    |((even, odd), floor): ((&f32, &f32), &f32)| even + odd.abs() >= row_floor.min(*floor);
                if !even.iter().zip(odd).zip(&*floors).fold(false, |any, each| any | reaches(each)) {
                    continue;
                }
                for (k, &column) in columns.iter().enumerate().filter(|(_, column)| row < **column) {
                    let both = [(even[k] + odd[k], false), (even[k] - odd[k], true)];
                    for (product, mirrored) in both.into_iter().take(1 + usize::from(self.options.mirrored)) {
                        if product >= row_floor {
                            row_floor = offer(row, Candidate { product, other: column, mirrored });
                        }
                        if product >= floors[k] {
                            floors[k] = offer(column, Candidate { product, other: row, mirrored });
                        }
                    }
                }
            }
        }
    }

    fn pairs(&self, lists: impl Iterator<Item = Shortlist>) -> Vec<Neighbour> {
        let pair = |owner: usize, entry: Candidate| Neighbour {
            rows: [owner.min(entry.other as usize), owner.max(entry.other as usize) - self.second],
            distance: (2.0 - 2.0 * entry.product / (DESCRIPTOR_UNIT * DESCRIPTOR_UNIT)).max(0.0).sqrt(),
            mirrored: entry.mirrored,
        };
        let mut pairs: Vec<_> = lists
            .enumerate()
            .flat_map(|(owner, list)| list.0.into_iter().map(move |e| pair(owner, e)))
            .collect();
        pairs.sort_unstable_by_key(|pair| (pair.rows, pair.mirrored));
        pairs.dedup();
        pairs
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use rand::{RngExt, SeedableRng};

    use super::*;

    const OPTIONS: SearchOptions = SearchOptions { partners: 3, max_distance: 0.8, mirrored: true };

    /// Entries of one size make ties common.
    fn descriptors(rows: usize, seed: u64) -> Array2<i8> {
        let mut random = rand_pcg::Pcg32::seed_from_u64(seed);
        Array2::from_shape_simple_fn((rows, 16), || if random.random() { 64 } else { -64 })
    }

    fn naive(a: &Array2<i8>, b: &Array2<i8>, skip_self: bool) -> Vec<(usize, usize, bool)> {
        let choose = |i: usize| {
            let distance = |j: usize, mirrored: bool| {
                let sign = |k| if mirrored && k >= 8 { -1.0 } else { 1.0 };
                (0..16)
                    .map(|k| (f32::from(a[(i, k)]) - sign(k) * f32::from(b[(j, k)])).powi(2))
                    .sum::<f32>()
                    .sqrt()
                    / DESCRIPTOR_UNIT
            };
            let others = (0..b.nrows()).filter(|&j| !skip_self || j != i);
            let mut all: Vec<_> =
                others.flat_map(|j| [false, true].map(|m| (distance(j, m), j, m))).collect();
            all.retain(|entry| entry.0 <= OPTIONS.max_distance);
            all.sort_by(|p, q| p.partial_cmp(q).unwrap());
            all.into_iter().take(OPTIONS.partners).map(move |(_, j, mirrored)| (i, j, mirrored))
        };
        (0..a.nrows()).flat_map(choose).collect()
    }

    fn keys(found: &[Neighbour]) -> Vec<(usize, usize, bool)> {
        found.iter().map(|pair| (pair.rows[0], pair.rows[1], pair.mirrored)).collect()
    }

    #[test]
    fn tiled_search_agrees_with_the_naive_one() {
        let (a, b, watch) = (descriptors(450, 1), descriptors(300, 2), Watch::default());
        let back = naive(&b, &a, false).into_iter().map(|(j, i, m)| (i, j, m));
        let across: BTreeSet<_> = naive(&a, &b, false).into_iter().chain(back).collect();
        let within: BTreeSet<_> =
            naive(&a, &a, true).into_iter().map(|(i, j, m)| (i.min(j), i.max(j), m)).collect();
        assert!(across.len() > 300);
        assert_eq!(keys(&search_across(a.view(), b.view(), OPTIONS, &watch)), Vec::from_iter(across));
        assert_eq!(keys(&search_within(a.view(), OPTIONS, &watch)), Vec::from_iter(within));
    }
}
