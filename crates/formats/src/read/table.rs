//! Reads the rows of a TSV or CSV file.

use compact_str::{CompactString, format_compact};

use super::{
    cells::{QuoteError, Quoting, split_cells, split_row},
    header::{self, TableHeader},
    lines::LineReader,
};
use crate::{FieldValue, InputSchema, MAX_ROW_BYTES, ReadError, Row, formula};

/// The maximum number of lines that one row's quoted cells may span.
const MAX_ROW_LINES: usize = 200;

pub(super) struct TableReader {
    lines: LineReader,
    header: TableHeader,
    /// The field name of each column; empty for an unnamed column.
    fields: Vec<CompactString>,
}

impl TableReader {
    pub fn open(
        mut lines: LineReader,
        preview: &str,
        schema: &InputSchema,
    ) -> Result<Self, ReadError> {
        if preview.contains('\0') {
            return Err(lines.create_error_at(1, "not a text file; save it as CSV or TSV in UTF-8"));
        }
        let header = header::detect_header(preview, lines.terminator, schema)
            .ok_or_else(|| ReadError::NoHeader { file: lines.file_name.clone() })?;
        for _ in 0..header.line_number {
            lines.read_line()?;
        }
        // If the line ending is LF, a CR inside a quoted cell is content.
        lines.keeps_carriage_returns = !preview
            .split_inclusive('\n')
            .take(header.line_number as usize)
            .any(|line| line.ends_with("\r\n"));
        let fields = header::resolve_fields(&header.names, schema).map_err(|cause| {
            ReadError::from_field_error(&lines.file_name, header.line_number, cause)
        })?;
        Ok(Self { lines, header, fields })
    }

    pub fn get_separator(&self) -> u8 {
        self.header.separator
    }

    pub fn get_line_terminator(&self) -> u8 {
        self.lines.terminator
    }

    pub fn find_column(&self, field: &str) -> Option<usize> {
        self.fields.iter().position(|name| name == field)
    }

    /// Returns the first line and the unquoted cells of the next row that has data.
    pub fn read_data_cells(&mut self) -> Result<Option<(u64, Vec<String>)>, ReadError> {
        while let Some((line_number, line)) = self.lines.read_non_blank_line()? {
            let cells = self.read_cells(line_number, line)?;
            // Concatenated files repeat their header.
            if cells.iter().all(|cell| cell.trim().is_empty()) || cells == self.header.names {
                continue;
            }
            if !self.matches_header_width(&cells) {
                let actual_count = cells.len();
                let expected_count = self.fields.len();
                let cause = format!(
                    "{actual_count} cells where the header has {expected_count}; a cell that contains {:?} or a line break must be quoted",
                    self.header.separator as char
                );
                return Err(self.lines.create_error_at(line_number, cause));
            }
            return Ok(Some((line_number, cells)));
        }
        Ok(None)
    }

    pub fn read_row(&mut self) -> Result<Option<(u64, Row)>, ReadError> {
        let Some((line_number, cells)) = self.read_data_cells()? else { return Ok(None) };
        // If the header has a space after each separator, the same padding is trimmed from the
        // rows.
        let is_padded = self.header.names.iter().skip(1).all(|name| name.starts_with(' '));
        let cells =
            cells.into_iter().map(|cell| if is_padded { cell.trim_start().into() } else { cell });
        let has_decimal_comma = self.header.separator == b';';
        let mut row = Row(Vec::with_capacity(self.fields.len()));
        for (index, (field, cell)) in self.fields.iter().zip(cells).enumerate() {
            let name = match field.is_empty() {
                true if cell.is_empty() => continue,
                true => format_compact!("column_{}", index + 1),
                false => field.clone(),
            };
            row.0.push((
                name,
                FieldValue::Cell { text: formula::unescape_cell(cell), has_decimal_comma },
            ));
        }
        Ok(Some((line_number, row)))
    }

    /// Whether every named column has a cell, and all cells after the last column are blank.
    fn matches_header_width(&self, cells: &[String]) -> bool {
        self.fields.iter().skip(cells.len()).all(|name| name.is_empty())
            && cells.iter().skip(self.fields.len()).all(|cell| cell.trim().is_empty())
    }

    /// Returns the cells of the row that starts with `text`, reading more lines while a quoted cell
    /// is unclosed.
    fn read_cells(&mut self, line_number: u64, mut text: String) -> Result<Vec<String>, ReadError> {
        let TableHeader { separator, quoting, .. } = self.header;
        let single_line_cells =
            split_row(text.trim_end_matches('\r'), separator, quoting, self.fields.len());
        let has_unclosed_quote = |text: &str| {
            text.contains('"')
                && split_cells(text.trim_end_matches('\r'), separator, Quoting::Csv)
                    == Err(QuoteError::Unclosed)
        };
        let mut lookahead_lines = Vec::new();
        while lookahead_lines.len() < MAX_ROW_LINES
            && text.len() <= MAX_ROW_BYTES
            && has_unclosed_quote(&text)
        {
            let next_line = match self.lines.read_line() {
                // The end of this row is unknown, so reading cannot resume after it.
                Err(ReadError::LineTooLong { .. }) => {
                    Err(self.create_quote_error(line_number, &QuoteError::Unclosed))
                }
                next_line => next_line,
            };
            let Some((next_line_number, next_line)) = next_line? else { break };
            text.extend(["\n", &next_line]);
            lookahead_lines.push((next_line_number, next_line));
        }
        if lookahead_lines.is_empty() {
            return single_line_cells
                .map_err(|quote_error| self.create_quote_error(line_number, &quote_error));
        }
        let multiline_cells = split_cells(text.trim_end_matches('\r'), separator, Quoting::Csv);
        // With minimal quoting, lines that are each a complete row are not merged, even if their
        // quotes pair up.
        let is_complete_row = |line: &str| {
            split_row(line, separator, quoting, self.fields.len())
                .is_ok_and(|row| self.matches_header_width(&row))
        };
        let is_multiline = quoting == Quoting::Csv
            || multiline_cells.as_ref().is_ok_and(|row| self.matches_header_width(row))
                && !text.split('\n').all(is_complete_row);
        if !is_multiline {
            self.lines.push_back_lines(lookahead_lines);
        }
        (if is_multiline { multiline_cells } else { single_line_cells })
            .map_err(|quote_error| self.create_quote_error(line_number, &quote_error))
    }

    fn create_quote_error(&self, line: u64, quote_error: &QuoteError) -> ReadError {
        let cause = match quote_error {
            QuoteError::Unclosed => "a cell's opening quote is never closed",
            QuoteError::TextAfterQuote => "text follows a cell's closing quote",
        };
        self.lines
            .create_error_at(line, format!("{cause}; inside a quoted cell, write each quote twice"))
    }
}
