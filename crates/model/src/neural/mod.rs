//! The neural part of a model: a pretrained encoder with a LoRA adapter, and the heads that blend
//! its outputs with the feature model's prediction.

pub mod blend;
pub(crate) mod cache;
pub mod source;

use std::{collections::HashMap, env, iter, ptr, sync::OnceLock};

use editcast_encoder::{Adapter, EncoderModel, EncoderOutput, Int8Kernel, Precision};
use editcast_record::Segment;
use editcast_tensor::{Matrix, simd::dot};
use editcast_text::{Key, Tokens, combine_keys, compute_key};

use self::{blend::BlendHead, cache::EncodingCache, source::EncoderSource};
use crate::{ModelError, Progress, extractors::SegmentInput};

/// The name of the adapter head that predicts whether a segment needs no edit.
pub const CLEAN_HEAD: &str = "p_clean";
/// The label that is 1 for a critical error and 0 otherwise, and the name of its adapter head.
pub const CRITICAL_LABEL: &str = "critical";
/// The dimension of a sentence embedding after PCA.
pub const EMBEDDING_SIZE: usize = 16;

/// An encoder and its blend heads.
pub struct NeuralModel {
    /// The encoder.
    pub encoder: AdaptedEncoder,
    /// Indexed by [`blend::FeatureModelKind`].
    pub blends: Vec<BlendHead>,
}

/// A pretrained encoder with its adapter: everything that a [`CachedEncoding`] depends on.
pub struct AdaptedEncoder {
    /// The location and hashes of the pretrained weights.
    pub source: EncoderSource,
    /// The LoRA weights and the output heads.
    pub adapter: Adapter,
    /// One row per principal component of the pooled hidden states.
    pub pca_components: Matrix,
    /// Loaded on first use, since that may need a download and not every command needs it.
    model: OnceLock<EncoderModel>,
}

/// The encoder's output for one segment. It is expensive to compute, so workspaces store it.
#[derive(Clone, Debug)]
pub struct CachedEncoding {
    /// One value per adapter head.
    pub outputs: Vec<f32>,
    /// For each MT word, the log-odds of an edit.
    pub word_log_odds: Vec<f32>,
    /// The pooled hidden state after PCA.
    pub embedding: Vec<f32>,
}

/// A segment to encode, and the cache to look it up in and to insert it into.
#[derive(Clone, Copy)]
pub(crate) struct EncodingRequest<'a> {
    pub input: SegmentInput<'a>,
    pub cache: &'a EncodingCache,
}

impl EncodingRequest<'_> {
    fn compute_key(&self) -> Key {
        compute_text_key(self.input.segment)
    }

    fn look_up_cache(&self) -> Option<CachedEncoding> {
        self.cache.get(self.compute_key())
    }
}

/// The cache key of a segment: a hash of its source, its MT and its `tokenized` setting.
pub(crate) fn compute_text_key(segment: &Segment) -> Key {
    iter::once(&segment.source)
        .chain(&segment.mt)
        .map(|text| compute_key(text))
        .fold(segment.tokenized.into(), combine_keys)
}

/// Int8, unless `EDITCAST_EXACT` is 1.
fn read_precision() -> Result<Precision, ModelError> {
    if env::var_os("EDITCAST_EXACT").is_some_and(|value| value == "1") {
        Ok(Precision::Float32)
    } else {
        Ok(Precision::Int8(Int8Kernel::from_environment()?))
    }
}

/// The source, the MT and the MT's words.
fn to_encoder_input<'a>(input: SegmentInput<'a>) -> (&'a str, &'a str, &'a Tokens) {
    (&input.segment.source, input.get_mt(), &input.pair.mt_tokens)
}

impl AdaptedEncoder {
    /// An encoder that is not yet loaded and has no PCA components.
    pub fn new(source: EncoderSource, adapter: Adapter) -> Self {
        Self { source, adapter, pca_components: Matrix::default(), model: OnceLock::new() }
    }

    pub(crate) fn is_loaded(&self) -> bool {
        self.model.get().is_some()
    }

