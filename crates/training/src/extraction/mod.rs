//! Extracts the named feature sets from rows, without a trained model.

mod builder;
mod error;
pub(crate) mod held_out;
pub(crate) mod sample;

use std::collections::BTreeMap;

pub use editcast_features::FeatureSet;
use editcast_features::{
    CorpusResources, CustomLanguageModel, FeatureDescriptor, FeatureFamily, FeatureSink,
    ParallelCorpus, ResourceSet, TokenizedPair, logprobs, mtpps::CorpusLookup, quest, surface,
};
use editcast_model::get_tokenizer;
use editcast_record::{ContextField, Feedback, Segment};

use self::held_out::HeldOutResources;
pub use self::{
    builder::{ExtractorBuilder, RowSummary},
    error::ExtractionError,
    sample::VocabularySample,
};

/// Extracts feature sets from the rows that its [`ExtractorBuilder`] has seen.
pub struct FeatureSetExtractor {
    sets: Vec<FeatureSet>,
    names: Vec<String>,
    /// By language pair, with one entry for each set that needs a corpus. An external corpus has
    /// the key `None`.
    resources: BTreeMap<Option<String>, HeldOutResources<Vec<CorpusResources>>>,
}

/// The name and description of each feature of `sets`, in the order of
/// [`FeatureSetExtractor::extract_features`].
pub fn describe_feature_sets(sets: &[FeatureSet]) -> Vec<FeatureDescriptor> {
    let mut features = Vec::new();
    let resources = build_resources(sets, &ParallelCorpus::default(), &[None, None]);
    add_features(sets, &resources, &Segment::default(), &mut features)
        .expect("empty text is within the length limits");
    features
}

fn build_resources(
    sets: &[FeatureSet],
    corpus: &ParallelCorpus,
    custom_models: &[CustomLanguageModel; 2],
) -> Vec<CorpusResources> {
    sets.iter()
        .filter_map(|set| set.get_resource_set())
        .map(|resource_set| CorpusResources::new(corpus, resource_set, custom_models))
        .collect()
}

fn add_features(
    sets: &[FeatureSet],
    resources: &[CorpusResources],
    segment: &Segment,
    sink: &mut impl FeatureSink,
) -> Result<(), ExtractionError> {
    let source = &segment.source;
    let mt = segment.mt.as_deref().unwrap_or("");
    let has_family = |family| sets.iter().any(|set| set.has_family(family));
    if has_family(FeatureFamily::Surface) {
        surface::add_features(&TokenizedPair::new(source, mt, get_tokenizer(segment))?, sink);
    }
    for (resource_set, corpus_resources) in
        sets.iter().filter_map(|set| set.get_resource_set()).zip(resources)
    {
        match resource_set {
            ResourceSet::Quest => {
                quest::add_features(corpus_resources, source, mt, segment.tokenized, sink)?
            }
            ResourceSet::Mtpps => {
                let lookup = CorpusLookup::new(corpus_resources, source, mt, segment.tokenized)?;
                for family in FeatureFamily::iter_mtpps() {
                    lookup.add_features(family, sink);
                }
            }
        }
    }
    if has_family(FeatureFamily::Logprobs) {
        logprobs::add_features(&segment.mt_logprobs, sink);
    }
    Ok(())
}

impl FeatureSetExtractor {
    /// An extractor for [`FeatureSet::Surface`], which needs no pass over the rows.
    pub fn for_surface_features() -> Self {
        Self::without_resources(vec![FeatureSet::Surface])
    }

    fn without_resources(sets: Vec<FeatureSet>) -> Self {
        let names = describe_feature_sets(&sets).into_iter().map(|feature| feature.name).collect();
        Self { sets, names, resources: BTreeMap::new() }
    }

    /// The name and value of each feature of `segment`. Missing values are omitted.
    pub fn extract_features<'a>(
        &'a self,
        segment: &Segment,
    ) -> Result<impl Iterator<Item = (&'a str, f64)> + use<'a>, ExtractionError> {
        if !self.sets.is_empty() && segment.mt.is_none() {
            return Err(ExtractionError::MissingMt);
        }
        let langs = segment.context.get(ContextField::Langs).map(Into::into);
        let held_out_resources = self.resources.get(&langs).or(self.resources.get(&None));
        let resources = held_out_resources
            .map(|held_out_resources| held_out_resources.select_for_source(&segment.source));
        let mut values = Vec::<f64>::with_capacity(self.names.len());
        add_features(&self.sets, resources.map_or(&[], Vec::as_slice), segment, &mut values)?;
        // The statistics of `mt_logprobs` are NaN where the segment has none.
        Ok(self.names.iter().map(String::as_str).zip(values).filter(|(_, value)| !value.is_nan()))
    }

    /// Like [`FeatureSetExtractor::extract_features`], but rounded to `f32`, which is precise
    /// enough and halves the output size.
    pub fn extract_f32_features(
        &self,
        segment: &Segment,
    ) -> Result<Vec<(&str, f32)>, ExtractionError> {
        Ok(self.extract_features(segment)?.map(|(name, value)| (name, value as f32)).collect())
    }

    /// Appends the extracted features to the custom features of `feedback`.
    pub fn append_features(&self, mut feedback: Feedback) -> Result<Feedback, ExtractionError> {
        let features = self.extract_features(&feedback.segment)?;
        feedback.segment.features.extend(features.map(|(name, value)| (name.to_owned(), value)));
        Ok(feedback)
    }
}
