//! Decides whether a failed request is repeated, and after what delay.

use std::{
    io::ErrorKind,
    thread,
    time::{Duration, SystemTime},
};

use ureq::http::Response;

use super::DownloadEvent;
use crate::error::{HubError, Result};

/// The maximum number of consecutive attempts without progress.
pub(super) const MAX_ATTEMPTS: u32 = 5;
/// The hub's rate limits have windows of five minutes.
const MAX_RETRY_AFTER: Duration = Duration::from_secs(300);

pub(super) enum RequestError {
    Status { status: u16, retry_after: Option<Duration> },
    Transport(ureq::Error),
}

impl<E: Into<ureq::Error>> From<E> for RequestError {
    fn from(error: E) -> Self {
        Self::Transport(error.into())
    }
}

/// `value` is a number of seconds or an HTTP date (RFC 9110, section 10.2.3).
fn parse_retry_after(value: &str, now: SystemTime) -> Option<Duration> {
    if let Ok(seconds) = value.parse() {
        return Some(Duration::from_secs(seconds));
    }
    Some(httpdate::parse_http_date(value).ok()?.duration_since(now).unwrap_or_default())
}

pub(super) fn check_status<T>(response: &Response<T>) -> std::result::Result<(), RequestError> {
    let status = response.status().as_u16();
    if status < 400 {
        return Ok(());
    }
    let header = response.headers().get("retry-after").and_then(|value| value.to_str().ok());
    let retry_after = header.and_then(|value| parse_retry_after(value, SystemTime::now()));
    Err(RequestError::Status { status, retry_after })
}

impl RequestError {
    /// An unknown host, a refused connection and an invalid certificate are reported at once.
    fn is_transient(&self) -> bool {
        match self {
            Self::Status { status, .. } => matches!(status, 408 | 429 | 500 | 502..=504),
            Self::Transport(ureq::Error::Timeout(_)) => true,
            Self::Transport(ureq::Error::Io(error)) => matches!(
                error.kind(),
                ErrorKind::TimedOut
                    | ErrorKind::UnexpectedEof
                    | ErrorKind::ConnectionReset
                    | ErrorKind::ConnectionAborted
                    | ErrorKind::BrokenPipe
            ),
            Self::Transport(_) => false,
        }
    }
}

/// The retry state of one URL.
pub(super) struct Backoff<'a> {
    url: &'a str,
    initial_delay: Duration,
    failure_count: u32,
}

impl<'a> Backoff<'a> {
    pub fn new(url: &'a str, initial_delay: Duration) -> Self {
        Self { url, initial_delay, failure_count: 0 }
    }

    /// Sleeps until the next attempt is due, or returns the final error.
    pub fn wait_for_retry(
        &mut self,
        error: RequestError,
        on_event: &dyn Fn(DownloadEvent),
    ) -> Result<()> {
        let url = self.url.to_owned();
        let (cause, retry_after) = match &error {
            RequestError::Status { status: status @ (401 | 403 | 404), .. } => {
                return Err(HubError::NotFound { url, status: *status }.into());
            }
            RequestError::Status { status, retry_after } => {
                (format!("status {status}"), *retry_after)
            }
            RequestError::Transport(error) => (error.to_string(), None),
        };
        let delay =
            retry_after.unwrap_or_default().max(self.initial_delay * (1 << self.failure_count));
        self.failure_count += 1;
        if !error.is_transient() {
            return Err(HubError::RequestFailed { url, cause }.into());
        }
        if self.failure_count == MAX_ATTEMPTS {
            return Err(
                HubError::RetriesExhausted { url, cause, attempt_count: MAX_ATTEMPTS }.into()
            );
        }
        if delay > MAX_RETRY_AFTER {
            return Err(HubError::RetryAfterTooLong { url, cause, delay }.into());
        }
        on_event(DownloadEvent::Retrying { cause: &cause, delay });
        thread::sleep(delay);
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn retry_after_is_seconds_or_http_date() {
        let now = httpdate::parse_http_date("Fri, 31 Dec 1999 23:59:00 GMT").unwrap();
        for (value, expected_seconds) in [
            ("120", Some(120)),
            ("Fri, 31 Dec 1999 23:59:59 GMT", Some(59)),
            ("Fri, 31 Dec 1999 23:00:00 GMT", Some(0)),
            ("soon", None),
        ] {
            let expected = expected_seconds.map(Duration::from_secs);
            assert_eq!(parse_retry_after(value, now), expected, "{value}");
        }
    }
}
