//! Locates the target of each row in the text of a TSV, CSV or JSON Lines file.

use std::{iter, ops::Range, sync::Arc};

use super::{FormatReader, InputSource, LineReader, open_text_reader, table::TableReader};
use crate::{InputSchema, ReadError};

/// The byte range that an edit replaces in each row.
pub(crate) struct TargetSpans {
    /// The separator of a table. Without one, the file is JSON Lines, and a span is a whole line.
    pub separator: Option<u8>,
    pub spans: Vec<Range<usize>>,
}

/// Returns the length of the cell at the start of `text`, which the reader has parsed as `value`.
fn measure_cell(text: &str, value: &str, separator: char) -> usize {
    let is_cell_end =
        |suffix: &str| suffix.is_empty() || suffix.starts_with([separator, '\r', '\n']);
    if text.strip_prefix(value).is_some_and(is_cell_end) {
        return value.len();
    }
    // A quoted cell has two enclosing quotes, and each quote of its value twice.
    let quote_count = 2 + 2 * value.matches('"').count();
    text.match_indices('"').nth(quote_count - 1).map_or(text.len(), |(offset, _)| offset + 1)
}

/// Returns the range of the last of `cells`, which are the first cells of the row at `row_offset`.
fn locate_last_cell(
    text: &str,
    row_offset: usize,
    cells: &[String],
    separator: char,
) -> Option<Range<usize>> {
    let mut next_offset = row_offset;
    let mut span = None;
    for cell in cells {
        let end = next_offset + measure_cell(text.get(next_offset..)?, cell, separator);
        span = Some(next_offset..end);
        next_offset = end + 1;
    }
    span
}

fn locate_table_targets(
    mut table: TableReader,
    text: &str,
    line_offsets: &[usize],
    file_name: &str,
) -> Result<TargetSpans, ReadError> {
    let separator = table.get_separator();
    let column = table.find_column("post_edit").or(table.find_column("mt"));
    let mut spans = Vec::new();
    while let Some((line, cells)) = table.read_data_cells()? {
        let locate_target = |column| {
            let row_offset = *line_offsets.get(line as usize - 1)?;
            locate_last_cell(text, row_offset, cells.get(..=column)?, separator.into())
        };
        let create_error =
            || ReadError::from_line(file_name, line, "the row has no `mt` or `post_edit` cell");
        spans.push(column.and_then(locate_target).ok_or_else(create_error)?);
    }
    Ok(TargetSpans { separator: Some(separator), spans })
}

impl TargetSpans {
    /// Reads `input`, whose decoded content is `text`. A table's target is its `post_edit` cell if
    /// it has that column, and otherwise its `mt` cell.
    pub fn locate(
        input: &InputSource,
        text: &str,
        schema: &InputSchema,
    ) -> Result<Self, ReadError> {
        let stream = input.open(&Arc::default())?;
        let file_name = stream.name.clone();
        let list_line_offsets = |terminator: u8| {
            let line_ends = memchr::memchr_iter(terminator, text.as_bytes());
            Vec::from_iter(iter::once(0).chain(line_ends.map(|offset| offset + 1)))
        };
        match open_text_reader(LineReader::new(stream), false, schema)? {
            FormatReader::Table(table) => {
                let line_offsets = list_line_offsets(table.get_line_terminator());
                locate_table_targets(table, text, &line_offsets, &file_name)
            }
            FormatReader::Json(mut lines) => {
                let line_offsets = list_line_offsets(lines.terminator);
                let mut spans = Vec::new();
                while let Some((line_number, line)) = lines.read_non_blank_line()? {
                    let start = line_offsets[line_number as usize - 1];
                    spans.push(start..start + line.len());
                }
                Ok(Self { separator: None, spans })
            }
            _ => Err(ReadError::UnsupportedFormat { file: file_name }),
        }
    }
}
