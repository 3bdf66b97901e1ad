//! Routes that inspect, export and delete a workspace's data.

use std::{
    fs::File,
    io::{self, BufWriter, Seek, Write},
    sync::Arc,
};

use axum::{
    Json,
    body::Body,
    extract::State,
    http::header,
    response::{AppendHeaders, Html, IntoResponse},
};
use editcast_engine::{
    ApprovalCriteria, GroupComparison, GroupEffectRecord, PrequentialMetrics, StoreError,
    Workspace, WorkspaceAddress, WorkspaceSummary,
    formats::Row,
    record::{Context, HTER},
};
use editcast_report::job::RISK_LEVELS;
use serde::{Deserialize, Serialize};
use tokio_util::io::ReaderStream;
use utoipa::{IntoParams, ToSchema};

use crate::{
    access::{ADMIN_SCOPE, AuthorizedTenant, ESTIMATE_SCOPE, FEEDBACK_SCOPE},
    app::AppState,
    charts::render_charts,
    extractors::{LimitedBody, Query, parse_context},
    problem::{Problem, Result, run_blocking_task},
};

const MAX_LISTED_EVENTS: usize = 100;
const EXPORT_BUFFER_BYTES: usize = 64 << 10;

/// A workspace's name, configuration and counts.
#[derive(Serialize, ToSchema)]
pub struct WorkspaceResponse {
    #[serde(flatten)]
    summary: WorkspaceSummary,
    /// The workspace's name.
    name: String,
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct LabelParams {
    /// The label to compare the groups on; by default `hter`.
    label: Option<String>,
}

/// The effect of each translator, engine, domain and language pair.
#[derive(Serialize, ToSchema)]
pub struct GroupEffectsResponse {
    #[serde(rename = "relations")]
    group_effects: Vec<GroupEffectRecord>,
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct ToleranceParams {
    /// The HTER tolerance of the approval chart; by default 0.
    #[param(minimum = 0, maximum = 0.99)]
    tolerance: Option<f64>,
}

/// What the workspace has learned.
#[derive(Serialize, ToSchema)]
pub struct LearningSummary {
    /// The number of current post-edits.
    #[serde(rename = "post_edits")]
    post_edit_count: u64,
    accuracy: PrequentialMetrics,
    /// One item for each of `langs`, `domain`, `engine` and `translator` that has several values.
    comparisons: Vec<GroupComparison>,
}

/// Selects the post-edits that match all given context fields. At least one is required.
#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
#[schema(as = Forgetting)]
pub struct ForgetRequest {
    /// The language pair, such as en-de.
    langs: Option<String>,
    job: Option<String>,
    domain: Option<String>,
    engine: Option<String>,
    translator: Option<String>,
    document: Option<String>,
    /// Count the post-edits without deleting them.
    #[serde(default)]
    dry_run: bool,
}

/// The result of a deletion.
#[derive(Serialize, ToSchema)]
pub struct ForgetResponse {
    /// The number of matching post-edits.
    #[serde(rename = "forgotten")]
    forgotten_count: u64,
    /// The number of stored jobs whose file has a matching segment, if any. They are deleted.
    #[serde(rename = "jobs", skip_serializing_if = "is_zero")]
    job_count: u64,
    /// The number of segments with a matching edit in the other jobs, if any. They are reset.
    #[serde(rename = "job_segments", skip_serializing_if = "is_zero")]
    job_segment_count: u64,
    /// Whether they were only counted.
    dry_run: bool,
}

fn is_zero(count: &u64) -> bool {
    *count == 0
}

/// A complete export in an anonymous temporary file. So a slow client keeps no transaction open,
/// and an error cannot truncate the response.
struct ExportFile {
    file: File,
    size_bytes: u64,
    corrupt_events: Vec<u64>,
}

fn write_export_file(address: &WorkspaceAddress) -> Result<ExportFile> {
    let mut writer = BufWriter::new(tempfile::tempfile()?);
    let workspace = Workspace::open(address)?.ok_or(StoreError::NotAWorkspace)?;
    let corrupt_events = workspace.export_feedback(None, |feedback| {
        writer.write_all(&Row::from_feedback(&feedback).to_json())?;
        writer.write_all(b"\n").map_err(Problem::from)
    })?;
    let mut file = writer.into_inner().map_err(io::Error::from)?;
    let size_bytes = file.stream_position()?;
    file.rewind()?;
    Ok(ExportFile { file, size_bytes, corrupt_events })
}

/// Get the workspace's model, learner, client and counts. Scope: estimate.
///
/// Replicas that have the same `events` and are `caught_up` return the same predictions.
#[utoipa::path(
    get,
    path = "/v1/workspace",
    operation_id = "info",
    responses((status = 200, body = WorkspaceResponse, description = "The configuration and counts."))
)]
pub async fn get_workspace_info(
    AuthorizedTenant(tenant): AuthorizedTenant<ESTIMATE_SCOPE>,
) -> Json<WorkspaceResponse> {
    let mut summary = tenant.shared_estimator.with_view(|view| view.create_summary());
    // The directory of a model file is not disclosed to clients.
    if let Some((_, file_name)) = summary.model.rsplit_once(['/', '\\']) {
        summary.model = file_name.into();
    }
    Json(WorkspaceResponse { summary, name: tenant.name.clone() })
}

