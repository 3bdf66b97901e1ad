//! The elements and text nodes of one unit, as byte ranges of the original text.

use std::{borrow::Cow, iter, ops::Range};

use quick_xml::escape::unescape;

use super::strip_namespace_prefix;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum XmlNodeKind {
    Element,
    Text,
    CData,
}

struct XmlNodeData {
    kind: XmlNodeKind,
    name: Range<usize>,
    /// An element's start tag, or the whole of a text node.
    start_tag: Range<usize>,
    /// Empty for text, and for an element without an end tag.
    end_tag: Range<usize>,
    attributes: Range<usize>,
    /// The index after its last descendant.
    subtree_end_index: usize,
}

/// The byte ranges of an attribute's name and of its value without the quotes.
pub(super) struct AttributeRanges {
    pub name_range: Range<usize>,
    pub value_range: Range<usize>,
}

#[derive(Default)]
pub(super) struct XmlTree {
    nodes: Vec<XmlNodeData>,
    attributes: Vec<AttributeRanges>,
    open_element_indices: Vec<usize>,
}

impl XmlTree {
    pub fn clear(&mut self) {
        self.nodes.clear();
        self.attributes.clear();
    }

    pub fn is_empty(&self) -> bool {
        self.nodes.is_empty()
    }

    pub fn is_open(&self) -> bool {
        !self.open_element_indices.is_empty()
    }

    fn push(&mut self, kind: XmlNodeKind, name: Range<usize>, start_tag: Range<usize>) {
        let end_tag = start_tag.end..start_tag.end;
        let attribute_count = self.attributes.len();
        let subtree_end_index = self.nodes.len() + 1;
        self.nodes.push(XmlNodeData {
            kind,
            name,
            start_tag,
            end_tag,
            attributes: attribute_count..attribute_count,
            subtree_end_index,
        });
    }

    pub fn open_element(&mut self, name: Range<usize>, tag: Range<usize>) {
        self.open_element_indices.push(self.nodes.len());
        self.push(XmlNodeKind::Element, name, tag);
    }

    pub fn push_attribute(&mut self, name_range: Range<usize>, value_range: Range<usize>) {
        self.attributes.push(AttributeRanges { name_range, value_range });
        self.nodes.last_mut().expect("open_element precedes push_attribute").attributes.end += 1;
    }

    pub fn close_element(&mut self, tag: Range<usize>) {
        if let Some(index) = self.open_element_indices.pop() {
            self.nodes[index].end_tag = tag;
            self.nodes[index].subtree_end_index = self.nodes.len();
        }
    }

    /// Appends a text node, or extends an adjacent one. Does nothing outside a unit.
    pub fn push_text(&mut self, kind: XmlNodeKind, text: Range<usize>) {
        if !self.is_open() {
            return;
        }
        if let Some(last_node) = self.nodes.last_mut()
            && last_node.kind == XmlNodeKind::Text
            && kind == XmlNodeKind::Text
            && last_node.start_tag.end == text.start
        {
            last_node.start_tag.end = text.end;
            last_node.end_tag = text.end..text.end;
        } else {
            self.push(kind, 0..0, text);
        }
    }

    pub fn get_root<'a>(&'a self, text: &'a str) -> Option<XmlNode<'a>> {
        (!self.is_empty()).then_some(XmlNode { tree: self, text, index: 0 })
    }
}

/// An element or a text node.
#[derive(Clone, Copy)]
pub(crate) struct XmlNode<'a> {
    tree: &'a XmlTree,
    text: &'a str,
    index: usize,
}

fn unescape_text(text: &str) -> Cow<'_, str> {
    // The scanner has checked every reference.
    unescape(text).unwrap_or(text.into())
}

