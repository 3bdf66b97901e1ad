//! Feature transforms: recursive feature elimination (RFE), partial least squares (PLS), both or
//! neither.

use std::fmt;

use borsh::{BorshDeserialize, BorshSerialize};
use editcast_tensor::{Matrix, add_scaled, simd, vector::dot};
use serde::{Deserialize, Serialize};

use crate::ridge::covariance::Covariance;

/// The penalty of the ridge regression that ranks features for RFE and estimates the noise for SVR.
pub(crate) const PROBE_PENALTY: f64 = 100.0;
/// Each RFE step drops the initial feature count divided by this value.
const RFE_STEP_DIVISOR: usize = 20;

/// A kind of feature transform.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum TransformKind {
    /// The identity.
    Plain,
    /// Recursive feature elimination (Guyon et al., 2002).
    Selection,
    /// Partial least squares components (Wold et al., 1984).
    Pls,
    /// Recursive feature elimination, then partial least squares.
    SelectionPls,
}

impl TransformKind {
    pub(crate) const ALL: [Self; 4] = [Self::Plain, Self::Selection, Self::Pls, Self::SelectionPls];
}

impl fmt::Display for TransformKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(["plain", "selection", "pls", "selection-pls"][*self as usize])
    }
}

/// A fitted feature transform.
#[derive(Clone, Debug, BorshSerialize, BorshDeserialize)]
pub(crate) enum FeatureTransform {
    Plain,
    Columns(Vec<u32>),
    Components {
        /// One row per component.
        weights: Matrix,
        /// The training mean of each component.
        centers: Vec<f32>,
    },
}

/// Selects `selected_count` columns by repeatedly dropping those with the smallest absolute ridge
/// weight.
pub(crate) fn select_features(covariance: &Covariance, selected_count: usize) -> Vec<usize> {
    let mut kept_columns = covariance.list_columns();
    let step = (kept_columns.len() / RFE_STEP_DIVISOR).max(1);
    while kept_columns.len() > selected_count {
        let mut ranked_columns = Vec::from_iter(
            covariance.solve_ridge(&kept_columns, PROBE_PENALTY).into_iter().zip(kept_columns),
        );
        ranked_columns.sort_by(|(a, _), (b, _)| b.abs().total_cmp(&a.abs()));
        ranked_columns.truncate(selected_count.max(ranked_columns.len().saturating_sub(step)));
        kept_columns = ranked_columns.into_iter().map(|(_, column)| column).collect();
        kept_columns.sort_unstable();
    }
    kept_columns
}

/// Fits up to `component_count` PLS components of `columns`, by Dayal and MacGregor's kernel form
/// of NIPALS.
fn fit_pls(covariance: &Covariance, columns: &[usize], component_count: usize) -> FeatureTransform {
    let mut residual =
        Vec::from_iter(columns.iter().map(|&column| covariance.label_products[column]));
    let min_norm = 1e-7 * dot(&residual, &residual).sqrt();
    let mut components: Vec<(Vec<f64>, Vec<f64>)> = Vec::new();
    while components.len() < component_count.min(columns.len())
        && dot(&residual, &residual).sqrt() > min_norm
    {
        let norm = dot(&residual, &residual).sqrt();
        let direction = Vec::from_iter(residual.iter().map(|value| value / norm));
        let mut rotation = direction.clone();
        for (previous_rotation, loading) in &components {
            add_scaled(&mut rotation, -dot(loading, &direction), previous_rotation);
        }
        let mut loading = covariance.multiply_submatrix(columns, &rotation);
        let sum_of_squares = dot(&loading, &rotation);
        let label_product = dot(&rotation, &residual);
        for value in &mut loading {
            *value /= sum_of_squares;
        }
        add_scaled(&mut residual, -label_product, &loading);
        components.push((rotation, loading));
    }
    let mut weights = Matrix::zeros(components.len(), covariance.means.len());
    for (index, (rotation, _)) in components.iter().enumerate() {
        for (&column, &weight) in columns.iter().zip(rotation) {
            weights.row_mut(index)[column] = weight as f32;
        }
    }
    let means = Vec::from_iter(covariance.means.iter().map(|&mean| mean as f32));
    let centers = weights.iter().map(|weights| simd::dot(weights, &means)).collect();
    FeatureTransform::Components { weights, centers }
}

impl FeatureTransform {
    /// Fits a transform of `kind`. RFE keeps `selected_count` features, and PLS up to
    /// `component_count` components.
    pub fn fit(
        kind: TransformKind,
        covariance: &Covariance,
        selected_count: usize,
        component_count: usize,
    ) -> Self {
        match kind {
            TransformKind::Plain => Self::Plain,
            TransformKind::Selection => Self::Columns(
                select_features(covariance, selected_count)
                    .iter()
                    .map(|&column| column as u32)
                    .collect(),
            ),
            TransformKind::Pls => fit_pls(covariance, &covariance.list_columns(), component_count),
            TransformKind::SelectionPls => {
                fit_pls(covariance, &select_features(covariance, selected_count), component_count)
            }
        }
    }

    #[inline(always)]
    pub fn transform_row(&self, row: &[f32]) -> Vec<f32> {
        match self {
            Self::Plain => row.into(),
            Self::Columns(columns) => columns.iter().map(|&column| row[column as usize]).collect(),
            Self::Components { weights, centers } => {
                let compute_component = |(weights, center)| simd::dot(weights, row) - center;
                weights.iter().zip(centers).map(compute_component).collect()
            }
        }
    }

    /// Transforms the given `rows` of `matrix`.
    pub fn transform_rows(&self, matrix: &Matrix, rows: &[u32]) -> Matrix {
        rows.iter().map(|&row| self.transform_row(matrix.row(row as usize))).collect()
    }
}
