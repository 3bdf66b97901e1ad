//! The segment fields of a row, which are available before post-editing.

use std::convert::Infallible;

use compact_str::format_compact;
use editcast_record::{Context, Segment};
use serde::de::{
    DeserializeOwned,
    value::{Error, StrDeserializer},
};
use serde_json::json;

use super::number;
use crate::{FieldError, FieldValue, InputSchema, Row};

/// The maximum number of custom `features` in one row.
pub const MAX_FEATURES: usize = 1_000;

impl Row {
    /// Parses the row's segment, ignoring its post-edit and labels.
    pub fn to_segment(&self, schema: &InputSchema) -> Result<Segment, FieldError> {
        let features = self.parse_features()?;
        let has_text = features.is_empty()
            || self.get_non_blank("mt").or(self.get_non_blank("source")).is_some();
        let mt = has_text.then(|| self.get_required_text("mt")).transpose()?;
        Ok(Segment {
            id: self.get_trimmed_text("id")?.map(strip_zero_fraction),
            source: if has_text { self.get_required_text("source")?.into() } else { String::new() },
            mt: mt.map(Into::into),
            tokenized: self.is_tokenized(schema)?,
            syntax: self.parse_message_field("syntax"),
            plural_form: self.parse_message_field("plural_form"),
            context: self.to_context()?,
            // PostgreSQL cannot store NUL in a text column.
            client: self.parse_field("client", |name| {
                if name.contains('\0') { Err("has a NUL character") } else { Ok(name.to_owned()) }
            })?,
            mt_logprobs: self.parse_field("mt_logprobs", parse_logprobs)?.unwrap_or_default(),
            features,
        })
    }

    /// Parses the row's languages and other context fields.
    pub fn to_context(&self) -> Result<Context, FieldError> {
        Ok(Context {
            source_lang: self.parse_field("source_lang", str::parse)?,
            target_lang: self.parse_field("target_lang", str::parse)?,
            job: self.get_trimmed_text("job")?,
            domain: self.get_trimmed_text("domain")?,
            engine: self.get_trimmed_text("engine")?,
            translator: self.get_trimmed_text("translator")?,
            document: self.get_trimmed_text("document")?,
        })
    }

    fn get_trimmed_text(&self, name: &str) -> Result<Option<String>, FieldError> {
        self.parse_field(name, |text| Ok::<_, Infallible>(text.to_owned()))
    }

    /// Parses one of the [`crate::schema::MESSAGE_FIELDS`]. Any other value belongs to an unrelated
    /// column of the same name, and passes through.
    fn parse_message_field<T: DeserializeOwned>(&self, name: &str) -> Option<T> {
        T::deserialize(StrDeserializer::<Error>::new(self.get(name)?.as_str().trim())).ok()
    }

    /// Whether the row's text is pre-tokenized. Its `tokenized` field overrides the schema.
    pub fn is_tokenized(&self, schema: &InputSchema) -> Result<bool, FieldError> {
        let row_value = self.parse_field("tokenized", |text| text.to_ascii_lowercase().parse())?;
        Ok(row_value.unwrap_or(schema.tokenized))
    }

    fn parse_features(&self) -> Result<Vec<(String, f64)>, FieldError> {
        let mut features = self.parse_field("features", parse_named_numbers)?.unwrap_or_default();
        for (column, value) in self.iter() {
            if let Some((prefix, name)) = column.split_once('.')
                && prefix.eq_ignore_ascii_case("features")
            {
                let number = number::parse_value(value)
                    .map_err(|error| FieldError::from_invalid_value(column, error))?;
                features.extend(number.map(|number| (name.trim().to_owned(), number)));
            }
        }
        if features.len() > MAX_FEATURES {
            return Err(FieldError::TooManyFeatures {
                feature_count: features.len(),
                max_count: MAX_FEATURES,
            });
        }
        // Sorted, so that the key order in the input affects neither the row's identity nor its
        // prediction.
        features.sort_by(|(a, _), (b, _)| (a.len(), a).cmp(&(b.len(), b)));
        Ok(features)
    }

