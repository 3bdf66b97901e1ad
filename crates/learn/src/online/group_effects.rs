//! Random effects: what each context adds to the fixed-effects prediction.
//!
//! Each context has a Kalman filter with a diagonal covariance, so the cost of a row is independent
//! of the total number of contexts. Variances are relative to the noise variance, which makes them
//! invariant to the label's scale.

use std::collections::HashMap;

use borsh::{BorshDeserialize, BorshSerialize};
use editcast_tensor::{dispatch_simd, vector::dot};
use foldhash::fast::FixedState;

use super::ContextMembership;

/// The context of every row. It absorbs drift that no other context explains.
const GLOBAL_CONTEXT: ContextMembership =
    ContextMembership { context: 0, has_random_slopes: true, strength: 1.0 };
/// The prior variance of the intercept of a context with random slopes.
const INTERCEPT_VARIANCE: f64 = 0.12;
/// The total prior variance of its slopes.
const SLOPE_VARIANCE: f64 = 0.02;
/// A context's prior slope variance is re-estimated at this interval, in rows.
const PRIOR_UPDATE_INTERVAL: u64 = 4;
/// The degrees of freedom with which that estimate is shrunk toward its initial value.
const HYPERPRIOR_WEIGHT: f64 = 3.0;
/// The prior variance of the intercept of an intercept-only context.
const OFFSET_VARIANCE: f32 = 0.06;
/// Added to an intercept's variance with each row, so that it keeps adapting.
const PROCESS_NOISE: f64 = 5e-6;
/// The smoothing rate of the exponential moving average of a context's errors.
const DRIFT_SMOOTHING_RATE: f64 = 0.05;
/// Drift is detected when the z-score of that average exceeds this value.
const DRIFT_Z_SCORE: f64 = 3.5;
/// Added to an intercept's variance when drift or a level shift is detected.
const DRIFT_VARIANCE: f64 = 0.3;

/// This many consecutive outliers of the same sign are treated as a level shift.
const LEVEL_SHIFT_ROW_COUNT: u8 = 3;

/// Consecutive outlier residuals of the same sign.
#[derive(Clone, Copy, Debug, Default, BorshSerialize, BorshDeserialize)]
struct OutlierRun {
    length: u8,
    /// The residual with the smallest magnitude.
    min_residual: f64,
}
/// The effect of a context with random slopes: an intercept, then a weight per standardized
/// feature.
#[derive(Clone, Debug, Default, BorshSerialize, BorshDeserialize)]
struct RandomSlopes {
    weights: Vec<f64>,
    variances: Vec<f64>,
    /// The current prior variance of each slope.
    prior_variance: f64,
    initial_prior_variance: f64,
    row_count: u64,
    /// The exponential moving average of the errors' z-scores.
    recent_error: f64,
    /// The variance of `recent_error` in the absence of drift.
    recent_variance: f64,
    outlier_run: OutlierRun,
}

/// The effect of an intercept-only context. It uses `f32`, since there may be millions.
#[derive(Clone, Copy, Debug, BorshSerialize, BorshDeserialize)]
struct RandomIntercept {
    value: f32,
    variance: f32,
}

#[derive(Clone, Debug, BorshSerialize, BorshDeserialize)]
pub(super) struct GroupEffects {
    /// The multiplier of the default prior variances of contexts with random slopes.
    prior_variance_scale: f64,
    slopes: HashMap<u64, RandomSlopes, FixedState>,
    intercepts: HashMap<u64, RandomIntercept, FixedState>,
}

/// The inputs of the Kalman update for one row.
#[derive(Clone, Copy)]
pub(super) struct KalmanUpdate {
    pub error: f64,
    /// The variance of the prediction error, relative to `noise_variance`.
    pub variance: f64,
    /// The noise variance, in squared label units.
    pub noise_variance: f64,
    /// The error in standard deviations.
    pub z_score: f64,
}

fn iter_slope_contexts(contexts: &[ContextMembership]) -> impl Iterator<Item = &ContextMembership> {
    contexts.iter().filter(|membership| membership.has_random_slopes).chain([&GLOBAL_CONTEXT])
}

fn iter_intercept_contexts(
    contexts: &[ContextMembership],
) -> impl Iterator<Item = &ContextMembership> {
    contexts.iter().filter(|membership| !membership.has_random_slopes)
}

