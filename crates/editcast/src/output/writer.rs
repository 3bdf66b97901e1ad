//! Writes rendered results, as a table or as records.

use std::io::Write;

use anyhow::{Context, Result};
use editcast_engine::{
    formats::{OutputStream, Row, RowWriter},
    record::EffortBands,
};

use super::OutputFile;
use crate::{
    render::{OutputStyle, RenderedResult, format_table, sanitize_text},
    status::print_to_stderr,
};

/// Writes results that were rendered in its style.
pub struct ResultWriter {
    pub style: OutputStyle,
    sink: ResultSink,
    file_name: String,
}

enum ResultSink {
    Text(OutputStream),
    Records(RowWriter),
}

impl ResultWriter {
    pub fn new(file: OutputFile, style: OutputStyle) -> Self {
        let sink = match style {
            OutputStyle::Table(_) => ResultSink::Text(file.stream),
            OutputStyle::Records(format) => {
                ResultSink::Records(RowWriter::new(file.stream, format))
            }
        };
        Self { style, sink, file_name: file.name }
    }

    /// Sets the bands by which a workbook's cells are colored.
    pub fn set_bands(&mut self, bands: &EffortBands) {
        if let ResultSink::Records(row_writer) = &mut self.sink {
            row_writer.set_bands(bands);
        }
    }

    pub fn write(&mut self, result: RenderedResult) -> Result<()> {
        let write_result = match (&mut self.sink, result) {
            (ResultSink::Text(stream), RenderedResult::Text(text)) => {
                stream.write_all(text.as_bytes())
            }
            (ResultSink::Records(row_writer), RenderedResult::Record(record)) => {
                row_writer.write(record)
            }
            _ => unreachable!("results are rendered in the style of their writer"),
        };
        write_result.with_context(|| format!("cannot write {}", self.file_name))
    }

    pub fn write_all(&mut self, results: impl IntoIterator<Item = RenderedResult>) -> Result<()> {
        for result in results {
            self.write(result)?;
        }
        Ok(())
    }

    /// Writes `rows` as records, or as a table with aligned columns.
    pub fn write_summary(&mut self, rows: &[Row]) -> Result<()> {
        match self.style {
            OutputStyle::Table(styler) => {
                self.write(RenderedResult::Text(format_table(rows, styler)))
            }
            OutputStyle::Records(format) => {
                self.write_all(rows.iter().map(|row| RenderedResult::from_row(row, format)))
            }
        }
    }

    /// Writes `text` below a table. Record formats cannot hold it, so it then goes to standard error.
    pub fn write_footnote(&mut self, text: &str) -> Result<()> {
        if self.style.is_table() {
            return self.write(RenderedResult::Text(format!("\n{}\n", sanitize_text(text))));
        }
        print_to_stderr(text);
        Ok(())
    }

    /// Flushes the output, and moves a file to its final path.
    pub fn finish(self) -> Result<()> {
        let finish_result = match self.sink {
            ResultSink::Text(stream) => stream.finish(),
            ResultSink::Records(row_writer) => row_writer.finish(),
        };
        finish_result.with_context(|| format!("cannot write {}", self.file_name))
    }
}
