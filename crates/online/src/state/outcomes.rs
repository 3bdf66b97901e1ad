//! The latest predictions of HTER with their outcomes, which calibrate a quote's effort bands.

use std::collections::{BTreeMap, VecDeque};

use borsh::{BorshDeserialize, BorshSerialize};
use editcast_record::{Context, ContextField, Segment};
use editcast_text::{Key, combine_keys, compute_key};

use crate::PreparedExample;

/// More would add little precision, and follow a new engine or post-editor more slowly.
const MAX_OUTCOMES_PER_PAIR: usize = 2_000;

/// A prediction that was made before its post-edit was learned, and the measured HTER.
#[derive(Clone, Copy, Debug, BorshSerialize, BorshDeserialize)]
pub(crate) struct HterOutcome {
    pub predicted_hter: f64,
    pub hter: f64,
    pub word_count: u32,
    pub engine_domain_key: Key,
    /// See [`compute_text_key`].
    pub text_key: Key,
}

/// The latest outcomes of each language pair, oldest first.
#[derive(Clone, Debug, Default, BorshSerialize, BorshDeserialize)]
pub(crate) struct RecentOutcomes(BTreeMap<Key, VecDeque<HterOutcome>>);

fn hash_field(context: &Context, field: ContextField) -> Key {
    context.get(field).map_or(0, |value| compute_key(&value))
}

pub(crate) fn compute_engine_domain_key(context: &Context) -> Key {
    combine_keys(
        hash_field(context, ContextField::Engine),
        hash_field(context, ContextField::Domain),
    )
}

/// Identifies the source and the MT of `segment`.
pub(crate) fn compute_text_key(segment: &Segment) -> Key {
    let mt = segment.mt.as_deref().unwrap_or_default();
    combine_keys(compute_key(segment.source.trim()), compute_key(mt.trim()))
}

impl RecentOutcomes {
    pub fn add_example(&mut self, example: &PreparedExample, predicted_hter: f64, hter: f64) {
        let segment = &example.feedback().segment;
        let Some(scored_segment) = &example.scored_segment else { return };
        let outcomes = self.0.entry(hash_field(&segment.context, ContextField::Langs)).or_default();
        if outcomes.len() == MAX_OUTCOMES_PER_PAIR {
            outcomes.pop_front();
        }
        outcomes.push_back(HterOutcome {
            predicted_hter,
            hter,
            word_count: scored_segment.pair.source_tokens.count_words(&segment.source) as u32,
            engine_domain_key: compute_engine_domain_key(&segment.context),
            text_key: compute_text_key(segment),
        });
    }

    /// Iterates over the outcomes of the language pair of `context`.
    pub fn iter_outcomes(&self, context: &Context) -> impl Iterator<Item = &HterOutcome> {
        self.0.get(&hash_field(context, ContextField::Langs)).into_iter().flatten()
    }
}
