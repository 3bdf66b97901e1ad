//! Phrase's MXLIFF. A unit states its origin, and stores the best MT and TM match as alternatives.

use editcast_record::TranslationOrigin;
use jiff::Timestamp;

use crate::{
    Annotation, CatEntry, CatReadOptions, ConfirmationState,
    entry::normalize_name,
    inline::InlineContent,
    splices::Splices,
    xml::{XmlChunk, XmlNode},
};

/// The number of the workflow step that the file was exported for.
pub(super) fn get_workflow_level(chunk: &XmlChunk, prefix: &str) -> u32 {
    chunk.scope.get(&format!("{prefix}level")).and_then(|level| level.parse().ok()).unwrap_or(1)
}

pub(super) fn read_metadata(
    entry: &mut CatEntry,
    unit: XmlNode,
    workflow_level: u32,
    options: &CatReadOptions,
) {
    // The number of the workflow step in which the segment was confirmed.
    let confirmed_level = unit.get_attribute("confirmed");
    let is_from_previous_level = confirmed_level
        .as_ref()
        .and_then(|level| level.parse().ok())
        .is_some_and(|level| (1..workflow_level).contains(&level));
    entry.state = match confirmed_level.as_deref() {
        None => ConfirmationState::Unspecified,
        Some("0" | "false") => ConfirmationState::Draft,
        Some(_) if is_from_previous_level => ConfirmationState::Draft,
        Some(level) => ConfirmationState::Confirmed(level.into()),
    };
    if unit.has_attribute_value("level-edited", "true") && !entry.is_confirmed() {
        entry.hold_reason = Some("being edited");
    } else if is_from_previous_level {
        entry.hold_reason = Some("awaiting review");
    }
    entry.is_locked = unit.has_attribute_value("locked", "true");
    entry.context.translator = normalize_name(unit.get_attribute("modified-by"));
    entry.changed_at = unit
        .get_attribute("modified-at")
        .and_then(|timestamp| Timestamp::from_millisecond(timestamp.parse().ok()?).ok());
    let milliseconds = unit
        .find_descendants("editing-time")
        .find_map(|node| node.collect_text().trim().parse::<u32>().ok());
    entry.editing_seconds = milliseconds
        .filter(|&milliseconds| milliseconds > 0)
        .map(|milliseconds| f64::from(milliseconds) / 1e3);

    let origin_name = unit.get_attribute("trans-origin");
    let (origin, alternative_origin) = match origin_name.as_deref() {
        Some("mt") => (Some(TranslationOrigin::Mt), "machine-trans"),
        Some("tm") => (Some(TranslationOrigin::Tm), "memsource-tm"),
        Some("nt") => (Some(TranslationOrigin::Tm), "non-translatable"),
        Some(_) => (Some(TranslationOrigin::Human), "machine-trans"),
        None => (None, "machine-trans"),
    };
    let is_declared_mt = options.is_declared_mt(&[
        origin_name.as_deref(),
        (origin == Some(TranslationOrigin::Tm)).then_some(alternative_origin),
    ]);
    entry.origin = if is_declared_mt { Some(TranslationOrigin::Mt) } else { origin };
    let find_alternative = |origin_name| {
        unit.find_children("alt-trans").find(|node| node.has_attribute_value("origin", origin_name))
    };
    // The score of MT is a quality estimate. Both scores are fractions.
    let match_score = match entry.origin {
        Some(TranslationOrigin::Tm) => unit.get_attribute("score"),
        _ if options.is_declared_mt(&[Some("tm"), Some("memsource-tm")]) => None,
        _ => find_alternative("memsource-tm").and_then(|node| node.get_attribute("match-quality")),
    };
    entry.add_match(100.0 * match_score.and_then(|score| score.parse().ok()).unwrap_or(0.0));
    let alternative = find_alternative(alternative_origin);
    if entry.origin.is_none_or(|origin| origin == TranslationOrigin::Mt)
        && let Some(alternative) = alternative
    {
        entry.original_mt = InlineContent::extract_text(alternative.find_child("target"));
        entry.context.engine = normalize_name(alternative.get_attribute("mt-id"));
    }
}

pub(super) fn write_annotation(
    chunk: &XmlChunk,
    unit: XmlNode,
    prefix: &str,
    annotation: &Annotation,
    splices: &mut Splices,
) {
    if let Some(match_value) = annotation.match_value {
        for name in ["score", "gross-score"] {
            splices.set_attribute(unit, prefix, name, &format!("0.{match_value:02}"));
        }
    }
    if annotation.should_confirm {
        let level = get_workflow_level(chunk, prefix);
        splices.set_attribute(unit, prefix, "confirmed", &level.to_string());
    }
    if annotation.should_lock {
        splices.set_attribute(unit, prefix, "locked", "true");
    }
}
