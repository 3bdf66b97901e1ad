//! Training examples for the online state: the part of learning that does not depend on that state.

use editcast_features::AlignedPostEdit;
use editcast_model::{Model, ModelError, ScoredSegment, ValidatedFeedback, get_tokenizer};
use editcast_record::Feedback;
use editcast_text::{Tokenizer, is_unedited, ter};

use crate::OnlineError;

/// Validated feedback with the model's prediction and its TER alignment. Examples can be prepared
/// in parallel, but are learned sequentially.
#[derive(Clone, Debug)]
pub struct PreparedExample {
    pub(crate) validated: ValidatedFeedback,
    pub(crate) scored_segment: Option<ScoredSegment>,
    pub(crate) edit: Option<AlignedPostEdit>,
    /// See [`compute_strict_hter`].
    pub(crate) strict_hter: Option<f64>,
    /// Whether this row is in the model's training data. If so, the prediction is too accurate to
    /// learn from or to evaluate.
    pub was_trained_on: bool,
}

impl PreparedExample {
    /// Validates `feedback`, and prepares it for an estimator that uses `model`.
    pub fn new(model: &Model, feedback: Feedback) -> Result<Self, OnlineError> {
        Self::prepare_batch(model, vec![ValidatedFeedback::new(feedback)?]).remove(0)
    }

    /// Prepares each row of `batch`, with one call of [`Model::predict_batch`].
    pub fn prepare_batch(
        model: &Model,
        batch: Vec<ValidatedFeedback>,
    ) -> Vec<Result<Self, OnlineError>> {
        let segments = Vec::from_iter(batch.iter().map(|validated| &validated.0.segment));
        let predictions = model.predict_batch(&segments);
        let prepare_example =
            |(validated, prediction)| Self::from_prediction(model, validated, prediction);
        batch.into_iter().zip(predictions).map(prepare_example).collect()
    }

    fn from_prediction(
        model: &Model,
        validated: ValidatedFeedback,
        prediction: Result<Option<ScoredSegment>, ModelError>,
    ) -> Result<Self, OnlineError> {
        let scored_segment = prediction?;
        let edit = match &scored_segment {
            Some(scored_segment) => validated.align_post_edit(&scored_segment.pair)?,
            None => None,
        };
        Ok(Self {
            strict_hter: compute_strict_hter(&validated.0)?,
            was_trained_on: model.was_trained_on(&validated.0),
            validated,
            scored_segment,
            edit,
        })
    }

    /// Whether the model was trained on this row's value of `label`.
    pub(crate) fn was_trained_on_label(&self, label: &str) -> bool {
        self.was_trained_on
            && self
                .scored_segment
                .as_ref()
                .is_some_and(|scored_segment| scored_segment.prediction.find_label(label).is_some())
    }

    /// The feedback, including its computed `hter` label.
    pub fn feedback(&self) -> &Feedback {
        &self.validated.0
    }

    /// Returns the feedback, including its computed `hter` label.
    pub fn into_feedback(self) -> Feedback {
        self.validated.0
    }
}

/// Computes the case-sensitive HTER that approval uses, which is positive for any edit. Returns
/// `None` unless `feedback` has a human post-edit of its MT.
pub fn compute_strict_hter(feedback: &Feedback) -> Result<Option<f64>, OnlineError> {
    let Feedback { segment, post_edit, is_reference, .. } = feedback;
    let (Some(mt), Some(post_edit), false) = (&segment.mt, post_edit, is_reference) else {
        return Ok(None);
    };
    if is_unedited(mt, post_edit) {
        return Ok(Some(0.0));
    }
    let tokenizer = Tokenizer { case_sensitive: true, ..get_tokenizer(segment) };
    let edits =
        ter::count_edits(tokenizer.tokenize(mt)?.keys(), tokenizer.tokenize(post_edit)?.keys());
    // At the search's work limit this is an upper bound, so it cannot wrongly certify a job.
    Ok(Some(edits.compute_hter().max(1e-6)))
}
