//! From the detector's maps to things.
//!
//! Each cell of the picture gives seven numbers: the log odds that it lies on an object, and that its
//! vote is right; then that vote, `(x, y, s, a, b)`. The object's pixels have their mean at
//! `cell + exp(s) (x, y)`, and the root of their covariance is
//!
//! `R = exp [[s + a, b], [b, s − a]]`
//!
//! The best vote that is left founds a thing, which takes the cells that vote alike. Two discs that
//! touch have their means four deviations apart, so they part cleanly.

use glam::{Mat2, Vec2, Vec3};
use objnet_geometry::{Bounds, Raster, quantile};
use objnet_imaging::Pyramid;

use crate::{Shape, Thing};

/// The number of maps.
pub const CHANNELS: usize = 7;
/// Pixels of the detector's input across a cell.
const CELL: f32 = 4.0;
/// The least quality of a thing. Poorer ones cost time, and are nearly never chosen.
const MIN_QUALITY: f32 = 0.15;
/// Votes agree if their means lie within so many deviations, and their `s` within so much.
const SAME_CENTRE: f32 = 1.3;
const SAME_SIZE: f32 = 0.5;
/// How far an object may reach from its mean, and how far a solid one surely does, in deviations.
const REACH: f32 = 3.5;
const CORE: f32 = 1.7;
/// A thing's quality is this quantile of its cells', as those on its rim are always in doubt.
const QUALITY_QUANTILE: f32 = 0.7;
/// The bound on a vote's logarithms, which keeps a wild one finite.
const MAX_LOG: f32 = 5.0;

/// In cells.
#[derive(Clone, Copy)]
struct Vote {
    centre: Vec2,
    /// `s`, `a` and `b`.
    logs: Vec3,
}

impl Vote {
    /// `R` to the given power.
    fn root(&self, power: f32) -> Mat2 {
        let Vec3 { x: size, y: a, z: b } = self.logs * power;
        let stretch = a.hypot(b).max(f32::EPSILON);
        let traceless = Mat2::from_cols_array(&[a, b, b, -a]) * (stretch.sinh() / stretch);
        (Mat2::IDENTITY * stretch.cosh() + traceless) * size.exp()
    }

    fn bounds(&self) -> Bounds {
        let root = self.root(1.0);
        let reach = REACH * Vec2::new(root.x_axis.length(), root.y_axis.length()) + 1.0;
        Bounds { min: self.centre - reach, max: self.centre + reach }
    }
}

struct Cells {
    covers: Raster<f32>,
    qualities: Vec<f32>,
    votes: Vec<Vote>,
    /// The cell that founded the thing to which each belongs.
    founders: Vec<Option<usize>>,
}

/// The things in `maps`, which are `CHANNELS` planes of `width` columns, stretched over `area` of `picture`.
pub fn things_in(maps: &[f32], width: usize, area: Bounds, picture: &Pyramid) -> Vec<Thing> {
    let mut cells = Cells::new(maps, width);
    let mut order: Vec<usize> =
        (0..cells.votes.len()).filter(|&k| cells.qualities[k] >= MIN_QUALITY).collect();
    order.sort_by(|&a, &b| cells.qualities[b].total_cmp(&cells.qualities[a]));
    let found: Vec<_> = order.into_iter().filter_map(|cell| Some((cell, cells.found(cell)?))).collect();
    let thing = |(founder, (vote, members)): (usize, (Vote, Vec<usize>))| {
        let quality = quantile(members.iter().map(|&k| cells.qualities[k]), QUALITY_QUANTILE)?;
        if quality < MIN_QUALITY {
            return None;
        }
        Some(Thing { quality, ..Thing::of(cells.shape(founder, vote, &members, area, picture)?) })
    };
    found.into_iter().filter_map(thing).collect()
}

impl Cells {
    fn new(maps: &[f32], width: usize) -> Self {
        let planes: Vec<&[f32]> = maps.chunks(maps.len() / CHANNELS).collect();
        let chances = |plane: &[f32]| plane.iter().map(|logit| 1.0 / (1.0 + (-logit).exp())).collect();
        let covers = Raster { origin: Vec2::ZERO, step: 1.0, width, values: chances(planes[0]) };
        let vote = |(k, cell): (usize, Vec2)| {
            let logs =
                Vec3::new(planes[4][k], planes[5][k], planes[6][k]).map(|log| log.clamp(-MAX_LOG, MAX_LOG));
            let logs = logs.with_x(logs.x - CELL.ln());
            Vote { centre: cell + logs.x.exp() * Vec2::new(planes[2][k], planes[3][k]), logs }
        };
        let votes: Vec<Vote> = covers.positions().enumerate().map(vote).collect();
        Self { founders: vec![None; votes.len()], covers, qualities: chances(planes[1]), votes }
    }

