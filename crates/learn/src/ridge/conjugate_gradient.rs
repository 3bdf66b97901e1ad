//! The conjugate gradient method, for a positive definite matrix given as a matrix-vector product.

use editcast_tensor::{add_scaled, vector::dot};

/// Solves `multiply(x) = rhs` for `x`. Stops when the residual norm is at most `tolerance` times
/// the norm of `rhs`, or after `max_iterations`.
pub(crate) fn solve_conjugate_gradient(
    multiply: impl Fn(&[f64]) -> Vec<f64>,
    rhs: Vec<f64>,
    tolerance: f64,
    max_iterations: usize,
) -> Vec<f64> {
    let stop_squared_norm = tolerance * tolerance * dot(&rhs, &rhs);
    let mut solution = vec![0.0; rhs.len()];
    let mut direction = rhs.clone();
    let mut residual = rhs;
    for _ in 0..max_iterations {
        let squared_norm = dot(&residual, &residual);
        if squared_norm <= stop_squared_norm {
            break;
        }
        let product = multiply(&direction);
        let step = squared_norm / dot(&direction, &product);
        add_scaled(&mut solution, step, &direction);
        add_scaled(&mut residual, -step, &product);
        let beta = dot(&residual, &residual) / squared_norm;
        for (component, residual) in direction.iter_mut().zip(&residual) {
            *component = residual + beta * *component;
        }
    }
    solution
}
