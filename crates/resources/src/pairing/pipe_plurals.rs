//! Vue I18n's plural forms, which `|` separates within one text.

use std::collections::HashSet;

const COUNT_PLACEHOLDERS: [&str; 3] = ["{count}", "{n}", "{0}"];
/// The number of initial characters that the inflections of a word share.
const STEM_LENGTH: usize = 3;

/// What a translation without `|` has in place of the source's forms.
pub(super) enum UnseparatedForms {
    /// One text for all numbers, which is valid.
    Single,
    /// Several forms, which the application shows all at once.
    Merged,
}

/// Returns `None` unless `source` has plural forms and `target` has no separator.
pub(super) fn find_unseparated_forms(source: &str, target: &str) -> Option<UnseparatedForms> {
    if !source.contains('|') || target.contains('|') || !has_plural_forms(source) {
        return None;
    }
    let find_maximum = |measure: fn(&str) -> usize| source.split('|').map(measure).max();
    let count_placeholders = |text: &str| text.matches('{').count();
    let count_characters = |text: &str| text.trim().chars().count();
    let mut words = split_words(target);
    let repeats_last_word = words.next_back().is_some_and(|last| words.any(|word| word == last));
    let is_merged = target.contains('｜')
        || count_placeholders(target) > find_maximum(count_placeholders)?
        || repeats_last_word && 2 * count_characters(target) > 3 * find_maximum(count_characters)?;
    Some(if is_merged { UnseparatedForms::Merged } else { UnseparatedForms::Single })
}

/// Whether the last part of `source` has a count, and shares a word with the previous part. A page
/// title such as `Inbox | {count} unread` does not.
fn has_plural_forms(source: &str) -> bool {
    let mut parts = source.rsplit('|');
    let (Some(plural), Some(singular)) = (parts.next(), parts.next()) else { return false };
    COUNT_PLACEHOLDERS.iter().any(|placeholder| plural.contains(placeholder))
        && !source.contains("{{")
        && !collect_stems(plural).is_disjoint(&collect_stems(singular))
}

fn split_words(text: &str) -> impl DoubleEndedIterator<Item = &str> {
    let words = text.split_whitespace();
    words.map(|word| word.trim_matches(['.', ',', ';', '!', '?'])).filter(|word| !word.is_empty())
}

fn collect_stems(text: &str) -> HashSet<String> {
    split_words(text).map(|word| word.to_lowercase().chars().take(STEM_LENGTH).collect()).collect()
}
