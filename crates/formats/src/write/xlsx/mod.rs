//! Rewrites a workbook with some cells changed, preserving all other cells and parts.

mod changes;
mod element;
mod error;
mod package;
mod reference;
mod styles;
mod worksheet;

use std::{collections::HashMap, sync::Arc};

use editcast_record::EffortBands;

use self::{
    error::{Result, XlsxError},
    package::XlsxPackage,
    worksheet::Worksheet,
};
use super::workbook::get_band_color;
use crate::{
    InputSchema, InputSource, ReadError, Row,
    read::workbook::{SheetLayout, Workbook},
};

/// A change for [`rewrite_workbook`]. Each slice has one item per row that a [`crate::RowReader`]
/// returns.
#[derive(Clone, Copy)]
pub enum WorkbookChange<'a> {
    /// Writes estimates next to the segments, replacing previous estimates.
    Annotate {
        /// Rows with only the fields of [`Row::set_estimate`] or [`Row::set_error`].
        estimates: &'a [Row],
        /// The effort bands that determine the cell colors.
        bands: &'a EffortBands,
    },
    /// Replaces targets: the `post_edit` if the sheet has that column, and otherwise the `mt`.
    Edit(&'a [Option<String>]),
    /// Removes the estimates.
    Strip,
}

/// Applies `change` to the workbook `input`, and returns the new file contents.
pub fn rewrite_workbook(
    input: &InputSource,
    schema: &InputSchema,
    change: WorkbookChange,
) -> std::result::Result<Vec<u8>, ReadError> {
    let workbook = Workbook::read(input.open(&Arc::default())?)?;
    let layouts = workbook.find_layouts(schema)?;
    apply_change(&workbook, &layouts, change).map_err(|error| ReadError::Structure {
        file: workbook.file_name,
        cause: format!("while rewriting: {error}"),
    })
}

fn apply_change(
    workbook: &Workbook,
    layouts: &[Option<SheetLayout>],
    change: WorkbookChange,
) -> Result<Vec<u8>> {
    let sheets = Vec::from_iter(
        workbook
            .sheets
            .iter()
            .zip(layouts)
            .map(|(sheet, layout)| changes::SheetTable::new(sheet, layout.as_ref())),
    );
    let actual_count = sheets.iter().map(|table| table.data_lines.len()).sum();
    let mut package = XlsxPackage::open(&workbook.archive)?;
    let mut style_indices = HashMap::new();
    let expected_count = match change {
        WorkbookChange::Annotate { estimates, bands } => {
            let colors = estimates.iter().filter_map(|estimate| get_band_color(estimate, bands));
            style_indices = styles::add_color_styles(&mut package, colors.collect())?;
            estimates.len()
        }
        WorkbookChange::Edit(edits) => edits.len(),
        WorkbookChange::Strip => actual_count,
    };
    if expected_count != actual_count {
        return Err(XlsxError::RowCount { expected: expected_count, actual: actual_count });
    }

    let mut row_range = 0..0;
    for table in sheets {
        row_range = row_range.end..row_range.end + table.data_lines.len();
        let part = package.find_sheet_part(&table.sheet.name)?;
        let xml = package.read_part(&part)?;
        let worksheet = Worksheet::parse(&xml)?;
        let changes = match change {
            WorkbookChange::Annotate { estimates, bands } => {
                let get_style =
                    |estimate: &Row| style_indices.get(&get_band_color(estimate, bands)?).copied();
                table.plan_estimates(&worksheet, &estimates[row_range.clone()], get_style)?
            }
            WorkbookChange::Edit(edits) => table.plan_edits(&edits[row_range.clone()])?,
            WorkbookChange::Strip => table.plan_strip(),
        };
        if changes.is_empty() {
            continue;
        }
        if worksheet.replaces_formula(&changes)? {
            package.remove_calculation_chain()?;
        }
        package.replace_part(&part, worksheet.apply_changes(&changes)?)?;
    }
    if matches!(change, WorkbookChange::Edit(edits) if edits.iter().any(Option::is_some)) {
        package.request_recalculation()?;
    }
    package.into_bytes()
}