impl RandomSlopes {
    /// Grows the weights to `input_count`, and initializes the new ones from the prior.
    fn add_inputs(&mut self, context: u64, input_count: usize, prior_variance_scale: f64) {
        if context == GLOBAL_CONTEXT.context {
            self.variances.resize(1, 0.0);
        } else if self.variances.len() < input_count {
            self.variances
                .resize(self.variances.len().max(1), prior_variance_scale * INTERCEPT_VARIANCE);
            self.initial_prior_variance =
                prior_variance_scale * SLOPE_VARIANCE / (input_count as f64).max(10.0);
            // The first row has only the constant input, since no feature has a scale yet.
            if self.variances.len() == 1 {
                self.prior_variance = self.initial_prior_variance;
            }
            self.variances.resize(input_count, self.prior_variance);
        }
        self.weights.resize(self.variances.len(), 0.0);
    }

    fn apply_update(
        &mut self,
        inputs: &[f64],
        strength: f64,
        KalmanUpdate { error, variance, z_score, noise_variance }: KalmanUpdate,
    ) {
        let precision = variance.recip();
        dispatch_simd(
            #[inline(always)]
            || {
                for ((weight, weight_variance), input) in
                    self.weights.iter_mut().zip(&mut self.variances).zip(inputs)
                {
                    let covariance = *weight_variance * input * strength;
                    *weight += covariance * precision * error;
                    *weight_variance -= covariance * covariance * precision;
                }
            },
        );
        self.variances[0] += PROCESS_NOISE;
        self.row_count += 1;
        if self.row_count.is_multiple_of(PRIOR_UPDATE_INTERVAL) && noise_variance > 0.0 {
            self.update_prior(noise_variance);
        }
        self.recent_error += DRIFT_SMOOTHING_RATE * (z_score - self.recent_error);
        self.recent_variance = (1.0 - DRIFT_SMOOTHING_RATE).powi(2) * self.recent_variance
            + DRIFT_SMOOTHING_RATE.powi(2);
    }

    /// Re-estimates the prior slope variance from the learned slopes (empirical Bayes), so that a
    /// context whose slopes differ from the fixed effects is shrunk less.
    fn update_prior(&mut self, noise_variance: f64) {
        let initial_variance = self.initial_prior_variance;
        let effective_dof: f64 =
            self.variances[1..].iter().map(|variance| 1.0 - variance / self.prior_variance).sum();
        let squared_weight_sum = dot(&self.weights[1..], &self.weights[1..]) / noise_variance;
        let prior_variance = ((squared_weight_sum + HYPERPRIOR_WEIGHT * initial_variance)
            / (effective_dof + HYPERPRIOR_WEIGHT))
            .clamp(initial_variance / 5.0, 1.0);
        for (weight, variance) in self.weights.iter_mut().zip(&mut self.variances).skip(1) {
            let data_precision = (variance.recip() - self.prior_variance.recip()).max(0.0);
            let updated_variance = (data_precision + prior_variance.recip()).recip();
            *weight = *weight * updated_variance / *variance;
            *variance = updated_variance;
        }
        self.prior_variance = prior_variance;
    }

    /// Computes the absolute z-score of `recent_error`.
    fn compute_drift_z_score(&self) -> f64 {
        self.recent_error.abs() / self.recent_variance.max(f64::MIN_POSITIVE).sqrt()
    }
}

impl GroupEffects {
    pub fn new(prior_variance_scale: f64) -> Self {
        Self { prior_variance_scale, slopes: HashMap::default(), intercepts: HashMap::default() }
    }

    pub fn get_weights(&self, context: u64) -> Option<&[f64]> {
        self.slopes.get(&context).map(|slopes| &slopes.weights[..])
    }

    /// Sums the effects of `contexts`. `inputs` is a constant 1, then the standardized features.
    pub fn predict(&self, contexts: &[ContextMembership], inputs: &[f64]) -> f64 {
        let predict_slopes = |membership: &ContextMembership| {
            Some(membership.strength * dot(&self.slopes.get(&membership.context)?.weights, inputs))
        };
        let predict_intercept = |membership: &ContextMembership| {
            Some(membership.strength * f64::from(self.intercepts.get(&membership.context)?.value))
        };
        iter_slope_contexts(contexts)
            .filter_map(predict_slopes)
            .chain(iter_intercept_contexts(contexts).filter_map(predict_intercept))
            .sum()
    }

