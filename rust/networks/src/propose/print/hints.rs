//! Where else a set's object may be: what links and seeds say about its known copies.

use objnet_geometry::{Bounds, RegionMatch, SpatialGrid};
use objnet_growth::{Match, Solution};

use super::family::families;
use super::link::{EndIndex, Link};
use super::scene::is_scene;
use super::set::Copy;
use crate::Context;
use crate::survey::Survey;

/// Pixels across a bucket of the index of seeds.
const BUCKET: f32 = 32.0;
/// Matches taken from each link, spread over it, in case the frame is hidden under some.
const HINTS_PER_LINK: usize = 4;
/// A link extends an end if it has this share of itself on that end, and as much off it.
const MIN_EXCESS: f32 = 0.25;
/// Copies touch from this `Link::tightness` on.
const TOUCHING: f32 = 0.65;
/// Their link cannot span two objects, so it ranks as if this much stronger.
const PERIOD_PRIORITY: f32 = 1.5;
/// A loose shift may join two flavours, so it ranks as if weaker by this share.
const LOOSE_DISCOUNT: f32 = 0.2;

/// A guess at a match from a set's frame into a picture.
#[derive(Clone, Copy, Debug)]
pub struct Hint {
    pub picture: usize,
    pub regions: RegionMatch,
}

/// Every link and seed, by place.
pub struct Pool<'a> {
    /// Strongest first.
    pub links: Vec<Link>,
    /// The family of each link.
    pub families: Vec<usize>,
    pub ends: EndIndex,
    /// The pairs of pictures that show one scene, in order.
    pub scenes: &'a [[usize; 2]],
    pub surveys: &'a [Survey<'a>],
    solutions: &'a [&'a Solution],
    /// For each picture, its seeds' ends as (solution, seed, end).
    seeds: Vec<SpatialGrid<(u32, u32, u8)>>,
}

impl<'a> Pool<'a> {
    /// Between two pictures of a scene a link may span any run of objects, so those rank last.
    pub fn new(
        mut links: Vec<Link>,
        scenes: &'a [[usize; 2]],
        solutions: &'a [&'a Solution],
        surveys: &'a [Survey<'a>],
        context: Context,
    ) -> Self {
        links.sort_by_cached_key(|link| {
            (is_scene(scenes, link.pictures), std::cmp::Reverse(priority(link).to_bits()))
        });
        let ends = EndIndex::new(&links, context.pictures.len());
        let mut seeds = vec![SpatialGrid::new(BUCKET); context.pictures.len()];
        for (solution, number) in solutions.iter().zip(0..) {
            for (seed, row) in solution.seeds.iter().zip(0..) {
                for (region, end) in [(seed.regions.head, 0), (seed.regions.tail, 1)] {
                    seeds[solution.pictures[usize::from(end)]]
                        .insert(Bounds::around(region.centre, 0.0), (number, row, end));
                }
            }
        }
        let families = families(&links, &ends, context.options.min_overlap, context.watch);
        Self { families: families.labels(), links, ends, scenes, surveys, solutions, seeds }
    }

    /// `link`, turned so that its head is the end that other links show to be less hidden.
    pub fn least_hidden_first(&self, link: Link) -> Link {
        let beyond = |end: usize| {
            let ours = &link.ends[end];
            let near = self
                .ends
                .near(link.pictures[end], ours.bounds())
                .into_iter()
                .filter(|other| !self.links[other.0].composite);
            let excess = near.filter_map(|(number, end)| {
                let theirs = &self.links[number].ends[end];
                let covered = ours.covers(theirs);
                (covered > 0.0).then(|| theirs.area * covered.min(1.0 - covered).min(MIN_EXCESS))
            });
            excess.fold(0.0, f32::max) / ours.area
        };
        if link.seams.is_empty() && beyond(1) > beyond(0) + 0.25 * MIN_EXCESS {
            link.reversed()
        } else {
            link
        }
    }

    /// Hints from the links of `family`, then from the seeds, that have an end on `copy`.
    pub fn hints(&self, copy: &Copy, family: usize, wanted: impl Fn(&Hint) -> bool) -> Vec<Hint> {
        let starts_here = |hint: &Hint| copy.place.spans(hint.regions.head.centre) && wanted(hint);
        let mut hints = Vec::new();
        for (number, end) in self.ends.near(copy.picture, copy.place.bounds()) {
            if self.families[number] == family {
                let link = &self.links[number];
                let hint = |member: &Match| from_end(link.pictures, member.regions, end);
                let usable: Vec<_> =
                    link.matches.iter().filter(|m| m.is_firm()).map(hint).filter(starts_here).collect();
                hints.extend(usable.iter().step_by(usable.len().div_ceil(HINTS_PER_LINK).max(1)));
            }
        }
        let seeds =
            self.seeds[copy.picture].near(copy.place.bounds()).into_iter().map(|(number, row, end)| {
                let solution = self.solutions[number as usize];
                from_end(solution.pictures, solution.seeds[row as usize].regions, end.into())
            });
        hints.extend(seeds.filter(starts_here));
        for hint in &mut hints {
            hint.regions.head = copy.warp.region_in_frame(hint.regions.head);
        }
        hints
    }
}

fn priority(link: &Link) -> f32 {
    let for_period = if link.tightness() >= Some(TOUCHING) { PERIOD_PRIORITY } else { 1.0 };
    let discount = if link.shift.is_some() { LOOSE_DISCOUNT * link.looseness() } else { 0.0 };
    link.evidence * for_period * (1.0 - discount)
}

fn from_end(pictures: [usize; 2], regions: RegionMatch, end: usize) -> Hint {
    Hint { picture: pictures[1 - end], regions: if end == 0 { regions } else { regions.reversed() } }
}
