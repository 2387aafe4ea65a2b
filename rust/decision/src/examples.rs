//! Finding the copies of the user's examples among a scene's places.
//!
//! Each place is scored against each object. The place that is likest to the object is its anchor. The scene's
//! own hypotheses say which places go with the anchor, so a copy may be found through the others.

use objnet_appearance::{Warp, colour_distance};
use objnet_hypotheses::{Place, Pool, Print, distance};
use objnet_imaging::Pyramid;
use objnet_shapes::{Mask, share_out};
use objnet_things::ShapeIndex;
use objnet_watch::Watch;
use rayon::prelude::*;

use crate::copies::Pick;
use crate::features::{PlaceFeatures, SIZE_GAIN, features, logged, most};
use crate::maps::{laid_on, seen_by};
use crate::members::MAX_DISTANCE;
use crate::scorer::raised;
use crate::taken::Taken;
use crate::{Basis, Instance, Options, Scorers, SetFeatures, hypotheses};

/// One way to cut an object out of one of its views.
#[derive(Clone, Debug, serde::Deserialize, serde::Serialize)]
pub struct Example {
    /// The number of the object.
    pub object: usize,
    /// The number of the view, which is the `set` of the copies that were grown from it.
    pub view: usize,
    /// In the view's picture.
    pub place: Place,
    /// Whether that picture is the scene. The first such example of a view is reported as a copy.
    pub is_in_scene: bool,
}

features! {
    /// A place against the likest example of an object.
    ExampleFeatures {
        /// Whether the example lies in the scene.
        in_scene,
        /// The detector's quality of the example.
        example_quality,
        /// The log deviation of the example's colours.
        example_texture,
        /// The log distance between their vectors.
        vector_distance,
        /// How much greater that distance is than the one to any other object.
        rival,
        /// The log distance between its vector and the anchor's.
        anchor_distance,
        /// The log of its size over the example's in the scene, or else the anchor's.
        size_ratio,
        /// The log of the square of that.
        size_difference,
        /// The log ratio of their elongations, unsigned.
        elongation_difference,
        /// The log distance between their colours.
        colour_difference,
        /// The log of one less the correlation of their looks.
        pattern_difference,
        /// The log difference of their masks.
        outline_difference,
        /// The mean chance that it belongs to a hypothesis that holds the anchor, by their worths.
        companion,
        /// The greatest worth of a hypothesis that holds both.
        companion_worth,
        /// The greatest worth of one that holds it and not the anchor.
        other_worth,
        /// Its IoU with a copy that was grown from a view of the object.
        print_overlap,
        /// The log evidence of that copy.
        own_print_evidence,
        /// Whether that copy is of another flavour than the view.
        other_flavour,
        /// The least `vector_distance` of any place but the example's own.
        least_vector_distance,
        /// Likewise, `pattern_difference`.
        least_pattern_difference,
        /// Likewise, `outline_difference`.
        least_outline_difference,
        /// Likewise, the greatest `own_print_evidence`.
        best_evidence,
        ..place: PlaceFeatures
    }
}

/// A place that may be a copy of an object.
pub struct Candidate {
    /// The number of the place.
    pub place: usize,
    /// The number of the object's likest example.
    pub example: usize,
    /// The place of the copy that was grown on it.
    printed: Option<usize>,
    /// What is measured of it.
    pub features: ExampleFeatures,
}

/// One scene, and what is sought in it.
pub struct Search<'a> {
    pool: &'a Pool,
    examples: &'a [Example],
    scorers: &'a Scorers,
    index: ShapeIndex,
    /// The scene's hypotheses, each after its worth.
    hypotheses: Vec<(f32, Vec<Pick>)>,
    /// For each place: its least distance from any example, and that one's object; and from any other object.
    nearest: Vec<(f32, usize, f32)>,
}

impl<'a> Search<'a> {
    /// `examples` are in the order of their objects.
    pub fn new(pool: &'a Pool, examples: &'a [Example], scorers: &'a Scorers, watch: &Watch) -> Self {
        let scored = |each: crate::Hypothesis| {
            (scorers.set.chances(&SetFeatures::of(pool, &each).row())[1], each.copies)
        };
        let hypotheses = hypotheses(pool, &scorers.copy, watch).into_par_iter().map(scored).collect();
        let nearest = |place: &Place| {
            let all: Vec<_> =
                examples.iter().map(|each| (unlikeness(&each.place, place), each.object)).collect();
            let (least, object) = all.iter().copied().min_by(|a, b| a.0.total_cmp(&b.0)).unwrap_or_default();
            (
                least,
                object,
                all.iter().filter(|each| each.1 != object).map(|each| each.0).fold(MAX_DISTANCE, f32::min),
            )
        };
        Self {
            pool,
            examples,
            scorers,
            index: pool.index(),
            hypotheses,
            nearest: pool.places.par_iter().map(nearest).collect(),
        }
    }

