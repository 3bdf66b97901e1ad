//! Reads every segment that an editor shows, including the untranslated ones.

use std::{io, sync::Arc};

use editcast_cat::{CatEntry, ConfirmationState, SizeLimit, SizeUnit, TargetChange, TargetRules};
use editcast_record::Segment;

use super::{FormatReader, InputSource, RowReader, batch::RawRow};
use crate::{
    FieldError, FieldValue, FileKind, InputSchema, ReadError, Row,
    write::{MAX_CELL_LENGTH, edit_cat_file, write_edited_file},
};

/// A segment of a file that [`write_edited_file`] can write.
#[derive(Clone, Debug)]
pub struct EditableSegment {
    /// The segment, with the schema's defaults applied.
    pub segment: Segment,
    /// The current target, the state and the other metadata.
    pub entry: CatEntry,
    /// What the file requires of an edited target.
    pub rules: TargetRules,
}

/// Converts a row of a table, in which a filled `post_edit` is a confirmation.
fn convert_table_row(mut row: Row, schema: &InputSchema) -> Result<EditableSegment, FieldError> {
    if row.get("mt").is_some_and(FieldValue::is_blank)
        || row.get("mt").is_none() && row.get("source").is_some()
    {
        row.set("mt", FieldValue::Text(String::new()));
    }
    let segment = row.to_segment(schema)?;
    let mut entry = row.to_entry(schema)?;
    row.fill_job_fields(&mut entry)?;
    let get_text = |name| row.get(name).filter(|value| !value.is_blank()).map(FieldValue::as_str);
    if get_text("post_edit").is_some() {
        entry.state = ConfirmationState::Confirmed("post_edit".into());
    }
    entry.original_mt.take_if(|mt| mt.is_empty());
    entry.comment = get_text("comment").map(Into::into);
    entry.hold_reason = get_text("hold").map(|_| "held by its file");
    let size_limit =
        get_text("max_length").and_then(|limit| SizeLimit::parse(limit, SizeUnit::CodePoints));
    let rules =
        TargetRules { size_limits: size_limit.into_iter().collect(), ..TargetRules::default() };
    Ok(EditableSegment { segment, entry, rules })
}

impl RowReader<'_> {
    fn read_editable_segment(&mut self) -> Result<Option<EditableSegment>, ReadError> {
        let Some((line, raw_row)) = self.read_raw_row_of_any_document()? else { return Ok(None) };
        let convert_row = |row: Row| match &raw_row {
            RawRow::Entry(entry) => Ok(EditableSegment {
                segment: row.to_segment(self.schema)?,
                entry: (**entry).clone(),
                rules: TargetRules::default(),
            }),
            _ => convert_table_row(row, self.schema),
        };
        let result = raw_row.parse(&self.file_name, self.schema).and_then(convert_row);
        let mut segment =
            result.map_err(|cause| ReadError::from_field_error(&self.file_name, line, cause))?;
        if segment.entry.is_unconfirmed_source_copy() {
            segment.entry.target.clear();
        }
        if matches!(self.format_reader, FormatReader::Workbook(_)) {
            segment.rules.max_utf16_length = Some(MAX_CELL_LENGTH);
        }
        Ok(Some(segment))
    }
}

/// Returns the segments of `input` in document order, or an error if it has more than `max_count`
/// or cannot be written back.
pub fn read_editable_segments(
    input: &InputSource,
    schema: &InputSchema,
    max_count: usize,
) -> Result<Vec<EditableSegment>, ReadError> {
    let mut schema = schema.clone();
    schema.cat_options.should_include_untranslated = true;
    let file_kind = input.detect_kind(&schema)?;
    let file = input.get_name().display().to_string();
    if let FileKind::Resource(format) = file_kind {
        let cause = format!("a resource file ({}) cannot be edited", format.name());
        return Err(ReadError::Structure { file, cause });
    }
    let mut reader = RowReader::open(input, &schema, &Arc::default())?;
    let mut segments = Vec::new();
    while let Some(segment) = reader.read_editable_segment()? {
        if segments.len() == max_count {
            return Err(ReadError::TooManySegments { file, max_count });
        }
        segments.push(segment);
    }
    if file_kind.is_cat() {
        let mut remaining_segments = segments.iter_mut();
        let store_rules = |_: &CatEntry, rules| {
            remaining_segments.next()?.rules = rules;
            None
        };
        edit_cat_file(input, &schema, store_rules, &mut io::sink())?;
    } else {
        // A trial run fails now, and not at the download, if a row has no cell for its target.
        let create_change =
            |segment: &EditableSegment| Some(TargetChange::Confirm(segment.entry.target.clone()));
        write_edited_file(input, &schema, segments.iter().map(create_change).collect())?;
    }
    Ok(segments)
}
