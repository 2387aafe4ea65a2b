//! Sets chosen from the links, cut out, and put in their final form.

use glam::Vec2;
use objnet_geometry::{SpatialGrid, share};
use objnet_growth::Match;
use rayon::prelude::*;

use crate::Context;
use crate::claims::Owner;
use crate::hints::Pool;
use crate::layer::Layer;
use crate::link::Link;
use crate::mask::Mask;
use crate::periodicity::lattice;
use crate::segment;
use crate::set::{Copy, Set};
use crate::warp::Warp;

/// A copy is a piece of another if this share of it lies inside the other's mask.
const MIN_ENCLOSED: f32 = 0.6;
/// A mask of fewer pixels than one patch has is a speck, which matches any other.
const MIN_AREA: usize = 200;
/// Pixels across a bucket of the index of masks.
const BUCKET: f32 = 64.0;
/// The evidence that scores one half.
const HALF_SCORE_EVIDENCE: f32 = 60.0;

/// One copy of an object.
#[derive(Clone, Debug)]
pub struct Instance {
    /// The picture that shows it.
    pub picture: usize,
    /// Its visible pixels.
    pub mask: Mask,
    /// The map from the network's frame.
    pub warp: Warp,
    /// From 0 to 1, rising with the evidence against chance.
    pub score: f32,
    /// Whether it is the mirror image of the frame's copy.
    pub mirrored: bool,
}

/// The matches grown between two instances.
#[derive(Clone, Debug)]
pub struct Correspondence {
    /// The instances of the heads and of the tails.
    pub instances: [usize; 2],
    /// As in `Instance::score`.
    pub score: f32,
    /// Its members.
    pub matches: Vec<Match>,
}

/// A set of identical objects.
#[derive(Clone, Debug)]
pub struct Network {
    /// Two or more.
    pub instances: Vec<Instance>,
    /// At most one for each pair.
    pub links: Vec<Correspondence>,
    /// The networks that repeat inside these objects.
    pub parts: Vec<Network>,
    /// None, one or two step vectors.
    pub lattice: Vec<Vec2>,
    /// The score of the best link.
    pub score: f32,
}

/// The top-level networks, best first.
pub(crate) fn build(pool: &Pool, context: Context) -> Vec<Network> {
    let mut whole = Layer::found(0..pool.links.len(), pool, context);
    whole.sweep(pool, context);
    let parent_of = |link: &Link| {
        whole.holders(link).filter(|[head, tail]| head == tail).map(|[owner, _]| owner.set as usize)
    };
    let inner = Layer::found(
        (0..pool.links.len()).filter(|&number| parent_of(&pool.links[number]).is_some()),
        pool,
        context,
    );
    let (mut networks, parts) =
        rayon::join(|| whole.networks(pool, context), || inner.networks(pool, context));
    for (part, founder) in parts.into_iter().zip(&inner.founders) {
        if let Some(parent) = parent_of(founder).and_then(|set| networks[set].as_mut()) {
            parent.parts.extend(part);
        }
    }
    let mut networks: Vec<Network> = networks.into_iter().flatten().collect();
    networks.sort_by(|a, b| b.score.total_cmp(&a.score));
    networks
}

impl Layer {
    /// The network of each set; `None` if fewer than two of its copies are left.
    fn networks(&self, pool: &Pool, context: Context) -> Vec<Option<Network>> {
        context.watch.plan(self.sets.len());
        let cut = |set: &Set| {
            let masks = segment::masks(set, &self.claims, context);
            context.watch.advance(1);
            masks
        };
        let mut masks: Vec<Vec<Option<Mask>>> = self.sets.par_iter().with_max_len(1).map(cut).collect();
        self.separate(&mut masks, context);
        let mut links = vec![Vec::new(); self.sets.len()];
        for link in &pool.links {
            if let Some([head, tail]) = self.holders(link)
                && head.set == tail.set
                && head != tail
            {
                links[head.set as usize].push(([head.copy as usize, tail.copy as usize], link));
            }
        }
        self.sets
            .iter()
            .zip(masks)
            .zip(links)
            .map(|((set, masks), links)| network(set, masks, &links))
            .collect()
    }

