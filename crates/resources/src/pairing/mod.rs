//! Pairs each translation with its source: messages by key, plural forms by number, cues by time.

mod branches;
mod cues;
mod keys;
mod pipe_plurals;
mod plural_rules;
mod select_findings;
mod syntax;
mod unpaired;

use std::{collections::HashSet, sync::Arc};

use editcast_record::{Flag, Language, MessageSyntax, PluralForm};

use crate::{
    FileFinding, ResourceFile, ResourceFormat, TranslationState, file::Catalog,
    locale::is_same_language,
};

/// What pairing needs beyond the two files.
#[derive(Clone, Debug, Default)]
pub struct PairingOptions {
    /// The source language. The default is the one that the source file declares.
    pub source_language: Option<Language>,
    /// The target language. The default is the one that the target file declares. A string catalog
    /// with several translations needs it.
    pub target_language: Option<Language>,
    /// Whether the target overrides only some messages of another locale, as `de-AT` does of `de`.
    /// This is implied if the source is in the same language.
    pub is_overlay: bool,
    /// The keys to pair.
    pub key_scope: KeyScope,
}

/// The keys that a pair of files covers. Android merges the files of a directory, so a translation
/// may be in a file with another name than its source.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum KeyScope {
    /// Every key.
    #[default]
    All,
    /// All but these keys, which other pairs cover.
    Except(Arc<HashSet<String>>),
    /// Only these keys. Another pair covers the others, and the target file's own findings.
    Only(Arc<HashSet<String>>),
}

impl KeyScope {
    fn contains_key(&self, key: &str) -> bool {
        match self {
            Self::All => true,
            Self::Except(keys) => !keys.contains(key),
            Self::Only(keys) => keys.contains(key),
        }
    }
}

/// One translated text with its source.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ResourceRow {
    /// The key, followed by `[form]` for a plural form, variant or array item, or by `.name` for a
    /// Fluent attribute.
    pub id: String,
    /// The key of the message, or the number of the source cue.
    pub key: String,
    /// The source text, with the file's escapes resolved.
    pub source: String,
    /// The translation, likewise.
    pub target: String,
    /// The line in the source file.
    pub source_line: usize,
    /// The line in the target file.
    pub target_line: usize,
    /// The developer's comment in the source file.
    pub comment: Option<Arc<str>>,
    /// The comment in the target file.
    pub target_comment: Option<Arc<str>>,
    /// The placeholder grammar, if the format or the source file determines it.
    pub syntax: Option<MessageSyntax>,
    /// Set if the row is one form of a plural message.
    pub plural_form: Option<PluralForm>,
    /// The review state, if the format has one.
    pub state: Option<TranslationState>,
}

/// The result of [`pair_resources`].
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct ResourcePairing {
    /// The translated texts, in the target file's order.
    pub rows: Vec<ResourceRow>,
    /// The target file's own findings, and those about its keys and plural forms.
    pub findings: Vec<FileFinding>,
}

/// Pairs the translations in `target` with their sources. A bilingual `target` has its own
/// sources, so `source` is not used.
pub fn pair_resources(
    source: &ResourceFile,
    target: &ResourceFile,
    options: &PairingOptions,
) -> ResourcePairing {
    let source = if target.format.is_bilingual() { target } else { source };
    let mut pairing = ResourcePairing::default();
    if matches!(target.format, ResourceFormat::Srt | ResourceFormat::WebVtt) {
        cues::pair_cues(&source.cues, &target.cues, &mut pairing);
        return pairing;
    }
    let empty_catalog = Catalog::default();
    let catalog =
        select_catalog(target, options.target_language.as_ref()).unwrap_or(&empty_catalog);
    let mut options = PairingOptions {
        source_language: options.source_language.clone().or(source.catalog.language.clone()),
        target_language: options.target_language.clone().or(catalog.language.clone()),
        ..options.clone()
    };
    if let (Some(source), Some(target)) = (&options.source_language, &options.target_language) {
        options.is_overlay |= is_same_language(source, target);
    }
    if !matches!(options.key_scope, KeyScope::Only(_)) {
        pairing.findings.extend_from_slice(&target.findings);
        pairing.findings.extend(check_declared_language(target.format, catalog, &options));
    }
    keys::pair_messages(source, target, catalog, &options, &mut pairing);
    if !pairing.rows.is_empty() {
        pairing.findings.extend(check_locale_root(&source.catalog, catalog));
    }
    pairing
}

/// Reports a pair in which only one file has its locale as the root key. The application looks up
/// both at the same depth, so it finds none of the translations.
fn check_locale_root(source: &Catalog, target: &Catalog) -> Option<FileFinding> {
    let message = match (source.has_locale_root, target.has_locale_root) {
        (false, true) => format!(
            "the messages are under the root key `{}`, but the source file has no such key",
            target.language.as_ref()?
        ),
        (true, false) => format!(
            "the locale is missing as the root key; the source file has `{}`",
            source.language.as_ref()?
        ),
        _ => return None,
    };
    Some(FileFinding::error(Flag::FileSyntax, "", target.language_line.max(1), message))
}

fn select_catalog<'a>(file: &'a ResourceFile, language: Option<&Language>) -> Option<&'a Catalog> {
    let catalogs = file.get_target_catalogs();
    let Some(language) = language.filter(|_| file.format == ResourceFormat::Xcstrings) else {
        return catalogs.first().filter(|_| catalogs.len() == 1);
    };
    // `zh` selects `zh-Hans`, unless the catalog has `zh` itself.
    let candidates =
        catalogs.iter().filter_map(|catalog| Some((catalog.language.as_ref()?, catalog)));
    let candidates = candidates.filter(|(candidate, _)| language.includes_variant(candidate));
    candidates.min_by_key(|(candidate, _)| candidate.as_str().len()).map(|(_, catalog)| catalog)
}

/// Reports a translation that still declares another language, such as `de.yml` with the root key
/// `en`, which replaces the English messages.
fn check_declared_language(
    format: ResourceFormat,
    catalog: &Catalog,
    options: &PairingOptions,
) -> Option<FileFinding> {
    let declared = catalog.language.as_ref()?;
    let expected = options.target_language.as_ref()?;
    // Android's `tools:locale` has no effect on the application.
    (format != ResourceFormat::Android && !is_same_language(declared, expected)).then(|| {
        let message = format!("the file declares the locale `{declared}`, expected `{expected}`");
        FileFinding::error(Flag::FileSyntax, "", catalog.language_line, message)
    })
}
