//! Renders the priced part of the page: the facts, the tables and an invoice's diffs.

use maud::{Html, html};

use super::{
    JobReport,
    page::{
        format_background, format_count, format_number, render_text_cell,
        render_with_isolated_codes,
    },
    tables::{Cell, Table},
};
use crate::{Change, DiffSpan};

fn format_precise_percent(fraction: Option<f64>, decimal_count: usize) -> String {
    fraction.map_or(String::new(), |fraction| format!("{:.decimal_count$}%", 100.0 * fraction))
}

fn render_cell(cell: &Cell) -> Html {
    html! {
        @match cell {
            Cell::Text { text, color } => td .text style=[color.map(format_background)] { bdi { (text) } },
            Cell::Number { value, decimal_count } => td { (format_number(*value, *decimal_count)) },
            Cell::Percent { fraction, decimal_count } => td { (format_precise_percent(*fraction, *decimal_count)) },
        }
    }
}

fn render_table(table: &Table, heading: Html) -> Html {
    html! {
        section {
            (heading)
            div .scroll-container { table .list .statement {
                thead { tr {
                    @for (heading, cell) in table.headings.iter().zip(&table.rows[0]) {
                        th .text[matches!(cell, Cell::Text { .. })] scope="col" { (heading) }
                    }
                } }
                tbody { @for cells in &table.rows { tr { @for cell in cells { (render_cell(cell)) } } } }
            } }
        }
    }
}

impl JobReport {
    pub(super) fn render_statement(&self) -> Html {
        let languages = self.create_language_tables();
        let render_titled_table =
            |table: &Table| render_table(table, html! { h2 { (table.title) } });
        html! {
            dl .facts { @for (name, value) in self.list_facts() { dt { (name) } dd { bdi { (value) } } } }
            p .note {
                "Counts are of the source, without punctuation and tags. Weighted is the count times the pay"
                @if self.format.decimal_count.is_some() { ", and cost is weighted times the rate" } ". "
                "Editing (HTER) is the share of a translation's words that change. "
                @if self.format.is_invoice {
                    "MT is in the band of its measured editing. The quoted figures are those of the same segments before editing."
                } @else {
                    "The counts of the MT bands are expected values: each segment is divided among the bands by their predicted probabilities."
                    @if let Some(hours) = self.totals.total.open.hours {
                        " Editing the MT is predicted to take " (format_number(hours, 1)) " hours, without breaks."
                    }
                }
            }
            @if let Some(table) = &self.create_overview_table() { (render_titled_table(table)) }
            @for tables in &languages { (render_titled_table(&tables.language)) }
            @for table in &self.create_summary_tables() { (render_titled_table(table)) }
            @for table in languages.iter().flat_map(|tables| &tables.files) {
                (render_table(table, html! { h3 { bdi { (table.title) } } }))
            }
        }
    }

    pub(super) fn render_diffs(&self) -> Html {
        let edited_segments =
            Vec::from_iter(self.segments.iter().filter(|segment| segment.is_edited));
        html! {
            h2 .page-start { "Edited segments" }
            p {
                "Segments edited: " (format_count(edited_segments.len() as u64)) " of " (format_count(self.segments.len() as u64)) ". "
                "Character distance is the number of characters inserted, deleted or replaced, relative to the longer text."
            }
            @for segments in edited_segments.chunk_by(|a, b| a.file == b.file) {
                h3 { bdi { (segments[0].file) } }
                div .scroll-container { table .list .diffs {
                    thead { tr {
                        th .text { "Segment" }
                        @if !self.options.should_hide_text { th .text { "Source" } th .text { "Changes" } }
                        th { "HTER" } th { "Character distance" }
                    } }
                    @for segment in segments {
                        tr {
                            td .text {
                                bdi { (segment.id) } br; small { (segment.label) }
                                @if let Some(translator) = &segment.translator { br; small { bdi { (translator) } } }
                            }
                            @if let Some(source) = &segment.source {
                                (render_text_cell(segment.source_lang.as_ref(), render_with_isolated_codes(source)))
                                (render_text_cell(segment.target_lang.as_ref(), html! {
                                    @for DiffSpan { change, text } in &segment.diff {
                                        @let content = render_with_isolated_codes(text);
                                        @match change { Change::Kept => (content), Change::Deleted => del { (content) }, Change::Inserted => ins { (content) } }
                                    }
                                }))
                            }
                            td { (format_precise_percent(segment.hter, 1)) }
                            td { (format_precise_percent(segment.character_distance, 1)) }
                        }
                    }
                } }
            }
        }
    }
}
