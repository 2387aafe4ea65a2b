//! For each node of one copy, the log odds that it shows the object.
//!
//! Each other copy is a witness: where the object is, it tends to agree. But so do two skies, or
//! two stretches of one shelf. So agreement counts by how seldom that colour agrees well outside
//! the object. A node's own colour counts too, by how much commoner it is in the matched area than outside.

use glam::{FloatExt, Vec3A};
use objnet_geometry::quantile;

use super::canvas::{Canvas, Sight, View};

/// A slope of this many levels a node doubles the tolerance, as alignment is never exact.
const SLOPE_SCALE: f32 = 10.0;
/// The tolerance is set from the error that this share of matched nodes stay under.
const ERROR_QUANTILE: f32 = 0.7;
/// Only nodes this far inside the hull count for that, in sizes of the object: patches on the rim take
/// in background.
const CORE_DEPTH: f32 = 0.06;
/// Agreement falls to a half at this many times that error: on flat print, and on round or shiny
/// goods, whose unmatched parts differ more than their labels.
const TOLERANCE: f32 = 2.6;
const LOOSE_TOLERANCE: f32 = 4.5;
/// The least such error, in levels of brightness and of hue: rounding alone gives this much.
const MIN_ERRORS: [f32; 2] = [1.0, 0.8];
/// How often a witness agrees on the object, given glare and unknown occluders.
const AGREES_ON_OBJECT: f32 = 0.85;
/// How often it agrees elsewhere, on a colour not seen outside.
const AGREES_BY_CHANCE: f32 = 0.06;
/// That prior's weight, in nodes.
const CHANCE_WEIGHT: f32 = 4.0;
/// Nodes this far outside the matches' hull, in sizes of the object, are taken as background.
const BACKGROUND_DEPTH: f32 = -0.25;
/// Histogram bins for each band.
const BINS: usize = 12;
/// The share of a histogram that is spread evenly over all bins.
const UNSEEN: f32 = 0.25;
/// The weight of the colours' log ratio, and the most that it may add or take.
const COLOUR_WEIGHT: f32 = 0.7;
const MAX_COLOUR_ODDS: f32 = 1.5;
/// The log odds that a match adds to the nodes under it.
const MATCHED_ODDS: f32 = 1.0;
/// The log odds of a node for each size of the object that it lies inside the hull, and their range.
const DEPTH_ODDS: f32 = 4.0;
const DEPTH_RANGE: (f32, f32) = (-2.0, 0.6);
/// The log odds of a node that another copy has matched.
const TAKEN_ODDS: f32 = -2.0;

/// The log odds at each node of `view`, given the other copies, `witnesses`.
pub fn log_odds(canvas: &Canvas, view: &View, witnesses: &[&View]) -> Vec<f32> {
    let sights = &view.sights.values;
    let depths = &canvas.depths.values;
    let bins: Vec<usize> = view.relit.iter().map(|&colour| bin(colour)).collect();
    let outside: Vec<usize> =
        (0..bins.len()).filter(|&k| depths[k] < BACKGROUND_DEPTH && sights[k] == Sight::Open).collect();
    let is_inside = |&k: &usize| sights[k] == Sight::Matched || (sights[k] == Sight::Open && depths[k] > 0.0);
    let colour_odds = colour_odds(&bins, (0..bins.len()).filter(is_inside), &outside);
    let prior = |k: usize| {
        let place = (DEPTH_ODDS * depths[k]).clamp(DEPTH_RANGE.0, DEPTH_RANGE.1);
        match sights[k] {
            Sight::Matched => place + colour_odds[bins[k]] + MATCHED_ODDS,
            Sight::Open => place + colour_odds[bins[k]],
            Sight::Another => place + TAKEN_ODDS,
            Sight::Nothing => 0.0,
        }
    };
    let mut odds: Vec<f32> = (0..bins.len()).map(prior).collect();
    // Witnesses err together, so `n` of them weigh as √n independent ones.
    let weight = (witnesses.len() as f32).sqrt().recip();
    for witness in witnesses {
        let agreement = agreement(view, witness, canvas);
        let verdicts = verdicts(&agreement, &bins, &outside);
        for ((odds, agreement), &bin) in odds.iter_mut().zip(agreement).zip(&bins) {
            let [agrees, differs] = verdicts[bin];
            *odds += agreement.map_or(0.0, |agreement| weight * (differs + agreement * (agrees - differs)));
        }
    }
    odds
}

