//! The predictions for a segment.

use std::mem;

use serde::Serialize;

use crate::{Decision, Finding, FindingRecord, Flag, OffsetUnit, PredictionToken};

/// The prediction of one label, with an 80% prediction interval.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct IntervalPrediction {
    /// The expected value.
    pub value: f64,
    /// The lower end of the interval.
    pub low: f64,
    /// The upper end of the interval.
    pub high: f64,
}

/// One word of the MT with its edit probability.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema), schema(as = Word))]
pub struct WordPrediction<'a> {
    /// The text of the word.
    pub text: &'a str,
    /// The start offset in the MT, in code points.
    pub start: u32,
    /// The exclusive end offset in the MT, in code points.
    pub end: u32,
    /// The probability that it will be edited.
    pub p_edit: f64,
    /// Whether the word is tagged BAD, because `p_edit` is high for its language pair.
    #[serde(rename = "doubtful", skip_serializing_if = "std::ops::Not::not")]
    pub is_bad: bool,
}

/// The predictions, flags and decision for one segment.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Estimate<'a> {
    /// A prediction for each label of the model or the workspace, sorted by label name.
    pub predictions: Vec<(&'a str, IntervalPrediction)>,
    /// The probability that the MT needs no edit, including letter case. Requires an HTER
    /// prediction.
    pub p_clean: Option<f64>,
    /// The expected human rating, from 0 to 100; higher is better. Requires a model that predicts DA.
    pub quality: Option<f64>,
    /// The words of the MT.
    pub words: Vec<WordPrediction<'a>>,
    /// The probability of a critical meaning error. Requires a model with an encoder.
    pub p_critical: Option<f64>,
    /// The checks that found an error.
    pub flags: Vec<Flag>,
    /// The errors and warnings, with byte ranges into `source` and `mt`.
    pub findings: Vec<Finding>,
    /// The segment's source.
    pub source: &'a str,
    /// The segment's MT; empty if it has none.
    pub mt: &'a str,
    /// The unit of the offsets in `words` and in [`Estimate::list_finding_records`].
    pub offset_unit: OffsetUnit,
    /// The reason why the segment is not approved, if approval was requested.
    pub rejection_reason: Option<String>,
    /// The frozen model's HTER prediction, without online learning.
    pub frozen_hter: Option<f64>,
    /// Records the model, the HTER prediction and the decision. Requires an HTER prediction.
    pub receipt: Option<PredictionToken>,
    /// Whether neither the model nor the workspace has seen the language pair, which makes the
    /// prediction less accurate.
    pub is_unseen_language_pair: bool,
    /// The main contributions to the prediction, if requested.
    pub explanation: Option<String>,
}

impl<'a> Estimate<'a> {
    /// Returns the name and prediction of `label`, or else of the first label.
    pub fn get_prediction_or_first(&self, label: &str) -> Option<(&'a str, IntervalPrediction)> {
        self.predictions
            .iter()
            .find(|(name, _)| *name == label)
            .or(self.predictions.first())
            .copied()
    }

    /// Whether the MT is flagged as empty, untranslated or in the wrong language.
    pub fn has_fatal_flag(&self) -> bool {
        let is_fatal = |flag| [Flag::Empty, Flag::Untranslated, Flag::WrongLanguage].contains(flag);
        self.flags.iter().any(is_fatal)
    }

    /// Returns the findings, with offsets in `offset_unit`.
    pub fn list_finding_records(&self) -> Vec<FindingRecord> {
        FindingRecord::convert_findings(&self.findings, self.source, self.mt, self.offset_unit)
    }

    /// Converts the offsets from code points to UTF-16 code units.
    pub fn into_utf16_offsets(mut self) -> Self {
        self.offset_unit = OffsetUnit::Utf16;
        let mut chars = self.mt.chars();
        let mut code_point_offset = 0;
        let mut utf16_offset = 0;
        for offset in self.words.iter_mut().flat_map(|word| [&mut word.start, &mut word.end]) {
            utf16_offset += chars
                .by_ref()
                .take((*offset - code_point_offset) as usize)
                .map(char::len_utf16)
                .sum::<usize>() as u32;
            code_point_offset = mem::replace(offset, utf16_offset);
        }
        self
    }

    /// Splits `mt` into spans, each paired with whether it is a run of words tagged BAD.
    pub fn split_bad_spans<'m>(&self, mt: &'m str) -> Vec<(&'m str, bool)> {
        let mut remainder = mt;
        let mut consumed_char_count = 0;
        let mut spans = Vec::new();
        let runs = self.words.chunk_by(|a, b| a.is_bad == b.is_bad);
        for run in runs.filter(|run| run[0].is_bad) {
            for (end, is_bad) in [(run[0].start, false), (run[run.len() - 1].end, true)] {
                let split_offset = remainder
                    .char_indices()
                    .nth((end - consumed_char_count) as usize)
                    .map_or(remainder.len(), |(offset, _)| offset);
                spans.push((&remainder[..split_offset], is_bad));
                remainder = &remainder[split_offset..];
                consumed_char_count = end;
            }
        }
        spans.push((remainder, false));
        spans
    }

    /// Returns the routing decision. Requires an HTER prediction.
    pub fn get_decision(&self) -> Option<Decision> {
        self.receipt.map(|receipt| receipt.decision)
    }

    /// Whether a person must post-edit the segment before its job's approvals are released.
    pub fn is_audit(&self) -> bool {
        self.receipt.is_some_and(|receipt| receipt.is_audit())
    }

    /// Returns the prediction of `label`, if there is one.
    pub fn get_prediction(&self, label: &str) -> Option<IntervalPrediction> {
        self.predictions.iter().find(|(name, _)| *name == label).map(|&(_, prediction)| prediction)
    }
}
