//! The library's error type.

mod input;
mod output;

use std::{fmt, io, path::PathBuf};

use editcast_formats::{FieldError, MAX_ROW_BYTES, ReadError};
use editcast_model::ModelError;
use editcast_online::OnlineError;
use editcast_store::StoreError;
use editcast_text::TextError;
use editcast_training::{ExtractionError, TrainingError};
use editcast_workspace::WorkspaceError;

pub use self::{input::InputError, output::OutputError};

/// The file name of rows that were passed in memory.
pub(crate) const IN_MEMORY_FILE_NAME: &str = "<rows>";

/// A result with the library's [`Error`].
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// The position of a row in its input.
#[derive(Clone, Debug)]
pub enum RowLocation {
    /// In a file.
    Line {
        /// The file's name.
        file: String,
        /// The line where the row starts, from 1.
        line: u64,
    },
    /// The index, from 0, among rows that were passed in memory.
    Index(usize),
}

/// Any error of the library. A workspace is never left half changed by one.
///
/// Conversions unwrap nested errors, so each cause has one variant, whichever layer reported it.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// A text exceeds a size limit.
    #[error(transparent)]
    Text(#[from] TextError),
    /// The model or its encoder cannot be loaded.
    #[error(transparent)]
    Model(ModelError),
    /// The training settings or rows are invalid.
    #[error(transparent)]
    Training(TrainingError),
    /// The learner or approval settings are invalid, or a limit of the online state is exceeded.
    #[error(transparent)]
    Online(OnlineError),
    /// The operation conflicts with the workspace.
    #[error(transparent)]
    Workspace(WorkspaceError),
    /// The workspace's file or database failed.
    #[error("workspace: {0}")]
    Store(StoreError),
    /// An input file cannot be read.
    #[error(transparent)]
    Read(ReadError),
    /// A field of a row is missing or invalid.
    #[error(transparent)]
    Field(#[from] FieldError),
    /// The input and the options do not fit each other.
    #[error(transparent)]
    Input(#[from] InputError),
    /// An output file cannot or must not be written.
    #[error(transparent)]
    Output(#[from] OutputError),
    /// A row exceeds [`MAX_ROW_BYTES`].
    #[error("the row is over the limit of {MAX_ROW_BYTES} bytes")]
    RowTooLong,
    /// An error that one row caused.
    #[error("{location}: {cause}")]
    Row {
        /// The row's position.
        location: RowLocation,
        /// The error.
        cause: Box<Error>,
    },
    /// [`crate::Progress::is_cancelled`] returned true.
    #[error("interrupted")]
    Cancelled,
}

impl RowLocation {
    pub(crate) fn new(file: &str, line: u64) -> Self {
        if file == IN_MEMORY_FILE_NAME {
            Self::Index(line as usize - 1)
        } else {
            Self::Line { file: file.into(), line }
        }
    }
}

impl fmt::Display for RowLocation {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Line { file, line } => write!(formatter, "{file}, line {line}"),
            Self::Index(index) => write!(formatter, "row {index}"),
        }
    }
}

impl Error {
    /// Attributes the error to the row at `location`, unless no row can have caused it.
    pub fn with_location(self, location: RowLocation) -> Self {
        match self {
            Self::Store(_) | Self::Cancelled | Self::Row { .. } => self,
            cause => Self::Row { location, cause: cause.into() },
        }
    }

    /// The error without its row location.
    pub fn get_cause(&self) -> &Self {
        match self {
            Self::Row { cause, .. } => cause,
            error => error,
        }
    }

    /// Whether a row or one of its texts exceeds a size limit. The other rows can still be processed.
    pub fn is_size_limit(&self) -> bool {
        matches!(self.get_cause(), Self::Text(_) | Self::RowTooLong)
    }

    pub(crate) fn from_io(path: impl Into<PathBuf>, cause: io::Error) -> Self {
        Self::Read(ReadError::Io { file: path.into().display().to_string(), cause })
    }
}

impl From<ReadError> for Error {
    fn from(error: ReadError) -> Self {
        match error {
            ReadError::Field { file, line, cause } => {
                Self::Field(cause).with_location(RowLocation::new(&file, line))
            }
            error => Self::Read(error),
        }
    }
}

impl From<StoreError> for Error {
    fn from(error: StoreError) -> Self {
        Self::Store(error)
    }
}

impl From<ModelError> for Error {
    fn from(error: ModelError) -> Self {
        match error {
            ModelError::Text(cause) => cause.into(),
            error => Self::Model(error),
        }
    }
}

impl From<TrainingError> for Error {
    fn from(error: TrainingError) -> Self {
        match error {
            TrainingError::Text(cause) => cause.into(),
            TrainingError::Cancelled => Self::Cancelled,
            TrainingError::Model(cause) => cause.into(),
            error => Self::Training(error),
        }
    }
}

impl From<OnlineError> for Error {
    fn from(error: OnlineError) -> Self {
        match error {
            OnlineError::Text(cause) => cause.into(),
            OnlineError::Model(cause) => cause.into(),
            error => Self::Online(error),
        }
    }
}

impl From<WorkspaceError> for Error {
    fn from(error: WorkspaceError) -> Self {
        match error {
            WorkspaceError::Cancelled => Self::Cancelled,
            WorkspaceError::Model(cause) => cause.into(),
            WorkspaceError::Online(cause) => cause.into(),
            WorkspaceError::Store(cause) => cause.into(),
            error => Self::Workspace(error),
        }
    }
}

impl From<ExtractionError> for Error {
    fn from(error: ExtractionError) -> Self {
        TrainingError::from(error).into()
    }
}
