//! Inference with an encoder whose LoRA weights are merged into its weight matrices.

use editcast_tensor::{Matrix, add_scaled};
use editcast_text::Tokens;

use crate::{
    Adapter, InputChunk, Precision, PretrainedEncoder,
    error::Result,
    parallelism::ActiveCall,
    transformer::{LayerMode, Transformer, split_batches},
};

/// The edit logit of a word without subwords, such as a tag.
const DEFAULT_WORD_LOGIT: f32 = -3.0;

/// The running sum of the logits of one word's subwords.
#[derive(Clone, Copy, Default)]
struct LogitSum {
    total: f32,
    subword_count: f32,
}

/// An encoder with its heads, ready for inference. Outputs do not depend on batching, and threads
/// can share one model.
pub struct EncoderModel {
    pretrained: PretrainedEncoder,
    transformer: Transformer,
    adapter: Adapter,
}

/// The outputs of an [`EncoderModel`] for one segment.
#[derive(Clone, Debug, PartialEq)]
pub struct EncoderOutput {
    /// For each segment head, a value on the label's scale, or a logit for a binary label.
    pub segment_outputs: Vec<f32>,
    /// For each MT word, the logit that it is edited.
    pub word_logits: Vec<f32>,
    /// The mean centered final hidden state of the source, followed by that of the MT.
    pub pooled: Vec<f32>,
}

impl EncoderModel {
    /// Loads the layers that `adapter` uses.
    pub fn new(
        pretrained: PretrainedEncoder,
        mut adapter: Adapter,
        precision: Precision,
    ) -> Result<Self> {
        let mut layer_modes = vec![LayerMode::Frozen; adapter.count_frozen_layers()];
        layer_modes.extend(adapter.get_lora_weights().iter().map(LayerMode::Merged));
        let transformer = Transformer::new(&pretrained, &layer_modes, precision)?;
        adapter.remove_lora_weights();
        Ok(Self { pretrained, transformer, adapter })
    }

    /// Computes the final hidden state of each token in `ids`.
    pub fn compute_hidden_states(&self, ids: &[u32]) -> Result<Matrix> {
        self.transformer.compute_hidden_states(
            &self.pretrained,
            ids,
            self.adapter.lora_config.layer_count,
        )
    }

    /// Predicts one segment. `words` are the word tokens of `mt`. The chunks of a long segment are
    /// weighted by their token counts.
    pub fn predict(&self, source: &str, mt: &str, words: &Tokens) -> Result<EncoderOutput> {
        Ok(self.predict_batch(&[(source, mt, words)])?.remove(0))
    }

    /// Like [`Self::predict`] for several (source, MT, MT words), whose chunks are encoded in
    /// batches.
    pub fn predict_batch(&self, segments: &[(&str, &str, &Tokens)]) -> Result<Vec<EncoderOutput>> {
        let _active_call = ActiveCall::new();
        let chunks = segments
            .iter()
            .map(|(source, mt, words)| self.pretrained.tokenize_pair(source, mt, words))
            .collect::<Result<Vec<_>>>()?;
        let ids = Vec::from_iter(chunks.iter().flatten().map(|chunk| &chunk.ids[..]));
        let mut states = Vec::new();
        let layer_count = self.transformer.layers.len();
        for batch in split_batches(&ids, |ids| ids.len()) {
            states.extend(self.transformer.forward_batch(&self.pretrained, batch, layer_count)?);
        }
        let mut states = states.into_iter();
        Ok(chunks
            .iter()
            .zip(segments)
            .map(|(chunks, (.., words))| self.aggregate_chunks(chunks, &mut states, words))
            .collect())
    }

