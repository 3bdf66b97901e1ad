//! Finds the user content in an existing file that would be lost if the file were overwritten.

mod resource;
mod rows;

use std::{
    collections::{HashMap, HashSet},
    hash::{Hash, Hasher},
    path::Path,
    sync::Arc,
};

use editcast_cat::{CatDocument, UserContent, UserContentKind};
use xxhash_rust::xxh3::Xxh3Default;

pub use self::resource::detect_existing_resource;
use crate::{
    FileKind, InputSchema, InputSource, ReadError, Row, RowReader,
    read::{
        package::CatPackage,
        stream::InputStream,
        workbook::{SheetLine, Workbook},
    },
    write::TRUNCATED_CELL_CHARS,
};

/// One item of user content in a file, such as a translation or a comment.
#[derive(Clone, Copy, Debug)]
pub struct ContentItem {
    /// The type of content.
    pub kind: UserContentKind,
    /// The line number, or workbook row number, of its first occurrence.
    pub line: u64,
    /// A post-edit may turn one segment into a duplicate of another, so occurrences are counted.
    occurrence_count: u32,
    /// The hash of its segment, if its row has `hter`, as a workspace's exported rows do.
    exported_segment_hash: Option<u64>,
}

/// The user content of a file, minus the content that the inputs also contain.
#[derive(Default)]
pub struct ExistingContent {
    /// Keyed by fingerprint, so that memory use is independent of text length.
    items: HashMap<u64, ContentItem>,
    is_cat_file: bool,
    /// Whether a table has any segment, even one without user content.
    has_segments: bool,
    /// The hashes of the segments that were given to [`ExistingContent::subtract_exported_row`].
    exported_segment_hashes: HashSet<u64>,
}

/// Hashes `text`. A cell is normalized first, so that its hash is the same in every table format.
fn hash_text(text: &str, is_cell: bool, hasher: &mut Xxh3Default) {
    match text.trim().parse::<f64>() {
        _ if !is_cell => text.hash(hasher),
        Ok(number) => number.to_bits().hash(hasher),
        Err(_) => {
            let end = text
                .char_indices()
                .nth(TRUNCATED_CELL_CHARS)
                .map_or(text.len(), |(offset, _)| offset);
            text[..end].trim().replace('\r', "").hash(hasher);
        }
    }
}

/// `field` is the name of a table's column, and `None` in a CAT file.
fn compute_fingerprint(content: UserContent, field: Option<&str>) -> u64 {
    let mut hasher = Xxh3Default::new();
    (content.kind, field.map(str::to_lowercase)).hash(&mut hasher);
    for text in [content.id, content.source, content.value] {
        hash_text(text, field.is_some(), &mut hasher);
    }
    hasher.finish()
}

fn hash_segment(row: &Row) -> u64 {
    compute_fingerprint(rows::get_segment(row, 0), Some("source"))
}

/// Visits a CAT file, or each bilingual file of a package.
fn visit_cat_file(
    stream: InputStream,
    visit: &mut dyn FnMut(UserContent, Option<&str>),
) -> Result<(), ReadError> {
    let schema = InputSchema::default();
    if stream.detect_kind(&schema) != FileKind::Package {
        return visit_document(stream, visit);
    }
    let mut package = CatPackage::read(stream)?;
    for entry in package.select_documents(&schema) {
        visit_document(package.extract_input(&entry)?.open(&Arc::default())?, visit)?;
    }
    Ok(())
}

fn visit_document(
    stream: InputStream,
    visit: &mut dyn FnMut(UserContent, Option<&str>),
) -> Result<(), ReadError> {
    CatDocument::open(stream.reader, &Default::default())
        .and_then(|document| document.visit_user_content(|content| visit(content, None)))
        .map_err(|error| ReadError::from_cat_error(&stream.name, error))
}

/// Visits the comments, and the cells outside the header and data rows, such as titles and sheets
/// of notes.
fn visit_other_cells(
    workbook: &Workbook,
    schema: &InputSchema,
    mut visit: impl FnMut(UserContent, Option<&str>),
) -> Result<(), ReadError> {
    for comment in workbook.read_comments()? {
        visit(
            UserContent::from_segment(comment.row_number, "", "")
                .with_value(UserContentKind::Comment, &comment.text),
            None,
        );
    }
    for (sheet, layout) in workbook.sheets.iter().zip(workbook.find_layouts(schema)?) {
        let table_start = layout.map_or(u64::MAX, |layout| layout.first_row_number);
        for SheetLine { row_number, cells } in
            sheet.lines.iter().filter(|line| line.row_number < table_start)
        {
            for (_, value) in cells {
                let cell = UserContent::from_segment(*row_number, "", "")
                    .with_value(UserContentKind::Cell, value.as_str());
                visit(cell, Some(&sheet.name));
            }
        }
    }
    Ok(())
}

/// Calls `visit` on each row with its line. Stops if the first batch has no segment.
fn visit_segment_rows(
    input: &InputSource,
    schema: &InputSchema,
    mut visit: impl FnMut(Row, u64),
) -> Result<(), ReadError> {
    let mut reader = RowReader::open(input, schema, &Arc::default())?;
    let mut has_segments = false;
    while let Some(batch) = reader.read_batch()? {
        for index in 0..batch.row_count() {
            if batch.is_too_long(index) {
                has_segments = true;
                continue;
            }
            let row = batch
                .parse_row(index)
                .map_err(|cause| batch.create_field_error_at(index, cause))?;
            if rows::is_segment(&row) {
                has_segments = true;
                visit(row, batch.get_line_number(index));
            }
        }
        if !has_segments {
            break;
        }
    }
    Ok(())
}

