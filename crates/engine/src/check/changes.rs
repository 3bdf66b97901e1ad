//! Compares the documents with their versions at the base revision.

use std::{
    collections::{HashMap, HashSet},
    path::{Path, PathBuf},
};

use editcast_resources::{infer_path_language, locate_source};
use rayon::prelude::*;

use super::{
    CheckError, CheckSettings,
    contents::FileContents,
    discovery::ProjectFiles,
    document::{Document, StructuralFinding, TranslatedString},
    fingerprint::hash_segment,
    git::BaseRevision,
    paths::{format_relative_path, resolve_path},
    segment_files::SegmentFormat,
};

fn hash_string(string: &TranslatedString) -> u128 {
    hash_segment(&string.segment, string.segment.id.as_deref().unwrap_or_default())
}

/// Marks the strings that `base_document` has too, and removes the structural findings that it has.
fn compare_documents(document: &mut Document, base_document: &Document) {
    let base_strings: HashSet<_> = base_document.strings.iter().map(hash_string).collect();
    for string in &mut document.strings {
        string.is_changed = !base_strings.contains(&hash_string(string));
    }
    let mut base_counts = HashMap::<_, usize>::new();
    for hash in base_document.structural_findings.iter().map(StructuralFinding::compute_hash) {
        *base_counts.entry(hash).or_default() += 1;
    }
    document.structural_findings.retain(|finding| {
        let Some(count @ 1..) = base_counts.get_mut(&finding.compute_hash()) else { return true };
        *count -= 1;
        false
    });
}

/// Marks what has not changed since `revision`, and returns the number of such strings. Everything
/// is new in a file that was absent or malformed then, or whose source file was.
pub(super) fn mark_unchanged(
    documents: &mut [Document],
    files: &ProjectFiles,
    revision: &BaseRevision,
) -> Result<u64, CheckError> {
    let mut base_files = revision.read_files(files.list_paths())?;
    // A file that was renamed to another locale has new translations, even with the same bytes.
    base_files.retain(|path, base_file| {
        infer_path_language(&resolve_path(path)) == infer_path_language(&base_file.path)
    });
    let contents = base_files.into_iter().map(|(path, file)| (path, file.bytes)).collect();
    let base_documents = files.read_documents(&FileContents::Base(contents), &mut Vec::new());
    let base_documents: HashMap<&Path, _> =
        base_documents.iter().map(|document| (document.path.as_path(), document)).collect();
    documents.par_iter_mut().for_each(|document| {
        if let Some(base_document) = base_documents.get(document.path.as_path()) {
            compare_documents(document, base_document);
        }
    });
    let strings = documents.iter().flat_map(|document| &document.strings);
    Ok(strings.filter(|string| !string.is_changed).count() as u64)
}

/// Lists the translation files that the run would have checked, had they not been deleted since
/// `revision`. Those that are reported as missing from their locale are left out.
pub(super) fn list_deleted_files(
    files: &ProjectFiles,
    revision: &BaseRevision,
    settings: &CheckSettings,
) -> Result<Vec<PathBuf>, CheckError> {
    let roots = Vec::from_iter(settings.list_paths().iter().map(|path| resolve_path(path)));
    let known_paths: HashSet<_> = files.list_paths().into_iter().map(resolve_path).collect();
    let known_kinds: HashSet<_> =
        known_paths.iter().map(|path| (path.parent(), path.extension())).collect();
    let is_selected = |path: &Path| roots.iter().any(|root| path.starts_with(root));
    let is_translation = |path: &Path| {
        if let Some(pair) = locate_source(path, settings.source_language.as_ref()) {
            return is_selected(path) || is_selected(&pair.source_path);
        }
        // A bilingual file has no source file.
        let is_bilingual = SegmentFormat::from_path(path) == Some(SegmentFormat::Po)
            || known_kinds.contains(&(path.parent(), path.extension()));
        is_bilingual && is_selected(path) && infer_path_language(path).is_some()
    };
    let mut paths = revision.list_deleted_paths()?;
    paths.retain(|path| {
        !known_paths.contains(path) && !settings.is_excluded(path) && is_translation(path)
    });
    Ok(paths.iter().map(|path| format_relative_path(path, Path::new(".")).into()).collect())
}
