//! One set of identical objects: a frame, and every copy that can be grown from it.

use objnet_geometry::{Hull, RegionMatch, share};
use objnet_growth::Match;

use super::claims::{Claims, Owner};
use super::footprint::Footprint;
use super::link::{Link, Seam, is_shift};
use crate::cut::warp::Warp;

/// How far the object may reach past its matches, in their sizes.
pub const MARGIN: f32 = 0.42;
/// More copies than this are a crowd.
pub const FEW_COPIES: usize = 8;
/// The number of copies that `is_upright` tests.
const UPRIGHT_SAMPLE: usize = 24;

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
    /// Where the frame's copy was cut from its neighbours.
    pub seams: Vec<Seam>,
    /// How far the founding copies look alike, at least roughly.
    pub extent: Hull,
    /// Whether the frame is a known view, so that the object ends where that view does.
    pub is_framed: bool,
    /// The `Link::looseness` of the link that founded it.
    pub looseness: f32,
    /// Against chance: 1 is just enough.
    pub strength: f32,
}

impl Set {
    /// The set of the head of `link` and of `partner`, its tail. It claims both.
    pub fn new(number: u32, link: &Link, partner: Copy, extent: Hull, claims: &mut Claims) -> Self {
        let frame = Copy::at_frame(link.pictures[0], link.matches.iter().copied(), link.evidence);

        let mut set = Self {
            number,
            copies: Vec::new(),
            seams: link.seams.clone(),
            extent,
            is_framed: false,
            looseness: link.looseness(),
            strength: 0.0,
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

    /// Gives the ends of `link` to two copies, of which it shows more.
    pub fn attach(&mut self, link: &Link, owners: [Owner; 2], claims: &mut Claims) {
        for (link, owner) in [link.reversed(), link.clone()].iter().zip(owners) {
            let copy = &mut self.copies[owner.copy as usize];
            let from_frame = |member: &Match| {
                let RegionMatch { tail, .. } = member.regions;
                Match { regions: RegionMatch { head: copy.warp.region_in_frame(tail), tail }, ..*member }
            };
            let extra: Vec<Match> = link.matches.iter().map(from_frame).collect();
            claims.claim(copy.picture, extra.iter().map(|member| member.regions.tail), owner);
            self.extent =
                Hull::of(self.extent.corners().iter().copied().chain(extra.iter().map(Match::head)));
            copy.matches.extend(extra);
        }
    }

    /// Whether there are more than a few copies.
    pub fn is_crowd(&self) -> bool {
        self.copies.len() > FEW_COPIES
    }

    /// Whether most copies are turned alike, as on a shelf.
    pub fn is_upright(&self) -> bool {
        share(self.copies.iter().take(UPRIGHT_SAMPLE), |copy| is_shift(&copy.matches)) >= 0.5
    }

    /// Drops the matches that fail `test`, except on a copy where all do. No claim is released.
    pub fn retain(&mut self, test: impl Fn(&Match) -> bool) {
        for copy in self.copies.iter_mut().filter(|copy| copy.matches.iter().any(&test)) {
            copy.matches.retain(&test);
            copy.place = Footprint::of(copy.matches.iter().map(|member| member.regions.tail));
        }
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
