//! Recognizes an existing resource file, which no output may replace.

use std::{fs, path::Path};

use editcast_resources::ResourceFormat;
use serde_json::Value;

use crate::{FileKind, InputSchema, InputSource};

/// A file of messages has hardly any numbers, and a report consists of them.
const MIN_STRINGS_PER_NUMBER: usize = 10;

fn count_values(value: &Value, predicate: fn(&Value) -> bool) -> usize {
    match value {
        Value::Array(items) => items.iter().map(|item| count_values(item, predicate)).sum(),
        Value::Object(fields) => fields.values().map(|item| count_values(item, predicate)).sum(),
        _ => predicate(value).into(),
    }
}

/// Whether the file at `path` is a JSON report, or a SARIF log, as opposed to a file of messages.
fn is_json_report(path: &Path) -> bool {
    let json = fs::read(path).ok().and_then(|bytes| serde_json::from_slice::<Value>(&bytes).ok());
    json.is_some_and(|json| {
        json["runs"].is_array()
            || MIN_STRINGS_PER_NUMBER * count_values(&json, Value::is_number)
                > count_values(&json, Value::is_string)
    })
}

/// Returns the format of the file at `path`, if it is a resource file that is not empty.
pub fn detect_existing_resource(path: &Path) -> Option<ResourceFormat> {
    path.metadata().ok().filter(|metadata| metadata.is_file() && metadata.len() > 0)?;
    match InputSource::File(path.into()).detect_kind(&InputSchema::default()).ok()? {
        FileKind::Resource(ResourceFormat::Json) if is_json_report(path) => None,
        FileKind::Resource(format) => Some(format),
        _ => None,
    }
}
