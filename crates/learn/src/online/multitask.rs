//! The default learner: a robust linear mixed-effects model that corrects a base prediction.

use borsh::{BorshDeserialize, BorshSerialize};
use editcast_tensor::{add_scaled, vector::dot};

use super::{
    ContextMembership, OnlineExample, OnlineLearner,
    group_effects::{GroupEffects, KalmanUpdate},
    inactive_tasks::{InactiveTaskOffsets, shrink_offset},
    warm_up::WarmUpBuffer,
};
use crate::BayesianRidge;

/// The ratio of standard deviation to mean absolute deviation for a normal distribution.
const STD_DEV_PER_MAE: f64 = 1.25;
/// The time constant, in rows, of the exponential forgetting of the fixed effects.
const FORGETTING_ROW_COUNT: f64 = 8000.0;
/// Without a base prediction, features and contexts explain more variance, so their priors are
/// wider.
const PRIOR_VARIANCE_SCALE_WITHOUT_BASE: f64 = 2.5;
/// The threshold of Huber's loss, in standard deviations.
const HUBER_Z_SCORE: f64 = 1.25;
/// Drift detection clips each error to this many standard deviations.
const MAX_DRIFT_Z_SCORE: f64 = 2.0;
/// The fixed effects are trained on residuals clipped to this many standard deviations.
const MAX_TARGET_Z_SCORE: f64 = 50.0;
/// A residual or feature beyond this many standard deviations is an outlier.
const OUTLIER_Z_SCORE: f64 = 4.0;
/// After this many consecutive outliers despite level shifts, the noise variance is assumed to have
/// changed.
const MAX_CONSECUTIVE_OUTLIERS: u32 = 7;

/// Multitask regression that needs no tuning and no scaling of features or labels.
#[derive(Clone, Debug, Default, BorshSerialize, BorshDeserialize)]
pub struct MultitaskLearner {
    model: MixedEffectsModel,
    warm_up: WarmUpBuffer,
}

#[derive(Clone, Debug, BorshSerialize, BorshDeserialize)]
struct MixedEffectsModel {
    /// The base prediction of rows that have none.
    default_base: f64,
    /// An exponential moving average of the absolute error.
    mean_absolute_error: f64,
    consecutive_outlier_count: u32,
    row_count: u64,
    unsolved_row_count: u64,
    fixed_effects: BayesianRidge,
    group_effects: GroupEffects,
    inactive_task_offsets: InactiveTaskOffsets,
}

/// The predictive variance of a residual.
#[derive(Clone, Copy)]
struct ResidualVariance {
    /// In units of `noise_variance`.
    relative_variance: f64,
    noise_variance: f64,
}

impl ResidualVariance {
    fn std_dev(self) -> f64 {
        (self.noise_variance * self.relative_variance).sqrt()
    }

    /// Clips `residual` to `max_z_score` standard deviations.
    fn clip_residual(self, residual: f64, max_z_score: f64) -> f64 {
        let std_dev = self.std_dev();
        let limit = if std_dev > 0.0 { max_z_score * std_dev } else { f64::INFINITY };
        residual.clamp(-limit, limit)
    }
}

/// A prediction with its decomposition.
struct MixedEffectsPrediction {
    value: f64,
    /// The correction for an inactive task, which `value` includes.
    offset: f64,
    terms: PredictionTerms,
}
/// The learned terms of a prediction.
struct PredictionTerms {
    fixed_effect: f64,
    group_effect: f64,
    group_inputs: Vec<f64>,
}

fn compute_terms(
    fixed_effects: &BayesianRidge,
    group_effects: &GroupEffects,
    features: &[f64],
    contexts: &[ContextMembership],
) -> PredictionTerms {
    let solution = fixed_effects.solution();
    let mut inputs = Vec::with_capacity(1 + features.len());
    inputs.push(1.0);
    inputs.extend(solution.standardize_features(features));
    let fixed_effect = solution.intercept + dot(&solution.weights, &inputs[1..]);
    for input in &mut inputs {
        *input = input.clamp(-OUTLIER_Z_SCORE, OUTLIER_Z_SCORE);
    }
    PredictionTerms {
        fixed_effect,
        group_effect: group_effects.predict(contexts, &inputs),
        group_inputs: inputs,
    }
}

/// Sums the learned terms for `features`, the mean feature vector of the task of `example`.
fn predict_task_mean(
    fixed_effects: &BayesianRidge,
    group_effects: &GroupEffects,
    example: OnlineExample,
    features: &[f64],
) -> f64 {
    let terms =
        compute_terms(fixed_effects, group_effects, features, &example.get_slope_contexts());
    terms.fixed_effect + terms.group_effect
}

impl Default for MixedEffectsModel {
    fn default() -> Self {
        Self::new(0.0, 0.0, true)
    }
}

impl MixedEffectsModel {
    fn new(default_base: f64, mean_absolute_error: f64, has_base: bool) -> Self {
        let prior_variance_scale = if has_base { 1.0 } else { PRIOR_VARIANCE_SCALE_WITHOUT_BASE };
        let fixed_effects = BayesianRidge::new(prior_variance_scale);
        let group_effects = GroupEffects::new(prior_variance_scale);
        Self {
            default_base,
            mean_absolute_error,
            consecutive_outlier_count: 0,
            row_count: 0,
            unsolved_row_count: 0,
            fixed_effects,
            group_effects,
            inactive_task_offsets: InactiveTaskOffsets::default(),
        }
    }

