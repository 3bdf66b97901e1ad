//! Finds the source files that a locale's directory has no counterpart of.

use std::{collections::BTreeMap, path::PathBuf};

use super::ResourcePair;
use crate::ResourceFormat;

/// Returns a pair for each of `source_paths` that is missing from a directory which translates its
/// neighbors. Projects in other formats customarily leave whole files untranslated.
pub(super) fn find_missing_files(
    pairs: &[ResourcePair],
    source_paths: &[PathBuf],
) -> Vec<ResourcePair> {
    let mut pairs_by_directory = BTreeMap::<_, BTreeMap<_, _>>::new();
    for pair in pairs {
        if matches!(
            pair.format,
            ResourceFormat::Json | ResourceFormat::Yaml | ResourceFormat::Fluent
        ) && !pair.is_overlay
            && pair.source_language.get_primary_subtag()
                != pair.target_language.get_primary_subtag()
            && pair.source_path.file_name() == pair.target_path.file_name()
        {
            let source_key = (pair.source_path.parent(), pair.source_path.extension());
            pairs_by_directory
                .entry(source_key)
                .or_default()
                .insert(pair.target_path.parent(), pair);
        }
    }
    let mut missing_files = Vec::new();
    for source_path in source_paths {
        let Some(neighbors) =
            pairs_by_directory.get(&(source_path.parent(), source_path.extension()))
        else {
            continue;
        };
        for &neighbor in neighbors.values() {
            let target_path =
                neighbor.target_path.with_file_name(source_path.file_name().unwrap_or_default());
            if !target_path.exists() {
                missing_files.push(ResourcePair {
                    source_path: source_path.clone(),
                    target_path,
                    ..neighbor.clone()
                });
            }
        }
    }
    missing_files
}
