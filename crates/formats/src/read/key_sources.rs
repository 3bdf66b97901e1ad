//! XLIFF and PO files whose sources are keys, such as `checkout.title`. The source texts are the
//! targets of another file.

use std::{collections::HashMap, sync::Arc};

use editcast_cat::CatEntry;
use editcast_record::{Finding, Flag, Language};
use editcast_resources::locate_source_path;

use super::{InputSource, cat::CatReader};
use crate::{InputSchema, ReadError};

/// A single source may be a file name or a domain.
const MIN_KEY_COUNT: usize = 2;

/// The texts of a source-language file, by [`format_lookup_key`].
pub(super) struct SourceTexts {
    texts: HashMap<String, String>,
    language: Option<Language>,
}

/// Whether `text` is an identifier of several parts, such as `cart.count` or `LOGIN_BUTTON`.
fn is_key(text: &str) -> bool {
    let is_part = |part: &str| {
        !part.is_empty()
            && part.chars().all(|character| character.is_ascii_alphanumeric() || character == '-')
    };
    text.starts_with(|character: char| character.is_ascii_alphabetic())
        && text.contains(['.', '_'])
        && text.split(['.', '_']).all(is_part)
}

/// Returns the first key if most of the translated `entries` have a key as their source, and hardly
/// any has a phrase. A file name or an option name is translated as another identifier.
fn find_example_key<'a>(entries: &[&'a CatEntry]) -> Option<&'a str> {
    let entries = Vec::from_iter(entries.iter().copied().filter(|entry| !entry.target.is_empty()));
    let keyed_entries =
        entries.iter().filter(|entry| is_key(&entry.source) && !is_key(&entry.target));
    let keys = Vec::from_iter(keyed_entries.map(|entry| entry.source.as_str()));
    let has_keys =
        keys.len() >= MIN_KEY_COUNT && 2 * keys.len() > entries.len() && !has_phrases(&entries);
    has_keys.then(|| keys[0])
}

/// Whether more than a tenth of `entries` have a source of several words.
fn has_phrases(entries: &[&CatEntry]) -> bool {
    10 * entries.iter().filter(|entry| entry.source.contains(' ')).count() > entries.len()
}

/// Finds the source-language file of `input`, of which `entry` is the first.
fn find_source_file(
    input: &InputSource,
    entry: &CatEntry,
    schema: &InputSchema,
) -> Option<InputSource> {
    let source_language =
        entry.context.source_lang.clone().or_else(|| schema.get_default_language("source_lang"));
    let is_source_language =
        source_language.is_some() && source_language == entry.context.target_lang;
    let located_file = match input {
        // The source-language file is its own source.
        InputSource::File(path) if is_source_language && path.is_file() => Some(input.clone()),
        InputSource::File(path)
            if entry.context.source_lang.is_some() || schema.conventional_source_file.is_none() =>
        {
            locate_source_path(path, source_language.as_ref()).map(InputSource::File)
        }
        _ => None,
    };
    located_file.or_else(|| schema.conventional_source_file.clone())
}

/// Joins the id and the key of `entry`, since PO messages with one key may differ in `msgctxt`.
fn format_lookup_key(entry: &CatEntry) -> String {
    format!("{}\0{}", entry.id.as_deref().unwrap_or_default(), entry.source)
}

impl SourceTexts {
    /// Reads the source-language file of `input`, if `schema` names one or the sources of its first
    /// entries, `preview`, are keys.
    pub fn load(
        input: &InputSource,
        file_name: &str,
        preview: &[CatEntry],
        schema: &InputSchema,
    ) -> Result<Option<Self>, ReadError> {
        if let Some(source_file) = &schema.source_file {
            let source_texts = Self::read(source_file, schema)?;
            let has_text = |entry: &CatEntry| source_texts.texts.contains_key(&entry.source);
            if !preview.is_empty() && !preview.iter().any(has_text) {
                return Err(ReadError::UnusedSourceFile { file: file_name.into() });
            }
            return Ok(Some(source_texts));
        }
        if schema.should_keep_keys {
            return Ok(None);
        }
        let entries = Vec::from_iter(preview.iter().filter(|entry| !entry.is_reference));
        if let Some(key) = find_example_key(&entries) {
            let source_file = find_source_file(input, entries[0], schema).ok_or_else(|| {
                ReadError::KeysAsSources { file: file_name.into(), key: key.into() }
            })?;
            return Self::read(&source_file, schema).map(Some);
        }
        // The sources alone are inconclusive, so an unreadable neighbor is not this file's error.
        let source_file = (entries.first().filter(|_| !has_phrases(&entries)))
            .and_then(|entry| find_source_file(input, entry, schema));
        let source_texts = source_file.and_then(|file| Self::read(&file, schema).ok());
        Ok(source_texts.filter(|source_texts| source_texts.defines_keys(&entries)))
    }

    /// Whether most of `entries` have a source that is a name for a text of this file, as in
    /// `title` for "Your orders". A copy or a spelling variant of the source is not.
    fn defines_keys(&self, entries: &[&CatEntry]) -> bool {
        let is_defined_key = |CatEntry { source, .. }: &CatEntry| {
            self.texts.get(source).is_some_and(|text| {
                let is_identifier = is_key(source) || source.starts_with(char::is_lowercase);
                text != source && (is_identifier || text.contains(' '))
            })
        };
        2 * entries.iter().filter(|entry| is_defined_key(entry)).count() > entries.len()
    }

    fn read(source_file: &InputSource, schema: &InputSchema) -> Result<Self, ReadError> {
        let mut reader = CatReader::from_stream(source_file.open(&Arc::default())?, schema)?;
        let mut source_texts = Self { texts: HashMap::new(), language: None };
        while let Some(entry) = reader.read_entry()? {
            if !entry.target.is_empty() {
                source_texts.texts.insert(format_lookup_key(&entry), entry.target.clone());
                // XLIFF ids need not agree between the files.
                source_texts.texts.entry(entry.source).or_insert(entry.target);
                source_texts.language = entry.context.target_lang;
            }
        }
        Ok(source_texts)
    }

    /// Replaces the key in the source of `entry` by its text. An entry without one is held.
    pub fn replace_key(&self, entry: &mut CatEntry) {
        if entry.context.source_lang.is_none() {
            entry.context.source_lang.clone_from(&self.language);
        }
        match self.texts.get(&format_lookup_key(entry)).or(self.texts.get(&entry.source)) {
            Some(text) => {
                let key = std::mem::replace(&mut entry.source, text.clone());
                entry.id.get_or_insert(key);
            }
            None => {
                let message =
                    format!("the source-language file has no text for {:?}", entry.source);
                entry.file_findings.push(Finding::warning(Flag::ObsoleteKey, message));
                entry.hold_reason = Some("no source text");
            }
        }
    }
}
