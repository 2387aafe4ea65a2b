//! Refining a flow with dense features.
//!
//! Each cell of the source goes to the soft arg-max, over the target's cells, of their similarity
//! plus the log of a Gaussian round where the flow so far puts it.

use glam::{Vec2, Vec3};
use ndarray::ArrayView4;
use objnet_geometry::Raster;
use rayon::prelude::*;

use crate::Field;

/// The change of cosine similarity that is worth a factor of e.
const TEMPERATURE: f32 = 0.02;
/// The Gaussian's deviation, in sizes of the target picture.
const PRIOR_SPREAD: f32 = 0.08;

/// `similarity` is (rows, columns) of the source's cells by those of the target's, each grid
/// covering its picture; `sizes` are those of the two pictures.
pub fn refine(field: &Field, similarity: ArrayView4<f32>, sizes: [Vec2; 2]) -> Field {
    let (rows, columns, target_rows, target_columns) = similarity.dim();
    let cells = [(columns, rows), (target_columns, target_rows)].map(|(x, y)| Vec2::new(x as f32, y as f32));
    let spread = PRIOR_SPREAD * sizes[1].element_product().sqrt();
    let centre = |side: usize, (row, column): (usize, usize)| {
        (Vec2::new(column as f32, row as f32) + 0.5) * sizes[side] / cells[side]
    };
    let correction = |k: usize| {
        let cell = (k / columns, k % columns);
        let prior = field.interpolate(centre(0, cell)).truncate();
        let own = similarity.slice(ndarray::s![cell.0, cell.1, .., ..]);
        let logit = |(other, likeness): (_, &f32)| {
            let step = centre(1, other) - prior;
            (step, likeness / TEMPERATURE - 0.5 * step.length_squared() / (spread * spread))
        };
        let peak = own.indexed_iter().map(logit).fold(f32::MIN, |peak, entry| peak.max(entry.1));
        let total: Vec3 =
            own.indexed_iter().map(logit).map(|(step, logit)| step.extend(1.0) * (logit - peak).exp()).sum();
        total.truncate() / total.z
    };
    let values = (0..rows * columns).into_par_iter().map(correction).collect();
    let corrections = Raster { origin: Vec2::splat(0.5), step: 1.0, width: columns, values };
    let corrected = |(node, value): (Vec2, &Vec3)| {
        value + corrections.interpolate(node * cells[0] / sizes[0]).extend(0.0)
    };
    field.with(field.positions().zip(&field.values).map(corrected))
}
