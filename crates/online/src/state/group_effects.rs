//! The effect of each language pair, domain, engine and translator on a label, and their
//! similarity.

use std::{
    cmp::Reverse,
    collections::{BTreeMap, HashMap},
    num::NonZeroU64,
};

use borsh::{BorshDeserialize, BorshSerialize};
use editcast_learn::{AdditiveEffects, MeanDifference, Moments, metrics::compute_pearson};
use editcast_model::hashing::compute_context_key;
use editcast_record::{Context, ContextField, Feedback, HTER};
use editcast_text::Key;
use serde::Serialize;
use serde_json::Value;

use super::OnlineState;

const GROUP_FIELDS: [ContextField; 4] =
    [ContextField::Langs, ContextField::Domain, ContextField::Engine, ContextField::Translator];
/// Only this many values of each field are compared: those with the most post-edits.
const MAX_GROUPS_PER_FIELD: usize = 200;
/// With fewer post-edits, a group's weights are still close to the shared ones, and correlate with
/// those of every group.
const MIN_POST_EDITS_FOR_SIMILARITY: u64 = 30;
const MAX_SIMILAR_GROUPS: usize = 3;

/// The moments of each label in each combination of [`GROUP_FIELDS`]. Key 0 means no value.
#[derive(Clone, Debug, Default, BorshSerialize, BorshDeserialize)]
pub(super) struct GroupLabelMoments(BTreeMap<String, BTreeMap<[Key; GROUP_FIELDS.len()], Moments>>);

/// The effect of one value of a context field, relative to the other values of that field.
#[derive(Clone, Debug)]
pub struct GroupEffect {
    /// The context field.
    pub field: ContextField,
    /// The value of `field`.
    pub name: String,
    /// The difference between this group's mean label and that of the other groups, adjusted for
    /// the other fields, and the half-width of its 95% interval.
    pub adjusted_effect: Option<(f64, f64)>,
    /// The groups whose learned weights correlate best with this group's, with the correlations.
    pub similar_groups: Vec<(String, f64)>,
}

/// The effect of one context value on a label, as an output record.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct GroupEffectRecord {
    /// The context field.
    pub field: ContextField,
    /// The value of `field`.
    pub name: String,
    /// The label that the effect is on.
    pub label: String,
    /// The adjusted effect, if it can be estimated.
    #[serde(rename = "excess")]
    pub adjusted_effect: Option<f64>,
    /// The lower bound of the effect's 95% interval.
    pub low: Option<f64>,
    /// The upper bound of the effect's 95% interval.
    pub high: Option<f64>,
    /// The most similar groups of the same field, by descending correlation.
    #[serde(rename = "alike")]
    pub similar_groups: Vec<SimilarGroupRecord>,
}

/// A group whose learned weights correlate with those of another.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct SimilarGroupRecord {
    /// The other group's value of the context field.
    pub name: String,
    /// The Pearson correlation of the two groups' learned weights.
    pub correlation: f64,
}

/// One value of a context field, with its learned weights.
pub(super) struct ContextGroup<'a> {
    pub field: ContextField,
    pub name: &'a str,
    pub key: Key,
    /// `None` for fewer than [`MIN_POST_EDITS_FOR_SIMILARITY`] post-edits.
    weights: Option<Vec<f64>>,
}

impl GroupEffect {
    /// Converts the effect on `label` to an output record.
    pub fn to_record(&self, label: &str) -> GroupEffectRecord {
        let create_similar_group = |(name, correlation): &(String, f64)| SimilarGroupRecord {
            name: name.clone(),
            correlation: *correlation,
        };
        GroupEffectRecord {
            field: self.field,
            name: self.name.clone(),
            label: label.into(),
            adjusted_effect: self.adjusted_effect.map(|(effect, _)| effect),
            low: self.adjusted_effect.map(|(effect, margin)| effect - margin),
            high: self.adjusted_effect.map(|(effect, margin)| effect + margin),
            similar_groups: self.similar_groups.iter().map(create_similar_group).collect(),
        }
    }

    /// Converts [`Self::to_record`] to JSON.
    pub fn to_json(&self, label: &str) -> Value {
        serde_json::to_value(self.to_record(label)).expect("the record has only string keys")
    }
}

/// Returns the names of the `peers` whose weights correlate best with those of `group`, with the correlations.
fn find_similar_groups<'a>(
    group: &ContextGroup,
    peers: impl Iterator<Item = &'a ContextGroup<'a>>,
) -> Vec<(String, f64)> {
    let compute_similarity = |peer: &ContextGroup| {
        // The intercept at index 0 is excluded, since the adjusted effect already reports it.
        let correlation =
            compute_pearson(&group.weights.as_ref()?[1..], &peer.weights.as_ref()?[1..]);
        correlation.is_finite().then(|| (peer.name.to_owned(), correlation))
    };
    let mut similar_groups = Vec::from_iter(peers.filter_map(compute_similarity));
    similar_groups.sort_by(|(_, a), (_, b)| b.total_cmp(a));
    similar_groups.truncate(MAX_SIMILAR_GROUPS);
    similar_groups
}

fn compute_cell_key(context: &Context, field: ContextField) -> Key {
    context.get(field).map_or(0, |value| compute_context_key(field, &value))
}

impl GroupLabelMoments {
    /// Yields each combination of context keys that has `label`, with the label's moments.
    pub fn iter_cells(
        &self,
        label: &str,
    ) -> impl Iterator<Item = (&[Key; GROUP_FIELDS.len()], &Moments)> {
        self.0.get(label).into_iter().flatten()
    }

