//! One set of identical objects: a frame, and every copy that can be grown from it.

use objnet_geometry::RegionMatch;
use objnet_growth::Match;

use super::Origin;
use super::claims::{Claims, Owner};
use super::footprint::Footprint;
use super::link::{Link, looseness, misfit};
use objnet_appearance::Warp;

/// How far the object may reach past its matches, in their sizes.
pub const MARGIN: f32 = 0.42;

/// One copy of a set's object.
#[derive(Clone, Debug)]
pub struct Copy {
    pub picture: usize,
    pub warp: Warp,
    /// From the frame to this copy.
    pub matches: Vec<Match>,
    /// What they cover in the picture.
    pub place: Footprint,
    pub evidence: f32,
}

impl Copy {
    /// The copy at the tail of a link from the frame.
    pub fn at_tail(link: &Link) -> Option<Self> {
        let matches = link.matches.clone();
        let place = link.ends[1].clone();
        Some(Self {
            picture: link.pictures[1],
            warp: Warp::fit(&matches)?,
            matches,
            place,
            evidence: link.evidence,
        })
    }

    /// The frame's own copy, which has matched wherever any other has.
    fn at_frame(picture: usize, matches: impl Iterator<Item = Match>, evidence: f32) -> Self {
        let to_itself = |member: Match| Match {
            regions: RegionMatch { tail: member.regions.head, ..member.regions },
            ..member
        };
        let matches: Vec<Match> = matches.map(to_itself).collect();
        let place = Footprint::of(matches.iter().map(|member| member.regions.head));
        Self { picture, warp: Warp::identity(), matches, place, evidence }
    }
}

/// The copies of one object. The first is the frame.
#[derive(Clone, Debug)]
pub struct Set {
    pub number: u32,
    pub copies: Vec<Copy>,
    /// Whether the frame is a known view, so that the object ends where that view does.
    pub is_framed: bool,
    /// The `looseness` of the link that founded it.
    pub looseness: f32,
    /// What else is known of that link.
    pub origin: Origin,
}

impl Set {
    /// The set of the head of `link` and of `partner`, its tail. It claims both.
    pub fn new(number: u32, link: &Link, partner: Copy, claims: &mut Claims) -> Self {
        let frame = Copy::at_frame(link.pictures[0], link.matches.iter().copied(), link.evidence);
        let mut set = Self {
            number,
            copies: Vec::new(),
            is_framed: false,
            looseness: looseness(misfit(&link.matches)),
            origin: Origin { evidence: link.evidence, symmetry: link.symmetry(), flavour: 0 },
        };
        [frame, partner].into_iter().for_each(|copy| set.admit(copy, claims));
        set
    }

    /// The claim of the copy numbered `copy`.
    pub fn owner(&self, copy: usize) -> Owner {
        Owner { set: self.number, copy: copy as u32 }
    }

    /// Adds a copy and claims it.
    pub fn admit(&mut self, copy: Copy, claims: &mut Claims) {
        claims.claim(
            copy.picture,
            copy.matches.iter().map(|member| member.regions.tail),
            self.owner(self.copies.len()),
        );
        self.copies.push(copy);
    }

    /// Gives the frame's copy what later copies matched, and its first partner did not show.
    pub fn widen_frame(&mut self, claims: &mut Claims) {
        let frame = &self.copies[0];
        let later = self.copies[2..].iter().flat_map(|copy| &copy.matches);
        let extra: Vec<Match> =
            later.filter(|member| !frame.place.contains(member.head())).copied().collect();
        claims.claim(frame.picture, extra.iter().map(|member| member.regions.head), self.owner(0));
        self.copies[0] =
            Copy::at_frame(frame.picture, frame.matches.iter().copied().chain(extra), frame.evidence);
    }
}
