//! Maps inline annotations, such as comments and term markers, from a target to its edited text.

use std::{borrow::Cow, ops::Range};

use crate::xml::XmlNode;

/// An `mrk` element, an `sm`/`em` pair, or an `sm` or `em` whose counterpart is in another segment.
pub(super) struct InlineAnchor<'a> {
    /// The byte range of the annotated text.
    pub range: Range<usize>,
    /// The markup at the start of `range`; empty for an `em` alone.
    pub start_markup: &'a str,
    /// The markup at the end of `range`; empty for an `sm` alone and for an empty element.
    pub end_markup: &'a str,
    /// The offset of its first element in the unit.
    pub markup_offset: usize,
    /// The `id` of an `sm`.
    marker_id: Option<Cow<'a, str>>,
}

impl<'a> InlineAnchor<'a> {
    /// Creates the anchor of an `mrk` or `sm` element, with an empty range at the byte `offset`.
    pub fn from_element(node: XmlNode<'a>, offset: usize) -> Self {
        if node.get_name() == "sm" {
            let marker_id = node.get_attribute("id");
            return Self { marker_id, ..Self::from_start_marker(node, offset) };
        }
        let start_markup = node.slice_raw(node.get_start_tag_range());
        Self {
            range: offset..offset,
            start_markup,
            end_markup: node.slice_raw(node.get_end_tag_range()),
            markup_offset: node.get_outer_range().start,
            marker_id: None,
        }
    }

    /// Creates an anchor that starts with the whole `node`, with an empty range at the byte `offset`.
    /// Like an `sm`, it need not nest with other elements.
    pub fn from_start_marker(node: XmlNode<'a>, offset: usize) -> Self {
        Self {
            range: offset..offset,
            start_markup: node.slice_raw(node.get_outer_range()),
            end_markup: "",
            markup_offset: node.get_outer_range().start,
            marker_id: Some(Cow::Borrowed("")),
        }
    }

    /// Whether this is an element with content, which must nest properly with other elements.
    fn is_enclosing_element(&self) -> bool {
        self.marker_id.is_none() && !self.range.is_empty()
    }
}

/// Closes the anchor that the `em` element `node` refers to, or adds an anchor if the `sm` is in
/// another segment.
pub(super) fn add_end_marker<'a>(
    anchors: &mut Vec<InlineAnchor<'a>>,
    node: XmlNode<'a>,
    offset: usize,
) {
    let marker_id = node.get_attribute("startRef");
    let end_markup = node.slice_raw(node.get_outer_range());
    let is_matching_start = |anchor: &&mut InlineAnchor| {
        marker_id.is_some() && anchor.marker_id == marker_id && anchor.end_markup.is_empty()
    };
    match anchors.iter_mut().rev().find(is_matching_start) {
        Some(anchor) => {
            anchor.range.end = offset;
            anchor.end_markup = end_markup;
        }
        None => anchors.push(InlineAnchor {
            range: offset..offset,
            start_markup: "",
            end_markup,
            markup_offset: node.get_outer_range().start,
            marker_id,
        }),
    }
}

/// Two versions of a text, with the byte lengths of their common prefix and suffix in whole words.
struct TextChange<'a> {
    old_text: &'a str,
    new_text: &'a str,
    prefix_length: usize,
    suffix_length: usize,
}

fn measure_common_prefix(
    old_chars: impl Iterator<Item = char>,
    new_chars: impl Iterator<Item = char>,
) -> usize {
    old_chars
        .zip(new_chars)
        .take_while(|(old_char, new_char)| old_char == new_char)
        .map(|(old_char, _)| old_char.len_utf8())
        .sum()
}

impl<'a> TextChange<'a> {
    fn new(old_text: &'a str, new_text: &'a str) -> Self {
        let prefix = &old_text[..measure_common_prefix(old_text.chars(), new_text.chars())];
        let prefix_length = prefix.trim_end_matches(char::is_alphanumeric).len();
        let old_reversed_chars = old_text[prefix_length..].chars().rev();
        let new_reversed_chars = new_text[prefix_length..].chars().rev();
        let suffix = &old_text
            [old_text.len() - measure_common_prefix(old_reversed_chars, new_reversed_chars)..];
        let suffix_length = suffix.trim_start_matches(char::is_alphanumeric).len();
        Self { old_text, new_text, prefix_length, suffix_length }
    }

