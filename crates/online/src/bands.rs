//! Predicts the probability that a segment's HTER is in each effort band.
//!
//! Most segments need far less editing than their mean prediction, and a few far more, so the band
//! of the mean is a biased count. The prior is a beta-binomial distribution of edits with the
//! predicted mean. At each band's upper bound, a logistic regression corrects the prior's
//! cumulative probability from the language pair's recent outcomes. It is weighted by word count,
//! since words are what is counted.

use std::collections::{HashMap, HashSet};

use editcast_learn::{logit, sigmoid};
use editcast_model::get_tokenizer;
use editcast_record::{BandDistribution, Context, EffortBands, Segment};
use editcast_text::{Key, TextError};

use crate::{
    Estimator,
    state::{HterOutcome, compute_engine_domain_key, compute_text_key},
};

/// The sum of the parameters of the prior's beta distribution.
const CONCENTRATION: f64 = 3.0;
/// Beyond this length, the prior's shape barely changes.
const MAX_TOKEN_COUNT: u32 = 60;
const FEATURE_COUNT: usize = 3;
/// The precision of the normal prior of each regression weight.
const WEIGHT_PRECISIONS: [f64; FEATURE_COUNT] = [10.0, 2.0, 2.0];
const SWEEP_COUNT: usize = 30;
/// The variance of a job's level of editing, in log-odds, around a prediction without post-edits.
const PRIOR_LEVEL_VARIANCE: f64 = 3.0;
/// The part of that variance that no number of post-edits from other jobs removes.
const JOB_LEVEL_VARIANCE: f64 = 0.05;
/// What one outcome adds to the precision of the level.
const OUTCOME_PRECISION: f64 = 0.15;

type Features = [f64; FEATURE_COUNT];

/// Predicts band distributions for one language pair.
pub struct BandPredictor {
    /// The upper bound of each band but the last.
    bounds: Vec<f64>,
    /// The regression at each bound.
    weights: Vec<Features>,
    /// By engine and domain, since others say little about a job's level.
    outcome_counts: HashMap<Key, f64>,
    excluded_predictions: HashMap<Key, f64>,
}

/// The prior log-odds that HTER is at most `bound`.
fn compute_prior_log_odds(predicted_hter: f64, word_count: u32, bound: f64) -> f64 {
    // A translation's tokens include its final punctuation mark.
    let token_count = f64::from((word_count + 1).min(MAX_TOKEN_COUNT));
    let alpha = CONCENTRATION * predicted_hter.clamp(0.005, 0.995);
    let beta = CONCENTRATION - alpha;
    let mut mass = 1.0;
    let mut total_mass = 0.0;
    let mut mass_within_bound = 0.0;
    for edit_count in (0..=token_count as u32).map(f64::from) {
        total_mass += mass;
        if edit_count <= bound * token_count + 1e-9 {
            mass_within_bound += mass;
        }
        let kept_count = token_count - edit_count;
        mass *=
            kept_count * (edit_count + alpha) / ((edit_count + 1.0) * (kept_count - 1.0 + beta));
    }
    logit(mass_within_bound / total_mass)
}

/// The input of the regression at one bound.
struct RegressionInput {
    prior_log_odds: f64,
    features: Features,
}

impl RegressionInput {
    fn new(predicted_hter: f64, word_count: u32, bound: f64) -> Self {
        let prior_log_odds = compute_prior_log_odds(predicted_hter, word_count, bound);
        let log_length = (f64::from(word_count.max(1)) / 15.0).ln();
        Self { prior_log_odds, features: [1.0, logit(predicted_hter) - logit(0.15), log_length] }
    }

    fn compute_log_odds(&self, weights: &Features) -> f64 {
        let terms = self.features.iter().zip(weights).map(|(feature, weight)| feature * weight);
        self.prior_log_odds + terms.sum::<f64>()
    }
}

/// Maximizes the posterior by coordinate-wise Newton steps.
fn fit_weights(outcomes: &[&HterOutcome], bound: f64) -> Features {
    let create_input = |outcome: &&HterOutcome| {
        RegressionInput::new(outcome.predicted_hter, outcome.word_count, bound)
    };
    let inputs = Vec::from_iter(outcomes.iter().map(create_input));
    let total_word_count: f64 = outcomes.iter().map(|outcome| f64::from(outcome.word_count)).sum();
    let weight_per_word = outcomes.len() as f64 / total_word_count.max(1.0);
    let mut weights = [0.0; FEATURE_COUNT];
    for index in (0..FEATURE_COUNT).cycle().take(SWEEP_COUNT * FEATURE_COUNT) {
        let mut gradient = -WEIGHT_PRECISIONS[index] * weights[index];
        let mut curvature = WEIGHT_PRECISIONS[index];
        for (input, outcome) in inputs.iter().zip(outcomes) {
            let probability = sigmoid(input.compute_log_odds(&weights));
            let feature = input.features[index];
            let weighted_feature = weight_per_word * f64::from(outcome.word_count) * feature;
            gradient += weighted_feature * (f64::from(outcome.hter <= bound) - probability);
            curvature += weighted_feature * feature * probability * (1.0 - probability);
        }
        // A full step can overshoot where the probabilities are near 0 or 1.
        weights[index] += (gradient / curvature).clamp(-0.5, 0.5);
    }
    weights
}

