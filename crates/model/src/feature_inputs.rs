//! Assembles the input vector of a head's regressors, family by family.

use editcast_features::{FeatureFamily, confidence, logprobs, word_risk};

use crate::extractors::{ExtractedFeatures, SegmentInput};

/// Everything that the features of one segment are computed from.
pub(crate) struct FeatureInputs<'a> {
    pub input: SegmentInput<'a>,
    pub extracted_features: &'a ExtractedFeatures,
    /// Each MT word's probability of being edited.
    pub p_edit: &'a [f64],
    /// The names of the custom features that the head uses.
    pub custom_names: &'a [String],
}

impl FeatureInputs<'_> {
    /// Appends the values of `family`, in the order of [`FeatureFamily::describe_features`].
    pub fn append_family(&self, family: FeatureFamily, values: &mut Vec<f64>) {
        let Self { input, extracted_features, p_edit, custom_names } = self;
        let mt_logprobs = &input.segment.mt_logprobs;
        match family {
            FeatureFamily::Surface => values.extend(input.surface_features),
            FeatureFamily::Ngrams => values.extend(&extracted_features.ngram_scores),
            FeatureFamily::LexicalTable => extracted_features.lexical_scores.add_features(values),
            FeatureFamily::WordRisk => word_risk::add_features(p_edit, values),
            FeatureFamily::WordRiskSpread => word_risk::add_spread_features(p_edit, values),
            FeatureFamily::Logprobs => logprobs::add_features(mt_logprobs, values),
            FeatureFamily::Confidence => confidence::add_features(input.pair, mt_logprobs, values),
            FeatureFamily::Custom => {
                values.extend(custom_names.iter().map(|name| self.get_custom_value(name)));
            }
            _ => {
                let index = family.get_mtpps_index().expect("all other families belong to MTPPS");
                values.extend(&extracted_features.corpus_features[index]);
            }
        }
    }

    /// NaN if the segment lacks the custom feature `name`.
    fn get_custom_value(&self, name: &str) -> f64 {
        let features = &self.input.segment.features;
        let feature = features.iter().find(|(feature_name, _)| feature_name == name);
        feature.map_or(f64::NAN, |&(_, value)| value)
    }
}
