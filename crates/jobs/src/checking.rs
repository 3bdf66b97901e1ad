//! Validates edits and runs the checks and the model on them, before the write lock is taken.

use editcast_checks::check_segment;
use editcast_engine::{
    ValidatedFeedback,
    formats::{CatErrorKind, SizeLimit, SizeUnit},
    record::{Feedback, Finding, Flag, Severity},
    validate_feedback_batch,
};
use editcast_text::MAX_BYTES;
use serde::Deserialize;
use utoipa::ToSchema;

use crate::{
    JobError, JobId, JobService,
    error::{Result, check_length},
    segment::{SegmentContent, SegmentOrigin},
    spans::JobFinding,
};

const MAX_SESSION_BYTES: usize = 64;
const MAX_TRANSLATOR_BYTES: usize = 200;
const MAX_EDITING_SECONDS: f64 = 1e7;
/// An error of these checks can break the program that displays the translation.
const BLOCKING_CHECKS: [Flag; 3] = [Flag::Tags, Flag::Placeholders, Flag::FileSyntax];

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub(crate) enum EditAction {
    Draft,
    Confirm,
    Unconfirm,
}

/// One change to a segment.
#[derive(Clone, Debug, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
#[schema(as = JobEdit)]
pub struct EditRequest {
    /// The index of the segment.
    pub(crate) index: u64,
    #[schema(inline)]
    pub(crate) action: EditAction,
    /// The new text, for every action.
    pub(crate) target: String,
    /// The segment's `version` that the edit is based on. It is ignored if `session` made the last edit.
    pub(crate) base_version: u64,
    /// A random id of the browser tab or other client.
    pub(crate) session: String,
    /// Increases with each edit of `session`, so that a repeated edit changes nothing.
    pub(crate) sequence: u64,
    /// The person who made the edit.
    pub(crate) translator: Option<String>,
    /// The total editing time of the segment.
    pub(crate) editing_seconds: Option<f64>,
    /// Confirm despite a rejection that has `can_force`.
    #[serde(default, rename = "force")]
    is_forced: bool,
}

/// Why a text is not confirmed.
#[derive(Clone, Debug)]
pub(crate) struct Rejection {
    pub findings: Vec<JobFinding>,
    pub can_force: bool,
}

/// An edit with everything that can be computed without the segment's current state.
pub struct PreparedEdit {
    pub(crate) request: EditRequest,
    /// For a confirmation, its findings or the reason to store it as a draft.
    pub(crate) check_result: Result<Vec<JobFinding>, Rejection>,
    /// For an accepted confirmation of MT within the size limits, the post-edit to learn.
    pub(crate) feedback: Option<ValidatedFeedback>,
}

impl EditRequest {
    fn validate(&mut self) -> Result<()> {
        self.translator = self
            .translator
            .take()
            .map(|name| name.trim().to_owned())
            .filter(|name| !name.is_empty());
        check_length("target", &self.target, MAX_BYTES)?;
        check_length("session", &self.session, MAX_SESSION_BYTES)?;
        check_length(
            "translator",
            self.translator.as_deref().unwrap_or_default(),
            MAX_TRANSLATOR_BYTES,
        )?;
        match self.editing_seconds {
            Some(seconds) if !(0.0..=MAX_EDITING_SECONDS).contains(&seconds) => {
                Err(JobError::InvalidEditingTime { seconds, max_seconds: MAX_EDITING_SECONDS })
            }
            _ => Ok(()),
        }
    }

    /// Returns the feedback for the segment, which is credited to this edit's translator.
    pub(crate) fn create_feedback(&self, content: &SegmentContent) -> Feedback {
        let mut segment = content.segment.clone();
        segment.context.translator.clone_from(&self.translator);
        let seconds = self.editing_seconds.filter(|&seconds| seconds > 0.0);
        Feedback {
            segment,
            post_edit: Some(self.target.clone()),
            labels: seconds.map(|seconds| ("seconds".into(), seconds)).into_iter().collect(),
            mt_occurrence: Some(content.occurrence),
            ..Feedback::default()
        }
    }
}

