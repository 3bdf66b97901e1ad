//! The four ridge regression solvers.
//!
//! | Module | Input | Solver | Used for |
//! |---|---|---|---|
//! | [`bayesian`] | Dense rows, one at a time | Cholesky, with learned penalties | The fixed effects of the default online learner, and small fits without tuning |
//! | [`covariance`] | A dense matrix | Cholesky, with a given penalty | Model selection, stacking, feature selection and ablation |
//! | [`kernel`] | An RBF kernel matrix | Conjugate gradient | The `kernel-ridge` regressor |
//! | [`sparse`] | Bags of hashed features | Conjugate gradient | N-gram regressors |

pub(crate) mod bayesian;
mod conjugate_gradient;
pub(crate) mod covariance;
pub(crate) mod kernel;
pub(crate) mod sparse;
