//! The regression methods and their hyperparameters.

use std::fmt;

use serde::{Deserialize, Serialize};

/// A regression method with its hyperparameters, for standardized features and labels.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "method", rename_all = "kebab-case", deny_unknown_fields)]
pub enum RegressorConfig {
    /// Ridge regression.
    Ridge {
        /// The L2 penalty.
        penalty: f64,
    },
    /// Ridge regression with an RBF kernel.
    KernelRidge {
        /// The kernel's γ, multiplied by the total variance of the features.
        gamma: f64,
        /// The L2 penalty.
        penalty: f64,
    },
    /// Support vector regression with an RBF kernel. ε is half the training RMSE of a ridge
    /// regression.
    Svr {
        /// The kernel's γ, multiplied by the total variance of the features.
        gamma: f64,
        /// C, as a multiple of max(|mean + 3 sd|, |mean − 3 sd|) of the labels.
        cost: f64,
    },
    /// Gradient-boosted trees, each fitted on 50% of the rows and 30% of the features.
    BoostedTrees {
        /// The number of trees.
        #[serde(rename = "trees")]
        tree_count: usize,
        /// The maximum number of splits from the root to a leaf.
        #[serde(rename = "depth")]
        max_depth: usize,
        /// The shrinkage factor of each tree.
        #[serde(rename = "rate")]
        learning_rate: f64,
    },
    /// Extremely randomized trees, which consider a third of the features at each split.
    ExtraTrees {
        /// The number of trees.
        #[serde(rename = "trees")]
        tree_count: usize,
        /// The minimum number of rows in a leaf.
        #[serde(rename = "leaf")]
        min_leaf_rows: usize,
    },
    /// A multilayer perceptron with one hidden ReLU layer.
    Mlp {
        /// The number of hidden units.
        #[serde(rename = "hidden")]
        hidden_size: usize,
        /// The L2 penalty, relative to the mean loss.
        penalty: f64,
    },
}

impl RegressorConfig {
    /// The name of the method in settings files and reports.
    pub fn method_name(&self) -> &'static str {
        match self {
            Self::Ridge { .. } => "ridge",
            Self::KernelRidge { .. } => "kernel-ridge",
            Self::Svr { .. } => "svr",
            Self::BoostedTrees { .. } => "boosted-trees",
            Self::ExtraTrees { .. } => "extra-trees",
            Self::Mlp { .. } => "mlp",
        }
    }

    /// The `gamma` of a kernel method.
    pub(crate) fn gamma(&self) -> Option<f64> {
        match *self {
            Self::KernelRidge { gamma, .. } | Self::Svr { gamma, .. } => Some(gamma),
            _ => None,
        }
    }

    /// Lists `(name, value, [min, max])` for each hyperparameter.
    pub(crate) fn list_hyperparameters(&self) -> Vec<(&'static str, f64, [f64; 2])> {
        let describe_positive = |name, value: f64| (name, value, [1e-3, 1e6]);
        let describe_count = |name, value: usize, max: f64| (name, value as f64, [1.0, max]);
        match *self {
            Self::Ridge { penalty } => vec![describe_positive("penalty", penalty)],
            Self::KernelRidge { gamma, penalty } => {
                vec![describe_positive("gamma", gamma), describe_positive("penalty", penalty)]
            }
            Self::Svr { gamma, cost } => {
                vec![describe_positive("gamma", gamma), ("cost", cost, [1e-3, 100.0])]
            }
            Self::BoostedTrees { tree_count, max_depth, learning_rate } => vec![
                describe_count("trees", tree_count, 1e4),
                describe_count("depth", max_depth, 12.0),
                ("rate", learning_rate, [1e-4, 1.0]),
            ],
            Self::ExtraTrees { tree_count, min_leaf_rows } => {
                vec![
                    describe_count("trees", tree_count, 1e4),
                    describe_count("leaf", min_leaf_rows, 1e6),
                ]
            }
            Self::Mlp { hidden_size, penalty } => {
                vec![
                    describe_count("hidden", hidden_size, 2048.0),
                    ("penalty", penalty, [0.0, 10.0]),
                ]
            }
        }
    }
}

impl fmt::Display for RegressorConfig {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.method_name())?;
        self.list_hyperparameters()
            .iter()
            .try_for_each(|(name, value, _)| write!(f, " {name}={value}"))
    }
}
