//! Writes a quote or an invoice as an XLSX workbook. Text is never written as a formula.

use rust_xlsxwriter::{
    Color, DocProperties, ExcelDateTime, Format, FormatAlign, FormatBorder, FormatUnderline,
    Workbook, Worksheet, XlsxError,
};
use serde_json::Value;

use super::{
    JobReport,
    tables::{Cell, Table},
};
use crate::{Change, DiffSpan};

/// Excel's limit is 32,767 UTF-16 code units, and a character is at most two.
const MAX_CELL_CHARS: usize = 16_000;
const A4_PAPER_SIZE: u8 = 9;
/// The fields of records that get wide columns.
const TEXT_FIELDS: [&str; 5] = ["source", "mt", "before", "after", "diff"];

fn truncate_text(text: &str) -> String {
    match text.char_indices().nth(MAX_CELL_CHARS) {
        Some((offset, _)) => format!("{} [truncated to fit a cell]", &text[..offset]),
        None => text.into(),
    }
}

fn create_number_pattern(integer_pattern: &str, decimal_count: usize) -> String {
    let point = if decimal_count > 0 { "." } else { "" };
    format!("{integer_pattern}{point}{}", "0".repeat(decimal_count))
}

fn add_sheet<'a>(workbook: &'a mut Workbook, name: &str) -> Result<&'a mut Worksheet, XlsxError> {
    let sheet = workbook.add_worksheet().set_name(name)?;
    Ok(sheet.set_paper_size(A4_PAPER_SIZE).set_print_fit_to_pages(1, 0))
}

/// Writes `tables` one below another, from `row`.
fn write_tables<'a>(
    sheet: &mut Worksheet,
    mut row: u32,
    tables: impl IntoIterator<Item = &'a Table>,
) -> Result<(), XlsxError> {
    sheet.set_column_width(0, 34)?.set_column_range_width(1, 9, 14)?;
    let bold = Format::new().set_bold();
    for table in tables {
        sheet.write_string_with_format(
            row,
            0,
            truncate_text(&table.title),
            &bold.clone().set_font_size(13),
        )?;
        row += 1;
        for ((heading, cell), column) in table.headings.iter().zip(&table.rows[0]).zip(0..) {
            let is_text = matches!(cell, Cell::Text { .. });
            let alignment = if is_text { FormatAlign::Left } else { FormatAlign::Right };
            let format = bold.clone().set_align(alignment).set_text_wrap();
            sheet.write_string_with_format(
                row,
                column,
                heading,
                &format.set_border_bottom(FormatBorder::Thin),
            )?;
        }
        for (index, cells) in table.rows.iter().enumerate() {
            row += 1;
            let is_total = index + 1 == table.rows.len();
            let format = if is_total {
                bold.clone().set_border_top(FormatBorder::Thin)
            } else {
                Format::new()
            };
            for (cell, column) in cells.iter().zip(0..) {
                write_cell(sheet, row, column, cell, format.clone())?;
            }
        }
        row += 2;
    }
    Ok(())
}

fn write_cell(
    sheet: &mut Worksheet,
    row: u32,
    column: u16,
    cell: &Cell,
    format: Format,
) -> Result<(), XlsxError> {
    let (value, pattern) = match *cell {
        Cell::Text { ref text, color } => {
            let format = format
                .set_text_wrap()
                .set_background_color(color.map_or(Color::Default, Color::RGB));
            return sheet
                .write_string_with_format(row, column, truncate_text(text), &format)
                .map(drop);
        }
        Cell::Number { value, decimal_count } => {
            (value, create_number_pattern("#,##0", decimal_count))
        }
        Cell::Percent { fraction, decimal_count } => {
            (fraction, create_number_pattern("0", decimal_count) + "%")
        }
    };
    match value {
        Some(value) => {
            sheet.write_number_with_format(row, column, value, &format.set_num_format(pattern))
        }
        None => sheet.write_blank(row, column, &format),
    }
    .map(drop)
}

