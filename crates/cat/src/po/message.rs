//! One message of a PO file: its fields and comments, and the changes that annotate it.

use std::ops::Range;

use super::strings::{quote_string, unquote_string};
use crate::{
    Annotation, CatErrorKind, UserContent, UserContentKind,
    entry::AUTO_CONFIRMATION_MARKER,
    note::{is_signed, sign_note, strip_signature},
    splices::Splices,
};

/// Marks a post-edit. PO has no flag that distinguishes a human translation from MT that was never
/// marked fuzzy.
pub(super) const POST_EDITED_COMMENT: &str = "# post-edited";
/// Each form becomes a segment with a copy of the source. No language has more than six.
pub(super) const MAX_PLURAL_FORMS: usize = 20;

/// One message with its comments, and the blank lines and obsolete messages before it.
#[derive(Default)]
pub(crate) struct PoMessage {
    pub text: String,
    pub line: u64,
    /// The byte offset in `text` of the first comment or keyword.
    pub start_offset: usize,
    comments: Vec<Range<usize>>,
    pub(super) fields: Vec<PoField>,
}

/// A keyword, such as `msgid`, with its string.
pub(super) struct PoField {
    keyword: String,
    /// The unquoted and concatenated string.
    pub value: String,
    /// The line of the keyword.
    pub line: u64,
    /// The byte range of the field's lines in the message text.
    range: Range<usize>,
}

impl PoField {
    pub fn is_translation(&self) -> bool {
        self.keyword.starts_with("msgstr")
    }
}

/// Returns the key in the signature of a form's note. The first form has none.
fn format_form_key(form_index: usize) -> Option<String> {
    (form_index > 0).then(|| format!("[{form_index}]"))
}

impl PoMessage {
    /// Wraps `text` that has no segment, and is copied unchanged.
    pub(super) fn from_obsolete_text(text: String) -> Self {
        Self { text, ..Self::default() }
    }

    pub(super) fn parse_line(
        &mut self,
        content: &str,
        range: Range<usize>,
        line: u64,
    ) -> Result<(), CatErrorKind> {
        if self.comments.is_empty() && self.fields.is_empty() {
            self.start_offset = range.start;
            self.line = line;
        }
        if content.contains("\rmsgid") {
            return Err(CatErrorKind::CarriageReturnLineEndings);
        } else if content.starts_with('#') {
            self.comments.push(range);
        } else if content.starts_with('"') {
            let field = self.fields.last_mut().ok_or(CatErrorKind::ExpectedKeyword)?;
            field.value.push_str(&unquote_string(content)?);
            field.range.end = range.end;
        } else if !content.is_empty() {
            let (keyword, string) =
                content.split_at(content.find([' ', '\t', '"']).unwrap_or(content.len()));
            let previous_keyword = self.fields.last().map(|field| field.keyword.as_str());
            let is_valid_order = match (previous_keyword, keyword) {
                (None, "msgctxt")
                | (None | Some("msgctxt"), "msgid")
                | (Some("msgid"), "msgid_plural" | "msgstr") => true,
                (Some(previous_keyword), _) => {
                    keyword.starts_with("msgstr[")
                        && (previous_keyword == "msgid_plural"
                            || previous_keyword.starts_with("msgstr["))
                }
                (None, _) => false,
            };
            if !is_valid_order {
                return Err(CatErrorKind::UnexpectedKeyword);
            }
            if self.iter_target_fields().count() == MAX_PLURAL_FORMS {
                return Err(CatErrorKind::TooManyPluralForms(MAX_PLURAL_FORMS));
            }
            self.fields.push(PoField {
                line,
                keyword: keyword.into(),
                value: unquote_string(string)?,
                range,
            });
        }
        Ok(())
    }

    pub(super) fn get_field(&self, keyword: &str) -> Option<&str> {
        self.fields.iter().find(|field| field.keyword == keyword).map(|field| field.value.as_str())
    }

    /// Yields the `msgstr`, or that of each plural form.
    pub(super) fn iter_target_fields(&self) -> impl Iterator<Item = &PoField> {
        self.fields.iter().filter(|field| field.is_translation())
    }

    fn get_comments(&self) -> impl Iterator<Item = &str> {
        self.comments.iter().map(|range| self.text[range.clone()].trim())
    }

    /// Whether `msgmerge` took the translation from another message, whose source is in `#|` lines.
    pub(super) fn has_previous_source(&self) -> bool {
        self.get_comments().any(|comment| comment.starts_with("#|"))
    }

    /// Yields the translator comments, without editcast's notes and auto-confirmation marker.
    fn iter_translator_comments(&self) -> impl Iterator<Item = &str> {
        self.get_comments()
            .filter_map(|comment| comment.strip_prefix("# "))
            .filter(|comment| !is_signed(comment) && !comment.starts_with(AUTO_CONFIRMATION_MARKER))
    }

    /// Joins the developer's comments and the translator's, one per line.
    pub(super) fn join_comments(&self) -> String {
        let developer_comments =
            self.get_comments().filter_map(|comment| comment.strip_prefix("#."));
        let translator_comments = self
            .iter_translator_comments()
            .filter(|&comment| Some(comment) != POST_EDITED_COMMENT.strip_prefix("# "));
        Vec::from_iter(developer_comments.chain(translator_comments).map(str::trim)).join("\n")
    }

