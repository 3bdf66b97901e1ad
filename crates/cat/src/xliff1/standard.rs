//! Standard XLIFF 1.2 metadata, as written by MateCat and most other tools.

use editcast_record::TranslationOrigin;
use editcast_text::{combine_keys, compute_key};
use quick_xml::escape::escape;

use super::{SegmentNodes, Xliff1Location, find_segment_markers};
use crate::{
    Annotation, CatEntry, CatReadOptions, ConfirmationState,
    document::editing::EditedEntry,
    entry::normalize_name,
    inline::InlineContent,
    note::SIGNATURE,
    origin::{TranslationCandidate, is_copied_from_other_source},
    splices::Splices,
    xml::XmlNode,
};

const CONFIRMED_STATES: [&str; 3] = ["translated", "signed-off", "final"];
const MT_QUALIFIERS: [&str; 2] = ["mt-suggestion", "leveraged-mt"];

/// The start of the comment that confirms one segment of a unit, since `state` applies to all of them.
const MARKER_PREFIX: &str = "<!--segment-confirmed ";

/// Formats the marker of the segment `mid`. It has a hash of `target`, so it lapses if another tool
/// changes that.
fn format_marker(mid: Option<&str>, target: &str) -> String {
    let key = combine_keys(compute_key(mid.unwrap_or_default()), compute_key(target.trim()));
    format!("{MARKER_PREFIX}{key:016x}-->")
}

fn read_unit_state(unit: XmlNode) -> ConfirmationState {
    let state = unit.find_child("target").and_then(|target| target.get_attribute("state"));
    match unit.get_attribute("approved").as_deref() {
        Some("yes") => ConfirmationState::Confirmed("approved".into()),
        Some(_) if state.is_none() => ConfirmationState::Draft,
        _ => ConfirmationState::from_state_name(state.as_deref(), &CONFIRMED_STATES),
    }
}

fn is_unit_confirmed(unit: XmlNode) -> bool {
    matches!(read_unit_state(unit), ConfirmationState::Confirmed(_))
}

/// Returns the markers at the end of `unit`, with the offset where they start.
fn find_markers(unit: XmlNode<'_>) -> Option<(usize, &str)> {
    let last_element = unit.iter_children().filter(|node| !node.get_name().is_empty()).last()?;
    let start = last_element.get_outer_range().end;
    let text = unit.slice_raw(start..unit.get_inner_range().end);
    text.contains(MARKER_PREFIX).then_some((start, text))
}

pub(super) fn read_metadata(
    entry: &mut CatEntry,
    location: &Xliff1Location,
    options: &CatReadOptions,
) {
    let get_target_attribute = |name| location.unit.find_child("target")?.get_attribute(name);
    entry.state = read_unit_state(location.unit);
    if !location.is_only_segment
        && !entry.is_confirmed()
        && let Some((_, markers)) = find_markers(location.unit)
        && markers.contains(&format_marker(location.mid.as_deref(), &entry.target))
    {
        entry.state = ConfirmationState::Confirmed(CONFIRMED_STATES[0].into());
    }
    let qualifier = get_target_attribute("state-qualifier");
    entry.hold_reason = qualifier
        .as_ref()
        .filter(|qualifier_name| qualifier_name.starts_with("rejected"))
        .map(|_| "rejected");
    entry.origin = match qualifier.as_deref() {
        _ if options.is_declared_mt(&[qualifier.as_deref()]) => Some(TranslationOrigin::Mt),
        Some(qualifier_name) if MT_QUALIFIERS.contains(&qualifier_name) => {
            Some(TranslationOrigin::Mt)
        }
        Some(qualifier_name)
            if qualifier_name.ends_with("-match")
                || qualifier_name.starts_with("leveraged-")
                || qualifier_name == "tm-suggestion" =>
        {
            Some(TranslationOrigin::Tm)
        }
        _ => None,
    };
    let stated_origin = entry.origin;
    read_original_mt(entry, location, options);
    let alternatives =
        location.unit.find_children("alt-trans").filter_map(TranslationCandidate::read);
    if stated_origin.is_none()
        && location.is_only_segment
        && is_copied_from_other_source(entry, &Vec::from_iter(alternatives))
    {
        entry.origin = Some(TranslationOrigin::Tm);
    }
    if stated_origin == Some(TranslationOrigin::Tm) {
        match qualifier.as_deref() {
            Some("exact-match") => entry.add_match(100.0),
            Some("id-match") => entry.add_match(CatEntry::CONTEXT_MATCH_PERCENT),
            _ => {}
        }
    }
    for alternative in location.unit.find_children("alt-trans") {
        if is_for_segment(alternative, location)
            && !alternative.has_attribute_value("origin", SIGNATURE)
            && !is_mt_alternative(alternative, options)
        {
            entry.add_match_attribute(alternative.get_attribute("match-quality"));
        }
    }
}

fn is_mt_alternative(alternative: XmlNode, options: &CatReadOptions) -> bool {
    let names =
        ["origin", "tool-id", "matchType", "extype"].map(|name| alternative.get_attribute(name));
    options.is_likely_mt(&names)
        || alternative.find_child("target").is_some_and(|target| {
            MT_QUALIFIERS.iter().any(|name| target.has_attribute_value("state-qualifier", name))
        })
}

/// Whether the whole of `alternative` is for the segment at `location`.
fn is_for_segment(alternative: XmlNode, location: &Xliff1Location) -> bool {
    normalize_name(alternative.get_attribute("mid"))
        .map_or(location.is_only_segment, |mid| Some(mid) == location.mid)
}