/// Get the prequential error of the HTER predictions, the frozen model and the running mean. Scope: estimate.
#[utoipa::path(
    get,
    path = "/v1/accuracy",
    operation_id = "accuracy",
    responses((status = 200, body = PrequentialMetrics, description = "The metrics."))
)]
pub async fn get_accuracy(
    AuthorizedTenant(tenant): AuthorizedTenant<ESTIMATE_SCOPE>,
) -> Json<PrequentialMetrics> {
    Json(tenant.shared_estimator.with_view(|view| view.estimator.metrics().clone()))
}

/// Compare translators, engines, domains and language pairs, and list similar ones. Scope: feedback.
#[utoipa::path(
    get,
    path = "/v1/relations",
    operation_id = "relations",
    params(LabelParams),
    responses((status = 200, body = GroupEffectsResponse, description = "The group effects."))
)]
pub async fn list_group_effects(
    AuthorizedTenant(tenant): AuthorizedTenant<FEEDBACK_SCOPE>,
    State(app): State<Arc<AppState>>,
    Query(params): Query<LabelParams>,
) -> Result<Json<GroupEffectsResponse>> {
    let shared_estimator = tenant.shared_estimator.clone();
    let compute_effects = move || {
        let label = params.label.as_deref().unwrap_or(HTER);
        let effects =
            shared_estimator.with_view(|view| view.estimator.compute_group_effects(label));
        let group_effects = effects.iter().map(|effect| effect.to_record(label)).collect();
        Ok(Json(GroupEffectsResponse { group_effects }))
    };
    app.worker_pools.acquire_bulk_permit(&tenant)?.run_task(compute_effects).await
}

/// Get the accuracy, and how much more editing each group needs than the best one. Scope: feedback.
#[utoipa::path(
    get,
    path = "/v1/learning",
    responses((status = 200, body = LearningSummary, description = "The accuracy and the comparisons."))
)]
pub async fn get_learning_summary(
    AuthorizedTenant(tenant): AuthorizedTenant<FEEDBACK_SCOPE>,
    State(app): State<Arc<AppState>>,
) -> Result<Json<LearningSummary>> {
    let shared_estimator = tenant.shared_estimator.clone();
    let create_summary = move || {
        Ok(Json(shared_estimator.with_view(|view| LearningSummary {
            post_edit_count: view.estimator.counts().post_edit_count(),
            accuracy: view.estimator.metrics().clone(),
            comparisons: view.estimator.compare_groups(),
        })))
    };
    app.worker_pools.acquire_bulk_permit(&tenant)?.run_task(create_summary).await
}

