//! Feature standardization fitted on a whole matrix, with winsorization.

use borsh::{BorshDeserialize, BorshSerialize};
use editcast_tensor::Matrix;

use super::FeatureScaling;
use crate::Moments;

/// The maximum number of rows used for fitting.
const MAX_SAMPLE_ROWS: usize = 20_000;
/// One value in this many is winsorized at each end, so that outliers do not inflate the standard
/// deviation.
const WINSORIZE_ONE_IN: usize = 1000;

/// Standardizes rows, drops constant columns, and imputes NaN with the mean.
#[derive(Clone, Debug, Default, BorshSerialize, BorshDeserialize)]
pub struct StandardScaler(pub(crate) Vec<(u32, FeatureScaling)>);

impl StandardScaler {
    /// Fits the bounds, mean and standard deviation of each column of `matrix`.
    pub fn fit(matrix: &Matrix) -> Self {
        let step = matrix.row_count().div_ceil(MAX_SAMPLE_ROWS).max(1);
        let fit_column = |column: usize| {
            let values = matrix.iter().step_by(step).map(|row| f64::from(row[column]));
            let mut values = Vec::from_iter(values.filter(|value| value.is_finite()));
            let clipped_count = values.len() / WINSORIZE_ONE_IN;
            let last_index = values.len().checked_sub(1)?;
            let [low, high] = [clipped_count, last_index - clipped_count]
                .map(|index| *values.select_nth_unstable_by(index, f64::total_cmp).1);
            let moments = Moments::from_iter(values.iter().map(|value| value.clamp(low, high)));
            let inverse_std_dev = moments.std_dev().recip();
            let scaling =
                FeatureScaling { mean: moments.mean, inverse_std_dev, bounds: (low, high) };
            (low < high).then_some((column as u32, scaling))
        };
        Self((0..matrix.column_count()).filter_map(fit_column).collect())
    }

    /// Iterates over the input index of each output column.
    pub fn iter_columns(&self) -> impl Iterator<Item = usize> {
        self.0.iter().map(|&(column, _)| column as usize)
    }

    /// Standardizes one row.
    #[inline]
    pub fn transform_row(&self, row: &[f32]) -> impl Iterator<Item = f32> {
        self.0
            .iter()
            .map(|(column, scaling)| scaling.standardize_value(row[*column as usize].into()) as f32)
    }

    /// Standardizes every row of `matrix`.
    pub fn transform_matrix(&self, matrix: &Matrix) -> Matrix {
        matrix.iter().map(|row| self.transform_row(row)).collect()
    }
}
