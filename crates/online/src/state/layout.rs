//! The index of each feature in the online feature vector. A family's indices are allocated when
//! the first row with that family is learned.

use std::{
    collections::{BTreeMap, BTreeSet},
    ops::Range,
};

use borsh::{BorshDeserialize, BorshSerialize};
use editcast_features::{
    FeatureDescriptor, FeatureSink, HterPrior, TokenizedPair, logprobs, surface,
};
use editcast_model::{LabelPrediction, MAX_CUSTOM_FEATURES, ScoredSegment};
use editcast_record::{Context, HTER, Segment};

use super::features::compute_memory_scope;
use crate::{
    OnlineError, OnlineLearnerConfig,
    memory::{EditMemory, MemoryLookup},
};

#[derive(Clone, Debug, Default, BorshSerialize, BorshDeserialize)]
pub(crate) struct FeatureLayout {
    text_range: Option<Range<usize>>,
    logprob_range: Option<Range<usize>>,
    embedding_range: Option<Range<usize>>,
    custom_indices: BTreeMap<String, usize>,
    feature_count: usize,
}

fn add_model_features(
    prior: &HterPrior,
    label_predictions: &[LabelPrediction],
    sink: &mut impl FeatureSink,
) {
    sink.add_feature("model_hter", "The model's prediction of HTER.", prior.hter);
    sink.add_feature(
        "model_word_risk",
        "Mean `p_edit` by the model alone.",
        prior.compute_word_risk(),
    );
    let other_label_value = label_predictions
        .iter()
        .find(|prediction| prediction.label != HTER)
        .map_or(0.0, |prediction| prediction.value);
    sink.add_feature(
        "model_label",
        "Its prediction of the first other label, such as `da`.",
        other_label_value,
    );
}

fn describe_text_features() -> Vec<FeatureDescriptor> {
    let pair = TokenizedPair::default();
    let prior = HterPrior::default();
    let mut features = Vec::new();
    surface::add_features(&pair, &mut features);
    add_model_features(&prior, &[], &mut features);
    EditMemory::default()
        .look_up_pair(&pair, compute_memory_scope(&Context::default()), &prior)
        .add_features(&mut features);
    features
}

fn describe_logprob_features() -> Vec<FeatureDescriptor> {
    let mut features = Vec::new();
    logprobs::add_features(&[], &mut features);
    features
}

/// Returns the name and description of each built-in feature of the online layer.
pub fn describe_online_features() -> Vec<FeatureDescriptor> {
    [describe_text_features(), describe_logprob_features()].concat()
}

impl FeatureLayout {
    /// Adds the new custom feature names of `segment` to `pending_names`. Returns an error if those
    /// and the known names exceed [`MAX_CUSTOM_FEATURES`].
    pub fn check_capacity<'a>(
        &self,
        segment: &'a Segment,
        pending_names: &mut BTreeSet<&'a str>,
    ) -> Result<(), OnlineError> {
        pending_names.extend(
            segment
                .features
                .iter()
                .map(|(name, _)| name.as_str())
                .filter(|name| !self.custom_indices.contains_key(*name)),
        );

        if self.custom_indices.len() + pending_names.len() > MAX_CUSTOM_FEATURES {
            Err(OnlineError::TooMany {
                resource: "names of `features`",
                limit: MAX_CUSTOM_FEATURES,
            })
        } else {
            Ok(())
        }
    }

    /// Allocates indices for the families and custom features of `segment` that have none.
    pub fn allocate_indices(
        &mut self,
        segment: &Segment,
        scored_segment: Option<&ScoredSegment>,
        learner: &OnlineLearnerConfig,
    ) {
        let new_names =
            segment.features.iter().filter(|(name, _)| !self.custom_indices.contains_key(name));
        let new_names: Vec<String> = new_names.map(|(name, _)| name.clone()).collect();
        let mut allocate_range = |count: usize| {
            self.feature_count += count;
            self.feature_count - count..self.feature_count
        };
        if segment.mt.is_some() && !learner.only_features {
            self.text_range.get_or_insert_with(|| allocate_range(describe_text_features().len()));
        }
        if !segment.mt_logprobs.is_empty() && !learner.only_features {
            self.logprob_range
                .get_or_insert_with(|| allocate_range(describe_logprob_features().len()));
        }
        if let Some(embedding) = scored_segment
            .map(|scored_segment| &scored_segment.prediction.embedding)
            .filter(|embedding| !embedding.is_empty() && !learner.only_features)
        {
            self.embedding_range.get_or_insert_with(|| allocate_range(embedding.len()));
        }
        for name in new_names {
            self.custom_indices.entry(name).or_insert_with(|| allocate_range(1).start);
        }
    }

    /// Whether any custom feature of `segment` has been learned.
    pub fn has_any_known_feature(&self, segment: &Segment) -> bool {
        segment.features.iter().any(|(name, _)| self.custom_indices.contains_key(name))
    }

    /// Whether all custom features of `segment` have been learned, and it has at least one if any
    /// were learned.
    pub fn has_matching_features(&self, segment: &Segment) -> bool {
        let are_all_known =
            segment.features.iter().all(|(name, _)| self.custom_indices.contains_key(name));
        are_all_known && segment.features.is_empty() == self.custom_indices.is_empty()
    }

    /// Iterates over the indices of the built-in features and, if `includes_custom`, of the custom
    /// ones.
    pub fn iter_feature_indices(&self, includes_custom: bool) -> impl Iterator<Item = usize> {
        let built_in_indices = [&self.text_range, &self.logprob_range, &self.embedding_range]
            .into_iter()
            .flatten()
            .cloned()
            .flatten();
        let custom_indices = includes_custom.then(|| self.custom_indices.values().copied());
        built_in_indices.chain(custom_indices.into_iter().flatten())
    }

    /// Builds the feature vector of `segment`, with NaN for missing values. Features without an
    /// index have no weight yet, and are omitted.
    pub fn build_feature_vector(
        &self,
        segment: &Segment,
        scored_segment: Option<&ScoredSegment>,
        lookup: Option<&MemoryLookup>,
    ) -> Vec<f64> {
        let mut features = vec![f64::NAN; self.feature_count];
        let mut family_values = Vec::with_capacity(self.feature_count);
        if let Some((range, scored_segment)) = self.text_range.as_ref().zip(scored_segment) {
            family_values.extend_from_slice(&scored_segment.surface_features);
            add_model_features(
                &scored_segment.prediction.prior,
                &scored_segment.prediction.labels,
                &mut family_values,
            );
            if let Some(lookup) = lookup {
                lookup.add_features(&mut family_values);
            }
            features[range.start..][..family_values.len()].copy_from_slice(&family_values);
        }
        if let Some((range, scored_segment)) = self.embedding_range.clone().zip(scored_segment) {
            for (index, &value) in range.zip(&scored_segment.prediction.embedding) {
                features[index] = value.into();
            }
        }
        if let Some(range) = &self.logprob_range {
            family_values.clear();
            logprobs::add_features(&segment.mt_logprobs, &mut family_values);
            features[range.clone()].copy_from_slice(&family_values);
        }
        for (name, value) in segment.features.iter().filter(|(_, value)| value.is_finite()) {
            if let Some(&index) = self.custom_indices.get(name) {
                features[index] = *value;
            }
        }
        features
    }
}
