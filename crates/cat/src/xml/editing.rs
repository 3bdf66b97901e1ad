//! Splices that add, change or remove attributes and elements.

use quick_xml::escape::partial_escape;

use super::tree::{AttributeRanges, XmlNode};
use crate::splices::Splices;

impl Splices {
    /// Sets the attribute `name`, adding it with `prefix` if it is absent. `value` is not escaped.
    pub fn set_attribute(&mut self, node: XmlNode, prefix: &str, name: &str, value: &str) {
        match node.find_attribute_ranges(name) {
            Some(AttributeRanges { value_range, .. }) => self.replace(value_range.clone(), value),
            None => self.insert(node.get_name_range().end, format!(" {prefix}{name}=\"{value}\"")),
        }
    }

    /// Replaces the content of `node`, which may be self-closing, with `markup`.
    pub fn set_content(&mut self, node: XmlNode, markup: &str) {
        if !node.get_end_tag_range().is_empty() {
            return self.replace(node.get_inner_range(), markup);
        }
        let end = node.get_start_tag_range().end;
        let name = node.slice_raw(node.get_name_range());
        self.replace(end - "/>".len()..end, format!(">{markup}</{name}>"));
    }

    /// Inserts a `target` element with the content `markup`. `attributes` must start with a space.
    pub fn insert_target_after(&mut self, source: XmlNode, attributes: &str, markup: &str) {
        let prefix = source.get_prefix();
        let element = format!("<{prefix}target{attributes}>{markup}</{prefix}target>");
        self.insert(source.get_outer_range().end, element);
    }

    pub fn remove_attribute(&mut self, node: XmlNode, name: &str) {
        if let Some(AttributeRanges { name_range, value_range }) = node.find_attribute_ranges(name)
        {
            self.remove(name_range.start - 1..value_range.end + 1);
        }
    }
}

impl XmlNode<'_> {
    /// Formats the element's start tag without the attribute `name`.
    pub fn format_start_tag_without(self, name: &str) -> String {
        let tag = self.get_start_tag_range();
        match self.find_attribute_ranges(name) {
            Some(AttributeRanges { name_range, value_range }) => [
                self.slice_raw(tag.start..name_range.start - 1),
                self.slice_raw(value_range.end + 1..tag.end),
            ]
            .concat(),
            None => self.slice_raw(tag).into(),
        }
    }

    /// Formats a copy of the element with the content `markup`.
    pub fn format_with_content(self, markup: &str) -> String {
        let start_tag = self.slice_raw(self.get_start_tag_range()).trim_end_matches(['/', '>']);
        format!("{start_tag}>{markup}</{}>", self.slice_raw(self.get_name_range()))
    }

    /// Formats the element without its children `name` that satisfy `predicate`. Returns `None` if
    /// there is no such child.
    pub fn format_without(
        self,
        name: &'static str,
        predicate: impl Fn(XmlNode) -> bool,
    ) -> Option<String> {
        let range = self.get_outer_range();
        let mut markup = String::new();
        let mut offset = range.start;
        for child in self.find_children(name).filter(|&child| predicate(child)) {
            markup += self.slice_raw(offset..child.get_outer_range().start);
            offset = child.get_outer_range().end;
        }
        (offset > range.start).then(|| markup + self.slice_raw(offset..range.end))
    }

    /// Formats a new element in this element's namespace. `attributes` must start with a space.
    pub fn format_element(self, name: &str, attributes: &str, text: &str) -> String {
        let prefix = self.get_prefix();
        let text = partial_escape(text);
        format!("<{prefix}{name}{attributes}>{text}</{prefix}{name}>")
    }
}