    /// Makes the masks disjoint. One that lies inside that of an earlier set is a piece of it.
    fn separate(&self, masks: &mut [Vec<Option<Mask>>], context: Context) {
        let mut indices = vec![SpatialGrid::<Owner>::new(BUCKET); context.pictures.len()];
        for set in &self.sets {
            for (number, copy) in set.copies.iter().enumerate() {
                let Some(mut mask) = masks[set.number as usize][number].take() else { continue };
                let rivals = indices[copy.picture].near(mask.bounds());
                let at = |owner: &Owner| (owner.set as usize, owner.copy as usize);
                if rivals
                    .iter()
                    .map(at)
                    .filter_map(|(s, c)| masks[s][c].as_ref())
                    .any(|rival| encloses(rival, copy))
                {
                    continue;
                }
                for (s, c) in rivals.iter().map(at) {
                    masks[s][c].iter_mut().for_each(|rival| rival.share_out(&mut mask));
                }
                indices[copy.picture].insert(mask.bounds(), Owner { set: set.number, copy: number as u32 });
                masks[set.number as usize][number] = Some(mask);
            }
        }
    }
}

fn encloses(mask: &Mask, copy: &Copy) -> bool {
    share(&copy.place.points, |&point| mask.contains(point)) >= MIN_ENCLOSED
}

pub(crate) fn score(evidence: f32) -> f32 {
    evidence / (evidence + HALF_SCORE_EVIDENCE)
}

/// `links` are the grown ones between the set's copies, strongest first.
fn network(set: &Set, masks: Vec<Option<Mask>>, links: &[([usize; 2], &Link)]) -> Option<Network> {
    let (mut instances, mut kept, mut instance_of) = (Vec::new(), Vec::new(), Vec::new());
    for (copy, mask) in set.copies.iter().zip(masks) {
        let mask = mask.and_then(|mask| mask.trimmed()).filter(|mask| mask.area() >= MIN_AREA);
        instance_of.push(mask.is_some().then_some(instances.len()));
        kept.extend(mask.is_some().then_some(copy));
        let (picture, score, mirrored) = (copy.picture, score(copy.evidence), copy.is_mirrored());
        instances.extend(mask.map(|mask| Instance {
            picture,
            mask,
            warp: copy.warp.clone(),
            score,
            mirrored,
        }));
    }
    let grown = links.iter().map(|&(copies, link)| (copies, link.evidence, &link.matches));
    let from_frame = set
        .copies
        .iter()
        .enumerate()
        .skip(1)
        .map(|(number, copy)| ([0, number], copy.evidence, &copy.matches));
    let mut joined = objnet_linkage::Forest::new(instances.len());
    let mut pairs = rustc_hash::FxHashSet::default();
    let mut correspondences = Vec::new();
    for (number, (copies, evidence, matches)) in grown.chain(from_frame).enumerate() {
        let [Some(head), Some(tail)] = copies.map(|copy| instance_of[copy]) else { continue };
        // The matches from the frame are listed only where no grown link leads to a copy.
        if (number < links.len() || joined.root(head) != joined.root(tail))
            && pairs.insert((head.min(tail), head.max(tail)))
        {
            joined.join(head, tail);
            correspondences.push(Correspondence {
                instances: [head, tail],
                score: score(evidence),
                matches: matches.clone(),
            });
        }
    }
    let (lattice, score) = (lattice(&kept, set.copies[0].place.bounds()), score(set.copies[0].evidence));
    (instances.len() >= 2).then_some(Network {
        instances,
        links: correspondences,
        parts: Vec::new(),
        lattice,
        score,
    })
}
