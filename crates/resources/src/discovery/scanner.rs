//! Walks directories, and sorts each file into a pair, a bilingual file or a skipped file.

use std::{
    collections::HashSet,
    fs, io,
    path::{self, Path, PathBuf},
};

use editcast_record::Language;

use super::{
    BilingualFile, Discovery, DiscoveryError, DiscoveryOptions, ResourcePair, SkipReason,
    SkippedFile,
    android::AndroidDirectories,
    conventions::{
        is_general_format, is_in_translation_directory, is_po_or_xliff, is_unsupported_translation,
        may_be_unsupported_translation,
    },
    infer_path_language,
    locator::{FileRole, SourceLocator, get_default_language, is_fallback},
    missing_files::find_missing_files,
    probe::{detect_format, has_android_messages, read_languages},
    shorten_path,
    walk::walk_files,
};
use crate::{KeyScope, ResourceFormat, locale::is_same_language};

pub(super) struct Scanner {
    source_language: Language,
    locator: SourceLocator,
    android_directories: AndroidDirectories,
    scanned_paths: HashSet<PathBuf>,
    /// The path that the caller gave for the current file or its directory.
    given_path: PathBuf,
    /// The source files whose paths name the source language.
    source_paths: Vec<PathBuf>,
    discovery: Discovery,
}

impl Scanner {
    pub fn new(options: &DiscoveryOptions) -> Self {
        Self {
            source_language: options.source_language.clone().unwrap_or_else(get_default_language),
            locator: SourceLocator::new(options.source_language.as_ref()),
            android_directories: AndroidDirectories::default(),
            scanned_paths: HashSet::new(),
            given_path: PathBuf::new(),
            source_paths: Vec::new(),
            discovery: Discovery::default(),
        }
    }

    pub fn into_discovery(mut self) -> Discovery {
        self.discovery.pairs.sort_by(|first, second| {
            (&first.source_path, &first.target_path)
                .cmp(&(&second.source_path, &second.target_path))
        });
        self.discovery.missing_files =
            find_missing_files(&self.discovery.pairs, &self.source_paths);
        self.discovery
    }

    pub fn scan_path(&mut self, given_path: &Path) -> Result<(), DiscoveryError> {
        let create_error = |source| DiscoveryError { path: given_path.into(), source };
        self.given_path = given_path.into();
        let root = path::absolute(given_path).map_err(create_error)?;
        if !fs::metadata(&root).map_err(create_error)?.is_dir() {
            let target_paths = self.locator.list_targets(&root);
            self.scan_file(&root, target_paths.is_empty())?;
            return target_paths.iter().try_for_each(|path| self.scan_file(path, false));
        }
        for path in walk_files(&root) {
            self.scan_file(&path.map_err(create_error)?, false)?;
        }
        Ok(())
    }

    /// Adds the file at `path` to the results. If `is_explicit`, it is never left out silently.
    fn scan_file(&mut self, path: &Path, is_explicit: bool) -> Result<(), DiscoveryError> {
        if !self.scanned_paths.insert(path.into()) {
            return Ok(());
        }
        let short_path = |scanner: &Self| shorten_path(path, &scanner.given_path);
        let result = self.classify_file(path, is_explicit);
        if let Some(reason) =
            result.map_err(|source| DiscoveryError { path: short_path(self), source })?
        {
            self.discovery.skipped.push(SkippedFile { path: short_path(self), reason });
        }
        Ok(())
    }

    /// Adds the file's pairs, or returns why it has none if that is worth reporting.
    fn classify_file(&mut self, path: &Path, is_explicit: bool) -> io::Result<Option<SkipReason>> {
        if is_po_or_xliff(path) {
            let target_language = infer_path_language(path);
            let path = shorten_path(path, &self.given_path);
            self.discovery.bilingual_files.push(BilingualFile { path, target_language });
            return Ok(None);
        }
        let Some(format) = detect_format(path)? else {
            let is_reported = is_explicit
                || may_be_unsupported_translation(path)
                    && matches!(
                        self.locator.find_role(path),
                        FileRole::Target { source, .. } if is_unsupported_translation(path, &source.path)
                    );
            return Ok(is_reported.then_some(SkipReason::UnsupportedFormat));
        };
        if format.is_bilingual() {
            return self.add_bilingual_pairs(path, format, is_explicit);
        }
        let role = self.locator.find_role(path);
        let reason = match &role {
            FileRole::Target { .. } => None,
            FileRole::Source => {
                self.source_paths.push(shorten_path(path, &self.given_path));
                None
            }
            FileRole::Unpaired(language) => {
                let is_translation =
                    !is_general_format(format) || is_in_translation_directory(path);
                let is_reported =
                    is_translation && !is_same_language(language, &self.source_language);
                (is_explicit || is_reported).then_some(SkipReason::NoSource)
            }
            FileRole::Unlocalized => (is_explicit || self.locator.has_unknown_locale(path))
                .then_some(SkipReason::UnknownLanguage),
        };
        match role.into_pair(format, path) {
            Some(pair) if format == ResourceFormat::Android => {
                // `values-de/dimens.xml` has no messages.
                let bytes = [fs::read(path)?, fs::read(&pair.source_path)?];
                let is_counterpart = pair.source_path.file_name() == path.file_name();
                if has_android_messages(&bytes[0])
                    || is_counterpart && has_android_messages(&bytes[1])
                {
                    let pairs = self.android_directories.divide_pair(pair);
                    self.add_pairs(pairs);
                }
            }
            pair => self.add_pairs(pair),
        }
        Ok(reason)
    }

    fn add_pairs(&mut self, pairs: impl IntoIterator<Item = ResourcePair>) {
        self.discovery.pairs.extend(pairs.into_iter().map(|pair| ResourcePair {
            source_path: shorten_path(&pair.source_path, &self.given_path),
            target_path: shorten_path(&pair.target_path, &self.given_path),
            ..pair
        }));
    }

    fn add_bilingual_pairs(
        &mut self,
        path: &Path,
        format: ResourceFormat,
        is_explicit: bool,
    ) -> io::Result<Option<SkipReason>> {
        let file = match read_languages(path, format)? {
            Ok(file) => file,
            Err(error) => return Ok(Some(SkipReason::Malformed(error))),
        };
        let mut languages = file.target_languages();
        if format == ResourceFormat::QtTs && languages.is_empty() {
            languages.extend(infer_path_language(path));
        }
        // A template has neither a language nor translations.
        let mut translations = file.translations.iter().flat_map(|catalog| &catalog.messages);
        if languages.is_empty() && format == ResourceFormat::QtTs {
            let is_reported =
                is_explicit || translations.any(|message| !message.content.is_empty());
            return Ok(is_reported.then_some(SkipReason::UnknownLanguage));
        }
        let source_language = file.source_language().unwrap_or(&self.source_language).clone();
        self.add_pairs(languages.iter().map(|language| ResourcePair {
            format,
            source_path: path.into(),
            target_path: path.into(),
            source_language: source_language.clone(),
            target_language: language.clone(),
            is_overlay: languages.iter().any(|parent| is_fallback(parent, language)),
            key_scope: KeyScope::All,
        }));
        Ok(None)
    }
}
