//! Preprocessed training rows.

use editcast_features::{AlignedPostEdit, TokenizedPair};
use editcast_model::{
    Model, UNSPECIFIED_LANGS, ValidatedFeedback, extract_surface_features,
    extractors::SegmentInput, get_label_scale, hashing::compute_fingerprint,
    neural::CRITICAL_LABEL,
};
use editcast_record::{ContextField, Feedback, SkipReason};

use editcast_text::combine_keys;

use crate::{MIN_TRAINING_ROWS, TrainingError};

/// A validated, tokenized and aligned row. It depends on no fitted state, so rows can be created in
/// parallel.
pub struct TrainingRow {
    pub(crate) feedback: Feedback,
    pub(crate) pair: TokenizedPair,
    surface_features: Vec<f64>,
    pub(crate) edit: Option<AlignedPostEdit>,
    pub(crate) is_unedited: Option<bool>,
    /// The hashes of the source, the MT and the post-edit (if any), in that order.
    pub(crate) text_hashes: Vec<u64>,
    pub(crate) fold: u8,
}

impl TrainingRow {
    pub(crate) const SOURCE_INDEX: usize = 0;
    pub(crate) const MT_INDEX: usize = 1;
    pub(crate) const POST_EDIT_INDEX: usize = 2;

    /// Preprocesses `feedback`. The inner error is the reason to skip a valid but unusable row.
    pub fn new(feedback: Feedback) -> Result<Result<Self, SkipReason>, TrainingError> {
        let validated_feedback = ValidatedFeedback::new(feedback)?;
        let Feedback { segment, post_edit, .. } = validated_feedback.feedback();
        let mt = segment.mt.as_ref().ok_or(TrainingError::MissingText)?;
        if let Some(reason) = validated_feedback.find_skip_reason() {
            return Ok(Err(reason));
        }
        let (pair, surface_features) = extract_surface_features(segment, mt)?;
        let text_hashes = [&segment.source, mt]
            .into_iter()
            .chain(post_edit)
            .map(|text| compute_fingerprint(text))
            .collect();
        let edit = validated_feedback.align_post_edit(&pair)?;
        let is_unedited = validated_feedback.is_unedited();
        Ok(Ok(Self {
            feedback: validated_feedback.0,
            pair,
            surface_features,
            edit,
            is_unedited,
            text_hashes,
            fold: 0,
        }))
    }

    /// Returns an error if the `critical` label is outside [0, 1].
    pub fn check_critical_label(&self) -> Result<(), TrainingError> {
        if let Some(value) = self.get_label(CRITICAL_LABEL)
            && !(0.0..=1.0).contains(&value)
        {
            return Err(TrainingError::InvalidCriticalLabel { value });
        }
        Ok(())
    }

    /// Whether `model` was trained on a row with this source.
    pub(crate) fn is_known_to(&self, model: Option<&Model>) -> bool {
        model.is_some_and(|model| {
            !model.feature_model.find_training_rows(&self.feedback.segment).is_empty()
        })
    }

    pub(crate) fn get_source_hash(&self) -> u64 {
        self.text_hashes[Self::SOURCE_INDEX]
    }

    /// Returns a pseudorandom sort key that depends only on the row's contents and `seed`.
    pub(crate) fn compute_shuffle_key(&self, seed: u64) -> u64 {
        let label_bits = self.feedback.labels.values().map(|label| label.to_bits());
        self.text_hashes.iter().copied().chain(label_bits).fold(seed, combine_keys)
    }

    pub(crate) fn to_model_input(&self) -> SegmentInput<'_> {
        SegmentInput {
            segment: &self.feedback.segment,
            pair: &self.pair,
            surface_features: &self.surface_features,
        }
    }

    pub(crate) fn get_language_pair(&self) -> String {
        self.feedback
            .segment
            .context
            .get(ContextField::Langs)
            .map_or(UNSPECIFIED_LANGS.into(), Into::into)
    }

    /// Returns the value of the label `name`, transformed to the scale on which it is learned.
    pub(crate) fn get_label(&self, name: &str) -> Option<f64> {
        self.feedback.labels.get(name).map(|&label| get_label_scale(name).encode(label))
    }

    pub(crate) fn has_logprobs(&self) -> bool {
        !self.feedback.segment.mt_logprobs.is_empty()
    }

    /// Yields for each MT word whether it was edited; empty without a post-edit.
    pub(crate) fn iter_word_tags(&self) -> impl Iterator<Item = bool> {
        self.edit.iter().flat_map(|edit| edit.alignment.iter_word_tags())
    }
}

pub(crate) fn count_labeled_rows(rows: &[&TrainingRow], label: &str) -> usize {
    rows.iter().filter(|row| row.get_label(label).is_some()).count()
}

/// Whether at least [`MIN_TRAINING_ROWS`] of `rows` have a post-edit.
pub(crate) fn has_post_edits(rows: &[&TrainingRow]) -> bool {
    rows.iter().filter(|row| row.edit.is_some()).count() >= MIN_TRAINING_ROWS
}
