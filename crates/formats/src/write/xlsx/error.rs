//! Errors of rewriting a workbook.

#[derive(Debug, thiserror::Error)]
pub(super) enum XlsxError {
    #[error(transparent)]
    Io(#[from] std::io::Error),
    #[error(transparent)]
    Zip(#[from] zip::result::ZipError),
    #[error(transparent)]
    Xml(#[from] quick_xml::Error),
    #[error("the element <{0}> is missing")]
    MissingElement(&'static str),
    #[error("sheet {0:?} has no part in the archive")]
    MissingSheet(String),
    #[error("{0:?} is not a cell reference")]
    InvalidReference(String),
    #[error("expected {expected} rows, found {actual}; did the file change while it was read?")]
    RowCount { expected: usize, actual: usize },
    #[error("sheet {0:?} has no free columns for the estimates")]
    TooManyColumns(String),
    #[error("sheet {0:?} has no `mt` or `post_edit` column")]
    NoTargetColumn(String),
    #[error("the edit of cell {0} is longer than a cell can hold")]
    TextTooLong(String),
    #[error("cell {0} holds a formula that other cells depend on; replace it by its value first")]
    SharedFormula(String),
}

pub(super) type Result<T> = std::result::Result<T, XlsxError>;
