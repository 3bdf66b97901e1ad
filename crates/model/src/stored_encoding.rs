//! The format in which a workspace stores encodings, so that a replay need not run the encoder:
//! a checksum of 8 bytes, and a body with one Borsh-encoded entry per input of the encoder. An ICU
//! message has one input per branch.

use borsh::{BorshDeserialize, BorshSerialize};
use editcast_record::Segment;
use editcast_text::{Key, combine_keys};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::{
    Model,
    branches::BranchedSegment,
    neural::{CachedEncoding, compute_text_key},
};

/// Increment this when the layout changes, or when the encoder's output for the same text does.
const ENCODING_FORMAT_VERSION: u64 = 1;

#[derive(BorshSerialize, BorshDeserialize)]
struct StoredEncodingV1 {
    outputs: Vec<f32>,
    word_log_odds: Vec<f32>,
    embedding: Vec<f32>,
}

/// Returns the cache key of each text that the encoder reads for `segment`.
fn list_text_keys(segment: &Segment) -> Vec<Key> {
    BranchedSegment::new(segment).iter_inputs().map(compute_text_key).collect()
}

impl Model {
    /// The seed covers the model and the texts, so an entry for any other fails verification.
    fn compute_entry_checksum(&self, text_keys: &[Key], body: &[u8]) -> [u8; 8] {
        let seed =
            text_keys.iter().copied().fold(self.checksum() ^ ENCODING_FORMAT_VERSION, combine_keys);
        xxh3_64_with_seed(body, seed).to_le_bytes()
    }

    /// Serializes the encodings of `segment`, if they are in the in-memory cache.
    pub fn export_cached_encoding(&self, segment: &Segment) -> Option<Vec<u8>> {
        let text_keys = list_text_keys(segment);
        let mut body = Vec::new();
        for &key in &text_keys {
            let CachedEncoding { outputs, word_log_odds, embedding } =
                self.encoding_cache.get(key)?;
            StoredEncodingV1 { outputs, word_log_odds, embedding }.serialize(&mut body).ok()?;
        }
        Some([&self.compute_entry_checksum(&text_keys, &body)[..], &body].concat())
    }

    /// Inserts the encodings in `bytes` into the in-memory cache. `None` if `bytes` are corrupt, or
    /// belong to another model or text.
    fn import_encodings(&self, segment: &Segment, bytes: &[u8]) -> Option<()> {
        let text_keys = list_text_keys(segment);
        let (checksum, mut body) = bytes.split_first_chunk()?;
        if *checksum != self.compute_entry_checksum(&text_keys, body) {
            return None;
        }
        for key in text_keys {
            let StoredEncodingV1 { outputs, word_log_odds, embedding } =
                StoredEncodingV1::deserialize(&mut body).ok()?;
            self.encoding_cache.insert(key, CachedEncoding { outputs, word_log_odds, embedding });
        }
        Some(())
    }

    /// Whether the encoder must run on `segment`. A valid `stored_encoding` makes that unnecessary,
    /// and is inserted into the in-memory cache.
    pub fn needs_encoding(&self, segment: &Segment, stored_encoding: Option<&[u8]>) -> bool {
        self.has_encoder()
            && segment.mt.is_some()
            && stored_encoding.and_then(|bytes| self.import_encodings(segment, bytes)).is_none()
    }
}
