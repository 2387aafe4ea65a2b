//! Affine refinement of a match, by damped inverse-compositional Gauss-Newton.
//!
//! With `t` the head's luma and `i` the tail's, both at zero mean and unit length, the step is
//!
//! `δ = (JᵀPJ + Λ)⁻¹ (Jᵀ(i − (i·t) t) − Λp)`
//!
//! `J` holds the derivatives of `t` by the six affine parameters on the unit disc, `P` projects
//! gain and bias out, and `p` is the sum of the steps so far. `Λ` pulls toward the starting
//! guess, which keeps a patch on an edge from sliding along it. The matrix is inverted only once.

use fearless_simd::{Level, Simd, dispatch};
use glam::{Mat2, Vec2};
use nalgebra::{Matrix6, Vector6};
use objnet_geometry::Region;

use crate::compare::standardise;
use crate::patch::{PATTERN, SAMPLES, Samples, Taps, dot, mean};
use crate::{Patch, Pyramid};

/// A step shorter than this many radii ends the search: 0.12 px on the smallest patch.
const SETTLED: f32 = 0.015;
/// After one step, a patch that correlates less than this does not recover.
const HOPELESS_NCC: f32 = 0.35;
/// How far a match is slid to test it, in radii: beyond the blur, and well within the patch.
const SLIDE: f32 = 0.5;

/// How firmly a guess is held, against the patch's own curvature: about 3 for a soft edge and 20
/// for fine print.
#[derive(Clone, Copy, Debug)]
pub struct Damping {
    /// The pull on the centre.
    pub shift: f32,
    /// The pull on the four linear terms.
    pub shape: f32,
    /// The most steps to take.
    pub steps: usize,
}

/// A head region, prepared to have tails aligned to it.
pub struct Template {
    patch: Patch,
    unit: Samples,
    jacobian: [Samples; 6],
    curvature: Matrix6<f32>,
    deviation: f32,
}

impl Template {
    /// `None` if the region is flat.
    pub fn new(pyramid: &Pyramid, region: &Region) -> Option<Self> {
        dispatch!(Level::new(), simd => Self::prepare(simd, pyramid, region))
    }

    /// The head's pixels.
    pub fn patch(&self) -> &Patch {
        &self.patch
    }

    /// The standard deviation of the head's luma, in levels.
    pub fn deviation(&self) -> f32 {
        self.deviation
    }

    /// The best NCC left when `tail` slides either way in the direction that the head resists least.
    ///
    /// On an edge or a ramp it is as high as at `tail` itself, and such a match shows nothing.
    pub fn slid_ncc(&self, pyramid: &Pyramid, tail: &Region) -> f32 {
        let (xx, xy, yy) = (self.curvature[(0, 0)], self.curvature[(0, 1)], self.curvature[(1, 1)]);
        // The tensor's strong axis bisects x and (xx − yy, 2xy).
        let doubled = Vec2::new(xx - yy, 2.0 * xy);
        let slide = (doubled + Vec2::X * doubled.length()).normalize_or(Vec2::Y).perp() * SLIDE;
        let [ahead, behind] = [slide, -slide].map(|slide| Region { centre: tail.point(slide), ..*tail });
        dispatch!(Level::new(), simd => {
            let ahead = self.look(simd, pyramid, &ahead).map_or(0.0, |seen| seen.1);
            ahead.max(self.look(simd, pyramid, &behind).map_or(0.0, |seen| seen.1))
        })
    }

    /// The region near `guess` that best matches the head, with its NCC; `None` if it is flat.
    pub fn align(&self, pyramid: &Pyramid, guess: Region, damping: Damping) -> Option<(Region, f32)> {
        dispatch!(Level::new(), simd => self.descend(simd, pyramid, guess, damping))
    }

