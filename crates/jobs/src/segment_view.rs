//! A segment as the page receives it.

use editcast_checks::{SegmentCodes, find_segment_codes};
use editcast_engine::{
    formats::{PluralPosition, SizeLimit, SizeUnit},
    record::Language,
};
use jiff::Timestamp;
use serde::Serialize;
use utoipa::ToSchema;

use crate::{
    scoring::{EstimateOutcome, Prediction},
    segment::{EditStatus, JobSegment, SegmentContent, SegmentEdit, SegmentOrigin},
    spans::{InlineCode, JobFinding},
};

/// The maximum size of the target without its inline tags.
#[derive(Serialize, ToSchema)]
struct LengthLimit {
    limit: usize,
    /// `characters` or `bytes`.
    unit: &'static str,
}

/// One form of a plural message. The forms are adjacent segments.
#[derive(Serialize, ToSchema)]
struct PluralFormView {
    index: usize,
    count: usize,
    /// The first numbers that select the form, such as `1, 21, 31`.
    #[serde(skip_serializing_if = "String::is_empty")]
    examples: String,
}

/// A segment of a job.
#[derive(Serialize, ToSchema)]
#[schema(as = JobSegment)]
pub(crate) struct SegmentView {
    /// The position in document order, from 0.
    index: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    id: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    document: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(value_type = Option<String>)]
    source_lang: Option<Language>,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(value_type = Option<String>)]
    target_lang: Option<Language>,
    source: String,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    source_codes: Vec<InlineCode>,
    /// The MT, or else the file's target. The spans of `estimate` refer to it.
    initial: String,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    initial_codes: Vec<InlineCode>,
    origin: SegmentOrigin,
    #[serde(skip_serializing_if = "Option::is_none")]
    comment: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    max_length: Option<LengthLimit>,
    #[serde(skip_serializing_if = "Option::is_none")]
    plural: Option<PluralFormView>,
    /// Why the file requires a person, so that the segment is never approved.
    #[serde(skip_serializing_if = "Option::is_none")]
    hold: Option<String>,
    /// The number of edits so far.
    version: u64,
    status: EditStatus,
    /// The current text.
    target: String,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    target_codes: Vec<InlineCode>,
    /// The confirmed text of a draft, which stays learned and is downloaded.
    #[serde(skip_serializing_if = "Option::is_none")]
    confirmed_target: Option<String>,
    /// The person who made the last edit.
    #[serde(skip_serializing_if = "Option::is_none")]
    translator: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    editing_seconds: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(value_type = Option<String>, format = DateTime)]
    updated_at: Option<Timestamp>,
    /// The findings of the confirmed text.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    target_findings: Vec<JobFinding>,
    #[serde(skip_serializing_if = "Option::is_none")]
    estimate: Option<Prediction>,
    /// Why the MT has no estimate.
    #[serde(skip_serializing_if = "Option::is_none")]
    estimate_error: Option<String>,
}

impl From<&SizeLimit> for LengthLimit {
    fn from(limit: &SizeLimit) -> Self {
        let unit = if limit.unit == SizeUnit::CodePoints { "characters" } else { "bytes" };
        Self { limit: limit.max_size, unit }
    }
}

impl From<PluralPosition> for PluralFormView {
    fn from(PluralPosition { index, count, examples }: PluralPosition) -> Self {
        let examples = Vec::from_iter(examples.iter().map(u32::to_string)).join(", ");
        Self { index, count, examples }
    }
}

/// Returns the codes of `target`, a translation of the source of `content`.
pub(crate) fn find_target_codes(content: &SegmentContent, target: &str) -> Vec<InlineCode> {
    InlineCode::convert_codes(find_segment_codes(&content.with_target(target)).mt, target)
}

impl From<JobSegment> for SegmentView {
    fn from(job_segment: JobSegment) -> Self {
        let status = job_segment.get_status();
        let JobSegment { index, version, content, estimate, edit, .. } = job_segment;
        let updated_at = edit.as_ref().map(|edit| edit.updated_at);
        let edit = edit.unwrap_or_else(|| SegmentEdit {
            target: content.get_uploaded_target().into(),
            ..SegmentEdit::default()
        });
        let initial = content.get_initial_text().to_owned();
        let SegmentCodes { source: source_codes, mt: initial_codes } =
            find_segment_codes(&content.segment);
        let initial_codes = InlineCode::convert_codes(initial_codes, &initial);
        let target_codes = if edit.target == initial {
            initial_codes.clone()
        } else {
            find_target_codes(&content, &edit.target)
        };
        let (estimate, estimate_error) = match estimate.map(|estimate| estimate.outcome) {
            Some(EstimateOutcome::Prediction(prediction)) => (Some(prediction), None),
            Some(EstimateOutcome::Error(message)) => (None, Some(message)),
            None => (None, None),
        };
        let SegmentContent { segment, origin, rules, comment, hold, .. } = content;
        Self {
            index,
            id: segment.id,
            document: segment.context.document,
            source_lang: segment.context.source_lang,
            target_lang: segment.context.target_lang,
            source_codes: InlineCode::convert_codes(source_codes, &segment.source),
            source: segment.source,
            initial,
            initial_codes,
            origin,
            comment,
            max_length: rules.size_limits.iter().min_by_key(|limit| limit.max_size).map(Into::into),
            plural: rules.plural.map(Into::into),
            hold,
            version,
            status,
            target: edit.target,
            target_codes,
            confirmed_target: edit.confirmed_target.filter(|_| status == EditStatus::Draft),
            translator: edit.translator,
            editing_seconds: edit.editing_seconds,
            updated_at,
            target_findings: edit.findings,
            estimate,
            estimate_error,
        }
    }
}
