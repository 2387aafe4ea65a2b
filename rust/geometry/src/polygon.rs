//! Closed outlines.
//!
//! Corners run so that the shoelace sum `½ Σ pᵢ × pᵢ₊₁` is positive. The outward normal of a side
//! is then its direction turned by `−perp`.

use glam::{Mat2, Vec2};

use crate::{Bounds, Raster, Region};

/// A closed curve of straight sides, which need not be convex.
#[derive(Clone, Debug, Default, serde::Deserialize, serde::Serialize)]
pub struct Polygon {
    corners: Vec<Vec2>,
}

impl Polygon {
    /// From corners that run either way round.
    pub fn new(corners: impl IntoIterator<Item = Vec2>) -> Self {
        let mut polygon = Self { corners: corners.into_iter().collect() };
        if polygon.area() < 0.0 {
            polygon.corners.reverse();
        }
        polygon
    }

    /// The corners, in order.
    pub fn corners(&self) -> &[Vec2] {
        &self.corners
    }

    /// The image of this polygon under `map`.
    pub fn mapped(&self, map: impl Fn(Vec2) -> Vec2) -> Self {
        Self::new(self.corners.iter().map(|&corner| map(corner)))
    }

    /// The bounding rectangle.
    pub fn bounds(&self) -> Bounds {
        Bounds::of(self.corners.iter().copied())
    }

    /// Square pixels enclosed.
    pub fn area(&self) -> f32 {
        self.sides().map(|[a, b]| 0.5 * (a - self.corners[0]).perp_dot(b - self.corners[0])).sum()
    }

    /// The length of all the sides.
    pub fn perimeter(&self) -> f32 {
        self.sides().map(|[a, b]| a.distance(b)).sum()
    }

    /// The ellipse with the same first and second moments; its first axis is the longer.
    pub fn ellipse(&self) -> Region {
        let (origin, area) = (self.bounds().centre(), self.area());
        let (mut mean, mut squares, mut product) = (Vec2::ZERO, Vec2::ZERO, 0.0);
        for [a, b] in self.sides().map(|side| side.map(|corner| corner - origin)) {
            let weight = a.perp_dot(b) / area;
            mean += (a + b) * weight / 6.0;
            squares += (a * a + a * b + b * b) * weight / 12.0;
            product += (a.x * (2.0 * a.y + b.y) + b.x * (a.y + 2.0 * b.y)) * weight / 24.0;
        }
        let variances = squares - mean * mean;
        let doubled = Vec2::new(variances.x - variances.y, 2.0 * (product - mean.x * mean.y));
        let along_axes = 0.5 * (variances.element_sum() + Vec2::new(1.0, -1.0) * doubled.length());
        let radii = 2.0 * along_axes.max(Vec2::splat(f32::EPSILON)).map(f32::sqrt);
        Region { shape: Mat2::from_scale_angle(radii, 0.5 * doubled.to_angle()), centre: origin + mean }
    }

    /// The same curve through `count` evenly spaced corners.
    pub fn resampled(&self, count: usize) -> Self {
        let spacing = self.perimeter() / count as f32;
        let (mut corners, mut travelled) = (Vec::with_capacity(count), 0.0);
        for [a, b] in self.sides() {
            let length = a.distance(b);
            while corners.len() < count && corners.len() as f32 * spacing < travelled + length {
                corners.push(a.lerp(b, (corners.len() as f32 * spacing - travelled) / length));
            }
            travelled += length;
        }
        corners.resize(count, self.corners[0]);
        Self { corners }
    }

    /// The outward unit normal at each corner.
    pub fn normals(&self) -> impl Iterator<Item = Vec2> {
        let count = self.corners.len();
        (0..count).map(move |k| {
            (self.corners[(k + count - 1) % count] - self.corners[(k + 1) % count]).perp().normalize_or_zero()
        })
    }

    /// Whether `point` lies inside, by the even-odd rule.
    pub fn contains(&self, point: Vec2) -> bool {
        self.crossings(point.y).filter(|&x| x > point.x).count() % 2 == 1
    }

    /// Whether each node of `grid` lies inside.
    pub fn fill<T: Copy>(&self, grid: &Raster<T>) -> Raster<bool> {
        let mut filled = grid.with(vec![false; grid.values.len()]);
        let mut columns = Vec::new();
        for (y, row) in filled.values.chunks_mut(grid.width).enumerate() {
            let column = |x: f32| (((x - grid.origin.x) / grid.step).ceil() as usize).min(grid.width);
            columns.clear();
            columns.extend(self.crossings(grid.origin.y + y as f32 * grid.step).map(column));
            columns.sort_unstable();
            for span in columns.as_chunks::<2>().0 {
                row[span[0]..span[1]].fill(true);
            }
        }
        filled
    }

    fn crossings(&self, y: f32) -> impl Iterator<Item = f32> {
        let crossing = self.sides().filter(move |[a, b]| (a.y > y) != (b.y > y));
        crossing.map(move |[a, b]| a.x + (b.x - a.x) * (y - a.y) / (b.y - a.y))
    }

    fn sides(&self) -> impl Iterator<Item = [Vec2; 2]> {
        let following = self.corners.iter().skip(1).chain(self.corners.first());
        self.corners.iter().zip(following).map(|(&a, &b)| [a, b])
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_ellipse_gives_itself_back_whichever_way_it_runs() {
        let truth = Region {
            shape: Mat2::from_scale_angle(Vec2::new(9.0, 4.0), 0.5),
            centre: Vec2::new(900.0, 70.0),
        };
        for way in [1.0, -1.0] {
            let angles = (0..200).map(|k| way * k as f32 * std::f32::consts::TAU / 200.0);
            let polygon = Polygon::new(angles.map(|angle| truth.point(Vec2::from_angle(angle))));
            let found = polygon.resampled(150).ellipse();
            assert!(
                found.centre.abs_diff_eq(truth.centre, 0.01) && found.shape.abs_diff_eq(truth.shape, 0.02)
            );
            let mut outside = polygon.corners().iter().zip(polygon.normals()).map(|(at, normal)| at + normal);
            assert!(outside.all(|point| !polygon.contains(point)));
        }
    }

    #[test]
    fn filling_agrees_with_testing_each_node() {
        let star = Polygon::new((0..10).map(|k| Vec2::from_angle(k as f32 * 0.628) * [9.3, 3.1][k % 2]));
        let grid = Raster::covering(Bounds::around(Vec2::new(2.2, 0.1), 8.0), 0.7, ());
        assert!(star.fill(&grid).values.into_iter().eq(grid.positions().map(|node| star.contains(node))));
    }
}
