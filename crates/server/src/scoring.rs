//! Runs the library's [`Scorer`] on the rows of a request, in a worker pool.

use std::sync::Arc;

use editcast_engine::{
    ApprovalCriteria, DEFAULT_WORKSPACE_NAME, DecisionPolicy, Scorer, ScoringInput, ScoringOptions,
    formats::Row, record::Estimate,
};
use serde::Deserialize;
use utoipa::{IntoParams, ToSchema};

use crate::{
    app::AppState,
    problem::Result,
    records::{EstimateJson, EstimatesResponse, ParsedRow},
    tenants::Tenant,
    worker_pools::PoolPermit,
};

#[derive(Clone, Copy, PartialEq, Deserialize, ToSchema)]
#[serde(rename_all = "kebab-case")]
pub enum OffsetUnit {
    CodePoints,
    #[serde(rename = "utf-16", alias = "utf16")]
    Utf16,
}

/// The query parameters of the routes that compute estimates.
#[derive(Clone, Copy, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct EstimateParams {
    /// The unit of the word offsets; by default code points. JavaScript, Java and C# index strings in UTF-16.
    #[param(inline)]
    offsets: Option<OffsetUnit>,
    /// The highest HTER that is acceptable without post-editing. Together with `max_risk`, it requests approval.
    #[param(minimum = 0, maximum = 0.99)]
    tolerance: Option<f64>,
    /// The highest fraction of approved segments that may exceed `tolerance`.
    #[param(minimum = 0.001, maximum = 0.9)]
    max_risk: Option<f64>,
    /// The minimum fraction of the approvable segments to audit. For streamed segments it is 0.1 by default.
    #[param(minimum = 0.01, maximum = 1)]
    audit: Option<f64>,
}

/// The context in which a request's rows are scored.
pub struct ScoringRequest<'a> {
    pub app: &'a AppState,
    pub tenant: &'a Tenant,
    pub permit: &'a PoolPermit<'a>,
    pub params: EstimateParams,
    /// Whether a few rows count as part of a stream, instead of as a whole job.
    pub allow_streaming: bool,
}

/// A row with its estimate.
pub struct ScoredRow<'a> {
    pub row: &'a Row,
    pub estimate: Estimate<'a>,
    /// The label that `low` and `high` refer to.
    pub primary_label: &'a str,
}

impl ScoringRequest<'_> {
    /// The server's policy can contain one client's glossary, so only the default workspace uses it.
    fn create_policy(&self) -> Result<DecisionPolicy> {
        let EstimateParams { tolerance, max_risk, audit, .. } = self.params;
        let default_policy = if self.tenant.name == DEFAULT_WORKSPACE_NAME {
            self.app.policy.clone()
        } else {
            DecisionPolicy::default()
        };
        Ok(DecisionPolicy {
            approval: ApprovalCriteria::new(tolerance, max_risk, audit)?
                .or(default_policy.approval),
            ..default_policy
        })
    }

    fn create_scorer(&self) -> Result<Scorer> {
        let options = ScoringOptions { policy: self.create_policy()?, ..ScoringOptions::default() };
        Ok(Scorer::new(self.tenant.shared_estimator.clone(), options)?)
    }

    /// Returns a scorer for `inputs`, with their audit planned if approval is requested.
    async fn prepare_scorer(&self, inputs: &Arc<Vec<ScoringInput>>) -> Result<Scorer> {
        let mut scorer = self.create_scorer()?;
        if self.allow_streaming {
            scorer.allow_streaming(inputs.len());
        }
        if !scorer.needs_audit_plan() {
            return Ok(scorer);
        }
        // The workers share a second scorer, since `plan_audit` needs exclusive access to the first.
        let ranking_scorer = self.create_scorer()?;
        let rank_chunk = move |_, chunk: &[ScoringInput]| ranking_scorer.create_candidates(chunk);
        let candidates = self.permit.map_chunks(scorer.model(), inputs.clone(), rank_chunk).await?;
        let plan_audit = move || {
            scorer.plan_audit(&candidates);
            Ok(scorer)
        };
        self.permit.run_task(plan_audit).await
    }

    /// Scores `rows`, and returns the output of `convert_row` for each, in order.
    pub async fn score_rows<T: Send + 'static>(
        &self,
        rows: Vec<ParsedRow>,
        convert_row: impl Fn(ScoredRow) -> T + Send + Sync + 'static,
    ) -> Result<Vec<T>> {
        let (rows, inputs): (Vec<_>, Vec<_>) =
            rows.into_iter().map(|ParsedRow { row, input }| (row, input)).unzip();
        let inputs = Arc::new(inputs);
        let scorer = self.prepare_scorer(&inputs).await?;
        let model = scorer.model().clone();
        let score_chunk = move |start_index: usize, chunk: &[ScoringInput]| {
            scorer.score_batch(chunk, |index, estimate| {
                Ok(convert_row(ScoredRow {
                    row: &rows[start_index + index],
                    estimate: estimate?,
                    primary_label: scorer.primary_label(),
                }))
            })
        };
        let outputs = self.permit.map_chunks(&model, inputs, score_chunk).await?;
        self.app.metrics.estimate_count.inc_by(outputs.len() as u64);
        Ok(outputs)
    }

    /// Returns each of `rows` with the fields of its estimate.
    pub async fn compute_estimates(&self, rows: Vec<ParsedRow>) -> Result<EstimatesResponse> {
        let has_utf16_offsets = self.params.offsets == Some(OffsetUnit::Utf16);
        let serialize_row = move |scored_row: ScoredRow| {
            let ScoredRow { row, mut estimate, primary_label } = scored_row;
            if has_utf16_offsets {
                estimate = estimate.into_utf16_offsets();
            }
            EstimateJson::new(row.clone(), &estimate, primary_label)
        };
        Ok(EstimatesResponse { estimates: self.score_rows(rows, serialize_row).await? })
    }
}
