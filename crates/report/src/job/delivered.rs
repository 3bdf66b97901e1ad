//! The segments of an invoice.

use serde::Serialize;

use super::{
    AnalyzedSegment, DeliveryOutcome,
    category::{Category, format_langs},
    grouping::compute_ratio,
};
use crate::DiffSpan;

/// A delivered segment with its measured editing.
#[derive(Clone, Debug, Serialize)]
pub struct DeliveredSegment {
    pub(super) file: String,
    pub(super) id: String,
    langs: String,
    pub(super) translator: Option<String>,
    engine: Option<String>,
    band: String,
    category: &'static str,
    #[serde(rename = "words")]
    word_count: usize,
    /// `None` unless the segment had a target before editing.
    pub(super) hter: Option<f64>,
    #[serde(rename = "character_edits")]
    character_edit_count: Option<usize>,
    pub(super) character_distance: Option<f64>,
    /// The texts are `None` if they are hidden.
    pub(super) source: Option<String>,
    before: Option<String>,
    after: Option<String>,
    #[serde(rename = "diff")]
    formatted_diff: Option<String>,
    #[serde(skip)]
    pub(super) diff: Vec<DiffSpan>,
    #[serde(skip)]
    pub(super) label: String,
    #[serde(skip)]
    pub(super) is_edited: bool,
    #[serde(skip)]
    pub(super) source_lang: Option<String>,
    #[serde(skip)]
    pub(super) target_lang: Option<String>,
}

impl DeliveredSegment {
    /// The file name and id of `analyzed` must already be hidden if `should_hide_text`.
    pub(super) fn new(
        analyzed: AnalyzedSegment,
        category: Category,
        word_count: usize,
        should_hide_text: bool,
    ) -> Self {
        let AnalyzedSegment { file, segment, delivery, .. } = analyzed;
        let edits = match delivery {
            Some(DeliveryOutcome::Completed(edits) | DeliveryOutcome::Unmatched(edits)) => {
                Some(edits)
            }
            _ => None,
        };
        let had_target = segment.mt.as_ref().is_some_and(|target| !target.trim().is_empty());
        let measured_edits = if had_target { edits.as_ref() } else { None };
        let shown_edits = if should_hide_text { None } else { edits.as_ref() };
        let context = segment.context;
        Self {
            file,
            id: segment.id.unwrap_or_default(),
            langs: format_langs(&context),
            translator: context.translator,
            engine: context.engine,
            band: category.format_name(),
            category: category.as_str(),
            word_count,
            hter: measured_edits
                .and_then(|edits| compute_ratio(edits.word_edits.compute_hter(), 1.0)),
            character_edit_count: edits.as_ref().map(|edits| edits.character_edit_count),
            character_distance: measured_edits.and_then(|edits| {
                compute_ratio(edits.character_edit_count as f64, edits.character_count as f64)
            }),
            source: (!should_hide_text).then_some(segment.source),
            before: if should_hide_text { None } else { segment.mt },
            after: shown_edits.map(|edits| edits.delivered.clone()),
            formatted_diff: shown_edits.map(|edits| edits.format_diff()),
            diff: shown_edits.map_or(Vec::new(), |edits| edits.diff.clone()),
            label: category.format_label(),
            is_edited: edits.as_ref().is_some_and(|edits| edits.is_edited()),
            source_lang: context.source_lang.map(|language| language.to_string()),
            target_lang: context.target_lang.map(|language| language.to_string()),
        }
    }
}
