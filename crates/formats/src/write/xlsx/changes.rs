//! Plans the cell changes for annotating, editing or stripping a sheet.

use std::collections::BTreeSet;

use super::{
    error::{Result, XlsxError},
    reference::CellReference,
    worksheet::{CellChange, CellChanges, Worksheet},
};
use crate::{
    ESTIMATE_FIELDS, Row,
    fields::INPUT_PREFIX,
    read::workbook::{InputSheet, NOTE_PREFIX, SheetLayout, SheetLine},
    row::MAX_FIELDS,
    write::workbook::{COLORED_FIELDS, CellValue, MAX_CELL_LENGTH},
};

/// A sheet and its data rows. A sheet without a layout has no data rows.
pub(super) struct SheetTable<'a> {
    pub sheet: &'a InputSheet,
    layout: Option<&'a SheetLayout>,
    pub data_lines: Vec<&'a SheetLine>,
}

fn create_text_change(text: &str, style_index: Option<usize>) -> CellChange {
    CellChange::Set { value: CellValue::Text(text.into()), style_index }
}

/// Returns the fields of `estimate` that get a cell: all but `words`, whose offsets are not
/// human-readable.
fn list_cell_values(estimate: &Row) -> impl Iterator<Item = (&str, CellValue)> {
    let fields = estimate.iter().filter(|(name, _)| *name != "words");
    let cells = fields.map(|(name, value)| (name, CellValue::from_field(name, value)));
    // The reader ignores empty cells, so stripping would not remove them.
    cells.filter(|(_, value)| !matches!(value, CellValue::Text(text) if text.is_empty()))
}

/// The names of the columns for `estimates`, starting with the two by which the reader finds them.
fn list_column_names(estimates: &[Row]) -> Vec<&str> {
    let iter_field_names = || estimates.iter().flat_map(Row::iter).map(|(name, _)| name);
    let first_name = iter_field_names().find(|name| name.starts_with("predicted_"));
    let mut names = vec![first_name.unwrap_or("predicted_hter"), "low"];
    for name in iter_field_names() {
        if name != "words" && !names.contains(&name) {
            names.push(name);
        }
    }
    names.sort_by_key(|name| *name == "error");
    names
}

fn format_note(estimate: &Row) -> String {
    let fields = list_cell_values(estimate).map(|(name, value)| match value {
        CellValue::Number(number) => format!("{name}={number}"),
        // A finding quotes the user's text, which must not be read back as a further field.
        CellValue::Text(text) if name == "findings" => {
            format!("{name}={}", text.replace("; ", ", "))
        }
        CellValue::Text(text) => format!("{name}={text}"),
    });
    format!("{NOTE_PREFIX}{}", Vec::from_iter(fields).join("; "))
}

impl<'a> SheetTable<'a> {
    pub fn new(sheet: &'a InputSheet, layout: Option<&'a SheetLayout>) -> Self {
        let is_data = |line: &&SheetLine| layout.is_some_and(|layout| layout.is_data(line));
        Self { sheet, layout, data_lines: sheet.lines.iter().filter(is_data).collect() }
    }

    fn plan_estimate_removal(&self) -> CellChanges {
        let mut changes = CellChanges::new();
        for (&row_number, cells) in &self.sheet.estimates.cells {
            for &(column, _) in cells {
                changes.insert(CellReference { row_number, column }, CellChange::Remove);
            }
        }
        changes
    }

    pub fn plan_strip(&self) -> CellChanges {
        let mut changes = self.plan_estimate_removal();
        // A workbook that was made from another format has the user's columns renamed.
        let is_header =
            |line: &&SheetLine| Some(line.row_number) == self.sheet.estimates.header_row_number;
        if let Some(SheetLine { row_number, cells }) = self.sheet.lines.iter().find(is_header) {
            for (column, name) in cells {
                if let Some(original_name) = name.as_str().strip_prefix(INPUT_PREFIX)
                    && ESTIMATE_FIELDS.contains(&original_name)
                {
                    let reference = CellReference { row_number: *row_number, column: *column };
                    changes.insert(reference, create_text_change(original_name, None));
                }
            }
        }
        changes
    }

