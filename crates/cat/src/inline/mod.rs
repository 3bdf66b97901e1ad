//! Converts between a segment's markup and text in which each inline code is one short tag.
//!
//! A short tag has the code's element name and id: `<g id="1">…</g>`, `<ph id="2"/>`. Native markup
//! within a code is omitted, as are comments, term markers, font switches and deleted text.

mod anchors;
mod edit;
mod font_switches;
mod spans;

use std::{borrow::Cow, collections::HashMap, ops::Range};

pub(crate) use self::{
    edit::{EditSyntax, check_edit, format_edit, write_edit},
    spans::SpanLocator,
};

use self::{anchors::InlineAnchor, font_switches::FontSwitchMatcher};
use crate::{annotation::ITS_ANNOTATOR, xml::XmlNode};

/// The codes that enclose text.
const PAIRED_CODE_NAMES: [&str; 3] = ["g", "pc", "hi"];

#[derive(Clone, Copy, PartialEq)]
enum InlineCodeKind {
    Opening,
    Closing,
    Standalone,
}

/// An inline code.
struct InlineCode<'a> {
    /// The byte range of its short tag in the text.
    range: Range<usize>,
    markup: Cow<'a, str>,
    kind: InlineCodeKind,
}

/// The content of a source or target element.
#[derive(Default)]
pub(crate) struct InlineContent<'a> {
    pub text: String,
    /// Whether `text` contains anything but codes and whitespace.
    pub has_text: bool,
    codes: Vec<InlineCode<'a>>,
    /// The annotations in document order, which are not part of `text`.
    anchors: Vec<InlineAnchor<'a>>,
    /// The whitespace that was trimmed from each end of `text`.
    leading_whitespace: String,
    trailing_whitespace: String,
    /// Maps TMX's `i` attribute, which pairs `bpt` with `ept`, to the id from `x`, which matches
    /// codes across languages.
    ids_by_pair_id: HashMap<String, String>,
    font_switches: FontSwitchMatcher,
    /// If requested, the range of each node in the untrimmed text, by its offset in the markup.
    text_ranges: Option<HashMap<usize, Range<usize>>>,
}

fn is_deleted(node: XmlNode) -> bool {
    node.has_attribute_value("mtype", "x-sdl-deleted")
        || node.has_attribute_value("mtype", "x-sdl-feedback-deleted")
        || node.has_attribute_value("mtype", "x-mq-tc") && node.has_attribute_value("tctype", "del")
}

/// Whether `marker` belongs to a tracked change or to editcast, in which case an edit removes it.
fn is_transient(marker: XmlNode) -> bool {
    is_deleted(marker)
        || ["x-sdl-added", "x-sdl-feedback-added", "x-mq-tc"]
            .iter()
            .any(|marker_type| marker.has_attribute_value("mtype", marker_type))
        || marker.has_attribute_value("annotatorsRef", ITS_ANNOTATOR)
}

/// Returns the byte range of `text` without leading or trailing whitespace that contains a line
/// break.
fn trim_line_breaks(text: &str) -> Range<usize> {
    let trimmed_end = text.trim_ascii_end().len();
    let end = if text[trimmed_end..].contains('\n') { trimmed_end } else { text.len() };
    let trimmed_start = end - text[..end].trim_ascii_start().len();
    let start = if text[..trimmed_start].contains('\n') { trimmed_start } else { 0 };
    start..end
}

impl<'a> InlineContent<'a> {
    /// Parses the children of `node`. Leading and trailing line breaks are trimmed, since they are
    /// usually indentation.
    pub fn from_node(node: XmlNode<'a>) -> Self {
        Self::default().parse(node)
    }

    fn parse(self, node: XmlNode<'a>) -> Self {
        let mut content = self;
        content.add_children(node);
        let trimmed_range = trim_line_breaks(&content.text);
        content.trailing_whitespace = content.text.split_off(trimmed_range.end);
        content.leading_whitespace = content.text.drain(..trimmed_range.start).collect();
        let shift_offset = |offset: usize| {
            offset.clamp(trimmed_range.start, trimmed_range.end) - trimmed_range.start
        };
        let code_ranges = content.codes.iter_mut().map(|code| &mut code.range);
        for range in code_ranges.chain(content.anchors.iter_mut().map(|anchor| &mut anchor.range)) {
            *range = shift_offset(range.start)..shift_offset(range.end);
        }
        content
    }

    /// Returns the text that a size limit applies to: with all whitespace and without inline codes.
    pub fn to_plain_text(&self) -> String {
        let mut plain_text = self.leading_whitespace.clone();
        let mut start = 0;
        for code in &self.codes {
            plain_text += &self.text[start..code.range.start];
            start = code.range.end;
        }
        plain_text + &self.text[start..] + &self.trailing_whitespace
    }

