//! Extractors for request bodies and query strings, which reject with a [`Problem`].

use std::{error::Error, sync::Arc};

use axum::{
    body::Bytes,
    extract::{self, FromRequest, FromRequestParts, Request},
    http::{StatusCode, request::Parts},
};
use editcast_engine::record::{Context, parse_language_pair};
use editcast_jobs::{JobError, JobId};
use serde::{Deserialize, de::DeserializeOwned};
use serde_path_to_error::Segment;
use tokio::sync::OwnedSemaphorePermit;

use crate::{
    app::AppState,
    problem::{Problem, Result},
    upload::ReceivedBody,
};

/// A body of at most `MAX_MIB` mebibytes.
pub struct LimitedBody<const MAX_MIB: usize> {
    pub bytes: Bytes,
    _memory_permit: Option<OwnedSemaphorePermit>,
}

impl<const MAX_MIB: usize> FromRequest<Arc<AppState>> for LimitedBody<MAX_MIB> {
    type Rejection = Problem;

    async fn from_request(request: Request, app: &Arc<AppState>) -> Result<Self> {
        let ReceivedBody { bytes, permit } =
            ReceivedBody::from_request(request, MAX_MIB, &app.upload_budget).await?;
        Ok(Self { bytes: bytes.into(), _memory_permit: permit })
    }
}

impl<const MAX_MIB: usize> LimitedBody<MAX_MIB> {
    /// Ignores `Content-Type`, since `curl -d` sends that of a form.
    pub fn parse_json<'a, T: Deserialize<'a>>(&'a self) -> Result<T> {
        let create_syntax_error =
            |error| Problem::new(StatusCode::BAD_REQUEST, format!("the body is not JSON: {error}"));
        let mut deserializer = serde_json::Deserializer::from_slice(&self.bytes);
        let value = serde_path_to_error::deserialize(&mut deserializer).map_err(|error| {
            if !error.inner().is_data() {
                return create_syntax_error(error.into_inner());
            }
            match error.path().iter().next() {
                Some(Segment::Seq { .. }) => Problem::from_invalid_input(
                    "the body must be a JSON object, not an array; /openapi.json gives its fields",
                ),
                Some(field) => Problem::from_invalid_input(format!("`{field}`: {}", error.inner())),
                None => Problem::from_invalid_input(error),
            }
        })?;
        deserializer.end().map_err(create_syntax_error)?;
        Ok(value)
    }
}

/// The query parameters.
pub struct Query<T>(pub T);

impl<T: DeserializeOwned, S: Sync> FromRequestParts<S> for Query<T> {
    type Rejection = Problem;

    async fn from_request_parts(request: &mut Parts, _: &S) -> Result<Self> {
        let extract::Query(params) =
            extract::Query::try_from_uri(&request.uri).map_err(|rejection| {
                let message = rejection.source().map_or(rejection.body_text(), ToString::to_string);
                match message.split_once(": ") {
                    Some((name, cause)) => {
                        Problem::from_invalid_input(format!("`{name}`: {cause}"))
                    }
                    None => Problem::from_invalid_input(message),
                }
            })?;
        Ok(Self(params))
    }
}

/// The job that the path names.
pub struct JobPath(pub JobId);

impl<S: Send + Sync> FromRequestParts<S> for JobPath {
    type Rejection = Problem;

    async fn from_request_parts(request: &mut Parts, state: &S) -> Result<Self> {
        let path = extract::Path::<String>::from_request_parts(request, state).await;
        Ok(Self(path.map_err(|_| JobError::UnknownJob)?.parse()?))
    }
}

/// Returns `context` with its values trimmed, and with the language pair `langs`.
pub fn parse_context(langs: Option<&str>, mut context: Context) -> Result<Context> {
    if let Some(langs) = langs {
        let (source_lang, target_lang) = parse_language_pair(langs)
            .map_err(|error| Problem::from_invalid_input(format!("`langs`: {error}")))?;
        context.source_lang = Some(source_lang);
        context.target_lang = Some(target_lang);
    }
    let Context { job, domain, engine, translator, document, .. } = &mut context;
    for value in [job, domain, engine, translator, document].into_iter().flatten() {
        *value = value.trim().into();
    }
    Ok(context)
}
