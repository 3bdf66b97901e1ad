//! Machine learning on numeric features: online learners, batch regressors with model selection,
//! prediction intervals, risk tests and metrics.

pub mod batch;
mod calibrated;
mod classifier;
mod effects;
pub mod experiment;
mod hashed;
mod interval;
mod linear;
mod logistic;
pub mod metrics;
mod moments;
pub mod online;
mod ridge;
pub mod risk;
mod scaling;

pub use calibrated::{CalibratedRegressor, LabelScale, Prediction};
pub use classifier::{ClassifierInput, OnlineClassifier};
pub use effects::AdditiveEffects;
pub use hashed::{HashedWeights, QuantizedWeights};
pub use interval::{COVERAGE, NORMAL_HALF_WIDTH};
pub use linear::StandardizedLinearModel;
pub use logistic::{OnlineLogistic, logit, sigmoid};
pub use moments::{MeanDifference, Moments};
pub use ridge::{bayesian::BayesianRidge, sparse::fit_sparse_ridge};
pub use scaling::online::OnlineStandardizer;
