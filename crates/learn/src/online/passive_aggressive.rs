//! Passive-aggressive regression (Crammer et al., 2006): pooled, per task, or multitask (PAMTL).

use std::{borrow::Cow, collections::HashMap};

use borsh::{BorshDeserialize, BorshSerialize};
use editcast_tensor::{add_scaled, vector::dot};
use foldhash::fast::FixedState;

use super::{LearnerParams, OnlineExample, OnlineLearner, interaction::InteractionMatrix};

/// A linear model per task. The bias is the weight of a constant feature.
#[derive(Clone, Debug, BorshSerialize, BorshDeserialize)]
pub struct PassiveAggressive {
    params: LearnerParams,
    task_indices: HashMap<u64, usize, FixedState>,
    /// Per task: the bias, then a weight per feature.
    weights: Vec<Vec<f64>>,
    round_count: u64,
    interaction: Option<InteractionMatrix>,
}

/// Returns `features` with NaN replaced by 0, and their squared norm including the constant
/// feature.
#[inline]
fn impute_missing(features: &[f64]) -> (Cow<'_, [f64]>, f64) {
    let squared_norm = dot(features, features);
    if !squared_norm.is_nan() {
        return (features.into(), 1.0 + squared_norm);
    }
    let features: Vec<f64> = features.iter().map(|&x| if x.is_nan() { 0.0 } else { x }).collect();
    let squared_norm = dot(&features, &features);
    (features.into(), 1.0 + squared_norm)
}

#[inline]
fn predict_linear(weights: &[f64], features: &[f64]) -> f64 {
    weights[0] + dot(&weights[1..], features)
}

#[inline]
fn apply_step(weights: &mut [f64], step_size: f64, features: &[f64]) {
    weights[0] += step_size;
    add_scaled(&mut weights[1..], step_size, features);
}

impl PassiveAggressive {
    /// Creates an untrained learner. `params.method` must be passive-aggressive.
    pub fn new(params: LearnerParams) -> Self {
        let interaction = params.method.is_pamtl().then(|| InteractionMatrix::new(params));
        Self {
            params,
            task_indices: HashMap::default(),
            weights: Vec::new(),
            round_count: 0,
            interaction,
        }
    }

    /// Computes the rows of Ω⁻¹, with tasks in order of first appearance. Returns `None` unless the
    /// method is PAMTL.
    pub fn compute_inverse_omega(&self) -> Option<Vec<Vec<f64>>> {
        self.interaction.as_ref().map(InteractionMatrix::compute_inverse_omega)
    }

    pub(super) fn get_weights(&self, task: u64) -> Option<&[f64]> {
        self.task_indices
            .get(&self.get_task_key(task))
            .map(|&task_index| &self.weights[task_index][..])
    }

    fn get_task_key(&self, task: u64) -> u64 {
        if self.params.method.has_tasks() { task } else { 0 }
    }

    fn is_interaction_active(&self) -> bool {
        self.interaction.is_some() && self.round_count >= self.params.rounds
    }

    /// Returns zeros, as in the paper, or the mean of all tasks' weights once updates of Ω have
    /// started.
    fn compute_initial_weights(&self) -> Vec<f64> {
        let mut initial_weights = vec![0.0; self.weights.first().map_or(1, Vec::len)];
        if self.is_interaction_active() {
            for task_weights in &self.weights {
                add_scaled(&mut initial_weights, 1.0 / self.weights.len() as f64, task_weights);
            }
        }
        initial_weights
    }

    #[inline]
    fn register_task(&mut self, example: OnlineExample) -> usize {
        let key = self.get_task_key(example.task);
        let task_index = self.task_indices.get(&key).copied().unwrap_or_else(|| {
            self.task_indices.insert(key, self.weights.len());
            self.weights.push(self.compute_initial_weights());
            if let Some(interaction) = &mut self.interaction {
                interaction.add_task();
            }
            self.weights.len() - 1
        });
        if self.weights[task_index].len() <= example.features.len() {
            for task_weights in &mut self.weights {
                task_weights.resize(1 + example.features.len(), 0.0);
            }
        }
        task_index
    }
}

impl OnlineLearner for PassiveAggressive {
    fn predict(&self, example: OnlineExample) -> f64 {
        let weights = self
            .get_weights(example.task)
            .map_or_else(|| self.compute_initial_weights().into(), Cow::Borrowed);
        let (features, _) = impute_missing(example.features);
        predict_linear(&weights, &features)
    }

    fn learn(&mut self, example: OnlineExample, label: f64) {
        let task_index = self.register_task(example);
        let (features, squared_norm) = impute_missing(example.features);
        let error = label - predict_linear(&self.weights[task_index], &features);
        let loss = (error.abs() - self.params.epsilon).max(0.0);
        let step_size = (loss / squared_norm).min(self.params.c).copysign(error);
        let is_update_due = self.is_interaction_active();
        self.round_count += 1;
        let Some(interaction) = &mut self.interaction else {
            return apply_step(&mut self.weights[task_index], step_size, &features);
        };
        // The step uses the previous Ω, and the update of Ω the previous weights (Eq. 5 to 7).
        let is_update_due = is_update_due && interaction.observe_round(&self.weights);
        if loss > 0.0 {
            for (weights, coefficient) in
                self.weights.iter_mut().zip(interaction.compute_step_coefficients(task_index))
            {
                apply_step(weights, step_size * coefficient, &features);
            }
        }
        if is_update_due {
            interaction.apply_update();
        }
    }
}
