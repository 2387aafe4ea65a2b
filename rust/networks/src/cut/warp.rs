//! The dense map from a set's frame to one copy.
//!
//! `picture = H(u + b(u))`: a homography `H`, which is all that a flat object needs, after a
//! smooth bend `b`. Any two copies are related through the frame, so maps agree round every cycle.

use glam::{Affine2, Mat2, Mat3, Vec2};
use objnet_geometry::{Bounds, Homography, Raster, Region, RegionMatch, quantile};
use objnet_growth::Match;

/// Errors of a plane's fit, in pixels, beyond which a match counts for little.
const PLANE_TOLERANCE: f32 = 1.0;
/// An object is flat if this share of its matches fit a plane to within `FLAT_ERROR`.
const FLAT_SHARE: f32 = 0.85;
/// In patch radii: 0.6 px on the smallest patch, about the error of its alignment.
const FLAT_ERROR: f32 = 0.075;
/// The weight of a match that may have slid along an edge, against a firm one's.
const LOOSE_WEIGHT: f32 = 0.1;
/// With fewer matches than this, their patches' axes are fitted as well as their centres.
const FEW_MATCHES: usize = 30;
/// The bend is fitted to at most this many matches, evenly chosen.
const MAX_SUPPORTS: usize = 500;
/// The bend's nodes across the object: ripples finer than a few nodes are not followed.
const NODES_ACROSS: f32 = 16.0;
/// Each pass fits what the last left, undoing the flattening that averaging causes.
const PASSES: usize = 2;
/// Fixed-point steps to undo a bend; each gains a digit or so.
const INVERSE_STEPS: usize = 8;

/// A smooth, invertible map.
#[derive(Clone, Debug, serde::Deserialize, serde::Serialize)]
pub struct Warp {
    plane: Homography,
    inverse_plane: Homography,
    bend: Option<Raster<Vec2>>,
}

impl Warp {
    /// From `H` and `b`.
    pub fn new(plane: Homography, bend: Option<Raster<Vec2>>) -> Self {
        Self { plane, inverse_plane: plane.inverse(), bend }
    }

    /// The map of the copy that is the frame.
    pub fn identity() -> Self {
        Self::new(Homography(Mat3::IDENTITY), None)
    }

    /// A map with no perspective and no bend.
    pub fn affine(picture_from_frame: Affine2) -> Self {
        Self::new(Homography(picture_from_frame.into()), None)
    }

    /// This map from another frame, which `frame_from_other` takes to the present one.
    pub(crate) fn after(&self, frame_from_other: Affine2) -> Self {
        let other_from_frame = frame_from_other.inverse();
        let moved = |bend: &Raster<Vec2>| {
            let bounds =
                Bounds::of(bend.bounds().corners().map(|corner| other_from_frame.transform_point2(corner)));
            let grid =
                Raster::covering(bounds, bend.step * other_from_frame.matrix2.determinant().abs().sqrt(), ());
            grid.with(grid.positions().map(|node| {
                other_from_frame.matrix2 * bend.interpolate(frame_from_other.transform_point2(node))
            }))
        };
        Self::new(Homography(self.plane.0 * Mat3::from(frame_from_other)), self.bend.as_ref().map(moved))
    }

    /// `H` and `b`.
    pub fn parts(&self) -> (&Homography, Option<&Raster<Vec2>>) {
        (&self.plane, self.bend.as_ref())
    }

    /// The homography that best takes the heads to the tails.
    pub(crate) fn fit_plane(matches: &[Match]) -> Option<Homography> {
        // A patch's own axes steady the fit where the centres are few or in line.
        let points = |member: &Match| {
            let RegionMatch { head, tail } = member.regions;
            let axes = [Vec2::X, Vec2::Y]
                .map(|unit| (head.point(unit), tail.point(unit), LOOSE_WEIGHT * weight(member)));
            [(head.centre, tail.centre, weight(member)), axes[0], axes[1]]
        };
        let each = if matches.len() < FEW_MATCHES { 3 } else { 1 };
        let pairs: Vec<_> =
            supports(matches).flat_map(|member| points(member).into_iter().take(each)).collect();
        Homography::fit(&pairs, PLANE_TOLERANCE)
    }