    /// Returns the first index of `column_count` free columns. Reuses the previous estimates'
    /// columns if possible, so that formulas that reference them stay valid; otherwise appends
    /// columns.
    fn find_free_columns(
        &self,
        worksheet: &Worksheet,
        layout: &SheetLayout,
        column_count: usize,
    ) -> Result<usize> {
        let previous_cells = self.sheet.estimates.cells.values().flatten();
        let previous_columns = BTreeSet::from_iter(previous_cells.map(|(column, _)| *column));
        let user_columns =
            &worksheet.list_used_columns(layout.first_row_number)? - &previous_columns;
        let start_column = match previous_columns.first() {
            Some(&start_column)
                if user_columns
                    .range(start_column..start_column + column_count)
                    .next()
                    .is_none() =>
            {
                start_column
            }
            _ => user_columns.last().map_or(0, |column| column + 1),
        };
        if start_column + column_count > MAX_FIELDS {
            return Err(XlsxError::TooManyColumns(self.sheet.name.clone()));
        }
        Ok(start_column)
    }

    /// `estimates` has one item per data row. `get_style` returns the style index of an estimate's
    /// effort band.
    pub fn plan_estimates(
        &self,
        worksheet: &Worksheet,
        estimates: &[Row],
        get_style: impl Fn(&Row) -> Option<usize>,
    ) -> Result<CellChanges> {
        let Some(layout) = self.layout else { return Ok(CellChanges::new()) };
        let mut changes = self.plan_estimate_removal();
        let rows = self.data_lines.iter().map(|line| line.row_number).zip(estimates);
        if !layout.has_header() {
            // Inserting a header would shift the rows that formulas and comments refer to.
            let column = self.find_free_columns(worksheet, layout, 1)?;
            for (row_number, estimate) in rows {
                let note = create_text_change(
                    &format_note(estimate),
                    Some(get_style(estimate).unwrap_or(0)),
                );
                changes.insert(CellReference { row_number, column }, note);
            }
            return Ok(changes);
        }
        let names = list_column_names(estimates);
        let start_column = self.find_free_columns(worksheet, layout, names.len())?;
        for (name, column) in names.iter().zip(start_column..) {
            changes.insert(
                CellReference { row_number: layout.first_row_number, column },
                create_text_change(name, None),
            );
        }
        for (row_number, estimate) in rows {
            for (name, value) in list_cell_values(estimate) {
                let offset = names
                    .iter()
                    .position(|column_name| *column_name == name)
                    .expect("every field has a column");
                let band_style =
                    if COLORED_FIELDS.contains(&name) { get_style(estimate) } else { None };
                // Style 0 is the default. It replaces any format of the empty cell, such as a date
                // format.
                let change = CellChange::Set { value, style_index: Some(band_style.unwrap_or(0)) };
                changes.insert(CellReference { row_number, column: start_column + offset }, change);
            }
        }
        Ok(changes)
    }

    /// `edits` has one item per data row.
    pub fn plan_edits(&self, edits: &[Option<String>]) -> Result<CellChanges> {
        let target_column = self
            .layout
            .and_then(|layout| layout.find_column("post_edit").or(layout.find_column("mt")));
        let mut changes = CellChanges::new();
        for (SheetLine { row_number, cells }, edit) in self.data_lines.iter().zip(edits) {
            let Some(text) = edit else { continue };
            let column =
                target_column.ok_or_else(|| XlsxError::NoTargetColumn(self.sheet.name.clone()))?;
            let reference = CellReference { row_number: *row_number, column };
            if text.encode_utf16().count() > MAX_CELL_LENGTH {
                return Err(XlsxError::TextTooLong(reference.to_string()));
            }
            // A confirmed cell keeps its rich text or formula.
            if !cells
                .iter()
                .any(|(cell_column, value)| *cell_column == column && value.as_str() == text)
            {
                changes.insert(reference, create_text_change(text, None));
            }
        }
        Ok(changes)
    }
}
