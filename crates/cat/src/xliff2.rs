//! Reads and annotates XLIFF 2.0 to 2.2, with the translation candidates and ITS modules.

mod editing;

use std::collections::{HashMap, HashSet};

use editcast_record::TranslationOrigin;

pub(crate) use self::editing::edit_unit;
use crate::{
    Annotation, CatEntry, CatErrorKind, CatReadOptions, ConfirmationState,
    annotation::{ITS_ANNOTATOR, ITS_NAMESPACE},
    entry::{ParsedSegment, format_segment_id, normalize_name, parse_document_name},
    inline::{EditSyntax, InlineContent, write_edit},
    language_cache::LanguageCache,
    note::{SIGNATURE, is_signed, sign_note, strip_signature},
    origin::{TranslationCandidate, is_copied_from_other_source},
    size_limit::{TOO_LONG_HOLD_REASON, is_xliff2_unit_too_long},
    splices::Splices,
    unit_metadata::LineCounter,
    xml::{XmlChunk, XmlNode},
};

/// The state that editcast writes to confirm a segment.
const INITIAL_CONFIRMED_STATE: &str = "translated";
/// Substrings of a `subState` that indicate a TM match.
const TM_KEYWORDS: [&str; 4] = ["match", "fuzzy", ":tm", "-tm"];
const CONFIRMED_STATES: [&str; 3] = [INITIAL_CONFIRMED_STATE, "reviewed", "final"];

/// The nodes of one segment within its unit.
pub(crate) struct Xliff2Location<'a> {
    segment: XmlNode<'a>,
    source: XmlNode<'a>,
    target: XmlNode<'a>,
    segment_number: usize,
    /// The segment's id or number, if the unit has several segments.
    segment_key: Option<String>,
}

fn find_notes(unit: XmlNode<'_>) -> impl Iterator<Item = XmlNode<'_>> {
    unit.find_children("notes").flat_map(|list_element| list_element.find_children("note"))
}

/// A unit's `mtc:match` elements, by the id that they refer to.
#[derive(Default)]
struct CandidateIndex<'a> {
    first_mt_candidates: HashMap<String, XmlNode<'a>>,
    tm_candidates: HashMap<String, Vec<XmlNode<'a>>>,
}

fn index_candidates<'a>(unit: XmlNode<'a>, options: &CatReadOptions) -> CandidateIndex<'a> {
    let mut index = CandidateIndex::default();
    for candidate in
        unit.find_children("matches").flat_map(|list_element| list_element.find_children("match"))
    {
        let match_type = candidate.get_attribute("type");
        let origin = candidate.get_attribute("origin");
        let is_mt = match match_type.as_deref() {
            Some(match_type) => {
                match_type == "mt" || options.is_declared_mt(&[Some(match_type), origin.as_deref()])
            }
            None => options.is_likely_mt(&[origin]),
        };
        if !candidate.has_attribute_value("reference", "yes")
            && let Some(reference) = candidate.get_attribute("ref")
        {
            let id = reference.rsplit(['#', '/', '=']).next().unwrap_or_default();
            if is_mt {
                index.first_mt_candidates.entry(id.to_owned()).or_insert(candidate);
            } else if !candidate.has_attribute_value("type", "tb") {
                index.tm_candidates.entry(id.to_owned()).or_default().push(candidate);
            }
        }
    }
    index
}

/// Records the TM candidates that refer to the whole segment at `location`.
fn read_tm_matches(entry: &mut CatEntry, location: &Xliff2Location, candidates: &CandidateIndex) {
    if candidates.tm_candidates.is_empty() {
        return;
    }
    let markers = location.source.find_children("mrk");
    let enclosing_marker = markers
        .take(1)
        .find(|&marker| InlineContent::from_node(marker).text.trim() == entry.source.trim());
    let ids = [Some(location.segment), enclosing_marker]
        .map(|node| node.and_then(|node| node.get_attribute("id")));
    for candidate in
        ids.iter().flatten().filter_map(|id| candidates.tm_candidates.get(&**id)).flatten()
    {
        let similarity = candidate.get_attribute("similarity");
        entry.add_match_attribute(similarity.or(candidate.get_attribute("matchQuality")));
        if candidate.has_attribute_value("type", "icm") {
            entry.add_match(CatEntry::CONTEXT_MATCH_PERCENT);
        }
    }
}

