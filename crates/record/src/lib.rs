//! The core data types: [`Segment`], [`Context`], [`Estimate`] and [`Feedback`].
//!
//! Every other editcast crate exchanges these values.

mod bands;
mod context;
mod estimate;
mod feedback;
mod finding;
mod finding_record;
mod flag;
mod identity;
mod label;
mod language;
mod language_name;
mod message;
mod plural;
mod prediction_token;
mod segment;

pub use bands::{BandDistribution, EffortBand, EffortBands};
pub use context::{Context, ContextField};
pub use estimate::{Estimate, IntervalPrediction, WordPrediction};
pub use feedback::{Arrival, Feedback, SkipReason, TranslationOrigin};
pub use finding::{Finding, Severity, collect_flags};
pub use finding_record::{FindingRecord, OffsetUnit, TextSpan};
pub use flag::Flag;
pub use identity::{OccurrenceCounter, SegmentIdentity};
pub use label::{DA, HTER, LabelDirection, LabelKind, LabelSpec, SECONDS, STANDARD_LABELS};
pub use language::{Language, LanguageError, parse_language_pair};
pub use message::{MessageSyntax, PluralForm};
pub use plural::{PluralRules, PluralSelector, PluralType, iter_plural_samples};
pub use prediction_token::{Decision, PredictionToken, PredictionTokenError};
pub use segment::{Segment, SegmentStatus};
