//! The additive χ² kernel, `k(a, b) = Σ 2 aᵢ bᵢ / (aᵢ + bᵢ)`.

use ndarray::{Array2, ArrayView2};
use objnet_watch::Watch;
use rayon::prelude::*;

/// The kernel between each row of `a` and each of `b`: sparse histograms of one length.
pub fn chi_squared(a: ArrayView2<f32>, b: ArrayView2<f32>, watch: &Watch) -> Array2<f32> {
    let mut by_bin = vec![Vec::new(); b.ncols()];
    for ((row, bin), &value) in b.indexed_iter().filter(|entry| *entry.1 > 0.0) {
        by_bin[bin].push((row as u32, value));
    }
    let kernels_of = |row: usize| {
        let mut kernels = vec![0.0; b.nrows()];
        for (&ours, others) in
            a.row(row).iter().zip(&by_bin).filter(|entry| *entry.0 > 0.0 && !watch.is_cancelled())
        {
            others.iter().for_each(|&(other, theirs)| {
                kernels[other as usize] += 2.0 * ours * theirs / (ours + theirs)
            });
        }
        kernels
    };
    let rows: Vec<Vec<f32>> = (0..a.nrows()).into_par_iter().map(kernels_of).collect();
    Array2::from_shape_fn((a.nrows(), b.nrows()), |(row, column)| rows[row][column])
}