/// From 0 to 1 at each node that both copies show.
fn agreement(a: &View, b: &View, canvas: &Canvas) -> Vec<Option<f32>> {
    let depths = &canvas.depths.values;
    let tolerance = TOLERANCE.lerp(LOOSE_TOLERANCE, canvas.looseness);
    let errors = |k: usize| {
        let change = a.relit[k] - b.relit[k];
        let scale = 1.0 / (1.0 + a.slopes[k].min(b.slopes[k]) / SLOPE_SCALE);
        let brightness = change.element_sum() / 3.0;
        [brightness.abs() * scale, (change - brightness).length() * scale]
    };
    let both = |k: usize| [a.sights.values[k], b.sights.values[k]];
    let matched: Vec<_> = (0..a.relit.len())
        .step_by(3)
        .filter(|&k| depths[k] >= CORE_DEPTH && both(k) == [Sight::Matched; 2])
        .map(errors)
        .collect();
    let scales = [0, 1].map(|kind| {
        let usual = quantile(matched.iter().map(|errors| errors[kind]), ERROR_QUANTILE);
        usual.map(|usual| 1.0 / (tolerance * usual.max(MIN_ERRORS[kind])))
    });
    let [Some(per_brightness), Some(per_hue)] = scales else { return vec![None; a.relit.len()] };
    let agreement = |k: usize| {
        let [brightness, hue] = errors(k);
        let squared = 0.5 * ((brightness * per_brightness).powi(2) + (hue * per_hue).powi(2));
        1.0 / (1.0 + squared * squared)
    };
    let is_shown = |sight| matches!(sight, Sight::Open | Sight::Matched);
    (0..a.relit.len()).map(|k| both(k).into_iter().all(is_shown).then(|| agreement(k))).collect()
}

/// For each colour, the log odds that agreeing and that differing give.
fn verdicts(agreement: &[Option<f32>], bins: &[usize], outside: &[usize]) -> Vec<[f32; 2]> {
    let mut tallies = vec![(0.0, 0.0); BINS.pow(3)];
    for (bin, agreement) in outside.iter().filter_map(|&k| Some((bins[k], agreement[k]?))) {
        tallies[bin] = (tallies[bin].0 + agreement, tallies[bin].1 + 1.0);
    }
    let verdict = |(agreed, nodes): (f32, f32)| {
        let chance =
            ((agreed + CHANCE_WEIGHT * AGREES_BY_CHANCE) / (nodes + CHANCE_WEIGHT)).max(AGREES_BY_CHANCE);
        [(AGREES_ON_OBJECT / chance).ln(), ((1.0 - AGREES_ON_OBJECT) / (1.0 - AGREES_BY_CHANCE)).ln()]
    };
    let unseen = verdict((0.0, 0.0));
    tallies.into_iter().map(|tally| if tally.1 > 0.0 { verdict(tally) } else { unseen }).collect()
}

/// For each colour, how much commoner it is under the matches than outside.
fn colour_odds(bins: &[usize], inside: impl Iterator<Item = usize>, outside: &[usize]) -> Vec<f32> {
    let object = histogram(inside.map(|k| bins[k]));
    let background = histogram(outside.iter().map(|&k| bins[k]));
    let odds = |(object, background): (f32, f32)| {
        if object == background { 0.0 } else { (object / background).ln() }
    };
    object
        .into_iter()
        .zip(background)
        .map(|pair| (COLOUR_WEIGHT * odds(pair)).clamp(-MAX_COLOUR_ODDS, MAX_COLOUR_ODDS))
        .collect()
}

fn histogram(bins: impl Iterator<Item = usize>) -> Vec<f32> {
    let mut counts = vec![0.0_f32; BINS.pow(3)];
    bins.for_each(|bin| counts[bin] += 1.0);
    let total = counts.iter().sum::<f32>().max(1.0);
    counts.into_iter().map(|count| count / total + UNSEEN / BINS.pow(3) as f32).collect()
}

fn bin(colour: Vec3A) -> usize {
    let [r, g, b] =
        (colour * (BINS as f32 / 256.0)).to_array().map(|band| (band as u8 as usize).min(BINS - 1));
    (r * BINS + g) * BINS + b
}
