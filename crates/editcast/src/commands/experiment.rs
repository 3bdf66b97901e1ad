//! `editcast experiment`

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use clap::{Args, value_parser};
use editcast_engine::{
    Error, ExperimentDataset, ExperimentResults, Model, OnlineLearnerConfig, Progress, Reporter,
    formats::Row, get_label_scale, messages::format_count, record::ContextField,
};
use editcast_learn::{
    experiment::{
        ExperimentProtocol, LearnerConfig, LearnerResult, MeanInterval, R_FRACTIONS,
        TRAIN_FRACTIONS,
    },
    online::{LearnerParams, LearningMethod, PamtlForm},
};
use serde_json::json;

use crate::{
    args::{DeliveryArgs, FeatureArgs, LabelArgs, OutputArgs},
    output::OutputFile,
    render::plots::create_experiment_page,
    status::Status,
};

#[derive(Args)]
pub struct ExperimentCommand {
    /// The learners to compare. PAMTL accepts the suffix :printed or :authors; with :untuned, PA and PAMTL skip the grid search
    #[arg(long, value_name = "NAME,…", value_delimiter = ',', value_parser = parse_learner, default_value = "mean,pa-pooled,pa-per-task,pamtl-ld,pamtl-vn,default")]
    learners: Vec<(String, LearnerConfig)>,
    /// The context fields that define a task [default: all except document]
    #[arg(long = "task-by", value_name = "FIELD,…", value_delimiter = ',')]
    task_fields: Option<Vec<ContextField>>,
    /// The number of random train/test splits
    #[arg(long = "splits", value_name = "N", default_value_t = 30, value_parser = value_parser!(u64).range(1..=1000))]
    split_count: u64,
    /// The fraction of each task's rows to train on
    #[arg(long = "train-share", value_name = "FRACTION", default_value_t = 0.7, value_parser = parse_proper_fraction)]
    train_fraction: f64,
    /// The number of cross-validation folds of the grid search
    #[arg(long = "folds", value_name = "N", default_value_t = 5, value_parser = value_parser!(u8).range(2..=20))]
    fold_count: u8,
    /// PAMTL's R, as a fraction of the training rows
    #[arg(long = "r-share", value_name = "FRACTION", default_value_t = 0.2, value_parser = parse_proper_fraction)]
    r_fraction: f64,
    /// `light`, `neural` or a model file; its prediction is a feature of the rows that have text
    #[arg(long = "model", value_name = "MODEL", default_value = "light")]
    model_name: String,
    /// Write the charts to this HTML file
    #[arg(long, value_name = "FILE", default_value = "experiment.html")]
    plot: PathBuf,
    #[command(flatten)]
    delivery: DeliveryArgs,
    #[command(flatten)]
    features: FeatureArgs,
    #[command(flatten)]
    labels: LabelArgs,
    #[command(flatten)]
    output: OutputArgs,
}

fn parse_proper_fraction(text: &str) -> Result<f64> {
    text.parse()
        .ok()
        .filter(|&fraction| 0.0 < fraction && fraction < 1.0)
        .context("expected a number greater than 0 and less than 1")
}

/// Parses `METHOD[:SUFFIX]…`, and returns `name` with its configuration.
fn parse_learner(name: &str) -> Result<(String, LearnerConfig), String> {
    let mut components = name.split(':');
    let method: LearningMethod = components.next().unwrap_or_default().parse()?;
    let mut config = LearnerConfig {
        params: LearnerParams::from_method(method),
        is_tuned: method.is_passive_aggressive(),
    };
    for suffix in components {
        match suffix.parse::<PamtlForm>() {
            _ if suffix == "untuned" => config.is_tuned = false,
            Ok(form) if method.is_pamtl() => config.params.form = form,
            _ => return Err(format!("`{method}` does not accept the suffix :{suffix}")),
        }
    }
    Ok((name.into(), config))
}

