//! The first pass over the rows, which collects their sentence fingerprints and builds a corpus
//! from their post-edits.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use editcast_corpus::TokenizedSentence;
use editcast_features::{CustomLanguageModel, ParallelCorpus};
use editcast_model::{Progress, hashing::compute_fingerprint};
use editcast_record::{ContextField, Feedback};
use editcast_text::{Key, combine_keys};

use super::{
    ExtractionError, FeatureSet, FeatureSetExtractor, build_resources,
    held_out::{FoldMasks, HeldOutResources, assign_fold, register_row},
    sample::{MAX_SAMPLE_ROWS, VocabularySample},
};

/// What an [`ExtractorBuilder`] needs of one row. Summaries can be created in parallel.
pub struct RowSummary {
    langs: Option<String>,
    /// The fingerprints of the source, the MT and, if present, the post-edit.
    fingerprints: Vec<Key>,
    /// The same texts, tokenized. Empty unless the row is in the corpus or in the vocabulary
    /// sample.
    texts: Vec<TokenizedSentence>,
}

/// Collects what must be known about all rows before features can be extracted from any.
pub struct ExtractorBuilder {
    sets: Vec<FeatureSet>,
    /// The fold masks of the sources and MTs, then those of the post-edits.
    folds: [FoldMasks; 2],
    langs: BTreeSet<String>,
    sample: VocabularySample,
    post_edits: BTreeMap<Option<String>, ParallelCorpus>,
    seen_pair_keys: HashSet<Key>,
}

impl RowSummary {
    /// Summarizes the row with the 1-based `row_number`. If `is_corpus_row`, its post-edit is added
    /// to the corpus.
    pub fn new(
        row_number: u64,
        feedback: Feedback,
        is_corpus_row: bool,
    ) -> Result<Self, ExtractionError> {
        let Feedback { segment, post_edit, .. } = feedback;
        let langs = segment.context.get(ContextField::Langs).map(Into::into);
        let mut texts = Vec::from_iter(
            [segment.source, segment.mt.unwrap_or_default()].into_iter().chain(post_edit),
        );
        let fingerprints = texts.iter().map(|text| compute_fingerprint(text)).collect();
        if !is_corpus_row && row_number > MAX_SAMPLE_ROWS as u64 {
            texts.clear();
        }
        let texts = texts.into_iter().map(|text| TokenizedSentence::new(text, segment.tokenized));
        Ok(Self { langs, fingerprints, texts: texts.collect::<Result<_, _>>()? })
    }
}

impl ExtractorBuilder {
    /// Creates a builder for an extractor of `sets`.
    pub fn new(sets: &[FeatureSet]) -> Self {
        Self {
            sets: sets.into(),
            folds: Default::default(),
            langs: BTreeSet::new(),
            sample: VocabularySample::default(),
            post_edits: BTreeMap::new(),
            seen_pair_keys: HashSet::new(),
        }
    }

    /// Adds the next row.
    pub fn add_row(&mut self, row: RowSummary) {
        register_row(&mut self.folds, &row.fingerprints, assign_fold(row.fingerprints[0]) as u8);
        self.langs.extend(row.langs.clone());
        let [source, mt, post_edit @ ..] = &row.texts[..] else { return };
        self.sample.add_pair(source, mt);
        let corpus = self.post_edits.entry(row.langs).or_default();
        // Duplicate pairs would inflate their n-gram counts.
        if let [post_edit] = post_edit
            && self.seen_pair_keys.insert(combine_keys(row.fingerprints[0], row.fingerprints[2]))
        {
            source.push_to(&mut corpus.source);
            post_edit.push_to(&mut corpus.target);
        }
    }

    /// The words of the first rows, for detecting the languages of a corpus.
    pub fn sample(&self) -> &VocabularySample {
        &self.sample
    }

    /// Builds the resources from `corpus` or, without one, from each language pair's post-edits.
    pub fn build(
        self,
        corpus: Option<ParallelCorpus>,
        custom_models: &[CustomLanguageModel; 2],
        progress: &dyn Progress,
    ) -> Result<FeatureSetExtractor, ExtractionError> {
        let Self { sets, folds, langs, post_edits, .. } = self;
        let has_external_corpus = corpus.is_some();
        if (has_external_corpus || custom_models.iter().any(Option::is_some)) && langs.len() > 1 {
            return Err(ExtractionError::MultipleLanguagePairs {
                language_pairs: Vec::from_iter(langs),
            });
        }
        let corpora = corpus.map_or(post_edits, |corpus| [(None, corpus)].into());
        progress.start_indeterminate_stage("building from the corpus");
        let mut resources_by_langs = BTreeMap::new();
        let mut has_empty_fold = false;
        for (langs, corpus) in corpora {
            if corpus.is_empty() {
                return Err(ExtractionError::EmptyCorpus { langs });
            }
            let (resources, overlap_count) = HeldOutResources::new(&corpus, &folds, |corpus| {
                has_empty_fold |= corpus.is_empty();
                build_resources(&sets, corpus, custom_models)
            });
            if has_external_corpus && overlap_count > 0 {
                progress.report_message(&format!(
                    "{overlap_count} of the corpus's sentences are also in the input, and are held out"
                ));
            }
            resources_by_langs.insert(langs, resources);
        }
        if has_empty_fold {
            progress.report_message(
    "the corpus is empty for some rows once their own sentences are held out, so their features are uninformative",
);
        }
        Ok(FeatureSetExtractor {
            resources: resources_by_langs,
            ..FeatureSetExtractor::without_resources(sets)
        })
    }
}
