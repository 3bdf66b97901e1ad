//! Evaluates the neural model, and variants trained with its settings, for docs/benchmarks.md.

use std::path::PathBuf;

use anyhow::Result;
use clap::{Args, ValueEnum};
use editcast_engine::{
    CRITICAL_LABEL, Estimator, Evaluation, Model, OnlineLearnerConfig, TrainingSettings,
};
use editcast_lab::{
    mlqe::{self, LANGUAGE_PAIRS, MlqeEntry},
    prepare_examples,
};
use editcast_learn::metrics::ConfusionMatrix;
use editcast_record::{Context, DA, Feedback, Flag, HTER, Segment};
use rayon::prelude::*;

use crate::{
    experiment::{ExperimentModel, compute_accuracy, remove_logprobs, train_model},
    markdown::{print_heading, print_row},
};

/// One pair into English and one out of it.
const HELD_OUT_PAIRS: [&str; 2] = ["en-zh", "et-en"];
/// The number of segments per pair that are scored with another segment's translation.
const MISMATCH_TRIAL_COUNT: usize = 150;

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum NeuralExperiment {
    /// The seven pairs
    Pairs,
    /// Critical errors on dev, and translations of other sentences
    Meaning,
    /// Train on the post-edits of WMT20
    Wmt20,
    /// Train for one epoch without two of the pairs
    #[value(name = "left-out")]
    HeldOutPairs,
}

#[derive(Args)]
pub struct NeuralArgs {
    /// The directory that contains mlqe-pe and mlqe-pe-wmt20
    data_directory: PathBuf,
    /// Run only these experiments
    #[arg(long = "only", value_delimiter = ',', default_value = "pairs,meaning,wmt20,left-out")]
    experiments: Vec<NeuralExperiment>,
    /// The model for `pairs` and `meaning`
    #[arg(long, default_value = "neural")]
    model: String,
    /// The split to measure on
    #[arg(long, value_parser = ["dev", "test"], default_value = "test")]
    split: String,
}

fn load_neural_settings() -> Result<TrainingSettings> {
    Ok(TrainingSettings::from_toml(include_str!("../../model-neural/neural.toml"))?)
}

fn compute_pearson(
    experiment_model: &ExperimentModel,
    rows: &[Feedback],
    label: &str,
) -> Result<f64> {
    Ok(compute_accuracy(&experiment_model.predict_rows(rows, label)?).pearson)
}

fn compute_word_mcc(estimator: &Estimator, entries: &[MlqeEntry]) -> Result<f64> {
    let rows =
        remove_logprobs(entries.iter().map(|entry| entry.tokenized_feedback.clone()).collect());
    let mut evaluation = Evaluation::new(Vec::new());
    for example in prepare_examples(estimator.model(), &rows)? {
        if let Some(observation) = estimator.observe_example(&example, HTER)? {
            evaluation.add_observation(observation, &Context::default());
        }
    }
    Ok(evaluation
        .compute_metrics(0)
        .iter()
        .find(|result| result.metric == "word_mcc")
        .map_or(f64::NAN, |result| result.value))
}

impl NeuralArgs {
    pub fn run(self) -> Result<()> {
        let model = Model::open(&self.model)?;
        model.load_encoder(&())?;
        let experiment_model = ExperimentModel {
            reports: Vec::new(),
            estimator: Estimator::new(model, OnlineLearnerConfig::default()),
        };
        self.experiments.iter().try_for_each(|experiment| match experiment {
            NeuralExperiment::Pairs => self.measure_language_pairs(&experiment_model),
            NeuralExperiment::Meaning => self.measure_meaning_errors(&experiment_model.estimator),
            NeuralExperiment::Wmt20 => self.measure_wmt20(),
            NeuralExperiment::HeldOutPairs => self.measure_held_out_pairs(),
        })
    }

    fn read_entries(&self, release: &str, pair: &str, split: &str) -> Result<Vec<MlqeEntry>> {
        mlqe::read_with_post_edits(
            &self.data_directory.join("mlqe-pe"),
            &self.data_directory.join(release),
            pair,
            split,
        )
    }

    fn read_tokenized_rows(
        &self,
        release: &str,
        pairs: &[&str],
        split: &str,
    ) -> Result<Vec<Feedback>> {
        let entries = pairs
            .iter()
            .map(|pair| self.read_entries(release, pair, split))
            .collect::<Result<Vec<_>>>()?;
        Ok(remove_logprobs(
            entries.into_iter().flatten().map(|entry| entry.tokenized_feedback).collect(),
        ))
    }

