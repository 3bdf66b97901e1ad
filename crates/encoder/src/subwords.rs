//! Subword tokenization of a source and its MT.

use std::{borrow::Cow, collections::HashMap, fmt, ops::Range};

use editcast_text::{Key, Tokens, combine_keys, compute_key, find_codes, is_tag};
use foldhash::fast::FixedState;
use serde::{
    Deserialize, Deserializer,
    de::{DeserializeOwned, MapAccess, Visitor},
};
use tokenizers::{
    Model, ModelWrapper, Normalizer, NormalizerWrapper, OffsetType, PreTokenizedString,
    PreTokenizer, PreTokenizerWrapper, Token,
};

use crate::{
    checked_file::CheckedFile,
    error::{EncoderError, FileError, Result},
};

/// One input sequence of the encoder: a range of the source's subwords, then a range of the MT's.
#[derive(Clone, Debug)]
pub struct InputChunk {
    /// The token ids, including the special tokens.
    pub ids: Vec<u32>,
    /// The index in `ids` of the first MT subword.
    pub(crate) mt_start: usize,
    /// For each MT subword, the indices of the MT words that it overlaps.
    pub(crate) word_ranges: Vec<Range<usize>>,
}

impl InputChunk {
    /// Returns the side (0 for the source, 1 for the MT) and the mean pooling weight of a token.
    pub(crate) fn get_side_and_pooling_weight(&self, token_index: usize) -> (usize, f32) {
        let is_mt = token_index >= self.mt_start;
        let side_length = if is_mt { self.ids.len() - self.mt_start } else { self.mt_start };
        (usize::from(is_mt), 1.0 / side_length as f32)
    }
}

/// A subword with its byte range in the text.
struct Subword {
    id: u32,
    start: usize,
    end: usize,
}

/// The ids of the special tokens around a text pair.
struct SpecialTokenIds {
    prefix: Vec<u32>,
    separator: Vec<u32>,
    suffix: Vec<u32>,
}

#[derive(Deserialize)]
struct TokenizerFile<M> {
    normalizer: Option<NormalizerWrapper>,
    pre_tokenizer: Option<PreTokenizerWrapper>,
    model: M,
}

impl<M: DeserializeOwned> TokenizerFile<M> {
    fn parse(
        json: &[u8],
        wrap_model: fn(M) -> SubwordModel,
    ) -> serde_json::Result<TokenizerFile<SubwordModel>> {
        let Self { normalizer, pre_tokenizer, model } = serde_json::from_slice(json)?;
        Ok(TokenizerFile { normalizer, pre_tokenizer, model: wrap_model(model) })
    }
}

/// WordPiece with a hashed vocabulary. The implementation in `tokenizers` takes a second to load
/// 500,000 entries.
#[derive(Deserialize)]
struct WordPiece {
    unk_token: String,
    continuing_subword_prefix: String,
    max_input_chars_per_word: usize,
    #[serde(deserialize_with = "deserialize_vocabulary")]
    vocab: HashMap<Key, u32, FixedState>,
}

fn deserialize_vocabulary<'de, D: Deserializer<'de>>(
    input: D,
) -> std::result::Result<HashMap<Key, u32, FixedState>, D::Error> {
    #[derive(Deserialize)]
    struct VocabularyKey<'a>(#[serde(borrow)] Cow<'a, str>);
    struct VocabularyVisitor;
    impl<'de> Visitor<'de> for VocabularyVisitor {
        type Value = Vec<(Key, u32)>;

        fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
            formatter.write_str("a map from subwords to ids")
        }

        fn visit_map<A: MapAccess<'de>>(
            self,
            mut map: A,
        ) -> std::result::Result<Self::Value, A::Error> {
            let entries = std::iter::from_fn(|| map.next_entry::<VocabularyKey, u32>().transpose());
            entries
                .map(|entry| entry.map(|(subword, id)| (compute_subword_key(&subword.0), id)))
                .collect()
        }
    }
    Ok(input.deserialize_map(VocabularyVisitor)?.into_iter().collect())
}

fn compute_subword_key(subword: &str) -> Key {
    combine_keys(subword.len() as u64, compute_key(subword))
}

impl WordPiece {
    /// Greedy longest-match-first. Returns `None` if some part of `word` is not in the vocabulary.
    fn tokenize_word(&self, word: &str) -> Option<Vec<Token>> {
        let mut tokens = Vec::new();
        let mut start = 0;
        while start < word.len() {
            let prefix = if start > 0 { &self.continuing_subword_prefix } else { "" };
            let candidate = [prefix, &word[start..]].concat();
            let mut ends = (prefix.len() + 1..=candidate.len())
                .rev()
                .filter(|&end| candidate.is_char_boundary(end));
            let (length, &id) = ends.find_map(|end| {
                Some((end - prefix.len(), self.vocab.get(&compute_subword_key(&candidate[..end]))?))
            })?;
            tokens.push(Token::new(id, String::new(), (start, start + length)));
            start += length;
        }
        Some(tokens)
    }
}

enum SubwordModel {
    WordPiece(WordPiece),
    Other(Box<ModelWrapper>),
}

impl SubwordModel {
    fn get_token_id(&self, subword: &str) -> Option<u32> {
        match self {
            Self::WordPiece(word_piece) => {
                word_piece.vocab.get(&compute_subword_key(subword)).copied()
            }
            Self::Other(model) => model.token_to_id(subword),
        }
    }

