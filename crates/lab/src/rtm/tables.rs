//! Prints training reports as tables, next to the paper's results.

use editcast_engine::{LeaderboardEntry, TrainingReport};
use editcast_learn::{batch::EnsembleChoice, metrics::RegressionMetrics};

use super::paper;
use crate::markdown::{compute_mean, format_metric, print_heading, print_row};

const TEST_INDEX: usize = TrainingReport::TEST_INDEX;

pub fn format_metrics([pearson, mae, rmse]: [f64; 3]) -> String {
    format!("{} / {} / {}", format_metric(pearson), format_metric(mae), format_metric(rmse))
}

pub fn extract_metrics(accuracy: RegressionMetrics) -> [f64; 3] {
    [accuracy.pearson, accuracy.mae, accuracy.rmse]
}

/// Returns the best out-of-fold entry of `kind`, or the best entry overall if the MRAER filter has
/// left no mix.
fn find_best_entry(report: &TrainingReport, kind: EnsembleChoice) -> &LeaderboardEntry {
    report.leaderboard.iter().find(|entry| entry.kind == kind).unwrap_or(&report.leaderboard[0])
}

/// Prints the paper's Tables 2 to 5 with our results. `accuracies` has the accuracy of each model
/// file.
pub fn print_paper_comparison(
    title: &str,
    reports: &[&TrainingReport],
    accuracies: &[RegressionMetrics],
) {
    let pairs = Vec::from_iter(reports.iter().map(|report| report.langs.as_str()));
    let get_paper_results = |report: &TrainingReport| {
        paper::get_published_results(&report.label, &report.langs)
            .expect("the paper has results for this label and language pair")
    };
    print_heading(title, &pairs);
    for (metric_index, metric_name) in ["r", "MAE", "RMSE"].into_iter().enumerate() {
        print_row(
            &format!("**{metric_name} of the model**"),
            accuracies.iter().map(|&accuracy| extract_metrics(accuracy)[metric_index]),
        );
        for (kind_index, (name, kind)) in [
            ("single", EnsembleChoice::Single),
            ("mix", EnsembleChoice::Mix),
            ("stack", EnsembleChoice::Stack),
        ]
        .into_iter()
        .enumerate()
        {
            print_row(
                &format!("our best {name}"),
                reports.iter().map(|report| {
                    extract_metrics(find_best_entry(report, kind).accuracy[TEST_INDEX])
                        [metric_index]
                }),
            );
            print_row(
                &format!("RTM's {name}"),
                reports
                    .iter()
                    .map(|report| get_paper_results(report).test_metrics[kind_index][metric_index]),
            );
        }
        if metric_index > 0 {
            print_row(
                "the mean label",
                reports.iter().map(|report| {
                    extract_metrics(report.baseline_accuracy[TEST_INDEX])[metric_index]
                }),
            );
        }
    }
    print_row(
        "r of our stack out of fold",
        reports.iter().map(|report| {
            find_best_entry(report, EnsembleChoice::Stack).accuracy
                [TrainingReport::OUT_OF_FOLD_INDEX]
                .pearson
        }),
    );
    print_row(
        "r of RTM's stack in training",
        reports.iter().map(|report| get_paper_results(report).stack_train_pearson),
    );
    print_row("Word MCC", reports.iter().map(|report| report.word_mcc[TEST_INDEX]));
}

/// Prints the mean r of a ridge regression on each family alone, and the drop in r without that
/// family.
pub fn print_family_ablations(reports: &[&TrainingReport]) {
    let format_mean = |get_value: &dyn Fn(&TrainingReport) -> f64| {
        format_metric(compute_mean(&Vec::from_iter(reports.iter().map(|report| get_value(report)))))
    };
    println!("\n| Family | r alone | What it adds to the others |\n|---|--:|--:|");
    for (family_index, (family, _)) in reports[0].family_ablations.iter().enumerate() {
        let get_test_correlations = |report: &TrainingReport| {
            let (_, correlations) = report.family_ablations[family_index];
            correlations.map(|split_correlations| split_correlations[TEST_INDEX])
        };
        let standalone_pearson = format_mean(&|report| {
            let [standalone_pearson, _] = get_test_correlations(report);
            standalone_pearson.max(0.0)
        });
        let pearson_gain = format_mean(&|report| {
            let [_, ablated_pearson] = get_test_correlations(report);
            report.ridge_pearson[TEST_INDEX] - ablated_pearson
        });
        println!("| `{family}` | {standalone_pearson} | {pearson_gain} |");
    }
    println!("| All | {} | |", format_mean(&|report| report.ridge_pearson[TEST_INDEX]));
}
