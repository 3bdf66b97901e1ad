//! Creates a job from an uploaded file.

use std::{collections::HashSet, sync::Arc};

use editcast_engine::{
    formats::{
        CatEntry, ConfirmationState, EditableSegment, FileKind, InputSource, TargetSyntax,
        read_editable_segments,
    },
    record::{Context, Feedback, OccurrenceCounter, TranslationOrigin},
};
use jiff::Timestamp;

use crate::{
    JobError, JobId, JobService, JobSettings, JobView,
    error::{Result, check_length},
    job::{Job, JobFormat, JobRecord, ReadOptions, encode_json},
    segment::{EditStatus, JobSegment, SegmentContent, SegmentOrigin},
};

const MAX_JOB_SEGMENTS: usize = 100_000;
const MAX_NAME_BYTES: usize = 1_000;
/// The `hold` values that show that a person has already worked on the target.
const EDITED_HOLD_REASONS: [&str; 3] = ["being edited", "awaiting review", "rejected"];

/// A file to post-edit.
pub struct JobUpload {
    /// The file name, which is also the default of the context field `job`.
    pub name: String,
    /// The content of the file.
    pub bytes: Arc<[u8]>,
    /// The context of the segments whose file does not specify it.
    pub defaults: Context,
    /// Further origin names that count as MT; `any` matches every origin.
    pub mt_origins: Vec<String>,
}

/// PO has no state for a finished translation. A message without `fuzzy` is one if the file marks
/// other work as open. A file without such work can only have been uploaded for review.
fn confirm_finished_messages(segments: &mut [EditableSegment]) {
    let is_open =
        |entry: &CatEntry| entry.state == ConfirmationState::Draft || entry.target.is_empty();
    let is_po = matches!(segments[0].rules.syntax, TargetSyntax::Po { .. });
    if is_po && segments.iter().any(|segment| is_open(&segment.entry)) {
        for segment in segments.iter_mut().filter(|segment| !is_open(&segment.entry)) {
            segment.entry.state = ConfirmationState::Confirmed("translated".into());
        }
    }
}

/// Returns `Mt` only if the text of the MT is known.
fn detect_origin(entry: &CatEntry) -> SegmentOrigin {
    let has_human_work = entry.is_confirmed() && !entry.was_auto_confirmed
        || entry.hold_reason.is_some_and(|reason| EDITED_HOLD_REASONS.contains(&reason));
    match entry.origin {
        _ if entry.target.trim().is_empty() => SegmentOrigin::Untranslated,
        Some(TranslationOrigin::Tm) => SegmentOrigin::Tm,
        Some(TranslationOrigin::Human) => SegmentOrigin::Human,
        None if entry.is_reference => SegmentOrigin::Human,
        _ if has_human_work && entry.original_mt.is_none() => SegmentOrigin::Human,
        _ => SegmentOrigin::Mt,
    }
}

fn create_content(
    editable_segment: EditableSegment,
    occurrences: &mut OccurrenceCounter,
) -> SegmentContent {
    let EditableSegment { mut segment, entry, rules } = editable_segment;
    let origin = detect_origin(&entry);
    let status = if entry.is_locked || rules.is_read_only {
        EditStatus::Locked
    } else if entry.is_confirmed() && origin != SegmentOrigin::Untranslated
        || entry.is_reference && origin != SegmentOrigin::Mt
    {
        EditStatus::Confirmed
    } else {
        EditStatus::Open
    };
    let original_mt = entry.original_mt.filter(|_| origin == SegmentOrigin::Mt);
    let initial_text = original_mt.unwrap_or_else(|| entry.target.clone());
    let edited_target = (entry.target != initial_text).then_some(entry.target);
    segment.mt = Some(initial_text);
    segment.context.translator = None;
    let mut feedback = Feedback { segment, ..Feedback::default() };
    occurrences.assign_identity(&mut feedback);
    SegmentContent {
        segment: feedback.segment,
        edited_target,
        origin,
        status,
        occurrence: feedback.mt_occurrence.unwrap_or(1),
        rules,
        comment: entry.comment,
        hold: entry.hold_reason.map(Into::into),
    }
}

/// Returns the distinct contexts of `segments`, with the translators that the file names.
fn list_contexts(segments: &[EditableSegment]) -> Vec<Context> {
    let mut seen_contexts = HashSet::new();
    let contexts = segments.iter().map(|segment| &segment.segment.context);
    contexts.filter(|context| seen_contexts.insert(encode_json(context))).cloned().collect()
}

impl JobService {
    /// Reads and stores `upload`. Its segments have no estimates yet.
    pub fn create_job(&self, upload: JobUpload) -> Result<JobView> {
        let JobUpload { name, bytes, defaults, mt_origins } = upload;
        check_length("name", &name, MAX_NAME_BYTES)?;
        let read_options = ReadOptions { defaults, mt_origins };
        let schema = read_options.create_schema();
        let input = InputSource::Bytes(name.clone(), bytes.clone());
        let mut segments = read_editable_segments(&input, &schema, MAX_JOB_SEGMENTS)?;
        if segments.is_empty() {
            return Err(JobError::NoSegments(name));
        }
        if !read_options.mt_origins.iter().any(|origin| origin == "any") {
            confirm_finished_messages(&mut segments);
        }
        for EditableSegment { segment, .. } in &mut segments {
            self.estimator.with_view(|view| view.check_client(segment))?;
            segment.context.job.get_or_insert_with(|| name.clone());
        }
        let contexts = list_contexts(&segments);
        let mut occurrences = OccurrenceCounter::default();
        let mut scorable_count = 0;
        let mut rows = Vec::with_capacity(segments.len());
        for (index, segment) in (0..).zip(segments) {
            let content = create_content(segment, &mut occurrences);
            scorable_count += u64::from(content.is_scorable());
            let edit_contexts = Vec::new();
            let segment = JobSegment {
                index,
                version: 0,
                content,
                estimate: None,
                edit: None,
                edit_contexts,
            };
            rows.push(segment.to_row());
        }
        let format = match input.detect_kind(&schema)? {
            FileKind::Workbook => JobFormat::Workbook,
            FileKind::Text => JobFormat::Table,
            _ => JobFormat::Cat,
        };
        let created_at = Timestamp::now();
        let record = JobRecord {
            name,
            format,
            read_options,
            source_lang: contexts[0].source_lang.clone(),
            target_lang: contexts[0].target_lang.clone(),
            created_at,
            updated_at: created_at,
            segment_count: rows.len() as u64,
            scorable_count,
            unscored_count: scorable_count,
            next_unscored_index: 0,
            settings: JobSettings::from_criteria(self.policy.approval),
        };
        let job = Job { id: JobId::generate(), revision: 1, record };
        self.write_jobs(|transaction| {
            let job_row = job.to_row();
            transaction.insert_job(&job_row, &contexts, &bytes)?;
            Ok(transaction.insert_job_segments(&job_row, &rows)?)
        })?;
        self.get_job(job.id)
    }
}
