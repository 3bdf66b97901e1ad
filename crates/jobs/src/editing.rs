//! Applies edits with optimistic concurrency control, and derives their changes to the log.

use std::collections::{BTreeMap, BTreeSet, btree_map::Entry};

use editcast_engine::{
    LogChange, WorkspaceWriter,
    record::{Context, Feedback},
};
use editcast_store::Transaction;
use jiff::{SignedDuration, Timestamp};
use serde::Serialize;
use utoipa::ToSchema;

use crate::{
    JobId, JobService, PreparedEdit,
    checking::{EditAction, Rejection},
    error::Result,
    job::Job,
    segment::{EditStatus, JobSegment, SegmentEdit},
    segment_view::SegmentView,
    spans::JobFinding,
};

#[derive(Clone, Copy, Debug, Serialize, ToSchema)]
#[serde(rename_all = "snake_case")]
enum EditOutcome {
    Applied,
    /// Another session has changed the segment since `base_version`. Nothing is stored.
    Conflict,
    /// The text is stored as a draft, unless the segment is locked.
    Rejected,
}

/// The result of one edit.
#[derive(Serialize, ToSchema)]
pub struct EditResult {
    #[schema(inline)]
    outcome: EditOutcome,
    /// The segment after this edit.
    segment: SegmentView,
    /// The cause of a conflict or a rejection.
    #[serde(skip_serializing_if = "Option::is_none")]
    message: Option<String>,
    /// The findings that prevent the confirmation.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    findings: Vec<JobFinding>,
    /// Whether the same edit with `force` would be confirmed.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    can_force: bool,
}

/// The committed results of a request's edits.
pub struct EditResults {
    /// One result per edit.
    pub results: Vec<EditResult>,
    /// The number of post-edits that were added or replaced.
    pub post_edit_count: u64,
}

impl EditResult {
    fn new(outcome: EditOutcome, segment: &JobSegment, message: Option<String>) -> Self {
        Self {
            outcome,
            segment: segment.clone().into(),
            message,
            findings: Vec::new(),
            can_force: false,
        }
    }

    fn from_rejection(segment: &JobSegment, Rejection { findings, can_force }: Rejection) -> Self {
        let message =
            findings.first().map(|finding| format!("Not confirmed: {}.", finding.message));
        Self { findings, can_force, ..Self::new(EditOutcome::Rejected, segment, message) }
    }
}

/// Stores the text and the state of `prepared_edit` in `segment`. Returns the change to the log.
fn update_segment(segment: &mut JobSegment, prepared_edit: PreparedEdit) -> Option<LogChange> {
    let PreparedEdit { request, check_result, feedback } = prepared_edit;
    let content = &segment.content;
    let is_confirmed_in_file = content.status == EditStatus::Confirmed;
    let edit = segment.edit.get_or_insert_with(|| SegmentEdit {
        confirmed_target: is_confirmed_in_file.then(|| content.get_uploaded_target().into()),
        ..SegmentEdit::default()
    });
    // A revision also supersedes the post-edit of another translator.
    let is_revision = is_confirmed_in_file || edit.confirmed_at.is_some();
    let was_learned = edit.is_learned;
    edit.updated_at = Timestamp::now();
    match (request.action, check_result) {
        (EditAction::Confirm, Ok(findings)) => {
            // The log keeps the later confirmation, and the clocks of two replicas may differ.
            let min_time = edit.confirmed_at.map(|time| time + SignedDuration::from_micros(1));
            edit.confirmed_at = min_time.max(Some(edit.updated_at));
            edit.confirmed_target = Some(request.target.clone());
            edit.findings = findings;
            edit.is_learned = feedback.is_some();
        }
        (EditAction::Unconfirm, _) => {
            edit.confirmed_target = None;
            edit.findings.clear();
            edit.is_learned = false;
        }
        _ => {}
    }
    let log_change = match feedback {
        Some(mut feedback) => {
            feedback.0.confirmed_at = edit.confirmed_at;
            feedback.0.is_revision = is_revision;
            Some(LogChange::Learn(vec![feedback]))
        }
        None => (was_learned && !edit.is_learned).then(|| {
            LogChange::Retract(vec![Feedback { is_revision, ..request.create_feedback(content) }])
        }),
    };
    let context =
        Context { translator: request.translator.clone(), ..content.segment.context.clone() };
    if !segment.edit_contexts.contains(&context) {
        segment.edit_contexts.push(context);
    }
    segment.version += 1;
    edit.target = request.target;
    edit.session = request.session;
    edit.sequence = request.sequence;
    edit.translator = request.translator;
    edit.editing_seconds = request.editing_seconds.or(edit.editing_seconds);
    log_change
}

