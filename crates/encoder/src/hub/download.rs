//! Downloads one file, with resumption and verification against the hub's hash.

use std::{
    fs::{self, File},
    io::{self, Read, Write},
    path::Path,
    sync::Arc,
    time::Duration,
};

use ureq::{
    Agent, RequestBuilder,
    http::HeaderMap,
    tls::{RootCerts, TlsConfig},
    typestate::WithoutBody,
};

use super::{
    DownloadEvent,
    blob::has_hash,
    is_hash,
    retry::{Backoff, RequestError, check_status},
};
use crate::error::{HubError, Result, create_io_error_mapper};

const MAX_REDIRECTS: usize = 5;

#[derive(Clone, Copy, Debug)]
pub(super) struct Timeouts {
    /// For a whole HEAD request.
    pub metadata: Duration,
    /// For each phase of a GET request, and for each read of its body.
    pub download: Duration,
    /// Doubles with each retry.
    pub initial_retry_delay: Duration,
}

pub(super) struct HubClient {
    agent: Agent,
    token: Option<String>,
    timeouts: Timeouts,
}

/// The hub's metadata of a file.
pub(super) struct RemoteFile {
    url: String,
    pub commit: String,
    /// SHA-256 of a large file, and git's hash of a small one.
    pub hash: String,
    size_bytes: u64,
}

fn get_header<'a>(headers: &'a HeaderMap, name: &str) -> Option<&'a str> {
    headers.get(name)?.to_str().ok()
}

fn parse_metadata(url: &str, headers: &HeaderMap) -> Option<RemoteFile> {
    let etag = get_header(headers, "x-linked-etag").or(get_header(headers, "etag"))?;
    let hash = etag.trim_start_matches("W/").trim_matches('"');
    let commit = get_header(headers, "x-repo-commit")?;
    let size_bytes =
        get_header(headers, "x-linked-size").or(get_header(headers, "content-length"))?;
    if !is_hash(commit, 40) || !(is_hash(hash, 40) || is_hash(hash, 64)) {
        return None;
    }
    Some(RemoteFile {
        url: url.into(),
        commit: commit.into(),
        hash: hash.into(),
        size_bytes: size_bytes.parse().ok()?,
    })
}

impl HubClient {
    pub fn new(token: Option<String>, timeouts: Timeouts) -> Self {
        // aws-lc-rs takes minutes to compile, and only public files are downloaded.
        #[allow(deprecated)]
        let provider = Arc::new(rustls::crypto::ring::default_provider());
        let tls = TlsConfig::builder()
            .root_certs(RootCerts::PlatformVerifier)
            .unversioned_rustls_crypto_provider(provider);
        let config = Agent::config_builder()
            .tls_config(tls.build())
            // ureq's error for a status omits Retry-After.
            .http_status_as_error(false)
            .user_agent(concat!("editcast/", env!("CARGO_PKG_VERSION")));
        Self { agent: config.build().into(), token, timeouts }
    }

    /// ureq does not send the token on to the target of a redirect.
    fn add_token(&self, request: RequestBuilder<WithoutBody>) -> RequestBuilder<WithoutBody> {
        match &self.token {
            Some(token) => request.header("authorization", format!("Bearer {token}")),
            None => request,
        }
    }

    /// The hub sends the metadata of a large file in its redirect to the storage host, and that of
    /// a small file after a same-origin redirect.
    fn request_headers(&self, url: &str) -> std::result::Result<HeaderMap, RequestError> {
        let origin = Vec::from_iter(url.split('/').take(3)).join("/");
        let mut current_url = url.to_owned();
        for _ in 0..MAX_REDIRECTS {
            let config = self.add_token(self.agent.head(&current_url)).config();
            let request = config.max_redirects(0).timeout_global(Some(self.timeouts.metadata));
            let response = request.build().call()?;
            check_status(&response)?;
            match get_header(response.headers(), "location") {
                Some(path) if path.starts_with('/') => current_url = format!("{origin}{path}"),
                _ => return Ok(response.headers().clone()),
            }
        }
        Err(ureq::Error::TooManyRedirects.into())
    }