    /// Those of every object.
    pub fn candidates(&self) -> Vec<Candidate> {
        let numbers: Vec<usize> = (0..self.examples.len()).collect();
        let objects: Vec<&[usize]> =
            numbers.chunk_by(|&a, &b| self.examples[a].object == self.examples[b].object).collect();
        objects.into_par_iter().flat_map(|own| self.candidates_of(own)).collect()
    }

    /// The copies, each pixel once; an instance's `view` is the one that found it. `pictures` are the views', and
    /// then the scene's.
    pub fn instances(&self, pictures: &[&Pyramid], options: Options) -> Vec<Instance> {
        let scene = pictures[pictures.len() - 1];
        let given: Vec<&Example> =
            self.examples.chunk_by(|a, b| a.view == b.view).map(|own| &own[0]).collect();
        let mut taken = Taken::default();
        let given = given.into_iter().filter(|each| each.is_in_scene && taken.take(each.place.shape()));
        let own = |example: &Example| {
            let mask = Mask::new(example.place.shape(), scene);
            Instance {
                picture: 0,
                mask,
                warp: Warp::identity(),
                view: example.view,
                score: 1.0,
                basis: Basis::User,
            }
        };
        let mut instances: Vec<Instance> = given.map(own).collect();
        let mut likely = self.likely(options);
        likely.retain(|(candidate, _)| taken.take(self.pool.places[candidate.place].shape()));
        instances.par_extend(
            likely.par_iter().map(|(candidate, chance)| self.instance(candidate, *chance, pictures)),
        );
        share_out(&mut Vec::from_iter(instances.iter_mut().map(|instance| &mut instance.mask)));
        instances
            .into_iter()
            .filter_map(|instance| Some(Instance { mask: instance.mask.trimmed()?, ..instance }))
            .collect()
    }

    /// The candidates that reach the bar, each with its chance; the best first.
    fn likely(&self, options: Options) -> Vec<(Candidate, f32)> {
        let scored = |candidate: Candidate| {
            let [chance, fit] = self.scorers.example.chances(&candidate.features.row());
            let looks = [&self.examples[candidate.example].place, &self.pool.places[candidate.place]]
                .map(|place| &place.look);
            let is_allowed = || {
                options.mirrored || candidate.printed.is_some() || !looks[0].compare(looks[1]).is_mirrored()
            };
            (chance >= raised(0.5, options.strength) && is_allowed()).then_some((candidate, chance, fit))
        };
        let mut likely: Vec<_> = self.candidates().into_par_iter().filter_map(scored).collect();
        likely.sort_by(|a, b| (b.1 * b.2).total_cmp(&(a.1 * a.2)));
        likely.into_iter().map(|(candidate, chance, _)| (candidate, chance)).collect()
    }

    fn instance(&self, candidate: &Candidate, score: f32, pictures: &[&Pyramid]) -> Instance {
        let (place, scene) = (&self.pool.places[candidate.place], pictures[pictures.len() - 1]);
        let Example { view, place: example, .. } = &self.examples[candidate.example];
        let (warp, view, basis) = match candidate.printed.and_then(|k| self.pool.print_of(k)) {
            Some(print) => (print.warp.clone(), print.set as usize, Basis::Print),
            None => {
                let likeness = example.look.compare(&place.look);
                (
                    laid_on(example, &Warp::identity(), place, likeness, [pictures[*view], scene]),
                    *view,
                    seen_by(place),
                )
            }
        };
        Instance { picture: 0, mask: Mask::new(place.shape(), scene), warp, view, score, basis }
    }

    /// Those of the object whose examples are numbered `own`.
    fn candidates_of(&self, own: &[usize]) -> Vec<Candidate> {
        let mut candidates: Vec<Candidate> =
            (0..self.pool.places.len()).into_par_iter().map(|place| self.begun(place, own)).collect();
        let merit = |each: &&Candidate| {
            self.given_overlap(each) + 0.5 * self.pool.places[each.place].thing.best_quality()
                - 2.0 * each.features.vector_distance.exp()
        };
        let Some(anchor) =
            candidates.iter().max_by(|a, b| merit(a).total_cmp(&merit(b))).map(|each| each.place)
        else {
            return Vec::new();
        };
        self.add_company(anchor, &mut candidates);
        candidates.retain(|Candidate { features, printed, .. }| {
            printed.is_some() || features.companion > 0.0 || features.vector_distance < MAX_DISTANCE.ln()
        });
        candidates.par_iter_mut().for_each(|each| each.features = self.with_looks(each, anchor));
        let others = Vec::from_iter(
            candidates.iter().filter(|each| self.given_overlap(each) < 0.5).map(|each| each.features),
        );
        let least = ExampleFeatures::summary(&others, |all| all.into_iter().fold(0.0, f32::min));
        let best_evidence = most(others.iter().map(|of| of.own_print_evidence));
        for Candidate { features, .. } in &mut candidates {
            features.least_vector_distance = least.vector_distance;
            features.least_pattern_difference = least.pattern_difference;
            features.least_outline_difference = least.outline_difference;
            features.best_evidence = best_evidence;
        }
        candidates
    }

