//! Scores and measures the segments of a job, on all threads.

use std::collections::{HashMap, HashSet, hash_map::Entry};

use editcast_online::{ApprovalCriteria, BandPredictor, JobPlan};
use editcast_record::{Context, Decision, EffortBands, Estimate, HTER, Language, SECONDS};
use editcast_report::job::{
    AnalyzedSegment, DeliveryOutcome, EffortPrediction, JobSegment, RISK_LEVELS, Rates,
};
use rayon::prelude::*;

use super::input::JobInput;
use crate::{
    Error, InputError, Reporter, Result, Scorer, ScoringInput, pipeline::compute_chunk_size,
    scoring::RowStatistics,
};

type LanguagePair = [Option<Language>; 2];

struct LanguagePredictor {
    bands: EffortBands,
    predictor: BandPredictor,
}

/// The results for one segment.
pub(super) struct SegmentAnalysis {
    pub analyzed: AnalyzedSegment,
    pub scored: Option<JobSegment>,
    pub statistics: Option<RowStatistics>,
    /// The size limit that it exceeds.
    pub limit_error: Option<Error>,
}

pub(super) struct JobAnalyzer<'a> {
    scorer: &'a Scorer,
    predictors: HashMap<LanguagePair, LanguagePredictor>,
    /// The approvals at each of [`RISK_LEVELS`]; empty unless approval is requested.
    plans_by_risk: Vec<JobPlan>,
}

fn get_language_pair(context: &Context) -> LanguagePair {
    [context.source_lang.clone(), context.target_lang.clone()]
}

fn list_scoring_inputs(inputs: &[JobInput]) -> Vec<ScoringInput> {
    inputs.iter().filter(|input| input.should_score).map(|input| input.scoring.clone()).collect()
}

/// Applies `process_chunk` to chunks of `inputs` in parallel, and returns its results in order.
fn map_chunks<T: Send>(
    scorer: &Scorer,
    inputs: &[JobInput],
    reporter: &dyn Reporter,
    process_chunk: impl Fn(&[JobInput]) -> Vec<T> + Sync,
) -> Result<Vec<T>> {
    let chunks = inputs.par_chunks(compute_chunk_size(Some(scorer.model()), inputs.len()));
    let process_unless_cancelled = |chunk: &[JobInput]| {
        reporter.advance(chunk.len() as u64);
        (!reporter.is_cancelled()).then(|| process_chunk(chunk))
    };
    let results: Option<Vec<_>> = chunks.map(process_unless_cancelled).collect();
    Ok(results.ok_or(Error::Cancelled)?.into_iter().flatten().collect())
}

impl<'a> JobAnalyzer<'a> {
    /// Prepares for the whole job `inputs`: fits its band predictors, and plans its audit.
    pub fn new(
        scorer: &'a mut Scorer,
        inputs: &[JobInput],
        rates: &Rates,
        reporter: &dyn Reporter,
    ) -> Result<Self> {
        // An invoice's quote must not have learned the post-edits that it is compared with.
        let delivered_inputs = inputs.iter().filter(|input| input.delivered.is_some());
        let delivered_keys = HashSet::from_iter(
            delivered_inputs.map(|input| BandPredictor::compute_text_key(&input.scoring.segment)),
        );
        let mut predictors = HashMap::new();
        for context in inputs.iter().map(|input| &input.scoring.segment.context) {
            if let Entry::Vacant(entry) = predictors.entry(get_language_pair(context)) {
                let bands = rates.find_bands(context).map_err(InputError::MissingRate)?;
                let predictor = scorer.estimator().with_view(|view| {
                    BandPredictor::fit(&view.estimator, context, &bands, &delivered_keys)
                });
                entry.insert(LanguagePredictor { bands, predictor });
            }
        }
        if inputs.iter().any(|input| input.should_score) {
            scorer.model().load_encoder(reporter)?;
        }

        let mut plans_by_risk = Vec::new();
        if let Some(criteria) = scorer.policy().approval {
            reporter.start_stage("ranking", inputs.len() as u64);
            // A segment that fails is no candidate. The scoring pass reports it.
            let candidates = map_chunks(scorer, inputs, reporter, |chunk| {
                scorer
                    .create_candidates(&list_scoring_inputs(chunk))
                    .into_iter()
                    .flatten()
                    .collect()
            })?;
            scorer.plan_audit(&candidates);
            plans_by_risk.extend(RISK_LEVELS.map(|max_risk| {
                let criteria = ApprovalCriteria { max_risk, ..criteria };
                scorer
                    .estimator()
                    .with_view(|view| view.estimator.plan_approval(&candidates, criteria))
            }));
        }
        Ok(Self { scorer, predictors, plans_by_risk })
    }

