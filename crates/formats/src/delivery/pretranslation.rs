//! An index of a job's MT before post-editing, keyed by file, language, id and source.

use std::{
    collections::{HashMap, HashSet},
    iter,
    path::Path,
};

use editcast_cat::{CatEntry, ConfirmationState};
use editcast_record::{Context, Language, PredictionToken, SkipReason, TranslationOrigin};
use xxhash_rust::xxh3::Xxh3;

/// Identifies a file of a job.
#[derive(Clone, Copy)]
pub(crate) struct DocumentPath<'a> {
    /// The relative path of the input.
    pub input_path: &'a Path,
    /// The path within the input, if that is a package.
    pub package_entry: Option<&'a str>,
}

/// A segment before post-editing.
#[derive(Clone, Debug, Default)]
pub struct PretranslatedSegment {
    /// Its target, whatever the origin; empty if it was untranslated.
    pub mt: String,
    /// The origin of that target.
    pub origin: Option<TranslationOrigin>,
    /// Its workflow state.
    pub state: ConfirmationState,
    /// The engine that made the MT.
    pub engine: Option<String>,
    /// The prediction, if the file was scored.
    pub receipt: Option<PredictionToken>,
    /// See [`CatEntry::match_rate`].
    pub match_rate: Option<u8>,
    /// See [`CatEntry::is_context_match`].
    pub is_context_match: bool,
    /// See [`CatEntry::is_repetition`].
    pub is_repetition: bool,
    /// Whether it was locked.
    pub is_locked: bool,
    /// Whether the MT was generated after the translation, which is then a reference and not a
    /// post-edit.
    pub is_generated_after_translation: bool,
    source_lang: Option<Language>,
    target_lang: Option<Language>,
    document: Option<String>,
}

/// The segments of a job before post-editing.
#[derive(Debug, Default)]
pub struct PretranslationIndex {
    segments: Vec<PretranslatedSegment>,
    /// Indices into `segments`; `None` if segments with different MT have the same key.
    indices_by_key: HashMap<u128, Option<usize>>,
    known_scopes: HashSet<String>,
    is_single_file: bool,
}

/// Whether a segment can supply the MT of a post-edit. Those that cannot have keys of their own, so
/// that they make no other segment ambiguous.
#[derive(Clone, Copy)]
enum SegmentKind {
    Scorable,
    /// Untranslated or untranslatable.
    Skipped,
}

fn compute_key(
    kind: SegmentKind,
    scope: &str,
    language: &str,
    id: Option<&str>,
    source: &str,
) -> u128 {
    let mut hasher = Xxh3::new();
    hasher.update(&[kind as u8]);
    for part in [scope, language, id.unwrap_or("")].into_iter().chain(source.split_whitespace()) {
        hasher.update(part.as_bytes());
        hasher.update(&[0]);
    }
    hasher.digest128()
}

/// Returns the full target language tag, its primary subtag, and the empty tag.
fn list_target_language_tags(context: &Context) -> [&str; 3] {
    context
        .target_lang
        .as_ref()
        .map_or([""; 3], |language| [language.as_str(), language.get_primary_subtag(), ""])
}

impl PretranslatedSegment {
    /// Whether its languages and document agree with `context`, where both specify them.
    fn is_compatible_with(&self, context: &Context) -> bool {
        let document_pair = self.document.as_ref().zip(context.document.as_ref());
        is_compatible_language(self.source_lang.as_ref(), context.source_lang.as_ref())
            && is_compatible_language(self.target_lang.as_ref(), context.target_lang.as_ref())
            && document_pair.is_none_or(|(left, right)| left == right)
    }
}

fn is_compatible_language(left: Option<&Language>, right: Option<&Language>) -> bool {
    left.zip(right)
        .is_none_or(|(left, right)| left.includes_variant(right) || right.includes_variant(left))
}

impl PretranslationIndex {
    /// Creates an empty index. The segments of a single file match those of a file with any name.
    pub(crate) fn new(is_single_file: bool) -> Self {
        Self { is_single_file, ..Self::default() }
    }

    /// Indexes `(source, mt)` pairs whose MT was generated only for comparison with existing
    /// translations.
    pub fn from_generated_mt(pairs: impl Iterator<Item = (String, String)>) -> Self {
        let mut index = Self::new(true);
        for (source, target) in pairs {
            index.add_entry(
                CatEntry { source, target, ..CatEntry::default() },
                DocumentPath { input_path: Path::new(""), package_entry: None },
                true,
            );
        }
        index
    }

