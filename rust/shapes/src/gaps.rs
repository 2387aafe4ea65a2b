//! The places of a grid in which no copy stands.
//!
//! Those between the copies are gaps. So is a line of places beyond the outermost copies, if each is a
//! pocket: it has the tray's colour round it, and edges in it.

use std::f32::consts::TAU;

use glam::{IVec2, Vec2, Vec3A};
use objnet_appearance::{colour_distance, median_colour};
use objnet_geometry::{Bounds, median, quantile};
use objnet_imaging::Pyramid;
use objnet_things::Shape;

use crate::Grid;

/// Points on the border of a cell, and that border's distance from its middle, in steps.
const BORDER_POINTS: usize = 24;
const BORDER: f32 = 0.46;
/// The blur under which a cell is sampled, in steps.
const BLUR: f32 = 0.06;
/// The tray goes on if half of a border is within this many usual changes of light of the others'.
const SAME_TRAY: f32 = 1.3;
/// A pocket's edges are at least this share as strong as a copy's.
const POCKET_EDGES: f32 = 0.55;
/// The most lines of empty places beyond a side.
const MAX_LINES: usize = 3;
/// A tray lacks its corners by design if at least this many places are missing symmetrically.
const MIN_ROUNDED: usize = 4;

/// The box of the copy that would stand in each vacant place. `grid` is that of `copies`.
pub fn vacancies(grid: &Grid, copies: &[&Shape], picture: &Pyramid) -> Vec<Bounds> {
    if !grid.is_beyond_chance() {
        return Vec::new();
    }
    let tray = Tray::new(grid, copies, picture);
    let boxes = tray.vacant_cells().into_iter().filter_map(|cell| tray.box_in(cell));
    let is_free = |vacancy: &Bounds| !copies.iter().any(|copy| copy.bounds.contains(vacancy.centre()));
    boxes.filter(is_free).map(|vacancy| vacancy.clipped(picture.bounds())).collect()
}

struct Tray<'a> {
    grid: &'a Grid,
    copies: &'a [&'a Shape],
    picture: &'a Pyramid,
    /// The usual colour at each point of a cell's border, and the usual strength of its edges.
    border: Vec<Vec3A>,
    edges: f32,
}

impl<'a> Tray<'a> {
    fn new(grid: &'a Grid, copies: &'a [&'a Shape], picture: &'a Pyramid) -> Self {
        let mut tray = Self { grid, copies, picture, border: Vec::new(), edges: 0.0 };
        let mut cells: Vec<IVec2> = grid.cells.keys().copied().collect();
        cells.sort_by_key(|cell| cell.to_array());
        let sample = cells.iter().copied().step_by(cells.len().div_ceil(BORDER_POINTS));
        let borders: Vec<_> = sample.clone().map(|cell| tray.ring(cell, BORDER)).collect();
        tray.border =
            (0..BORDER_POINTS).map(|k| median_colour(borders.iter().map(|border| border[k]))).collect();
        tray.edges = median(sample.map(|cell| tray.edges_in(cell))).unwrap_or(0.0);
        tray
    }

    /// The colours on a ring round the middle of `cell`, whose radius is in steps.
    fn ring(&self, cell: IVec2, radius: f32) -> Vec<Vec3A> {
        let (middle, steps) = self.grid.predict(cell);
        let plane = self.picture.level(BLUR * steps.x_axis.length());
        let direction = |k: usize| Vec2::from_angle(TAU * k as f32 / BORDER_POINTS as f32);
        (0..BORDER_POINTS).map(|k| plane.shade(middle + steps * direction(k) * radius)).collect()
    }

    /// The median, over the spokes of a cell, of the greatest change of colour along each.
    fn edges_in(&self, cell: IVec2) -> f32 {
        let rings: Vec<_> =
            (1..=(BORDER / BLUR) as usize).map(|ring| self.ring(cell, ring as f32 * BLUR)).collect();
        let greatest =
            |k: usize| rings.windows(2).map(|pair| pair[0][k].distance(pair[1][k])).fold(0.0, f32::max);
        median((0..BORDER_POINTS).map(greatest)).unwrap_or(0.0)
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
        let ranks: rustc_hash::FxHashSet<IVec2> = vacant.iter().map(|&cell| self.grid.rank(cell)).collect();
        let is_mirrored = |rank: &IVec2| {
            [rank.with_x(low.x + high.x - rank.x), low + high - rank]
                .iter()
                .all(|other| ranks.contains(other))
        };
        ranks.len() >= MIN_ROUNDED
            && ranks.iter().any(|rank| rank.y == low.y)
            && ranks.iter().all(is_mirrored)
    }

    fn is_pocket(&self, cell: IVec2) -> bool {
        let nearest = |shade: Vec3A| {
            self.border.iter().map(|&usual| colour_distance(shade, usual)).fold(f32::MAX, f32::min)
        };
        self.picture.shows(self.grid.predict(cell).0)
            && quantile(self.ring(cell, BORDER).into_iter().map(nearest), 0.5) <= Some(SAME_TRAY)
            && self.edges_in(cell) >= POCKET_EDGES * self.edges
    }

    /// That of the nearest copy, moved there; `None` if the picture does not show the cell.
    fn box_in(&self, cell: IVec2) -> Option<Bounds> {
        let (middle, _) = self.grid.predict(cell);
        let (nearest, centre) = self.grid.cells[&self.grid.nearest(cell)];
        let Bounds { min, max } = self.copies[nearest].bounds.padded(-0.5);
        self.picture
            .shows(middle)
            .then_some(Bounds { min: min + middle - centre, max: max + middle - centre })
    }
}
