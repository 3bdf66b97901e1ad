//! The one path by which segments become estimates, for every front end.

mod filter;
mod rows;
mod scorer;
mod source;
mod summary;

pub(crate) use self::summary::RowStatistics;
pub use self::{
    filter::PredictionFilter,
    scorer::{Scorer, ScoringInput, ScoringOptions, check_predicts_hter},
    source::RowOutcome,
    summary::ScoringSummary,
};