    /// With the features that need no look and no anchor.
    fn begun(&self, number: usize, own: &[usize]) -> Candidate {
        let (place, object) = (&self.pool.places[number], self.examples[own[0]].object);
        let distances = own.iter().map(|&k| (unlikeness(&self.examples[k].place, place), k));
        let (distance, example) = distances.min_by(|a, b| a.0.total_cmp(&b.0)).unwrap_or_default();
        let is_own = |print: &Print| own.iter().any(|&k| self.examples[k].view as u64 == print.set);
        let printed = match &place.print {
            Some(print) => is_own(print).then_some((number, 1.0)),
            None => place.printed.and_then(|_| self.pool.print_on(place.shape(), &self.index, is_own)),
        };
        let print = printed.and_then(|(k, _)| self.pool.print_of(k));
        let (least, likest, next) = self.nearest[number];
        let features = ExampleFeatures {
            vector_distance: logged(distance),
            rival: (distance - if likest == object { next } else { least }).max(0.0),
            print_overlap: printed.map_or(0.0, |(_, iou)| iou),
            own_print_evidence: print.map_or(0.0, |print| print.evidence.ln_1p()),
            other_flavour: print.is_some_and(|print| print.origin.flavour > 0).into(),
            ..ExampleFeatures::default()
        };
        Candidate { place: number, example, printed: printed.map(|(k, _)| k), features }
    }

    /// The IoU of a candidate with its example, if that lies in the scene.
    fn given_overlap(&self, candidate: &Candidate) -> f32 {
        let Example { place, is_in_scene, .. } = &self.examples[candidate.example];
        if *is_in_scene { place.shape().iou(self.pool.places[candidate.place].shape()) } else { 0.0 }
    }

    /// There is a candidate for each place.
    fn add_company(&self, anchor: usize, candidates: &mut [Candidate]) {
        let is_anchor =
            |copy: &Pick| self.pool.places[copy.place].shape().iou(self.pool.places[anchor].shape()) > 0.5;
        let (with, without): (Vec<_>, Vec<_>) =
            self.hypotheses.iter().partition(|(_, copies)| copies.iter().any(is_anchor));
        let total: f32 = with.iter().map(|(worth, _)| worth * worth).sum::<f32>() + f32::EPSILON;
        for (worth, copies) in with {
            for copy in copies {
                let features = &mut candidates[copy.place].features;
                features.companion += copy.chance * worth * worth / total;
                features.companion_worth = features.companion_worth.max(*worth);
            }
        }
        for (worth, copies) in without {
            for copy in copies {
                let features = &mut candidates[copy.place].features;
                features.other_worth = features.other_worth.max(*worth);
            }
        }
    }

    fn with_looks(&self, candidate: &Candidate, anchor: usize) -> ExampleFeatures {
        let (place, anchor) = (&self.pool.places[candidate.place], &self.pool.places[anchor]);
        let Example { place: example, is_in_scene, .. } = &self.examples[candidate.example];
        let likeness = example.look.compare(&place.look);
        let size_ratio = place.log_size() - if *is_in_scene { example } else { anchor }.log_size();
        ExampleFeatures {
            in_scene: (*is_in_scene).into(),
            example_quality: example.thing.best_quality(),
            example_texture: example.look.texture.ln_1p(),
            anchor_distance: logged(unlikeness(anchor, place)),
            size_ratio,
            size_difference: logged(SIZE_GAIN * size_ratio * size_ratio),
            elongation_difference: (place.log_elongation() - example.log_elongation()).abs(),
            colour_difference: colour_distance(place.look.colour, example.look.colour).ln_1p(),
            pattern_difference: logged(1.0 - likeness.pattern),
            outline_difference: logged(likeness.outline),
            place: PlaceFeatures::of(self.pool, candidate.place),
            ..candidate.features
        }
    }
}

fn unlikeness(a: &Place, b: &Place) -> f32 {
    distance(&a.thing.vector, &b.thing.vector)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::tests::{OPTIONS, picture, pool, row, scorers};

    #[test]
    fn an_example_in_the_scene_is_one_of_its_copies() {
        let things = [row(&[0, 1, 2], 50.0, 0.0, 0.9), row(&[0, 1], 150.0, 1.0, 0.9)].concat();
        let (pool, scene, scorers) = (pool(&things), picture(), scorers());
        let examples = [Example { object: 0, view: 0, place: pool.places[1].clone(), is_in_scene: true }];
        let found =
            Search::new(&pool, &examples, &scorers, &Watch::default()).instances(&[&scene; 2], OPTIONS);
        assert_eq!(
            Vec::from_iter(found.iter().map(|each| each.basis)),
            [Basis::User, Basis::Outline, Basis::Outline]
        );
    }
}
