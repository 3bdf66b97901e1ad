//! memoQ's MQXLIFF. Segment metadata is in the unit's attributes, inserted match and version
//! history.

use editcast_record::TranslationOrigin;

use crate::{
    Annotation, CatEntry, CatReadOptions, ConfirmationState, entry::normalize_name,
    inline::InlineContent, splices::Splices, xml::XmlNode,
};

/// The status that editcast writes to confirm a segment.
const INITIAL_CONFIRMED_STATE: &str = "ManuallyConfirmed";
const CONFIRMED_STATES: [&str; 3] = [INITIAL_CONFIRMED_STATE, "Reviewer1Confirmed", "Proofread"];

/// Detects the translation origin of one `version` of a unit.
fn detect_origin(version: XmlNode, options: &CatReadOptions) -> Option<TranslationOrigin> {
    let inserted_match = version.find_child("insertedmatch");
    let status = version.get_attribute("status");
    let names = [inserted_match.and_then(|node| node.get_attribute("source")), status];
    let has_match_rate = version.get_attribute("percent").is_some_and(|rate| rate != "0");
    match inserted_match {
        // The target is assembled from the translations of other sources.
        _ if version.has_attribute_value("status", "AssembledFromFragments") => {
            Some(TranslationOrigin::Tm)
        }
        _ if options.is_declared_mt(&names)
            || version.has_attribute_value("status", "MachineTranslated") =>
        {
            Some(TranslationOrigin::Mt)
        }
        Some(inserted_match) if inserted_match.has_attribute_value("matchtype", "1") => {
            Some(TranslationOrigin::Mt)
        }
        Some(_) => Some(TranslationOrigin::Tm),
        None => has_match_rate.then_some(TranslationOrigin::Tm),
    }
}

pub(super) fn read_metadata(entry: &mut CatEntry, unit: XmlNode, options: &CatReadOptions) {
    entry.state = ConfirmationState::from_state_name(
        unit.get_attribute("status").as_deref(),
        &CONFIRMED_STATES,
    );
    let is_in_progress = unit.has_attribute_value("status", "PartiallyEdited")
        || unit.has_attribute_value("status", "Edited");
    entry.hold_reason = unit
        .has_attribute_value("status", "Rejected")
        .then_some("rejected")
        .or(is_in_progress.then_some("being edited"));
    entry.is_locked =
        unit.has_attribute_value("locked", "locked") || unit.has_attribute_value("locked", "true");
    entry.context.translator = normalize_name(unit.get_attribute("translatorcommitusername"))
        .or(normalize_name(unit.get_attribute("lastchanginguser")));
    entry.changed_at =
        unit.get_attribute("lastchangedtimestamp").and_then(|time| time.parse().ok());
    entry.changed_at.take_if(|time| time.as_second() <= 0);
    let commits =
        unit.find_children("commitinfos").flat_map(|list| list.find_children("commitinfo"));
    let milliseconds: f64 = commits
        .filter_map(|commit| commit.get_attribute("editingtime")?.parse::<u32>().ok())
        .map(f64::from)
        .sum();
    entry.editing_seconds = (milliseconds > 0.0).then_some(milliseconds / 1e3);

    let mut history = Vec::from_iter(unit.find_descendants("historical-unit"));
    history.sort_by_key(|version| {
        version.get_attribute("minorversionstart").and_then(|number| number.parse::<u32>().ok())
    });
    let first_version = history.into_iter().find_map(|version| {
        Some((version, InlineContent::extract_text(version.find_child("target"))?))
    });
    entry.origin = detect_origin(unit, options)
        .or(first_version.as_ref().and_then(|(version, _)| detect_origin(*version, options)));
    if entry.origin != Some(TranslationOrigin::Mt) {
        let inserted_rate =
            unit.find_child("insertedmatch").and_then(|node| node.get_attribute("matchrate"));
        entry.add_match_attribute(unit.get_attribute("percent").or(inserted_rate));
        return;
    }
    // A version that a person has already edited is not the original MT.
    let is_unedited_mt = |version: &XmlNode| {
        ["MachineTranslated", "PreTranslated"]
            .iter()
            .any(|status| version.has_attribute_value("status", status))
            && detect_origin(*version, options) != Some(TranslationOrigin::Tm)
            || options.is_declared_mt(&[version.get_attribute("status")])
    };
    let first_version = first_version.filter(|(version, _)| {
        is_unedited_mt(version)
            && InlineContent::extract_text(version.find_child("source"))
                .is_none_or(|source| source == entry.source)
    });
    let inserted_match = unit
        .find_child("insertedmatch")
        .or(first_version.as_ref().and_then(|(version, _)| version.find_child("insertedmatch")));
    let match_target = inserted_match
        .and_then(|node| InlineContent::extract_text(node.find_descendants("target").next()));
    entry.original_mt = match_target.or(first_version.map(|(_, text)| text));
    let engine = inserted_match.and_then(|node| node.get_attribute("source"));
    entry.context.engine =
        normalize_name(engine.as_deref().map(|engine_name| engine_name.trim_start_matches("MT /")));
}

pub(super) fn write_annotation(
    unit: XmlNode,
    prefix: &str,
    annotation: &Annotation,
    splices: &mut Splices,
) {
    if let Some(match_value) = annotation.match_value {
        splices.set_attribute(unit, prefix, "percent", &match_value.to_string());
    }
    if annotation.should_confirm {
        splices.set_attribute(unit, prefix, "status", INITIAL_CONFIRMED_STATE);
    }
    if annotation.should_lock {
        splices.set_attribute(unit, prefix, "locked", "locked");
    }
}