fn read_metadata(
    entry: &mut CatEntry,
    location: &Xliff2Location,
    all_candidates: &[TranslationCandidate],
    candidates: &CandidateIndex,
    options: &CatReadOptions,
) {
    let sub_state = location.segment.get_attribute("subState");
    entry.state = ConfirmationState::from_state_name(
        location.segment.get_attribute("state").as_deref(),
        &CONFIRMED_STATES,
    );
    let lowercase_sub_state = sub_state.as_deref().unwrap_or("").to_lowercase();
    entry.is_locked = lowercase_sub_state.ends_with(":locked");
    entry.origin = if options.is_likely_mt(&[sub_state]) {
        Some(TranslationOrigin::Mt)
    } else if TM_KEYWORDS.iter().any(|keyword| lowercase_sub_state.contains(keyword)) {
        Some(TranslationOrigin::Tm)
    } else {
        None
    };
    read_tm_matches(entry, location, candidates);
    let stated_origin = entry.origin;
    let markers = [location.source, location.target]
        .into_iter()
        .flat_map(|node| node.find_descendants("mrk").chain(node.find_descendants("sm")));
    let mut segment_candidates = [location.segment]
        .into_iter()
        .chain(markers)
        .filter_map(|node| candidates.first_mt_candidates.get(&*node.get_attribute("id")?));
    // A candidate may translate only a part of the segment.
    let has_same_source = |candidate: &&XmlNode| {
        InlineContent::extract_text(candidate.find_child("source"))
            .is_none_or(|source| source.trim() == entry.source.trim())
    };
    if let Some(candidate) = segment_candidates.find(has_same_source) {
        entry.original_mt = InlineContent::extract_text(candidate.find_child("target"));
        entry.context.engine = normalize_name(candidate.get_attribute("origin"));
        entry.origin.get_or_insert(TranslationOrigin::Mt);
    }
    if stated_origin.is_none() && is_copied_from_other_source(entry, all_candidates) {
        entry.origin = Some(TranslationOrigin::Tm);
    }
}

pub(crate) fn parse_unit<'a>(
    chunk: &XmlChunk,
    unit: XmlNode<'a>,
    options: &CatReadOptions,
    language_cache: &mut LanguageCache,
) -> Vec<ParsedSegment<Xliff2Location<'a>>> {
    let translate_attribute = unit.get_attribute("translate");
    let is_translatable =
        translate_attribute.as_deref().or(chunk.scope.get("translate")) != Some("no");
    let is_only_segment = unit.find_children("segment").count() == 1;
    let candidates = index_candidates(unit, options);
    let notes =
        Vec::from_iter(find_notes(unit).map(XmlNode::collect_text).filter(|note| is_signed(note)));
    let all_candidates =
        Vec::from_iter(unit.find_descendants("match").filter_map(TranslationCandidate::read));
    let is_too_long = is_xliff2_unit_too_long(chunk, unit);
    let mut line_counter = LineCounter::new(chunk, unit);
    let parse_segment = |(segment, segment_number): (XmlNode<'a>, usize)| {
        let source = segment.find_child("source")?;
        let target = segment.find_child("target");
        let content = InlineContent::from_node(source);
        if !is_translatable && !content.has_text {
            return None;
        }
        let segment_key = (!is_only_segment).then(|| {
            normalize_name(segment.get_attribute("id")).unwrap_or(segment_number.to_string())
        });
        let mut entry = CatEntry { source: content.text, ..CatEntry::default() };
        entry.target_line = line_counter.advance_to(target.unwrap_or(source));
        entry.id = format_segment_id(unit.get_attribute("id"), segment_key.as_deref());
        entry.note = notes.iter().find_map(|note| strip_signature(segment_key.as_deref(), note));
        entry.context.source_lang = language_cache.get(chunk.scope.get("srcLang"));
        entry.context.target_lang = language_cache.get(chunk.scope.get("trgLang"));
        entry.context.document = parse_document_name(chunk.scope.get("original"));
        entry.target = InlineContent::extract_text(target).unwrap_or_default();
        // A segment without a target is never written, but its metadata is read.
        let target = target.unwrap_or(source);
        let location = Xliff2Location { segment, source, target, segment_number, segment_key };
        read_metadata(&mut entry, &location, &all_candidates, &candidates, options);
        if !is_translatable {
            return Some(ParsedSegment::from_untranslatable(entry));
        }
        let is_pending = segment.has_attribute_value("state", "initial");
        if entry.target.is_empty() || is_pending && entry.is_source_copy() {
            return Some(ParsedSegment::from_untranslated(entry, content.has_text));
        }
        entry.hold_reason = is_too_long.then_some(TOO_LONG_HOLD_REASON);
        Some(ParsedSegment::Scorable(Box::new(entry), location))
    };
    unit.find_children("segment").zip(1..).filter_map(parse_segment).collect()
}

