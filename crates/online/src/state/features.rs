//! The inputs of the online learners for one segment, given the current state.

use editcast_learn::{
    ClassifierInput, logit,
    online::{ContextMembership, OnlineExample},
};
use editcast_model::{ScoredSegment, hashing::compute_context_key, head::DEFAULT_HTER};
use editcast_record::{Context, ContextField, HTER, Language, Segment};
use editcast_text::{Key, combine_keys, compute_key};

use super::OnlineState;
use crate::{
    OnlineLearnerConfig,
    memory::{MemoryLookup, MemoryScope},
};

/// The number of dense features of the classifier for `p_clean`.
pub(super) const UNEDITED_FEATURE_COUNT: usize = 8;
/// The log-odds that a segment is unedited, if the model does not predict them.
const DEFAULT_UNEDITED_LOG_ODDS: f64 = -1.5;

pub(super) struct OnlineFeatures<'a> {
    scored_segment: Option<&'a ScoredSegment>,
    pub scope: MemoryScope,
    pub lookup: Option<MemoryLookup>,
    values: Vec<f64>,
    /// The feature values before standardization, if they were standardized.
    pub unscaled_values: Option<Vec<f64>>,
    memberships: Vec<ContextMembership>,
    task_key: Key,
}

/// Lists the groups that a segment belongs to: one per context field, followed by two derived ones.
/// These are the source text, whose difficulty is shared across languages and translators, and the
/// combination of translator and document.
fn list_memberships(
    learner: &OnlineLearnerConfig,
    context: &Context,
    scored_segment: Option<&ScoredSegment>,
    lookup: Option<&MemoryLookup>,
) -> Vec<ContextMembership> {
    // The base prediction of a repeated source comes from previous post-edits, which already
    // include the effects of document, domain and engine.
    let unexplained_fraction = 1.0 - 0.8 * lookup.map_or(0.0, MemoryLookup::compute_match_weight);
    let context_memberships = context
        .iter_values()
        .filter(|&(field, _)| learner.uses_field(field))
        .map(|(field, value)| ContextMembership {
            context: compute_context_key(field, &value),
            has_random_slopes: field != ContextField::Document,
            strength: if matches!(
                field,
                ContextField::Document | ContextField::Domain | ContextField::Engine
            ) {
                unexplained_fraction
            } else {
                1.0
            },
        });
    let source_word_keys = scored_segment
        .map(|scored_segment| scored_segment.pair.source_tokens.keys())
        .filter(|word_keys| !word_keys.is_empty());
    let source_key =
        source_word_keys.map(|word_keys| word_keys.iter().copied().fold(1, combine_keys));
    let translator_document_key = match (&context.document, &context.translator) {
        (Some(document), Some(translator))
            if learner.uses_field(ContextField::Document)
                && learner.uses_field(ContextField::Translator) =>
        {
            Some(combine_keys(compute_key(document), compute_key(translator)))
        }
        _ => None,
    };
    let derived_memberships = source_key
        .into_iter()
        .chain(translator_document_key)
        .map(|context| ContextMembership { context, has_random_slopes: false, strength: 1.0 });
    context_memberships.chain(derived_memberships).collect()
}

pub(super) fn compute_memory_scope(context: &Context) -> MemoryScope {
    let hash_language = |language: &Option<Language>| {
        compute_key(language.as_ref().map_or("", Language::get_primary_subtag))
    };
    let hash_field = |field: ContextField| {
        compute_context_key(field, context.get(field).as_deref().unwrap_or(""))
    };
    MemoryScope {
        target: hash_language(&context.target_lang),
        langs: combine_keys(
            hash_language(&context.source_lang),
            hash_language(&context.target_lang),
        ),
        engine: hash_field(ContextField::Engine),
        translator: hash_field(ContextField::Translator),
    }
}

