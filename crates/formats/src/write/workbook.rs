//! Writes rows to a new XLSX workbook.

use std::borrow::Cow;

use compact_str::CompactString;
use editcast_record::EffortBands;
use rust_xlsxwriter::{
    ConditionalFormatFormula, DocProperties, ExcelDateTime, Format, FormatAlign, Workbook,
    Worksheet, XlsxError, utility::column_number_to_name,
};
use serde::Deserialize;

use crate::{FieldValue, Row};

const TEXT_FIELDS: [&str; 3] = ["source", "mt", "post_edit"];
/// Excel's limit, in UTF-16 code units.
pub(crate) const MAX_CELL_LENGTH: usize = 32_767;
/// The number of characters kept when a text is truncated. Each is at most two code units.
pub(crate) const TRUNCATED_CELL_CHARS: usize = 16_000;

/// Truncates `text`, with a note of its length, if it exceeds [`MAX_CELL_LENGTH`].
fn truncate_cell_text(text: &str) -> Cow<'_, str> {
    if text.len() <= MAX_CELL_LENGTH || text.encode_utf16().count() <= MAX_CELL_LENGTH {
        return text.into();
    }
    let prefix = String::from_iter(text.chars().take(TRUNCATED_CELL_CHARS));
    format!("{prefix} [truncated from {} characters to fit a cell]", text.chars().count()).into()
}

/// The fields whose cells get the color of the effort band.
pub(super) const COLORED_FIELDS: [&str; 2] = ["predicted_hter", "decision"];

/// A cell's value. Text is written as a string, so it is never evaluated as a formula.
pub(super) enum CellValue {
    Number(f64),
    Text(String),
}

/// The part of a finding that a cell shows.
#[derive(Deserialize)]
struct FindingCell {
    severity: String,
    message: String,
}

impl CellValue {
    pub fn from_field(name: &str, value: &FieldValue) -> Self {
        let text = value.as_str();
        if let FieldValue::Json(_) = value {
            // A spreadsheet would round a long id.
            if let Some(number) = text.parse::<f64>().ok().filter(|number| number.abs() < 1e15) {
                return Self::Number(number);
            }
            if name == "flags"
                && let Ok(flags) = serde_json::from_str::<Vec<&str>>(text)
            {
                return Self::Text(flags.join(", "));
            }
            if name == "findings"
                && let Ok(findings) = serde_json::from_str::<Vec<FindingCell>>(text)
            {
                let lines = findings
                    .iter()
                    .map(|FindingCell { severity, message }| format!("{severity}: {message}"));
                return Self::Text(truncate_cell_text(&Vec::from_iter(lines).join("\n")).into());
            }
        }
        Self::Text(truncate_cell_text(text).into_owned())
    }
}

/// Returns the color of the effort band of `predicted_hter` in `row`, as 0xRRGGBB.
pub(super) fn get_band_color(row: &Row, bands: &EffortBands) -> Option<u32> {
    let hter = row.get("predicted_hter")?.as_str().parse().ok()?;
    Some(bands.get_color(bands.find_index(hter)))
}

#[derive(Default)]
pub(super) struct SheetWriter {
    pub bands: EffortBands,
    worksheet: Worksheet,
    columns: Vec<CompactString>,
    row_count: u32,
    /// Scoring errors by row index. They are written last, so that their column follows the estimates.
    errors: Vec<(u32, String)>,
}

fn create_column_format(column: &str) -> Format {
    let format = Format::new().set_align(FormatAlign::Top);
    if TEXT_FIELDS.contains(&column) { format.set_text_wrap() } else { format }
}

impl SheetWriter {
    pub fn push(&mut self, row: &Row) -> Result<(), XlsxError> {
        self.row_count += 1;
        let color = get_band_color(row, &self.bands);
        // `words` is omitted: its offsets are not human-readable, and can exceed the cell limit.
        for (name, value) in row.iter().filter(|(name, _)| *name != "words" || color.is_none()) {
            if name == "error" && row.has_scoring_error() {
                self.errors.push((self.row_count, value.as_str().into()));
                continue;
            }
            let column = self
                .columns
                .iter()
                .position(|column_name| column_name == name)
                .unwrap_or(self.columns.len());
            if column == self.columns.len() {
                self.columns.push(name.into());
            }
            let column = column.min(u16::MAX.into()) as u16;
            match CellValue::from_field(name, value) {
                CellValue::Number(number) => {
                    self.worksheet.write_number(self.row_count, column, number)
                }
                CellValue::Text(text) => self.worksheet.write_string(self.row_count, column, text),
            }?;
            if COLORED_FIELDS.contains(&name)
                && let Some(color) = color
            {
                self.worksheet.set_cell_format(
                    self.row_count,
                    column,
                    &create_column_format(name).set_background_color(color),
                )?;
            }
        }
        Ok(())
    }

    /// Uses conditional formats on `predicted_hter`, so that stripping that column removes the
    /// colors.
    fn color_mt_column(&mut self) -> Result<(), XlsxError> {
        let find_column =
            |field| self.columns.iter().position(|name| name == field).map(|index| index as u16);
        let Some((mt_column, hter_column)) = find_column("mt").zip(find_column("predicted_hter"))
        else {
            return Ok(());
        };
        let hter_cell = format!("${}2", column_number_to_name(hter_column));
        for (index, band) in self.bands.as_slice().iter().enumerate() {
            let rule = ConditionalFormatFormula::new()
                .set_rule(
                    format!("=AND(ISNUMBER({hter_cell}),{hter_cell}<={})", band.max_hter).as_str(),
                )
                .set_format(Format::new().set_background_color(self.bands.get_color(index)))
                .set_stop_if_true(true);
            self.worksheet.add_conditional_format(
                1,
                mt_column,
                self.row_count,
                mt_column,
                &rule,
            )?;
        }
        Ok(())
    }

    pub fn finish(mut self) -> Result<Vec<u8>, XlsxError> {
        self.color_mt_column()?;
        if !self.errors.is_empty() {
            self.columns.push("error".into());
        }
        for (row_index, error) in &self.errors {
            self.worksheet.write_string(*row_index, self.columns.len() as u16 - 1, error)?;
        }
        for (name, column) in self.columns.iter().zip(0..) {
            self.worksheet.set_column_format(column, &create_column_format(name))?;
            self.worksheet.write_string_with_format(
                0,
                column,
                name.as_str(),
                &Format::new().set_bold(),
            )?;
            self.worksheet.set_column_width(
                column,
                if TEXT_FIELDS.contains(&name.as_str()) { 60 } else { 15 },
            )?;
        }
        self.worksheet.set_freeze_panes(1, 0)?.autofilter(
            0,
            0,
            self.row_count,
            self.columns.len().saturating_sub(1) as u16,
        )?;
        let mut workbook = Workbook::new();
        // A fixed creation time makes the output reproducible.
        let creation_time = ExcelDateTime::from_ymd(2000, 1, 1)?;
        workbook.set_properties(&DocProperties::new().set_creation_datetime(&creation_time));
        workbook.push_worksheet(self.worksheet);
        workbook.save_to_buffer()
    }
}
