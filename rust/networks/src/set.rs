//! One set of identical objects: a frame, and every copy that can be grown from it.

use glam::Vec2;
use objnet_geometry::{Bounds, Lattice, Region, RegionMatch, share};
use objnet_growth::{Expansion, Match, Territory, Views};
use objnet_imaging::PATCH_RADIUS;
use rayon::prelude::*;

use crate::Context;
use crate::claims::{Claims, Owner};
use crate::footprint::Footprint;
use crate::hints::{Hint, Pool};
use crate::link::{Link, Seam};
use crate::reliability::is_reliable;
use crate::warp::Warp;

/// Copies are grown on a lattice with about this many sites on the object: enough to follow a
/// bend, and with patches large enough to match a blurred copy.
const SITES_PER_OBJECT: f32 = 200.0;
/// How far the object may reach past the founding link, in the link's sizes.
pub const MARGIN: f32 = 0.5;
/// The most candidates that are grown against one frozen state.
const CANDIDATES_PER_WAVE: usize = 16;
/// Two poses are one if they put the object within this many of its sizes of the same place.
const SAME_PLACE: f32 = 0.3;
/// They also turn and stretch alike; see `RegionMatch::twist`.
const SAME_TWIST: f32 = 0.5;
/// A copy that matches less than this share of the object is searched for hidden pieces.
const WHOLE: f32 = 0.85;
/// A copy matches at least this share of what its picture could show of the object.
const MIN_COVERAGE: f32 = 0.35;
/// And this share of the whole object, however little its picture could show.
const MIN_VISIBLE: f32 = 0.15;
/// A candidate is dropped if other copies have claimed more than this share of it.
const MAX_TAKEN: f32 = 0.4;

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
    fn at_tail(link: Link) -> Option<Self> {
        let Link { pictures, matches, ends: [_, place], evidence, .. } = link;
        Some(Self { picture: pictures[1], warp: Warp::fit(&matches)?, matches, place, evidence })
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

    pub fn is_mirrored(&self) -> bool {
        self.matches[0].regions.is_mirrored()
    }
}

/// The copies of one object. The first is the frame.
#[derive(Clone, Debug)]
pub struct Set {
    pub number: u32,
    pub copies: Vec<Copy>,
    /// Where the frame's copy was cut from its neighbours.
    pub seams: Vec<Seam>,
}

impl Set {
    /// Founds a set on `link`, of `family`, finds its other copies, and claims them all.
    pub fn found(
        number: u32,
        link: &Link,
        family: usize,
        pool: &Pool,
        claims: &mut Claims,
        context: Context,
    ) -> Option<Self> {
        let frame = Copy::at_frame(link.pictures[0], link.matches.iter().copied(), link.evidence);
        let founders = [frame, Copy::at_tail(link.clone())?];
        let mut set = Self { number, copies: Vec::new(), seams: link.seams.clone() };
        founders.into_iter().for_each(|copy| set.admit(copy, claims));
        let mut search = Search::new(link, pool, context);
        let mut asked = 0;
        while asked < set.copies.len() && !context.watch.is_cancelled() {
            let is_free = |hint: &Hint| claims.owner(hint.picture, hint.regions.tail.centre).is_none();
            let hints =
                set.copies[asked..].par_iter().flat_map_iter(|copy| pool.hints(copy, family, is_free));
            let hints = hints.filter_map(|hint| search.settle(hint)).collect();
            asked = set.copies.len();
            search.follow(hints, &mut set, claims);
        }
        set.widen_frame(claims);
        Some(set)
    }

    fn admit(&mut self, copy: Copy, claims: &mut Claims) {
        let owner = Owner { set: self.number, copy: self.copies.len() as u32 };
        claims.claim(copy.picture, copy.matches.iter().map(|member| member.regions.tail), owner);
        self.copies.push(copy);
    }

