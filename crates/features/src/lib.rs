//! Stateless feature extractors for a source text and its MT.
//!
//! Features are grouped in families, one to a file, and [`FeatureFamily`] is their registry. A
//! family passes each value to a [`FeatureSink`] together with its name and description, so the
//! three stay consistent.

pub mod confidence;
mod edit;
mod feature_set;
pub mod lexical;
pub mod lexical_table;
pub mod logprobs;
pub mod mtpps;
mod pair;
mod prior;
pub mod quest;
mod registry;
mod resources;
mod sink;
mod sparse_vector;
pub mod statistics;
pub mod surface;
pub mod word_features;
pub mod word_risk;

pub use edit::AlignedPostEdit;
pub use feature_set::FeatureSet;
pub use pair::TokenizedPair;
pub use prior::HterPrior;
pub use registry::{FamilySpec, FeatureFamily, FeatureResource};
pub use resources::{CorpusResources, CustomLanguageModel, ParallelCorpus, ResourceSet};
pub use sink::{FeatureDescriptor, FeatureSink};
pub(crate) use sparse_vector::SparseVector;
