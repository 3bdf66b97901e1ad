//! Path arithmetic, so that settings, baselines and reports do not depend on the working directory.

use std::path::{self, Component, Path, PathBuf};

/// Returns the absolute form of `path`, with symbolic links resolved in the part that exists.
pub(super) fn resolve_path(path: &Path) -> PathBuf {
    let absolute_path = path::absolute(Path::new(".").join(path)).unwrap_or_else(|_| path.into());
    let resolve_ancestor = |ancestor: &Path| {
        let remainder = absolute_path.strip_prefix(ancestor).ok()?;
        Some(ancestor.canonicalize().ok()?.components().chain(remainder.components()).collect())
    };
    absolute_path.ancestors().find_map(resolve_ancestor).unwrap_or(absolute_path.clone())
}

/// Formats `path` relative to `directory`, with `/` as the separator on every platform.
pub fn format_relative_path(path: &Path, directory: &Path) -> String {
    let path = resolve_path(path);
    let directory = resolve_path(directory);
    let component_pairs = path.components().zip(directory.components());
    let common_count = component_pairs.take_while(|(left, right)| left == right).count();
    let parents = directory.components().skip(common_count).map(|_| Component::ParentDir);
    let components = parents.chain(path.components().skip(common_count));
    let names = Vec::from_iter(components.map(|component| component.as_os_str().to_string_lossy()));
    if names.is_empty() { ".".into() } else { names.join("/") }
}

/// Returns the root of the git work tree that contains `path`, without running git.
pub fn find_repository_root(path: &Path) -> Option<PathBuf> {
    resolve_path(path).ancestors().find(|directory| directory.join(".git").exists()).map(Into::into)
}

/// Returns the directory of the file at `path`, which is empty for a bare file name.
pub(super) fn get_directory(path: &Path) -> &Path {
    path.parent().unwrap_or(path)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn relative_path_is_independent_of_spelling() {
        for (path, directory, expected) in [
            ("./src/lib.rs", "", "src/lib.rs"),
            ("src/../src/lib.rs", "src/check", "../lib.rs"),
            ("src/absent/de.json", "src", "absent/de.json"),
            ("src", "src/", "."),
        ] {
            assert_eq!(format_relative_path(path.as_ref(), directory.as_ref()), expected);
        }
    }
}
