//! Adding to a grown set the copies that growing missed: the small, the blurred and the glaring.

use crate::candidate::{Candidate, Copy};
use crate::survey::Survey;

/// The search reaches down to this share of the grown copies' size, where keypoints run out.
const LEAST_ZOOM: f32 = 0.55;
/// An added copy has this share of the set's usual pattern, which counts as no less than this.
const PATTERN_SHARE: f32 = 0.8;
const LEAST_PATTERN: f32 = 0.65;
/// Copies of two sets may be flavours if their log sizes differ by less than this.
const FLAVOUR_SIZE: f32 = 0.5;

impl Candidate {
    /// The set numbered `set` of all that were `grown`. Its template and grown copies stay as they are.
    pub fn extended(set: usize, grown: &[Self], mirrored: bool, survey: &Survey) -> Self {
        let (mut found, usual) = (grown[set].clone(), grown[set].template.usual.pattern);
        found.search_within([LEAST_ZOOM, 1.0], mirrored, None, survey);
        let others = || grown.iter().enumerate().filter(|(number, _)| *number != set).map(|(_, other)| other);
        let belongs = |copy: &Copy| {
            copy.fit.pattern >= PATTERN_SHARE * usual.max(LEAST_PATTERN)
                && !others().any(|other| is_flavour(copy, usual, other))
        };
        found.copies.retain(|copy| copy.print.is_some() || belongs(copy));
        found
    }
}

/// Whether growing gave `copy` to `other` with reason: it fits our set less exactly than is `usual`,
/// or both sets are flavours of one, and so share a template.
fn is_flavour(copy: &Copy, usual: f32, other: &Candidate) -> bool {
    let is_as_exact = 1.0 - copy.fit.pattern <= 2.0 * (1.0 - usual) + 0.02;
    let is_it =
        |theirs: &Copy| (theirs.log_size() - copy.log_size()).abs() < FLAVOUR_SIZE && theirs.overlaps(copy);
    (!is_as_exact || other.template.usual.pattern == usual) && other.copies.iter().any(is_it)
}
