//! Simulates the audit of a job with known post-edits, after workspace histories that are designed
//! to bias it.

use anyhow::Result;
use editcast_engine::{
    ApprovalCandidate, ApprovalCriteria, DecisionPolicy, Estimator, Model, PreparedExample,
    ValidatedFeedback, compute_strict_hter,
};
use editcast_record::{Arrival, Feedback, HTER, SegmentStatus};
use rand::{SeedableRng, rngs::Xoshiro256PlusPlus, seq::SliceRandom};

/// The rows that a workspace has learned before the job. Like the job, they have no job name.
#[derive(Clone, Copy, Debug)]
pub enum History {
    /// No rows.
    Empty,
    /// 300 unedited rows of one sentence with different numbers.
    Templates,
    /// 2,000 unedited part numbers among 1,000 real post-edits.
    PartNumbers,
    /// 3,000 real post-edits by descending HTER.
    SortedFile,
    /// 3,000 unedited rows, as from a high-quality archive or from approved segments that were
    /// returned without receipts.
    UneditedArchive,
}

/// Counts of segments and of their source words.
#[derive(Clone, Copy, Debug, Default)]
pub struct SegmentCounts {
    /// The number of segments.
    pub segment_count: u64,
    /// The number of segments whose HTER exceeds the tolerance.
    pub failure_count: u64,
    /// The number of whitespace-separated source words.
    pub word_count: u64,
}

/// The outcome of one job's audit.
#[derive(Clone, Copy, Debug, Default)]
pub struct AuditResult {
    /// All segments of the job.
    pub total: SegmentCounts,
    /// The segments that were post-edited for the audit.
    pub audited: SegmentCounts,
    /// The segments that were approved after the last round.
    pub approved: SegmentCounts,
    /// The number of rounds in which audits were requested.
    pub round_count: u64,
}

/// Returns `row` with its post-edit as the MT, so that it needs no edit.
fn create_unedited_row(row: &Feedback) -> Feedback {
    let mut unedited_row = Feedback { labels: [].into(), ..row.clone() };
    unedited_row.segment.mt.clone_from(&row.post_edit);
    unedited_row
}

impl History {
    /// All variants.
    pub const ALL: [Self; 5] =
        [Self::Empty, Self::Templates, Self::PartNumbers, Self::SortedFile, Self::UneditedArchive];

    /// Creates the history's rows from at least 3,000 English-German `real_rows`.
    pub fn create_rows(self, real_rows: &[Feedback]) -> Result<Vec<Feedback>> {
        let create_row = |source: String, target: String| {
            let mut row = Feedback { post_edit: Some(target), ..real_rows[0].clone() };
            row.segment.source = source;
            create_unedited_row(&row)
        };
        Ok(match self {
            Self::Empty => Vec::new(),
            Self::Templates => (0..300)
                .map(|number| {
                    create_row(
                        format!("Order number {number} has been shipped"),
                        format!("Bestellnummer {number} wurde versandt"),
                    )
                })
                .collect(),
            Self::PartNumbers => {
                let part_numbers = (0..2_000)
                    .map(|number| create_row(format!("4711-{number}"), format!("4711-{number}")));
                real_rows[..1_000].iter().cloned().chain(part_numbers).collect()
            }
            Self::SortedFile => {
                let mut rows = real_rows[..3_000]
                    .iter()
                    .map(|row| ValidatedFeedback::new(row.clone()))
                    .collect::<Result<Vec<_>, _>>()?;
                rows.sort_by(|a, b| {
                    b.feedback().labels[HTER].total_cmp(&a.feedback().labels[HTER])
                });
                rows.iter().map(|row| row.feedback().clone()).collect()
            }
            Self::UneditedArchive => real_rows[..3_000].iter().map(create_unedited_row).collect(),
        })
    }
}

/// Sets ids that depend on `seed`, so that each seed draws a different audit sample.
pub fn assign_ids(rows: &mut [Feedback], seed: u64) {
    for (index, row) in rows.iter_mut().enumerate() {
        row.segment.id = Some(format!("{seed}-{index}"));
    }
}

/// Creates a job whose MT is the human translations of `real_rows`. A random fraction
/// `failure_rate` of the rows is edited heavily, which no model can predict. Only the post-edits
/// depend on `failure_rate`.
pub fn create_job(real_rows: &[Feedback], failure_rate: f64, seed: u64) -> Vec<Feedback> {
    let mut rows = Vec::from_iter(real_rows.iter().map(create_unedited_row));
    rows.shuffle(&mut Xoshiro256PlusPlus::seed_from_u64(seed));
    assign_ids(&mut rows, seed);
    for row in &mut rows[..(failure_rate * real_rows.len() as f64).round() as usize] {
        row.post_edit = Some("Anders".into());
    }
    rows
}

/// Creates the approval candidates of `job`, as the first pass of `editcast score` does.
pub fn create_candidates(model: &Model, job: &[Feedback]) -> Result<Vec<ApprovalCandidate>> {
    let policy = DecisionPolicy::default();
    let mut candidates = Vec::new();
    for batch in job.chunks(model.batch_size()) {
        let segments = Vec::from_iter(batch.iter().map(|row| &row.segment));
        for (segment, prediction) in segments.iter().zip(model.predict_batch(&segments)) {
            candidates.push(ApprovalCandidate::new(
                segment,
                prediction?,
                SegmentStatus::Open,
                None,
                &policy,
            ));
        }
    }
    Ok(candidates)
}

/// Scores `job`, learns the requested audits, and repeats until none is requested.
pub fn simulate_audit(
    mut estimator: Estimator,
    job: &[Feedback],
    candidates: &[ApprovalCandidate],
    approval: ApprovalCriteria,
) -> Result<AuditResult> {
    let mut result = AuditResult::default();
    let mut is_audited = vec![false; job.len()];
    let plan = loop {
        let plan = estimator.plan_approval(candidates, approval);
        let audit_indices = Vec::from_iter(
            (0..job.len()).filter(|&index| plan.requires_audit(&job[index].segment)),
        );
        if audit_indices.is_empty() {
            break plan;
        }
        result.round_count += 1;
        // As in a workspace, each round is a separate delivery.
        let arrival = Arrival { microsecond: result.round_count as i64, file_index: 0 };
        for index in audit_indices {
            is_audited[index] = true;
            let audit = Feedback { arrival: Some(arrival), ..job[index].clone() };
            estimator.learn(&PreparedExample::new(estimator.model(), audit)?)?;
        }
    };
    for (row, is_audited) in job.iter().zip(is_audited) {
        let is_failure = compute_strict_hter(row)? > Some(approval.tolerance);
        let word_count = row.segment.source.split_whitespace().count() as u64;
        for (counts, is_counted) in [
            (&mut result.total, true),
            (&mut result.audited, is_audited),
            (&mut result.approved, plan.is_approved(&row.segment)),
        ] {
            if is_counted {
                counts.segment_count += 1;
                counts.failure_count += u64::from(is_failure);
                counts.word_count += word_count;
            }
        }
    }
    Ok(result)
}

impl AuditResult {
    /// Whether the fraction of approved segments that exceed the tolerance is above `max_risk`.
    pub fn exceeds_risk(&self, approval: ApprovalCriteria) -> bool {
        self.approved.failure_count as f64 > approval.max_risk * self.approved.segment_count as f64
    }
}
