//! A thing's pixels on rings round its middle, so that two can be compared at every turn.
//!
//! The rings lie in the frame of the thing's own ellipse. That leaves a turn and a mirror unknown, and a
//! turn only shifts the samples along the rings.

use std::f32::consts::TAU;

use glam::{Mat2, Vec2, Vec3A, Vec4};
use objnet_geometry::{Region, RegionMatch};
use objnet_imaging::{Damping, Pyramid, Template};
use objnet_things::Shape;

const SPOKES: usize = 24;
const RINGS: usize = 5;
const SAMPLES: usize = SPOKES * RINGS;
/// The radius of the outermost ring, in radii of the ellipse.
const REACH: f32 = 1.15;
/// Levels added to a look's contrast, so that noise alone correlates with nothing.
const NOISE: f32 = 3.0;
/// The weight of a difference in outline against one in pattern, in choosing the turn.
const OUTLINE_WEIGHT: f32 = 8.0;
/// A mirror image must fit better by this much, or symmetric things would be mirrored at random.
const MIRROR_MARGIN: f32 = 0.2;
/// And it must fit this well, as two sides of one object fit a mirror better by chance.
const MIRROR_FIT: f32 = 0.6;
/// Refinement starts close, and may move a copy by no more than `MAX_SLIP` radii.
const DAMPING: Damping = Damping { shift: 0.5, shape: 0.5, steps: 6 };
const MAX_SLIP: f32 = 0.12;

/// What a shape shows.
#[derive(Clone, Debug, serde::Deserialize, serde::Serialize)]
pub struct Look {
    /// Spoke by spoke: the colour less its mean, at unit length in all; and whether the shape is there.
    samples: Vec<Vec4>,
    /// Its mean opponent colour.
    pub colour: Vec3A,
    /// The deviation of its colours, in levels.
    pub texture: f32,
    /// The mean distance, in levels, from its colour to those just outside it.
    pub contrast: f32,
}

/// How two looks compare at their best turn.
#[derive(Clone, Copy, Debug)]
pub struct Likeness {
    /// The correlation of their colours.
    pub pattern: f32,
    /// The mean squared difference of their masks.
    pub outline: f32,
    /// Takes points of the first one's unit disc to the second one's.
    pub turn: Mat2,
    /// How much better the `fit` is with a mirror than without.
    pub chirality: f32,
}

impl Likeness {
    /// Both measures in one: at most 1.
    pub fn fit(&self) -> f32 {
        self.pattern - OUTLINE_WEIGHT * self.outline
    }

    /// The match between the two things' ellipses.
    pub fn between(&self, head: Region, tail: Region) -> RegionMatch {
        RegionMatch { head, tail: Region { shape: tail.shape * self.turn, ..tail } }
    }

    /// Whether one is clearly the other's mirror image.
    pub fn is_mirrored(&self) -> bool {
        self.turn.determinant() < 0.0
    }
}

impl Look {
    /// Of `shape` in `picture`.
    pub fn new(shape: &Shape, picture: &Pyramid) -> Self {
        let plane = picture.level(0.5 * shape.ellipse.radius() / RINGS as f32);
        let mut samples = Vec::with_capacity(SAMPLES);
        for spoke in 0..SPOKES {
            let step = Vec2::from_angle(TAU * spoke as f32 / SPOKES as f32) * REACH / RINGS as f32;
            let points = (1..=RINGS).map(|ring| shape.ellipse.point(step * ring as f32));
            samples.extend(
                points.map(|point| plane.shade(point).extend((2.0 * shape.at(point) - 0.5).clamp(0.0, 1.0))),
            );
        }
        let inside = samples.iter().map(|sample| sample.w).sum::<f32>().max(1.0);
        let colour =
            samples.iter().map(|&sample| Vec3A::from_vec4(sample) * sample.w).sum::<Vec3A>() / inside;
        let outside =
            samples.iter().map(|&sample| Vec3A::from_vec4(sample).distance(colour) * (1.0 - sample.w));
        let contrast = outside.sum::<f32>() / (SAMPLES as f32 - inside).max(1.0);
        let change = |sample: Vec4| (Vec3A::from_vec4(sample) - colour) * sample.w;
        let texture =
            (samples.iter().map(|&sample| change(sample).length_squared()).sum::<f32>() / inside).sqrt();
        let gain = 1.0 / (texture.hypot(NOISE) * inside.sqrt());
        let samples = samples.into_iter().map(|sample| (change(sample) * gain).extend(sample.w)).collect();
        Self { samples, colour, texture, contrast }
    }

