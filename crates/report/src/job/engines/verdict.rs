//! Decides whether the evidence names the engine that needs the least editing.
//!
//! Two engines are compared on their post-edits if both have enough. Otherwise they are compared
//! on predictions, if the model is known to rank engines at a lead of that size.

use std::collections::BTreeMap;

use editcast_learn::MeanDifference;
use editcast_text::Key;
use serde::Serialize;

/// With fewer segments, the normal approximation of a mean HTER is poor.
const MIN_SEGMENTS: u64 = 30;
/// The smallest difference of mean HTER that is worth detecting.
const MIN_RELEVANT_DIFFERENCE: f64 = 0.03;
/// The difference that a first sample is sized for. Its post-edits then size the next.
const INITIAL_DIFFERENCE: f64 = 0.05;
/// The standard deviation of the HTER difference of two engines on one source; see `lab engines`.
const TYPICAL_STD_DEV: f64 = 0.24;
/// A test at 5% detects a difference of this many standard errors with a power of 80%.
const DETECTABLE_STANDARD_ERRORS: f64 = 2.8;

/// What is known of one engine's translation of one source.
#[derive(Clone, Copy, Debug, Default)]
pub struct EngineObservation {
    /// The frozen model's prediction, whose accuracy is measured.
    pub predicted_hter: Option<f64>,
    /// The HTER of its post-edit.
    pub hter: Option<f64>,
}

/// The evidence on the engines of one language pair, besides their translations.
#[derive(Clone, Copy)]
pub struct EngineEvidence<'a> {
    /// The lead in predicted HTER, beyond sampling error, from which the model has been measured to
    /// rank engines as people do. `None` if there is no such lead.
    pub min_predicted_lead: Option<f64>,
    /// Returns the first engine's mean HTER minus the second's, from the workspace's post-edits.
    pub compare_learned: &'a dyn Fn([&str; 2]) -> Option<MeanDifference>,
}

/// What a comparison of two engines is based on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum VerdictBasis {
    /// The model's predictions.
    Predictions,
    /// Measured HTER, in the input or in the workspace.
    PostEdits,
}

/// The choice among the engines of one language pair.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct EngineVerdict {
    /// The language pair.
    pub langs: String,
    /// The engine that is shown to need less editing than each of the others.
    pub winner: Option<String>,
    /// `Predictions` unless every comparison is of post-edits.
    pub basis: VerdictBasis,
    /// The engines that may be the best, in alphabetical order.
    pub candidates: Vec<String>,
    /// How many more sources to post-edit for each candidate. It is 0 if there is a winner, or if
    /// post-edits show that the candidates are practically equal.
    #[serde(rename = "segments_to_post_edit")]
    pub required_segment_count: u64,
}

/// The comparison of two engines.
struct PairComparison {
    basis: VerdictBasis,
    /// The first engine's mean HTER minus the second's.
    difference: f64,
    is_conclusive: bool,
    required_segment_count: u64,
}

/// Returns the number of post-edits per engine that detect `difference`.
fn compute_sample_size(std_dev: f64, difference: f64) -> f64 {
    (DETECTABLE_STANDARD_ERRORS * std_dev / difference.abs().max(MIN_RELEVANT_DIFFERENCE)).powi(2)
}

/// Returns how many segments to add to `current_count`, rounded up to a multiple of 10.
fn count_missing_segments(sample_size: f64, current_count: u64) -> u64 {
    (sample_size.ceil() as u64).saturating_sub(current_count).next_multiple_of(10)
}

/// The translations of one language pair, by engine and source.
#[derive(Clone, Debug, Default)]
pub struct EngineSamples(BTreeMap<String, BTreeMap<Key, EngineObservation>>);

impl EngineSamples {
    /// Adds a translation. Of a repeated source, the first prediction and post-edit count.
    pub fn add_observation(
        &mut self,
        engine: &str,
        source_key: Key,
        observation: EngineObservation,
    ) {
        let stored = self.0.entry(engine.into()).or_default().entry(source_key).or_default();
        stored.predicted_hter = stored.predicted_hter.or(observation.predicted_hter);
        stored.hter = stored.hter.or(observation.hter);
    }

