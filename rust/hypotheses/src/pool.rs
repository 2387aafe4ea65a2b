//! Every place of one picture that may hold a copy: its things, and the copies that growing found.
//!
//! A pool holds all that scoring needs, so scorers can be fitted without the pixels.

use objnet_appearance::Look;
use objnet_geometry::{Bounds, share};
use objnet_growth::Grown;
use objnet_imaging::Pyramid;
use objnet_things::{Shape, ShapeIndex, Thing};
use rayon::prelude::*;

use crate::overlay::{Bond, bonds};
use crate::print::link::looseness;
use crate::print::{GrownCopy, Print};

/// A grown copy and a thing are one place from this IoU on. Below it, the scorers choose between them.
const SAME_PLACE: f32 = 0.92;
/// One place is inside another that covers this share of it, and is this many times as large.
const INSIDE: f32 = 0.7;
const LARGER: f32 = 1.6;
/// The likest others that each place knows, and the best places among which they are sought.
const NEIGHBOURS: usize = 8;
const LANDMARKS: usize = 400;
/// A poorer thing is seldom real, so it is no one's neighbour.
const LANDMARK_QUALITY: f32 = 0.35;
/// The weight of a squared log ratio of sizes against the distance between vectors.
pub(crate) const SIZE_WEIGHT: f32 = 0.6;

/// A thing, a grown copy, or both.
#[derive(Clone, Debug, serde::Deserialize, serde::Serialize)]
pub struct Place {
    /// Its shape, its qualities and its vector.
    pub thing: Thing,
    /// Its pixels.
    pub look: Look,
    /// `None` if it is in no grown set.
    pub print: Option<Print>,
    /// The grown copy that lies most fully on it, as a place, and their IoU. That may be itself, or its label.
    pub printed: Option<(usize, f32)>,
    /// The best quality of a thing that it lies in.
    pub inside: f32,
    /// The best quality of a thing that lies in it.
    pub holds: f32,
    /// The share of it that such things cover, each by its squared quality.
    pub filled: f32,
    /// Its links to other places.
    pub bonds: Vec<Bond>,
    /// The likest sound places elsewhere, nearest first, each after its `distance`.
    pub neighbours: Vec<(f32, usize)>,
}

impl Place {
    /// With nothing known of the places round it.
    pub fn new(thing: Thing, print: Option<Print>, picture: &Pyramid) -> Self {
        let look = Look::new(&thing.shape, picture);
        Self {
            thing,
            look,
            print,
            printed: None,
            inside: 0.0,
            holds: 0.0,
            filled: 0.0,
            bonds: Vec::new(),
            neighbours: Vec::new(),
        }
    }

    /// Where it is.
    pub fn shape(&self) -> &Shape {
        &self.thing.shape
    }

    /// The logarithm of its size in pixels.
    pub fn log_size(&self) -> f32 {
        self.thing.shape.size().ln()
    }

    /// The logarithm of its long axis over its short one.
    pub fn log_elongation(&self) -> f32 {
        self.thing.shape.ellipse.elongation().ln()
    }

    /// How unlike `other` it is, by vector and by size.
    pub fn distance(&self, other: &Self, size_weight: f32) -> f32 {
        let log_ratio =
            2.0 * (self.shape().size() - other.shape().size()) / (self.shape().size() + other.shape().size());
        distance(&self.thing.vector, &other.thing.vector) + size_weight * log_ratio * log_ratio
    }

    /// Whether a network or growing gives some reason to think it an object.
    pub fn is_sound(&self) -> bool {
        self.thing.best_quality() >= LANDMARK_QUALITY || self.print.is_some()
    }
}

/// One less the cosine of two unit vectors.
pub fn distance(a: &[f32], b: &[f32]) -> f32 {
    let lanes = a.as_chunks::<4>().0.iter().zip(b.as_chunks::<4>().0);
    let products: glam::Vec4 = lanes.map(|(&a, &b)| glam::Vec4::from(a) * glam::Vec4::from(b)).sum();
    (1.0 - products.element_sum()).max(0.0)
}

/// The places of one picture.
#[derive(Clone, Debug, serde::Deserialize, serde::Serialize)]
pub struct Pool {
    /// The grown copies first, then the other things, the best first.
    pub places: Vec<Place>,
    /// What the picture shows.
    pub frame: Bounds,
    /// The links within the picture, which bonds name.
    pub clusters: Vec<Grown>,
}

impl Pool {
    /// `described` has a thing for each of the grown `copies`.
    pub fn new(
        picture: &Pyramid,
        things: &[Thing],
        (copies, described): (&[&GrownCopy], &[Thing]),
        clusters: Vec<Grown>,
    ) -> Self {
        let index: ShapeIndex = things.iter().map(|thing| thing.shape.bounds).collect();
        let mut is_free = vec![true; things.len()];
        let mut parts = Vec::new();
        for (copy, grown) in copies.iter().zip(described) {
            let near = index.meeting(copy.shape.bounds).map(|k| (things[k].shape.iou(&copy.shape), k));
            let mut thing = grown.clone();
            if let Some((iou, k)) = near.max_by(|a, b| a.0.total_cmp(&b.0)) {
                is_free[k] &= iou < SAME_PLACE;
                thing = seen_as(thing, &things[k], iou, copy.print.misfit);
            }
            parts.push((thing, Some(copy.print.clone())));
        }
        let free = things.iter().zip(is_free).filter(|(_, is_free)| *is_free);
        parts.extend(free.map(|(thing, _)| (thing.clone(), None)));
        let places = parts.into_par_iter().map(|(thing, print)| Place::new(thing, print, picture)).collect();
        Self { places, frame: picture.bounds(), clusters }.related()
    }

