//! Writes an editor's changes to an XLIFF 1.2 unit, and creates the targets that it lacks.

use super::{
    CatTool, LockedContents, SegmentNodes, detect_tool, find_segment_markers, list_segment_nodes,
    memoq, phrase, standard, trados,
};
use crate::{
    Annotation, CatEntry, CatErrorKind, TargetRules,
    document::editing::{EditedEntry, list_segment_tags},
    inline::{EditSyntax, InlineContent, format_edit},
    size_limit::list_xliff1_limits,
    splices::Splices,
    xml::{XmlChunk, XmlNode},
};

/// Returns the content of `seg_source` with each segment's text replaced by its item of `markups`.
fn format_segmented_target(
    seg_source: XmlNode,
    segments: &[SegmentNodes],
    markups: &[Option<String>],
) -> String {
    let mut splices = Splices::default();
    for (segment, markup) in segments.iter().zip(markups) {
        match markup {
            Some(markup) => splices.set_content(segment.source, markup),
            // A segment of only codes needs no translation, so its codes are copied.
            None if InlineContent::from_node(segment.source).has_text => {
                splices.set_content(segment.source, "")
            }
            None => {}
        }
    }
    let range = seg_source.get_inner_range();
    splices.apply(seg_source.slice_raw(0..range.end)).split_off(range.start)
}

/// Writes each of `markups` into the target of the segment at the same index. Returns the new
/// content of the unit's `target` instead, if no segment has a node in it.
fn write_markups(
    unit: XmlNode,
    segments: &[SegmentNodes],
    mut markups: Vec<Option<String>>,
    splices: &mut Splices,
) -> Option<String> {
    if markups.iter().all(Option::is_none) {
        return None;
    }
    let has_target_node = segments.iter().any(|segment| segment.target.is_some());
    let Some(unit_target) = unit.find_child("target").filter(|_| has_target_node) else {
        return match unit.find_child("seg-source").filter(|_| segments[0].mid.is_some()) {
            Some(seg_source) => Some(format_segmented_target(seg_source, segments, &markups)),
            None => markups.remove(0),
        };
    };
    for (index, (segment, markup)) in segments.iter().zip(markups).enumerate() {
        match (segment.target, markup) {
            (Some(target), Some(markup)) => splices.set_content(target, &markup),
            (None, Some(markup)) => {
                let next_target = segments[index..].iter().find_map(|segment| segment.target);
                let offset = next_target
                    .map_or(unit_target.get_inner_range().end, |node| node.get_outer_range().start);
                splices.insert(offset, segment.source.format_with_content(&markup));
            }
            (_, None) => {}
        }
    }
    None
}

/// Whether the unit is segmented, but its target is a translation without segment markers.
fn has_unsegmented_translation(unit: XmlNode, segments: &[SegmentNodes]) -> bool {
    let target = unit.find_child("target");
    segments.first().is_some_and(|segment| segment.mid.is_some())
        && find_segment_markers(target).next().is_none()
        && InlineContent::extract_text(target).is_some_and(|text| {
            Some(text) != InlineContent::extract_text(unit.find_child("source"))
        })
}

/// Writes the states that a CAT tool keeps in its own attributes. Returns `false` for standard XLIFF.
fn write_tool_states(
    chunk: &XmlChunk,
    unit: XmlNode,
    segments: &[SegmentNodes],
    edits: &[EditedEntry],
    splices: &mut Splices,
) -> bool {
    let tool = detect_tool(chunk);
    let definitions = trados::collect_definitions(unit);
    let confirmation = Annotation { should_confirm: true, ..Annotation::default() };
    for edit in edits {
        let Some(is_confirmed) = edit.get_new_state() else { continue };
        let mid = segments[edit.entry.index_in_unit].mid.as_ref();
        let definition = mid.and_then(|mid| definitions.get(&trados::decode_segment_number(mid)));
        match (&tool, definition) {
            (CatTool::MemoQ(prefix), _) if is_confirmed => {
                memoq::write_annotation(unit, prefix, &confirmation, splices)
            }
            (CatTool::MemoQ(prefix), _) => {
                splices.set_attribute(unit, prefix, "status", "PartiallyEdited")
            }
            (CatTool::Phrase(prefix), _) if is_confirmed => {
                phrase::write_annotation(chunk, unit, prefix, &confirmation, splices)
            }
            (CatTool::Phrase(prefix), _) => splices.set_attribute(unit, prefix, "confirmed", "0"),
            (CatTool::Other, Some(&definition)) if is_confirmed => {
                trados::write_annotation(definition, &confirmation, splices)
            }
            (CatTool::Other, Some(&definition)) => {
                splices.set_attribute(definition, "", "conf", "Draft")
            }
            (CatTool::Other, None) => {}
        }
    }
    !matches!(tool, CatTool::Other) || !definitions.is_empty()
}

/// Applies the changes that `create_edit` returns for `entries`, the segments of `unit`.
pub(crate) fn edit_unit(
    chunk: &XmlChunk,
    unit: XmlNode,
    locked_contents: &LockedContents,
    entries: Vec<CatEntry>,
    create_edit: &mut dyn FnMut(CatEntry, TargetRules) -> EditedEntry,
    syntax: EditSyntax,
    splices: &mut Splices,
) -> Result<Vec<EditedEntry>, CatErrorKind> {
    let segments = list_segment_nodes(unit);
    let unit_rules = TargetRules {
        size_limits: list_xliff1_limits(chunk, unit),
        is_read_only: has_unsegmented_translation(unit, &segments),
        ..TargetRules::default()
    };
    let mut markups = vec![None; segments.len()];
    let mut edits = Vec::new();
    for entry in entries {
        let index = entry.index_in_unit;
        let SegmentNodes { source, target, .. } = segments[index];
        let aliases =
            target.map(|target| locked_contents.match_tags(source, target)).unwrap_or_default();
        let mut tags = list_segment_tags(source, target);
        tags.extend(aliases.list_aliases());
        tags.sort_unstable();
        tags.dedup();
        let edit = create_edit(entry, TargetRules { tags, ..unit_rules.clone() });
        if let Some(text) = edit.get_new_target() {
            markups[index] =
                Some(format_edit(&aliases.revert_in_edit(text), target, source, syntax, splices)?);
        }
        edits.push(edit);
    }
    if edits.iter().all(|edit| edit.change.is_none()) {
        return Ok(edits);
    }
    let is_standard = !write_tool_states(chunk, unit, &segments, &edits, splices);
    let state = if is_standard { standard::find_new_state(unit, &edits) } else { None };
    let new_content = write_markups(unit, &segments, markups, splices);
    if let Some(target) = unit.find_child("target") {
        if let Some(state) = state {
            splices.set_attribute(target, "", "state", state);
        }
        if let Some(content) = new_content {
            splices.set_content(target, &content);
        }
    } else if let Some(content) = new_content {
        let source = unit.find_child("seg-source").unwrap_or(segments[0].source);
        let attributes = state.map_or(String::new(), |state| format!(" state=\"{state}\""));
        splices.insert_target_after(source, &attributes, &content);
    }
    // The markers come last, since a new target may be inserted at the same offset.
    if is_standard {
        standard::write_markers(unit, &segments, &edits, splices);
    }
    Ok(edits)
}
