//! A link's strength against chance, which replaces the paper's 3% area floor.
//!
//! `strength = evidence · exactness / (min_evidence · (places / MAX_PLACES)^0.85 · others^0.3)`
//!
//! The more places of its size a picture has, and the more other pictures there are, the likelier a
//! link is by chance. The judge adds this to the strength of the set that the link founds.

use glam::FloatExt;
use objnet_geometry::Hull;

use std::f32::consts::TAU;

use glam::{Vec2, Vec3A};
use objnet_geometry::{Region, RegionMatch};
use objnet_growth::{Match, Views};

use super::link::{CHANCE_GRIP, Link, misfit};
use crate::Context;

/// Of this many matches, a texture has at most so many that fit in one place only.
const ASKED: usize = 12;
const MAX_UNIQUE: usize = 3;
/// The other places: for each ring, its distance in radii of the match, and the places on it.
const RINGS: [(f32, usize); 2] = [(0.9, 8), (1.5, 12)];
/// A match fits there as well if it loses no more NCC than this.
const AS_WELL: f32 = 0.08;
const PLACES_POWER: f32 = 0.85;
/// Beyond this many places, the evidence needed stops rising.
const MAX_PLACES: f32 = 400.0;
const PICTURES_POWER: f32 = 0.3;
/// The weight of the extent in a link's size, against the matches', which are surer.
const EXTENT_SHARE: f32 = 0.1;
/// The `1 − NCC` that look-alikes reach, and the least that cameras allow.
const CHANCE_MISFIT: f32 = 0.15;
const LEAST_MISFIT: f32 = 0.01;
/// The weight of that measure against grip, which is low on smooth things however exact.
/// Ribs and ripples are smooth too, so it does not count for a period.
const LIKENESS_SHARE: f32 = 0.4;

/// At least 1 for a link that may found a set. `extent` is how far its ends look alike.
pub fn strength(link: &Link, extent: &Hull, context: Context) -> f32 {
    let size = link.ends[0].size().lerp(extent.area().sqrt() + link.ends[0].radius, EXTENT_SHARE);
    let places = context.pictures[link.pictures[0]].bounds().size().element_product() / (size * size);
    let others = if link.is_within_a_picture() { 1 } else { context.pictures.len() - 1 };
    let chances = (places / MAX_PLACES).min(1.0).powf(PLACES_POWER) * (others as f32).powf(PICTURES_POWER);
    link.evidence * exactness(link) / (context.options.min_evidence * chances).max(f32::EPSILON)
}

/// How exact the link's better matches are: look-alikes in a texture match widely, but never well.
fn exactness(link: &Link) -> f32 {
    let likeness = (CHANCE_MISFIT / misfit(&link.matches).max(LEAST_MISFIT)).ln();
    let weight = if link.is_period() { 0.0 } else { LIKENESS_SHARE };
    (link.grip() - CHANCE_GRIP).lerp(likeness, weight).max(0.0)
}

/// Whether most of the matches fit as well a short way off, as those on a halftone or a knurled foil do.
/// However many they are, they then say nothing of where one place lies on the other.
pub fn is_on_texture(link: &Link, context: Context) -> bool {
    let [head, tail] = link.pictures.map(|picture| context.pictures[picture]);
    let fits_elsewhere = |member: &Match| {
        let fits = |shift: Vec2| {
            let tail_region = Region { centre: member.regions.tail.point(shift), ..member.regions.tail };
            let guess = RegionMatch { tail: tail_region, ..member.regions };
            Views { head, tail }.propose(guess, member.ncc - AS_WELL, Vec3A::ONE).is_some()
        };
        let ring = |(radius, count): (f32, usize)| {
            (0..count).map(move |k| radius * Vec2::from_angle(TAU * k as f32 / count as f32))
        };
        RINGS.into_iter().flat_map(ring).any(fits)
    };
    let firm: Vec<&Match> = link.matches.iter().filter(|member| member.is_firm()).collect();
    if firm.len() < ASKED {
        return false;
    }
    let asked = firm.iter().step_by(firm.len().div_ceil(ASKED));
    asked.filter(|member| !fits_elsewhere(member)).nth(MAX_UNIQUE).is_none()
}
