//! Measures approval: the fraction of real jobs that an audit certifies, and how often `max_risk`
//! is exceeded.

use std::{
    num::NonZeroU64,
    path::{Path, PathBuf},
};

use anyhow::Result;
use clap::Args;
use editcast_engine::{ApprovalCriteria, Estimator, Model, OnlineLearnerConfig};
use editcast_lab::{
    STREAMS,
    audit::{AuditResult, History, assign_ids, create_candidates, create_job, simulate_audit},
    prepare_examples, read_records,
};
use editcast_record::{ContextField, Feedback};
use rayon::prelude::*;

pub const EVAL_SETS: [&str; 3] = ["maia-2022-pe", "matos-2024-pe", "wmtqe19-pe"];
const APPROVAL_CRITERIA: [ApprovalCriteria; 3] = [
    ApprovalCriteria { tolerance: 0.05, max_risk: 0.1, min_audit_fraction: None },
    ApprovalCriteria { tolerance: 0.2, max_risk: 0.4, min_audit_fraction: None },
    ApprovalCriteria { tolerance: 0.4, max_risk: 0.25, min_audit_fraction: None },
];
const JOB_SIZE: usize = 1_500;
const FAILURE_RATES: [f64; 4] = [0.02, 0.05, 0.11, 0.8];

#[derive(Args)]
pub struct ApprovalArgs {
    /// The directory that contains streams and eval
    data_directory: PathBuf,
    #[arg(long, default_value = "neural")]
    model: String,
    /// Simulate jobs with known failure rates after misleading histories, instead of auditing the
    /// real datasets
    #[arg(long = "histories")]
    should_simulate_histories: bool,
    /// The number of random draws for each row of the table
    #[arg(long = "seeds", default_value = "200")]
    seed_count: NonZeroU64,
}

fn format_percent(count: u64, total: u64) -> String {
    format!("{:.1}%", 100.0 * count as f64 / total.max(1) as f64)
}

fn sort_values(results: &[AuditResult], get_value: fn(&AuditResult) -> u64) -> Vec<u64> {
    let mut values = Vec::from_iter(results.iter().map(get_value));
    values.sort_unstable();
    values
}

fn format_violations(results: &[AuditResult], approval: ApprovalCriteria) -> String {
    format!(
        "{} of {}",
        results.iter().filter(|result| result.exceeds_risk(approval)).count(),
        results.len()
    )
}

/// Reads the first [`JOB_SIZE`] rows of the dataset's most frequent language pair.
fn read_job(path: &Path) -> Result<Vec<Feedback>> {
    let mut rows = read_records(path)?;
    let get_pair =
        |row: &Feedback| row.segment.context.get(ContextField::Langs).map(|pair| pair.into_owned());
    rows.sort_by_cached_key(get_pair);
    let largest_group =
        rows.chunk_by(|a, b| get_pair(a) == get_pair(b)).max_by_key(|rows| rows.len());
    Ok(largest_group.unwrap_or_default().iter().take(JOB_SIZE).cloned().collect())
}

impl ApprovalArgs {
    pub fn run(self) -> Result<()> {
        let model = Model::open(&self.model)?;
        model.load_encoder(&())?;
        if self.should_simulate_histories {
            self.measure_histories(&model)
        } else {
            self.measure_real_sets(&model)
        }
    }

    /// Calls `run_seed` with each seed and transposes the results: one vector per case, with one
    /// result per seed.
    fn run_seeds(
        &self,
        run_seed: impl Fn(u64) -> Result<Vec<AuditResult>> + Sync + Send,
    ) -> Result<Vec<Vec<AuditResult>>> {
        let rows =
            (0..self.seed_count.get()).into_par_iter().map(run_seed).collect::<Result<Vec<_>>>()?;
        Ok((0..rows[0].len())
            .map(|column_index| rows.iter().map(|row| row[column_index]).collect())
            .collect())
    }

