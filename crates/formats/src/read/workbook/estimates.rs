//! Separates the estimate cells that editcast added to a sheet from the user's cells.

use std::collections::BTreeMap;

use super::SheetLine;
use crate::{
    ESTIMATE_FIELDS, FieldValue, Row,
    fields::{INPUT_PREFIX, is_estimate_field},
    read::header::MAX_HEADER_SEARCH_LINES,
};

/// The prefix of a note: the single `name=value; …` cell that holds an estimate in a sheet without
/// a header.
pub(crate) const NOTE_PREFIX: &str = "editcast: ";

/// Returns the fields of `text`, if it is a note.
fn parse_note(text: &str) -> Option<impl Iterator<Item = (&str, &str)>> {
    let fields = text.strip_prefix(NOTE_PREFIX)?;
    let is_estimate = fields.starts_with("predicted_") || fields.starts_with("error=");
    is_estimate.then(|| fields.split("; ").filter_map(|field| field.split_once('=')))
}

/// Finds the estimate columns in a header. They start at the last `predicted_…` column that is
/// followed by `low`; columns further left belong to the user.
fn find_estimate_columns(line: &SheetLine) -> Option<BTreeMap<usize, String>> {
    let names = line.list_cell_texts();
    let start_index = names
        .array_windows()
        .rposition(|[name, next_name]| name.starts_with("predicted_") && next_name == "low")?;
    let labels = names[start_index..].iter().filter_map(|name| name.strip_prefix("predicted_"));
    let labels = Vec::from_iter(labels.map(String::from));
    let columns = names.into_iter().enumerate().skip(start_index);
    Some(columns.filter(|(_, name)| is_estimate_field(name, &labels)).collect())
}

#[derive(Default)]
pub(crate) struct EstimateCells {
    /// The number of the row that names the estimates' columns.
    pub header_row_number: Option<u64>,
    /// The names of the estimate columns, by column index.
    names: BTreeMap<usize, String>,
    /// The column and value of each cell by row number, including the header's.
    pub cells: BTreeMap<u64, Vec<(usize, FieldValue)>>,
}

impl EstimateCells {
    /// Moves editcast's cells out of `lines`.
    pub fn split_off(lines: &mut Vec<SheetLine>) -> Self {
        let mut estimates = Self::default();
        let mut top_lines = lines.iter().take(MAX_HEADER_SEARCH_LINES);
        if let Some((row_number, names)) =
            top_lines.find_map(|line| Some((line.row_number, find_estimate_columns(line)?)))
        {
            estimates.header_row_number = Some(row_number);
            estimates.names = names;
        }
        for SheetLine { row_number, cells } in lines.iter_mut() {
            let is_in_table = estimates
                .header_row_number
                .is_some_and(|header_row_number| header_row_number <= *row_number);
            let added_cells = Vec::from_iter(cells.extract_if(.., |(column, value)| {
                is_in_table && estimates.names.contains_key(column)
                    || parse_note(value.as_str()).is_some()
            }));
            if !added_cells.is_empty() {
                estimates.cells.insert(*row_number, added_cells);
            }
        }
        lines.retain(|line| !line.cells.is_empty());
        estimates
    }

    /// Appends the estimate at `row_number` to `row`, and renames input fields that collide with
    /// it.
    pub fn add_to_row(&self, row_number: u64, row: &mut Row) {
        let cells = self.cells.get(&row_number).map_or([].as_slice(), Vec::as_slice);
        let create_cell =
            |text: &str| FieldValue::Cell { text: text.into(), has_decimal_comma: false };
        let mut estimate = Row::default();
        for (column, name) in &self.names {
            let cell = cells.iter().find(|(cell_column, _)| cell_column == column);
            estimate.set(name, cell.map_or_else(|| create_cell(""), |(_, value)| value.clone()));
        }
        for (name, text) in
            cells.iter().filter_map(|(_, value)| parse_note(value.as_str())).flatten()
        {
            estimate.set(name, create_cell(text));
        }
        if estimate.0.is_empty() {
            return;
        }
        for (name, _) in &mut row.0 {
            if ESTIMATE_FIELDS.contains(&name.as_str()) || estimate.get(name).is_some() {
                name.insert_str(0, INPUT_PREFIX);
            }
        }
        row.0.append(&mut estimate.0);
    }
}
