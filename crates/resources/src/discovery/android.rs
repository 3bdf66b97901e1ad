//! Android merges the files of a `values` directory, so a translation may divide its keys among
//! files differently from the source.

use std::{
    collections::{BTreeMap, HashMap, HashSet},
    fs,
    path::{Path, PathBuf},
    rc::Rc,
    sync::Arc,
};

use super::{ResourcePair, probe::read_resource};
use crate::{KeyScope, ResourceFormat};

/// The keys of each file in a directory that has messages.
type DirectoryKeys = BTreeMap<PathBuf, HashSet<String>>;

#[derive(Default)]
pub(super) struct AndroidDirectories(HashMap<PathBuf, Rc<DirectoryKeys>>);

impl AndroidDirectories {
    /// Returns the pairs that cover the keys of `pair`'s target file: `pair` itself, and one for
    /// each other source file that has some of them.
    pub fn divide_pair(&mut self, pair: ResourcePair) -> Vec<ResourcePair> {
        let sources = self.get_keys(&pair.source_path);
        let target_count = list_xml_files(&pair.target_path).len();
        if sources.len() <= 1 && target_count <= 1 {
            return vec![pair];
        }
        let targets = self.get_keys(&pair.target_path);
        let Some(target_keys) = targets.get(&pair.target_path) else { return vec![pair] };
        let is_translated = |key: &String| targets.values().any(|keys| keys.contains(key));
        let is_first_target = targets.keys().next() == Some(&pair.target_path);
        let mut excluded_keys = HashSet::new();
        let mut pairs = Vec::new();
        for (source_path, source_keys) in sources.iter() {
            if *source_path == pair.source_path {
                let moved_keys =
                    source_keys.difference(target_keys).filter(|key| is_translated(key));
                excluded_keys.extend(moved_keys.cloned());
                continue;
            }
            let mut keys = HashSet::from_iter(source_keys.intersection(target_keys).cloned());
            // One pair reports the missing keys of a source file that has no counterpart. Files
            // such as `config.xml` hold strings that are not meant for translation.
            let name = source_path.file_name().unwrap_or_default();
            if is_first_target
                && ["string", "plurals"]
                    .iter()
                    .any(|prefix| name.to_string_lossy().starts_with(prefix))
                && !pair.target_path.with_file_name(name).exists()
            {
                keys.extend(source_keys.iter().filter(|key| !is_translated(key)).cloned());
            }
            // A string and an array of the same name may be in different files.
            keys.retain(|key| !sources.get(&pair.source_path).is_some_and(|own| own.contains(key)));
            if !keys.is_empty() {
                excluded_keys.extend(keys.iter().cloned());
                let key_scope = KeyScope::Only(Arc::new(keys));
                pairs.push(ResourcePair {
                    source_path: source_path.clone(),
                    key_scope,
                    ..pair.clone()
                });
            }
        }
        pairs.push(ResourcePair { key_scope: KeyScope::Except(Arc::new(excluded_keys)), ..pair });
        pairs
    }

    /// Returns the keys of the files beside `path`. A malformed file has none.
    fn get_keys(&mut self, path: &Path) -> Rc<DirectoryKeys> {
        let keys = self.0.entry(path.with_file_name("")).or_insert_with(|| {
            let files = list_xml_files(path).into_iter().filter_map(|path| {
                let messages =
                    read_resource(&path, ResourceFormat::Android).ok()?.ok()?.catalog.messages;
                let keys = HashSet::from_iter(messages.iter().map(|message| message.key().into()));
                (!keys.is_empty()).then_some((path, keys))
            });
            Rc::new(files.collect())
        });
        keys.clone()
    }
}

/// Returns the XML files in the directory of `path`.
pub(super) fn list_xml_files(path: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(path.with_file_name("")).into_iter().flatten().flatten();
    let mut paths = Vec::from_iter(entries.map(|entry| entry.path()));
    paths.retain(|path| ResourceFormat::from_path(path) == Some(ResourceFormat::Android));
    paths
}
