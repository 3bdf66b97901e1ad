//! The parts of the OpenAPI document that all routes share, and the validation of query strings against it.

use std::{
    collections::{HashMap, HashSet},
    sync::Arc,
};

use axum::{
    extract::{MatchedPath, Request, State},
    middleware::Next,
    response::Response,
};
use serde_json::json;
use utoipa::{
    OpenApi, ToSchema,
    openapi::{
        self, ContentBuilder, Ref, ResponseBuilder,
        security::{Http, HttpAuthScheme, SecurityScheme},
    },
};

use crate::problem::{Problem, Result};

/// The status and description of the error responses that any route can return.
const ERROR_RESPONSES: [(&str, &str); 2] = [
    ("4XX", "The request is invalid or unauthorized. With 429, the server is overloaded."),
    ("503", "The database or the model is unavailable. Retry-After gives the delay for a retry."),
];

/// The names of the parameters of each `/v1` route.
type ParametersByRoute = HashMap<String, HashSet<String>>;

#[derive(OpenApi)]
#[openapi(
    info(title = "editcast", description = "Predicts how much editing a machine translation needs, and learns from every post-edit."),
    components(schemas(Problem)),
    security((), ("key" = []))
)]
pub struct ApiDocument;

pub fn add_security_scheme(document: &mut openapi::OpenApi) {
    let scheme = SecurityScheme::Http(Http::new(HttpAuthScheme::Bearer));
    document.components.get_or_insert_default().add_security_scheme("key", scheme);
}

pub fn add_error_responses(document: &mut openapi::OpenApi) {
    let paths = document.paths.paths.values_mut();
    let operations = paths.flat_map(|path| [&mut path.get, &mut path.post, &mut path.delete]);
    for operation in operations.flatten() {
        for (status, description) in ERROR_RESPONSES {
            let schema = Ref::from_schema_name(Problem::name());
            let response = ResponseBuilder::new()
                .description(description)
                .content("application/json", ContentBuilder::new().schema(Some(schema)).build())
                .build();
            operation.responses.responses.insert(status.into(), response.into());
        }
    }
}

pub fn collect_query_parameters(document: &openapi::OpenApi) -> ParametersByRoute {
    let mut parameters_by_route = HashMap::new();
    for (route, path) in document.paths.paths.iter().filter(|(route, _)| route.starts_with("/v1")) {
        let operations = [&path.get, &path.post, &path.delete].into_iter().flatten();
        let parameters = operations.flat_map(|operation| operation.parameters.iter().flatten());
        let names =
            parameters.filter_map(|parameter| Some(json!(parameter)["name"].as_str()?.into()));
        parameters_by_route.insert(route.clone(), names.collect());
    }
    parameters_by_route
}

/// Middleware that rejects unknown query parameters. Ignoring one can lose data, as with
/// `/v1/forget?dry_run=true`.
pub async fn reject_unknown_parameters(
    State(parameters_by_route): State<Arc<ParametersByRoute>>,
    request: Request,
    next: Next,
) -> Result<Response> {
    if let Some(route) = request.extensions().get::<MatchedPath>()
        && let Some(known_names) = parameters_by_route.get(route.as_str())
        && let Some(query) = request.uri().query()
    {
        for name in query.split('&').filter_map(|pair| pair.split('=').next()) {
            if !name.is_empty() && !known_names.contains(name) {
                return Err(Problem::from_invalid_input(format!(
                    "`{name}` is not a query parameter of {}",
                    route.as_str()
                )));
            }
        }
    }
    Ok(next.run(request).await)
}
