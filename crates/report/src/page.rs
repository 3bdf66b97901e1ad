//! A self-contained page of charts.

use maud::{DOCTYPE, Html, html};

use crate::{HeatMap, IntervalChart, LineChart};

/// A chart of any type.
#[derive(Clone, Debug)]
pub enum Chart {
    /// A line chart.
    Lines(LineChart),
    /// A correlation matrix.
    HeatMap(HeatMap),
    /// Values with their intervals.
    Intervals(IntervalChart),
}

/// A heading, a paragraph on how to read the charts, and the charts with their captions.
#[derive(Clone, Debug)]
pub struct ChartSection {
    /// The heading.
    pub title: String,
    /// The paragraph.
    pub text: String,
    /// The captions and charts. A section without charts is omitted.
    pub charts: Vec<(String, Chart)>,
}

/// An HTML page of charts.
#[derive(Clone, Debug)]
pub struct ChartPage {
    /// The title.
    pub title: String,
    /// What was measured, and how.
    pub text: String,
    /// The sections.
    pub sections: Vec<ChartSection>,
}

impl Chart {
    /// Renders the chart as a `figure` with `caption`.
    pub fn render_figure(&self, caption: &str) -> Html {
        html! {
            figure {
                figcaption { bdi { (caption) } }
                @match self {
                    Chart::Lines(chart) => (chart.render_svg(caption)),
                    Chart::Intervals(chart) => (chart.render_svg(caption)),
                    Chart::HeatMap(chart) => (chart.render_table()),
                }
            }
        }
    }
}

/// The style sheet of every page.
pub const STYLESHEET: &str = include_str!("page.css");

pub(crate) fn render_document(title: &str, body: Html) -> String {
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                title { (title) }
                style { (Html::from_already_escaped_const(STYLESHEET)) }
            }
            body { h1 { (title) } (body) }
        }
    };
    page.into_string()
}

impl ChartPage {
    /// Renders the paragraph and sections, for embedding in another page.
    pub fn render_body(&self) -> Html {
        html! {
            p { (self.text) }
            @for section in self.sections.iter().filter(|section| !section.charts.is_empty()) {
                h2 { (section.title) }
                p { (section.text) }
                div .charts { @for (caption, chart) in &section.charts { (chart.render_figure(caption)) } }
            }
        }
    }

    /// Renders the complete HTML document.
    pub fn render(&self) -> String {
        render_document(&self.title, self.render_body())
    }
}
