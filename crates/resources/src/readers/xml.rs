//! XML parsing with line numbers.

use roxmltree::{Document, Node, ParsingOptions};

use crate::{ResourceError, ResourceFormat, error::check_limit, lines::LineIndex};

const MAX_ENTITY_EXPANSION_BYTES: usize = 1 << 28;
/// How many nested references `roxmltree` allows for each reference in the document.
const MAX_NESTED_REFERENCE_COUNT: usize = 255;

pub(super) struct XmlDocument<'a> {
    document: Document<'a>,
    lines: LineIndex<'a>,
}

impl<'a> XmlDocument<'a> {
    /// Parses `text`, whose root element must be named `root_name`.
    pub fn parse(
        text: &'a str,
        format: ResourceFormat,
        root_name: &str,
    ) -> Result<Self, ResourceError> {
        let lines = LineIndex::new(text);
        let expansion_bytes = estimate_entity_expansion(text);
        check_limit(
            "the size in bytes of entities",
            expansion_bytes,
            MAX_ENTITY_EXPANSION_BYTES,
            1,
        )?;
        // Property lists and Qt files have a DOCTYPE, and Android projects declare entities in one.
        let options = ParsingOptions { allow_dtd: true, ..ParsingOptions::default() };
        let document = Document::parse_with_options(text, options).map_err(|error| {
            use roxmltree::Error::{UnclosedRootNode, UnexpectedEndOfStream};
            let line = match error {
                UnclosedRootNode | UnexpectedEndOfStream => lines.find_line(text.trim_end().len()),
                _ => error.pos().row as usize,
            };
            ResourceError::syntax(format, line, error)
        })?;
        let parsed = Self { document, lines };
        let found_name = parsed.get_root().tag_name().name();
        if found_name != root_name {
            let message = format!("the root element is <{found_name}>, expected <{root_name}>");
            return Err(ResourceError::syntax(
                format,
                parsed.find_line(parsed.get_root()),
                message,
            ));
        }
        Ok(parsed)
    }

    pub fn get_root(&self) -> Node<'_, 'a> {
        self.document.root_element()
    }

    pub fn find_line(&self, node: Node) -> usize {
        self.lines.find_line(node.range().start)
    }

    /// Returns the comment before `element`, unless it trails another element's line.
    pub fn find_comment<'n>(&self, element: Node<'n, '_>) -> Option<&'n str> {
        let mut siblings = element.prev_siblings().skip(1).filter(|node| !node.is_text());
        let comment = siblings.next().filter(Node::is_comment)?;
        let is_trailing = siblings.next().is_some_and(|previous| {
            self.lines.find_line(previous.range().end) == self.find_line(comment)
        });
        if is_trailing { None } else { comment.text() }
    }

    /// Returns the markup of `node` as it is written in the file.
    pub fn get_markup(&self, node: Node) -> &'a str {
        &self.document.input_text()[node.range()]
    }
}

/// Returns an upper bound of the text that entity references produce. `roxmltree` limits their
/// nesting, but not how often a long entity is used.
fn estimate_entity_expansion(text: &str) -> usize {
    let literals = text.split("<!ENTITY").skip(1).filter_map(|declaration| {
        let literal = &declaration[declaration.find(['"', '\''])?..];
        literal[1..].split(&literal[..1]).next()
    });
    let mut max_length = 0;
    let mut nested_count = 1;
    for literal in literals {
        max_length = literal.len().max(max_length);
        if literal.matches('&').count() > literal.matches("&#").count() {
            nested_count = MAX_NESTED_REFERENCE_COUNT;
        }
    }
    max_length.saturating_mul(nested_count).saturating_mul(text.matches('&').count())
}

/// Iterates over the child elements of `parent` that are named `name`.
pub(super) fn list_children<'n, 'a>(
    parent: Node<'n, 'a>,
    name: &'static str,
) -> impl Iterator<Item = Node<'n, 'a>> {
    parent.children().filter(move |child| child.has_tag_name(name))
}

/// Returns all text in `element`, which a comment may divide into several nodes.
pub(super) fn collect_text(element: Node) -> String {
    element.descendants().filter(Node::is_text).filter_map(|node| node.text()).collect()
}

/// Returns the text of the first child of `parent` that is named `name`.
pub(super) fn find_child_text(parent: Node, name: &'static str) -> Option<String> {
    list_children(parent, name).next().map(collect_text)
}
