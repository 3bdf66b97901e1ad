//! Normalizes terms and texts for comparison.

use icu_normalizer::DecomposingNormalizerBorrowed;

/// Removes case, accents and vowel points, since inflection can add an umlaut. Replaces the letters
/// that occur only at the end of a word with their medial forms.
pub(super) fn fold_text(text: &str) -> String {
    if text.is_ascii() {
        return text.to_ascii_lowercase();
    }
    let decomposed_text = DecomposingNormalizerBorrowed::new_nfkd().normalize(text);
    let mut folded_text = String::with_capacity(text.len());
    for character in decomposed_text.chars().flat_map(char::to_lowercase) {
        match character {
            '\u{ad}' | '\u{300}'..='\u{36f}' | '\u{5b0}'..='\u{5bd}' | '\u{64b}'..='\u{655}' => {}
            'ß' => folded_text.push_str("ss"),
            'ı' => folded_text.push('i'),
            '’' => folded_text.push('\''),
            '‐' => folded_text.push('-'),
            'ς' | 'ך' | 'ם' | 'ן' | 'ף' | 'ץ' => {
                folded_text.extend(char::from_u32(u32::from(character) + 1))
            }
            _ => folded_text.push(character),
        }
    }
    folded_text
}

/// Folds a source word, except a two-letter acronym (`IT` is not `it`), and maps `-ies` to `-y`.
pub(super) fn normalize_word(word: &str) -> String {
    let is_acronym = word.len() == 2 && word.bytes().all(|byte| byte.is_ascii_uppercase());
    let normalized_word = if is_acronym { word.into() } else { fold_text(word) };
    match normalized_word.strip_suffix("ies") {
        Some(base) if base.len() > 2 => format!("{base}y"),
        _ => normalized_word,
    }
}
