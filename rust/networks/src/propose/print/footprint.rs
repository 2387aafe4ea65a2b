//! The area that a set of matched regions covers.

use glam::Vec2;
use objnet_geometry::{Bounds, Hull, Raster, Region, median, share};

/// The share of a region's radius that counts as covered: discs on a lattice then just leave no
/// gap, and overhang the object least.
pub const COVER: f32 = 0.7;
/// Raster nodes for each region radius.
const NODES_PER_RADIUS: f32 = 2.0;
/// A share is measured on at most this many centres.
const MAX_PROBES: usize = 64;

/// A union of discs.
#[derive(Clone, Debug)]
pub struct Footprint {
    /// The discs' centres.
    pub points: Vec<Vec2>,
    /// Their convex hull, which also spans the flat areas between them.
    pub hull: Hull,
    /// The regions' median radius.
    pub radius: f32,
    /// Square pixels covered.
    pub area: f32,
    covered: Raster<bool>,
}

impl Footprint {
    /// The footprint of one region or more.
    pub fn of(regions: impl Iterator<Item = Region> + Clone) -> Self {
        let points: Vec<Vec2> = regions.clone().map(|region| region.centre).collect();
        let radius = median(regions.clone().map(|region| region.radius())).unwrap_or(1.0);
        let bounds = Bounds::of(points.iter().copied()).padded(radius);
        let mut covered = Raster::covering(bounds, radius / NODES_PER_RADIUS, false);
        regions.for_each(|region| stamp(&mut covered, region, |node| *node = true));
        let area = covered.values.iter().filter(|&&node| node).count() as f32 * covered.step.powi(2);
        Self { hull: Hull::of(points.iter().copied()), points, radius, area, covered }
    }

    /// Whether a disc covers `point`.
    pub fn contains(&self, point: Vec2) -> bool {
        self.covered.get(point).unwrap_or(false)
    }

    /// Whether `point` lies in a disc or between them.
    pub fn spans(&self, point: Vec2) -> bool {
        self.covered.get(point).is_some_and(|covered| covered || self.hull.contains(point))
    }

    /// The share of `other` that this one covers.
    pub fn covers(&self, other: &Self) -> f32 {
        if self.bounds().meets(other.bounds()) {
            share(other.probes(), |point| self.contains(point))
        } else {
            0.0
        }
    }

    /// The share of the smaller of the two that the other covers.
    pub fn overlap(&self, other: &Self) -> f32 {
        if self.area < other.area { other.covers(self) } else { self.covers(other) }
    }

    /// Enough of the centres to measure a share by.
    pub fn probes(&self) -> impl Iterator<Item = Vec2> {
        self.points.iter().copied().step_by(self.points.len().div_ceil(MAX_PROBES))
    }

    /// A rectangle round every disc.
    pub fn bounds(&self) -> Bounds {
        self.covered.bounds()
    }

    /// The mean of the centres.
    pub fn centroid(&self) -> Vec2 {
        self.points.iter().sum::<Vec2>() / self.points.len() as f32
    }

    /// The side of a square as large as the area spanned.
    pub fn size(&self) -> f32 {
        (self.hull.area().sqrt() + self.radius).max(self.area.sqrt())
    }
}

/// Calls `paint` on every node that `region` covers.
pub fn stamp<T: Copy>(raster: &mut Raster<T>, region: Region, mut paint: impl FnMut(&mut T)) {
    let reach = COVER * region.radius();
    for (index, node) in raster.nodes_in(Bounds::around(region.centre, reach)) {
        if node.distance_squared(region.centre) <= reach * reach {
            paint(&mut raster.values[index]);
        }
    }
}
