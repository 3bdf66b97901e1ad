//! The result of training, as records.

use editcast_formats::Row;
use editcast_learn::metrics::RegressionMetrics;
use editcast_training::TrainingReport;
use serde_json::{Map, Value, json};

/// What [`crate::train_model`] has written.
pub struct TrainingResult {
    /// One report for each language pair and label, without `mt_logprobs` and with them.
    pub reports: Vec<TrainingReport>,
    /// The number of the user's sentences that the model file holds.
    pub sentence_count: usize,
    /// The size of the model file.
    pub file_size_bytes: usize,
}

/// Each metric's out-of-fold value and, if `report` has test rows, its test value as `test_NAME`.
fn format_metric_fields(
    report: &TrainingReport,
    metrics: &[(&str, [f64; 2])],
) -> Map<String, Value> {
    let [_, test_row_count] = report.row_counts;
    let mut fields = Map::new();
    for (name, [out_of_fold_value, _]) in metrics {
        fields.insert((*name).into(), json!(out_of_fold_value));
    }
    if test_row_count > 0 {
        for (name, [_, test_value]) in metrics {
            fields.insert(format!("test_{name}"), json!(test_value));
        }
    }
    fields
}

/// The fields `pearson`, `mae` and `rmse` of an out-of-fold and test `accuracy` in `report`.
pub fn format_accuracy_fields(
    report: &TrainingReport,
    accuracy: &[RegressionMetrics; 2],
) -> Map<String, Value> {
    let accuracy = accuracy.each_ref();
    let metrics = [
        ("pearson", accuracy.map(|metrics| metrics.pearson)),
        ("mae", accuracy.map(|metrics| metrics.mae)),
        ("rmse", accuracy.map(|metrics| metrics.rmse)),
    ];
    format_metric_fields(report, &metrics)
}

fn append_report_rows(report: &TrainingReport, rows: &mut Vec<Row>) {
    let mut append_row = |kind: Value, name: &str, fields: Map<String, Value>| {
        let mut object = json!({
            "langs": report.langs,
            "label": report.label,
            "with_logprobs": report.with_logprobs,
            "kind": kind,
            "name": name,
        });
        for (name, value) in fields {
            object[name] = value;
        }
        rows.push(Row::from_json(&object));
    };
    let format_pearson = |values| format_metric_fields(report, &[("pearson", values)]);
    for (rank, entry) in report.leaderboard.iter().enumerate() {
        let mut fields = format_accuracy_fields(report, &entry.accuracy);
        fields.insert("chosen".into(), json!(rank == report.selected_index));
        append_row(json!(entry.kind), &entry.name, fields);
    }
    append_row(
        json!("baseline"),
        "mean",
        format_accuracy_fields(report, &report.baseline_accuracy),
    );
    append_row(json!("words"), "tagger", format_metric_fields(report, &[("mcc", report.word_mcc)]));
    append_row(json!("families"), "all", format_pearson(report.ridge_pearson));
    for (family, [alone_pearson, ablated_pearson]) in &report.family_ablations {
        append_row(json!("family-alone"), &family.to_string(), format_pearson(*alone_pearson));
        append_row(json!("without-family"), &family.to_string(), format_pearson(*ablated_pearson));
    }
    for (name, _, weight, pearson) in &report.top_features {
        let fields = [("pearson".into(), json!(pearson)), ("weight".into(), json!(weight))];
        append_row(json!("feature"), name, Map::from_iter(fields));
    }
}

impl TrainingResult {
    pub(super) fn has_test_rows(&self) -> bool {
        self.reports.iter().any(|report| report.row_counts[TrainingReport::TEST_INDEX] > 0)
    }

    /// A warning for each label that the model predicts no better than the baseline.
    pub fn list_warnings(&self) -> Vec<String> {
        let format_warning = |report: &TrainingReport| {
            format!(
                "the model predicts {} no better than the mean of the labels would, as far as so many rows can show. Do not rely on it; it needs more rows, or labels that the text explains",
                report.format_title()
            )
        };
        let reports = self.reports.iter();
        reports.filter(|report| !report.is_better_than_baseline()).map(format_warning).collect()
    }

    /// Every metric of the reports, as output records.
    pub fn to_rows(&self) -> Vec<Row> {
        let mut rows = Vec::new();
        for report in &self.reports {
            append_report_rows(report, &mut rows);
        }
        rows
    }
}
