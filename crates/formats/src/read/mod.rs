//! Streaming readers for JSON Lines, tables, workbooks, CAT files, packages, resource files and
//! line-aligned files.

mod aligned;
mod batch;
mod cat;
mod cells;
mod corpus;
mod detection;
mod editable;
mod header;
mod input;
mod job;
mod key_sources;
mod lines;
mod memory;
pub(crate) mod package;
mod pretranslation;
mod resource;
mod resource_source;
mod skipped;
pub(crate) mod stream;
mod table;
mod target_spans;
mod term_columns;
mod terms;
pub(crate) mod workbook;

use std::{
    sync::{Arc, atomic::AtomicU64},
    vec,
};

use editcast_cat::{CatEntry, ConfirmationState};
use editcast_record::ContextField;

pub use self::memory::{MemoryBatches, open_memory};
pub use self::{
    batch::RowBatch, cat::read_cat_entries, input::InputSource, job::JobEntry, lines::LineReader,
    resource_source::ResourceSource, skipped::SkippedCounts, stream::FileKind,
    terms::GlossaryEntries,
};

pub use self::editable::{EditableSegment, read_editable_segments};
pub(crate) use self::target_spans::TargetSpans;
use self::{
    aligned::AlignedReader,
    batch::{NumberedRow, RawRow},
    cat::CatReader,
    corpus::PlainCorpusReader,
    package::{CatPackage, PackageEntry},
    table::TableReader,
};
use crate::{FieldValue, InputSchema, ReadError, Row, delivery::DocumentPath};

/// Batches are large enough to parallelize, and small enough to bound memory use.
const MAX_BATCH_ROWS: usize = 1024;
const MAX_BATCH_BYTES: usize = 1 << 20;

enum FormatReader<'a> {
    Json(LineReader),
    Table(TableReader),
    PlainCorpus(PlainCorpusReader),
    Aligned(AlignedReader),
    Workbook(Box<dyn Iterator<Item = (u64, Row)> + Send>),
    Cat(Box<CatReader<'a>>),
    Resource(vec::IntoIter<CatEntry>),
}

/// The position of a reader within a package.
struct PackageCursor {
    package: CatPackage,
    /// The name of the bilingual file that is being read.
    entry_name: String,
    unread_entries: vec::IntoIter<PackageEntry>,
}

/// Reads one [`InputSource`] in batches.
pub struct RowReader<'a> {
    format_reader: FormatReader<'a>,
    schema: &'a InputSchema,
    /// In a package, this is the path of the current bilingual file.
    file_name: String,
    package_cursor: Option<PackageCursor>,
    skipped_counts: SkippedCounts,
    is_corpus: bool,
    /// The language pair of the first segment, if the input is a corpus in a CAT format.
    corpus_language_pair: Option<String>,
}

fn open_text_reader<'a>(
    mut lines: LineReader,
    is_corpus: bool,
    schema: &InputSchema,
) -> Result<FormatReader<'a>, ReadError> {
    let preview = lines.read_preview()?;
    if !is_corpus && detection::is_unsupported(&lines.file_name, &preview, lines.terminator, schema)
    {
        return Err(ReadError::UnsupportedFormat { file: lines.file_name });
    }
    let name = lines.file_name.to_lowercase();
    let has_extension = |extension| name.trim_end_matches(".gz").ends_with(extension);
    let is_json = preview.trim_start().starts_with(['{', '[']) && !name.contains(".csv")
        || has_extension(".jsonl")
        || preview.trim().is_empty();
    let is_plain_corpus = is_corpus
        && !has_extension(".jsonl")
        && !has_extension(".csv")
        && !header::has_corpus_header(&preview, schema);
    Ok(if is_plain_corpus {
        FormatReader::PlainCorpus(PlainCorpusReader::open(lines, &preview))
    } else if is_json {
        FormatReader::Json(lines)
    } else {
        FormatReader::Table(TableReader::open(lines, &preview, schema)?)
    })
}

