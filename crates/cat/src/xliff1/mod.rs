//! Reads and annotates XLIFF 1.2. Each CAT tool's extensions have a submodule.

mod comments;
mod editing;
mod locked_content;
mod memoq;
mod phrase;
mod standard;
mod trados;

use std::collections::{HashMap, HashSet};

use self::locked_content::{TagAliases, is_locked_content};
pub(crate) use self::{
    comments::{CommentDefinitions, DEFINITION_NAME, write_comments},
    editing::edit_unit,
    locked_content::LockedContents,
};
use crate::{
    Annotation, CatEntry, CatErrorKind, CatReadOptions,
    annotation::{ITS_ANNOTATOR, ITS_NAMESPACE},
    entry::{ParsedSegment, format_segment_id, normalize_name, parse_document_name},
    inline::{EditSyntax, InlineContent, write_edit},
    language_cache::LanguageCache,
    note::{SIGNATURE, is_signed, sign_note, strip_signature},
    size_limit::{TOO_LONG_HOLD_REASON, is_xliff1_unit_too_long},
    splices::Splices,
    unit_metadata::LineCounter,
    xml::{XmlChunk, XmlNode},
};

/// The states of a target that is yet to be translated.
const PENDING_STATES: [&str; 3] = ["new", "needs-translation", "needs-l10n"];

/// The nodes of one segment within its unit.
pub(crate) struct Xliff1Location<'a> {
    unit: XmlNode<'a>,
    source: XmlNode<'a>,
    /// The `target`, or the `mrk` within it.
    target: XmlNode<'a>,
    /// The `mid` attribute, if the unit is segmented.
    mid: Option<String>,
    is_only_segment: bool,
    /// Trados's `sdl:seg`.
    definition: Option<XmlNode<'a>>,
    tag_aliases: TagAliases,
}

/// A segment's source, and its target if it has one.
struct SegmentNodes<'a> {
    source: XmlNode<'a>,
    target: Option<XmlNode<'a>>,
    mid: Option<String>,
}

/// The CAT tool that wrote a file, with the namespace prefix of its attributes.
enum CatTool {
    MemoQ(String),
    Phrase(String),
    Other,
}

fn detect_tool(chunk: &XmlChunk) -> CatTool {
    let memoq = chunk.scope.find_namespace_prefix("MQXliff").map(CatTool::MemoQ);
    memoq
        .or_else(|| chunk.scope.find_namespace_prefix("/mxlf/").map(CatTool::Phrase))
        .unwrap_or(CatTool::Other)
}

fn find_segment_markers<'a>(
    parent: Option<XmlNode<'a>>,
) -> impl Iterator<Item = (String, XmlNode<'a>)> {
    let markers = parent.into_iter().flat_map(|parent| parent.find_descendants("mrk"));
    markers
        .filter(|marker| marker.has_attribute_value("mtype", "seg"))
        .map(|marker| (normalize_name(marker.get_attribute("mid")).unwrap_or_default(), marker))
}

/// Returns the segments that `seg-source` marks, or else the whole unit as one segment.
fn list_segment_nodes(unit: XmlNode<'_>) -> Vec<SegmentNodes<'_>> {
    let unit_target = unit.find_child("target");
    let targets = HashMap::<_, _>::from_iter(find_segment_markers(unit_target));
    let mut segments =
        Vec::from_iter(find_segment_markers(unit.find_child("seg-source")).map(|(mid, source)| {
            SegmentNodes { source, target: targets.get(&mid).copied(), mid: Some(mid) }
        }));
    if segments.is_empty()
        && let Some(source) = unit.find_child("source")
    {
        segments.push(SegmentNodes { source, target: unit_target, mid: None });
    }
    segments
}

impl Xliff1Location<'_> {
    /// Returns the `mid`, if the unit has several segments.
    fn get_segment_key(&self) -> Option<&str> {
        if self.is_only_segment { None } else { self.mid.as_deref() }
    }
}

