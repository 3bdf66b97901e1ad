//! The neural part that follows the feature model in the body of format versions 3 to 5.

use borsh::{BorshDeserialize, BorshSerialize};
use editcast_encoder::{Adapter, integrity::Digests};
use editcast_learn::OnlineLogistic;
use editcast_tensor::Matrix;

use super::version_2::LabelRegressorV2;
use crate::neural::{AdaptedEncoder, NeuralModel, blend::BlendHead, source::EncoderSource};

#[derive(BorshSerialize, BorshDeserialize)]
pub(super) struct NeuralModelV3 {
    encoder_name: String,
    encoder_commit: Option<String>,
    encoder_fingerprint: u64,
    adapter: Adapter,
    pca_components: Matrix,
    /// For the fallback model, the language pair model, and that model with log-probabilities.
    blends: Vec<BlendHeadV3>,
}

#[derive(BorshSerialize, BorshDeserialize)]
struct BlendHeadV3 {
    regressors: Vec<LabelRegressorV2>,
    clean_classifier: Option<OnlineLogistic<4>>,
    word_classifier: Option<OnlineLogistic<4>>,
}

impl NeuralModelV3 {
    /// `sample_hash` and `digests` come from the file's header.
    pub fn into_runtime(self, sample_hash: Option<u64>, digests: Option<Digests>) -> NeuralModel {
        let source = EncoderSource {
            name: self.encoder_name,
            commit: self.encoder_commit,
            fingerprint: self.encoder_fingerprint,
            sample_hash,
            digests,
            bundle: None,
        };
        let mut encoder = AdaptedEncoder::new(source, self.adapter);
        encoder.pca_components = self.pca_components;
        NeuralModel { encoder, blends: self.blends.into_iter().map(Into::into).collect() }
    }
}

impl From<&NeuralModel> for NeuralModelV3 {
    fn from(NeuralModel { encoder, blends }: &NeuralModel) -> Self {
        Self {
            encoder_name: encoder.source.name.clone(),
            encoder_commit: encoder.source.commit.clone(),
            encoder_fingerprint: encoder.source.fingerprint,
            adapter: encoder.adapter.clone(),
            pca_components: encoder.pca_components.clone(),
            blends: blends.iter().map(Into::into).collect(),
        }
    }
}

impl From<BlendHeadV3> for BlendHead {
    fn from(blend: BlendHeadV3) -> Self {
        Self {
            regressors: blend.regressors.into_iter().map(Into::into).collect(),
            clean_classifier: blend.clean_classifier,
            word_classifier: blend.word_classifier,
        }
    }
}

impl From<&BlendHead> for BlendHeadV3 {
    fn from(blend: &BlendHead) -> Self {
        Self {
            regressors: blend.regressors.iter().map(Into::into).collect(),
            clean_classifier: blend.clean_classifier.clone(),
            word_classifier: blend.word_classifier.clone(),
        }
    }
}
