//! Finds the translations in a project and their source files, by each ecosystem's conventions.

mod android;
mod conventions;
mod locator;
mod missing_files;
mod probe;
mod scanner;
mod template;
mod walk;

use std::{
    io,
    path::{self, Path, PathBuf},
};

use editcast_record::Language;

use self::{
    locator::{FileRole, SourceLocator},
    scanner::Scanner,
    template::PathTemplate,
};
use crate::{KeyScope, PairingOptions, ResourceError, ResourceFormat};

/// The settings of [`discover_resources`].
#[derive(Clone, Debug, Default)]
pub struct DiscoveryOptions {
    /// The source language. The default is the one that the project declares, or else English.
    pub source_language: Option<Language>,
}

/// The translation files under some paths.
#[derive(Clone, Debug, Default)]
pub struct Discovery {
    /// The resource files and subtitles, sorted by source path and then by target path.
    pub pairs: Vec<ResourcePair>,
    /// The files that a locale's directory lacks, such as `de/billing.json` beside a translated
    /// `de/common.json`. Their `target_path` does not exist.
    pub missing_files: Vec<ResourcePair>,
    /// The PO and XLIFF files, which other crates read.
    pub bilingual_files: Vec<BilingualFile>,
    /// The files that look like translations, or were named explicitly, but cannot be paired.
    pub skipped: Vec<SkippedFile>,
}

/// A translation and its source.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ResourcePair {
    /// The format of both files.
    pub format: ResourceFormat,
    /// The source file. It equals `target_path` if the format is bilingual.
    pub source_path: PathBuf,
    /// The translated file.
    pub target_path: PathBuf,
    /// The language of the source file.
    pub source_language: Language,
    /// The language of the translation.
    pub target_language: Language,
    /// See [`PairingOptions::is_overlay`].
    pub is_overlay: bool,
    /// The keys that this pair covers.
    pub key_scope: KeyScope,
}

impl ResourcePair {
    /// Returns the options with which to pair the two files.
    pub fn get_pairing_options(&self) -> PairingOptions {
        PairingOptions {
            source_language: Some(self.source_language.clone()),
            target_language: Some(self.target_language.clone()),
            is_overlay: self.is_overlay,
            key_scope: self.key_scope.clone(),
        }
    }
}

/// A PO or XLIFF file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct BilingualFile {
    /// The file.
    pub path: PathBuf,
    /// The language that its path names.
    pub target_language: Option<Language>,
}

/// A file that cannot be checked.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SkippedFile {
    /// The file.
    pub path: PathBuf,
    /// Why it cannot be checked.
    pub reason: SkipReason,
}

/// Why a file cannot be checked.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum SkipReason {
    /// No reader accepts the file.
    #[error("unsupported file format")]
    UnsupportedFormat,
    /// No file in the source language matches its path.
    #[error("no source-language file found")]
    NoSource,
    /// Neither its path nor its content names a language.
    #[error("its path names no known locale")]
    UnknownLanguage,
    /// A bilingual file cannot be parsed, so its languages are unknown.
    #[error(transparent)]
    Malformed(ResourceError),
}

/// A path that cannot be read.
#[derive(Debug, thiserror::Error)]
#[error("cannot read {}", path.display())]
pub struct DiscoveryError {
    /// The file or directory.
    pub path: PathBuf,
    /// The cause.
    pub source: io::Error,
}

/// Finds the translations under `paths`, without hidden, ignored and generated files.
///
/// A file in `paths` is always used. If it is a source file, it stands for its translations.
/// Results are relative to the current directory if the path that they were found under is.
pub fn discover_resources(
    paths: &[PathBuf],
    options: &DiscoveryOptions,
) -> Result<Discovery, DiscoveryError> {
    let mut scanner = Scanner::new(options);
    for path in paths {
        scanner.scan_path(path)?;
    }
    Ok(scanner.into_discovery())
}

/// Finds the source file of the monolingual translation at `target_path`.
pub fn locate_source(
    target_path: &Path,
    source_language: Option<&Language>,
) -> Option<ResourcePair> {
    let format = ResourceFormat::from_path(target_path)?;
    let absolute_path = path::absolute(target_path).ok()?;
    let mut pair = SourceLocator::new(source_language)
        .find_role(&absolute_path)
        .into_pair(format, target_path)?;
    pair.source_path = shorten_path(&pair.source_path, target_path);
    Some(pair)
}

/// Finds the source-language counterpart of a file in any format, such as `messages.en.xlf` for
/// `messages.de.xlf`.
pub fn locate_source_path(
    target_path: &Path,
    source_language: Option<&Language>,
) -> Option<PathBuf> {
    match SourceLocator::new(source_language).find_role(&path::absolute(target_path).ok()?) {
        FileRole::Target { source, .. } => Some(shorten_path(&source.path, target_path)),
        _ => None,
    }
}

/// Returns the language that `path` names, as `values-de/strings.xml` and `app.de.po` do.
pub fn infer_path_language(path: &Path) -> Option<Language> {
    let path = path::absolute(path).ok()?;
    let mut matches = PathTemplate::match_path(&path).into_iter();
    matches.find(|path_match| path_match.is_conventional).map(|path_match| path_match.language)
}

/// Makes `absolute_path` relative to the current directory if `given_path` is relative.
fn shorten_path(absolute_path: &Path, given_path: &Path) -> PathBuf {
    let Some(current_directory) = std::env::current_dir().ok().filter(|_| given_path.is_relative())
    else {
        return absolute_path.into();
    };
    let mut parent_steps = PathBuf::new();
    for ancestor in current_directory.ancestors() {
        if let Ok(suffix) = absolute_path.strip_prefix(ancestor) {
            return parent_steps.join(suffix);
        }
        parent_steps.push("..");
    }
    absolute_path.into()
}
