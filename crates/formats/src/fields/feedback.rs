//! The feedback fields of a row: post-edit, labels and status.

use editcast_record::{
    Feedback, LabelKind, LabelSpec, PredictionToken, STANDARD_LABELS, SegmentStatus,
    TranslationOrigin,
};

use super::{number, parse_timestamp};
use crate::{FieldError, FieldValue, InputSchema, Row};

/// The case-insensitive values of a boolean field that mean `true`.
const TRUE_LITERALS: [&str; 4] = ["true", "yes", "1", "x"];

impl Row {
    /// Returns the segment's workflow status. An unrecognized `origin` counts as human translation.
    pub fn get_status(&self) -> SegmentStatus {
        match self.parse_field("origin", parse_origin) {
            _ if self.get_boolean("locked") => SegmentStatus::Locked,
            _ if self.get_boolean("confirmed") => SegmentStatus::Confirmed,
            Ok(Some(TranslationOrigin::Tm)) => SegmentStatus::TmMatch,
            Ok(Some(TranslationOrigin::Human)) | Err(_) => SegmentStatus::HumanTranslated,
            _ if self.get_non_blank("hold").is_some() => SegmentStatus::Held,
            _ => SegmentStatus::Open,
        }
    }

    /// Returns the `receipt` from a previous scoring run, if it is present and valid.
    pub fn get_receipt(&self) -> Option<PredictionToken> {
        self.get("receipt")?.as_str().parse().ok()
    }

    /// Whether any field called `name`, ignoring case, has one of the [`TRUE_LITERALS`].
    pub(super) fn get_boolean(&self, name: &str) -> bool {
        let is_true =
            |text: &str| TRUE_LITERALS.iter().any(|literal| text.eq_ignore_ascii_case(literal));
        self.iter().any(|(field_name, value)| {
            field_name.eq_ignore_ascii_case(name) && is_true(value.as_str().trim())
        })
    }

    /// Parses the row's segment, with its post-edit and labels if present.
    pub fn to_feedback(&self, schema: &InputSchema) -> Result<Feedback, FieldError> {
        let row_label_names =
            self.parse_field("label_names", |json| serde_json::from_str::<Vec<String>>(json))?;
        let custom_label_names = schema.labels.iter().chain(row_label_names.iter().flatten());
        let mut feedback = Feedback {
            segment: self.to_segment(schema)?,
            post_edit: match self.get("post_edit") {
                // A blank table cell means that the segment has not been post-edited yet.
                Some(cell @ FieldValue::Cell { .. }) if cell.is_blank() => None,
                _ => self.get_text("post_edit")?.map(Into::into),
            },
            origin: self.parse_field("origin", parse_origin)?.unwrap_or_default(),
            confirmed_at: self.parse_field("confirmed_at", parse_timestamp)?,
            receipt: self.parse_field("receipt", str::parse)?,
            is_revision: self.get_boolean("is_revision"),
            edited_only: self.get_boolean("edited_only"),
            is_reference: self.get_boolean("is_reference"),
            mt_occurrence: self.parse_field("mt_occurrence", str::parse)?,
            ..Feedback::default()
        };
        for name in STANDARD_LABELS.into_iter().chain(custom_label_names.map(String::as_str)) {
            let label =
                self.get_input_field(name).map_or(Ok(None), |value| parse_label(name, value));
            let label = label.map_err(|cause| FieldError::from_invalid_value(name, cause))?;
            if let Some(label) = label {
                feedback.labels.insert(name.to_owned(), label);
            }
        }
        Ok(feedback)
    }

    /// The inverse of [`Row::to_feedback`], for any schema labels.
    pub fn from_feedback(feedback: &Feedback) -> Self {
        let mut row = Row::from_segment(&feedback.segment);
        for (name, text) in [
            ("post_edit", feedback.post_edit.clone()),
            ("confirmed_at", feedback.confirmed_at.map(|time| time.to_string())),
            ("receipt", feedback.receipt.map(String::from)),
        ] {
            if let Some(text) = text {
                row.set(name, FieldValue::Text(text));
            }
        }
        for (name, label) in &feedback.labels {
            row.set(name, FieldValue::from_serializable(label));
        }
        let names = feedback.labels.keys().filter(|name| !STANDARD_LABELS.contains(&name.as_str()));
        let names: Vec<&String> = names.collect();
        if !names.is_empty() {
            row.set("label_names", FieldValue::from_serializable(&names));
        }
        for (name, is_set) in [
            ("is_reference", feedback.is_reference),
            ("is_revision", feedback.is_revision),
            ("edited_only", feedback.edited_only),
        ] {
            if is_set {
                row.set(name, FieldValue::from_serializable(&true));
            }
        }
        if let Some(occurrence) = feedback.mt_occurrence {
            row.set("mt_occurrence", FieldValue::from_serializable(&occurrence));
        }
        row
    }
}

pub(super) fn parse_origin(text: &str) -> Result<TranslationOrigin, String> {
    match text.to_ascii_lowercase().as_str() {
        "mt" => Ok(TranslationOrigin::Mt),
        "tm" => Ok(TranslationOrigin::Tm),
        "human" => Ok(TranslationOrigin::Human),
        _ => Err(format!("{text:?} is invalid; expected mt, tm or human")),
    }
}

fn parse_label(name: &str, value: &FieldValue) -> Result<Option<f64>, String> {
    let Some(label) = number::parse_value(value)? else { return Ok(None) };
    let spec = LabelSpec::from_name(name);
    let range = spec.get_range();
    if range.contains(&label) {
        return Ok(Some(label));
    }
    let min = range.start();
    let max = range.end();
    Err(match spec.kind {
        LabelKind::Fraction => {
            format!(
                "{label} is not between {min} and {max}; divide percentages by 100, and cap at {max}"
            )
        }
        LabelKind::Duration => format!("{label} is below {min}"),
        LabelKind::Unbounded => format!("{label} is not finite"),
    })
}
