//! Routes that manage workspaces and keys. They require the scope `operator`.

use std::sync::Arc;

use axum::{
    Json,
    extract::{Path, State, rejection::PathRejection},
    http::StatusCode,
};
use editcast_engine::{Model, WorkspaceOverrides};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{
    access::AuthorizedOperator,
    app::AppState,
    extractors::LimitedBody,
    keys::{Key, KeyError, Keyring, Scope},
    problem::{Problem, Result, run_blocking_task},
};

#[derive(Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct NewWorkspace {
    #[schema(pattern = "^[a-z0-9][a-z0-9_-]{0,49}$")]
    name: String,
    /// By default the server's model.
    #[schema(pattern = "^(light|neural)$")]
    model: Option<String>,
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct NewKey {
    /// By default `default`.
    workspace: Option<String>,
    scope: Scope,
    #[serde(default)]
    #[schema(max_length = 200)]
    label: String,
}

#[derive(Serialize, ToSchema)]
pub struct IssuedKey {
    /// The secret. It is not stored, so no other response contains it.
    #[serde(rename = "key")]
    secret: String,
    #[serde(flatten)]
    metadata: Key,
}

async fn run_keyring_operation<T: Send + 'static>(
    app: Arc<AppState>,
    operation: impl FnOnce(&Keyring) -> Result<T, KeyError> + Send + 'static,
) -> Result<T> {
    run_blocking_task(move || Ok(app.with_keyring(operation)?)).await
}

/// List the names of the workspaces. Scope: operator.
#[utoipa::path(
    get,
    path = "/v1/workspaces",
    responses((status = 200, body = Vec<String>, description = "The names."))
)]
pub async fn list_workspaces(
    _: AuthorizedOperator,
    State(app): State<Arc<AppState>>,
) -> Result<Json<Vec<String>>> {
    run_keyring_operation(app, Keyring::list_workspaces).await.map(Json)
}

/// Create a workspace. Scope: operator.
#[utoipa::path(
    post,
    path = "/v1/workspaces",
    request_body = NewWorkspace,
    responses((status = 201, body = NewWorkspace, description = "The workspace is created."))
)]
pub async fn create_workspace(
    _: AuthorizedOperator,
    State(app): State<Arc<AppState>>,
    body: LimitedBody<1>,
) -> Result<(StatusCode, Json<NewWorkspace>)> {
    let request: NewWorkspace = body.parse_json()?;
    // A path would let the caller read the server's files.
    if request.model.as_deref().is_some_and(|name| !Model::is_built_in_name(name)) {
        return Err(Problem::from_invalid_input("`model` must be light or neural"));
    }
    let name = request.name.clone();
    let overrides = WorkspaceOverrides {
        model: request.model.clone().or(app.workspace_overrides.model.clone()),
        ..app.workspace_overrides.clone()
    };
    let is_created =
        run_keyring_operation(app, move |keyring| keyring.add_workspace(&name, &overrides)).await?;
    if !is_created {
        let cause = format!("a workspace with the `name` {:?} already exists", request.name);
        return Err(Problem::new(StatusCode::CONFLICT, cause));
    }
    Ok((StatusCode::CREATED, Json(request)))
}

/// List the keys. Scope: operator.
#[utoipa::path(
    get,
    path = "/v1/keys",
    responses((status = 200, body = Vec<Key>, description = "The keys, without their secrets."))
)]
pub async fn list_keys(
    _: AuthorizedOperator,
    State(app): State<Arc<AppState>>,
) -> Result<Json<Vec<Key>>> {
    run_keyring_operation(app, Keyring::list_keys).await.map(Json)
}

/// Create a key. Scope: operator.
#[utoipa::path(
    post,
    path = "/v1/keys",
    request_body = NewKey,
    responses((status = 201, body = IssuedKey, description = "The key is created."))
)]
pub async fn create_key(
    _: AuthorizedOperator,
    State(app): State<Arc<AppState>>,
    body: LimitedBody<1>,
) -> Result<(StatusCode, Json<IssuedKey>)> {
    let NewKey { workspace, scope, label } = body.parse_json()?;
    let issue_key =
        move |keyring: &Keyring| keyring.create_key(workspace.as_deref(), scope, &label);
    let (secret, metadata) = run_keyring_operation(app, issue_key).await?;
    Ok((StatusCode::CREATED, Json(IssuedKey { secret, metadata })))
}

/// Revoke a key. Scope: operator.
#[utoipa::path(
    delete,
    path = "/v1/keys/{id}",
    params(("id" = String, Path)),
    responses((status = 200, body = Key, description = "The key is revoked."))
)]
pub async fn revoke_key(
    _: AuthorizedOperator,
    State(app): State<Arc<AppState>>,
    id: Result<Path<String>, PathRejection>,
) -> Result<Json<Key>> {
    let id = id.map(|Path(id)| id).unwrap_or_default();
    let key = run_keyring_operation(app, move |keyring| keyring.revoke_key(&id)).await?;
    key.map(Json).ok_or_else(|| Problem::new(StatusCode::NOT_FOUND, "no key has that id"))
}
