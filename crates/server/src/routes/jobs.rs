//! Routes that create, list, download and delete stored jobs, and set their approval criteria.

use std::sync::Arc;

use axum::{Json, extract::State, http::StatusCode};
use editcast_engine::record::Context;
use editcast_jobs::{Approval, JobSettings, JobUpload, JobView};
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use super::files::{FILE_PERMITS, FileContent, GZIP_MAGIC, MAX_FILE_MIB};
use crate::{
    access::{AuthorizedTenant, FEEDBACK_SCOPE},
    app::AppState,
    extractors::{JobPath, LimitedBody, Query, parse_context},
    job_scoring::start_scoring,
    problem::{Problem, Result},
};

/// The file's name, and defaults for the context that it does not specify.
#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct JobUploadParams {
    /// The file's name. Its extension is used to detect the format.
    name: String,
    /// The language pair, such as en-de.
    langs: Option<String>,
    /// The `job` of the post-edits; by default `name`.
    job: Option<String>,
    domain: Option<String>,
    engine: Option<String>,
    /// A further origin name that counts as MT; `any` matches every origin.
    mt_origin: Option<String>,
}

/// The stored jobs, the most recently updated first.
#[derive(Serialize, ToSchema)]
pub struct JobList {
    jobs: Vec<JobView>,
}

/// List the stored jobs with their progress. Scope: feedback.
#[utoipa::path(
    get,
    path = "/v1/jobs",
    responses((status = 200, body = JobList, description = "The jobs."))
)]
pub async fn list_jobs(
    AuthorizedTenant(tenant): AuthorizedTenant<FEEDBACK_SCOPE>,
    State(app): State<Arc<AppState>>,
) -> Result<Json<JobList>> {
    let jobs = tenant.with_jobs(|jobs| jobs.list_jobs()).await?;
    if jobs.iter().any(JobView::has_unscored_segments) {
        start_scoring(app, tenant);
    }
    Ok(Json(JobList { jobs }))
}

/// Store an XLIFF, TMX, PO, XLSX, CSV, TSV or JSON Lines file, or a package, as a job. Scope: feedback.
///
/// Its segments can be edited at once, and are scored in the background.
#[utoipa::path(
    post,
    path = "/v1/jobs",
    params(JobUploadParams),
    request_body(content = FileContent, content_type = "application/octet-stream"),
    responses((status = 201, body = JobView, description = "The new job."))
)]
pub async fn create_job(
    AuthorizedTenant(tenant): AuthorizedTenant<FEEDBACK_SCOPE>,
    State(app): State<Arc<AppState>>,
    Query(params): Query<JobUploadParams>,
    body: LimitedBody<MAX_FILE_MIB>,
) -> Result<(StatusCode, Json<JobView>)> {
    let JobUploadParams { name, langs, job, domain, engine, mt_origin } = params;
    if body.bytes.starts_with(&GZIP_MAGIC) {
        return Err(Problem::from_invalid_input("the file is gzipped; decompress it first"));
    }
    let defaults =
        parse_context(langs.as_deref(), Context { job, domain, engine, ..Context::default() })?;
    let permit = app.worker_pools.acquire_bulk_permit(&tenant)?;
    let _file_permit = FILE_PERMITS.acquire().await;
    let upload = JobUpload {
        name,
        bytes: body.bytes[..].into(),
        defaults,
        mt_origins: mt_origin.into_iter().collect(),
    };
    let jobs = tenant.jobs.clone();
    let job = permit.run_task(move || Ok(jobs.create_job(upload)?)).await?;
    start_scoring(app.clone(), tenant);
    Ok((StatusCode::CREATED, Json(job)))
}

/// Get a job with its progress. Scope: feedback.
#[utoipa::path(
    get,
    path = "/v1/jobs/{id}",
    params(("id" = String, Path)),
    responses((status = 200, body = JobView, description = "The job."))
)]
pub async fn get_job(
    AuthorizedTenant(tenant): AuthorizedTenant<FEEDBACK_SCOPE>,
    State(app): State<Arc<AppState>>,
    JobPath(job_id): JobPath,
) -> Result<Json<JobView>> {
    let job = tenant.with_jobs(move |jobs| jobs.get_job(job_id)).await?;
    if job.has_unscored_segments() {
        start_scoring(app, tenant);
    }
    Ok(Json(job))
}

/// Delete a job with its file and drafts. Its post-edits stay learned. Scope: feedback.
#[utoipa::path(
    delete,
    path = "/v1/jobs/{id}",
    params(("id" = String, Path)),
    responses((status = 204, description = "The job is deleted."))
)]
pub async fn delete_job(
    AuthorizedTenant(tenant): AuthorizedTenant<FEEDBACK_SCOPE>,
    JobPath(job_id): JobPath,
) -> Result<StatusCode> {
    tenant.with_jobs(move |jobs| jobs.delete_job(job_id)).await?;
    Ok(StatusCode::NO_CONTENT)
}

/// Set a job's approval criteria. Scope: feedback.
///
/// The status is 409 if they have been changed to other values since `version`.
#[utoipa::path(
    post,
    path = "/v1/jobs/{id}/settings",
    params(("id" = String, Path)),
    request_body = JobSettings,
    responses((status = 200, body = JobView, description = "The job."))
)]
pub async fn update_job_settings(
    AuthorizedTenant(tenant): AuthorizedTenant<FEEDBACK_SCOPE>,
    JobPath(job_id): JobPath,
    body: LimitedBody<1>,
) -> Result<Json<JobView>> {
    let settings = body.parse_json()?;
    tenant.with_jobs(move |jobs| jobs.update_settings(job_id, settings)).await.map(Json)
}

/// Get a job's open audits and approved segments. Scope: feedback.
#[utoipa::path(
    get,
    path = "/v1/jobs/{id}/approval",
    params(("id" = String, Path)),
    responses((status = 200, body = Approval, description = "The state of the approval."))
)]
pub async fn get_job_approval(
    AuthorizedTenant(tenant): AuthorizedTenant<FEEDBACK_SCOPE>,
    JobPath(job_id): JobPath,
) -> Result<Json<Approval>> {
    tenant.with_jobs(move |jobs| jobs.get_approval(job_id)).await.map(Json)
}

/// Get a job's file with its confirmed texts and approvals. Scope: feedback.
#[utoipa::path(
    get,
    path = "/v1/jobs/{id}/file",
    params(("id" = String, Path)),
    responses((status = 200, body = FileContent, content_type = "application/octet-stream", description = "The file."))
)]
pub async fn download_job_file(
    AuthorizedTenant(tenant): AuthorizedTenant<FEEDBACK_SCOPE>,
    JobPath(job_id): JobPath,
) -> Result<FileContent> {
    let _file_permit = FILE_PERMITS.acquire().await;
    tenant.with_jobs(move |jobs| jobs.export_file(job_id)).await.map(FileContent)
}