    /// Replaces the row's features with `custom_features` and `computed_features`; the latter take
    /// precedence on a name collision. Writes one column per feature if `as_columns`, otherwise one
    /// JSON object.
    pub fn set_features(
        &mut self,
        custom_features: &[(String, f64)],
        computed_features: &[(&str, f32)],
        as_columns: bool,
    ) {
        self.0.retain(|(name, _)| name != "features" && !name.starts_with("features."));
        let retained_features = custom_features.iter().filter(|(name, _)| {
            computed_features.iter().all(|(computed_name, _)| computed_name != name)
        });
        let custom_fields = retained_features
            .map(|(name, value)| (name.as_str(), FieldValue::from_serializable(value)));
        let feature_fields = custom_fields.chain(
            computed_features
                .iter()
                .map(|(name, value)| (*name, FieldValue::from_serializable(value))),
        );
        if as_columns {
            self.0.extend(
                feature_fields.map(|(name, value)| (format_compact!("features.{name}"), value)),
            );
        } else {
            let object = Row(feature_fields.map(|(name, value)| (name.into(), value)).collect());
            let json = object.to_json();
            self.set("features", FieldValue::Json(String::from_utf8_lossy(&json).into()));
        }
    }

    /// The inverse of [`Row::to_segment`].
    pub fn from_segment(segment: &Segment) -> Self {
        let Segment {
            id,
            source,
            mt,
            tokenized,
            syntax,
            plural_form,
            context,
            client,
            mt_logprobs,
            features,
        } = segment;
        let mut row = Row::with_default_capacity();
        for (name, text) in [
            ("id", id.as_deref()),
            ("source", mt.as_ref().map(|_| source.as_str())),
            ("mt", mt.as_deref()),
            ("source_lang", context.source_lang.as_ref().map(|language| language.as_str())),
            ("target_lang", context.target_lang.as_ref().map(|language| language.as_str())),
            ("client", client.as_deref()),
            ("job", context.job.as_deref()),
            ("domain", context.domain.as_deref()),
            ("engine", context.engine.as_deref()),
            ("translator", context.translator.as_deref()),
            ("document", context.document.as_deref()),
        ] {
            if let Some(text) = text {
                row.set(name, FieldValue::Text(text.into()));
            }
        }
        for (name, value) in [("syntax", json!(syntax)), ("plural_form", json!(plural_form))] {
            if let Some(text) = value.as_str() {
                row.set(name, FieldValue::Text(text.into()));
            }
        }
        if *tokenized {
            row.set("tokenized", FieldValue::from_serializable(&true));
        }
        if !mt_logprobs.is_empty() {
            row.set("mt_logprobs", FieldValue::from_serializable(mt_logprobs));
        }
        if !features.is_empty() {
            let object = features.iter().map(|(name, value)| (name.clone(), (*value).into()));
            row.set("features", FieldValue::from_serializable(&serde_json::Map::from_iter(object)));
        }
        row
    }
}

/// Spreadsheets and data frames convert the id 12 to 12.0, which must identify the same segment.
fn strip_zero_fraction(id: String) -> String {
    id.strip_suffix(".0")
        .filter(|integer_part| integer_part.parse::<u64>().is_ok())
        .map_or(id.clone(), Into::into)
}

/// Parses a JSON array, in which `null` is a missing value, or whitespace-separated numbers.
fn parse_number_list(text: &str) -> Result<Vec<Option<f64>>, String> {
    if text.starts_with('[') {
        let numbers: Vec<Option<f64>> =
            serde_json::from_str(text).map_err(|_| "expected an array of numbers")?;
        numbers.into_iter().map(|value| value.map(number::check_magnitude).transpose()).collect()
    } else {
        text.split_whitespace().map(|token| number::parse_text(token, false).map(Some)).collect()
    }
}

fn parse_named_numbers(text: &str) -> Result<Vec<(String, f64)>, String> {
    if !text.starts_with('{') {
        let numbered_values = parse_number_list(text)?.into_iter().zip(1..);
        return Ok(numbered_values
            .filter_map(|(value, feature_number): (_, u32)| {
                Some((feature_number.to_string(), value?))
            })
            .collect());
    }
    let object: Row = serde_json::from_str(text).map_err(|error| error.to_string())?;
    let mut numbers = Vec::new();
    for (name, value) in object.iter() {
        let number = number::parse_value(value).map_err(|cause| format!("{name}: {cause}"))?;
        numbers.extend(number.map(|number| (name.to_owned(), number)));
    }
    Ok(numbers)
}

fn parse_logprobs(text: &str) -> Result<Vec<f64>, String> {
    let numbers: Vec<f64> = parse_number_list(text)?.into_iter().flatten().collect();
    // Rounding in an MT system can give a token with probability 1 a slightly positive value.
    match numbers.iter().find(|&&logprob| logprob > 1e-3) {
        Some(invalid_logprob) => {
            Err(format!("{invalid_logprob} is not a log-probability; expected at most 0"))
        }
        None => Ok(numbers),
    }
}
