//! HTML reports and SVG charts.
//!
//! A [`ChartPage`] is one HTML file without external resources or scripts. All text is escaped.

mod axis;
mod diff;
mod heat_map;
mod interval_chart;
pub mod job;
mod line_chart;
mod page;

pub use diff::{Change, DiffSpan, build_diff};
pub use heat_map::HeatMap;
pub use interval_chart::IntervalChart;
pub use line_chart::{ChartPoint, LineChart, Series};
pub use page::{Chart, ChartPage, ChartSection, STYLESHEET};
