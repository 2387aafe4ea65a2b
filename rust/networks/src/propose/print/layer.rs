//! Sets that share no place: the objects, or else their parts.

use glam::Vec2;
use objnet_geometry::{Hull, RegionMatch, SpatialGrid};
use rustc_hash::FxHashMap;

use super::chance::{is_on_texture, strength};
use super::claims::{Claims, Owner};
use super::extent::extent;
use super::hints::Pool;
use super::link::{Link, is_shift};
use super::offer::is_objected_to;
use super::set::{Copy, MARGIN, Set};
use super::stack::is_stacked;
use super::variant::is_variant;
use super::{crowd, search};
use crate::Context;

/// A link founds no set once copies have claimed this share of either end.
const MAX_TAKEN: f32 = 0.4;
/// Or this share, if its other end is wholly free: it may lead round to another side; see `chain`.
const MAX_CHAINED: f32 = 0.6;
/// A copy probably reaches this share of its size beyond its extent.
const SPAN_MARGIN: f32 = 0.25;
/// Pixels across a bucket of the index of copies.
const BUCKET: f32 = 32.0;
/// A link is a piece of two copies if their maps carry it to within this share of their size,
/// and turn and stretch it as little: for round things side by side, and for flat ones in a pile.
const ROUGHLY: f32 = 0.3;
const EXACTLY: f32 = 0.08;
/// With more than this share of their evidence, it is rather the product on the next shelf.
const MAX_PIECE: f32 = 0.6;

/// After this many crowds that are no objects, the rest of their family is taken to be the same.
const MAX_OBJECTIONS: usize = 3;

/// Sets, in the order of their founding.
#[derive(Default)]
pub struct Layer {
    pub sets: Vec<Set>,
    /// What each copy has matched.
    pub claims: Claims,
    /// What each copy probably covers.
    spans: Claims,
    /// For each picture, where each copy could reach.
    nearby: FxHashMap<usize, SpatialGrid<Owner>>,
    /// For each family, the crowds in it that the judge took for texture or lettering.
    objections: FxHashMap<usize, usize>,
}

impl Layer {
    /// Founds a set on each of `links`, strongest first, that the sets before it do not explain.
    pub fn found(links: impl Iterator<Item = usize>, pool: &Pool, context: Context) -> Self {
        let mut layer = Self::default();
        for number in links.take_while(|_| !context.watch.is_cancelled()) {
            if let Some(set) = layer.found_on(number, pool, context) {
                layer.add(set, context);
            }
        }
        layer
    }

    /// The copies that hold the two ends of `link`.
    pub fn holders(&self, link: &Link) -> Option<[Owner; 2]> {
        let holder = |end: usize| {
            [&self.claims, &self.spans]
                .into_iter()
                .find_map(|claims| claims.holder(link.pictures[end], &link.ends[end]))
        };
        Some([holder(0)?, holder(1)?])
    }

    fn add(&mut self, set: Set, context: Context) {
        for (number, copy) in set.copies.iter().enumerate() {
            let grid = self.nearby.entry(copy.picture).or_insert_with(|| SpatialGrid::new(BUCKET));
            grid.insert(copy.place.bounds().padded(MARGIN * copy.place.size()), set.owner(number));
            let outline = set.extent.corners().iter().map(|&corner| copy.warp.picture_from_frame(corner));
            self.spans.claim_hull(
                copy.picture,
                &Hull::of(outline),
                SPAN_MARGIN * copy.place.size(),
                context.pictures[copy.picture].bounds(),
                set.owner(number),
            );
        }
        self.sets.push(set);
    }

