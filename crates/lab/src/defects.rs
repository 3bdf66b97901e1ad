//! Injects ordinary translation defects into correct segments, to measure the recall of checks.
//!
//! The generators use none of the checks' parsers or word lists.

use std::ops::Range;

use editcast_record::Segment;
use editcast_text::{find_codes, is_tag};
use rand::{rngs::Xoshiro256PlusPlus, seq::IndexedRandom};

/// Returns the damaged segment, or `None` if the defect does not apply.
type DefectGenerator = fn(&mut DefectInjector) -> Option<Segment>;

/// Every kind of defect, by name.
pub const DEFECTS: [(&str, DefectGenerator); 21] = [
    ("placeholder removed", |injector| injector.edit_code(false, |_| String::new())),
    ("placeholder changed", |injector| injector.edit_code(false, change_placeholder)),
    ("tag removed", |injector| injector.edit_code(true, |_| String::new())),
    ("URL changed", |injector| {
        injector.append_texts(" https://example.org/help", " https://example.org/hilfe")
    }),
    ("number changed", |injector| injector.edit_number(|value| value + 12)),
    ("number times 1000", |injector| injector.edit_number(|value| value * 1000)),
    ("unit changed", |injector| injector.append_texts(" (5 mg)", " (5 g)")),
    ("empty", |injector| Some(injector.replace_mt(String::new()))),
    ("source copied", |injector| injector.copy_source()),
    ("last sentence untranslated", |injector| injector.copy_last_sentence()),
    ("truncated to a third", |injector| injector.truncate_mt()),
    ("close language or script variant", |injector| injector.relabel_language(&CLOSE_LANGUAGES)),
    ("other language", |injector| injector.relabel_language(&OTHER_LANGUAGES)),
    ("word doubled", |injector| injector.repeat_words(1, 2)),
    ("phrase repeated", |injector| injector.repeat_words(2, 4)),
    ("bracket removed", |injector| injector.remove_last(&[')', '）'])),
    ("final punctuation removed", |injector| injector.remove_final_punctuation()),
    ("LLM preamble", |injector| injector.add_affix(&PREAMBLES, true)),
    ("LLM note", |injector| injector.add_affix(&NOTES, false)),
    ("control token", |injector| {
        injector.add_affix(&["<|im_end|>", "</s>", "<|eot_id|>", " [/INST]"], false)
    }),
    ("mojibake", |injector| injector.garble_encoding()),
];

/// Each translation into the first language is presented as one into the second.
const CLOSE_LANGUAGES: [[&str; 2]; 6] =
    [["ru", "uk"], ["uk", "ru"], ["es", "pt"], ["pt", "es"], ["zh", "zh-TW"], ["ar", "fa"]];
const OTHER_LANGUAGES: [[&str; 2]; 6] =
    [["de", "fr"], ["fr", "de"], ["it", "pl"], ["pl", "ru"], ["ja", "ko"], ["tr", "nl"]];
const PREAMBLES: [&str; 4] = [
    "Here is the translation: ",
    "Sure! Here you go:\n",
    "Translation: ",
    "Voici la traduction :\n\n",
];
const NOTES: [&str; 3] = [
    "\n\nNote: this uses the formal register.",
    " (Note: the term is ambiguous.)",
    "\n\nLet me know if you need anything else.",
];
const MIN_TRUNCATED_WORDS: usize = 9;

/// Creates defective copies of one segment.
pub struct DefectInjector<'a> {
    segment: &'a Segment,
    mt: &'a str,
    rng: &'a mut Xoshiro256PlusPlus,
}

/// Changes the type of a printf placeholder, the index of a numbered one, or else the name.
fn change_placeholder(code: &str) -> String {
    match code.rfind(|character: char| character.is_alphanumeric() || character == '@') {
        Some(offset) if code[offset..].starts_with(|last: char| last.is_ascii_digit()) => {
            format!("{}9{}", &code[..offset], &code[offset + 1..])
        }
        Some(offset) if offset + 1 == code.len() => format!("{}f", &code[..offset]),
        Some(offset) => format!("{}x{}", &code[..offset], &code[offset..]),
        None => String::new(),
    }
}

impl<'a> DefectInjector<'a> {
    /// Creates an injector whose random choices come from `rng`.
    pub fn new(segment: &'a Segment, rng: &'a mut Xoshiro256PlusPlus) -> Self {
        Self { segment, mt: segment.mt.as_deref().unwrap_or(""), rng }
    }

    fn replace_mt(&self, mt: String) -> Segment {
        Segment { mt: Some(mt), ..self.segment.clone() }
    }

    fn replace_span(&self, span: &Range<usize>, replacement: &str) -> Segment {
        self.replace_mt([&self.mt[..span.start], replacement, &self.mt[span.end..]].concat())
    }

