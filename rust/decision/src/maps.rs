//! The map from a set's frame to each of its copies, from the best source that there is.
//!
//! 1. A copy of the set's grown set has that set's exact map.
//! 2. One that is linked to a mapped copy follows the link. If it shows another side, it starts a new view.
//! 3. Any other is laid on the exemplar by its ellipse and its look.

use objnet_appearance::{Likeness, Warp, refined};
use objnet_geometry::RegionMatch;
use objnet_hypotheses::{Correspondence, Place, Pool, link_score};
use objnet_imaging::Pyramid;
use rayon::prelude::*;

use crate::Basis;
use crate::network::is_mirrored;
use crate::prototype::Prototype;

/// The least evidence of matches that show print, and not just the same outline.
const PRINT_EVIDENCE: f32 = 12.0;
/// Looks that correlate less than this show different sides of an object.
const SAME_SIDE: f32 = 0.5;
/// A symmetric object matches its mirror image too. Such a map stands only if the looks prefer it by this much.
const MIN_CHIRALITY: f32 = 0.08;

/// One copy's.
#[derive(Clone)]
pub struct Map {
    pub warp: Warp,
    pub view: usize,
    pub basis: Basis,
    /// Its number in the grown set, if the map is that set's.
    pub grown: Option<usize>,
}

/// Those of a set's copies.
pub struct Maps {
    pub maps: Vec<Map>,
    /// The links that were followed.
    pub links: Vec<Correspondence>,
    /// The number of the copy on which looks were laid.
    pub exemplar: usize,
}

/// Those of `places`, which are sorted.
pub fn maps(pool: &Pool, places: &[usize], prototype: &Prototype, picture: &Pyramid) -> Maps {
    let place = |copy: usize| &pool.places[places[copy]];
    let grown = |&k: &usize| {
        let print = pool.print_of(k).filter(|print| Some(print.set) == prototype.grown)?;
        let basis =
            if print.origin.evidence >= PRINT_EVIDENCE { Basis::Print } else { seen_by(&pool.places[k]) };
        Some(Map { warp: print.warp.clone(), view: 0, basis, grown: Some(print.number) })
    };
    let mut maps: Vec<Option<Map>> = places.iter().map(grown).collect();
    let preferred = prototype.exemplars.iter().filter_map(|place| places.binary_search(place).ok());
    let mut mapped = preferred.clone().chain(0..places.len()).filter(|&copy| maps[copy].is_some());
    let exemplar = mapped.next().or(preferred.clone().next()).unwrap_or(0);
    let own = Map { warp: Warp::identity(), view: 0, basis: seen_by(place(exemplar)), grown: None };
    let frame = maps[exemplar].get_or_insert(own).warp.clone();
    let likenesses: Vec<Likeness> = (0..places.len())
        .into_par_iter()
        .map(|copy| place(exemplar).look.compare(&place(copy).look))
        .collect();
    let is_sound = |copy: usize, warp: &Warp| {
        let hand = |warp: &Warp, copy: usize| is_mirrored(warp, place(copy).shape().ellipse.centre);
        hand(warp, copy) == hand(&frame, exemplar) || likenesses[copy].chirality >= MIN_CHIRALITY
    };
    for (copy, map) in maps.iter_mut().enumerate() {
        map.take_if(|map| !is_sound(copy, &map.warp));
    }
    let links = follow_links(pool, places, &mut maps, &likenesses, is_sound);
    let by_look = |(copy, map): (usize, Option<Map>)| {
        map.unwrap_or_else(|| {
            let warp = laid_on(place(exemplar), &frame, place(copy), likenesses[copy], [picture; 2]);
            Map { warp, view: 0, basis: seen_by(place(copy)), grown: None }
        })
    };
    Maps { maps: maps.into_par_iter().enumerate().map(by_look).collect(), links, exemplar }
}

/// The basis of a copy that has no print.
pub fn seen_by(place: &Place) -> Basis {
    if place.thing.model_quality > 0.0 { Basis::Model } else { Basis::Outline }
}

/// The map to `copy` from the frame, which `frame` takes to `exemplar`. `pictures` show the two.
pub fn laid_on(
    exemplar: &Place,
    frame: &Warp,
    copy: &Place,
    likeness: Likeness,
    pictures: [&Pyramid; 2],
) -> Warp {
    let found = refined(likeness.between(exemplar.shape().ellipse, copy.shape().ellipse), pictures);
    Warp::affine(RegionMatch { head: frame.region_in_frame(found.head), ..found }.tail_from_head())
}

/// Breadth first, from the copies that have maps.
fn follow_links(
    pool: &Pool,
    places: &[usize],
    maps: &mut [Option<Map>],
    likenesses: &[Likeness],
    is_sound: impl Fn(usize, &Warp) -> bool,
) -> Vec<Correspondence> {
    let mut waiting: std::collections::VecDeque<usize> =
        (0..maps.len()).filter(|&copy| maps[copy].is_some()).collect();
    let mut links = Vec::new();
    while let Some(from) = waiting.pop_front() {
        for bond in pool.places[places[from]].bonds.iter().take_while(|bond| bond.evidence >= PRINT_EVIDENCE)
        {
            let Some(to) = places.binary_search(&bond.other).ok().filter(|&to| maps[to].is_none()) else {
                continue;
            };
            let Some(known) = maps[from].as_mut() else { continue };
            let matches = bond.matches(&pool.clusters);
            let Some(warp) = known.warp.then(&matches).filter(|warp| is_sound(to, warp)) else { continue };
            let is_same_side = likenesses[to].pattern >= SAME_SIDE || bond.coverage >= SAME_SIDE;
            let view = if is_same_side { known.view } else { links.len() + 1 };
            known.basis = Basis::Print;
            maps[to] = Some(Map { warp, view, basis: Basis::Print, grown: None });
            links.push(Correspondence {
                instances: [from, to],
                score: link_score(bond.evidence),
                matches: matches.into(),
            });
            waiting.push_back(to);
        }
    }
    links
}
