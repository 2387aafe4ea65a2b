//! Aligning the dense search's guesses, best first, and keeping those that the verifier accepts.

use glam::{Affine2, Mat2, Vec2};
use objnet_geometry::{Bounds, Polygon, Region, SpatialGrid, median, quantile};
use rayon::prelude::*;

use super::MIN_LIKENESS;
use super::align::{Aligned, align};
use super::habit::Habit;
use super::search::{Guess, Search, ZOOM_STEP};
use crate::candidate::{Candidate, Copy, MAX_OVERLAP};
use crate::cut::warp::Warp;
use crate::judge::look::Look;
use crate::judge::template::Template;
use crate::survey::Survey;

/// The least likeness of a copy that is measured on part of itself, which chance fits more easily.
const MIN_CROWDED_LIKENESS: f32 = 0.6;
/// The least share of a copy that its picture shows.
const MIN_SHOWN: f32 = 0.45;
/// Guesses that are aligned at once. It is fixed, so that threads do not change the result.
const WAVE: usize = 8;
/// The search ends after this many failed guesses; each copy buys this many more.
const PATIENCE: i32 = 10;
const REWARD: i32 = 3;

impl Candidate {
    /// Adds the copies at `places`, or anywhere, and returns the guesses that nearly were copies.
    pub(super) fn search(&mut self, mirrored: bool, places: Option<&[Vec2]>, survey: &Survey) -> Vec<Copy> {
        self.search_within([1.0; 2], mirrored, places, survey)
    }

    /// As `search`, at sizes that reach so many times beyond those of the known copies.
    pub(super) fn search_within(
        &mut self,
        reach: [f32; 2],
        mirrored: bool,
        places: Option<&[Vec2]>,
        survey: &Survey,
    ) -> Vec<Copy> {
        let template = &self.template;
        let unit = Region::disc(template.stencil.centre, 1.0);
        let linear = |copy: &Copy| copy.warp.local(unit).tail.shape;
        let zoom = |copy: &Copy| linear(copy).determinant().abs().sqrt();
        let usual = median(self.copies.iter().map(zoom)).unwrap_or(1.0);
        let bound = |share: f32| quantile(self.copies.iter().map(zoom), share).unwrap_or(1.0) / usual;
        let upright = Mat2::from_angle(linear(&self.copies[0]).x_axis.to_angle()) * usual;
        let zooms = [bound(0.1).min(reach[0]) / ZOOM_STEP, bound(0.9).max(reach[1]) * ZOOM_STEP];
        self.search_at(upright, zooms, mirrored, places, survey)
    }

    /// As `search`, for copies of a given size; see `Search`.
    pub(crate) fn search_at(
        &mut self,
        upright: Mat2,
        zooms: [f32; 2],
        mirrored: bool,
        places: Option<&[Vec2]>,
        survey: &Survey,
    ) -> Vec<Copy> {
        let (template, known) = (&self.template, self.copies.len());
        let mut guesses = Search { template, upright, zooms, mirrored, places }.guesses(survey);
        let mut taken = Taken::new(upright.x_axis.length() * template.stencil.size);
        (0..known).for_each(|number| taken.insert(&self.copies, number));
        let (mut patience, mut doubtful) = (PATIENCE, Vec::new());
        guesses.reverse();
        while patience > 0 && !guesses.is_empty() {
            let wave =
                next_wave(&mut guesses, template, |guess| taken.is_free(&self.copies, guess, template));
            let settle = |guess: &Guess| settle(template, guess.pose, survey);
            for copy in wave.par_iter().map(settle).collect::<Vec<_>>() {
                if copy.likeness >= MIN_LIKENESS
                    && copy.fit.shown >= MIN_SHOWN
                    && taken.admits(&self.copies, &copy)
                {
                    self.copies.push(copy);
                    taken.insert(&self.copies, self.copies.len() - 1);
                    patience = (patience + REWARD).min(PATIENCE + self.copies.len() as i32 / 2);
                } else {
                    patience -= 1;
                    if copy.likeness > 0.0 {
                        doubtful.push(copy);
                    }
                }
            }
        }
        doubtful
    }

    /// Gives the `doubtful` a second hearing, on what the known copies neither hide nor touch.
    pub(super) fn admit_crowded(&mut self, doubtful: Vec<Copy>, survey: &Survey) {
        let (template, stencil) = (&self.template, &self.template.stencil);
        let mut taken = Taken::new(stencil.nodes_across() * template.usual.step);
        (0..self.copies.len()).for_each(|number| taken.insert(&self.copies, number));
        let habit = Habit::of(self);
        for copy in doubtful {
            let near = taken.0.near(copy.bounds.padded(2.0 * copy.fit.step));
            if near.is_empty() || !taken.admits(&self.copies, &copy) {
                continue;
            }
            let mut look = Look::new(stencil, &copy.warp, survey);
            for neighbour in near.iter().map(|&number| &self.copies[number]) {
                let reach =
                    Polygon::new(neighbour.surroundings().map(|point| copy.warp.frame_from_picture(point)));
                look.shown
                    .iter_mut()
                    .zip(reach.fill(&stencil.grid).values)
                    .for_each(|(shown, hidden)| *shown &= !hidden);
            }
            let (fit, rim) = template.measure(&look);
            if template.likeness(&fit) - habit.cost(&copy) >= MIN_CROWDED_LIKENESS && fit.shown >= MIN_SHOWN {
                self.copies.push(Copy::new(template, copy.warp, &stencil.moved(&rim.offsets), fit));
                taken.insert(&self.copies, self.copies.len() - 1);
            }
        }
    }
}

/// The copy near `pose`.
fn settle(template: &Template, pose: Affine2, survey: &Survey) -> Copy {
    let Aligned { pose, fit, rim, .. } = align(template, pose, survey);
    Copy::new(template, Warp::affine(pose), &template.stencil.moved(&rim.offsets), fit)
}

/// Takes from the end of `guesses` some that are free, and apart from each other.
fn next_wave(guesses: &mut Vec<Guess>, template: &Template, is_free: impl Fn(&Guess) -> bool) -> Vec<Guess> {
    let centre = |guess: &Guess| guess.pose.transform_point2(template.stencil.centre);
    let (mut wave, mut waiting) = (Vec::<Guess>::new(), Vec::new());
    while wave.len() < WAVE
        && let Some(guess) = guesses.pop()
    {
        let reach = 0.6 * template.stencil.size * guess.pose.matrix2.x_axis.length();
        if wave.iter().any(|other| centre(other).distance(centre(&guess)) < reach) {
            waiting.push(guess);
        } else if is_free(&guess) {
            wave.push(guess);
        }
    }
    guesses.extend(waiting.into_iter().rev());
    wave
}

/// The known copies, by place.
struct Taken(SpatialGrid<usize>);

impl Taken {
    fn new(size: f32) -> Self {
        Self(SpatialGrid::new(size))
    }

    fn insert(&mut self, copies: &[Copy], number: usize) {
        self.0.insert(copies[number].bounds, number);
    }

    fn is_free(&self, copies: &[Copy], guess: &Guess, template: &Template) -> bool {
        let is_taken = |point: Vec2| self.0.at(point).iter().any(|&k| copies[k].contains(point));
        template.stencil.spread(7).filter(|&point| is_taken(guess.pose.transform_point2(point))).count() < 4
    }

    fn admits(&self, copies: &[Copy], copy: &Copy) -> bool {
        let near = self.0.near(Bounds::of(copy.points.iter().copied()));
        near.iter().map(|&k| copies[k].overlap(copy)).sum::<f32>() <= MAX_OVERLAP
    }
}
