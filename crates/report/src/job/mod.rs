//! The job report: a quote from predicted editing, or an invoice from measured editing.

mod analysis;
mod category;
mod delivered;
mod edits;
mod engines;
mod figures;
mod grouping;
mod page;
mod range;
mod rates;
mod rates_file;
mod records;
mod risk;
mod segment;
mod statement;
mod tables;
mod totals;
mod volume;
mod workbook;

use std::collections::{BTreeMap, HashMap};

use editcast_learn::MeanDifference;
use editcast_record::{Context, Flag};
use serde::Serialize;

use self::{
    analysis::Analysis, engines::EngineComparator, grouping::TotalsFormat, risk::RiskCurveBuilder,
    segment::MtSpan, volume::Volume,
};
pub use self::{
    analysis::{AnalyzedSegment, DeliveryOutcome, EffortPrediction},
    category::SegmentState,
    delivered::DeliveredSegment,
    edits::SegmentEdits,
    engines::{
        EngineComparison, EngineEvidence, EngineObservation, EngineRecommendation, EngineSamples,
        EngineSection, EngineVerdict, VerdictBasis,
    },
    range::TotalRange,
    rates::{MissingRateError, Rates},
    rates_file::RatesError,
    risk::{RISK_LEVELS, RiskPoint, build_risk_chart},
    segment::{JobSegment, SegmentSummary},
    totals::{BandTotals, GroupTotals, InvoiceTotals, JobTotals},
};

/// Options for a job report.
#[derive(Clone, Debug, Default)]
pub struct JobReportOptions {
    /// The prices, bands and pay.
    pub rates: Rates,
    /// Whether the segments have deliveries, from which the report is an invoice.
    pub is_invoice: bool,
    /// The maximum number of worst segments to list.
    pub max_worst_segments: usize,
    /// Omit the client's text, file names and non-numeric segment ids.
    pub should_hide_text: bool,
    /// `[tolerance, max_risk]`, if approval was requested.
    pub approval_limits: Option<[f64; 2]>,
}

/// What the report states about its inputs.
#[derive(Clone, Debug, Default, Serialize)]
pub struct JobHeader {
    /// The job's name, or the names of its inputs.
    pub job: String,
    /// The date of the report, as `YYYY-MM-DD`.
    pub date: String,
    /// Where the rates come from.
    pub rates: String,
    /// The names of the translation memories.
    pub memories: Vec<String>,
    /// The model's name.
    pub model: String,
    /// The number of post-edits in the workspace.
    #[serde(rename = "post_edits")]
    pub post_edit_count: u64,
    /// The language pairs that neither the model nor the workspace has seen.
    #[serde(rename = "unseen_langs")]
    pub unseen_language_pairs: Vec<String>,
}

/// A segment that could not be scored, or a file that could not be read.
#[derive(Clone, Debug, Serialize)]
pub struct ScoringFailure {
    /// The file's name.
    pub file: String,
    /// The segment's id, or `None` if the whole file is unreadable.
    pub id: Option<String>,
    /// The cause.
    pub error: String,
}

/// Accumulates segments into a [`JobReport`].
#[derive(Default)]
pub struct JobReportBuilder {
    options: JobReportOptions,
    segment_count: u64,
    analysis: Analysis,
    /// The names as shown, in input order.
    file_names: Vec<String>,
    file_indices: HashMap<String, usize>,
    delivered_segments: Vec<DeliveredSegment>,
    flag_counts: BTreeMap<Flag, u64>,
    risk_curves: RiskCurveBuilder,
    worst_segments: Vec<SegmentSummary>,
    audit_segments: Vec<SegmentSummary>,
    engine_comparator: EngineComparator,
    engine_section: EngineSection,
    failures: Vec<ScoringFailure>,
}

/// The quote or the invoice of a job.
#[derive(Debug, Serialize)]
pub struct JobReport {
    /// The job, date, rates and model.
    #[serde(flatten)]
    pub header: JobHeader,
    /// The ISO 4217 code of the costs, if the rates name one.
    pub currency: Option<String>,
    /// The counts and costs.
    #[serde(flatten)]
    pub totals: JobTotals,
    /// The number of segments with each flag.
    pub flags: BTreeMap<Flag, u64>,
    /// The fraction of words that could be approved at each risk level.
    pub risks: Vec<RiskPoint>,
    /// Which engine to use, if several translated the same sources.
    #[serde(flatten)]
    pub engine_section: EngineSection,
    /// The segments that a person must post-edit before any is approved.
    pub audits: Vec<SegmentSummary>,
    /// The segments with the highest predicted HTER.
    pub worst: Vec<SegmentSummary>,
    /// The segments and files that could not be scored.
    pub errors: Vec<ScoringFailure>,
    /// Every segment of an invoice.
    pub segments: Vec<DeliveredSegment>,
    #[serde(skip)]
    options: JobReportOptions,
    #[serde(skip)]
    format: TotalsFormat,
}

