//! The natural-language part of a segment, which the checks of wording read.

use std::{borrow::Cow, ops::Range};

use editcast_record::{Language, PluralForm, Segment};
use editcast_text::{Key, compute_word_key};
use icu_properties::{
    CodePointMapData,
    props::{GeneralCategory, GeneralCategoryGroup, Script},
};

/// Replaces each byte of a placeholder, tag or link, so that offsets still index the original text.
pub(crate) const CODE_MASK: char = '\0';
const MAX_EXCERPT_CHARS: usize = 60;

/// A run of letters in one script, or one letter of a script that has no spaces between words.
///
/// The checks do not use `editcast_text::Tokenizer`: its dictionary segmentation would take longer
/// than all of them together.
pub(crate) struct Word<'a> {
    pub text: &'a str,
    pub start: usize,
    /// The hash of the lowercase form.
    pub key: Key,
    pub script: Script,
    /// For an MT word, whether the source contains it too.
    pub is_copied: bool,
}

impl Word<'_> {
    pub fn get_span(&self) -> Range<usize> {
        self.start..self.start + self.text.len()
    }

    pub fn has_uppercase(&self) -> bool {
        self.text.contains(char::is_uppercase)
    }
}

/// A source or MT text with its words.
pub(crate) struct ProseText<'a> {
    pub original: &'a str,
    /// `original` with [`CODE_MASK`] in place of its codes.
    pub masked: Cow<'a, str>,
    pub words: Vec<Word<'a>>,
    pub language: Option<&'a Language>,
    /// Whether `masked` has a non-ASCII digit, punctuation mark or symbol. Most texts have none, which
    /// spares the checks a scan.
    has_non_ascii_symbol: bool,
    /// The number of each ASCII character in `masked`, saturating.
    ascii_counts: [u16; 128],
}

/// A source and its MT.
pub(crate) struct ProsePair<'a> {
    pub source: ProseText<'a>,
    pub mt: ProseText<'a>,
    pub plural_form: Option<PluralForm>,
}

/// Whether `script` is written without spaces between words.
pub(crate) fn is_unspaced(script: Script) -> bool {
    matches!(
        script,
        Script::Han
            | Script::Hiragana
            | Script::Katakana
            | Script::Thai
            | Script::Lao
            | Script::Khmer
            | Script::Myanmar
    )
}

/// Returns the script of a letter, `Inherited` for a combining mark or joiner, and otherwise `None`.
pub(crate) fn get_letter_script(character: char) -> Option<Script> {
    if character.is_ascii() {
        return character.is_ascii_alphabetic().then_some(Script::Latin);
    }
    let category = CodePointMapData::<GeneralCategory>::new().get(character);
    if GeneralCategoryGroup::Letter.contains(category) {
        let script = CodePointMapData::<Script>::new().get(character);
        return Some(if script == Script::Common { Script::Inherited } else { script });
    }
    let is_joiner = matches!(character, '\u{ad}' | '\u{200c}' | '\u{200d}');
    (is_joiner || GeneralCategoryGroup::Mark.contains(category)).then_some(Script::Inherited)
}

/// Returns `text` in quotes for a message, shortened and on one line.
pub(crate) fn quote_excerpt(text: &str) -> String {
    let end = text.char_indices().nth(MAX_EXCERPT_CHARS).map_or(text.len(), |(offset, _)| offset);
    let ellipsis = if end < text.len() { "…" } else { "" };
    format!("\"{}{ellipsis}\"", text[..end].replace(char::is_control, " "))
}

fn mask_codes<'a>(text: &'a str, codes: &[Range<usize>]) -> Cow<'a, str> {
    if codes.is_empty() {
        return text.into();
    }
    let mut masked = String::with_capacity(text.len());
    for code in codes {
        masked.push_str(&text[masked.len()..code.start]);
        masked.extend(std::iter::repeat_n(CODE_MASK, code.len()));
    }
    masked.push_str(&text[masked.len()..]);
    masked.into()
}

impl<'a> ProseText<'a> {
    /// `codes` are sorted, disjoint byte ranges of `original`.
    fn new(original: &'a str, codes: &[Range<usize>], language: Option<&'a Language>) -> Self {
        let masked = mask_codes(original, codes);
        let mut ascii_counts = [0_u16; 128];
        let mut words = Vec::with_capacity(original.len() / 3 + 1);
        let mut open_word: Option<(usize, Script)> = None;
        let mut has_non_ascii_symbol = false;
        let terminator = (masked.len(), '\u{7f}');
        for (offset, character) in masked.char_indices().chain([terminator]) {
            if let Some(count) = ascii_counts.get_mut(character as usize) {
                *count = count.saturating_add(1);
            }
            let letter_script = get_letter_script(character);
            has_non_ascii_symbol |= letter_script.is_none() && !character.is_ascii();
            if let Some((start, script)) = open_word {
                if letter_script == Some(Script::Inherited)
                    || letter_script == Some(script) && !is_unspaced(script)
                {
                    continue;
                }
                let text = &original[start..offset];
                let key = compute_word_key(text, false);
                words.push(Word { text, start, key, script, is_copied: false });
            }
            let word_script = letter_script.filter(|&script| script != Script::Inherited);
            open_word = word_script.map(|script| (offset, script));
        }
        Self { original, masked, words, language, has_non_ascii_symbol, ascii_counts }
    }

    /// Returns the primary language subtag, or an empty string if the language is unknown.
    pub fn get_language_subtag(&self) -> &'a str {
        self.language.map_or("", Language::get_primary_subtag)
    }

    /// Returns the number of occurrences, outside the codes, of the ASCII `character`.
    pub fn count_ascii(&self, character: u8) -> usize {
        self.ascii_counts[usize::from(character)].into()
    }

    /// Whether the text may contain one of `ascii_characters` or a non-ASCII equivalent.
    pub fn may_contain(&self, ascii_characters: &[u8]) -> bool {
        self.has_non_ascii_symbol
            || ascii_characters.iter().any(|&character| self.count_ascii(character) > 0)
    }

    /// Returns the text between two words.
    pub fn get_gap(&self, first: &Word, second: &Word) -> &str {
        &self.masked[first.get_span().end..second.start]
    }

    /// Returns the original text in `span`, quoted for a message.
    pub fn quote_span(&self, span: &Range<usize>) -> String {
        quote_excerpt(&self.original[span.clone()])
    }
}

impl<'a> ProsePair<'a> {
    pub fn new(
        segment: &'a Segment,
        source_codes: &[Range<usize>],
        mt_codes: &[Range<usize>],
    ) -> Self {
        let context = &segment.context;
        let source = ProseText::new(&segment.source, source_codes, context.source_lang.as_ref());
        let mt_text = segment.mt.as_deref().unwrap_or("");
        let mut mt = ProseText::new(mt_text, mt_codes, context.target_lang.as_ref());
        let mut source_keys = Vec::from_iter(source.words.iter().map(|word| word.key));
        source_keys.sort_unstable();
        for word in &mut mt.words {
            word.is_copied = source_keys.binary_search(&word.key).is_ok();
        }
        Self { source, mt, plural_form: segment.plural_form }
    }
}

/// Returns the span from the first to the last of `words`.
pub(crate) fn compute_words_span(words: &[Word]) -> Range<usize> {
    let start = words.first().map_or(0, |word| word.start);
    start..words.last().map_or(0, |word| word.get_span().end)
}
