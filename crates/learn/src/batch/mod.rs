//! Batch learning: the regressors of the referential translation machine (RTM), model selection and
//! ensembling.

mod combination;
mod config;
mod dataset;
mod ensemble;
mod importance;
mod leaderboard;
mod pca;
mod pruning;
mod regressors;
mod search;
mod stacking;
mod transforms;

pub use self::{
    config::{EnsembleChoice, SearchCandidate, SearchConfig, check_ranges},
    dataset::SearchData,
    ensemble::Ensemble,
    importance::{FeatureImportance, compute_group_ablation},
    leaderboard::SearchEntry,
    pca::compute_principal_components,
    regressors::{MAX_KERNEL_ROWS, Mlp, MlpLoss, RegressorConfig},
    search::{SearchResult, search_cancellable, search_models},
    transforms::TransformKind,
};
pub use crate::scaling::batch::StandardScaler;
