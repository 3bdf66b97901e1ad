//! A row that has been read, and that any thread can parse.

use editcast_formats::{Row, RowBatch};

use crate::{Error, Result, RowLocation};

/// An unparsed row with its position.
#[derive(Clone, Copy)]
pub struct RowHandle<'a> {
    /// Its number among the rows of all inputs, from 1.
    pub number: u64,
    /// Whether it is the first row of its file.
    pub is_file_start: bool,
    pub(super) batch: &'a RowBatch<'a>,
    pub(super) index: usize,
}

impl RowHandle<'_> {
    /// The row, with canonical field names and the schema's defaults.
    pub fn parse(self) -> Result<Row> {
        if self.batch.is_too_long(self.index) {
            return Err(Error::RowTooLong);
        }
        Ok(self.batch.parse_row(self.index)?)
    }

    /// The name of its input.
    pub fn get_file_name(&self) -> &str {
        self.batch.file_name()
    }

    /// Its file and line.
    pub fn get_location(self) -> RowLocation {
        RowLocation::new(self.batch.file_name(), self.batch.get_line_number(self.index))
    }

    /// Attributes `error` to this row.
    pub fn locate_error(self, error: impl Into<Error>) -> Error {
        error.into().with_location(self.get_location())
    }
}
