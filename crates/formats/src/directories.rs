//! Recursive search for input files in a directory.

use std::path::{Path, PathBuf};

use walkdir::{DirEntry, WalkDir};

use crate::{ReadError, read::package::PACKAGE_EXTENSIONS};

const SUPPORTED_EXTENSIONS: [&str; 11] =
    ["xlf", "xliff", "sdlxliff", "mqxliff", "mxliff", "tmx", "po", "xlsx", "jsonl", "tsv", "csv"];

/// Returns the files with a supported extension under `directory`, sorted by path, and the count of
/// unsupported files. Hidden files and Office lock files are ignored.
pub fn find_input_files(directory: &Path) -> Result<(Vec<PathBuf>, u64), ReadError> {
    let is_visible = |entry: &DirEntry| {
        let name = entry.file_name().to_string_lossy();
        entry.depth() == 0
            || !(name.starts_with('.') || name.starts_with("~$") || name == "__MACOSX")
    };
    let mut files = Vec::new();
    let mut unsupported_count = 0;
    for entry in WalkDir::new(directory)
        .follow_links(true)
        .sort_by_file_name()
        .into_iter()
        .filter_entry(is_visible)
    {
        // An unreadable entry, such as a dangling symlink, is listed so that only that file fails
        // when it is opened.
        if let Err(error) = &entry
            && error.depth() > 0
            && let Some(path) = error.path()
        {
            files.push(path.into());
            continue;
        }
        let entry = entry.map_err(|error| ReadError::Io {
            file: directory.display().to_string(),
            cause: error.into(),
        })?;
        let name = entry.file_name().to_string_lossy().to_lowercase();
        match name.trim_end_matches(".gz").rsplit_once('.') {
            _ if entry.file_type().is_dir() => {}
            Some((_, extension))
                if SUPPORTED_EXTENSIONS.contains(&extension)
                    || PACKAGE_EXTENSIONS.contains(&extension) =>
            {
                files.push(entry.into_path())
            }
            _ => unsupported_count += 1,
        }
    }
    Ok((files, unsupported_count))
}
