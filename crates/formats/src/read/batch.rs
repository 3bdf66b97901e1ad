//! Batches of partly parsed rows, which can be parsed fully on any thread.

use std::fmt::Display;

use editcast_cat::CatEntry;

use crate::{FieldError, InputSchema, ReadError, Row};

/// A row that is parsed only as far as needed to find its end.
pub(super) enum RawRow {
    Json(String),
    Row(Row),
    Entry(Box<CatEntry>),
    /// A discarded line that exceeds [`crate::MAX_ROW_BYTES`].
    TooLong,
}

pub(super) struct NumberedRow {
    /// The 1-based number of the row's first line.
    pub line_number: u64,
    pub raw_row: RawRow,
}

/// Consecutive rows of one input.
pub struct RowBatch<'a> {
    pub(super) rows: Vec<NumberedRow>,
    pub(super) schema: &'a InputSchema,
    pub(super) file_name: String,
}

impl RawRow {
    pub fn parse(&self, file_name: &str, schema: &InputSchema) -> Result<Row, FieldError> {
        let mut row = Row::with_default_capacity();
        match self {
            RawRow::TooLong => {
                return Err(FieldError::RowTooLong);
            }
            RawRow::Row(parsed_row) => row.0.extend_from_slice(&parsed_row.0),
            RawRow::Entry(entry) => row = Row::from_entry(entry, file_name),
            RawRow::Json(line) => {
                row = serde_json::from_str(line).map_err(|error| FieldError::InvalidJson {
                    cause: error.to_string().replace(" at line 1 column", " at column"),
                    is_array: line.starts_with('['),
                })?;
                schema.rename_fields(&mut row)?;
            }
        }
        schema.fill_defaults(&mut row)?;
        Ok(row)
    }
}

impl RowBatch<'_> {
    /// Returns the input's name, as error messages show it.
    pub fn file_name(&self) -> &str {
        &self.file_name
    }

    /// Returns the number of rows.
    pub fn row_count(&self) -> usize {
        self.rows.len()
    }

    /// Parses the row at `index`, with canonical field names and the schema's defaults.
    pub fn parse_row(&self, index: usize) -> Result<Row, FieldError> {
        self.rows[index].raw_row.parse(&self.file_name, self.schema)
    }

    /// Whether the row at `index` exceeds [`crate::MAX_ROW_BYTES`], in which case
    /// [`RowBatch::parse_row`] fails.
    pub fn is_too_long(&self, index: usize) -> bool {
        matches!(self.rows[index].raw_row, RawRow::TooLong)
    }

    /// Returns the 1-based number of the first line of the row at `index`.
    pub fn get_line_number(&self, index: usize) -> u64 {
        self.rows[index].line_number
    }

    /// Creates a [`ReadError::Line`] for the row at `index`.
    pub fn create_error_at(&self, index: usize, cause: impl Display) -> ReadError {
        ReadError::from_line(&self.file_name, self.get_line_number(index), cause)
    }

    /// Creates a [`ReadError::Field`] for the row at `index`.
    pub fn create_field_error_at(&self, index: usize, cause: FieldError) -> ReadError {
        ReadError::from_field_error(&self.file_name, self.get_line_number(index), cause)
    }
}
