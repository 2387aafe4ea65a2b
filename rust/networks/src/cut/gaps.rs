//! The places of a grid in which no copy was found.
//!
//! The grid makes a copy so likely in a vacant place that a poor fit there is accepted. Any other vacant
//! place is a gap. So is a line of places beyond the outermost copies, if each has the tray's colour round
//! it and the edges of a pocket in it.

use glam::{Affine2, IVec2, Vec2, Vec3A};
use objnet_geometry::{Bounds, Region, quantile};

use super::grid::Grid;
use crate::candidate::{Candidate, Copy};
use crate::complete::align::align;
use crate::cut::warp::Warp;
use crate::judge::light::{chroma_distance_squared, colour_distance, median_colour};
use crate::judge::template::Fit;
use crate::survey::Survey;

/// A copy in a known place needs only this pattern, this share of the usual rim, and a colour within this
/// many usual changes of light.
const MIN_PATTERN: f32 = 0.33;
const MIN_RIM: f32 = 0.75;
const MAX_COLOUR: f32 = 1.0;
/// With this pattern it may be in glare or shade, so only its chroma counts.
const SURE_PATTERN: f32 = 0.75;
/// Another set's copy in a place is the same object if its log size is within this.
const SAME_SIZE: f32 = 0.4;
/// Points on the border of a cell, and that border's distance from its middle, in steps.
const BORDER_POINTS: usize = 24;
const BORDER: f32 = 0.46;
/// The blur under which a border is sampled, in steps.
const BORDER_BLUR: f32 = 0.1;
/// The tray goes on if this share of a border is within this many usual changes of light of the others'.
const MIN_TRAY: f32 = 0.55;
const SAME_TRAY: f32 = 1.3;
/// A pocket has this share of a copy's energy, and of its rim.
const POCKET_ENERGY: f32 = 0.5;
const POCKET_RIM: f32 = 0.3;
/// The most lines of empty places beyond a side.
const MAX_LINES: usize = 3;
/// What lies in a place is foreign if it has this share of a copy's rim, and a chroma this many usual
/// changes of light from the tray's.
const FOREIGN_RIM: f32 = 0.5;
const FOREIGN_CHROMA: f32 = 2.0;
/// With a chroma nearer the tray's, it needs this share of the rim, and a colour beyond `SAME_TRAY`.
const UNCOLOURED_FOREIGN_RIM: f32 = 0.9;
/// A tray lacks its corners by design if at least this many places are missing symmetrically.
const MIN_ROUNDED: usize = 4;

/// A place that holds no copy.
#[derive(Clone, Debug, serde::Deserialize, serde::Serialize)]
pub struct Gap {
    /// The picture that shows it.
    pub picture: usize,
    /// Round the copy that would stand there.
    pub bounds: Bounds,
    /// Whether another object stands there.
    pub is_foreign: bool,
}

/// Adds to `set` the copies in its grid that were missed, and returns its gaps. `taken` are the other
/// sets' copies.
pub fn fill_and_find(set: &mut Candidate, taken: &[&Copy], survey: &Survey) -> Vec<Gap> {
    let Some(grid) = Grid::of(set) else { return Vec::new() };
    let tray = Tray::new(set, &grid, survey);
    let places: Vec<Place> = tray.vacant_cells().into_iter().filter_map(|cell| tray.place(cell)).collect();
    let mut gaps = Vec::new();
    for Place { expected, best, is_foreign } in places {
        if set.copies.iter().any(|copy| copy.overlaps(&expected)) {
            continue;
        }
        let is_it =
            |copy: &&Copy| (copy.log_size() - best.log_size()).abs() <= SAME_SIZE && copy.overlaps(&best);
        let is_free = !taken.iter().any(is_it);
        if is_free && best.overlaps(&expected) && is_copy(&best.fit, &set.template.usual) {
            set.copies.push(best);
        } else {
            gaps.push(Gap {
                picture: 0,
                bounds: expected.bounds.clipped(survey.pyramid.bounds()),
                is_foreign,
            });
        }
    }
    gaps
}

fn is_copy(fit: &Fit, usual: &Fit) -> bool {
    let change = if fit.pattern >= SURE_PATTERN {
        chroma_distance_squared(fit.colour, usual.colour).sqrt()
    } else {
        colour_distance(fit.colour, usual.colour)
    };
    fit.pattern >= MIN_PATTERN && fit.rim >= MIN_RIM * usual.rim && change <= MAX_COLOUR
}

/// What a vacant cell shows.
struct Place {
    /// A copy just where the grid puts it, and where it fits best nearby.
    expected: Copy,
    best: Copy,
    is_foreign: bool,
}

struct Tray<'a> {
    set: &'a Candidate,
    grid: &'a Grid,
    survey: &'a Survey<'a>,
    /// The usual colour at each point of a cell's border.
    border: Vec<Vec3A>,
}

