//! Renders a job report as a self-contained HTML page.

use maud::{Html, html};

use super::{JobReport, MtSpan, SegmentSummary, build_risk_chart};
use crate::page::render_document;

pub(super) fn format_percent(fraction: impl Into<Option<f64>>) -> String {
    fraction.into().map_or(String::new(), |fraction| format!("{:.0}%", 100.0 * fraction))
}

/// Formats `value` with narrow spaces as thousands separators, which are unambiguous in every
/// locale.
pub(super) fn format_number(value: impl Into<Option<f64>>, decimal_count: usize) -> String {
    let mut text = value.into().map_or(String::new(), |value| format!("{value:.decimal_count$}"));
    let integer_length = text.find('.').unwrap_or(text.len());
    for offset in (1..integer_length).rev() {
        if (integer_length - offset).is_multiple_of(3) {
            text.insert(offset, '\u{202f}');
        }
    }
    text
}

pub(super) fn format_count(value: u64) -> String {
    format_number(value as f64, 0)
}

pub(super) fn format_background(color: u32) -> String {
    format!("background:#{color:06x}")
}

/// Renders text of either direction. `language` selects the Chinese or Japanese glyph variants.
pub(super) fn render_text_cell(language: Option<&String>, content: Html) -> Html {
    html! { td .text .segment { div dir="auto" lang=[language] { (content) } } }
}

impl JobReport {
    /// Renders the HTML document.
    pub fn render(&self) -> String {
        let body = html! {
            (self.render_statement())
            (self.render_errors())
            @if self.format.is_invoice { (self.engine_section.render(0)) (self.render_diffs()) }
            @else if self.totals.total.open.segment_count > 0 && self.options.max_worst_segments > 0 { div .page-start { (self.render_predictions()) } }
        };
        render_document(self.get_title(), body)
    }

    fn render_predictions(&self) -> Html {
        html! {
            (self.engine_section.render(self.options.max_worst_segments))
            h2 { "What skipping would save and risk" }
            p {
                @match self.options.approval_limits {
                    Some([tolerance, risk]) => {
                        "A segment is approved only if an audit of this job shows, at 90% confidence, that at most " (format_percent(risk))
                        " of the approved segments need more than " (format_percent(tolerance)) " editing. The certified curve gives that for other risks, from the audits so far."
                    }
                    None => "No tolerance was set, so nothing is approved, and the curve is only a prediction.",
                }
            }
            div .charts { (build_risk_chart(&self.risks).render_figure("Words approved against risk")) }
            @if !self.flags.is_empty() {
                h2 { "Failed checks" }
                div .totals { @for (flag, segment_count) in &self.flags { div { b { (format_count(*segment_count)) } (flag.as_str().replace('_', " ")) } } }
            }
            (self.render_segments("Segments to audit", &self.audits))
            (self.render_segments("The worst segments", &self.worst))
        }
    }

    fn render_errors(&self) -> Html {
        html! {
            @if !self.errors.is_empty() {
                h2 { "Not scored" }
                p { "These need a person. Such a segment is priced as untranslated; an unreadable file is in none of the figures." }
                div .scroll-container { table .list {
                    tr { th .text { "File" } th .text { "Segment" } th .text { "Error" } }
                    @for failure in &self.errors {
                        tr {
                            td .text { bdi { (failure.file) } }
                            td .text { bdi { (failure.id.as_deref().unwrap_or("all")) } }
                            td .text { (failure.error) }
                        }
                    }
                } }
            }
        }
    }

    fn render_segments(&self, title: &str, segments: &[SegmentSummary]) -> Html {
        html! {
            @if !segments.is_empty() {
                h2 { (title) }
                div .scroll-container { table .list {
                    thead { tr {
                        th .text { "Segment" } th { "Editing" }
                        @if !self.options.should_hide_text { th .text { "Source" } th .text { "MT, with doubtful words marked" } }
                        th .text { "Fails" }
                    } }
                    @for segment in segments {
                        tr {
                            td .text { bdi { (segment.id) } @if self.totals.files.len() > 1 { br; small { bdi { (segment.file) } } } }
                            td style=(format_background(segment.color)) { (format_percent(segment.predicted_hter)) }
                            @if let Some(source) = &segment.source {
                                (render_text_cell(segment.source_lang.as_ref(), render_with_isolated_codes(source)))
                                (render_text_cell(segment.target_lang.as_ref(), html! { @for MtSpan { text, is_bad } in &segment.mt { @if *is_bad { mark { (render_with_isolated_codes(text)) } } @else { (render_with_isolated_codes(text)) } } }))
                            }
                            td .text {
                                (Vec::from_iter(segment.flags.iter().map(|flag| flag.as_str())).join(", ").replace('_', " "))
                                @for finding in &segment.findings { div { small { (finding.severity.as_str()) ": " (finding.message) } } }
                            }
                        }
                    }
                } }
            }
        }
    }
}

/// Renders `text` with each inline code in a `bdi`, so that its Latin letters do not affect the
/// text direction.
pub(super) fn render_with_isolated_codes(text: &str) -> Html {
    let codes = Vec::from_iter(editcast_text::find_codes(text));
    let get_previous_code_end =
        |index: usize| index.checked_sub(1).map_or(0, |previous_index| codes[previous_index].end);
    html! {
        @for (index, code) in codes.iter().enumerate() { (text[get_previous_code_end(index)..code.start]) bdi dir="ltr" { small { (text[code.clone()]) } } }
        (text[get_previous_code_end(codes.len())..])
    }
}
