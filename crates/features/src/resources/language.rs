//! The monolingual resources of one language, and a sentence annotated with them.

use std::sync::Arc;

use editcast_corpus::{Corpus, NgramCounts, SentenceIndex, Truecaser, WordId, lm::LanguageModel};
use editcast_text::{Key, TextError, Tokenizer, compute_word_key};

use super::ResourceSet;
use crate::statistics::compute_mean;

/// The user's language model for one language, if any.
pub type CustomLanguageModel = Option<Arc<LanguageModel>>;

/// The order in which a language model reads the words.
#[derive(Clone, Copy)]
pub(crate) enum ReadingDirection {
    Forward,
    Backward,
}

pub(crate) struct LanguageResources {
    /// The truecased corpus.
    pub text: Corpus,
    pub truecaser: Truecaser,
    pub ngrams: NgramCounts,
    /// The three quartiles of the n-gram counts, for orders 1 to 3.
    pub quartiles: [[u32; 3]; 3],
    /// Indexed by [`ReadingDirection`]. QuEst has only the forward model.
    pub language_models: Vec<Arc<LanguageModel>>,
    /// Empty for QuEst.
    pub index: SentenceIndex,
}

/// A truecased sentence with its corpus ids and n-gram counts.
pub(crate) struct AnnotatedSentence<'a> {
    pub resources: &'a LanguageResources,
    pub words: Vec<&'a str>,
    pub keys: Vec<Key>,
    pub ids: Vec<WordId>,
    /// Indexed by order minus 1: the corpus count of each n-gram of the sentence.
    pub ngram_counts: Vec<Vec<u32>>,
}

impl LanguageResources {
    pub fn new(
        text: &Corpus,
        resource_set: ResourceSet,
        custom_model: &CustomLanguageModel,
    ) -> Self {
        let truecaser = Truecaser::fit(text);
        Self::from_truecased(truecaser.truecase_corpus(text), truecaser, resource_set, custom_model)
    }

    pub fn from_truecased(
        text: Corpus,
        truecaser: Truecaser,
        resource_set: ResourceSet,
        custom_model: &CustomLanguageModel,
    ) -> Self {
        let order = if resource_set == ResourceSet::Quest { 3 } else { 5 };
        let ngrams = NgramCounts::from_corpus(&text, order, false);
        let mut language_models = vec![
            custom_model.clone().unwrap_or_else(|| Arc::new(LanguageModel::estimate(&ngrams))),
        ];
        let mut index = SentenceIndex::default();
        if resource_set == ResourceSet::Mtpps {
            language_models.push(Arc::new(LanguageModel::estimate(&NgramCounts::from_corpus(
                &text, order, true,
            ))));
            index = SentenceIndex::from_sentences(&text.sentences);
        }
        Self {
            quartiles: [1, 2, 3].map(|order| ngrams.compute_count_quartiles(order)),
            text,
            truecaser,
            ngrams,
            language_models,
            index,
        }
    }

    pub fn look_up_sentence<'a>(
        &'a self,
        text: &'a str,
        tokenizer: Tokenizer,
    ) -> Result<AnnotatedSentence<'a>, TextError> {
        let tokens = tokenizer.tokenize(text)?;
        let words = Vec::from_iter(tokens.iter_words(text));
        let mut keys = tokens.keys().to_vec();
        if let Some((index, key, _)) = self.truecaser.truecase_first_word(words.iter().copied()) {
            keys[index] = key;
        }
        let ids = self.text.vocabulary.get_ids(&keys);
        Ok(AnnotatedSentence {
            resources: self,
            ngram_counts: self.ngrams.lookup_counts(&ids),
            words,
            keys,
            ids,
        })
    }

    /// The add-one smoothed relative frequency of `word` in the corpus.
    pub fn compute_frequency(&self, word: WordId) -> f64 {
        (f64::from(self.ngrams.get_word_counts()[word as usize]) + 1.0)
            / (self.text.sentences.get_word_count() + self.text.vocabulary.get_size()) as f64
    }

    /// The self-information of `word` in nats, which is used as its inverse document frequency.
    pub fn compute_idf(&self, word: WordId) -> f64 {
        -self.compute_frequency(word).ln()
    }
}

impl AnnotatedSentence<'_> {
    /// The base-10 log-probability of each word in reading order, then of the end of the sentence.
    pub fn compute_log_probabilities(&self, direction: ReadingDirection) -> Vec<f64> {
        let model = &self.resources.language_models[direction as usize];
        let lowercase_keys = model
            .is_lowercased
            .then(|| Vec::from_iter(self.words.iter().map(|word| compute_word_key(word, false))));
        let (scores, _) = model.score_words(lowercase_keys.as_ref().unwrap_or(&self.keys));
        scores.into_iter().map(f64::from).collect()
    }

    /// The number of distinct words.
    pub fn count_types(&self) -> usize {
        let mut keys = self.keys.clone();
        keys.sort_unstable();
        keys.dedup();
        keys.len()
    }

    pub fn compute_mean_word_length(&self) -> f64 {
        compute_mean(self.words.iter().map(|word| word.chars().count() as f64))
    }

    pub fn count_punctuation_marks(&self) -> usize {
        self.words.iter().filter(|word| !word.contains(char::is_alphanumeric)).count()
    }
}
