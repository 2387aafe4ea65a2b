//! The minimum cut of a four-connected grid, as a convex problem.
//!
//! The set `S` that maximises `Σ_{k ∈ S} gain(k) − Σ_{edges that leave S} cost` is any level set of the `u` in
//! `[0, 1]` that maximises `Σ gain · u − Σ cost · |∇u|`. Chambolle and Pock's iteration finds that `u`, and the
//! flow along each edge, in passes that vectorise.

/// The step of `u` for each unit of gain. That of the flows is the greatest that converges with it.
const STEP: f32 = 0.1;
const FLOW_STEP: f32 = 1.0 / (8.0 * STEP);
/// Flow moves a node a round, so this many carry it across an object and back.
const ROUNDS: usize = 120;

/// Whether each node is in the best set. `costs` are for the edges right and down from
/// each node, and are not negative; those that would leave the grid are ignored.
pub fn best_set(width: usize, gains: &[f32], mut costs: [Vec<f32>; 2]) -> Vec<bool> {
    costs[0].iter_mut().skip(width - 1).step_by(width).for_each(|cost| *cost = 0.0);
    let mut shares: Vec<f32> = gains.iter().map(|&gain| f32::from(gain > 0.0)).collect();
    let mut ahead = shares.clone();
    // Each begins with an idle row, so that every node has an edge before it.
    let mut flows = [(); 2].map(|()| vec![0.0_f32; width + gains.len()]);
    for _ in 0..ROUNDS {
        for ((flows, costs), by) in flows.iter_mut().zip(&costs).zip([1, width]) {
            for ((flow, cost), (here, next)) in
                flows[width..].iter_mut().zip(costs).zip(ahead.iter().zip(&ahead[by..]))
            {
                *flow = (*flow + FLOW_STEP * (next - here)).max(-cost).min(*cost);
            }
        }
        let [across, down] = &flows;
        let sides = across[width..].iter().zip(&across[width - 1..]).zip(down[width..].iter().zip(down));
        for (((share, ahead), gain), ((right, left), (below, above))) in
            shares.iter_mut().zip(&mut ahead).zip(gains).zip(sides)
        {
            let next = (*share + STEP * (gain + right - left + below - above)).clamp(0.0, 1.0);
            (*share, *ahead) = (next, 2.0 * next - *share);
        }
    }
    shares.into_iter().map(|share| share > 0.5).collect()
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng};

    use super::*;

    fn value(width: usize, gains: &[f32], costs: &[Vec<f32>; 2], chosen: impl Fn(usize) -> bool) -> f32 {
        let term = |k: usize| {
            let right = k % width + 1 < width && chosen(k) != chosen(k + 1);
            let down = k + width < gains.len() && chosen(k) != chosen(k + width);
            f32::from(chosen(k)) * gains[k] - f32::from(right) * costs[0][k] - f32::from(down) * costs[1][k]
        };
        (0..gains.len()).map(term).sum()
    }

    #[test]
    fn the_cut_is_as_good_as_the_best_of_all_subsets() {
        let mut random = rand_pcg::Pcg32::seed_from_u64(0);
        for (width, height) in [(4, 3), (3, 4), (1, 9), (9, 1), (2, 6)].into_iter().cycle().take(400) {
            let mut draw = |low: i8| {
                Vec::from_iter((0..width * height).map(|_| f32::from(random.random_range(low..=6))))
            };
            let (gains, costs) = (draw(-6), [draw(0), draw(0)]);
            let found = best_set(width, &gains, costs.clone());
            let all =
                (0..1_u32 << gains.len()).map(|set| value(width, &gains, &costs, |k| set >> k & 1 == 1));
            assert_eq!(value(width, &gains, &costs, |k| found[k]), all.fold(0.0, f32::max));
        }
    }
}