    fn found_on(&mut self, number: usize, pool: &Pool, context: Context) -> Option<Set> {
        if self.objections.get(&pool.families[number]) >= Some(&MAX_OBJECTIONS) {
            return None;
        }
        let link = self.unclaimed(&pool.links[number])?;
        if let Some(owners) = self.continued(&link, context) {
            self.sets[owners[0].set as usize].attach(&link, owners, &mut self.claims);
            return None;
        }
        if self.is_piece(&pool.links[number]) {
            return None;
        }
        let (link, family) = (pool.least_hidden_first(link), pool.families[number]);
        let extent = extent(&link, &self.claims, context)?;
        let strength = strength(&link, &extent, context);
        if strength < 1.0 || is_on_texture(&link, context) {
            return None;
        }
        let partner = Copy::at_tail(&link)
            .filter(|copy| !is_variant(&link, &copy.warp, &link, true, &self.claims, context))?;
        let mut set = Set::new(self.sets.len() as u32, &link, partner, extent, &mut self.claims);
        search::gather(&mut set, &link, family, crowd::PROBE, pool, &mut self.claims, context);
        if set.is_crowd() && is_objected_to(&set, pool.surveys) {
            self.claims.release(set.number);
            *self.objections.entry(family).or_default() += 1;
            return None;
        }
        if set.is_crowd() {
            crowd::complete(&mut set, link, family, pool, &mut self.claims, context);
        }
        // Strictness raises `min_evidence` and `bar` alike, so this is the same at any strictness.
        set.strength = strength * context.options.bar;
        Some(set)
    }

    /// What no copy has claimed of `link`, if that is enough to say anything new.
    fn unclaimed(&self, link: &Link) -> Option<Link> {
        let [head, tail] = [0, 1].map(|end| self.claims.taken(link.pictures[end], &link.ends[end]));
        let limit = if head.min(tail) == 0.0 { MAX_CHAINED } else { MAX_TAKEN };
        if link.composite || head.max(tail) > limit {
            return None;
        }
        let is_free = |end: usize, point: Vec2| self.claims.owner(link.pictures[end], point).is_none();
        link.filtered(|member| is_free(0, member.head()) && is_free(1, member.tail()))
    }

    /// Whether `link` lies inside one copy, or joins the same place on two copies of a set.
    fn is_piece(&self, link: &Link) -> bool {
        self.holders(link).filter(|[head, tail]| head.set == tail.set).is_some_and(|[head, tail]| {
            let is_minor = link.evidence < MAX_PIECE * self.sets[head.set as usize].copies[0].evidence;
            is_minor && (head == tail || (link.shift.is_some() && self.carries(link, [head, tail], ROUGHLY)))
        })
    }

    /// The two copies that `link` continues, with a part that their set's founder did not match.
    /// Neighbours on a shelf share a shift by design, but no other pose is shared by chance.
    fn continued(&self, link: &Link, context: Context) -> Option<[Owner; 2]> {
        let is_shift = is_shift(&link.matches);
        let near = |end: usize| {
            let (grid, piece) = (self.nearby.get(&link.pictures[end])?, &link.ends[end]);
            Some(if is_shift {
                grid.near(piece.bounds().padded(piece.size()))
            } else {
                grid.at(piece.centroid()).to_vec()
            })
        };
        let (heads, tails) = (near(0)?, near(1)?);
        let pairs = heads.iter().flat_map(|&head| tails.iter().map(move |&tail| [head, tail]));
        pairs.filter(|[head, tail]| head.set == tail.set && head != tail).find(|&owners| {
            let set = &self.sets[owners[0].set as usize];
            if is_shift {
                is_stacked(link, set, owners, context)
            } else {
                self.carries(link, owners, EXACTLY)
            }
        })
    }

    /// Whether the maps of two copies of a set agree with `link`.
    fn carries(&self, link: &Link, owners: [Owner; 2], tolerance: f32) -> bool {
        let (set, regions) =
            (&self.sets[owners[0].set as usize], link.matches[link.matches.len() / 2].regions);
        let in_frame =
            |end: usize, region| set.copies[owners[end].copy as usize].warp.region_in_frame(region);
        let (head, tail) = (in_frame(0, regions.head), in_frame(1, regions.tail));
        let is_near = head.centre.distance(tail.centre) <= tolerance * set.copies[0].place.size();
        is_near && RegionMatch { head, tail }.twist(&RegionMatch { head, tail: head }) <= tolerance
    }
}
