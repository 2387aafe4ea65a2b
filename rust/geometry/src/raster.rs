//! Values on a square grid that is laid over a picture.

use std::ops::{Add, Mul};

use glam::Vec2;

use crate::Bounds;

/// A row-major grid. Node `(x, y)` stands at `origin + step * (x, y)`.
#[derive(Clone, Debug, PartialEq, serde::Deserialize, serde::Serialize)]
pub struct Raster<T> {
    /// The position of the first node, in pixels.
    pub origin: Vec2,
    /// Pixels between nodes.
    pub step: f32,
    /// Nodes in a row; at least 1.
    pub width: usize,
    /// One for each node; at least one row.
    pub values: Vec<T>,
}

impl<T: Copy> Raster<T> {
    /// A grid that covers `bounds`, every node holding `value`.
    pub fn covering(bounds: Bounds, step: f32, value: T) -> Self {
        let nodes = (bounds.size() / step).ceil().as_usizevec2() + 1;
        Self { origin: bounds.min, step, width: nodes.x, values: vec![value; nodes.x * nodes.y] }
    }

    /// The same grid with other values.
    pub fn with<U>(&self, values: impl IntoIterator<Item = U>) -> Raster<U> {
        let values: Vec<U> = values.into_iter().collect();
        debug_assert_eq!(values.len(), self.values.len());
        Raster { origin: self.origin, step: self.step, width: self.width, values }
    }

    /// The number of rows.
    pub fn height(&self) -> usize {
        self.values.len() / self.width
    }

    /// The rectangle from the first node to the last.
    pub fn bounds(&self) -> Bounds {
        Bounds { min: self.origin, max: self.position(self.values.len() - 1) }
    }

    /// Where the node numbered `index` stands.
    pub fn position(&self, index: usize) -> Vec2 {
        self.origin + Vec2::new((index % self.width) as f32, (index / self.width) as f32) * self.step
    }

    /// Where each node stands, in order.
    pub fn positions(&self) -> impl Iterator<Item = Vec2> + Clone + use<T> {
        let (origin, step, width) = (self.origin, self.step, self.width);
        (0..self.height())
            .flat_map(move |y| (0..width).map(move |x| origin + Vec2::new(x as f32, y as f32) * step))
    }

    /// The number of the node nearest to `point`, if that is on the grid.
    #[inline]
    pub fn index(&self, point: Vec2) -> Option<usize> {
        let node = (point - self.origin) / self.step + 0.5;
        let inside = node.x >= 0.0 && node.y >= 0.0 && node.x < self.width as f32;
        if !inside {
            return None;
        }
        let index = node.y as u32 as usize * self.width + node.x as u32 as usize;
        (index < self.values.len()).then_some(index)
    }

    /// The value nearest to `point`, if that is on the grid.
    #[inline]
    pub fn get(&self, point: Vec2) -> Option<T> {
        self.index(point).map(|index| self.values[index])
    }

    /// The number and position of every node inside `bounds`.
    pub fn nodes_in(&self, bounds: Bounds) -> impl Iterator<Item = (usize, Vec2)> + use<T> {
        let (origin, step, width) = (self.origin, self.step, self.width);
        let size = Vec2::new(width as f32, self.height() as f32);
        let first = ((bounds.min - origin) / step).ceil().as_usizevec2();
        let end = ((bounds.max - origin) / step + 1.0).min(size).as_usizevec2();
        let node = move |x: usize, y: usize| (y * width + x, origin + Vec2::new(x as f32, y as f32) * step);
        (first.y..end.y).flat_map(move |y| (first.x..end.x).map(move |x| node(x, y)))
    }

    /// The nodes left, right, above and below the node numbered `index`, where they exist.
    pub fn neighbours(&self, index: usize) -> impl Iterator<Item = usize> + use<T> {
        let x = index % self.width;
        let width = self.width;
        let left = (x > 0).then(|| index - 1);
        let right = (x + 1 < width).then_some(index + 1);
        let below = Some(index + width).filter(|&below| below < self.values.len());
        [left, right, index.checked_sub(width), below].into_iter().flatten()
    }
}

impl<T: Copy + Add<Output = T> + Mul<f32, Output = T>> Raster<T> {
    /// The bilinear value at `point`; beyond the grid, that of the nearest edge.
    #[inline]
    pub fn interpolate(&self, point: Vec2) -> T {
        let node = ((point - self.origin) / self.step).max(Vec2::ZERO);
        let (last_x, last_y) = (self.width as u32 - 1, self.values.len() as u32 / self.width as u32 - 1);
        let (x, y) = ((node.x as u32).min(last_x), (node.y as u32).min(last_y));
        let part = (node - Vec2::new(x as f32, y as f32)).min(Vec2::ONE);
        let at = |x: u32, y: u32| self.values[y.min(last_y) as usize * self.width + x.min(last_x) as usize];
        let along = |y| at(x, y) * (1.0 - part.x) + at(x + 1, y) * part.x;
        along(y) * (1.0 - part.y) + along(y + 1) * part.y
    }
}

impl Raster<bool> {
    /// The nodes of each four-connected piece that holds `value`.
    pub fn pieces(&self, value: bool) -> impl Iterator<Item = Vec<usize>> {
        let mut open: Vec<bool> = self.values.iter().map(|&other| other == value).collect();
        (0..open.len()).filter_map(move |start| {
            if !std::mem::take(&mut open[start]) {
                return None;
            }
            let mut piece = vec![start];
            let mut next = 0;
            while let Some(&node) = piece.get(next) {
                piece.extend(self.neighbours(node).filter(|&other| std::mem::take(&mut open[other])));
                next += 1;
            }
            Some(piece)
        })
    }
}