impl ExperimentCommand {
    pub fn run(self, seed: u64, status: &Status) -> Result<()> {
        let model = Model::open(&self.model_name)?;
        let labels = self.labels.to_selection()?;
        let label = labels.get_primary_label(&model);
        let mut source =
            self.delivery.to_options(None).open(&labels.list_columns(&model), status)?;
        let mut writer = self.output.open_summary_writer()?;
        let plot_file = OutputFile::create(Some(&self.plot))?;

        let feature_options = self.features.to_options();
        let extractor = feature_options.build_extractor(&mut [&mut source], status)?;
        let online_config = OnlineLearnerConfig {
            task_by: self.task_fields,
            only_features: !feature_options.sets.is_empty(),
            ..OnlineLearnerConfig::default()
        };
        let mut dataset = ExperimentDataset::new(label, online_config);
        let mut skipped_count = 0;
        let row_count = source.stream_examples(
            "reading",
            &model,
            Some(&extractor),
            |_, example| Ok(example),
            |handle, example| {
                if !dataset.add_example(&example).map_err(|error| handle.locate_error(error))? {
                    skipped_count += 1;
                }
                Ok::<_, Error>(())
            },
        )?;
        ensure!(
            skipped_count < row_count,
            "no row of machine translation has a post-edit or the label `{label}`"
        );

        let (learner_names, learner_configs): (Vec<_>, Vec<_>) = self.learners.into_iter().unzip();
        let protocol = ExperimentProtocol {
            split_count: self.split_count,
            train_fraction: self.train_fraction,
            fold_count: self.fold_count.into(),
            r_fraction: self.r_fraction,
            scale: get_label_scale(label),
            seed,
        };
        status.start_stage("evaluating", self.split_count * learner_configs.len() as u64);
        let results = dataset.run_experiment(&protocol, &learner_configs, || status.advance(1))?;
        status.finish_stage();
        for (count, reason) in [
            (skipped_count, "without the label or not MT"),
            (results.singleton_row_count as u64, "whose task has no other row"),
        ] {
            if count > 0 {
                status.report_message(&format!("left out {} {reason}", format_count(count, "row")));
            }
        }

        let page = create_experiment_page(&learner_names, &results, &protocol, label);
        plot_file.finish_with_text(&page.render())?;
        if writer.style.is_table() {
            writer.write_summary(&create_table_rows(&learner_names, &results))?;
            writer.write_footnote(
                "MAE on the test rows, averaged over tasks and splits, ± its 95% confidence interval.",
            )?;
        } else {
            writer.write_summary(&create_records(&learner_names, &results))?;
        }
        status.report_message(&format!("wrote the charts to {}", self.plot.display()));
        writer.finish()
    }
}

fn format_interval(MeanInterval { mean, margin }: MeanInterval) -> String {
    if margin.is_nan() { format!("{mean:.4}") } else { format!("{mean:.4} ±{margin:.4}") }
}

/// One column per learner. The rows are the overall error at each training fraction, then each
/// task's error at the largest fraction.
fn create_table_rows(learner_names: &[String], results: &ExperimentResults) -> Vec<Row> {
    let create_row = |task_name: &str,
                      fraction_index: usize,
                      get_errors: &dyn Fn(&LearnerResult) -> &[MeanInterval]| {
        let training_percent = format!("{:.0}%", 100.0 * TRAIN_FRACTIONS[fraction_index]);
        let mut fields = json!({"task": task_name, "training": training_percent});
        for (learner_name, result) in learner_names.iter().zip(&results.outcomes) {
            fields[learner_name] = format_interval(get_errors(result)[fraction_index]).into();
        }
        Row::from_json(&fields)
    };
    let mut rows = Vec::new();
    for fraction_index in 0..TRAIN_FRACTIONS.len() {
        rows.push(create_row("all", fraction_index, &|result| &result.overall));
    }
    let last_index = TRAIN_FRACTIONS.len() - 1;
    for (task_index, (task_name, _)) in results.task_sizes.iter().enumerate() {
        rows.push(create_row(task_name, last_index, &|result| &result.per_task[task_index]));
    }
    rows
}

/// One record for each data point of the four figures.
fn create_records(learner_names: &[String], results: &ExperimentResults) -> Vec<Row> {
    let mut rows = Vec::new();
    for (learner_name, result) in learner_names.iter().zip(&results.outcomes) {
        let mut push_record = |figure_name: &str,
                               task_name: Option<&str>,
                               other_task_name: Option<&str>,
                               fraction: f64,
                               interval: &MeanInterval| {
            rows.push(Row::from_json(&json!({
                "figure": figure_name,
                "learner": learner_name,
                "task": task_name,
                "other_task": other_task_name,
                "share": fraction,
                "value": interval.mean,
                "low": interval.mean - interval.margin,
                "high": interval.mean + interval.margin,
            })));
        };
        for (&fraction, interval) in TRAIN_FRACTIONS.iter().zip(&result.overall) {
            push_record("mae", None, None, fraction, interval);
        }
        for (&fraction, interval) in R_FRACTIONS.iter().zip(&result.gain_by_r) {
            push_record("gain_by_r", None, None, fraction, interval);
        }
        for (task_index, (task_name, _)) in results.task_sizes.iter().enumerate() {
            for (&fraction, interval) in TRAIN_FRACTIONS.iter().zip(&result.per_task[task_index]) {
                push_record("task_mae", Some(task_name), None, fraction, interval);
            }
            let correlations = result.correlations.get(task_index).into_iter().flatten();
            for ((other_task_name, _), interval) in results.task_sizes.iter().zip(correlations) {
                push_record("correlation", Some(task_name), Some(other_task_name), 1.0, interval);
            }
        }
    }
    rows
}