    /// The vote and the cells of a new thing; `None` if `cell` is taken, or only a stray from an older one.
    fn found(&mut self, cell: usize) -> Option<(Vote, Vec<usize>)> {
        if self.founders[cell].is_some() {
            return None;
        }
        let vote = self.mean(&self.agreeing(self.votes[cell]))?;
        let agreeing = self.agreeing(vote);
        let members: Vec<usize> = agreeing.iter().copied().filter(|&k| self.founders[k].is_none()).collect();
        if 2 * members.len() <= agreeing.len() {
            self.founders[cell] = agreeing.iter().find_map(|&k| self.founders[k]);
            return None;
        }
        members.iter().for_each(|&k| self.founders[k] = Some(cell));
        Some((vote, members))
    }

    fn agreeing(&self, vote: Vote) -> Vec<usize> {
        let whiten = vote.root(-1.0);
        let agrees = |&k: &usize| {
            self.covers.values[k] > 0.5
                && (self.votes[k].logs.x - vote.logs.x).abs() <= SAME_SIZE
                && (whiten * (self.votes[k].centre - vote.centre)).length_squared()
                    <= SAME_CENTRE * SAME_CENTRE
        };
        self.covers.nodes_in(vote.bounds()).map(|(k, _)| k).filter(agrees).collect()
    }

    fn mean(&self, cells: &[usize]) -> Option<Vote> {
        let total: f32 = cells.iter().map(|&k| self.qualities[k]).sum();
        let weighted = || cells.iter().map(|&k| (self.votes[k], self.qualities[k] / total));
        (total > 0.0).then(|| Vote {
            centre: weighted().map(|(vote, weight)| vote.centre * weight).sum(),
            logs: weighted().map(|(vote, weight)| vote.logs * weight).sum(),
        })
    }

    /// A cell of no thing counts on the rim, where it places the edge, and in the core, where it would be a hole.
    fn shape(
        &self,
        founder: usize,
        vote: Vote,
        members: &[usize],
        area: Bounds,
        picture: &Pyramid,
    ) -> Option<Shape> {
        let whiten = vote.root(-1.0);
        let own_cover = |cell: Vec2| {
            let Some(k) = self.covers.index(cell.clamp(Vec2::ZERO, self.covers.bounds().max)) else {
                return 0.0;
            };
            let is_own = match self.founders[k] {
                Some(other) => other == founder,
                None => self.covers.values[k] <= 0.5 || (whiten * (cell - vote.centre)).length() <= CORE,
            };
            if is_own { self.covers.values[k] } else { 0.0 }
        };
        let window = Raster::covering(
            Bounds::of(members.iter().map(|&k| self.covers.position(k))).padded(1.0),
            1.0,
            (),
        );
        let cover = window.with(window.positions().map(own_cover));
        let zoom = area.size() / (self.covers.bounds().size() + 1.0);
        let bounds = Bounds::of(window.bounds().corners().map(|cell| area.min + (cell + 0.5) * zoom));
        Shape::new(bounds, 0.5 * zoom.min_element(), picture, |point| {
            cover.interpolate((point - area.min) / zoom - 0.5)
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn discs_that_touch_come_apart() {
        let (centres, radius) = ([Vec2::new(41.5, 61.5), Vec2::new(81.5, 61.5)], 20.0_f32);
        let mut maps = vec![-9.0; CHANNELS * 32 * 32];
        for k in 0..32 * 32 {
            let pixel = 4.0 * Vec2::new((k % 32) as f32, (k / 32) as f32) + 1.5;
            if let Some(centre) = centres.iter().find(|centre| centre.distance(pixel) < radius) {
                let offset = (centre - pixel) / (0.5 * radius);
                for (plane, value) in
                    [9.0, 2.0, offset.x, offset.y, (0.5 * radius).ln(), 0.0, 0.0].into_iter().enumerate()
                {
                    maps[plane * 32 * 32 + k] = value;
                }
            }
        }
        let picture = Pyramid::new(&[0; 3 * 256 * 256], 256, true);
        let things = things_in(&maps, 32, picture.bounds().padded(0.5), &picture);
        assert_eq!(things.len(), 2);
        for (thing, centre) in things.iter().zip(centres) {
            assert!(thing.shape.ellipse.centre.distance(2.0 * centre + 0.5) < 1.5);
            assert!((thing.shape.ellipse.radius() - 2.0 * radius).abs() < 3.0);
        }
        assert_eq!(crate::distinct([things.clone(), things].concat()).len(), 2);
    }
}
