//! Paired bootstrap resampling of the systems' scores (Koehn, 2004).

use std::collections::BTreeMap;

use editcast_learn::metrics::{compute_percentile_interval, evaluate_resamples};
use serde::Serialize;

const SIGNIFICANCE_LEVEL: f64 = 0.05;
/// Smaller differences of mean `quality` are rounding errors.
const TIE_TOLERANCE: f64 = 1e-9;

/// The `quality` of each source that a system translated, by the index of the source.
pub(super) type SourceScores = BTreeMap<usize, f64>;

/// The mean `quality` of one system.
#[derive(Clone, Debug, Serialize)]
pub struct SystemScore {
    /// The engine or file.
    pub system: String,
    /// The number of its segments.
    #[serde(rename = "segments")]
    pub segment_count: usize,
    /// Their mean `quality`.
    pub quality: f64,
    /// The lower bound of the mean's 95% interval.
    pub low: f64,
    /// The upper bound of that interval.
    pub high: f64,
}

/// The difference between two systems, on the sources that both translated.
#[derive(Clone, Debug, Serialize)]
pub struct SystemDifference {
    /// The system with the higher mean over all of its segments.
    pub system: String,
    /// The system that it is compared with.
    #[serde(rename = "other")]
    pub other_system: String,
    /// The number of shared sources.
    #[serde(rename = "segments")]
    pub segment_count: usize,
    /// The mean `quality` of `system` minus that of `other_system`.
    pub difference: f64,
    /// The lower bound of the difference's 95% interval.
    pub low: f64,
    /// The upper bound of that interval.
    pub high: f64,
    /// The fraction of the resamples in which `system` is ahead.
    #[serde(rename = "wins")]
    pub win_fraction: f64,
    /// The fraction of the resamples in which neither is.
    #[serde(rename = "ties")]
    pub tie_fraction: f64,
    /// The two-sided p-value of the difference.
    pub p_value: f64,
    /// Whether `p_value` is at most 0.05.
    #[serde(rename = "significant")]
    pub is_significant: bool,
}

fn compute_mean(scores: &SourceScores) -> f64 {
    scores.values().sum::<f64>() / scores.len() as f64
}

/// Returns the mean of `scores` in each resample that has one. The same `source_count` and `seed`
/// give the same resamples.
fn resample_means(scores: &SourceScores, source_count: usize, seed: u64) -> Vec<f64> {
    let scores = Vec::from_iter(scores.iter().map(|(&index, &score)| (index, score)));
    let mut means = evaluate_resamples(source_count, seed, |counts| {
        let mut sum = 0.0;
        let mut total_count = 0.0;
        for &(index, score) in &scores {
            sum += counts[index] * score;
            total_count += counts[index];
        }
        sum / total_count
    });
    means.retain(|mean| !mean.is_nan());
    means
}

/// A system's scores, with their mean in each resample.
struct ResampledSystem {
    name: String,
    scores: SourceScores,
    means: Vec<f64>,
}

impl ResampledSystem {
    fn to_score(&self) -> SystemScore {
        let (low, high) = compute_percentile_interval(self.means.iter().copied());
        SystemScore {
            system: self.name.clone(),
            segment_count: self.scores.len(),
            quality: compute_mean(&self.scores),
            low,
            high,
        }
    }

    /// Returns `None` if the systems share no source.
    fn compare_with(
        &self,
        other: &Self,
        source_count: usize,
        seed: u64,
    ) -> Option<SystemDifference> {
        let differences =
            self.scores.iter().filter_map(|(index, score)| Some(score - other.scores.get(index)?));
        let differences = SourceScores::from_iter(differences.enumerate());
        let segment_count = differences.len();
        let means = match segment_count {
            0 => return None,
            // The difference of the means is the mean of the differences.
            _ if segment_count == source_count => {
                self.means.iter().zip(&other.means).map(|(mean, other)| mean - other).collect()
            }
            _ => resample_means(&differences, segment_count, seed),
        };
        let resample_count = means.len() as f64;
        let win_count = means.iter().filter(|&&mean| mean > TIE_TOLERANCE).count() as f64;
        let loss_count = means.iter().filter(|&&mean| mean < -TIE_TOLERANCE).count() as f64;
        let tail_fraction =
            (resample_count - win_count.max(loss_count) + 1.0) / (resample_count + 1.0);
        // The bootstrap is overconfident on few segments, where no test can be below the sign test.
        let min_p_value = 0.5_f64.powf(segment_count as f64 - 1.0);
        let p_value = (2.0 * tail_fraction).clamp(min_p_value, 1.0);
        let (low, high) = compute_percentile_interval(means.into_iter());
        Some(SystemDifference {
            system: self.name.clone(),
            other_system: other.name.clone(),
            segment_count,
            difference: compute_mean(&differences),
            low,
            high,
            win_fraction: win_count / resample_count,
            tie_fraction: (resample_count - win_count - loss_count) / resample_count,
            p_value,
            is_significant: p_value <= SIGNIFICANCE_LEVEL,
        })
    }
}

/// Returns the systems by descending mean, and the difference of each pair that shares a source.
pub(super) fn compare_scores(
    scores_by_system: BTreeMap<String, SourceScores>,
    source_count: usize,
    seed: u64,
) -> (Vec<SystemScore>, Vec<SystemDifference>) {
    let mut systems = Vec::from_iter(scores_by_system.into_iter().map(|(name, scores)| {
        ResampledSystem { name, means: resample_means(&scores, source_count, seed), scores }
    }));
    systems.sort_by(|a, b| compute_mean(&b.scores).total_cmp(&compute_mean(&a.scores)));
    let mut differences = Vec::new();
    for (index, system) in systems.iter().enumerate() {
        let others = systems[index + 1..].iter();
        differences
            .extend(others.filter_map(|other| system.compare_with(other, source_count, seed)));
    }
    (systems.iter().map(ResampledSystem::to_score).collect(), differences)
}