    fn compute_paired_difference(
        &self,
        engines: [&str; 2],
        get_value: fn(&EngineObservation) -> Option<f64>,
    ) -> MeanDifference {
        let [first, second] = engines.map(|engine| &self.0[engine]);
        let smaller = if first.len() < second.len() { first } else { second };
        MeanDifference::from_pairs(
            smaller
                .keys()
                .filter_map(|key| Some(get_value(first.get(key)?)? - get_value(second.get(key)?)?)),
        )
    }

    fn compare_pair(&self, engines: [&str; 2], evidence: EngineEvidence) -> PairComparison {
        let in_input = self.compute_paired_difference(engines, |observation| observation.hter);
        let measurements = [in_input].into_iter().chain((evidence.compare_learned)(engines));
        let most_precise = measurements
            .filter(|measurement| measurement.count >= MIN_SEGMENTS)
            .min_by(|a, b| a.margin.total_cmp(&b.margin));
        if let Some(MeanDifference { value, margin, count }) = most_precise {
            let std_dev = margin / 2.0 * (count as f64).sqrt();
            return PairComparison {
                basis: VerdictBasis::PostEdits,
                difference: value,
                is_conclusive: value.abs() > margin,
                required_segment_count: count_missing_segments(
                    compute_sample_size(std_dev, value),
                    count,
                ),
            };
        }
        let predicted =
            self.compute_paired_difference(engines, |observation| observation.predicted_hter);
        let lead = predicted.value.abs() - predicted.margin;
        PairComparison {
            basis: VerdictBasis::Predictions,
            difference: predicted.value,
            is_conclusive: predicted.count >= MIN_SEGMENTS
                && evidence.min_predicted_lead.is_some_and(|min_lead| lead > min_lead),
            required_segment_count: count_missing_segments(
                compute_sample_size(TYPICAL_STD_DEV, INITIAL_DIFFERENCE),
                in_input.count,
            ),
        }
    }

    /// Chooses among `engines`, which must have observations. Returns `None` if there are fewer
    /// than two.
    pub fn choose_engine(
        &self,
        langs: &str,
        engines: &[&str],
        evidence: EngineEvidence,
    ) -> Option<EngineVerdict> {
        // If one engine is ahead of all others, this finds it in a linear number of comparisons.
        let leader = engines.iter().copied().reduce(|leader, engine| {
            let is_ahead = self.compare_pair([engine, leader], evidence).difference < 0.0;
            if is_ahead { engine } else { leader }
        })?;
        let mut basis = None;
        let mut candidates = vec![leader.to_owned()];
        let mut required_segment_count = 0;
        for &engine in engines.iter().filter(|&&engine| engine != leader) {
            let comparison = self.compare_pair([leader, engine], evidence);
            basis = Some(comparison.basis.min(basis.unwrap_or(VerdictBasis::PostEdits)));
            if !comparison.is_conclusive || comparison.difference >= 0.0 {
                candidates.push(engine.into());
                required_segment_count =
                    required_segment_count.max(comparison.required_segment_count);
            }
        }
        candidates.sort();
        Some(EngineVerdict {
            langs: langs.into(),
            winner: (candidates.len() == 1).then(|| leader.into()),
            basis: basis?,
            candidates,
            required_segment_count,
        })
    }
}

impl EngineVerdict {
    /// States the verdict as advice.
    pub fn format_advice(&self) -> String {
        let candidates = self.candidates.join(", ");
        let segment_count = self.required_segment_count;
        let advice = match (&self.winner, self.basis) {
            (Some(winner), VerdictBasis::PostEdits) => {
                format!("Use {winner}. Its post-edits needed the least editing.")
            }
            (Some(winner), VerdictBasis::Predictions) => format!(
                "Use {winner}. Its predicted lead is of a size at which this model ranks engines reliably."
            ),
            (None, _) if segment_count == 0 => format!(
                "Post-edits show no practical difference between {candidates}. Choose on other grounds."
            ),
            (None, VerdictBasis::PostEdits) => format!(
                "The post-edits so far do not separate {candidates}. Post-edit {segment_count} more segments from each, with the same sources."
            ),
            (None, VerdictBasis::Predictions) => format!(
                "This model cannot tell which of {candidates} is best. To find out, post-edit {segment_count} segments from each, with the same sources."
            ),
        };
        if self.langs.is_empty() { advice } else { format!("{}: {advice}", self.langs) }
    }
}
