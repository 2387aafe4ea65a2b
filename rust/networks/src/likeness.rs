//! How far two linked copies look alike at a coarse scale.
//!
//! Of two real bottles only the labels match in detail, but their shoulders and caps match once
//! blurred. Regrowing a link on coarser lattices shows how large the object may be.

use glam::Vec2;
use objnet_geometry::{Hull, Lattice, Region, RegionMatch};
use objnet_growth::{Expansion, Match, Territory, Views};

use crate::Context;
use crate::claims::Claims;
use crate::link::{Link, evidence};
use crate::warp::Warp;

/// The coarse lattices' pitches, over the link's own.
const COARSENINGS: [f32; 2] = [1.75, 3.0];
/// Places from which each is grown.
const PLANTINGS: usize = 12;
/// Growth stays within this share of the shift from the link's middle, along the shift.
const MAX_ALONG: f32 = 0.5;

/// What coarse growth adds to a link.
pub struct Likeness {
    /// Round the firm matches of every scale, in the head's picture.
    pub hull: Hull,
    /// That of the coarse matches.
    pub evidence: f32,
}

/// Keeps coarse growth on the head's side of every seam, and off the tail and other copies.
struct Side<'a> {
    link: &'a Link,
    claims: &'a Claims,
    middle: Vec2,
    shift: Option<Vec2>,
}

impl Territory for Side<'_> {
    fn allows(&self, guess: &RegionMatch) -> bool {
        let (link, head, tail) = (self.link, guess.head.centre, guess.tail.centre);
        let is_near =
            |shift: Vec2| (head - self.middle).dot(shift).abs() <= MAX_ALONG * shift.length_squared();
        link.seams.iter().all(|seam| seam.beyond(head) <= 0.0)
            && self.shift.is_none_or(is_near)
            && self
                .claims
                .owner(link.pictures[0], head)
                .or(self.claims.owner(link.pictures[1], tail))
                .is_none()
    }
}

impl Likeness {
    pub fn of(link: &Link, claims: &Claims, context: Context) -> Option<Self> {
        let warp = Warp::new(Warp::fit_plane(&link.matches)?, None);
        let views =
            Views { head: context.pictures[link.pictures[0]], tail: context.pictures[link.pictures[1]] };
        let mut side = Side { link, claims, middle: link.ends[0].centroid(), shift: link.shift() };
        let (mut points, mut total) = (link.ends[0].hull.corners().to_vec(), 0.0);
        for coarsening in COARSENINGS {
            let lattice = Lattice { pitch: (coarsening * link.ends[0].radius).round() };
            let mut expansion = Expansion::new(views, lattice, context.options.growth, 0);
            for &head in link.ends[0].points.iter().step_by(link.matches.len().div_ceil(PLANTINGS)) {
                expansion.plant(&warp.local(Region::disc(head, lattice.pitch)), &mut side);
            }
            expansion.converge(&mut side, context.watch);
            let matches = expansion.cluster().measured();
            total += evidence(&matches);
            points.extend(matches.iter().filter(|member| member.is_firm()).map(Match::head));
        }
        Some(Self { hull: Hull::of(points), evidence: total })
    }
}
