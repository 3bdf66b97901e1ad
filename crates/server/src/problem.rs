//! Error responses, and the mapping of library errors to HTTP status codes.

use std::{fmt::Display, io};

use axum::{
    Json,
    http::{HeaderValue, StatusCode, header},
    response::{AppendHeaders, IntoResponse, Response},
};
use editcast_engine::{
    Error, OnlineError, StoreError, WorkspaceError,
    formats::{FieldError, ReadError},
};
use editcast_jobs::JobError;
use serde::Serialize;
use utoipa::ToSchema;

use crate::keys::KeyError;

/// The statuses whose message can name a field of the request.
const INPUT_ERROR_STATUSES: [StatusCode; 4] = [
    StatusCode::BAD_REQUEST,
    StatusCode::CONFLICT,
    StatusCode::PAYLOAD_TOO_LARGE,
    StatusCode::UNPROCESSABLE_ENTITY,
];

/// The body of an error response.
#[derive(Clone, Debug, Serialize, ToSchema)]
pub struct Problem {
    #[serde(skip)]
    status: StatusCode,
    /// The error message.
    #[serde(rename = "error")]
    message: String,
    /// The index of the invalid segment, from 0.
    #[serde(rename = "row")]
    row_index: Option<usize>,
    /// The name of the invalid field.
    field: Option<String>,
    /// Identifies the errors that a client handles specially: `missing_key`, `invalid_key`,
    /// `insufficient_scope`, `unknown_job` and `version_conflict`.
    #[serde(skip_serializing_if = "Option::is_none")]
    code: Option<&'static str>,
}

pub type Result<T, E = Problem> = std::result::Result<T, E>;

/// Runs `task` on the runtime's blocking threads. A panic becomes a 500 response.
pub async fn run_blocking_task<T: Send + 'static>(
    task: impl FnOnce() -> Result<T> + Send + 'static,
) -> Result<T> {
    tokio::task::spawn_blocking(task).await.map_err(Problem::from_internal_error)?
}

impl Problem {
    /// For an input error, the first name in backquotes in `cause` becomes `field`.
    pub fn new(status: StatusCode, cause: impl Display) -> Self {
        let message = cause.to_string();
        let is_input_error = INPUT_ERROR_STATUSES.contains(&status);
        let field = if is_input_error { message.split('`').nth(1).map(Into::into) } else { None };
        Self { status, message, row_index: None, field, code: None }
    }

    /// Status 422.
    pub fn from_invalid_input(cause: impl Display) -> Self {
        Self::new(StatusCode::UNPROCESSABLE_ENTITY, cause)
    }

    /// Status 413.
    pub fn from_size_limit(cause: impl Display) -> Self {
        Self::new(StatusCode::PAYLOAD_TOO_LARGE, cause)
    }

    /// Status 429.
    pub fn from_overload() -> Self {
        Self::new(StatusCode::TOO_MANY_REQUESTS, "the server is overloaded; retry later")
    }

    /// Status 503.
    pub fn from_outage(cause: impl Display) -> Self {
        Self::new(StatusCode::SERVICE_UNAVAILABLE, format!("{cause}; retry later"))
    }

    /// Status 500, for example after a worker has panicked. The cause is not disclosed.
    pub fn from_internal_error<E>(_: E) -> Self {
        Self::new(StatusCode::INTERNAL_SERVER_ERROR, "internal server error")
    }

    pub fn with_code(self, code: &'static str) -> Self {
        Self { code: Some(code), ..self }
    }

    pub fn with_row_index(self, row_index: usize) -> Self {
        Self { row_index: Some(row_index), ..self }
    }
}

