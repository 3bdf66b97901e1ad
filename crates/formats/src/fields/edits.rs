//! The TER fields of a row: HTER, edit counts, and word and gap tags.

use editcast_text::{
    Tokenizer, Tokens,
    ter::{self, Alignment, EditCounts},
};

use crate::{FieldError, FieldValue, Row};

/// The TER comparison of a row's MT with its post-edit.
pub struct EditMeasurement {
    /// The number of edits of each type.
    pub edits: EditCounts,
    /// The word alignment between the MT and the post-edit.
    pub alignment: Alignment,
    /// The tokens of the MT and of the post-edit, in that order.
    pub tokens: [Tokens; 2],
    is_tokenized: bool,
}

fn format_tags(edit_flags: impl Iterator<Item = bool>, word_count: usize) -> FieldValue {
    let mut line = String::with_capacity(4 * word_count + 4);
    for is_edited in edit_flags {
        line.push_str(if is_edited { "BAD " } else { "OK " });
    }
    line.pop();
    FieldValue::Text(line)
}

impl Row {
    /// Computes the TER edits and alignment between `mt` and `post_edit`.
    pub fn measure_edits(&self, tokenizer: Tokenizer) -> Result<EditMeasurement, FieldError> {
        let mt = self.get_required_text("mt")?;
        let post_edit = self.get_required_text("post_edit")?;
        let mt_tokens = tokenizer.tokenize(mt)?;
        let post_edit_tokens = tokenizer.tokenize(post_edit)?;
        let (edits, alignment) =
            ter::count_edits_and_align(mt_tokens.keys(), post_edit_tokens.keys());
        let alignment = alignment
            .with_case_changes(mt_tokens.iter_words(mt), post_edit_tokens.iter_words(post_edit));
        let tokens = [mt_tokens, post_edit_tokens];
        Ok(EditMeasurement { edits, alignment, tokens, is_tokenized: tokenizer.tokenized })
    }

    /// Sets `hter` and the edit counts.
    pub fn set_edits(&mut self, edits: &EditCounts) {
        self.set("hter", FieldValue::from_serializable(&edits.compute_hter()));
        for (name, count) in [
            ("edits", edits.count_total()),
            ("insertions", edits.insertions),
            ("deletions", edits.deletions),
            ("substitutions", edits.substitutions),
            ("shifts", edits.shifts),
            ("post_edit_words", edits.post_edit_word_count),
        ] {
            self.set(name, count.into());
        }
    }

    /// Sets `hter`, the edit counts and the tags from the result of [`Row::measure_edits`].
    pub fn set_edit_measurement(&mut self, measurement: &EditMeasurement) {
        let EditMeasurement { edits, alignment, tokens: [mt_tokens, _], is_tokenized } =
            measurement;
        self.set_edits(edits);
        if !is_tokenized && let Some(mt) = self.get("mt") {
            let words = Vec::from_iter(mt_tokens.iter_words(mt.as_str()));
            self.set("mt_words", FieldValue::from_serializable(&words));
        }
        self.set("word_tags", format_tags(alignment.iter_word_tags(), mt_tokens.len()));
        self.set("gap_tags", format_tags(alignment.iter_gap_tags(), mt_tokens.len()));
    }
}
