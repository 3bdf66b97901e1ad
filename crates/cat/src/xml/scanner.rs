//! Splits a document into units and the text between them, and checks that it is well-formed.

use std::{
    io::{self, BufRead, Read},
    mem,
    ops::Range,
};

use quick_xml::{
    Reader,
    escape::{resolve_xml_entity, unescape},
    events::{BytesStart, Event},
};

use super::{
    strip_namespace_prefix,
    tree::{XmlNode, XmlNodeKind, XmlTree},
};
use crate::{CatErrorKind, Error, FilePosition, encoding::Utf8Reader, error::Result};

const MAX_DEPTH: usize = 100;
const MAX_ATTRIBUTES: usize = 200;
const MAX_UNIT_BYTES: usize = 8 << 20;
/// Large, because Trados and MateCat embed the original document as one text node.
const MAX_TEXT_NODE_BYTES: usize = 200 << 20;
const CHUNK_BYTES: usize = 1 << 16;
/// The elements whose attributes are inherited by the units within them.
const SCOPE_ELEMENTS: [&str; 5] = ["xliff", "file", "group", "tmx", "body"];
/// Pairs of an element and an attribute that applies to the element's following siblings.
const SIBLING_SCOPE_ATTRIBUTES: [(&str, &str); 3] =
    [("header", "srclang"), ("profiles", "generalProfile"), ("profiles", "storageProfile")];

/// Records the bytes that the parser consumes, so that they can be written back unchanged.
struct RecordingReader<'a> {
    inner: Utf8Reader<'a>,
    recorded_bytes: Vec<u8>,
    max_bytes: usize,
}

impl Read for RecordingReader<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let byte_count = self.fill_buf()?.read(buffer)?;
        self.consume(byte_count);
        Ok(byte_count)
    }
}

impl BufRead for RecordingReader<'_> {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        if self.recorded_bytes.len() > self.max_bytes + CHUNK_BYTES {
            return Err(io::Error::other(format!(
                "an element has more than {} MiB",
                self.max_bytes >> 20
            )));
        }
        self.inner.fill_buf()
    }

    fn consume(&mut self, byte_count: usize) {
        if byte_count > 0 {
            let buffer = self.inner.fill_buf().expect("consumed bytes are already buffered");
            self.recorded_bytes.extend_from_slice(&buffer[..byte_count]);
        }
        self.inner.consume(byte_count);
    }
}

/// An attribute that units inherit.
struct InheritedAttribute {
    /// The depth of the element within which the attribute applies.
    depth: usize,
    name: String,
    value: String,
}

/// The attributes of a unit's ancestors, outermost first.
#[derive(Default)]
pub(crate) struct AttributeScope {
    attributes: Vec<InheritedAttribute>,
}

impl AttributeScope {
    /// Returns the innermost value of the attribute `name`.
    pub fn get(&self, name: &str) -> Option<&str> {
        self.attributes
            .iter()
            .rev()
            .find(|attribute| attribute.name == name)
            .map(|attribute| attribute.value.as_str())
    }

    /// Finds the prefix, including its colon, of the namespace whose URI contains `uri_fragment`.
    pub fn find_namespace_prefix(&self, uri_fragment: &str) -> Option<String> {
        self.attributes.iter().find_map(|attribute| {
            let prefix = attribute.name.strip_prefix("xmlns:")?;
            attribute.value.contains(uri_fragment).then(|| format!("{prefix}:"))
        })
    }

    /// Adds an attribute, replacing any with the same `depth` and `name`.
    fn insert(&mut self, depth: usize, name: &str, value: String) {
        self.attributes.retain(|attribute| attribute.depth != depth || attribute.name != name);
        self.attributes.push(InheritedAttribute { depth, name: name.into(), value });
    }

    /// Removes the innermost attributes that are deeper than `depth`.
    fn truncate_to_depth(&mut self, depth: usize) {
        while self.attributes.pop_if(|attribute| attribute.depth > depth).is_some() {}
    }
}