impl<'a> OnlineFeatures<'a> {
    pub fn new(
        state: &OnlineState,
        segment: &Segment,
        scored_segment: Option<&'a ScoredSegment>,
    ) -> Self {
        let OnlineState { learner, layout, memory, standardizer, .. } = state;
        let scope = compute_memory_scope(&segment.context);
        let lookup = scored_segment.map(|scored_segment| {
            memory.look_up_pair(&scored_segment.pair, scope, &scored_segment.prediction.prior)
        });
        let mut values = layout.build_feature_vector(segment, scored_segment, lookup.as_ref());
        // By default custom features are not standardized, so that PA follows its published
        // equations.
        let mut unscaled_values = None;
        if learner.settings.method.is_passive_aggressive() {
            unscaled_values = Some(values.clone());
            for index in layout.iter_feature_indices(learner.standardize) {
                values[index] = standardizer.standardize_value(index, values[index]);
            }
        }
        Self {
            memberships: list_memberships(
                learner,
                &segment.context,
                scored_segment,
                lookup.as_ref(),
            ),
            task_key: if learner.settings.method.has_tasks() {
                learner.compute_task_key(&segment.context)
            } else {
                0
            },
            scored_segment,
            scope,
            lookup,
            values,
            unscaled_values,
        }
    }

    /// Returns the expected error of the model's prediction of `label`, if it has one.
    pub fn get_base_error(&self, label: &str) -> Option<f64> {
        Some(self.scored_segment?.prediction.find_label(label)?.expected_error)
    }

    /// Returns the prediction of `label` that the online learner corrects. For HTER, it includes
    /// the matches in the edit memory.
    fn compute_base_prediction(&self, label: &str) -> Option<f64> {
        let model_prediction = self.scored_segment?.prediction.find_label(label)?;
        Some(match &self.lookup {
            Some(lookup) if label == HTER => lookup.compute_initial_hter(),
            _ => model_prediction.value,
        })
    }

    /// Creates the input of the online learner for `label`.
    pub fn create_example(&self, label: &str) -> OnlineExample<'_> {
        OnlineExample {
            features: &self.values,
            contexts: &self.memberships,
            task: self.task_key,
            base: self.compute_base_prediction(label),
        }
    }

    /// Calls `use_input` with the input of the classifier for `p_clean`, given the predicted
    /// `hter`.
    pub fn with_unedited_input<T>(
        &self,
        hter: f64,
        use_input: impl FnOnce(ClassifierInput<UNEDITED_FEATURE_COUNT>) -> T,
    ) -> T {
        let model_outputs = self.scored_segment.and_then(|scored_segment| {
            Some((scored_segment.prediction.clean_log_odds?, scored_segment.prediction.prior.hter))
        });
        let (model_log_odds, model_hter) =
            model_outputs.unwrap_or((DEFAULT_UNEDITED_LOG_ODDS, DEFAULT_HTER));
        let [
            edit_count_feature,
            max_word_risk_feature,
            same_mt_unedited_feature,
            confirmed_feature,
        ] = self.lookup.as_ref().map_or([0.0; 4], MemoryLookup::compute_unedited_features);
        // The offset makes a lower HTER prediction and an unedited match count before the weights
        // are trained.
        let offset = model_log_odds
            + 5.0 * (model_hter - hter)
            + same_mt_unedited_feature
            + 0.5 * confirmed_feature;

        let dense_features = [
            1.0,
            model_log_odds / 2.0,
            logit(hter.clamp(0.02, 0.98)) + 1.0,
            3.0 * hter - 1.0,
            edit_count_feature,
            max_word_risk_feature,
            same_mt_unedited_feature,
            confirmed_feature,
        ];
        let hashed_features: Vec<Key> = self
            .memberships
            .iter()
            .filter(|membership| membership.has_random_slopes)
            .map(|membership| membership.context)
            .collect();
        use_input(ClassifierInput { offset, dense: &dense_features, hashed: &hashed_features })
    }
}
