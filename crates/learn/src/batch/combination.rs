//! The weighted averages of the referential translation machine (RTM): MEAN, MIX and GEM
//! (generalized ensemble method), in two layers.

use editcast_tensor::{add_scaled, vector::dot};
use faer::{Col, Mat, Side, linalg::solvers::Solve};
use rayon::prelude::*;

use super::{EnsembleChoice, SearchConfig, dataset::FoldSplits};
use crate::{
    linear::LinearModel,
    metrics::{PredictionSample, RegressionMetrics},
};

/// This fraction of the best member's squared error is added to GEM's diagonal, since errors are
/// nearly collinear.
const GEM_PENALTY: f64 = 0.005;

/// A weighted sum of the regressors.
#[derive(Clone)]
pub(crate) struct WeightedCombination {
    pub name: String,
    pub kind: EnsembleChoice,
    /// The weight of each regressor, fitted on all rows.
    pub weights: Vec<f64>,
    /// The term that a stack computes from the passthrough features.
    pub linear_term: Option<LinearModel>,
    /// The prediction for each row, from regressors and weights fitted without its fold.
    pub out_of_fold: Vec<f64>,
}

#[derive(Clone, Copy)]
enum Weighting {
    Mean,
    Mix,
    Gem,
}

#[derive(Clone, Copy)]
enum CandidatePool {
    /// The top k models that pass the MRAER and RAE filter.
    Top(usize),
    /// The best model of each method, since different methods have the least correlated errors.
    BestPerMethod,
}

/// The per-row errors and the metrics of each model, on a subset of the rows.
struct ModelErrors {
    errors: Vec<Vec<f64>>,
    metrics: Vec<RegressionMetrics>,
}

/// The measures by which MIX weights models, as accuracies from 0 to 1. MEAN and GEM rank by the
/// first.
const MIX_MEASURES: [fn(&RegressionMetrics) -> f64; 4] = [
    |metrics| metrics.pearson,
    |metrics| 1.0 - metrics.rae,
    |metrics| 1.0 - metrics.mraer,
    |metrics| 1.0 - metrics.maer,
];

impl ModelErrors {
    fn new(models: &[WeightedCombination], labels: &[f64], rows: &[u32]) -> Self {
        let select_rows =
            |values: &[f64]| Vec::from_iter(rows.iter().map(|&row| values[row as usize]));
        let labels = select_rows(labels);
        let evaluate_model = |model: &WeightedCombination| {
            let mut predictions = select_rows(&model.out_of_fold);
            let metrics = PredictionSample::new(&predictions, &labels).compute_metrics();
            add_scaled(&mut predictions, -1.0, &labels);
            (predictions, metrics)
        };
        let (errors, metrics) = models.par_iter().map(evaluate_model).unzip();
        Self { errors, metrics }
    }

    /// Returns the models of `pool` in descending order of `measure`. The best model is never
    /// filtered out.
    fn select_members(
        &self,
        pool: CandidatePool,
        measure: fn(&RegressionMetrics) -> f64,
        methods: &[&str],
        max_mraer: f64,
    ) -> Vec<usize> {
        let get_score = |model: usize| measure(&self.metrics[model]).max(f64::MIN);
        let mut ranked_models = Vec::from_iter(0..self.errors.len());
        ranked_models.sort_by(|&a, &b| get_score(b).total_cmp(&get_score(a)));
        let passes_filter =
            |model: usize| self.metrics[model].mraer <= max_mraer && self.metrics[model].rae < 1.0;
        let is_member = |&(rank, &model): &(usize, &usize)| match pool {
            CandidatePool::Top(_) => rank == 0 || passes_filter(model),
            CandidatePool::BestPerMethod => ranked_models[..rank]
                .iter()
                .all(|&better_model| methods[better_model] != methods[model]),
        };
        let max_count = if let CandidatePool::Top(count) = pool { count } else { usize::MAX };
        ranked_models
            .iter()
            .enumerate()
            .filter(is_member)
            .map(|(_, &model)| model)
            .take(max_count)
            .collect()
    }

