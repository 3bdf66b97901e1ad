//! A job's segment, and how it is stored.
//!
//! A workspace stores the serializable types as JSON, so their serialized names, and the codes of
//! [`EditStatus`], are part of the workspace format.

use editcast_engine::{
    formats::TargetRules,
    record::{Context, Segment},
};
use editcast_store::SegmentRow;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{JobId, SegmentEstimate, error::Result, job::encode_json, spans::JobFinding};

/// The progress of the work on a segment.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub(crate) enum EditStatus {
    Open = 0,
    /// The text differs from the confirmed one or, without that, from the uploaded one.
    Draft = 1,
    Confirmed = 2,
    Locked = 3,
}

/// Where a segment's initial text comes from. Only MT is scored and learned.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub(crate) enum SegmentOrigin {
    Mt,
    Tm,
    Human,
    Untranslated,
}

/// What the file says about a segment.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct SegmentContent {
    /// Its `mt` is the initial text of any origin, and it has no translator.
    pub segment: Segment,
    /// The file's target, if that differs from the initial text.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub edited_target: Option<String>,
    pub origin: SegmentOrigin,
    pub status: EditStatus,
    /// The 1-based number among identical segments without an `id`.
    pub occurrence: u32,
    pub rules: TargetRules,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub comment: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub hold: Option<String>,
}

/// The result of all edits of a segment.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct SegmentEdit {
    pub target: String,
    /// The last confirmed text, unless that confirmation was revoked.
    pub confirmed_target: Option<String>,
    /// The time of the last confirmation on the page, even if it was revoked.
    pub confirmed_at: Option<Timestamp>,
    /// Whether the log has a current post-edit of the segment.
    pub is_learned: bool,
    /// The findings of `confirmed_target`.
    pub findings: Vec<JobFinding>,
    pub session: String,
    pub sequence: u64,
    pub translator: Option<String>,
    pub editing_seconds: Option<f64>,
    pub updated_at: Timestamp,
}

#[derive(Clone, Debug)]
pub(crate) struct JobSegment {
    pub index: u64,
    pub version: u64,
    pub content: SegmentContent,
    pub estimate: Option<SegmentEstimate>,
    pub edit: Option<SegmentEdit>,
    /// The segment's context with each translator who has edited it, by which `forget` finds it.
    pub edit_contexts: Vec<Context>,
}

impl SegmentContent {
    pub fn get_initial_text(&self) -> &str {
        self.segment.mt.as_deref().unwrap_or_default()
    }

    pub fn get_uploaded_target(&self) -> &str {
        self.edited_target.as_deref().unwrap_or(self.get_initial_text())
    }

    pub fn is_scorable(&self) -> bool {
        self.origin == SegmentOrigin::Mt && self.status == EditStatus::Open
    }

    /// Returns the segment with `target` as its MT, which is the text that the checks inspect.
    pub fn with_target(&self, target: &str) -> Segment {
        Segment { mt: Some(target.into()), ..self.segment.clone() }
    }
}

impl JobSegment {
    pub fn from_row(row: SegmentRow, job_id: JobId) -> Result<Self> {
        let SegmentRow { index, version, content, estimate, edit, edit_contexts, .. } = row;
        Ok(Self {
            index,
            version,
            content: job_id.decode_json(&content)?,
            estimate: (!estimate.is_empty()).then(|| job_id.decode_json(&estimate)).transpose()?,
            edit: (!edit.is_empty()).then(|| job_id.decode_json(&edit)).transpose()?,
            edit_contexts,
        })
    }

    pub fn to_row(&self) -> SegmentRow {
        SegmentRow {
            index: self.index,
            version: self.version,
            status: self.get_status() as u64,
            initial_status: self.content.status as u64,
            content: encode_json(&self.content),
            estimate: self.estimate.as_ref().map(encode_json).unwrap_or_default(),
            edit: self.edit.as_ref().map(encode_json).unwrap_or_default(),
            edit_contexts: self.edit_contexts.clone(),
        }
    }

    pub fn get_status(&self) -> EditStatus {
        let Some(edit) = &self.edit else { return self.content.status };
        match &edit.confirmed_target {
            Some(confirmed_target) if *confirmed_target == edit.target => EditStatus::Confirmed,
            None if edit.target == self.content.get_uploaded_target() => EditStatus::Open,
            _ => EditStatus::Draft,
        }
    }
}
