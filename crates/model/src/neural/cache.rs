//! An in-memory cache of encodings, so that a repeated segment is encoded once.

use editcast_text::Key;
use quick_cache::{OptionsBuilder, Weighter, sync::Cache};

use super::CachedEncoding;

/// The capacity, in `f32` values.
const MAX_VALUE_COUNT: u64 = 8_000_000;
/// The memory of an entry apart from its per-word values, in `f32` values.
const ENTRY_OVERHEAD: u64 = 64;
/// The fraction of the capacity that is reserved for reused entries. The remainder keeps new
/// entries long enough for a workspace to import or export a whole chunk of its log.
const HOT_FRACTION: f64 = 0.5;

/// Maps [`super::compute_text_key`] to encodings. It allocates only as entries are inserted.
pub(crate) struct EncodingCache(Cache<Key, CachedEncoding, ValueCountWeighter>);

#[derive(Clone)]
struct ValueCountWeighter;

impl Weighter<Key, CachedEncoding> for ValueCountWeighter {
    fn weight(&self, _key: &Key, encoding: &CachedEncoding) -> u64 {
        ENTRY_OVERHEAD + encoding.word_log_odds.len() as u64
    }
}

impl Default for EncodingCache {
    fn default() -> Self {
        // A lookup is far shorter than an encoder call, so one lock is not contended.
        let options = OptionsBuilder::new()
            .shards(1)
            .estimated_items_capacity((MAX_VALUE_COUNT / ENTRY_OVERHEAD) as usize)
            .weight_capacity(MAX_VALUE_COUNT)
            .hot_allocation(HOT_FRACTION)
            .build()
            .expect("the cache options are constant and valid");
        Self(Cache::with_options(
            options,
            ValueCountWeighter,
            Default::default(),
            Default::default(),
        ))
    }
}

impl EncodingCache {
    pub fn get(&self, key: Key) -> Option<CachedEncoding> {
        self.0.get(&key)
    }

    pub fn insert(&self, key: Key, encoding: CachedEncoding) {
        self.0.insert(key, encoding);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn full_cache_stays_bounded_and_keeps_recent_entries() {
        let encoding = CachedEncoding {
            outputs: Vec::new(),
            word_log_odds: vec![0.0; 10_000],
            embedding: Vec::new(),
        };
        let cache = EncodingCache::default();
        for key in 0..2_000 {
            cache.insert(key, encoding.clone());
        }
        assert!(cache.0.weight() <= MAX_VALUE_COUNT);
        for key in 1_800..2_000 {
            assert!(cache.get(key).is_some(), "entry {key} was evicted");
        }
    }
}
