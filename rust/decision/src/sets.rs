//! What is measured of a hypothesis as a whole.

use objnet_geometry::quantile;
use objnet_hypotheses::{Place, Pool};

use crate::Hypothesis;
use crate::features::{SIZE_GAIN, features, log_count, logged, mean, most};
use crate::members::{CopyFeatures, Members};

/// The most copies that are measured, evenly chosen.
const SAMPLE: usize = 32;

features! {
    /// These, and the mean of each feature of its copies. `--explain` shows their names.
    SetFeatures {
        /// Whether it has just one copy in this picture.
        alone,
        /// The log of the number of groups that led to it.
        stability,
        /// The least chance that a copy belongs.
        weakest_member,
        /// The log of the number of its copies that are expected to be wrong, over their count.
        doubtful_copies,
        /// Likewise, of the number that it is expected to lack.
        missing_copies,
        /// The mean fit of its copies' shapes.
        mask_fit,
        /// The lower quartile of their qualities.
        low_quality,
        /// The greatest of them.
        best_quality,
        /// Its share of the picture's things, each by its size and its cubed quality.
        prominence,
        /// The log count of the picture's sound places.
        clutter,
        /// The log of the share of the picture that one copy covers.
        area,
        /// The log variance of log size, about its trend down the picture.
        size_spread,
        /// The log of what is left of that variance when the copies are split in two by size.
        split_size_spread,
        /// The greatest `vector_distance` of a copy.
        farthest_vector,
        /// The greatest `colour_difference` of a copy.
        farthest_colour,
        /// The least, over the copies, of the better of `link_coverage` and `print_overlap`.
        weakest_link,
        ..copy: CopyFeatures
    }
}

impl SetFeatures {
    /// Those of `hypothesis`.
    pub fn of(pool: &Pool, hypothesis: &Hypothesis) -> Self {
        let (Hypothesis { copies, missing, votes }, numbers) = (hypothesis, hypothesis.places());
        let members = Members::new(pool, &numbers);
        let sample = || numbers.iter().copied().step_by(numbers.len().div_ceil(SAMPLE));
        let measured: Vec<CopyFeatures> = sample().map(|k| members.measure(k)).collect();
        let (copy, greatest) = (
            CopyFeatures::summary(&measured, mean),
            CopyFeatures::summary(&measured, |all| all.into_iter().fold(f32::MIN, f32::max)),
        );
        let (whole, split) = variances(sample().map(|k| members.prototype.size_off_trend(pool, k)).collect());
        let places = || numbers.iter().map(|&k| &pool.places[k]);
        let qualities = || places().map(|place| place.thing.best_quality());
        let weight = |place: &Place| place.shape().size() * place.thing.best_quality().powi(3);
        Self {
            alone: (copies.len() == 1).into(),
            stability: (*votes as f32).ln(),
            weakest_member: copies.iter().map(|copy| copy.chance).fold(1.0, f32::min),
            doubtful_copies: logged(1.0 - mean(copies.iter().map(|copy| copy.chance))),
            missing_copies: logged(missing / copies.len() as f32),
            mask_fit: mean(copies.iter().map(|copy| copy.fit)),
            low_quality: quantile(qualities(), 0.25).unwrap_or(0.0),
            best_quality: most(qualities()),
            prominence: (places().map(weight).sum::<f32>()
                / (pool.places.iter().map(weight).sum::<f32>() + 1.0))
                .sqrt(),
            clutter: log_count(pool.places.iter().filter(|place| place.is_sound()).count() + 1),
            area: 2.0 * copy.place.size - (pool.frame.size() + 1.0).element_product().ln(),
            size_spread: logged(SIZE_GAIN * whole),
            split_size_spread: logged(SIZE_GAIN * split),
            farthest_vector: greatest.vector_distance,
            farthest_colour: greatest.colour_difference,
            weakest_link: measured
                .iter()
                .map(|of| of.link_coverage.max(of.print_overlap))
                .fold(1.0, f32::min),
            copy,
        }
    }
}

/// The variance of `values`, and the least that is left within two classes of two or more (Otsu).
fn variances(mut values: Vec<f32>) -> (f32, f32) {
    let count = values.len();
    let squares = |class: &[f32]| {
        let middle = mean(class.iter().copied());
        class.iter().map(|value| (value - middle).powi(2)).sum::<f32>() / count as f32
    };
    values.sort_by(f32::total_cmp);
    let splits = (2..count.saturating_sub(1)).map(|at| squares(&values[..at]) + squares(&values[at..]));
    (squares(&values), splits.fold(squares(&values), f32::min))
}

#[cfg(test)]
mod tests {
    #[test]
    fn two_sizes_leave_no_variance_when_split() {
        assert_eq!(super::variances(vec![1.0, 3.0, 3.0, 1.0]), (1.0, 0.0));
    }
}
