//! Trains and tests on MLQE-PE, and prints the tables of docs/benchmarks.md.

mod paper;
mod tables;

use std::path::PathBuf;

use anyhow::Result;
use clap::{Args, ValueEnum};
use editcast_engine::{FeatureFamily, TrainingSettings};
use editcast_lab::mlqe::{self, LANGUAGE_PAIRS};
use editcast_record::{DA, Feedback, HTER};

use self::tables::{
    extract_metrics, format_metrics, print_family_ablations, print_paper_comparison,
};
use crate::{
    experiment::{compute_accuracy, read_corpus, remove_logprobs, train_model},
    markdown::{print_heading, print_row},
};

const BOTH_COLUMNS: &[usize] = &[0, 1];

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum RtmExperiment {
    /// Direct assessments for the seven pairs, with and without the MT's log-probabilities
    Da,
    /// HTER with the labels of WMT20
    Hter,
    /// Ablations of the corpus, the selection and the post-edits
    Variants,
    /// The light model's settings, with each pair left out of training
    #[value(name = "left-out")]
    HeldOutPairs,
}

#[derive(Args)]
pub struct RtmArgs {
    /// The directory that contains mlqe-pe, mlqe-pe-wmt20 and corpora
    data_directory: PathBuf,
    /// Run only these experiments
    #[arg(long = "only", value_delimiter = ',', default_value = "da,hter,variants,left-out")]
    experiments: Vec<RtmExperiment>,
}

/// One row of the ablation table.
struct AblationVariant {
    name: &'static str,
    modify_settings: fn(&mut TrainingSettings),
    /// Returns the corpus columns to use for a language pair; `None` for no corpus.
    get_columns: Option<fn(&str) -> &'static [usize]>,
    convert_entry: fn(mlqe::MlqeEntry) -> Feedback,
}

const DEFAULT_VARIANT: AblationVariant = AblationVariant {
    name: "",
    modify_settings: |_| {},
    get_columns: Some(|_| BOTH_COLUMNS),
    convert_entry: |entry| entry.tokenized_feedback,
};

const ABLATION_VARIANTS: [AblationVariant; 5] = [
    AblationVariant { name: "No corpus", get_columns: None, ..DEFAULT_VARIANT },
    AblationVariant {
        name: "Corpus sentences drawn at random",
        modify_settings: |settings| settings.corpus.should_use_feature_decay = false,
        ..DEFAULT_VARIANT
    },
    AblationVariant {
        name: "Only the corpus's English side",
        get_columns: Some(get_english_column),
        ..DEFAULT_VARIANT
    },
    AblationVariant {
        name: "The paper's monolingual setting",
        modify_settings: apply_paper_settings,
        get_columns: Some(get_english_column),
        ..DEFAULT_VARIANT
    },
    AblationVariant {
        name: "Raw text and no post-edits",
        convert_entry: create_assessment_row,
        ..DEFAULT_VARIANT
    },
];

fn get_english_column(pair: &str) -> &'static [usize] {
    if pair.starts_with("en") { &[0] } else { &[1] }
}

fn create_settings(label: &str) -> TrainingSettings {
    TrainingSettings { labels: vec![label.into()], ..TrainingSettings::default() }
}

impl RtmArgs {
    pub fn run(self) -> Result<()> {
        self.experiments.iter().try_for_each(|experiment| match experiment {
            RtmExperiment::Da => self.measure_direct_assessments(),
            RtmExperiment::Hter => self.measure_hter(),
            RtmExperiment::Variants => self.measure_variants(),
            RtmExperiment::HeldOutPairs => self.measure_held_out_pairs(),
        })
    }

    /// Reads the train and dev splits as one training set, as in the paper, and then the test
    /// split.
    fn read_splits(
        &self,
        release: &str,
        pair: &str,
        convert_entry: fn(mlqe::MlqeEntry) -> Feedback,
    ) -> Result<[Vec<Feedback>; 2]> {
        let root = self.data_directory.join("mlqe-pe");
        let post_edit_root = self.data_directory.join(release);
        let read_split = |split| {
            mlqe::read_with_post_edits(&root, &post_edit_root, pair, split)
                .map(|entries| Vec::from_iter(entries.into_iter().map(convert_entry)))
        };
        Ok([[read_split("train")?, read_split("dev")?].concat(), read_split("test")?])
    }

