//! GitHub Actions' workflow commands, which become annotations on a pull request.

use std::cmp::Reverse;

use editcast_engine::check::Diagnostic;

use super::{
    format_details, get_severity_name, grouping::merge_key_diagnostics, map_repository_paths,
};

/// The escapes of a command's message, as in `@actions/core`.
fn escape_data(text: &str) -> String {
    text.replace('%', "%25").replace('\r', "%0D").replace('\n', "%0A")
}

fn escape_property(text: &str) -> String {
    escape_data(text).replace(':', "%3A").replace(',', "%2C")
}

pub(super) fn format_diagnostics(diagnostics: &[&Diagnostic]) -> String {
    let paths = map_repository_paths(diagnostics);
    let mut diagnostics = merge_key_diagnostics(diagnostics);
    // GitHub shows only the first annotations of a step, so broken strings precede missing keys.
    diagnostics.sort_by_key(|diagnostic| {
        (Reverse(diagnostic.finding.severity), diagnostic.texts.is_none())
    });
    let mut output = String::new();
    for diagnostic in diagnostics {
        let file = &paths[diagnostic.path.as_path()];
        let line = diagnostic.line.unwrap_or(1);
        // The log shows only the message, so it repeats the position.
        let message = format!("{file}:{line}: {}", format_details(&diagnostic));
        output += &format!(
            "::{} file={},line={line},title=editcast {}::{}\n",
            get_severity_name(diagnostic.finding.severity),
            escape_property(file),
            diagnostic.finding.check.as_str(),
            escape_data(&message),
        );
    }
    output
}
