//! Tells resource files from records, and both from files of an unsupported format.

use std::path::Path;

use editcast_resources::ResourceFormat;

use super::header;
use crate::{FieldValue, InputSchema, Row};

/// The extensions of files that are read as records even if they have no known column.
const RECORD_EXTENSIONS: [&str; 8] = ["jsonl", "ndjson", "json", "tsv", "csv", "tab", "txt", "dat"];

/// Whether `line`, which is the whole file, is a record as opposed to a minified resource file.
fn is_single_record(line: &str, schema: &InputSchema) -> bool {
    let Ok(row) = serde_json::from_str::<Row>(line) else { return false };
    let has_field = |field| row.iter().any(|(name, _)| schema.resolve_field(name) == Some(field));
    let text_field_count =
        ["source", "mt", "post_edit"].into_iter().filter(|field| has_field(field)).count();
    let is_number =
        |value: &FieldValue| matches!(value, FieldValue::Json(json) if json.parse::<f64>().is_ok());
    text_field_count >= 2
        || text_field_count == 1 && row.iter().count() == 1
        || row.iter().any(|(name, value)| {
            is_number(value)
                || name == "features"
                    && value.as_str().contains(|character: char| character.is_ascii_digit())
        })
}

/// Whether the JSON file that starts with `head` is one object of messages, and not JSON Lines.
fn is_json_resource(head: &str, schema: &InputSchema) -> bool {
    let head = head.trim_start_matches('\u{feff}').trim();
    if !head.starts_with(['{', '/']) {
        return false;
    }
    match head.split_once('\n') {
        _ if schema.source_file.is_some() => true,
        // The second line of JSON Lines is an object even if the first is malformed.
        Some((first_line, remainder)) => {
            let is_object = |line: &str| serde_json::from_str::<Row>(line).is_ok();
            !is_object(first_line) && !remainder.lines().next().is_some_and(is_object)
        }
        None => !is_single_record(head, schema),
    }
}

/// Returns the format of the file `name` that starts with `head`, if it is a resource file.
pub(super) fn detect_resource_format(
    name: &str,
    head: &[u8],
    schema: &InputSchema,
) -> Option<ResourceFormat> {
    let path = Path::new(name);
    ResourceFormat::from_path(path)?;
    // ASCII text in UTF-16 is readable once the NUL bytes and the byte order mark are removed.
    let head = String::from_utf8_lossy(head).replace(['\0', '\u{fffd}'], "");
    ResourceFormat::detect(path, &head)
        .filter(|&format| format != ResourceFormat::Json || is_json_resource(&head, schema))
}

/// Whether the text file `name`, which starts with `preview`, has another format's extension and
/// holds neither JSON Lines nor a table with a known column.
pub(super) fn is_unsupported(
    name: &str,
    preview: &str,
    terminator: u8,
    schema: &InputSchema,
) -> bool {
    let name = name.to_lowercase();
    let extension = Path::new(name.trim_end_matches(".gz"))
        .extension()
        .and_then(|extension| extension.to_str());
    let has_known_column = || {
        header::detect_header(preview, terminator, schema)
            .is_some_and(|header| schema.count_known_fields(&header.names) > 0)
    };
    extension.is_some_and(|extension| !RECORD_EXTENSIONS.contains(&extension))
        && !preview.trim_start().starts_with('{')
        && !preview.trim().is_empty()
        && !has_known_column()
}