    fn measure_direct_assessments(&self) -> Result<()> {
        let mut reports = Vec::new();
        let mut logprob_predictions = Vec::new();
        let mut text_predictions = Vec::new();
        for pair in LANGUAGE_PAIRS {
            let [rows, test_rows] =
                self.read_splits("mlqe-pe", pair, |entry| entry.tokenized_feedback)?;
            let experiment_model = train_model(
                create_settings(DA),
                &rows,
                &test_rows,
                Some(read_corpus(&self.data_directory, pair, BOTH_COLUMNS)?),
            )?;
            logprob_predictions.push(experiment_model.predict_rows(&test_rows, DA)?);
            text_predictions.push(experiment_model.predict_rows(&remove_logprobs(test_rows), DA)?);
            reports.extend(experiment_model.reports);
        }
        for (with_logprobs, title, predictions) in [
            (true, "DA with `mt_logprobs`", logprob_predictions),
            (false, "DA without them", text_predictions),
        ] {
            let reports = Vec::from_iter(
                reports.iter().filter(|report| report.with_logprobs == with_logprobs),
            );
            print_paper_comparison(
                title,
                &reports,
                &Vec::from_iter(
                    predictions.iter().map(|pair_predictions| compute_accuracy(pair_predictions)),
                ),
            );
            let pooled_metrics = extract_metrics(compute_accuracy(&predictions.concat()));
            println!(
                "\nAll pairs pooled, r / MAE / RMSE: {}; RTM's multilingual track: {}.",
                format_metrics(pooled_metrics),
                format_metrics(paper::MULTILINGUAL_METRICS)
            );
            print_family_ablations(&reports);
        }
        Ok(())
    }

    fn measure_hter(&self) -> Result<()> {
        let mut reports = Vec::new();
        let mut accuracies = Vec::new();
        for pair in &LANGUAGE_PAIRS[..2] {
            let [rows, test_rows] = self
                .read_splits("mlqe-pe-wmt20", pair, |entry| entry.tokenized_feedback)?
                .map(remove_logprobs);
            let experiment_model = train_model(
                create_settings(HTER),
                &rows,
                &test_rows,
                Some(read_corpus(&self.data_directory, pair, BOTH_COLUMNS)?),
            )?;
            accuracies.push(compute_accuracy(&experiment_model.predict_rows(&test_rows, HTER)?));
            reports.extend(experiment_model.reports);
        }
        print_paper_comparison("HTER", &Vec::from_iter(&reports), &accuracies);
        Ok(())
    }

    fn measure_variants(&self) -> Result<()> {
        print_heading("r for DA without `mt_logprobs`", &LANGUAGE_PAIRS);
        for AblationVariant { name, modify_settings, get_columns, convert_entry } in
            ABLATION_VARIANTS
        {
            let compute_pearson = |pair: &&str| {
                let [rows, test_rows] =
                    self.read_splits("mlqe-pe", pair, convert_entry)?.map(remove_logprobs);
                let mut settings = create_settings(DA);
                modify_settings(&mut settings);
                let corpus = get_columns
                    .map(|get_columns| read_corpus(&self.data_directory, pair, get_columns(pair)))
                    .transpose()?;
                Ok(compute_accuracy(
                    &train_model(settings, &rows, &[], corpus)?.predict_rows(&test_rows, DA)?,
                )
                .pearson)
            };
            print_row(
                name,
                LANGUAGE_PAIRS.iter().map(compute_pearson).collect::<Result<Vec<_>>>()?.into_iter(),
            );
        }
        Ok(())
    }

    /// Trains only the fallback model, since that is what an unseen language pair uses.
    fn measure_held_out_pairs(&self) -> Result<()> {
        let settings = TrainingSettings {
            should_fit_pair_models: false,
            ..TrainingSettings::from_toml(include_str!("../../../model-light/light.toml"))?
        };
        let read_split = |pair: &str, split| {
            let entries = mlqe::read_split(&self.data_directory.join("mlqe-pe"), pair, split)?;
            Ok(remove_logprobs(entries.into_iter().map(|entry| entry.tokenized_feedback).collect()))
        };
        let rows_by_pair = LANGUAGE_PAIRS
            .iter()
            .map(|pair| read_split(pair, "train"))
            .collect::<Result<Vec<_>>>()?;
        let mut hter_correlations = Vec::new();
        let mut da_correlations = Vec::new();
        for (pair_index, pair) in LANGUAGE_PAIRS.iter().enumerate() {
            let training_rows =
                [&rows_by_pair[..pair_index], &rows_by_pair[pair_index + 1..]].concat().concat();
            let experiment_model = train_model(settings.clone(), &training_rows, &[], None)?;
            let test_rows = read_split(pair, "test")?;
            for (label, correlations) in
                [(HTER, &mut hter_correlations), (DA, &mut da_correlations)]
            {
                correlations.push(
                    compute_accuracy(&experiment_model.predict_rows(&test_rows, label)?).pearson,
                );
            }
        }
        print_heading("`light` without the pair", &LANGUAGE_PAIRS);
        print_row("HTER r", hter_correlations.into_iter());
        print_row("DA r", da_correlations.into_iter());
        Ok(())
    }
}

/// Keeps only MTPPS and the word tagger, and excludes post-edits from the interpretants.
fn apply_paper_settings(settings: &mut TrainingSettings) {
    settings.corpus.should_include_post_edits = false;
    settings.features.families.retain(|family| {
        ![FeatureFamily::Surface, FeatureFamily::Ngrams, FeatureFamily::LexicalTable]
            .contains(family)
    });
}

/// Returns the data that the shared task provided: raw text and its direct assessment.
fn create_assessment_row(entry: mlqe::MlqeEntry) -> Feedback {
    let mut row = entry.to_raw_feedback();
    row.labels.remove(HTER);
    row
}
