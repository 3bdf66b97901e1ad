//! Checks that the MT uses the translations that a glossary prescribes.

mod folding;
mod inflection;
mod languages;

use std::{
    collections::{HashMap, HashSet},
    ops::Range,
};

use editcast_record::{Context, Finding, Flag, Language, Segment};
use editcast_text::{TextError, Tokenizer};

pub use self::languages::GlossaryLanguages;
use self::{
    folding::{fold_text, normalize_word},
    inflection::{contains_term, iter_base_forms, stem_word},
    languages::is_language_compatible,
};
use crate::prose::{CODE_MASK, ProsePair, quote_excerpt};

/// A term with its language; `None` matches any language.
type GlossaryTerm = (Option<Language>, String);

/// A word of a source term or text.
#[derive(Clone, Debug)]
struct SourceWord {
    normalized_text: String,
    stem: Option<String>,
    span: Range<usize>,
}

/// A source term, prepared for lookup.
#[derive(Clone, Debug)]
struct IndexedTerm {
    language: Option<Language>,
    words: Vec<SourceWord>,
    /// An index into [`Glossary::concepts`].
    concept_index: usize,
}

/// Source terms with their allowed translations.
#[derive(Clone, Debug, Default)]
pub struct Glossary {
    /// The allowed translations of each concept.
    concepts: Vec<Vec<GlossaryTerm>>,
    file_languages: Vec<GlossaryLanguages>,
    terms: Vec<IndexedTerm>,
    /// Indices into `terms`, by the normalized text and by the stem of the first word.
    term_indices: HashMap<String, Vec<usize>>,
}

/// The longest terms that start at one word of a source.
struct TermMatch<'a> {
    word_count: usize,
    translations: Vec<&'a str>,
}

/// A source term in a text.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TermOccurrence<'a> {
    /// The byte range in the text.
    pub span: Range<usize>,
    /// The allowed translations, sorted.
    pub translations: Vec<&'a str>,
}

impl SourceWord {
    fn is_form_of(&self, term_word: &Self) -> bool {
        self.stem.is_some() && self.stem == term_word.stem
            || iter_base_forms(&self.normalized_text).any(|base| base == term_word.normalized_text)
    }
}

fn split_words(text: &str, language: Option<&Language>) -> Result<Vec<SourceWord>, TextError> {
    let subtag = language.map_or("", Language::get_primary_subtag);
    let tokens = Tokenizer::default().tokenize(text)?;
    let words = tokens.spans().iter().map(|span| SourceWord {
        normalized_text: normalize_word(span.slice_text(text)),
        stem: stem_word(span.slice_text(text), subtag),
        span: span.start as usize..span.end as usize,
    });
    Ok(words.collect())
}

impl Glossary {
    /// Adds the `[source_terms, target_terms]` pairs of the file `name`, and returns its languages.
    /// If a source contains one of a concept's source terms, the MT must contain one of its target
    /// terms.
    pub fn add_concepts(
        &mut self,
        name: &str,
        concepts: &[[Vec<GlossaryTerm>; 2]],
    ) -> Result<&GlossaryLanguages, TextError> {
        for [sources, targets] in concepts {
            for (language, term) in sources {
                self.add_source_term(language, term)?;
            }
            self.concepts.push(targets.clone());
        }
        Ok(self.file_languages.push_mut(GlossaryLanguages::new(name, concepts)))
    }

    /// Adds a source term of the next concept.
    fn add_source_term(
        &mut self,
        language: &Option<Language>,
        term: &str,
    ) -> Result<(), TextError> {
        let words = split_words(term, language.as_ref())?;
        let Some(first_word) = words.first() else { return Ok(()) };
        for key in first_word.stem.iter().chain([&first_word.normalized_text]) {
            self.term_indices.entry(key.clone()).or_default().push(self.terms.len());
        }
        self.terms.push(IndexedTerm {
            language: language.clone(),
            words,
            concept_index: self.concepts.len(),
        });
        Ok(())
    }

    /// The languages of each file that was added.
    pub fn file_languages(&self) -> &[GlossaryLanguages] {
        &self.file_languages
    }

    /// Whether a file has terms in both the source and the target language of `context`.
    pub fn supports_languages(&self, context: &Context) -> bool {
        self.file_languages.iter().any(|languages| languages.supports_context(context))
    }

