//! Truecasing: restores the most frequent casing of the first word of a sentence.

use std::collections::HashMap;

use borsh::{BorshDeserialize, BorshSerialize};
use editcast_text::{Key, compute_word_key};

use crate::{Corpus, WordId};

/// The most frequent casing of each word in non-initial positions.
#[derive(BorshSerialize, BorshDeserialize)]
pub struct Truecaser {
    /// Maps the lowercase key to the key and spelling of the most frequent casing.
    most_frequent_forms: HashMap<Key, (Key, String)>,
}

/// Returns the index of the first token that is not punctuation. Its capitalization is
/// uninformative.
fn find_first_word_index<'a>(mut words: impl Iterator<Item = &'a str>) -> Option<usize> {
    words.position(|word| word.starts_with(char::is_alphanumeric))
}

impl Truecaser {
    /// Fits the truecaser to `corpus`, whose keys must be case-sensitive.
    pub fn fit(corpus: &Corpus) -> Self {
        let get_spelling = |&id: &WordId| corpus.vocabulary.get_spelling(id);
        let mut counts = vec![0u32; corpus.vocabulary.get_size()];
        for &id in corpus.sentences.words().iter() {
            counts[id as usize] += 1;
        }
        for sentence in corpus.sentences.iter() {
            if let Some(index) = find_first_word_index(sentence.iter().map(get_spelling)) {
                counts[sentence[index] as usize] -= 1;
            }
        }
        let mut seen_ids =
            Vec::from_iter((0..counts.len() as WordId).filter(|&id| counts[id as usize] > 0));
        // The most frequent casing is inserted last, and overwrites the others.
        seen_ids.sort_by_key(|&id| counts[id as usize]);
        let create_entry = |id: &WordId| {
            (
                compute_word_key(get_spelling(id), false),
                (corpus.vocabulary.keys()[*id as usize], get_spelling(id).into()),
            )
        };
        Self { most_frequent_forms: seen_ids.iter().map(create_entry).collect() }
    }

    /// Returns the index of the first word, with the key and spelling of its most frequent casing,
    /// or `None` if the word is unknown.
    pub fn truecase_first_word<'a>(
        &self,
        mut words: impl Iterator<Item = &'a str> + Clone,
    ) -> Option<(usize, Key, &str)> {
        let index = find_first_word_index(words.clone())?;
        let (key, spelling) =
            self.most_frequent_forms.get(&compute_word_key(words.nth(index)?, false))?;
        Some((index, *key, spelling))
    }

    /// Returns a truecased copy of `corpus`, which must be the corpus passed to [`Truecaser::fit`].
    pub fn truecase_corpus(&self, corpus: &Corpus) -> Corpus {
        corpus.with_sentences(corpus.sentences.iter().map(|sentence| {
            let mut truecased_sentence = sentence.to_vec();
            if let Some((index, key, _)) = self
                .truecase_first_word(sentence.iter().map(|&id| corpus.vocabulary.get_spelling(id)))
            {
                truecased_sentence[index] = corpus.vocabulary.get_id(key);
            }
            truecased_sentence
        }))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn first_word_gets_most_frequent_casing() {
        let truecaser = Truecaser::fit(&crate::create_test_corpus(&[
            "The bill in Paris",
            "The bill of the Bill",
            "Paris",
        ]));
        let truecase_line = |line: &str| {
            truecaser
                .truecase_first_word(line.split(' '))
                .map(|(index, _, spelling)| (index, spelling))
        };
        assert_eq!(
            ["\" The Bill", "Paris", "Bill . The", "New"].map(truecase_line),
            [Some((1, "the")), Some((0, "Paris")), Some((0, "bill")), None]
        );
    }
}
