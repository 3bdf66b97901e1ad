//! Post-edits and labels, from which a workspace learns.

use std::{collections::BTreeMap, fmt};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::{PredictionToken, Segment};

/// The origin of the translation that a translator started from.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum TranslationOrigin {
    /// Machine translation, the only origin that is learned from.
    #[default]
    Mt,
    /// A translation memory match.
    Tm,
    /// A human translation.
    Human,
}

/// The reason why a row is not learned from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum SkipReason {
    /// Its `origin` is `tm` or `human`.
    NotMt,
    /// It has neither a post-edit nor a label.
    NoLabel,
    /// Its source and MT are both empty, as in a spreadsheet's row of totals.
    NoText,
    /// The same segment has a later confirmation time, or a later row in the input.
    Outdated,
    /// No person is known to have confirmed it.
    Unconfirmed,
    /// editcast approved it, and it was not edited.
    Approved,
    /// No input file contains its original MT.
    NoMt,
    /// The pre-translated version of the job has no segment with its source.
    Resegmented,
    /// One of its texts exceeds a size limit.
    OverLimit,
}

impl SkipReason {
    /// Every reason, with its name in records and its description.
    pub const ALL: [(Self, &str, &str); 9] = [
        (Self::NotMt, "not_mt", "not machine translation"),
        (Self::NoLabel, "no_label", "without a post-edit or label"),
        (Self::NoText, "no_text", "without any text"),
        (Self::Outdated, "outdated", "outdated by a later confirmation"),
        (Self::Unconfirmed, "unconfirmed", "not confirmed by a person"),
        (Self::Approved, "approved", "approved by editcast and not edited"),
        (Self::NoMt, "no_mt", "without the MT that they began as"),
        (
            Self::Resegmented,
            "split_or_merged",
            "split or merged since the MT, or without one clear MT there",
        ),
        (Self::OverLimit, "over_limit", "over a size limit"),
    ];
}

impl fmt::Display for SkipReason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (_, _, description) = Self::ALL[*self as usize];
        f.write_str(description)
    }
}

/// A segment with its post-edit, its labels, or both.
///
/// A workspace stores this as JSON, so its serialized names are part of the workspace format.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Feedback {
    /// The segment that was edited.
    pub segment: Segment,
    /// The translation as the translator confirmed it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub post_edit: Option<String>,
    /// Numeric labels by name.
    pub labels: BTreeMap<String, f64>,
    /// The origin of the initial translation. Not stored, since a workspace contains only MT.
    #[serde(skip)]
    pub origin: TranslationOrigin,
    /// Whether `post_edit` is an independent reference translation. Such rows are not used for
    /// approval.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_reference: bool,
    /// When the translator confirmed it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub confirmed_at: Option<Timestamp>,
    /// The prediction that was issued for the segment, if the input includes it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub receipt: Option<PredictionToken>,
    /// The 1-based occurrence number among identical segments without `id`. Counted from the input
    /// if absent.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub mt_occurrence: Option<u32>,
    /// Whether this supersedes the segment's post-edit by any translator, as a later version of a
    /// CAT file does.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_revision: bool,
    /// Whether the input reports only edited segments. Such rows have a selection bias, and must
    /// not affect the mean of any label.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub edited_only: bool,
    /// Set by the workspace when it first stores the segment.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub arrival: Option<Arrival>,
}

/// Identifies the file or request that brought a segment into a workspace.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
pub struct Arrival {
    /// When the command or request began, in Unix microseconds.
    pub microsecond: i64,
    /// The index of the file among the command's inputs.
    pub file_index: u32,
}

impl Arrival {
    /// Returns the arrival of the first file of a command that starts now.
    pub fn now() -> Self {
        Self { microsecond: Timestamp::now().as_microsecond(), file_index: 0 }
    }
}

impl Feedback {
    /// Whether this log entry retracts the feedback that it supersedes, which an empty `labels`
    /// denotes.
    pub fn is_retraction(&self) -> bool {
        self.labels.is_empty()
    }
}
