//! Lists a project's own files.

use std::{
    io,
    path::{Path, PathBuf},
};

use ignore::{DirEntry, WalkBuilder};

use super::conventions::{is_package_manifest, is_translation_namespace};

/// Dependencies and build outputs. Hidden directories are skipped too.
const SKIPPED_DIRECTORIES: [&str; 13] = [
    "Carthage",
    "DerivedData",
    "Pods",
    "bower_components",
    "build",
    "dist",
    "node_modules",
    "obj",
    "out",
    "site-packages",
    "target",
    "vendor",
    "venv",
];
const CONFIGURATION_PREFIXES: [&str; 10] = [
    "application-",
    "appsettings.",
    "composer.",
    "docker-compose.",
    "jsconfig.",
    "package-lock.",
    "package.json",
    "pubspec.",
    "tsconfig.",
    "tsconfig-",
];

/// Iterates in sorted order over the files under `root`, an absolute path, that are not hidden,
/// ignored, generated or configuration.
pub(super) fn walk_files(root: &Path) -> impl Iterator<Item = io::Result<PathBuf>> {
    // Outside a repository, such as in an unpacked archive, only the `.gitignore` files under
    // `root` apply.
    let is_in_repository = root.ancestors().any(|directory| directory.join(".git").exists());
    let mut walker = WalkBuilder::new(root);
    walker.require_git(is_in_repository).parents(is_in_repository).git_global(is_in_repository);
    walker.sort_by_file_name(Ord::cmp).filter_entry(|entry| !is_skipped(entry));
    walker.build().filter_map(|entry| match entry {
        Ok(entry) => entry.path().is_file().then(|| Ok(entry.into_path())),
        // git skips an invalid pattern too.
        Err(error) => error.is_io().then(|| Err(io::Error::other(error))),
    })
}

fn is_skipped(entry: &DirEntry) -> bool {
    let name = entry.file_name().to_string_lossy();
    if !entry.file_type().is_some_and(|file_type| file_type.is_dir()) {
        return CONFIGURATION_PREFIXES.iter().any(|prefix| name.starts_with(prefix))
            && (!is_translation_namespace(entry.path()) || is_package_manifest(entry.path()));
    }
    // A Java package may be named `build` or `target`.
    let mut ancestors = entry.path().ancestors().take(entry.depth());
    name == "node_modules"
        || SKIPPED_DIRECTORIES.contains(&&*name)
            && !ancestors.any(|path| path.ends_with("src/main"))
            && !is_translation_namespace(entry.path())
}