pub(crate) fn parse_unit<'a>(
    chunk: &XmlChunk,
    unit: XmlNode<'a>,
    options: &CatReadOptions,
    locked_contents: &LockedContents,
    language_cache: &mut LanguageCache,
) -> Vec<ParsedSegment<Xliff1Location<'a>>> {
    let translate_attribute = unit.get_attribute("translate");
    let is_translatable =
        translate_attribute.as_deref().or(chunk.scope.get("translate")) != Some("no");
    let unit_source = unit.find_child("source");
    let unit_target = unit.find_child("target");
    let segments = list_segment_nodes(unit);
    let is_only_segment = segments.len() == 1;
    let tool = detect_tool(chunk);
    let definitions = trados::collect_definitions(unit);
    let notes = Vec::from_iter(
        unit.find_children("note").map(XmlNode::collect_text).filter(|note| is_signed(note)),
    );
    let is_too_long = is_xliff1_unit_too_long(chunk, unit);
    let mut line_counter = LineCounter::new(chunk, unit);

    let parse_segment = |SegmentNodes { source, target, mid }: SegmentNodes<'a>| {
        let content = InlineContent::from_node(source);
        if !is_translatable && (!content.has_text || is_locked_content(unit)) {
            return None;
        }
        let segment_key = if is_only_segment { None } else { mid.as_deref() };
        let mut entry = CatEntry { source: content.text, ..CatEntry::default() };
        entry.target_line = line_counter.advance_to(target.unwrap_or(source));
        entry.id = format_segment_id(unit.get_attribute("id"), segment_key);
        entry.note = notes.iter().find_map(|note| strip_signature(segment_key, note));
        let mut get_language = |name, element: Option<XmlNode>| {
            language_cache.get(chunk.scope.get(name).or(element?.get_attribute("lang").as_deref()))
        };
        entry.context.source_lang = get_language("source-language", unit_source.or(Some(source)));
        entry.context.target_lang = get_language("target-language", unit_target);
        entry.context.document = parse_document_name(chunk.scope.get("original"));
        let text = InlineContent::extract_text(target).unwrap_or_default();
        // A segment without a target is never written, but its metadata is read.
        let target = target.unwrap_or(source);
        let tag_aliases = locked_contents.match_tags(source, target);
        entry.target = tag_aliases.apply_to_target(text);
        let definition = mid
            .as_ref()
            .and_then(|mid| definitions.get(&trados::decode_segment_number(mid)))
            .copied();
        let location =
            Xliff1Location { unit, source, target, mid, is_only_segment, definition, tag_aliases };
        match (&tool, definition) {
            (CatTool::MemoQ(_), _) => memoq::read_metadata(&mut entry, unit, options),
            (CatTool::Phrase(prefix), _) => phrase::read_metadata(
                &mut entry,
                unit,
                phrase::get_workflow_level(chunk, prefix),
                options,
            ),
            (CatTool::Other, Some(definition)) => {
                trados::read_metadata(&mut entry, definition, options);
                standard::read_original_mt(&mut entry, &location, options);
            }
            (CatTool::Other, None) => standard::read_metadata(&mut entry, &location, options),
        }
        if !is_translatable {
            return Some(ParsedSegment::from_untranslatable(entry));
        }
        let is_pending = unit.has_attribute_value("status", "NotStarted")
            || unit_target.is_some_and(|target| {
                PENDING_STATES.iter().any(|state| target.has_attribute_value("state", state))
            });
        if entry.target.is_empty() || is_pending && entry.is_source_copy() && !entry.is_confirmed()
        {
            return Some(ParsedSegment::from_untranslated(entry, content.has_text));
        }
        if is_too_long {
            entry.hold_reason.get_or_insert(TOO_LONG_HOLD_REASON);
        }
        Some(ParsedSegment::Scorable(Box::new(entry), location))
    };
    segments.into_iter().filter_map(parse_segment).collect()
}

