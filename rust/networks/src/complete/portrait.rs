//! The mean of a set's copies and their surroundings, as a small picture of its own.
//!
//! What belongs to the object stays sharp there, while differing grounds, glare and grain average
//! out. So an outline that no one copy shows, as of the bottle round a label, may show here.

use glam::{Affine2, Vec2, Vec3A};
use objnet_geometry::{Bounds, Raster, Region};
use objnet_imaging::Pyramid;

use crate::candidate::Candidate;
use crate::survey::Survey;

/// Pixels across the object.
const PIXELS_ACROSS: f32 = 20.0;
/// The most copies that are averaged.
const SITTERS: usize = 10;

/// Red, green and blue, on a grid in the set's frame.
#[derive(Clone, Debug, serde::Deserialize, serde::Serialize)]
pub struct Portrait(Raster<[u8; 3]>);

impl Portrait {
    /// Reaches `margin` sizes of the object beyond its box.
    pub fn new(candidate: &Candidate, margin: f32, survey: &Survey) -> Self {
        let stencil = &candidate.template.stencil;
        let bounds: Bounds = stencil.outline.bounds().padded(margin * stencil.size);
        let grid = Raster::covering(bounds, stencil.grid.step * stencil.nodes_across() / PIXELS_ACROSS, ());
        let mut sums = vec![Vec3A::ZERO; grid.values.len()];
        let sitters = &candidate.copies[..SITTERS.min(candidate.copies.len())];
        for copy in sitters {
            let step = copy.warp.local(Region::disc(stencil.centre, grid.step)).tail.radius();
            let shades = survey.pyramid.level(0.7 * step).shades(&copy.warp.picture_from_grid(&grid));
            sums.iter_mut().zip(shades).for_each(|(sum, shade)| *sum += shade);
        }
        Self(grid.with(sums.into_iter().map(|sum| pixel(sum / sitters.len() as f32))))
    }

    /// Part of one picture, whose pixels are its frame, on nodes `step` apart.
    pub fn of_place(picture: &Pyramid, bounds: Bounds, step: f32) -> Self {
        let grid = Raster::covering(bounds, step, ());
        let plane = if step < 2.0 { picture.sharp() } else { picture.level(0.5 * step) };
        Self(grid.with(plane.shades(&Vec::from_iter(grid.positions())).into_iter().map(pixel)))
    }

    pub fn pyramid(&self) -> Pyramid {
        Pyramid::new(self.0.values.as_flattened(), self.0.width, true)
    }

    pub fn frame_from_pixel(&self) -> Affine2 {
        Affine2::from_scale_angle_translation(Vec2::splat(self.0.step), 0.0, self.0.origin)
    }
}

fn pixel(shade: Vec3A) -> [u8; 3] {
    objnet_imaging::to_rgb(shade).to_array().map(|band| (band + 0.5) as u8)
}
