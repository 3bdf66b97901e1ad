//! Validated feedback, with its HTER.

use editcast_features::{AlignedPostEdit, TokenizedPair};
use editcast_record::{Feedback, HTER, PredictionToken, SkipReason, TranslationOrigin};
use editcast_text::{is_unedited, ter};

use crate::{ModelError, get_tokenizer};

/// A provided `hter` within this distance of the computed one is taken to be its rounded form, and
/// is kept.
const HTER_ROUNDING_TOLERANCE: f64 = 1e-5;

/// Feedback whose texts are within the length limits, and which has an `hter` label if it has a
/// post-edit.
#[derive(Clone, Debug)]
pub struct ValidatedFeedback(pub Feedback);

impl ValidatedFeedback {
    /// Validates `feedback`, computes its HTER if it has a post-edit, and drops non-finite labels.
    pub fn new(mut feedback: Feedback) -> Result<Self, ModelError> {
        let tokenizer = get_tokenizer(&feedback.segment);
        if let Some(mt) = &feedback.segment.mt {
            tokenizer.tokenize(&feedback.segment.source)?;
            let mt = tokenizer.tokenize(mt)?;
            let post_edit =
                feedback.post_edit.as_ref().map(|text| tokenizer.tokenize(text)).transpose()?;
            if let Some(post_edit) = post_edit {
                let hter = ter::count_edits(mt.keys(), post_edit.keys()).compute_hter();
                if !feedback.labels.get(HTER).is_some_and(|provided_hter| {
                    (provided_hter - hter).abs() < HTER_ROUNDING_TOLERANCE
                }) {
                    feedback.labels.insert(HTER.into(), hter);
                }
            }
        }
        feedback.labels.retain(|_, label| label.is_finite());
        Ok(Self(feedback))
    }

    /// The feedback.
    pub fn feedback(&self) -> &Feedback {
        &self.0
    }

    /// The reason why nothing can be learned from this feedback, if any.
    pub fn find_skip_reason(&self) -> Option<SkipReason> {
        let segment = &self.0.segment;
        let is_blank = segment.source.trim().is_empty()
            && segment.mt.as_ref().is_some_and(|mt| mt.trim().is_empty());
        // Without this check, an audited segment could be resubmitted with its post-edit as the MT,
        // and pass the audit.
        let audited_mt_hash = self.0.receipt.and_then(|receipt| receipt.audited_mt_hash);
        let has_other_mt = audited_mt_hash
            .is_some_and(|hash| segment.mt.as_deref().map(PredictionToken::hash_mt) != Some(hash));
        match self.0.origin {
            TranslationOrigin::Mt if has_other_mt => Some(SkipReason::NoMt),
            TranslationOrigin::Mt if is_blank => Some(SkipReason::NoText),
            TranslationOrigin::Mt
                if self.0.receipt.is_some_and(|receipt| receipt.is_approval())
                    && self.is_unedited() == Some(true) =>
            {
                Some(SkipReason::Approved)
            }
            TranslationOrigin::Mt => self.0.labels.is_empty().then_some(SkipReason::NoLabel),
            TranslationOrigin::Tm | TranslationOrigin::Human => Some(SkipReason::NotMt),
        }
    }

    /// Aligns the post-edit with the MT tokens of `pair`. `None` without an MT, a post-edit or an
    /// HTER.
    pub fn align_post_edit(
        &self,
        pair: &TokenizedPair,
    ) -> Result<Option<AlignedPostEdit>, ModelError> {
        let (Some(mt), Some(text), Some(&hter)) =
            (&self.0.segment.mt, &self.0.post_edit, self.0.labels.get(HTER))
        else {
            return Ok(None);
        };
        let post_edit = get_tokenizer(&self.0.segment).tokenize(text)?;
        let alignment = ter::align_words(pair.mt_tokens.keys(), post_edit.keys())
            .with_case_changes(pair.mt_tokens.iter_words(mt), post_edit.iter_words(text));
        Ok(Some(AlignedPostEdit { post_edit, alignment, hter }))
    }

    /// Whether this feedback was reported only because the MT was edited, as for an approved
    /// segment.
    pub fn is_edited_only(&self) -> bool {
        self.0.edited_only || self.0.receipt.is_some_and(|receipt| receipt.is_approval())
    }

    /// Whether the MT was left unedited. Without a post-edit, an HTER of 0 counts as unedited.
    pub fn is_unedited(&self) -> Option<bool> {
        match (&self.0.segment.mt, &self.0.post_edit) {
            (Some(mt), Some(post_edit)) => Some(is_unedited(mt, post_edit)),
            _ => self.0.labels.get(HTER).map(|&hter| hter == 0.0),
        }
    }
}
