//! The output fields that an estimate adds to its row.

use compact_str::CompactString;
use editcast_cat::UNSCORED_PREFIX;
use editcast_record::{Decision, Estimate, IntervalPrediction};

use crate::{FieldValue, Row};

/// The names of an estimate's fields, except those derived from a label name.
pub const ESTIMATE_FIELDS: [&str; 15] = [
    "low",
    "high",
    "quality",
    "p_clean",
    "p_critical",
    "flags",
    "findings",
    "decision",
    "audit",
    "why_not",
    "explanation",
    "words",
    "receipt",
    "unseen_langs",
    "error",
];

/// The prefix for an input field whose name collides with an estimate field.
pub(crate) const INPUT_PREFIX: &str = "input_";

impl Row {
    /// Whether `error` was set by [`Row::set_error`], and is not an input field.
    pub(crate) fn has_scoring_error(&self) -> bool {
        self.get("error").is_some_and(|error| error.as_str().starts_with(UNSCORED_PREFIX))
    }

    /// Returns the input field `name`, also if scoring has renamed it to add a field of that name.
    pub(crate) fn get_input_field(&self, name: &str) -> Option<&FieldValue> {
        if ESTIMATE_FIELDS.contains(&name)
            && let Some(value) = self.get(&format!("{INPUT_PREFIX}{name}"))
        {
            return Some(value);
        }
        self.get(name)
    }

    /// Removes a previous scoring error, and renames input fields that an estimate would overwrite.
    fn reserve_estimate_fields(&mut self) {
        let has_scoring_error = self.has_scoring_error();
        let is_scored = has_scoring_error
            || self.iter().any(|(name, _)| name.starts_with("predicted_") || name == "receipt");
        if has_scoring_error || is_scored && self.get_non_blank("error").is_none() {
            self.retain(|name| name != "error");
        }
        for index in 0..self.0.len() {
            let mut name = CompactString::new(self.get_name(index));
            if name == "error" || !is_scored && ESTIMATE_FIELDS.contains(&name.as_str()) {
                while self.get(&name).is_some() {
                    name.insert_str(0, INPUT_PREFIX);
                }
                self.set_name(index, name);
            }
        }
    }

    /// Sets `error` to `cause`, and removes any estimate.
    pub fn set_error(&mut self, cause: &str) {
        self.reserve_estimate_fields();
        self.remove_estimate_fields();
        self.set("error", FieldValue::Text(format!("{UNSCORED_PREFIX}{cause}")));
    }

    /// Sets the fields of `estimate`. `low` and `high` are the interval of `label`, or of the first
    /// prediction if `label` has none.
    pub fn set_estimate(&mut self, estimate: &Estimate, label: &str) {
        self.reserve_estimate_fields();
        let primary_prediction = estimate.get_prediction_or_first(label);
        let other_predictions = estimate
            .predictions
            .iter()
            .filter(|&&prediction| Some(prediction) != primary_prediction);
        for (index, (name, IntervalPrediction { value, low, high })) in
            primary_prediction.iter().chain(other_predictions).enumerate()
        {
            self.set(&format!("predicted_{name}"), FieldValue::from_serializable(value));
            for (bound_name, value) in [("low", low), ("high", high)] {
                let field_name =
                    if index == 0 { bound_name.into() } else { format!("{name}_{bound_name}") };
                self.set(&field_name, FieldValue::from_serializable(value));
            }
        }
        let was_approval_requested = estimate.rejection_reason.is_some()
            || estimate.get_decision() == Some(Decision::Approve);
        let mut set_optional_field = |name, value: Option<FieldValue>| match value {
            Some(value) => self.set(name, value),
            // Removes a stale value from a previous run.
            None if name == "why_not" || name == "audit" => {
                self.retain(|field_name| field_name != name)
            }
            None => {}
        };
        set_optional_field("quality", estimate.quality.as_ref().map(FieldValue::from_serializable));
        set_optional_field("p_clean", estimate.p_clean.as_ref().map(FieldValue::from_serializable));
        set_optional_field(
            "p_critical",
            estimate.p_critical.as_ref().map(FieldValue::from_serializable),
        );
        set_optional_field("flags", Some(FieldValue::from_serializable(&estimate.flags)));
        set_optional_field(
            "findings",
            Some(FieldValue::from_serializable(&estimate.list_finding_records())),
        );
        set_optional_field(
            "decision",
            estimate.get_decision().map(|decision| FieldValue::Text(decision.to_string())),
        );
        set_optional_field(
            "audit",
            was_approval_requested.then(|| FieldValue::from_serializable(&estimate.is_audit())),
        );
        set_optional_field("why_not", estimate.rejection_reason.clone().map(FieldValue::Text));
        set_optional_field("explanation", estimate.explanation.clone().map(FieldValue::Text));
        set_optional_field("words", Some(FieldValue::from_serializable(&estimate.words)));
        set_optional_field(
            "receipt",
            estimate.receipt.map(|receipt| FieldValue::Text(receipt.into())),
        );
        if estimate.is_unseen_language_pair || self.get("unseen_langs").is_some() {
            self.set(
                "unseen_langs",
                FieldValue::from_serializable(&estimate.is_unseen_language_pair),
            );
        }
    }

    fn list_predicted_labels(&self) -> Vec<String> {
        self.iter().filter_map(|(name, _)| Some(name.strip_prefix("predicted_")?.into())).collect()
    }

    fn remove_estimate_fields(&mut self) {
        let labels = self.list_predicted_labels();
        self.retain(|name| !is_estimate_field(name, &labels));
    }

    /// Removes the fields added by [`Row::set_estimate`] or [`Row::set_error`], and restores the
    /// names of renamed input fields.
    pub fn strip_estimate(&mut self) {
        if self.list_predicted_labels().is_empty() && !self.has_scoring_error() {
            return;
        }
        self.reserve_estimate_fields();
        self.remove_estimate_fields();
        for (name, _) in &mut self.0 {
            *name = name
                .strip_prefix(INPUT_PREFIX)
                .filter(|original_name| ESTIMATE_FIELDS.contains(original_name))
                .unwrap_or(name)
                .into();
        }
    }
}

/// Whether an estimate with predictions of `labels` may have a field called `name`.
pub(crate) fn is_estimate_field(name: &str, labels: &[String]) -> bool {
    let label = name
        .strip_prefix("predicted_")
        .or(name.strip_suffix("_low"))
        .or(name.strip_suffix("_high"));
    ESTIMATE_FIELDS.contains(&name)
        || labels.iter().any(|predicted_label| Some(predicted_label.as_str()) == label)
}