impl JobReportBuilder {
    /// Creates an empty builder.
    pub fn new(options: JobReportOptions) -> Self {
        Self { options, ..Self::default() }
    }

    /// The options.
    pub fn options(&self) -> &JobReportOptions {
        &self.options
    }

    /// Adds the next segment of the job. `scored` adds it to the sections on predictions.
    pub fn add_segment(
        &mut self,
        mut analyzed: AnalyzedSegment,
        scored: Option<JobSegment>,
    ) -> Result<(), MissingRateError> {
        self.segment_count += 1;
        let should_hide_text = self.options.should_hide_text;
        let file_index = *self.file_indices.entry(analyzed.file).or_insert_with_key(|name| {
            let file_number = self.file_names.len() + 1;
            self.file_names.push(if should_hide_text {
                format!("file {file_number}")
            } else {
                name.clone()
            });
            file_number - 1
        });
        analyzed.file = self.file_names[file_index].clone();
        // The id of a software string is often its text, so only numeric ids are kept.
        let id =
            analyzed.segment.id.take().filter(|id| !should_hide_text || id.parse::<u64>().is_ok());
        let id = id.unwrap_or_else(|| format!("row {}", self.segment_count));
        let is_flagged = scored.as_ref().is_some_and(|scored| !scored.summary.flags.is_empty());
        if let Some(mut scored) = scored {
            scored.summary.file.clone_from(&analyzed.file);
            scored.summary.id.clone_from(&id);
            self.add_scored_segment(scored);
        }
        analyzed.segment.id = Some(id);
        self.engine_comparator.add_segment(&analyzed, is_flagged, should_hide_text);

        let volume = Volume::from_segment(&analyzed.segment);
        if let Some(category) =
            self.analysis.add_segment(&analyzed, volume, file_index, &self.options.rates)?
        {
            self.delivered_segments.push(DeliveredSegment::new(
                analyzed,
                category,
                volume.word_count,
                should_hide_text,
            ));
        }
        Ok(())
    }

    fn add_scored_segment(&mut self, mut job_segment: JobSegment) {
        if self.options.should_hide_text {
            job_segment.summary.source = None;
            job_segment.summary.mt.clear();
            job_segment.summary.findings.clear();
        }
        if job_segment.is_audit {
            self.audit_segments.push(job_segment.summary.clone());
        }
        if !job_segment.is_open() {
            return;
        }
        for flag in &job_segment.summary.flags {
            *self.flag_counts.entry(*flag).or_default() += 1;
        }
        self.risk_curves.add_segment(&job_segment);
        let index = self.worst_segments.partition_point(|summary| {
            summary.predicted_hter >= job_segment.summary.predicted_hter
        });
        self.worst_segments.insert(index, job_segment.summary);
        self.worst_segments.truncate(self.options.max_worst_segments);
    }

    /// Records a segment or file that could not be scored.
    pub fn add_failure(&mut self, mut failure: ScoringFailure) {
        if self.options.should_hide_text {
            failure.file.clear();
            match &mut failure.id {
                Some(id) if id.parse::<u64>().is_err() => id.clear(),
                Some(_) => {}
                // A parse error quotes the file's name and content.
                None => failure.error = "the file cannot be read".into(),
            }
        }
        self.failures.push(failure);
    }

    /// Compares the engines, once all segments are added. The arguments are those of
    /// [`EngineEvidence`], for the language pair of a context.
    pub fn compare_engines(
        &mut self,
        min_predicted_lead: Option<f64>,
        compare_learned: impl Fn(&Context, [&str; 2]) -> Option<MeanDifference>,
    ) {
        let comparator = std::mem::take(&mut self.engine_comparator);
        self.engine_section = comparator.finish(min_predicted_lead, compare_learned);
        if self.options.is_invoice {
            self.engine_section.recommendations.clear();
        }
    }

    /// Computes the report.
    pub fn finish(self, header: JobHeader) -> JobReport {
        let JobReportOptions { rates, is_invoice, approval_limits, .. } = &self.options;
        let format = TotalsFormat {
            is_invoice: *is_invoice,
            decimal_count: rates.has_prices().then(|| rates.count_decimals()),
        };
        JobReport {
            header,
            currency: rates.currency.clone(),
            totals: format.compute_totals(self.analysis, &self.file_names),
            flags: self.flag_counts,
            risks: if *is_invoice {
                Vec::new()
            } else {
                self.risk_curves.finish(approval_limits.is_some())
            },
            engine_section: self.engine_section,
            audits: self.audit_segments,
            worst: self.worst_segments,
            errors: self.failures,
            segments: self.delivered_segments,
            options: self.options,
            format,
        }
    }
}
