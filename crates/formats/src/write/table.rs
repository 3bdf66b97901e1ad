//! TSV and CSV output.

use std::{
    io::{self, BufReader, BufWriter, Read, Seek, Write},
    ops::Range,
};

use compact_str::CompactString;
use tempfile::SpooledTempFile;

use crate::{FieldValue, Row, formula, row::MAX_FIELDS};

const MAX_IN_MEMORY_BYTES: usize = 32 << 20;

/// A row's quoted cells, concatenated.
pub(super) struct EncodedCells {
    bytes: Vec<u8>,
    spans: Vec<CellSpan>,
}

struct CellSpan {
    column_name: CompactString,
    /// The cell's range in [`EncodedCells::bytes`].
    range: Range<usize>,
}

impl EncodedCells {
    pub fn new(row: &Row, separator: u8) -> Self {
        let byte_count: usize = row.iter().map(|(_, value)| value.as_str().len()).sum();
        let mut bytes = Vec::with_capacity(byte_count + 16);
        let encode_cell = |(name, value): (&str, &FieldValue)| {
            let start = bytes.len();
            push_cell(&mut bytes, value.as_str(), separator);
            CellSpan { column_name: name.into(), range: start..bytes.len() }
        };
        let spans = row.iter().map(encode_cell).collect();
        Self { bytes, spans }
    }

    fn get_cell(&self, index: usize) -> &[u8] {
        &self.bytes[self.spans[index].range.clone()]
    }
}

pub(super) fn push_cell(bytes: &mut Vec<u8>, text: &str, separator: u8) {
    let escape_prefix = if formula::needs_escaping(text) { "'" } else { "" };
    // TSV tools expect inner quotes unescaped, so in TSV only a leading quote forces quoting.
    let has_quote = if separator == b'\t' { text.starts_with('"') } else { text.contains('"') };
    if has_quote || memchr::memchr3(separator, b'\n', b'\r', text.as_bytes()).is_some() {
        bytes.extend(format!("\"{escape_prefix}{}\"", text.replace('"', "\"\"")).bytes());
    } else {
        bytes.extend_from_slice(escape_prefix.as_bytes());
        bytes.extend_from_slice(text.as_bytes());
    }
}

/// Buffers rows until the header is known, since the last row may add a column.
pub(super) struct RowSpool {
    separator: u8,
    columns: Vec<CompactString>,
    rows: BufWriter<SpooledTempFile>,
    row_count: u64,
    line: Vec<u8>,
}

impl RowSpool {
    pub fn new(separator: u8) -> Self {
        let rows = BufWriter::with_capacity(1 << 16, SpooledTempFile::new(MAX_IN_MEMORY_BYTES));
        Self { separator, columns: Vec::new(), rows, row_count: 0, line: Vec::new() }
    }

    pub fn push(&mut self, cells: &EncodedCells) -> io::Result<()> {
        for (index, CellSpan { column_name: name, .. }) in cells.spans.iter().enumerate() {
            if self.columns.get(index) != Some(name) && !self.columns.contains(name) {
                self.columns.push(name.clone());
            }
        }
        if self.columns.len() > MAX_FIELDS {
            return Err(io::Error::other(format!(
                "more than {MAX_FIELDS} columns; write JSON Lines"
            )));
        }
        self.line.clear();
        for (index, column) in self.columns.iter().enumerate() {
            if index > 0 {
                self.line.push(self.separator);
            }
            let is_in_order =
                cells.spans.get(index).is_some_and(|span| span.column_name == *column);
            let find_cell = || cells.spans.iter().position(|span| span.column_name == *column);
            if let Some(cell_index) = is_in_order.then_some(index).or_else(find_cell) {
                self.line.extend_from_slice(cells.get_cell(cell_index));
            }
        }
        self.row_count += 1;
        self.rows.write_all(&self.line.len().to_ne_bytes())?;
        self.rows.write_all(&self.columns.len().to_ne_bytes())?;
        self.rows.write_all(&self.line)
    }

    pub fn write_table(self, output: &mut impl Write) -> io::Result<()> {
        let Self { separator, columns, rows, row_count, mut line } = self;
        line.clear();
        for (index, column) in columns.iter().enumerate() {
            push_cell(&mut line, column, separator);
            line.push(if index + 1 < columns.len() { separator } else { b'\n' });
        }
        output.write_all(&line)?;
        let mut rows = rows.into_inner()?;
        rows.rewind()?;
        let mut rows = BufReader::with_capacity(1 << 16, rows);
        for _ in 0..row_count {
            let mut sizes = [[0; size_of::<usize>()]; 2];
            rows.read_exact(sizes.as_flattened_mut())?;
            let [line_length, cell_count] = sizes.map(usize::from_ne_bytes);
            line.resize(line_length, 0);
            rows.read_exact(&mut line)?;
            line.resize(line_length + columns.len() - cell_count, separator);
            line.push(b'\n');
            output.write_all(&line)?;
        }
        Ok(())
    }
}
