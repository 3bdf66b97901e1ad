//! The named feature sets that can be extracted without a trained model.

use std::{fmt, str::FromStr};

use crate::{FeatureFamily, ResourceSet};

/// A named set of features.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum FeatureSet {
    /// The surface family, and the statistics of `mt_logprobs`.
    Surface,
    /// QuEst's 17 baseline features. No model takes them as input, so they are not a family.
    Quest17,
    /// The MTPPS families, and the statistics of `mt_logprobs`.
    Mtpps,
}

impl FeatureSet {
    /// Every set.
    pub const ALL: [Self; 3] = [Self::Surface, Self::Quest17, Self::Mtpps];

    /// Whether the set includes `family`.
    pub fn has_family(self, family: FeatureFamily) -> bool {
        match self {
            Self::Surface => matches!(family, FeatureFamily::Surface | FeatureFamily::Logprobs),
            Self::Quest17 => false,
            Self::Mtpps => family.needs_corpus() || family == FeatureFamily::Logprobs,
        }
    }

    /// The resources that must be built from a corpus for this set.
    pub fn get_resource_set(self) -> Option<ResourceSet> {
        match self {
            Self::Surface => None,
            Self::Quest17 => Some(ResourceSet::Quest),
            Self::Mtpps => Some(ResourceSet::Mtpps),
        }
    }

    /// Whether the set needs a corpus.
    pub fn needs_corpus(self) -> bool {
        self.get_resource_set().is_some()
    }
}

impl fmt::Display for FeatureSet {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::Surface => "surface",
            Self::Quest17 => "quest17",
            Self::Mtpps => "mtpps",
        })
    }
}

impl FromStr for FeatureSet {
    type Err = &'static str;

    fn from_str(name: &str) -> Result<Self, Self::Err> {
        Self::ALL
            .into_iter()
            .find(|set| set.to_string() == name)
            .ok_or("expected surface, quest17 or mtpps")
    }
}
