//! Separates the user content in a table row from generated output fields.

use editcast_cat::{UserContent, UserContentKind};
use serde::Deserialize;

use crate::{FieldValue, Row};

/// Fields that identify the segment, that options fill in, or that readers derive from the file.
const CONTEXT_FIELDS: [&str; 21] = [
    "id",
    "source",
    "source_lang",
    "target_lang",
    "client",
    "job",
    "domain",
    "engine",
    "translator",
    "document",
    "file",
    "sheet",
    "origin",
    "match_rate",
    "hold",
    "is_reference",
    "tokenized",
    "syntax",
    "plural_form",
    "mt_occurrence",
    "label_names",
];
/// Fields that `editcast hter` computes from a post-edit.
const MEASURED_FIELDS: [&str; 10] = [
    "hter",
    "edits",
    "insertions",
    "deletions",
    "substitutions",
    "shifts",
    "post_edit_words",
    "mt_words",
    "word_tags",
    "gap_tags",
];

fn get_text<'a>(row: &'a Row, name: &str) -> &'a str {
    row.get(name).map_or("", FieldValue::as_str)
}

/// Whether `row` is a segment. Rows written by `report` and `corpus nearest` only quote one.
pub(super) fn is_segment(row: &Row) -> bool {
    let is_report_row = row.get("name").is_some()
        && row.get("section").is_some()
        && ["predicted_hter", "weighted_words"].iter().any(|name| row.get(name).is_some())
        && row.get("receipt").is_none();
    let has_translation = row.get("mt").or(row.get("post_edit")).is_some();
    has_translation && !is_report_row && row.get("query_number").is_none()
}

/// Whether `mt` still has exactly the `words` that were scored. It is then a copy of another file's
/// MT, as a text table is never scored in place.
fn is_unedited_output(row: &Row) -> bool {
    #[derive(Deserialize)]
    struct WordSpan {
        text: String,
        start: usize,
    }

    let Ok(words) = serde_json::from_str::<Vec<WordSpan>>(get_text(row, "words")) else {
        return false;
    };
    let mut characters = get_text(row, "mt").chars();
    let mut offset = 0;
    for word in words {
        let length = word.text.chars().count();
        let Some(gap) = word.start.checked_sub(offset) else { return false };
        if !characters.by_ref().take(gap).all(char::is_whitespace)
            || !characters.by_ref().take(length).eq(word.text.chars())
        {
            return false;
        }
        offset = word.start + length;
    }
    characters.all(char::is_whitespace)
}

/// Returns the id and source of `row`, which starts at `line`.
pub(super) fn get_segment(row: &Row, line: u64) -> UserContent<'_> {
    UserContent::from_segment(line, get_text(row, "id"), get_text(row, "source"))
}

/// Returns the names of the `line` and the `comment` that a reader copied from the row's `file`. A
/// `comment` that does not directly follow `line` is a column of the user's.
fn list_location_fields(row: &Row) -> &'static [&'static str] {
    let mut names = row.iter().map(|(name, _)| name).skip_while(|&name| name != "line");
    match (row.get("file"), names.nth(1)) {
        (None, _) => &[],
        (_, Some("comment")) => &["line", "comment"],
        _ => &["line"],
    }
}

/// Calls `visit` with each item of user content in `row` and its field name.
pub(super) fn visit_row(mut row: Row, line: u64, mut visit: impl FnMut(UserContent, &str)) {
    let is_automatic = is_unedited_output(&row);
    row.strip_estimate();
    let segment = get_segment(&row, line);
    visit(UserContent { is_automatic, ..segment }, "source");
    let has_post_edit = row.get("post_edit").is_some();
    let location_fields = list_location_fields(&row);
    for (name, value) in row.iter().filter(|(_, value)| !value.is_blank()) {
        let text = value.as_str();
        let content = match name {
            "mt" => UserContent {
                is_automatic,
                ..segment.with_value(UserContentKind::Translation, text)
            },
            "post_edit" => segment.with_value(UserContentKind::Translation, text),
            "confirmed" | "locked" if text == "false" => continue,
            "receipt" => continue,
            _ if location_fields.contains(&name) => continue,
            _ if CONTEXT_FIELDS.contains(&name) || name.split('.').next() == Some("features") => {
                continue;
            }
            _ if has_post_edit && MEASURED_FIELDS.contains(&name) => continue,
            _ => segment.with_value(UserContentKind::Cell, text),
        };
        visit(content, name);
    }
}
