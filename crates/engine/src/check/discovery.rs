//! Finds the files to check, and reads them with the reader for their kind.

use std::{
    collections::{BTreeMap, HashSet},
    path::{Path, PathBuf},
};

use editcast_resources::{DiscoveryOptions, SkipReason, SkippedFile, discover_resources};
use rayon::prelude::*;

use super::{
    CheckError, CheckOptions, UncheckedFile,
    contents::FileContents,
    document::Document,
    gettext::find_template,
    paths::resolve_path,
    resource_files::{ResourceGroup, ResourceTarget},
    segment_files::{SegmentFile, SegmentFormat, find_conventional_source},
    source_rules::find_explicit_pairs,
};

/// The files that a run checks, and those that it cannot.
#[derive(Default)]
pub(super) struct ProjectFiles {
    /// By source file.
    resource_groups: BTreeMap<PathBuf, ResourceGroup>,
    segment_files: Vec<SegmentFile>,
    pub failed_files: Vec<UncheckedFile>,
    pub skipped_files: Vec<UncheckedFile>,
}

/// Removes the `./` that a search of the working directory adds.
fn simplify_path(path: &Path) -> PathBuf {
    path.strip_prefix(".").unwrap_or(path).into()
}

/// Collects each translation file once, unless it is excluded.
struct FileCollector<'a> {
    options: &'a CheckOptions,
    files: ProjectFiles,
    /// The resolved paths of the files that have been added or rejected.
    visited_paths: HashSet<PathBuf>,
}

impl FileCollector<'_> {
    /// Whether the file is neither excluded nor already visited.
    fn is_pending(&self, path: &Path) -> bool {
        !self.visited_paths.contains(&resolve_path(path))
            && !self.options.settings.is_excluded(path)
    }

    /// Marks the file as visited, and returns the path to report if it was pending.
    fn visit_file(&mut self, path: &Path) -> Option<PathBuf> {
        let is_pending = self.is_pending(path);
        self.visited_paths.insert(resolve_path(path));
        is_pending.then(|| simplify_path(path))
    }

    fn add_resource(&mut self, source_path: &Path, target: ResourceTarget) {
        let source_path = simplify_path(source_path);
        let groups = &mut self.files.resource_groups;
        let group = groups.entry(source_path).or_insert_with_key(|path| ResourceGroup::new(path));
        group.targets.push(target);
    }

    fn add_segment_file(&mut self, path: &Path, format: SegmentFormat, source_path: Option<&Path>) {
        if let Some(path) = self.visit_file(path) {
            let source_language = self.options.settings.source_language.clone();
            let template_path =
                (format == SegmentFormat::Po).then(|| find_template(&path)).flatten();
            self.files.segment_files.push(SegmentFile {
                conventional_source_path: find_conventional_source(&path, source_language.as_ref()),
                template_path: template_path
                    .filter(|path| !self.options.settings.is_excluded(path)),
                path,
                format,
                source_path: source_path.map(simplify_path),
                source_language,
                target_language: self.options.target_language.clone(),
            });
        }
    }

    fn add_explicit_pair(&mut self, path: &Path, source_path: &Path) {
        if let Some(format) = SegmentFormat::from_path(path) {
            self.add_segment_file(path, format, Some(source_path));
        } else if let Some(path) = self.visit_file(path) {
            let target = ResourceTarget::from_explicit_pair(path, source_path, self.options);
            self.add_resource(source_path, target);
        }
    }

    fn add_skipped_file(&mut self, file: SkippedFile, is_named: bool) {
        let Some(path) = self.visit_file(&file.path) else { return };
        if let SkipReason::Malformed(error) = file.reason {
            self.files.failed_files.push(UncheckedFile::from_resource_error(&path, &error));
        } else if !is_named {
            self.files.skipped_files.push(UncheckedFile::new(path, None, file.reason));
        } else if !self.options.should_ignore_unknown {
            self.files.failed_files.push(UncheckedFile::new(path, None, file.reason));
        }
    }

    /// Adds the files that their ecosystem's conventions identify.
    fn add_conventional_files(&mut self, paths: &[PathBuf]) -> Result<(), CheckError> {
        let source_language = self.options.settings.source_language.clone();
        let discovery = discover_resources(paths, &DiscoveryOptions { source_language })?;
        // A file may have several pairs, so all are selected before any is marked as visited.
        let mut pairs = Vec::from_iter(discovery.pairs.into_iter().map(|pair| (pair, false)));
        pairs.extend(discovery.missing_files.into_iter().map(|pair| (pair, true)));
        pairs.retain(|(pair, _)| self.is_pending(&pair.target_path));
        for (pair, is_missing) in pairs {
            self.visited_paths.insert(resolve_path(&pair.target_path));
            let path = simplify_path(&pair.target_path);
            let target = ResourceTarget { path, options: pair.get_pairing_options(), is_missing };
            self.add_resource(&pair.source_path, target);
        }
        for file in discovery.bilingual_files {
            let format = SegmentFormat::from_path(&file.path).unwrap_or(SegmentFormat::Cat);
            self.add_segment_file(&file.path, format, None);
        }
        let named_paths: HashSet<_> = paths.iter().map(|path| resolve_path(path)).collect();
        for file in discovery.skipped {
            let is_named = named_paths.contains(&resolve_path(&file.path));
            self.add_skipped_file(file, is_named);
        }
        Ok(())
    }
}

