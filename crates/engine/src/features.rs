//! Builds a feature extractor from a corpus and the input rows.

use std::{path::PathBuf, sync::Arc};

use editcast_formats::Row;
use editcast_training::{ExtractorBuilder, FeatureSet, FeatureSetExtractor, RowSummary};

use crate::{CorpusOptions, Error, InputError, Reporter, Result, RowSource, load_language_model};

/// The feature sets to extract, and their resources.
#[derive(Clone, Debug, Default)]
pub struct FeatureOptions {
    /// The sets, in any order.
    pub sets: Vec<FeatureSet>,
    /// Parallel or monolingual text. By default the input's post-edits are the corpus.
    pub corpus_path: Option<PathBuf>,
    /// How to read that corpus.
    pub corpus: CorpusOptions,
    /// A forward language model of the source language, in ARPA or editcast's format.
    pub source_lm_path: Option<PathBuf>,
    /// The same for the target language.
    pub target_lm_path: Option<PathBuf>,
}

impl FeatureOptions {
    /// The same options, with the surface features if no set is selected.
    pub fn with_default_set(mut self) -> Self {
        if self.sets.is_empty() {
            self.sets.push(FeatureSet::Surface);
        }
        self
    }

    /// The selected sets in canonical order, without duplicates.
    pub fn list_sets(&self) -> Vec<FeatureSet> {
        FeatureSet::ALL.into_iter().filter(|set| self.sets.contains(set)).collect()
    }

    /// Builds the extractor. If a set needs a corpus, this reads `sources` once. All sources after
    /// the first are test sets, whose post-edits are not used.
    pub fn build_extractor(
        &self,
        sources: &mut [&mut RowSource],
        reporter: &dyn Reporter,
    ) -> Result<FeatureSetExtractor> {
        self.corpus.check_used(self.corpus_path.is_some())?;
        let sets = self.list_sets();
        let mut builder = ExtractorBuilder::new(&sets);
        let load_model =
            |path: &Option<PathBuf>| path.as_deref().map(load_language_model).transpose();
        let language_models =
            [load_model(&self.source_lm_path)?, load_model(&self.target_lm_path)?]
                .map(|model| model.map(Arc::new));
        if !sets.iter().any(|set| set.needs_corpus()) {
            if self.corpus_path.is_some() || language_models.iter().any(Option::is_some) {
                return Err(InputError::UnusedCorpus.into());
            }
            return Ok(builder.build(None, &language_models, reporter)?);
        }
        for (source_index, source) in sources.iter_mut().enumerate() {
            source.make_rereadable()?;
            let summarize_row = |number, row: Row| {
                let mut feedback = row.to_feedback(&source.schema)?;
                if source_index > 0 {
                    feedback.post_edit = None;
                }
                Ok(RowSummary::new(number, feedback, self.corpus_path.is_none())?)
            };
            source.stream("reading", summarize_row, |_, summary| {
                builder.add_row(summary);
                Ok::<_, Error>(())
            })?;
        }
        let corpus = if let Some(path) = &self.corpus_path {
            let corpus = self.corpus.load_corpus(path, reporter)?;
            Some(builder.sample().orient_corpus(corpus.columns, corpus.is_source, reporter)?)
        } else {
            reporter.report_message(
                "no corpus was given, so the input's post-edits are the corpus; each row's own source is held out",
            );
            None
        };
        Ok(builder.build(corpus, &language_models, reporter)?)
    }
}
