//! Compact storage of sentences as word ids.

use borsh::{BorshDeserialize, BorshSerialize};
use editcast_text::Key;

use crate::PodVec;

/// A word's index in a vocabulary, or the low 32 bits of its key, which suffice to compare two
/// sentences.
pub type WordId = u32;

/// Truncates each key to its low 32 bits.
pub fn to_word_ids(keys: &[Key]) -> Vec<WordId> {
    keys.iter().map(|&key| key as WordId).collect()
}

/// Sentences concatenated in one array, with their end offsets.
#[derive(Clone, Debug, Default, BorshSerialize, BorshDeserialize)]
pub struct PackedSentences {
    words: PodVec<WordId>,
    ends: PodVec<u64>,
}

impl PackedSentences {
    /// Appends a sentence, and returns its 0-based index.
    pub fn push(&mut self, words: &[WordId]) -> u32 {
        self.extend(words.iter().copied())
    }

    pub(crate) fn extend(&mut self, words: impl Iterator<Item = WordId>) -> u32 {
        self.words.extend(words);
        self.ends.push(self.words.len() as u64);
        self.ends.len() as u32 - 1
    }

    /// The number of sentences.
    pub fn get_sentence_count(&self) -> usize {
        self.ends.len()
    }

    /// The number of words.
    pub fn get_word_count(&self) -> usize {
        self.words.len()
    }

    /// The words of all sentences.
    pub fn words(&self) -> &[WordId] {
        &self.words
    }

    /// Yields the sentences in order.
    pub fn iter(&self) -> impl Iterator<Item = &[WordId]> {
        (0..self.get_sentence_count() as u32).map(|index| self.get(index))
    }

    /// Returns the words of the sentence at `index`.
    pub fn get(&self, index: u32) -> &[WordId] {
        let start =
            index.checked_sub(1).map_or(0, |previous_index| self.ends[previous_index as usize]);
        &self.words[start as usize..self.ends[index as usize] as usize]
    }
}
