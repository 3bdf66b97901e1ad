//! Arguments that configure the online learner.

use clap::{
    Args,
    builder::{PossibleValuesParser, TypedValueParser},
};
use editcast_engine::{LearnerOverrides, record::ContextField};
use editcast_learn::online::{LearningMethod, PamtlForm};

#[derive(Args)]
#[command(next_help_heading = "Learner")]
pub struct LearnerArgs {
    /// The online learner [default: the workspace's, or `default`]
    #[arg(long = "learner", value_name = "NAME", value_parser = PossibleValuesParser::new(LearningMethod::NAMES).try_map(|name| name.parse::<LearningMethod>()))]
    method: Option<LearningMethod>,
    /// The context fields that define a task [default: all except document]
    #[arg(long = "task-by", value_name = "FIELD,…", value_delimiter = ',')]
    task_fields: Option<Vec<ContextField>>,
    /// PA and PAMTL: the aggressiveness C, which limits the step size [default: 0.003]
    #[arg(long = "c", short = 'C', value_name = "NUMBER")]
    aggressiveness: Option<f64>,
    /// PA and PAMTL: errors up to this size cause no update [default: 0.1]
    #[arg(long, value_name = "NUMBER")]
    epsilon: Option<f64>,
    /// PAMTL: the learning rate of the interaction matrix [default: 0.01]
    #[arg(long, value_name = "NUMBER")]
    eta: Option<f64>,
    /// PAMTL: R, the number of rows before the interaction matrix is updated [default: 500]
    #[arg(long = "rounds", short = 'R', value_name = "N")]
    warmup_round_count: Option<u64>,
    /// PAMTL: the update rule: editcast's, the paper's equations, or its authors' code [default: stable]
    #[arg(long, value_parser = PossibleValuesParser::new(PamtlForm::NAMES).try_map(|name| name.parse::<PamtlForm>()))]
    form: Option<PamtlForm>,
    /// Use only the rows' `features`, and no built-in features
    #[arg(long, value_name = "BOOL", num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    only_features: Option<bool>,
    /// PA and PAMTL: standardize the rows' `features` with their running mean and variance
    #[arg(long = "standardize", value_name = "BOOL", num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    should_standardize: Option<bool>,
}

impl LearnerArgs {
    pub fn to_overrides(&self) -> LearnerOverrides {
        LearnerOverrides {
            method: self.method,
            c: self.aggressiveness,
            epsilon: self.epsilon,
            eta: self.eta,
            rounds: self.warmup_round_count,
            form: self.form,
            only_features: self.only_features,
            standardize: self.should_standardize,
            task_by: self.task_fields.clone(),
        }
    }
}
