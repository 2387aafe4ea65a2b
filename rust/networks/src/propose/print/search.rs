//! The search for a set's other copies: each hint is grown from the frame, and then verified.

use glam::Vec2;
use objnet_geometry::{Bounds, Lattice, Region, RegionMatch, share};
use objnet_growth::{Expansion, Match, Territory, Views};
use objnet_imaging::PATCH_RADIUS;
use rayon::prelude::*;

use super::claims::{Claims, Owner};
use super::footprint::Footprint;
use super::hints::{Hint, Pool};
use super::link::{Link, Seam, misfit};
use super::reliability::is_reliable;
use super::scene::is_scene;
use super::set::{Copy, MARGIN, Set};
use super::variant::is_variant;
use crate::Context;
use crate::cut::warp::Warp;

/// Copies are grown on a lattice with about this many sites on the object: enough to follow a
/// bend, and with patches large enough to match a blurred copy.
const SITES_PER_OBJECT: f32 = 160.0;
/// The most candidates that are grown against one frozen state.
const CANDIDATES_PER_WAVE: usize = 16;
/// A hint must correlate this much better than a match: there are many, and a copy needs only one.
const HINT_STRICTNESS: f32 = 0.15;
/// Two poses are one if they put the object within this many of its sizes of the same place.
const SAME_PLACE: f32 = 0.3;
/// They also turn and stretch alike; see `RegionMatch::twist`.
const SAME_TWIST: f32 = 0.5;
/// Landmarks lie this many radii inside the founder's hull: patches on the rim take in background.
const RIM: f32 = 0.6;
/// With fewer landmarks than this, the rim's are used too.
const MIN_LANDMARKS: usize = 6;
/// A copy matches at least this share of what its picture could show of the object.
const MIN_COVERAGE: f32 = 0.4;
/// And this share of the landmarks, however little its picture could show.
const MIN_VISIBLE: f32 = 0.12;
/// So small a glimpse may be chance, unless its misfit is within this, or this many times the founder's.
const GLIMPSE_MISFIT: f32 = 0.02;
const GLIMPSE_FACTOR: f32 = 5.0;
/// A candidate is dropped if other copies have claimed more than this share of it.
const MAX_TAKEN: f32 = 0.4;
/// A link shows another design if it covers this share of the candidate's matches,
const RIVAL_OVERLAP: f32 = 0.5;
/// and this share of the landmarks at places where the candidate failed.
const RIVAL_EXCESS: f32 = 0.2;
/// And this many: two small copies on one background share a few that the frame lacks.
const MIN_RIVAL_LANDMARKS: f32 = 6.0;

/// Adds to `set`, founded on `founder` of `family`, the copies that it leads to, until it has `enough`.
pub fn gather(
    set: &mut Set,
    founder: &Link,
    family: usize,
    enough: usize,
    pool: &Pool,
    claims: &mut Claims,
    context: Context,
) {
    let mut search = Search::new(founder, set.owner(0), pool, context);
    let mut asked = 0;
    while asked < set.copies.len() && set.copies.len() < enough && !context.watch.is_cancelled() {
        let is_free = |hint: &Hint| claims.owner(hint.picture, hint.regions.tail.centre).is_none();
        let hints = set.copies[asked..].par_iter().flat_map_iter(|copy| pool.hints(copy, family, is_free));
        let hints = hints.filter_map(|hint| search.settle(hint)).collect();
        asked = set.copies.len();
        search.follow(hints, enough, set, claims);
    }
    set.widen_frame(claims);
}

/// Keeps a candidate near the object, and off every other copy.
struct Confines<'a> {
    search: &'a Search<'a>,
    claims: &'a Claims,
    picture: usize,
    /// Whether that picture shows the frame's scene, where whatever lies round the frame matches too.
    is_same_scene: bool,
}

impl Territory for Confines<'_> {
    fn allows(&self, guess: &RegionMatch) -> bool {
        let (founder, head) = (self.search.founder, guess.head.centre);
        let is_near =
            if self.is_same_scene { founder.ends[0].spans(head) } else { self.search.bounds.contains(head) };
        is_near
            && self.search.fences.iter().all(|seam| seam.beyond(head) <= 0.0)
            && self.claims.owner(founder.pictures[0], head).is_none_or(|owner| owner == self.search.frame)
            && self.claims.owner(self.picture, guess.tail.centre).is_none()
    }
}