    fn measure_language_pairs(&self, experiment_model: &ExperimentModel) -> Result<()> {
        let measure_pair = |pair: &&str| {
            let entries = self.read_entries("mlqe-pe", pair, &self.split)?;
            let rows_with_logprobs = Vec::from_iter(entries.iter().map(MlqeEntry::to_raw_feedback));
            let raw_rows = remove_logprobs(rows_with_logprobs.clone());
            let hter_accuracy = compute_accuracy(&experiment_model.predict_rows(&raw_rows, HTER)?);
            Ok([
                compute_pearson(experiment_model, &raw_rows, DA)?,
                compute_pearson(experiment_model, &rows_with_logprobs, DA)?,
                hter_accuracy.pearson,
                compute_pearson(experiment_model, &rows_with_logprobs, HTER)?,
                hter_accuracy.mae,
                compute_word_mcc(&experiment_model.estimator, &entries)?,
            ])
        };
        let metrics_by_pair =
            LANGUAGE_PAIRS.iter().map(measure_pair).collect::<Result<Vec<_>>>()?;
        print_heading(&self.split, &LANGUAGE_PAIRS);
        for (index, name) in [
            "DA r",
            "DA r with `mt_logprobs`",
            "HTER r",
            "HTER r with `mt_logprobs`",
            "HTER MAE",
            "Word MCC",
        ]
        .into_iter()
        .enumerate()
        {
            print_row(name, metrics_by_pair.iter().map(|metrics| metrics[index]));
        }
        Ok(())
    }

    fn measure_meaning_errors(&self, estimator: &Estimator) -> Result<()> {
        let rows =
            mlqe::read_critical_errors(&self.data_directory.join("mlqe-pe"), "dev", usize::MAX)?;
        let is_flagged =
            |row: &Feedback| Ok(estimator.estimate(&row.segment)?.flags.contains(&Flag::Critical));
        let compute_mcc = |rows: &[Feedback]| {
            let mut confusion = ConfusionMatrix::default();
            let predictions: Vec<bool> = rows.par_iter().map(is_flagged).collect::<Result<_>>()?;
            for (is_predicted, row) in predictions.into_iter().zip(rows) {
                confusion.add_prediction(is_predicted, row.labels[CRITICAL_LABEL] == 1.0);
            }
            Ok(confusion.compute_mcc())
        };
        print_heading("dev", &mlqe::CRITICAL_PAIRS);
        let mcc_by_pair =
            rows.chunk_by(|a, b| a.segment.context == b.segment.context).map(compute_mcc);
        print_row(
            "MCC of the flag `critical`",
            mcc_by_pair.collect::<Result<Vec<_>>>()?.into_iter(),
        );

        let predict_hter = |segment: &Segment| {
            Ok::<_, anyhow::Error>(
                estimator
                    .estimate(segment)?
                    .get_prediction(HTER)
                    .map(|prediction| prediction.value),
            )
        };
        let compute_worse_fraction = |pair: &&str| {
            let rows = self.read_tokenized_rows("mlqe-pe", &[pair], &self.split)?;
            let is_worse = |rows: &[Feedback]| {
                let [matching_segment, mismatched_segment] = [0, 1].map(|index| Segment {
                    mt: rows[index].post_edit.clone(),
                    ..rows[0].segment.clone()
                });
                Ok(f64::from(predict_hter(&mismatched_segment)? > predict_hter(&matching_segment)?))
            };
            Ok(rows[..=MISMATCH_TRIAL_COUNT].par_windows(2).map(is_worse).sum::<Result<f64>>()?
                / MISMATCH_TRIAL_COUNT as f64)
        };
        print_heading(&self.split, &LANGUAGE_PAIRS);
        print_row(
            "Another sentence's post-edit scores worse",
            LANGUAGE_PAIRS
                .iter()
                .map(compute_worse_fraction)
                .collect::<Result<Vec<_>>>()?
                .into_iter(),
        );
        Ok(())
    }

    fn measure_wmt20(&self) -> Result<()> {
        let pairs = &LANGUAGE_PAIRS[..2];
        let mut settings =
            TrainingSettings { labels: vec![HTER.into()], ..load_neural_settings()? };
        if let Some(encoder) = &mut settings.encoder {
            encoder.max_epoch_count = None;
        }
        let experiment_model = train_model(
            settings,
            &self.read_tokenized_rows("mlqe-pe-wmt20", pairs, "train")?,
            &[],
            None,
        )?;
        let measure_pair = |pair: &&str| {
            compute_pearson(
                &experiment_model,
                &self.read_tokenized_rows("mlqe-pe-wmt20", &[pair], &self.split)?,
                HTER,
            )
        };
        print_heading("Trained on WMT20's post-edits", pairs);
        print_row(
            "HTER r",
            pairs.iter().map(measure_pair).collect::<Result<Vec<_>>>()?.into_iter(),
        );
        Ok(())
    }

    fn measure_held_out_pairs(&self) -> Result<()> {
        let training_pairs = Vec::from_iter(
            LANGUAGE_PAIRS.into_iter().filter(|pair| !HELD_OUT_PAIRS.contains(pair)),
        );
        let mut settings = load_neural_settings()?;
        if let Some(encoder) = &mut settings.encoder {
            encoder.max_epoch_count = Some(1);
        }
        let experiment_model = train_model(
            settings,
            &self.read_tokenized_rows("mlqe-pe", &training_pairs, "train")?,
            &[],
            None,
        )?;
        let measure_pair = |pair: &&str| {
            let rows = self
                .read_entries("mlqe-pe", pair, &self.split)?
                .iter()
                .map(MlqeEntry::to_raw_feedback)
                .collect();
            compute_pearson(&experiment_model, &remove_logprobs(rows), DA)
        };
        print_heading("Trained without either pair", &HELD_OUT_PAIRS);
        print_row(
            "DA r",
            HELD_OUT_PAIRS.iter().map(measure_pair).collect::<Result<Vec<_>>>()?.into_iter(),
        );
        Ok(())
    }
}
