//! All that is decided in one picture. Joining needs nothing else of it.

use glam::Vec2;
use objnet_appearance::Look;
use objnet_geometry::{Bounds, Region};
use objnet_hypotheses::{Correspondence, Place, Pool, grown_groups, link_score};
use objnet_imaging::Pyramid;
use objnet_shapes::{Grid, Mask, share_out, vacancies};
use objnet_things::Shape;
use objnet_watch::Watch;
use rayon::prelude::*;

use crate::copies::Pick;
use crate::maps::{Map, Maps, maps};
use crate::parts::Wholes;
use crate::prototype::Prototype;
use crate::scorer::raised;
use crate::taken::Taken;
use crate::{Basis, Gap, Instance, Options, Rejection, Scored, Scorers, choose};

/// With `deep`, up to so many things in no set, of at least this quality, may join those of other pictures.
const MAX_LONE: usize = 24;
const SURE_QUALITY: f32 = 0.7;

/// A set with a lower score reports no gaps: they would mostly be copies that it lacks.
const MIN_GAPS_SCORE: f32 = 0.25;

/// One picture's sets.
#[derive(Clone, Debug, Default, serde::Deserialize, serde::Serialize)]
pub struct Verdict {
    pub(crate) sets: Vec<LocalSet>,
    pub(crate) rejected: Vec<Rejection>,
}

/// The copies of one object in one picture.
#[derive(Clone, Debug, serde::Deserialize, serde::Serialize)]
pub struct LocalSet {
    /// Each with its number in the grown set, if it has one.
    pub instances: Vec<(Instance, Option<usize>)>,
    /// Those that the grown set lacks.
    pub links: Vec<Correspondence>,
    /// The number of the grown set whose frame it has.
    pub grown: Option<u64>,
    pub vector: Vec<f32>,
    /// Its exemplar's look, and that one's ellipse in the frame.
    pub exemplar: (Look, Region),
    pub score: f32,
    pub parts: Vec<LocalSet>,
    pub lattice: Vec<Vec2>,
    pub gaps: Vec<Gap>,
}

impl LocalSet {
    pub fn is_print(&self) -> bool {
        2 * self.instances.iter().filter(|(instance, _)| instance.basis == Basis::Print).count()
            > self.instances.len()
    }
}

/// The verdict on the picture of `pool`. With no `scorers` it is the paper's: the grown sets as they are.
pub fn decide(
    pool: &Pool,
    picture: &Pyramid,
    scorers: Option<&Scorers>,
    options: Options,
    watch: &Watch,
) -> Verdict {
    let finisher = Finisher { pool, picture };
    let Some(scorers) = scorers else {
        return Verdict {
            sets: exclusive(grown_groups(pool).par_iter().map(|group| finisher.as_grown(group)).collect()),
            rejected: Vec::new(),
        };
    };
    let bar = raised(scorers.bar, options.strength);
    let choice = choose(pool, scorers, bar, watch);
    let finish = |copies: Vec<Pick>, score: f32| {
        let shapes: Vec<&Shape> = copies.iter().map(|copy| pool.places[copy.place].shape()).collect();
        let wholes = Wholes::new(&shapes);
        let parts_in = |pool: Pool| {
            let sets = choose(&pool, scorers, bar, watch).sets;
            let parts = sets.iter().filter(|part| part.worth >= 0.5 && wholes.hold(&pool, part));
            exclusive(
                parts
                    .map(|part| Finisher { pool: &pool, picture }.finish(&part.hypothesis.copies, part.score))
                    .collect(),
            )
        };
        let parts = wholes.pools(pool, &choice.all, picture).map(parts_in).find(|parts| !parts.is_empty());
        LocalSet {
            parts: parts.unwrap_or_default(),
            ..finisher.on_grid(finisher.finish(&copies, score), &shapes)
        }
    };
    let finished = |set: &Scored| {
        let [direct, mirrored] = if options.mirrored {
            [set.hypothesis.copies.clone(), Vec::new()]
        } else {
            finisher.by_hand(set)
        };
        let [direct, mirrored] =
            [direct, mirrored].map(|own| (!own.is_empty()).then(|| finish(own, set.score)));
        // Under another number, mirror images join only each other across pictures.
        direct
            .into_iter()
            .chain(mirrored.map(|set| LocalSet { grown: set.grown.map(|number| !number), ..set }))
    };
    let mut sets: Vec<LocalSet> =
        choice.sets.par_iter().filter(|_| !watch.is_cancelled()).flat_map_iter(finished).collect();
    drop_mutual_gaps(&mut sets);
    if options.deep {
        sets.extend(finisher.lone_things(choice.sets.iter().flat_map(|set| set.shapes(pool)).collect()));
    }
    Verdict { sets: exclusive(sets), rejected: choice.rejections() }
}

#[derive(Clone, Copy)]
struct Finisher<'a> {
    pool: &'a Pool,
    picture: &'a Pyramid,
}

