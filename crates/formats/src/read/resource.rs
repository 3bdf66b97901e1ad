//! Reads a resource file or subtitles, paired with the source-language file, as CAT entries.

use std::{io::Read, sync::Arc};

use editcast_cat::{CatEntry, ConfirmationState};
use editcast_record::{Context, Flag, Language};
use editcast_resources::{
    PairingOptions, ResourceFile, ResourceFormat, ResourcePairing, ResourceRow, TranslationState,
    decode_resource, pair_resources, parse_resource,
};

use super::{InputSource, ResourceSource, SkippedCounts, stream::InputStream};
use crate::{InputSchema, ReadError};

/// A resource file is parsed in memory.
const MAX_FILE_BYTES: u64 = 256 << 20;
/// Qt assumes this if a file declares no `sourcelanguage`.
const DEFAULT_SOURCE_LANGUAGE: &str = "en";

fn parse_stream(stream: InputStream, format: ResourceFormat) -> Result<ResourceFile, ReadError> {
    let InputStream { name, reader, .. } = stream;
    let mut bytes = Vec::new();
    if let Err(cause) = reader.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes) {
        return Err(ReadError::Io { file: name, cause });
    }
    let create_error = |cause| ReadError::Structure { file: name.clone(), cause };
    if bytes.len() as u64 > MAX_FILE_BYTES {
        return Err(create_error(format!("a resource file has at most {MAX_FILE_BYTES} bytes")));
    }
    decode_resource(format, &bytes)
        .and_then(|text| parse_resource(format, &text))
        .map_err(|error| create_error(error.to_string()))
}

fn create_entry(row: ResourceRow, options: &PairingOptions) -> CatEntry {
    CatEntry {
        line: row.target_line as u64,
        target_line: row.target_line as u64,
        id: Some(row.id),
        has_stable_id: true,
        source: row.source,
        target: row.target,
        comment: row.comment.as_deref().map(Into::into),
        syntax: row.syntax,
        plural_form: row.plural_form,
        context: Context {
            source_lang: options.source_language.clone(),
            target_lang: options.target_language.clone(),
            ..Context::default()
        },
        // `Translated` is not a confirmation, since tools also set it on unreviewed MT.
        state: match row.state {
            Some(TranslationState::NeedsReview) => ConfirmationState::Draft,
            _ => ConfirmationState::Unspecified,
        },
        ..CatEntry::default()
    }
}

fn add_pairing(
    pairing: ResourcePairing,
    options: &PairingOptions,
    entries: &mut Vec<CatEntry>,
    skipped_counts: &mut SkippedCounts,
) {
    for finding in &pairing.findings {
        match finding.check {
            Flag::MissingKey => skipped_counts.no_target_count += 1,
            Flag::ObsoleteKey => skipped_counts.no_source_count += 1,
            Flag::DuplicateKey | Flag::FileSyntax => skipped_counts.malformed_count += 1,
            _ => {}
        }
    }
    entries.extend(pairing.rows.into_iter().map(|row| create_entry(row, options)));
}

/// Returns those of a file's target `languages` to read, of which `requested_language` selects its
/// variants.
pub(super) fn select_languages(
    languages: Vec<Language>,
    requested_language: Option<&Language>,
) -> Vec<Language> {
    let find_matches = |is_match: &dyn Fn(&Language, &Language) -> bool| {
        let matches = languages.iter().filter(|language| {
            requested_language.is_some_and(|requested| is_match(requested, language))
        });
        Some(Vec::from_iter(matches.cloned())).filter(|matches| !matches.is_empty())
    };
    // Without a match, the rows conflict with the requested language, and the error names both.
    find_matches(&Language::eq)
        .or_else(|| find_matches(&Language::includes_variant))
        .unwrap_or(languages)
}

/// Returns `requested_language`, unless it is unset or `path_language` is a variant of it.
fn select_language(
    requested_language: Option<Language>,
    path_language: Option<Language>,
) -> Option<Language> {
    match (requested_language, path_language) {
        (Some(requested), Some(variant)) if requested.includes_variant(&variant) => Some(variant),
        (requested_language, path_language) => requested_language.or(path_language),
    }
}

/// Reads `stream`, which is that of `input`, and counts the messages that give no entry.
pub(super) fn read_entries(
    input: &InputSource,
    stream: InputStream,
    format: ResourceFormat,
    schema: &InputSchema,
    skipped_counts: &mut SkippedCounts,
) -> Result<Vec<CatEntry>, ReadError> {
    let file_name = stream.name.clone();
    let target_file = parse_stream(stream, format)?;
    let mut entries = Vec::new();
    if format.is_bilingual() {
        let requested_language = schema.get_default_language("target_lang");
        let languages =
            select_languages(target_file.target_languages(), requested_language.as_ref());
        let mut languages = Vec::from_iter(languages.into_iter().map(Some));
        if languages.is_empty() {
            languages.push(requested_language.or_else(|| input.infer_language()));
        }
        for target_language in languages {
            let source_language = target_file
                .source_language()
                .cloned()
                .or_else(|| schema.get_default_language("source_lang"))
                .or_else(|| DEFAULT_SOURCE_LANGUAGE.parse().ok());
            let options =
                PairingOptions { source_language, target_language, ..PairingOptions::default() };
            add_pairing(
                pair_resources(&target_file, &target_file, &options),
                &options,
                &mut entries,
                skipped_counts,
            );
        }
        return Ok(entries);
    }
    let sources = ResourceSource::find_all(input, schema);
    if sources.is_empty() {
        return Err(ReadError::NoSourceFile { file: file_name, format: format.name() });
    }
    for ResourceSource { file, mut options } in sources {
        // Subtitles in one format may translate those in another.
        let source_format = ResourceFormat::from_path(file.get_name()).unwrap_or(format);
        let source_file = parse_stream(file.open(&Arc::default())?, source_format)?;
        // A file's own declaration comes last, since a translation is often a copy of its source file.
        options.source_language =
            select_language(schema.get_default_language("source_lang"), options.source_language)
                .or_else(|| source_file.source_language().cloned());
        options.target_language =
            select_language(schema.get_default_language("target_lang"), options.target_language)
                .or_else(|| target_file.target_languages().pop());
        add_pairing(
            pair_resources(&source_file, &target_file, &options),
            &options,
            &mut entries,
            skipped_counts,
        );
    }
    Ok(entries)
}
