//! Refining a copy's pose, by damped Gauss-Newton on its rim and its marks together.
//!
//! The step `δ(u)` is an affine move of the frame. Each corner asks that `n · δ` be its offset to
//! the edge, and each mark that `∇T · δ = T − I`. Both are in nodes, so plain and printed objects
//! need no separate treatment.

use glam::{Affine2, Mat2, Vec2};
use nalgebra::{Matrix6, Vector6};

use crate::cut::warp::Warp;
use crate::judge::light::gain;
use crate::judge::look::Look;
use crate::judge::rim::Rim;
use crate::judge::template::{Fit, Template};
use crate::survey::Survey;

/// The most steps.
const STEPS: usize = 3;
/// The pull toward the guess on shift, zoom, turn, stretch and shear, in units of one corner.
const PULLS: [f32; 6] = [0.2, 0.2, 3.0, 0.5, 4.0, 4.0];
/// A step that moves the rim less than this many nodes ends the search.
const SETTLED: f32 = 0.25;
/// A copy with less likeness than this does not recover in the steps left.
const HOPELESS: [f32; STEPS + 1] = [-0.1, 0.25, 0.35, 0.0];
/// Weaker marks than this energy say little of the pose.
const MIN_MARK: f32 = 0.1;

/// A pose with what was measured there.
pub struct Aligned {
    pub pose: Affine2,
    pub fit: Fit,
    pub rim: Rim,
    pub likeness: f32,
}

/// The best pose on the way from `guess`, which takes the frame to the picture.
pub fn align(template: &Template, guess: Affine2, survey: &Survey) -> Aligned {
    let stencil = &template.stencil;
    let measure = |pose: Affine2| {
        let look = Look::new(stencil, &Warp::affine(pose), survey);
        let (fit, rim) = template.measure(&look);
        (look, Aligned { pose, fit, rim, likeness: template.likeness(&fit) })
    };
    let ((mut look, mut best), mut moved) = (measure(guess), Vector6::zeros());
    for hopeless in &HOPELESS[..STEPS] {
        if best.likeness < *hopeless {
            break;
        }
        let Some(step) = step(template, &look, &best.rim, &moved).filter(|step| step.norm() >= SETTLED)
        else {
            break;
        };
        let (next_look, next) = measure(best.pose * frame_move(template, &step));
        if next.fit.rim + next.fit.pattern <= best.fit.rim + best.fit.pattern {
            break;
        }
        (look, best, moved) = (next_look, next, moved + step);
    }
    best
}

/// The least-squares step, each term as the nodes that it moves a point one radius out.
fn step(template: &Template, look: &Look, rim: &Rim, moved: &Vector6<f32>) -> Option<Vector6<f32>> {
    let (stencil, pulls) = (&template.stencil, Vector6::from(PULLS));
    let (mut normal, mut right) = (Matrix6::from_diagonal(&pulls), -pulls.component_mul(moved));
    let mut ask = |point: Vec2, direction: Vec2, offset: f32, weight: f32| {
        let (u, n) = ((point - stencil.centre) / (0.5 * stencil.size), direction);
        let row =
            Vector6::new(n.x, n.y, n.dot(u), u.perp_dot(n), n.x * u.x - n.y * u.y, n.x * u.y + n.y * u.x);
        normal += row * weight * row.transpose();
        right += row * (weight * offset);
    };
    for (k, (&corner, &direction)) in stencil.outline.corners().iter().zip(&stencil.normals).enumerate() {
        ask(corner, direction, rim.offsets[k], rim.responses[k] * template.rim[k]);
    }
    let (relit, softness) = (gain(template.usual.colour, look.colour), template.softness(look));
    for &k in stencil.inner.iter().filter(|&&k| look.shown[k] && template.marks[k].energy() >= MIN_MARK) {
        let (mark, slope) = (template.marks[k], look.slopes[k] * relit);
        let direction = mark.direction();
        let change = slope.along(direction);
        let error = template.colours[k] - template.usual.colour - (look.colours[k] - look.colour) * relit;
        let spread = change.length_squared() + softness;
        let weight = 0.5 * mark.dot(slope).max(0.0) * spread.sqrt() / (spread + error.length_squared());
        ask(stencil.grid.position(k), direction, error.dot(change) / spread, weight);
    }
    Some(normal.cholesky()?.solve(&right))
}

fn frame_move(template: &Template, step: &Vector6<f32>) -> Affine2 {
    let stencil = &template.stencil;
    let [x, y, zoom, turn, stretch, shear] = (step * stencil.grid.step).into();
    let linear = Mat2::from_cols_array(&[zoom + stretch, turn + shear, shear - turn, zoom - stretch]);
    let linear = Mat2::IDENTITY + linear * (2.0 / stencil.size);
    Affine2::from_mat2_translation(linear, stencil.centre - linear * stencil.centre + Vec2::new(x, y))
}
