//! Feature attribution by ablation: how a prediction changes when the features of one topic are
//! replaced by their training means.

use std::collections::BTreeSet;

use editcast_record::Segment;

use crate::{
    FeatureFamily, Model, ModelError,
    branches::{BranchedSegment, compute_branch_weight},
    extractors::{FeatureExtractors, SegmentInput},
    head::{LabelRegressor, PredictionHead},
    neural::{
        EncodingRequest,
        blend::{BlendInputs, ENCODER_INPUT_INDICES, FEATURE_MODEL_INPUT_INDEX},
    },
    preprocessing::PreprocessedSegment,
};

const TRAINING_ROWS_TOPIC: &str = "training rows with the same source";
const ENCODER_TOPIC: &str = "meaning and wording, as the encoder reads them";

/// The topic of each feature whose name is the same in all models, indexed by family.
pub struct TopicTable(Vec<Vec<&'static str>>);

/// A prediction on the label's encoded scale, and its value with each topic ablated.
pub struct TopicAblation {
    /// The prediction from all features.
    pub prediction: f64,
    /// One entry per topic.
    pub ablations: Vec<AblatedPrediction>,
}

/// A prediction without the features of one topic.
pub struct AblatedPrediction {
    /// The ablated topic.
    pub topic: &'static str,
    /// The prediction, on the label's encoded scale.
    pub value: f64,
}

impl Default for TopicTable {
    fn default() -> Self {
        let list_topics = |family: FeatureFamily| {
            let descriptors = family.describe_features(&[], &[]);
            descriptors.iter().map(|descriptor| family.get_topic(&descriptor.name)).collect()
        };
        Self(FeatureFamily::ALL.map(list_topics).into())
    }
}

impl TopicTable {
    /// Ablates each topic in the prediction of `label`. `None` if `model` does not predict `label`.
    /// For an ICU message with branches, the result is their mean.
    pub fn compute_ablation(
        &self,
        model: &Model,
        segment: &Segment,
        label: &str,
    ) -> Result<Option<TopicAblation>, ModelError> {
        let mut mean: Option<TopicAblation> = None;
        let mut total_weight = 0.0;
        for input in BranchedSegment::new(segment).iter_inputs() {
            let Some(preprocessed) = PreprocessedSegment::new(input)? else { continue };
            let input = preprocessed.as_input();
            if input.pair.mt_tokens.is_empty() {
                continue;
            }
            let Some(ablation) = self.ablate_input(model, input, label)? else { return Ok(None) };
            let weight = compute_branch_weight(input.pair);
            total_weight += weight;
            match &mut mean {
                Some(mean) => mean.interpolate(&ablation, weight / total_weight),
                None => mean = Some(ablation),
            }
        }
        Ok(mean)
    }

    fn ablate_input(
        &self,
        model: &Model,
        input: SegmentInput,
        label: &str,
    ) -> Result<Option<TopicAblation>, ModelError> {
        let feature_model = &model.feature_model;
        let kind = feature_model.select_kind(input.segment);
        let selected_head = feature_model
            .select_heads(input.segment, kind)
            .find(|(pair_model, _)| pair_model.has_label(label));
        let Some((pair_model, head)) = selected_head else { return Ok(None) };
        let features = pair_model.extractors.extract_features(input)?;
        let Some(regressor) = head.find_regressor(label) else { return Ok(None) };
        let inputs =
            head.build_inputs(input, &features, &head.predict_word_log_odds(input, &features));
        let topics = self.list_input_topics(&pair_model.extractors, head);
        let mut ablation = TopicAblation::new(regressor, &inputs, &topics);
        if let Some(correction) = feature_model.compute_residual_correction(input.segment, label) {
            ablation.apply_residual_correction(correction);
        }

        let Some(neural) = &model.neural else { return Ok(Some(ablation)) };
        let request = EncodingRequest { input, cache: &model.encoding_cache };
        let blend_inputs = BlendInputs {
            encoder: &neural.encoder,
            encoding: &neural.encoder.encode_segment(request)?,
            feature_prediction: &feature_model.predict(input, kind)?,
        };
        let blend_regressors = &neural.blends[kind as usize].regressors;
        Ok(Some(match blend_regressors.iter().find(|regressor| regressor.label == label) {
            Some(blend) => {
                ablation.propagate_through_blend(blend, &blend_inputs.build_label_inputs(label))
            }
            None => ablation,
        }))
    }

    /// The topic of each input of the regressors of `head`.
    fn list_input_topics(
        &self,
        extractors: &FeatureExtractors,
        head: &PredictionHead,
    ) -> Vec<&'static str> {
        let list_family_topics = |&family: &FeatureFamily| match family {
            FeatureFamily::Ngrams => {
                let regressors = extractors.ngram_regressors.iter();
                regressors.map(|regressor| family.get_topic(&regressor.name)).collect()
            }
            FeatureFamily::Custom => vec![family.get_topic(""); head.custom_feature_names.len()],
            _ => self.0[family as usize].clone(),
        };
        head.families.iter().flat_map(list_family_topics).collect()
    }
}

impl TopicAblation {
    /// Moves each prediction by `fraction` towards that of `other`, which has the same topics.
    fn interpolate(&mut self, other: &Self, fraction: f64) {
        self.prediction += fraction * (other.prediction - self.prediction);
        for (ablation, other_ablation) in self.ablations.iter_mut().zip(&other.ablations) {
            ablation.value += fraction * (other_ablation.value - ablation.value);
        }
    }

    /// `topics` has the topic of each of `inputs`. The ensemble imputes the mean for a NaN input.
    fn new(regressor: &LabelRegressor, inputs: &[f32], topics: &[&'static str]) -> Self {
        let ablate_topic = |topic: &'static str| {
            let masked_inputs = inputs
                .iter()
                .zip(topics)
                .map(|(&value, &input_topic)| if input_topic == topic { f32::NAN } else { value });
            AblatedPrediction {
                topic,
                value: regressor.ensemble.predict(&Vec::from_iter(masked_inputs)),
            }
        };
        let distinct_topics = BTreeSet::from_iter(topics.iter().copied());
        Self {
            prediction: regressor.ensemble.predict(inputs),
            ablations: distinct_topics.into_iter().map(ablate_topic).collect(),
        }
    }

    /// Adds `correction` to every prediction, and records it as a topic of its own.
    fn apply_residual_correction(&mut self, correction: f64) {
        for ablation in &mut self.ablations {
            ablation.value += correction;
        }
        self.ablations
            .push(AblatedPrediction { topic: TRAINING_ROWS_TOPIC, value: self.prediction });
        self.prediction += correction;
    }

    /// Passes each prediction through `blend`, whose unablated inputs are `inputs`, and adds the
    /// encoder as a topic.
    fn propagate_through_blend(self, blend: &LabelRegressor, inputs: &[f32]) -> Self {
        let mut ablations = Vec::with_capacity(self.ablations.len() + 1);
        for AblatedPrediction { topic, value } in self.ablations {
            let mut shifted_inputs = inputs.to_vec();
            shifted_inputs[FEATURE_MODEL_INPUT_INDEX] += (value - self.prediction) as f32;
            ablations
                .push(AblatedPrediction { topic, value: blend.ensemble.predict(&shifted_inputs) });
        }
        let mut masked_inputs = inputs.to_vec();
        for index in ENCODER_INPUT_INDICES {
            masked_inputs[index] = f32::NAN;
        }
        ablations.push(AblatedPrediction {
            topic: ENCODER_TOPIC,
            value: blend.ensemble.predict(&masked_inputs),
        });
        Self { prediction: blend.ensemble.predict(inputs), ablations }
    }
}
