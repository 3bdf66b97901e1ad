//! Renders an estimate as fields of its record, or as lines of a table.

use std::fmt;

use console::Style;
use editcast_engine::{
    RowOutcome,
    formats::Row,
    record::{Decision, Estimate, HTER, IntervalPrediction, Segment},
};

use super::{OutputStyle, RenderedResult, TextStyler, sanitize_text};

/// Explains the columns of a table of HTER predictions.
pub const TABLE_LEGEND: &str = "Editing: the predicted fraction of edited words (HTER). \
    Likely range: the 80% prediction interval. No edit: the probability that no edit is needed. \
    Quality: the expected human rating, from 0 to 100. Marked words are likely to be edited.";

/// The fixed-width columns to the left of the text.
#[derive(Default)]
struct LeadingColumns<'a> {
    id: &'a str,
    prediction: &'a str,
    interval: &'a str,
    no_edit_probability: &'a str,
    quality: &'a str,
}

impl fmt::Display for LeadingColumns<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let Self { id, prediction, interval, no_edit_probability, quality } = self;
        write!(
            formatter,
            "{id:>6}  {prediction:>8}  {interval:>13}  {no_edit_probability:>7}  {quality:>7}  "
        )
    }
}

/// Adds the estimate or the `error` of `outcome` to `row`. `low` and `high` are those of `label`.
pub fn set_outcome_fields(row: &mut Row, outcome: RowOutcome, label: &str) {
    match outcome {
        RowOutcome::Scored { estimate, .. } => row.set_estimate(estimate, label),
        RowOutcome::Unscored { cause } => row.set_error(cause),
    }
}

/// Renders `row` with its `outcome`. A table shows the prediction of `label`.
pub fn render_outcome(
    style: OutputStyle,
    row_number: u64,
    mut row: Row,
    outcome: RowOutcome,
    label: &str,
) -> RenderedResult {
    match (style, outcome) {
        (OutputStyle::Records(format), _) => {
            set_outcome_fields(&mut row, outcome, label);
            RenderedResult::from_row(&row, format)
        }
        (OutputStyle::Table(styler), RowOutcome::Scored { segment, estimate }) => {
            RenderedResult::Text(format_estimate(styler, row_number, segment, estimate, label))
        }
        (OutputStyle::Table(styler), RowOutcome::Unscored { cause }) => {
            let id = row.get("id").map_or(row_number.to_string(), |id| id.as_str().into());
            let columns = LeadingColumns { id: &sanitize_text(&id), ..LeadingColumns::default() };
            let message = styler.format_bold(&format!("Not scored: {cause}"));
            RenderedResult::Text(format!("{columns}{message}\n"))
        }
    }
}

/// Renders the header if `style` is a table and `outcome` is that of its first row.
pub fn render_header(
    style: OutputStyle,
    row_number: u64,
    outcome: RowOutcome,
    label: &str,
) -> Option<RenderedResult> {
    let OutputStyle::Table(styler) = style else { return None };
    if row_number > 1 {
        return None;
    }
    let label = match outcome {
        RowOutcome::Scored { estimate, .. } => {
            estimate.get_prediction_or_first(label).map_or(label, |(name, _)| name)
        }
        RowOutcome::Unscored { .. } => label,
    };
    let columns = LeadingColumns {
        id: "#",
        prediction: if label == HTER { "Editing" } else { label },
        interval: "Likely range",
        no_edit_probability: "No edit",
        quality: "Quality",
    };
    let header = styler.format_bold(&format!("{columns}Translation, over its source"));
    Some(RenderedResult::Text(header + "\n"))
}

fn format_percent(fraction: f64) -> String {
    format!("{:.0}%", 100.0 * fraction)
}

fn format_estimate(
    styler: TextStyler,
    row_number: u64,
    segment: &Segment,
    estimate: &Estimate,
    label: &str,
) -> String {
    let Some((label, IntervalPrediction { value, low, high })) =
        estimate.get_prediction_or_first(label)
    else {
        return String::new();
    };
    let prediction = if label == HTER { format_percent(value) } else { format!("{value:.2}") };
    let interval = if label == HTER {
        format!("{:.0}–{}", 100.0 * low, format_percent(high))
    } else {
        format!("{low:.1} to {high:.1}")
    };
    let id = segment.id.clone().unwrap_or(row_number.to_string());
    let mut text = LeadingColumns {
        id: &sanitize_text(&id),
        prediction: &prediction,
        interval: &interval,
        no_edit_probability: &estimate.p_clean.map_or(String::new(), format_percent),
        quality: &estimate.quality.map_or(String::new(), |quality| format!("{quality:.0}")),
    }
    .to_string();

    let mut detail_lines = Vec::new();
    if let Some(mt) = &segment.mt {
        text += &highlight_bad_spans(styler, mt, estimate);
        detail_lines.push(styler.format_dim(&segment.source));
    }
    if let Some(decision) = estimate.get_decision()
        && decision != Decision::PostEdit
    {
        detail_lines.push(styler.format_bold(&format!("Decision: {decision}")));
    }
    if estimate.is_audit() {
        detail_lines.push(styler.format_bold("Selected for an audit"));
    }
    if !estimate.flags.is_empty() {
        let flag_names = Vec::from_iter(estimate.flags.iter().map(|flag| flag.as_str()));
        detail_lines.push(styler.format_bold(&format!("Flagged: {}", flag_names.join(", "))));
    }
    for finding in &estimate.findings {
        let message = sanitize_text(&finding.message);
        detail_lines.push(format!("{}: {message}", finding.severity.as_str()));
    }
    if let Some(explanation) = &estimate.explanation {
        detail_lines.push(styler.format_dim(&format!("Why: {explanation}")));
    }
    for line in detail_lines {
        text += &format!("\n{}{line}", LeadingColumns::default());
    }
    text + "\n"
}

/// Formats `mt` with each span of words tagged BAD highlighted.
fn highlight_bad_spans(styler: TextStyler, mt: &str, estimate: &Estimate) -> String {
    let format_span = |(text, is_bad): (&str, bool)| {
        if is_bad {
            styler.highlight_text(text, Style::new().yellow().underlined(), "[", "]")
        } else {
            sanitize_text(text).into()
        }
    };
    estimate.split_bad_spans(mt).into_iter().map(format_span).collect()
}
