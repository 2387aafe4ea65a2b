//! One thing, and the merging of what several sizes of picture show.

use crate::{Shape, ShapeIndex};

/// Two shapes are one object from this IoU on.
pub const SAME_OBJECT: f32 = 0.6;
/// A level line's shape and a network's are both kept up to this IoU, for the scorers to choose between.
const SAME_SHAPE: f32 = 0.85;
/// A finer shape replaces the best one if its quality is no more than this lower.
const FINER_ALLOWANCE: f32 = 0.08;

/// An object that a network sees.
#[derive(Clone, Debug, serde::Deserialize, serde::Serialize)]
pub struct Thing {
    /// Where it is.
    pub shape: Shape,
    /// From 0 to 1: the detector's estimate that it is a whole object, rightly cut out.
    pub quality: f32,
    /// The next best quality that it has at any other size of picture.
    pub agreement: f32,
    /// As `quality`, from the pretrained model of `deep`.
    pub model_quality: f32,
    /// From 0 to 1, if a level line closes round it: the share of it that is left at a higher level.
    pub closure: f32,
    /// Of unit length, once it has been described. Copies have like vectors.
    pub vector: Vec<f32>,
}

impl Thing {
    /// A shape that no network has seen.
    pub fn of(shape: Shape) -> Self {
        Self { shape, quality: 0.0, agreement: 0.0, model_quality: 0.0, closure: 0.0, vector: Vec::new() }
    }

    /// The best of its qualities. A closed line counts for half, as letters and shadows have one too.
    pub fn best_quality(&self) -> f32 {
        self.quality.max(self.model_quality).max(0.5 * self.closure)
    }

    /// Takes in another sighting of the same object.
    fn absorb(&mut self, other: Self) {
        let is_finer = other.shape.cover.step < self.shape.cover.step;
        if is_finer && other.best_quality() >= self.best_quality() - FINER_ALLOWANCE {
            self.shape = other.shape;
        }
        self.agreement = self.agreement.max(other.agreement).max(self.quality.min(other.quality));
        self.closure = self.closure.max(other.closure);
        self.quality = self.quality.max(other.quality);
        self.model_quality = self.model_quality.max(other.model_quality);
    }
}

/// Each object once, the best first. One may still lie inside another.
pub fn distinct(mut things: Vec<Thing>) -> Vec<Thing> {
    things.sort_by(|a, b| b.best_quality().total_cmp(&a.best_quality()));
    let (mut kept, mut index) = (Vec::<Thing>::new(), ShapeIndex::default());
    for thing in things {
        let overlaps = index.at(thing.shape.ellipse.centre).map(|k| (kept[k].shape.iou(&thing.shape), k));
        match overlaps.max_by(|a, b| a.0.total_cmp(&b.0)) {
            Some((iou, same))
                if iou
                    >= if (thing.closure > 0.0) == (kept[same].closure > 0.0) {
                        SAME_OBJECT
                    } else {
                        SAME_SHAPE
                    } =>
            {
                kept[same].absorb(thing)
            }
            _ => {
                index.push(thing.shape.bounds);
                kept.push(thing);
            }
        }
    }
    kept
}
