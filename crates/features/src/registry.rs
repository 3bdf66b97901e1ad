//! The registry of feature families: their names, topics and required resources.

use std::fmt;

use borsh::{BorshDeserialize, BorshSerialize};
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

use crate::{
    CorpusResources, FeatureDescriptor, ParallelCorpus, ResourceSet, TokenizedPair, confidence,
    lexical_table::PairLexicalScores, logprobs, mtpps::CorpusLookup, surface, word_risk,
};

/// A family of features. [`FeatureFamily::get_spec`] gives its name, topic and required resource.
///
/// Model files store a family as its variant index and depend on the values that it computes, so
/// neither may change.
#[derive(Clone, Copy, Debug, PartialEq, Eq, BorshSerialize, BorshDeserialize)]
#[expect(missing_docs, reason = "`REGISTRY` describes each variant")]
pub enum FeatureFamily {
    Surface,
    Ngrams,
    LexicalTable,
    WordRisk,
    WordRiskSpread,
    Logprobs,
    Confidence,
    Custom,
    Coverage,
    Fluency,
    Closeness,
    Form,
    Bracketing,
    Translation,
    Alignment,
    References,
}

/// What a family needs besides the source text and the MT.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FeatureResource {
    /// Fitted hashed n-gram regressors.
    NgramRegressors,
    /// A fitted [`LexicalTable`](crate::lexical_table::LexicalTable).
    LexicalTable,
    /// A fitted word tagger.
    WordTagger,
    /// The segment's `mt_logprobs`.
    Logprobs,
    /// The segment's `features`.
    CustomFeatures,
    /// [`CorpusResources`] built for [`ResourceSet::Mtpps`].
    Corpus,
}

/// The registry entry of one family.
#[derive(Debug)]
pub struct FamilySpec {
    /// The family that this entry describes.
    pub family: FeatureFamily,
    /// The name in training settings. Model files embed those settings, so it must not change.
    pub name: &'static str,
    /// What the features measure.
    pub description: &'static str,
    /// `None` if the two texts suffice.
    pub resource: Option<FeatureResource>,
    /// The topic that explanations show for a feature that matches none of `subtopics`.
    topic: &'static str,
    /// The first match applies.
    subtopics: &'static [Subtopic],
}

/// A topic for some features of a family.
#[derive(Debug)]
struct Subtopic {
    topic: &'static str,
    matches_name: fn(&str) -> bool,
}

fn contains_any(name: &str, substrings: &[&str]) -> bool {
    substrings.iter().any(|substring| name.contains(substring))
}

const SHAPE_TOPIC: &str = "length and shape";
const WORD_RISK_TOPIC: &str = "the risk of single words";
const CONFIDENCE_TOPIC: &str = "the engine's confidence";
const FAMILIARITY_TOPIC: &str = "how familiar the words are";
const ADEQUACY_TOPIC: &str = "how the words match the source";

const REPETITION_SUBTOPIC: Subtopic = Subtopic {
    topic: "repetition",
    matches_name: |name| contains_any(name, &["repeated", "stutter", "diversity"]),
};
const LENGTH_RATIO_SUBTOPIC: Subtopic = Subtopic {
    topic: "length against the source",
    matches_name: |name| contains_any(name, &["ratio", "word_mismatch", "length_mismatch"]),
};
const COPYING_SUBTOPIC: Subtopic = Subtopic {
    topic: "words kept from the source",
    matches_name: |name| contains_any(name, &["copied", "cognates", "cosine"]),
};
const UNMATCHED_SUBTOPIC: Subtopic = Subtopic {
    topic: "matching numbers, tags and punctuation",
    matches_name: |name| contains_any(name, &["unmatched", "ending"]),
};
const CONTEXT_SUBTOPIC: Subtopic = Subtopic {
    topic: "job, domain, engine and translator",
    matches_name: |name| name.ends_with("context"),
};
const FAMILIARITY_SUBTOPIC: Subtopic =
    Subtopic { topic: FAMILIARITY_TOPIC, matches_name: |name| name.contains("familiar") };

const FAMILY_COUNT: usize = 16;

