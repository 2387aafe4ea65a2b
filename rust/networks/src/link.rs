//! A correspondence between two regions, which should each be one object.

use glam::Vec2;
use objnet_geometry::{Bounds, SpatialGrid};
use objnet_growth::Match;

use crate::footprint::Footprint;

/// Fewer matches than this are no link.
const MIN_MATCHES: usize = 4;
/// Pixels across a bucket of the index of ends: a small object.
const BUCKET: f32 = 64.0;
/// The NCC that refinement reaches by chance on a good share of unrelated patches.
const CHANCE_NCC: f32 = 0.72;
/// Added to `1 − NCC²`: beyond about 0.99, a better correlation only shows a cleaner camera.
const NOISE_FLOOR: f32 = 0.02;

/// A straight seam between touching copies, seen from one of them.
#[derive(Clone, Copy, Debug)]
pub struct Seam {
    /// The unit normal that points out of the copy.
    pub outward: Vec2,
    /// The seam's distance from the origin along it.
    pub offset: f32,
}

impl Seam {
    /// Pixels by which `point` lies beyond the seam; negative on the copy's side.
    pub fn beyond(&self, point: Vec2) -> f32 {
        self.outward.dot(point) - self.offset
    }
}

/// Matches between two regions.
#[derive(Clone, Debug)]
pub struct Link {
    /// The pictures of the heads and of the tails.
    pub pictures: [usize; 2],
    /// At least four.
    pub matches: Vec<Match>,
    /// What the heads cover, and what the tails do.
    pub ends: [Footprint; 2],
    /// How unlikely the matches are by chance; see `evidence`.
    pub evidence: f32,
    /// Where the head was cut from its neighbours in a row.
    pub seams: Vec<Seam>,
    /// Whether the ends are groups of objects or whole scenes. Such a link founds no set.
    pub composite: bool,
}

impl Link {
    /// `None` if there are too few matches.
    pub fn new(pictures: [usize; 2], matches: Vec<Match>, seams: Vec<Seam>) -> Option<Self> {
        (matches.len() >= MIN_MATCHES).then(|| {
            let heads = Footprint::of(matches.iter().map(|member| member.regions.head));
            let tails = Footprint::of(matches.iter().map(|member| member.regions.tail));
            Self {
                pictures,
                evidence: evidence(&matches),
                matches,
                ends: [heads, tails],
                seams,
                composite: false,
            }
        })
    }

    /// The link made of the matches that pass `test`.
    pub fn filtered(&self, test: impl Fn(&Match) -> bool) -> Option<Self> {
        Self::new(self.pictures, self.matches.iter().copied().filter(test).collect(), self.seams.clone())
    }

    /// Whether both ends lie in one picture.
    pub fn is_within_a_picture(&self) -> bool {
        self.pictures[0] == self.pictures[1]
    }
}

/// A log likelihood ratio against chance, up to a factor.
///
/// `n` independent samples correlate by `ρ` with a probability of about `(1 − ρ²)^(n/2)`. A patch
/// has more independent samples the finer its texture, which its grip measures.
pub fn evidence(matches: &[Match]) -> f32 {
    let surprise = |ncc: f32| -(1.0 - ncc * ncc + NOISE_FLOOR).ln();
    matches
        .iter()
        .map(|member| member.grip.ln_1p() * (surprise(member.ncc) - surprise(CHANCE_NCC)).max(0.0))
        .sum()
}

/// The ends of links, by picture and place.
pub struct EndIndex(Vec<SpatialGrid<(usize, usize)>>);

impl EndIndex {
    /// Indexes both ends of each link.
    pub fn new(links: &[Link], pictures: usize) -> Self {
        let mut grids = vec![SpatialGrid::new(BUCKET); pictures];
        for (number, link) in links.iter().enumerate() {
            for end in 0..2 {
                grids[link.pictures[end]].insert(link.ends[end].bounds(), (number, end));
            }
        }
        Self(grids)
    }

    /// The `(link, end)` pairs that may meet `bounds`, in order.
    pub fn near(&self, picture: usize, bounds: Bounds) -> Vec<(usize, usize)> {
        self.0[picture].near(bounds)
    }
}
