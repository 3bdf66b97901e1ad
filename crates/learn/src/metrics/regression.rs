//! Regression metrics, including the relative errors of the referential translation machine (RTM)
//! paper.

use serde::Serialize;

/// Regression metrics. A correlation is NaN if either series is constant, and a relative error is
/// NaN if the labels are.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct RegressionMetrics {
    /// Pearson's r.
    pub pearson: f64,
    /// Spearman's rank correlation.
    pub spearman: f64,
    /// Mean absolute error.
    pub mae: f64,
    /// Root mean squared error.
    pub rmse: f64,
    /// Relative absolute error: the MAE divided by that of predicting the mean label.
    pub rae: f64,
    /// The mean of each absolute error divided by the magnitude of its label.
    pub maer: f64,
    /// The mean of each absolute error divided by its label's distance from the mean label.
    pub mraer: f64,
}

/// Predictions and labels, sorted once so that the metrics of each resample take linear time.
pub struct PredictionSample<'a> {
    predictions: &'a [f64],
    labels: &'a [f64],
    prediction_order: Vec<u32>,
    label_order: Vec<u32>,
}

fn compute_weighted_mean(counts: &[f64], get_value: impl Fn(usize) -> f64) -> f64 {
    let sum: f64 = counts.iter().enumerate().map(|(row, count)| count * get_value(row)).sum();
    sum / counts.iter().sum::<f64>()
}

/// Computes Pearson's r of two series of equal length; NaN if either is constant.
pub fn compute_pearson(a: &[f64], b: &[f64]) -> f64 {
    compute_weighted_pearson(a, b, &vec![1.0; a.len()])
}

fn compute_weighted_pearson(a: &[f64], b: &[f64], counts: &[f64]) -> f64 {
    // Shifting by one of its own values makes a constant series sum to exactly 0.
    let Some(first_index) = counts.iter().position(|&count| count > 0.0) else { return f64::NAN };
    let [mean_a, mean_b] = [a, b]
        .map(|x| x[first_index] + compute_weighted_mean(counts, |row| x[row] - x[first_index]));
    let mut sum_ab = 0.0;
    let mut sum_aa = 0.0;
    let mut sum_bb = 0.0;
    for ((a, b), count) in a.iter().zip(b).zip(counts) {
        let a = a - mean_a;
        let b = b - mean_b;
        sum_ab += count * a * b;
        sum_aa += count * a * a;
        sum_bb += count * b * b;
    }
    sum_ab / (sum_aa.sqrt() * sum_bb.sqrt())
}

/// Computes fractional ranks: tied values get the mean of their ranks.
fn compute_ranks(values: &[f64], order: &[u32], counts: &[f64]) -> Vec<f64> {
    let mut ranks = vec![0.0; values.len()];
    let mut preceding_count = 0.0;
    for tied_rows in order.chunk_by(|&a, &b| values[a as usize] == values[b as usize]) {
        let count: f64 = tied_rows.iter().map(|&row| counts[row as usize]).sum();
        for &row in tied_rows {
            ranks[row as usize] = preceding_count + count / 2.0;
        }
        preceding_count += count;
    }
    ranks
}

impl<'a> PredictionSample<'a> {
    /// Pairs each prediction with the label at the same index.
    pub fn new(predictions: &'a [f64], labels: &'a [f64]) -> Self {
        let [prediction_order, label_order] = [predictions, labels].map(|values| {
            let mut order: Vec<u32> = (0..values.len() as u32).collect();
            order.sort_unstable_by(|&a, &b| values[a as usize].total_cmp(&values[b as usize]));
            order
        });
        Self { predictions, labels, prediction_order, label_order }
    }

    /// Computes the metrics over all rows.
    pub fn compute_metrics(&self) -> RegressionMetrics {
        self.compute_weighted_metrics(&vec![1.0; self.labels.len()])
    }

    /// Computes the metrics with row `i` repeated `counts[i]` times.
    pub fn compute_weighted_metrics(&self, counts: &[f64]) -> RegressionMetrics {
        let Self { predictions, labels, prediction_order, label_order } = self;
        let compute_error = |row: usize| (predictions[row] - labels[row]).abs();
        let mean = compute_weighted_mean(counts, |row| labels[row]);
        let mean_deviation = compute_weighted_mean(counts, |row| (labels[row] - mean).abs());
        let mean_deviation =
            if mean_deviation > 1e-12 * mean.abs() { mean_deviation } else { f64::NAN };
        let compute_relative_error = |center: f64| {
            let compute_ratio =
                |row| compute_error(row) / (labels[row] - center).abs().max(mean_deviation / 2.0);
            if mean_deviation.is_nan() {
                mean_deviation
            } else {
                compute_weighted_mean(counts, compute_ratio)
            }
        };
        let mae = compute_weighted_mean(counts, compute_error);
        RegressionMetrics {
            pearson: compute_weighted_pearson(predictions, labels, counts),
            spearman: compute_weighted_pearson(
                &compute_ranks(predictions, prediction_order, counts),
                &compute_ranks(labels, label_order, counts),
                counts,
            ),
            mae,
            rmse: compute_weighted_mean(counts, |row| compute_error(row).powi(2)).sqrt(),
            rae: mae / mean_deviation,
            maer: compute_relative_error(0.0),
            mraer: compute_relative_error(mean),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn assert_near(actual: &[f64], expected: &[f64]) {
        assert!(actual.iter().zip(expected).all(|(a, b)| (a - b).abs() < 1e-5), "{actual:?}");
    }

    #[test]
    fn relative_errors_match_definitions() {
        let metrics =
            PredictionSample::new(&[0.1, 0.2, 0.6, 0.7], &[0.0, 0.2, 0.4, 1.0]).compute_metrics();
        assert_near(
            &[metrics.mae, metrics.rae, metrics.maer, metrics.mraer],
            &[0.15, 0.5, 0.36667, 0.52083],
        );
    }

    #[test]
    fn row_counts_equal_repeated_rows() {
        let weighted_metrics = PredictionSample::new(&[1.0, 5.0, 2.0, 9.0], &[1.0, 2.0, 3.0, 0.0])
            .compute_weighted_metrics(&[2.0, 1.0, 1.0, 0.0]);
        let repeated_metrics =
            PredictionSample::new(&[1.0, 1.0, 5.0, 2.0], &[1.0, 1.0, 2.0, 3.0]).compute_metrics();
        // From SciPy 1.17's pearsonr and spearmanr.
        for metrics in [weighted_metrics, repeated_metrics] {
            assert_near(&[metrics.pearson, metrics.spearman], &[0.41382, 0.77778]);
        }
    }

    #[test]
    fn correlation_with_constant_is_nan() {
        assert!(compute_pearson(&[0.1; 3], &[1.0, 2.0, 4.0]).is_nan());
    }
}
