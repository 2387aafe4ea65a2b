//! The row, grid or staggered grid on which a set's copies stand, if any.
//!
//! It is grown from one copy and two steps to its neighbours. Each further cell is predicted by an affine
//! fit to the copies near it, so perspective and a bent pack need no model of their own.

use glam::{IVec2, Mat2, Mat3, Vec2};
use objnet_geometry::{Bounds, SpatialGrid};
use rustc_hash::FxHashMap;

use super::periodicity::MIN_SINE;
use crate::candidate::Candidate;

/// A copy stands in a cell if it is within this many steps of its middle.
const TOLERANCE: f32 = 0.2;
/// The most cells between a copy and the next.
const MAX_LEAP: i32 = 3;
/// The copies from which a grid is grown, and the neighbours of each that give steps.
const SEEDS: usize = 3;
const NEIGHBOURS: usize = 8;
/// The pull toward the first steps, in units of one copy.
const RIDGE: f32 = 0.02;
/// Fewer copies than this fit some row or grid by chance.
const MIN_ROW: usize = 4;
const MIN_GRID: usize = 6;
/// The least share of the copies that stand on it, and of its cells that they fill.
const MIN_ON_GRID: f32 = 0.75;
const MIN_FILLED: f32 = 0.5;
/// Between two grids, one more copy is worth this many more places.
const COPY_WEIGHT: isize = 2;
/// The sides of a tray are at right angles to within this cosine.
const MAX_COSINE: f32 = 0.4;
/// And no other side is squarer to either by more than this.
const COSINE_SLACK: f32 = 0.1;
/// The directions in which a side may run. Those of two steps serve a staggered grid.
const DIRECTIONS: [[i32; 2]; 8] = [[1, 0], [0, 1], [1, 1], [1, -1], [2, 1], [1, 2], [2, -1], [1, -2]];

/// Copies by cell.
pub struct Grid {
    steps: Mat2,
    /// The number and the middle of the copy in each.
    pub cells: FxHashMap<IVec2, (usize, Vec2)>,
    /// A cell's dot products with these are its column and row.
    axes: [IVec2; 2],
    pub is_row: bool,
}

impl Grid {
    /// `None` if the copies lie loose.
    pub fn of(set: &Candidate) -> Option<Self> {
        Self::fit(&Vec::from_iter(
            set.copies.iter().map(|copy| copy.warp.picture_from_frame(set.template.stencil.centre)),
        ))
    }

    fn fit(centres: &[Vec2]) -> Option<Self> {
        if centres.len() < MIN_ROW {
            return None;
        }
        let nearest = |to: Vec2| {
            let mut order: Vec<usize> = (0..centres.len()).collect();
            order.sort_by_key(|&k| centres[k].distance_squared(to).to_bits());
            order
        };
        let mut grids = Vec::new();
        for seed in nearest(centres.iter().sum::<Vec2>() / centres.len() as f32).into_iter().take(SEEDS) {
            let steps: Vec<Vec2> = nearest(centres[seed])
                .iter()
                .skip(1)
                .take(NEIGHBOURS)
                .map(|&k| centres[k] - centres[seed])
                .collect();
            let mut index = SpatialGrid::new(steps[0].length().max(1.0));
            centres.iter().enumerate().for_each(|(k, &centre)| index.insert(Bounds::around(centre, 0.0), k));
            let across = steps[1..]
                .iter()
                .filter(|step| steps[0].normalize().perp_dot(step.normalize()).abs() >= MIN_SINE);
            let tries = across.take(2).map(|&step| (step, false)).chain([(steps[0].perp(), true)]);
            grids.extend(tries.map(|(second, is_row)| {
                Self::grown(seed, Mat2::from_cols(steps[0], second), is_row, centres, &index)
            }));
            if grids.iter().any(|grid| grid.cells.len() == centres.len()) {
                break;
            }
        }
        let is_likely = |grid: &Self| {
            let fewest = if grid.is_row { MIN_ROW } else { MIN_GRID };
            grid.cells.len() >= fewest && grid.cells.len() as f32 >= MIN_ON_GRID * centres.len() as f32
        };
        let framed = grids
            .into_iter()
            .filter(is_likely)
            .filter_map(Self::framed)
            .map(|grid| (grid.within(grid.extent()).len(), grid));
        let full = framed.filter(|(places, grid)| grid.cells.len() as f32 >= MIN_FILLED * *places as f32);
        full.min_by_key(|(places, grid)| *places as isize - COPY_WEIGHT * grid.cells.len() as isize)
            .map(|(_, grid)| grid)
    }