impl<'a> XmlNode<'a> {
    fn get_data(self) -> &'a XmlNodeData {
        &self.tree.nodes[self.index]
    }

    /// Returns the original text at `range`, without unescaping it.
    pub fn slice_raw(self, range: Range<usize>) -> &'a str {
        &self.text[range]
    }

    pub(super) fn get_name_range(self) -> Range<usize> {
        self.get_data().name.clone()
    }

    /// Returns the local name, which is empty for a text node.
    pub fn get_name(self) -> &'a str {
        strip_namespace_prefix(self.slice_raw(self.get_name_range()))
    }

    /// Returns the namespace prefix including its colon, or an empty string.
    pub fn get_prefix(self) -> &'a str {
        self.slice_raw(self.get_data().name.start..self.get_data().name.end - self.get_name().len())
    }

    pub fn get_start_tag_range(self) -> Range<usize> {
        self.get_data().start_tag.clone()
    }

    pub fn get_end_tag_range(self) -> Range<usize> {
        self.get_data().end_tag.clone()
    }

    pub fn get_inner_range(self) -> Range<usize> {
        self.get_start_tag_range().end..self.get_end_tag_range().start
    }

    pub fn get_outer_range(self) -> Range<usize> {
        self.get_start_tag_range().start..self.get_end_tag_range().end
    }

    /// Finds the attribute with the local name `name`.
    pub(super) fn find_attribute_ranges(self, name: &str) -> Option<&'a AttributeRanges> {
        self.tree.attributes[self.get_data().attributes.clone()].iter().find(|attribute| {
            let prefix = self.slice_raw(attribute.name_range.clone()).strip_suffix(name);
            prefix.is_some_and(|prefix| {
                prefix.is_empty() || prefix.ends_with(':') && prefix != "xmlns:"
            })
        })
    }

    pub fn get_attribute(self, name: &str) -> Option<Cow<'a, str>> {
        self.find_attribute_ranges(name)
            .map(|attribute| unescape_text(self.slice_raw(attribute.value_range.clone())))
    }

    /// Whether the attribute `name` equals `value`, ignoring ASCII case.
    pub fn has_attribute_value(self, name: &str, value: &str) -> bool {
        self.get_attribute(name)
            .is_some_and(|actual_value| actual_value.eq_ignore_ascii_case(value))
    }

    pub fn iter_children(self) -> impl Iterator<Item = XmlNode<'a>> + Clone {
        let get_child_at = move |index| {
            (index < self.get_data().subtree_end_index).then_some(XmlNode { index, ..self })
        };
        iter::successors(get_child_at(self.index + 1), move |node| {
            get_child_at(node.get_data().subtree_end_index)
        })
    }

    pub fn find_children(self, name: &'static str) -> impl Iterator<Item = XmlNode<'a>> + Clone {
        self.iter_children().filter(move |node| node.get_name() == name)
    }

    pub fn find_child(self, name: &'static str) -> Option<XmlNode<'a>> {
        self.find_children(name).next()
    }

    pub fn find_descendants(self, name: &'static str) -> impl Iterator<Item = XmlNode<'a>> + Clone {
        let descendants = (self.index + 1..self.get_data().subtree_end_index)
            .map(move |index| XmlNode { index, ..self });
        descendants.filter(move |node| node.get_name() == name)
    }

    /// Returns the unescaped content of a text node, with XML line-ending normalization.
    pub fn decode_characters(self) -> Option<Cow<'a, str>> {
        let raw_text = self.slice_raw(self.get_start_tag_range());
        let normalize_newlines = |text: &str| text.replace("\r\n", "\n").replace('\r', "\n");
        match self.get_data().kind {
            XmlNodeKind::Element => None,
            XmlNodeKind::CData => Some(
                normalize_newlines(&raw_text["<![CDATA[".len()..raw_text.len() - "]]>".len()])
                    .into(),
            ),
            XmlNodeKind::Text if raw_text.contains('\r') => {
                Some(unescape_text(&normalize_newlines(raw_text)).into_owned().into())
            }
            XmlNodeKind::Text => Some(unescape_text(raw_text)),
        }
    }

    /// Returns the offset in the original text that follows the first `decoded_length` bytes of
    /// [`XmlNode::decode_characters`]. Returns `None` for an element or a CDATA section.
    pub fn find_raw_offset(self, decoded_length: usize) -> Option<usize> {
        if self.get_data().kind != XmlNodeKind::Text {
            return None;
        }
        let range = self.get_start_tag_range();
        let mut remainder = self.slice_raw(range.clone());
        let mut decoded_offset = 0;
        while decoded_offset < decoded_length
            && let Some(character) = remainder.chars().next()
        {
            let (raw_length, length) = match character {
                '&' => {
                    let reference = &remainder[..=remainder.find(';')?];
                    (reference.len(), unescape_text(reference).len())
                }
                '\r' if remainder.starts_with("\r\n") => (2, 1),
                _ => (character.len_utf8(), character.len_utf8()),
            };
            remainder = &remainder[raw_length..];
            decoded_offset += length;
        }
        Some(range.end - remainder.len())
    }

    /// Concatenates all descendant text nodes.
    pub fn collect_text(self) -> String {
        self.find_descendants("").filter_map(XmlNode::decode_characters).collect()
    }
}
