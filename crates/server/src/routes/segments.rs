//! Estimates, feedback and retractions for segments in JSON.

use std::sync::Arc;

use axum::{Json, extract::State};
use editcast_engine::{
    FeedbackParser, IngestSummaryRecord, LabelSelection, LogChange, Model,
    formats::{InputSchema, Row},
    record::Feedback,
    validate_feedback_batch,
};
use serde::Serialize;
use utoipa::ToSchema;

use crate::{
    access::{AuthorizedTenant, ESTIMATE_SCOPE, FEEDBACK_SCOPE},
    app::AppState,
    extractors::{LimitedBody, Query},
    problem::{Problem, Result},
    records::{EstimatesResponse, ParsedRow, SegmentsRequest, check_text_sizes},
    scoring::{EstimateParams, ScoringRequest},
    tenants::Tenant,
    upload::MAX_SMALL_BODY_BYTES,
    worker_pools::PoolPermit,
};

const MAX_REQUEST_MIB: usize = 16;

/// The counts of a retraction.
#[derive(Serialize, ToSchema)]
pub struct RetractResponse {
    /// The number of post-edits that were retracted.
    #[serde(rename = "retracted")]
    retracted_count: u64,
    /// The number of segments that had no post-edit to retract.
    #[serde(rename = "unknown")]
    unknown_count: u64,
}

/// Parses `body` with `parse_request`, and admits the request to the pool for its size. A large
/// body is parsed in that pool, so that it does not block the async runtime.
async fn admit_request<'a, T: Send + 'static>(
    app: &'a AppState,
    tenant: &Tenant,
    body: LimitedBody<MAX_REQUEST_MIB>,
    parse_request: impl FnOnce(SegmentsRequest) -> Result<Vec<T>> + Send + 'static,
) -> Result<(Vec<T>, PoolPermit<'a>)> {
    let body_bytes = body.bytes.len();
    let parse_body = move || parse_request(body.parse_json()?);
    if body_bytes <= MAX_SMALL_BODY_BYTES {
        let rows = parse_body()?;
        let permit = app.worker_pools.acquire_permit(tenant, rows.len(), body_bytes)?;
        return Ok((rows, permit));
    }
    let permit = app.worker_pools.acquire_bulk_permit(tenant)?;
    Ok((permit.run_task(parse_body).await?, permit))
}

fn create_feedback_parser(model: &Model) -> FeedbackParser {
    FeedbackParser::new(InputSchema::default(), &LabelSelection::default(), model)
}

fn parse_feedback(parser: &FeedbackParser, row: &Row) -> Result<Feedback> {
    let feedback = parser.parse_row(row)?;
    check_text_sizes(&feedback.segment, feedback.post_edit.as_ref())?;
    Ok(feedback)
}

fn parse_labeled_feedback(parser: &FeedbackParser, row: &Row) -> Result<Feedback> {
    let feedback = parse_feedback(parser, row)?;
    if feedback.post_edit.is_none() && feedback.labels.is_empty() {
        return Err(Problem::from_invalid_input(format!(
            "no value for `post_edit`, and no label; the model's labels are {}",
            parser.schema().labels.join(", ")
        )));
    }
    Ok(feedback)
}

/// Predict the editing that each segment needs. Scope: estimate.
#[utoipa::path(
    post,
    path = "/v1/estimate",
    operation_id = "estimate",
    params(EstimateParams),
    request_body = SegmentsRequest,
    responses((status = 200, body = EstimatesResponse, description = "One estimate per segment."))
)]
pub async fn estimate_segments(
    AuthorizedTenant(tenant): AuthorizedTenant<ESTIMATE_SCOPE>,
    State(app): State<Arc<AppState>>,
    Query(params): Query<EstimateParams>,
    body: LimitedBody<MAX_REQUEST_MIB>,
) -> Result<EstimatesResponse> {
    let parse_request =
        |request: SegmentsRequest| request.parse_rows(&InputSchema::default(), ParsedRow::new);
    let (rows, permit) = admit_request(&app, &tenant, body, parse_request).await?;
    let request = ScoringRequest {
        app: &app,
        tenant: &tenant,
        permit: &permit,
        params,
        allow_streaming: true,
    };
    request.compute_estimates(rows).await
}

/// Learn from post-edits, atomically. Scope: feedback.
///
/// The response is sent once they are durable, and the next estimate reflects them. A retry is
/// idempotent, and a segment that is confirmed again replaces its previous post-edit.
#[utoipa::path(
    post,
    path = "/v1/feedback",
    operation_id = "feedback",
    request_body = SegmentsRequest,
    responses((status = 200, body = IngestSummaryRecord, description = "The post-edits are stored."))
)]
pub async fn learn_feedback(
    AuthorizedTenant(tenant): AuthorizedTenant<FEEDBACK_SCOPE>,
    State(app): State<Arc<AppState>>,
    body: LimitedBody<MAX_REQUEST_MIB>,
) -> Result<Json<IngestSummaryRecord>> {
    let shared_estimator = tenant.shared_estimator.clone();
    let model = shared_estimator.get_model();
    let parser = create_feedback_parser(&model);
    let parse_request = move |request: SegmentsRequest| {
        request.parse_rows(parser.schema(), |row| parse_labeled_feedback(&parser, &row))
    };
    let (rows, permit) = admit_request(&app, &tenant, body, parse_request).await?;
    let validate_chunk =
        move |_, chunk: &[Feedback]| validate_feedback_batch(&shared_estimator, chunk);
    let validated_rows = permit.map_chunks(&model, Arc::new(rows), validate_chunk).await?;
    let summary = tenant.apply_change(LogChange::Learn(validated_rows)).await?;
    app.metrics.post_edit_count.inc_by(summary.added_count + summary.replaced_count);
    Ok(Json(summary.to_record()))
}

/// Retract post-edits. Scope: feedback.
///
/// Send each segment with the fields that its feedback had. Its text stays in the log until
/// `/v1/forget` deletes it.
#[utoipa::path(
    post,
    path = "/v1/retract",
    operation_id = "retract",
    request_body = SegmentsRequest,
    responses((status = 200, body = RetractResponse, description = "The post-edits are retracted."))
)]
pub async fn retract_feedback(
    AuthorizedTenant(tenant): AuthorizedTenant<FEEDBACK_SCOPE>,
    State(app): State<Arc<AppState>>,
    body: LimitedBody<MAX_REQUEST_MIB>,
) -> Result<Json<RetractResponse>> {
    let parser = create_feedback_parser(&tenant.shared_estimator.get_model());
    let parse_request = move |request: SegmentsRequest| {
        request.parse_rows(parser.schema(), |row| parse_feedback(&parser, &row))
    };
    let (rows, _permit) = admit_request(&app, &tenant, body, parse_request).await?;
    let summary = tenant.apply_change(LogChange::Retract(rows)).await?;
    Ok(Json(RetractResponse {
        retracted_count: summary.replaced_count,
        unknown_count: summary.unchanged_count,
    }))
}
