//! Prometheus metrics. They contain no workspace name, since `/metrics` requires no key.

use std::{sync::Arc, time::Instant};

use axum::{
    extract::{MatchedPath, Request, State},
    middleware::Next,
    response::Response,
};
use prometheus_client::{
    metrics::{
        counter::Counter,
        family::Family,
        gauge::Gauge,
        histogram::{Histogram, exponential_buckets},
    },
    registry::{Metric, Registry},
};

type MetricLabels = [(&'static str, String); 2];

pub struct ServerMetrics {
    pub registry: Registry,
    request_durations: Family<MetricLabels, Histogram, fn() -> Histogram>,
    pub estimate_count: Counter,
    pub post_edit_count: Counter,
    pub open_workspace_count: Gauge,
    pub database_up: Gauge,
}

fn register_metric<M: Metric + Clone + Default>(
    registry: &mut Registry,
    name: &str,
    description: &str,
) -> M {
    let metric = M::default();
    registry.register(name, description, metric.clone());
    metric
}

impl ServerMetrics {
    pub fn new() -> Self {
        let mut registry = Registry::with_prefix("editcast");
        let create_histogram: fn() -> Histogram =
            || Histogram::new(exponential_buckets(0.00025, 2.0, 18));
        let request_durations = Family::new_with_constructor(create_histogram);
        registry.register(
            "request_seconds",
            "Request latency, by route and status",
            request_durations.clone(),
        );
        Self {
            request_durations,
            estimate_count: register_metric(&mut registry, "estimates", "Segments estimated"),
            post_edit_count: register_metric(
                &mut registry,
                "post_edits",
                "Post-edits added or replaced",
            ),
            open_workspace_count: register_metric(
                &mut registry,
                "open_workspaces",
                "Workspaces in memory",
            ),
            database_up: register_metric(
                &mut registry,
                "database_up",
                "Whether the database is available",
            ),
            registry,
        }
    }
}

/// Middleware that records each request's latency.
pub async fn record_request_duration(
    State(metrics): State<Arc<ServerMetrics>>,
    request: Request,
    next: Next,
) -> Response {
    let route =
        request.extensions().get::<MatchedPath>().map_or("other", MatchedPath::as_str).to_owned();
    let start_time = Instant::now();
    let response = next.run(request).await;
    let labels = [("route", route), ("status", response.status().as_str().into())];
    metrics.request_durations.get_or_create(&labels).observe(start_time.elapsed().as_secs_f64());
    response
}
