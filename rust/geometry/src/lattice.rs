//! The near-hexagonal lattice on which expansion layers place their regions.

use glam::{IVec2, Vec2};

/// A lattice site, in axial coordinates: steps along a row, and rows down.
pub type Cell = IVec2;

/// Row spacing over pitch: near √3/2, and exact in binary so that lines of sites stay collinear.
const ROW_SPACING: f32 = 0.875;

/// The six steps to adjacent sites, in order round the clock.
const STEPS: [Cell; 6] = [
    Cell::new(1, 0),
    Cell::new(0, 1),
    Cell::new(-1, 1),
    Cell::new(-1, 0),
    Cell::new(0, -1),
    Cell::new(1, -1),
];

/// Sites `pitch` pixels apart, each row shifted by half a pitch.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Lattice {
    /// Pixels between adjacent sites in a row.
    pub pitch: f32,
}

impl Lattice {
    /// The position of a site.
    pub fn centre(self, cell: Cell) -> Vec2 {
        Vec2::new(cell.x as f32 + 0.5 * cell.y as f32, ROW_SPACING * cell.y as f32) * self.pitch
    }

    /// The nearest site in the nearest row.
    pub fn cell(self, point: Vec2) -> Cell {
        let row = (point.y / (ROW_SPACING * self.pitch)).round();
        Cell::new((point.x / self.pitch - 0.5 * row).round() as i32, row as i32)
    }

    /// The `6 * steps` sites that lie exactly `steps` steps from `cell`.
    pub fn ring(cell: Cell, steps: i32) -> impl Iterator<Item = Cell> {
        (0..6).flat_map(move |side| {
            (0..steps).map(move |k| cell + STEPS[side] * steps + STEPS[(side + 2) % 6] * k)
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rings_tile_the_neighbourhood_and_sites_round_trip() {
        let lattice = Lattice { pitch: 8.0 };
        let mut cells: Vec<_> = (1..=3).flat_map(|steps| Lattice::ring(Cell::new(5, -2), steps)).collect();
        assert!(cells.iter().all(|&cell| lattice.cell(lattice.centre(cell) + 2.0) == cell));
        cells.sort_by_key(|cell| cell.to_array());
        cells.dedup();
        assert_eq!(cells.len(), 6 + 12 + 18);
    }
}
