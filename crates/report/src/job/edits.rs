//! The editing that was done on a segment: HTER, character edit distance and a diff by words.

use std::collections::HashMap;

use editcast_text::{
    TextError, Tokenizer, normalize_nfc,
    ter::{self, EditCounts},
};

use crate::{DiffSpan, build_diff};

/// The difference between a target before and after editing.
#[derive(Clone, Debug)]
pub struct SegmentEdits {
    pub(super) word_edits: EditCounts,
    /// The Levenshtein distance in code points, in which letter case counts.
    pub(super) character_edit_count: usize,
    /// The length of the longer text, in code points.
    pub(super) character_count: usize,
    pub(super) diff: Vec<DiffSpan>,
    pub(super) delivered: String,
}

impl SegmentEdits {
    /// Compares `original` with `delivered`. Fails if either is over the tokenizer's limit.
    pub fn measure(original: &str, delivered: &str, is_tokenized: bool) -> Result<Self, TextError> {
        let tokenizer = Tokenizer { tokenized: is_tokenized, case_sensitive: false };
        let tokens = [tokenizer.tokenize(original)?, tokenizer.tokenize(delivered)?];
        let [original_tokens, delivered_tokens] = &tokens;
        let (word_edits, alignment) =
            ter::count_edits_and_align(original_tokens.keys(), delivered_tokens.keys());
        let alignment = alignment.with_case_changes(
            original_tokens.iter_words(original),
            delivered_tokens.iter_words(delivered),
        );
        let [original_characters, delivered_characters] =
            [original, delivered].map(|text| Vec::from_iter(normalize_nfc(text.trim()).chars()));
        Ok(Self {
            word_edits,
            character_edit_count: compute_levenshtein(&original_characters, &delivered_characters),
            character_count: original_characters.len().max(delivered_characters.len()),
            diff: build_diff(original, delivered, &tokens, &alignment),
            delivered: delivered.into(),
        })
    }

    /// Whether the texts differ in more than surrounding whitespace and Unicode normalization.
    pub fn is_edited(&self) -> bool {
        self.character_edit_count > 0
    }

    /// Formats the diff as `wdiff` does: `[-deleted-]{+inserted+}`.
    pub(super) fn format_diff(&self) -> String {
        String::from_iter(self.diff.iter().flat_map(|DiffSpan { change, text }| {
            let [prefix, suffix] = change.get_delimiters();
            [prefix, text, suffix]
        }))
    }
}

/// Myers's bit-parallel algorithm, on 64 characters of `pattern` at a time. The textbook table
/// would take minutes on the longest segments.
fn compute_levenshtein(pattern: &[char], text: &[char]) -> usize {
    // The horizontal differences along the bottom row of the previous block.
    let mut deltas = vec![1i8; text.len()];
    let mut masks = HashMap::new();
    for block in pattern.chunks(u64::BITS as usize) {
        masks.clear();
        for (index, character) in block.iter().enumerate() {
            *masks.entry(character).or_insert(0u64) |= 1 << index;
        }
        let last_bit = 1 << (block.len() - 1);
        let mut vertical_plus = u64::MAX;
        let mut vertical_minus = 0;
        for (character, delta) in text.iter().zip(&mut deltas) {
            let carry_plus = u64::from(*delta > 0);
            let carry_minus = u64::from(*delta < 0);
            let matches = masks.get(character).unwrap_or(&0) | carry_minus;
            let sum = (matches & vertical_plus).wrapping_add(vertical_plus);
            let diagonal_zero = (sum ^ vertical_plus) | matches | vertical_minus;
            let plus = vertical_minus | !(diagonal_zero | vertical_plus);
            let minus = diagonal_zero & vertical_plus;
            *delta = i8::from(plus & last_bit != 0) - i8::from(minus & last_bit != 0);
            let plus = plus << 1 | carry_plus;
            vertical_plus = minus << 1 | carry_minus | !(diagonal_zero | plus);
            vertical_minus = plus & diagonal_zero;
        }
    }
    pattern.len().saturating_add_signed(deltas.into_iter().map(isize::from).sum())
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, test_runner::RngSeed};

    use super::*;
    use crate::Change;

    #[test]
    fn diff_marks_runs_of_changed_words() {
        for (original, delivered, expected) in [
            ("Open the old lid.", "Open a new lid.", "Open [-the old-]{+a new+} lid."),
            ("Open the old lid.", "open the lid.", "[-Open-]{+open+} the [-old-] lid."),
            ("Open it", "Open it now", "Open it {+now+}"),
            ("", "Open", "{+Open+}"),
        ] {
            let edits = SegmentEdits::measure(original, delivered, false).unwrap();
            assert_eq!(edits.format_diff(), expected);
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn distance_matches_strsim(left in "[abä]{0,200}", right in "[abä]{0,200}") {
            let edits = SegmentEdits::measure(&left, &right, false).unwrap();
            prop_assert_eq!(edits.character_edit_count, strsim::levenshtein(&left, &right));
        }

        #[test]
        fn diff_restores_both_texts(original in "[abÄ漢 .]{0,30}", delivered in "[abÄ漢 .]{0,30}") {
            let diff = SegmentEdits::measure(&original, &delivered, false).unwrap().diff;
            let join_without = |change| {
                String::from_iter(diff.iter().filter(|span| span.change != change).map(|span| &*span.text))
            };
            prop_assert_eq!(join_without(Change::Deleted).replace(' ', ""), delivered.replace(' ', ""));
            prop_assert_eq!(join_without(Change::Inserted).replace(' ', ""), original.replace(' ', ""));
        }
    }
}
