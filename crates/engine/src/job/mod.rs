//! Builds the quote of a job, or the invoice of a delivery.

mod analyzer;
mod input;

use std::{
    fs,
    path::{Path, PathBuf},
};

pub use editcast_report::job::{
    JobHeader, JobReport, JobReportBuilder, JobReportOptions, Rates, ScoringFailure,
};

use self::{
    analyzer::{JobAnalyzer, SegmentAnalysis},
    input::{JobInput, add_memory_matches},
};
use crate::{
    Error, InputError, Model, Result, RowLocation, RowSource, Scorer, ScoringSummary,
    check_predicts_hter, scoring::RowStatistics,
};

/// The number of segments whose estimates are in memory at once.
const WINDOW_SEGMENT_COUNT: usize = 4_096;
/// The weights that `editcast-lab engines` measured. The result does not carry over to others.
const MEASURED_NEURAL_CHECKSUM: u32 = 0xbca2_ae69;
const NEURAL_MIN_PREDICTED_LEAD: f64 = 0.01;

/// How a job's segments are assigned to the rows of its report.
#[derive(Clone, Debug, Default)]
pub struct AnalysisOptions {
    /// Translation memories, as files or directories.
    pub memory_paths: Vec<PathBuf>,
    /// Treat every target as MT, whatever its origin and status.
    pub should_include_all: bool,
}

/// Returns the lead in predicted HTER from which `model` has been measured to rank engines as people
/// do. `light` has none: at every lead, it is wrong about one time in five.
pub fn get_min_predicted_lead(model: &Model) -> Option<f64> {
    (model.get_short_checksum() == MEASURED_NEURAL_CHECKSUM).then_some(NEURAL_MIN_PREDICTED_LEAD)
}

/// Reads the rates file at `path`.
pub fn load_rates(path: &Path) -> Result<Rates> {
    let text = fs::read_to_string(path).map_err(|cause| Error::from_io(path, cause))?;
    text.parse().map_err(|cause| {
        InputError::InvalidRates { path: path.into(), cause: Box::new(cause) }.into()
    })
}

/// Adds every segment of `source` to `builder`. For an invoice, open `source` with
/// [`crate::DeliveryOptions`].
pub fn analyze_job(
    source: &RowSource,
    scorer: &mut Scorer,
    options: &AnalysisOptions,
    builder: &mut JobReportBuilder,
) -> Result<ScoringSummary> {
    check_predicts_hter(scorer.estimator(), "the report")?;
    let reporter = source.reporter;
    let mut summary = ScoringSummary::default();
    let mut inputs = Vec::new();
    source.for_each_job_entry(|entry| {
        if entry.is_too_long {
            let error = Error::RowTooLong;
            let location = RowLocation::new(&entry.file, entry.line);
            builder.add_failure(ScoringFailure {
                file: entry.file,
                id: Some(format!("line {}", entry.line)),
                error: error.to_string(),
            });
            summary.add_row(RowStatistics::from_error(error.with_location(location)), reporter);
        } else {
            inputs.push(JobInput::new(entry, source)?);
        }
        Ok::<_, Error>(())
    })?;
    summary.skipped_counts += source.take_skipped_counts();
    if inputs.is_empty() {
        return Err(InputError::EmptyJob.into());
    }
    // Such segments are paid in full, so a missing or wrong pre-translation would inflate the invoice.
    let targets =
        inputs.iter().flat_map(|input| &input.delivered).filter(|target| !target.is_empty());
    if 2 * targets.clone().filter(|target| !target.has_original).count() > targets.count() {
        return Err(InputError::NoPretranslation.into());
    }
    if options.should_include_all {
        inputs.iter_mut().for_each(JobInput::reopen);
    }
    let rates = &builder.options().rates;
    add_memory_matches(&mut inputs, &options.memory_paths, rates.find_min_match_rate(), reporter)?;

    let analyzer = JobAnalyzer::new(scorer, &inputs, rates, reporter)?;
    reporter.start_stage("scoring", inputs.len() as u64);
    for window in inputs.chunks(WINDOW_SEGMENT_COUNT) {
        for (input, result) in window.iter().zip(analyzer.analyze_segments(window, reporter)?) {
            let SegmentAnalysis { analyzed, scored, mut statistics, limit_error } = result?;
            if let Some(error) = limit_error {
                builder.add_failure(ScoringFailure {
                    file: input.file.clone(),
                    id: Some(analyzed.segment.id.clone().unwrap_or(format!("line {}", input.line))),
                    error: error.to_string(),
                });
                statistics = Some(RowStatistics::from_error(input.locate_error(error)));
            }
            summary.add_row(statistics.unwrap_or_default(), reporter);
            builder.add_segment(analyzed, scored).map_err(InputError::MissingRate)?;
        }
    }
    reporter.finish_stage();
    builder.compare_engines(get_min_predicted_lead(scorer.model()), |context, engines| {
        scorer.estimator().with_view(|view| view.estimator.state.compare_engines(context, engines))
    });
    Ok(summary)
}
