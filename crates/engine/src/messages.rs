//! Wording that all front ends share.

use std::collections::{BTreeMap, BTreeSet};

use editcast_formats::SkippedCounts;
use editcast_record::{Context, ContextField, SkipReason};

/// The name of a missing language pair in [`format_unseen_pair_warning`].
pub const UNNAMED_LANGUAGE_PAIR: &str = "an unnamed language pair";

/// `count` and its noun, such as `1 row` or `2 rows`.
pub fn format_count(count: u64, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// Such as `3 left out (2 not machine translation, 1 without any text)`.
pub fn format_skip_counts(counts: &BTreeMap<SkipReason, u64>) -> String {
    let reasons = Vec::from_iter(counts.iter().map(|(reason, count)| format!("{count} {reason}")));
    match counts.values().sum::<u64>() {
        0 => "0 left out".into(),
        total_count => format!("{total_count} left out ({})", reasons.join(", ")),
    }
}

/// Describes the segments and sheets that a reader ignored, if there are any.
pub fn format_ignored_counts(counts: &SkippedCounts) -> Option<String> {
    let mut phrases = Vec::new();
    for (count, noun, description) in [
        (counts.no_target_count, "segment", "without a target"),
        (counts.untranslatable_count, "segment", "marked translate=\"no\""),
        (counts.no_source_count, "message", "without a source"),
        (counts.malformed_count, "message", "with a syntax error or a duplicate key"),
        (counts.sheet_count, "sheet", "without a header"),
    ] {
        if count > 0 {
            phrases.push(format!("{} {description}", format_count(count, noun)));
        }
    }
    (!phrases.is_empty()).then(|| format!("skipped {}", phrases.join(" and ")))
}

pub(crate) fn list_skip_messages(counts: &SkippedCounts) -> Vec<String> {
    let mut messages = Vec::from_iter(format_ignored_counts(counts));
    if !counts.counts_by_reason.is_empty() {
        messages.push(format_skip_counts(&counts.counts_by_reason));
    }
    messages
}

pub(crate) fn format_language_pair(context: &Context) -> String {
    context.get(ContextField::Langs).map_or(UNNAMED_LANGUAGE_PAIR.into(), Into::into)
}

/// The warning about `language_pairs` that no training data or post-edit covers, if there are any.
pub fn format_unseen_pair_warning(language_pairs: &BTreeSet<String>) -> Option<String> {
    let names = Vec::from_iter(language_pairs.iter().map(String::as_str)).join(", ");
    (!language_pairs.is_empty()).then(|| {
        format!(
            "Neither the model nor a workspace has seen {names}, so those predictions are rough."
        )
    })
}