impl<'a> RowReader<'a> {
    /// Opens `input`. Reading adds to the counter `bytes_read`.
    pub fn open(
        input: &InputSource,
        schema: &'a InputSchema,
        bytes_read: &Arc<AtomicU64>,
    ) -> Result<Self, ReadError> {
        let is_corpus = matches!(input, InputSource::Corpus(_));
        let mut skipped_counts = SkippedCounts::default();
        let mut package_cursor = None;
        let (name, format_reader) = match input {
            InputSource::Aligned(files) => {
                let aligned_reader = AlignedReader::open(files, bytes_read)?;
                (aligned_reader.format_name(), FormatReader::Aligned(aligned_reader))
            }
            _ => {
                let stream = input.open(bytes_read)?;
                let name = stream.name.clone();
                let kind = stream.detect_kind(schema);
                let takes_source_file = match kind {
                    FileKind::Resource(format) => !format.is_bilingual(),
                    _ => kind.is_cat(),
                };
                if schema.source_file.is_some() && !takes_source_file {
                    return Err(ReadError::UnusedSourceFile { file: name });
                }
                let format_reader = match kind {
                    FileKind::Resource(format) => FormatReader::Resource(
                        resource::read_entries(input, stream, format, schema, &mut skipped_counts)?
                            .into_iter(),
                    ),
                    FileKind::Cat => {
                        FormatReader::Cat(CatReader::open(input, stream, schema)?.into())
                    }
                    FileKind::Package => {
                        let package = CatPackage::read(stream)?;
                        let unread_entries = package.select_documents(schema).into_iter();
                        let entry_name = String::new();
                        package_cursor =
                            Some(PackageCursor { package, entry_name, unread_entries });
                        // The first read finds no row, and opens the first bilingual file.
                        FormatReader::Resource(vec::IntoIter::default())
                    }
                    FileKind::Workbook => FormatReader::Workbook(Box::new(workbook::read_rows(
                        stream,
                        schema,
                        &mut skipped_counts.sheet_count,
                    )?)),
                    FileKind::Text => open_text_reader(LineReader::new(stream), is_corpus, schema)?,
                };
                (name, format_reader)
            }
        };
        Ok(Self {
            format_reader,
            schema,
            file_name: name,
            package_cursor,
            skipped_counts,
            is_corpus,
            corpus_language_pair: None,
        })
    }

    /// Returns the counts of the input skipped so far.
    pub fn get_skipped_counts(&self) -> SkippedCounts {
        let cat_counts = if let FormatReader::Cat(reader) = &self.format_reader {
            reader.get_skipped_counts()
        } else {
            Default::default()
        };
        SkippedCounts {
            no_target_count: self.skipped_counts.no_target_count + cat_counts.no_target_count,
            untranslatable_count: self.skipped_counts.untranslatable_count
                + cat_counts.untranslatable_count,
            ..self.skipped_counts.clone()
        }
    }

    /// Advances to the next bilingual file of a package. Returns `false` if there is none.
    fn open_next_document(&mut self) -> Result<bool, ReadError> {
        let Some(cursor) = &mut self.package_cursor else { return Ok(false) };
        let Some(entry) = cursor.unread_entries.next() else { return Ok(false) };
        let input = cursor.package.extract_input(&entry)?;
        cursor.entry_name = entry.name;
        let stream = input.open(&Arc::default())?;
        self.file_name.clone_from(&stream.name);
        self.skipped_counts = self.get_skipped_counts();
        self.format_reader =
            FormatReader::Cat(CatReader::open(&input, stream, self.schema)?.into());
        Ok(true)
    }

    fn is_cat_file(&self) -> bool {
        matches!(self.format_reader, FormatReader::Cat(_))
    }