/// Get the accuracy and the group effects as charts, for the page. Scope: feedback.
#[utoipa::path(
    get,
    path = "/v1/charts",
    operation_id = "charts",
    params(ToleranceParams),
    responses((status = 200, body = String, content_type = "text/html", description = "An HTML fragment."))
)]
pub async fn get_charts(
    AuthorizedTenant(tenant): AuthorizedTenant<FEEDBACK_SCOPE>,
    State(app): State<Arc<AppState>>,
    Query(params): Query<ToleranceParams>,
) -> Result<Html<String>> {
    let tolerance = params.tolerance.unwrap_or(0.0);
    let criteria = ApprovalCriteria::new(Some(tolerance), Some(RISK_LEVELS[0]), None)?
        .expect("both tolerance and max_risk are set");
    let shared_estimator = tenant.shared_estimator.clone();
    let render_html = move || Ok(Html(render_charts(&shared_estimator, criteria)));
    app.worker_pools.acquire_bulk_permit(&tenant)?.run_task(render_html).await
}

/// Export every current post-edit, as JSON Lines that `editcast learn` reads. Scope: admin.
///
/// Damaged events are skipped, and the header `Editcast-Damaged-Events` lists their numbers.
#[utoipa::path(
    get,
    path = "/v1/export",
    operation_id = "export",
    responses((status = 200, body = String, content_type = "application/x-ndjson", description = "One record per line."))
)]
pub async fn export_post_edits(
    AuthorizedTenant(tenant): AuthorizedTenant<ADMIN_SCOPE>,
    State(app): State<Arc<AppState>>,
) -> Result<impl IntoResponse> {
    let _permit = app.worker_pools.acquire_bulk_permit(&tenant)?;
    let address = tenant.address.clone();
    let ExportFile { file, size_bytes, corrupt_events } =
        run_blocking_task(move || write_export_file(&address)).await?;
    let headers = [
        (header::CONTENT_TYPE, "application/x-ndjson".into()),
        (header::CONTENT_LENGTH, size_bytes.to_string()),
    ];
    let event_numbers =
        Vec::from_iter(corrupt_events.iter().take(MAX_LISTED_EVENTS).map(u64::to_string));
    let corruption_header =
        (!event_numbers.is_empty()).then(|| ("editcast-damaged-events", event_numbers.join(", ")));
    let stream = ReaderStream::with_capacity(tokio::fs::File::from_std(file), EXPORT_BUFFER_BYTES);
    Ok((headers, AppendHeaders(corruption_header), Body::from_stream(stream)))
}

/// Delete post-edits from the log, the snapshots, the stored jobs and every replica. Scope: admin.
#[utoipa::path(
    post,
    path = "/v1/forget",
    operation_id = "forget",
    request_body = ForgetRequest,
    responses((status = 200, body = ForgetResponse, description = "The number of post-edits."))
)]
pub async fn forget_post_edits(
    AuthorizedTenant(tenant): AuthorizedTenant<ADMIN_SCOPE>,
    body: LimitedBody<1>,
) -> Result<Json<ForgetResponse>> {
    let ForgetRequest { langs, job, domain, engine, translator, document, dry_run } =
        body.parse_json()?;
    let context = Context { job, domain, engine, translator, document, ..Context::default() };
    let filter = parse_context(langs.as_deref(), context)?;
    if filter == Context::default() {
        return Err(Problem::from_invalid_input(
            "specify at least one of job, translator, engine, domain, document and langs",
        ));
    }
    let summary =
        tenant.run_on_writer(move |writer| Ok(writer.forget_segments(&filter, dry_run)?)).await?;
    Ok(Json(ForgetResponse {
        forgotten_count: summary.post_edit_count,
        job_count: summary.job_count,
        job_segment_count: summary.job_segment_count,
        dry_run,
    }))
}
