//! Grown sets, cut out and offered to the judge.

use objnet_geometry::{Bounds, Hull, Polygon, Raster};
use objnet_linkage::Forest;
use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::GrownSet;
use super::hints::Pool;
use super::layer::Layer;
use super::link::{Link, score};
use super::set::Set;
use crate::Context;
use crate::candidate::{Candidate, Copy};
use crate::cut::mask::Mask;
use crate::cut::segment;
use crate::cut::warp::Warp;
use crate::judge::flavours::flavours;
use crate::judge::price::Prices;
use crate::judge::stencil::Stencil;
use crate::judge::{Board, objection};
use crate::network::Correspondence;
use crate::survey::Survey;

/// A mask of fewer pixels than one patch has is a speck, which matches any other.
const MIN_AREA: usize = 200;
/// A crowd with fewer nodes of shared edge than this matches only in its grain.
const MIN_STRUCTURE: f32 = 20.0;
/// The copies whose masks give the outline, and the nodes across on which they vote.
const VOTERS: usize = 5;
const NODES_ACROSS: f32 = 48.0;

/// The sets of whole objects, and then those that repeat inside them.
pub fn candidates(pool: &Pool, context: Context) -> Vec<GrownSet> {
    let whole = Layer::found(0..pool.links.len(), pool, context);
    let is_inner =
        |&number: &usize| whole.holders(&pool.links[number]).is_some_and(|[head, tail]| head == tail);
    let inner = Layer::found((0..pool.links.len()).filter(is_inner), pool, context);
    [whole, inner].par_iter().flat_map(|layer| offer(layer, pool, context)).collect()
}

fn offer(layer: &Layer, pool: &Pool, context: Context) -> Vec<GrownSet> {
    let surveys = pool.surveys;
    let mut grown = vec![Vec::new(); layer.sets.len()];
    for link in &pool.links {
        if let Some([head, tail]) = layer.holders(link)
            && head.set == tail.set
            && head != tail
        {
            grown[head.set as usize].push(([head.copy as usize, tail.copy as usize], link));
        }
    }
    context.watch.plan(layer.sets.len());
    let offer = |(set, grown): (&Set, Vec<_>)| {
        let masks = segment::masks(set, &layer.claims, context);
        context.watch.advance(1);
        let member = |(number, mask): (usize, Option<Mask>)| {
            let copy = &set.copies[number];
            Some(Member { number, picture: copy.picture, warp: copy.warp.clone(), mask: mask? })
        };
        let mut members: Vec<Member> = masks.into_iter().enumerate().filter_map(member).collect();
        members.retain(|member| member.mask.area() >= MIN_AREA);
        members.sort_by(|a, b| set.copies[b.number].evidence.total_cmp(&set.copies[a.number].evidence));
        let whole = measured(members, set.strength, surveys);
        whole.map_or(Vec::new(), |whole| {
            by_flavour(GrownSet { links: correspondences(set, &grown), ..whole }, surveys)
        })
    };
    layer.sets.par_iter().zip(grown).with_max_len(1).flat_map_iter(offer).collect()
}

/// Whether the judge would refuse the copies so far, so that growing the rest is a waste.
pub fn is_objected_to(set: &Set, surveys: &[Survey]) -> bool {
    let Some(stencil) = Stencil::new(&Polygon::new(set.copies[0].place.hull.corners().iter().copied()))
    else {
        return true;
    };
    let own = set.copies.iter().filter(|copy| copy.picture == set.copies[0].picture);
    let survey = &surveys[set.copies[0].picture];
    let candidate = Candidate::fit(stencil, own.map(|copy| copy.warp.clone()).collect(), |_| survey);
    let prices = Prices::new(&candidate, survey);
    candidate.template.structure() < MIN_STRUCTURE
        || objection(&candidate, prices.rivals, &Board::default(), survey).is_some()
}

/// A grown copy that has been cut out.
pub struct Member {
    /// Among the copies that its set's links name.
    pub number: usize,
    pub picture: usize,
    pub warp: Warp,
    pub mask: Mask,
}

/// The set of `members`, best first, measured as any candidate's copies are. It has no links yet.
pub fn measured(members: Vec<Member>, strength: f32, surveys: &[Survey]) -> Option<GrownSet> {
    let stencil = Stencil::new(&outline(&members[..VOTERS.min(members.len())]))?;
    let warps = members.iter().map(|member| member.warp.clone()).collect();
    let Candidate { template, copies, .. } = Candidate::fit(stencil, warps, |k| &surveys[members[k].picture]);
    let placed = |(copy, member): (Copy, Member)| {
        (member.picture, Copy { print: Some(member.number), ..copy.masked(member.mask) })
    };
    Some(GrownSet {
        template,
        copies: copies.into_iter().zip(members).map(placed).collect(),
        links: Vec::new(),
        strength,
    })
}

/// The hull, in the frame, of what half of the `voters` or more have in their masks.
fn outline(voters: &[Member]) -> Polygon {
    let corners =
        |voter: &Member| voter.mask.bounds().corners().map(|corner| voter.warp.frame_from_picture(corner));
    let bounds = Bounds::of(voters.iter().flat_map(corners));
    if !bounds.size().element_product().is_normal() {
        return Polygon::default();
    }
    let grid = Raster::covering(bounds, bounds.size().max_element() / NODES_ACROSS, ());
    let votes =
        |node| voters.iter().filter(|voter| voter.mask.contains(voter.warp.picture_from_frame(node))).count();
    let hull = Hull::of(grid.positions().filter(|&node| 2 * votes(node) >= voters.len()));
    Polygon::new(hull.corners().iter().copied())
}

/// One set for each flavour in `whole`.
fn by_flavour(whole: GrownSet, surveys: &[Survey]) -> Vec<GrownSet> {
    let copies: Vec<_> = whole.copies.iter().map(|(picture, copy)| (copy, &surveys[*picture])).collect();
    let groups = flavours(&whole.template.stencil.outline, &copies);
    if groups.len() == 1 {
        return vec![whole];
    }
    let set = |group: Vec<usize>| GrownSet {
        template: whole.template.clone(),
        copies: group.into_iter().map(|copy| whole.copies[copy].clone()).collect(),
        links: whole.links.clone(),
        strength: whole.strength,
    };
    groups.into_iter().map(set).collect()
}

/// The `grown` links, strongest first, and the matches from the frame to each copy that has none.
fn correspondences(set: &Set, grown: &[([usize; 2], &Link)]) -> Vec<Correspondence> {
    let (mut joined, mut pairs) = (Forest::new(set.copies.len()), FxHashSet::default());
    let mut found = Vec::new();
    for &([head, tail], link) in grown {
        if pairs.insert((head.min(tail), head.max(tail))) {
            joined.join(head, tail);
            let (score, matches) = (score(link.evidence), link.matches[..].into());
            found.push(Correspondence { instances: [head, tail], score, matches });
        }
    }
    for (number, copy) in set.copies.iter().enumerate() {
        if joined.root(0) != joined.root(number) {
            joined.join(0, number);
            let (score, matches) = (score(copy.evidence), copy.matches[..].into());
            found.push(Correspondence { instances: [0, number], score, matches });
        }
    }
    found
}
