//! Compiler-style diagnostics.
//!
//! A snippet shows the decoded string and not the file's line, since the spans refer to the former.

use std::ops::Range;

use annotate_snippets::{Annotation, AnnotationKind, Group, Level, Origin, Renderer, Snippet};
use editcast_engine::{
    check::{Diagnostic, DiagnosticTexts},
    record::{Finding, Severity},
};

use super::grouping::merge_key_diagnostics;

/// The characters of a long text that are shown on each side of a span, and inside it.
const MAX_CONTEXT_CHARACTERS: usize = 60;

/// Escapes control characters and bidirectional overrides, so that `text` is one line and cannot
/// inject terminal escape sequences or CI commands. The result is also valid in XML.
pub(super) fn escape_controls(text: &str) -> String {
    let mut escaped = String::with_capacity(text.len());
    for character in text.chars() {
        let is_special = matches!(
            character,
            '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{fffe}' | '\u{ffff}'
        );
        if is_special || character.is_control() {
            escaped.extend(character.escape_default());
        } else {
            escaped.push(character);
        }
    }
    // GitHub's runner accepts this older form of a command anywhere in a line.
    escaped.replace("##[", "#\\#[")
}

fn keep_start(text: &str, character_count: usize) -> String {
    match text.char_indices().nth(character_count) {
        Some((end, _)) => escape_controls(&text[..end]) + "…",
        None => escape_controls(text),
    }
}

fn keep_end(text: &str, character_count: usize) -> String {
    match text.char_indices().nth_back(character_count) {
        Some((start, _)) => format!("…{}", escape_controls(&text[start..])),
        None => escape_controls(text),
    }
}

/// Appends `text` to `snippet`, and returns the range there of `span`.
fn append_text(
    snippet: &mut String,
    text: &str,
    span: Option<Range<usize>>,
) -> Option<Range<usize>> {
    let Some(span) = span.filter(|span| text.get(span.clone()).is_some()) else {
        *snippet += &keep_start(text, 3 * MAX_CONTEXT_CHARACTERS);
        return None;
    };
    *snippet += &keep_end(&text[..span.start], MAX_CONTEXT_CHARACTERS);
    let start = snippet.len();
    *snippet += &keep_start(&text[span.clone()], MAX_CONTEXT_CHARACTERS);
    let end = snippet.len();
    *snippet += &keep_start(&text[span.end..], MAX_CONTEXT_CHARACTERS);
    Some(start..end)
}

fn create_snippet<'a>(texts: &DiagnosticTexts, finding: &Finding) -> Snippet<'a, Annotation<'a>> {
    let mut snippet = String::from("source:      ");
    let source_span = append_text(&mut snippet, &texts.source, finding.source_span.clone());
    snippet += "\ntranslation: ";
    let mt_span = append_text(&mut snippet, &texts.translation, finding.mt_span.clone());
    Snippet::source(snippet)
        .line_numbering(false)
        .fold(false)
        .annotations(source_span.map(|span| AnnotationKind::Context.span(span)))
        .annotations(mt_span.map(|span| AnnotationKind::Primary.span(span)))
}

fn format_diagnostic(diagnostic: &Diagnostic, renderer: &Renderer) -> String {
    let Diagnostic { path, line, id, language, finding, texts } = diagnostic;
    let level = match finding.severity {
        Severity::Warning => Level::WARNING,
        Severity::Error => Level::ERROR,
    };
    let mut location = path.display().to_string();
    location.extend(line.map(|line| format!(":{line}")));
    let labels = id.iter().cloned().chain(language.iter().map(ToString::to_string));
    if id.is_some() || language.is_some() {
        location += &format!(" ({})", Vec::from_iter(labels).join(", "));
    }
    let title = level.clone().primary_title(escape_controls(&finding.message));
    let heading =
        title.id(finding.check.as_str()).element(Origin::path(escape_controls(&location)));
    let mut output = renderer.render(&[heading]) + "\n";
    if let Some(texts) = texts {
        // In the heading's report, the snippet would be introduced as a second file.
        let body = Group::with_level(level).element(create_snippet(texts, finding));
        output += &(renderer.render(&[body]) + "\n");
    }
    output + "\n"
}

/// Formats the warnings and then the errors, so that a terminal shows the errors last.
pub(super) fn format_diagnostics(diagnostics: &[&Diagnostic], has_colors: bool) -> String {
    let renderer = if has_colors { Renderer::styled() } else { Renderer::plain() };
    // `append_text` has shortened the lines.
    let renderer = renderer.term_width(usize::from(u16::MAX));
    let mut diagnostics = merge_key_diagnostics(diagnostics);
    diagnostics.sort_by_key(|diagnostic| diagnostic.finding.severity);
    diagnostics.iter().map(|diagnostic| format_diagnostic(diagnostic, &renderer)).collect()
}