/// A root element that a scanner accepts.
#[derive(Clone, Copy)]
pub(crate) struct RootElement {
    pub name: &'static str,
    /// The names of the elements that are parsed into trees.
    pub unit_names: &'static [&'static str],
}

/// A contiguous part of the document, which may end with a unit.
pub(crate) struct XmlChunk<'a> {
    pub text: &'a str,
    pub unit: Option<XmlNode<'a>>,
    pub root: &'a str,
    pub scope: &'a AttributeScope,
    /// The start of the unit, or of the chunk if it has none.
    pub position: FilePosition,
}

pub(crate) struct XmlScanner<'a> {
    reader: Reader<RecordingReader<'a>>,
    buffer: Vec<u8>,
    accepted_roots: &'static [RootElement],
    root: Option<RootElement>,
    scope: AttributeScope,
    depth: usize,
    tree: XmlTree,
    /// The offset of the first recorded byte in the decoded stream.
    chunk_offset: u64,
    /// The position of the first recorded byte.
    chunk_position: FilePosition,
}

impl<'a> XmlScanner<'a> {
    pub fn new(inner: Utf8Reader<'a>, accepted_roots: &'static [RootElement]) -> Self {
        let reader = Reader::from_reader(RecordingReader {
            inner,
            recorded_bytes: Vec::new(),
            max_bytes: MAX_TEXT_NODE_BYTES,
        });
        Self {
            reader,
            buffer: Vec::new(),
            accepted_roots,
            root: None,
            scope: AttributeScope::default(),
            depth: 0,
            tree: XmlTree::default(),
            chunk_offset: 0,
            chunk_position: FilePosition::START,
        }
    }

    /// Returns the number of recorded bytes for which the parser has emitted events.
    fn count_parsed_bytes(&self) -> usize {
        (self.reader.buffer_position() - self.chunk_offset) as usize
    }

    fn compute_position(&self, offset: usize) -> FilePosition {
        let recorded_bytes = &self.reader.get_ref().recorded_bytes;
        self.chunk_position.advance_by(&recorded_bytes[..offset.min(recorded_bytes.len())])
    }

