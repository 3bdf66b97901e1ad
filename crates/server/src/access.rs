//! Authentication and authorization.

use std::{fmt::Display, net::IpAddr, sync::Arc, time::Instant};

use axum::{
    extract::FromRequestParts,
    http::{HeaderMap, StatusCode, Version, header, request::Parts, uri::Authority},
};
use editcast_engine::DEFAULT_WORKSPACE_NAME;

use crate::{
    app::AppState,
    keys::{Key, Scope, hash_secret},
    problem::{Problem, Result, run_blocking_task},
    proxy::find_proxy_header,
    tenants::Tenant,
};

/// The workspace of a caller whose key has at least the scope `SCOPE`.
pub struct AuthorizedTenant<const SCOPE: u8>(pub Arc<Tenant>);
pub const ESTIMATE_SCOPE: u8 = Scope::Estimate as u8;
pub const FEEDBACK_SCOPE: u8 = Scope::Feedback as u8;
pub const ADMIN_SCOPE: u8 = Scope::Admin as u8;

/// A caller whose key has the scope `operator`.
pub struct AuthorizedOperator;

fn create_forbidden_error(cause: impl Display) -> Problem {
    Problem::new(StatusCode::FORBIDDEN, cause)
}

/// Protects a server without keys from cross-site request forgery and from DNS rebinding.
fn check_origin(headers: &HeaderMap) -> Result<()> {
    let get_header = |name| headers.get(name).map(|value| value.to_str().unwrap_or("?"));
    let host = get_header(header::HOST.as_str()).unwrap_or("localhost");
    let is_loopback = host.parse::<Authority>().is_ok_and(|authority| {
        let host_name = authority.host().trim_matches(['[', ']']);
        host_name.eq_ignore_ascii_case("localhost")
            || host_name.parse().is_ok_and(|address: IpAddr| address.is_loopback())
    });
    let is_same_origin = get_header("origin")
        .is_none_or(|origin| origin.strip_prefix("http://") == Some(host))
        && get_header("sec-fetch-site").is_none_or(|site| ["same-origin", "none"].contains(&site));
    let cause = "without keys, this server accepts only same-origin requests to a loopback host";
    if is_loopback && is_same_origin { Ok(()) } else { Err(create_forbidden_error(cause)) }
}

/// A reverse proxy on this machine would make remote clients appear local.
fn check_not_proxied(headers: &HeaderMap) -> Result<()> {
    match find_proxy_header(headers) {
        Some(name) => Err(create_forbidden_error(format!(
            "the header {name} indicates a proxy, and proxied requests need a key; run `editcast key create`"
        ))),
        None => Ok(()),
    }
}

fn parse_bearer_token(headers: &HeaderMap) -> Option<&str> {
    let (scheme, token) = headers.get(header::AUTHORIZATION)?.to_str().ok()?.split_once(' ')?;
    scheme.eq_ignore_ascii_case("bearer").then(|| token.trim())
}

async fn find_key(secret: &str, app: &Arc<AppState>) -> Result<Option<Key>> {
    let hash = hash_secret(secret);
    let find_cached_key = || app.read_cached_keys().get(&hash).cloned();
    if let Some(key) = find_cached_key() {
        return Ok(Some(key));
    }
    // The CLI or another replica may have created the key since the last load.
    let shared_app = app.clone();
    let request_time = Instant::now();
    run_blocking_task(move || Ok(shared_app.reload_keys(request_time)?)).await?;
    Ok(find_cached_key())
}

/// Returns the caller's key, or `None` for a local caller of a server without keys.
async fn authenticate_request(headers: &HeaderMap, app: &Arc<AppState>) -> Result<Option<Key>> {
    if let Some(secret) = parse_bearer_token(headers) {
        let key = find_key(secret, app).await?.filter(|key| !key.revoked);
        let cause = "the key is wrong or has been revoked";
        return key
            .map(Some)
            .ok_or_else(|| Problem::new(StatusCode::UNAUTHORIZED, cause).with_code("invalid_key"));
    }
    if app.is_loopback && app.read_cached_keys().is_empty() {
        check_not_proxied(headers)?;
        check_origin(headers)?;
        return Ok(None);
    }
    let cause = "this server needs a key; send it as Authorization: Bearer KEY";
    Err(Problem::new(StatusCode::UNAUTHORIZED, cause).with_code("missing_key"))
}

impl<const SCOPE: u8> FromRequestParts<Arc<AppState>> for AuthorizedTenant<SCOPE> {
    type Rejection = Problem;

    async fn from_request_parts(request: &mut Parts, app: &Arc<AppState>) -> Result<Self> {
        let workspace_name = match authenticate_request(&request.headers, app).await? {
            // nginx's `proxy_pass` adds no header by default, but has long defaulted to HTTP/1.0.
            None if SCOPE == ADMIN_SCOPE && request.version == Version::HTTP_10 => {
                return Err(create_forbidden_error(
                    "HTTP/1.0 indicates a proxy, and proxied requests need a key; run `editcast key create`",
                ));
            }
            None => DEFAULT_WORKSPACE_NAME.into(),
            Some(Key { workspace: Some(name), scope, .. }) if scope as u8 >= SCOPE => name,
            Some(Key { scope, .. }) => {
                return Err(create_forbidden_error(format!(
                    "a key with the scope {scope} is not authorized for this route"
                ))
                .with_code("insufficient_scope"));
            }
        };
        app.tenants.get_or_open(&workspace_name).await.map(Self)
    }
}

impl FromRequestParts<Arc<AppState>> for AuthorizedOperator {
    type Rejection = Problem;

    async fn from_request_parts(request: &mut Parts, app: &Arc<AppState>) -> Result<Self> {
        match authenticate_request(&request.headers, app).await? {
            Some(Key { scope: Scope::Operator, .. }) => Ok(Self),
            _ => Err(create_forbidden_error(
                "this route requires the scope operator; run `editcast key create --scope operator`",
            )),
        }
    }
}
