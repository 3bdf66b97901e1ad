//! Hashes and residuals of the training rows, for segments that repeat a training source.
//!
//! A language pair's head was fitted on out-of-fold features, so it is miscalibrated for a source
//! that its extractors have memorized. Such a segment gets the fallback model's prediction,
//! corrected by the residuals of the matching training rows.

use std::collections::HashSet;

use editcast_record::{ContextField, Feedback, Segment};
use editcast_text::{Key, combine_keys, compute_key};

use crate::{FeatureModel, UNSPECIFIED_LANGS, hashing::compute_fingerprint};

/// The pseudo-count that shrinks the residuals of rows with the same MT toward the pair's mean.
const SAME_MT_SHRINKAGE_COUNT: f64 = 0.4;
/// The pseudo-count for rows with the same source and another MT.
const OTHER_MT_SHRINKAGE_COUNT: f64 = 1.2;

/// The hashes and residuals of one training row. It holds no text.
pub struct TrainingRowDigest {
    /// See [`FeatureModel::compute_source_key`]. Digests are sorted by this key.
    pub source_key: Key,
    /// See [`compute_mt_key`].
    pub mt_key: Key,
    /// See [`FeatureModel::compute_row_key`].
    pub row: Key,
    /// For each label, the label minus the fallback model's prediction: the mean over the language
    /// pair, then the value for this row.
    pub residuals: Vec<Option<[f32; 2]>>,
}

impl FeatureModel {
    /// Hashes the language pair and the source of `segment`.
    pub fn compute_source_key(&self, segment: &Segment) -> Key {
        let langs = segment.context.get(ContextField::Langs);
        let model_langs = self.find_pair_model(langs.as_deref()).map(|(name, _)| name.as_str());
        combine_keys(
            compute_key(model_langs.or(langs.as_deref()).unwrap_or(UNSPECIFIED_LANGS)),
            compute_fingerprint(&segment.source),
        )
    }

    /// Hashes the MT, the post-edit and the labels of `feedback`.
    pub fn compute_row_key(&self, feedback: &Feedback) -> Key {
        let label_bits = self
            .labels
            .iter()
            .filter_map(|label| Some(feedback.labels.get(&label.name)?.to_bits()));
        feedback
            .post_edit
            .iter()
            .map(|text| compute_fingerprint(text))
            .chain(label_bits)
            .fold(compute_mt_key(&feedback.segment), combine_keys)
    }

    /// The training rows with the source of `segment`.
    pub fn find_training_rows(&self, segment: &Segment) -> &[TrainingRowDigest] {
        if self.training_rows.is_empty() {
            return &[];
        }
        let source_key = self.compute_source_key(segment);
        let remaining_rows = &self.training_rows
            [self.training_rows.partition_point(|digest| digest.source_key < source_key)..];
        &remaining_rows[..remaining_rows.partition_point(|digest| digest.source_key == source_key)]
    }

    /// Whether `feedback` was a training row. An inherited row matches by its MT, since its row key
    /// may cover other labels.
    pub(crate) fn was_trained_on(&self, feedback: &Feedback) -> bool {
        self.find_training_rows(&feedback.segment).iter().any(|digest| {
            let is_inherited = digest.residuals.iter().all(Option::is_none);
            digest.row == self.compute_row_key(feedback)
                || is_inherited && digest.mt_key == compute_mt_key(&feedback.segment)
        })
    }

    /// Adds the training rows of `base_model`, whose adapter is being fine-tuned further. They get
    /// no residuals, and so correct no prediction.
    pub fn inherit_training_rows(&mut self, base_model: &Self) {
        let existing_keys = HashSet::<_>::from_iter(
            self.training_rows.iter().map(|digest| (digest.source_key, digest.row)),
        );
        let inherited_rows = base_model
            .training_rows
            .iter()
            .filter(|digest| !existing_keys.contains(&(digest.source_key, digest.row)));
        let residuals = vec![None; self.labels.len()];
        self.training_rows.extend(
            inherited_rows
                .map(|digest| TrainingRowDigest { residuals: residuals.clone(), ..*digest }),
        );
        self.training_rows.sort_by_key(|digest| digest.source_key);
    }

    /// The correction to the fallback model's prediction of `label`, from the training rows with
    /// the same source and MT, or else with the same source. `None` if there are none.
    pub(crate) fn compute_residual_correction(
        &self,
        segment: &Segment,
        label: &str,
    ) -> Option<f64> {
        let digests = self.find_training_rows(segment);
        if digests.is_empty() {
            return None;
        }
        let label_index = self.labels.iter().position(|model_label| model_label.name == label)?;
        let mt_key = compute_mt_key(segment);
        let same_mt_digests = digests.iter().filter(|digest| digest.mt_key == mt_key);
        compute_shrunken_residual(same_mt_digests, label_index, SAME_MT_SHRINKAGE_COUNT)
            .or_else(|| compute_shrunken_residual(digests, label_index, OTHER_MT_SHRINKAGE_COUNT))
    }
}

/// The mean residual of `digests`, shrunk toward the language pair's by `shrinkage_count`.
fn compute_shrunken_residual<'a>(
    digests: impl IntoIterator<Item = &'a TrainingRowDigest>,
    label_index: usize,
    shrinkage_count: f64,
) -> Option<f64> {
    let mut row_count = 0.0;
    let mut pair_residual = 0.0;
    let mut excess_sum = 0.0;
    for digest in digests {
        if let Some([mean_residual, row_residual]) = digest.residuals[label_index] {
            row_count += 1.0;
            pair_residual = f64::from(mean_residual);
            excess_sum += f64::from(row_residual - mean_residual);
        }
    }
    (row_count > 0.0).then(|| pair_residual + excess_sum / (row_count + shrinkage_count))
}

/// Hashes the MT of `segment`.
pub fn compute_mt_key(segment: &Segment) -> Key {
    combine_keys(1, compute_fingerprint(segment.mt.as_deref().unwrap_or("")))
}