    /// Returns the translations of `term` into `target_language`. Those for its exact variant, such
    /// as `pt-BR`, exclude those for other variants.
    fn list_translations(
        &self,
        term: &IndexedTerm,
        target_language: &Option<Language>,
    ) -> Vec<&str> {
        let candidates = self.concepts[term.concept_index].iter().filter(|(language, _)| {
            is_language_compatible(language, target_language)
                && (language.is_none() || *language != term.language)
        });
        let has_exact_variant = candidates.clone().any(|(language, _)| language == target_language);
        let translations =
            candidates.filter(|(language, _)| !has_exact_variant || language == target_language);
        translations.map(|(_, translation)| translation.as_str()).collect()
    }

    fn match_terms(&self, words: &[SourceWord], context: &Context) -> TermMatch<'_> {
        let mut longest_match = TermMatch { word_count: 1, translations: Vec::new() };
        let keys = iter_base_forms(&words[0].normalized_text).chain(words[0].stem.as_deref());
        for &term_index in keys.filter_map(|key| self.term_indices.get(key)).flatten() {
            let term = &self.terms[term_index];
            let is_match = (longest_match.word_count..=words.len()).contains(&term.words.len())
                && is_language_compatible(&term.language, &context.source_lang)
                && words
                    .iter()
                    .zip(&term.words)
                    .all(|(word, term_word)| word.is_form_of(term_word));
            let translations = if is_match {
                self.list_translations(term, &context.target_lang)
            } else {
                continue;
            };
            if term.words.len() == longest_match.word_count {
                longest_match.translations.extend(translations);
            } else if !translations.is_empty() {
                longest_match = TermMatch { word_count: term.words.len(), translations };
            }
        }
        longest_match.translations.sort_unstable();
        longest_match.translations.dedup();
        longest_match
    }

    fn find_occurrences(
        &self,
        mut words: &[SourceWord],
        context: &Context,
    ) -> Vec<TermOccurrence<'_>> {
        let mut occurrences = Vec::new();
        while !words.is_empty() {
            let TermMatch { word_count, translations } = self.match_terms(words, context);
            if !translations.is_empty() {
                let span = words[0].span.start..words[word_count - 1].span.end;
                occurrences.push(TermOccurrence { span, translations });
            }
            words = &words[word_count..];
        }
        occurrences
    }

    /// Returns the terms in the source of `segment`. Among overlapping terms, the longest is used.
    pub fn find_terms(&self, segment: &Segment) -> Result<Vec<TermOccurrence<'_>>, TextError> {
        let words = split_words(&segment.source, segment.context.source_lang.as_ref())?;
        Ok(self.find_occurrences(&words, &segment.context))
    }

    fn check_prose(&self, pair: &ProsePair, context: &Context, findings: &mut Vec<Finding>) {
        let words =
            match split_words(&pair.source.masked.replace(CODE_MASK, " "), pair.source.language) {
                Ok(words) => words,
                Err(error) => {
                    return findings.push(Finding::error(
                        Flag::Terminology,
                        format!("terms cannot be checked: {error}"),
                    ));
                }
            };
        let folded_mt = fold_text(&pair.mt.masked);
        let mut checked_translations = HashSet::new();
        for TermOccurrence { span, translations } in self.find_occurrences(&words, context) {
            let is_used = |translation: &&str| {
                contains_term(&folded_mt, translation, pair.mt.get_language_subtag())
            };
            if checked_translations.insert(translations.clone())
                && !translations.iter().any(is_used)
            {
                let expected =
                    Vec::from_iter(translations.into_iter().map(quote_excerpt)).join(" or ");
                let message = format!(
                    "the term {} is not translated as {expected}",
                    pair.source.quote_span(&span)
                );
                findings.push(Finding::error(Flag::Terminology, message).with_source_span(span));
            }
        }
    }

    /// Returns a finding for each source term of which the MT contains no translation. Among
    /// overlapping terms, the longest is used.
    pub fn check_segment(&self, segment: &Segment) -> Vec<Finding> {
        let mut findings = Vec::new();
        if segment.mt.is_some() {
            crate::visit_prose(
                &crate::ParsedSegment::new(segment),
                &mut findings,
                |pair, findings| self.check_prose(pair, &segment.context, findings),
            );
        }
        findings
    }
}