impl BandPredictor {
    /// Identifies the post-edits of the source and the MT of `segment`.
    pub fn compute_text_key(segment: &Segment) -> Key {
        compute_text_key(segment)
    }

    /// Fits the predictor for the language pair of `context`, without the post-edits that have one
    /// of `excluded_text_keys`.
    pub fn fit(
        estimator: &Estimator,
        context: &Context,
        bands: &EffortBands,
        excluded_text_keys: &HashSet<Key>,
    ) -> Self {
        let (excluded_outcomes, outcomes): (Vec<&HterOutcome>, Vec<_>) =
            (estimator.state.outcomes.iter_outcomes(context))
                .partition(|outcome| excluded_text_keys.contains(&outcome.text_key));
        // In reverse, so that the earliest prediction of a repeated segment is kept.
        let predictions = excluded_outcomes
            .iter()
            .rev()
            .map(|outcome| (outcome.text_key, outcome.predicted_hter));
        Self {
            excluded_predictions: predictions.collect(),
            ..Self::from_outcomes(&outcomes, bands)
        }
    }

    /// Returns the HTER that was predicted for `segment` before its excluded post-edit was learned.
    pub fn find_earlier_prediction(&self, segment: &Segment) -> Option<f64> {
        self.excluded_predictions.get(&compute_text_key(segment)).copied()
    }

    fn from_outcomes(outcomes: &[&HterOutcome], bands: &EffortBands) -> Self {
        let mut bounds = Vec::from_iter(bands.as_slice().iter().map(|band| band.max_hter));
        bounds.pop();
        let mut outcome_counts = HashMap::new();
        for outcome in outcomes {
            *outcome_counts.entry(outcome.engine_domain_key).or_default() += 1.0;
        }
        let weights = bounds.iter().map(|&bound| fit_weights(outcomes, bound)).collect();
        Self { bounds, weights, outcome_counts, excluded_predictions: HashMap::new() }
    }

    /// Returns the distribution of `segment`, whose mean prediction is `predicted_hter`.
    pub fn predict(
        &self,
        segment: &Segment,
        predicted_hter: f64,
    ) -> Result<BandDistribution, TextError> {
        let word_count =
            get_tokenizer(segment).tokenize(&segment.source)?.count_words(&segment.source);
        let log_odds =
            Vec::from_iter(self.bounds.iter().zip(&self.weights).map(|(&bound, weights)| {
                RegressionInput::new(predicted_hter, word_count as u32, bound)
                    .compute_log_odds(weights)
            }));
        let compute_probabilities = |shift: f64| {
            let mut previous = 0.0;
            let cumulative = log_odds.iter().map(|log_odds| sigmoid(log_odds + shift)).chain([1.0]);
            Vec::from_iter(cumulative.map(|cumulative| {
                // The regressions are separate, so their curves can cross.
                let probability = f64::max(cumulative - previous, 0.0);
                previous += probability;
                probability
            }))
        };
        let outcome_count = self.outcome_counts.get(&compute_engine_domain_key(&segment.context));
        let precision =
            1.0 / PRIOR_LEVEL_VARIANCE + OUTCOME_PRECISION * outcome_count.unwrap_or(&0.0);
        let shift = BandDistribution::Z_SCORE * (JOB_LEVEL_VARIANCE + 1.0 / precision).sqrt();
        Ok(BandDistribution {
            expected: compute_probabilities(0.0),
            low: compute_probabilities(shift),
            high: compute_probabilities(-shift),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn predict_after(outcome_count: usize) -> BandDistribution {
        let segment = Segment { source: "word ".repeat(10), ..Segment::default() };
        // The mean HTER is 0.2, but no segment is in that band.
        let outcomes = Vec::from_iter((0..outcome_count).map(|index| HterOutcome {
            predicted_hter: 0.2,
            hter: if index % 4 == 0 { 0.8 } else { 0.0 },
            word_count: 10,
            engine_domain_key: compute_engine_domain_key(&segment.context),
            text_key: 0,
        }));
        let predictor =
            BandPredictor::from_outcomes(&Vec::from_iter(&outcomes), &EffortBands::default());
        predictor.predict(&segment, 0.2).unwrap()
    }

    #[test]
    fn outcomes_calibrate_band_probabilities() {
        for (actual, expected) in
            predict_after(2_000).expected.into_iter().zip([0.75, 0.0, 0.0, 0.0, 0.25])
        {
            assert!((actual - expected).abs() < 0.03, "{actual} for {expected}");
        }
    }

    #[test]
    fn outcomes_narrow_the_range() {
        let [initial, learned] = [0, 400].map(predict_after);
        assert!((initial.expected.iter().sum::<f64>() - 1.0).abs() < 1e-9);
        assert!(learned.low[0] > learned.high[0]);
        assert!(learned.low[0] - learned.high[0] < 0.5 * (initial.low[0] - initial.high[0]));
    }
}
