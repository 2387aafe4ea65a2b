//! A local affine map for a match that is only two points.
//!
//! Each neighbour proposes the similarity that takes it to its partner. The proposal that most
//! neighbours fit is refined into an affine map by ridge regression, which stays a similarity in
//! any direction that they do not span.

use glam::{Mat2, Vec2};

use crate::Correspondence;
use crate::correspondence::projection_error;

/// A neighbour fits if its error is under this share of its distance, plus the noise.
const SLANT: f32 = 0.25;
/// The error of a matcher's points, in pixels.
const NOISE: f32 = 2.0;
/// The least total fit of the neighbours, each from 0 to 1: chance seldom gives three.
const MIN_SUPPORT: f32 = 2.4;
/// The pull toward the similarity, in units of one neighbour.
const RIDGE: f32 = 0.15;
/// The greatest change of scale between the pictures.
const MAX_ZOOM: f32 = 6.0;
/// Rounds of refinement; each admits neighbours that the last map missed.
const ROUNDS: usize = 2;

/// The maps of `member`, if enough of `neighbours` agree on them.
pub fn estimate<'a>(
    member: &Correspondence,
    neighbours: impl Iterator<Item = &'a Correspondence>,
) -> Option<[Mat2; 2]> {
    let is_apart = |steps: &[Vec2; 2]| steps[0].length().min(steps[1].length()) > NOISE;
    let steps: Vec<[Vec2; 2]> = neighbours.map(|other| member.steps_to(other)).filter(is_apart).collect();
    let support = |maps: &[Mat2; 2]| steps.iter().map(|&step| fit(maps, step)).sum::<f32>();
    let proposals = steps.iter().filter_map(|&[a, b]| {
        let turn = Vec2::new(a.dot(b), a.perp_dot(b)) / a.length_squared();
        with_inverse(Mat2::from_cols(turn, turn.perp()))
    });
    let (_, start) = proposals.map(|maps| (support(&maps), maps)).max_by(|a, b| a.0.total_cmp(&b.0))?;
    let refined = (0..ROUNDS).try_fold(start, |maps, _| refine(&maps, &steps))?;
    (support(&refined) >= MIN_SUPPORT).then_some(refined)
}

/// From 1 for a perfect fit to 0.
fn fit(maps: &[Mat2; 2], steps: [Vec2; 2]) -> f32 {
    let tolerance = NOISE + SLANT * steps[0].length().midpoint(steps[1].length());
    (1.0 - (projection_error(maps, steps) / tolerance).powi(2)).max(0.0)
}

fn refine(maps: &[Mat2; 2], steps: &[[Vec2; 2]]) -> Option<[Mat2; 2]> {
    let outer = |u: Vec2, v: Vec2| Mat2::from_cols(u * v.x, u * v.y);
    let (mut moments, mut products) = (Mat2::IDENTITY * RIDGE, maps[0] * RIDGE);
    for &[a, b] in steps {
        let weight = fit(maps, [a, b]) / (a.length_squared() + (NOISE / SLANT).powi(2));
        moments += outer(a, a) * weight;
        products += outer(b, a) * weight;
    }
    with_inverse(products * moments.inverse())
}

fn with_inverse(linear: Mat2) -> Option<[Mat2; 2]> {
    (1.0 / MAX_ZOOM..=MAX_ZOOM).contains(&linear.determinant().sqrt()).then(|| [linear, linear.inverse()])
}
