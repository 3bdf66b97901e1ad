//! A correlation matrix, colored by value.

use maud::{Html, html};

/// A square matrix of correlations.
#[derive(Clone, Debug)]
pub struct HeatMap {
    /// The labels of both the rows and the columns.
    pub names: Vec<String>,
    /// The correlations in [-1, 1], by row.
    pub values: Vec<Vec<f64>>,
}

fn format_cell_style(value: f64) -> String {
    let color = if value < 0.0 { "213 94 0" } else { "0 114 178" };
    format!(
        "background: rgb({color} / {:.2}); color: {}",
        value.abs() * 0.9,
        if value.abs() > 0.65 { "#fff" } else { "inherit" }
    )
}

impl HeatMap {
    pub(crate) fn render_table(&self) -> Html {
        html! {
            table .heat-map {
                tr { td {} @for name in &self.names { th scope="col" { bdi { (name) } } } }
                @for (name, row) in self.names.iter().zip(&self.values) {
                    tr {
                        th scope="row" { bdi { (name) } }
                        @for &value in row {
                            @if value.is_finite() { td style=(format_cell_style(value)) { (format!("{value:.2}")) } } @else { td {} }
                        }
                    }
                }
            }
        }
    }
}
