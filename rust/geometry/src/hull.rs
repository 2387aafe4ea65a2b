//! Convex hulls.

use glam::Vec2;

use crate::Bounds;

/// A convex polygon.
#[derive(Clone, Debug)]
pub struct Hull {
    corners: Vec<Vec2>,
    /// Each side's outward unit normal, and its distance from the origin along it.
    sides: Vec<(Vec2, f32)>,
}

impl Hull {
    /// The convex hull of `points`, by Andrew's monotone chain in O(n log n).
    pub fn of(points: impl IntoIterator<Item = Vec2>) -> Self {
        let mut points: Vec<Vec2> = points.into_iter().filter(|point| point.is_finite()).collect();
        points.sort_unstable_by(|a, b| a.x.total_cmp(&b.x).then(a.y.total_cmp(&b.y)));
        points.dedup();
        let corners = [chain(points.iter()), chain(points.iter().rev())].concat();
        let side = |(&from, &to): (&Vec2, &Vec2)| {
            let outward = -(to - from).perp().normalize_or_zero();
            (outward, outward.dot(from))
        };
        let sides = corners.iter().zip(corners.iter().cycle().skip(1)).map(side).collect();
        Self { corners, sides }
    }

    /// The corners, in order.
    pub fn corners(&self) -> &[Vec2] {
        &self.corners
    }

    /// The bounding rectangle.
    pub fn bounds(&self) -> Bounds {
        Bounds::of(self.corners.iter().copied())
    }

    /// Square pixels enclosed.
    pub fn area(&self) -> f32 {
        let fan = self.corners.windows(2);
        fan.map(|pair| 0.5 * (pair[0] - self.corners[0]).perp_dot(pair[1] - self.corners[0])).sum()
    }

    /// How far inside `point` lies, from the nearest side's line; negative outside.
    pub fn depth(&self, point: Vec2) -> f32 {
        if self.sides.len() < 3 {
            return f32::NEG_INFINITY;
        }
        let depths = self.sides.iter().map(|&(outward, offset)| offset - outward.dot(point));
        depths.fold(f32::INFINITY, |least, depth| if depth < least { depth } else { least })
    }

    /// Whether `point` lies inside.
    pub fn contains(&self, point: Vec2) -> bool {
        self.sides.len() >= 3 && self.sides.iter().all(|&(outward, offset)| outward.dot(point) <= offset)
    }
}

/// One half of the hull, without its last point.
fn chain<'a>(sorted: impl Iterator<Item = &'a Vec2>) -> Vec<Vec2> {
    let mut chain: Vec<Vec2> = Vec::new();
    for &point in sorted {
        while matches!(chain[..], [.., a, b] if (b - a).perp_dot(point - a) <= 0.0) {
            chain.pop();
        }
        chain.push(point);
    }
    chain.pop();
    chain
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_grid_of_points_gives_its_rectangle() {
        let hull = Hull::of((0..20).map(|k| Vec2::new((k % 5) as f32, (k / 5) as f32)));
        assert_eq!((hull.corners().len(), hull.area()), (4, 12.0));
        assert_eq!(hull.depth(Vec2::new(1.0, 1.5)), 1.0);
        assert_eq!(hull.depth(Vec2::new(6.0, 1.5)), -2.0);
        assert!(hull.contains(Vec2::ONE) && !hull.contains(-Vec2::ONE));
    }
}
