//! The meaning check: the model's `p_critical` for each string that is not in the cache.

use std::{collections::HashMap, env, path::Path};

use editcast_model::Model;
use editcast_record::{Estimate, Finding, Flag, Segment, Severity};
use editcast_workspace::{SharedEstimator, WorkspaceOverrides, WorkspaceView};
use rayon::prelude::*;
use serde::{Deserialize, Deserializer, de::Error as _};

use super::{
    CheckError, MeaningCounts,
    document::TranslatedString,
    fingerprint::hash_segment,
    meaning_cache::{CacheError, MeaningCache, MeaningResult},
};
use crate::{Error, Reporter, Scorer, ScoringInput, ScoringOptions, pipeline::compute_chunk_size};

/// Results are stored after this many batches per thread, which bounds the work that an interrupt
/// loses.
const BATCHES_PER_COMMIT: usize = 16;

/// The settings of the meaning check. docs/ci.md has the measurements behind the defaults.
#[derive(Clone, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct MeaningSettings {
    /// Whether to run the check, which may download the model's encoder.
    pub enabled: bool,
    /// A built-in model or a model file; see [`Model::open_or_default`].
    pub model: Option<String>,
    /// A string with a higher `p_critical` is reported.
    #[serde(deserialize_with = "parse_probability")]
    pub threshold: f64,
    /// A string whose source has fewer words is not scored.
    pub min_words: usize,
    /// The finding is a warning if the source has fewer words, and otherwise an error.
    pub min_error_words: usize,
}

impl Default for MeaningSettings {
    fn default() -> Self {
        Self { enabled: false, model: None, threshold: 0.9, min_words: 2, min_error_words: 4 }
    }
}

fn parse_probability<'de, D: Deserializer<'de>>(deserializer: D) -> Result<f64, D::Error> {
    let value = f64::deserialize(deserializer)?;
    if !(0.0..=1.0).contains(&value) {
        return Err(D::Error::custom(format!("expected a probability from 0 to 1, found {value}")));
    }
    Ok(value)
}

/// Runs the meaning check, and keeps working without its cache if that fails.
pub(super) struct MeaningChecker<'a> {
    settings: &'a MeaningSettings,
    model: Model,
    cache: Option<MeaningCache>,
    cache_directory: &'a Path,
    reporter: &'a dyn Reporter,
}

/// A string to be checked.
struct Candidate<'a> {
    string: &'a mut TranslatedString,
    cache_key: u128,
    word_count: usize,
}

/// Returns the number of source words, or `None` if scoring `string` would add nothing.
fn count_scorable_words(string: &TranslatedString) -> Option<usize> {
    let is_fatal = |finding: &Finding| {
        finding.severity == Severity::Error
            && matches!(finding.check, Flag::Empty | Flag::Untranslated | Flag::WrongLanguage)
    };
    let source = &string.segment.source;
    // The model is trained to reject copies, but the exact checks know which ones are legitimate.
    if string.findings.iter().any(is_fatal) || source.trim() == string.get_translation().trim() {
        return None;
    }
    let tokens = editcast_model::get_tokenizer(&string.segment).tokenize(source);
    // A text over the size limit stays a candidate, so that its error is reported.
    Some(tokens.map_or(usize::MAX, |tokens| tokens.count_words(source)))
}

fn create_result(segment: &Segment, estimate: &Estimate) -> Option<MeaningResult> {
    let mut span = 0..0;
    let mut offset = 0;
    for (text, is_bad) in estimate.split_bad_spans(segment.mt.as_deref()?) {
        let end = offset + text.len() as u32;
        if is_bad {
            span = if span.is_empty() { offset..end } else { span.start..end };
        }
        offset = end;
    }
    Some(MeaningResult { p_critical: estimate.p_critical?, span })
}

impl<'a> MeaningChecker<'a> {
    /// Opens the model, but not its encoder.
    pub fn new(
        settings: &'a MeaningSettings,
        cache_directory: &'a Path,
        reporter: &'a dyn Reporter,
    ) -> Result<Self, CheckError> {
        let model = Model::open_or_default(settings.model.as_deref())?;
        if !model.has_encoder() {
            return Err(CheckError::UnsuitableModel { model: model.name().into() });
        }
        let mut checker = Self { settings, model, cache: None, cache_directory, reporter };
        checker.cache = checker.report_cache_error(MeaningCache::open(cache_directory));
        Ok(checker)
    }

    fn report_cache_error<T>(&self, result: Result<T, CacheError>) -> Option<T> {
        let report_error = |error: &CacheError| {
            let directory = self.cache_directory.display();
            self.reporter.report_message(&format!("cannot use the cache in {directory}: {error}"));
        };
        result.inspect_err(report_error).ok()
    }

    /// Runs `operation` on the cache, which is closed after its first error.
    fn use_cache<T>(
        &mut self,
        operation: impl FnOnce(&MeaningCache) -> Result<T, CacheError>,
    ) -> Option<T> {
        let value = self.report_cache_error(operation(self.cache.as_ref()?));
        self.cache.take_if(|_| value.is_none());
        value
    }

