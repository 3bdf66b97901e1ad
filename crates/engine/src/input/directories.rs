//! Replaces directories by the files in them that can be read.

use std::{
    collections::BTreeSet,
    path::{Path, PathBuf},
    slice,
};

use editcast_formats::find_input_files;
use editcast_record::{Context, Language};
use editcast_resources::{Discovery, DiscoveryOptions, ResourceFormat, discover_resources};

use crate::{InputError, Reporter, Result, messages::format_count};

fn discover_path(path: &Path, context: &Context) -> Result<Discovery> {
    let options = DiscoveryOptions { source_language: context.source_lang.clone() };
    Ok(discover_resources(slice::from_ref(&path.to_path_buf()), &options)
        .map_err(|cause| InputError::Discovery(cause.into()))?)
}

/// Returns the translated files of `discovery` in the languages of `context`.
fn list_translations(discovery: &Discovery, context: &Context) -> Vec<PathBuf> {
    let is_requested = |language: &Language| {
        context.target_lang.as_ref().is_none_or(|requested| requested.includes_variant(language))
    };
    let pairs = discovery.pairs.iter().filter(|pair| is_requested(&pair.target_language));
    Vec::from_iter(BTreeSet::from_iter(pairs.map(|pair| pair.target_path.clone())))
}

/// Counts the resource files under `directory` that `discovery` identifies, with their sources.
fn count_resource_files(discovery: &Discovery, directory: &Path) -> u64 {
    let pairs = discovery.pairs.iter().chain(&discovery.missing_files);
    let paths = pairs
        .flat_map(|pair| [&pair.source_path, &pair.target_path])
        .chain(discovery.skipped.iter().map(|file| &file.path))
        .filter(|path| ResourceFormat::from_path(path).is_some());
    let directory = directory.canonicalize().unwrap_or_default();
    let resolved_paths =
        BTreeSet::from_iter(paths).into_iter().flat_map(|path| path.canonicalize());
    resolved_paths.filter(|path| path.starts_with(&directory)).count() as u64
}

/// `paths`, with each source-language resource file replaced by its translations in the languages of
/// `context`, unless `paths` has them already.
pub(super) fn expand_source_files(paths: &[PathBuf], context: &Context) -> Vec<PathBuf> {
    let mut listed_paths = BTreeSet::from_iter(paths.iter().flat_map(|path| path.canonicalize()));
    let find_translations = |path: &Path| {
        ResourceFormat::from_path(path)
            .filter(|format| !format.is_bilingual() && path.is_file())?;
        // If `path` is unreadable, opening it reports that.
        let discovery = discover_path(path, context).ok()?;
        let resolved_path = path.canonicalize().ok();
        let is_translation = discovery
            .pairs
            .iter()
            .any(|pair| pair.target_path.canonicalize().ok() == resolved_path);
        Some(list_translations(&discovery, context))
            .filter(|paths| !is_translation && !paths.is_empty())
    };
    let mut files = Vec::new();
    for path in paths {
        match find_translations(path) {
            Some(translations) => files.extend(translations.into_iter().filter(|path| {
                listed_paths.insert(path.canonicalize().unwrap_or_else(|_| path.clone()))
            })),
            None => files.push(path.clone()),
        }
    }
    files
}

/// `paths`, with each directory replaced by its files of a supported format. Resource files
/// are included if there is a `resource_context`, whose languages select them.
pub fn expand_directories(
    paths: &[PathBuf],
    resource_context: Option<&Context>,
    reporter: &dyn Reporter,
) -> Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for path in paths {
        if !path.is_dir() {
            files.push(path.clone());
            continue;
        }
        let (mut directory_files, mut ignored_count) = find_input_files(path)?;
        if let Some(context) = resource_context {
            let discovery = discover_path(path, context)?;
            for file in &discovery.skipped {
                reporter.report_message(&format!(
                    "skipped {}: {}",
                    file.path.display(),
                    file.reason
                ));
            }
            ignored_count = ignored_count.saturating_sub(count_resource_files(&discovery, path));
            directory_files.extend(list_translations(&discovery, context));
        }
        if directory_files.is_empty() {
            return Err(InputError::EmptyDirectory { path: path.clone() }.into());
        }
        if ignored_count > 0 {
            let ignored_files = format_count(ignored_count, "file");
            reporter.report_message(&format!(
                "skipped {ignored_files} of other kinds in {}",
                path.display()
            ));
        }
        files.extend(directory_files);
    }
    Ok(files)
}
