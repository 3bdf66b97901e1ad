//! Routes for load balancers and monitoring. They require no key.

use std::sync::{Arc, atomic::Ordering};

use axum::{Json, extract::State, http::header, response::IntoResponse};
use prometheus_client::encoding::text::encode;
use serde::Serialize;
use utoipa::ToSchema;

use crate::{
    app::AppState,
    problem::{Problem, Result},
};

const METRICS_CONTENT_TYPE: &str = "application/openmetrics-text; version=1.0.0; charset=utf-8";

#[derive(Serialize, ToSchema)]
pub struct Readiness {
    /// While the database is down, estimates continue and feedback is rejected.
    #[serde(rename = "database_up")]
    is_database_up: bool,
}

/// Liveness probe.
#[utoipa::path(
    get,
    path = "/healthz",
    operation_id = "health",
    responses((status = 200, body = String, description = "The process is running."))
)]
pub async fn check_health() -> &'static str {
    "ok\n"
}

/// Readiness probe.
#[utoipa::path(
    get,
    path = "/readyz",
    operation_id = "readiness",
    responses((status = 200, body = Readiness, description = "The server accepts estimate requests."))
)]
pub async fn check_readiness(State(app): State<Arc<AppState>>) -> Result<Json<Readiness>> {
    if app.shutdown_token.is_cancelled() {
        return Err(Problem::from_outage("the server is shutting down"));
    }
    Ok(Json(Readiness { is_database_up: app.is_database_up.load(Ordering::Relaxed) }))
}

/// Get the Prometheus metrics.
#[utoipa::path(
    get,
    path = "/metrics",
    operation_id = "metrics",
    responses((status = 200, body = String, content_type = "application/openmetrics-text", description = "The metrics."))
)]
pub async fn get_metrics(State(app): State<Arc<AppState>>) -> Result<impl IntoResponse> {
    app.metrics.open_workspace_count.set(app.tenants.count_open_tenants() as i64);
    app.metrics.database_up.set(app.is_database_up.load(Ordering::Relaxed).into());
    let mut text = String::new();
    encode(&mut text, &app.metrics.registry).map_err(Problem::from_internal_error)?;
    Ok(([(header::CONTENT_TYPE, METRICS_CONTENT_TYPE)], text))
}
