//! Routes that read and edit the segments of a stored job. All offsets are in UTF-16 code units.

use std::sync::Arc;

use axum::{
    Json,
    extract::{Path, State, rejection::PathRejection},
    response::{IntoResponse, Response},
};
use editcast_jobs::{
    EditRequest, EditResult, EditResults, Hints, JobService, JobView, SegmentPage,
};
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use crate::{
    access::{AuthorizedTenant, FEEDBACK_SCOPE},
    app::AppState,
    extractors::{JobPath, LimitedBody, Query},
    job_scoring::{score_batch, start_scoring},
    problem::{Problem, Result, run_blocking_task},
};

const DEFAULT_PAGE_SIZE: usize = 2_000;
const MAX_PAGE_SIZE: usize = 10_000;
const MAX_EDITS: usize = 1_000;
const MAX_EDITS_MIB: usize = 16;
const MAX_RESCORED_SEGMENTS: usize = 100;

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct SegmentPageParams {
    /// Only the segments that changed after this `revision` of the job.
    since: Option<u64>,
    /// The lowest index.
    start: Option<u64>,
    /// The maximum number of segments; by default 2,000.
    #[param(minimum = 1, maximum = 10_000)]
    limit: Option<usize>,
}

/// Edits, which are applied in order.
#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct JobEdits {
    edits: Vec<EditRequest>,
}

/// The job after the edits, and one result per edit.
#[derive(Serialize, ToSchema)]
pub struct JobEditResults {
    job: JobView,
    results: Vec<EditResult>,
}

/// The segments to score again.
#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct RescoreRequest {
    indices: Vec<u64>,
}

fn check_item_count(field: &str, item_count: usize, max_count: usize) -> Result<()> {
    if item_count > max_count {
        let cause = format!("`{field}` has {item_count} items, but the limit is {max_count}");
        return Err(Problem::from_size_limit(cause));
    }
    Ok(())
}

/// List a job's segments in document order, or those that have changed. Scope: feedback.
#[utoipa::path(
    get,
    path = "/v1/jobs/{id}/segments",
    params(("id" = String, Path), SegmentPageParams),
    responses((status = 200, body = SegmentPage, description = "The job and a page of its segments."))
)]
pub async fn list_job_segments(
    AuthorizedTenant(tenant): AuthorizedTenant<FEEDBACK_SCOPE>,
    State(app): State<Arc<AppState>>,
    JobPath(job_id): JobPath,
    Query(SegmentPageParams { since, start, limit }): Query<SegmentPageParams>,
) -> Result<Response> {
    let limit = limit.unwrap_or(DEFAULT_PAGE_SIZE);
    if !(1..=MAX_PAGE_SIZE).contains(&limit) {
        let cause = format!("`limit` is {limit}, but must be from 1 to {MAX_PAGE_SIZE}");
        return Err(Problem::from_invalid_input(cause));
    }
    let read_page = move |jobs: &JobService| {
        jobs.list_segments(job_id, since.unwrap_or(0), start.unwrap_or(0), limit)
    };
    let page = tenant.with_jobs(read_page).await?;
    if page.job.has_unscored_segments() {
        start_scoring(app, tenant);
    }
    // Serializing megabytes would block the async runtime.
    run_blocking_task(move || Ok(Json(page).into_response())).await
}

/// Save drafts, confirm and unconfirm segments. Scope: feedback.
///
/// The response is sent once the edits are durable and learned. A retry is idempotent.
#[utoipa::path(
    post,
    path = "/v1/jobs/{id}/edits",
    params(("id" = String, Path)),
    request_body = JobEdits,
    responses((status = 200, body = JobEditResults, description = "One result per edit."))
)]
pub async fn edit_job_segments(
    AuthorizedTenant(tenant): AuthorizedTenant<FEEDBACK_SCOPE>,
    State(app): State<Arc<AppState>>,
    JobPath(job_id): JobPath,
    body: LimitedBody<MAX_EDITS_MIB>,
) -> Result<Json<JobEditResults>> {
    let body_bytes = body.bytes.len();
    let JobEdits { edits } = run_blocking_task(move || body.parse_json()).await?;
    check_item_count("edits", edits.len(), MAX_EDITS)?;
    let permit = app.worker_pools.acquire_permit(&tenant, edits.len(), body_bytes)?;
    let jobs = tenant.jobs.clone();
    let edits = permit.run_task(move || Ok(jobs.prepare_edits(job_id, edits)?)).await?;
    let EditResults { results, post_edit_count } = tenant.apply_edits(job_id, edits).await?;
    app.metrics.post_edit_count.inc_by(post_edit_count);
    let job = tenant.with_jobs(move |jobs| jobs.get_job(job_id)).await?;
    Ok(Json(JobEditResults { job, results }))
}

/// Update the estimates of open segments with what has been learned since. Scope: feedback.
#[utoipa::path(
    post,
    path = "/v1/jobs/{id}/rescore",
    params(("id" = String, Path)),
    request_body = RescoreRequest,
    responses((status = 200, body = SegmentPage, description = "The job and the requested segments."))
)]
pub async fn rescore_job_segments(
    AuthorizedTenant(tenant): AuthorizedTenant<FEEDBACK_SCOPE>,
    State(app): State<Arc<AppState>>,
    JobPath(job_id): JobPath,
    body: LimitedBody<1>,
) -> Result<Json<SegmentPage>> {
    let RescoreRequest { indices } = body.parse_json()?;
    check_item_count("indices", indices.len(), MAX_RESCORED_SEGMENTS)?;
    let permit = app.worker_pools.acquire_permit(&tenant, indices.len(), body.bytes.len())?;
    let batch_indices = indices.clone();
    let batch =
        tenant.with_jobs(move |jobs| jobs.create_rescoring_batch(job_id, &batch_indices)).await?;
    if !batch.inputs.is_empty() {
        score_batch(&app, &tenant, &permit, batch).await?;
    }
    tenant.with_jobs(move |jobs| jobs.get_segments(job_id, &indices)).await.map(Json)
}

/// Get a segment's glossary terms and the nearest post-edit in the workspace. Scope: feedback.
#[utoipa::path(
    get,
    path = "/v1/jobs/{id}/segments/{index}/hints",
    params(("id" = String, Path), ("index" = u64, Path)),
    responses((status = 200, body = Hints, description = "The terms and the match."))
)]
pub async fn get_segment_hints(
    AuthorizedTenant(tenant): AuthorizedTenant<FEEDBACK_SCOPE>,
    path: Result<Path<(String, u64)>, PathRejection>,
) -> Result<Json<Hints>> {
    let Path((id, index)) =
        path.map_err(|_| Problem::from_invalid_input("`index` must be a number from 0"))?;
    let job_id = id.parse()?;
    tenant.with_jobs(move |jobs| jobs.get_hints(job_id, index)).await.map(Json)
}
