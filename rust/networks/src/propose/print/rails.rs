//! Cutting a link along shelf rails.
//!
//! Packs of equal width on two shelves share a shift, and the rail between them matches itself
//! under any shift along it, so one cluster covers both. A rail is told from a flat band of one
//! pack by running on beyond the link.

use glam::Vec2;
use objnet_geometry::{Bounds, median};
use objnet_growth::Match;
use objnet_imaging::{Plane, Pyramid};

use super::link::{Link, Seam, weight};
use crate::Context;

/// A band may be a rail if it has less than this share of the evidence of the richest on each side.
const MAX_EVIDENCE: f32 = 0.3;
/// The least share of a rail's colour change that is across it, not along it.
const MIN_STRAIGHTNESS: f32 = 0.68;
/// As that, where no matches lie beyond the band to suggest a second shelf.
const SURE_STRAIGHTNESS: f32 = 0.74;
/// Levels of change added to both directions, so that a flat band is no rail.
const FLAT_CHANGE: f32 = 2.0;
/// A rail is probed this many shifts beyond each end of the link.
const OVERHANG: f32 = 1.0;
/// Places probed beyond each end, on each of `LINES` lines through a band.
const PROBES: usize = 16;
const LINES: usize = 5;

/// The pieces of `link` between the rails that cross it.
pub fn cut(link: Link, context: Context) -> Vec<Link> {
    let Some(shift) = link.shift else { return vec![link] };
    let bands = Bands::new(&link, shift);
    let rails = bands.rails(context.pictures[link.pictures[0]]);
    if rails.is_empty() {
        return vec![link];
    }
    let across = bands.along.perp();
    let piece = |number: usize| {
        let before = number.checked_sub(1).map(|k| Seam { outward: -across, offset: -rails[k] });
        let after = rails.get(number).map(|&offset| Seam { outward: across, offset });
        link.within(before.into_iter().chain(after).collect())
    };
    (0..=rails.len()).filter_map(piece).collect()
}

/// The change of colour over `reach` pixels to either side of `point`: x along `direction`, y across it.
pub(super) fn colour_steps(plane: &Plane, point: Vec2, direction: Vec2, reach: f32) -> Vec2 {
    let step = |axis: Vec2| plane.colour(point + axis * reach).distance(plane.colour(point - axis * reach));
    Vec2::new(step(direction), step(direction.perp()))
}

/// Strips of the link parallel to its shift, one patch radius wide.
pub struct Bands {
    along: Vec2,
    shift: f32,
    /// Heads and tails together, with x along the shift.
    extent: Bounds,
    width: f32,
    evidence: Vec<f32>,
}

impl Bands {
    /// The bands of `link`, which is a shift.
    pub fn new(link: &Link, shift: Vec2) -> Self {
        let along = shift.normalize();
        let width = link.ends[0].radius;
        let turned = |point: Vec2| Vec2::new(along.dot(point), along.perp_dot(point));
        let extent = Bounds::of(link.ends.iter().flat_map(|end| &end.points).map(|&point| turned(point)));
        let mut evidence = vec![0.0; (extent.size().y / width) as usize + 2];
        for member in &link.matches {
            let band = (turned(Match::head(member)).y - extent.min.y) / width;
            evidence[band as usize] += (1.0 - band.fract()) * weight(member);
            evidence[band as usize + 1] += band.fract() * weight(member);
        }
        Self { along, shift: shift.length(), extent, width, evidence }
    }

    /// Whether a rail runs through `point`, and on beyond the link.
    pub fn has_rail_at(&self, point: Vec2, picture: &Pyramid) -> bool {
        self.straightness(self.along.perp_dot(point), picture) >= SURE_STRAIGHTNESS
    }

    /// The middle of each run of poor bands that holds a rail, as a distance across the shift.
    fn rails(&self, picture: &Pyramid) -> Vec<f32> {
        let richest = |bands: &[f32]| bands.iter().copied().fold(0.0, f32::max);
        let is_poor = |k: usize| {
            self.evidence[k] < MAX_EVIDENCE * richest(&self.evidence[..k]).min(richest(&self.evidence[k..]))
        };
        let poor: Vec<usize> = (0..self.evidence.len()).filter(|&k| is_poor(k)).collect();
        let rail = |run: &[usize]| {
            let places = run.iter().map(|&k| self.extent.min.y + k as f32 * self.width);
            median(places.filter(|&place| self.straightness(place, picture) >= MIN_STRAIGHTNESS))
        };
        poor.chunk_by(|a, b| a + 1 == *b).filter_map(rail).collect()
    }

    /// The share of the colour change beyond the link's ends that is across the band at `place`.
    fn straightness(&self, place: f32, picture: &Pyramid) -> f32 {
        let reach = self.width / LINES as f32;
        let plane = picture.level(reach);
        let beyond =
            (1..=PROBES).map(|probe| self.width + OVERHANG * self.shift * probe as f32 / PROBES as f32);
        let columns =
            beyond.flat_map(|distance| [self.extent.min.x - distance, self.extent.max.x + distance]);
        let line = |k: usize| place + (2 * k + 1) as f32 * reach - self.width;
        let points = columns.flat_map(|x| (0..LINES).map(move |k| self.along.rotate(Vec2::new(x, line(k)))));
        let change = |point: Vec2| colour_steps(plane, point, self.along, reach) + FLAT_CHANGE;
        let total: Vec2 = points.filter(|&point| picture.bounds().contains(point)).map(change).sum();
        total.y / total.element_sum().max(1.0)
    }
}
