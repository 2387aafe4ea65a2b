//! Closed level lines that follow edges.
//!
//! Each starts at a strong gradient. The colour axis and the level are those of that gradient, so
//! any pair of colours is told apart, and the cost goes with the edges and not with the pixels.

use glam::{IVec2, Vec2, Vec3A};
use objnet_geometry::{Crack, Polygon, level_line};
use objnet_imaging::{Edges, Plane, to_opponent};
use rayon::prelude::*;

/// Pixels across a cell, whose strongest gradient starts a line.
const CELL: usize = 6;
/// That gradient's energy is at least this many times the noise.
const MIN_ENERGY: f32 = 3.0;
/// A line has left its edge where the contrast is under this share of that at its start,
const FADED: f32 = 0.2;
/// and is given up after about this many such cracks.
const MAX_FADED: f32 = 8.0;
/// The most cracks in a line; a longer one closes in a coarser octave.
const MAX_CRACKS: usize = 500;
/// The greatest share of a line that runs along the picture's frame.
const MAX_ON_FRAME: f32 = 0.3;
/// Rows of cells for each parallel task.
const BAND: usize = 8;

/// The closed lines of one octave, in its own pixels.
pub fn level_lines(plane: &Plane, edges: &Edges) -> Vec<Polygon> {
    let [width, height] = (edges.size - 1).as_usizevec2().to_array();
    let band = |top: usize| {
        let (mut lines, mut passed) = (Vec::new(), vec![false; (width + 1) * BAND * CELL]);
        let index = |pixel: IVec2| {
            (pixel.y as usize).wrapping_sub(top).wrapping_mul(width + 1).wrapping_add(pixel.x as usize)
        };
        for y in (top..height.min(top + BAND * CELL)).step_by(CELL) {
            for x in (0..width).step_by(CELL) {
                let (start, energy) = strongest(plane, x..width.min(x + CELL), y..height.min(y + CELL));
                if energy < MIN_ENERGY * edges.noise || passed[index(start.inside)] {
                    continue;
                }
                let Some(line) = follow(plane, edges.size, start) else { continue };
                for corner in line.corners() {
                    if let Some(flag) = passed.get_mut(index(corner.as_ivec2())) {
                        *flag = true;
                    }
                }
                lines.push(line);
            }
        }
        lines
    };
    (0..height).into_par_iter().step_by(BAND * CELL).flat_map_iter(band).collect()
}

/// The crack of a cell with the greatest change of colour, and that change squared.
fn strongest(plane: &Plane, columns: std::ops::Range<usize>, rows: std::ops::Range<usize>) -> (Crack, f32) {
    let mut best =
        (Crack { inside: IVec2::new(columns.start as i32, rows.start as i32), outward: IVec2::X }, 0.0);
    // Every other pixel is enough, as an edge is blurred over three.
    for y in rows {
        for x in columns.clone().skip(y % 2).step_by(2) {
            let here = plane.pixel(x, y);
            for (outward, next) in [(IVec2::X, plane.pixel(x + 1, y)), (IVec2::Y, plane.pixel(x, y + 1))] {
                let energy = to_opponent(here - next).length_squared();
                if energy > best.1 {
                    best = (Crack { inside: IVec2::new(x as i32, y as i32), outward }, energy);
                }
            }
        }
    }
    best
}

/// The line through `start`, if it closes. What lies beyond the frame is outside it, so a line that
/// reaches the frame is tried with either side as the inside.
fn follow(plane: &Plane, size: IVec2, start: Crack) -> Option<Polygon> {
    let reversed = Crack { inside: start.inside + start.outward, outward: -start.outward };
    match follow_one_side(plane, size, start) {
        Err(Failure::AfterFrame) => follow_one_side(plane, size, reversed).ok(),
        line => line.ok(),
    }
}

enum Failure {
    InThePicture,
    AfterFrame,
}

fn follow_one_side(plane: &Plane, size: IVec2, start: Crack) -> Result<Polygon, Failure> {
    let colour = |pixel: IVec2| plane.pixel(pixel.x as usize, pixel.y as usize);
    let (inside, outside) = (colour(start.inside), colour(start.inside + start.outward));
    let change = to_opponent(inside - outside);
    let axis =
        Vec3A::from_array(Vec3A::AXES.map(|band| to_opponent(band).dot(change))) / change.length_squared();
    // Off the middle, so that no pixel of the blurred edge lies exactly on the level.
    let level = axis.dot(inside.lerp(outside, 0.49));
    let is_shown = |pixel: IVec2| pixel.as_uvec2().cmplt(size.as_uvec2()).all();
    let height = |pixel: IVec2| if is_shown(pixel) { axis.dot(colour(pixel)) - level } else { -1.0 };
    let (mut corners, mut faded, mut on_frame) = (Vec::<Vec2>::new(), 0.0_f32, 0);
    for crossing in level_line(start, height) {
        on_frame += usize::from(!is_shown(crossing.crack.inside + crossing.crack.outward));
        faded = (faded + 1.0 - crossing.fall / FADED).max(0.0);
        corners.push(crossing.point);
        if faded > MAX_FADED
            || corners.len() > MAX_CRACKS
            || on_frame as f32 > MAX_ON_FRAME * MAX_CRACKS as f32
        {
            return Err(if on_frame > 0 { Failure::AfterFrame } else { Failure::InThePicture });
        }
    }
    if on_frame as f32 > MAX_ON_FRAME * corners.len() as f32 {
        return Err(Failure::AfterFrame);
    }
    Ok(Polygon::new(corners))
}
