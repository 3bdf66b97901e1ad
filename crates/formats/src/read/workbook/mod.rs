//! Reads the rows of an XLSX workbook.

mod comments;
mod estimates;
mod layout;

use std::io::Cursor;

use calamine::{DataRef, Reader, SheetType, SheetVisible, Xlsx};
use compact_str::format_compact;
use zip::ZipArchive;

pub(crate) use self::{
    estimates::{EstimateCells, NOTE_PREFIX},
    layout::{InputSheet, SheetLayout},
};

use super::stream::InputStream;
use crate::{
    FieldValue, InputSchema, ReadError, Row,
    archive::{MAX_UNCOMPRESSED_BYTES, read_archive},
    row::MAX_FIELDS,
};

type BoxedError = Box<dyn std::error::Error>;

/// A non-empty row of a sheet.
pub(crate) struct SheetLine {
    /// 1-based.
    pub row_number: u64,
    /// The column index and value of each non-blank cell.
    pub cells: Vec<(usize, FieldValue)>,
}

impl SheetLine {
    /// Returns the text of each column up to the last non-blank cell.
    pub(super) fn list_cell_texts(&self) -> Vec<String> {
        let column_count = self.cells.iter().map(|(column, _)| column + 1).max().unwrap_or(0);
        let mut texts = vec![String::new(); column_count];
        for (column, value) in &self.cells {
            texts[*column] = value.as_str().into();
        }
        texts
    }
}

fn convert_cell(cell: &DataRef) -> Option<FieldValue> {
    let create_text_cell =
        |text: &str| FieldValue::Cell { text: text.into(), has_decimal_comma: false };
    Some(match cell {
        DataRef::String(string) | DataRef::DateTimeIso(string) | DataRef::DurationIso(string) => {
            create_text_cell(string)
        }
        DataRef::SharedString(string) => create_text_cell(string),
        DataRef::Int(number) => FieldValue::from_serializable(number),
        DataRef::Float(number) => {
            FieldValue::Json(number.is_finite().then(|| format_compact!("{number}"))?)
        }
        DataRef::Bool(boolean) => FieldValue::from_serializable(boolean),
        DataRef::DateTime(time) if time.is_duration() => {
            FieldValue::from_serializable(&(time.as_f64() * 86_400.0))
        }
        DataRef::DateTime(time) => {
            let (year, month, day, hour, minute, second, _) = time.to_ymd_hms_milli();
            create_text_cell(&format!(
                "{year:04}-{month:02}-{day:02}T{hour:02}:{minute:02}:{second:02}"
            ))
        }
        DataRef::Error(error) => create_text_cell(&error.to_string()),
        DataRef::Empty => return None,
    })
    .filter(|value| !value.is_blank())
}

fn parse_sheets(archive_bytes: &[u8]) -> Result<Vec<InputSheet>, BoxedError> {
    if ZipArchive::new(Cursor::new(archive_bytes))?.index_for_name("xl/workbook.xml").is_none() {
        return Err(
            "the ZIP archive has no xl/workbook.xml; extract it, and pass the directory".into()
        );
    }
    let mut workbook = Xlsx::new(Cursor::new(archive_bytes))?;
    let visible_sheets = workbook.sheets_metadata().iter().filter(|sheet| {
        sheet.visible == SheetVisible::Visible && sheet.typ == SheetType::WorkSheet
    });
    let mut sheets = Vec::new();
    let mut total_bytes = 0;
    for name in Vec::from_iter(visible_sheets.map(|sheet| sheet.name.clone())) {
        let mut cells = workbook.worksheet_cells_reader(&name)?;
        let mut lines = Vec::<SheetLine>::new();
        while let Some(cell) = cells.next_cell()? {
            let Some(value) = convert_cell(cell.get_value()) else { continue };
            let (row_index, column) = cell.get_position();
            // Any number of cells can reference one shared string, so the expanded size is limited
            // too.
            total_bytes += value.as_str().len() as u64 + 32;
            let column = column as usize;
            if column >= MAX_FIELDS {
                return Err(format!("sheet {name:?} has more than {MAX_FIELDS} columns").into());
            }
            if total_bytes > MAX_UNCOMPRESSED_BYTES {
                let max_mebibytes = MAX_UNCOMPRESSED_BYTES >> 20;
                return Err(
                    format!("cell text exceeds {max_mebibytes} MiB in sheet {name:?}").into()
                );
            }
            let row_number = u64::from(row_index) + 1;
            match lines.last_mut().filter(|line| line.row_number == row_number) {
                Some(line) => line.cells.push((column, value)),
                None => lines.push(SheetLine { row_number, cells: vec![(column, value)] }),
            }
        }
        let estimates = EstimateCells::split_off(&mut lines);
        sheets.push(InputSheet { name, lines, estimates });
    }
    Ok(sheets)
}

/// A workbook in memory.
pub(crate) struct Workbook {
    pub file_name: String,
    pub archive: Vec<u8>,
    /// The worksheets that are not hidden.
    pub sheets: Vec<InputSheet>,
}

impl Workbook {
    pub fn read(InputStream { name, reader, .. }: InputStream) -> Result<Self, ReadError> {
        let result = read_archive(reader)
            .map_err(BoxedError::from)
            .and_then(|archive| Ok((parse_sheets(&archive)?, archive)));
        match result {
            Ok((sheets, archive)) => Ok(Self { file_name: name, archive, sheets }),
            Err(cause) => Err(ReadError::Structure {
                file: name,
                cause: format!("read as an XLSX workbook: {cause}"),
            }),
        }
    }
}

/// Returns the numbered rows of every sheet that has a [`SheetLayout`], and adds the number of
/// other non-empty sheets to `skipped_count`.
pub(super) fn read_rows(
    stream: InputStream,
    schema: &InputSchema,
    skipped_count: &mut u64,
) -> Result<impl Iterator<Item = (u64, Row)> + use<>, ReadError> {
    let workbook = Workbook::read(stream)?;
    let layouts = workbook.find_layouts(schema)?;
    let mut tables = Vec::new();
    for (sheet, layout) in workbook.sheets.into_iter().zip(layouts) {
        match layout {
            Some(layout) => tables.push((sheet, layout)),
            None => *skipped_count += u64::from(!sheet.lines.is_empty()),
        }
    }
    if tables.is_empty() {
        let cause = "no sheet has two columns, or a header with `source` and `mt`".into();
        return Err(ReadError::Structure { file: workbook.file_name, cause });
    }
    let has_several_tables = tables.len() > 1;
    Ok(tables.into_iter().flat_map(move |(InputSheet { name, lines, estimates }, layout)| {
        lines.into_iter().filter_map(move |line| {
            let row_number = line.row_number;
            let mut row = layout.is_data(&line).then(|| layout.create_row(line))?;
            if has_several_tables && row.get("sheet").is_none() {
                row.push("sheet", FieldValue::Text(name.clone()));
            }
            estimates.add_to_row(row_number, &mut row);
            Some((row_number, row))
        })
    }))
}