/// Writes `records` with a column for each field, and returns the fields.
fn write_records(
    sheet: &mut Worksheet,
    records: impl Iterator<Item = Value>,
) -> Result<Vec<String>, XlsxError> {
    let mut fields = Vec::<String>::new();
    let mut row = 0;
    for record in records {
        row += 1;
        for (field, value) in record.as_object().into_iter().flatten() {
            let column = fields.iter().position(|name| name == field).unwrap_or_else(|| {
                fields.push(field.clone());
                fields.len() - 1
            }) as u16;
            match value {
                Value::Null => continue,
                Value::Number(number) => sheet.write(row, column, number.as_f64()),
                Value::String(text) => sheet.write_string(row, column, truncate_text(text)),
                _ => sheet.write_string(row, column, truncate_text(&value.to_string())),
            }?;
        }
    }
    for (field, column) in fields.iter().zip(0..) {
        let is_text = TEXT_FIELDS.contains(&field.as_str());
        let format = Format::new().set_align(FormatAlign::Top);
        sheet.set_column_format(column, &if is_text { format.set_text_wrap() } else { format })?;
        sheet.set_column_width(column, if is_text { 50 } else { 15 })?;
        sheet.write_string_with_format(0, column, field, &Format::new().set_bold())?;
    }
    sheet.set_freeze_panes(1, 0)?.autofilter(0, 0, row, fields.len().saturating_sub(1) as u16)?;
    Ok(fields)
}

impl JobReport {
    /// Returns the bytes of the workbook. Fails if a sheet exceeds Excel's number of rows.
    pub fn render_workbook(&self) -> Result<Vec<u8>, XlsxError> {
        let mut workbook = Workbook::new();
        // Without a time of day, the output is reproducible.
        let creation_date = ExcelDateTime::parse_from_str(&self.header.date)?;
        workbook.set_properties(&DocProperties::new().set_creation_datetime(&creation_date));

        let sheet = add_sheet(&mut workbook, self.get_title())?;
        sheet.write_string_with_format(
            0,
            0,
            self.get_title(),
            &Format::new().set_bold().set_font_size(16),
        )?;
        let facts = self.list_facts();
        for ((name, value), row) in facts.iter().zip(1..) {
            sheet.write_string_with_format(row, 0, *name, &Format::new().set_bold())?;
            sheet.write_string(row, 1, truncate_text(value))?;
        }
        let languages = self.create_language_tables();
        let summary_tables = self.create_summary_tables();
        let overview_table = self.create_overview_table();
        let language_tables =
            overview_table.iter().chain(languages.iter().map(|tables| &tables.language));
        write_tables(sheet, facts.len() as u32 + 2, language_tables.chain(&summary_tables))?;
        if languages.iter().any(|tables| !tables.files.is_empty()) {
            let file_tables = languages.iter().flat_map(|tables| &tables.files);
            write_tables(add_sheet(&mut workbook, "Files")?, 0, file_tables)?;
        }
        if !self.segments.is_empty() {
            self.write_segments(add_sheet(&mut workbook, "Segments")?.set_landscape())?;
        }
        let records = self.list_total_records().into_iter().chain(self.list_detail_records());
        write_records(add_sheet(&mut workbook, "Data")?, records)?;
        workbook.save_to_buffer()
    }

    fn write_segments(&self, sheet: &mut Worksheet) -> Result<(), XlsxError> {
        let fields =
            write_records(sheet, self.segments.iter().map(|segment| serde_json::json!(segment)))?;
        let Some(diff_column) = fields.iter().position(|field| field == "diff") else {
            return Ok(());
        };
        let kept = Format::new();
        let deleted = Format::new().set_font_color(0xb00020).set_font_strikethrough();
        let inserted =
            Format::new().set_font_color(0x006b2d).set_underline(FormatUnderline::Single);
        let cell_format = Format::new().set_align(FormatAlign::Top).set_text_wrap();
        for (segment, row) in self.segments.iter().zip(1..) {
            let runs =
                Vec::from_iter(segment.diff.iter().map(|DiffSpan { change, text }| match change {
                    Change::Kept => (&kept, text.as_str()),
                    Change::Deleted => (&deleted, text.as_str()),
                    Change::Inserted => (&inserted, text.as_str()),
                }));
            // A longer diff stays as the truncated text that is already in its cell.
            let character_count: usize = runs.iter().map(|(_, text)| text.chars().count()).sum();
            if segment.is_edited && (1..=MAX_CELL_CHARS).contains(&character_count) {
                sheet.write_rich_string_with_format(
                    row,
                    diff_column as u16,
                    &runs,
                    &cell_format,
                )?;
            }
        }
        Ok(())
    }
}