    fn tokenize_word(&self, word: &str) -> tokenizers::Result<Vec<Token>> {
        match self {
            Self::WordPiece(word_piece) => {
                let create_unknown_token = || {
                    Some(vec![Token::new(
                        self.get_token_id(&word_piece.unk_token)?,
                        String::new(),
                        (0, word.len()),
                    )])
                };
                let is_too_long = word.chars().count() > word_piece.max_input_chars_per_word;
                let tokens = if is_too_long { None } else { word_piece.tokenize_word(word) };
                Ok(tokens
                    .or_else(create_unknown_token)
                    .ok_or("the vocabulary lacks its unk_token")?)
            }
            Self::Other(model) => model.tokenize(word),
        }
    }
}

/// Replaces the inline tags of `text` with spaces, which preserves byte offsets. The encoder was
/// not trained on markup.
fn mask_tags(text: &str) -> Cow<'_, str> {
    let mut masked_text = Cow::Borrowed(text);
    for code in find_codes(text).filter(|code| is_tag(&text[code.clone()])) {
        masked_text.to_mut().replace_range(code.clone(), &" ".repeat(code.len()));
    }
    masked_text
}

pub(crate) struct SubwordTokenizer {
    normalizer: Option<NormalizerWrapper>,
    pre_tokenizer: Option<PreTokenizerWrapper>,
    subword_model: SubwordModel,
    special_token_ids: SpecialTokenIds,
    max_sequence_length: usize,
}

impl SubwordTokenizer {
    pub fn open(file: &CheckedFile, max_sequence_length: usize) -> Result<Self> {
        let bytes = file.read_all()?;
        let TokenizerFile { normalizer, pre_tokenizer, model: subword_model } =
            TokenizerFile::parse(&bytes, SubwordModel::WordPiece)
                .or_else(|_| TokenizerFile::parse(&bytes, SubwordModel::Other))
                .map_err(|error| file.create_damage_error(error))?;
        let special_token_ids = match ["[CLS]", "[SEP]", "<s>", "</s>"]
            .map(|token| subword_model.get_token_id(token))
        {
            [Some(start), Some(end), ..] => {
                SpecialTokenIds { prefix: vec![start], separator: vec![end], suffix: vec![end] }
            }
            [.., Some(start), Some(end)] => SpecialTokenIds {
                prefix: vec![start],
                separator: vec![end, end],
                suffix: vec![end],
            },
            _ => {
                return Err(file.create_unsupported_error(FileError::MissingSpecialTokens));
            }
        };
        Ok(Self {
            normalizer,
            pre_tokenizer,
            subword_model,
            special_token_ids,
            max_sequence_length,
        })
    }

    fn tokenize_text(&self, text: &str) -> tokenizers::Result<Vec<Subword>> {
        let mut parts = PreTokenizedString::from(text);
        if let Some(normalizer) = &self.normalizer {
            parts.normalize(|part| normalizer.normalize(part))?;
        }
        if let Some(pre_tokenizer) = &self.pre_tokenizer {
            pre_tokenizer.pre_tokenize(&mut parts)?;
        }
        parts.tokenize(|word| self.subword_model.tokenize_word(word.get()))?;
        let encoding = parts.into_encoding(None, 0, OffsetType::Byte)?;
        let subwords = encoding.get_ids().iter().zip(encoding.get_offsets());
        Ok(subwords.map(|(&id, &(start, end))| Subword { id, start, end }).collect())
    }

    /// Tokenizes a fixed text whose ids depend on the vocabulary and on the rules for case, accents
    /// and scripts.
    pub fn tokenize_sample(&self) -> Result<Vec<u32>> {
        let text = "The Größe of 12.5 cafés, ﬁnally! Размер 大小 サイズ 크기 حجم आकार";
        Ok(self
            .tokenize_pair(text, "", &Tokens::default())?
            .into_iter()
            .flat_map(|chunk| chunk.ids)
            .collect())
    }

    /// A pair above the maximum sequence length is split into chunks with equal fractions of both
    /// texts, which then roughly correspond.
    pub fn tokenize_pair(&self, source: &str, mt: &str, words: &Tokens) -> Result<Vec<InputChunk>> {
        let tokenize =
            |text| self.tokenize_text(&mask_tags(text)).map_err(EncoderError::Tokenization);
        let source_subwords = tokenize(source)?;
        let mt_subwords = tokenize(mt)?;
        let spans = words.spans();
        let SpecialTokenIds { prefix, separator, suffix } = &self.special_token_ids;
        let total_length = source_subwords.len() + mt_subwords.len();
        let capacity = self.max_sequence_length - (prefix.len() + separator.len() + suffix.len());
        // Rounding can add one subword to each side of a chunk.
        let chunk_count =
            if total_length <= capacity { 1 } else { total_length.div_ceil(capacity - 2) };
        let find_word_range = |&Subword { start, end, .. }: &Subword| {
            spans.partition_point(|word| word.end as usize <= start)
                ..spans.partition_point(|word| (word.start as usize) < end)
        };
        let create_chunk = |index: usize| {
            let get_chunk_range =
                |length: usize| index * length / chunk_count..(index + 1) * length / chunk_count;
            let source = &source_subwords[get_chunk_range(source_subwords.len())];
            let mt = &mt_subwords[get_chunk_range(mt_subwords.len())];
            let source_ids = Vec::from_iter(source.iter().map(|subword| subword.id));
            let mt_ids = Vec::from_iter(mt.iter().map(|subword| subword.id));
            InputChunk {
                ids: [prefix, &source_ids, separator, &mt_ids, suffix].map(Vec::as_slice).concat(),
                mt_start: prefix.len() + source.len() + separator.len(),
                word_ranges: mt.iter().map(find_word_range).collect(),
            }
        };
        Ok((0..chunk_count).map(create_chunk).collect())
    }
}
