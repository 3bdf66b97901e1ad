//! Formats results as text tables, records and chart pages.

pub mod check;
pub mod diff;
pub mod estimate;
pub mod plots;
mod report;
mod table;
pub mod training;

use std::borrow::Cow;

use console::Style;
use editcast_engine::formats::{EncodedRow, OutputFormat, Row};

pub use self::{report::write_report_rows, table::format_table};

/// How results are presented.
#[derive(Clone, Copy)]
pub enum OutputStyle {
    /// Human-readable text.
    Table(TextStyler),
    /// A machine-readable format.
    Records(OutputFormat),
}

/// A result in one [`OutputStyle`]. Any thread can render one.
pub enum RenderedResult {
    Text(String),
    Record(EncodedRow),
}

/// Highlights text with ANSI styles if the output supports them, and with delimiters otherwise.
#[derive(Clone, Copy)]
pub struct TextStyler {
    pub has_colors: bool,
}

impl OutputStyle {
    pub fn is_table(self) -> bool {
        matches!(self, Self::Table(_))
    }
}

impl RenderedResult {
    pub fn from_row(row: &Row, format: OutputFormat) -> Self {
        Self::Record(format.encode_row(row))
    }
}

impl TextStyler {
    /// Applies `style` to `text`, or encloses it in `prefix` and `suffix` if there are no colors.
    fn highlight_text(self, text: &str, style: Style, prefix: &str, suffix: &str) -> String {
        let text = sanitize_text(text);
        if self.has_colors {
            style.force_styling(true).apply_to(text).to_string()
        } else {
            format!("{prefix}{text}{suffix}")
        }
    }

    fn format_bold(self, text: &str) -> String {
        self.highlight_text(text, Style::new().bold(), "", "")
    }

    fn format_dim(self, text: &str) -> String {
        self.highlight_text(text, Style::new().dim(), "", "")
    }
}

/// Replaces control characters with spaces, so that an input cannot inject terminal escape sequences.
pub fn sanitize_text(text: &str) -> Cow<'_, str> {
    if text.contains(char::is_control) {
        text.replace(char::is_control, " ").into()
    } else {
        text.into()
    }
}
