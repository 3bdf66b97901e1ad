//! The effect of each context on a label, adjusted for the other contexts.
//!
//! The posterior of an additive Bayesian model is computed exactly, so collinear contexts get wide
//! credible intervals.

use editcast_tensor::vector::dot;
use faer::{Mat, Side, linalg::solvers::DenseSolveCore};

use crate::Moments;

/// The prior variance of an effect relative to the noise variance: a weakly informative prior.
const PRIOR_VARIANCE: f64 = 1.0;
const Z_95: f64 = 1.96;

/// The posterior of the effects of all contexts.
pub struct AdditiveEffects {
    means: Vec<f64>,
    covariance: Mat<f64>,
    row_counts: Vec<f64>,
    noise_variance: f64,
}

impl AdditiveEffects {
    /// Fits `cells`: groups of rows, each given by the indices of its contexts (below
    /// `context_count`) and the moments of its labels. Returns `None` if the Cholesky factorization
    /// fails.
    pub fn fit(context_count: usize, cells: &[(Vec<usize>, Moments)]) -> Option<Self> {
        // The last index is the global intercept, which has a flat prior.
        let mut system = Mat::from_fn(context_count + 1, context_count + 1, |i, j| {
            f64::from(i == j && i < context_count) / PRIOR_VARIANCE
        });
        let mut label_sums = vec![0.0; context_count + 1];
        let mut row_counts = vec![0.0; context_count + 1];
        for (contexts, labels) in cells {
            for &i in contexts.iter().chain([&context_count]) {
                label_sums[i] += labels.count * labels.mean;
                row_counts[i] += labels.count;
                for &j in contexts.iter().chain([&context_count]) {
                    system[(i, j)] += labels.count;
                }
            }
        }
        let covariance = system.llt(Side::Lower).ok()?.inverse();
        let means: Vec<f64> =
            (0..=context_count).map(|i| dot(covariance.col_as_slice(i), &label_sums)).collect();
        let compute_squared_error = |(contexts, labels): &(Vec<usize>, Moments)| {
            let prediction = means[context_count] + contexts.iter().map(|&i| means[i]).sum::<f64>();
            labels.sum_of_squares + labels.count * (labels.mean - prediction).powi(2)
        };
        let squared_error = cells.iter().map(compute_squared_error).sum::<f64>()
            + dot(&means[..context_count], &means[..context_count]) / PRIOR_VARIANCE;
        let noise_variance = squared_error / (row_counts[context_count] - 1.0).max(1.0);
        Some(Self { means, covariance, row_counts, noise_variance })
    }

    /// Returns the effect of `context` minus the row-weighted mean effect of the other `peers`, and
    /// the half-width of its 95% interval. Returns `None` if either side has no rows.
    pub fn compute_adjusted_effect(&self, context: usize, peers: &[usize]) -> Option<(f64, f64)> {
        let other_peers = peers.iter().filter(|&&peer| peer != context);
        let peer_row_count: f64 = other_peers.clone().map(|&peer| self.row_counts[peer]).sum();
        let has_rows = peer_row_count > 0.0 && self.row_counts[context] > 0.0;
        if !has_rows {
            return None;
        }
        let contrast: Vec<(usize, f64)> = other_peers
            .map(|&peer| (peer, -self.row_counts[peer] / peer_row_count))
            .chain([(context, 1.0)])
            .collect();
        let apply_contrast = |values: &[f64]| {
            contrast.iter().map(|&(index, weight)| weight * values[index]).sum::<f64>()
        };
        let variance: f64 = contrast
            .iter()
            .map(|&(index, weight)| weight * apply_contrast(self.covariance.col_as_slice(index)))
            .sum();
        Some((apply_contrast(&self.means), Z_95 * (variance * self.noise_variance).sqrt()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A cell of `row_count` labels with the given `mean` and a standard deviation of 0.1.
    fn create_cell(contexts: [usize; 2], row_count: f64, mean: f64) -> (Vec<usize>, Moments) {
        (contexts.into(), Moments { count: row_count, mean, sum_of_squares: 0.01 * row_count })
    }

    #[test]
    fn adjusted_effect_removes_engine_confounding() {
        // Translators 0 and 1 are equal, but 1 mostly edits engine 3, whose labels are 0.2 higher.
        let cells = [
            create_cell([0, 2], 900.0, 0.2),
            create_cell([0, 3], 100.0, 0.4),
            create_cell([1, 2], 100.0, 0.2),
            create_cell([1, 3], 900.0, 0.4),
        ];
        let effects = AdditiveEffects::fit(4, &cells).unwrap();
        let (translator_effect, margin) = effects.compute_adjusted_effect(1, &[0, 1]).unwrap();
        let (engine_effect, _) = effects.compute_adjusted_effect(3, &[2, 3]).unwrap();
        assert!(translator_effect.abs() < 0.002);
        assert!((engine_effect - 0.2).abs() < 0.002);
        // Least squares gives 1.96 × 0.1 / √180.
        assert!((margin - 0.0146).abs() < 0.0005, "{margin}");
    }

    #[test]
    fn collinear_contexts_have_wide_intervals() {
        let effects = AdditiveEffects::fit(
            4,
            &[create_cell([0, 2], 1000.0, 0.2), create_cell([1, 3], 1000.0, 0.4)],
        )
        .unwrap();
        let (effect, margin) = effects.compute_adjusted_effect(1, &[0, 1]).unwrap();
        assert!(margin > effect);
    }
}
