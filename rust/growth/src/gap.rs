//! The merge move across a gap, such as glare or an occluder leaves.
//!
//! No triangle spans the gap, so a union changes no match's term. It saves the cost of one cluster,
//! and pays the `d_g` with which each shore's mean map carries the other shore:
//!
//! `ΔE = d_g(shores) − κ`

use glam::{Mat2, Vec2};
use objnet_geometry::{Bounds, Region, RegionMatch};

use crate::Match;

/// `κ`, in radii of a match: the slip within which two matches are identical.
pub const CLUSTER_COST: f32 = 0.45;
/// The matches of a cluster, nearest to the other, that are its shore. Their mean map is steady.
const SHORE: usize = 16;
/// The widest gap, in sizes of the larger piece.
const MAX_GAP: f32 = 0.6;
/// Two pieces may be one if each one's mean map puts the other this near, as a share of their distance.
const KINSHIP: f32 = 0.2;
/// A shift turns and stretches less than this, perspective included; see `RegionMatch::twist`.
pub const MAX_SHIFT_TWIST: f32 = 0.4;

/// What is known of a cluster at a glance.
#[derive(Clone, Copy)]
pub struct Summary {
    mean: RegionMatch,
    heads: Bounds,
    tails: Bounds,
}

impl Summary {
    pub fn of(matches: &[Match]) -> Self {
        let (heads, tails) = (matches.iter().map(Match::head), matches.iter().map(Match::tail));
        Self { mean: mean(matches), heads: Bounds::of(heads), tails: Bounds::of(tails) }
    }

    pub fn reversed(self) -> Self {
        Self { mean: self.mean.reversed(), heads: self.tails, tails: self.heads }
    }

    /// Whether its map hardly turns or stretches.
    pub fn is_shift(&self) -> bool {
        self.mean.twist(&RegionMatch { tail: self.mean.head, ..self.mean }) <= MAX_SHIFT_TWIST
    }

    /// Whether a merge is worth proposing: the two lie near each other, and roughly agree in geometry.
    pub fn agrees_with(&self, other: &Self) -> bool {
        let size = self.heads.size().max(other.heads.size()).element_product().sqrt();
        let apart = self.mean.tail.centre.distance(other.mean.tail.centre);
        self.heads.padded(MAX_GAP * size).meets(other.heads)
            && self.mean.carry(other.mean.head.centre).distance(other.mean.tail.centre) <= KINSHIP * apart
    }
}

/// `log(ρ_old / ρ_new)` and `d_g` across the gap between two clusters.
pub fn span(residents: &[Match], guests: &[Match]) -> (f32, f32) {
    let ours = shore(residents, mean(guests).head.centre);
    let theirs = shore(guests, ours.head.centre);
    let slip = |from: &RegionMatch, to: &RegionMatch| {
        from.carry(to.head.centre).distance(to.tail.centre) / to.tail.radius()
    };
    (2.0 * (ours.zoom() / theirs.zoom()).ln(), slip(&ours, &theirs).midpoint(slip(&theirs, &ours)))
}

fn shore(matches: &[Match], toward: Vec2) -> RegionMatch {
    let mut nearest = matches.to_vec();
    nearest.sort_by(|a, b| a.head().distance_squared(toward).total_cmp(&b.head().distance_squared(toward)));
    nearest.truncate(SHORE);
    mean(&nearest)
}

/// A match at the middle of `matches`, with their mean map.
fn mean(matches: &[Match]) -> RegionMatch {
    let share = (matches.len() as f32).recip();
    let linear = matches.iter().map(|member| member.regions.tail_from_head().matrix2).sum::<Mat2>() * share;
    let head =
        Region::disc(matches.iter().map(Match::head).sum::<Vec2>() * share, matches[0].regions.head.radius());
    let centre = matches.iter().map(Match::tail).sum::<Vec2>() * share;
    RegionMatch { head, tail: Region { centre, shape: linear * head.shape } }
}
