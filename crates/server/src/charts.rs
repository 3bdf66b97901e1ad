//! The charts of the page's Learning view.

use editcast_engine::{
    ApprovalCriteria, GroupComparison, GroupMean, MetricsWindow, PrequentialMetrics,
    SharedEstimator, record::ContextField,
};
use editcast_report::{
    Chart, ChartPage, ChartPoint, ChartSection, IntervalChart, LineChart, Series,
    job::{RISK_LEVELS, RiskPoint, build_risk_chart},
};

const MAX_CHART_ROWS: usize = 15;
/// The context fields whose groups are compared, with the captions of their charts.
const COMPARED_FIELDS: [(ContextField, &str); 4] = [
    (ContextField::Engine, "Engines"),
    (ContextField::Translator, "Translators"),
    (ContextField::Domain, "Domains"),
    (ContextField::Langs, "Language pairs"),
];

fn create_line_chart<const N: usize>(
    x_label: &str,
    y_label: &str,
    curves: [(&str, Vec<ChartPoint>); N],
) -> Chart {
    let series = curves.into_iter().enumerate().map(|(style_index, (name, points))| Series {
        name: name.into(),
        style_index,
        points,
    });
    Chart::Lines(LineChart {
        x_label: x_label.into(),
        y_label: y_label.into(),
        series: series.collect(),
    })
}

fn create_learning_chart(metrics: &PrequentialMetrics) -> Chart {
    let compute_curve = |get_error: fn(&MetricsWindow) -> f64| {
        let mut post_edit_count = 0;
        let create_point = |window: &MetricsWindow| {
            post_edit_count += window.post_edits;
            ChartPoint { x: post_edit_count as f64, y: 100.0 * get_error(window), margin: 0.0 }
        };
        metrics.over_time.iter().map(create_point).collect()
    };
    let curves = [
        ("editcast", compute_curve(|window| window.mae)),
        ("without learning", compute_curve(|window| window.model_mae)),
        ("baseline", compute_curve(|window| window.baseline_mae)),
    ];
    create_line_chart("Post-edits", "Mean absolute error, HTER points", curves)
}

fn create_calibration_chart(metrics: &PrequentialMetrics) -> Chart {
    let compute_curve = |get_hter: fn(&MetricsWindow) -> f64| {
        let create_point = |bin: &MetricsWindow| ChartPoint {
            x: 100.0 * bin.predicted_hter,
            y: 100.0 * get_hter(bin),
            margin: 0.0,
        };
        metrics.calibration.iter().filter(|bin| bin.post_edits > 0).map(create_point).collect()
    };
    let curves = [
        ("editcast", compute_curve(|bin| bin.hter)),
        ("perfect calibration", compute_curve(|bin| bin.predicted_hter)),
    ];
    create_line_chart("Predicted HTER, %", "Actual HTER, %", curves)
}

fn create_comparison_chart(comparisons: &[GroupComparison], field: ContextField) -> Option<Chart> {
    let groups = &comparisons.iter().find(|comparison| comparison.field == field)?.groups;
    let create_row = |group: &GroupMean| {
        (group.name.clone(), 100.0 * group.difference, 100.0 * (group.high - group.difference))
    };
    let rows = groups.iter().take(MAX_CHART_ROWS).map(create_row).collect();
    let label = "HTER points more than the best".into();
    Some(Chart::Intervals(IntervalChart { label, rows }))
}

fn create_accuracy_section(metrics: &PrequentialMetrics) -> ChartSection {
    ChartSection {
        title: "How accurate are the predictions?".into(),
        text: "Each prediction was made before its post-edit was learned.".into(),
        charts: vec![
            ("Learning curve".into(), create_learning_chart(metrics)),
            ("Calibration".into(), create_calibration_chart(metrics)),
        ],
    }
}

fn create_comparison_section(shared_estimator: &SharedEstimator) -> ChartSection {
    let comparisons = shared_estimator.with_view(|view| view.estimator.compare_groups());
    let charts = COMPARED_FIELDS.into_iter().filter_map(|(field, caption)| {
        Some((caption.into(), create_comparison_chart(&comparisons, field)?))
    });
    ChartSection {
        title: "Which groups have more editing?".into(),
        text: "Each difference is adjusted for the other fields, so a poor engine does not count against its translators. Lines are 95% intervals.".into(),
        charts: charts.collect(),
    }
}

fn create_approval_section(
    shared_estimator: &SharedEstimator,
    criteria: ApprovalCriteria,
) -> ChartSection {
    let risk_points = RISK_LEVELS.map(|max_risk| {
        let criteria = ApprovalCriteria { max_risk, ..criteria };
        let fraction =
            shared_estimator.with_view(|view| view.estimator.compute_approvable_fraction(criteria));
        RiskPoint { risk: max_risk, certified_fraction: Some(fraction), predicted_fraction: None }
    });
    ChartSection {
        title: "What could be approved?".into(),
        text: format!(
            "The fraction of the recent post-edits' words that could be approved at each risk, with a tolerance of {:.0}%. Each job needs its own audit before it is approved.",
            100.0 * criteria.tolerance
        ),
        charts: vec![("Words approved against risk".into(), build_risk_chart(&risk_points))],
    }
}

/// Returns an HTML fragment. The approval chart uses the tolerance of `criteria`, at each risk level.
pub fn render_charts(shared_estimator: &SharedEstimator, criteria: ApprovalCriteria) -> String {
    let metrics = shared_estimator.with_view(|view| view.estimator.metrics().clone());
    let post_edit_count = metrics.total.post_edits;
    let mut sections = Vec::new();
    if post_edit_count > 0 {
        sections.push(create_accuracy_section(&metrics));
        sections.push(create_comparison_section(shared_estimator));
        sections.push(create_approval_section(shared_estimator, criteria));
    }
    let text = format!("Post-edits in these charts: {post_edit_count}.");
    ChartPage { title: String::new(), text, sections }.render_body().into_string()
}
