//! An incremental Delaunay triangulation that depends on its points alone, not on their order.
//!
//! Matches lie on a lattice, where four points on one circle are the usual case and the Delaunay
//! edges are not unique. So points are triangulated after a fixed, tiny stretch and shear. The
//! in-circle determinant is linear in the metric, and vanishes for every metric only on collinear
//! points: the skew breaks the ties. Unlike jitter it keeps lines straight, and makes no slivers.

use glam::Vec2;
use spade::handles::FixedVertexHandle;
use spade::{DelaunayTriangulation, Point2, Triangulation as _};

/// Points are snapped to multiples of 1/256 px, so that skewing them is exact in `f64`.
const STEPS_PER_PIXEL: f64 = 256.0;
/// Beyond this many pixels from the origin the skew would no longer be exact.
const MAX_COORDINATE: f32 = 131_072.0;
/// The skew's terms: primes over 2²⁶, which no small lattice figure can cancel.
const STRETCH: f64 = 1.0 + 641.0 / 67_108_864.0;
const SHEAR: f64 = 397.0 / 67_108_864.0;

/// Vertices are numbered like a `Vec`: `insert` pushes and `swap_remove` fills the gap.
#[derive(Clone, Debug, Default)]
pub struct Triangulation {
    inner: DelaunayTriangulation<Point2<f64>>,
}

impl Triangulation {
    /// The number of vertices.
    pub fn len(&self) -> usize {
        self.inner.num_vertices()
    }

    /// Whether there is no vertex.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Adds a vertex and returns its number, or `None` if it is already there or out of range.
    ///
    /// The search walks from the vertex `near`, and takes constant time if that is close.
    pub fn insert(&mut self, point: Vec2, near: Option<usize>) -> Option<usize> {
        if !point.abs().cmple(Vec2::splat(MAX_COORDINATE)).all() {
            return None;
        }
        let snapped = (point.as_dvec2() * STEPS_PER_PIXEL).round();
        let skewed = Point2::new(snapped.x * STRETCH + snapped.y * SHEAR, snapped.y);
        let next = self.len();
        let inserted = match near.filter(|&vertex| vertex < next) {
            Some(vertex) => self.inner.insert_with_hint(skewed, FixedVertexHandle::from_index(vertex)),
            None => self.inner.insert(skewed),
        };
        // A duplicate returns the vertex that was there.
        inserted.ok().map(|handle| handle.index()).filter(|&vertex| vertex == next)
    }

    /// Removes `vertex`; the last vertex takes its number.
    pub fn swap_remove(&mut self, vertex: usize) {
        self.inner.remove(FixedVertexHandle::from_index(vertex));
    }

    /// The edges out of `vertex`: each neighbour, with the third corner of the triangle on that
    /// edge's left if there is one. Every triangle round `vertex` comes up once.
    pub fn fan(&self, vertex: usize) -> impl Iterator<Item = (usize, Option<usize>)> {
        let edges = self.inner.vertex(FixedVertexHandle::from_index(vertex)).out_edges();
        edges.map(|edge| (edge.to().index(), edge.opposite_vertex().map(|corner| corner.index())))
    }

    /// The corners of every triangle.
    pub fn triangles(&self) -> impl Iterator<Item = [usize; 3]> {
        self.inner.inner_faces().map(|face| face.vertices().map(|corner| corner.index()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn shapes(points: &[Vec2]) -> Vec<[(i32, i32); 3]> {
        let mut mesh = Triangulation::default();
        points.iter().for_each(|&point| assert!(mesh.insert(point, None).is_some()));
        let mut shapes: Vec<_> = mesh
            .triangles()
            .map(|corners| corners.map(|k| (points[k].x as i32, points[k].y as i32)))
            .collect();
        shapes.iter_mut().for_each(|corners| corners.sort_unstable());
        shapes.sort_unstable();
        shapes
    }

    #[test]
    fn a_grid_has_one_triangulation_and_no_slivers() {
        let point = |k: usize| Vec2::new((k % 10) as f32, (k / 10) as f32) * 8.0;
        let in_order: Vec<_> = (0..100).map(point).collect();
        let shuffled: Vec<_> = (0..100).map(|k| point(k * 37 % 100)).collect();
        assert_eq!(shapes(&in_order).len(), 162);
        assert_eq!(shapes(&in_order), shapes(&shuffled));
    }

    #[test]
    fn duplicates_and_wild_points_are_refused() {
        let mut mesh = Triangulation::default();
        assert_eq!(mesh.insert(Vec2::ONE, None), Some(0));
        for point in [Vec2::ONE, Vec2::NAN, Vec2::INFINITY, Vec2::splat(1e30)] {
            assert_eq!(mesh.insert(point, Some(0)), None);
        }
        assert_eq!(mesh.len(), 1);
    }
}
