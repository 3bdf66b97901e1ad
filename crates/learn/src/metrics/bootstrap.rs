//! Bootstrap confidence intervals.

use rand::{RngExt, SeedableRng, rngs::Xoshiro256PlusPlus};
use rayon::prelude::*;

const MAX_RESAMPLES: u64 = 1000;
/// Limits the rows drawn over all resamples. Large samples have narrow intervals and need fewer
/// resamples.
const MAX_SAMPLED_ROWS: u64 = 20_000_000;

/// Returns the result of `evaluate` on each bootstrap resample of `row_count` rows. It receives the
/// number of times that each row was drawn.
pub fn evaluate_resamples<T: Send>(
    row_count: usize,
    seed: u64,
    evaluate: impl Fn(&[f64]) -> T + Sync,
) -> Vec<T> {
    let evaluate_resample = |resample_index| {
        let mut rng = Xoshiro256PlusPlus::seed_from_u64(
            seed.wrapping_mul(MAX_RESAMPLES).wrapping_add(resample_index),
        );
        let mut counts = vec![0.0; row_count];
        for _ in 0..row_count {
            counts[rng.random_range(0..row_count)] += 1.0;
        }
        evaluate(&counts)
    };
    let resample_count = (MAX_SAMPLED_ROWS / row_count.max(1) as u64).clamp(100, MAX_RESAMPLES);
    (0..resample_count).into_par_iter().map(evaluate_resample).collect()
}

/// Computes the 95% percentile interval `(low, high)` of the `values` that are not NaN.
pub fn compute_percentile_interval(values: impl Iterator<Item = f64>) -> (f64, f64) {
    let mut values = Vec::from_iter(values.filter(|value| !value.is_nan()));
    values.sort_by(f64::total_cmp);
    let get_quantile = |fraction: f64| {
        values.get((fraction * values.len() as f64) as usize).copied().unwrap_or(f64::NAN)
    };
    (get_quantile(0.025), get_quantile(0.975))
}

/// Computes the 95% percentile interval `(low, high)` of each of `N` metrics over `row_count` rows.
///
/// `compute_metrics` receives the number of times that each row was drawn. NaN results are ignored.
pub fn compute_bootstrap_intervals<const N: usize>(
    row_count: usize,
    seed: u64,
    compute_metrics: impl Fn(&[f64]) -> [f64; N] + Sync,
) -> [(f64, f64); N] {
    let resampled_metrics = evaluate_resamples(row_count, seed, compute_metrics);
    std::array::from_fn(|metric_index| {
        compute_percentile_interval(resampled_metrics.iter().map(|metrics| metrics[metric_index]))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn proportion_interval_matches_normal_approximation() {
        let [(low, high)] = compute_bootstrap_intervals(400, 1, |counts| {
            [counts[..200].iter().sum::<f64>() / 400.0]
        });
        assert!((low - 0.451).abs() < 0.01, "{low} {high}");
        assert!((high - 0.549).abs() < 0.01, "{low} {high}");
    }
}
