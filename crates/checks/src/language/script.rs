//! Detects MT in a script that the target language does not use.

use editcast_record::{Finding, Flag, Language};
use icu_locale::{LanguageIdentifier, LocaleExpander};
use icu_properties::{PropertyNamesLong, props::Script};

use super::han;
use crate::prose::{ProsePair, Word, compute_words_span, is_unspaced};

/// Shorter Latin text in another script's language is usually a name or an abbreviation.
const MIN_LATIN_LETTERS: usize = 12;
/// Fewer letters may be symbols, such as Greek letters in a formula.
const MIN_NON_LATIN_LETTERS: usize = 4;
/// Languages that are commonly written in several scripts, and whose tags often omit the script.
const MULTI_SCRIPT_LANGUAGES: [&str; 13] =
    ["az", "bs", "kk", "ks", "ku", "mn", "mni", "pa", "sd", "sr", "tk", "tt", "uz"];

/// Returns the script that the tag states, or else CLDR's likely script.
pub(super) fn get_expected_script(language: &Language) -> Option<Script> {
    let identifier = LanguageIdentifier::try_from_str(language.as_str()).ok()?;
    if identifier.script.is_none() && MULTI_SCRIPT_LANGUAGES.contains(&identifier.language.as_str())
    {
        return None;
    }
    let script = identifier
        .script
        .or_else(|| LocaleExpander::new_common().get_likely_script(&identifier))?;
    match script.as_str() {
        "Latn" => Some(Script::Latin),
        "Hans" => Some(Script::SimplifiedHan),
        "Hant" => Some(Script::TraditionalHan),
        "Jpan" => Some(Script::Japanese),
        "Kore" => Some(Script::Hangul),
        _ => Some(Script::from(script)).filter(|&script| script != Script::Unknown),
    }
}

/// Whether letters of `script` belong to the writing system `expected_script`.
pub(super) fn is_script_expected(script: Script, expected_script: Script) -> bool {
    match expected_script {
        Script::SimplifiedHan | Script::TraditionalHan => script == Script::Han,
        Script::Japanese => matches!(script, Script::Han | Script::Hiragana | Script::Katakana),
        _ => script == expected_script,
    }
}

/// Whether `words`, whose script is `script`, are too long to be a symbol or an abbreviation.
fn has_enough_letters<'a>(words: impl Iterator<Item = &'a Word<'a>>, script: Script) -> bool {
    let min_letter_count = match script {
        Script::Latin => MIN_LATIN_LETTERS,
        Script::Han | Script::Hangul => MIN_NON_LATIN_LETTERS / 2,
        _ => MIN_NON_LATIN_LETTERS,
    };
    words.map(|word| word.text.chars().count()).sum::<usize>() >= min_letter_count
}

/// Finds words in a script that neither the target language nor the source uses. LLMs insert them.
fn find_inserted_words<'a>(pair: &'a ProsePair, expected_script: Script) -> Option<&'a [Word<'a>]> {
    let mut runs = pair.mt.words.chunk_by(|first, second| first.script == second.script);
    let run = runs.find(|run| {
        let script = run[0].script;
        // Korean may have Hanja, and every language Latin names.
        let is_allowed = is_script_expected(script, expected_script)
            || script == Script::Latin
            || script == Script::Han && expected_script == Script::Hangul;
        // A name may be followed by its original spelling.
        let is_gloss = || pair.mt.masked[..run[0].start].ends_with(['(', '（']);
        !is_allowed && !is_gloss() && has_enough_letters(run.iter(), script)
    })?;
    let is_in_source = |word: &Word| {
        word.script == run[0].script || is_unspaced(word.script) && is_unspaced(run[0].script)
    };
    (!pair.source.words.iter().any(is_in_source)).then_some(run)
}

fn create_script_finding(pair: &ProsePair, words: &[Word], script: Script) -> Option<Finding> {
    let span = compute_words_span(words);
    let message = format!(
        "{} is in the {} script, which {} does not use",
        pair.mt.quote_span(&span),
        PropertyNamesLong::<Script>::new().get(script)?,
        pair.mt.language?
    );
    Some(Finding::error(Flag::WrongLanguage, message).with_mt_span(span))
}

pub(super) fn check_script(pair: &ProsePair) -> Option<Finding> {
    let expected_script = get_expected_script(pair.mt.language?)?;
    let words = &pair.mt.words;
    let han_finding = match expected_script {
        Script::Japanese => han::check_japanese(pair),
        Script::SimplifiedHan | Script::TraditionalHan => han::check_chinese(pair, expected_script),
        _ => None,
    };
    if han_finding.is_some() {
        return han_finding;
    }
    // Names and terms copied from the source may be in any script.
    let is_translated = |word: &Word| {
        is_script_expected(word.script, expected_script)
            && (!word.is_copied || word.script != Script::Latin)
    };
    if words.iter().any(is_translated) {
        let inserted_words = find_inserted_words(pair, expected_script)?;
        return create_script_finding(pair, inserted_words, inserted_words[0].script);
    }
    let foreign_words = words.iter().filter(|word| !word.is_copied);
    let script = foreign_words.clone().max_by_key(|word| word.text.len())?.script;
    if !has_enough_letters(foreign_words, script) {
        return None;
    }
    create_script_finding(pair, words, script)
}
