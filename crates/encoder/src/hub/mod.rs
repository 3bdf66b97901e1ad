//! Downloads an encoder from the Hugging Face hub into the cache layout of `huggingface_hub`.

mod blob;
mod download;
mod retry;
#[cfg(test)]
mod tests;

use std::{
    env, fs, io,
    path::{Path, PathBuf},
    time::Duration,
};

pub(crate) use self::blob::is_blob_damaged;
use self::{
    blob::has_hash,
    download::{HubClient, Timeouts},
};
use crate::{
    error::{HubError, Result, create_io_error_mapper},
    files::ENCODER_FILE_NAMES,
};

/// As in Hugging Face's own client.
const DEFAULT_TIMEOUT: Duration = Duration::from_secs(10);
const INITIAL_RETRY_DELAY: Duration = Duration::from_secs(1);

/// The endpoint, credentials and local cache of the Hugging Face hub.
#[derive(Clone, Debug)]
pub struct Hub {
    endpoint: String,
    cache_directory: PathBuf,
    token: Option<String>,
    is_offline: bool,
    timeouts: Timeouts,
}

/// A progress event of a download.
#[derive(Clone, Copy, Debug)]
pub enum DownloadEvent<'a> {
    /// The download of a file started; has the file name and the remaining bytes.
    Started(&'a str, u64),
    /// This number of bytes was received.
    Received(u64),
    /// A request failed, and will be retried.
    Retrying {
        /// The HTTP status or transport error.
        cause: &'a str,
        /// The time until the next attempt.
        delay: Duration,
    },
}

/// The files of one commit.
#[derive(Debug)]
pub struct HubSnapshot {
    /// The directory with the files.
    pub directory: PathBuf,
    /// The commit's hash.
    pub commit: String,
}

fn is_hash(text: &str, length: usize) -> bool {
    text.len() == length && text.bytes().all(|digit| digit.is_ascii_hexdigit())
}

/// Whether `text` needs no escaping in a URL or a path.
fn is_safe_path_component(text: &str) -> bool {
    !text.is_empty()
        && !text.starts_with('.')
        && text
            .chars()
            .all(|character| character.is_ascii_alphanumeric() || "-_.".contains(character))
}

fn get_environment_variable(name: &str) -> Option<String> {
    env::var(name).ok().filter(|value| !value.is_empty())
}

fn read_timeout_variable(name: &'static str) -> Result<Duration> {
    let Some(value) = get_environment_variable(name) else { return Ok(DEFAULT_TIMEOUT) };
    match value.parse::<u32>() {
        Ok(seconds @ 1..) => Ok(Duration::from_secs(seconds.into())),
        _ => Err(HubError::InvalidTimeout { variable: name, value }.into()),
    }
}

/// Returns `$XDG_CACHE_HOME`, or else `~/.cache`.
pub fn get_user_cache_directory() -> PathBuf {
    get_environment_variable("XDG_CACHE_HOME")
        .map_or_else(|| env::home_dir().unwrap_or_default().join(".cache"), PathBuf::from)
}

impl Hub {
    /// Reads the `HF_*` variables that Hugging Face's own client reads.
    pub fn from_environment() -> Result<Self> {
        let hub_home = get_environment_variable("HF_HOME")
            .map_or_else(|| get_user_cache_directory().join("huggingface"), PathBuf::from);
        Ok(Self {
            endpoint: get_environment_variable("HF_ENDPOINT")
                .unwrap_or("https://huggingface.co".into()),
            cache_directory: get_environment_variable("HF_HUB_CACHE")
                .map_or_else(|| hub_home.join("hub"), PathBuf::from),
            token: get_environment_variable("HF_TOKEN"),
            is_offline: get_environment_variable("HF_HUB_OFFLINE")
                .is_some_and(|value| ["1", "on", "yes", "true"].contains(&&*value.to_lowercase())),
            timeouts: Timeouts {
                metadata: read_timeout_variable("HF_HUB_ETAG_TIMEOUT")?,
                download: read_timeout_variable("HF_HUB_DOWNLOAD_TIMEOUT")?,
                initial_retry_delay: INITIAL_RETRY_DELAY,
            },
        })
    }

