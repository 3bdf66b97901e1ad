//! The `mrk` elements by which a Trados target refers to its comments.

use std::ops::Range;

use super::{CommentDefinitions, definitions::TRADOS_NAMESPACE};
use crate::{
    comment::SegmentComment,
    inline::SpanLocator,
    splices::Splices,
    xliff1::Xliff1Location,
    xml::{XmlChunk, XmlNode},
};

/// A range of a target's markup with the comments on it.
struct Marker<'a> {
    range: Range<usize>,
    comments: Vec<&'a SegmentComment>,
}

/// Merges the `markers` that overlap, since elements cannot cross, and sorts them by offset.
fn merge_overlapping(mut markers: Vec<Marker>) -> Vec<Marker> {
    markers.sort_by_key(|marker| marker.range.start);
    let mut merged_markers: Vec<Marker> = Vec::new();
    for marker in markers {
        match merged_markers.last_mut() {
            Some(previous) if marker.range.start < previous.range.end => {
                previous.range.end = previous.range.end.max(marker.range.end);
                previous.comments.extend(marker.comments);
            }
            _ => merged_markers.push(marker),
        }
    }
    merged_markers
}

/// Marks the span of each of `comments`, or else the whole target, and adds their definitions.
pub(super) fn write_markers(
    chunk: &XmlChunk,
    location: &Xliff1Location,
    comments: &[SegmentComment],
    definitions: &mut CommentDefinitions,
    splices: &mut Splices,
) {
    if comments.is_empty() || location.definition.is_none() || !definitions.is_writable {
        return;
    }
    let Some(trados_prefix) = chunk.scope.find_namespace_prefix(TRADOS_NAMESPACE) else { return };
    let Xliff1Location { target, tag_aliases, .. } = location;
    let is_own_marker = |node: XmlNode| definitions.is_own_marker(node);
    let locator = SpanLocator::new(*target, &is_own_marker);
    // The spans refer to the text with aliases, whose tags can differ in length.
    let aliased_text = tag_aliases.apply_to_target(locator.text.clone());
    let convert_offset =
        |offset| Some(tag_aliases.revert_in_edit(aliased_text.get(..offset)?).len());
    let locate_span = |span: &Range<usize>| {
        locator.locate_span(convert_offset(span.start)?..convert_offset(span.end)?)
    };
    let mut segment_comments = Vec::new();
    let mut span_markers = Vec::new();
    for comment in comments {
        match comment.span.as_ref().and_then(locate_span) {
            Some(range) => span_markers.push(Marker { range, comments: vec![comment] }),
            None => segment_comments.push(comment),
        }
    }

    let prefix = target.get_prefix();
    let end_tag = format!("</{prefix}mrk>");
    let mut format_start_tag = |comments: &[&SegmentComment]| {
        let id = definitions.add_definition(comments);
        format!("<{prefix}mrk mtype=\"x-sdl-comment\" {trados_prefix}cid=\"{id}\">")
    };
    // Insertions at one offset keep their order, so the segment's marker encloses the others.
    let segment_range = (!segment_comments.is_empty()).then(|| target.get_inner_range());
    if let Some(range) = &segment_range {
        splices.insert(range.start, format_start_tag(&segment_comments));
    }
    for Marker { range, comments } in merge_overlapping(span_markers) {
        splices.insert(range.start, format_start_tag(&comments));
        splices.insert(range.end, &end_tag);
    }
    if let Some(range) = segment_range {
        splices.insert(range.end, end_tag);
    }
}
