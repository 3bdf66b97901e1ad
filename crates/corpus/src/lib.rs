//! Corpus statistics: n-gram language models, word alignment, data selection, sentence retrieval
//! and truecasing.

pub mod align;
mod corpus;
mod flat_map;
pub mod lm;
mod mapped_array;
mod ngrams;
mod pod_vec;
mod retrieval;
pub mod select;
mod sentences;
mod trie;
mod truecase;
mod vocabulary;

pub use corpus::{Corpus, MAX_CORPUS_WORDS, TokenizedSentence};
pub use flat_map::FlatMap;
pub use ngrams::{MAX_ORDER, NgramCounts};
pub use pod_vec::PodVec;
pub use retrieval::{SearchHit, SentenceIndex};
pub use sentences::{PackedSentences, WordId, to_word_ids};
pub use truecase::Truecaser;
pub use vocabulary::Vocabulary;

#[cfg(test)]
fn create_test_corpus(lines: &[impl AsRef<str>]) -> Corpus {
    let mut corpus = Corpus::default();
    for line in lines.iter().map(AsRef::as_ref) {
        TokenizedSentence::new(line.into(), true).unwrap().push_to(&mut corpus);
    }
    corpus
}