    /// Returns the inference model. The first call loads it, and downloads it if necessary.
    pub fn load_model(&self, progress: &dyn Progress) -> Result<&EncoderModel, ModelError> {
        if let Some(model) = self.model.get() {
            return Ok(model);
        }
        // Loading runs on the thread pool, whose threads may be blocked in this function, so doing
        // it inside `get_or_init` could deadlock.
        let precision = read_precision()?;
        let model =
            EncoderModel::new(self.source.open(progress)?, self.adapter.clone(), precision)?;
        Ok(self.model.get_or_init(|| model))
    }

    /// Runs the encoder on one segment, without caching or PCA.
    pub fn run_inference(&self, input: SegmentInput) -> Result<EncoderOutput, ModelError> {
        let (source, mt, mt_tokens) = to_encoder_input(input);
        Ok(self.load_model(&())?.predict(source, mt, mt_tokens)?)
    }

    /// Projects the pooled hidden state of `output` onto the PCA components.
    pub fn project_embedding(&self, output: EncoderOutput) -> CachedEncoding {
        let components = self.pca_components.iter();
        CachedEncoding {
            embedding: components.map(|component| dot(component, &output.pooled)).collect(),
            outputs: output.segment_outputs,
            word_log_odds: output.word_logits,
        }
    }

    /// Encodes one segment, unless it is cached.
    pub(crate) fn encode_segment(
        &self,
        request: EncodingRequest,
    ) -> Result<CachedEncoding, ModelError> {
        if let Some(encoding) = request.look_up_cache() {
            return Ok(encoding);
        }
        let encoding = self.project_embedding(self.run_inference(request.input)?);
        request.cache.insert(request.compute_key(), encoding.clone());
        Ok(encoding)
    }

    /// Encodes each of `requests`. Those that are not cached share one encoder call, and an error
    /// in one of them does not affect the others.
    pub(crate) fn encode_batch(
        &self,
        requests: &[EncodingRequest],
    ) -> Vec<Result<CachedEncoding, ModelError>> {
        match self.try_encode_batch(requests) {
            Ok(encodings) => encodings.into_iter().map(Ok).collect(),
            // This error is the same for every segment, and a retry would repeat the download.
            Err(ModelError::EncoderUnavailable { name, cause }) => {
                let clone_error =
                    || ModelError::EncoderUnavailable { name: name.clone(), cause: cause.clone() };
                requests
                    .iter()
                    .map(|request| request.look_up_cache().ok_or_else(clone_error))
                    .collect()
            }
            Err(_) => requests.iter().map(|&request| self.encode_segment(request)).collect(),
        }
    }

    fn try_encode_batch(
        &self,
        requests: &[EncodingRequest],
    ) -> Result<Vec<CachedEncoding>, ModelError> {
        let mut encodings = Vec::from_iter(requests.iter().map(EncodingRequest::look_up_cache));
        let mut encoder_inputs = Vec::new();
        let mut input_indices = HashMap::new();
        let mut cache_misses = Vec::new();
        for (request, encoding) in requests.iter().zip(&mut encodings) {
            if encoding.is_some() {
                continue;
            }
            // Duplicates are merged only within a cache: see `Model::encoding_cache`.
            let duplicate_key = (ptr::from_ref(request.cache), request.compute_key());
            let input_index = *input_indices.entry(duplicate_key).or_insert_with(|| {
                encoder_inputs.push(to_encoder_input(request.input));
                encoder_inputs.len() - 1
            });
            cache_misses.push((request, encoding, input_index));
        }
        if !encoder_inputs.is_empty() {
            let outputs = self.load_model(&())?.predict_batch(&encoder_inputs)?;
            let new_encodings =
                Vec::from_iter(outputs.into_iter().map(|output| self.project_embedding(output)));
            for (request, encoding, input_index) in cache_misses {
                request.cache.insert(request.compute_key(), new_encodings[input_index].clone());
                *encoding = Some(new_encodings[input_index].clone());
            }
        }
        Ok(encodings.into_iter().flatten().collect())
    }

    /// The output of the adapter head `name` in `encoding`, if there is such a head.
    pub fn get_output(&self, encoding: &CachedEncoding, name: &str) -> Option<f64> {
        let head_index = self.adapter.heads.iter().position(|head| head.name == name)?;
        Some(encoding.outputs[head_index].into())
    }
}
