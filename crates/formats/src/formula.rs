//! Escaping against formula injection in CSV and TSV output.
//!
//! The writer prefixes an apostrophe to a cell that a spreadsheet would evaluate, and the reader
//! removes it.

fn has_formula_prefix(text: &str) -> bool {
    text.trim_start_matches('\'').starts_with(['=', '+', '-', '@', '\t', '\r'])
}

/// Whether `text` must be written with a leading apostrophe.
pub(crate) fn needs_escaping(text: &str) -> bool {
    has_formula_prefix(text) && !text.parse().is_ok_and(f64::is_finite)
}

/// Removes the leading apostrophe from `cell` if the writer added it.
pub(crate) fn unescape_cell(mut cell: String) -> String {
    if cell.strip_prefix('\'').is_some_and(needs_escaping) {
        cell.remove(0);
    }
    cell
}