    /// The map that best takes the heads to the tails.
    pub(crate) fn fit(matches: &[Match]) -> Option<Self> {
        let mut warp = Self::new(Self::fit_plane(matches)?, None);
        let offset = |member: &Match| warp.inverse_plane.apply(member.tail()) - member.head();
        let firm = supports(matches).filter(|member| member.is_firm());
        let errors = firm.map(|member| offset(member).length() / member.regions.head.radius());
        if quantile(errors, FLAT_SHARE)? > FLAT_ERROR {
            let offsets: Vec<_> =
                supports(matches).map(|member| (member.head(), offset(member), weight(member))).collect();
            warp.bend = Some(fit_bend(&offsets, matches[0].regions.head.radius()));
        }
        Some(warp)
    }

    /// The copy's point for `point` of the frame.
    #[inline]
    pub fn picture_from_frame(&self, point: Vec2) -> Vec2 {
        self.plane.apply(self.bend.as_ref().map_or(point, |bend| point + bend.interpolate(point)))
    }

    /// The copy's point for each node of `grid`.
    pub(crate) fn picture_from_grid<T: Copy>(&self, grid: &Raster<T>) -> Vec<Vec2> {
        let matrix = self.plane.0;
        let mut points = Vec::with_capacity(grid.values.len());
        if self.bend.is_some() || matrix.row(2) != glam::Vec3::Z {
            grid.positions().for_each(|node| points.push(self.picture_from_frame(node)));
            return points;
        }
        let first = self.plane.apply(grid.origin);
        let along = matrix.x_axis.truncate() * grid.step;
        for y in 0..grid.height() {
            let start = first + matrix.y_axis.truncate() * (y as f32 * grid.step);
            points.extend((0..grid.width as i32).map(|x| start + along * x as f32));
        }
        points
    }

    /// The frame's point for `point` of the copy.
    pub fn frame_from_picture(&self, point: Vec2) -> Vec2 {
        let bent = self.inverse_plane.apply(point);
        let undo =
            |bend: &Raster<Vec2>| (0..INVERSE_STEPS).fold(bent, |guess, _| bent - bend.interpolate(guess));
        self.bend.as_ref().map_or(bent, undo)
    }

    /// The match between `head`, in the frame, and its image.
    pub(crate) fn local(&self, head: Region) -> RegionMatch {
        RegionMatch { head, tail: carry(head, |point| self.picture_from_frame(point)) }
    }

    /// The frame's region for `region` of the copy.
    pub(crate) fn region_in_frame(&self, region: Region) -> Region {
        carry(region, |point| self.frame_from_picture(point))
    }
}

fn carry(region: Region, map: impl Fn(Vec2) -> Vec2) -> Region {
    let axis = |unit: Vec2| 0.5 * (map(region.point(unit)) - map(region.point(-unit)));
    Region { shape: Mat2::from_cols(axis(Vec2::X), axis(Vec2::Y)), centre: map(region.centre) }
}

fn weight(member: &Match) -> f32 {
    if member.is_firm() { 1.0 } else { LOOSE_WEIGHT }
}

fn supports(matches: &[Match]) -> impl Iterator<Item = &Match> {
    matches.iter().step_by(matches.len().div_ceil(MAX_SUPPORTS).max(1))
}

/// Shepard's interpolation of `(place, offset, weight)`. Its heavy tail bridges flat areas.
fn fit_bend(offsets: &[(Vec2, Vec2, f32)], radius: f32) -> Raster<Vec2> {
    let bounds = Bounds::of(offsets.iter().map(|offset| offset.0));
    let step = radius.max(bounds.size().element_product().sqrt() / NODES_ACROSS);
    let mut bend = Raster::covering(bounds.padded(step), step, Vec2::ZERO);
    for _ in 0..PASSES {
        let left: Vec<_> =
            offsets.iter().map(|&(at, offset, weight)| (at, offset - bend.interpolate(at), weight)).collect();
        for (node, value) in bend.positions().zip(&mut bend.values) {
            let pulls = left.iter().map(|&(at, offset, weight)| {
                offset.extend(1.0)
                    * (weight / (1.0 + at.distance_squared(node) / (2.0 * step * step)).powi(4))
            });
            let total: glam::Vec3 = pulls.sum();
            *value += total.truncate() / total.z.max(f32::MIN_POSITIVE);
        }
    }
    bend
}
