//! Detects what an LLM adds to or returns instead of a translation: preambles, notes, alternatives
//! and refusals.
//!
//! A phrase alone proves nothing, since the source may say the same. It counts only if the source
//! has no phrase of its kind, and mostly only with punctuation that the source lacks.

mod phrases;
mod wrappers;

use std::ops::Range;

use editcast_record::{Finding, Flag, Language};

use self::phrases::{ALL_PHRASES, PhraseKind, PhraseMatch, TRIGGER_PHRASES};
use crate::prose::{CODE_MASK, ProsePair, ProseText};

const COLONS: [char; 2] = [':', '：'];
const OPENING_BRACKETS: [char; 4] = ['(', '（', '[', '【'];
const MAX_INTERJECTION_WORDS: usize = 2;
const MAX_PREAMBLE_BYTES: usize = 200;
/// The length of the context that is inspected around a phrase.
const MAX_CONTEXT_BYTES: usize = 100;

/// The punctuation that separates commentary from a translation, of which the MT has more than the
/// source.
struct AddedSeparators {
    has_colon: bool,
    has_line_break: bool,
    has_bracket: bool,
    has_exclamation: bool,
    /// The MT ends with a quotation, and the source has none.
    has_final_quote: bool,
}

impl AddedSeparators {
    fn new(pair: &ProsePair) -> Self {
        let is_added = |ascii_mark: u8, wide_mark: char| {
            let count_marks = |text: &ProseText| {
                if text.may_contain(&[ascii_mark]) {
                    text.count_ascii(ascii_mark) + text.masked.matches(wide_mark).count()
                } else {
                    0
                }
            };
            let mt_count = count_marks(&pair.mt);
            mt_count > 0 && mt_count > count_marks(&pair.source)
        };
        Self {
            has_final_quote: pair.mt.count_ascii(b'"') > 0
                && pair.mt.masked.trim_end_matches('.').ends_with('"')
                && !pair.source.masked.contains(['"', '\'', '“', '„', '«', '「']),
            has_colon: is_added(b':', '：'),
            has_exclamation: is_added(b'!', '！'),
            has_line_break: pair.mt.count_ascii(b'\n') > pair.source.count_ascii(b'\n'),
            has_bracket: is_added(b'(', '（')
                || pair.mt.count_ascii(b'[') > pair.source.count_ascii(b'['),
        }
    }
}

struct CommentaryDetector<'a> {
    pair: &'a ProsePair<'a>,
    text: &'a str,
    separators: AddedSeparators,
    mt_phrases: Vec<PhraseMatch>,
    /// The distinct kinds of the source's phrases.
    source_kinds: Vec<PhraseKind>,
}

fn is_decoration(character: char) -> bool {
    matches!(character, ' ' | '\u{a0}' | '\u{202f}' | '*' | '_' | '#' | '¡' | '※' | CODE_MASK)
}

