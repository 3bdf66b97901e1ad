//! Errors of the readers, with the file, line and field that caused them.

use std::{fmt::Display, io};

use editcast_text::TextError;

use crate::row::MAX_ROW_BYTES;

/// An invalid row or header.
#[derive(Debug, thiserror::Error)]
pub enum FieldError {
    /// A required field is absent.
    #[error("no value for `{field}` (the row has: {})", available_fields.join(", "))]
    MissingField {
        /// The required field.
        field: String,
        /// The names of the row's first fields.
        available_fields: Vec<String>,
    },
    /// Two columns match the same field with equal priority.
    #[error("{first_column:?} and {second_column:?} could both be `{field}`; rename one")]
    AmbiguousColumn {
        /// The field that both columns match.
        field: String,
        /// The name of the first matching column.
        first_column: String,
        /// The name of the second matching column.
        second_column: String,
    },
    /// The schema maps a field to a column that is not in the header.
    #[error("the header has no column {column:?}")]
    MissingColumn {
        /// The column name in the schema.
        column: String,
    },
    /// A required text field is JSON `null`.
    #[error("`{field}` is null; use an empty string for empty text")]
    NullText {
        /// The field name.
        field: String,
    },
    /// A text field is a JSON array or object.
    #[error("`{field}` must be text, not a list or an object")]
    NotText {
        /// The field name.
        field: String,
    },
    /// A value cannot be parsed, or is out of range.
    #[error("`{field}`: {cause}")]
    InvalidValue {
        /// The field name.
        field: String,
        /// The parser's message.
        cause: String,
    },
    /// A context field conflicts with the schema's default.
    #[error(
        "`{field}` is {row_value:?} in the input, but {option_value:?} in the option `{field}`; omit the option, or remove the column"
    )]
    ConflictingContext {
        /// The field name.
        field: String,
        /// The value in the row.
        row_value: String,
        /// The default in the schema.
        option_value: String,
    },
    /// A language conflicts with the schema's default.
    #[error(
        "`{field}` is {row_value:?} in the input, but {option_value:?} in the option `langs`; omit the option, or write `und` for that language"
    )]
    ConflictingLanguage {
        /// `source_lang` or `target_lang`.
        field: String,
        /// The language tag in the row.
        row_value: String,
        /// The default language tag in the schema.
        option_value: String,
    },
    /// The row exceeds the limit on custom features.
    #[error("more than {max_count} `features`: the row has {feature_count}")]
    TooManyFeatures {
        /// The number of features in the row.
        feature_count: usize,
        /// The limit.
        max_count: usize,
    },
    /// The row exceeds [`MAX_ROW_BYTES`].
    #[error("longer than {MAX_ROW_BYTES} bytes")]
    RowTooLong,
    /// A line of JSON Lines is not a JSON object.
    #[error(
        "not one JSON object on one line: {cause}{}",
        if *is_array { "; `jq -c '.[]'` converts a JSON array to JSON Lines" } else { "" }
    )]
    InvalidJson {
        /// The JSON parser's message.
        cause: String,
        /// Whether the line starts a JSON array.
        is_array: bool,
    },
    /// A text cannot be tokenized.
    #[error("{0}")]
    Text(TextError),
}

impl FieldError {
    pub(crate) fn from_invalid_value(field: &str, cause: impl Display) -> Self {
        Self::InvalidValue { field: field.into(), cause: cause.to_string() }
    }
}

impl From<TextError> for FieldError {
    fn from(error: TextError) -> Self {
        Self::Text(error)
    }
}

