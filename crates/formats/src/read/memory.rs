//! Reads the units of a translation memory: TMX, a bilingual file, or a table.

use std::{
    iter,
    path::Path,
    sync::{Arc, LazyLock, atomic::AtomicU64},
};

use editcast_cat::{MemoryUnit, MemoryVariant, TmxMemoryReader, is_tmx_document};

use super::{
    FileKind, GlossaryEntries, InputSource, LineReader, RowBatch, RowReader,
    cells::{Quoting, split_cells},
    stream::InputStream,
    term_columns::TermColumns,
    workbook::Workbook,
};
use crate::{FieldError, InputSchema, ReadError, Row};

const MAX_BATCH_UNITS: usize = 4096;
const MAX_HEADER_SEARCH_LINES: usize = 20;
const SQLITE_MAGIC: &[u8] = b"SQLite format 3\0";

/// Untranslated segments are read too, since they are the context of the next segment.
static SCHEMA: LazyLock<InputSchema> = LazyLock::new(|| {
    let mut schema = InputSchema::default();
    schema.cat_options.should_include_untranslated = true;
    schema
});

/// The units of a memory, in batches.
pub type MemoryBatches = Box<dyn Iterator<Item = Result<Vec<MemoryUnit>, ReadError>> + Send>;

/// What the header of a table names.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum TableHeader {
    Languages,
    Fields,
}

fn classify_header(rows: &[Vec<String>]) -> Option<TableHeader> {
    let (columns, header_index) = TermColumns::find_header(rows)?;
    if rows[header_index].iter().any(|name| SCHEMA.resolve_field(name) == Some("source")) {
        return Some(TableHeader::Fields);
    }
    matches!(columns, TermColumns::Multilingual(_)).then_some(TableHeader::Languages)
}

fn detect_text_header(stream: InputStream) -> Result<Option<TableHeader>, ReadError> {
    let preview = LineReader::new(stream).read_preview()?;
    let lines = preview.split(['\r', '\n']).filter(|line| !line.trim().is_empty());
    let classify_with_separator = |&separator: &u8| {
        let split_line = |line| split_cells(line, separator, Quoting::Csv).unwrap_or_default();
        let rows = lines.clone().take(MAX_HEADER_SEARCH_LINES).map(split_line);
        classify_header(&Vec::from_iter(rows))
    };
    Ok(b"|,;\t".iter().filter_map(classify_with_separator).max())
}

fn detect_workbook_header(stream: InputStream) -> Result<Option<TableHeader>, ReadError> {
    let sheets = Workbook::read(stream)?.sheets;
    let headers = sheets.iter().filter_map(|sheet| {
        let lines = sheet.lines.iter().take(MAX_HEADER_SEARCH_LINES);
        classify_header(&Vec::from_iter(lines.map(|line| line.list_cell_texts())))
    });
    Ok(headers.max())
}

fn open_tmx(stream: InputStream) -> Result<MemoryBatches, ReadError> {
    let convert_error = move |error| ReadError::from_cat_error(&stream.name, error);
    let mut reader = TmxMemoryReader::open(stream.reader).map_err(&convert_error)?;
    Ok(Box::new(iter::from_fn(move || {
        let units = iter::from_fn(|| reader.read_unit().transpose()).take(MAX_BATCH_UNITS);
        match units.collect::<Result<Vec<_>, _>>() {
            Ok(units) if units.is_empty() => None,
            result => Some(result.map_err(&convert_error)),
        }
    })))
}

fn open_language_columns(path: &Path) -> Result<MemoryBatches, ReadError> {
    let convert_term =
        |(language, text)| MemoryVariant { language, text, previous_texts: Vec::new() };
    let mut units = GlossaryEntries::read(path)?
        .0
        .into_iter()
        .map(move |[terms, _]| terms.into_iter().map(convert_term).collect());
    Ok(Box::new(iter::from_fn(move || {
        let batch = Vec::from_iter(units.by_ref().take(MAX_BATCH_UNITS));
        (!batch.is_empty()).then_some(Ok(batch))
    })))
}

/// Converts rows to units.
struct RowConverter {
    /// Whether consecutive rows are consecutive segments of a document.
    has_document_order: bool,
    previous_document: [Option<String>; 2],
    previous_source: String,
}

impl RowConverter {
    fn convert_row(&mut self, row: &Row) -> Result<MemoryUnit, FieldError> {
        let (source, target) = row.get_sentence_pair()?;
        let mut previous_texts = Vec::new();
        if self.has_document_order {
            let document = ["file", "document"].map(|field| Some(row.get(field)?.as_str().into()));
            if self.previous_document != document {
                self.previous_document = document;
                self.previous_source.clear();
            }
            previous_texts.push(std::mem::replace(&mut self.previous_source, source.into()));
        }
        let target = target.unwrap_or_default();
        if source.trim().is_empty() || target.trim().is_empty() {
            return Ok(Vec::new());
        }
        let source_language = row.parse_field("source_lang", str::parse)?;
        let target_language = row.parse_field("target_lang", str::parse)?;
        Ok(vec![
            MemoryVariant { language: source_language, text: source.into(), previous_texts },
            MemoryVariant { language: target_language, text: target.into(), ..<_>::default() },
        ])
    }

    fn convert_batch(&mut self, batch: &RowBatch) -> Result<Vec<MemoryUnit>, ReadError> {
        let convert_row = |index| {
            let unit = batch.parse_row(index).and_then(|row| self.convert_row(&row));
            unit.map_err(|cause| batch.create_field_error_at(index, cause))
        };
        (0..batch.row_count()).map(convert_row).collect()
    }
}

/// Opens the memory at `path`, which must be a regular file. Reading adds to `bytes_read`.
pub fn open_memory(path: &Path, bytes_read: &Arc<AtomicU64>) -> Result<MemoryBatches, ReadError> {
    let stream = InputStream::open(path, &Arc::default())?;
    if stream.head.starts_with(SQLITE_MAGIC) {
        return Err(ReadError::MemoryDatabase { file: stream.name });
    }
    let kind = stream.detect_kind(&SCHEMA);
    let header = match kind {
        FileKind::Cat if is_tmx_document(&stream.name, &stream.head) => {
            return open_tmx(InputStream::open(path, bytes_read)?);
        }
        FileKind::Text => detect_text_header(stream)?,
        FileKind::Workbook => detect_workbook_header(stream)?,
        _ => None,
    };
    let input = match header {
        Some(TableHeader::Languages) => return open_language_columns(path),
        None if kind == FileKind::Text => InputSource::Corpus(path.into()),
        _ => InputSource::File(path.into()),
    };
    let mut reader = RowReader::open(&input, &SCHEMA, bytes_read)?;
    let mut converter = RowConverter {
        has_document_order: !matches!(kind, FileKind::Text | FileKind::Workbook),
        previous_document: Default::default(),
        previous_source: String::new(),
    };
    let batches = iter::from_fn(move || reader.read_batch().transpose());
    Ok(Box::new(batches.map(move |batch| converter.convert_batch(&batch?))))
}