    /// Fetches the [`ENCODER_FILE_NAMES`] of repository `name` at `revision`, a commit hash or a
    /// branch.
    ///
    /// Sends no request if `revision` is a commit hash that is already cached.
    pub fn fetch_snapshot(
        &self,
        name: &str,
        revision: &str,
        on_event: &dyn Fn(DownloadEvent),
    ) -> Result<HubSnapshot> {
        if name.split('/').count() > 2
            || !name.split('/').chain([revision]).all(is_safe_path_component)
        {
            return Err(HubError::InvalidName { name: name.into() }.into());
        }
        let repository_directory =
            self.cache_directory.join(format!("models--{}", name.replace('/', "--")));
        let format_url = |revision: &str, file_name: &str| {
            format!("{}/{name}/resolve/{revision}/{file_name}", self.endpoint.trim_end_matches('/'))
        };
        let create_client = || {
            if self.is_offline {
                let cache_directory = self.cache_directory.clone();
                return Err(HubError::NotCached { name: name.into(), cache_directory });
            }
            Ok(HubClient::new(self.token.clone(), self.timeouts))
        };
        let ref_path = repository_directory.join("refs").join(revision);
        let cached_commit = if is_hash(revision, 40) {
            Some(revision.into())
        } else if self.is_offline {
            fs::read_to_string(&ref_path).ok()
        } else {
            None
        };
        let commit = match cached_commit {
            Some(commit) => commit,
            None => {
                let commit = create_client()?
                    .fetch_metadata(&format_url(revision, ENCODER_FILE_NAMES[0]), on_event)?
                    .commit;
                create_parent_directory(&ref_path)?;
                fs::write(&ref_path, &commit).map_err(create_io_error_mapper(&ref_path))?;
                commit
            }
        };
        let directory = repository_directory.join("snapshots").join(&commit);
        for file_name in
            ENCODER_FILE_NAMES.into_iter().filter(|file_name| !directory.join(file_name).exists())
        {
            let client = create_client()?;
            let remote_file = client.fetch_metadata(&format_url(&commit, file_name), on_event)?;
            let lock_path = self
                .cache_directory
                .join(".locks")
                .join(repository_directory.file_name().unwrap_or_default())
                .join(format!("{}.lock", remote_file.hash));
            let blob_path = repository_directory.join("blobs").join(&remote_file.hash);
            let link_path = directory.join(file_name);
            for path in [&lock_path, &blob_path, &link_path] {
                create_parent_directory(path)?;
            }
            let _lock = fs::File::create(&lock_path)
                .and_then(|file| file.lock().map(|()| file))
                .map_err(create_io_error_mapper(&lock_path))?;
            if !link_path.exists() {
                // Verify an existing blob: deleting a damaged snapshot file removes only its
                // symlink.
                if !blob_path.exists()
                    || !has_hash(&blob_path, &remote_file.hash)
                        .map_err(create_io_error_mapper(&blob_path))?
                {
                    client.download_file(&remote_file, file_name, &blob_path, on_event)?;
                }
                link_blob(&link_path, &blob_path).map_err(create_io_error_mapper(&link_path))?;
            }
        }
        Ok(HubSnapshot { directory, commit })
    }
}

fn create_parent_directory(path: &Path) -> Result<()> {
    fs::create_dir_all(path.with_file_name("")).map_err(create_io_error_mapper(path))
}

/// Creates a snapshot's symlink to a blob. Symlinks need privileges on Windows, so there the blob
/// is moved instead.
fn link_blob(link_path: &Path, blob_path: &Path) -> io::Result<()> {
    // Remove a dangling symlink to a deleted blob, if there is one.
    _ = fs::remove_file(link_path);
    #[cfg(unix)]
    return std::os::unix::fs::symlink(
        Path::new("../../blobs").join(blob_path.file_name().unwrap_or_default()),
        link_path,
    );
    #[cfg(not(unix))]
    fs::rename(blob_path, link_path)
}