/// An input that cannot be read.
#[derive(Debug, thiserror::Error)]
pub enum ReadError {
    /// The file cannot be opened or read.
    #[error("cannot read {file}: {cause}")]
    Io {
        /// The file name.
        file: String,
        /// The I/O error.
        cause: io::Error,
    },
    /// A row has a syntax error, or the caller has rejected it.
    #[error("{file}, line {line}: {cause}")]
    Line {
        /// The file name.
        file: String,
        /// The 1-based number of the row's first line.
        line: u64,
        /// The error message.
        cause: String,
    },
    /// A row or a table's header has an invalid field.
    #[error("{file}, line {line}: {cause}")]
    Field {
        /// The file name.
        file: String,
        /// The 1-based number of the row's first line.
        line: u64,
        /// The field error.
        cause: FieldError,
    },
    /// The header of a workbook's sheet has an invalid field.
    #[error("{file}, sheet {sheet:?}: {cause}")]
    SheetHeader {
        /// The file name.
        file: String,
        /// The sheet name.
        sheet: String,
        /// The field error.
        cause: Box<FieldError>,
    },
    /// A text file is neither JSON Lines nor a table with a header.
    #[error("{file}, line 1: no header with columns such as `source` and `mt`")]
    NoHeader {
        /// The file name.
        file: String,
    },
    /// The sources of a CAT file are keys, and its source-language file was not found.
    #[error(
        "{file}: the sources are keys, such as {key:?}, and no source-language file with their texts was found"
    )]
    KeysAsSources {
        /// The file name.
        file: String,
        /// The first key.
        key: String,
    },
    /// A translation memory is an SQLite database, such as Trados's `.sdltm`.
    #[error("{file} is a CAT tool's database; export the translation memory as TMX")]
    MemoryDatabase {
        /// The file's name.
        file: String,
    },
    /// A glossary table has an identifier column, and no header that identifies its term columns.
    #[error(
        "{file}: cannot identify the term columns among {columns:?}; name them with language tags such as `en` and `de`, or `source` and `target`"
    )]
    GlossaryColumns {
        /// The file name.
        file: String,
        /// The cells of the first row.
        columns: Vec<String>,
    },
    /// The source-language file of a monolingual resource file was not found.
    #[error("{file} is a resource file ({format}), and its source-language file was not found")]
    NoSourceFile {
        /// The file name.
        file: String,
        /// The name of its format.
        format: &'static str,
    },
    /// A source-language file is named for an input that has its own sources.
    #[error(
        "{file} takes no text from the source-language file: it has its own sources, or other keys"
    )]
    UnusedSourceFile {
        /// The file name.
        file: String,
    },
    /// A file has none of the formats that can be read.
    #[error(
        "{file}: unsupported file format; expected XLIFF, a Trados or memoQ package, TMX, PO, XLSX, JSON Lines, a table with a header, Android XML, Apple strings, JSON, ARB, Java properties, YAML, Fluent, Qt TS, RESX, SRT or WebVTT"
    )]
    UnsupportedFormat {
        /// The file name.
        file: String,
    },
    /// A corpus contains more than one language pair.
    #[error(
        "{file}, line {line}: a corpus must have one language pair; found {actual_pair:?} after {expected_pair:?}"
    )]
    MultipleLanguagePairs {
        /// The file name.
        file: String,
        /// The 1-based line number of the first segment with another language pair.
        line: u64,
        /// The language pair of the file's first segment.
        expected_pair: String,
        /// The language pair at `line`.
        actual_pair: String,
    },
    /// A line exceeds [`MAX_ROW_BYTES`]. Reading can continue with the next line.
    #[error("{file}, line {line}: longer than {MAX_ROW_BYTES} bytes")]
    LineTooLong {
        /// The file name.
        file: String,
        /// The 1-based line number.
        line: u64,
    },
    /// A CAT file or a workbook is malformed, or cannot be rewritten.
    #[error("{file}, {cause}")]
    Structure {
        /// The file name.
        file: String,
        /// The error message, with the position if it is known.
        cause: String,
    },
    /// A file has more segments than the caller accepts.
    #[error("{file} has more than {max_count} segments; split it")]
    TooManySegments {
        /// The file name.
        file: String,
        /// The limit.
        max_count: usize,
    },
    /// Line-aligned files have different line counts.
    #[error("line-aligned files differ in length: {}", format_line_counts(line_counts))]
    Unaligned {
        /// The name and line count of each file.
        line_counts: Vec<(String, u64)>,
    },
}

fn format_line_counts(line_counts: &[(String, u64)]) -> String {
    let descriptions =
        line_counts.iter().map(|(file, line_count)| format!("{file} has {line_count} lines"));
    Vec::from_iter(descriptions).join(", ")
}

impl ReadError {
    /// Returns the [`FieldError`] that caused this error, if any.
    pub fn as_field_error(&self) -> Option<&FieldError> {
        match self {
            Self::Field { cause, .. } => Some(cause),
            Self::SheetHeader { cause, .. } => Some(cause),
            _ => None,
        }
    }

    pub(crate) fn from_cat_error(file: &str, error: editcast_cat::Error) -> Self {
        match error {
            editcast_cat::Error::Io(cause) => Self::Io { file: file.into(), cause },
            error => Self::Structure { file: file.into(), cause: error.to_string() },
        }
    }

    pub(crate) fn from_line(file: &str, line: u64, cause: impl Display) -> Self {
        Self::Line { file: file.into(), line, cause: cause.to_string() }
    }

    pub(crate) fn from_field_error(file: &str, line: u64, cause: FieldError) -> Self {
        Self::Field { file: file.into(), line, cause }
    }
}
