//! The input of a prediction: everything that is known before post-editing.

use serde::{Deserialize, Serialize};

use crate::{Context, MessageSyntax, PluralForm};

/// A source text, its machine translation and its context.
///
/// It contains no post-edit and no label, so neither can leak into a prediction.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Segment {
    /// The segment's id within its job or document.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub id: Option<String>,
    /// The source text.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub source: String,
    /// The machine translation; `None` for a row that has only `features`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub mt: Option<String>,
    /// Whether the texts are already split into words by spaces.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub tokenized: bool,
    /// The placeholder grammar of the texts. If it is unknown, it is inferred from the source.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub syntax: Option<MessageSyntax>,
    /// Set if the MT is one form of a plural message.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub plural_form: Option<PluralForm>,
    /// Languages, job, domain, engine, translator and document.
    pub context: Context,
    /// The client that owns the text. A workspace serves one client.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub client: Option<String>,
    /// The MT system's log-probability for each of its output tokens.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub mt_logprobs: Vec<f64>,
    /// Custom numeric features by name. Features given as a list are named `1`, `2` and so on.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub features: Vec<(String, f64)>,
}

/// The workflow status of a segment. Only `Open` segments can be approved.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum SegmentStatus {
    /// MT that awaits review.
    #[default]
    Open,
    /// MT that awaits review, and whose file requires a human reviewer regardless of the estimate.
    Held,
    /// A translation memory match.
    TmMatch,
    /// A human translation.
    HumanTranslated,
    /// Already confirmed.
    Confirmed,
    /// Locked against editing.
    Locked,
}

impl SegmentStatus {
    /// Returns a short description for reports and messages.
    pub fn get_description(self) -> &'static str {
        match self {
            Self::Open => "open",
            Self::Held => "held for a person by its file",
            Self::TmMatch => "from a translation memory",
            Self::HumanTranslated => "not machine translation",
            Self::Confirmed => "confirmed",
            Self::Locked => "locked",
        }
    }
}
