//! [`Row`]: the ordered, named values of one input record, including unrecognized fields.
//!
//! This module depends on no other module of the crate.

use std::fmt;

use compact_str::{CompactString, ToCompactString};
use serde::{
    Deserialize, Deserializer, Serialize,
    de::{Error, MapAccess, Visitor},
};
use serde_json::value::RawValue;

/// The maximum number of fields in a row and of columns in a table. Lookup by name is a linear
/// search.
pub(crate) const MAX_FIELDS: usize = 5_000;

/// The maximum size of one row in the input.
pub const MAX_ROW_BYTES: usize = 4 << 20;

/// One value of a [`Row`].
#[derive(Clone, Debug, PartialEq)]
pub enum FieldValue {
    /// A string. An empty string is a text with zero words, not a missing value.
    Text(String),
    /// A table cell. An empty cell is a missing value.
    Cell {
        /// The unquoted content.
        text: String,
        /// Whether a comma in a number is the decimal mark, as in semicolon-separated tables.
        has_decimal_comma: bool,
    },
    /// Any other JSON value, verbatim, so that large numbers lose no precision.
    Json(CompactString),
}

impl FieldValue {
    /// Serializes `value` as JSON.
    pub fn from_serializable(value: &(impl Serialize + ?Sized)) -> Self {
        let text = serde_json::to_string(value).expect("all map keys are strings");
        Self::Json(text.into())
    }

    /// Returns the value as cell text. JSON `null` is the empty string.
    pub fn as_str(&self) -> &str {
        match self {
            FieldValue::Text(text) | FieldValue::Cell { text, .. } => text,
            FieldValue::Json(json) if json == "null" => "",
            FieldValue::Json(json) => json,
        }
    }

    pub(crate) fn is_blank(&self) -> bool {
        self.as_str().trim().is_empty()
    }
}

impl From<u64> for FieldValue {
    fn from(count: u64) -> Self {
        Self::Json(count.to_compact_string())
    }
}

/// An ordered list of named values.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Row(pub(crate) Vec<(CompactString, FieldValue)>);

impl Row {
    /// Creates an empty row with capacity for typical input and output fields.
    pub fn with_default_capacity() -> Self {
        Self(Vec::with_capacity(16))
    }

    /// Creates a row from the fields of a JSON object. Any other JSON value gives an empty row.
    pub fn from_json(object: &serde_json::Value) -> Self {
        let convert_value = |value: &serde_json::Value| match value.as_str() {
            Some(text) => FieldValue::Text(text.into()),
            None => FieldValue::from_serializable(value),
        };
        let fields = object.as_object().into_iter().flatten();
        Self(fields.map(|(name, value)| (name.into(), convert_value(value))).collect())
    }

    /// Returns the value of the first field called `name`.
    pub fn get(&self, name: &str) -> Option<&FieldValue> {
        self.0.iter().find(|(field_name, _)| field_name == name).map(|(_, value)| value)
    }

    /// Replaces the value of the field `name`, or appends the field.
    pub fn set(&mut self, name: &str, value: FieldValue) {
        match self.0.iter_mut().find(|(field_name, _)| field_name == name) {
            Some((_, field_value)) => *field_value = value,
            None => self.0.push((name.into(), value)),
        }
    }

    /// Appends a field. The caller ensures that the row has no field called `name`.
    pub fn push(&mut self, name: &str, value: FieldValue) {
        self.0.push((name.into(), value));
    }

    /// Returns the name of the field at `index`.
    pub(crate) fn get_name(&self, index: usize) -> &str {
        let (name, _) = &self.0[index];
        name
    }

    /// Renames the field at `index`.
    pub(crate) fn set_name(&mut self, index: usize, new_name: CompactString) {
        let (name, _) = &mut self.0[index];
        *name = new_name;
    }

    /// Keeps only the fields whose names satisfy `predicate`.
    pub fn retain(&mut self, predicate: impl Fn(&str) -> bool) {
        self.0.retain(|(name, _)| predicate(name));
    }

    /// Serializes the row as a JSON object.
    pub fn to_json(&self) -> Vec<u8> {
        let byte_count: usize =
            self.iter().map(|(name, value)| name.len() + value.as_str().len() + 8).sum();
        let mut output = Vec::with_capacity(byte_count + 16);
        output.push(b'{');
        for (index, (name, value)) in self.iter().enumerate() {
            if index > 0 {
                output.push(b',');
            }
            push_json_string(&mut output, name);
            output.push(b':');
            match value {
                FieldValue::Json(json) => output.extend_from_slice(json.as_bytes()),
                text => push_json_string(&mut output, text.as_str()),
            }
        }
        output.push(b'}');
        output
    }

    /// Iterates over the names and values, in order.
    pub fn iter(&self) -> impl Iterator<Item = (&str, &FieldValue)> {
        self.0.iter().map(|(name, value)| (name.as_str(), value))
    }
}

fn push_json_string(output: &mut Vec<u8>, text: &str) {
    // This branch-free scan is auto-vectorized, unlike serde's escaping loop.
    let needs_escaping = text.bytes().fold(false, |has_special_byte, byte| {
        has_special_byte | (byte < 0x20) | (byte == b'"') | (byte == b'\\')
    });
    if needs_escaping {
        serde_json::to_writer(output, text).expect("writing to a Vec cannot fail");
    } else {
        output.push(b'"');
        output.extend_from_slice(text.as_bytes());
        output.push(b'"');
    }
}

impl<'de> Deserialize<'de> for Row {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(RowVisitor)
    }
}

struct RowVisitor;

impl<'de> Visitor<'de> for RowVisitor {
    type Value = Row;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("one JSON object per line")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Row, A::Error> {
        let mut row = Row::with_default_capacity();
        while let Some((name, raw_value)) = map.next_entry::<CompactString, &RawValue>()? {
            let json = raw_value.get();
            let value = match json.strip_prefix('"').and_then(|suffix| suffix.strip_suffix('"')) {
                Some(text) if !text.contains('\\') => FieldValue::Text(text.into()),
                Some(_) => FieldValue::Text(serde_json::from_str(json).map_err(A::Error::custom)?),
                None => FieldValue::Json(json.into()),
            };
            if row.0.len() == MAX_FIELDS {
                return Err(A::Error::custom(format!("more than {MAX_FIELDS} fields")));
            }
            row.0.push((name, value));
        }
        Ok(row)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn from_json_matches_deserialization() {
        let object = serde_json::json!({"mt": "a \"b\"", "hter": 0.5, "flags": ["x"], "job": null});
        let expected: Row = serde_json::from_str(&object.to_string()).unwrap();
        assert_eq!(Row::from_json(&object), expected);
    }

    #[test]
    fn to_json_preserves_field_order_and_number_text() {
        let json = r#"{"mt":"a\n\"b\"","id":12345678901234567890123,"da":1.50}"#;
        let row: Row = serde_json::from_str(json).unwrap();
        assert_eq!(row.to_json(), json.as_bytes());
    }
}
