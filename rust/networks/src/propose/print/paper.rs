//! The paper's own networking, and nothing more: its reliability filter, then single linkage.
//!
//! Two ends of clusters are one object where they share most of the smaller. An object's mask is the
//! union of its regions, and its map is composed along the clusters that lead to it.

use objnet_geometry::{Bounds, RegionMatch};
use objnet_growth::{Match, Solution};
use objnet_linkage::{Edge, Forest, Linkage, agglomerate};
use rayon::prelude::*;

use super::GrownSet;
use super::link::{End, EndIndex, Link, score};
use super::offer::{Member, measured};
use crate::Context;
use crate::cut::mask::Mask;
use crate::cut::warp::Warp;
use crate::network::Correspondence;
use crate::survey::Survey;

/// An object that the frame's map has reached.
struct Reached {
    object: usize,
    picture: usize,
    warp: Warp,
}

/// The sets, best first.
pub fn sets(solutions: &[&Solution], surveys: &[Survey], context: Context) -> Vec<GrownSet> {
    let clusters = solutions.iter().flat_map(|solution| &solution.clusters);
    let mut links: Vec<Link> =
        clusters.map(|cluster| Link::whole(cluster.pictures, cluster.matches.clone(), Vec::new())).collect();
    links.retain(|link| link.is_large_and_varied(context));
    links.sort_by(|a, b| b.evidence.total_cmp(&a.evidence));
    let object_of = objects(&links, context);
    let mut joined = Forest::new(object_of.len());
    object_of.chunks(2).for_each(|ends| joined.join(ends[0], ends[1]));
    let mut families: Vec<Vec<usize>> = vec![Vec::new(); object_of.len()];
    (0..links.len()).for_each(|link| families[joined.root(object_of[2 * link])].push(link));
    families.retain(|family| !family.is_empty());
    families.sort();
    let family =
        |numbers: &Vec<usize>| Family { numbers: numbers.clone(), links: &links, object_of: &object_of };
    families.par_iter().filter_map(|numbers| family(numbers).set(surveys, context)).collect()
}

/// The object of each end, the head of link `k` being end `2k`.
fn objects(links: &[Link], context: Context) -> Vec<usize> {
    let edge = |ends: [End; 2]| {
        let [a, b] = ends.map(|(link, end)| &links[link].ends[end]);
        Edge { items: ends.map(|(link, end)| 2 * link + end), distance: f64::from(1.0 - a.overlap(b)) }
    };
    let edges: Vec<Edge> = EndIndex::new(links, context.pictures.len()).meetings(links).map(edge).collect();
    let limit = f64::from(1.0 - context.options.min_overlap);
    agglomerate(2 * links.len(), &edges, Linkage::SINGLE, f64::INFINITY, limit, context.watch)
        .cut(limit)
        .labels()
}

/// Links that lead to each other through shared objects, strongest first.
struct Family<'a> {
    numbers: Vec<usize>,
    links: &'a [Link],
    object_of: &'a [usize],
}

impl Family<'_> {
    fn set(&self, surveys: &[Survey], context: Context) -> Option<GrownSet> {
        let reached = self.reach()?;
        let evidence = self.links[self.numbers[0]].evidence;
        let correspondence = |&link: &usize| {
            let instances = [self.place(&reached, (link, 0))?, self.place(&reached, (link, 1))?];
            let score = score(self.links[link].evidence);
            let matches = self.links[link].matches[..].into();
            (instances[0] != instances[1]).then_some(Correspondence { instances, score, matches })
        };
        let links = self.numbers.iter().filter_map(correspondence).collect();
        let member = |(number, Reached { object, picture, warp })| {
            Some(Member { number, picture, warp, mask: self.mask(object, picture, context)? })
        };
        let members = reached.into_iter().enumerate().filter_map(member).collect();
        Some(GrownSet { links, ..measured(members, evidence / context.options.min_evidence, surveys)? })
    }

    fn ends(&self) -> impl Iterator<Item = End> {
        self.numbers.iter().flat_map(|&link| [(link, 0), (link, 1)])
    }

    fn object(&self, (link, end): End) -> usize {
        self.object_of[2 * link + end]
    }

    /// The place in `reached` of the object at `end`.
    fn place(&self, reached: &[Reached], end: End) -> Option<usize> {
        reached.iter().position(|known| known.object == self.object(end))
    }

    /// Every object, from the head of the strongest link on, which is the frame.
    fn reach(&self) -> Option<Vec<Reached>> {
        let first = self.numbers[0];
        let mut reached = vec![Reached {
            object: self.object((first, 0)),
            picture: self.links[first].pictures[0],
            warp: Warp::identity(),
        }];
        loop {
            let mut outward =
                self.ends().filter(|&(link, end)| self.place(&reached, (link, 1 - end)).is_none());
            let Some((known, (number, end))) =
                outward.find_map(|end| Some((self.place(&reached, end)?, end)))
            else {
                return Some(reached);
            };
            drop(outward);
            let link = if end == 0 { self.links[number].clone() } else { self.links[number].reversed() };
            let from_frame = |member: &Match| {
                let head = reached[known].warp.region_in_frame(member.regions.head);
                Match { regions: RegionMatch { head, ..member.regions }, ..*member }
            };
            let warp = Warp::fit(&link.matches.iter().map(from_frame).collect::<Vec<_>>())?;
            reached.push(Reached { object: self.object((number, 1 - end)), picture: link.pictures[1], warp });
        }
    }

    fn mask(&self, object: usize, picture: usize, context: Context) -> Option<Mask> {
        let own = self.ends().filter(|&end| self.object(end) == object);
        let own: Vec<_> = own.map(|(link, end)| &self.links[link].ends[end]).collect();
        let bounds = Bounds::of(own.iter().flat_map(|end| end.bounds().corners()));
        Mask::of_strengths(bounds, context.pictures[picture], |grid| {
            grid.positions().map(|pixel| u8::from(own.iter().any(|end| end.contains(pixel)))).collect()
        })
    }
}
