//! The changes that editcast writes to a segment.

use std::cmp::Reverse;

use editcast_record::{Decision, Estimate, Finding, HTER, TranslationOrigin};

use crate::{
    CatEntry,
    comment::{CommentKind, SegmentComment},
    encoding::FileEncoding,
    note::UNSCORED_PREFIX,
};

pub(crate) const ITS_NAMESPACE: &str = "http://www.w3.org/2005/11/its";
pub(crate) const ITS_ANNOTATOR: &str = "mt-confidence|editcast";
const MAX_NOTE_FINDINGS: usize = 5;

/// Selects what is written in addition to the estimates.
#[derive(Clone, Copy, Debug, Default)]
pub struct AnnotationOptions {
    /// Write a match value for unconfirmed MT.
    pub should_write_match_values: bool,
    /// Confirm approved segments.
    pub should_confirm: bool,
    /// Lock approved segments.
    pub should_lock: bool,
}

/// The changes to one segment. The default removes editcast's annotations and adds none.
#[derive(Clone, Debug, Default)]
pub struct Annotation {
    pub(crate) note: Option<String>,
    /// The comments for the formats whose tool does not display the note.
    pub(crate) comments: Vec<SegmentComment>,
    /// The ITS `mtConfidence`, in [0, 1]; higher is better.
    pub(crate) confidence: Option<f64>,
    pub(crate) match_value: Option<u8>,
    pub(crate) should_confirm: bool,
    pub(crate) should_lock: bool,
    pub(crate) edited_target: Option<String>,
}

fn compute_confidence(hter: f64) -> f64 {
    ((1.0 - hter) * 1e4).round() / 1e4
}

/// Formats the first [`MAX_NOTE_FINDINGS`] of `findings`, errors first, as clauses of a note.
fn format_findings(findings: &[Finding]) -> String {
    let mut findings = Vec::from_iter(findings);
    findings.sort_by_key(|finding| Reverse(finding.severity));
    let format_clause =
        |finding: &&Finding| format!("{}: {}; ", finding.severity.as_str(), finding.message);
    let mut clauses = String::from_iter(findings.iter().take(MAX_NOTE_FINDINGS).map(format_clause));
    if findings.len() > MAX_NOTE_FINDINGS {
        clauses += &format!("{} more; ", findings.len() - MAX_NOTE_FINDINGS);
    }
    clauses
}

impl AnnotationOptions {
    /// Creates the annotation for `estimate`. Its note is one line.
    pub fn create_annotation(self, estimate: &Estimate) -> Annotation {
        let Some((hter, receipt)) = estimate.get_prediction(HTER).zip(estimate.receipt) else {
            return Annotation::default();
        };
        let [value, low, high] = [hter.value, hter.low, hter.high].map(|fraction| 100.0 * fraction);
        let flag_names = Vec::from_iter(estimate.flags.iter().map(|flag| flag.as_str())).join(", ");
        let flags_clause =
            if flag_names.is_empty() { flag_names } else { format!("check {flag_names}; ") };
        let audit_clause = if receipt.is_audit() { "audit; " } else { "" };
        let findings_clause = format_findings(&estimate.findings);
        let decision = receipt.decision;
        let is_approved = receipt.decision == Decision::Approve;
        Annotation {
            note: Some(format!(
                "expect {value:.0}% editing ({low:.0}-{high:.0}%); {decision}; {audit_clause}{flags_clause}{findings_clause}receipt {receipt}"
            )),
            comments: SegmentComment::create_all(estimate, receipt),
            confidence: Some(compute_confidence(hter.value)),
            // CAT tools interpret 100 as an exact TM match.
            match_value: self
                .should_write_match_values
                .then(|| (100.0 - value).round().min(99.0) as u8),
            should_confirm: self.should_confirm && is_approved,
            should_lock: self.should_lock && is_approved,
            edited_target: None,
        }
    }
}

impl Annotation {
    /// Creates the annotation of a segment that could not be scored. `cause` must be one line of
    /// ASCII.
    pub fn from_error(cause: &str) -> Self {
        Self {
            note: Some(format!("{UNSCORED_PREFIX}{cause}")),
            comments: vec![SegmentComment::from_scoring_error(cause)],
            ..Self::default()
        }
    }

    /// Returns an annotation that keeps the note, replaces the target with `text` and confirms it.
    pub fn with_edit(self, text: String) -> Self {
        Self { note: self.note, edited_target: Some(text), should_confirm: true, ..Self::default() }
    }

    /// Replaces each character of the note and the comments that a PO comment, XML or `encoding`
    /// cannot hold by its code point, such as `U+000A`.
    pub(crate) fn escape_note(mut self, encoding: FileEncoding) -> Self {
        let is_writable = |character: char| {
            !character.is_control()
                && !matches!(character, '\u{2028}' | '\u{2029}' | '\u{fffe}' | '\u{ffff}')
                && (character.is_ascii() || encoding.can_encode(character))
        };
        let comment_texts = self.comments.iter_mut().map(|comment| &mut comment.text);
        let texts = self.note.iter_mut().chain(comment_texts);
        for text in texts.filter(|text| !text.chars().all(is_writable)) {
            let escape_character = |character: char| {
                if is_writable(character) {
                    character.into()
                } else {
                    format!("U+{:04X}", u32::from(character))
                }
            };
            *text = text.chars().map(escape_character).collect();
        }
        self
    }

    /// Restricts the annotation to the changes that the state and origin of `entry` allow.
    pub(crate) fn adapt_to_entry(mut self, entry: &CatEntry) -> Self {
        let is_finished = entry.is_confirmed() || entry.is_locked;
        // A finished segment keeps its receipt, which records the prediction made before editing
        // and whether editcast confirmed the segment.
        if is_finished && let Some(receipt) = entry.parse_receipt() {
            self.note.clone_from(&entry.note);
            self.confidence = self.confidence.map(|_| compute_confidence(receipt.predicted_hter));
        }
        let is_open_mt =
            entry.origin.is_none_or(|origin| origin == TranslationOrigin::Mt) && !is_finished;
        if !is_open_mt {
            self.match_value = None;
            self.comments.retain(|comment| comment.kind == CommentKind::Error);
        }
        if entry.is_locked || entry.is_unconfirmed_source_copy() {
            self.comments.clear();
        }
        self.should_confirm &= !entry.is_confirmed();
        self
    }
}
