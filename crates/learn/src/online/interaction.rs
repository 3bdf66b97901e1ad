//! PAMTL's task interaction matrix Ω.
//!
//! It is stored as the eigendecomposition of Ω⁻¹. Every form of the update then has the same three
//! steps: transform the eigenvalues, add η WᵀW and diagonalize, and invert the transform.

use borsh::{BorshDeserialize, BorshSerialize};
use editcast_tensor::{add_scaled, vector::dot};

use super::{LearnerParams, LearningMethod, PamtlForm, eigen};

/// The maximum task count of PAMTL. An update of Ω takes time cubic in the task count.
pub const MAX_PAMTL_TASKS: usize = 256;
/// Up to this task count, Ω is updated in every round. Above it, several rounds share one update.
const MAX_UNBATCHED_TASKS: usize = 8;
/// The minimum eigenvalue of the stable Ω⁻¹, whose mean eigenvalue is 1. It lets tasks keep
/// differing.
const MIN_STABLE_EIGENVALUE: f64 = 0.25;
/// The eigenvalues of the other forms diverge, and are clamped between this value and its
/// reciprocal.
const MAX_EIGENVALUE: f64 = 1e12;

#[derive(Clone, Debug, BorshSerialize, BorshDeserialize)]
pub(super) struct InteractionMatrix {
    params: LearnerParams,
    eigenvalues: Vec<f64>,
    /// In column-major order.
    eigenvectors: Vec<f64>,
    /// The matrix that the next update diagonalizes, in the basis of the eigenvectors.
    pending_matrix: Vec<f64>,
    pending_round_count: usize,
    has_updated: bool,
    #[borsh(skip)]
    rotated_weights: Vec<f64>,
}

impl InteractionMatrix {
    pub fn new(params: LearnerParams) -> Self {
        Self {
            params,
            eigenvalues: Vec::new(),
            eigenvectors: Vec::new(),
            pending_matrix: Vec::new(),
            pending_round_count: 0,
            has_updated: false,
            rotated_weights: Vec::new(),
        }
    }

    /// Adds a task that is independent of the others and has their mean eigenvalue.
    pub fn add_task(&mut self) {
        let previous_count = self.eigenvalues.len();
        let extend_vector = |index: usize| {
            self.eigenvectors[index * previous_count..][..previous_count]
                .iter()
                .copied()
                .chain([0.0])
        };
        self.eigenvectors = (0..previous_count)
            .flat_map(extend_vector)
            .chain(std::iter::repeat_n(0.0, previous_count))
            .chain([1.0])
            .collect();
        self.eigenvalues.push(self.eigenvalues.iter().sum::<f64>() / previous_count.max(1) as f64);
        if !self.has_updated {
            // The paper initializes Ω = I / K.
            self.eigenvalues.fill(if self.params.form == PamtlForm::Stable {
                1.0
            } else {
                (previous_count + 1) as f64
            });
        }
    }

    fn compute_entry(&self, row: usize, column: usize, is_inverted: bool) -> f64 {
        let compute_term = |(vector, &value): (&[f64], &f64)| {
            vector[row] * vector[column] * if is_inverted { 1.0 / value } else { value }
        };
        self.eigenvectors
            .chunks_exact(self.eigenvalues.len())
            .zip(&self.eigenvalues)
            .map(compute_term)
            .sum()
    }

    pub fn compute_inverse_omega(&self) -> Vec<Vec<f64>> {
        let tasks = 0..self.eigenvalues.len();
        tasks
            .clone()
            .map(|row| tasks.clone().map(|column| self.compute_entry(row, column, false)).collect())
            .collect()
    }

    /// Computes, for each task, the multiplier of an update that a row of `task` causes.
    pub fn compute_step_coefficients(&self, task: usize) -> impl Iterator<Item = f64> {
        (0..self.eigenvalues.len()).map(move |other_task| {
            self.compute_entry(other_task, task, self.params.form == PamtlForm::Authors)
        })
    }

    /// Counts a round with the given task `weights`. Returns whether [`Self::apply_update`] is due.
    pub fn observe_round(&mut self, weights: &[Vec<f64>]) -> bool {
        let task_count = weights.len();
        let weight_count = weights[0].len();
        self.pending_round_count += 1;
        if self.pending_round_count
            < (task_count * task_count).div_ceil(MAX_UNBATCHED_TASKS * MAX_UNBATCHED_TASKS)
        {
            return false;
        }
        let rate = self.params.eta * std::mem::take(&mut self.pending_round_count) as f64;
        self.rotated_weights.clear();
        self.rotated_weights.resize(task_count * weight_count, 0.0);
        for (rotated_row, vector) in self
            .rotated_weights
            .chunks_exact_mut(weight_count)
            .zip(self.eigenvectors.chunks_exact(task_count))
        {
            for (&coefficient, task_weights) in vector.iter().zip(weights) {
                add_scaled(rotated_row, coefficient, task_weights);
            }
        }
        self.pending_matrix.resize(task_count * task_count, 0.0);
        for (row, row_vector) in self.rotated_weights.chunks_exact(weight_count).enumerate() {
            for (column, column_vector) in
                self.rotated_weights.chunks_exact(weight_count).enumerate().take(row + 1)
            {
                let product = (rate * dot(row_vector, column_vector)).clamp(-1e100, 1e100);
                self.pending_matrix[row * task_count + column] = product;
                self.pending_matrix[column * task_count + row] = product;
            }
            self.pending_matrix[row * task_count + row] +=
                match (self.params.method, self.params.form) {
                    (LearningMethod::PamtlVn, _) => self.eigenvalues[row].ln(),
                    (_, PamtlForm::Printed) => self.eigenvalues[row].recip(),
                    _ => self.eigenvalues[row],
                };
        }
        true
    }

    pub fn apply_update(&mut self) {
        self.has_updated = true;
        eigen::diagonalize(&mut self.pending_matrix, &mut self.eigenvectors, &mut self.eigenvalues);
        let is_stable = self.params.form == PamtlForm::Stable;
        if self.params.method == LearningMethod::PamtlVn {
            // The stable form is rescaled below, so subtracting the maximum only prevents overflow.
            let shift = if is_stable {
                self.eigenvalues.iter().copied().fold(f64::MIN, f64::max)
            } else {
                0.0
            };
            for value in &mut self.eigenvalues {
                *value = (*value - shift).exp();
            }
        }
        let scale = self.eigenvalues.len() as f64 / self.eigenvalues.iter().sum::<f64>();
        for value in &mut self.eigenvalues {
            *value = if is_stable {
                (*value * scale).max(MIN_STABLE_EIGENVALUE)
            } else {
                value.clamp(1.0 / MAX_EIGENVALUE, MAX_EIGENVALUE)
            };
        }
    }
}
