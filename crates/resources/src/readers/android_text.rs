//! The text of an Android string as the application shows it: AAPT2's rules for escapes, quotes
//! and white space.

use roxmltree::Node;

use super::{
    escapes::{InvalidUnicodeEscape, read_escape},
    xml::XmlDocument,
};
use crate::{ResourceError, content::Content, error::check_depth};

#[derive(PartialEq)]
pub(super) struct Problem {
    pub message: &'static str,
    pub fails_build: bool,
}

#[derive(Default)]
pub(super) struct AndroidText {
    text: String,
    pub problems: Vec<Problem>,
    /// The texts in `<xliff:g>`, except placeholders, which the checks compare.
    pub protected_texts: Vec<String>,
    is_reference: bool,
    is_quoted: bool,
    has_cdata: bool,
    /// Whether unquoted white space precedes the next character.
    has_pending_space: bool,
}

impl AndroidText {
    pub fn read(document: &XmlDocument, element: Node) -> Result<Self, ResourceError> {
        let mut text = Self {
            is_reference: element.text().is_some_and(is_reference),
            has_cdata: document.get_markup(element).contains("<![CDATA["),
            ..Self::default()
        };
        text.push_children(element, 0, document.find_line(element))?;
        if !text.is_reference {
            text.check_initial_character(element);
        }
        Ok(text)
    }

    pub fn into_content(self) -> Content {
        if self.is_reference { Content::Opaque } else { Content::Text(self.text) }
    }

    /// Reports an unescaped `@` or `?` at the start of a text that is not a reference.
    fn check_initial_character(&mut self, element: Node) {
        let raw_text = element.text().unwrap_or_default().trim_ascii_start();
        if self.text.len() <= 1 {
            return;
        }
        if raw_text.starts_with('@') {
            // AAPT2 keeps a text that is not a well-formed reference, but AAPT rejects it.
            self.report_problem("an initial `@` marks a resource reference; write `\\@`", false);
        } else if raw_text.starts_with('?') {
            // AAPT2 takes any other unstyled text as the name of an attribute, and fails to link it.
            let fails_build =
                element.first_element_child().is_none() && !raw_text.contains(['/', ':']);
            self.report_problem("an initial `?` marks a theme attribute; write `\\?`", fails_build);
        }
    }

    fn push_children(
        &mut self,
        parent: Node,
        depth: usize,
        line: usize,
    ) -> Result<(), ResourceError> {
        check_depth(depth, line)?;
        for child in parent.children() {
            if child.is_text() {
                self.push_text(child.text().unwrap_or_default());
            } else if child.is_element() && child.tag_name().namespace().is_some() {
                // AAPT2 keeps only the content of `<xliff:g>` and other namespaced elements.
                let start = self.text.len();
                self.push_children(child, depth + 1, line)?;
                let content = self.text[start..].trim();
                if child.tag_name().name() == "g"
                    && child.first_element_child().is_none()
                    && content.contains(char::is_alphabetic)
                    && !content.contains(['%', '{'])
                {
                    self.protected_texts.push(content.into());
                }
            } else if child.is_element() {
                self.push_start_tag(child);
                if child.has_children() {
                    self.push_children(child, depth + 1, line)?;
                    self.push_tag(&format!("</{}>", child.tag_name().name()));
                }
            }
        }
        Ok(())
    }

    fn push_start_tag(&mut self, element: Node) {
        let mut tag = format!("<{}", element.tag_name().name());
        for attribute in element.attributes() {
            tag.extend([" ", attribute.name(), "=\"", attribute.value(), "\""]);
        }
        tag.push_str(if element.has_children() { ">" } else { "/>" });
        self.push_tag(&tag);
    }

    fn push_tag(&mut self, tag: &str) {
        for character in tag.chars() {
            self.push_character(character);
        }
    }

    fn push_character(&mut self, character: char) {
        if std::mem::take(&mut self.has_pending_space) && !self.text.is_empty() {
            self.text.push(' ');
        }
        self.text.push(character);
    }

    fn push_text(&mut self, raw_text: &str) {
        self.text.reserve(raw_text.len());
        let has_escaped_markup = raw_text.contains('<');
        let start_length = raw_text.trim_ascii_start().len();
        let end_length = raw_text.len() - raw_text.trim_ascii_end().len();
        let mut characters = raw_text.chars();
        while let Some(character) = characters.next() {
            match character {
                '\\' => match read_escape(&mut characters) {
                    Ok(Some(escaped)) => self.push_character(escaped),
                    Ok(None) => {}
                    Err(_) => self.report_problem(InvalidUnicodeEscape::MESSAGE, true),
                },
                '"' => {
                    self.is_quoted = !self.is_quoted;
                    let remaining_length = characters.as_str().len();
                    if remaining_length + 1 == start_length || remaining_length == end_length {
                        continue;
                    }
                    if has_escaped_markup {
                        // `href="…"` works without its quotes, and must equal `href=\"…\"`.
                        self.push_character('"');
                    } else {
                        self.report_problem(
                            "Android removes an unescaped `\"`; write `\\\"`",
                            false,
                        );
                    }
                }
                '\'' if !self.is_quoted => {
                    // Only some versions of the build tools reject an apostrophe in CDATA.
                    self.report_problem("unescaped apostrophe; write `\\'`", !self.has_cdata);
                    self.push_character(character);
                }
                _ if character.is_ascii_whitespace() && !self.is_quoted => {
                    self.has_pending_space = true;
                }
                _ => self.push_character(character),
            }
        }
    }

    fn report_problem(&mut self, message: &'static str, fails_build: bool) {
        let problem = Problem { message, fails_build };
        if !self.problems.contains(&problem) {
            self.problems.push(problem);
        }
    }
}

/// Whether `text` names another resource or a theme attribute, as `@string/title` does.
fn is_reference(text: &str) -> bool {
    let text = text.trim();
    let is_name = |name: &str| {
        name.starts_with(|character: char| character.is_ascii_lowercase())
            && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_.:/".contains(&byte))
    };
    matches!(text, "@null" | "@empty")
        || text.starts_with('@') && text.contains('/') && !text.contains(' ')
        || text.strip_prefix('?').is_some_and(is_name)
}