    /// Returns the spans of the MT's space-separated tokens, without final punctuation.
    fn list_tokens(&self, is_selected: impl Fn(&str) -> bool) -> Vec<Range<usize>> {
        let tokens = self.mt.split(' ').map(|token| token.trim_end_matches(['.', ',', '!', '?']));
        let tokens = tokens.filter(|token| !token.is_empty() && is_selected(token));
        tokens.filter_map(|token| self.mt.substr_range(token).map(Range::from)).collect()
    }

    fn edit_code(&mut self, selects_tag: bool, edit: fn(&str) -> String) -> Option<Segment> {
        let codes = Vec::from_iter(find_codes(self.mt).filter(|span| {
            let code = &self.mt[span.clone()];
            is_tag(code) == selects_tag
                && !code.starts_with('&')
                && self.segment.source.contains(code)
        }));
        let span = codes.choose(self.rng)?;
        Some(self.replace_span(span, &edit(&self.mt[span.clone()])))
    }

    fn edit_number(&mut self, edit: fn(u64) -> u64) -> Option<Segment> {
        let numbers = self.list_tokens(|token| token.parse::<u32>().is_ok_and(|value| value > 0));
        let span = numbers.choose(self.rng)?;
        Some(self.replace_span(span, &edit(self.mt[span.clone()].parse().ok()?).to_string()))
    }

    /// Too few rows have a URL or a unit, so these defects add one to both texts.
    fn append_texts(&self, source_suffix: &str, mt_suffix: &str) -> Option<Segment> {
        let source = format!("{}{source_suffix}", self.segment.source);
        let is_label = self.segment.source.ends_with(char::is_alphabetic)
            && self.mt.ends_with(char::is_alphabetic);
        is_label.then(|| Segment { source, ..self.replace_mt(format!("{}{mt_suffix}", self.mt)) })
    }

    fn copy_source(&self) -> Option<Segment> {
        (self.segment.source != self.mt).then(|| self.replace_mt(self.segment.source.clone()))
    }

    fn copy_last_sentence(&self) -> Option<Segment> {
        let (_, source_sentence) = self.segment.source.rsplit_once(". ")?;
        let (translated_part, _) = self.mt.rsplit_once(". ")?;
        Some(self.replace_mt(format!("{translated_part}. {source_sentence}")))
    }

    fn truncate_mt(&self) -> Option<Segment> {
        let words = Vec::from_iter(self.mt.split(' '));
        (words.len() >= MIN_TRUNCATED_WORDS)
            .then(|| self.replace_mt(words[..words.len() / 3].join(" ")))
    }

    fn relabel_language(&self, language_pairs: &[[&str; 2]]) -> Option<Segment> {
        let subtag = self.segment.context.target_lang.as_ref()?.get_primary_subtag();
        let [_, new_tag] = language_pairs.iter().find(|[tag, _]| *tag == subtag)?;
        let mut segment = self.segment.clone();
        segment.context.target_lang = new_tag.parse().ok();
        Some(segment)
    }

    fn repeat_words(&mut self, word_count: usize, repeat_count: usize) -> Option<Segment> {
        let words = self.list_tokens(|token| token.chars().all(char::is_alphabetic));
        let ngrams = words
            .windows(word_count)
            .filter(|ngram| ngram.windows(2).all(|pair| pair[0].end + 1 == pair[1].start));
        let ngram = *Vec::from_iter(ngrams).choose(self.rng)?;
        let span = ngram[0].start..ngram[word_count - 1].end;
        let repeated_text = vec![&self.mt[span.clone()]; repeat_count].join(" ");
        self.mt.contains(' ').then(|| self.replace_span(&span, &repeated_text))
    }

    fn remove_last(&self, characters: &[char]) -> Option<Segment> {
        let (offset, character) = self.mt.rmatch_indices(characters).next()?;
        Some(self.replace_span(&(offset..offset + character.len()), ""))
    }

    fn remove_final_punctuation(&self) -> Option<Segment> {
        let mt = self.mt.strip_suffix(['.', '。', '?', '？', ':', '：'])?;
        self.segment
            .source
            .ends_with(['.', '?', ':'])
            .then(|| self.replace_mt(mt.trim_end().into()))
    }

    fn add_affix(&mut self, affixes: &[&str], is_prefix: bool) -> Option<Segment> {
        let offset = if is_prefix { 0 } else { self.mt.len() };
        let affix = affixes.choose(self.rng)?;
        Some(self.replace_span(&(offset..offset), affix))
    }

    /// Decodes the MT's UTF-8 as Latin-1.
    fn garble_encoding(&self) -> Option<Segment> {
        (!self.mt.is_ascii()).then(|| self.replace_mt(self.mt.bytes().map(char::from).collect()))
    }
}
