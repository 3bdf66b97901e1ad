//! The language models, aligners and retrieval index that the QuEst and MTPPS features need, built
//! once from a corpus.

mod language;
mod serialization;

use editcast_corpus::{
    Corpus, WordId,
    align::{Aligner, IbmModel},
};
use editcast_text::{TextError, Tokenizer};

pub use self::language::CustomLanguageModel;
pub(crate) use self::language::{AnnotatedSentence, LanguageResources, ReadingDirection};

/// The number of table updates in fast_align's five EM iterations.
const EM_UPDATE_COUNT: usize = 4;
/// No feature counts translations with a lower probability.
const MIN_TRANSLATION_PROBABILITY: f32 = 0.01;
/// Translations with a lower probability are pruned before a model file is written.
const MIN_STORED_PROBABILITY: f32 = 0.003;

/// A corpus with case-sensitive keys. A monolingual corpus has no sentences on its other side.
#[derive(Clone, Debug, Default)]
pub struct ParallelCorpus {
    /// Text in the source language.
    pub source: Corpus,
    /// Text in the target language. Sentences with the same index are translations of each other.
    pub target: Corpus,
}

impl ParallelCorpus {
    /// The number of sentences on the longer side.
    pub fn count_sentences(&self) -> usize {
        self.source.sentences.get_sentence_count().max(self.target.sentences.get_sentence_count())
    }

    /// Whether neither side has a sentence.
    pub fn is_empty(&self) -> bool {
        self.count_sentences() == 0
    }
}

/// Which resources to build.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ResourceSet {
    /// 3-gram language models and a forward IBM Model 1.
    Quest,
    /// Forward and backward 5-gram language models, IBM Models 1 and 2 in both directions, and a
    /// retrieval index.
    Mtpps,
}

/// The word translation model for one direction.
pub(crate) struct Lexicon {
    pub aligner: Aligner,
    /// Indexed by word id: the translations above [`MIN_TRANSLATION_PROBABILITY`].
    pub translations: Vec<Vec<(WordId, f32)>>,
}

impl Lexicon {
    fn new(aligner: Aligner) -> Self {
        Self { translations: aligner.collect_translations(MIN_TRANSLATION_PROBABILITY), aligner }
    }

    fn train(source: &LanguageResources, target: &LanguageResources, model: IbmModel) -> Self {
        Self::new(Aligner::train(&source.text, &target.text, model, EM_UPDATE_COUNT))
    }
}

/// The resources of both languages. Those of a missing corpus side are empty, and the features that
/// need them are constant.
pub struct CorpusResources {
    pub(crate) source: LanguageResources,
    pub(crate) target: LanguageResources,
    /// Model 1 forward; for MTPPS also Model 1 in reverse, then Model 2 forward and in reverse.
    pub(crate) lexicons: Vec<Lexicon>,
}

impl CorpusResources {
    /// Builds `resource_set` from `corpus`. `custom_models` may replace the forward language models
    /// of the source and of the target.
    pub fn new(
        corpus: &ParallelCorpus,
        resource_set: ResourceSet,
        custom_models: &[CustomLanguageModel; 2],
    ) -> Self {
        let [source_model, target_model] = custom_models;
        let (source, target) = rayon::join(
            || LanguageResources::new(&corpus.source, resource_set, source_model),
            || LanguageResources::new(&corpus.target, resource_set, target_model),
        );
        let mut lexicons = vec![Lexicon::train(&source, &target, IbmModel::Model1)];
        if resource_set == ResourceSet::Mtpps {
            lexicons.extend([
                Lexicon::train(&target, &source, IbmModel::Model1),
                Lexicon::train(&source, &target, IbmModel::Model2),
                Lexicon::train(&target, &source, IbmModel::Model2),
            ]);
        }
        Self { source, target, lexicons }
    }

    /// Prunes improbable translations, to reduce the size of the model file.
    pub fn into_pruned(mut self) -> Self {
        for lexicon in &mut self.lexicons {
            lexicon.aligner.prune_translations(MIN_STORED_PROBABILITY);
        }
        self
    }

    /// The number of sentences on the longer side.
    pub fn count_sentences(&self) -> usize {
        self.source
            .text
            .sentences
            .get_sentence_count()
            .max(self.target.text.sentences.get_sentence_count())
    }

    pub(crate) fn look_up_pair<'a>(
        &'a self,
        source: &'a str,
        mt: &'a str,
        is_tokenized: bool,
    ) -> Result<[AnnotatedSentence<'a>; 2], TextError> {
        let tokenizer = Tokenizer { tokenized: is_tokenized, case_sensitive: true };
        Ok([
            self.source.look_up_sentence(source, tokenizer)?,
            self.target.look_up_sentence(mt, tokenizer)?,
        ])
    }
}