impl CommentaryDetector<'_> {
    /// Yields the spans of the MT's phrases of `kind`, if the source has none of that kind.
    fn iter_added(&self, kind: PhraseKind) -> impl Iterator<Item = &Range<usize>> {
        let phrases = if self.source_kinds.contains(&kind) { &[][..] } else { &self.mt_phrases };
        phrases.iter().filter(move |phrase| phrase.kind == kind).map(|phrase| &phrase.span)
    }

    fn has_added(&self, kind: PhraseKind) -> bool {
        self.iter_added(kind).next().is_some()
    }

    /// Returns the text shortly before `offset`, without trailing spaces and emphasis.
    fn get_prefix(&self, offset: usize) -> &str {
        let start = self.text.floor_char_boundary(offset.saturating_sub(MAX_CONTEXT_BYTES));
        self.text[start..offset].trim_end_matches(is_decoration)
    }

    fn find_preamble(&self) -> Option<Range<usize>> {
        let (colon_offset, separator) = self.text.match_indices([':', '：', '\n', '"']).next()?;
        let end = colon_offset + separator.len();
        let is_added = match separator {
            "\n" => self.separators.has_line_break,
            "\"" => self.separators.has_final_quote,
            _ => self.separators.has_colon,
        };
        let suffix = self.text[end..].trim_start();
        // "10:30" is a time, and Russian "Перевод: 500" is a bank transfer.
        let is_value = suffix.starts_with(char::is_numeric)
            && !self.pair.source.masked.starts_with(char::is_numeric);
        if !is_added || end > MAX_PREAMBLE_BYTES || suffix.is_empty() || is_value {
            return None;
        }
        let lead_in = self.text[..colon_offset].trim_matches(is_decoration);
        let has_phrase = |kind| self.iter_added(kind).any(|span| span.end <= end);
        let starts_with =
            |kind| self.iter_added(kind).any(|span| self.get_prefix(span.start).is_empty());
        let is_language_name = |name: &str| Language::from_name(name).is_some();
        let is_single_word = !lead_in.contains(' ') && lead_in.chars().count() <= 10;
        let names_language = || lead_in.split([' ', ',']).any(is_language_name);
        let source_names_language = || {
            self.pair
                .source
                .words
                .iter()
                .take(MAX_CONTEXT_BYTES)
                .any(|word| is_language_name(word.text))
        };
        let is_preamble = has_phrase(PhraseKind::Topic)
            || starts_with(PhraseKind::Opener)
                && (has_phrase(PhraseKind::Subject)
                    || self.text[end..].starts_with('\n')
                    || lead_in.contains('!')
                    || names_language())
            || is_single_word && starts_with(PhraseKind::Label)
            || is_language_name(
                lead_in
                    .trim_start_matches("In ")
                    .trim_start_matches("Auf ")
                    .trim_start_matches("En "),
            ) && !source_names_language();
        is_preamble.then_some(0..end)
    }

    /// Finds an exclamation such as "Sure!" before the translation of a source without one.
    fn find_interjection(&self) -> Option<Range<usize>> {
        let source = &self.pair.source;
        let mut first_gaps = source.words.array_windows().take(MAX_INTERJECTION_WORDS);
        if !self.separators.has_exclamation
            || source.words.len() <= MAX_INTERJECTION_WORDS
            || first_gaps.any(|[first, second]| !source.get_gap(first, second).trim().is_empty())
        {
            return None;
        }
        let opener = self.iter_added(PhraseKind::Opener).next()?;
        let suffix = self.text[opener.end..].trim_start().strip_prefix(['!', '！'])?;
        (self.get_prefix(opener.start).is_empty() && suffix.contains(char::is_alphabetic))
            .then_some(0..self.text.len() - suffix.len())
    }

    /// Returns the offset of the added bracket or line break that precedes `offset`.
    fn find_aside_start(&self, offset: usize) -> Option<usize> {
        let start = self.text.floor_char_boundary(offset.saturating_sub(MAX_CONTEXT_BYTES));
        let (index, separator) = self.text[start..offset]
            .rmatch_indices(['(', '（', '[', ')', '）', ']', '\n'])
            .next()?;
        let is_added = match separator {
            "\n" => self.separators.has_line_break,
            _ => self.separators.has_bracket && separator.starts_with(OPENING_BRACKETS),
        };
        is_added.then_some(start + index + usize::from(separator == "\n"))
    }

    /// Finds a phrase of `kind` that labels a remark: "(Note: …)", "Or: …", or "or" on its own line.
    fn find_labeled_remark(&self, kind: PhraseKind) -> Option<Range<usize>> {
        let phrases = self.mt_phrases.iter().filter(|phrase| phrase.kind == kind);
        let is_in_source = self.source_kinds.contains(&kind);
        let start = phrases.map(|phrase| &phrase.span).find_map(|span| {
            let prefix = self.get_prefix(span.start);
            let suffix = self.text[span.end..].trim_start_matches(is_decoration);
            let is_label = self.separators.has_colon && suffix.starts_with(COLONS);
            let is_aside = prefix.ends_with(OPENING_BRACKETS) && self.separators.has_bracket
                || prefix.ends_with('\n') && self.separators.has_line_break;
            if is_aside && (is_label || suffix.starts_with('\n')) {
                return self.find_aside_start(span.start).or(Some(span.start));
            }
            let starts_sentence = prefix.ends_with(['.', '!', '?', '。'])
                && (kind == PhraseKind::Alternative
                    || self.separators.has_line_break
                    || self.has_added(PhraseKind::Topic)
                    || !self.source_kinds.contains(&PhraseKind::Concept));
            (is_label && starts_sentence && !is_in_source).then_some(span.start)
        })?;
        Some(start..self.text.len())
    }

    fn find_note(&self) -> Option<Range<usize>> {
        let find_topic_aside = || {
            let is_explained = self.source_kinds.contains(&PhraseKind::Concept);
            if is_explained {
                None
            } else {
                self.iter_added(PhraseKind::Topic)
                    .find_map(|span| self.find_aside_start(span.start))
            }
        };
        let find_english_remark = || {
            let is_foreign = !["en", ""].contains(&self.pair.mt.get_language_subtag());
            let span = self.iter_added(PhraseKind::English).next()?;
            if is_foreign { Some(span.start) } else { self.find_aside_start(span.start) }
        };
        self.find_labeled_remark(PhraseKind::Note)
            .or_else(|| Some(find_topic_aside().or_else(find_english_remark)?..self.text.len()))
    }

    fn find_refusal(&self) -> Option<Range<usize>> {
        let is_refusal = self.has_added(PhraseKind::Refusal)
            && (self.has_added(PhraseKind::Topic)
                || self.has_added(PhraseKind::Apology) && self.has_added(PhraseKind::Request));
        let is_explained = self.source_kinds.contains(&PhraseKind::Concept)
            && !self.has_added(PhraseKind::Apology);
        ((is_refusal || self.has_added(PhraseKind::Persona)) && !is_explained)
            .then_some(0..self.text.len())
    }
}

