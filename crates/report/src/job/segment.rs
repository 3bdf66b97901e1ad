//! A scored segment, as the sections on risk and the worst segments need it.

use editcast_record::{EffortBands, Estimate, FindingRecord, Flag, HTER, Segment, SegmentStatus};
use serde::{Serialize, Serializer};

use super::{RISK_LEVELS, volume::Volume};

/// A segment that the report lists individually.
#[derive(Clone, Debug, Serialize)]
pub struct SegmentSummary {
    /// The builder sets `file` and `id`, since it decides how they are shown.
    pub(super) file: String,
    pub(super) id: String,
    #[serde(rename = "words")]
    pub(super) word_count: u64,
    pub(super) predicted_hter: f64,
    pub(super) flags: Vec<Flag>,
    /// Empty if text is hidden, since the messages quote it. The spans index the MT without brackets.
    pub(super) findings: Vec<FindingRecord>,
    #[serde(skip)]
    pub(super) source_lang: Option<String>,
    #[serde(skip)]
    pub(super) target_lang: Option<String>,
    /// The color of the effort band of `predicted_hter`.
    #[serde(skip)]
    pub(super) color: u32,
    pub(super) source: Option<String>,
    #[serde(serialize_with = "serialize_with_brackets")]
    pub(super) mt: Vec<MtSpan>,
}

/// A span of the MT.
#[derive(Clone, Debug)]
pub(super) struct MtSpan {
    pub(super) text: String,
    /// Whether its words are tagged BAD.
    pub(super) is_bad: bool,
}

/// Serializes the MT as one string with its BAD spans in brackets, or as null if text is hidden.
fn serialize_with_brackets<S: Serializer>(
    spans: &[MtSpan],
    serializer: S,
) -> Result<S::Ok, S::Error> {
    let parts = spans.iter().flat_map(
        |MtSpan { text, is_bad }| if *is_bad { ["[", text, "]"] } else { ["", text, ""] },
    );
    (!spans.is_empty()).then(|| String::from_iter(parts)).serialize(serializer)
}

/// The report's input for one segment. It can be created on any thread.
pub struct JobSegment {
    pub(super) summary: SegmentSummary,
    pub(super) status: SegmentStatus,
    pub(super) is_audit: bool,
    pub(super) p_clean: f64,
    /// For each of [`RISK_LEVELS`], whether the audits so far certify it.
    pub(super) certified_by_risk: [bool; RISK_LEVELS.len()],
}

impl JobSegment {
    /// Returns `None` if `estimate` has no HTER prediction. `approved_by_risk` has a decision for
    /// each of [`RISK_LEVELS`].
    pub fn new(
        (segment, status): (&Segment, SegmentStatus),
        estimate: &Estimate,
        bands: &EffortBands,
        approved_by_risk: [bool; RISK_LEVELS.len()],
    ) -> Option<Self> {
        let context = &segment.context;
        let mt = segment.mt.as_deref().unwrap_or("");
        let predicted_hter = estimate.get_prediction(HTER)?.value;
        Some(Self {
            summary: SegmentSummary {
                file: String::new(),
                id: String::new(),
                word_count: Volume::from_segment(segment).word_count as u64,
                predicted_hter,
                color: bands.get_color(bands.find_index(predicted_hter)),
                flags: estimate.flags.clone(),
                findings: estimate.list_finding_records(),
                source_lang: context.source_lang.as_ref().map(ToString::to_string),
                target_lang: context.target_lang.as_ref().map(ToString::to_string),
                source: Some(segment.source.clone()),
                mt: estimate
                    .split_bad_spans(mt)
                    .into_iter()
                    .map(|(text, is_bad)| MtSpan { text: text.into(), is_bad })
                    .collect(),
            },
            status,
            p_clean: estimate.p_clean?,
            is_audit: estimate.is_audit(),
            certified_by_risk: approved_by_risk
                .map(|is_approved| is_approved && status == SegmentStatus::Open),
        })
    }

    pub(super) fn is_open(&self) -> bool {
        matches!(self.status, SegmentStatus::Open | SegmentStatus::Held)
    }
}