    /// Computes C⁻¹1, where C is the Gram matrix of the members' errors.
    fn compute_gem_weights(&self, members: &[usize]) -> Vec<f64> {
        let compute_error_product =
            |i: usize, j: usize| dot(&self.errors[members[i]], &self.errors[members[j]]);
        let penalty = GEM_PENALTY * compute_error_product(0, 0) + 1e-100;
        let products = Mat::from_fn(members.len(), members.len(), |i, j| {
            compute_error_product(i, j) + if i == j { penalty } else { 0.0 }
        });
        let ones = Col::<f64>::ones(members.len());
        products
            .llt(Side::Lower)
            .map_or(ones.clone(), |cholesky| cholesky.solve(&ones))
            .iter()
            .copied()
            .collect()
    }

    /// Computes a weight for each model. The weights sum to 1.
    fn compute_weights(
        &self,
        weighting: Weighting,
        pool: CandidatePool,
        methods: &[&str],
        max_mraer: f64,
    ) -> Vec<f64> {
        let measures =
            if let Weighting::Mix = weighting { &MIX_MEASURES[..] } else { &MIX_MEASURES[..1] };
        let mut weights = vec![0.0; self.errors.len()];
        for &measure in measures {
            let members = self.select_members(pool, measure, methods, max_mraer);
            let compute_odds = |&model: &usize| {
                let accuracy = measure(&self.metrics[model]).max(0.0).clamp(0.01, 0.99);
                accuracy / (1.0 - accuracy)
            };
            let raw_weights = match weighting {
                Weighting::Mean => vec![1.0; members.len()],
                Weighting::Mix => members.iter().map(compute_odds).collect(),
                Weighting::Gem => self.compute_gem_weights(&members),
            };
            let total = raw_weights.iter().sum::<f64>() * measures.len() as f64;
            for (&model, raw_weight) in members.iter().zip(raw_weights) {
                weights[model] += raw_weight / total;
            }
        }
        weights
    }
}

/// Combines `models` with every weighting for each of `pools`.
fn build_mix_layer(
    models: &[WeightedCombination],
    methods: &[&str],
    pools: &[CandidatePool],
    labels: &[f64],
    folds: &FoldSplits,
    max_mraer: f64,
) -> Vec<WeightedCombination> {
    let overall_errors = ModelErrors::new(models, labels, &folds.all_rows);
    let fold_errors = Vec::from_iter(
        folds.splits.iter().map(|split| ModelErrors::new(models, labels, &split.train_rows)),
    );
    let mut combinations: Vec<WeightedCombination> = Vec::new();
    for &pool in pools {
        for (weighting, name) in
            [(Weighting::Mean, "mean"), (Weighting::Mix, "mix"), (Weighting::Gem, "gem")]
        {
            let mut out_of_fold = vec![0.0; labels.len()];
            for (model_errors, split) in fold_errors.iter().zip(&folds.splits) {
                for (model, weight) in models
                    .iter()
                    .zip(model_errors.compute_weights(weighting, pool, methods, max_mraer))
                {
                    for &row in &split.validation_rows {
                        out_of_fold[row as usize] += weight * model.out_of_fold[row as usize];
                    }
                }
            }
            let mut weights = vec![0.0; models[0].weights.len()];
            for (model, weight) in models
                .iter()
                .zip(overall_errors.compute_weights(weighting, pool, methods, max_mraer))
            {
                add_scaled(&mut weights, weight, &model.weights);
            }
            let name = match pool {
                CandidatePool::Top(count) => format!("{name} of the top {count}"),
                CandidatePool::BestPerMethod => format!("{name} of each method's best"),
            };
            // If the filter leaves few models, several rules give the same weights.
            let is_duplicate = |other: &WeightedCombination| {
                other.weights.iter().zip(&weights).all(|(a, b)| (a - b).abs() < 1e-9)
            };
            if !models.iter().chain(&combinations).any(is_duplicate) {
                combinations.push(WeightedCombination {
                    name,
                    kind: EnsembleChoice::Mix,
                    weights,
                    linear_term: None,
                    out_of_fold,
                });
            }
        }
    }
    combinations
}

