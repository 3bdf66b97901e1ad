//! Detects MT in another language of the same script.
//!
//! Profile lookups nominate a language. The much slower trigram detector runs only to confirm it.

use std::{collections::HashMap, sync::LazyLock};

use editcast_record::{Finding, Flag, Language};
use icu_properties::props::Script;
use whatlang::{Detector, Lang};

use super::profiles::{LanguageMask, PROFILES};
use crate::prose::{ProsePair, Word, compute_words_span, quote_excerpt};

/// More words do not improve detection.
const MAX_WORDS: usize = 60;
const MAX_QUOTED_WORDS: usize = 3;
const ENDING_WEIGHT: usize = 1;
const WORD_WEIGHT: usize = 2;
/// Unlike Latin text, Cyrillic and Arabic text does not keep the letters of loanwords.
const NON_LATIN_LETTER_WEIGHT: usize = 4;
const MIN_EVIDENCE: usize = 4;
/// This much evidence, from at least as many words, needs no confirmation by trigrams.
const MIN_CONCLUSIVE_EVIDENCE: usize = 5;
/// The minimum ratio of the evidence for another language to the evidence for the target.
const MIN_EVIDENCE_RATIO: usize = 3;
/// Without a profile, nothing counts as evidence for the target.
const MIN_EVIDENCE_WITHOUT_PROFILE: usize = 10;

static DETECTOR_LANGUAGES: LazyLock<HashMap<String, Lang>> = LazyLock::new(|| {
    let pair_with_tag = |&lang: &Lang| {
        Some((lang.code().parse::<Language>().ok()?.get_primary_subtag().into(), lang))
    };
    Lang::all().iter().filter_map(pair_with_tag).chain([("no".into(), Lang::Nob)]).collect()
});

/// The languages that one word may belong to.
struct WordEvidence<'a> {
    text: &'a str,
    languages: LanguageMask,
    weight: usize,
}

fn extract_evidence<'a>(word: &Word<'a>, target_bit: LanguageMask) -> Option<WordEvidence<'a>> {
    let create_evidence = |languages, weight| WordEvidence { text: word.text, languages, weight };
    // A single letter is usually an initial, a unit or an elided article.
    let is_single_letter = word.text.len() == 1;
    let word_languages = PROFILES.get_word_languages(word);
    if word_languages.is_some_and(|languages| languages & target_bit != 0) {
        let weight = if is_single_letter { 1 } else { WORD_WEIGHT };
        return word_languages.map(|languages| create_evidence(languages, weight));
    }
    let alphabet_languages = PROFILES.get_alphabet_languages(word);
    let has_foreign_letter =
        alphabet_languages.is_some_and(|languages| languages & target_bit == 0);
    let is_latin = word.script == Script::Latin;
    let weight =
        if has_foreign_letter && !is_latin { NON_LATIN_LETTER_WEIGHT } else { WORD_WEIGHT };
    if let Some(languages) = word_languages {
        return Some(create_evidence(languages, if is_single_letter { 1 } else { weight }));
    }
    // An infrequent capitalized word is probably a name.
    if word.has_uppercase() && (is_latin || word.start > 0) {
        return None;
    }
    if has_foreign_letter {
        return alphabet_languages.map(|languages| create_evidence(languages, weight));
    }
    let languages = [alphabet_languages, PROFILES.get_ending_languages(word)].into_iter().flatten();
    languages.reduce(|a, b| a & b).map(|languages| create_evidence(languages, ENDING_WEIGHT))
}

/// Sums the evidence that fits the language `included_bit` and not `excluded_bit`.
fn sum_evidence(
    evidence: &[WordEvidence],
    included_bit: LanguageMask,
    excluded_bit: LanguageMask,
) -> usize {
    let is_discriminating = |word: &&WordEvidence| {
        word.languages & included_bit != 0 && word.languages & excluded_bit == 0
    };
    evidence.iter().filter(is_discriminating).map(|word| word.weight).sum()
}

pub(super) fn check_identified_language(pair: &ProsePair) -> Option<Finding> {
    let target = pair.mt.language?;
    let target_bit = PROFILES.get_language_bit(target.get_primary_subtag());
    // Names and terms copied from the source are no evidence of the language.
    let words = pair.mt.words.iter().take(MAX_WORDS).filter(|word| !word.is_copied);
    let words = words
        .filter(|word| matches!(word.script, Script::Latin | Script::Cyrillic | Script::Arabic));
    let evidence =
        Vec::from_iter(words.clone().filter_map(|word| extract_evidence(word, target_bit)));
    let min_evidence = if target_bit == 0 { MIN_EVIDENCE_WITHOUT_PROFILE } else { MIN_EVIDENCE };
    if sum_evidence(&evidence, LanguageMask::MAX, target_bit) < min_evidence {
        return None;
    }
    let candidate_index =
        (0..PROFILES.tags.len()).max_by_key(|index| sum_evidence(&evidence, 1 << index, 0))?;
    let candidate_bit = 1 << candidate_index;
    let candidate_evidence = sum_evidence(&evidence, candidate_bit, target_bit);
    let word_count = words.clone().count();
    let target_evidence = sum_evidence(&evidence, target_bit, candidate_bit);
    let min_evidence = min_evidence
        .max(MIN_EVIDENCE_RATIO * target_evidence)
        .max(if target_bit == 0 { word_count } else { word_count / 4 });
    if candidate_evidence < min_evidence {
        return None;
    }
    let candidate = *DETECTOR_LANGUAGES.get(PROFILES.tags[candidate_index])?;
    let text = Vec::from_iter(words.map(|word| word.text)).join(" ");
    // Trigrams often confuse close languages in a short text.
    let is_conclusive = target_bit != 0
        && word_count >= MIN_CONCLUSIVE_EVIDENCE
        && candidate_evidence
            >= (MIN_CONCLUSIVE_EVIDENCE + MIN_EVIDENCE_RATIO * target_evidence).max(word_count / 2);
    let is_confirmed = match DETECTOR_LANGUAGES.get(target.get_primary_subtag()) {
        _ if is_conclusive => true,
        Some(target_lang) if whatlang::detect_script(&text)?.langs().contains(target_lang) => {
            let detection =
                Detector::with_allowlist(vec![candidate, *target_lang]).detect(&text)?;
            detection.lang() == candidate && (target_bit != 0 || detection.is_reliable())
        }
        // The target may be a close relative of any candidate but English.
        _ => candidate == Lang::Eng,
    };
    if !is_confirmed {
        return None;
    }
    let foreign_words = evidence
        .iter()
        .filter(|word| word.languages & (candidate_bit | target_bit) == candidate_bit)
        .take(MAX_QUOTED_WORDS);
    let examples = Vec::from_iter(foreign_words.map(|word| quote_excerpt(word.text))).join(", ");
    let message =
        format!("the translation looks like {}, not {target}: {examples}", candidate.eng_name());
    Some(
        Finding::error(Flag::WrongLanguage, message)
            .with_mt_span(compute_words_span(&pair.mt.words)),
    )
}
