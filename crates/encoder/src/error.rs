//! Errors from downloading, loading, running and training an encoder.

use std::{
    io,
    path::{Path, PathBuf},
    time::Duration,
};

pub(crate) type Result<T> = std::result::Result<T, EncoderError>;

/// An encoder that cannot be downloaded, loaded, run or trained.
#[derive(Debug, thiserror::Error)]
pub enum EncoderError {
    /// `EDITCAST_KERNEL` names no kernel that this processor supports.
    #[error("EDITCAST_KERNEL is {name:?}, but this processor supports only: {}", supported_names.join(", "))]
    UnsupportedKernel {
        /// The variable's value.
        name: String,
        /// The valid values.
        supported_names: Vec<&'static str>,
    },
    /// A file or directory cannot be read or written.
    #[error("{}: {cause}", path.display())]
    Io {
        /// The file or directory.
        path: PathBuf,
        /// The error of the operating system.
        cause: io::Error,
    },
    /// The output of an [`crate::EncoderBundle`] cannot be written.
    #[error("cannot write the encoder: {0}")]
    Write(io::Error),
    /// A file has contents that no intact encoder file has.
    #[error("{}: {cause}; {remedy}", path.display())]
    DamagedFile {
        /// The file.
        path: PathBuf,
        /// The defect.
        cause: FileError,
        /// How to restore the file.
        remedy: &'static str,
    },
    /// A file is either of an unsupported encoder or damaged.
    #[error("{}: {cause}; if the file is damaged, {remedy}", path.display())]
    UnsupportedFile {
        /// The file.
        path: PathBuf,
        /// The unsupported value.
        cause: FileError,
        /// How to restore the file.
        remedy: &'static str,
    },
    /// The encoder's identity differs from the one that the model stores.
    #[error(
        "{}: the directory holds another encoder or tokenizer than the model was trained with; restore its files from the original encoder",
        directory.display()
    )]
    IdentityMismatch {
        /// The encoder's directory.
        directory: PathBuf,
    },
    /// The encoder cannot be fetched from the Hugging Face hub.
    #[error(transparent)]
    Hub(#[from] HubError),
    /// The subword tokenizer failed on a text.
    #[error("cannot split the text into subwords: {0}")]
    Tokenization(tokenizers::Error),
    /// The checkpoint path names an existing file of another type.
    #[error("{}: the file exists and is not a checkpoint; choose another name", path.display())]
    NotCheckpoint {
        /// The checkpoint path.
        path: PathBuf,
    },
    /// The checkpoint is damaged, or is from a run with other inputs.
    #[error(
        "{}: the checkpoint does not match these rows and settings; delete it to restart training",
        path.display()
    )]
    CheckpointMismatch {
        /// The checkpoint path.
        path: PathBuf,
    },
    /// The gradient norm is infinite or NaN.
    #[error("training diverged at step {step} (non-finite gradient norm); lower the learning rate")]
    Diverged {
        /// The 1-based optimizer step.
        step: usize,
    },
    /// The caller cancelled training.
    #[error("training was cancelled")]
    Cancelled,
}