impl<'a> Finisher<'a> {
    fn finish(self, copies: &[Pick], score: f32) -> LocalSet {
        let places: Vec<usize> = copies.iter().map(|copy| copy.place).collect();
        let prototype = Prototype::new(self.pool, &places);
        let Maps { maps, links, exemplar } = maps(self.pool, &places, &prototype, self.picture);
        let best = &self.pool.places[places[exemplar]];
        let exemplar = (best.look.clone(), maps[exemplar].warp.region_in_frame(best.shape().ellipse));
        let instance = |(copy, Map { warp, view, basis, grown }): (&Pick, Map)| {
            let mask = Mask::new(self.pool.places[copy.place].shape(), self.picture);
            (Instance { picture: 0, mask, warp, view, score: score * copy.chance, basis }, grown)
        };
        LocalSet {
            instances: copies.par_iter().zip(maps).map(instance).collect(),
            links,
            grown: prototype.grown,
            vector: prototype.vector,
            exemplar,
            score,
            parts: Vec::new(),
            lattice: Vec::new(),
            gaps: Vec::new(),
        }
    }

    fn as_grown(self, group: &[usize]) -> LocalSet {
        let evidence = self.pool.print_of(group[0]).map_or(0.0, |print| print.origin.evidence);
        let copies: Vec<Pick> = group.iter().map(|&place| Pick { place, chance: 1.0, fit: 1.0 }).collect();
        self.finish(&copies, link_score(evidence))
    }

    /// An exact map places a copy's middle better than its shape does.
    fn on_grid(self, set: LocalSet, shapes: &[&Shape]) -> LocalSet {
        let centre = |((instance, grown), shape): (&(Instance, Option<usize>), &&Shape)| {
            let mapped = instance.warp.picture_from_frame(set.exemplar.1.centre);
            if grown.is_some() && shape.contains(mapped) { mapped } else { shape.ellipse.centre }
        };
        let Some(grid) = Grid::fit(&Vec::from_iter(set.instances.iter().zip(shapes).map(centre))) else {
            return set;
        };
        if set.score < MIN_GAPS_SCORE {
            return LocalSet { lattice: grid.lattice(), ..set };
        }
        let gap = |bounds: Bounds| Gap { picture: 0, bounds, is_foreign: self.is_occupied(bounds) };
        LocalSet {
            lattice: grid.lattice(),
            gaps: vacancies(&grid, shapes, self.picture).into_iter().map(gap).collect(),
            ..set
        }
    }

    /// Whether a sure thing stands in `bounds`.
    fn is_occupied(self, bounds: Bounds) -> bool {
        let is_sure = |place: &&Place| place.thing.best_quality() >= SURE_QUALITY || place.print.is_some();
        self.pool.places.iter().filter(is_sure).any(|place| place.shape().bounds.iou(bounds) > 0.25)
    }

    /// The copies of each hand, as their maps show; the frame's first.
    fn by_hand(self, set: &Scored) -> [Vec<Pick>; 2] {
        let (mut hands, copies) = ([Vec::new(), Vec::new()], &set.hypothesis.copies);
        for (&copy, (instance, _)) in copies.iter().zip(self.finish(copies, set.score).instances) {
            hands[usize::from(instance.is_mirrored())].push(copy);
        }
        hands
    }

    fn lone_things(self, mut taken: Taken<'a>) -> Vec<LocalSet> {
        let quality = |place: usize| self.pool.places[place].thing.best_quality();
        let mut sure: Vec<usize> =
            (0..self.pool.places.len()).filter(|&place| quality(place) >= SURE_QUALITY).collect();
        sure.sort_by(|&a, &b| quality(b).total_cmp(&quality(a)));
        let free =
            sure.into_iter().filter(|&place| taken.take(self.pool.places[place].shape())).take(MAX_LONE);
        free.map(|place| self.finish(&[Pick { place, chance: 1.0, fit: 1.0 }], 0.5 * quality(place)))
            .collect()
    }
}

/// A set that stands in the gaps of an earlier one, as empty pockets do, has no gaps of its own.
fn drop_mutual_gaps(sets: &mut [LocalSet]) {
    let mut earlier: Vec<Bounds> = Vec::new();
    for set in sets {
        let centre = |(instance, _): &(Instance, _)| instance.mask.bounds().centre();
        if set.instances.iter().any(|copy| earlier.iter().any(|gap| gap.contains(centre(copy)))) {
            set.gaps.clear();
        }
        earlier.extend(set.gaps.iter().map(|gap| gap.bounds));
    }
}

/// With each pixel in one mask at most.
fn exclusive(mut sets: Vec<LocalSet>) -> Vec<LocalSet> {
    share_out(&mut Vec::from_iter(
        sets.iter_mut().flat_map(|set| &mut set.instances).map(|(instance, _)| &mut instance.mask),
    ));
    sets
}
