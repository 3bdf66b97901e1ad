//! Formats training reports: the leaderboard and the most important features.

use editcast_engine::{TrainingReport, format_accuracy_fields, formats::Row};
use editcast_learn::metrics::RegressionMetrics;
use serde_json::{Map, Value, json};

use super::{TextStyler, format_table};

/// The leaderboard shows this many top entries, and then the best entry of each remaining kind.
const TOP_ENTRY_COUNT: usize = 10;

fn create_leaderboard_rows(report: &TrainingReport) -> Vec<Row> {
    let create_row = |name: String, accuracy: &[RegressionMetrics; 2]| {
        let mut fields = Map::from_iter([("out of fold".into(), Value::String(name))]);
        fields.extend(format_accuracy_fields(report, accuracy));
        Row::from_json(&Value::Object(fields))
    };
    let mut rows = Vec::new();
    for (rank, entry) in report.leaderboard.iter().enumerate() {
        let is_best_of_kind =
            report.leaderboard[..rank].iter().all(|better_entry| better_entry.kind != entry.kind);
        if rank < TOP_ENTRY_COUNT || is_best_of_kind {
            let marker = if rank == report.selected_index { "*" } else { " " };
            rows.push(create_row(format!("{marker} {}", entry.name), &entry.accuracy));
        }
    }
    rows.push(create_row("  the mean label".into(), &report.baseline_accuracy));
    rows
}

fn format_word_mcc(report: &TrainingReport) -> String {
    let [out_of_fold_mcc, test_mcc] = report.word_mcc;
    if out_of_fold_mcc.is_nan() {
        String::new()
    } else if test_mcc.is_nan() {
        format!(" Word MCC: {out_of_fold_mcc:.3}.")
    } else {
        format!(" Word MCC: {out_of_fold_mcc:.3}, and {test_mcc:.3} on the test rows.")
    }
}

fn format_report(report: &TrainingReport, styler: TextStyler) -> String {
    let feature_rows = report.top_features.iter().map(|(name, topic, weight, pearson)| {
        Row::from_json(
            &json!({"feature": name, "weight": weight, "pearson": pearson, "about": topic}),
        )
    });
    let training_row_count = report.row_counts[TrainingReport::OUT_OF_FOLD_INDEX];
    format!(
        "{}\n\n{}* marks the selected model.{}\n\n{}",
        styler.format_bold(&format!("{}: {training_row_count} rows", report.format_title())),
        format_table(&create_leaderboard_rows(report), styler),
        format_word_mcc(report),
        format_table(&Vec::from_iter(feature_rows), styler),
    )
}

/// Formats `reports` as text, separated by blank lines.
pub fn format_reports(reports: &[TrainingReport], styler: TextStyler) -> String {
    Vec::from_iter(reports.iter().map(|report| format_report(report, styler))).join("\n")
}
