//! Whether a link is beyond chance, and so may found a set. This replaces the paper's 3% area floor.

use glam::FloatExt;
use objnet_geometry::Hull;
use objnet_growth::Match;

use crate::Context;
use crate::link::{CHANCE_GRIP, Link, misfit};
use crate::set::{FEW_COPIES, Set};

/// The more places of its size a picture has, the likelier a link is by chance. The evidence asked
/// of a founder grows as this power of their number, up to `MAX_PLACES`.
const PLACES_POWER: f32 = 0.85;
const MAX_PLACES: f32 = 400.0;
/// And between pictures, as this power of the number of other pictures.
const PICTURES_POWER: f32 = 0.3;
/// The weight of the extent in that size, against the matches', which are surer.
const EXTENT_SHARE: f32 = 0.1;
/// Tiles, ribs and ripples are periodic too, so a period of a row must be this much stronger.
const PERIOD_FACTOR: f32 = 1.8;
/// That lenience is for poor pictures. One with a strong set asks this share of its strength.
const SHARE_OF_BEST: f32 = 0.05;
/// Up to this many times the usual: where packs are that sharp, so are the letters on them.
const MAX_FOR_BEST: f32 = 1.4;
/// The `1 − NCC` that look-alikes reach, and the least that cameras allow.
const CHANCE_MISFIT: f32 = 0.15;
const LEAST_MISFIT: f32 = 0.01;
/// The weight of that measure against grip, which is low on smooth things however exact.
/// Ribs and ripples are smooth too, so it does not count for a period.
const LIKENESS_SHARE: f32 = 0.4;
/// A crowd is evidence in itself, but only by its copies with this much evidence, in all and for
/// each match: a speck or a weave has less.
const MIN_CROWD_EVIDENCE: f32 = 16.0;
const MIN_CROWD_DENSITY: f32 = 0.8;

/// A link's evidence, weighed by how exact its better matches are: look-alikes in a texture match
/// widely, but never well.
pub fn strength(link: &Link) -> f32 {
    let likeness = (CHANCE_MISFIT / misfit(&link.matches).max(LEAST_MISFIT)).ln();
    link.evidence
        * (link.grip() - CHANCE_GRIP)
            .lerp(likeness, if link.is_period() { 0.0 } else { LIKENESS_SHARE })
            .max(0.0)
}

/// Whether a copy or a link counts toward a crowd.
pub fn is_crowd_member(evidence: f32, matches: &[Match]) -> bool {
    evidence >= MIN_CROWD_EVIDENCE.max(MIN_CROWD_DENSITY * matches.len() as f32)
}

/// The most such copies in one picture: over many pictures, chance gathers a crowd too.
pub fn crowd_size(set: &Set) -> usize {
    let members = set.copies.iter().filter(|copy| is_crowd_member(copy.evidence, &copy.matches));
    let mut pictures: Vec<usize> = members.map(|copy| copy.picture).collect();
    pictures.sort_unstable();
    pictures.chunk_by(|a, b| a == b).map(<[usize]>::len).max().unwrap_or(0)
}

/// The factor on a founder's strength for so many copies.
pub fn bonus(copies: usize) -> f32 {
    (copies as f32 / FEW_COPIES as f32).max(1.0)
}

/// The strength asked of `link`, where the best founder in its picture had `best`.
pub fn needed_strength(link: &Link, extent: &Hull, best: f32, context: Context) -> f32 {
    let size = link.ends[0].size().lerp(extent.area().sqrt() + link.ends[0].radius, EXTENT_SHARE);
    let places = context.pictures[link.pictures[0]].bounds().size().element_product() / (size * size);
    let (full, for_places) = (context.options.min_evidence, (places / MAX_PLACES).powf(PLACES_POWER));
    let for_texture = if link.is_period() { PERIOD_FACTOR } else { 1.0 };
    let for_best = (SHARE_OF_BEST * best).min(MAX_FOR_BEST * full);
    let others = if link.is_within_a_picture() { 1 } else { context.pictures.len() - 1 };
    (full * (for_places * for_texture).min(1.0)).max(for_best) * (others as f32).powf(PICTURES_POWER)
}