    /// Returns a result for each of `inputs`.
    pub fn analyze_segments(
        &self,
        inputs: &[JobInput],
        reporter: &dyn Reporter,
    ) -> Result<Vec<Result<SegmentAnalysis>>> {
        map_chunks(self.scorer, inputs, reporter, |chunk| {
            let scored_inputs = Vec::from_iter(chunk.iter().filter(|input| input.should_score));
            let mut scored_results = self
                .scorer
                .score_batch(&list_scoring_inputs(chunk), |index, estimate| {
                    self.analyze_segment(scored_inputs[index], Some(estimate))
                })
                .into_iter();
            let analyze_input = |input: &JobInput| {
                let scored_result = if input.should_score { scored_results.next() } else { None };
                let result = scored_result.unwrap_or_else(|| self.analyze_segment(input, None));
                result.map_err(|error| input.locate_error(error))
            };
            chunk.iter().map(analyze_input).collect()
        })
    }

    fn analyze_segment(
        &self,
        input: &JobInput,
        estimate: Option<Result<Estimate>>,
    ) -> Result<SegmentAnalysis> {
        let mut analysis = SegmentAnalysis {
            analyzed: AnalyzedSegment {
                file: input.file.clone(),
                segment: input.scoring.segment.clone(),
                state: input.state,
                prediction: None,
                delivery: input.delivered.as_ref().map(|_| DeliveryOutcome::Unmeasured),
                post_edit_hter: input.measure_post_edit(),
            },
            scored: None,
            statistics: None,
            limit_error: None,
        };
        let prediction_result = estimate
            .transpose()
            .and_then(|estimate| self.add_prediction(input, estimate, &mut analysis));
        let delivery_result =
            input.measure_delivery().map(|delivery| analysis.analyzed.delivery = delivery);
        match prediction_result.and(delivery_result) {
            Err(error) if error.is_size_limit() => analysis.limit_error = Some(error),
            result => result?,
        }
        Ok(analysis)
    }

    /// Without an `estimate`, a delivered segment has the prediction of its receipt.
    fn add_prediction(
        &self,
        input: &JobInput,
        estimate: Option<Estimate>,
        analysis: &mut SegmentAnalysis,
    ) -> Result<()> {
        let segment = &input.scoring.segment;
        let LanguagePredictor { bands, predictor } =
            &self.predictors[&get_language_pair(&segment.context)];
        let get_value = |label| Some(estimate.as_ref()?.get_prediction(label)?.value);
        let issued_hter = input.scoring.receipt.map(|receipt| receipt.predicted_hter);
        let rescored_hter =
            get_value(HTER).map(|hter| predictor.find_earlier_prediction(segment).unwrap_or(hter));
        let Some(hter) = rescored_hter.or(issued_hter) else { return Ok(()) };
        analysis.analyzed.prediction = Some(EffortPrediction {
            hter,
            frozen_hter: estimate.as_ref().and_then(|estimate| estimate.frozen_hter),
            seconds: get_value(SECONDS),
            distribution: predictor.predict(segment, hter)?,
        });
        let Some(estimate) = estimate else { return Ok(()) };
        if input.delivered.is_none() {
            analysis.analyzed.state.is_approved =
                estimate.get_decision() == Some(Decision::Approve);
            let approved_by_risk = std::array::from_fn(|index| {
                self.plans_by_risk.get(index).is_some_and(|plan| plan.is_approved(segment))
            });
            analysis.scored =
                JobSegment::new((segment, input.state.status), &estimate, bands, approved_by_risk);
        }
        analysis.statistics =
            Some(RowStatistics::new(segment, estimate, self.scorer.policy(), true));
        Ok(())
    }
}
