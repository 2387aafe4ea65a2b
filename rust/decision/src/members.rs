//! How a place stands to a group's members, and to what is outside the group.

use objnet_appearance::colour_distance;
use objnet_hypotheses::{Place, Pool, distance};
use rustc_hash::FxHashSet;

use crate::features::{PlaceFeatures, SIZE_GAIN, features, log_count, logged, mean, most};
use crate::prototype::Prototype;
use crate::taken::Taken;

/// Places whose vectors are farther apart than this are not tried as copies.
pub const MAX_DISTANCE: f32 = 0.5;

features! {
    /// A place against a group.
    CopyFeatures {
        /// Whether it is in the group.
        member,
        /// The log of the group's count.
        count,
        /// The log distance of its vector from the group's mean.
        vector_distance,
        /// The log distance to the likest member elsewhere.
        nearest_member,
        /// The log distance to the likest sound place outside the group.
        nearest_outsider,
        /// The share of its likest places that are members.
        member_neighbours,
        /// The log of how far its size is from what its height in the picture predicts.
        size_difference,
        /// The log of its elongation over the usual one, unsigned.
        elongation_difference,
        /// The log distance of its colour from the usual one, in usual changes of light.
        colour_difference,
        /// The log of one less its correlation with an exemplar.
        pattern_difference,
        /// The log difference of its mask from the exemplar's.
        outline_difference,
        /// Its greatest overlap with a member that is another object.
        overlap,
        /// The log count of the members beside it.
        crowding,
        /// The most coverage of a link to a member.
        link_coverage,
        /// The most log evidence of such a link.
        link_evidence,
        /// The most coverage of a link to a place that is on no member.
        outward_links,
        /// Its IoU with a copy of the group's grown set.
        print_overlap,
        /// Its IoU with a copy of any other grown set.
        other_prints,
        /// Whether that set is another flavour of the group's.
        other_flavour,
        ..place: PlaceFeatures
    }
}

/// A group's places, among the others of its pool.
pub struct Members<'a> {
    pool: &'a Pool,
    numbers: FxHashSet<usize>,
    shapes: Taken<'a>,
    pub prototype: Prototype,
}

impl<'a> Members<'a> {
    pub fn new(pool: &'a Pool, group: &[usize]) -> Self {
        let shapes = group.iter().map(|&k| pool.places[k].shape()).collect();
        Self {
            pool,
            numbers: group.iter().copied().collect(),
            shapes,
            prototype: Prototype::new(pool, group),
        }
    }

    pub fn has(&self, place: usize) -> bool {
        self.numbers.contains(&place)
    }

    /// Those of the place numbered `number`.
    pub fn measure(&self, number: usize) -> CopyFeatures {
        let Self { pool, prototype, .. } = self;
        let (place, shape) = (&pool.places[number], pool.places[number].shape());
        let exemplar = prototype.exemplars[usize::from(prototype.exemplars[0] == number)];
        let likeness = pool.places[exemplar].look.compare(&place.look);
        let beside = self.shapes.near(shape, shape.size()).filter(|(_, other)| other.iou(shape) < 0.5);
        let overlaps: Vec<f32> = beside.map(|(_, other)| other.overlap(shape)).collect();
        let inward = || place.bonds.iter().filter(|bond| self.has(bond.other));
        let (print, iou) = (pool.print_of(number), place.printed.map_or(0.0, |(_, iou)| iou));
        let is_same = print.is_some_and(|print| Some(print.set) == prototype.grown);
        let design = pool.print_of(exemplar).map(|print| print.design());
        CopyFeatures {
            member: self.has(number).into(),
            count: log_count(self.numbers.len()),
            vector_distance: logged(distance(&place.thing.vector, &prototype.vector)),
            nearest_member: nearest(place, |other| self.has(other)),
            nearest_outsider: nearest(place, |other| !self.holds(other)),
            member_neighbours: mean(
                place.neighbours.iter().take(self.numbers.len()).map(|near| self.has(near.1).into()),
            ),
            size_difference: logged(SIZE_GAIN * prototype.size_off_trend(pool, number).powi(2)),
            elongation_difference: (place.log_elongation() - prototype.log_elongation).abs(),
            colour_difference: logged(colour_distance(place.look.colour, prototype.colour)),
            pattern_difference: logged(1.0 - likeness.pattern),
            outline_difference: logged(likeness.outline),
            overlap: most(overlaps.iter().copied()),
            crowding: (overlaps.len() as f32).ln_1p(),
            link_coverage: most(inward().map(|bond| bond.coverage)),
            link_evidence: most(inward().map(|bond| bond.evidence)).ln_1p(),
            outward_links: place
                .bonds
                .iter()
                .find(|bond| !self.holds(bond.other))
                .map_or(0.0, |bond| bond.coverage),
            print_overlap: if is_same { iou } else { 0.0 },
            other_prints: if is_same { 0.0 } else { iou },
            other_flavour: (!is_same && print.is_some_and(|print| Some(print.design()) == design)).into(),
            place: PlaceFeatures::of(pool, number),
        }
    }

    /// Whether a place is a member, or another shape of one.
    fn holds(&self, place: usize) -> bool {
        self.has(place) || self.shapes.meets(self.pool.places[place].shape())
    }
}

/// The log distance from `place` to its likest neighbour that `counts`.
fn nearest(place: &Place, counts: impl Fn(usize) -> bool) -> f32 {
    let farthest = place.neighbours.last().map_or(MAX_DISTANCE, |last| 2.0 * last.0);
    logged(
        place.neighbours.iter().find(|near| counts(near.1)).map_or(farthest, |near| near.0).min(MAX_DISTANCE),
    )
}
