//! A tiny encoder with random weights, for tests that must not download one.

use std::{collections::BTreeMap, fs, io, path::Path};

use safetensors::{Dtype, tensor::TensorView};
use serde_json::json;

use crate::{files::ENCODER_FILE_NAMES, random::create_random_matrix};

const HIDDEN_SIZE: usize = 64;
const INTERMEDIATE_SIZE: usize = 128;
const LAYER_COUNT: usize = 2;
const MAX_SEQUENCE_LENGTH: usize = 64;

/// Writes a two-layer BERT to `directory`. Its vocabulary has `words` and every printable ASCII
/// character.
pub fn write_files(directory: &Path, words: &[&str], seed: u64) -> io::Result<()> {
    let letters = ('!'..='~').flat_map(|letter| [letter.to_string(), format!("##{letter}")]);
    let whole_tokens = ["[UNK]", "[CLS]", "[SEP]"].iter().chain(words).map(|word| word.to_string());
    let vocabulary: BTreeMap<String, usize> = whole_tokens.chain(letters).zip(0..).collect();
    let mut shapes = vec![
        (
            "embeddings.word_embeddings".to_owned(),
            vec![vocabulary.values().max().map_or(0, |max_id| max_id + 1), HIDDEN_SIZE],
        ),
        ("embeddings.position_embeddings".into(), vec![MAX_SEQUENCE_LENGTH, HIDDEN_SIZE]),
        ("embeddings.token_type_embeddings".into(), vec![2, HIDDEN_SIZE]),
        ("embeddings.LayerNorm".into(), vec![HIDDEN_SIZE]),
    ];
    for layer_index in 0..LAYER_COUNT {
        let attention_shapes = ["self.query", "self.key", "self.value", "output.dense"]
            .map(|name| (format!("attention.{name}"), vec![HIDDEN_SIZE; 2]));
        let other_shapes = [
            ("intermediate.dense", vec![INTERMEDIATE_SIZE, HIDDEN_SIZE]),
            ("output.dense", vec![HIDDEN_SIZE, INTERMEDIATE_SIZE]),
            ("attention.output.LayerNorm", vec![HIDDEN_SIZE]),
            ("output.LayerNorm", vec![HIDDEN_SIZE]),
        ];
        let layer_shapes = attention_shapes
            .into_iter()
            .chain(other_shapes.map(|(name, shape)| (name.into(), shape)));
        shapes.extend(
            layer_shapes
                .map(|(name, shape)| (format!("encoder.layer.{layer_index}.{name}"), shape)),
        );
    }
    let mut tensors = Vec::new();
    for (name, shape) in shapes {
        for (suffix, shape) in [("bias", vec![shape[0]]), ("weight", shape)] {
            let max_magnitude = if name.contains("word_") { 1.0 } else { 0.15 };
            let mut values = create_random_matrix(
                1,
                shape.iter().product(),
                max_magnitude,
                seed + tensors.len() as u64,
            );
            for value in values.values_mut().iter_mut() {
                *value += f32::from(name.ends_with("Norm") && suffix == "weight");
            }
            tensors.push((format!("{name}.{suffix}"), shape, values));
        }
    }
    let views = tensors.iter().map(|(name, shape, values)| {
        (
            name,
            TensorView::new(Dtype::F32, shape.clone(), bytemuck::cast_slice(values.values()))
                .expect("the value count is the product of the shape"),
        )
    });
    let config = json!({
        "model_type": "bert", "hidden_act": "gelu", "hidden_size": HIDDEN_SIZE, "intermediate_size": INTERMEDIATE_SIZE,
        "num_attention_heads": 4, "num_hidden_layers": LAYER_COUNT, "max_position_embeddings": MAX_SEQUENCE_LENGTH,
    });
    let tokenizer = json!({
        "pre_tokenizer": {"type": "BertPreTokenizer"},
        "model": {"type": "WordPiece", "unk_token": "[UNK]", "continuing_subword_prefix": "##", "max_input_chars_per_word": 100, "vocab": vocabulary},
    });
    let contents = [
        config.to_string().into(),
        tokenizer.to_string().into(),
        safetensors::serialize(views, None).map_err(io::Error::other)?,
    ];
    fs::create_dir_all(directory)?;
    for (name, bytes) in ENCODER_FILE_NAMES.iter().zip(contents) {
        fs::write(directory.join(name), bytes)?;
    }
    Ok(())
}
