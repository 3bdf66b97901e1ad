//! A monolingual corpus, or one side of a parallel corpus, as word ids.

use std::sync::Arc;

use borsh::{BorshDeserialize, BorshSerialize};
use editcast_text::{Key, TextError, Tokenizer, Tokens};

use crate::{PackedSentences, Vocabulary, WordId};

/// The maximum number of tokens, including two boundary tokens per sentence, that 32-bit positions
/// can address.
pub const MAX_CORPUS_WORDS: usize = 4_000_000_000;

/// Sentences with their vocabulary.
#[derive(Clone, Debug, Default, BorshSerialize, BorshDeserialize)]
pub struct Corpus {
    /// The vocabulary, which the models built from this corpus share.
    pub vocabulary: Arc<Vocabulary>,
    /// The sentences, as ids of `vocabulary`.
    pub sentences: PackedSentences,
}

/// A sentence with its tokens, whose keys are case-sensitive.
pub struct TokenizedSentence {
    /// The original text.
    pub text: String,
    /// The tokens of `text`.
    pub tokens: Tokens,
}

impl TokenizedSentence {
    /// Tokenizes `text`, at spaces only if `is_pretokenized`.
    pub fn new(text: String, is_pretokenized: bool) -> Result<Self, TextError> {
        Ok(Self {
            tokens: Tokenizer { tokenized: is_pretokenized, case_sensitive: true }
                .tokenize(&text)?,
            text,
        })
    }

    /// Returns the key of each token.
    pub fn get_keys(&self) -> &[Key] {
        self.tokens.keys()
    }

    /// Yields the key and spelling of each token.
    pub fn iter_words(&self) -> impl Iterator<Item = (Key, &str)> {
        self.get_keys().iter().copied().zip(self.tokens.iter_words(&self.text))
    }

    /// Appends this sentence to `corpus`.
    pub fn push_to(&self, corpus: &mut Corpus) {
        corpus.push(self.iter_words());
    }
}

impl Corpus {
    /// Appends a sentence, given each word's key and spelling.
    pub fn push<'a>(&mut self, words: impl Iterator<Item = (Key, &'a str)>) {
        let vocabulary = Arc::make_mut(&mut self.vocabulary);
        self.sentences.extend(words.map(|(key, spelling)| vocabulary.intern(key, spelling)));
    }

    /// Creates a corpus of `sentences`, given in this corpus's ids. Its vocabulary has only their
    /// words.
    pub fn with_sentences(&self, sentences: impl Iterator<Item = impl AsRef<[WordId]>>) -> Corpus {
        let mut corpus = Corpus::default();
        corpus.append(&self.vocabulary, sentences);
        corpus
    }

    /// Appends `sentences`, given in the ids of `other_vocabulary`.
    pub fn append(
        &mut self,
        other_vocabulary: &Vocabulary,
        sentences: impl Iterator<Item = impl AsRef<[WordId]>>,
    ) {
        let vocabulary = Arc::make_mut(&mut self.vocabulary);
        let mut new_ids = vec![None; other_vocabulary.get_size()];
        for sentence in sentences {
            self.sentences.extend(sentence.as_ref().iter().map(|&id| {
                let intern_word = || {
                    vocabulary.intern(
                        other_vocabulary.keys()[id as usize],
                        other_vocabulary.get_spelling(id),
                    )
                };
                *new_ids[id as usize].get_or_insert_with(intern_word)
            }));
        }
    }
}
