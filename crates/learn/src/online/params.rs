//! The learning method and its hyperparameters.

use std::{fmt, str::FromStr};

use borsh::{BorshDeserialize, BorshSerialize};
use serde::{Deserialize, Serialize};

/// Defines an enum whose variants have names for parsing, display and serialization.
macro_rules! define_named_enum {
    ($(#[$doc:meta])* $enum:ident { $($(#[$variant_doc:meta])* $variant:ident = $name:literal,)* }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, BorshSerialize, BorshDeserialize)]
        pub enum $enum {
            $($(#[$variant_doc])* #[serde(rename = $name)] $variant,)*
        }

        impl $enum {
            /// The names of all variants.
            pub const NAMES: &[&str] = &[$($name),*];
        }

        impl fmt::Display for $enum {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str(Self::NAMES[*self as usize])
            }
        }

        impl FromStr for $enum {
            type Err = String;

            fn from_str(name: &str) -> Result<Self, String> {
                match name {
                    $($name => Ok(Self::$variant),)*
                    _ => Err(format!("expected one of {}", Self::NAMES.join(", "))),
                }
            }
        }
    };
}

define_named_enum! {
    /// A learning method.
    LearningMethod {
        /// Hierarchical Bayesian regression, which has no hyperparameters.
        Default = "default",
        /// The running mean of the labels.
        Mean = "mean",
        /// One passive-aggressive regressor for all tasks.
        PaPooled = "pa-pooled",
        /// A passive-aggressive regressor for each task.
        PaPerTask = "pa-per-task",
        /// PAMTL with the LogDet divergence.
        PamtlLd = "pamtl-ld",
        /// PAMTL with the von Neumann divergence.
        PamtlVn = "pamtl-vn",
    }
}

define_named_enum! {
    /// A variant of the update of PAMTL (de Souza et al., 2015).
    PamtlForm {
        /// The paper's update, with the trace of Ω⁻¹ held constant. Only this variant suits an
        /// unbounded stream.
        Stable = "stable",
        /// The equations as printed: steps grow without bound, and LogDet oscillates.
        Printed = "printed",
        /// The authors' implementation, which multiplies steps by Ω instead of Ω⁻¹, so steps
        /// vanish.
        Authors = "authors",
    }
}

impl LearningMethod {
    /// Whether C and ε apply.
    pub fn is_passive_aggressive(self) -> bool {
        !matches!(self, LearningMethod::Default | LearningMethod::Mean)
    }

    /// Whether η, R and the form apply.
    pub fn is_pamtl(self) -> bool {
        matches!(self, LearningMethod::PamtlLd | LearningMethod::PamtlVn)
    }

    /// Whether each task has its own weights.
    pub fn has_tasks(self) -> bool {
        self == LearningMethod::PaPerTask || self.is_pamtl()
    }
}

/// A learning method with its hyperparameters. Workspaces store this as JSON.
#[derive(
    Clone, Copy, Debug, PartialEq, Serialize, Deserialize, BorshSerialize, BorshDeserialize,
)]
pub struct LearnerParams {
    /// The method.
    pub method: LearningMethod,
    /// C: the maximum step size.
    pub c: f64,
    /// ε: errors up to this size cause no update.
    pub epsilon: f64,
    /// η: the learning rate of Ω.
    pub eta: f64,
    /// R: the number of rows before updates of Ω start.
    pub rounds: u64,
    /// The variant of PAMTL.
    pub form: PamtlForm,
}

impl LearnerParams {
    /// Returns defaults for standardized features and a label from 0 to 1.
    pub fn from_method(method: LearningMethod) -> Self {
        Self { method, c: 0.003, epsilon: 0.1, eta: 0.01, rounds: 500, form: PamtlForm::Stable }
    }
}

impl Default for LearnerParams {
    fn default() -> Self {
        Self::from_method(LearningMethod::Default)
    }
}
