//! The six regression methods.

mod bins;
mod boosting;
mod config;
mod extra_trees;
mod forest;
mod mlp;
mod svr;
mod trainer;

use borsh::{BorshDeserialize, BorshSerialize};
use rand::rngs::Xoshiro256PlusPlus;

use self::forest::Forest;
use crate::{linear::LinearModel, ridge::kernel::KernelExpansion};

pub(crate) use self::trainer::{RegressorTrainer, TrainerOutput};
pub use self::{
    config::RegressorConfig,
    mlp::{Mlp, MlpLoss},
};

/// The maximum row count for kernel ridge and SVR, at which the kernel matrix takes 400 MB.
pub const MAX_KERNEL_ROWS: usize = 10_000;

type SeededRng = Xoshiro256PlusPlus;

/// A fitted regressor.
#[derive(Clone, Debug, BorshSerialize, BorshDeserialize)]
pub(crate) enum FittedRegressor {
    Linear(LinearModel),
    Kernel(KernelExpansion),
    Forest(Forest),
    Mlp(Mlp),
}

impl FittedRegressor {
    /// Predicts `row`. Kernel methods use only `distances`, its squared distances to their training
    /// rows.
    #[inline(always)]
    pub fn predict(&self, row: &[f32], distances: &[f32]) -> f32 {
        match self {
            Self::Linear(model) => model.predict(row),
            Self::Kernel(expansion) => expansion.predict(distances),
            Self::Forest(forest) => forest.predict(row),
            Self::Mlp(mlp) => mlp.predict(row),
        }
    }
}