fn is_editcast_marker(marker: &XmlNode) -> bool {
    marker.has_attribute_value("annotatorsRef", ITS_ANNOTATOR)
}

/// Removes editcast's annotations. Returns the `notes` element if it remains and has an end tag.
pub(crate) fn strip_annotations<'a>(
    unit: XmlNode<'a>,
    splices: &mut Splices,
) -> Option<XmlNode<'a>> {
    for marker in unit.find_descendants("mrk").filter(is_editcast_marker) {
        splices.remove(marker.get_start_tag_range());
        splices.remove(marker.get_end_tag_range());
    }
    let (signed_notes, other_notes): (Vec<_>, Vec<_>) =
        find_notes(unit).partition(|note| is_signed(&note.collect_text()));
    let list_element = unit.find_child("notes")?;
    if other_notes.is_empty() && !signed_notes.is_empty() {
        splices.remove(list_element.get_outer_range());
        return None;
    }
    for note in signed_notes {
        splices.remove(note.get_outer_range());
    }
    Some(list_element).filter(|list_element| !list_element.get_end_tag_range().is_empty())
}

fn write_state(segment: XmlNode, is_confirmed: bool, splices: &mut Splices) {
    let state = if is_confirmed { INITIAL_CONFIRMED_STATE } else { "initial" };
    splices.set_attribute(segment, "", "state", state);
    // `subState` qualifies the previous state, so the specification requires its removal.
    splices.remove_attribute(segment, "subState");
}

/// Replaces editcast's annotations with `annotations`. `covers_unit` is true if they include every
/// segment of the unit.
pub(crate) fn write_annotations(
    unit: XmlNode,
    annotations: &[(Xliff2Location, Annotation)],
    covers_unit: bool,
    syntax: EditSyntax,
    splices: &mut Splices,
) -> Result<(), CatErrorKind> {
    let list_element = strip_annotations(unit, splices);
    let prefix = unit.get_prefix();
    let mut notes_markup = String::new();
    let other_markers = unit
        .find_descendants("mrk")
        .chain(unit.find_descendants("sm"))
        .filter(|marker| !is_editcast_marker(marker));
    let used_ids =
        HashSet::<_>::from_iter(other_markers.filter_map(|marker| marker.get_attribute("id")));
    for (Xliff2Location { segment, source, target, segment_number, segment_key }, annotation) in
        annotations
    {
        if let Some(note) = &annotation.note {
            let attributes = format!(" category=\"{SIGNATURE}\" appliesTo=\"target\"");
            notes_markup +=
                &unit.format_element("note", &attributes, &sign_note(segment_key.as_deref(), note));
        }
        let id = format!("{SIGNATURE}-{segment_number}");
        if let Some(text) = &annotation.edited_target {
            write_edit(text, *target, *source, syntax, splices)?;
        } else if let Some(confidence) = annotation.confidence
            && !used_ids.contains(id.as_str())
        {
            splices.insert(
                target.get_inner_range().start,
                format!(
                    "<{prefix}mrk id=\"{id}\" type=\"its:generic\" xmlns:its=\"{ITS_NAMESPACE}\" its:mtConfidence=\"{confidence}\" its:annotatorsRef=\"{ITS_ANNOTATOR}\">"
                ),
            );
            splices.insert(target.get_inner_range().end, format!("</{prefix}mrk>"));
        }
        if annotation.should_confirm {
            write_state(*segment, true, splices);
        }
    }
    // The schema places `notes` after module elements and before core elements.
    let first_core_element = unit
        .iter_children()
        .find(|node| ["originalData", "segment", "ignorable"].contains(&node.get_name()));
    match (list_element, first_core_element) {
        (Some(list_element), _) => {
            splices.insert(list_element.get_end_tag_range().start, notes_markup)
        }
        (None, Some(first_core_element)) if !notes_markup.is_empty() => {
            splices.insert(
                first_core_element.get_outer_range().start,
                format!("<{prefix}notes>{notes_markup}</{prefix}notes>"),
            );
        }
        _ => {}
    }
    if covers_unit && annotations.iter().all(|(_, annotation)| annotation.should_lock) {
        splices.set_attribute(unit, "", "translate", "no");
    }
    Ok(())
}
