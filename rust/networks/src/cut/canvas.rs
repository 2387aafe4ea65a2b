//! The copies of a set, resampled into its frame under one light.

use glam::{Mat4, Vec2, Vec3A, Vec4};
use objnet_geometry::{Bounds, Hull, Raster, Region};

use crate::Context;
use crate::propose::print::claims::Claims;
use crate::propose::print::footprint::stamp;
use crate::propose::print::set::{MARGIN, Set};

/// Nodes across the object. The outline is refined at full resolution afterwards.
const NODES_ACROSS: f32 = 46.0;
/// The fewest pixels between nodes: the blur of the finest pyramid level.
const MIN_STEP: f32 = 1.5;
/// Pulls the fit of light toward none, in units of one mid-grey node.
const LIGHT_RIDGE: f32 = 2.0;
/// An error of this many levels halves a node's weight in the second round of that fit.
const LIGHT_TOLERANCE: f32 = 12.0;
/// The fit uses every so-manyth matched node; a prime, so that they fall in no pattern.
const LIGHT_STRIDE: usize = 5;

/// What one copy shows at a node.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sight {
    /// Beyond the picture's frame, or ignored.
    Nothing,
    /// Another copy, of any set.
    Another,
    /// Something not yet known.
    Open,
    /// A match of this copy.
    Matched,
}

/// One copy in the frame.
pub struct View {
    pub sights: Raster<Sight>,
    /// As in the picture.
    pub colours: Vec<Vec3A>,
    /// As under the light of the frame's copy; grey if any copy is.
    pub relit: Vec<Vec3A>,
    /// The colour change from one node to the next, in levels.
    pub slopes: Vec<f32>,
}

/// The grid on which a set's copies are compared.
pub struct Canvas {
    /// How far inside the matches' hull each node lies, in sizes of the object.
    pub depths: Raster<f32>,
    /// The set's; see `Link::looseness`.
    pub looseness: f32,
    grey: bool,
}

impl Canvas {
    pub fn new(set: &Set, context: Context) -> Self {
        let object = &set.copies[0].place;
        let hull = Hull::of([object.hull.corners(), set.extent.corners()].concat());
        let size = object.size().max(hull.area().sqrt());
        let bounds: Bounds = hull.bounds().padded(object.radius + MARGIN * size);
        let grid = Raster::covering(bounds, (size / NODES_ACROSS).max(MIN_STEP), ());
        let depths = grid.with(grid.positions().map(|node| hull.depth(node).max(-size) / size));
        Self {
            depths,
            looseness: set.looseness,
            grey: set.copies.iter().any(|copy| context.pictures[copy.picture].is_grey()),
        }
    }

    /// Resamples a copy, and fits its light to that of `frame` if given.
    pub fn view(
        &self,
        set: &Set,
        number: usize,
        frame: Option<&View>,
        claims: &Claims,
        context: Context,
    ) -> View {
        let (copy, owner) = (&set.copies[number], set.owner(number));
        let picture = context.pictures[copy.picture];
        let plane = picture.level(
            0.5 * copy
                .warp
                .local(Region::disc(self.depths.bounds().centre(), self.depths.step))
                .tail
                .radius(),
        );
        let points: Vec<Vec2> =
            self.depths.positions().map(|node| copy.warp.picture_from_frame(node)).collect();

        let sight = |&point: &Vec2| match claims.owner(copy.picture, point) {
            _ if !picture.shows(point) => Sight::Nothing,
            Some(other) if other != owner => Sight::Another,
            _ => Sight::Open,
        };
        let mut sights = self.depths.with(points.iter().map(sight));
        for member in &copy.matches {
            stamp(&mut sights, member.regions.head, |sight| {
                if *sight == Sight::Open {
                    *sight = Sight::Matched
                }
            });
        }
        let samples: Vec<Vec4> = points.iter().map(|&point| plane.sample(point)).collect();
        let colours: Vec<Vec3A> = samples.iter().map(|&sample| Vec3A::from_vec4(sample)).collect();
        let mut relit = if self.grey {
            samples.iter().map(|sample| Vec3A::splat(sample.w)).collect()
        } else {
            colours.clone()
        };
        if let Some(frame) = frame {
            relight(&mut relit, &sights, frame);
        }
        View { slopes: slopes(&relit, sights.width), sights, colours, relit }
    }
}

/// Fits each band as `gain · (1 + tilt · place) · colour + bias`, where both copies matched.
fn relight(colours: &mut [Vec3A], sights: &Raster<Sight>, frame: &View) {
    let (centre, reach) = (sights.bounds().centre(), 0.25 * sights.bounds().size().max_element());
    let terms =
        |level: f32, node: Vec2| ((node - centre) / reach).extend(1.0).extend(0.0) * level + Vec4::W * 128.0;
    let matched = (0..colours.len())
        .filter(|&k| sights.values[k] == Sight::Matched && frame.sights.values[k] == Sight::Matched);
    let shared: Vec<(usize, Vec2)> = matched.step_by(LIGHT_STRIDE).map(|k| (k, sights.position(k))).collect();
    let changes = [0, 1, 2].map(|band| {
        let rows = shared
            .iter()
            .map(|&(k, node)| (terms(colours[k][band], node), frame.relit[k][band] - colours[k][band]));
        let first = least_squares(rows.clone().map(|(terms, change)| (terms, change, 1.0)));
        let weight =
            |terms: Vec4, change: f32| 1.0 / (1.0 + ((first.dot(terms) - change) / LIGHT_TOLERANCE).powi(2));
        least_squares(rows.map(|(terms, change)| (terms, change, weight(terms, change))))
    });
    let by_term = |term: usize| Vec3A::from_array(changes.map(|change| change[term]));
    let (along_x, along_y, gain, bias) = (by_term(0), by_term(1), by_term(2) + 1.0, by_term(3) * 128.0);
    for (colour, node) in colours.iter_mut().zip(sights.positions()) {
        let place = (node - centre) / reach;
        *colour = (*colour * (gain + along_x * place.x + along_y * place.y) + bias).min(Vec3A::splat(255.0));
    }
}

fn least_squares(rows: impl Iterator<Item = (Vec4, f32, f32)>) -> Vec4 {
    let start = (Mat4::IDENTITY * (LIGHT_RIDGE * 128.0 * 128.0), Vec4::ZERO);
    let (normal, right) = rows.fold(start, |(normal, right), (terms, target, weight)| {
        let row = terms * weight;
        (
            normal + Mat4::from_cols(row * terms.x, row * terms.y, row * terms.z, row * terms.w),
            right + row * target,
        )
    });
    (normal.as_dmat4().inverse() * right.as_dvec4()).as_vec4()
}

fn slopes(colours: &[Vec3A], width: usize) -> Vec<f32> {
    let last = colours.len() - 1;
    let change =
        |k: usize, by: usize| colours[(k + by).min(last)].distance_squared(colours[k.saturating_sub(by)]);
    (0..colours.len()).map(|k| 0.5 * (change(k, 1) + change(k, width)).sqrt()).collect()
}