    /// Gives the frame's copy what later copies matched, and its first partner did not show.
    fn widen_frame(&mut self, claims: &mut Claims) {
        let frame = &self.copies[0];
        let later = self.copies[2..].iter().flat_map(|copy| &copy.matches);
        let extra: Vec<Match> =
            later.filter(|member| !frame.place.contains(member.head())).copied().collect();
        claims.claim(
            frame.picture,
            extra.iter().map(|member| member.regions.head),
            Owner { set: self.number, copy: 0 },
        );
        self.copies[0] =
            Copy::at_frame(frame.picture, frame.matches.iter().copied().chain(extra), frame.evidence);
    }
}

/// Keeps a candidate near the object, and off every other copy.
struct Confines<'a> {
    search: &'a Search<'a>,
    claims: &'a Claims,
    frame: Owner,
    picture: usize,
}

impl Territory for Confines<'_> {
    fn allows(&self, guess: &RegionMatch) -> bool {
        let (founder, head) = (self.search.founder, guess.head.centre);
        self.search.bounds.contains(head)
            && founder.seams.iter().all(|seam| seam.beyond(head) <= 0.0)
            && self.claims.owner(founder.pictures[0], head).is_none_or(|owner| owner == self.frame)
            && self.claims.owner(self.picture, guess.tail.centre).is_none()
    }
}

/// The search for a set's other copies.
struct Search<'a> {
    founder: &'a Link,
    pool: &'a Pool<'a>,
    context: Context<'a>,
    lattice: Lattice,
    bounds: Bounds,
    centre: Vec2,
    /// Sites of the lattice at which the founding link matched firmly.
    landmarks: Vec<Region>,
    /// Poses that grew into something, but not into a copy.
    refused: Vec<Hint>,
}

impl<'a> Search<'a> {
    fn new(founder: &'a Link, pool: &'a Pool<'a>, context: Context<'a>) -> Self {
        let object = &founder.ends[0];
        let lattice = Lattice { pitch: (object.area / SITES_PER_OBJECT).sqrt().max(PATCH_RADIUS).round() };
        let mut sites: Vec<_> =
            founder.matches.iter().filter(|m| m.is_firm()).map(|m| lattice.cell(m.head())).collect();
        sites.sort_unstable_by_key(|site| site.to_array());
        sites.dedup();
        let landmarks =
            sites.into_iter().map(|site| Region::disc(lattice.centre(site), lattice.pitch)).collect();
        let bounds = object.bounds().padded(MARGIN * object.size());
        Self {
            founder,
            pool,
            context,
            lattice,
            bounds,
            centre: object.centroid(),
            landmarks,
            refused: Vec::new(),
        }
    }

