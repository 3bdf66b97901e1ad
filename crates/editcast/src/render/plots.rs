//! Builds the chart pages of `experiment` and `replay`.

use std::cmp::Reverse;

use editcast_engine::{ExperimentResults, LearningCurve, messages::format_count};
use editcast_learn::experiment::{
    ExperimentProtocol, LearnerResult, MeanInterval, R_FRACTIONS, TRAIN_FRACTIONS,
};
use editcast_report::{Chart, ChartPage, ChartPoint, ChartSection, HeatMap, LineChart, Series};

/// A page shows only the largest tasks. The records have all of them.
const MAX_PLOTTED_TASKS: usize = 12;

/// Each point's x coordinate, and its y coordinate with a confidence interval.
type CurvePoints = Vec<(f64, MeanInterval)>;

/// Omits empty `curves`. They still take a style, so that a curve has the same one in every chart.
fn create_line_chart(
    x_label: &str,
    y_label: &str,
    curves: impl Iterator<Item = (String, CurvePoints)>,
) -> LineChart {
    let create_point = |(x, interval): (f64, MeanInterval)| ChartPoint {
        x,
        y: interval.mean,
        margin: interval.margin.max(0.0),
    };
    let mut series = Vec::new();
    for (style_index, (name, points)) in curves.enumerate() {
        if !points.is_empty() {
            let points = points.into_iter().map(create_point).collect();
            series.push(Series { name, style_index, points });
        }
    }
    LineChart { x_label: x_label.into(), y_label: y_label.into(), series }
}

fn create_section(
    title: &str,
    text: &str,
    charts: impl IntoIterator<Item = (String, Chart)>,
) -> ChartSection {
    ChartSection { title: title.into(), text: text.into(), charts: charts.into_iter().collect() }
}

/// Pairs each of `fractions`, as a percentage, with its interval.
fn create_percent_curve(fractions: &[f64], intervals: &[MeanInterval]) -> CurvePoints {
    fractions.iter().map(|fraction| 100.0 * fraction).zip(intervals.iter().copied()).collect()
}

fn describe_experiment(results: &ExperimentResults, protocol: &ExperimentProtocol) -> String {
    let task_count = results.task_sizes.len();
    let row_count: usize = results.task_sizes.iter().map(|(_, row_count)| row_count).sum();
    let mut description = format!(
        "{row_count} rows in {}, split {} with {:.0}% for training. PA and PAMTL are tuned by {}-fold cross-validation unless marked untuned. \
         Bands are 95% confidence intervals of the mean over the splits.",
        format_count(task_count as u64, "task"),
        format_count(protocol.split_count, "time"),
        100.0 * protocol.train_fraction,
        protocol.fold_count,
    );
    if task_count > MAX_PLOTTED_TASKS {
        description += &format!(" Figures 3 and 4 show the {MAX_PLOTTED_TASKS} largest tasks.");
    }
    description
}

/// Builds the four figures of the PAMTL paper.
pub fn create_experiment_page(
    learner_names: &[String],
    results: &ExperimentResults,
    protocol: &ExperimentProtocol,
    label: &str,
) -> ChartPage {
    let mut tasks = Vec::from_iter(results.task_sizes.iter().enumerate());
    tasks.sort_by_key(|(_, (_, row_count))| Reverse(*row_count));
    let (task_indices, task_names): (Vec<usize>, Vec<String>) = tasks
        .into_iter()
        .take(MAX_PLOTTED_TASKS)
        .map(|(task_index, (name, _))| (task_index, name.clone()))
        .unzip();
    let learners = learner_names.iter().cloned().zip(&results.outcomes);

    // `None` selects the mean over all tasks.
    let create_learning_chart = |task_index: Option<usize>| {
        let curves = learners.clone().map(|(name, result)| {
            let errors = task_index.map_or(&result.overall, |index| &result.per_task[index]);
            (name, create_percent_curve(&TRAIN_FRACTIONS, errors))
        });
        Chart::Lines(create_line_chart(
            "Training rows used (%)",
            &format!("MAE of {label}"),
            curves,
        ))
    };
    let create_heat_map = |result: &LearnerResult| {
        let list_correlations =
            |&i: &usize| task_indices.iter().map(|&j| result.correlations[i][j].mean).collect();
        Chart::HeatMap(HeatMap {
            names: task_names.clone(),
            values: task_indices.iter().map(list_correlations).collect(),
        })
    };
    let validation_chart = create_line_chart(
        "R (% of the training rows)",
        "MAE of pa-per-task minus MAE of PAMTL",
        learners
            .clone()
            .map(|(name, result)| (name, create_percent_curve(&R_FRACTIONS, &result.gain_by_r))),
    );

    let sections = vec![
        create_section(
            "1. When should tasks start to interact?",
            "PAMTL updates its interaction matrix after R rows. Above 0, it outperforms a separate learner per task in cross-validation.",
            (!validation_chart.series.is_empty())
                .then(|| ("Validation curve for R".into(), Chart::Lines(validation_chart))),
        ),
        create_section(
            "2. Learning curves",
            "The test error, averaged over the tasks. Lower is better.",
            [("All tasks".into(), create_learning_chart(None))],
        ),
        create_section(
            "3. Learning curves per task",
            "The test error of the same learners on each task.",
            task_names
                .iter()
                .zip(&task_indices)
                .map(|(name, &task_index)| (name.clone(), create_learning_chart(Some(task_index)))),
        ),
        create_section(
            "4. Task similarity",
            "The correlation between the tasks' feature weights after all training rows, averaged over the splits.",
            learners
                .clone()
                .filter(|(_, result)| !result.correlations.is_empty())
                .map(|(name, result)| (name, create_heat_map(result))),
        ),
    ];
    ChartPage {
        title: "Comparison of online learners".into(),
        text: describe_experiment(results, protocol),
        sections,
    }
}

/// Builds the learning curves of a replay.
pub fn create_replay_page(curves: &[LearningCurve], label: &str) -> ChartPage {
    let create_chart = |get_points: fn(&LearningCurve) -> &CurvePoints| {
        Chart::Lines(create_line_chart(
            "Rows predicted",
            &format!("MAE of {label}"),
            curves.iter().map(|curve| (curve.predictor.into(), get_points(curve).clone())),
        ))
    };
    ChartPage {
        title: "Replay".into(),
        text: "Each row was predicted before its label was learned.".into(),
        sections: vec![create_section(
            "Learning curve",
            "Lower is better. Bands are 95% confidence intervals.",
            [
                ("Cumulative error".into(), create_chart(|curve| &curve.cumulative_errors)),
                ("Error per window of rows".into(), create_chart(|curve| &curve.window_errors)),
            ],
        )],
    }
}