/// One entry per family, in variant order.
const REGISTRY: &[FamilySpec; FAMILY_COUNT] = &[
    FamilySpec {
        family: FeatureFamily::Surface,
        name: "surface",
        description: "Lengths, repetition and copied words.",
        resource: None,
        topic: SHAPE_TOPIC,
        subtopics: &[
            REPETITION_SUBTOPIC,
            LENGTH_RATIO_SUBTOPIC,
            COPYING_SUBTOPIC,
            UNMATCHED_SUBTOPIC,
        ],
    },
    FamilySpec {
        family: FeatureFamily::Ngrams,
        name: "bags",
        description: "Ridge regressions on hashed word and character n-grams, and on the context.",
        resource: Some(FeatureResource::NgramRegressors),
        topic: "how similar wording fared",
        subtopics: &[CONTEXT_SUBTOPIC],
    },
    FamilySpec {
        family: FeatureFamily::LexicalTable,
        name: "glossary",
        description: "Translation probabilities and frequencies of word stems.",
        resource: Some(FeatureResource::LexicalTable),
        topic: ADEQUACY_TOPIC,
        subtopics: &[FAMILIARITY_SUBTOPIC],
    },
    FamilySpec {
        family: FeatureFamily::WordRisk,
        name: "word-risk",
        description: "Mean, deviation and maximum of the word tagger's probabilities.",
        resource: Some(FeatureResource::WordTagger),
        topic: WORD_RISK_TOPIC,
        subtopics: &[],
    },
    FamilySpec {
        family: FeatureFamily::WordRiskSpread,
        name: "word-risk-spread",
        description: "Sum, quartiles and moving average of the word tagger's probabilities.",
        resource: Some(FeatureResource::WordTagger),
        topic: WORD_RISK_TOPIC,
        subtopics: &[],
    },
    FamilySpec {
        family: FeatureFamily::Logprobs,
        name: "logprobs",
        description: "Summary statistics of `mt_logprobs`.",
        resource: Some(FeatureResource::Logprobs),
        topic: CONFIDENCE_TOPIC,
        subtopics: &[],
    },
    FamilySpec {
        family: FeatureFamily::Confidence,
        name: "confidence",
        description: "Quantiles and positional statistics of `mt_logprobs`.",
        resource: Some(FeatureResource::Logprobs),
        topic: CONFIDENCE_TOPIC,
        subtopics: &[],
    },
    FamilySpec {
        family: FeatureFamily::Custom,
        name: "own",
        description: "The user's values in the segment's `features`.",
        resource: Some(FeatureResource::CustomFeatures),
        topic: "your own features",
        subtopics: &[],
    },
    FamilySpec {
        family: FeatureFamily::Coverage,
        name: "coverage",
        description: "Coverage of each text's n-grams by the corpus.",
        resource: Some(FeatureResource::Corpus),
        topic: FAMILIARITY_TOPIC,
        subtopics: &[],
    },
    FamilySpec {
        family: FeatureFamily::Fluency,
        name: "fluency",
        description: "Language model scores.",
        resource: Some(FeatureResource::Corpus),
        topic: "fluency",
        subtopics: &[],
    },
    FamilySpec {
        family: FeatureFamily::Closeness,
        name: "closeness",
        description: "Similarity to retrieved corpus sentences.",
        resource: Some(FeatureResource::Corpus),
        topic: FAMILIARITY_TOPIC,
        subtopics: &[],
    },
    FamilySpec {
        family: FeatureFamily::Form,
        name: "form",
        description: "Length, diversity, entropy, readability and character overlap.",
        resource: Some(FeatureResource::Corpus),
        topic: SHAPE_TOPIC,
        subtopics: &[REPETITION_SUBTOPIC, LENGTH_RATIO_SUBTOPIC, COPYING_SUBTOPIC],
    },
    FamilySpec {
        family: FeatureFamily::Bracketing,
        name: "bracketing",
        description: "Tree statistics of an unsupervised bracketing.",
        resource: Some(FeatureResource::Corpus),
        topic: SHAPE_TOPIC,
        subtopics: &[],
    },
    FamilySpec {
        family: FeatureFamily::Translation,
        name: "translation",
        description: "Lexical translation probabilities by IBM Model 1.",
        resource: Some(FeatureResource::Corpus),
        topic: ADEQUACY_TOPIC,
        subtopics: &[],
    },
    FamilySpec {
        family: FeatureFamily::Alignment,
        name: "alignment",
        description: "Word alignment by IBM Model 2.",
        resource: Some(FeatureResource::Corpus),
        topic: ADEQUACY_TOPIC,
        subtopics: &[],
    },
    FamilySpec {
        family: FeatureFamily::References,
        name: "references",
        description: "Similarity of the MT to the translations of retrieved sources.",
        resource: Some(FeatureResource::Corpus),
        topic: "earlier translations",
        subtopics: &[],
    },
];

const FAMILY_NAMES: [&str; FAMILY_COUNT] = {
    let mut names = [""; FAMILY_COUNT];
    let mut index = 0;
    while index < FAMILY_COUNT {
        names[index] = REGISTRY[index].name;
        index += 1;
    }
    names
};