/// Returns the description and the MT span of the first commentary that has a known phrase.
fn find_phrase_commentary(pair: &ProsePair) -> Option<(&'static str, Range<usize>)> {
    let text = &*pair.mt.masked;
    let separators = AddedSeparators::new(pair);
    let AddedSeparators {
        has_colon,
        has_line_break,
        has_bracket,
        has_exclamation,
        has_final_quote,
    } = separators;
    if !(has_colon || has_line_break || has_bracket || has_exclamation || has_final_quote)
        && TRIGGER_PHRASES.find_phrases(text).next().is_none()
    {
        return None;
    }
    let mut source_kinds = Vec::new();
    for PhraseMatch { kind, .. } in ALL_PHRASES.find_phrases(&pair.source.masked) {
        if !source_kinds.contains(&kind) {
            source_kinds.push(kind);
        }
    }
    let mt_phrases = ALL_PHRASES.find_phrases(text).collect();
    let detector = CommentaryDetector { pair, text, separators, mt_phrases, source_kinds };
    [
        ("a refusal instead of a translation", detector.find_refusal()),
        (
            "a preamble that the source lacks",
            detector.find_preamble().or_else(|| detector.find_interjection()),
        ),
        ("a remark that the source lacks", detector.find_note()),
        ("an alternative translation", detector.find_labeled_remark(PhraseKind::Alternative)),
    ]
    .into_iter()
    .find_map(|(description, span)| Some((description, span?)))
}

pub(crate) fn check_commentary(pair: &ProsePair) -> Option<Finding> {
    let (description, span) =
        wrappers::find_wrapper(pair).or_else(|| find_phrase_commentary(pair))?;
    let message = format!("{} is {description}", pair.mt.quote_span(&span));
    Some(Finding::error(Flag::Artifacts, message).with_mt_span(span))
}
