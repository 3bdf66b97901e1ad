//! Selects the segments to score, and stores their estimates.
//!
//! The position of the next unscored segment is stored, so scoring resumes after a restart.

use editcast_engine::{
    DecisionPolicy, Error, Scorer, ScoringInput, ScoringOptions,
    record::{Estimate, HTER, Severity},
};
use editcast_store::SegmentQuery;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{
    JobId, JobService, SegmentPage,
    error::Result,
    job::Job,
    segment::{EditStatus, JobSegment},
    spans::{JobFinding, JobSpan},
};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
enum ErrorSeverity {
    Minor,
    Major,
}

/// A part of the MT that probably needs editing.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
#[schema(as = JobErrorSpan)]
struct ErrorSpan {
    #[serde(flatten)]
    span: JobSpan,
    #[schema(inline)]
    severity: ErrorSeverity,
    message: String,
}

/// The predicted editing of a segment's MT.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
#[schema(as = JobEstimate)]
pub(crate) struct Prediction {
    predicted_hter: f64,
    /// The lower end of the 80% interval.
    low: f64,
    /// The upper end of the 80% interval.
    high: f64,
    /// The number of words in the MT.
    word_count: usize,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    flags: Vec<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    findings: Vec<JobFinding>,
    /// Sorted and disjoint.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    errors: Vec<ErrorSpan>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum EstimateOutcome {
    Prediction(Prediction),
    Error(String),
}

/// The stored result of scoring a segment. Its serialized names are part of the workspace format.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct SegmentEstimate {
    pub(crate) outcome: EstimateOutcome,
    pub(crate) frozen_hter: Option<f64>,
    /// Also true for a hidden flag, which prevents approval too.
    pub(crate) is_flagged: bool,
}

/// Segments of one job to score.
pub struct ScoringBatch {
    job_id: JobId,
    indices: Vec<u64>,
    /// The job's `next_unscored_index` once this batch is stored.
    end_index: u64,
    /// The segments, which the caller takes and passes to [`JobService::score_segments`].
    pub inputs: Vec<ScoringInput>,
}

/// Merges the spans of the errors, the warnings and the words tagged BAD, in that order of precedence.
fn list_error_spans(findings: &[JobFinding], estimate: &Estimate) -> Vec<ErrorSpan> {
    let convert_finding = |finding: &JobFinding| {
        let is_major = finding.severity == Severity::Error;
        let severity = if is_major { ErrorSeverity::Major } else { ErrorSeverity::Minor };
        Some(ErrorSpan { span: finding.mt_span?, severity, message: finding.message.clone() })
    };
    let mut candidates = Vec::from_iter(findings.iter().filter_map(convert_finding));
    candidates.sort_by_key(|error| error.severity != ErrorSeverity::Major);
    candidates.extend(estimate.words.iter().filter(|word| word.is_bad).map(|word| ErrorSpan {
        span: JobSpan { start: word.start, end: word.end },
        severity: ErrorSeverity::Minor,
        message: format!("{:.0}% likely to be edited", 100.0 * word.p_edit),
    }));
    let mut errors: Vec<ErrorSpan> = Vec::new();
    for candidate in candidates {
        let JobSpan { start, end } = candidate.span;
        let index = errors.partition_point(|error| error.span.end <= start);
        if start < end && errors.get(index).is_none_or(|next_error| end <= next_error.span.start) {
            errors.insert(index, candidate);
        }
    }
    errors
}

impl ScoringBatch {
    fn new(job_id: JobId, segments: Vec<JobSegment>, end_index: u64) -> Self {
        let (indices, inputs) = segments
            .into_iter()
            .map(|segment| (segment.index, ScoringInput::from(segment.content.segment)))
            .unzip();
        Self { job_id, indices, end_index, inputs }
    }
}