    /// The pool of the places whose shapes are `wanted`.
    pub fn only(&self, wanted: impl Fn(&Shape) -> bool) -> Self {
        let places = self.places.iter().filter(|place| wanted(place.shape())).cloned().collect();
        Self { places, frame: self.frame, clusters: self.clusters.clone() }.related()
    }

    /// An index of the places.
    pub fn index(&self) -> ShapeIndex {
        self.places.iter().map(|place| place.shape().bounds).collect()
    }

    /// The print of the grown copy on a place.
    pub fn print_of(&self, place: usize) -> Option<&Print> {
        self.places[self.places[place].printed?.0].print.as_ref()
    }

    /// Of the grown copies that `count`, the one that lies most fully on `shape`, and their IoU. What shows
    /// twice on it is a part, and does not stand for it.
    pub fn print_on(
        &self,
        shape: &Shape,
        index: &ShapeIndex,
        counts: impl Fn(&Print) -> bool,
    ) -> Option<(usize, f32)> {
        let set =
            |k: usize| self.places[k].print.as_ref().filter(|print| counts(print)).map(|print| print.set);
        let is_on = |&k: &usize| {
            let grown = self.places[k].shape();
            set(k).is_some() && grown.area <= 2.0 * LARGER * shape.area && shape.overlap(grown) >= 0.5
        };
        let on: Vec<usize> = index.meeting(shape.bounds).filter(is_on).collect();
        let single = on.iter().filter(|&&k| on.iter().all(|&other| other == k || set(other) != set(k)));
        single.map(|&k| (k, self.places[k].shape().iou(shape))).max_by(|a, b| a.1.total_cmp(&b.1))
    }

    /// The share of a place's box's sides that the frame cuts.
    pub fn cut_by_frame(&self, place: usize) -> f32 {
        let shape = self.places[place].shape();
        let inner = self.frame.padded(-shape.cover.step);
        let margins = [shape.bounds.min - inner.min, inner.max - shape.bounds.max];
        share(margins.iter().flat_map(|margin| margin.to_array()), |margin| margin < 0.0)
    }

    fn related(mut self) -> Self {
        let index = self.index();
        let sound: Vec<usize> = (0..self.places.len()).filter(|&k| self.places[k].is_sound()).collect();
        let landmarks: Vec<usize> =
            sound.iter().copied().step_by(sound.len().div_ceil(LANDMARKS).max(1)).collect();
        let relations = |(number, place): (usize, &Place)| {
            let printed = if place.print.is_some() {
                Some((number, 1.0))
            } else {
                self.print_on(place.shape(), &index, |_| true)
            };
            (self.nesting(place, &index), self.neighbours(place, &landmarks), printed)
        };
        let relations: Vec<_> = self.places.par_iter().enumerate().map(relations).collect();
        let bonds = bonds(&self.places, &self.clusters, &index);
        for ((place, ([inside, holds, filled], neighbours, printed)), bonds) in
            self.places.iter_mut().zip(relations).zip(bonds)
        {
            (place.inside, place.holds, place.filled) = (inside, holds, filled);
            (place.neighbours, place.bonds, place.printed) = (neighbours, bonds, printed);
        }
        self
    }

    /// Its `inside`, `holds` and `filled`.
    fn nesting(&self, place: &Place, index: &ShapeIndex) -> [f32; 3] {
        let lies_in =
            |inner: &Shape, outer: &Shape| outer.area >= LARGER * inner.area && outer.covers(inner) >= INSIDE;
        let [mut inside, mut holds, mut filled] = [0.0_f32; 3];
        for other in index.meeting(place.shape().bounds).map(|k| &self.places[k].thing) {
            let quality = other.best_quality();
            if lies_in(place.shape(), &other.shape) {
                inside = inside.max(quality);
            } else if lies_in(&other.shape, place.shape()) {
                holds = holds.max(quality);
                filled += quality * quality * other.shape.area / place.shape().area;
            }
        }
        [inside, holds, filled.min(1.0)]
    }

    fn neighbours(&self, place: &Place, landmarks: &[usize]) -> Vec<(f32, usize)> {
        let mut near: Vec<_> =
            landmarks.iter().map(|&k| (place.distance(&self.places[k], SIZE_WEIGHT), k)).collect();
        near.sort_unstable_by_key(|&(distance, k)| (distance.to_bits(), k));
        let is_elsewhere = |&(_, k): &(f32, usize)| self.places[k].shape().overlap(place.shape()) < 0.5;
        near.into_iter().filter(is_elsewhere).take(NEIGHBOURS).collect()
    }
}

/// A `grown` copy with what a network says of the thing on it. On exact print the graph cut gives the
/// better shape; on round or shiny goods, the network does.
fn seen_as(grown: Thing, thing: &Thing, iou: f32, misfit: f32) -> Thing {
    if iou >= SAME_PLACE && looseness(misfit) > 0.5 {
        return thing.clone();
    }
    let share = (iou / SAME_PLACE).min(1.0);
    let Thing { quality, agreement, model_quality, .. } = *thing;
    Thing {
        quality: share * quality,
        agreement: share * agreement,
        model_quality: share * model_quality,
        ..grown
    }
}
