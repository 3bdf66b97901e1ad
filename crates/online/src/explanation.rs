//! Summarizes the largest feature attributions of a prediction as text.

use editcast_learn::LabelScale;
use editcast_model::{attribution::TopicTable, get_label_scale, get_tokenizer};
use editcast_record::{Estimate, HTER, LabelDirection, LabelSpec, Segment};

use crate::{Estimator, OnlineError};

const MAX_REASON_COUNT: usize = 3;
/// Effects below this fraction of the prediction interval's width are omitted.
const MIN_EFFECT_FRACTION: f64 = 0.015;
const ONLINE_TOPIC: &str = "what the workspace has learned";

/// The change in a prediction that is attributed to one topic.
struct TopicEffect {
    topic: &'static str,
    effect: f64,
}

/// Explains an estimator's predictions.
#[derive(Default)]
pub struct Explainer {
    topics: TopicTable,
}

impl Explainer {
    /// The topics with the largest effects on `estimator`'s `estimate` of `label`, such as `repetition
    /// +0.21`.
    pub fn explain_estimate(
        &self,
        estimator: &Estimator,
        segment: &Segment,
        estimate: &Estimate,
        label: &str,
    ) -> Result<String, OnlineError> {
        let Some((mt, prediction)) = segment.mt.as_ref().zip(estimate.get_prediction(label)) else {
            return Ok(ONLINE_TOPIC.into());
        };
        if get_tokenizer(segment).tokenize(mt)?.is_empty() {
            // For these labels, the model overrides its prediction for an empty MT.
            let is_overridden = label == HTER
                || LabelSpec::from_name(label).direction == Some(LabelDirection::HigherIsBetter);
            return Ok(if is_overridden {
                "the translation is empty"
            } else {
                "an empty translation could be anywhere on this scale"
            }
            .into());
        }
        let Some(ablation) = self.topics.compute_ablation(estimator.model(), segment, label)?
        else {
            return Ok(ONLINE_TOPIC.into());
        };
        let scale = get_label_scale(label);
        // Decoding clamps a fraction to [0, 1], which would hide the effects at either bound.
        let decode_unclamped =
            |value| if scale == LabelScale::Fraction { value } else { scale.decode(value) };
        let mut reasons =
            Vec::from_iter(ablation.ablations.iter().map(|ablated_prediction| TopicEffect {
                topic: ablated_prediction.topic,
                effect: decode_unclamped(ablation.prediction)
                    - decode_unclamped(ablated_prediction.value),
            }));
        if estimator.counts().label_counts().contains_key(label) {
            let effect = prediction.value - scale.decode(ablation.prediction);
            reasons.push(TopicEffect { topic: ONLINE_TOPIC, effect });
        }
        let interval_width = prediction.high - prediction.low;
        reasons.retain(|reason| reason.effect.abs() > MIN_EFFECT_FRACTION * interval_width);
        reasons.sort_by(|a, b| b.effect.abs().total_cmp(&a.effect.abs()));
        let decimal_count = (1.5 - interval_width.log10()).ceil().clamp(0.0, 12.0) as usize;
        let phrases = reasons
            .iter()
            .take(MAX_REASON_COUNT)
            .map(|TopicEffect { topic, effect }| format!("{topic} {effect:+.decimal_count$}"));
        Ok(if reasons.is_empty() {
            "nothing stands out".into()
        } else {
            Vec::from_iter(phrases).join("; ")
        })
    }
}