/// A defect or an unsupported value in one of an encoder's files.
#[derive(Debug, thiserror::Error)]
pub enum FileError {
    /// The file cannot be read.
    #[error(transparent)]
    Io(#[from] io::Error),
    /// The JSON is malformed, or lacks a required field.
    #[error(transparent)]
    Json(#[from] serde_json::Error),
    /// The file's size differs from what its header implies.
    #[error("the file is incomplete: it has {actual_bytes} bytes, expected {expected_bytes}")]
    Incomplete {
        /// The size of the file.
        actual_bytes: u64,
        /// The size that the header implies.
        expected_bytes: u64,
    },
    /// A block differs from its stored checksum.
    #[error("the file is damaged (checksum mismatch in the block at byte {offset})")]
    ChecksumMismatch {
        /// The byte offset of the block.
        offset: u64,
    },
    /// The file differs from the hash that names it in the hub's cache.
    #[error("the file is damaged (its hash differs from the hub's)")]
    HubHashMismatch,
    /// The file differs from the digest that the model stores.
    #[error(
        "the file is damaged, or holds another encoder or tokenizer than the model was trained with"
    )]
    DigestMismatch,
    /// A field of `config.json` has an unsupported value.
    #[error("unsupported {field} ({value}), expected {expected}")]
    UnsupportedConfig {
        /// The name of the field.
        field: &'static str,
        /// Its value.
        value: Box<str>,
        /// The supported values.
        expected: Box<str>,
    },
    /// The tokenizer lacks the tokens that delimit a text pair.
    #[error(
        "the vocabulary has neither BERT's special tokens ([CLS], [SEP]) nor XLM-R's (<s>, </s>)"
    )]
    MissingSpecialTokens,
    /// The header of the weights file cannot be parsed.
    #[error("the file has no valid safetensors header")]
    InvalidHeader,
    /// The index of an [`crate::EncoderBundle`] does not match its hash or the file's size.
    #[error("the file is damaged or incomplete: the index of its encoder is invalid")]
    InvalidBundleIndex,
    /// A tensor has a value that an [`crate::EncoderBundle`] cannot store.
    #[error("the tensor {name} has the value {value}, which is outside the range of f16")]
    ValueOutOfRange {
        /// The name of the tensor.
        name: String,
        /// The value.
        value: f32,
    },
    /// The weights file lacks a tensor.
    #[error("the tensor {name} is missing")]
    MissingTensor {
        /// The name of the tensor.
        name: String,
    },
    /// A tensor has another width, or fewer rows, than the other files imply.
    #[error(
        "the shape {shape:?} of the tensor {name} does not match config.json and tokenizer.json"
    )]
    ShapeMismatch {
        /// The name of the tensor.
        name: String,
        /// Its shape in the weights file.
        shape: Vec<usize>,
    },
    /// A tensor has an unsupported element type.
    #[error("the tensor {name} has type {dtype}, expected F32, F16 or BF16")]
    UnsupportedDtype {
        /// The name of the tensor.
        name: String,
        /// Its element type.
        dtype: safetensors::Dtype,
    },
}

/// A failure to fetch an encoder from the Hugging Face hub.
#[derive(Debug, thiserror::Error)]
pub enum HubError {
    /// A timeout variable is not a positive integer.
    #[error("{variable} is {value:?}, expected a positive number of seconds")]
    InvalidTimeout {
        /// The name of the environment variable.
        variable: &'static str,
        /// Its value.
        value: String,
    },
    /// The repository name or revision is malformed.
    #[error("{name} is neither a directory nor a name on the Hugging Face hub")]
    InvalidName {
        /// The repository name.
        name: String,
    },
    /// A download is needed in offline mode.
    #[error("{name} is not in {}, and HF_HUB_OFFLINE is set", cache_directory.display())]
    NotCached {
        /// The repository name.
        name: String,
        /// The hub's cache directory.
        cache_directory: PathBuf,
    },
    /// The hub responded with status 401, 403 or 404.
    #[error("{url} does not exist, or needs an HF_TOKEN (status {status})")]
    NotFound {
        /// The requested URL.
        url: String,
        /// The HTTP status code.
        status: u16,
    },
    /// The response headers lack the hub's metadata.
    #[error(
        "the response from {url} lacks the commit, ETag or size that the Hugging Face hub sends"
    )]
    InvalidMetadata {
        /// The requested URL.
        url: String,
    },
    /// A request failed with an error that is not retried.
    #[error("cannot download {url}: {cause}")]
    RequestFailed {
        /// The requested URL.
        url: String,
        /// The HTTP status or transport error.
        cause: String,
    },
    /// Every attempt failed with a transient error.
    #[error("cannot download {url}: {cause}, after {attempt_count} attempts")]
    RetriesExhausted {
        /// The requested URL.
        url: String,
        /// The HTTP status or transport error of the last attempt.
        cause: String,
        /// The number of consecutive attempts without progress.
        attempt_count: u32,
    },
    /// The server's `Retry-After` exceeds the maximum delay.
    #[error("cannot download {url}: {cause}, with a Retry-After of {} s", delay.as_secs())]
    RetryAfterTooLong {
        /// The requested URL.
        url: String,
        /// The HTTP status.
        cause: String,
        /// The requested delay.
        delay: Duration,
    },
    /// The downloaded file differs from the hub's hash.
    #[error("the download of {url} was damaged (hash mismatch) and has been deleted; try again")]
    HashMismatch {
        /// The requested URL.
        url: String,
    },
}

/// Returns a function for `map_err` that attaches `path` to an I/O error.
pub(crate) fn create_io_error_mapper(path: &Path) -> impl Fn(io::Error) -> EncoderError {
    move |cause| EncoderError::Io { path: path.into(), cause }
}
