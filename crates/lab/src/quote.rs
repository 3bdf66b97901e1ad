//! Compares quotes with the invoices of real post-edits.

use std::{
    collections::{BTreeMap, HashSet},
    num::NonZeroU64,
    path::PathBuf,
};

use anyhow::{Context as _, Result};
use clap::Args;
use editcast_engine::{BandPredictor, Estimator, Model, OnlineLearnerConfig, PreparedExample};
use editcast_lab::{prepare_examples, read_split_records};
use editcast_record::{BandDistribution, ContextField, EffortBands, Feedback, HTER};
use editcast_report::job::{
    AnalyzedSegment, DeliveryOutcome, EffortPrediction, JobHeader, JobReportBuilder,
    JobReportOptions, JobTotals, Rates, SegmentEdits, SegmentState,
};
use editcast_text::{combine_keys, compute_key};
use rayon::prelude::*;

use crate::{approval::EVAL_SETS, markdown::compute_mean};

#[derive(Args)]
pub struct QuoteArgs {
    /// The directory that contains eval
    data_directory: PathBuf,
    #[arg(long, default_value = "neural")]
    model: String,
    #[arg(long, default_value = "test", value_parser = ["dev", "test"])]
    split: String,
    /// The numbers of post-edits to learn before quoting the other documents
    #[arg(long = "post-edits", default_value = "0,300", value_delimiter = ',')]
    post_edit_counts: Vec<usize>,
    /// Use only the first N rows of each language pair
    #[arg(long = "rows", value_name = "N")]
    max_row_count: Option<usize>,
    /// The number of random divisions of each language pair
    #[arg(long = "seeds", default_value = "20")]
    seed_count: NonZeroU64,
}

struct EditedExample {
    example: PreparedExample,
    edits: SegmentEdits,
}

/// The result of quoting one job.
struct QuoteResult {
    /// The quoted cost relative to the invoiced, minus 1.
    cost_error: f64,
    /// The fraction of MT words that would have to change bands to match the invoice.
    band_error: f64,
    is_in_range: bool,
    /// Half of the range, relative to the quoted cost.
    range_half_width: f64,
}

/// One job, quoted by editcast and by two baselines.
struct TrialResult {
    quote: QuoteResult,
    /// Counts each segment in the band of its mean prediction.
    mean_band: QuoteResult,
    /// Gives every segment the band frequencies of the learned words, or equal ones without any.
    history: QuoteResult,
}

fn create_fixed_distribution(probabilities: Vec<f64>) -> BandDistribution {
    BandDistribution {
        low: probabilities.clone(),
        high: probabilities.clone(),
        expected: probabilities,
    }
}

/// Returns the invoice of `examples` at the default pay, beside the quote from `distributions`.
fn compute_totals(
    examples: &[&EditedExample],
    distributions: impl IntoIterator<Item = BandDistribution>,
) -> Result<JobTotals> {
    let rates = Rates::from_bands(EffortBands::default(), Some(1.0));
    let mut builder =
        JobReportBuilder::new(JobReportOptions { rates, is_invoice: true, ..<_>::default() });
    for (edited, distribution) in examples.iter().zip(distributions) {
        let analyzed = AnalyzedSegment {
            post_edit_hter: None,
            file: String::new(),
            segment: edited.example.feedback().segment.clone(),
            state: SegmentState::default(),
            prediction: Some(EffortPrediction {
                hter: 0.0,
                frozen_hter: None,
                seconds: None,
                distribution,
            }),
            delivery: Some(DeliveryOutcome::Completed(edited.edits.clone())),
        };
        builder.add_segment(analyzed, None)?;
    }
    Ok(builder.finish(JobHeader::default()).totals)
}

impl QuoteResult {
    /// Compares the MT only, since the other rows cost the same in the quote and the invoice.
    fn from_totals(totals: &JobTotals) -> Option<Self> {
        let total = &totals.total;
        let quoted_cost = total.open.invoice?.quoted_cost?;
        let differences = total
            .bands
            .iter()
            .filter_map(|row| Some(row.word_count.abs_diff(row.invoice?.quoted_word_count) as f64));
        Some(Self {
            cost_error: quoted_cost / total.open.cost? - 1.0,
            band_error: differences.sum::<f64>() / 2.0 / total.open.word_count as f64,
            is_in_range: (totals.range.low..=totals.range.high).contains(&total.all.cost?),
            range_half_width: (totals.range.high - totals.range.low) / 2.0 / quoted_cost,
        })
    }
}

