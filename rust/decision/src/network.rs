//! Results in their final form.

use glam::Vec2;
use objnet_appearance::Warp;
use objnet_geometry::{Bounds, Region};
use objnet_hypotheses::Correspondence;
use objnet_shapes::Mask;

/// What shows a region to be a copy.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Deserialize, serde::Serialize)]
pub enum Basis {
    /// Matches were grown over it.
    Print,
    /// The built-in network cut it out, and finds it like the others.
    Outline,
    /// Pretrained models did.
    Model,
    /// It is the example that the user gave.
    User,
}

/// One copy of an object.
#[derive(Clone, Debug, serde::Deserialize, serde::Serialize)]
pub struct Instance {
    /// The picture that shows it.
    pub picture: usize,
    /// Its visible pixels.
    pub mask: Mask,
    /// The map from its frame.
    pub warp: Warp,
    /// The number of that frame, in a network of several views.
    pub view: usize,
    /// From 0 to 1: its set's score, times the chance that it belongs.
    pub score: f32,
    /// What shows it to be a copy.
    pub basis: Basis,
}

impl Instance {
    /// Whether it is the mirror image of the frame's copy.
    pub fn is_mirrored(&self) -> bool {
        is_mirrored(&self.warp, self.mask.bounds().centre())
    }
}

/// Whether `warp` turns its frame over, at `point` of the picture.
pub fn is_mirrored(warp: &Warp, point: Vec2) -> bool {
    warp.local(Region::disc(warp.frame_from_picture(point), 1.0)).is_mirrored()
}

/// A place of a row or grid that holds no copy.
#[derive(Clone, Debug, serde::Deserialize, serde::Serialize)]
pub struct Gap {
    /// The picture that shows it.
    pub picture: usize,
    /// Those of the copy that would stand there.
    pub bounds: Bounds,
    /// Whether something else stands there.
    pub is_foreign: bool,
}

/// A set of identical objects.
#[derive(Clone, Debug)]
pub struct Network {
    /// Two or more.
    pub instances: Vec<Instance>,
    /// At most one for each pair.
    pub links: Vec<Correspondence>,
    /// The networks that repeat inside these objects.
    pub parts: Vec<Network>,
    /// None, one or two step vectors.
    pub lattice: Vec<Vec2>,
    /// The places of its rows and grids that hold no copy.
    pub gaps: Vec<Gap>,
    /// The chance that nine in ten of its copies are right, and nine in ten of the true ones are in it.
    pub score: f32,
}

/// Why a hypothesis lost, in a word. It describes the choice, and has no part in it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Deserialize, serde::Serialize)]
pub enum Reason {
    /// It scored too low.
    Chance,
    /// Each of its copies holds several chosen ones.
    Group,
    /// Chosen sets have its pixels.
    Overlap,
    /// It scored too low; its copies lie side by side, and do not look like objects.
    Surface,
}

/// A hypothesis that lost.
#[derive(Clone, Debug, serde::Deserialize, serde::Serialize)]
pub struct Rejection {
    /// The picture that shows it.
    pub picture: usize,
    /// Those of its copies.
    pub boxes: Vec<Bounds>,
    /// What it would have scored as a set.
    pub score: f32,
    /// Why it lost.
    pub reason: Reason,
    /// The names of the features that told most against it.
    pub against: Vec<String>,
}