/// Whether a line near the start of a text file names both a source and a translation.
fn has_segment_header(head: &[u8], schema: &InputSchema) -> bool {
    let is_utf16 = head.starts_with(b"\xff\xfe") || head.starts_with(b"\xfe\xff");
    // A binary model file or an HTML page may contain these names too.
    if head.contains(&0) && !is_utf16 || head.starts_with(b"<") {
        return false;
    }
    // ASCII text in UTF-16 is readable once the NUL bytes are removed.
    let head = String::from_utf8_lossy(head).replace(['\0', '\u{feff}', '\u{fffd}'], "");
    head.split(['\n', '\r']).any(|line| {
        let fields = Vec::from_iter(
            line.split(['\t', ',', ';', '|', '"']).filter_map(|name| schema.resolve_field(name)),
        );
        fields.contains(&"source") && (fields.contains(&"mt") || fields.contains(&"post_edit"))
    })
}

impl ExistingContent {
    /// Reads the user content of the file at `path`, with the column mappings of `schema`. The
    /// result is empty if the file does not exist or has no segments. Returns an error if the file
    /// may contain segments but cannot be read.
    pub fn read(path: &Path, schema: &InputSchema) -> Result<Self, ReadError> {
        if !path.is_file() {
            return Ok(Self::default());
        }
        let input = InputSource::File(path.into());
        let column_schema =
            InputSchema { columns: schema.columns.clone(), ..InputSchema::default() };
        // A previous output has the canonical field names, so the fallback uses no mappings.
        Self::read_with_schema(&input, &column_schema).or_else(
            |error| match Self::read_with_schema(&input, &InputSchema::default()) {
                Ok(existing_content) if existing_content.has_segments => Ok(existing_content),
                _ if input.detect_kind(schema)? == FileKind::Text
                    && !has_segment_header(&input.open(&Arc::default())?.head, &column_schema) =>
                {
                    Ok(Self::default())
                }
                _ => Err(error),
            },
        )
    }

    fn read_with_schema(input: &InputSource, schema: &InputSchema) -> Result<Self, ReadError> {
        let stream = input.open(&Arc::default())?;
        let mut existing_content = Self::default();
        match stream.detect_kind(schema) {
            _ if stream.head.is_empty() => {}
            // It has no rows without its source; see `detect_existing_resource`.
            FileKind::Resource(_) => {}
            FileKind::Cat | FileKind::Package => {
                existing_content.is_cat_file = true;
                visit_cat_file(stream, &mut |content, field| {
                    existing_content.add_content(content, field, None)
                })?;
            }
            FileKind::Text => existing_content.add_rows(input, schema)?,
            FileKind::Workbook => {
                let workbook = Workbook::read(stream)?;
                if workbook.find_layouts(schema)?.iter().any(Option::is_some) {
                    existing_content.add_rows(input, schema)?;
                }
                if existing_content.has_segments {
                    visit_other_cells(&workbook, schema, |content, field| {
                        existing_content.add_content(content, field, None)
                    })?;
                }
            }
        }
        Ok(existing_content)
    }

    fn add_rows(&mut self, input: &InputSource, schema: &InputSchema) -> Result<(), ReadError> {
        visit_segment_rows(input, schema, |row, line| {
            self.has_segments = true;
            let exported_segment_hash = row.get("hter").map(|_| hash_segment(&row));
            rows::visit_row(row, line, |content, field| {
                self.add_content(content, Some(field), exported_segment_hash)
            });
        })
    }

    fn add_content(
        &mut self,
        content: UserContent,
        field: Option<&str>,
        exported_segment_hash: Option<u64>,
    ) {
        if !content.is_automatic {
            let item = ContentItem {
                kind: content.kind,
                line: content.line,
                occurrence_count: 0,
                exported_segment_hash,
            };
            self.items
                .entry(compute_fingerprint(content, field))
                .or_insert(item)
                .occurrence_count += 1;
        }
    }

    fn subtract_content(&mut self, content: UserContent, field: Option<&str>) {
        let fingerprint = compute_fingerprint(content, field);
        match self.items.get_mut(&fingerprint) {
            Some(item) if item.occurrence_count > 1 => item.occurrence_count -= 1,
            _ => _ = self.items.remove(&fingerprint),
        }
    }

    /// Subtracts the content that `input` also contains.
    pub fn subtract_input(
        &mut self,
        input: &InputSource,
        schema: &InputSchema,
    ) -> Result<(), ReadError> {
        let stream = input.open(&Arc::default())?;
        match stream.detect_kind(schema) {
            FileKind::Cat | FileKind::Package if self.is_cat_file => {
                return visit_cat_file(stream, &mut |content, field| {
                    self.subtract_content(content, field)
                });
            }
            FileKind::Workbook => {
                visit_other_cells(&Workbook::read(stream)?, schema, |content, field| {
                    self.subtract_content(content, field)
                })?
            }
            _ => {}
        }
        visit_segment_rows(input, schema, |row, line| {
            rows::visit_row(row, line, |content, field| {
                self.subtract_content(content, Some(field))
            });
        })
    }

    /// Subtracts a workspace's `row`, and any version of its segment that was exported before.
    pub fn subtract_exported_row(&mut self, row: Row) {
        self.exported_segment_hashes.insert(hash_segment(&row));
        rows::visit_row(row, 0, |content, field| self.subtract_content(content, Some(field)));
    }

    /// Returns the remaining item with the lowest line number.
    pub fn find_first_item(&self) -> Option<ContentItem> {
        let is_superseded = |item: &&ContentItem| {
            item.exported_segment_hash
                .is_some_and(|hash| self.exported_segment_hashes.contains(&hash))
        };
        self.items
            .values()
            .filter(|item| !is_superseded(item))
            .min_by_key(|item| (item.line, item.kind))
            .copied()
    }
}