    /// Lists the cells of `label` that pass `is_selected`, each with the indices of its `groups`.
    fn list_cells(
        &self,
        label: &str,
        groups: &[ContextGroup],
        is_selected: impl Fn(&[Key; GROUP_FIELDS.len()]) -> bool,
    ) -> Vec<(Vec<usize>, Moments)> {
        let group_indices: HashMap<Key, usize> =
            groups.iter().map(|group| group.key).zip(0..).collect();
        let find_group_indices = |cell: &[Key]| {
            Vec::from_iter(cell.iter().filter_map(|key| group_indices.get(key).copied()))
        };
        let cells = self.iter_cells(label).filter(|(cell, _)| is_selected(cell));
        cells.map(|(cell, &moments)| (find_group_indices(cell), moments)).collect()
    }

    pub fn add_feedback(&mut self, feedback: &Feedback) {
        let cell = GROUP_FIELDS.map(|field| compute_cell_key(&feedback.segment.context, field));
        for (label, &value) in &feedback.labels {
            self.0.entry(label.clone()).or_default().entry(cell).or_default().add(value, 1.0);
        }
    }
}

impl OnlineState {
    /// Computes the effect on `label` of each group, for the fields that have more than one value.
    pub(crate) fn compute_group_effects(&self, label: &str) -> Vec<GroupEffect> {
        let groups = self.list_groups(label);
        let effects = self.fit_effects(label, &groups);
        let create_group_effect = |(group_index, group): (usize, &ContextGroup)| {
            let peer_indices = Vec::from_iter(
                (0..groups.len()).filter(|&index| groups[index].field == group.field),
            );
            let peers = peer_indices
                .iter()
                .filter(|&&index| index != group_index)
                .map(|&index| &groups[index]);
            GroupEffect {
                field: group.field,
                name: group.name.into(),
                adjusted_effect: effects.as_ref().and_then(|effects| {
                    effects.compute_adjusted_effect(group_index, &peer_indices)
                }),
                similar_groups: find_similar_groups(group, peers),
            }
        };
        groups.iter().enumerate().map(create_group_effect).collect()
    }

    /// Fits the effects of `groups` on `label`. They have the indices of `groups`.
    pub(super) fn fit_effects(
        &self,
        label: &str,
        groups: &[ContextGroup],
    ) -> Option<AdditiveEffects> {
        AdditiveEffects::fit(groups.len(), &self.label_moments.list_cells(label, groups, |_| true))
    }

    /// Estimates the mean HTER of the first of `engines` minus that of the second, from their
    /// post-edits in the language pair of `context`, adjusted for domains and translators. Returns
    /// `None` if either has none.
    pub fn compare_engines(&self, context: &Context, engines: [&str; 2]) -> Option<MeanDifference> {
        let groups = self.list_groups(HTER);
        let pair_key = compute_cell_key(context, ContextField::Langs);
        let engine_keys = engines.map(|engine| compute_context_key(ContextField::Engine, engine));
        let cells = self.label_moments.list_cells(HTER, &groups, |[langs, _, engine, _]| {
            *langs == pair_key && engine_keys.contains(engine)
        });
        let [first, second] =
            engine_keys.map(|key| groups.iter().position(|group| group.key == key));
        let indices = [first?, second?];
        let [first_count, second_count] = indices.map(|index| {
            let engine_cells = cells.iter().filter(|(indices, _)| indices.contains(&index));
            engine_cells.map(|(_, moments)| moments.count).sum::<f64>() as u64
        });
        let count = NonZeroU64::new(first_count.min(second_count))?.get();
        let effects = AdditiveEffects::fit(groups.len(), &cells)?;
        let (value, margin) = effects.compute_adjusted_effect(indices[0], &indices)?;
        Some(MeanDifference { value, margin, count })
    }

    /// Lists the groups to compare, by field and then by descending number of post-edits.
    pub(super) fn list_groups(&self, label: &str) -> Vec<ContextGroup<'_>> {
        let mut groups = Vec::new();
        for field in GROUP_FIELDS {
            let mut group_counts = Vec::from_iter(self.counts.get_context_counts(field));
            if group_counts.len() < 2 {
                continue;
            }
            group_counts.sort_by_key(|&(_, count)| Reverse(count));
            for (name, &post_edit_count) in group_counts.into_iter().take(MAX_GROUPS_PER_FIELD) {
                let key = compute_context_key(field, name);
                let weights = if post_edit_count >= MIN_POST_EDITS_FOR_SIMILARITY {
                    self.get_context_weights(label, key)
                } else {
                    None
                };
                groups.push(ContextGroup { field, name, key, weights });
            }
        }
        groups
    }

    /// Returns the weights of `context_key` or, for a learner with tasks, the sum of the weights of
    /// its tasks.
    fn get_context_weights(&self, label: &str, context_key: Key) -> Option<Vec<f64>> {
        let learner = self.predictors.get(label)?.learner();
        if !self.learner.settings.method.is_passive_aggressive() {
            return learner.get_weights(context_key);
        }
        let tasks = self.tasks.iter().filter(|(_, contexts)| contexts.contains(&context_key));
        tasks.filter_map(|(&task_key, _)| learner.get_weights(task_key)).reduce(|sums, weights| {
            sums.iter().zip(weights).map(|(sum, weight)| sum + weight).collect()
        })
    }
}