    /// Returns the path of the file that the latest row came from.
    fn get_document_path(&self) -> DocumentPath<'_> {
        let cursor = self.package_cursor.as_ref();
        let input_name = cursor.map_or(&self.file_name, |cursor| &cursor.package.file_name);
        DocumentPath {
            input_path: self.schema.get_relative_path(input_name.as_ref()),
            package_entry: cursor.map(|cursor| cursor.entry_name.as_str()),
        }
    }

    /// As [`RowReader::read_raw_row`], but continues with the next file of a package.
    fn read_raw_row_of_any_document(&mut self) -> Result<Option<(u64, RawRow)>, ReadError> {
        loop {
            let row = self.read_raw_row()?;
            if row.is_some() || !self.open_next_document()? {
                return Ok(row);
            }
        }
    }

    fn read_raw_row(&mut self) -> Result<Option<(u64, RawRow)>, ReadError> {
        let row = match &mut self.format_reader {
            FormatReader::Json(lines) => {
                return Ok(lines
                    .read_non_blank_line()?
                    .map(|(line_number, line)| (line_number, RawRow::Json(line))));
            }
            FormatReader::Cat(reader) => {
                let entry = reader.read_entry()?;
                return entry.map(|entry| self.wrap_entry(entry)).transpose();
            }
            FormatReader::Resource(entries) => {
                let entry = entries.next();
                return entry.map(|entry| self.wrap_entry(entry)).transpose();
            }
            FormatReader::Table(table) => table.read_row()?,
            FormatReader::PlainCorpus(corpus) => corpus.read_row()?,
            FormatReader::Aligned(files) => files.read_row()?,
            FormatReader::Workbook(rows) => rows.next(),
        };
        Ok(row.map(|(line_number, row)| (line_number, RawRow::Row(row))))
    }

    /// Returns the line of `entry`, and its raw row.
    fn wrap_entry(&mut self, mut entry: CatEntry) -> Result<(u64, RawRow), ReadError> {
        if self.is_corpus {
            self.check_language_pair(&entry)?;
        }
        self.schema.override_tool_metadata(&mut entry.context);
        Ok((entry.line, RawRow::Entry(Box::new(entry))))
    }

    /// Returns an error if the language pair of `entry` differs from that of the first segment.
    fn check_language_pair(&mut self, entry: &CatEntry) -> Result<(), ReadError> {
        let actual_pair = entry.context.get(ContextField::Langs).unwrap_or_default();
        let expected_pair =
            self.corpus_language_pair.get_or_insert_with(|| actual_pair.to_string());
        if *expected_pair == actual_pair {
            return Ok(());
        }
        Err(ReadError::MultipleLanguagePairs {
            file: self.file_name.clone(),
            line: entry.line,
            expected_pair: expected_pair.clone(),
            actual_pair: actual_pair.to_string(),
        })
    }

    /// Parses `raw_row` as both a row and a CAT entry.
    fn parse_row_and_entry(
        &self,
        line: u64,
        raw_row: RawRow,
    ) -> Result<(Row, CatEntry), ReadError> {
        let create_error = |cause| ReadError::from_field_error(&self.file_name, line, cause);
        let row = raw_row.parse(&self.file_name, self.schema).map_err(create_error)?;
        let entry = match raw_row {
            RawRow::Entry(entry) => *entry,
            _ => row.to_entry(self.schema).map_err(create_error)?,
        };
        Ok((row, entry))
    }

    /// Reads the next segment, without pairing it with a pretranslation. The rows of tables and
    /// resource files, which record no confirmation, get the draft state.
    fn read_entry(&mut self) -> Result<Option<CatEntry>, ReadError> {
        Ok(match self.read_raw_row_of_any_document()? {
            Some((_, RawRow::Entry(mut entry))) => {
                if matches!(self.format_reader, FormatReader::Resource(_)) {
                    entry.state = ConfirmationState::Draft;
                }
                Some(*entry)
            }
            Some((line, raw_row)) => {
                let (row, mut entry) = self.parse_row_and_entry(line, raw_row)?;
                // Only a quote uses the match rate, and it reports an invalid one itself.
                _ = row.read_match_rate(&mut entry);
                Some(CatEntry { state: ConfirmationState::Draft, ..entry })
            }
            None => None,
        })
    }

    /// Reads the next batch, whose rows are from one file; `None` at the end of the input.
    pub fn read_batch(&mut self) -> Result<Option<RowBatch<'a>>, ReadError> {
        let mut rows = Vec::with_capacity(MAX_BATCH_ROWS);
        let mut byte_count = 0;
        while rows.len() < MAX_BATCH_ROWS && byte_count < MAX_BATCH_BYTES {
            let result = if rows.is_empty() {
                self.read_raw_row_of_any_document()
            } else {
                self.read_raw_row()
            };
            if let Err(ReadError::LineTooLong { line, .. }) = result {
                rows.push(NumberedRow { line_number: line, raw_row: RawRow::TooLong });
                break;
            }
            let Some((line, mut raw_row)) = result? else { break };
            let is_cat_file = matches!(raw_row, RawRow::Entry(_));
            // Without a pretranslation, a table row has its own `mt` and `post_edit` fields.
            if let Some(delivery) = &self.schema.delivery
                && (delivery.pretranslation.is_some() || is_cat_file)
            {
                let (mut row, entry) = self.parse_row_and_entry(line, raw_row)?;
                if is_cat_file {
                    row.set("is_revision", FieldValue::from_serializable(&true));
                }
                if let Err(reason) =
                    delivery.fill_post_edit_fields(&mut row, &entry, self.get_document_path())
                {
                    *self.skipped_counts.counts_by_reason.entry(reason).or_default() += 1;
                    continue;
                }
                raw_row = RawRow::Row(row);
            }
            byte_count += match &raw_row {
                RawRow::TooLong => 0,
                RawRow::Json(line) => line.len(),
                RawRow::Row(row) => row.iter().map(|(_, value)| value.as_str().len() + 64).sum(),
                RawRow::Entry(entry) => entry.source.len() + entry.target.len() + 512,
            };
            rows.push(NumberedRow { line_number: line, raw_row });
        }
        Ok((!rows.is_empty()).then(|| RowBatch {
            rows,
            schema: self.schema,
            file_name: self.file_name.clone(),
        }))
    }
}
