//! The mapping between words and ids.

use std::{collections::HashMap, io};

use borsh::{BorshDeserialize, BorshSerialize};
use editcast_text::{Key, compute_key};
use foldhash::fast::FixedState;

use crate::WordId;

/// Assigns ids to words in order of first occurrence, after three reserved ids.
#[derive(Clone, Debug)]
pub struct Vocabulary {
    ids: HashMap<Key, WordId, FixedState>,
    keys: Vec<Key>,
    spellings: String,
    ends: Vec<usize>,
}

impl Default for Vocabulary {
    fn default() -> Self {
        let mut vocabulary = Self {
            ids: HashMap::default(),
            keys: Vec::new(),
            spellings: String::new(),
            ends: Vec::new(),
        };
        for reserved_word in Self::RESERVED_WORDS {
            vocabulary.intern(compute_key(reserved_word), reserved_word);
        }
        // In input text, `<s>` is a markup tag. Mapping it to `START` would corrupt the counts.
        for id in vocabulary.ids.values_mut() {
            *id = Self::UNKNOWN;
        }
        vocabulary
    }
}

impl BorshSerialize for Vocabulary {
    fn serialize<W: io::Write>(&self, writer: &mut W) -> io::Result<()> {
        (&self.keys, &self.spellings, &self.ends).serialize(writer)
    }
}

impl BorshDeserialize for Vocabulary {
    fn deserialize_reader<R: io::Read>(reader: &mut R) -> io::Result<Self> {
        let (keys, spellings, ends): (Vec<Key>, _, _) = <_>::deserialize_reader(reader)?;
        let mut ids = Self::default().ids;
        ids.extend(keys.iter().copied().zip(0..).skip(Self::RESERVED_WORDS.len()));
        Ok(Self { ids, keys, spellings, ends })
    }
}

impl Vocabulary {
    /// The id of any out-of-vocabulary word.
    pub const UNKNOWN: WordId = 0;
    /// The id of the sentence start token.
    pub const START: WordId = 1;
    /// The id of the sentence end token.
    pub const END: WordId = 2;
    /// The ARPA spellings of the reserved ids.
    pub(crate) const RESERVED_WORDS: [&str; 3] = ["<unk>", "<s>", "</s>"];

    /// Returns the id of `key`, inserting the word with `spelling` if it is new.
    pub fn intern(&mut self, key: Key, spelling: &str) -> WordId {
        *self.ids.entry(key).or_insert_with(|| {
            self.keys.push(key);
            // A tag may contain spaces, which would split it in an ARPA file.
            self.spellings.extend(spelling.chars().map(|character| {
                if character.is_ascii_whitespace() { '\u{a0}' } else { character }
            }));
            self.ends.push(self.spellings.len());
            self.keys.len() as WordId - 1
        })
    }

    /// Returns the id of `key`, or [`Self::UNKNOWN`].
    #[inline]
    pub fn get_id(&self, key: Key) -> WordId {
        self.ids.get(&key).copied().unwrap_or(Self::UNKNOWN)
    }

    /// The id of each of `keys`.
    pub fn get_ids(&self, keys: &[Key]) -> Vec<WordId> {
        keys.iter().map(|&key| self.get_id(key)).collect()
    }

    /// Every word's key, by id.
    pub fn keys(&self) -> &[Key] {
        &self.keys
    }

    /// Returns the spelling of the first occurrence of word `id`.
    pub fn get_spelling(&self, id: WordId) -> &str {
        let start = id.checked_sub(1).map_or(0, |previous_id| self.ends[previous_id as usize]);
        &self.spellings[start..self.ends[id as usize]]
    }

    /// The number of words, the reserved ones included.
    pub fn get_size(&self) -> usize {
        self.keys.len()
    }
}