/// Sets `original_mt` from the first `alt-trans` that is MT of the entry's source.
pub(super) fn read_original_mt(
    entry: &mut CatEntry,
    location: &Xliff1Location,
    options: &CatReadOptions,
) {
    for alternative in location
        .unit
        .find_children("alt-trans")
        .filter(|node| !node.has_attribute_value("origin", SIGNATURE))
    {
        let is_previous_version = alternative
            .has_attribute_value("alttranstype", "previous-version")
            || alternative.has_attribute_value("origin", "Ocelot");
        let is_mt = is_mt_alternative(alternative, options)
            || is_previous_version && entry.origin == Some(TranslationOrigin::Mt);
        if is_mt
            && let Some(mt) = InlineContent::extract_text(find_segment_target(
                alternative,
                location,
                &entry.source,
            ))
        {
            entry.original_mt = Some(mt);
            entry.origin.get_or_insert(TranslationOrigin::Mt);
            let mut engine = normalize_name(alternative.get_attribute("engine"));
            if engine.is_none() && !is_previous_version {
                engine = normalize_name(alternative.get_attribute("origin"));
            }
            entry.context.engine = entry.context.engine.take().or(engine);
            return;
        }
    }
}

/// Finds the part of `alternative` that translates the segment at `location`.
fn find_segment_target<'a>(
    alternative: XmlNode<'a>,
    location: &Xliff1Location,
    source: &str,
) -> Option<XmlNode<'a>> {
    let target = alternative.find_child("target");
    let segment_marker =
        find_segment_markers(target).find(|(mid, _)| Some(mid) == location.mid.as_ref());
    let has_same_source = || {
        InlineContent::extract_text(alternative.find_child("source"))
            .is_none_or(|alternative_source| alternative_source.trim() == source.trim())
    };
    match segment_marker {
        Some((_, marker)) => Some(marker),
        None if is_for_segment(alternative, location) && has_same_source() => target,
        None => None,
    }
}

/// Writes the match value in a new `alt-trans`, the only standard element that can have one.
pub(super) fn write_match_value(
    location: &Xliff1Location,
    annotation: &Annotation,
    splices: &mut Splices,
) {
    let Some((match_value, unit_target)) =
        annotation.match_value.zip(location.unit.find_child("target"))
    else {
        return;
    };
    let prefix = unit_target.get_prefix();
    let text = location.target.slice_raw(location.target.get_inner_range());
    let mid =
        location.mid.as_ref().map_or(String::new(), |mid| format!(" mid=\"{}\"", escape(mid)));
    splices.insert(
        unit_target.get_outer_range().end,
        format!(
            "<{prefix}alt-trans origin=\"{SIGNATURE}\" match-quality=\"{match_value}\"{mid}><{prefix}target>{text}</{prefix}target></{prefix}alt-trans>"
        ),
    );
}

/// Confirms or locks the unit if it is wholly covered by annotations that request it, since both
/// apply to whole units. Otherwise each edited segment gets a marker.
pub(super) fn write_state(
    annotations: &[(Xliff1Location, Annotation)],
    covers_unit: bool,
    splices: &mut Splices,
) {
    let Some(unit) = annotations.first().map(|(location, _)| location.unit) else { return };
    if covers_unit && annotations.iter().all(|(_, annotation)| annotation.should_confirm) {
        if let Some(target) = unit.find_child("target") {
            splices.set_attribute(target, "", "state", CONFIRMED_STATES[0]);
        }
    } else if !is_unit_confirmed(unit) {
        for (location, annotation) in annotations {
            if let Some(text) = &annotation.edited_target {
                let marker = format_marker(location.mid.as_deref(), text);
                splices.insert(unit.get_end_tag_range().start, marker);
            }
        }
    }
    if covers_unit && annotations.iter().all(|(_, annotation)| annotation.should_lock) {
        splices.set_attribute(unit, "", "translate", "no");
    }
}

/// Returns the new `state` of the target of `unit`, whose entries are `edits`, if it changes.
pub(super) fn find_new_state(unit: XmlNode, edits: &[EditedEntry]) -> Option<&'static str> {
    match (is_unit_confirmed(unit), edits.iter().all(EditedEntry::is_confirmed)) {
        (false, true) => Some(CONFIRMED_STATES[0]),
        (true, false) => Some("needs-review-translation"),
        _ => None,
    }
}

/// Replaces the markers of `unit`, whose entries are `edits`. A confirmed unit needs none.
pub(super) fn write_markers(
    unit: XmlNode,
    segments: &[SegmentNodes],
    edits: &[EditedEntry],
    splices: &mut Splices,
) {
    if let Some((start, text)) = find_markers(unit) {
        for (offset, _) in text.match_indices(MARKER_PREFIX) {
            let length = text[offset..].find("-->").map_or(0, |index| index + "-->".len());
            splices.remove(start + offset..start + offset + length);
        }
    }
    if edits.iter().all(EditedEntry::is_confirmed) {
        return;
    }
    for edit in edits.iter().filter(|edit| edit.is_confirmed()) {
        let mid = segments[edit.entry.index_in_unit].mid.as_deref();
        let marker = format_marker(mid, edit.get_new_target().unwrap_or(&edit.entry.target));
        splices.insert(unit.get_end_tag_range().start, marker);
    }
    if unit.has_attribute_value("approved", "yes") {
        splices.set_attribute(unit, "", "approved", "no");
    }
}