/// Learns `post_edit_count` post-edits of random documents, and quotes all other documents.
fn run_trial(
    model: &Model,
    examples: &[EditedExample],
    post_edit_count: usize,
    seed: u64,
) -> Result<TrialResult> {
    let hash_text = |text: &str| combine_keys(combine_keys(compute_key(text), seed), 1);
    let hash_document = |edited: &&EditedExample| {
        let segment = &edited.example.feedback().segment;
        hash_text(segment.context.document.as_ref().unwrap_or(&segment.source))
    };
    let mut history = Vec::from_iter(examples);
    history.sort_by_cached_key(hash_document);
    let mut job = history.split_off(post_edit_count.min(history.len()));
    let last_document = history.last().map(hash_document);
    job.retain(|edited| Some(hash_document(edited)) != last_document);
    anyhow::ensure!(!job.is_empty(), "no document remains after {post_edit_count} post-edits");
    history.sort_by_cached_key(|edited| hash_text(&edited.example.feedback().segment.source));

    let mut estimator = Estimator::new(model.clone(), OnlineLearnerConfig::default());
    for edited in &history {
        estimator.learn(&edited.example)?;
    }
    let bands = EffortBands::default();
    let band_count = bands.as_slice().len();
    let context = &job[0].example.feedback().segment.context;
    let predictor = BandPredictor::fit(&estimator, context, &bands, &HashSet::new());
    let mut predicted = Vec::new();
    let mut mean_bands = Vec::new();
    for EditedExample { example, .. } in &job {
        let hter =
            estimator.estimate_example(example).get_prediction(HTER).context("no HTER")?.value;
        predicted.push(predictor.predict(&example.feedback().segment, hter)?);
        let is_mean_band = |index| f64::from(index == bands.find_index(hter));
        mean_bands.push(create_fixed_distribution((0..band_count).map(is_mean_band).collect()));
    }
    let mut frequencies = create_fixed_distribution(vec![1.0 / band_count as f64; band_count]);
    if !history.is_empty() {
        let total = compute_totals(&history, std::iter::repeat(frequencies))?.total;
        let rows = total.bands.iter().filter(|row| row.category == Some("mt"));
        let fractions = rows.map(|row| row.word_count as f64 / total.open.word_count as f64);
        frequencies = create_fixed_distribution(fractions.collect());
    }
    let evaluate = |distributions: Vec<BandDistribution>| {
        QuoteResult::from_totals(&compute_totals(&job, distributions)?).context("no cost")
    };
    Ok(TrialResult {
        quote: evaluate(predicted)?,
        mean_band: evaluate(mean_bands)?,
        history: evaluate(vec![frequencies; job.len()])?,
    })
}

fn print_results(name: &str, post_edit_count: usize, trials: &[TrialResult]) {
    let format_mean = |get_value: &dyn Fn(&TrialResult) -> f64| {
        format!("{:.1}%", 100.0 * compute_mean(&Vec::from_iter(trials.iter().map(get_value))))
    };
    let selectors: [fn(&TrialResult) -> &QuoteResult; 3] =
        [|trial| &trial.quote, |trial| &trial.history, |trial| &trial.mean_band];
    let format_methods = |get_value: fn(&QuoteResult) -> f64| {
        selectors.map(|select| format_mean(&|trial| get_value(select(trial)))).join(" / ")
    };
    println!(
        "| {name} | {post_edit_count} | {} | {} | {} | {} | {} | ±{} |",
        format_methods(|result| result.cost_error),
        format_methods(|result| result.cost_error.abs()),
        format_methods(|result| f64::from(result.cost_error.abs() <= 0.05)),
        format_methods(|result| result.band_error),
        format_mean(&|trial| f64::from(trial.quote.is_in_range)),
        format_mean(&|trial| trial.quote.range_half_width),
    );
}

impl QuoteArgs {
    /// Returns the rows of each set and language pair, by name.
    fn read_groups(&self) -> Result<BTreeMap<String, Vec<Feedback>>> {
        let mut groups = BTreeMap::<_, Vec<_>>::new();
        for set in EVAL_SETS {
            let path = self.data_directory.join(format!("eval/{set}.jsonl.gz"));
            for row in read_split_records(&path, Some(&self.split))? {
                let langs = row.segment.context.get(ContextField::Langs);
                groups.entry(format!("{set} {}", langs.unwrap_or_default())).or_default().push(row);
            }
        }
        for rows in groups.values_mut() {
            rows.truncate(self.max_row_count.unwrap_or(usize::MAX));
        }
        Ok(groups)
    }

    pub fn run(self) -> Result<()> {
        let model = Model::open(&self.model)?;
        model.load_encoder(&())?;
        println!(
            "Three figures are: editcast / the learned band frequencies / the band of the mean.\n"
        );
        println!(
            "| Set | Post-edits | Bias | Mean error | Within 5% | Words in a wrong band | In the range | Range |"
        );
        println!("|---|{}", "--:|".repeat(7));
        let mut all_trials = BTreeMap::<_, Vec<_>>::new();
        for (name, rows) in self.read_groups()? {
            let measure_example = |example: PreparedExample| {
                let Feedback { segment, post_edit, .. } = example.feedback();
                let texts = segment.mt.as_ref().zip(post_edit.as_ref());
                let (mt, post_edit) = texts.context("a row has no `mt` or `post_edit`")?;
                let edits = SegmentEdits::measure(mt, post_edit, segment.tokenized)?;
                Ok(EditedExample { example, edits })
            };
            let examples = prepare_examples(&model, &rows)?.into_iter().map(measure_example);
            let examples = examples.collect::<Result<Vec<_>>>()?;
            for &post_edit_count in &self.post_edit_counts {
                // Without post-edits, every seed gives the same job.
                let seed_count = if post_edit_count == 0 { 1 } else { self.seed_count.get() };
                let run_seed = |seed| run_trial(&model, &examples, post_edit_count, seed);
                let trials: Vec<_> =
                    (0..seed_count).into_par_iter().map(run_seed).collect::<Result<_>>()?;
                print_results(&name, post_edit_count, &trials);
                all_trials.entry(post_edit_count).or_default().extend(trials);
            }
        }
        for (post_edit_count, trials) in all_trials {
            print_results("All", post_edit_count, &trials);
        }
        Ok(())
    }
}
