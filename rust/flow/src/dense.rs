//! Dense flow from region matches.
//!
//! Each match maps its source box onto its target. A node takes the mean of the maps of the boxes
//! round it, weighted by their scores and smallness: a soft form of following the best box, which leaves
//! no seams. A box's weight fades beyond its sides but never ends, so there are no holes to fill.

use glam::{Vec2, Vec3};
use objnet_geometry::{Bounds, Raster};
use rayon::prelude::*;

use crate::{BestMatch, Proposals};

/// Nodes along the longer side of the source picture.
const NODES: f32 = 64.0;
/// A match weighs as this power of its score.
const SHARPNESS: f32 = 1.5;
/// And as this power of its box's area: a small box is the more exact where it lies.
const AREA_POWER: f32 = -2.0;
/// The weight of "no motion", against 1 for the best match; it decides only where nothing matched.
const REST_WEIGHT: f32 = 1e-20;
/// A weight falls to a quarter at this many half-widths from the middle of its box.
const FADE: f32 = 1.4;

/// At each node of the source: the point of the target that it shows, and a confidence from 0 to 1.
pub type Field = Raster<Vec3>;

/// One axis of a match: for each node along it, a weight and the image of the node.
struct Axis {
    weights: Vec<f32>,
    images: Vec<f32>,
}

impl Axis {
    fn new(source: Bounds, target: Bounds, axis: usize, nodes: usize, step: f32) -> Self {
        let across = |node: usize| (node as f32 * step - source.centre()[axis]) / source.size()[axis];
        let weights = (0..nodes).map(|node| (1.0 + (2.0 * across(node) / FADE).powi(4)).powi(-2)).collect();
        Self {
            weights,
            images: (0..nodes)
                .map(|node| target.centre()[axis] + across(node) * target.size()[axis])
                .collect(),
        }
    }
}

/// The flow from the sources' picture to the targets', on pixel edges as the boxes are.
pub fn dense_flow(sources: &Proposals, targets: &Proposals, matches: &[BestMatch]) -> Field {
    let picture = Bounds { min: Vec2::ZERO, max: sources.size };
    let mut field = Raster::covering(picture, sources.size.max_element() / NODES, Vec3::ZERO);
    let (width, height, step) = (field.width, field.height(), field.step);
    let best = matches.iter().map(|each| each.score).fold(f32::MIN_POSITIVE, f32::max);
    let map = |&k: &usize| {
        let source = sources.boxes[k];
        let target = targets.boxes[matches[k].target];
        let score = matches[k].score / best;
        let weight =
            score.powf(SHARPNESS) * (source.size() / sources.size).element_product().powf(AREA_POWER);
        (weight, score, Axis::new(source, target, 0, width, step), Axis::new(source, target, 1, height, step))
    };
    let maps: Vec<_> = sources.order.par_iter().map(map).collect();
    field.values.par_chunks_mut(width).enumerate().for_each(|(row, nodes)| {
        let [mut xs, mut ys, mut sureness, mut totals] = [0; 4].map(|_| vec![0.0; width]);
        for (weight, score, columns, rows) in &maps {
            let weight = weight * rows.weights[row];
            let y = rows.images[row];
            if weight > REST_WEIGHT {
                for column in 0..width {
                    let here = weight * columns.weights[column];
                    xs[column] += here * columns.images[column];
                    ys[column] += here * y;
                    sureness[column] += here * score * rows.weights[row] * columns.weights[column];
                    totals[column] += here;
                }
            }
        }
        for (column, node) in nodes.iter_mut().enumerate() {
            let at_rest = Vec2::new(column as f32, row as f32) * step * targets.size / sources.size;
            *node = (Vec3::new(xs[column], ys[column], sureness[column]) + at_rest.extend(0.0) * REST_WEIGHT)
                / (totals[column] + REST_WEIGHT);
        }
    });
    field
}
