//! The experiment of the PAMTL paper (de Souza et al., 2015), on any multitask dataset.
//!
//! On each random split and at each of ten training set sizes, each learner is tuned by
//! cross-validation, trained in one pass, and tested without further updates.

mod split;
mod tuning;

use rayon::prelude::*;

use self::split::TrainTestSplit;
use crate::{
    LabelScale, Moments,
    metrics::compute_pearson,
    online::{ContextMembership, LearnerParams, LearningMethod},
};

/// The fractions of the training set at which learners are evaluated.
pub const TRAIN_FRACTIONS: [f64; 10] = [0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 1.0];
/// The values of R on the validation curve, as fractions of the training set.
pub const R_FRACTIONS: [f64; 9] = [0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9];

/// One labeled row.
#[derive(Clone, Debug)]
pub struct ExperimentRow {
    /// NaN marks a missing value. Features are standardized on the training rows of each split.
    pub features: Vec<f64>,
    /// The zero-based task index.
    pub task: usize,
    /// The contexts that make up the task.
    pub contexts: Vec<ContextMembership>,
    /// The label.
    pub label: f64,
}

/// A learner in the comparison.
#[derive(Clone, Copy, Debug)]
pub struct LearnerConfig {
    /// The hyperparameters. Tuning replaces C, ε and η, and sets R from the protocol.
    pub params: LearnerParams,
    /// Whether to tune the hyperparameters by grid search.
    pub is_tuned: bool,
}

/// The settings of the experiment.
#[derive(Clone, Debug)]
pub struct ExperimentProtocol {
    /// The number of train/test splits.
    pub split_count: u64,
    /// The fraction of each task's rows used for training.
    pub train_fraction: f64,
    /// The number of cross-validation folds.
    pub fold_count: usize,
    /// R for tuned learners, as a fraction of their training rows.
    pub r_fraction: f64,
    /// The label's range.
    pub scale: LabelScale,
    /// The seed of the random splits.
    pub seed: u64,
}

/// A mean over the splits, with its 95% confidence interval.
#[derive(Clone, Copy, Debug)]
pub struct MeanInterval {
    /// The mean.
    pub mean: f64,
    /// The half-width of the interval, from Student's t; NaN for a single value.
    pub margin: f64,
}

/// Computes the 97.5th percentile of Student's t. From three degrees of freedom, Fisher's expansion
/// is accurate to 1%.
fn compute_t_critical_value(degrees_of_freedom: f64) -> f64 {
    match degrees_of_freedom {
        ..1.0 => f64::NAN,
        1.0 => 12.706,
        2.0 => 4.303,
        _ => {
            1.96 + 2.372 / degrees_of_freedom
                + 2.823 / degrees_of_freedom.powi(2)
                + 2.556 / degrees_of_freedom.powi(3)
        }
    }
}

impl FromIterator<f64> for MeanInterval {
    fn from_iter<I: IntoIterator<Item = f64>>(values: I) -> Self {
        let moments: Moments = values.into_iter().filter(|value| !value.is_nan()).collect();
        let mean = if moments.count > 0.0 { moments.mean } else { f64::NAN };
        Self {
            mean,
            margin: compute_t_critical_value(moments.count - 1.0) * moments.std_dev()
                / moments.count.sqrt(),
        }
    }
}

/// The results of one learner over all splits.
#[derive(Clone, Debug)]
pub struct LearnerResult {
    /// The macro-averaged MAE at each of [`TRAIN_FRACTIONS`].
    pub overall: Vec<MeanInterval>,
    /// The MAE by task, then by training fraction.
    pub per_task: Vec<Vec<MeanInterval>>,
    /// For tuned PAMTL: the cross-validated MAE reduction over per-task PA at each of
    /// [`R_FRACTIONS`].
    pub gain_by_r: Vec<MeanInterval>,
    /// The correlation matrix of the tasks' weight vectors after training on all rows. Empty for a
    /// learner without per-task weights.
    pub correlations: Vec<Vec<MeanInterval>>,
}

/// The results of one learner on one split.
struct SplitResult {
    /// The MAE by training fraction, then by task.
    errors: Vec<Vec<f64>>,
    gain_by_r: Vec<f64>,
    /// The weight vector of each task.
    weights: Option<Vec<Vec<f64>>>,
}

