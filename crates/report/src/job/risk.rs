//! Risk-coverage curves: the fraction of words that could be approved at each risk level.

use editcast_record::SegmentStatus;
use serde::Serialize;

use super::JobSegment;
use crate::{Chart, ChartPoint, LineChart, Series};

/// The risk levels at which the curves are evaluated.
pub const RISK_LEVELS: [f64; 10] = [0.01, 0.02, 0.05, 0.1, 0.15, 0.2, 0.25, 0.3, 0.4, 0.5];

/// The fractions of open MT words that could be approved at one risk level.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct RiskPoint {
    /// The maximum fraction of bad segments among those approved.
    pub risk: f64,
    /// The fraction that the audits so far certify. Requires a tolerance.
    #[serde(rename = "certified")]
    pub certified_fraction: Option<f64>,
    /// The fraction that could be approved if `p_clean` is calibrated, counting any edit as bad.
    #[serde(rename = "forecast")]
    pub predicted_fraction: Option<f64>,
}

/// An open segment without flags, which could be approved.
struct RiskCandidate {
    /// The probability that the segment needs any edit.
    p_edit: f32,
    word_count: u32,
}

#[derive(Default)]
pub(super) struct RiskCurveBuilder {
    word_count: u64,
    certified_word_counts: [u64; RISK_LEVELS.len()],
    candidates: Vec<RiskCandidate>,
}

impl RiskCurveBuilder {
    pub fn add_segment(&mut self, segment: &JobSegment) {
        let word_count = segment.summary.word_count;
        self.word_count += word_count;
        for (certified_word_count, is_certified) in
            self.certified_word_counts.iter_mut().zip(segment.certified_by_risk)
        {
            if is_certified {
                *certified_word_count += word_count;
            }
        }
        if segment.status == SegmentStatus::Open && segment.summary.flags.is_empty() {
            self.candidates.push(RiskCandidate {
                p_edit: 1.0 - segment.p_clean as f32,
                word_count: word_count as u32,
            });
        }
    }

    pub fn finish(mut self, has_tolerance: bool) -> Vec<RiskPoint> {
        self.candidates.sort_by(|a, b| a.p_edit.total_cmp(&b.p_edit));
        let to_fraction = |word_count: u64| {
            (word_count as f64 / self.word_count.max(1) as f64 * 1e4).round() / 1e4
        };
        let create_point = |(risk, certified_word_count): (f64, u64)| {
            let mut excess_risk = 0.0;
            let approved_candidates = self.candidates.iter().take_while(|candidate| {
                excess_risk += f64::from(candidate.p_edit) - risk;
                excess_risk <= 0.0
            });
            let predicted_fraction = Some(to_fraction(
                approved_candidates.map(|candidate| u64::from(candidate.word_count)).sum(),
            ));
            RiskPoint {
                risk,
                certified_fraction: has_tolerance.then(|| to_fraction(certified_word_count)),
                predicted_fraction,
            }
        };
        RISK_LEVELS.into_iter().zip(self.certified_word_counts).map(create_point).collect()
    }
}

/// Builds the chart of the certified and the predicted curve. A curve with missing values is
/// omitted.
pub fn build_risk_chart(points: &[RiskPoint]) -> Chart {
    let create_series = |name: &str, style_index, get_fraction: fn(&RiskPoint) -> Option<f64>| {
        let create_point = |risk_point: &RiskPoint| {
            Some(ChartPoint {
                x: 100.0 * risk_point.risk,
                y: 100.0 * get_fraction(risk_point)?,
                margin: 0.0,
            })
        };
        Some(Series {
            name: name.into(),
            style_index,
            points: points.iter().map(create_point).collect::<Option<_>>()?,
        })
    };
    let curves = [
        create_series("certified: more editing than the tolerance", 0, |risk_point| {
            risk_point.certified_fraction
        }),
        create_series("predicted, with no guarantee: any edit at all", 1, |risk_point| {
            risk_point.predicted_fraction
        }),
    ];
    Chart::Lines(LineChart {
        x_label: "Risk: bad segments among those skipped, %".into(),
        y_label: "Words approved, %".into(),
        series: curves.into_iter().flatten().collect(),
    })
}
