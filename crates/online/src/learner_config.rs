//! The configuration of the online learner.

use std::{borrow::Cow, fmt};

use editcast_learn::online::{LearnerParams, LearningMethod, PamtlForm};
use editcast_model::hashing::compute_context_key;
use editcast_record::{Context, ContextField};
use editcast_text::{Key, combine_keys};
use serde::{Deserialize, Serialize};

use crate::OnlineError;

/// The upper bound of `c`, `epsilon` and `eta`.
const MAX_PARAMETER_VALUE: f64 = 1e9;

/// The complete configuration of an online learner. A workspace stores it as JSON, so a later
/// change of defaults does not affect the workspace.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct OnlineLearnerConfig {
    /// The learning method and its hyperparameters.
    #[serde(flatten)]
    pub settings: LearnerParams,
    /// The context fields that the learner uses. `None` means all fields, except that tasks then
    /// exclude the document.
    pub task_by: Option<Vec<ContextField>>,
    /// Whether the learner uses only the rows' custom `features`, and no built-in feature.
    pub only_features: bool,
    /// Whether the passive-aggressive learners also standardize the rows' custom `features`.
    pub standardize: bool,
}

/// The learner settings that the user has specified. `None` keeps the current value.
#[derive(Clone, Debug, Default)]
pub struct LearnerOverrides {
    /// The learning method.
    pub method: Option<LearningMethod>,
    /// See [`LearnerParams::c`].
    pub c: Option<f64>,
    /// See [`LearnerParams::epsilon`].
    pub epsilon: Option<f64>,
    /// See [`LearnerParams::eta`].
    pub eta: Option<f64>,
    /// See [`LearnerParams::rounds`].
    pub rounds: Option<u64>,
    /// See [`LearnerParams::form`].
    pub form: Option<PamtlForm>,
    /// See [`OnlineLearnerConfig::task_by`].
    pub task_by: Option<Vec<ContextField>>,
    /// See [`OnlineLearnerConfig::only_features`].
    pub only_features: Option<bool>,
    /// See [`OnlineLearnerConfig::standardize`].
    pub standardize: Option<bool>,
}

impl LearnerOverrides {
    /// Returns `current_config` with these overrides applied. If the method changes, the other
    /// settings start from its defaults.
    pub fn apply_to(
        &self,
        current_config: OnlineLearnerConfig,
    ) -> Result<OnlineLearnerConfig, OnlineError> {
        let method = self.method.unwrap_or(current_config.settings.method);
        let base_config = if method == current_config.settings.method {
            current_config
        } else {
            OnlineLearnerConfig {
                settings: LearnerParams::from_method(method),
                ..OnlineLearnerConfig::default()
            }
        };
        for (name, is_specified, is_applicable) in [
            ("C", self.c.is_some(), method.is_passive_aggressive()),
            ("epsilon", self.epsilon.is_some(), method.is_passive_aggressive()),
            ("eta", self.eta.is_some(), method.is_pamtl()),
            ("R", self.rounds.is_some(), method.is_pamtl()),
            ("form", self.form.is_some(), method.is_pamtl()),
        ] {
            if is_specified && !is_applicable {
                return Err(OnlineError::UnsupportedParameter { method, name });
            }
        }
        for (name, value, allows_zero) in
            [("C", self.c, false), ("epsilon", self.epsilon, true), ("eta", self.eta, true)]
        {
            if let Some(value) = value
                && (!(0.0..=MAX_PARAMETER_VALUE).contains(&value) || value == 0.0 && !allows_zero)
            {
                let lower_bound = if allows_zero { "at least 0" } else { "above 0" };
                let range = format!("{lower_bound} and at most {MAX_PARAMETER_VALUE:e}");
                return Err(OnlineError::OutOfRange { name, value, range });
            }
        }
        let settings = LearnerParams {
            method,
            c: self.c.unwrap_or(base_config.settings.c),
            epsilon: self.epsilon.unwrap_or(base_config.settings.epsilon),
            eta: self.eta.unwrap_or(base_config.settings.eta),
            rounds: self.rounds.unwrap_or(base_config.settings.rounds),
            form: self.form.unwrap_or(base_config.settings.form),
        };
        let sort_fields = |fields: &Vec<ContextField>| {
            ContextField::ALL.into_iter().filter(|field| fields.contains(field)).collect()
        };
        Ok(OnlineLearnerConfig {
            settings,
            task_by: self.task_by.as_ref().map(sort_fields).or(base_config.task_by),
            only_features: self.only_features.unwrap_or(base_config.only_features),
            standardize: self.standardize.unwrap_or(base_config.standardize),
        })
    }
}

impl OnlineLearnerConfig {
    pub(crate) fn uses_field(&self, field: ContextField) -> bool {
        self.task_by.as_ref().is_none_or(|fields| fields.contains(&field))
    }

    /// Iterates over the fields and values of `context` that identify its task.
    pub(crate) fn iter_task_values<'a>(
        &self,
        context: &'a Context,
    ) -> impl Iterator<Item = (ContextField, Cow<'a, str>)> {
        context.iter_values().filter(|&(field, _)| {
            self.uses_field(field) && (field != ContextField::Document || self.task_by.is_some())
        })
    }

    pub(crate) fn compute_task_key(&self, context: &Context) -> Key {
        self.iter_task_values(context).fold(0, |task_key, (field, value)| {
            combine_keys(task_key, compute_context_key(field, &value))
        })
    }
}

impl fmt::Display for OnlineLearnerConfig {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let LearnerParams { method, c, epsilon, eta, rounds, form } = self.settings;
        write!(formatter, "{method}")?;
        if method.is_passive_aggressive() {
            write!(formatter, " --c {c} --epsilon {epsilon}")?;
        }
        if method.is_pamtl() {
            write!(formatter, " --eta {eta} --rounds {rounds} --form {form}")?;
        }
        if self.only_features {
            write!(formatter, " --only-features")?;
        }
        if self.standardize {
            write!(formatter, " --standardize")?;
        }
        match &self.task_by {
            Some(fields) => write!(
                formatter,
                " --task-by {}",
                Vec::from_iter(fields.iter().map(|field| field.as_str())).join(",")
            ),
            None => Ok(()),
        }
    }
}
