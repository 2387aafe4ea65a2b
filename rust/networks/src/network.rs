//! Sets in their final form.

use std::sync::Arc;

use glam::Vec2;
use objnet_geometry::Region;
use objnet_growth::Match;

use crate::candidate::Copy;
use crate::cut::gaps::Gap;
use crate::cut::mask::Mask;
use crate::cut::warp::Warp;

/// What shows a region to be a copy.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Deserialize, serde::Serialize)]
pub enum Basis {
    /// Matches were grown over it.
    Print,
    /// Its outline and its look fit the set's template.
    Outline,
    /// A model cut it out, and finds it like the others.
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
    /// From 0 to 1: its set's score, and less if it fits the set poorly.
    pub score: f32,
    /// Whether it is the mirror image of the frame's copy.
    pub mirrored: bool,
    /// What shows it to be a copy.
    pub basis: Basis,
}

impl Instance {
    /// In picture 0; `None` if `mask` is empty.
    pub(crate) fn new(copy: Copy, mask: Mask, score: f32, basis: Basis) -> Option<Self> {
        let unit = Region::disc(copy.warp.frame_from_picture(copy.bounds.centre()), 1.0);
        let mirrored = copy.warp.local(unit).is_mirrored();
        Some(Self { picture: 0, mask: mask.trimmed()?, warp: copy.warp, view: 0, score, mirrored, basis })
    }
}

/// The matches grown between two instances.
#[derive(Clone, Debug, serde::Deserialize, serde::Serialize)]
pub struct Correspondence {
    /// The instances of the heads and of the tails.
    pub instances: [usize; 2],
    /// As in `Instance::score`.
    pub score: f32,
    /// Its members; shared, as they are most of a collection's memory.
    pub matches: Arc<[Match]>,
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
    /// Roughly the chance that the set is right.
    pub score: f32,
}
