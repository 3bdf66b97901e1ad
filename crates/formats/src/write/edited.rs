//! Writes a copy of a file with an editor's changes, and with nothing else changed.

use std::{
    io::{Read, Write},
    sync::Arc,
};

use editcast_cat::{CatEntry, TargetChange, TargetRules};
use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE};

use super::{WorkbookChange, cat::DocumentRewriter, rewrite_workbook, table::push_cell};
use crate::{
    FieldError, FieldValue, FileKind, InputSchema, InputSource, ReadError, Row,
    read::{TargetSpans, stream::InputStream},
};

/// Copies the CAT file or package `input` to `output`, with the change that `get_change` returns for each entry.
pub(crate) fn edit_cat_file(
    input: &InputSource,
    schema: &InputSchema,
    mut get_change: impl FnMut(&CatEntry, TargetRules) -> Option<TargetChange>,
    output: &mut dyn Write,
) -> Result<(), ReadError> {
    let mut schema = schema.clone();
    schema.cat_options.should_include_untranslated = true;
    let rewriter = DocumentRewriter {
        schema: &schema,
        rewrite: &mut |document, output| document.edit(&mut get_change, output),
    };
    rewriter.rewrite_input(input, output)
}

/// Changes are matched by position, so with another number of segments they would be misplaced.
fn check_segment_count(
    input: &InputSource,
    actual_count: usize,
    expected_count: usize,
) -> Result<(), ReadError> {
    if actual_count == expected_count {
        return Ok(());
    }
    Err(ReadError::Structure {
        file: input.get_name().display().to_string(),
        cause: format!("it has {actual_count} segments, but the changes are for {expected_count}"),
    })
}

/// Returns the JSON object `line` with `target` as its post-edit, under the name that it has for one.
fn edit_json_line(line: &str, target: &str, schema: &InputSchema) -> Result<Vec<u8>, FieldError> {
    let mut row: Row = serde_json::from_str(line)
        .map_err(|error| FieldError::InvalidJson { cause: error.to_string(), is_array: false })?;
    let mut renamed_row = row.clone();
    schema.rename_fields(&mut renamed_row)?;
    let index = renamed_row.iter().position(|(name, _)| name == "post_edit");
    let name = index.map_or("post_edit", |index| row.get_name(index)).to_owned();
    row.set(&name, FieldValue::Text(target.into()));
    Ok(row.to_json())
}

fn encode_text(text: &str, encoding: &'static Encoding) -> Vec<u8> {
    // `encoding_rs` has no UTF-16 encoder.
    match encoding {
        _ if encoding == UTF_16LE => text.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        _ if encoding == UTF_16BE => text.encode_utf16().flat_map(u16::to_be_bytes).collect(),
        _ => text.into(),
    }
}

fn edit_text_file(
    input: &InputSource,
    schema: &InputSchema,
    targets: &[Option<String>],
) -> Result<Vec<u8>, ReadError> {
    let InputStream { name, mut reader, .. } = input.open(&Arc::default())?;
    let mut bytes = Vec::new();
    reader.read_to_end(&mut bytes).map_err(|cause| ReadError::Io { file: name.clone(), cause })?;
    let (encoding, bom_length) = Encoding::for_bom(&bytes).unwrap_or((UTF_8, 0));
    let (text, _) = encoding.decode_without_bom_handling(&bytes[bom_length..]);
    let TargetSpans { separator, spans } = TargetSpans::locate(input, &text, schema)?;
    check_segment_count(input, spans.len(), targets.len())?;
    let mut output = bytes[..bom_length].to_vec();
    let mut copied_offset = 0;
    for (span, target) in spans.into_iter().zip(targets) {
        let Some(target) = target else { continue };
        let mut replacement = Vec::new();
        match separator {
            Some(separator) => push_cell(&mut replacement, target, separator),
            None => {
                replacement =
                    edit_json_line(&text[span.clone()], target, schema).map_err(|cause| {
                        ReadError::Structure { file: name.clone(), cause: cause.to_string() }
                    })?;
            }
        }
        output.extend(encode_text(&text[copied_offset..span.start], encoding));
        output.extend(encode_text(&String::from_utf8_lossy(&replacement), encoding));
        copied_offset = span.end;
    }
    output.extend(encode_text(&text[copied_offset..], encoding));
    Ok(output)
}

/// Returns `input` with `changes`, which has one item per segment of
/// [`crate::read_editable_segments`]. A table has no states, so only confirmed texts change it.
pub fn write_edited_file(
    input: &InputSource,
    schema: &InputSchema,
    changes: Vec<Option<TargetChange>>,
) -> Result<Vec<u8>, ReadError> {
    let expected_count = changes.len();
    let mut changes = changes.into_iter();
    let file_kind = input.detect_kind(schema)?;
    if file_kind.is_cat() {
        let mut output = Vec::new();
        let mut actual_count = 0;
        let take_change = |_: &CatEntry, _| {
            actual_count += 1;
            changes.next().flatten()
        };
        edit_cat_file(input, schema, take_change, &mut output)?;
        check_segment_count(input, actual_count, expected_count)?;
        return Ok(output);
    }
    let get_target = |change| match change {
        Some(TargetChange::Confirm(text)) => Some(text),
        _ => None,
    };
    let targets = Vec::from_iter(changes.map(get_target));
    match file_kind {
        FileKind::Workbook => rewrite_workbook(input, schema, WorkbookChange::Edit(&targets)),
        _ => edit_text_file(input, schema, &targets),
    }
}
