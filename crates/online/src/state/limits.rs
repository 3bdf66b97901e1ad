//! Limits on the number of labels, custom features and tasks in the online state.

use std::collections::BTreeSet;

use editcast_learn::online::MAX_PAMTL_TASKS;
use editcast_record::Feedback;
use editcast_text::Key;

use super::OnlineState;
use crate::OnlineError;

const MAX_LABELS: usize = 20;

/// The labels, custom features and tasks of rows that are accepted but not yet learned.
#[derive(Clone, Default)]
pub struct PendingNames<'a> {
    labels: BTreeSet<&'a str>,
    features: BTreeSet<&'a str>,
    tasks: BTreeSet<Key>,
}

impl OnlineState {
    /// Adds the new names of `feedback` to `pending_names`, and returns an error if a limit is
    /// exceeded. Learning a prepared example can fail for no other reason.
    pub fn check_capacity<'a>(
        &self,
        feedback: &'a Feedback,
        pending_names: &mut PendingNames<'a>,
    ) -> Result<(), OnlineError> {
        let PendingNames { labels, features, tasks } = pending_names;
        let segment = &feedback.segment;
        labels.extend(
            feedback
                .labels
                .keys()
                .map(String::as_str)
                .filter(|label| !self.predictors.contains_key(*label)),
        );
        self.layout.check_capacity(segment, features)?;
        if self.learner.settings.method.is_pamtl() {
            let task_key = self.learner.compute_task_key(&segment.context);
            if !self.tasks.contains_key(&task_key) {
                tasks.insert(task_key);
            }
        }
        if self.predictors.len() + labels.len() > MAX_LABELS {
            Err(OnlineError::TooMany { resource: "labels", limit: MAX_LABELS })
        } else if !tasks.is_empty() && self.tasks.len() + tasks.len() > MAX_PAMTL_TASKS {
            Err(OnlineError::TooManyTasks)
        } else {
            Ok(())
        }
    }
}
