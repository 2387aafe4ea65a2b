//! Named features, the scales on which they are measured, and those of a place by itself.

use objnet_hypotheses::Pool;

/// A struct of features, in the order in which a scorer takes them. It may end with those of another.
macro_rules! features {
    ($(#[$about:meta])* $name:ident { $($(#[$meaning:meta])* $field:ident,)* $(..$rest:ident: $more:ty)? }) => {
        $(#[$about])*
        #[derive(Clone, Copy, Debug, Default)]
        pub struct $name { $($(#[$meaning])* pub $field: f32,)* $(pub(crate) $rest: $more)? }

        impl $name {
            /// In the order of `row`.
            pub fn names() -> Vec<String> {
                [vec![$(stringify!($field).into()),*], $(<$more>::names())?].concat()
            }

            /// As a scorer takes them.
            pub fn row(&self) -> Vec<f32> {
                [vec![$(self.$field),*], $(self.$rest.row())?].concat()
            }

            /// Each feature's `statistic` over `all`.
            pub fn summary(all: &[Self], statistic: fn(Vec<f32>) -> f32) -> Self {
                Self {
                    $($field: statistic(all.iter().map(|each| each.$field).collect()),)*
                    $($rest: <$more>::summary(&Vec::from_iter(all.iter().map(|each| each.$rest)), statistic))?
                }
            }
        }
    };
}

pub(crate) use features;

features! {
    /// A place by itself.
    PlaceFeatures {
        /// The detector's.
        quality,
        /// The detector's quality at another size of picture.
        agreement,
        /// The pretrained model's.
        model_quality,
        /// How sharply a level line closes round it.
        closure,
        /// The log of its size in pixels.
        size,
        /// The log of its long axis over its short one.
        elongation,
        /// Its area over that of the ellipse with the same moments.
        solidity,
        /// The log contrast with its surroundings, in levels.
        contrast,
        /// The log deviation of its colours, in levels.
        texture,
        /// The share of its sides that the frame cuts.
        cut_by_frame,
        /// The quality of a thing that it lies in.
        inside_a_thing,
        /// The quality of a thing that lies in it.
        holds_a_thing,
        /// How full of other things it is.
        filled_with_things,
        /// Whether its shape is a grown copy's.
        grown_shape,
        /// The log evidence of the grown copy on it.
        print_evidence,
        /// The log misfit of that copy.
        print_misfit,
        /// The log count of its set's copies in other pictures.
        elsewhere,
        /// How nearly that set's first link is one object's symmetry.
        symmetry,
    }
}

impl PlaceFeatures {
    /// Those of the place numbered `number`.
    pub fn of(pool: &Pool, number: usize) -> Self {
        let (place, print) = (&pool.places[number], pool.print_of(number));
        Self {
            quality: place.thing.quality,
            agreement: place.thing.agreement,
            model_quality: place.thing.model_quality,
            closure: place.thing.closure,
            size: place.log_size(),
            elongation: place.log_elongation(),
            solidity: place.shape().solidity(),
            contrast: place.look.contrast.ln_1p(),
            texture: place.look.texture.ln_1p(),
            cut_by_frame: pool.cut_by_frame(number),
            inside_a_thing: place.inside,
            holds_a_thing: place.holds,
            filled_with_things: place.filled,
            grown_shape: place.print.is_some().into(),
            print_evidence: print.map_or(0.0, |print| print.evidence.ln_1p()),
            print_misfit: print.map_or(0.0, |print| logged(print.misfit)),
            elsewhere: print.map_or(0.0, |print| (print.elsewhere.min(2) as f32).ln_1p()),
            symmetry: print.map_or(0.0, |print| print.origin.symmetry),
        }
    }
}

/// The mean; 0 if there are no values.
pub fn mean(values: impl IntoIterator<Item = f32>) -> f32 {
    let (sum, count) =
        values.into_iter().fold((0.0, 0_usize), |(sum, count), value| (sum + value, count + 1));
    sum / count.max(1) as f32
}

/// The greatest; 0 if there are no values.
pub fn most(values: impl IntoIterator<Item = f32>) -> f32 {
    values.into_iter().fold(0.0, f32::max)
}

/// Distances and misfits under this are noise.
const NEGLIGIBLE: f32 = 0.004;

/// Squared log ratios of sizes matter from a scale this many times smaller.
pub const SIZE_GAIN: f32 = 8.0;

/// The scorers have seen few larger sets, so one counts as this many.
const MAX_COUNT: usize = 150;

/// A count as a feature.
pub fn log_count(count: usize) -> f32 {
    (count.min(MAX_COUNT) as f32).ln()
}

/// A small, positive measure on the scale on which it matters.
pub fn logged(value: f32) -> f32 {
    (value.max(0.0) + NEGLIGIBLE).ln()
}
