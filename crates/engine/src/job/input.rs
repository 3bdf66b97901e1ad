//! Reads every segment of a job, as it was before editing.

use std::path::PathBuf;

use editcast_formats::{
    CatEntry, ConfirmationState, DeliveryConfig, JobEntry, PretranslatedSegment,
};
use editcast_record::{Segment, SegmentStatus, TranslationOrigin};
use editcast_report::job::{DeliveryOutcome, SegmentEdits, SegmentState};
use editcast_text::{Tokenizer, ter};

use crate::{
    Error, Reporter, Result, RowLocation, RowSource, ScoringInput,
    tm::{CONTEXT_MATCH_PERCENT, MatchQuery, find_tm_matches},
};

/// A delivered segment's final target.
pub(super) struct DeliveredTarget {
    text: String,
    is_draft: bool,
    /// Whether the segment's state before editing is known.
    pub has_original: bool,
}

impl DeliveredTarget {
    pub fn is_empty(&self) -> bool {
        self.text.trim().is_empty()
    }
}

/// A segment of a job.
pub(super) struct JobInput {
    pub file: String,
    pub line: u64,
    pub scoring: ScoringInput,
    /// Whether the report needs the model's estimate of it.
    pub should_score: bool,
    pub state: SegmentState,
    pub delivered: Option<DeliveredTarget>,
    /// In a quote, the `post_edit` of a row that names its engine.
    post_edit: Option<String>,
}

impl JobInput {
    /// If `source` was opened as a delivery, the target of `job_entry` is the edited one.
    pub fn new(job_entry: JobEntry, source: &RowSource) -> Result<Self> {
        let JobEntry { file, line, row, entry, has_row, pretranslation, .. } = job_entry;
        let scoring = ScoringInput::from_row(&row, &source.schema)
            .map_err(|error| error.with_location(RowLocation::new(&file, line)))?;
        let state = SegmentState {
            status: scoring.status,
            match_rate: entry.match_rate,
            is_context_match: entry.is_context_match,
            is_propagated: entry.is_repetition,
            is_approved: false,
        };
        let mut input = Self {
            file,
            line,
            scoring,
            should_score: has_row,
            state,
            delivered: None,
            post_edit: None,
        };
        match &source.schema.delivery {
            Some(delivery) => input.restore_original(entry, pretranslation, delivery),
            // The row of an untranslated segment may have a copy of the source.
            None if entry.target.is_empty() && state.status == SegmentStatus::HumanTranslated => {
                input.state.status = SegmentStatus::Open;
                input.scoring.segment.mt = Some(String::new());
                input.should_score = false;
            }
            None if input.scoring.segment.context.engine.is_some() => {
                input.post_edit = row.get_non_blank("post_edit").map(|text| text.as_str().into());
            }
            None => {}
        }
        Ok(input)
    }

    /// Replaces the delivered target and state by those of the `pretranslation`, or else by what
    /// `entry` records of them.
    fn restore_original(
        &mut self,
        entry: CatEntry,
        pretranslation: Option<PretranslatedSegment>,
        delivery: &DeliveryConfig,
    ) {
        let Self { scoring, state, .. } = self;
        scoring.receipt = entry.parse_receipt();
        let mut origin = entry.origin.filter(|&origin| origin == TranslationOrigin::Tm);
        let mut is_locked = entry.is_locked;
        let mut is_confirmed = false;
        let has_original = pretranslation.is_some()
            || entry.original_mt.is_some()
            || origin.is_some() && delivery.pretranslation.is_none();
        scoring.segment.mt = Some(entry.original_mt.unwrap_or_default());
        if let Some(original) = pretranslation {
            origin = original.origin;
            is_locked = original.is_locked;
            is_confirmed = matches!(original.state, ConfirmationState::Confirmed(_));
            state.match_rate = original.match_rate;
            state.is_context_match = original.is_context_match;
            state.is_propagated = original.is_repetition;
            scoring.receipt = original.receipt.or(scoring.receipt);
            scoring.segment.mt = Some(original.mt);
            let engine = &mut scoring.segment.context.engine;
            *engine = original.engine.or(engine.take());
        }
        state.status = match origin {
            _ if is_locked => SegmentStatus::Locked,
            _ if is_confirmed => SegmentStatus::Confirmed,
            Some(TranslationOrigin::Tm) => SegmentStatus::TmMatch,
            Some(TranslationOrigin::Human) => SegmentStatus::HumanTranslated,
            _ => SegmentStatus::Open,
        };
        state.is_approved = scoring.receipt.is_some_and(|receipt| receipt.is_approval());
        let is_assumed_confirmed = delivery.assume_confirmed
            || delivery.assume_audited && scoring.receipt.is_some_and(|receipt| receipt.is_audit());
        self.should_score = self.scoring.receipt.is_none() && self.has_target();
        self.delivered = Some(DeliveredTarget {
            is_draft: entry.state == ConfirmationState::Draft && !is_assumed_confirmed,
            has_original,
            text: entry.target,
        });
    }