    fn aggregate_chunks(
        &self,
        chunks: &[InputChunk],
        states: impl Iterator<Item = Matrix>,
        words: &Tokens,
    ) -> EncoderOutput {
        let token_count: usize = chunks.iter().map(|chunk| chunk.ids.len()).sum();
        let mut segment_outputs = vec![0.0; self.adapter.heads.len()];
        let mut pooled = vec![0.0; 2 * self.adapter.center.len()];
        let mut logit_sums = vec![LogitSum::default(); words.len()];
        for (chunk, states) in chunks.iter().zip(states) {
            let head_output = self.adapter.apply_heads(&states, chunk);
            let chunk_weight = chunk.ids.len() as f32 / token_count as f32;
            add_scaled(&mut segment_outputs, chunk_weight, &head_output.segment_outputs);
            add_scaled(&mut pooled, chunk_weight, &head_output.pooled);
            for (word_range, logit) in chunk.word_ranges.iter().zip(head_output.subword_logits) {
                for word_index in word_range.clone() {
                    let sum = &mut logit_sums[word_index];
                    sum.total += logit;
                    sum.subword_count += 1.0;
                }
            }
        }
        for (value, head) in segment_outputs.iter_mut().zip(&self.adapter.heads) {
            if let Some([mean, std_dev]) = head.label_scaling {
                *value = mean + std_dev * *value;
            }
        }
        EncoderOutput {
            segment_outputs,
            word_logits: logit_sums
                .iter()
                .map(|sum| {
                    if sum.subword_count > 0.0 {
                        sum.total / sum.subword_count
                    } else {
                        DEFAULT_WORD_LOGIT
                    }
                })
                .collect(),
            pooled,
        }
    }
}

#[cfg(test)]
mod tests {
    use std::path::Path;

    use editcast_text::Tokenizer;

    use super::*;
    use crate::{
        HeadSpec, Int8Kernel, LoraConfig, random::create_random_matrix, test_encoder,
        transformer::TransformerLayer,
    };

    /// Loads the test encoder with random, non-zero LoRA weights and heads.
    fn create_model(directory: &Path, precision: Precision) -> EncoderModel {
        let pretrained = PretrainedEncoder::open(directory).unwrap();
        let lora_config = LoraConfig { layer_count: 2, lora_layer_count: 1, rank: 4 };
        let mut adapter = Adapter::new(&pretrained, lora_config, 0);
        adapter.set_heads(vec![HeadSpec { name: "hter".into(), label_scaling: Some([0.3, 0.2]) }]);
        adapter.center = vec![0.1; pretrained.config.hidden_size];
        for (seed, matrix) in (0..).zip(&mut adapter.matrices) {
            *matrix = create_random_matrix(matrix.row_count(), matrix.column_count(), 0.2, seed);
        }
        EncoderModel::new(pretrained, adapter, precision).unwrap()
    }

    fn to_bits(output: &EncoderOutput) -> Vec<u32> {
        let values = output.segment_outputs.iter().chain(&output.word_logits).chain(&output.pooled);
        values.map(|value| value.to_bits()).collect()
    }

    #[test]
    fn batched_outputs_are_bit_identical_to_single_segment_outputs() {
        let directory = tempfile::tempdir().unwrap();
        test_encoder::write_files(directory.path(), &["good", "bad"], 0).unwrap();
        // The longest texts need several chunks, and all together need several batches.
        let lengths = [0, 1, 45, 3, 7, 20, 2, 90, 5];
        let sources = lengths.map(|length| "good ".repeat(length / 2));
        let mts = lengths.map(|length| "bad <b> x ".repeat(length));
        let words = mts.each_ref().map(|mt| Tokenizer::default().tokenize(mt).unwrap());
        let get_segment =
            |index: usize| (sources[index].as_str(), mts[index].as_str(), &words[index]);
        let orders: [&[usize]; 4] =
            [&[0, 1, 2, 3, 4, 5, 6, 7, 8], &[8, 7, 6, 5, 4, 3, 2, 1, 0], &[4, 4, 0], &[5, 1]];

        let int8_precisions = Int8Kernel::list_supported().into_iter().map(Precision::Int8);
        for precision in int8_precisions.chain([Precision::Float32]) {
            let model = create_model(directory.path(), precision);
            // Only quantized layers stack several chunks into one matrix.
            let is_quantized = model.transformer.layers.iter().all(TransformerLayer::is_quantized);
            assert_eq!(is_quantized, matches!(precision, Precision::Int8(_)));
            for order in orders {
                let segments = Vec::from_iter(order.iter().copied().map(get_segment));
                let outputs = model.predict_batch(&segments).unwrap();
                assert_eq!(outputs.len(), order.len());
                for (&index, actual) in order.iter().zip(&outputs) {
                    let expected =
                        model.predict(&sources[index], &mts[index], &words[index]).unwrap();
                    assert_eq!(
                        to_bits(actual),
                        to_bits(&expected),
                        "{precision:?}, segment {index} of {order:?}"
                    );
                }
            }
        }
    }
}
