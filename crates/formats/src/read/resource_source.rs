//! Finds the source-language files of a monolingual resource file.

use std::slice;

use editcast_resources::{
    DiscoveryOptions, PairingOptions, ResourceFormat, ResourcePair, discover_resources,
};

use super::InputSource;
use crate::InputSchema;

/// A source-language file of a monolingual file, and their languages as far as they are known.
#[derive(Clone, Debug)]
pub struct ResourceSource {
    pub(super) file: InputSource,
    pub(super) options: PairingOptions,
}

/// Returns the pairs whose target is `input`. The name of a file in memory is never looked up on disk.
fn find_pairs(input: &InputSource, schema: &InputSchema) -> Vec<ResourcePair> {
    let InputSource::File(path) = input else { return Vec::new() };
    if ResourceFormat::from_path(path).is_none() {
        return Vec::new();
    }
    let options = DiscoveryOptions { source_language: schema.get_default_language("source_lang") };
    // If `path` is unreadable, opening it reports that.
    let mut pairs = discover_resources(slice::from_ref(path), &options)
        .map_or(Vec::new(), |discovery| discovery.pairs);
    let canonical_path = path.canonicalize().ok();
    pairs.retain(|pair| pair.target_path.canonicalize().ok() == canonical_path);
    pairs
}

impl ResourceSource {
    /// Finds the sources of `input`: the one that `schema` names, or else those that the conventions
    /// of its format give, or else the fallback of `schema`. Only Android can have several.
    pub fn find_all(input: &InputSource, schema: &InputSchema) -> Vec<Self> {
        let convert_pair = |pair: ResourcePair| Self {
            options: pair.get_pairing_options(),
            file: InputSource::File(pair.source_path),
        };
        let mut sources = Vec::from_iter(find_pairs(input, schema).into_iter().map(convert_pair));
        // The name of an earlier version, such as `de.mt.json`, is no evidence of its language.
        let has_fallback_language = |source: &Self| {
            schema
                .fallback_sources
                .iter()
                .all(|fallback| fallback.options.target_language == source.options.target_language)
        };
        if sources.is_empty() || !sources.iter().all(has_fallback_language) {
            sources.clone_from(&schema.fallback_sources);
        }
        let Some(file) = schema.source_file.clone() else { return sources };
        let options = PairingOptions {
            source_language: file.infer_language(),
            target_language: match sources.first() {
                Some(source) => source.options.target_language.clone(),
                None => input.infer_language(),
            },
            is_overlay: sources.iter().any(|source| source.options.is_overlay),
            ..PairingOptions::default()
        };
        vec![Self { file, options }]
    }
}
