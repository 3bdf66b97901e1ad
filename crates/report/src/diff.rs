//! The diff by words between an MT and its post-edit.

use editcast_text::{
    Span, Tokens,
    ter::{Alignment, EditOperation},
};

/// The role of a span in a diff.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Change {
    /// Words of both texts, or the space between words.
    Kept,
    /// Words of only the MT.
    Deleted,
    /// Words of only the post-edit.
    Inserted,
}

/// A non-empty span of a diff.
#[derive(Clone, Debug)]
pub struct DiffSpan {
    /// Its role.
    pub change: Change,
    /// Its text.
    pub text: String,
}

impl Change {
    /// The text before and after a span, as `wdiff` writes it.
    pub fn get_delimiters(self) -> [&'static str; 2] {
        match self {
            Self::Kept => ["", ""],
            Self::Deleted => ["[-", "-]"],
            Self::Inserted => ["{+", "+}"],
        }
    }
}

/// Consumes the tokens of a text from left to right.
struct TokenCursor<'a> {
    text: &'a str,
    tokens: &'a Tokens,
    next_index: usize,
}

/// Consecutive tokens of a text.
#[derive(Clone, Copy)]
struct TokenRun<'a> {
    /// The text between the previous token and this run.
    separator: &'a str,
    text: &'a str,
}

impl<'a> TokenCursor<'a> {
    fn new(text: &'a str, tokens: &'a Tokens) -> Self {
        Self { text, tokens, next_index: 0 }
    }

    /// Returns `None` if `token_count` is 0.
    fn take_tokens(&mut self, token_count: usize) -> Option<TokenRun<'a>> {
        let (previous_spans, spans) =
            self.tokens.spans()[..self.next_index + token_count].split_at(self.next_index);
        self.next_index += token_count;
        let start = spans.first()?.start;
        let end = spans.last()?.end;
        let separator_start = previous_spans.last().map_or(start, |span| span.end);
        Some(TokenRun {
            separator: Span { start: separator_start, end: start }.slice_text(self.text),
            text: Span { start, end }.slice_text(self.text),
        })
    }
}

/// Turns each run of changed words in `alignment` into a deletion and an insertion. `tokens` are
/// those of `mt` and of `post_edit`.
pub fn build_diff(
    mt: &str,
    post_edit: &str,
    tokens: &[Tokens; 2],
    alignment: &Alignment,
) -> Vec<DiffSpan> {
    let [mt_tokens, post_edit_tokens] = tokens;
    let mut mt_cursor = TokenCursor::new(mt, mt_tokens);
    let mut post_edit_cursor = TokenCursor::new(post_edit, post_edit_tokens);
    let mut diff = Vec::new();
    let mut push_span = |change, text: Option<&str>| {
        diff.extend(
            text.filter(|text| !text.is_empty()).map(|text| DiffSpan { change, text: text.into() }),
        );
    };
    let is_unedited = |operation: &EditOperation| *operation == EditOperation::Keep;
    for operations in alignment.0.chunk_by(|a, b| is_unedited(a) == is_unedited(b)) {
        let count_operations_except = |excluded_operation: EditOperation| {
            operations.iter().filter(|&&operation| operation != excluded_operation).count()
        };
        let mt_run = mt_cursor.take_tokens(count_operations_except(EditOperation::Insert));
        let post_edit_run =
            post_edit_cursor.take_tokens(count_operations_except(EditOperation::Delete));
        push_span(Change::Kept, post_edit_run.or(mt_run).map(|run| run.separator));
        if is_unedited(&operations[0]) {
            push_span(Change::Kept, post_edit_run.map(|run| run.text));
        } else {
            push_span(Change::Deleted, mt_run.map(|run| run.text));
            push_span(Change::Inserted, post_edit_run.map(|run| run.text));
        }
    }
    diff
}
