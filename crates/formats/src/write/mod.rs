//! Writers for JSON Lines, TSV, CSV and XLSX, and rewriting of CAT files and workbooks.

mod cat;
mod edited;
mod output;
mod table;
mod temporary;
mod workbook;
mod xlsx;

use std::io::{self, Read, Seek, Write};

use editcast_record::EffortBands;

pub use self::{
    cat::{detect_cat_format, rewrite_cat_file},
    output::OutputStream,
    temporary::{TemporaryFile, remove_temporary_files},
    xlsx::{WorkbookChange, rewrite_workbook},
};

pub use self::edited::write_edited_file;
pub(crate) use self::{
    edited::edit_cat_file,
    workbook::{MAX_CELL_LENGTH, TRUNCATED_CELL_CHARS},
};

use self::{
    table::{EncodedCells, RowSpool},
    workbook::SheetWriter,
};
use crate::Row;

/// A file format for rows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OutputFormat {
    /// One JSON object per line.
    Jsonl,
    /// Tab-separated, with a header.
    Tsv,
    /// Comma-separated, with a header.
    Csv,
    /// A workbook with one sheet, in which each prediction has the color of its effort band.
    Xlsx,
}

/// A row that is encoded for an [`OutputFormat`].
pub struct EncodedRow(RowEncoding);

enum RowEncoding {
    Line(Vec<u8>),
    Cells(EncodedCells),
    Row(Row),
}

impl OutputFormat {
    /// Infers the format from the extension of `name`, ignoring `.gz`.
    pub fn from_file_name(name: &str) -> Option<Self> {
        let name = name.to_lowercase();
        let (_, extension) = name.trim_end_matches(".gz").rsplit_once('.')?;
        match extension {
            "jsonl" | "json" | "ndjson" => Some(Self::Jsonl),
            "tsv" => Some(Self::Tsv),
            "csv" => Some(Self::Csv),
            "xlsx" => Some(Self::Xlsx),
            _ => None,
        }
    }

    /// Returns the contents of a file of `rows` in this format.
    pub fn serialize_rows(self, rows: &[Row]) -> io::Result<Vec<u8>> {
        let mut file = tempfile::tempfile()?;
        let mut writer = RowWriter::new(OutputStream::from_file(file.try_clone()?), self);
        for row in rows {
            writer.write(self.encode_row(row))?;
        }
        writer.finish()?;
        file.rewind()?;
        let mut bytes = Vec::new();
        file.read_to_end(&mut bytes)?;
        Ok(bytes)
    }

    /// Encodes `row`. This is the expensive part of writing, and can run on any thread.
    pub fn encode_row(self, row: &Row) -> EncodedRow {
        EncodedRow(match self.get_separator() {
            None if self == OutputFormat::Xlsx => RowEncoding::Row(row.clone()),
            None => {
                let mut line = row.to_json();
                line.push(b'\n');
                RowEncoding::Line(line)
            }
            Some(separator) => RowEncoding::Cells(EncodedCells::new(row, separator)),
        })
    }

    fn get_separator(self) -> Option<u8> {
        match self {
            OutputFormat::Jsonl | OutputFormat::Xlsx => None,
            OutputFormat::Tsv => Some(b'\t'),
            OutputFormat::Csv => Some(b','),
        }
    }
}

/// Writes encoded rows in order.
pub struct RowWriter {
    output: OutputStream,
    spool: Option<RowSpool>,
    sheet: Option<Box<SheetWriter>>,
}

impl RowWriter {
    /// Creates a writer for rows that are encoded in `format`.
    pub fn new(output: OutputStream, format: OutputFormat) -> Self {
        Self {
            output,
            spool: format.get_separator().map(RowSpool::new),
            sheet: (format == OutputFormat::Xlsx).then(Box::default),
        }
    }

    /// Sets the effort bands that color XLSX output, replacing the default bands.
    pub fn set_bands(&mut self, bands: &EffortBands) {
        if let Some(sheet) = &mut self.sheet {
            sheet.bands = bands.clone();
        }
    }

    /// Appends `row` to the output.
    pub fn write(&mut self, row: EncodedRow) -> io::Result<()> {
        match (row.0, &mut self.spool, &mut self.sheet) {
            (RowEncoding::Line(line), None, None) => self.output.write_all(&line),
            (RowEncoding::Cells(cells), Some(spool), _) => spool.push(&cells),
            (RowEncoding::Row(row), _, Some(sheet)) => sheet.push(&row).map_err(io::Error::other),
            _ => Err(io::Error::other("the row was encoded for another format")),
        }
    }

    /// Writes the buffered rows and commits the output file.
    pub fn finish(mut self) -> io::Result<()> {
        if let Some(spool) = self.spool {
            spool.write_table(&mut self.output)?;
        }
        if let Some(sheet) = self.sheet {
            self.output.write_all(&sheet.finish().map_err(io::Error::other)?)?;
        }
        self.output.finish()
    }
}