    fn grown(seed: usize, steps: Mat2, is_row: bool, centres: &[Vec2], index: &SpatialGrid<usize>) -> Self {
        let cells = FxHashMap::from_iter([(IVec2::ZERO, (seed, centres[seed]))]);
        let mut grid = Self { steps, cells, axes: [IVec2::X, IVec2::Y], is_row };
        let mut is_placed = vec![false; centres.len()];
        is_placed[seed] = true;
        let mut placed = vec![IVec2::ZERO];
        // For each length of leap, how many of the placed cells it has been tried from.
        let mut asked = [0; MAX_LEAP as usize];
        while placed.len() < centres.len() {
            // Short leaps are surer, so a longer one is made only when no shorter one is left.
            let Some(leap) = (0..asked.len()).find(|&leap| asked[leap] < placed.len()) else { break };
            let from = placed[asked[leap]];
            asked[leap] += 1;
            for cell in grid.around(from, leap as i32 + 1) {
                if grid.cells.contains_key(&cell) {
                    continue;
                }
                let (middle, steps) = grid.predict(cell);
                let reach = TOLERANCE * steps.x_axis.length().min(steps.y_axis.length());
                let mut near =
                    index.near(Bounds::around(middle, reach.min(grid.steps.x_axis.length()))).into_iter();
                if let Some(copy) = near.find(|&k| !is_placed[k] && centres[k].distance(middle) <= reach) {
                    is_placed[copy] = true;
                    grid.cells.insert(cell, (copy, centres[copy]));
                    placed.push(cell);
                }
            }
        }
        grid
    }

    /// The cells within `reach` of `cell`.
    pub fn around(&self, cell: IVec2, reach: i32) -> impl Iterator<Item = IVec2> + use<> {
        let rows = if self.is_row { 0 } else { reach };
        (-rows..=rows).flat_map(move |y| (-reach..=reach).map(move |x| cell + IVec2::new(x, y)))
    }

    /// The middle of a cell in the picture, and the steps there.
    pub fn predict(&self, cell: IVec2) -> (Vec2, Mat2) {
        let mut normal = Mat3::from_diagonal(glam::vec3(RIDGE, RIDGE, 1e-9));
        let mut right = [0, 1].map(|axis| (self.steps.row(axis) * RIDGE).extend(0.0));
        for other in self.around(cell, MAX_LEAP + 1) {
            if let Some(&(_, middle)) = self.cells.get(&other) {
                let terms = (other - cell).as_vec2().extend(1.0);
                let weighted = terms * (2.0 / terms.length_squared()).powi(2);
                normal += Mat3::from_cols(weighted * terms.x, weighted * terms.y, weighted);
                right = [0, 1].map(|axis| right[axis] + weighted * middle[axis]);
            }
        }
        let [x, y] = right.map(|side| normal.inverse() * side);
        (Vec2::new(x.z, y.z), Mat2::from_cols(x.truncate(), y.truncate()).transpose())
    }