impl JobService {
    fn convert_estimate(&self, result: Result<Estimate, Error>) -> SegmentEstimate {
        let create_failure = |message| SegmentEstimate {
            outcome: EstimateOutcome::Error(message),
            frozen_hter: None,
            is_flagged: false,
        };
        let mut estimate = match result {
            Ok(estimate) => estimate.into_utf16_offsets(),
            Err(error) => return create_failure(error.to_string()),
        };
        let Some(hter) = estimate.get_prediction(HTER) else {
            return create_failure("the model does not predict HTER".into());
        };
        let is_flagged = !estimate.flags.is_empty();
        let is_visible = |flag: &_| !self.policy.hidden_flags.contains(flag);
        estimate.flags.retain(is_visible);
        estimate.findings.retain(|finding| is_visible(&finding.check));
        let findings =
            JobFinding::convert_findings(estimate.findings.clone(), estimate.source, estimate.mt);
        let prediction = Prediction {
            predicted_hter: hter.value,
            low: hter.low,
            high: hter.high,
            word_count: estimate.words.len(),
            flags: estimate.flags.iter().map(|flag| flag.as_str().into()).collect(),
            errors: list_error_spans(&findings, &estimate),
            findings,
        };
        let outcome = EstimateOutcome::Prediction(prediction);
        SegmentEstimate { outcome, frozen_hter: estimate.frozen_hter, is_flagged }
    }

    /// Scores `inputs` with the current state of the workspace. An error becomes a segment's result.
    pub fn score_segments(&self, inputs: &[ScoringInput]) -> Vec<SegmentEstimate> {
        let policy =
            DecisionPolicy { glossary: self.policy.glossary.clone(), ..DecisionPolicy::default() };
        let options = ScoringOptions { policy, ..ScoringOptions::default() };
        let scorer = Scorer::new(self.estimator.clone(), options)
            .expect("no label or approval is requested");
        scorer.score_batch(inputs, |_, result| self.convert_estimate(result))
    }

    /// Returns the unscored ones among the next `segment_count` segments of each unfinished job.
    pub fn list_pending_batches(&self, segment_count: u64) -> Result<Vec<ScoringBatch>> {
        let store = self.open_store()?;
        let transaction = store.begin_read()?;
        let mut batches = Vec::new();
        for job in Job::load_all(&transaction)? {
            let start_index = job.record.next_unscored_index;
            if job.record.unscored_count > 0 && start_index < job.record.segment_count {
                let query = SegmentQuery { start_index, limit: segment_count, ..SegmentQuery::ALL };
                let mut segments = job.load_segments(&transaction, query)?;
                segments
                    .retain(|segment| segment.content.is_scorable() && segment.estimate.is_none());
                batches.push(ScoringBatch::new(job.id, segments, start_index + segment_count));
            }
        }
        Ok(batches)
    }

    /// Returns the MT segments at `indices`, except those whose post-edit a new estimate would have seen.
    pub fn create_rescoring_batch(&self, job_id: JobId, indices: &[u64]) -> Result<ScoringBatch> {
        self.read_job(job_id, |transaction, job| {
            let segments = indices.iter().map(|&index| job.load_segment(transaction, index));
            let mut segments: Vec<_> = segments.collect::<Result<_>>()?;
            segments.sort_by_key(|segment| segment.index);
            segments.dedup_by_key(|segment| segment.index);
            segments.retain(|segment| {
                let is_learned = segment.edit.as_ref().is_some_and(|edit| edit.is_learned);
                segment.content.is_scorable()
                    && !is_learned
                    && segment.get_status() != EditStatus::Confirmed
            });
            Ok(ScoringBatch::new(job_id, segments, 0))
        })
    }

    /// Stores `estimates`, one per segment of `batch`. Another replica may have scored them too.
    pub fn save_estimates(
        &self,
        batch: &ScoringBatch,
        estimates: Vec<SegmentEstimate>,
    ) -> Result<()> {
        self.write_jobs(|transaction| {
            let mut job = Job::load(transaction, batch.job_id)?;
            let mut segments = Vec::new();
            for (&index, estimate) in batch.indices.iter().zip(estimates) {
                let mut segment = job.load_segment(transaction, index)?;
                job.record.unscored_count -=
                    u64::from(segment.estimate.replace(estimate).is_none());
                segments.push(segment);
            }
            job.record.next_unscored_index = job.record.next_unscored_index.max(batch.end_index);
            job.save(transaction, &segments)
        })
    }

    /// Returns the current state of the segments at `indices`.
    pub fn get_segments(&self, job_id: JobId, indices: &[u64]) -> Result<SegmentPage> {
        self.read_job(job_id, |transaction, job| {
            let segments =
                indices.iter().map(|&index| job.load_segment(transaction, index).map(Into::into));
            let segments = segments.collect::<Result<_>>()?;
            Ok(SegmentPage { job: self.create_view(transaction, job)?, segments, next_start: None })
        })
    }
}