    /// Yields the flags, such as `fuzzy` and `c-format`.
    pub(super) fn iter_flags(&self) -> impl Iterator<Item = &str> {
        let lines = self.get_comments().filter_map(|comment| comment.strip_prefix("#,"));
        lines.flat_map(|line| line.split(',')).map(str::trim)
    }

    /// Returns editcast's note on the form at `form_index`, without its signature.
    pub(super) fn find_note(&self, form_index: usize) -> Option<String> {
        let form_key = format_form_key(form_index);
        self.find_signed_comments().find_map(|range| {
            strip_signature(form_key.as_deref(), &self.text[range].trim_start()[1..])
        })
    }

    fn find_signed_comments(&self) -> impl Iterator<Item = Range<usize>> {
        self.comments
            .iter()
            .filter(|&range| is_signed(&self.text[range.clone()].trim_start()[1..]))
            .cloned()
    }

    pub(super) fn was_edited(&self) -> bool {
        self.get_comments().any(|comment| comment == POST_EDITED_COMMENT)
    }

    /// Returns the byte range of the flags line that contains `fuzzy`, and its other flags.
    pub(super) fn find_fuzzy_flags(&self) -> Option<(Range<usize>, Vec<&str>)> {
        self.comments.iter().find_map(|range| {
            let flags =
                self.text[range.clone()].trim().strip_prefix("#,")?.split(',').map(str::trim);
            let (fuzzy_flags, other_flags): (Vec<_>, _) = flags.partition(|&flag| flag == "fuzzy");
            (!fuzzy_flags.is_empty()).then(|| (range.clone(), other_flags))
        })
    }

    /// Visits the source, every translated form and the translator comments. Skips the header.
    pub fn visit_texts(&self, visitor: &mut dyn FnMut(UserContent)) {
        let Some(source) = self.get_field("msgid").filter(|source| !source.is_empty()) else {
            return;
        };
        let segment =
            UserContent::from_segment(self.line, self.get_field("msgctxt").unwrap_or(""), source);
        visitor(segment);
        for field in &self.fields {
            if field.is_translation() && !field.value.is_empty() {
                let translation = format!("{} {}", field.keyword, field.value);
                visitor(segment.with_value(UserContentKind::Translation, &translation));
            }
        }
        for comment in self.iter_translator_comments() {
            visitor(segment.with_value(UserContentKind::Comment, comment));
        }
    }

    pub fn detect_line_ending(&self) -> &'static str {
        if self.text.contains("\r\n") { "\r\n" } else { "\n" }
    }

    /// Applies `annotations`, each to the form at its index. `covers_message` is true if they include
    /// every form. A note is written as a translator comment, which `msgmerge` preserves.
    pub fn write_annotations(
        &self,
        annotations: &[(usize, Annotation)],
        covers_message: bool,
        splices: &mut Splices,
    ) {
        for range in self.find_signed_comments() {
            splices.remove(range);
        }
        for (form_index, annotation) in annotations {
            if let Some(note) = &annotation.note {
                self.insert_comment(
                    &sign_note(format_form_key(*form_index).as_deref(), note),
                    splices,
                );
            }
            if let Some(text) = &annotation.edited_target {
                self.replace_target(*form_index, text, splices);
            }
        }
        // The fuzzy flag applies to the whole message, so it stays until every form is confirmed.
        if covers_message && annotations.iter().all(|(_, annotation)| annotation.should_confirm) {
            let is_edited =
                annotations.iter().any(|(_, annotation)| annotation.edited_target.is_some());
            self.confirm(is_edited, splices);
        }
    }

    /// Inserts a translator comment before all other comments.
    pub fn insert_comment(&self, text: &str, splices: &mut Splices) {
        splices.insert(self.start_offset, format!("# {text}{}", self.detect_line_ending()));
    }

    pub(super) fn replace_target(&self, form_index: usize, text: &str, splices: &mut Splices) {
        if let Some(field) = self.iter_target_fields().nth(form_index) {
            let line_ending = self.detect_line_ending();
            let line = format!("{} {}{line_ending}", field.keyword, quote_string(text));
            splices.replace(field.range.clone(), line);
        }
    }

    /// Removes the `fuzzy` flag, and records whether a person `has_reviewed` the message.
    pub(super) fn confirm(&self, has_reviewed: bool, splices: &mut Splices) {
        let line_ending = self.detect_line_ending();
        match self.find_fuzzy_flags() {
            Some((range, other_flags)) if other_flags.is_empty() => splices.remove(range),
            Some((range, other_flags)) => {
                splices.replace(range, format!("#, {}{line_ending}", other_flags.join(", ")))
            }
            None => {}
        }
        if has_reviewed && !self.was_edited() {
            splices.insert(self.start_offset, format!("{POST_EDITED_COMMENT}{line_ending}"));
        }
    }

    /// Adds the flag to the existing flags line, since gettext reads only the last one.
    pub(super) fn add_fuzzy_flag(&self, splices: &mut Splices) {
        if self.find_fuzzy_flags().is_some() {
            return;
        }
        let find_flags = |range: &Range<usize>| {
            let line = self.text[range.clone()].trim_start();
            line.strip_prefix("#,").map(|flags| range.end - flags.len())
        };
        match (self.comments.iter().rev().find_map(find_flags), self.fields.first()) {
            (Some(offset), _) => splices.insert(offset, " fuzzy,"),
            (None, Some(field)) => {
                splices.insert(field.range.start, format!("#, fuzzy{}", self.detect_line_ending()))
            }
            (None, None) => {}
        }
    }
}