    fn has_target(&self) -> bool {
        self.scoring.segment.mt.as_ref().is_some_and(|target| !target.trim().is_empty())
    }

    /// Treats a target of any origin and status as MT, which is never approved unless it is open.
    pub fn reopen(&mut self) {
        if self.state.status != SegmentStatus::Open && self.has_target() {
            self.state = SegmentState { status: SegmentStatus::Held, ..SegmentState::default() };
        }
    }

    pub fn locate_error(&self, error: impl Into<Error>) -> Error {
        error.into().with_location(RowLocation::new(&self.file, self.line))
    }

    /// Returns the HTER of `post_edit`, unless there is none or a text is over the size limit.
    pub fn measure_post_edit(&self) -> Option<f64> {
        let Segment { mt, tokenized, .. } = &self.scoring.segment;
        let tokenizer = Tokenizer { tokenized: *tokenized, case_sensitive: false };
        let post_edit = tokenizer.tokenize(self.post_edit.as_ref()?).ok()?;
        let mt = tokenizer.tokenize(mt.as_ref()?).ok()?;
        Some(ter::count_edits(mt.keys(), post_edit.keys()).compute_hter())
    }

    /// Measures the editing, if the segment is from a delivery.
    pub fn measure_delivery(&self) -> Result<Option<DeliveryOutcome>> {
        let Some(delivered) = &self.delivered else { return Ok(None) };
        let Segment { mt, tokenized, .. } = &self.scoring.segment;
        let edits =
            SegmentEdits::measure(mt.as_deref().unwrap_or(""), &delivered.text, *tokenized)?;
        let shows_work = delivered.has_original && edits.is_edited() || !delivered.is_draft;
        Ok(Some(if delivered.is_empty() || !shows_work {
            DeliveryOutcome::Pending
        } else if delivered.has_original {
            DeliveryOutcome::Completed(edits)
        } else {
            DeliveryOutcome::Unmatched(edits)
        }))
    }
}

/// Gives each of `inputs` the better of its file's match rate and that of the memories at `paths`.
pub(super) fn add_memory_matches(
    inputs: &mut [JobInput],
    paths: &[PathBuf],
    min_rate: u8,
    reporter: &dyn Reporter,
) -> Result<()> {
    let queries = Vec::from_iter(inputs.iter().enumerate().map(|(index, input)| {
        let Segment { source, context, .. } = &input.scoring.segment;
        let previous_input = inputs[..index].last().filter(|previous| previous.file == input.file);
        MatchQuery {
            source,
            previous_source: previous_input.map(|previous| &*previous.scoring.segment.source),
            source_lang: context.source_lang.as_ref(),
            target_lang: context.target_lang.as_ref(),
        }
    }));
    let rates = find_tm_matches(paths, &queries, min_rate, reporter)?;
    for (JobInput { state, .. }, rate) in inputs.iter_mut().zip(rates) {
        state.is_context_match |= rate == Some(CONTEXT_MATCH_PERCENT);
        state.match_rate = state.match_rate.max(rate);
    }
    Ok(())
}