impl From<Error> for Problem {
    fn from(error: Error) -> Self {
        // The cause of an outage can name paths and hosts, so it is logged and not returned.
        let log_outage = |public_message| {
            tracing::error!("request failed: {error}");
            Self::from_outage(public_message)
        };
        match &error {
            Error::Workspace(WorkspaceError::OtherClient { .. }) => {
                Self::new(StatusCode::CONFLICT, "this workspace belongs to another `client`")
            }
            // A request cannot select a label, so this concerns a row that has only `features`.
            Error::Online(OnlineError::NotLearned(_)) => {
                Self::from_invalid_input("nothing has been learned about these `features`")
            }
            Error::Store(cause @ (StoreError::InvalidName | StoreError::InvalidAddress(_))) => {
                Self::from_invalid_input(format!("`name`: {cause}"))
            }
            Error::Store(cause @ StoreError::Busy) => Self::from_outage(cause),
            Error::Store(StoreError::NotWiped(_)) => {
                log_outage("the post-edits are forgotten, but not yet wiped from the database")
            }
            Error::Store(_) => log_outage("the database is unavailable"),
            Error::Model(_) | Error::Workspace(WorkspaceError::Pinned { .. }) => {
                log_outage("the workspace's model cannot be loaded")
            }
            _ => Self::from_invalid_input(&error),
        }
    }
}

/// Implements `From` for errors of the lower layers, by way of the library's [`Error`].
macro_rules! impl_from_library_error {
    ($($error_type:ty),*) => {$(
        impl From<$error_type> for Problem {
            fn from(error: $error_type) -> Self {
                Error::from(error).into()
            }
        }
    )*};
}

impl_from_library_error!(FieldError, OnlineError, ReadError, StoreError, WorkspaceError);

impl From<io::Error> for Problem {
    fn from(error: io::Error) -> Self {
        StoreError::from(error).into()
    }
}

impl From<JobError> for Problem {
    fn from(error: JobError) -> Self {
        match error {
            JobError::Engine(cause @ Error::Read(ReadError::TooManySegments { .. })) => {
                Self::from_size_limit(cause)
            }
            JobError::Engine(cause) => cause.into(),
            JobError::InvalidEdit { edit_index, cause } => {
                Self::from(*cause).with_row_index(edit_index)
            }
            JobError::UnknownJob => {
                Self::new(StatusCode::NOT_FOUND, error).with_code("unknown_job")
            }
            JobError::SettingsConflict { .. } => {
                Self::new(StatusCode::CONFLICT, error).with_code("version_conflict")
            }
            error => Self::from_invalid_input(error),
        }
    }
}

impl From<KeyError> for Problem {
    fn from(error: KeyError) -> Self {
        match error {
            KeyError::Engine(cause) => cause.into(),
            error => Self::from_invalid_input(error),
        }
    }
}

impl IntoResponse for Problem {
    fn into_response(self) -> Response {
        let extra_header = match self.status {
            StatusCode::UNAUTHORIZED => {
                Some((header::WWW_AUTHENTICATE, HeaderValue::from_static("Bearer")))
            }
            StatusCode::TOO_MANY_REQUESTS | StatusCode::SERVICE_UNAVAILABLE => {
                Some((header::RETRY_AFTER, HeaderValue::from_static("1")))
            }
            _ => None,
        };
        (self.status, AppendHeaders(extra_header), Json(self)).into_response()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn client_mismatch_is_conflict_and_omits_client_name() {
        let error = WorkspaceError::OtherClient { owner: "acme".into(), requested: "b".into() };
        let problem = Problem::from(error);
        assert_eq!(problem.status, StatusCode::CONFLICT);
        assert_eq!(problem.field.as_deref(), Some("client"));
        assert!(!problem.message.contains("acme"));
    }

    #[test]
    fn database_error_is_outage_and_omits_host_name() {
        let error = WorkspaceError::from(StoreError::Unavailable("db.example".into()));
        let problem = Problem::from(error);
        assert_eq!(problem.status, StatusCode::SERVICE_UNAVAILABLE);
        assert!(!problem.message.contains("db.example"));
    }

    #[test]
    fn input_errors_name_their_field() {
        for (problem, expected_field) in [
            (Problem::from(OnlineError::NotLearned("hter".into())), "features"),
            (Problem::from(StoreError::InvalidName), "name"),
            (Problem::from(KeyError::UnknownWorkspace { name: "a".into() }), "workspace"),
            (Problem::from(KeyError::OperatorWithWorkspace), "workspace"),
            (Problem::from(KeyError::LabelTooLong { char_count: 201 }), "label"),
        ] {
            assert_eq!(problem.status, StatusCode::UNPROCESSABLE_ENTITY);
            assert_eq!(problem.field.as_deref(), Some(expected_field));
        }
    }
}