fn convert_file_error(error: &CatErrorKind) -> Finding {
    let check = match error {
        CatErrorKind::EmptyTarget => Flag::Empty,
        CatErrorKind::UnknownTag(_)
        | CatErrorKind::UnmatchedClosingTag(_)
        | CatErrorKind::UnclosedTag(_) => Flag::Tags,
        _ => Flag::FileSyntax,
    };
    Finding::error(check, error.to_string())
}

fn check_size(limit: SizeLimit, plain_text: &str) -> Option<Finding> {
    let size = limit.measure_size(plain_text);
    let unit = if limit.unit == SizeUnit::CodePoints { "characters" } else { "bytes" };
    let message = format!("the target has {size} {unit}, but the file allows {}", limit.max_size);
    (size > limit.max_size).then(|| Finding::error(Flag::Length, message))
}

impl JobService {
    fn check_confirmation(
        &self,
        content: &SegmentContent,
        request: &EditRequest,
    ) -> Result<Vec<JobFinding>, Rejection> {
        let source = &content.segment.source;
        let target = &request.target;
        let convert_findings = |findings| JobFinding::convert_findings(findings, source, target);
        if let Err(error) = content.rules.check_target(source, target) {
            return Err(Rejection {
                findings: convert_findings(vec![convert_file_error(&error)]),
                can_force: false,
            });
        }
        let segment = content.with_target(target);
        let mut findings = check_segment(&segment);
        findings.extend(
            self.policy.glossary.iter().flat_map(|glossary| glossary.check_segment(&segment)),
        );
        findings.retain(|finding| !self.policy.hidden_flags.contains(&finding.check));
        let is_blocking = |finding: &&Finding| {
            finding.severity == Severity::Error && BLOCKING_CHECKS.contains(&finding.check)
        };
        let mut blocking_findings = Vec::from_iter(findings.iter().filter(is_blocking).cloned());
        let plain_text = content.rules.remove_tags(target);
        for finding in
            content.rules.size_limits.iter().filter_map(|&limit| check_size(limit, &plain_text))
        {
            blocking_findings.push(finding.clone());
            findings.push(finding);
        }
        if !blocking_findings.is_empty() && !request.is_forced {
            return Err(Rejection {
                findings: convert_findings(blocking_findings),
                can_force: true,
            });
        }
        Ok(convert_findings(findings))
    }

    /// Validates `requests` for [`JobService::apply_edits`], and runs the checks and the model.
    pub fn prepare_edits(
        &self,
        job_id: JobId,
        mut requests: Vec<EditRequest>,
    ) -> Result<Vec<PreparedEdit>> {
        let locate_error =
            |edit_index| move |cause| JobError::InvalidEdit { edit_index, cause: Box::new(cause) };
        let contents: Vec<SegmentContent> = self.read_job(job_id, |transaction, job| {
            let load_content = |(edit_index, request): (usize, &mut EditRequest)| {
                let segment =
                    request.validate().and_then(|()| job.load_segment(transaction, request.index));
                Ok(segment.map_err(locate_error(edit_index))?.content)
            };
            requests.iter_mut().enumerate().map(load_content).collect()
        })?;
        let mut edits = Vec::new();
        let mut batch = Vec::new();
        let mut batch_edit_indices = Vec::new();
        for (request, content) in requests.into_iter().zip(&contents) {
            let is_confirmation = request.action == EditAction::Confirm;
            let check_result = if is_confirmation {
                self.check_confirmation(content, &request)
            } else {
                Ok(Vec::new())
            };
            if is_confirmation && check_result.is_ok() && content.origin == SegmentOrigin::Mt {
                batch.push(request.create_feedback(content));
                batch_edit_indices.push(edits.len());
            }
            edits.push(PreparedEdit { request, check_result, feedback: None });
        }
        let results = validate_feedback_batch(&self.estimator, &batch);
        for (edit_index, result) in batch_edit_indices.into_iter().zip(results) {
            edits[edit_index].feedback = match result {
                Err(error) if error.is_size_limit() => None,
                result => Some(result.map_err(|error| locate_error(edit_index)(error.into()))?),
            };
        }
        Ok(edits)
    }
}
