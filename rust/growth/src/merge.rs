//! The merge move, with the split that it embeds.
//!
//! Two clusters of one object are joined by new triangles whose ratio of head area to tail area,
//! `ρ_new`, is like that of the old ones. The merge is proposed with probability
//! `exp(−log²(ρ_old / ρ_new) / 2σ_m²)`. Guests whose head region the host already holds cannot
//! join, and split off as a cluster of their own. `gap` has the case in which no triangle joins them.

use glam::Vec2;
use objnet_geometry::{Bounds, SpatialGrid};

use crate::{Cluster, Match, gap};

/// Two heads are one region if their centres are closer than this many radii.
const SAME_REGION: f32 = 0.5;
/// Pixels across a bucket of the index of heads: about two of the smallest patches.
const BUCKET: f32 = 32.0;

/// Moves `guests`, a cluster of energy `guest_energy`, into `host` if the merge is proposed and
/// lowers the energy. Returns the split-off cluster, which may be empty; on `None`, `host` is as
/// it was. `draw` is uniform on 0 to 1, and `spread` is `σ_m`.
pub fn merge(
    host: &mut Cluster,
    guests: &[Match],
    guest_energy: f64,
    spread: f32,
    draw: f32,
) -> Option<Cluster> {
    let before = host.energy() + guest_energy;
    let residents = host.matches().len();
    let mut split = Vec::new();
    let mut near = None;
    for (&guest, shared) in guests.iter().zip(shares_region(host.matches(), guests)) {
        let inserted = if shared { None } else { host.insert(guest, near) };
        match inserted {
            Some(vertex) => near = Some(vertex),
            None => split.push(guest),
        }
    }
    let split = Cluster::of(split, host.photometric_weight());
    let mut ratio_change = area_ratio_change(host, residents);
    let mut change = host.energy() + split.energy() - before;
    let (old, new) = host.matches().split_at(residents);
    // NaN means that no triangle joins the two, so the merge is priced across the gap.
    if ratio_change.is_nan() && !old.is_empty() && !new.is_empty() {
        let (across_gap, strain) = gap::span(old, new);
        ratio_change = across_gap;
        change += f64::from(strain - gap::CLUSTER_COST);
    }
    if draw < (-0.5 * (ratio_change / spread).powi(2)).exp() && change < 0.0 {
        return Some(split);
    }
    for vertex in (residents..host.matches().len()).rev() {
        host.swap_remove(vertex);
    }
    None
}

fn shares_region(residents: &[Match], guests: &[Match]) -> Vec<bool> {
    let reach = |guest: &Match| SAME_REGION * guest.regions.head.radius();
    let mut index = SpatialGrid::new(BUCKET);
    for (number, guest) in guests.iter().enumerate() {
        index.insert(Bounds::around(guest.head(), reach(guest)), number);
    }
    let mut shared = vec![false; guests.len()];
    for resident in residents {
        for &number in index.at(resident.head()) {
            shared[number] |= guests[number].head().distance(resident.head()) < reach(&guests[number]);
        }
    }
    shared
}

/// `log(ρ_old / ρ_new)`, where new triangles join a resident to a guest. NaN if there are none;
/// 0 if there are no old ones to differ from.
fn area_ratio_change(cluster: &Cluster, residents: usize) -> f32 {
    let area = |[a, b, c]: [Vec2; 3]| (b - a).perp_dot(c - a).abs();
    let (mut old, mut new) = (Vec2::ZERO, Vec2::ZERO);
    for corners in cluster.triangles() {
        let members = corners.map(|vertex| &cluster.matches()[vertex]);
        let is_new = corners.iter().any(|&vertex| (vertex < residents) != (corners[0] < residents));
        let areas = Vec2::new(area(members.map(Match::head)), area(members.map(Match::tail)));
        if is_new {
            new += areas;
        } else {
            old += areas;
        }
    }
    let old = if old == Vec2::ZERO { new } else { old };
    ((old.x / old.y) / (new.x / new.y)).ln()
}
