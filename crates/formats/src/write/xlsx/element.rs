//! The elements of an XML part as slices of its text, so that those not changed are copied verbatim.

use quick_xml::{
    Reader,
    escape::unescape,
    events::{BytesStart, Event},
};

use super::error::{Result, XlsxError};

pub(super) struct XmlElement<'a> {
    tag: BytesStart<'a>,
    /// The whole element.
    pub markup: &'a str,
    /// The text between its tags.
    pub content: &'a str,
}

/// The outermost elements in `xml`.
fn parse_elements(xml: &str) -> Result<Vec<XmlElement<'_>>> {
    let mut reader = Reader::from_str(xml);
    let mut elements = Vec::new();
    loop {
        let start = reader.buffer_position() as usize;
        let (tag, content) = match reader.read_event()? {
            Event::Start(tag) => {
                let span = reader.read_to_end(tag.name())?;
                (tag, &xml[span.start as usize..span.end as usize])
            }
            Event::Empty(tag) => (tag, ""),
            Event::Eof => return Ok(elements),
            _ => continue,
        };
        elements.push(XmlElement {
            tag,
            markup: &xml[start..reader.buffer_position() as usize],
            content,
        });
    }
}

/// The element of `elements` with the local `name`.
pub(super) fn find_element<'a, 'b>(
    elements: &'b [XmlElement<'a>],
    name: &'static str,
) -> Result<&'b XmlElement<'a>> {
    elements
        .iter()
        .find(|element| element.get_name() == name)
        .ok_or(XlsxError::MissingElement(name))
}

/// The children of the root element of `xml`, which has the local `root_name`.
pub(super) fn parse_part<'a>(xml: &'a str, root_name: &'static str) -> Result<Vec<XmlElement<'a>>> {
    find_element(&parse_elements(xml)?, root_name)?.parse_children()
}

/// `xml` with each of the elements, which were parsed from it and do not overlap, replaced.
pub(super) fn replace_elements(xml: &str, mut replacements: Vec<(&XmlElement, String)>) -> String {
    replacements.sort_by_key(|(element, _)| element.markup.as_ptr());
    let mut result = String::with_capacity(xml.len());
    let mut offset = 0;
    for (element, replacement) in replacements {
        let start = element.markup.as_ptr().addr() - xml.as_ptr().addr();
        result.extend([&xml[offset..start], &replacement]);
        offset = start + element.markup.len();
    }
    result + &xml[offset..]
}

fn strip_prefix(name: &str) -> &str {
    name.split_once(':').map_or(name, |(_, local_name)| local_name)
}

impl<'a> XmlElement<'a> {
    /// The name without its prefix.
    pub fn get_name(&self) -> &str {
        strip_prefix(self.tag.name().0)
    }

    /// The namespace prefix with its colon, or an empty string.
    pub fn get_prefix(&self) -> &str {
        let name = self.tag.name().0;
        &name[..name.len() - self.get_name().len()]
    }

    pub fn parse_children(&self) -> Result<Vec<Self>> {
        parse_elements(self.content)
    }

    /// The value of the attribute with the local `name`.
    pub fn get_attribute(&self, name: &str) -> Option<String> {
        let mut attributes = self.tag.attributes();
        let attribute = attributes
            .with_checks(false)
            .flatten()
            .find(|attribute| strip_prefix(attribute.key.0) == name)?;
        Some(unescape(&attribute.value).ok()?.into_owned())
    }

    /// The element with new `content`, and with each of `attributes` set, or removed for `None`.
    pub fn rebuild(&self, attributes: &[(&str, Option<&str>)], content: &str) -> String {
        let name = self.tag.name().0;
        let mut markup = format!("<{name}");
        for attribute in self.tag.attributes().with_checks(false).flatten() {
            if attributes.iter().all(|(key, _)| *key != attribute.key.0) {
                markup +=
                    &format!(" {}=\"{}\"", attribute.key.0, attribute.value.replace('"', "&quot;"));
            }
        }
        for (key, value) in attributes {
            markup.extend(value.map(|value| format!(" {key}=\"{value}\"")));
        }
        match content {
            "" => markup + "/>",
            _ => format!("{markup}>{content}</{name}>"),
        }
    }
}