    pub fn fetch_metadata(
        &self,
        url: &str,
        on_event: &dyn Fn(DownloadEvent),
    ) -> Result<RemoteFile> {
        let mut backoff = Backoff::new(url, self.timeouts.initial_retry_delay);
        let headers = loop {
            match self.request_headers(url) {
                Ok(headers) => break headers,
                Err(error) => backoff.wait_for_retry(error, on_event)?,
            }
        };
        parse_metadata(url, &headers)
            .ok_or_else(|| HubError::InvalidMetadata { url: url.into() }.into())
    }

    /// Appends the body of one response to `partial_file`. Fails unless that completes the file.
    fn receive_remainder(
        &self,
        remote_file: &RemoteFile,
        partial_file: &mut File,
        on_event: &dyn Fn(DownloadEvent),
    ) -> std::result::Result<(), RequestError> {
        let mut offset = partial_file.metadata()?.len();
        let timeout = Some(self.timeouts.download);
        let response = self
            .add_token(self.agent.get(&remote_file.url))
            .header("range", format!("bytes={offset}-"))
            .config()
            .timeout_resolve(timeout)
            .timeout_connect(timeout)
            .timeout_send_request(timeout)
            .timeout_recv_response(timeout)
            .timeout_per_read(timeout)
            .build()
            .call()?;
        check_status(&response)?;
        if response.status() != 206 {
            partial_file.set_len(0)?;
            offset = 0;
        }
        let mut body = response.into_body().into_reader().take(remote_file.size_bytes - offset);
        let mut buffer = vec![0; 1 << 18];
        while let byte_count @ 1.. = body.read(&mut buffer)? {
            partial_file.write_all(&buffer[..byte_count])?;
            on_event(DownloadEvent::Received(byte_count as u64));
        }
        if body.limit() > 0 {
            return Err(io::Error::from(io::ErrorKind::UnexpectedEof).into());
        }
        Ok(())
    }

    /// Creates `path` only when the file is complete and has the hub's hash.
    pub fn download_file(
        &self,
        remote_file: &RemoteFile,
        name: &str,
        path: &Path,
        on_event: &dyn Fn(DownloadEvent),
    ) -> Result<()> {
        let partial_path = path.with_extension("incomplete");
        let mut partial_file = File::options()
            .create(true)
            .append(true)
            .open(&partial_path)
            .map_err(create_io_error_mapper(&partial_path))?;
        let get_length = || {
            fs::metadata(&partial_path)
                .map(|metadata| metadata.len())
                .map_err(create_io_error_mapper(&partial_path))
        };
        // The maximum, since a server that ignores ranges restarts the file with each attempt.
        let mut max_length = get_length()?;
        on_event(DownloadEvent::Started(name, remote_file.size_bytes.saturating_sub(max_length)));
        let create_backoff = || Backoff::new(&remote_file.url, self.timeouts.initial_retry_delay);
        let mut backoff = create_backoff();
        while max_length < remote_file.size_bytes {
            let result = self.receive_remainder(remote_file, &mut partial_file, on_event);
            let length = get_length()?;
            if length > max_length {
                max_length = length;
                backoff = create_backoff();
            } else if let Err(error) = result {
                backoff.wait_for_retry(error, on_event)?;
            }
        }
        drop(partial_file);
        if !has_hash(&partial_path, &remote_file.hash)
            .map_err(create_io_error_mapper(&partial_path))?
        {
            fs::remove_file(&partial_path).map_err(create_io_error_mapper(&partial_path))?;
            return Err(HubError::HashMismatch { url: remote_file.url.clone() }.into());
        }
        fs::rename(&partial_path, path).map_err(create_io_error_mapper(path))
    }
}
