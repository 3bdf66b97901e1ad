//! Argument groups that several commands share, and their conversions to the library's options.

mod context;
mod corpus;
mod delivery;
mod destination;
mod features;
mod input;
mod labels;
mod learner;
mod output;
mod policy;
mod workspace;

pub use self::{
    context::ContextArgs,
    corpus::{CorpusArgs, SideName, TokenizationArgs},
    delivery::DeliveryArgs,
    destination::{CopyTask, DestinationArgs},
    features::FeatureArgs,
    input::InputArgs,
    labels::LabelArgs,
    learner::LearnerArgs,
    output::{FormatName, OutputArgs},
    policy::PolicyArgs,
    workspace::WorkspaceArgs,
};
