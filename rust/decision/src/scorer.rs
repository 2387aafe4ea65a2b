//! The fitted models. Each has one hidden layer, and gives a few log odds:
//!
//! `outputs · [max([features, 1] · hidden, 0), 1]`

/// One model.
#[derive(Clone, Debug)]
pub struct Scorer<const OUTPUTS: usize> {
    /// For each feature, and then for the bias, a weight for each hidden unit.
    pub hidden: Vec<Vec<f32>>,
    /// For each output, a weight for each hidden unit, and a bias.
    pub outputs: [Vec<f32>; OUTPUTS],
    /// The mean features of the right cases to which it was fitted.
    pub typical: Vec<f32>,
}

impl<const OUTPUTS: usize> Scorer<OUTPUTS> {
    /// Its outputs, each from 0 to 1.
    pub fn chances(&self, row: &[f32]) -> [f32; OUTPUTS] {
        self.log_odds(row).map(|odds| 1.0 / (1.0 + (-odds).exp()))
    }

    /// The numbers of the features that tell against `row`, the most telling first: those whose typical value
    /// would raise its first output.
    pub fn against(&self, row: &[f32]) -> Vec<usize> {
        let gain = |feature: usize| {
            let mut mended = row.to_vec();
            mended[feature] = self.typical[feature];
            self.log_odds(&mended)[0] - self.log_odds(row)[0]
        };
        let mut gains: Vec<_> =
            (0..row.len()).map(|k| (gain(k), k)).filter(|(gain, _)| *gain > 0.0).collect();
        gains.sort_by(|a, b| b.0.total_cmp(&a.0));
        gains.into_iter().map(|(_, feature)| feature).collect()
    }

    fn log_odds(&self, row: &[f32]) -> [f32; OUTPUTS] {
        let mut units = self.hidden[row.len()].clone();
        for (weights, feature) in self.hidden.iter().zip(row) {
            units.iter_mut().zip(weights).for_each(|(unit, weight)| *unit += weight * feature);
        }
        let output = |weights: &Vec<f32>| {
            units.iter().zip(weights).map(|(unit, weight)| unit.max(0.0) * weight).sum::<f32>()
        };
        self.outputs.each_ref().map(|weights| output(weights) + weights[units.len()])
    }
}

/// Everything that is fitted.
#[derive(Clone, Debug)]
pub struct Scorers {
    /// Of `CopyFeatures`: the chance that a place belongs to a group's set, and its fit: how nearly it is
    /// the best shape that the pool has of that copy.
    pub copy: Scorer<2>,
    /// Of `SetFeatures`: the chance that a set holds copies of an object at all; its worth, which is about its
    /// squared F1; and its score, the chance that its F1 is 0.9 or more.
    pub set: Scorer<3>,
    /// Of `ExampleFeatures`: as `copy`, for a copy of the user's example.
    pub example: Scorer<2>,
    /// The least first output of a set that is reported.
    pub bar: f32,
    /// Sets are chosen in the order of their worth times their count and their area, each to this power.
    pub count_power: f32,
    /// See `count_power`.
    pub area_power: f32,
}

/// The chance whose odds are `factor` times those of `chance`.
pub fn raised(chance: f32, factor: f32) -> f32 {
    1.0 / (1.0 + (1.0 - chance) / (chance * factor))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_lowers_the_odds_most_is_named_first() {
        let outputs = [vec![2.0, 0.0], vec![0.0, 0.0]];
        let scorer = Scorer {
            hidden: vec![vec![0.1], vec![0.5], vec![-0.3], vec![0.0]],
            outputs,
            typical: vec![1.0; 3],
        };
        assert_eq!(scorer.chances(&[0.0; 3]), [0.5; 2]);
        assert_eq!(scorer.against(&[0.0; 3]), [1, 0]);
        assert!((raised(0.2, 4.0) - 0.5).abs() < 1e-6);
    }
}
