//! Conversion between rows and the record types.

mod edits;
mod entry;
mod estimate;
mod feedback;
mod number;
mod segment;
mod time;

pub use edits::EditMeasurement;
pub use estimate::ESTIMATE_FIELDS;
pub(crate) use estimate::{INPUT_PREFIX, is_estimate_field};
pub use segment::MAX_FEATURES;
pub use time::parse_timestamp;

use std::fmt::Display;

use crate::{FieldError, FieldValue, Row};

/// The maximum number of field names in a [`FieldError::MissingField`].
const MAX_LISTED_FIELDS: usize = 20;

impl Row {
    /// Returns the value of the field `name`, unless it is blank.
    pub fn get_non_blank(&self, name: &str) -> Option<&FieldValue> {
        self.get(name).filter(|value| !value.is_blank())
    }

    /// Applies `parse` to the trimmed value of the field `name`; `None` if it is absent or blank.
    pub(crate) fn parse_field<T, E: Display>(
        &self,
        name: &str,
        parse: impl FnOnce(&str) -> Result<T, E>,
    ) -> Result<Option<T>, FieldError> {
        let result = self.get_non_blank(name).map(|value| parse(value.as_str().trim()));
        result.transpose().map_err(|cause| FieldError::from_invalid_value(name, cause))
    }

    /// Returns the text of the field `name`. A blank table cell is an empty text.
    fn get_text(&self, name: &str) -> Result<Option<&str>, FieldError> {
        match self.get(name) {
            Some(FieldValue::Json(json)) if json == "null" => Ok(None),
            Some(FieldValue::Json(json)) if json.starts_with(['[', '{']) => {
                Err(FieldError::NotText { field: name.into() })
            }
            value => Ok(value.map(FieldValue::as_str)),
        }
    }

    /// Returns a corpus row's source and optional target: the post-edit, or else the MT.
    pub fn get_sentence_pair(&self) -> Result<(&str, Option<&str>), FieldError> {
        let post_edit =
            self.get_text("post_edit")?.filter(|text| !text.is_empty() || self.get("mt").is_none());
        Ok((self.get_required_text("source")?, post_edit.or(self.get_text("mt")?)))
    }

    /// Returns the text of the field `name`, or an error if it is absent or null.
    pub fn get_required_text(&self, name: &str) -> Result<&str, FieldError> {
        match self.get_text(name)? {
            Some(text) => Ok(text),
            None if self.get(name).is_some() => Err(FieldError::NullText { field: name.into() }),
            None => {
                let field_names = self.iter().map(|(field_name, _)| field_name.into());
                let available_fields = field_names.take(MAX_LISTED_FIELDS).collect();
                Err(FieldError::MissingField { field: name.into(), available_fields })
            }
        }
    }
}
