//! `editcast workspace info`

use std::cmp::Reverse;

use anyhow::Result;
use clap::Args;
use console::truncate_str;
use editcast_engine::{
    FeedbackCounts, GroupEffect, LabelSelection, Reporter,
    formats::Row,
    record::{ContextField, HTER},
};
use serde_json::json;

use crate::{
    args::{LabelArgs, OutputArgs, WorkspaceArgs},
    render::{RenderedResult, sanitize_text},
    status::Status,
};

/// The table lists only the values of a field that have the most post-edits.
const MAX_VALUES_PER_FIELD: usize = 20;
const MAX_NAME_WIDTH: usize = 40;

#[derive(Args)]
pub struct InfoCommand {
    #[command(flatten)]
    labels: LabelArgs,
    #[command(flatten)]
    workspace: WorkspaceArgs,
    #[command(flatten)]
    output: OutputArgs,
}

impl InfoCommand {
    pub fn run(self, status: &Status) -> Result<()> {
        let view =
            self.workspace.open_existing()?.load_view(&self.workspace.to_overrides(), status)?;
        status.finish_stage();
        let counts = view.estimator.counts();
        let labels = self.labels.to_selection()?;
        let label = select_label(&labels, counts);
        let group_effects = view.estimator.compute_group_effects(label);
        let mut summary = view.summarize_as_json();
        let mut writer = self.output.open_summary_writer()?;
        if !writer.style.is_table() {
            summary["labels"] = json!(counts.label_counts());
            summary["contexts"] = ContextField::ALL
                .iter()
                .map(|&field| (field.as_str(), json!(counts.get_context_counts(field))))
                .collect();
            summary["relations"] =
                group_effects.iter().map(|effect| effect.to_json(label)).collect();
            writer.write_summary(&[Row::from_json(&summary)])?;
            return writer.finish();
        }

        let summary_text: String = Row::from_json(&summary)
            .iter()
            .map(|(name, value)| format!("{name:<16}{}\n", sanitize_text(value.as_str())))
            .collect();
        writer.write(RenderedResult::Text(summary_text + "\n"))?;
        writer.write_summary(&create_table_rows(counts, &group_effects))?;
        if !group_effects.is_empty() {
            writer.write_footnote(&format!(
                "excess: the mean `{label}` minus that of the field's other values, adjusted for the other fields, \
                 ± its 95% confidence interval. most_like: the value with the most correlated weights, and that correlation."
            ))?;
        }
        writer.finish()
    }
}

/// The first requested label, or else HTER if it has been learned, or else the first learned label.
fn select_label<'a>(labels: &'a LabelSelection, counts: &'a FeedbackCounts) -> &'a str {
    let label_counts = counts.label_counts();
    match labels.as_slice().first() {
        Some(label) => label,
        None if label_counts.contains_key(HTER) => HTER,
        None => label_counts.keys().next().map_or(HTER, String::as_str),
    }
}

/// One row for each label and each context value, with its post-edit count and its group effect.
fn create_table_rows(counts: &FeedbackCounts, group_effects: &[GroupEffect]) -> Vec<Row> {
    let mut rows = Vec::new();
    let context_counts =
        ContextField::ALL.map(|field| (field.as_str(), counts.get_context_counts(field)));
    for (field, value_counts) in
        [("label", counts.label_counts())].into_iter().chain(context_counts)
    {
        let mut entries =
            Vec::from_iter(value_counts.iter().map(|(name, &count)| (name.clone(), count)));
        entries.sort_by_key(|&(_, count)| Reverse(count));
        if entries.len() > MAX_VALUES_PER_FIELD {
            let omitted_entries = entries.split_off(MAX_VALUES_PER_FIELD);
            let omitted_count = omitted_entries.iter().map(|(_, count)| count).sum();
            entries.push((format!("({} more)", omitted_entries.len()), omitted_count));
        }
        for (name, post_edit_count) in entries {
            let group_effect = group_effects
                .iter()
                .find(|effect| effect.field.as_str() == field && effect.name == name);
            let adjusted_effect = group_effect.and_then(|effect| effect.adjusted_effect);
            let most_similar_group = group_effect.and_then(|effect| effect.similar_groups.first());
            rows.push(Row::from_json(&json!({
                "field": field,
                "name": truncate_str(&name, MAX_NAME_WIDTH, "…"),
                "post_edits": post_edit_count,
                "excess": adjusted_effect.map(|(effect, margin)| format!("{effect:+.3} ±{margin:.3}")),
                "most_like": most_similar_group.map(|(name, correlation)| format!("{name} ({correlation:.3})")),
            })));
        }
    }
    rows
}