    fn predict_with_terms(&self, example: OnlineExample) -> MixedEffectsPrediction {
        let terms = compute_terms(
            &self.fixed_effects,
            &self.group_effects,
            example.features,
            example.contexts,
        );
        let offset = self.inactive_task_offsets.compute_offset(
            example.compute_context_key(),
            self.row_count,
            |mean_features| {
                predict_task_mean(&self.fixed_effects, &self.group_effects, example, mean_features)
            },
        );
        let base = example.base.unwrap_or(self.default_base);
        let value = base + terms.fixed_effect + terms.group_effect + offset;
        MixedEffectsPrediction { value, offset, terms }
    }

    fn learn(&mut self, example: OnlineExample, label: f64) {
        let MixedEffectsPrediction { value: prediction, offset: previous_offset, terms } =
            self.predict_with_terms(example);
        let group_variance =
            1.0 + self.group_effects.compute_variance(example.contexts, &terms.group_inputs);
        let variance = ResidualVariance {
            relative_variance: group_variance + self.fixed_effects.compute_relative_variance(),
            noise_variance: (STD_DEV_PER_MAE * self.mean_absolute_error).powi(2),
        };
        let offset = shrink_offset(previous_offset, label - prediction, variance.std_dev());
        let residual = label - (prediction - previous_offset + offset);
        let error = self.update_group_effects(example, &terms.group_inputs, residual, variance);
        let clipped_residual = variance.clip_residual(residual, MAX_TARGET_Z_SCORE);
        let weight = if clipped_residual == 0.0 { 1.0 } else { error / clipped_residual };
        self.fixed_effects.add_row(
            example.features,
            terms.fixed_effect + clipped_residual,
            weight / group_variance,
        );
        self.row_count += 1;
        self.unsolved_row_count += 1;
        let rate = if self.consecutive_outlier_count >= MAX_CONSECUTIVE_OUTLIERS {
            0.2
        } else {
            (1.0 / (self.row_count + 8) as f64).max(0.01)
        };
        self.mean_absolute_error += rate
            * (variance.clip_residual(residual, OUTLIER_Z_SCORE).abs() - self.mean_absolute_error);
        // Solving costs as much as adding many rows, so the interval grows with `row_count`.
        if self.unsolved_row_count
            > (self.row_count / 32).min(32.max(2 * example.features.len() as u64))
        {
            self.solve_fixed_effects();
        }
        let Self { fixed_effects, group_effects, inactive_task_offsets, row_count, .. } = self;
        inactive_task_offsets.update_task(
            example.compute_context_key(),
            *row_count,
            example.features,
            offset,
            |mean_features| predict_task_mean(fixed_effects, group_effects, example, mean_features),
        );
    }

    /// Updates the random effects with `residual`. Returns the Huber-clipped error that was
    /// applied.
    fn update_group_effects(
        &mut self,
        example: OnlineExample,
        inputs: &[f64],
        residual: f64,
        variance: ResidualVariance,
    ) -> f64 {
        let error = variance.clip_residual(residual, HUBER_Z_SCORE);
        let std_dev = variance.std_dev();
        let z_score = if std_dev > 0.0 {
            variance.clip_residual(residual, MAX_DRIFT_Z_SCORE) / std_dev
        } else {
            0.0
        };
        let ResidualVariance { relative_variance, noise_variance } = variance;
        self.group_effects.apply_update(
            example.contexts,
            inputs,
            KalmanUpdate { error, variance: relative_variance, noise_variance, z_score },
        );
        let is_outlier = variance.clip_residual(residual, OUTLIER_Z_SCORE) != residual;
        self.group_effects
            .detect_level_shift(example.contexts, if is_outlier { residual } else { 0.0 });
        self.consecutive_outlier_count =
            if is_outlier { self.consecutive_outlier_count + 1 } else { 0 };
        error
    }

    fn solve_fixed_effects(&mut self) {
        self.fixed_effects.apply_forgetting_factor(
            (-(std::mem::take(&mut self.unsolved_row_count) as f64) / FORGETTING_ROW_COUNT).exp(),
        );
        self.fixed_effects.solve_weights();
    }
}

impl MultitaskLearner {
    /// Returns the intercept and the weights of the standardized features in `context`.
    pub(super) fn get_weights(&self, context: u64) -> Option<Vec<f64>> {
        let solution = self.model.fixed_effects.solution();
        let mut weights = [&[solution.intercept], &solution.weights[..]].concat();
        add_scaled(&mut weights, 1.0, self.model.group_effects.get_weights(context)?);
        Some(weights)
    }

    fn refit_warm_up(&mut self) {
        let (default_base, mean_absolute_error) = self.warm_up.compute_median_and_error();
        self.model =
            MixedEffectsModel::new(default_base, mean_absolute_error, self.warm_up.has_base());
        self.warm_up.replay_rows(|example, label| self.model.learn(example, label));
    }
}

impl OnlineLearner for MultitaskLearner {
    fn predict(&self, example: OnlineExample) -> f64 {
        self.model.predict_with_terms(example).value
    }

    fn learn(&mut self, example: OnlineExample, label: f64) {
        if self.warm_up.try_push(example, label) {
            self.refit_warm_up();
        } else {
            self.model.learn(example, label);
        }
    }
}
