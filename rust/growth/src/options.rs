//! The parameters of growing. Their defaults are in Python's `Parameters`.

use objnet_imaging::SearchOptions;

/// The paper's parameters, and the gate that precedes its energy.
#[derive(Clone, Copy, Debug)]
pub struct GrowthOptions {
    /// Which descriptor pairs become seeds.
    pub search: SearchOptions,
    /// Seeds beyond this distance are held in reserve.
    pub seed_distance: f32,
    /// Whether seeds are chosen and ordered by correspondence clustering.
    pub cluster_seeds: bool,
    /// `Q_e`: the least share of a cluster's proposals that are expansions, not merges.
    pub expansion_share: f32,
    /// `λ_p`: the weight of the photometric energy.
    pub photometric_weight: f32,
    /// `σ_e` over the picture's diagonal; `None` for half the lattice's pitch.
    pub expansion_spread: Option<f32>,
    /// `σ_m`: the tolerance on the log ratio of area ratios in a merge.
    pub merge_spread: f32,
    /// The least NCC with which a proposal reaches the energy.
    pub min_correlation: f32,
    /// Keys every random stream.
    pub seed: u64,
}