impl ExperimentProtocol {
    /// Returns one result for each of `configs`, and calls `on_trial` after each pair of a split
    /// and a learner.
    ///
    /// Each of the `task_count` tasks needs at least two rows.
    pub fn run_experiment(
        &self,
        rows: &[ExperimentRow],
        task_count: usize,
        configs: &[LearnerConfig],
        on_trial: impl Fn() + Sync,
    ) -> Vec<LearnerResult> {
        let evaluate_split = |split_index| {
            let split = TrainTestSplit::sample_randomly(rows, task_count, self, split_index);
            let evaluate_config = |config| {
                let trial = self.run_trial(&split, config);
                on_trial();
                trial
            };
            configs.par_iter().map(evaluate_config).collect::<Vec<SplitResult>>()
        };
        let trials: Vec<Vec<SplitResult>> =
            (0..self.split_count).into_par_iter().map(evaluate_split).collect();
        (0..configs.len())
            .map(|index| {
                summarize_trials(
                    &Vec::from_iter(trials.iter().map(|split_results| &split_results[index])),
                    task_count,
                )
            })
            .collect()
    }

    fn run_trial(&self, split: &TrainTestSplit, config: &LearnerConfig) -> SplitResult {
        let mut trial = SplitResult { errors: Vec::new(), gain_by_r: Vec::new(), weights: None };
        for train_fraction in TRAIN_FRACTIONS {
            let rows = &split.train
                [..((train_fraction * split.train.len() as f64).round() as usize).max(1)];
            let params = if config.is_tuned {
                self.tune_params(split, rows, config.params).params
            } else {
                config.params
            };
            let learner = split.train_learner(rows, params);
            trial.errors.push(split.compute_task_errors(&learner, &split.test));
            if train_fraction < 1.0 {
                continue;
            }
            trial.weights = split.get_task_weights(&learner, params.method);
            if config.is_tuned && params.method.is_pamtl() {
                let single_task_params = LearnerParams::from_method(LearningMethod::PaPerTask);
                let single_task_error = self.tune_params(split, rows, single_task_params).error;
                trial.gain_by_r = R_FRACTIONS
                    .map(|r_fraction| {
                        single_task_error - self.cross_validate(split, rows, params, r_fraction)
                    })
                    .into();
            }
        }
        trial
    }
}

/// Computes the unweighted mean of the tasks' errors, ignoring NaN.
fn compute_macro_average(errors: &[f64]) -> f64 {
    errors.iter().copied().collect::<MeanInterval>().mean
}

fn summarize_trials(trials: &[&SplitResult], task_count: usize) -> LearnerResult {
    let summarize = |get_metric: &dyn Fn(&SplitResult) -> f64| {
        trials.iter().map(|trial| get_metric(trial)).collect::<MeanInterval>()
    };
    let compute_curve = |get_error: &dyn Fn(&[f64]) -> f64| {
        Vec::from_iter(
            (0..TRAIN_FRACTIONS.len())
                .map(|size_index| summarize(&|trial| get_error(&trial.errors[size_index]))),
        )
    };
    // The bias is excluded, so that only feature weights are compared.
    let compute_correlation = |a: usize, b: usize| {
        summarize(&|trial| {
            trial
                .weights
                .as_ref()
                .map_or(f64::NAN, |weights| compute_pearson(&weights[a][1..], &weights[b][1..]))
        })
    };
    let correlated_task_count =
        if trials.iter().any(|trial| trial.weights.is_some()) { task_count } else { 0 };
    LearnerResult {
        overall: compute_curve(&compute_macro_average),
        per_task: (0..task_count).map(|task| compute_curve(&|errors| errors[task])).collect(),
        gain_by_r: (0..trials.first().map_or(0, |trial| trial.gain_by_r.len()))
            .map(|r_index| summarize(&|trial| trial.gain_by_r[r_index]))
            .collect(),
        correlations: (0..correlated_task_count)
            .map(|a| (0..correlated_task_count).map(|b| compute_correlation(a, b)).collect())
            .collect(),
    }
}
