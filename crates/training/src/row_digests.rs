//! Computes each training row's hashes and its residuals against the fallback model.

use editcast_learn::Moments;
use editcast_model::{
    FeatureModel,
    neural::blend::FeatureModelKind,
    training_rows::{TrainingRowDigest, compute_mt_key},
};
use rayon::prelude::*;

use crate::{TrainingError, TrainingRow};

/// Computes the digests of one language pair's `rows`. `feature_model.training_rows` must still be
/// empty, or the predictions would include the residual correction.
pub(crate) fn compute_row_digests(
    feature_model: &FeatureModel,
    rows: &[TrainingRow],
) -> Result<Vec<TrainingRowDigest>, TrainingError> {
    let compute_residuals = |row: &TrainingRow| {
        let prediction = feature_model.predict(row.to_model_input(), FeatureModelKind::Fallback)?;
        Ok(Vec::from_iter(feature_model.labels.iter().map(|label| {
            Some(row.get_label(&label.name)? - prediction.find_label(&label.name)?.value)
        })))
    };
    let residuals: Vec<_> =
        rows.par_iter().map(compute_residuals).collect::<Result<_, TrainingError>>()?;
    let mean_residuals = Vec::from_iter((0..feature_model.labels.len()).map(|label_index| {
        Moments::from_iter(residuals.iter().filter_map(|row_residuals| row_residuals[label_index]))
            .mean
    }));
    let create_digest =
        |(TrainingRow { feedback, .. }, residuals): (&TrainingRow, Vec<Option<f64>>)| {
            TrainingRowDigest {
                source_key: feature_model.compute_source_key(&feedback.segment),
                mt_key: compute_mt_key(&feedback.segment),
                row: feature_model.compute_row_key(feedback),
                residuals: residuals
                    .into_iter()
                    .zip(&mean_residuals)
                    .map(|(residual, &mean_residual)| {
                        Some([mean_residual as f32, residual? as f32])
                    })
                    .collect(),
            }
        };
    Ok(rows.iter().zip(residuals).map(create_digest).collect())
}
