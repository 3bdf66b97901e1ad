//! ε-insensitive support vector regression by sequential minimal optimization (SMO).
//!
//! It minimizes ½ wᵀKw − yᵀw + ε|w|₁ subject to Σw = 0 and |w| ≤ C. Each step moves weight between
//! two rows, chosen by the second-order working set selection of Fan, Chen and Lin (2005).

use editcast_tensor::{dispatch_simd, simd::argmax};

use crate::ridge::kernel::{KernelExpansion, RbfKernel};

/// The solver stops when no pair of rows violates the KKT conditions by more than this value.
const TOLERANCE: f32 = 1e-3;
const MAX_ITERATIONS_PER_ROW: usize = 100;

/// Returns the penalty's subgradients `[up, down]`, for increasing and for decreasing `weight`. A
/// subgradient is infinite if the bound `cost` forbids the move.
#[inline(always)]
fn compute_penalty_subgradients(weight: f32, cost: f32, epsilon: f32) -> [f32; 2] {
    let compute_subgradient = |weight: f32| match weight {
        _ if weight >= cost => f32::INFINITY,
        0.0.. => epsilon,
        _ => -epsilon,
    };
    [compute_subgradient(weight), -compute_subgradient(-weight)]
}

/// Returns the next breakpoint of the penalty above `weight`.
#[inline(always)]
fn find_next_breakpoint(weight: f32, cost: f32) -> f32 {
    if weight < 0.0 { 0.0 } else { cost }
}

pub(super) fn fit(kernel: &RbfKernel, labels: &[f32], cost: f32, epsilon: f32) -> KernelExpansion {
    let row_count = labels.len();
    let mut weights = vec![0.0; row_count];
    let mut scores = vec![0.0; row_count];
    let mut gradients = Vec::from_iter(labels.iter().map(|label| -label));
    let [mut up_subgradients, mut down_subgradients] =
        compute_penalty_subgradients(0.0, cost, epsilon)
            .map(|subgradient| vec![subgradient; row_count]);
    let mut intercept = 0.0;
    dispatch_simd(
        #[inline(always)]
        || {
            for _ in 0..MAX_ITERATIONS_PER_ROW * row_count {
                for ((score, gradient), subgradient) in
                    scores.iter_mut().zip(&gradients).zip(&up_subgradients)
                {
                    *score = -(gradient + subgradient);
                }
                let up_index = argmax(&scores);
                let min_gradient = -scores[up_index];
                let up_kernel_row = kernel.train_matrix.row(up_index);
                let compute_curvature = |kernel_value: f32| (2.0 - 2.0 * kernel_value).max(1e-6);
                for (((score, gradient), subgradient), &kernel_value) in
                    scores.iter_mut().zip(&gradients).zip(&down_subgradients).zip(up_kernel_row)
                {
                    let violation = gradient + subgradient - min_gradient;
                    *score = if violation > TOLERANCE {
                        violation * violation / compute_curvature(kernel_value)
                    } else {
                        0.0
                    };
                }
                let down_index = argmax(&scores);
                if scores[down_index] == 0.0 {
                    let down_gradients = gradients
                        .iter()
                        .zip(&down_subgradients)
                        .map(|(gradient, subgradient)| gradient + subgradient);
                    intercept = -(min_gradient + down_gradients.fold(f32::MIN, f32::max)) / 2.0;
                    break;
                }
                intercept = -min_gradient;
                let up_breakpoint = find_next_breakpoint(weights[up_index], cost);
                let down_breakpoint = -find_next_breakpoint(-weights[down_index], cost);
                let max_up_step = up_breakpoint - weights[up_index];
                let max_down_step = weights[down_index] - down_breakpoint;
                let newton_step = (gradients[down_index] + down_subgradients[down_index]
                    - min_gradient)
                    / compute_curvature(up_kernel_row[down_index]);
                let step = newton_step.min(max_up_step).min(max_down_step);
                for (row, delta, max_step, breakpoint) in [
                    (up_index, step, max_up_step, up_breakpoint),
                    (down_index, -step, max_down_step, down_breakpoint),
                ] {
                    weights[row] = if step == max_step { breakpoint } else { weights[row] + delta };
                    [up_subgradients[row], down_subgradients[row]] =
                        compute_penalty_subgradients(weights[row], cost, epsilon);
                }
                let down_kernel_row = kernel.train_matrix.row(down_index);
                for ((gradient, up_value), down_value) in
                    gradients.iter_mut().zip(up_kernel_row).zip(down_kernel_row)
                {
                    *gradient += step * (up_value - down_value);
                }
            }
        },
    );
    kernel.create_expansion(if intercept.abs() < 1e30 { intercept } else { 0.0 }, weights)
}