impl ProjectFiles {
    /// Finds the files in `paths`. Explicit pairs take precedence over conventions. Records and
    /// translation memories are checked only if named, since a project has other tables too.
    pub fn find(paths: &[PathBuf], options: &CheckOptions) -> Result<Self, CheckError> {
        let rule_sources = options.settings.source_files.iter().map(|rule| &rule.source);
        for path in paths.iter().chain(&options.source_file).chain(rule_sources) {
            path.metadata().map_err(|cause| CheckError::from_read_error(path, cause))?;
        }
        let mut collector =
            FileCollector { options, files: Self::default(), visited_paths: HashSet::new() };
        let explicit_pairs = find_explicit_pairs(paths, options)?;
        for pair in &explicit_pairs {
            collector.add_explicit_pair(&pair.target_path, pair.source_path);
        }
        let source_paths = explicit_pairs.iter().map(|pair| resolve_path(pair.source_path));
        collector.visited_paths.extend(source_paths);
        let mut remaining_paths = Vec::new();
        for path in paths {
            if let Some(format) = SegmentFormat::from_path(path).filter(|_| !path.is_dir()) {
                collector.add_segment_file(path, format, None);
            } else if !collector.visited_paths.contains(&resolve_path(path)) {
                remaining_paths.push(path.clone());
            }
        }
        collector.add_conventional_files(&remaining_paths)?;
        Ok(collector.files)
    }

    /// Lists the translation files and their source files.
    pub fn list_paths(&self) -> HashSet<&Path> {
        let resource_paths = self.resource_groups.values().flat_map(|group| {
            group.targets.iter().map(|target| &target.path).chain([&group.source_path])
        });
        let segment_paths = self.segment_files.iter().flat_map(|file| {
            let source_paths = file.source_path.iter().chain(&file.conventional_source_path);
            source_paths.chain(&file.template_path).chain([&file.path])
        });
        resource_paths.chain(segment_paths).map(PathBuf::as_path).collect()
    }

    /// Returns one document per readable file, by path, and appends the others to `failed_files`.
    pub fn read_documents(
        &self,
        contents: &FileContents,
        failed_files: &mut Vec<UncheckedFile>,
    ) -> Vec<Document> {
        let resource_results =
            self.resource_groups.par_iter().flat_map_iter(|(_, group)| group.read(contents));
        let segment_results =
            self.segment_files.par_iter().flat_map_iter(|file| file.read(contents));
        let mut documents = Vec::new();
        for result in resource_results.chain(segment_results).collect::<Vec<_>>() {
            match result {
                Ok(document) => documents.push(document),
                Err(failed_file) => failed_files.push(failed_file),
            }
        }
        documents.sort_by(|left, right| left.path.cmp(&right.path));
        documents.dedup_by(|next, first| {
            let is_same_file = next.path == first.path;
            if is_same_file {
                first.append(next);
            }
            is_same_file
        });
        failed_files.sort();
        failed_files.dedup();
        documents
    }
}
