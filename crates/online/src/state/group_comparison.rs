//! How much more editing each engine, translator, domain or language pair needs than the best one.

use editcast_learn::AdditiveEffects;
use editcast_record::{ContextField, HTER};
use serde::Serialize;

use super::{OnlineState, group_effects::ContextGroup};

/// The HTER of one value of a context field, adjusted for the other fields.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct GroupMean {
    /// The value of the field.
    pub name: String,
    /// The number of its post-edits.
    #[serde(rename = "post_edits")]
    pub post_edit_count: u64,
    /// The adjusted mean HTER.
    pub hter: f64,
    /// `hter` minus that of the best value.
    pub difference: f64,
    /// The lower bound of the difference's 95% interval.
    pub low: f64,
    /// The upper bound of the difference's 95% interval.
    pub high: f64,
}

/// The values of one context field.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct GroupComparison {
    /// The context field.
    pub field: ContextField,
    /// At least two values, by ascending `hter`.
    pub groups: Vec<GroupMean>,
}

impl OnlineState {
    /// Compares the `groups` at `indices`, which share a field. Returns `None` unless two have an HTER.
    fn compare_peers(
        &self,
        groups: &[ContextGroup],
        indices: &[usize],
        effects: &AdditiveEffects,
    ) -> Option<GroupComparison> {
        let compute_effect =
            |&index: &usize| Some((index, effects.compute_adjusted_effect(index, indices)?));
        let (estimable_indices, _): (Vec<_>, Vec<_>) =
            indices.iter().filter_map(compute_effect).unzip();
        let compute_contrast = |index, reference_index| {
            effects.compute_adjusted_effect(index, &[reference_index]).unwrap_or_default()
        };
        let first_index = *estimable_indices.first()?;
        let best_index = *estimable_indices.iter().min_by(|&&a, &&b| {
            let [(a, _), (b, _)] = [a, b].map(|index| compute_contrast(index, first_index));
            a.total_cmp(&b)
        })?;
        let mut means = Vec::new();
        // The sum over all post-edits of their HTER minus their group's difference.
        let mut baseline_sum = 0.0;
        let mut total_count = 0.0;
        for index in estimable_indices {
            let (difference, margin) = compute_contrast(index, best_index);
            let mut row_count = 0.0;
            for (cell, moments) in self.label_moments.iter_cells(HTER) {
                if cell.contains(&groups[index].key) {
                    row_count += moments.count;
                    baseline_sum += moments.count * (moments.mean - difference);
                }
            }
            total_count += row_count;
            means.push(GroupMean {
                name: groups[index].name.into(),
                post_edit_count: row_count as u64,
                hter: difference,
                difference,
                low: difference - margin,
                high: difference + margin,
            });
        }
        // The adjustment extrapolates, and can fall below 0. A common shift keeps the differences.
        let min_hter = means.iter().map(|mean| mean.hter).fold(f64::INFINITY, f64::min);
        let offset = f64::max(baseline_sum / total_count, -min_hter);
        for mean in &mut means {
            mean.hter += offset;
        }
        means.sort_by(|a, b| a.difference.total_cmp(&b.difference));
        Some(GroupComparison { field: groups[best_index].field, groups: means })
    }

    pub(crate) fn compare_groups(&self) -> Vec<GroupComparison> {
        let groups = self.list_groups(HTER);
        let Some(effects) = self.fit_effects(HTER, &groups) else { return Vec::new() };
        let indices = Vec::from_iter(0..groups.len());
        let fields = indices.chunk_by(|&a, &b| groups[a].field == groups[b].field);
        fields.filter_map(|indices| self.compare_peers(&groups, indices, &effects)).collect()
    }
}
