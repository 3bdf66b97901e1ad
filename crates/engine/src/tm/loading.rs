//! Reads memories into an index, for the language pairs of a job.

use std::{
    collections::{BTreeSet, HashSet},
    fs,
    path::{Path, PathBuf},
    slice,
    sync::{
        Arc, Mutex,
        atomic::{AtomicU64, Ordering},
    },
};

use editcast_formats::{InputSchema, InputSource, MemoryUnit, open_memory};
use editcast_record::Language;
use editcast_tm::{MemoryBuilder, ScopeSet, TranslationMemory};
use rayon::prelude::*;

use super::{
    MemoryError,
    languages::{LanguagePair, ScopeResolver},
};
use crate::{Error, Reporter, Result, RowSource, expand_directories};

/// The units read so far.
#[derive(Default)]
struct LoadedUnits {
    builder: MemoryBuilder,
    /// The pairs that have at least one unit.
    covered_scopes: ScopeSet,
    /// The languages of all units, including those that are for none of the pairs.
    languages: HashSet<Option<Language>>,
}

impl LoadedUnits {
    fn from_batch(units: &[MemoryUnit], pairs: &[LanguagePair]) -> Self {
        let mut loaded = Self::default();
        let mut resolver = ScopeResolver::new(pairs);
        for unit in units {
            resolver.visit_sources(unit, |source, scopes| {
                loaded.builder.add_unit(&source.text, &source.previous_texts, scopes);
                loaded.covered_scopes |= scopes;
            });
        }
        loaded.languages.extend(resolver.into_languages());
        loaded
    }

    fn merge(&mut self, other: Self) {
        self.builder.merge(other.builder);
        self.covered_scopes |= other.covered_scopes;
        self.languages.extend(other.languages);
    }

    /// Fails if the memory at `path` matches nothing in the job, or cannot be assigned to one of its
    /// target languages.
    fn check_languages(&self, path: &Path, pairs: &[LanguagePair]) -> Result<(), MemoryError> {
        let path = path.to_path_buf();
        if self.languages.is_empty() {
            return Err(MemoryError::Empty { path });
        }
        if self.covered_scopes == 0 {
            let languages = self.languages.iter().flatten().map(ToString::to_string);
            return Err(MemoryError::OtherLanguages {
                path,
                job_pairs: pairs.iter().map(|pair| pair.format_tags()).collect(),
                memory_languages: Vec::from_iter(BTreeSet::from_iter(languages)),
            });
        }
        if self.languages.contains(&None) && pairs.iter().any(|pair| pair.target != pairs[0].target)
        {
            return Err(MemoryError::UnnamedLanguages { path });
        }
        Ok(())
    }
}

/// Reads the file or directory `path`. One thread at a time parses, while the others tokenize.
fn read_units(
    path: &PathBuf,
    pairs: &[LanguagePair],
    reporter: &dyn Reporter,
) -> Result<LoadedUnits> {
    let files = expand_directories(slice::from_ref(path), None, reporter)?;
    let inputs = files.into_iter().map(InputSource::File).collect();
    let mut source = RowSource::new(inputs, InputSchema::default(), reporter);
    source.make_rereadable()?;
    let loaded = Mutex::new(LoadedUnits::default());
    for file in source.inputs.iter().flat_map(InputSource::list_paths) {
        let bytes_read = Arc::new(AtomicU64::new(0));
        let mut has_failed = false;
        // A reader must not continue after an error.
        let batches = open_memory(file, &bytes_read)?
            .take_while(|batch| !std::mem::replace(&mut has_failed, batch.is_err()));
        let file_size = fs::metadata(file).map_or(0, |metadata| metadata.len());
        reporter.start_stage("reading the memory", file_size);
        batches.fuse().par_bridge().try_for_each(|batch| {
            if reporter.is_cancelled() {
                return Err(Error::Cancelled);
            }
            let batch_units = LoadedUnits::from_batch(&batch?, pairs);
            loaded.lock().expect("merging does not panic").merge(batch_units);
            reporter.advance(bytes_read.swap(0, Ordering::Relaxed));
            Ok(())
        })?;
        reporter.finish_stage();
    }
    Ok(loaded.into_inner().expect("merging does not panic"))
}

/// Indexes the memories at `paths`. The scope of a unit for `pairs[i]` is bit `i`.
pub(super) fn load_memories(
    paths: &[PathBuf],
    pairs: &[LanguagePair],
    reporter: &dyn Reporter,
) -> Result<TranslationMemory> {
    let mut all_units = LoadedUnits::default();
    for path in paths {
        let units = read_units(path, pairs, reporter)?;
        units.check_languages(path, pairs)?;
        all_units.merge(units);
    }
    for (index, pair) in pairs.iter().enumerate() {
        if all_units.covered_scopes & 1 << index == 0 {
            let tags = pair.format_tags();
            reporter.report_message(&format!("no translation memory has a unit for {tags}"));
        }
    }
    Ok(all_units.builder.build().map_err(MemoryError::from)?)
}
