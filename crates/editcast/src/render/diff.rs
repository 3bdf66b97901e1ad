//! Formats the edits between an MT and its post-edit as a one-line diff.

use console::Style;
use editcast_engine::formats::EditMeasurement;
use editcast_report::{Change, DiffSpan, build_diff};
use editcast_text::ter::EditCounts;

use super::{TextStyler, sanitize_text};

const TABLE_HEADER: &str = "     #   HTER  Added  Removed  Replaced  Moved  Changes";

/// Formats one row of the `hter` table. The first row is preceded by the header.
pub fn format_table_row(
    styler: TextStyler,
    row_number: u64,
    edits: &EditCounts,
    diff: &str,
) -> String {
    let header =
        if row_number == 1 { styler.format_bold(TABLE_HEADER) + "\n" } else { String::new() };
    let EditCounts { insertions, deletions, substitutions, shifts, .. } = edits;
    let hter = edits.compute_hter();
    format!(
        "{header}{row_number:>6}  {hter:.3}  {insertions:>5}  {deletions:>7}  {substitutions:>8}  {shifts:>5}  {diff}\n"
    )
}

/// Formats `post_edit` with its inserted words highlighted, and the deleted words of `mt` before them.
pub fn format_diff(
    styler: TextStyler,
    mt: &str,
    post_edit: &str,
    measurement: &EditMeasurement,
) -> String {
    let format_span = |DiffSpan { change, text }| {
        let [prefix, suffix] = change.get_delimiters();
        match change {
            Change::Kept => sanitize_text(&text).into_owned(),
            Change::Deleted => {
                styler.highlight_text(&text, Style::new().red().strikethrough(), prefix, suffix)
            }
            Change::Inserted => styler.highlight_text(&text, Style::new().green(), prefix, suffix),
        }
    };
    build_diff(mt, post_edit, &measurement.tokens, &measurement.alignment)
        .into_iter()
        .map(format_span)
        .collect()
}
