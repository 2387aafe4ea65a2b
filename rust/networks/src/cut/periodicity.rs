//! The step vectors of a periodic set.

use glam::Vec2;
use objnet_geometry::{Bounds, Region, RegionMatch, SpatialGrid, median};

use crate::candidate::Copy;

/// Neighbours on a lattice lie within this many of the object's diagonals.
const REACH: f32 = 2.0;
/// They are turned and stretched alike; see `RegionMatch::twist`.
const MAX_TWIST: f32 = 0.25;
/// Two shifts are one step if they differ by less than this share of their length.
const SAME_STEP: f32 = 0.12;
/// A step joins at least this share of the copies to a next one, and at least two.
const MIN_JOINED: f32 = 0.45;
/// The sine of the least angle between two steps.
pub const MIN_SINE: f32 = 0.5;
/// Only this many of the shortest shifts are tried as a step, which bounds the cost.
const MAX_TRIED: usize = 32;

/// None, one or two steps, shortest first, each pointing right or down.
pub fn lattice(copies: &[Copy], object: Bounds) -> Vec<Vec2> {
    let mut shifts = neighbour_shifts(copies, object);
    shifts.sort_by(|a, b| a.length().total_cmp(&b.length()));
    let needed = ((MIN_JOINED * copies.len() as f32).ceil() as usize).max(2);
    let common = |shift: &Vec2| {
        let alike: Vec<Vec2> = shifts
            .iter()
            .copied()
            .filter(|other| other.distance(*shift) <= SAME_STEP * shift.length())
            .collect();
        let middle = |axis: usize| median(alike.iter().map(|shift| shift[axis]));
        (alike.len() >= needed).then_some(Vec2::new(middle(0)?, middle(1)?))
    };
    let forward = || {
        shifts
            .iter()
            .filter(|shift| if shift.x.abs() > shift.y.abs() { shift.x > 0.0 } else { shift.y > 0.0 })
    };
    let Some(first) = forward().take(MAX_TRIED).find_map(common) else { return Vec::new() };
    let is_across = |shift: &&Vec2| first.normalize().perp_dot(shift.normalize()).abs() >= MIN_SINE;
    match forward().filter(is_across).take(MAX_TRIED).find_map(common) {
        Some(second) => vec![first, second],
        None => vec![first],
    }
}

fn neighbour_shifts(copies: &[Copy], object: Bounds) -> Vec<Vec2> {
    let disc = Region::disc(object.centre(), object.size().length());
    let poses: Vec<RegionMatch> = copies.iter().map(|copy| copy.warp.local(disc.scaled(0.25))).collect();
    let reach = |pose: &RegionMatch| Bounds::around(pose.tail.centre, REACH * disc.radius() * pose.zoom());
    let mut index = SpatialGrid::new(REACH * disc.radius());
    for (number, pose) in poses.iter().enumerate() {
        index.insert(reach(pose), number);
    }
    let pairs = (0..poses.len()).flat_map(|a| index.at(poses[a].tail.centre).iter().map(move |&b| (a, b)));
    let alike = pairs.filter(|&(a, b)| {
        let half_turned = RegionMatch { tail: poses[b].tail.scaled(-1.0), ..poses[b] };
        a != b && poses[a].twist(&poses[b]).min(poses[a].twist(&half_turned)) <= MAX_TWIST
    });
    let near = alike.filter(|&(a, b)| reach(&poses[a]).contains(poses[b].tail.centre));
    near.map(|(a, b)| poses[b].tail.centre - poses[a].tail.centre).collect()
}
