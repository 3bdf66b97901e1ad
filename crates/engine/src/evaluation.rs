//! Measures a model, alone or with a workspace, on labelled rows.

use std::collections::BTreeSet;

use editcast_formats::Row;
use editcast_online::{Evaluation, MetricResult, PreparedExample};
use editcast_record::{ContextField, OccurrenceCounter};
use editcast_workspace::{Workspace, WorkspaceOverrides, WorkspaceView};
use serde_json::json;

use crate::{
    DeliveryOptions, Error, InputError, LabelSelection, Reporter, Result,
    messages::{format_count, format_language_pair},
};

/// What to evaluate, and on which rows.
#[derive(Clone, Debug)]
pub struct EvaluationOptions {
    /// The labelled rows.
    pub delivery: DeliveryOptions,
    /// The primary label is the one that is evaluated.
    pub labels: LabelSelection,
    /// The model and the learner.
    pub overrides: WorkspaceOverrides,
    /// Metrics are also computed for each value of these fields.
    pub group_fields: Vec<ContextField>,
    /// The seed of the bootstrap.
    pub seed: u64,
}

/// The result of [`evaluate_model`].
#[derive(Clone, Debug)]
pub struct EvaluationResult {
    /// Each metric, for all rows and then for each group.
    pub metrics: Vec<MetricResult>,
    /// The language pairs that neither the model nor the workspace has seen.
    pub unseen_language_pairs: BTreeSet<String>,
}

impl EvaluationOptions {
    /// The usual `group_fields`: all but the document.
    pub const DEFAULT_GROUP_FIELDS: [ContextField; 5] = [
        ContextField::Langs,
        ContextField::Job,
        ContextField::Domain,
        ContextField::Engine,
        ContextField::Translator,
    ];
}

impl EvaluationResult {
    /// One output record for each metric.
    pub fn to_rows(&self) -> Vec<Row> {
        let create_row = |metric: &MetricResult| {
            let group = metric.group.as_ref();
            let (low, high) = metric.confidence_interval;
            Row::from_json(&json!({
                "group": group.map_or("all".into(), |(field, value)| format!("{field}={value}")),
                "rows": metric.row_count,
                "metric": metric.metric,
                "value": metric.value,
                "low": low,
                "high": high,
                "mean_baseline": metric.baseline,
            }))
        };
        self.metrics.iter().map(create_row).collect()
    }
}

/// Evaluates the model, together with what `workspace` has learned. Rows that either was trained on are excluded.
pub fn evaluate_model(
    options: &EvaluationOptions,
    workspace: Option<&Workspace>,
    reporter: &dyn Reporter,
) -> Result<EvaluationResult> {
    let EvaluationOptions { delivery, labels, overrides, group_fields, seed } = options;
    let view = match workspace {
        Some(workspace) => workspace.load_view(overrides, reporter)?,
        None => WorkspaceView::without_workspace(overrides)?,
    };
    let model = view.estimator.model();
    let label = labels.get_primary_label(model);
    let source = delivery.open(&labels.list_columns(model), reporter)?;
    let learned_segments =
        workspace.map(|workspace| workspace.list_learned_segments(overrides)).transpose()?;

    let observe_example = |_, example: PreparedExample| {
        view.check_client(&example.feedback().segment)?;
        let observation = view.estimator.observe_example(&example, label)?;
        Ok((observation, example.was_trained_on, example.into_feedback()))
    };
    let mut evaluation = Evaluation::new(group_fields.clone());
    let mut occurrences = OccurrenceCounter::default();
    let mut unseen_language_pairs = BTreeSet::new();
    let mut unlabeled_count = 0;
    let mut learned_count = 0;
    let mut training_row_count = 0;
    source.stream_examples(
        "scoring",
        model,
        None,
        observe_example,
        |row, (observation, was_trained_on, mut feedback)| {
            if row.is_file_start {
                occurrences = OccurrenceCounter::default();
            }
            let is_learned = match &learned_segments {
                Some(segments) => {
                    segments.contains(occurrences.assign_identity(&mut feedback), &feedback)?
                }
                None => false,
            };
            let context = &feedback.segment.context;
            match observation {
                _ if was_trained_on => training_row_count += 1,
                None => unlabeled_count += 1,
                Some(_) if is_learned => learned_count += 1,
                Some(observation) => {
                    if observation.is_unseen_language_pair {
                        unseen_language_pairs.insert(format_language_pair(context));
                    }
                    evaluation.add_observation(observation, context);
                }
            }
            Ok::<_, Error>(())
        },
    )?;
    for (count, reason) in [
        (unlabeled_count, format!("without `{label}` or not MT")),
        (learned_count, "that the workspace has learned".into()),
        (training_row_count, "that the model was trained on".into()),
    ] {
        if count > 0 {
            reporter.report_message(&format!("left out {} {reason}", format_count(count, "row")));
        }
    }

    reporter.start_indeterminate_stage("resampling");
    let metrics = evaluation.compute_metrics(*seed);
    reporter.finish_stage();
    if metrics.is_empty() {
        return Err(InputError::NothingToEvaluate { label: label.into() }.into());
    }
    Ok(EvaluationResult { metrics, unseen_language_pairs })
}
