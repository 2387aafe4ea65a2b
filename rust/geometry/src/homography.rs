//! Plane-to-plane perspective maps, and their robust fit.

use glam::{Affine2, Mat3, Vec2};
use nalgebra::{SMatrix, SVector};

/// Rounds of reweighting; the weights barely move after the third.
const ROUNDS: usize = 4;
/// Pulls the perspective terms toward zero, in units of one point's weight, so that a small or
/// thin patch of points extrapolates as an affine map.
const PERSPECTIVE_RIDGE: f64 = 0.3;
/// Keeps the equations solvable for collinear points, in the same unit.
const RIDGE: f64 = 1e-6;
/// The least homogeneous weight: points beyond the horizon land far away, not behind.
const MIN_DEPTH: f32 = 0.05;

/// A perspective map whose homogeneous weight is about 1 where it was fitted.
#[derive(Clone, Copy, Debug, PartialEq, serde::Deserialize, serde::Serialize)]
pub struct Homography(pub Mat3);

impl Homography {
    /// The image of `point`.
    #[inline]
    pub fn apply(&self, point: Vec2) -> Vec2 {
        let image = self.0 * point.extend(1.0);
        image.truncate() / image.z.max(MIN_DEPTH)
    }

    /// The opposite map.
    pub fn inverse(&self) -> Self {
        Self(self.0.as_dmat3().inverse().as_mat3())
    }

    /// Fits `(from, to, weight)` triples. Errors well over `tolerance` pixels count for little.
    pub fn fit(pairs: &[(Vec2, Vec2, f32)], tolerance: f32) -> Option<Self> {
        let unit_from = normaliser(pairs.iter().map(|pair| pair.0))?;
        let unit_to = normaliser(pairs.iter().map(|pair| pair.1))?;
        let mut fitted: Option<Self> = None;
        for _ in 0..ROUNDS {
            let weighted = pairs.iter().map(|&(from, to, weight)| {
                let error = fitted.map_or(0.0, |map| map.apply(from).distance(to) / tolerance);
                (
                    unit_from.transform_point2(from),
                    unit_to.transform_point2(to),
                    weight / (1.0 + error * error),
                )
            });
            fitted = Some(Self(Mat3::from(unit_to.inverse()) * solve(weighted)? * Mat3::from(unit_from)));
        }
        fitted.filter(|map| map.0.is_finite() && map.inverse().0.is_finite())
    }
}

/// The similarity that gives `points` zero mean and unit spread.
fn normaliser(points: impl ExactSizeIterator<Item = Vec2> + Clone) -> Option<Affine2> {
    let count = points.len() as f32;
    let mean = points.clone().sum::<Vec2>() / count;
    let spread = (points.map(|point| point.distance_squared(mean)).sum::<f32>() / count).sqrt();
    (spread > 0.0).then(|| Affine2::from_scale(Vec2::splat(1.0 / spread)) * Affine2::from_translation(-mean))
}

/// Weighted linear least squares, with the last entry of the matrix fixed at 1.
fn solve(pairs: impl Iterator<Item = (Vec2, Vec2, f32)>) -> Option<Mat3> {
    let mut normal = SMatrix::<f64, 8, 8>::identity() * RIDGE;
    let mut right = SVector::<f64, 8>::zeros();
    for (from, to, weight) in pairs {
        let ([x, y], [u, v]) = (from.as_dvec2().to_array(), to.as_dvec2().to_array());
        let rows = [
            ([x, y, 1.0, 0.0, 0.0, 0.0, -u * x, -u * y], u),
            ([0.0, 0.0, 0.0, x, y, 1.0, -v * x, -v * y], v),
        ];
        for (row, target) in rows {
            let row = SVector::from(row);
            let weighted = row * f64::from(weight);
            normal += weighted * row.transpose();
            right += weighted * target;
        }
    }
    normal[(6, 6)] += PERSPECTIVE_RIDGE;
    normal[(7, 7)] += PERSPECTIVE_RIDGE;
    let h = normal.cholesky()?.solve(&right).map(|entry| entry as f32);
    Some(Mat3::from_cols_array(&[h[0], h[3], h[6], h[1], h[4], h[7], h[2], h[5], 1.0]))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_fit_ignores_outliers() {
        let truth = Homography(Mat3::from_cols_array(&[0.9, 0.2, 4e-4, -0.3, 1.1, 2e-4, 300.0, 40.0, 1.0]));
        let point = |k: usize| Vec2::new((k % 20) as f32, (k / 20) as f32) * 10.0;
        let slip = |k: usize| if k.is_multiple_of(11) { 15.0 } else { 0.0 };
        let pairs: Vec<_> = (0..400).map(|k| (point(k), truth.apply(point(k)) + slip(k), 1.0)).collect();
        let fitted = Homography::fit(&pairs, 1.0).unwrap();
        assert!((0..400).all(|k| fitted.apply(point(k)).distance(truth.apply(point(k))) < 0.1));
        assert!(fitted.inverse().apply(fitted.apply(point(57))).distance(point(57)) < 1e-2);
    }
}
