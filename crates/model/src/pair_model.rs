//! The model for one language pair.

use crate::{extractors::FeatureExtractors, head::PredictionHead};

/// The feature extractors and prediction heads of one language pair, or of the fallback model.
pub struct LanguagePairModel {
    /// The first stage.
    pub extractors: FeatureExtractors,
    /// The second stage.
    pub head: PredictionHead,
    /// The second stage for segments with `mt_logprobs`, if the training data had them.
    pub head_with_logprobs: Option<PredictionHead>,
}

impl LanguagePairModel {
    /// The head for a segment with or without `mt_logprobs`.
    pub fn select_head(&self, has_logprobs: bool) -> &PredictionHead {
        match &self.head_with_logprobs {
            Some(head) if has_logprobs => head,
            _ => &self.head,
        }
    }

    /// Whether the model predicts `label`.
    pub fn has_label(&self, label: &str) -> bool {
        self.head.find_regressor(label).is_some()
    }
}