    /// Computes the variance of [`Self::predict`], and creates the effects of new contexts.
    pub fn compute_variance(&mut self, contexts: &[ContextMembership], inputs: &[f64]) -> f64 {
        let squared_inputs: Vec<f64> = inputs.iter().map(|input| input * input).collect();
        let mut variance = 0.0;
        for membership in iter_slope_contexts(contexts) {
            let slopes = self.slopes.entry(membership.context).or_default();
            slopes.add_inputs(membership.context, inputs.len(), self.prior_variance_scale);
            variance += membership.strength.powi(2) * dot(&slopes.variances, &squared_inputs);
        }
        for membership in iter_intercept_contexts(contexts) {
            let initial_intercept = RandomIntercept { value: 0.0, variance: OFFSET_VARIANCE };
            variance += membership.strength.powi(2)
                * f64::from(
                    self.intercepts.entry(membership.context).or_insert(initial_intercept).variance,
                );
        }
        variance
    }

    /// Distributes `update.error` over the effects of `contexts`, in proportion to their variances.
    pub fn apply_update(
        &mut self,
        contexts: &[ContextMembership],
        inputs: &[f64],
        update: KalmanUpdate,
    ) {
        for membership in iter_slope_contexts(contexts) {
            self.slopes
                .entry(membership.context)
                .and_modify(|slopes| slopes.apply_update(inputs, membership.strength, update));
        }
        self.detect_drift(contexts);
        for membership in iter_intercept_contexts(contexts) {
            self.intercepts.entry(membership.context).and_modify(|intercept| {
                let covariance = f64::from(intercept.variance) * membership.strength;
                let value =
                    f64::from(intercept.value) + covariance / update.variance * update.error;
                intercept.value = value.clamp(f32::MIN.into(), f32::MAX.into()) as f32;
                intercept.variance -= (covariance * covariance / update.variance) as f32;
            });
        }
    }

    /// Tracks runs of outliers; `outlier_residual` is 0 if the row is not one. After
    /// [`LEVEL_SHIFT_ROW_COUNT`] outliers, shifts the most uncertain intercept among the contexts
    /// with such a run. Huber's loss alone would adapt too slowly.
    pub fn detect_level_shift(&mut self, contexts: &[ContextMembership], outlier_residual: f64) {
        let mut candidate: Option<(&ContextMembership, f64)> = None;
        for membership in iter_slope_contexts(contexts) {
            let Some(slopes) = self.slopes.get_mut(&membership.context) else { continue };
            let OutlierRun { length, min_residual } = slopes.outlier_run;
            slopes.outlier_run = if outlier_residual * min_residual > 0.0 {
                OutlierRun {
                    length: length + 1,
                    min_residual: outlier_residual
                        .abs()
                        .min(min_residual.abs())
                        .copysign(min_residual),
                }
            } else {
                OutlierRun { length: 1, min_residual: outlier_residual }
            };
            if slopes.outlier_run.length >= LEVEL_SHIFT_ROW_COUNT
                && candidate.is_none_or(|(_, variance)| slopes.variances[0] > variance)
            {
                candidate = Some((membership, slopes.variances[0]));
            }
        }
        let Some((shifted_context, _)) = candidate else { return };
        for membership in iter_slope_contexts(contexts) {
            self.slopes.entry(membership.context).and_modify(|slopes| {
                let min_residual = std::mem::take(&mut slopes.outlier_run).min_residual;
                if membership.context == shifted_context.context {
                    slopes.weights[0] += min_residual;
                    slopes.variances[0] += DRIFT_VARIANCE;
                }
            });
        }
    }

    /// Raises the variance of the most uncertain intercept among the drifting contexts. Only one is
    /// raised, so that a new translator's effect is not attributed to the engine or the global
    /// context.
    fn detect_drift(&mut self, contexts: &[ContextMembership]) {
        let candidates = iter_slope_contexts(contexts).filter_map(|membership| {
            Some((membership.context, self.slopes.get(&membership.context)?))
        });
        let candidates =
            candidates.filter(|(_, slopes)| slopes.compute_drift_z_score() > DRIFT_Z_SCORE);
        let Some((drifted_context, _)) =
            candidates.max_by(|(_, a), (_, b)| a.variances[0].total_cmp(&b.variances[0]))
        else {
            return;
        };
        for membership in iter_slope_contexts(contexts) {
            self.slopes.entry(membership.context).and_modify(|slopes| {
                slopes.variances[0] +=
                    if membership.context == drifted_context { DRIFT_VARIANCE } else { 0.0 };
                slopes.recent_error = 0.0;
                slopes.recent_variance = 0.0;
            });
        }
    }
}
