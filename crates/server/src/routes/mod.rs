//! The router, and the OpenAPI document that is generated from its handlers.

mod file_upload;
mod files;
mod job_segments;
mod jobs;
mod openapi;
mod operator;
mod page;
mod segments;
mod status;
mod workspace;

use std::sync::Arc;

use axum::{
    Router,
    http::{HeaderValue, StatusCode, header},
    middleware,
    response::Response,
    routing::get,
};
use utoipa::OpenApi;
use utoipa_axum::{router::OpenApiRouter, routes};

use self::openapi::{
    ApiDocument, add_error_responses, add_security_scheme, collect_query_parameters,
    reject_unknown_parameters,
};
use crate::{app::AppState, metrics::record_request_duration, problem::Problem};

const CONTENT_SECURITY_POLICY: &str = "default-src 'self'; img-src data:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'";

/// Keeps users' text from being executed as a script, cached, or framed by another site.
async fn add_security_headers(mut response: Response) -> Response {
    for (name, value) in [
        (header::CONTENT_SECURITY_POLICY, CONTENT_SECURITY_POLICY),
        (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
        (header::CACHE_CONTROL, "no-store"),
    ] {
        response.headers_mut().insert(name, HeaderValue::from_static(value));
    }
    response
}

fn build_api_router() -> OpenApiRouter<Arc<AppState>> {
    OpenApiRouter::with_openapi(ApiDocument::openapi())
        .routes(routes!(segments::estimate_segments))
        .routes(routes!(segments::learn_feedback))
        .routes(routes!(segments::retract_feedback))
        .routes(routes!(files::estimate_file))
        .routes(routes!(files::annotate_file))
        .routes(routes!(files::edit_file))
        .routes(routes!(jobs::list_jobs, jobs::create_job))
        .routes(routes!(jobs::get_job, jobs::delete_job))
        .routes(routes!(jobs::update_job_settings))
        .routes(routes!(jobs::get_job_approval))
        .routes(routes!(jobs::download_job_file))
        .routes(routes!(job_segments::list_job_segments))
        .routes(routes!(job_segments::edit_job_segments))
        .routes(routes!(job_segments::rescore_job_segments))
        .routes(routes!(job_segments::get_segment_hints))
        .routes(routes!(workspace::get_workspace_info))
        .routes(routes!(workspace::get_learning_summary))
        .routes(routes!(workspace::get_accuracy))
        .routes(routes!(workspace::list_group_effects))
        .routes(routes!(workspace::get_charts))
        .routes(routes!(workspace::export_post_edits))
        .routes(routes!(workspace::forget_post_edits))
        .routes(routes!(operator::list_workspaces, operator::create_workspace))
        .routes(routes!(operator::list_keys, operator::create_key))
        .routes(routes!(operator::revoke_key))
        .routes(routes!(status::check_health))
        .routes(routes!(status::check_readiness))
        .routes(routes!(status::get_metrics))
}

pub fn build_router(app: Arc<AppState>) -> Router {
    let (router, mut document) = build_api_router().split_for_parts();
    add_security_scheme(&mut document);
    add_error_responses(&mut document);
    let query_parameters = Arc::new(collect_query_parameters(&document));
    let document_json = document.to_json().expect("the document has only string keys");
    page::add_static_routes(router)
        .route(
            "/openapi.json",
            get(async move || ([(header::CONTENT_TYPE, "application/json")], document_json)),
        )
        .fallback(async || {
            Problem::new(StatusCode::NOT_FOUND, "there is no such route; /openapi.json lists them")
        })
        .method_not_allowed_fallback(async || {
            Problem::new(StatusCode::METHOD_NOT_ALLOWED, "this route does not support the method")
        })
        .layer(middleware::from_fn_with_state(query_parameters, reject_unknown_parameters))
        .layer(middleware::map_response(add_security_headers))
        .layer(middleware::from_fn_with_state(app.metrics.clone(), record_request_duration))
        .with_state(app)
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    fn generate_document() -> Value {
        json!(build_api_router().into_openapi())
    }

    /// Generated clients use these names.
    #[test]
    fn published_schema_names_and_operation_ids_are_stable() {
        let document = generate_document();
        let schema_names = "Edits Estimate Estimates File Forgetting IssuedKey Key NewKey \
            NewWorkspace Problem Readiness Scope Segment Segments Tally Word";
        for name in schema_names.split(' ') {
            assert!(document["components"]["schemas"][name].is_object(), "{name}");
        }
        let paths = document["paths"].as_object().unwrap().values();
        let operations = paths.flat_map(|path| path.as_object().unwrap().values());
        let mut operation_ids =
            Vec::from_iter(operations.filter_map(|operation| operation["operationId"].as_str()));
        operation_ids.sort_unstable();
        let expected_ids = "accuracy annotate charts create_job create_key create_workspace \
            delete_job download_job_file edit edit_job_segments estimate \
            estimate_file export feedback forget get_job get_job_approval \
            get_learning_summary get_segment_hints health info list_job_segments \
            list_jobs list_keys list_workspaces metrics readiness relations \
            rescore_job_segments retract revoke_key update_job_settings";
        assert_eq!(operation_ids.join(" "), expected_ids);
    }

    #[test]
    fn every_schema_reference_resolves() {
        let document = generate_document();
        for suffix in document.to_string().split("\"#/components/schemas/").skip(1) {
            let (name, _) = suffix.split_once('"').unwrap();
            assert!(document["components"]["schemas"][name].is_object(), "{name}");
        }
    }
}