/// A grown hint.
struct Candidate {
    hint: Hint,
    link: Link,
    /// What it matched in the frame, strongly or not.
    reached: Footprint,
}

struct Search<'a> {
    founder: &'a Link,
    frame: Owner,
    pool: &'a Pool<'a>,
    context: Context<'a>,
    lattice: Lattice,
    bounds: Bounds,
    fences: Vec<Seam>,
    centre: Vec2,
    /// Sites of the lattice at which the founder matched firmly.
    landmarks: Vec<Region>,
    /// Poses that grew into something, but not into a copy, with what they covered.
    refused: Vec<(Hint, Footprint)>,
}

impl<'a> Search<'a> {
    fn new(founder: &'a Link, frame: Owner, pool: &'a Pool<'a>, context: Context<'a>) -> Self {
        let object = &founder.ends[0];
        let lattice = Lattice { pitch: (object.area / SITES_PER_OBJECT).sqrt().max(PATCH_RADIUS).round() };
        let mut sites: Vec<_> =
            founder.matches.iter().filter(|m| m.is_firm()).map(|m| lattice.cell(m.head())).collect();
        sites.sort_unstable_by_key(|site| site.to_array());
        sites.dedup();
        let discs = sites.into_iter().map(|site| Region::disc(lattice.centre(site), lattice.pitch));
        let (mut landmarks, rim): (Vec<_>, Vec<_>) =
            discs.partition(|disc| object.hull.depth(disc.centre) >= RIM * lattice.pitch);
        if landmarks.len() < MIN_LANDMARKS {
            landmarks.extend(rim);
        }
        let bounds = object.bounds().padded(MARGIN * object.size());
        Self {
            founder,
            frame,
            pool,
            context,
            lattice,
            bounds,
            fences: founder.fences(),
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
        (ncc >= self.context.options.growth.min_correlation + HINT_STRICTNESS)
            .then_some((Hint { regions, ..hint }, ncc))
    }

    /// Grows the hints in waves, best first, and admits the copies that they lead to.
    fn follow(&mut self, mut hints: Vec<(Hint, f32)>, enough: usize, set: &mut Set, claims: &mut Claims) {
        hints.sort_by(|a, b| b.1.total_cmp(&a.1));
        let mut hints: Vec<Hint> = hints.into_iter().map(|hint| hint.0).collect();
        while !hints.is_empty() && set.copies.len() < enough && !self.context.watch.is_cancelled() {
            let wave = self.next_wave(&mut hints, claims);
            let grow = |hint: &Hint| self.grow(hint, &hints, claims);
            let mut grown: Vec<_> = wave.par_iter().with_max_len(1).filter_map(grow).collect();
            grown.sort_by(|a, b| b.link.evidence.total_cmp(&a.link.evidence));
            for Candidate { hint, link, reached } in grown {
                match self.verify(link, &reached, set, claims) {
                    Some(copy) => set.admit(copy, claims),
                    None => self.refused.push((hint, reached)),
                }
            }
        }
    }

    fn next_wave(&self, hints: &mut Vec<Hint>, claims: &Claims) -> Vec<Hint> {
        let mut wave: Vec<Hint> = Vec::new();
        hints.retain(|hint| {
            if claims.owner(hint.picture, hint.regions.tail.centre).is_some() {
                return false;
            }
            let waits = wave.len() == CANDIDATES_PER_WAVE
                || wave.iter().any(|chosen| self.is_same_pose(chosen, hint));
            let repeats = |(old, reached): &(Hint, Footprint)| {
                reached.spans(hint.regions.head.centre) && self.is_same_pose(old, hint)
            };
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

    /// Grows from the hint. Then, for pieces beyond an occluder, from those of `others` that have
    /// its pose, and from wherever the matches so far put the landmarks.
    fn grow(&self, hint: &Hint, others: &[Hint], claims: &Claims) -> Option<Candidate> {
        let (pictures, watch) = ([self.founder.pictures[0], hint.picture], self.context.watch);
        let is_same_scene = is_scene(self.pool.scenes, pictures);
        let mut confines = Confines { search: self, claims, picture: hint.picture, is_same_scene };
        let stream = u64::from(hint.regions.tail.centre.element_sum().to_bits());
        let mut expansion =
            Expansion::new(self.views(hint.picture), self.lattice, self.context.options.growth, stream);
        expansion.plant_near(&hint.regions, &mut confines);
        expansion.converge(&mut confines, watch);
        let first = Link::new(pictures, expansion.cluster().measured(), Vec::new())?;
        let warp = Warp::new(Warp::fit_plane(&first.matches)?, None);
        let kin = others.iter().filter(|other| self.is_same_pose(hint, other)).map(|other| other.regions);
        for guess in self.landmarks.iter().map(|&landmark| warp.local(landmark)).chain(kin) {
            expansion.plant(&guess, &mut confines);
        }
        expansion.converge(&mut confines, watch);
        let matches: Vec<Match> = expansion.cluster().measured();
        let reached = Footprint::of(matches.iter().map(|member| member.regions.head));
        Some(Candidate { hint: *hint, link: Link::new(pictures, matches, Vec::new())?, reached })
    }

    fn verify(&self, link: Link, reached: &Footprint, set: &Set, claims: &Claims) -> Option<Copy> {
        let (found, missed): (Vec<Vec2>, Vec<Vec2>) = self
            .landmarks
            .iter()
            .map(|landmark| landmark.centre)
            .partition(|&centre| reached.contains(centre));
        let object = &self.founder.ends[0];
        // It may also match where the founder's own partner was hidden.
        let beyond =
            link.ends[0].area / object.area * share(&link.ends[0].points, |&point| !object.spans(point));
        let seen = found.len() as f32 / self.landmarks.len() as f32;
        let is_free = claims.taken(link.pictures[1], &link.ends[1]) <= MAX_TAKEN;
        let copy = (seen >= MIN_VISIBLE && is_free && is_reliable(&link, self.context))
            .then(|| Copy::at_tail(&link))??;
        let missed: Vec<Vec2> = missed.into_iter().map(|point| copy.warp.picture_from_frame(point)).collect();
        let picture = self.context.pictures[copy.picture];
        let failed = missed
            .iter()
            .filter(|&&point| picture.shows(point) && claims.owner(copy.picture, point).is_none());
        let showable = (found.len() + failed.count()) as f32 / self.landmarks.len() as f32;
        let is_other = || {
            self.is_another_design(&copy, &missed, claims)
                || is_variant(&link, &copy.warp, self.founder, set.is_upright(), claims, self.context)
        };
        let is_sure_glimpse = || {
            seen + beyond >= MIN_COVERAGE * showable
                && misfit(&link.matches) <= GLIMPSE_MISFIT.max(GLIMPSE_FACTOR * misfit(&self.founder.matches))
                && !self.is_beneath(&copy, set, claims)
        };
        ((seen + beyond >= MIN_COVERAGE || is_sure_glimpse()) && !is_other()).then_some(copy)
    }

    /// Whether a known copy lies squarely on `copy`, which may then be no more than that one's rim.
    fn is_beneath(&self, copy: &Copy, set: &Set, claims: &Claims) -> bool {
        let centre = copy.warp.picture_from_frame(self.centre);
        claims.owner(copy.picture, centre).filter(|owner| owner.set == set.number).is_some_and(|owner| {
            let in_frame = set.copies[owner.copy as usize].warp.frame_from_picture(centre);
            in_frame.distance(self.centre) <= SAME_PLACE * self.founder.ends[0].size()
        })
    }

    /// Whether some link spans both what the candidate shares with the object and much of what it
    /// does not. An occluder's link would span only the latter; this one is another product's.
    fn is_another_design(&self, copy: &Copy, missed: &[Vec2], claims: &Claims) -> bool {
        self.pool.ends.near(copy.picture, copy.place.bounds()).into_iter().any(|(number, end)| {
            let link = &self.pool.links[number];
            let explained = missed.iter().filter(|&&point| link.ends[end].contains(point)).count();
            let partner = || claims.holder(link.pictures[1 - end], &link.ends[1 - end]);
            !link.composite
                && partner().is_none_or(|owner| owner.set != self.frame.set)
                && explained as f32 >= (RIVAL_EXCESS * self.landmarks.len() as f32).max(MIN_RIVAL_LANDMARKS)
                && link.ends[end].covers(&copy.place) >= RIVAL_OVERLAP
        })
    }
}
