//! A forest plot: named values with their confidence intervals on one axis.

use maud::{Html, html};

use crate::axis::Axis;

const PLOT_LEFT: f64 = 150.0;
const PLOT_RIGHT: f64 = 544.0;
const ROW_HEIGHT: f64 = 22.0;
const MAX_NAME_CHARS: usize = 20;

/// Values with confidence intervals, and a reference line at 0.
#[derive(Clone, Debug)]
pub struct IntervalChart {
    /// The axis label.
    pub label: String,
    /// The name, value and interval half-width of each row, from top to bottom.
    pub rows: Vec<(String, f64, f64)>,
}

impl IntervalChart {
    pub(crate) fn render_svg(&self, title: &str) -> Html {
        let bounds =
            self.rows.iter().flat_map(|(_, value, margin)| [value - margin, value + margin]);
        let x_axis = Axis::from_values(bounds.chain([0.0]), PLOT_LEFT, PLOT_RIGHT);
        let bottom = ROW_HEIGHT * self.rows.len() as f64;
        html! {
            svg viewBox={ "0 0 564 " (bottom + 44.0) } role="img" aria-label=(title) {
                @for (pixel, label) in x_axis.iter_ticks() {
                    line .grid x1=(pixel) x2=(pixel) y2=(bottom) {}
                    text x=(pixel) y=(bottom + 16.0) text-anchor="middle" { (label) }
                }
                line x1=(x_axis.to_pixel(0.0)) x2=(x_axis.to_pixel(0.0)) y2=(bottom) stroke="#777777" {}
                text x=((PLOT_LEFT + PLOT_RIGHT) / 2.0) y=(bottom + 38.0) text-anchor="middle" { (self.label) }
                @for (row_index, (name, value, margin)) in self.rows.iter().enumerate() {
                    @let y = ROW_HEIGHT * (row_index as f64 + 0.5);
                    text x=(PLOT_LEFT - 10.0) y=(y + 4.0) text-anchor="end" { (format!("{name:.MAX_NAME_CHARS$}")) }
                    line x1=(x_axis.to_pixel(value - margin)) x2=(x_axis.to_pixel(value + margin)) y1=(y) y2=(y) stroke="#0072b2" stroke-width="2" {}
                    circle cx=(x_axis.to_pixel(*value)) cy=(y) r="4" fill="#0072b2" { title { (name) ": " (format!("{value:+.1}")) } }
                }
            }
        }
    }
}
