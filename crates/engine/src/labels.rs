//! The labels that an operation reads and predicts.

use editcast_formats::InputSchema;
use editcast_model::Model;
use editcast_record::{HTER, STANDARD_LABELS};

use crate::{InputError, Result};

/// The labels that the user requested: valid, in lower case and without duplicates.
#[derive(Clone, Debug, Default)]
pub struct LabelSelection(Vec<String>);

impl LabelSelection {
    /// Normalizes and validates `names`. The first is the primary label.
    pub fn new(names: &[String]) -> Result<Self> {
        let mut labels = Vec::new();
        for name in names {
            let name = name.trim().to_lowercase();
            let is_reserved =
                InputSchema::is_field(&name) && !STANDARD_LABELS.contains(&name.as_str());
            if name.is_empty() || is_reserved {
                return Err(InputError::InvalidLabelName { name }.into());
            }
            if !labels.contains(&name) {
                labels.push(name);
            }
        }
        Ok(Self(labels))
    }

    /// The requested labels.
    pub fn as_slice(&self) -> &[String] {
        &self.0
    }

    /// The label that is evaluated, and that `low` and `high` refer to: the first requested one, or
    /// else HTER if `model` predicts it, or else the model's first.
    pub fn get_primary_label<'a>(&'a self, model: &'a Model) -> &'a str {
        self.0
            .first()
            .map(String::as_str)
            .or_else(|| model.list_labels().find(|&label| label == HTER))
            .or_else(|| model.list_labels().next())
            .unwrap_or(HTER)
    }

    /// The columns to read as labels: the requested ones, then the others that `model` predicts.
    pub fn list_columns(&self, model: &Model) -> Vec<String> {
        let model_labels =
            model.list_labels().filter(|label| !self.0.iter().any(|name| name == label));
        self.0.iter().cloned().chain(model_labels.map(Into::into)).collect()
    }
}
