//! Hashes of everything in an encoder's files that affects a score.
//!
//! They cover values, not bytes, so they survive re-serialization. Model files store them, so
//! changing their computation requires a new model format.

use borsh::{BorshDeserialize, BorshSerialize};
use serde_json::Value;
use xxhash_rust::xxh3::Xxh3;

use crate::{PretrainedEncoder, checked_file::CheckedFile, error::Result};

/// An XXH3 hash per file.
#[derive(Clone, Copy, Debug, PartialEq, BorshSerialize, BorshDeserialize)]
pub struct Digests {
    /// Of the settings that editcast reads from `config.json`.
    pub config: u64,
    /// Of the normalizer, pre-tokenizer and model in `tokenizer.json`.
    pub tokenizer: u64,
    /// Of the embeddings and layers in `model.safetensors`.
    pub weights: u64,
}

/// Ignores whitespace, escapes, key order and null members.
fn hash_json(value: &Value, hasher: &mut Xxh3) {
    match value {
        Value::Array(items) => {
            hasher.update(b"[");
            for item in items {
                hash_json(item, hasher);
            }
            hasher.update(b"]");
        }
        Value::Object(members) => {
            let mut members = Vec::from_iter(members.iter().filter(|(_, value)| !value.is_null()));
            members.sort_unstable_by_key(|(key, _)| *key);
            hasher.update(b"{");
            for (key, value) in members {
                hash_json_string(key, hasher);
                hash_json(value, hasher);
            }
            hasher.update(b"}");
        }
        Value::String(text) => hash_json_string(text, hasher),
        Value::Number(number) => {
            hasher.update(b"#");
            hasher.update(&number.as_f64().unwrap_or_default().to_le_bytes());
        }
        Value::Bool(flag) => hasher.update(if *flag { b"t" } else { b"f" }),
        Value::Null => hasher.update(b"n"),
    }
}

fn hash_json_string(text: &str, hasher: &mut Xxh3) {
    hasher.update(b"\"");
    hasher.update(&(text.len() as u64).to_le_bytes());
    hasher.update(text.as_bytes());
}

fn compute_tokenizer_digest(file: &CheckedFile) -> Result<u64> {
    let mut tokenizer: Value = serde_json::from_slice(&file.read_all()?)
        .map_err(|error| file.create_damage_error(error))?;
    // Only newer releases of the tokenizers library write `type`, and the other members imply it.
    if let Some(model) = tokenizer.get_mut("model").and_then(Value::as_object_mut) {
        model.remove("type");
    }
    let mut hasher = Xxh3::new();
    for stage in ["normalizer", "pre_tokenizer", "model"] {
        hash_json(&tokenizer[stage], &mut hasher);
    }
    Ok(hasher.digest())
}

impl Digests {
    /// Reads all weights.
    pub(super) fn compute(pretrained: &PretrainedEncoder) -> Result<Self> {
        Ok(Self {
            config: pretrained.config.compute_digest(),
            tokenizer: compute_tokenizer_digest(&pretrained.files.tokenizer)?,
            weights: pretrained.weights.compute_digest()?,
        })
    }
}
