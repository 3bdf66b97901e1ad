//! Trados's SDLXLIFF. Each segment's metadata is in a definition, an `sdl:seg` at the end of the
//! unit.

use std::{collections::HashMap, iter};

use editcast_record::TranslationOrigin;
use jiff::{civil::DateTime, tz::TimeZone};
use quick_xml::escape::partial_escape;

use crate::{
    Annotation, CatEntry, CatReadOptions, ConfirmationState,
    entry::normalize_name,
    note::{SIGNATURE, sign_note, strip_signature},
    splices::Splices,
    xml::XmlNode,
};

/// The state that editcast writes to confirm a segment.
const INITIAL_CONFIRMED_STATE: &str = "Translated";
const CONFIRMED_STATES: [&str; 3] =
    [INITIAL_CONFIRMED_STATE, "ApprovedTranslation", "ApprovedSignOff"];
const MT_ORIGINS: [&str; 4] = ["mt", "nmt", "amt", "automatic-translation"];
const TM_ORIGINS: [&str; 4] = ["tm", "document-match", "auto-propagated", "auto-aligned"];

/// Returns the segment number that Trados displays for `mid`. The parts of a split segment are `7
/// a` and `7 b`.
pub(super) fn decode_segment_number(mid: &str) -> String {
    mid.replace("_x0020_", " ")
}

pub(super) fn collect_definitions(unit: XmlNode<'_>) -> HashMap<String, XmlNode<'_>> {
    let nodes = unit.find_children("seg-defs").flat_map(|list| list.find_children("seg"));
    nodes
        .filter_map(|definition| {
            Some((decode_segment_number(&definition.get_attribute("id")?), definition))
        })
        .collect()
}

fn find_value<'a>(definition: XmlNode<'a>, key: &str) -> Option<XmlNode<'a>> {
    definition.find_children("value").find(|value| value.has_attribute_value("key", key))
}

pub(super) fn read_metadata(entry: &mut CatEntry, definition: XmlNode, options: &CatReadOptions) {
    let get_value_text = |key| find_value(definition, key).map(XmlNode::collect_text);
    entry.id = definition.get_attribute("id").map(|id| decode_segment_number(&id));
    entry.state = ConfirmationState::from_state_name(
        Some(&definition.get_attribute("conf").unwrap_or_default()),
        &CONFIRMED_STATES,
    );
    let is_rejected =
        definition.get_attribute("conf").is_some_and(|state| state.starts_with("Rejected"));
    let is_in_progress =
        definition.has_attribute_value("origin", "interactive") && !entry.is_confirmed();
    entry.hold_reason =
        is_rejected.then_some("rejected").or(is_in_progress.then_some("being edited"));
    entry.is_locked = definition.has_attribute_value("locked", "true");
    entry.context.translator = normalize_name(get_value_text("last_modified_by"));
    entry.changed_at = get_value_text("modified_on").and_then(|time| {
        TimeZone::UTC.to_timestamp(DateTime::strptime("%m/%d/%Y %H:%M:%S", time).ok()?).ok()
    });
    entry.note = get_value_text(SIGNATURE)
        .and_then(|note| strip_signature(None, &note))
        .or(entry.note.take());

    // Editing sets the origin to `interactive`, and moves the previous origin into `prev-origin`.
    let mut history =
        iter::successors(Some(definition), |revision| revision.find_child("prev-origin"));
    let initial_revision =
        history.find(|revision| !revision.has_attribute_value("origin", "interactive"));
    let origin = initial_revision.and_then(|revision| revision.get_attribute("origin"));
    let system = initial_revision.and_then(|revision| revision.get_attribute("origin-system"));
    entry.origin = match origin.as_deref() {
        _ if options.is_declared_mt(&[origin.as_deref(), system.as_deref()]) => {
            Some(TranslationOrigin::Mt)
        }
        Some(origin_name) if MT_ORIGINS.contains(&origin_name) => Some(TranslationOrigin::Mt),
        Some(origin_name) if TM_ORIGINS.contains(&origin_name) => Some(TranslationOrigin::Tm),
        None if !definition.has_attribute_value("origin", "interactive") => None,
        _ => Some(TranslationOrigin::Human),
    };
    entry.is_repetition = origin.as_deref() == Some("auto-propagated");
    if let Some(revision) = initial_revision
        && entry.origin == Some(TranslationOrigin::Tm)
        && !entry.is_repetition
    {
        entry.add_match_attribute(revision.get_attribute("percent"));
        // `document-match` is a PerfectMatch.
        if revision.has_attribute_value("origin", "document-match")
            || entry.match_rate == Some(100)
                && revision.has_attribute_value("text-match", "SourceAndTarget")
        {
            entry.add_match(CatEntry::CONTEXT_MATCH_PERCENT);
        }
    }
    let is_mt = entry.origin == Some(TranslationOrigin::Mt);
    entry.context.engine = if is_mt { normalize_name(system) } else { None };
}

/// Applies `annotation`. The note is also stored as an `sdl:value`, which Trados preserves when
/// saving.
pub(super) fn write_annotation(
    definition: XmlNode,
    annotation: &Annotation,
    splices: &mut Splices,
) {
    let note = annotation.note.as_ref().map(|note| sign_note(None, note));
    match (note, find_value(definition, SIGNATURE)) {
        (Some(note), Some(old_value)) if !old_value.get_end_tag_range().is_empty() => {
            splices.replace(old_value.get_inner_range(), partial_escape(note))
        }
        // Single quotes signal to `strip_annotation` that the element was self-closing.
        (Some(note), _) if definition.get_end_tag_range().is_empty() => {
            let value = definition.format_element("value", &format!(" key='{SIGNATURE}'"), &note);
            let end = definition.get_start_tag_range().end;
            splices.replace(
                end - "/>".len()..end,
                format!(">{value}</{}seg>", definition.get_prefix()),
            );
        }
        (Some(note), _) => {
            let value = definition.format_element("value", &format!(" key=\"{SIGNATURE}\""), &note);
            splices.insert(definition.get_end_tag_range().start, value);
        }
        (None, _) => {}
    }
    if let Some(match_value) = annotation.match_value {
        splices.set_attribute(definition, "", "percent", &match_value.to_string());
    }
    if annotation.should_confirm {
        splices.set_attribute(definition, "", "conf", INITIAL_CONFIRMED_STATE);
    }
    if annotation.should_lock {
        splices.set_attribute(definition, "", "locked", "true");
    }
}

pub(super) fn strip_annotation(definition: XmlNode, splices: &mut Splices) {
    match find_value(definition, SIGNATURE) {
        Some(note_value)
            if note_value.get_outer_range() == definition.get_inner_range()
                && note_value.slice_raw(note_value.get_start_tag_range()).contains('\'') =>
        {
            splices.replace(
                definition.get_start_tag_range().end - ">".len()..definition.get_outer_range().end,
                "/>",
            );
        }
        Some(note_value) => splices.remove(note_value.get_outer_range()),
        None => {}
    }
}