    fn measure_real_sets(&self, model: &Model) -> Result<()> {
        println!(
            "| Data | Tolerance, risk | Bad, of all | Words audited | Words approved | Bad, of the approved | Draws above the risk |\n|---|---|{}",
            "--:|".repeat(5)
        );
        let paths = STREAMS
            .iter()
            .map(|name| (name, "streams"))
            .chain(EVAL_SETS.iter().map(|name| (name, "eval")));
        let estimator = Estimator::new(model.clone(), OnlineLearnerConfig::default());
        for (name, directory) in paths {
            let rows = read_job(&self.data_directory.join(format!("{directory}/{name}.jsonl.gz")))?;
            // Warms the encoding cache, so that each segment is encoded once for all seeds.
            rows.par_chunks(model.batch_size())
                .try_for_each(|batch| create_candidates(model, batch).map(drop))?;
            let columns = self.run_seeds(|seed| {
                let mut job = rows.clone();
                assign_ids(&mut job, seed);
                let candidates = create_candidates(model, &job)?;
                APPROVAL_CRITERIA
                    .into_iter()
                    .map(|approval| simulate_audit(estimator.clone(), &job, &candidates, approval))
                    .collect()
            })?;
            for (approval, results) in APPROVAL_CRITERIA.into_iter().zip(columns) {
                let sum_values =
                    |get_value: fn(&AuditResult) -> u64| results.iter().map(get_value).sum::<u64>();
                let word_count = sum_values(|result| result.total.word_count);
                println!(
                    "| {name} | {}, {} | {} | {} | {} | {} | {} |",
                    approval.tolerance,
                    approval.max_risk,
                    format_percent(
                        sum_values(|result| result.total.failure_count),
                        sum_values(|result| result.total.segment_count)
                    ),
                    format_percent(sum_values(|result| result.audited.word_count), word_count),
                    format_percent(sum_values(|result| result.approved.word_count), word_count),
                    format_percent(
                        sum_values(|result| result.approved.failure_count),
                        sum_values(|result| result.approved.segment_count)
                    ),
                    format_violations(&results, approval),
                );
            }
        }
        Ok(())
    }

    fn measure_histories(&self, model: &Model) -> Result<()> {
        println!(
            "| History | Bad, of the job | Median audits | Median rounds | Least approved | Median approved | Jobs above the risk |\n|---|{}",
            "--:|".repeat(6)
        );
        let approval = APPROVAL_CRITERIA[0];
        let rows = read_records(&self.data_directory.join("streams/wmt-ape-it-en-de.jsonl.gz"))?;
        let (job_rows, history_rows) = rows.split_at(JOB_SIZE);
        let mut estimators = Vec::new();
        for history in History::ALL {
            let mut estimator = Estimator::new(model.clone(), OnlineLearnerConfig::default());
            for example in prepare_examples(model, &history.create_rows(history_rows)?)? {
                estimator.learn(&example)?;
            }
            estimators.push(estimator);
        }
        let columns = self.run_seeds(|seed| {
            let jobs = FAILURE_RATES.map(|failure_rate| create_job(job_rows, failure_rate, seed));
            let candidates = create_candidates(model, &jobs[0])?;
            let cases = estimators
                .iter()
                .flat_map(|estimator| jobs.iter().map(move |job| (estimator, job)));
            cases
                .map(|(estimator, job)| {
                    simulate_audit(estimator.clone(), job, &candidates, approval)
                })
                .collect()
        })?;
        let cases = History::ALL
            .into_iter()
            .flat_map(|history| FAILURE_RATES.map(|failure_rate| (history, failure_rate)));
        for ((history, failure_rate), results) in cases.zip(columns) {
            let approved_counts = sort_values(&results, |result| result.approved.segment_count);
            let median_index = results.len() / 2;
            println!(
                "| {history:?} | {:.0}% | {} | {} | {} | {} | {} |",
                100.0 * failure_rate,
                sort_values(&results, |result| result.audited.segment_count)[median_index],
                sort_values(&results, |result| result.round_count)[median_index],
                format_percent(approved_counts[0], JOB_SIZE as u64),
                format_percent(approved_counts[median_index], JOB_SIZE as u64),
                format_violations(&results, approval),
            );
        }
        Ok(())
    }
}