impl<'a> Tray<'a> {
    fn new(set: &'a Candidate, grid: &'a Grid, survey: &'a Survey) -> Self {
        let mut tray = Self { set, grid, survey, border: Vec::new() };
        let mut cells: Vec<IVec2> = grid.cells.keys().copied().collect();
        cells.sort_by_key(|cell| cell.to_array());
        let borders: Vec<_> = cells
            .iter()
            .step_by(cells.len().div_ceil(BORDER_POINTS))
            .map(|&cell| tray.border_of(cell))
            .collect();
        tray.border =
            (0..BORDER_POINTS).map(|k| median_colour(borders.iter().map(|border| border[k]))).collect();
        tray
    }

    fn border_of(&self, cell: IVec2) -> Vec<Vec3A> {
        let (middle, steps) = self.grid.predict(cell);
        let point = |k: usize| {
            middle
                + steps * Vec2::from_angle(k as f32 * std::f32::consts::TAU / BORDER_POINTS as f32) * BORDER
        };
        let points: Vec<Vec2> = (0..BORDER_POINTS).map(point).collect();
        self.survey.pyramid.level(BORDER_BLUR * steps.x_axis.length()).shades(&points)
    }

    fn vacant_cells(&self) -> Vec<IVec2> {
        let mut extent = self.grid.extent();
        let is_vacant = |cell: &IVec2| !self.grid.cells.contains_key(cell);
        let mut vacant: Vec<IVec2> = self.grid.within(extent).into_iter().filter(is_vacant).collect();
        if self.is_rounded(&vacant, extent) {
            vacant.retain(|&cell| self.is_pocket(cell));
        }
        // A row can go on only at its two ends, and a grid on all four sides.
        let sides = if self.grid.is_row { 2 } else { 4 };
        for (side, axis) in [(0, 0), (1, 0), (0, 1), (1, 1)].into_iter().take(sides) {
            for _ in 0..MAX_LINES {
                let mut line = extent;
                line[side][axis] += [-1, 1][side];
                line[1 - side][axis] = line[side][axis];
                let cells = self.grid.within(line);
                if !cells.iter().all(|&cell| self.is_pocket(cell)) {
                    break;
                }
                extent[side] = line[side];
                vacant.extend(cells);
            }
        }
        vacant
    }

    /// Whether the vacant cells lie symmetrically and reach the first row, as a rounded tray's corners do.
    fn is_rounded(&self, vacant: &[IVec2], [low, high]: [IVec2; 2]) -> bool {
        let ranks: Vec<IVec2> = vacant.iter().map(|&cell| self.grid.rank(cell)).collect();
        let is_mirrored = |rank: &IVec2| {
            [rank.with_x(low.x + high.x - rank.x), low + high - rank]
                .iter()
                .all(|other| ranks.contains(other))
        };
        ranks.len() >= MIN_ROUNDED
            && ranks.iter().any(|rank| rank.y == low.y)
            && ranks.iter().all(is_mirrored)
    }

    /// Whether the cell has the tray's colour round it, and edges in it.
    fn is_pocket(&self, cell: IVec2) -> bool {
        let usual = self.set.template.usual;
        let nearest = |shade: Vec3A| {
            self.border.iter().map(|&usual| colour_distance(shade, usual)).fold(f32::MAX, f32::min)
        };
        quantile(self.border_of(cell).into_iter().map(nearest), MIN_TRAY)
            .is_some_and(|change| change <= SAME_TRAY)
            && self.place(cell).is_some_and(|Place { best, .. }| {
                best.fit.energy >= POCKET_ENERGY * usual.energy && best.fit.rim >= POCKET_RIM * usual.rim
            })
    }

    /// `None` if the picture does not show the cell.
    fn place(&self, cell: IVec2) -> Option<Place> {
        let (template, stencil) = (&self.set.template, &self.set.template.stencil);
        let (middle, _) = self.grid.predict(cell);
        if !self.survey.pyramid.shows(middle) {
            return None;
        }
        let (_, &(nearest, _)) =
            self.grid.cells.iter().min_by_key(|(other, copy)| (other.distance_squared(cell), copy.0))?;
        let linear = self.set.copies[nearest].warp.local(Region::disc(stencil.centre, 1.0)).tail.shape;
        let pose = Affine2::from_mat2_translation(linear, middle - linear * stencil.centre);
        let aligned = align(template, pose, self.survey);
        let best = Copy::new(
            template,
            Warp::affine(aligned.pose),
            &stencil.moved(&aligned.rim.offsets),
            aligned.fit,
        );
        let expected = Copy::new(template, Warp::affine(pose), &stencil.outline, aligned.fit);
        let is_coloured = self
            .border
            .iter()
            .all(|&tray| chroma_distance_squared(best.fit.colour, tray) > FOREIGN_CHROMA.powi(2));
        let min_rim = if is_coloured { FOREIGN_RIM } else { UNCOLOURED_FOREIGN_RIM };
        let is_foreign = best.fit.rim >= min_rim * template.usual.rim
            && (is_coloured
                || self.border.iter().all(|&tray| colour_distance(best.fit.colour, tray) > SAME_TRAY));
        Some(Place { expected, best, is_foreign })
    }
}