/// Appends two layers of mixes to `combinations`, which holds the single regressors. `methods` has
/// the method name of each.
pub(crate) fn add_mixes(
    combinations: &mut Vec<WeightedCombination>,
    methods: &[&str],
    labels: &[f64],
    folds: &FoldSplits,
    config: &SearchConfig,
) {
    let top_k_pools =
        Vec::from_iter(config.top_k_values.iter().map(|&count| CandidatePool::Top(count)));
    let pools = [&top_k_pools[..], &[CandidatePool::BestPerMethod]].concat();
    combinations.extend(build_mix_layer(
        combinations,
        methods,
        &pools,
        labels,
        folds,
        config.max_mraer,
    ));
    let second_layer =
        build_mix_layer(combinations, &[], &top_k_pools, labels, folds, config.max_mraer);
    combinations.extend(second_layer.into_iter().map(|combination| WeightedCombination {
        name: format!("layer 2: {}", combination.name),
        ..combination
    }));
}

#[cfg(test)]
mod tests {
    use super::*;

    fn create_model_errors(predictions: &[[f64; 4]]) -> ModelErrors {
        let create_combination = |predictions: &[f64; 4]| WeightedCombination {
            name: String::new(),
            kind: EnsembleChoice::Single,
            weights: Vec::new(),
            linear_term: None,
            out_of_fold: predictions.into(),
        };
        ModelErrors::new(
            &Vec::from_iter(predictions.iter().map(create_combination)),
            &[0.0, 1.0, 2.0, 3.0],
            &[0, 1, 2, 3],
        )
    }

    #[test]
    fn gem_weights_independent_errors_by_inverse_variance() {
        let model_errors = create_model_errors(&[[0.1, 0.9, 2.1, 2.9], [0.2, 1.2, 1.8, 2.8]]);
        let weights =
            model_errors.compute_weights(Weighting::Gem, CandidatePool::Top(2), &[], 0.875);
        assert!((weights[0] - 0.8).abs() < 0.002, "{weights:?}");
        assert!((weights[1] - 0.2).abs() < 0.002, "{weights:?}");
    }

    #[test]
    fn mix_averages_the_odds_of_four_measures() {
        let model_errors = create_model_errors(&[[0.5, 1.0, 2.0, 2.5], [0.75, 1.0, 2.0, 2.25]]);
        let compute_expected_weight = |measure: &fn(&RegressionMetrics) -> f64| {
            let [a, b] = [0, 1]
                .map(|index| measure(&model_errors.metrics[index]).min(0.99))
                .map(|accuracy| accuracy / (1.0 - accuracy));
            a / (a + b) / 4.0
        };
        let weights =
            model_errors.compute_weights(Weighting::Mix, CandidatePool::Top(2), &[], 0.875);
        assert!(
            (weights[0] - MIX_MEASURES.iter().map(compute_expected_weight).sum::<f64>()).abs()
                < 1e-12
        );
        assert!(weights[0] > 0.5);
    }

    #[test]
    fn filter_drops_constant_model_but_keeps_best_model() {
        let accurate_predictions = [0.0, 1.2, 2.0, 3.0];
        let inaccurate_predictions = [1.4, 1.5, 1.5, 1.6];
        let constant_predictions = [1.5; 4];
        let compute_mean_weights = |predictions: &[_]| {
            create_model_errors(predictions).compute_weights(
                Weighting::Mean,
                CandidatePool::Top(3),
                &[],
                0.875,
            )
        };
        assert_eq!(
            compute_mean_weights(&[
                constant_predictions,
                accurate_predictions,
                accurate_predictions
            ]),
            [0.0, 0.5, 0.5]
        );
        assert_eq!(
            compute_mean_weights(&[constant_predictions, inaccurate_predictions]),
            [0.0, 1.0]
        );
    }
}