    /// The range of `new_text` that was replaced or inserted.
    fn get_changed_range(&self) -> Range<usize> {
        self.prefix_length..self.new_text.len() - self.suffix_length
    }

    /// Maps `offset` from `old_text` to `new_text`. Returns `None` inside the changed range.
    fn map_offset(&self, offset: usize) -> Option<usize> {
        let distance_to_end = self.old_text.len() - offset;
        if distance_to_end == 0 {
            Some(self.new_text.len())
        } else if offset <= self.prefix_length {
            Some(offset)
        } else {
            (distance_to_end <= self.suffix_length).then(|| self.new_text.len() - distance_to_end)
        }
    }

    /// Maps `range` to the nearest occurrence of its text, or else to the text that replaced it.
    fn map_range(&self, range: &Range<usize>) -> Range<usize> {
        let changed_range = self.get_changed_range();
        let start = self.map_offset(range.start).unwrap_or(changed_range.start);
        let end = self.map_offset(range.end).unwrap_or(changed_range.end).max(start);
        if range.is_empty() || range.len() == self.old_text.len() {
            return start..end;
        }
        let annotated_text = &self.old_text[range.clone()];
        let search_range = if self.new_text[start..end].contains(annotated_text) {
            start..end
        } else {
            changed_range
        };
        let match_offsets = self.new_text[search_range.clone()]
            .match_indices(annotated_text)
            .map(|(offset, _)| search_range.start + offset);
        let nearest_offset = match_offsets.min_by_key(|offset| offset.abs_diff(range.start));
        nearest_offset.map_or(start..end, |offset| offset..offset + annotated_text.len())
    }
}

/// Extends `range` to include `other_range` if they overlap and neither contains the other.
fn merge_if_crossing(range: &mut Range<usize>, other_range: &Range<usize>) {
    let is_crossing = |left_range: &Range<usize>, right_range: &Range<usize>| {
        left_range.start < right_range.start
            && right_range.start < left_range.end
            && left_range.end < right_range.end
    };
    if is_crossing(range, other_range) || is_crossing(other_range, range) {
        *range = range.start.min(other_range.start)..range.end.max(other_range.end);
    }
}

/// Maps `anchors` from `old_text` to `new_text`, so that none splits a tag and all elements nest.
///
/// `tags` are the ranges of the inline codes in `new_text`, and `pairs` those from each opening
/// code to the end of its closing code.
pub(super) fn move_anchors(
    anchors: &mut [InlineAnchor],
    old_text: &str,
    new_text: &str,
    tags: &[Range<usize>],
    pairs: &[Range<usize>],
) {
    let change = TextChange::new(old_text, new_text);
    let find_enclosing_tag =
        |offset| tags.iter().find(|tag| tag.start < offset && offset < tag.end);
    let mut element_ranges: Vec<Range<usize>> = Vec::new();
    for anchor in anchors {
        let mapped_range = change.map_range(&anchor.range);
        let start =
            find_enclosing_tag(mapped_range.start).map_or(mapped_range.start, |tag| tag.start);
        let end = find_enclosing_tag(mapped_range.end).map_or(mapped_range.end, |tag| tag.end);
        anchor.range = match (anchor.start_markup, anchor.end_markup) {
            ("", _) => end..end,
            (_, "") => start..start,
            _ => start..end,
        };
        if !anchor.is_enclosing_element() {
            continue;
        }
        let range = &mut anchor.range;
        loop {
            let previous_length = range.len();
            for pair in pairs {
                if range.contains(&pair.start) != range.contains(&(pair.end - 1)) {
                    *range = range.start.min(pair.start)..range.end.max(pair.end);
                }
            }
            for element_range in &element_ranges {
                merge_if_crossing(range, element_range);
            }
            if range.len() == previous_length {
                break;
            }
        }
        element_ranges.push(range.clone());
    }
}
