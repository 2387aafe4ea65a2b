//! Exact nearest neighbours among unit descriptors, plain and mirrored.
//!
//! A descriptor is stored as its even part, which mirroring keeps, then its odd part, which
//! mirroring negates. With `e` and `o` the products of those halves, two descriptors correlate by
//! `e + o`, and by `e − o` once one is mirrored: the mirrored search comes free. Products are
//! formed a tile at a time, and each serves its row and its column.

use ndarray::{Array2, ArrayView2, Axis, linalg::general_mat_mul, s};
use objnet_watch::Watch;
use rayon::prelude::*;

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
    a: ArrayView2<f32>,
    b: ArrayView2<f32>,
    options: SearchOptions,
    watch: &Watch,
) -> Vec<Neighbour> {
    Search { a, b, second: a.nrows(), options }.run(watch)
}

/// The neighbours within one set, each pair once.
pub fn search_within(set: ArrayView2<f32>, options: SearchOptions, watch: &Watch) -> Vec<Neighbour> {
    Search { a: set, b: set, second: 0, options }.run(watch)
}

#[derive(Clone, Copy)]
struct Candidate {
    product: f32,
    other: u32,
    mirrored: bool,
}

/// Each descriptor's best partners so far, best first. Ties go to the lower row, so that the
/// lists do not depend on the order of the offers.
struct Shortlists {
    lists: Vec<Vec<Candidate>>,
    length: usize,
}

impl Shortlists {
    fn offer(&mut self, owner: usize, offer: Candidate) {
        let rank = |entry: &Candidate| (-entry.product, entry.other, entry.mirrored);
        let list = &mut self.lists[owner];
        if list.len() < self.length || list.last().is_some_and(|worst| rank(&offer) < rank(worst)) {
            list.insert(list.partition_point(|entry| rank(entry) < rank(&offer)), offer);
            list.truncate(self.length);
        }
    }

    fn absorb(mut self, other: Self) -> Self {
        for (owner, list) in other.lists.into_iter().enumerate() {
            list.into_iter().for_each(|entry| self.offer(owner, entry));
        }
        self
    }
}

struct Search<'a, 'b> {
    a: ArrayView2<'a, f32>,
    b: ArrayView2<'b, f32>,
    /// The number of the first shortlist of `b`: 0 when `b` is `a`.
    second: usize,
    options: SearchOptions,
}

impl Search<'_, '_> {
    fn run(&self, watch: &Watch) -> Vec<Neighbour> {
        let starts = |rows: usize| (0..rows).step_by(TILE);
        let tiles: Vec<_> = starts(self.a.nrows())
            .flat_map(|top| starts(self.b.nrows()).map(move |left| (top, left)))
            .filter(|&(top, left)| self.second + left >= top)
            .collect();
        let scan_share = |share: &[(usize, usize)]| {
            let lists = vec![Vec::new(); self.second + self.b.nrows()];
            let mut lists = Shortlists { lists, length: self.options.partners };
            let live = share.iter().take_while(|_| !watch.is_cancelled());
            live.for_each(|&(top, left)| self.scan(top, left, &mut lists));
            lists
        };
        let share = tiles.len().div_ceil(rayon::current_num_threads()).max(1);
        let lists = tiles.par_chunks(share).map(scan_share).reduce_with(Shortlists::absorb);
        lists.map_or_else(Vec::new, |lists| self.pairs(lists))
    }

    fn scan(&self, top: usize, left: usize, lists: &mut Shortlists) {
        let rows = self.a.slice(s![top..self.a.nrows().min(top + TILE), ..]);
        let columns = self.b.slice(s![left..self.b.nrows().min(left + TILE), ..]);
        let half = rows.ncols() / 2;
        let (rows, columns) = (rows.split_at(Axis(1), half), columns.split_at(Axis(1), half));
        let (even, odd) = (products(rows.0, columns.0), products(rows.1, columns.1));
        let least = 1.0 - 0.5 * self.options.max_distance.powi(2);
        let width = columns.0.nrows();
        for (block, (even, odd)) in even.chunks(SCREEN).zip(odd.chunks(SCREEN)).enumerate() {
            if !even.iter().zip(odd).fold(false, |any, (even, odd)| any | (even + odd.abs() >= least)) {
                continue;
            }
            for (at, (even, odd)) in (block * SCREEN..).zip(even.iter().zip(odd)) {
                for (product, mirrored) in [(even + odd, false), (even - odd, true)] {
                    if product >= least && (self.options.mirrored || !mirrored) {
                        let (row, column) = (top + at / width, self.second + left + at % width);
                        if row < column {
                            lists.offer(row, Candidate { product, other: column as u32, mirrored });
                            lists.offer(column, Candidate { product, other: row as u32, mirrored });
                        }
                    }
                }
            }
        }
    }

    fn pairs(&self, lists: Shortlists) -> Vec<Neighbour> {
        let pair = |owner: usize, entry: Candidate| Neighbour {
            rows: [owner.min(entry.other as usize), owner.max(entry.other as usize) - self.second],
            distance: (2.0 - 2.0 * entry.product).max(0.0).sqrt(),
            mirrored: entry.mirrored,
        };
        let owned = lists.lists.into_iter().enumerate();
        let mut pairs: Vec<_> =
            owned.flat_map(|(owner, list)| list.into_iter().map(move |e| pair(owner, e))).collect();
        pairs.sort_unstable_by_key(|pair| (pair.rows, pair.mirrored));
        pairs.dedup();
        pairs
    }
}

/// Every row of `a` times every row of `b`, in row-major order.
fn products(a: ArrayView2<f32>, b: ArrayView2<f32>) -> Vec<f32> {
    let mut products = Array2::zeros((a.nrows(), b.nrows()));
    general_mat_mul(1.0, &a, &b.t(), 0.0, &mut products);
    products.into_raw_vec_and_offset().0
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use rand::{RngExt, SeedableRng};

    use super::*;

    const OPTIONS: SearchOptions = SearchOptions { partners: 3, max_distance: 0.8, mirrored: true };

    /// Entries of ±1/4 make every product exact, and ties common.
    fn descriptors(rows: usize, seed: u64) -> Array2<f32> {
        let mut random = rand_pcg::Pcg32::seed_from_u64(seed);
        Array2::from_shape_simple_fn((rows, 16), || if random.random() { 0.25 } else { -0.25 })
    }

    fn naive(a: &Array2<f32>, b: &Array2<f32>, skip_self: bool) -> Vec<(usize, usize, bool)> {
        let choose = |i: usize| {
            let distance = |j: usize, mirrored: bool| {
                let sign = |k| if mirrored && k >= 8 { -1.0 } else { 1.0 };
                (0..16).map(|k| (a[(i, k)] - sign(k) * b[(j, k)]).powi(2)).sum::<f32>().sqrt()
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
