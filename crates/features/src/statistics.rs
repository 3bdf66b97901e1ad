//! Summary statistics that are 0 for empty input, so that an empty text has finite features.

/// The maximum and the mean of non-negative values.
pub(crate) struct MaxAndMean {
    pub max: f64,
    pub mean: f64,
}

pub(crate) fn compute_max_and_mean(values: impl Iterator<Item = f64>) -> MaxAndMean {
    let mut max = 0.0;
    let mean = compute_mean(values.inspect(|value| max = value.max(max)));
    MaxAndMean { max, mean }
}

/// The mean of `values`.
pub fn compute_mean(values: impl IntoIterator<Item = f64>) -> f64 {
    let (sum, count) =
        values.into_iter().fold((0.0, 0.0), |(sum, count), value| (sum + value, count + 1.0));
    sum / f64::max(count, 1.0)
}

/// The fraction of `conditions` that are true.
pub fn compute_fraction(conditions: impl IntoIterator<Item = bool>) -> f64 {
    compute_mean(conditions.into_iter().map(f64::from))
}

/// The `fraction` quantile of `sorted_values`, without interpolation.
pub(crate) fn get_quantile(sorted_values: &[f64], fraction: f64) -> f64 {
    sorted_values.get((fraction * sorted_values.len() as f64) as usize).copied().unwrap_or(0.0)
}

/// The mean of each window of `window_size` values, or of all `values` if there are fewer.
pub(crate) fn compute_moving_averages(
    values: &[f64],
    window_size: usize,
) -> impl Iterator<Item = f64> {
    values
        .windows(window_size.min(values.len()).max(1))
        .map(|window| compute_mean(window.iter().copied()))
}

/// The population standard deviation of `values`.
pub(crate) fn compute_standard_deviation(values: &[f64]) -> f64 {
    let mean = compute_mean(values.iter().copied());
    compute_mean(values.iter().map(|value| (value - mean).powi(2))).sqrt()
}
