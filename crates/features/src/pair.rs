//! A tokenized source text and MT, with the word attributes that the feature families share.

use editcast_text::{Key, TextError, Tokenizer, Tokens, compute_key};

use crate::lexical_table::hash_stem;

/// The orthographic class of a word, by its first character. Hashed keys depend on the variant
/// order.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum WordShape {
    Lower,
    Capitalized,
    /// Letters of a script without case.
    Uncased,
    Number,
    Punctuation,
    /// A tag, placeholder or entity.
    Code,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct WordAttributes {
    pub key: Key,
    pub shape: WordShape,
    /// The length in characters. A Chinese, Japanese or Korean character counts as three.
    pub width: u32,
    /// Whether the word also occurs in the other text.
    pub is_shared: bool,
    /// The number of previous occurrences in the same text.
    pub repeat_count: u32,
    /// Whether the bigram that ends at this word occurred earlier in the same text.
    pub is_repeated_bigram: bool,
    /// The hash of the first five characters, case-insensitive.
    pub stem: Key,
    /// The hash of the first four characters.
    pub prefix: Key,
    /// The hash of the last three characters.
    pub suffix: Key,
}

impl WordAttributes {
    pub fn is_alphabetic(&self) -> bool {
        matches!(self.shape, WordShape::Lower | WordShape::Capitalized | WordShape::Uncased)
    }
}

/// A tokenized source text and its MT.
#[derive(Clone, Debug, Default)]
pub struct TokenizedPair {
    /// The words of the source.
    pub source_tokens: Tokens,
    /// The words of the MT.
    pub mt_tokens: Tokens,
    pub(crate) source: Vec<WordAttributes>,
    pub(crate) mt: Vec<WordAttributes>,
}

impl TokenizedPair {
    /// Tokenizes both texts and computes their word attributes.
    pub fn new(source: &str, mt: &str, tokenizer: Tokenizer) -> Result<Self, TextError> {
        let source_tokens = tokenizer.tokenize(source)?;
        let mt_tokens = tokenizer.tokenize(mt)?;
        Ok(Self {
            source: compute_word_attributes(source, &source_tokens, mt_tokens.keys()),
            mt: compute_word_attributes(mt, &mt_tokens, source_tokens.keys()),
            source_tokens,
            mt_tokens,
        })
    }

    /// The key that the hashed features use for the MT word at `word_index`.
    pub fn get_mt_key(&self, word_index: usize) -> Key {
        self.mt[word_index].key
    }
}

fn compute_word_attributes(text: &str, tokens: &Tokens, other_keys: &[Key]) -> Vec<WordAttributes> {
    let keys = tokens.keys();
    let compute_attributes = |(index, text): (usize, &str)| {
        let key = keys[index];
        let repeat_count =
            keys[..index].iter().filter(|&&previous_key| previous_key == key).count() as u32;
        let prefix_end = text.char_indices().nth(4).map_or(text.len(), |(end, _)| end);
        let suffix_start = text.char_indices().nth_back(2).map_or(0, |(start, _)| start);
        WordAttributes {
            key,
            shape: classify_shape(text),
            width: text.chars().map(|character| if is_wide(character) { 3 } else { 1 }).sum(),
            is_shared: other_keys.contains(&key),
            repeat_count,
            is_repeated_bigram: repeat_count > 0
                && keys[..index].windows(2).any(|bigram| bigram == &keys[index - 1..=index]),
            stem: hash_stem(text),
            prefix: compute_key(&text[..prefix_end]),
            suffix: compute_key(&text[suffix_start..]),
        }
    };
    tokens.iter_words(text).enumerate().map(compute_attributes).collect()
}

fn is_wide(character: char) -> bool {
    matches!(character, '\u{3400}'..='\u{9fff}' | '\u{ac00}'..='\u{d7af}')
}

fn classify_shape(word: &str) -> WordShape {
    match word.chars().next().unwrap_or(' ') {
        character if character.is_lowercase() => WordShape::Lower,
        character if character.is_uppercase() => WordShape::Capitalized,
        character if character.is_numeric() => WordShape::Number,
        character if character.is_alphabetic() => WordShape::Uncased,
        '<' | '{' | '%' | '$' | '&' if word.len() > 1 => WordShape::Code,
        _ => WordShape::Punctuation,
    }
}