    /// Returns the short tags, in text order.
    pub fn list_tags(&self) -> Vec<String> {
        self.codes.iter().map(|code| self.text[code.range.clone()].into()).collect()
    }

    /// Returns the text of `node`, or `None` if it has only codes and whitespace.
    pub fn extract_text(node: Option<XmlNode>) -> Option<String> {
        Some(InlineContent::from_node(node?))
            .filter(|content| content.has_text)
            .map(|content| content.text)
    }

    fn add_children(&mut self, parent: XmlNode<'a>) {
        for node in parent.iter_children() {
            let text_start = self.text.len();
            match node.get_name() {
                "" => self.add_text(&node.decode_characters().unwrap_or_default()),
                "mrk" if is_deleted(node) => {
                    // A comment on deleted text keeps an empty anchor.
                    let offset = self.text.len();
                    let annotations =
                        node.find_descendants("mrk").filter(|&marker| !is_transient(marker));
                    self.anchors.extend(
                        annotations.map(|marker| InlineAnchor::from_element(marker, offset)),
                    );
                }
                "mrk" if is_transient(node) => self.add_children(node),
                "mrk" | "sm" => {
                    let index = self.anchors.len();
                    self.anchors.push(InlineAnchor::from_element(node, self.text.len()));
                    self.add_children(node);
                    self.anchors[index].range.end = self.text.len();
                }
                "em" => anchors::add_end_marker(&mut self.anchors, node, self.text.len()),
                "cp" => {
                    let code_point = node
                        .get_attribute("hex")
                        .and_then(|hex| u32::from_str_radix(&hex, 16).ok());
                    self.text.extend(code_point.and_then(char::from_u32));
                }
                name if PAIRED_CODE_NAMES.contains(&name)
                    && !node.get_end_tag_range().is_empty() =>
                {
                    // Trados splits a paired code where a tracked change or a comment crosses it.
                    let has_start_tag = !node.has_attribute_value("start", "false");
                    let has_end_tag = !node.has_attribute_value("end", "false");
                    if has_start_tag {
                        let tag = self.format_short_tag(node, ">");
                        // An edit merges the two parts, so the `end="false"` attribute must be
                        // removed.
                        let markup = if has_end_tag {
                            node.slice_raw(node.get_start_tag_range()).into()
                        } else {
                            node.format_start_tag_without("end").into()
                        };
                        self.add_code(&tag, markup, InlineCodeKind::Opening);
                    }
                    self.add_children(node);
                    if has_end_tag {
                        self.add_code(
                            &format!("</{name}>"),
                            node.slice_raw(node.get_end_tag_range()).into(),
                            InlineCodeKind::Closing,
                        );
                    }
                }
                _ if self.font_switches.add_anchor(node, self.text.len(), &mut self.anchors) => {}
                _ => {
                    let tag = self.format_short_tag(node, "/>");
                    self.add_code(
                        &tag,
                        node.slice_raw(node.get_outer_range()).into(),
                        InlineCodeKind::Standalone,
                    );
                }
            }
            if let Some(text_ranges) = &mut self.text_ranges {
                text_ranges.insert(node.get_outer_range().start, text_start..self.text.len());
            }
        }
    }

    fn add_text(&mut self, text: &str) {
        self.has_text |= !text.trim_start().is_empty();
        self.text.push_str(text);
    }

    fn add_code(&mut self, tag: &str, markup: Cow<'a, str>, kind: InlineCodeKind) {
        self.codes.push(InlineCode {
            range: self.text.len()..self.text.len() + tag.len(),
            markup,
            kind,
        });
        self.text.push_str(tag);
    }

    fn format_short_tag(&mut self, node: XmlNode, terminator: &str) -> String {
        let mut id = ["startRef", "id", "x"].into_iter().find_map(|name| node.get_attribute(name));
        if let Some(pair_id) = node.get_attribute("i") {
            let first_id = id.as_deref().unwrap_or(&pair_id).to_owned();
            id = Some(self.ids_by_pair_id.entry(pair_id.into()).or_insert(first_id).clone().into());
        }
        format_tag(node.get_name(), id.as_deref(), terminator)
    }
}

/// Formats the short tag of the element `name`. `terminator` is `>` or `/>`.
pub(crate) fn format_tag(name: &str, id: Option<&str>, terminator: &str) -> String {
    let is_unsafe = |character: char| !(character.is_alphanumeric() || "-_.:".contains(character));
    match id {
        Some(id) => format!("<{name} id=\"{}\"{terminator}", id.replace(is_unsafe, "_")),
        None => format!("<{name}{terminator}"),
    }
}
