//! Plane geometry for region matching.
//!
//! Coordinates are pixels, x to the right and y down, with the centre of the top-left pixel at
//! the origin. A transform's name gives its direction: `tail_from_head` takes head points.

mod bounds;
mod delaunay;
mod grid;
mod homography;
mod hull;
mod lattice;
mod level_line;
mod polygon;
mod raster;
mod region;

pub use bounds::Bounds;
pub use delaunay::Triangulation;
pub use grid::SpatialGrid;
pub use homography::Homography;
pub use hull::Hull;
pub use lattice::{Cell, Lattice};
pub use level_line::{Crack, Crossing, level_line};
pub use polygon::Polygon;
pub use raster::Raster;
pub use region::{Region, RegionMatch};

/// The value below which `share` of `values` lie, or `None` if there are none.
pub fn quantile(values: impl IntoIterator<Item = f32>, share: f32) -> Option<f32> {
    let mut values: Vec<f32> = values.into_iter().collect();
    let rank = ((values.len() as f32 * share) as usize).min(values.len().checked_sub(1)?);
    Some(*values.select_nth_unstable_by(rank, f32::total_cmp).1)
}

/// The middle one of `values` (the upper of two), or `None` if there are none.
pub fn median(values: impl IntoIterator<Item = f32>) -> Option<f32> {
    quantile(values, 0.5)
}

/// The share of `items` that pass `test`; 0 if there are none.
pub fn share<T>(items: impl IntoIterator<Item = T>, mut test: impl FnMut(T) -> bool) -> f32 {
    let count = |(passed, all), item| (passed + u32::from(test(item)), all + 1);
    let (passed, all): (u32, u32) = items.into_iter().fold((0, 0), count);
    passed as f32 / all.max(1) as f32
}