/// Removes editcast's annotations, except the values that [`write_annotations`] overwrites for
/// `annotations`.
pub(crate) fn strip_annotations(
    unit: XmlNode,
    annotations: &[(Xliff1Location, Annotation)],
    splices: &mut Splices,
) {
    let notes = unit.find_children("note").filter(|note| is_signed(&note.collect_text()));
    let alternatives = unit
        .find_children("alt-trans")
        .filter(|alternative| alternative.has_attribute_value("origin", SIGNATURE));
    for node in notes.chain(alternatives) {
        splices.remove(node.get_outer_range());
    }
    let mut annotated_offsets = HashSet::new();
    for (location, annotation) in annotations {
        if annotation.confidence.is_some() {
            annotated_offsets.insert(location.target.get_outer_range().start);
        }
        if annotation.note.is_some()
            && let Some(definition) = location.definition
        {
            annotated_offsets.insert(definition.get_outer_range().start);
        }
    }
    let is_unannotated =
        |node: &XmlNode| !annotated_offsets.contains(&node.get_outer_range().start);
    for target in
        unit.find_children("target").chain(unit.find_descendants("mrk")).filter(is_unannotated)
    {
        if target.has_attribute_value("annotatorsRef", ITS_ANNOTATOR) {
            splices.remove_attribute(target, "mtConfidence");
            splices.remove_attribute(target, "annotatorsRef");
        }
    }
    for definition in trados::collect_definitions(unit).into_values().filter(is_unannotated) {
        trados::strip_annotation(definition, splices);
    }
}

/// Writes `annotations`. `covers_unit` is true if they include every segment of the unit.
pub(crate) fn write_annotations(
    chunk: &XmlChunk,
    annotations: &[(Xliff1Location, Annotation)],
    covers_unit: bool,
    syntax: EditSyntax,
    splices: &mut Splices,
) -> Result<(), CatErrorKind> {
    let tool = detect_tool(chunk);
    for (location, annotation) in annotations {
        let Xliff1Location { unit, source, target, .. } = *location;
        let unit_target = unit.find_child("target").unwrap_or(target);
        if let Some(note) = &annotation.note {
            let attributes = format!(" from=\"{SIGNATURE}\"");
            splices.insert(
                unit_target.get_outer_range().end,
                unit_target.format_element(
                    "note",
                    &attributes,
                    &sign_note(location.get_segment_key(), note),
                ),
            );
        }
        // Another tool's confidence is never overwritten. The ITS namespace must already be
        // declared, since the strict schema rejects attributes of a namespace that the file does
        // not use.
        let can_write_confidence = target.has_attribute_value("annotatorsRef", ITS_ANNOTATOR)
            || target
                .get_attribute("annotatorsRef")
                .or(target.get_attribute("mtConfidence"))
                .is_none();
        if can_write_confidence
            && let Some(confidence) = annotation.confidence
            && let Some(its_prefix) = chunk.scope.find_namespace_prefix(ITS_NAMESPACE)
        {
            splices.set_attribute(target, &its_prefix, "mtConfidence", &confidence.to_string());
            splices.set_attribute(target, &its_prefix, "annotatorsRef", ITS_ANNOTATOR);
        }
        if let Some(text) = &annotation.edited_target {
            write_edit(
                &location.tag_aliases.revert_in_edit(text),
                target,
                source,
                syntax,
                splices,
            )?;
        }
        match (&tool, location.definition) {
            (CatTool::MemoQ(prefix), _) => {
                memoq::write_annotation(unit, prefix, annotation, splices)
            }
            (CatTool::Phrase(prefix), _) => {
                phrase::write_annotation(chunk, unit, prefix, annotation, splices)
            }
            (CatTool::Other, Some(definition)) => {
                trados::write_annotation(definition, annotation, splices)
            }
            (CatTool::Other, None) => standard::write_match_value(location, annotation, splices),
        }
    }
    if matches!(tool, CatTool::Other)
        && annotations.iter().all(|(location, _)| location.definition.is_none())
    {
        standard::write_state(annotations, covers_unit, splices);
    }
    Ok(())
}