    /// Sets `axes` to those of the smallest rectangle round its copies; `None` if no two sides are square.
    fn framed(mut self) -> Option<Self> {
        if self.is_row {
            return Some(self);
        }
        let sides = DIRECTIONS.map(IVec2::from);
        let steps = self.steps;
        let along = |side: IVec2| (steps * side.as_vec2()).normalize();
        let pairs = (0..sides.len()).flat_map(|a| (0..a).map(move |b| [sides[a], sides[b]]));
        let spans = |[a, b]: [IVec2; 2]| (1..=2).contains(&a.perp_dot(b).abs());
        let cosine = |[a, b]: [IVec2; 2]| along(a).dot(along(b)).abs();
        // Where rows lie far apart, a slanted column is nearly square to them too, and would hide a gap.
        let is_squarest = |pair: [IVec2; 2]| {
            let others = pair.into_iter().flat_map(|kept| sides.map(|other| [kept, other]));
            others.filter(|&other| spans(other)).all(|other| cosine(pair) <= cosine(other) + COSINE_SLACK)
        };
        let square = pairs.filter(|&pair| spans(pair) && cosine(pair) <= MAX_COSINE && is_squarest(pair));
        let places = |axes: &[IVec2; 2]| {
            self.axes = *axes;
            self.within(self.extent()).len()
        };
        self.axes = square.map(|sides| sides.map(IVec2::perp)).min_by_key(places)?;
        Some(self)
    }

    /// A cell's column and row.
    pub fn rank(&self, cell: IVec2) -> IVec2 {
        IVec2::from(self.axes.map(|axis| axis.dot(cell)))
    }

    /// The least and the greatest column and row of its copies.
    pub fn extent(&self) -> [IVec2; 2] {
        let ranks = self.cells.keys().map(|&cell| self.rank(cell));
        ranks.fold([IVec2::MAX, IVec2::MIN], |[low, high], rank| [low.min(rank), high.max(rank)])
    }

    /// Every cell of those columns and rows.
    pub fn within(&self, [low, high]: [IVec2; 2]) -> Vec<IVec2> {
        let [a, b] = self.axes;
        let cell = |rank: IVec2| {
            let cell = (a.perp() * rank.y - b.perp() * rank.x) / a.perp_dot(b);
            (self.rank(cell) == rank).then_some(cell)
        };
        (low.y..=high.y)
            .flat_map(|y| (low.x..=high.x).map(move |x| IVec2::new(x, y)))
            .filter_map(cell)
            .collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn vacant(centres: impl Iterator<Item = Vec2>) -> Option<usize> {
        let tilted: Vec<Vec2> = centres.map(|centre| 60.0 * centre / (1.0 + 0.04 * centre.x)).collect();
        Grid::fit(&tilted).map(|grid| grid.within(grid.extent()).len() - grid.cells.len())
    }

    #[test]
    fn rows_grids_and_staggered_grids_show_their_empty_cells_under_perspective() {
        let cells = |rows: usize, stagger: f32| {
            (0..6 * rows)
                .map(move |k| Vec2::new((k % 6) as f32 + stagger * (k / 6 % 2) as f32, (k / 6) as f32))
        };
        let without = |(k, _): &(usize, Vec2)| ![3, 6, 14].contains(k);
        // A lone row has no other to show the perspective across a gap, so it bears half as much.
        assert_eq!(vacant(cells(1, 0.0).enumerate().filter(without).map(|each| 0.5 * each.1)), Some(1));
        for stagger in [0.0, 0.5] {
            assert_eq!(vacant(cells(4, stagger)), Some(0));
            assert_eq!(vacant(cells(4, stagger).enumerate().filter(without).map(|each| each.1)), Some(3));
        }
    }

    #[test]
    fn rows_may_lie_far_apart() {
        assert_eq!(vacant((1..10).map(|k| Vec2::new((k % 5) as f32, (3 * (k / 5)) as f32))), Some(1));
    }

    #[test]
    fn a_spiral_is_no_grid() {
        assert_eq!(vacant((1..30).map(|k| Vec2::from_angle(2.4 * k as f32) * (k as f32).sqrt())), None);
    }
}
