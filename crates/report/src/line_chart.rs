//! Curves with confidence bands.

use maud::{Html, html};

use crate::axis::Axis;

/// The colorblind-safe Okabe-Ito palette, with a gray.
const COLORS: [&str; 8] =
    ["#0072b2", "#777777", "#e69f00", "#009e73", "#d55e00", "#cc79a7", "#56b4e9", "#222222"];
const PLOT_LEFT: f64 = 62.0;
const PLOT_RIGHT: f64 = 544.0;
const PLOT_TOP: f64 = 10.0;
const PLOT_BOTTOM: f64 = 290.0;

/// A point with the half-width of its confidence band.
#[derive(Clone, Copy, Debug)]
pub struct ChartPoint {
    /// The horizontal coordinate.
    pub x: f64,
    /// The vertical coordinate. The point is omitted if this is not finite.
    pub y: f64,
    /// The half-width of the confidence band; 0 for no band.
    pub margin: f64,
}

/// One curve.
#[derive(Clone, Debug)]
pub struct Series {
    /// The name in the legend.
    pub name: String,
    /// Selects the color and dash pattern, consistently across charts.
    pub style_index: usize,
    /// The points, from left to right.
    pub points: Vec<ChartPoint>,
}

/// Curves over one pair of axes.
#[derive(Clone, Debug)]
pub struct LineChart {
    /// The label of the horizontal axis.
    pub x_label: String,
    /// The label of the vertical axis.
    pub y_label: String,
    /// The curves.
    pub series: Vec<Series>,
}

impl Series {
    fn iter_finite_points(&self) -> impl DoubleEndedIterator<Item = &ChartPoint> {
        self.points.iter().filter(|point| point.y.is_finite() && point.margin.is_finite())
    }

    fn get_color(&self) -> &'static str {
        COLORS[self.style_index % COLORS.len()]
    }

    fn get_dash_pattern(&self) -> &'static str {
        ["none", "7 4", "2 3"][self.style_index / COLORS.len() % 3]
    }
}

impl LineChart {
    pub(crate) fn render_svg(&self, title: &str) -> Html {
        let iter_points = || self.series.iter().flat_map(Series::iter_finite_points);
        let x_axis = Axis::from_values(iter_points().map(|point| point.x), PLOT_LEFT, PLOT_RIGHT);
        let y_axis = Axis::from_values(
            iter_points().flat_map(|point| [point.y - point.margin, point.y + point.margin]),
            PLOT_BOTTOM,
            PLOT_TOP,
        );
        let format_path = |points: &mut dyn Iterator<Item = &ChartPoint>, margin_sign: f64| {
            String::from_iter(points.map(|point| {
                format!(
                    "{},{} ",
                    x_axis.to_pixel(point.x),
                    y_axis.to_pixel(point.y + margin_sign * point.margin)
                )
            }))
        };
        html! {
            svg viewBox="0 0 564 335" role="img" aria-label=(title) {
                @for (pixel, label) in y_axis.iter_ticks() {
                    line .grid x1=(PLOT_LEFT) x2=(PLOT_RIGHT) y1=(pixel) y2=(pixel) {}
                    text x=(PLOT_LEFT - 7.0) y=(pixel + 4.0) text-anchor="end" { (label) }
                }
                @for (pixel, label) in x_axis.iter_ticks() {
                    text x=(pixel) y=(PLOT_BOTTOM + 18.0) text-anchor="middle" { (label) }
                }
                text x=((PLOT_LEFT + PLOT_RIGHT) / 2.0) y="330" text-anchor="middle" { (self.x_label) }
                text transform="translate(12 150) rotate(-90)" text-anchor="middle" { (self.y_label) }
                @for series in &self.series {
                    polygon points={ (format_path(&mut series.iter_finite_points(), 1.0)) (format_path(&mut series.iter_finite_points().rev(), -1.0)) } fill=(series.get_color()) opacity="0.15" {}
                    polyline points=(format_path(&mut series.iter_finite_points(), 0.0)) fill="none" stroke=(series.get_color()) stroke-width="2" stroke-dasharray=(series.get_dash_pattern()) {}
                    @for point in series.iter_finite_points() {
                        circle cx=(x_axis.to_pixel(point.x)) cy=(y_axis.to_pixel(point.y)) r="2.5" fill=(series.get_color()) {
                            title { (series.name) ": " (format!("{:.4}", point.y)) }
                        }
                    }
                }
            }
            ul .legend {
                @for series in &self.series {
                    li {
                        svg width="24" height="8" { line x2="24" y1="4" y2="4" stroke=(series.get_color()) stroke-width="3" stroke-dasharray=(series.get_dash_pattern()) {} }
                        " " (series.name)
                    }
                }
            }
        }
    }
}
