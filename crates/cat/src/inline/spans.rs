//! Maps a range of a segment's text to the range of its markup that a new element can enclose.

use std::{collections::HashMap, ops::Range};

use super::InlineContent;
use crate::xml::XmlNode;

/// The range that each node of a target has in the target's text.
pub(crate) struct SpanLocator<'a, 'b> {
    target: XmlNode<'a>,
    /// By the node's offset in the markup. The ranges count the leading whitespace.
    text_ranges: HashMap<usize, Range<usize>>,
    leading_whitespace_length: usize,
    /// Whether an element's tags are being removed, which leaves its children in its place.
    is_unwrapped: &'b dyn Fn(XmlNode) -> bool,
    pub text: String,
}

/// A node with its range in the text.
struct LocatedNode<'a> {
    node: XmlNode<'a>,
    text_range: Range<usize>,
}

impl LocatedNode<'_> {
    /// Returns the markup offset of `text_offset` if the node can be split there.
    fn find_split_offset(&self, text_offset: usize) -> Option<usize> {
        self.node.find_raw_offset(text_offset.saturating_sub(self.text_range.start))
    }
}

impl<'a, 'b> SpanLocator<'a, 'b> {
    pub fn new(target: XmlNode<'a>, is_unwrapped: &'b dyn Fn(XmlNode) -> bool) -> Self {
        let content = InlineContent { text_ranges: Some(HashMap::new()), ..Default::default() };
        let InlineContent { text, text_ranges, leading_whitespace, .. } = content.parse(target);
        Self {
            target,
            text_ranges: text_ranges.unwrap_or_default(),
            leading_whitespace_length: leading_whitespace.len(),
            is_unwrapped,
            text,
        }
    }

    /// Appends the children of `parent` that are part of the text to `children`.
    fn collect_children(&self, parent: XmlNode<'a>, children: &mut Vec<LocatedNode<'a>>) {
        for node in parent.iter_children() {
            if (self.is_unwrapped)(node) {
                self.collect_children(node, children);
            } else if let Some(text_range) = self.text_ranges.get(&node.get_outer_range().start) {
                children.push(LocatedNode { node, text_range: text_range.clone() });
            }
        }
    }

    fn list_children(&self, parent: XmlNode<'a>) -> Vec<LocatedNode<'a>> {
        let mut children = Vec::new();
        self.collect_children(parent, &mut children);
        children
    }

    /// Returns the smallest well-formed range of markup that contains the byte range `span` of the
    /// text. Two such ranges that overlap either have the same parent, or one contains the other.
    pub fn locate_span(&self, span: Range<usize>) -> Option<Range<usize>> {
        let start = span.start + self.leading_whitespace_length;
        let end = span.end + self.leading_whitespace_length;
        let mut nodes = self.list_children(self.target);
        loop {
            nodes.retain(|child| child.text_range.start.max(start) < child.text_range.end.min(end));
            let [only_node] = &nodes[..] else { break };
            let children = self.list_children(only_node.node);
            let has_span = children.first().zip(children.last()).is_some_and(|(first, last)| {
                first.text_range.start <= start && end <= last.text_range.end
            });
            if !has_span {
                break;
            }
            nodes = children;
        }
        let first = nodes.first()?;
        let last = nodes.last()?;
        let raw_start =
            first.find_split_offset(start).unwrap_or(first.node.get_outer_range().start);
        let raw_end = last.find_split_offset(end).unwrap_or(last.node.get_outer_range().end);
        (raw_start < raw_end).then_some(raw_start..raw_end)
    }
}