    /// Returns the lookup scopes of `entry`, most specific first. The file may have been moved, or
    /// renamed from `job.xlf` to `job.final.xlf`. A package may also have been renamed or
    /// extracted.
    fn list_scopes(&self, entry: &CatEntry, path: DocumentPath) -> Vec<String> {
        if self.is_single_file {
            return vec![
                format!("document {}", entry.context.document.as_deref().unwrap_or("")),
                String::new(),
            ];
        }
        let get_stem = |path: &Path| path.with_file_name(path.file_prefix().unwrap_or_default());
        let DocumentPath { input_path, package_entry } = path;
        let packaged_path = package_entry.map(|name| get_stem(input_path).join(name));
        let file_path = package_entry.map_or(input_path, Path::new);
        let document = &entry.context.document;
        let format_scope =
            |path: &Path| format!("{} {}", path.display(), document.as_deref().unwrap_or(""));
        packaged_path
            .as_deref()
            .into_iter()
            .chain([file_path, &get_stem(file_path)])
            .map(format_scope)
            .chain(document.as_ref().map(|document| format!("document {document}")))
            .collect()
    }

    pub(crate) fn add_entry(
        &mut self,
        mut entry: CatEntry,
        path: DocumentPath,
        is_generated_after_translation: bool,
    ) {
        let is_skipped = entry.is_untranslatable || entry.target.trim().is_empty();
        let kind = if is_skipped { SegmentKind::Skipped } else { SegmentKind::Scorable };
        if entry.is_unconfirmed_source_copy() {
            entry.target.clear();
        }
        for scope in self.list_scopes(&entry, path) {
            let [tag, primary_subtag, _] = list_target_language_tags(&entry.context);
            let ids = iter::once(entry.id.as_deref()).chain((!entry.has_stable_id).then_some(None));
            for (id, language) in ids.flat_map(|id| [(id, tag), (id, primary_subtag)]) {
                let slot = self.indices_by_key.entry(compute_key(
                    kind,
                    &scope,
                    language,
                    id,
                    &entry.source,
                ));
                let slot = slot.or_insert(Some(self.segments.len()));
                slot.take_if(|index| {
                    self.segments.get(*index).is_some_and(|segment| segment.mt != entry.target)
                });
            }
            if !is_skipped {
                self.known_scopes.insert(scope);
            }
        }
        let receipt = entry.parse_receipt();
        let CatEntry {
            target: mt,
            origin,
            state,
            context,
            match_rate,
            is_context_match,
            is_repetition,
            is_locked,
            ..
        } = entry;
        let Context { engine, source_lang, target_lang, document, .. } = context;
        self.segments.push(PretranslatedSegment {
            mt,
            origin,
            state,
            engine,
            receipt,
            match_rate,
            is_context_match,
            is_repetition,
            is_locked,
            is_generated_after_translation,
            source_lang,
            target_lang,
            document,
        });
    }

    /// Finds the original of `entry` among the segments of `kinds`. Splitting segments changes their
    /// ids, so the lookup falls back to the source alone if all segments with that source have the
    /// same MT.
    fn find_in_scopes(
        &self,
        entry: &CatEntry,
        scopes: &[String],
        kinds: &[SegmentKind],
    ) -> Option<&PretranslatedSegment> {
        let context = &entry.context;
        let keys = scopes.iter().flat_map(|scope| {
            [entry.id.as_deref(), None].into_iter().flat_map(move |id| {
                list_target_language_tags(context).into_iter().flat_map(move |language| {
                    kinds
                        .iter()
                        .map(move |&kind| compute_key(kind, scope, language, id, &entry.source))
                })
            })
        });
        keys.filter_map(|key| Some(&self.segments[(*self.indices_by_key.get(&key)?)?]))
            .find(|segment| segment.is_compatible_with(context))
    }

    /// Finds the segment that has the MT of `entry`, which is in the file at `path`.
    pub(super) fn find_segment(
        &self,
        entry: &CatEntry,
        path: DocumentPath,
    ) -> Result<&PretranslatedSegment, SkipReason> {
        let mut scopes = self.list_scopes(entry, path);
        scopes.retain(|scope| self.known_scopes.contains(scope));
        let reason = if scopes.is_empty() { SkipReason::NoMt } else { SkipReason::Resegmented };
        self.find_in_scopes(entry, &scopes, &[SegmentKind::Scorable]).ok_or(reason)
    }

    /// As [`PretranslationIndex::find_segment`], but also finds a segment that had no translation.
    pub(crate) fn find_job_segment(
        &self,
        entry: &CatEntry,
        path: DocumentPath,
    ) -> Option<&PretranslatedSegment> {
        let kinds = [SegmentKind::Scorable, SegmentKind::Skipped];
        self.find_in_scopes(entry, &self.list_scopes(entry, path), &kinds)
    }
}