    pub fn read_chunk(&mut self) -> Result<Option<XmlChunk<'_>>> {
        let parsed_bytes = self.count_parsed_bytes();
        self.chunk_position = self.compute_position(parsed_bytes);
        self.chunk_offset = self.reader.buffer_position();
        self.reader.get_mut().recorded_bytes.drain(..parsed_bytes);
        self.tree.clear();
        let mut buffer = mem::take(&mut self.buffer);
        while self.tree.is_open() || self.tree.is_empty() && self.count_parsed_bytes() < CHUNK_BYTES
        {
            buffer.clear();
            let start_offset = self.count_parsed_bytes();
            let event = self.reader.read_event_into(&mut buffer);
            let is_eof = matches!(event, Ok(Event::Eof));
            let result = event
                .map_err(convert_parse_error)
                .and_then(|event| self.handle_event(&event, start_offset));
            result.map_err(|cause| self.compute_position(start_offset).create_error(cause))?;
            if is_eof {
                break;
            }
        }
        self.buffer = buffer;
        self.reader.get_mut().max_bytes = MAX_TEXT_NODE_BYTES;
        let text =
            str::from_utf8(&self.reader.get_ref().recorded_bytes[..self.count_parsed_bytes()])
                .map_err(|error| self.create_utf8_error(error.valid_up_to()))?;
        let unit = self.tree.get_root(text);
        Ok((!text.is_empty()).then(|| XmlChunk {
            text,
            unit,
            root: self.root.map_or("", |root| root.name),
            scope: &self.scope,
            position: self.compute_position(unit.map_or(0, |unit| unit.get_outer_range().start)),
        }))
    }

    fn create_utf8_error(&self, offset: usize) -> Error {
        self.compute_position(offset).create_error(CatErrorKind::InvalidUtf8)
    }

    fn handle_event(&mut self, event: &Event, start_offset: usize) -> Result<(), CatErrorKind> {
        let span = start_offset..self.count_parsed_bytes();
        match event {
            Event::Start(tag) => self.open_element(tag, span)?,
            Event::Empty(tag) => {
                self.open_element(tag, span.clone())?;
                self.close_element(span.end..span.end);
            }
            Event::End(_) => self.close_element(span),
            Event::GeneralRef(name) => {
                let character = name
                    .resolve_char_ref()
                    .map_err(|error| CatErrorKind::InvalidXml(error.to_string()))?;
                if character.is_none() && resolve_xml_entity(name).is_none() {
                    return Err(CatErrorKind::UnknownEntity(String::from(&**name)));
                }
                self.tree.push_text(XmlNodeKind::Text, span);
            }
            Event::Text(_) => self.tree.push_text(XmlNodeKind::Text, span),
            Event::CData(_) => self.tree.push_text(XmlNodeKind::CData, span),
            Event::DocType(text) if text.contains("<!ENTITY") => {
                return Err(CatErrorKind::EntityDeclaration);
            }
            Event::Eof if self.depth > 0 || self.root.is_none() => {
                return Err(CatErrorKind::UnexpectedEof);
            }
            _ => {}
        }
        Ok(())
    }

    fn open_element(&mut self, tag: &BytesStart, span: Range<usize>) -> Result<(), CatErrorKind> {
        let name = tag.name().0;
        if self.depth == 0 {
            let accepted_root =
                self.accepted_roots.iter().find(|root| root.name == strip_namespace_prefix(name));
            if accepted_root.is_none() || self.root.is_some() {
                return Err(CatErrorKind::UnexpectedRoot {
                    expected_names: self.accepted_roots.iter().map(|root| root.name).collect(),
                    actual_name: name.into(),
                });
            }
            self.root = accepted_root.copied();
        }
        self.depth += 1;
        if self.depth > MAX_DEPTH {
            return Err(CatErrorKind::MaxDepthExceeded(MAX_DEPTH));
        }
        let is_unit_start =
            self.root.is_some_and(|root| root.unit_names.contains(&strip_namespace_prefix(name)));
        if is_unit_start && !self.tree.is_open() {
            self.reader.get_mut().max_bytes = span.start + MAX_UNIT_BYTES;
        }
        let is_in_unit = is_unit_start || self.tree.is_open();
        let is_scope = !is_in_unit && SCOPE_ELEMENTS.contains(&strip_namespace_prefix(name));
        // The tag's text starts after its `<`.
        let get_range = |substring: &str| {
            let start = span.start + 1 + substring.as_ptr().addr() - tag.as_ptr().addr();
            start..start + substring.len()
        };
        if is_in_unit {
            self.tree.open_element(get_range(name), span.clone());
        }
        let create_attribute_error =
            |message| CatErrorKind::InvalidAttribute { element_name: name.into(), message };
        for (attribute_index, attribute) in tag.attributes().with_checks(false).enumerate() {
            let attribute = attribute.map_err(|error| create_attribute_error(error.to_string()))?;
            let value = unescape(&attribute.value)
                .map_err(|error| create_attribute_error(error.to_string()))?;
            if attribute_index == MAX_ATTRIBUTES {
                return Err(CatErrorKind::TooManyAttributes(MAX_ATTRIBUTES));
            } else if is_in_unit {
                self.tree.push_attribute(get_range(attribute.key.0), get_range(&attribute.value));
            } else if is_scope
                || SIBLING_SCOPE_ATTRIBUTES
                    .contains(&(strip_namespace_prefix(name), attribute.key.0))
            {
                let depth = self.depth - usize::from(!is_scope);
                self.scope.insert(depth, attribute.key.0, value.into());
            }
        }
        Ok(())
    }

    fn close_element(&mut self, span: Range<usize>) {
        self.depth -= 1;
        self.tree.close_element(span);
        self.scope.truncate_to_depth(self.depth);
    }
}

fn convert_parse_error(error: quick_xml::Error) -> CatErrorKind {
    match error {
        quick_xml::Error::Encoding(_) => CatErrorKind::InvalidUtf8,
        quick_xml::Error::Io(error) => CatErrorKind::InvalidXml(error.to_string()),
        error => CatErrorKind::InvalidXml(format!("{:.300}", error.to_string())),
    }
}
