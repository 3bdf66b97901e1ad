//! Builds the dataset for the experiment of the PAMTL paper.

use std::collections::BTreeMap;

use editcast_learn::{
    experiment::{ExperimentProtocol, ExperimentRow, LearnerConfig, LearnerResult},
    online::{ContextMembership, MAX_PAMTL_TASKS},
};
use editcast_model::hashing::compute_context_key;

use crate::{OnlineError, OnlineLearnerConfig, PreparedExample, state::FeatureLayout};

/// The minimum for a train/test split with cross-validation on a tenth of the training rows.
const MIN_EXPERIMENT_ROWS: usize = 100;

/// Labeled rows grouped by task. A row with text has its surface features and the model's
/// prediction as features. The edit memory is excluded, since it depends on the row order.
pub struct ExperimentDataset {
    label: String,
    learner: OnlineLearnerConfig,
    layout: FeatureLayout,
    rows_by_task: BTreeMap<String, Vec<ExperimentRow>>,
}

/// The results of [`ExperimentDataset::run_experiment`].
pub struct ExperimentResults {
    /// Each task's name and number of rows.
    pub task_sizes: Vec<(String, usize)>,
    /// The number of rows that were excluded as the only row of their task.
    pub singleton_row_count: usize,
    /// One result per learner configuration.
    pub outcomes: Vec<LearnerResult>,
}

impl ExperimentDataset {
    /// Creates an empty dataset for `label`, with the tasks that `learner` defines.
    pub fn new(label: &str, learner: OnlineLearnerConfig) -> Self {
        Self {
            label: label.into(),
            learner,
            layout: FeatureLayout::default(),
            rows_by_task: BTreeMap::new(),
        }
    }

    /// Adds `example`. Returns false if it is skipped or lacks the label.
    pub fn add_example(&mut self, example: &PreparedExample) -> Result<bool, OnlineError> {
        let segment = &example.feedback().segment;
        if example.validated.find_skip_reason().is_some() {
            return Ok(false);
        }
        let Some(&label) = example.feedback().labels.get(&self.label) else { return Ok(false) };
        self.layout.check_capacity(segment, &mut Default::default())?;
        self.layout.allocate_indices(segment, example.scored_segment.as_ref(), &self.learner);
        let mut context_values = Vec::new();
        let mut memberships = Vec::new();
        for (field, value) in self.learner.iter_task_values(&segment.context) {
            memberships.push(ContextMembership {
                context: compute_context_key(field, &value),
                has_random_slopes: true,
                strength: 1.0,
            });
            context_values.push(value);
        }
        let task_name = if context_values.is_empty() {
            "(no context)".into()
        } else {
            context_values.join(" / ")
        };
        let features =
            self.layout.build_feature_vector(segment, example.scored_segment.as_ref(), None);
        self.rows_by_task.entry(task_name).or_default().push(ExperimentRow {
            features,
            task: 0,
            contexts: memberships,
            label,
        });
        Ok(true)
    }

    /// Drops the features that no row has, and calls [`ExperimentProtocol::run_experiment`].
    pub fn run_experiment(
        mut self,
        protocol: &ExperimentProtocol,
        learner_configs: &[LearnerConfig],
        on_trial: impl Fn() + Sync,
    ) -> Result<ExperimentResults, OnlineError> {
        let singleton_row_count =
            self.rows_by_task.extract_if(.., |_, rows| rows.len() < 2).count();
        let task_sizes =
            Vec::from_iter(self.rows_by_task.iter().map(|(name, rows)| (name.clone(), rows.len())));
        if task_sizes.len() > MAX_PAMTL_TASKS
            && learner_configs.iter().any(|config| config.params.method.is_pamtl())
        {
            return Err(OnlineError::TooManyTasks);
        }
        let indexed_rows =
            self.rows_by_task.into_values().enumerate().flat_map(|(task_index, rows)| {
                rows.into_iter().map(move |row| ExperimentRow { task: task_index, ..row })
            });
        let mut rows: Vec<ExperimentRow> = indexed_rows.collect();
        if rows.len() < MIN_EXPERIMENT_ROWS {
            return Err(OnlineError::TooFewRows(MIN_EXPERIMENT_ROWS));
        }
        let feature_count = rows.iter().map(|row| row.features.len()).max().unwrap_or(0);
        let is_used = Vec::from_iter((0..feature_count).map(|feature_index| {
            rows.iter()
                .any(|row| row.features.get(feature_index).is_some_and(|value| !value.is_nan()))
        }));
        for row in &mut rows {
            row.features = row
                .features
                .iter()
                .zip(&is_used)
                .filter(|(_, is_used_feature)| **is_used_feature)
                .map(|(value, _)| *value)
                .collect();
        }
        Ok(ExperimentResults {
            outcomes: protocol.run_experiment(&rows, task_sizes.len(), learner_configs, on_trial),
            task_sizes,
            singleton_row_count,
        })
    }
}