    /// Adds the findings to `strings`.
    pub fn check_strings(
        mut self,
        strings: Vec<&mut TranslatedString>,
    ) -> Result<MeaningCounts, CheckError> {
        let precision = env::var("EDITCAST_EXACT").unwrap_or_default();
        let scorer_id =
            format!("{} {} {precision}", env!("CARGO_PKG_VERSION"), self.model.checksum());
        let min_words = self.settings.min_words;
        let candidates: Vec<_> = strings
            .into_par_iter()
            .filter_map(|string| {
                let word_count =
                    count_scorable_words(string).filter(|&count| count >= min_words)?;
                let cache_key = hash_segment(&string.segment, &scorer_id);
                Some(Candidate { string, cache_key, word_count })
            })
            .collect();

        let keys = Vec::from_iter(candidates.iter().map(|candidate| candidate.cache_key));
        let cached_results = self.use_cache(|cache| cache.get_results(&keys)).unwrap_or_default();
        let mut results: HashMap<_, _> = keys
            .iter()
            .zip(cached_results)
            .filter_map(|(&key, result)| Some((key, result?)))
            .collect();
        let mut uncached = Vec::from_iter(
            candidates.iter().filter(|candidate| !results.contains_key(&candidate.cache_key)),
        );
        let scored_count = uncached.len() as u64;
        uncached.sort_unstable_by_key(|candidate| candidate.cache_key);
        uncached.dedup_by_key(|candidate| candidate.cache_key);
        if !uncached.is_empty() {
            results.extend(self.score_candidates(&uncached)?);
        }

        let counts = MeaningCounts { scored_count, cached_count: keys.len() as u64 - scored_count };
        for candidate in candidates {
            let finding = self.create_finding(&candidate, results.get(&candidate.cache_key));
            candidate.string.findings.extend(finding);
        }
        Ok(counts)
    }

    /// Scores `candidates`, and caches the results. A text over the size limit has none.
    fn score_candidates(
        &mut self,
        candidates: &[&Candidate],
    ) -> Result<Vec<(u128, MeaningResult)>, CheckError> {
        let overrides =
            WorkspaceOverrides { model: Some(self.model.name().into()), ..Default::default() };
        let view = WorkspaceView::without_workspace(&overrides).map_err(Error::from)?;
        let estimator = SharedEstimator::new(view);
        let scorer = Scorer::new(estimator, ScoringOptions::default())?;
        scorer.model().load_encoder(self.reporter)?;
        let batch_size = compute_chunk_size(Some(&self.model), candidates.len());
        let reporter = self.reporter;
        reporter.start_stage("checking the meaning", candidates.len() as u64);
        let mut results = Vec::new();
        for chunk in
            candidates.chunks(batch_size * BATCHES_PER_COMMIT * rayon::current_num_threads())
        {
            if reporter.is_cancelled() {
                return Err(Error::Cancelled.into());
            }
            let chunk_results: Vec<_> = chunk
                .par_chunks(batch_size)
                .flat_map_iter(|batch| score_batch(&scorer, batch))
                .inspect(|_| reporter.advance(1))
                .filter_map(Result::transpose)
                .collect::<Result<_, _>>()?;
            self.use_cache(|cache| cache.insert_results(&chunk_results));
            results.extend(chunk_results);
        }
        reporter.finish_stage();
        self.use_cache(MeaningCache::evict_entries);
        Ok(results)
    }

    fn create_finding(
        &self,
        candidate: &Candidate,
        result: Option<&MeaningResult>,
    ) -> Option<Finding> {
        let Some(MeaningResult { p_critical, span }) = result else {
            let message =
                format!("the meaning was not checked: {}", editcast_text::TextError::TooLong);
            return Some(Finding::warning(Flag::Critical, message));
        };
        if *p_critical <= self.settings.threshold {
            return None;
        }
        let message =
            format!("the meaning may differ from the source (p_critical {p_critical:.2})");
        let mut finding = Finding::error(Flag::Critical, message);
        if candidate.word_count < self.settings.min_error_words {
            finding.severity = Severity::Warning;
        }
        finding.mt_span = (!span.is_empty()).then_some(span.start as usize..span.end as usize);
        Some(finding)
    }
}

/// Returns the cache entry of each of `batch`; `None` for a text over the size limit.
fn score_batch(
    scorer: &Scorer,
    batch: &[&Candidate],
) -> Vec<Result<Option<(u128, MeaningResult)>, CheckError>> {
    let inputs = Vec::from_iter(batch.iter().map(|candidate| {
        let Segment { source, mt, tokenized, syntax, context, .. } =
            candidate.string.segment.clone();
        // The model must see only the fields that the cache key covers.
        let mut segment = Segment { source, mt, tokenized, syntax, ..Segment::default() };
        segment.context.source_lang = context.source_lang;
        segment.context.target_lang = context.target_lang;
        ScoringInput::from(segment)
    }));
    scorer.score_batch(&inputs, |index, estimate| {
        if matches!(estimate, Err(Error::Text(_))) {
            return Ok(None);
        }
        let result = create_result(&inputs[index].segment, &estimate?)
            .ok_or_else(|| CheckError::UnsuitableModel { model: scorer.model().name().into() })?;
        Ok(Some((batch[index].cache_key, result)))
    })
}
