//! Errors that keep an output file from being written.

use std::{io, path::PathBuf};

use editcast_formats::ReadError;

/// An output file cannot or must not be written.
#[derive(Debug, thiserror::Error)]
pub enum OutputError {
    /// Writing failed.
    #[error("cannot write {}: {cause}", path.display())]
    Io {
        /// The file.
        path: PathBuf,
        /// The error.
        cause: io::Error,
    },
    /// The existing file cannot be read, so it may hold post-edits.
    #[error("{} is not overwritten, since it cannot be checked for post-edits: {cause}", path.display())]
    Unreadable {
        /// The file.
        path: PathBuf,
        /// The error.
        cause: Box<ReadError>,
    },
    /// The existing file holds content that the input lacks.
    #[error("{} is not overwritten: line {line} has {content} that the input lacks; write to another path, or delete the file first", path.display())]
    HasUserContent {
        /// The file.
        path: PathBuf,
        /// The first line with such content.
        line: u64,
        /// The kind of content.
        content: &'static str,
    },
    /// The existing file is a resource file, a format that no output has.
    #[error("{} is a resource file ({format}), and is not overwritten; write to another path", path.display())]
    IsResourceFile {
        /// The file.
        path: PathBuf,
        /// The name of its format.
        format: &'static str,
    },
    /// The existing file is an SQLite database.
    #[error("{} is a workspace or another database, and is not overwritten", path.display())]
    IsDatabase {
        /// The file.
        path: PathBuf,
    },
    /// The file is also an input.
    #[error("{} is named twice, and would be overwritten; write to another file", path.display())]
    IsInput {
        /// The file.
        path: PathBuf,
    },
    /// The input is not one CAT file or package, or the output's extension implies another format.
    #[error("cannot write {}: expected one CAT file or package as the input, and an output of the same format", path.display())]
    NotCatCopy {
        /// The output file.
        path: PathBuf,
    },
    /// A model was to be written to `-`.
    #[error("a model is written to a file, not to standard output")]
    ModelToStdout,
    /// A model file would be hidden by the built-in model of its name.
    #[error("{} is the name of a built-in model; choose another", path.display())]
    BuiltInModelName {
        /// The file.
        path: PathBuf,
    },
}
