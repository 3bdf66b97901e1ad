//! Evaluation metrics and their confidence intervals.

mod bootstrap;
mod confusion;
mod regression;

pub use bootstrap::{compute_bootstrap_intervals, compute_percentile_interval, evaluate_resamples};
pub use confusion::ConfusionMatrix;
pub use regression::{PredictionSample, RegressionMetrics, compute_pearson};
