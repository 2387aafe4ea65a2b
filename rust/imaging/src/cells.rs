//! Splitting many descriptors into cells of like ones, so that only those need be compared.
//!
//! A large cell is split among a few centres. A descriptor near a border goes to both sides.
//! Likeness is the better of the plain and mirrored products, so mirror images stay together.

use ndarray::{Array2, ArrayView2, Axis, linalg::general_mat_mul};
use objnet_watch::Watch;
use rayon::prelude::*;

/// Up to this many descriptors, every pair is compared.
const MAX_EXACT: usize = 6000;
/// Beyond, cells are split until they are this small.
const MAX_CELL: usize = 1500;
/// The most centres in one split, and the descriptors from which each is averaged.
const MAX_CENTRES: usize = 128;
const SAMPLES_PER_CENTRE: usize = 24;
/// A descriptor also joins its second centre if that is at least this share as like it as the first.
const SPILL: f32 = 0.96;
/// A cell with this share of its parent is all alike, as on a checkerboard, and is cut as it lies.
const STUCK: f32 = 0.6;
/// Descriptors that are assigned in one product.
const BLOCK: usize = 512;

/// The rows in each cell, in rising order. The cost is O(n log n).
pub(crate) fn cells(rows: ArrayView2<i8>, watch: &Watch) -> Vec<Vec<u32>> {
    let all: Vec<u32> = (0..rows.nrows() as u32).collect();
    if all.len() <= MAX_EXACT { vec![all] } else { split(rows, all, watch) }
}

/// Some rows, as floats.
pub(crate) fn gather(rows: ArrayView2<i8>, members: &[u32]) -> Array2<f32> {
    let mut gathered = Array2::zeros((members.len(), rows.ncols()));
    for (mut row, &member) in gathered.outer_iter_mut().zip(members) {
        row.zip_mut_with(&rows.row(member as usize), |out, &entry| *out = entry.into());
    }
    gathered
}

/// The products of the even halves, and of the odd, of every row of `a` and of `b`; row-major.
pub(crate) fn products(a: ArrayView2<f32>, b: ArrayView2<f32>) -> [Vec<f32>; 2] {
    let (a, b) = (a.split_at(Axis(1), a.ncols() / 2), b.split_at(Axis(1), b.ncols() / 2));
    let product = |a: ArrayView2<f32>, b: ArrayView2<f32>| {
        let mut products = Array2::zeros((a.nrows(), b.nrows()));
        general_mat_mul(1.0, &a, &b.t(), 0.0, &mut products);
        products.into_raw_vec_and_offset().0
    };
    [product(a.0, b.0), product(a.1, b.1)]
}

fn split(rows: ArrayView2<i8>, members: Vec<u32>, watch: &Watch) -> Vec<Vec<u32>> {
    if members.len() <= MAX_CELL || watch.is_cancelled() {
        return vec![members];
    }
    let centres = centres(rows, &members);
    let choices: Vec<_> =
        members.par_chunks(BLOCK).flat_map_iter(|block| nearest(&gather(rows, block), &centres)).collect();
    let mut children = vec![Vec::new(); centres.nrows()];
    for (&member, [best, second]) in members.iter().zip(choices) {
        children[best.centre].push(member);
        children[second.centre].extend((second.likeness >= SPILL * best.likeness).then_some(member));
    }
    let finish = |child: Vec<u32>| {
        if child.len() as f32 <= STUCK * members.len() as f32 {
            return split(rows, child, watch);
        }
        let parts = child.len().div_ceil(MAX_CELL);
        (0..parts).map(|part| child[part..].iter().step_by(parts).copied().collect()).collect()
    };
    children.into_par_iter().flat_map_iter(finish).collect()
}

/// Evenly chosen members, moved by one round of k-means on a sample.
fn centres(rows: ArrayView2<i8>, members: &[u32]) -> Array2<f32> {
    let count = (3 * members.len() / MAX_CELL).clamp(8, MAX_CENTRES);
    let evenly = |count: usize| {
        gather(rows, &Vec::from_iter(members.iter().copied().step_by(members.len().div_ceil(count))))
    };
    let (mut centres, sample) = (evenly(count), evenly(count * SAMPLES_PER_CENTRE));
    for (row, [best, _]) in sample.outer_iter().zip(nearest(&sample, &centres)) {
        for (k, (sum, entry)) in centres.row_mut(best.centre).iter_mut().zip(row).enumerate() {
            *sum += if best.mirrored && 2 * k >= row.len() { -entry } else { *entry };
        }
    }
    for mut centre in centres.outer_iter_mut() {
        centre /= centre.dot(&centre).sqrt().max(1.0);
    }
    centres
}

#[derive(Clone, Copy)]
struct Choice {
    centre: usize,
    likeness: f32,
    mirrored: bool,
}

/// The two centres most like each row.
fn nearest(rows: &Array2<f32>, centres: &Array2<f32>) -> Vec<[Choice; 2]> {
    let [even, odd] = products(rows.view(), centres.view());
    let best_two = |(even, odd): (&[f32], &[f32])| {
        let choices = even.iter().zip(odd).enumerate().map(|(centre, (e, o))| Choice {
            centre,
            likeness: e + o.abs(),
            mirrored: *o < 0.0,
        });
        choices.fold(
            [Choice { centre: 0, likeness: f32::MIN, mirrored: false }; 2],
            |[best, second], next| match next.likeness {
                likeness if likeness > best.likeness => [next, best],
                likeness if likeness > second.likeness => [best, next],
                _ => [best, second],
            },
        )
    };
    even.chunks(centres.nrows()).zip(odd.chunks(centres.nrows())).map(best_two).collect()
}