    /// At the turn at which `other` fits best, mirrored if that is clearly better.
    pub fn compare(&self, other: &Self) -> Likeness {
        let (ours, theirs) = (self.samples.as_chunks::<RINGS>().0, other.samples.as_chunks::<RINGS>().0);
        // The product of every pair of spokes serves both hands: a turn fixes their difference, or their sum.
        let (mut turned, mut flipped) = ([Vec4::ZERO; 2 * SPOKES], [Vec4::ZERO; 2 * SPOKES]);
        for (spoke, own) in ours.iter().enumerate() {
            let sums = turned[SPOKES - spoke..].iter_mut().zip(flipped[spoke..].iter_mut());
            for (other, (turned, flipped)) in theirs.iter().zip(sums) {
                let product = (1..RINGS).fold(own[0] * other[0], |sum, ring| sum + own[ring] * other[ring]);
                *turned += product;
                *flipped += product;
            }
        }
        let masks: f32 = self.samples.iter().zip(&other.samples).map(|(a, b)| a.w * a.w + b.w * b.w).sum();
        let direct = best_turn(|step| turned[step] + turned[step + SPOKES], masks);
        let mirrored = best_turn(
            |step| flipped[(SPOKES - step) % SPOKES] + flipped[(SPOKES - step) % SPOKES + SPOKES],
            masks,
        );
        let chirality = mirrored.fit() - direct.fit();
        if chirality > MIRROR_MARGIN && mirrored.fit() > MIRROR_FIT {
            Likeness {
                turn: Mat2::from_diagonal(Vec2::new(1.0, -1.0)) * mirrored.turn,
                chirality,
                ..mirrored
            }
        } else {
            Likeness { chirality, ..direct }
        }
    }
}

/// From the sum of the samples' `products` at each step of a turn, and that of both masks' squares.
fn best_turn(products: impl Fn(usize) -> Vec4, masks: f32) -> Likeness {
    let all: [Likeness; SPOKES] = std::array::from_fn(|step| Likeness {
        pattern: products(step).truncate().element_sum(),
        outline: (masks - 2.0 * products(step).w) / SAMPLES as f32,
        turn: Mat2::IDENTITY,
        chirality: 0.0,
    });
    let best = (0..SPOKES).rev().max_by(|&a, &b| all[a].fit().total_cmp(&all[b].fit())).unwrap_or(0);
    // A parabola through the best turn and its neighbours.
    let [before, here, after] = [SPOKES - 1, 0, 1].map(|step| all[(best + step) % SPOKES].fit());
    let between = 0.5 * (after - before) / (2.0 * here - before - after).max(f32::EPSILON);
    Likeness { turn: Mat2::from_angle(TAU * (best as f32 + between) / SPOKES as f32), ..all[best] }
}

/// `guess`, between two things' ellipses, aligned on their pixels; unchanged if that would move it far.
pub fn refined(guess: RegionMatch, pictures: [&Pyramid; 2]) -> RegionMatch {
    let [head, tail] = [guess.head, guess.tail].map(|region| region.scaled(REACH));
    let aligned =
        Template::new(pictures[0], &head).and_then(|template| template.align(pictures[1], tail, DAMPING));
    let is_near = |found: &Region| {
        let slip = (tail.shape.inverse() * (found.centre - tail.centre)).length();
        slip.max(RegionMatch { head, tail: *found }.twist(&guess)) <= MAX_SLIP
    };
    aligned.map(|(found, _)| found).filter(is_near).map_or(guess, |tail| RegionMatch { head, tail })
}

#[cfg(test)]
mod tests {
    use glam::Affine2;
    use objnet_geometry::Bounds;

    use super::*;

    /// A lopsided, two-coloured flag under `pose`.
    fn flag(pose: Affine2) -> (Shape, Look) {
        let own = |point: Vec2| pose.inverse().transform_point2(point);
        let is_on = |at: Vec2| at.abs().cmplt(Vec2::new(40.0, 22.0)).all() && (at.x < 0.0 || at.y < 0.0);
        let pixels = (0..160 * 160).map(|k| own(Vec2::new((k % 160) as f32, (k / 160) as f32)));
        let rgb: Vec<u8> =
            pixels.flat_map(|at| if at.x + at.y < -20.0 { [200, 40, 40] } else { [90, 90, 200] }).collect();
        let picture = Pyramid::new(&rgb, 160, true);
        let shape = Shape::new(Bounds::around(pose.translation, 70.0), 1.0, &picture, |point| {
            f32::from(is_on(own(point)))
        });
        shape.map(|shape| (shape.clone(), Look::new(&shape, &picture))).unwrap()
    }

    #[test]
    fn the_turn_and_the_mirror_are_recovered() {
        let upright = Affine2::from_translation(Vec2::splat(80.0));
        let (shape, look) = flag(upright);
        for (angle, flip) in [(0.7, 1.0), (2.9, 1.0), (-1.3, -1.0)] {
            let pose = Affine2::from_scale_angle_translation(Vec2::new(1.0, flip), angle, Vec2::splat(80.0));
            let (other_shape, other) = flag(pose);
            let likeness = look.compare(&other);
            let corner = likeness.between(shape.ellipse, other_shape.ellipse).carry(Vec2::new(40.0, 102.0));
            assert!(likeness.pattern > 0.9 && likeness.is_mirrored() == (flip < 0.0));
            assert!(corner.distance(pose.transform_point2(Vec2::new(-40.0, 22.0))) < 2.0);
        }
    }
}