    fn views(&self, picture: usize) -> Views<'a> {
        Views { head: self.context.pictures[self.founder.pictures[0]], tail: self.context.pictures[picture] }
    }

    fn settle(&self, hint: Hint) -> Option<(Hint, f32)> {
        let head = Region::disc(hint.regions.head.centre, hint.regions.head.radius().max(self.lattice.pitch));
        let (regions, ncc) = self.views(hint.picture).settle(hint.regions.propagated(head))?;
        (ncc >= self.context.options.growth.min_correlation).then_some((Hint { regions, ..hint }, ncc))
    }

    /// Grows the hints in waves, best first, and admits the copies that they lead to.
    fn follow(&mut self, mut hints: Vec<(Hint, f32)>, set: &mut Set, claims: &mut Claims) {
        hints.sort_by(|a, b| b.1.total_cmp(&a.1));
        let frame = Owner { set: set.number, copy: 0 };
        while !hints.is_empty() && !self.context.watch.is_cancelled() {
            let wave = self.next_wave(&mut hints, claims);
            let grow = |hint: &Hint| Some((*hint, self.grow(hint, frame, claims)?));
            let mut grown: Vec<_> = wave.par_iter().with_max_len(1).filter_map(grow).collect();
            grown.sort_by(|a, b| b.1.evidence.total_cmp(&a.1.evidence));
            for (hint, link) in grown {
                match self.verify(link, claims) {
                    Some(copy) => set.admit(copy, claims),
                    None => self.refused.push(hint),
                }
            }
        }
    }

    fn next_wave(&self, hints: &mut Vec<(Hint, f32)>, claims: &Claims) -> Vec<Hint> {
        let mut wave: Vec<Hint> = Vec::new();
        hints.retain(|(hint, _)| {
            if claims.owner(hint.picture, hint.regions.tail.centre).is_some() {
                return false;
            }
            let waits = wave.len() == CANDIDATES_PER_WAVE
                || wave.iter().any(|chosen| self.is_same_pose(chosen, hint));
            let repeats = |old: &Hint| self.is_same_pose(old, hint);
            wave.extend((!waits && !self.refused.iter().any(repeats)).then_some(*hint));
            waits
        });
        wave
    }

    fn is_same_pose(&self, a: &Hint, b: &Hint) -> bool {
        let reach = SAME_PLACE * self.founder.ends[0].area.sqrt() * a.regions.zoom();
        a.picture == b.picture
            && a.regions.carry(self.centre).distance(b.regions.carry(self.centre)) <= reach
            && a.regions.twist(&b.regions) <= SAME_TWIST
    }

    /// Grows from the hint, then from wherever that predicts the object beyond an occluder.
    fn grow(&self, hint: &Hint, frame: Owner, claims: &Claims) -> Option<Link> {
        let mut confines = Confines { search: self, claims, frame, picture: hint.picture };
        let stream = u64::from(hint.regions.tail.centre.element_sum().to_bits());
        let mut expansion =
            Expansion::new(self.views(hint.picture), self.lattice, self.context.options.growth, stream);
        expansion.plant_near(&hint.regions, &mut confines);
        expansion.converge(&mut confines, self.context.watch);
        let matches = expansion.cluster().matches();
        if (4..(WHOLE * self.landmarks.len() as f32) as usize).contains(&matches.len()) {
            let warp = Warp::new(Warp::fit_plane(matches)?, None);
            for &landmark in &self.landmarks {
                expansion.plant(&warp.local(landmark), &mut confines);
            }
            expansion.converge(&mut confines, self.context.watch);
        }
        Link::new([self.founder.pictures[0], hint.picture], expansion.cluster().measured(), Vec::new())
    }

    fn verify(&self, link: Link, claims: &Claims) -> Option<Copy> {
        if claims.taken(link.pictures[1], &link.ends[1]) > MAX_TAKEN || !is_reliable(&link, self.context) {
            return None;
        }
        let seen = share(&self.landmarks, |landmark| link.ends[0].contains(landmark.centre));
        let copy = (seen >= MIN_VISIBLE).then(|| Copy::at_tail(link))??;
        let frame = self.context.pictures[copy.picture].bounds();
        let in_frame =
            share(&self.landmarks, |landmark| frame.contains(copy.warp.picture_from_frame(landmark.centre)));
        if std::env::var("DBG").is_ok() {
            eprintln!(
                "  cand {:?} seen {seen:.2} in {in_frame:.2} ev {:.0}/{:.0} rival {}",
                copy.place.centroid().round(),
                copy.evidence,
                self.founder.evidence,
                self.is_another_design(&copy)
            );
        }
        (seen >= MIN_COVERAGE * in_frame && !self.is_another_design(&copy)).then_some(copy)
    }

    /// Whether some link spans both what the candidate shares with the object and much of what it
    /// does not. An occluder's link would span only the latter; this one is another product's.
    fn is_another_design(&self, copy: &Copy) -> bool {
        let expected = self.landmarks.iter().map(|landmark| copy.warp.picture_from_frame(landmark.centre));
        let missing: Vec<Vec2> = expected.filter(|&point| !copy.place.contains(point)).collect();
        self.pool.ends.near(copy.picture, copy.place.bounds()).into_iter().any(|(number, end)| {
            let link = &self.pool.links[number];
            let explained = missing.iter().filter(|&&point| link.ends[end].contains(point)).count();
            !link.composite
                && link.ends[end].covers(&copy.place) >= 0.5
                && explained as f32 >= 0.2 * self.landmarks.len() as f32
        })
    }
}
