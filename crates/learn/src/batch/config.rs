//! The configuration of model selection.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::{RegressorConfig, TransformKind};

/// The kind of leaderboard entry that becomes the model.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum EnsembleChoice {
    /// The entry of any kind with the lowest out-of-fold squared error.
    Best,
    /// One regressor.
    Single,
    /// A weighted mean of regressors.
    Mix,
    /// A ridge regression on the regressors' predictions and the top features.
    Stack,
}

/// The settings of model selection.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct SearchConfig {
    /// Cross-validate every candidate, instead of only each method's best on a subsample.
    #[serde(rename = "full")]
    pub is_exhaustive: bool,
    /// The kind of entry to select.
    pub choice: EnsembleChoice,
    /// Each regressor is tried with each of these feature transforms.
    #[serde(rename = "views")]
    pub transforms: Vec<TransformKind>,
    /// The fraction of the features that recursive feature elimination keeps.
    #[serde(rename = "selected")]
    pub selected_fraction: f64,
    /// The number of PLS components.
    #[serde(rename = "components")]
    pub pls_component_count: usize,
    /// Top-k mixes exclude a model whose MRAER exceeds this value, or whose RAE is not below 1.
    #[serde(rename = "filter")]
    pub max_mraer: f64,
    /// The values of k for top-k mixes.
    #[serde(rename = "top")]
    pub top_k_values: Vec<usize>,
    /// The fraction of the features that are passed through to the stack.
    #[serde(rename = "passed_through")]
    pub passthrough_fraction: f64,
    /// The hyperparameter grid.
    pub regressors: Vec<RegressorConfig>,
}

/// A regressor with a feature transform.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct SearchCandidate {
    /// The transform of its input features.
    pub transform: TransformKind,
    /// The method and its hyperparameters.
    pub regressor: RegressorConfig,
}

impl SearchCandidate {
    /// Whether both candidates can be fitted from the same kernel matrix, binned matrix or
    /// covariance.
    pub(crate) fn can_share_precomputation(&self, other: &Self) -> bool {
        let is_tree = |candidate: &Self| {
            matches!(
                candidate.regressor,
                RegressorConfig::BoostedTrees { .. } | RegressorConfig::ExtraTrees { .. }
            )
        };
        let get_key = |candidate: &Self| {
            (candidate.transform, candidate.regressor.gamma(), is_tree(candidate))
        };
        get_key(self) == get_key(other)
    }
}

impl fmt::Display for SearchCandidate {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} ({})", self.regressor, self.transform)
    }
}

impl Default for SearchConfig {
    fn default() -> Self {
        let mut regressors =
            Vec::from([30.0, 300.0, 3000.0].map(|penalty| RegressorConfig::Ridge { penalty }));
        for gamma in [0.1, 0.4] {
            regressors
                .extend([1.0, 4.0].map(|penalty| RegressorConfig::KernelRidge { gamma, penalty }));
            regressors.extend([0.15, 1.0].map(|cost| RegressorConfig::Svr { gamma, cost }));
        }
        regressors.extend([3, 6].map(|max_depth| RegressorConfig::BoostedTrees {
            tree_count: 300,
            max_depth,
            learning_rate: 0.02,
        }));
        regressors.extend(
            [5, 15].map(|min_leaf_rows| RegressorConfig::ExtraTrees {
                tree_count: 100,
                min_leaf_rows,
            }),
        );
        regressors
            .extend([0.02, 0.06].map(|penalty| RegressorConfig::Mlp { hidden_size: 64, penalty }));
        Self {
            is_exhaustive: false,
            choice: EnsembleChoice::Best,
            transforms: TransformKind::ALL.into(),
            selected_fraction: 0.4,
            pls_component_count: 12,
            max_mraer: 0.875,
            top_k_values: vec![2, 3, 5],
            passthrough_fraction: 0.15,
            regressors,
        }
    }
}

/// Returns an error for the first of `settings`, each `(name, value, [min, max])`, that is out of
/// range.
pub fn check_ranges(settings: Vec<(&str, f64, [f64; 2])>) -> Result<(), String> {
    match settings.into_iter().find(|(_, value, [min, max])| !(min..=max).contains(&value)) {
        Some((name, value, [min, max])) => {
            Err(format!("{name} is {value}, but must be from {min} to {max}"))
        }
        None => Ok(()),
    }
}

impl SearchConfig {
    /// Creates a search whose only candidate is a ridge regression on all features.
    pub fn from_ridge_penalty(penalty: f64) -> Self {
        Self {
            transforms: vec![TransformKind::Plain],
            regressors: vec![RegressorConfig::Ridge { penalty }],
            ..Self::default()
        }
    }

    /// Returns an error for the first setting that is out of range.
    pub fn validate_ranges(&self) -> Result<(), String> {
        let mut settings = vec![
            ("the number of views", self.transforms.len() as f64, [1.0, 4.0]),
            ("the number of regressors", self.regressors.len() as f64, [1.0, 1000.0]),
            ("selected", self.selected_fraction, [0.001, 1.0]),
            ("components", self.pls_component_count as f64, [1.0, 1000.0]),
            ("filter", self.max_mraer, [0.0, 1000.0]),
            ("passed_through", self.passthrough_fraction, [0.0, 1.0]),
        ];
        settings.extend(self.top_k_values.iter().map(|&k| ("top", k as f64, [2.0, 100.0])));
        settings.extend(self.regressors.iter().flat_map(RegressorConfig::list_hyperparameters));
        check_ranges(settings)
    }

    /// Lists every combination of a transform and a regressor.
    pub fn list_candidates(&self) -> Vec<SearchCandidate> {
        let pair_with_regressors = |&transform| {
            self.regressors.iter().map(move |&regressor| SearchCandidate { transform, regressor })
        };
        self.transforms.iter().flat_map(pair_with_regressors).collect()
    }
}
