//! The errors that prevent a check from running.

use std::{io, path::PathBuf};

use editcast_model::ModelError;
use editcast_resources::DiscoveryError;

use super::UncheckedFile;

/// A failure of the whole run. A problem with one file is part of the report instead.
#[derive(Debug, thiserror::Error)]
pub enum CheckError {
    /// A named path, the settings or the baseline cannot be read.
    #[error("cannot read {path}: {cause}")]
    Read {
        /// The file or directory.
        path: PathBuf,
        /// The I/O error.
        cause: io::Error,
    },
    /// The baseline cannot be written.
    #[error("cannot write {path}: {cause}")]
    Write {
        /// The baseline file.
        path: PathBuf,
        /// The I/O error.
        cause: io::Error,
    },
    /// The settings or the baseline has a syntax error, an unknown key or an invalid value.
    #[error("{path}, line {line}: {cause}")]
    InvalidFile {
        /// The settings or baseline file.
        path: PathBuf,
        /// The 1-based line number.
        line: usize,
        /// The parser's message.
        cause: String,
    },
    /// A directory cannot be searched.
    #[error(transparent)]
    Discovery(#[from] DiscoveryError),
    /// The paths contain no translated string.
    #[error(
        "found no translations to check in {}{}",
        format_paths(paths),
        format_causes(unchecked_files)
    )]
    NothingToCheck {
        /// The paths that were searched.
        paths: Vec<PathBuf>,
        /// The files that were found and cannot be checked.
        unchecked_files: Vec<UncheckedFile>,
    },
    /// No file was paired with the requested source file.
    #[error("found no translations of the source file {path}")]
    UnusedSourceFile {
        /// The source file.
        path: PathBuf,
    },
    /// A baseline update was requested without a baseline file.
    #[error("no baseline file is specified")]
    MissingBaselinePath,
    /// A baseline update would drop the entries of the strings that were not checked.
    #[error("cannot update the baseline from only the strings that changed since a revision")]
    PartialBaseline,
    /// The `git` program cannot be started, or has failed.
    #[error("`git {subcommand}` failed: {cause}")]
    Git {
        /// The git subcommand.
        subcommand: &'static str,
        /// The I/O error, or git's standard error.
        cause: String,
    },
    /// The base revision is not in the repository.
    #[error("{revision:?} is not a commit in the {}git repository {repository}", if *is_shallow { "shallow " } else { "" })]
    UnknownRevision {
        /// The requested revision.
        revision: String,
        /// The root of the work tree.
        repository: PathBuf,
        /// Whether the repository is a shallow clone, which may lack the commit.
        is_shallow: bool,
    },
    /// The meaning check was requested with a model that cannot run it.
    #[error("the model {model} does not predict `p_critical`, which the meaning check needs")]
    UnsuitableModel {
        /// The model's name or path.
        model: String,
    },
    /// The glossary or the model cannot be loaded, or the run was cancelled.
    #[error(transparent)]
    Engine(#[from] crate::Error),
}

impl CheckError {
    pub(super) fn from_read_error(path: impl Into<PathBuf>, cause: io::Error) -> Self {
        Self::Read { path: path.into(), cause }
    }
}

impl From<ModelError> for CheckError {
    fn from(error: ModelError) -> Self {
        Self::Engine(error.into())
    }
}

fn format_paths(paths: &[PathBuf]) -> String {
    Vec::from_iter(paths.iter().map(|path| path.to_string_lossy())).join(", ")
}

fn format_causes(files: &[UncheckedFile]) -> String {
    const MAX_LISTED_FILES: usize = 10;
    files.iter().take(MAX_LISTED_FILES).map(|file| format!("; {file}")).collect()
}
