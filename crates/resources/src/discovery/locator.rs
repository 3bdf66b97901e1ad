//! Finds the source file of a translation among the files that match its path template.

use std::{
    collections::HashMap,
    fs,
    path::{Path, PathBuf},
    rc::Rc,
};

use editcast_record::Language;

use super::{
    ResourcePair,
    conventions::{accepts_base_path, is_in_translation_directory, read_default_locale},
    template::{PathTemplate, parse_locale_name},
};
use crate::{KeyScope, ResourceFormat};

/// The existing files that match one template.
struct LocaleFiles {
    members: Vec<LocaleFile>,
    source: Option<LocaleFile>,
}

#[derive(Clone)]
pub(super) struct LocaleFile {
    pub path: PathBuf,
    pub language: Language,
}

/// What a file is, judging by its path and its neighbors.
pub(super) enum FileRole {
    Target {
        language: Language,
        source: LocaleFile,
        is_overlay: bool,
    },
    Source,
    /// The path names a locale, but no source file exists.
    Unpaired(Language),
    Unlocalized,
}

/// Takes absolute paths. It lists each directory once.
pub(super) struct SourceLocator {
    source_language: Option<Language>,
    directory_entries: HashMap<PathBuf, Vec<String>>,
    locale_files: HashMap<PathTemplate, Rc<LocaleFiles>>,
}

/// Returns the source language of a project that names none.
pub(super) fn get_default_language() -> Language {
    "en".parse().expect("`en` is a language tag")
}

impl SourceLocator {
    pub fn new(source_language: Option<&Language>) -> Self {
        Self {
            source_language: source_language.cloned(),
            directory_entries: HashMap::new(),
            locale_files: HashMap::new(),
        }
    }

    pub fn find_role(&mut self, path: &Path) -> FileRole {
        let matches = PathTemplate::match_path(path);
        for path_match in &matches {
            let files = self.get_locale_files(&path_match.template);
            let Some(source) = &files.source else { continue };
            if source.path == path {
                return FileRole::Source;
            }
            let language = path_match.language.clone();
            let is_overlay = path_match.template.split_at_locale().has_android_qualifiers()
                || files.members.iter().any(|member| is_fallback(&member.language, &language));
            return FileRole::Target { language, source: source.clone(), is_overlay };
        }
        match matches.into_iter().find(|path_match| path_match.is_conventional) {
            Some(path_match) => FileRole::Unpaired(path_match.language),
            None => FileRole::Unlocalized,
        }
    }

    /// Whether `path` is among translations, with a name that is not a known locale.
    pub fn has_unknown_locale(&mut self, path: &Path) -> bool {
        let templates = PathTemplate::match_unknown_locale(path);
        // Elsewhere, a single neighbor such as `id.json` may resemble a locale by chance.
        let min_count = if is_in_translation_directory(path) { 1 } else { 2 };
        templates.iter().any(|template| self.get_locale_files(template).members.len() >= min_count)
    }

    /// Returns the files whose source is `path`.
    pub fn list_targets(&mut self, path: &Path) -> Vec<PathBuf> {
        let templates =
            PathTemplate::match_path(path).into_iter().map(|path_match| path_match.template);
        let mut target_paths = Vec::new();
        for template in templates.chain(PathTemplate::match_base_path(path)) {
            let files = self.get_locale_files(&template);
            if files.source.as_ref().is_some_and(|source| source.path == path) {
                target_paths.extend(files.members.iter().map(|member| member.path.clone()));
            }
        }
        target_paths.retain(|target_path| target_path != path);
        target_paths
    }

    fn get_locale_files(&mut self, template: &PathTemplate) -> Rc<LocaleFiles> {
        if let Some(files) = self.locale_files.get(template) {
            return files.clone();
        }
        let members = self.list_members(template);
        let source = self.select_source(template, &members);
        let files = Rc::new(LocaleFiles { members, source });
        self.locale_files.insert(template.clone(), files.clone());
        files
    }

    fn list_members(&mut self, template: &PathTemplate) -> Vec<LocaleFile> {
        let slot = template.split_at_locale();
        let names = self.directory_entries.entry(slot.directory.into()).or_insert_with(|| {
            // An unreadable directory has no source, which the caller reports.
            let entries = fs::read_dir(slot.directory).into_iter().flatten().flatten();
            let mut names =
                Vec::from_iter(entries.filter_map(|entry| entry.file_name().into_string().ok()));
            names.sort_unstable();
            names
        });
        let names = &names[names.partition_point(|name| name.as_str() < slot.prefix)..];
        let members =
            names.iter().take_while(|name| name.starts_with(slot.prefix)).filter_map(|name| {
                let locale_name = name[slot.prefix.len()..].strip_suffix(slot.suffix)?;
                let language = parse_locale_name(locale_name, name)?;
                let path = template.fill_locale(locale_name);
                path.is_file().then_some(LocaleFile { path, language })
            });
        members.collect()
    }

    fn select_source(&self, template: &PathTemplate, members: &[LocaleFile]) -> Option<LocaleFile> {
        let language = self.source_language.clone().or_else(|| read_default_locale(template));
        let language = language.unwrap_or_else(get_default_language);
        let mut base_paths = template.list_base_paths();
        // Android's file names need not match: any file of `values` can hold the sources.
        if let Some(path) = base_paths.last().filter(|_| template.split_at_locale().is_android()) {
            base_paths.push(path.with_file_name("strings.xml"));
        }
        let base_path =
            base_paths.into_iter().find(|path| accepts_base_path(template, path) && path.is_file());
        let base = base_path.map(|path| LocaleFile { path, language: language.clone() });
        let exact = members.iter().find(|member| member.language == language);
        let variants = members.iter().filter(|member| {
            language.includes_variant(&member.language)
                || member.language.includes_variant(&language)
        });
        let variant = variants.min_by_key(|member| !member.language.as_str().ends_with("-US"));
        let slot = template.split_at_locale();
        // Beside `values` or `messages.properties`, an English file is a copy or an overlay, unless
        // the base file is a stub.
        let get_size =
            |file: &LocaleFile| fs::metadata(&file.path).map_or(0, |metadata| metadata.len());
        let is_stub = base
            .as_ref()
            .zip(exact)
            .is_some_and(|(base, exact)| 4 * get_size(base) < get_size(exact));
        let prefers_base =
            language.get_primary_subtag() == "en" && !slot.prefix.is_empty() && !is_stub;
        match (base, exact) {
            (Some(base), exact) if prefers_base || exact.is_none() => Some(base),
            (_, exact) => exact.or(variant).cloned(),
        }
    }
}

/// Whether a message that `language` lacks is taken from `parent`, as `de-AT` takes it from `de`.
pub(super) fn is_fallback(parent: &Language, language: &Language) -> bool {
    let region =
        language.as_str().strip_prefix(parent.as_str()).and_then(|suffix| suffix.strip_prefix('-'));
    // A script does not fall back, and the regions of Chinese imply scripts.
    region.is_some_and(|region| region.len() <= 3) && parent.as_str() != "zh"
}

impl FileRole {
    /// Returns the pair of the file at `path`, if it is a translation.
    pub fn into_pair(self, format: ResourceFormat, path: &Path) -> Option<ResourcePair> {
        let Self::Target { language, source, is_overlay } = self else { return None };
        Some(ResourcePair {
            format,
            source_path: source.path,
            target_path: path.into(),
            source_language: source.language,
            target_language: language,
            is_overlay,
            key_scope: KeyScope::All,
        })
    }
}