fn apply_edit(
    segment: &mut JobSegment,
    prepared_edit: PreparedEdit,
    log_changes: &mut Vec<LogChange>,
) -> EditResult {
    let request = &prepared_edit.request;
    if segment.content.status == EditStatus::Locked {
        return EditResult::new(
            EditOutcome::Rejected,
            segment,
            Some("The segment is locked.".into()),
        );
    }
    let previous_edit = segment.edit.as_ref();
    let session_sequence =
        previous_edit.filter(|edit| edit.session == request.session).map(|edit| edit.sequence);
    if session_sequence.is_none() && request.base_version != segment.version {
        let author =
            previous_edit.and_then(|edit| edit.translator.as_deref()).unwrap_or("Someone else");
        let message = format!("{author} has changed this segment in another tab or browser.");
        return EditResult::new(EditOutcome::Conflict, segment, Some(message));
    }
    let rejection = prepared_edit.check_result.as_ref().err().cloned();
    if session_sequence < Some(request.sequence) {
        log_changes.extend(update_segment(segment, prepared_edit));
    }
    match rejection {
        Some(rejection) => EditResult::from_rejection(segment, rejection),
        None => EditResult::new(EditOutcome::Applied, segment, None),
    }
}

/// Stores `edits`, appends their results to `results`, and returns their changes to the log.
fn write_edits(
    transaction: &Transaction,
    job_id: JobId,
    edits: Vec<PreparedEdit>,
    results: &mut Vec<EditResult>,
) -> Result<Vec<LogChange>> {
    let mut job = Job::load(transaction, job_id)?;
    let mut segments = BTreeMap::new();
    let mut changed_indices = BTreeSet::new();
    let mut log_changes = Vec::new();
    for edit in edits {
        let index = edit.request.index;
        let segment = match segments.entry(index) {
            Entry::Occupied(entry) => entry.into_mut(),
            Entry::Vacant(entry) => entry.insert(job.load_segment(transaction, index)?),
        };
        let previous_version = segment.version;
        results.push(apply_edit(segment, edit, &mut log_changes));
        if segment.version != previous_version {
            changed_indices.insert(index);
        }
    }
    if !changed_indices.is_empty() {
        job.record.updated_at = Timestamp::now();
        job.save(transaction, changed_indices.iter().map(|index| &segments[index]))?;
    }
    Ok(log_changes)
}

impl JobService {
    /// Applies `edits` in order, and commits them together with their post-edits and retractions.
    pub fn apply_edits(
        writer: &mut WorkspaceWriter,
        job_id: JobId,
        edits: Vec<PreparedEdit>,
    ) -> Result<EditResults> {
        let mut results = Vec::new();
        let mut post_edit_count = 0;
        writer.apply_changes_with(|transaction| -> Result<_> {
            let log_changes = write_edits(transaction, job_id, edits, &mut results)?;
            post_edit_count =
                log_changes.iter().filter(|change| matches!(change, LogChange::Learn(_))).count();
            Ok(log_changes)
        })?;
        Ok(EditResults { results, post_edit_count: post_edit_count as u64 })
    }
}