impl FeatureFamily {
    /// Every family, in variant order.
    pub const ALL: [Self; FAMILY_COUNT] = {
        let mut families = [Self::Surface; FAMILY_COUNT];
        let mut index = 0;
        while index < FAMILY_COUNT {
            families[index] = REGISTRY[index].family;
            assert!(families[index] as usize == index, "REGISTRY must be in variant order");
            index += 1;
        }
        families
    };

    /// The registry entry of this family.
    pub fn get_spec(self) -> &'static FamilySpec {
        &REGISTRY[self as usize]
    }

    /// Whether the family needs the segment's `mt_logprobs`.
    pub fn needs_logprobs(self) -> bool {
        self.get_spec().resource == Some(FeatureResource::Logprobs)
    }

    /// Whether the family needs a corpus. These families make up [`crate::mtpps`].
    pub fn needs_corpus(self) -> bool {
        self.get_spec().resource == Some(FeatureResource::Corpus)
    }

    /// The MTPPS families, in variant order.
    pub fn iter_mtpps() -> impl Iterator<Item = Self> {
        Self::ALL.into_iter().filter(|family| family.needs_corpus())
    }

    /// The index of this family in [`FeatureFamily::iter_mtpps`].
    pub fn get_mtpps_index(self) -> Option<usize> {
        Self::iter_mtpps().position(|family| family == self)
    }

    /// The topic that explanations and training reports show for the feature `feature_name`.
    pub fn get_topic(self, feature_name: &str) -> &'static str {
        let spec = self.get_spec();
        let subtopic = spec.subtopics.iter().find(|subtopic| (subtopic.matches_name)(feature_name));
        subtopic.map_or(spec.topic, |subtopic| subtopic.topic)
    }

    /// The name and description of each feature of the family. The names of a model's n-gram
    /// regressors and custom features vary, and are given as `ngram_names` and `custom_names`.
    pub fn describe_features(
        self,
        ngram_names: &[String],
        custom_names: &[String],
    ) -> Vec<FeatureDescriptor> {
        let describe_names = |names: &[String], description| {
            Vec::from_iter(
                names.iter().map(|name| FeatureDescriptor { name: name.clone(), description }),
            )
        };
        // A family emits the same names for any input, so it is run on empty input.
        let pair = TokenizedPair::default();
        let mut descriptors = Vec::new();
        match self {
            Self::Surface => surface::add_features(&pair, &mut descriptors),
            Self::Ngrams => {
                descriptors = describe_names(ngram_names, "The output of an n-gram regressor.");
            }
            Self::LexicalTable => PairLexicalScores::default().add_features(&mut descriptors),
            Self::WordRisk => word_risk::add_features(&[], &mut descriptors),
            Self::WordRiskSpread => word_risk::add_spread_features(&[], &mut descriptors),
            Self::Logprobs => logprobs::add_features(&[], &mut descriptors),
            Self::Confidence => confidence::add_features(&pair, &[], &mut descriptors),
            Self::Custom => descriptors = describe_names(custom_names, "A custom feature."),
            mtpps_family => {
                let corpus = ParallelCorpus::default();
                let resources = CorpusResources::new(&corpus, ResourceSet::Mtpps, &[None, None]);
                CorpusLookup::new(&resources, "", "", false)
                    .expect("empty text is within the length limits")
                    .add_features(mtpps_family, &mut descriptors);
            }
        }
        descriptors
    }
}

impl fmt::Display for FeatureFamily {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(self.get_spec().name)
    }
}

impl Serialize for FeatureFamily {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.get_spec().name)
    }
}

impl<'de> Deserialize<'de> for FeatureFamily {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let name = <String as Deserialize>::deserialize(deserializer)?;
        Self::ALL
            .into_iter()
            .find(|family| family.get_spec().name == name)
            .ok_or_else(|| de::Error::unknown_variant(&name, &FAMILY_NAMES))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_and_order_match_stored_models() {
        let expected = "surface bags glossary word-risk word-risk-spread logprobs confidence own \
            coverage fluency closeness form bracketing translation alignment references";
        assert_eq!(FeatureFamily::ALL.map(|family| family.to_string()).join(" "), expected);
    }

    #[test]
    fn every_family_describes_its_features() {
        let names = ["name".to_owned()];
        for family in FeatureFamily::ALL {
            assert!(!family.describe_features(&names, &names).is_empty(), "{family}");
        }
    }

    #[test]
    fn subtopic_overrides_family_topic() {
        assert_eq!(FeatureFamily::Surface.get_topic("repeated_words"), "repetition");
        assert_eq!(FeatureFamily::Surface.get_topic("source_words"), SHAPE_TOPIC);
    }
}
