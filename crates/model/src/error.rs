//! The errors of loading a model and of predicting with it.

use std::io;

use editcast_encoder::{EncoderError, FileError};
use editcast_text::TextError;

/// An error of loading a model or of predicting with it.
#[derive(Debug, thiserror::Error)]
pub enum ModelError {
    /// A text exceeds the length limits.
    #[error(transparent)]
    Text(#[from] TextError),
    /// The model file is missing or invalid.
    #[error("cannot load the model {name}: {cause}")]
    Load {
        /// The model's name or path.
        name: String,
        /// What is wrong with the file.
        cause: ModelFileError,
    },
    /// The encoder cannot be read or run.
    #[error(transparent)]
    Encoder(#[from] EncoderError),
    /// The model's encoder cannot be downloaded, found or verified.
    #[error("cannot load the model's encoder, {name}: {cause}")]
    EncoderUnavailable {
        /// The encoder's hub id or directory.
        name: String,
        /// The message of the underlying error.
        cause: String,
    },
    /// The operation needs a model with an encoder.
    #[error("the model {name} has no encoder, so it is already self-contained")]
    MissingEncoder {
        /// The model's name or path.
        name: String,
    },
    /// The output of a model file cannot be written.
    #[error("cannot write the model: {0}")]
    Write(io::Error),
}

/// The reason why a model file cannot be loaded.
#[derive(Debug, thiserror::Error)]
pub enum ModelFileError {
    /// The name is neither that of a built-in model nor the path of a readable file.
    #[error("{0}; expected `light`, `neural` or the path of a model file")]
    Unreadable(io::Error),
    /// The file does not start with the magic bytes.
    #[error("it is not an editcast model file")]
    MissingMagic,
    /// A later release wrote the file.
    #[error("format version {version} needs a newer editcast; this one reads up to {max_version}")]
    UnsupportedVersion {
        /// The file's format version.
        version: u32,
        /// The highest supported version.
        max_version: u32,
    },
    /// The file ends inside its header.
    #[error("the file is damaged or incomplete: its header is truncated")]
    TruncatedHeader,
    /// The body does not match the checksum in the header.
    #[error(
        "the file is damaged or incomplete: its checksum is {actual:016x}, expected {expected:016x}"
    )]
    ChecksumMismatch {
        /// The checksum according to the header.
        expected: u64,
        /// The checksum of the body.
        actual: u64,
    },
    /// The body does not have the layout of its format version.
    #[error("the file is damaged or incomplete: {0}")]
    InvalidBody(io::Error),
    /// The encoder in a file of format version 6 cannot be opened.
    #[error(transparent)]
    InvalidEncoder(FileError),
}
