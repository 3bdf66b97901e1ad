//! Pairs translation files with the source files that the options and the settings name.

use std::path::{Path, PathBuf};

use editcast_resources::infer_path_language;

use super::{CheckError, CheckOptions, paths::resolve_path};

pub(super) struct ExplicitPair<'a> {
    pub source_path: &'a Path,
    pub target_path: PathBuf,
}

/// Lists the files in `paths` that are neither hidden nor ignored by git.
fn list_files(paths: &[PathBuf]) -> Result<Vec<PathBuf>, CheckError> {
    let mut files = Vec::new();
    for path in paths {
        for entry in ignore::WalkBuilder::new(path).sort_by_file_name(Ord::cmp).build() {
            let entry = entry
                .map_err(|cause| CheckError::from_read_error(path, std::io::Error::other(cause)))?;
            if entry.path().is_file() {
                files.push(entry.into_path());
            }
        }
    }
    Ok(files)
}

/// Whether `path`, which was found in a directory, translates `source_path`. It does not if it only
/// shares a locale directory with a translation, as `de/arrays.xml` does with `de/strings.xml`.
fn is_likely_translation(path: &Path, source_path: &Path) -> bool {
    let [name, source_name] = [path, source_path].map(|path| path.file_name().unwrap_or_default());
    path.extension() == source_path.extension()
        && infer_path_language(path).is_some()
        && (name == source_name
            || infer_path_language(name.as_ref()).is_some()
            || !path.with_file_name(source_name).exists())
}

/// Returns the explicit pairs for `paths`, in order of precedence. Naming the source file of a rule
/// selects all of its translations.
pub(super) fn find_explicit_pairs<'a>(
    paths: &[PathBuf],
    options: &'a CheckOptions,
) -> Result<Vec<ExplicitPair<'a>>, CheckError> {
    let settings = &options.settings;
    if options.source_file.is_none() && settings.source_files.is_empty() {
        return Ok(Vec::new());
    }
    let files = list_files(paths)?;
    let named_paths = Vec::from_iter(paths.iter().map(|path| resolve_path(path)));
    let mut pairs = Vec::new();
    let mut add_pairs =
        |source_path: &'a Path, files: &[PathBuf], is_match: &dyn Fn(&Path) -> bool| {
            let resolved_source_path = resolve_path(source_path);
            for path in files {
                if is_match(path) && resolve_path(path) != resolved_source_path {
                    pairs.push(ExplicitPair { source_path, target_path: path.clone() });
                }
            }
        };
    if let Some(source_path) = &options.source_file {
        add_pairs(source_path, &files, &|path| {
            paths.iter().any(|named_path| named_path == path)
                || is_likely_translation(path, source_path)
        });
    }
    for rule in &settings.source_files {
        let is_match =
            |path: &Path| rule.translations.is_match(&settings.format_project_path(path));
        if named_paths.contains(&resolve_path(&rule.source)) {
            add_pairs(&rule.source, &list_files(&[settings.get_root_directory()])?, &is_match);
        }
        add_pairs(&rule.source, &files, &is_match);
    }
    // A named source file selects its translations by convention.
    if let Some(path) = &options.source_file
        && pairs.first().is_none_or(|pair| pair.source_path != path)
        && !named_paths.contains(&resolve_path(path))
        && !options.should_ignore_unknown
    {
        return Err(CheckError::UnusedSourceFile { path: path.clone() });
    }
    Ok(pairs)
}
