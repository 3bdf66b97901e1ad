//! Reads and annotates gettext PO files, one message at a time.

mod editing;
mod header;
mod message;
mod plural_expression;
mod plural_forms;
mod strings;
mod syntax;

use std::{
    io::{BufRead, Read},
    mem,
};

use editcast_record::TranslationOrigin;

pub(crate) use self::message::PoMessage;
use self::{
    header::PoHeader,
    message::{POST_EDITED_COMMENT, PoField},
};
use crate::{
    CatEntry, CatErrorKind, ConfirmationState, FilePosition,
    encoding::Utf8Reader,
    entry::{ParsedSegment, normalize_name},
    error::Result,
    language_cache::LanguageCache,
    target::have_different_line_breaks,
};

const MAX_MESSAGE_BYTES: usize = 8 << 20;

pub(crate) struct PoReader<'a> {
    reader: Utf8Reader<'a>,
    line: u64,
    /// The first line of the next message, if it has been read already.
    lookahead_line: String,
    header: PoHeader,
}

impl<'a> PoReader<'a> {
    pub fn new(reader: Utf8Reader<'a>) -> Self {
        Self { reader, line: 0, lookahead_line: String::new(), header: PoHeader::default() }
    }

    fn get_position(&self) -> FilePosition {
        FilePosition { line: self.line, column: 1 }
    }

    fn read_line(&mut self) -> Result<String> {
        if self.lookahead_line.is_empty() {
            self.line += 1;
            let result = self
                .reader
                .by_ref()
                .take(MAX_MESSAGE_BYTES as u64 + 1)
                .read_line(&mut self.lookahead_line);
            result.map_err(|cause| {
                self.get_position().create_error(CatErrorKind::UnreadableLine(cause))
            })?;
        }
        Ok(mem::take(&mut self.lookahead_line))
    }

    pub fn read_message(&mut self) -> Result<Option<PoMessage>> {
        let mut message = PoMessage::default();
        loop {
            let line = self.read_line()?;
            let offset = message.text.len();
            let content = line.trim_ascii();
            let range = offset..offset + line.len();
            let is_translated = message.fields.last().is_some_and(PoField::is_translation);
            let is_continuation =
                content.starts_with('"') || content.starts_with("msgstr[") || content.is_empty();
            if line.is_empty() && !is_translated && !message.fields.is_empty() {
                return Err(self.get_position().create_error(CatErrorKind::MissingMsgstr));
            } else if line.is_empty() || is_translated && !is_continuation {
                self.lookahead_line = line;
                return Ok((offset > 0).then_some(message));
            } else if range.end > MAX_MESSAGE_BYTES {
                return Err(self
                    .get_position()
                    .create_error(CatErrorKind::MessageTooLarge(MAX_MESSAGE_BYTES)));
            }
            message
                .parse_line(content, range, self.line)
                .map_err(|cause| self.get_position().create_error(cause))?;
            message.text.push_str(&line);
            // Obsolete messages are returned separately: a run of them can exceed the size limit,
            // and is unrelated to the next message.
            if content.starts_with("#~") && message.fields.is_empty() {
                return Ok(Some(PoMessage::from_obsolete_text(message.text)));
            }
        }
    }

    /// Parses `message` as one segment per form, located by the form's index. The header has no
    /// segment, and is stored for the following messages.
    pub fn parse_segments(
        &mut self,
        message: &PoMessage,
        language_cache: &mut LanguageCache,
    ) -> Vec<ParsedSegment<usize>> {
        let fields = Vec::from_iter(message.iter_target_fields());
        let (Some(source), Some(first_field)) = (message.get_field("msgid"), fields.first()) else {
            return Vec::new();
        };
        if source.is_empty() && message.get_field("msgctxt").is_none() {
            self.header = PoHeader::parse(&first_field.value, language_cache);
            return Vec::new();
        }
        let message_entry = self.create_message_entry(message, source);
        let parse_form = |(form_index, field): (usize, &&PoField)| {
            let mut entry = Box::new(message_entry.clone());
            entry.target_line = field.line;
            if let Some(plural_source) = message.get_field("msgid_plural") {
                self.header.plural_forms.apply_to_entry(
                    &mut entry,
                    plural_source,
                    form_index,
                    fields.len(),
                );
            }
            if field.value.trim().is_empty() {
                return ParsedSegment::Untranslated(entry);
            }
            entry.target.clone_from(&field.value);
            entry.note = message.find_note(form_index);
            entry.hold_reason = find_hold_reason(&entry);
            ParsedSegment::Scorable(entry, form_index)
        };
        fields.iter().enumerate().map(parse_form).collect()
    }

    /// Creates an entry with the fields that all forms of `message` share.
    fn create_message_entry(&self, message: &PoMessage, source: &str) -> CatEntry {
        CatEntry {
            line: message.line,
            id: normalize_name(message.get_field("msgctxt")),
            source: source.into(),
            comment: normalize_name(Some(message.join_comments())),
            syntax: syntax::detect_syntax(message.iter_flags(), source),
            context: self.header.context.clone(),
            origin: message.has_previous_source().then_some(TranslationOrigin::Tm),
            state: match message.find_fuzzy_flags() {
                Some(_) => ConfirmationState::Draft,
                None if message.was_edited() => {
                    ConfirmationState::Confirmed(POST_EDITED_COMMENT.into())
                }
                None => ConfirmationState::Unspecified,
            },
            ..CatEntry::default()
        }
    }
}

fn find_hold_reason(entry: &CatEntry) -> Option<&'static str> {
    if entry.plural_form.is_some() {
        // Approving one form would confirm the others.
        return Some("plural forms");
    }
    // `msgfmt` rejects this mismatch unless the message is fuzzy.
    have_different_line_breaks(&entry.source, &entry.target).then_some("line breaks differ")
}
