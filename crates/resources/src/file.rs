//! A parsed file.

use std::{
    collections::{HashMap, HashSet},
    sync::Arc,
};

use editcast_record::{Flag, Language, MessageSyntax};

use crate::{
    FileFinding, ResourceFormat, TranslationState, content::Content, has_words,
    invariants::Invariants,
};

/// The messages or cues of one file.
#[derive(Clone, Debug)]
pub struct ResourceFile {
    pub(crate) format: ResourceFormat,
    /// The messages of a monolingual file, or the source messages of a bilingual one.
    pub(crate) catalog: Catalog,
    /// The translations in a bilingual file.
    pub(crate) translations: Vec<Catalog>,
    pub(crate) cues: Vec<Cue>,
    pub(crate) findings: Vec<FileFinding>,
    /// The placeholder syntax that the file's structure implies.
    pub(crate) syntax: Option<MessageSyntax>,
    /// The keys whose plural forms are stored under keys of their own: `key_one` or `key.one`.
    pub(crate) plural_keys: HashSet<String>,
}

/// The messages in one language.
#[derive(Clone, Debug, Default)]
pub(crate) struct Catalog {
    /// The language that the file declares.
    pub language: Option<Language>,
    pub language_line: usize,
    /// Whether the language is the root key of a JSON or YAML file.
    pub has_locale_root: bool,
    pub messages: Vec<Message>,
}

#[derive(Clone, Debug)]
pub(crate) struct Message {
    /// The key, followed by the index of an array item or the name of an attribute or variant.
    pub id: String,
    key_length: usize,
    /// Android's resource type, since a string and an array may have the same name.
    pub namespace: &'static str,
    pub line: usize,
    pub comment: Option<Arc<str>>,
    pub content: Content,
    pub role: Role,
    pub state: Option<TranslationState>,
    /// Whether the file says that the text is not a format string.
    pub is_unformatted: bool,
    /// Whether no `=` or `:` follows the key, as in a line of prose in a `.properties` file.
    pub lacks_separator: bool,
    pub invariants: Option<Box<Invariants>>,
}

/// Whether a message must be translated.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Role {
    Required,
    Optional,
    Untranslatable,
    /// No longer in the source code.
    Obsolete,
}

/// A subtitle, with its times in milliseconds.
#[derive(Clone, Debug)]
pub(crate) struct Cue {
    pub id: String,
    pub line: usize,
    pub start: i64,
    pub end: i64,
    pub text_lines: Vec<String>,
}

impl Message {
    pub fn new(key: impl Into<String>, line: usize, content: Content) -> Self {
        let id = key.into();
        Self {
            key_length: id.len(),
            id,
            namespace: "",
            line,
            comment: None,
            content,
            role: Role::Required,
            state: None,
            is_unformatted: false,
            lacks_separator: false,
            invariants: None,
        }
    }

    /// Sets the developer's comment, unless it is blank.
    pub fn with_comment(self, comment: Option<&str>) -> Self {
        let comment = comment.map(str::trim).filter(|text| !text.is_empty());
        Self { comment: comment.map(Arc::from), ..self }
    }

    /// Returns an array item or an attribute of this message, whose id ends in `suffix`.
    pub fn create_part(&self, suffix: &str, line: usize, content: Content) -> Self {
        Self {
            id: format!("{}{suffix}", self.id),
            line,
            content,
            comment: self.comment.clone(),
            invariants: None,
            ..*self
        }
    }

    pub fn key(&self) -> &str {
        &self.id[..self.key_length]
    }

    /// Whether this is an array item or an attribute.
    pub fn is_part(&self) -> bool {
        self.key_length < self.id.len()
    }

    /// Whether a translation that lacks this source message is incomplete.
    pub fn needs_translation(&self) -> bool {
        self.role == Role::Required && self.content.has_text(&has_words)
    }

    /// Returns what identifies the message in its file.
    pub fn get_identity(&self) -> (&'static str, &str) {
        (self.namespace, &self.id)
    }
}

impl ResourceFile {
    pub(crate) fn new(format: ResourceFormat) -> Self {
        Self {
            format,
            catalog: Catalog::default(),
            translations: Vec::new(),
            cues: Vec::new(),
            findings: Vec::new(),
            syntax: None,
            plural_keys: HashSet::new(),
        }
    }

    /// Returns the format that the file was parsed as.
    pub fn format(&self) -> ResourceFormat {
        self.format
    }

    /// Returns the language that the file declares for its messages, or for their sources if it is
    /// bilingual.
    pub fn source_language(&self) -> Option<&Language> {
        self.catalog.language.as_ref()
    }

    /// Returns the languages that the file declares for its messages, or for their translations if
    /// it is bilingual.
    pub fn target_languages(&self) -> Vec<Language> {
        self.get_target_catalogs().iter().filter_map(|catalog| catalog.language.clone()).collect()
    }

    /// Returns the findings that need no other file: duplicate keys and malformed messages.
    pub fn findings(&self) -> &[FileFinding] {
        &self.findings
    }

    pub(crate) fn get_target_catalogs(&self) -> &[Catalog] {
        if self.format.is_bilingual() {
            &self.translations
        } else {
            std::slice::from_ref(&self.catalog)
        }
    }

    pub(crate) fn push_message(&mut self, message: Message) {
        self.catalog.messages.push(message);
    }

    /// Reports the messages that are defined again, and keeps the definition that applications
    /// use: the last one, or in Fluent and RESX the first.
    pub(crate) fn remove_duplicates(&mut self) {
        let messages = &self.catalog.messages;
        let keeps_first = matches!(self.format, ResourceFormat::Fluent | ResourceFormat::Resx);
        let mut kept_indices = HashMap::with_capacity(messages.len());
        let mut is_kept = vec![true; messages.len()];
        for (index, message) in messages.iter().enumerate() {
            let kept_index = kept_indices.entry(message.get_identity()).or_insert(index);
            if *kept_index == index {
                continue;
            }
            let previous = &messages[*kept_index];
            // Android's build tools reject even an identical definition.
            let is_defect =
                previous.content != message.content || self.format == ResourceFormat::Android;
            let finding = create_duplicate_finding(&message.id, message.line, previous.line);
            self.findings.push(FileFinding {
                key: message.key().into(),
                ..finding.with_error_if(is_defect)
            });
            let removed_index =
                if keeps_first { index } else { std::mem::replace(kept_index, index) };
            is_kept[removed_index] = false;
        }
        let mut is_kept = is_kept.into_iter();
        self.catalog.messages.retain(|_| is_kept.next() == Some(true));
    }
}

pub(crate) fn create_duplicate_finding(
    key: &str,
    line: usize,
    previous_line: usize,
) -> FileFinding {
    let message = format!("key `{key}` is already defined on line {previous_line}");
    FileFinding::error(Flag::DuplicateKey, key, line, message)
}