    #[inline(always)]
    fn prepare<S: Simd>(simd: S, pyramid: &Pyramid, region: &Region) -> Option<Self> {
        let taps = Taps::gather(simd, pyramid, region);
        let patch = taps.patch(simd);
        let (unit, length) = standardise(simd, patch.luma)?;
        let mut jacobian = jacobian(&taps.gradient(simd), region.shape / length);
        for column in &mut jacobian {
            let (bias, gain) = (mean(column), dot(simd, column, &unit));
            for k in 0..SAMPLES {
                column[k] -= bias + gain * unit[k];
            }
        }
        let mut curvature = Matrix6::zeros();
        for row in 0..6 {
            for column in 0..=row {
                curvature[(row, column)] = dot(simd, &jacobian[row], &jacobian[column]);
                curvature[(column, row)] = curvature[(row, column)];
            }
        }
        Some(Self { patch, unit, jacobian, curvature, deviation: length / (SAMPLES as f32).sqrt() })
    }

    /// The standardised luma of `region`, and its NCC with the head.
    #[inline(always)]
    fn look<S: Simd>(&self, simd: S, pyramid: &Pyramid, region: &Region) -> Option<(Samples, f32)> {
        let (seen, _) = standardise(simd, Taps::gather(simd, pyramid, region).luma(simd))?;
        Some((seen, dot(simd, &seen, &self.unit)))
    }

    #[inline(always)]
    fn descend<S: Simd>(
        &self,
        simd: S,
        pyramid: &Pyramid,
        guess: Region,
        damping: Damping,
    ) -> Option<(Region, f32)> {
        let Damping { shift, shape, steps } = damping;
        let pull = Vector6::new(shift, shift, shape, shape, shape, shape);
        let solver = (self.curvature + Matrix6::from_diagonal(&pull)).cholesky()?;
        let (mut region, mut moved, mut best) = (guess, Vector6::zeros(), (guess, f32::MIN));
        for step in 0..=steps {
            let (seen, ncc) = self.look(simd, pyramid, &region)?;
            if ncc <= best.1 {
                break;
            }
            best = (region, ncc);
            if step == steps || (step > 0 && ncc < HOPELESS_NCC) {
                break;
            }
            let mut slope = -pull.component_mul(&moved);
            for (slope, column) in slope.iter_mut().zip(&self.jacobian) {
                *slope += dot(simd, column, &seen);
            }
            let delta = solver.solve(&slope);
            moved += delta;
            region = undo(&region, &delta);
            if delta.norm() < SETTLED {
                return Some((region, ncc));
            }
        }
        Some(best)
    }
}

/// The derivatives by the shift and by the linear terms, column by column.
#[inline(always)]
fn jacobian([along_x, along_y]: &[Samples; 2], shape: Mat2) -> [Samples; 6] {
    let [u, v] = &*PATTERN;
    let (first, second) = (shape.x_axis, shape.y_axis);
    let mut columns = [[0.0; SAMPLES]; 6];
    for k in 0..SAMPLES {
        let (du, dv) =
            (along_x[k] * first.x + along_y[k] * first.y, along_x[k] * second.x + along_y[k] * second.y);
        for (column, value) in columns.iter_mut().zip([du, dv, du * u[k], dv * u[k], du * v[k], dv * v[k]]) {
            column[k] = value;
        }
    }
    columns
}

/// `region` composed with the inverse of the step.
#[inline(always)]
fn undo(region: &Region, delta: &Vector6<f32>) -> Region {
    let step = Mat2::IDENTITY + Mat2::from_cols_array(&[delta[2], delta[3], delta[4], delta[5]]);
    let shape = region.shape * step.inverse();
    Region { shape, centre: region.centre - shape * Vec2::new(delta[0], delta[1]) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_disturbed_region_returns_to_a_fraction_of_a_pixel() {
        let pyramid = crate::test_pyramid(2);
        for k in 0..50 {
            let head = Region::disc(Vec2::new(20.3 + 1.7 * k as f32, 60.6), 8.0);
            let turn = Mat2::from_scale_angle(Vec2::new(1.08, 0.95), 0.08);
            let guess = Region { shape: head.shape * turn, centre: head.centre + Vec2::from_angle(k as f32) };
            let damping = Damping { shift: 0.01, shape: 0.01, steps: 8 };
            let (tail, ncc) =
                Template::new(&pyramid, &head).unwrap().align(&pyramid, guess, damping).unwrap();
            assert!(ncc > 0.99 && tail.centre.distance(head.centre) < 0.1, "{k}: {ncc} {tail:?}");
        }
    }
}
