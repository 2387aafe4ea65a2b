//! A blob's directions, and its histograms of gradients along one of them.

use std::f32::consts::{FRAC_PI_2, PI, TAU};
use std::sync::LazyLock;

use fearless_simd::dispatch;
use glam::Vec2;

use super::Histograms;
use super::level::Level;

/// Gradients across the grid that gives the directions, their spacing in blurs, and their window's spread.
const TURN_SIDE: usize = 12;
const TURN_STEP: f32 = 0.65;
const TURN_WINDOW: f32 = 1.5;
/// Bins round the circle, and the share of the highest that another peak needs to be a direction too.
const TURNS: usize = 36;
const MIN_PEAK: f32 = 0.8;
/// Gradients across the descriptor's grid, which reaches half a cell beyond its four, and blurs across a cell.
const SIDE: usize = 16;
const CELL: f32 = 3.0;
const STEP: f32 = 4.6 * CELL / SIDE as f32;
/// No bin holds more than this share of a descriptor's length, as glare would give.
const MAX_BIN: f32 = 0.2;

/// The share that each row of the grid gives to each row of cells, under Lowe's window.
static SHARES: LazyLock<[[f32; 4]; SIDE]> = LazyLock::new(|| {
    std::array::from_fn(|k| {
        let place = (k as f32 - 0.5 * (SIDE - 1) as f32) * STEP / CELL;
        std::array::from_fn(|cell| {
            (1.0 - (place + 1.5 - cell as f32).abs()).max(0.0) * (-place * place / 8.0).exp()
        })
    })
});
static WINDOW: LazyLock<[f32; TURN_SIDE]> = LazyLock::new(|| {
    std::array::from_fn(|k| {
        (-0.5 * ((k as f32 - 0.5 * (TURN_SIDE - 1) as f32) * TURN_STEP / TURN_WINDOW).powi(2)).exp()
    })
});

/// The unit vectors along which the gradients round `point` mostly run.
pub fn directions(level: &Level, point: Vec2, blur: f32) -> Vec<Vec2> {
    let (lengths, turns) = dispatch!(fearless_simd::Level::new(), _simd => gradients::<TURN_SIDE>(level, point, Vec2::X * blur * TURN_STEP));
    let (mut votes, window) = ([0.0; TURNS], &*WINDOW);
    for (y, x) in (0..TURN_SIDE).flat_map(|y| (0..TURN_SIDE).map(move |x| (y, x))) {
        let place = turns[y][x] * TURNS as f32;
        let (bin, vote) = (place as u32, lengths[y][x] * window[y] * window[x]);
        votes[bin as usize % TURNS] += vote * (1.0 - (place - bin as f32));
        votes[(bin as usize + 1) % TURNS] += vote * (place - bin as f32);
    }
    let around = |votes: &[f32; TURNS], bin: usize| [TURNS - 1, 0, 1].map(|by| votes[(bin + by) % TURNS]);
    for _ in 0..2 {
        votes = std::array::from_fn(|bin| around(&votes, bin).iter().sum::<f32>() + votes[bin]);
    }
    let least = MIN_PEAK * votes.into_iter().fold(0.0, f32::max);
    let peak = |bin: usize| {
        let [before, here, after] = around(&votes, bin);
        let place = bin as f32 + 0.5 * (before - after) / (before + after - 2.0 * here);
        (here >= least && here > before && here > after)
            .then(|| Vec2::from_angle(-place * TAU / TURNS as f32))
    };
    (0..TURNS).filter_map(peak).collect()
}

/// The descriptor at `point`, where `axis` runs along its direction for one blur.
pub fn histograms(level: &Level, point: Vec2, axis: Vec2) -> Histograms {
    dispatch!(fearless_simd::Level::new(), _simd => binned(level, point, axis))
}

#[inline(always)]
fn binned(level: &Level, point: Vec2, axis: Vec2) -> Histograms {
    let ((lengths, turns), shares) = (gradients::<SIDE>(level, point, axis * STEP), &*SHARES);
    let mut histograms = [0.0; 128];
    for y in 0..SIDE {
        let mut row = [[0.0_f32; 8]; 4];
        for x in 0..SIDE {
            let votes: [f32; 8] = std::array::from_fn(|bin| {
                let apart = (turns[y][x] * 8.0 - bin as f32).abs();
                let nearness = if apart > 4.0 { apart - 7.0 } else { 1.0 - apart };
                if nearness > 0.0 { lengths[y][x] * nearness } else { 0.0 }
            });
            for (cell, share) in row.iter_mut().zip(shares[x]) {
                cell.iter_mut().zip(votes).for_each(|(bin, vote)| *bin += share * vote);
            }
        }
        for (cells, share) in histograms.as_chunks_mut::<32>().0.iter_mut().zip(shares[y]) {
            cells.iter_mut().zip(row.as_flattened()).for_each(|(bin, vote)| *bin += share * vote);
        }
    }
    let most = MAX_BIN * histograms.iter().map(|bin| bin * bin).sum::<f32>().sqrt();
    histograms.map(|bin| if bin < most { bin } else { most })
}

/// On a grid of `N` by `N` whose rows run along `step`: each gradient's length, and its angle from that,
/// anticlockwise as displayed, in whole turns from 0 to 1.
#[inline(always)]
fn gradients<const N: usize>(level: &Level, middle: Vec2, step: Vec2) -> ([[f32; N]; N], [[f32; N]; N]) {
    let corner = middle - (step + step.perp()) * (0.5 * N as f32);
    let mut samples = [[0.0; SIDE + 1]; SIDE + 1];
    for (y, row) in samples[..=N].iter_mut().enumerate() {
        let start = corner + step.perp() * y as f32;
        row[..=N]
            .iter_mut()
            .zip(0_u8..)
            .for_each(|(sample, x)| *sample = level.sample(start + step * f32::from(x)));
    }
    let (mut lengths, mut turns) = ([[0.0; N]; N], [[0.0; N]; N]);
    for y in 0..N {
        for x in 0..N {
            let (falling, rising) =
                (samples[y + 1][x + 1] - samples[y][x], samples[y][x + 1] - samples[y + 1][x]);
            let (right, up) = (falling + rising, rising - falling);
            (lengths[y][x], turns[y][x]) = ((right * right + up * up).sqrt(), turn(right, up));
        }
    }
    (lengths, turns)
}

/// `atan2` to within a quarter of a degree, in a form that vectorises.
#[inline(always)]
fn turn(x: f32, y: f32) -> f32 {
    let is_steep = y.abs() > x.abs();
    let ratio = if is_steep { x.abs() } else { y.abs() } / (if is_steep { y.abs() } else { x.abs() } + 1e-6);
    let acute = ratio * (0.5 * FRAC_PI_2 + 0.273 * (1.0 - ratio));
    let quadrant = if is_steep { FRAC_PI_2 - acute } else { acute };
    let half = if x < 0.0 { PI - quadrant } else { quadrant };
    (if y < 0.0 { TAU - half } else { half }) / TAU
}
