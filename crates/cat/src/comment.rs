//! The comments that a CAT tool displays, for the segments that need a post-editor's attention.

use std::{cmp::Reverse, iter, ops::Range};

use editcast_record::{Decision, Estimate, OffsetUnit, PredictionToken, Severity};
use xxhash_rust::xxh3::xxh3_128;

use crate::note::{COMMENT_PREFIX, UNSCORED_PREFIX};

/// The predicted HTER from which a segment without an error gets comments.
const MIN_COMMENTED_HTER: f64 = 0.5;
/// Applies to errors and to word spans separately.
const MAX_SEGMENT_COMMENTS: usize = 5;
const MAX_QUOTED_CHARS: usize = 80;

/// The reason for a comment.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum CommentKind {
    /// A check found an error.
    Error,
    /// The decision or the predicted effort of the segment.
    Decision,
    /// Words that are tagged BAD.
    BadWords,
}

#[derive(Clone, Debug)]
pub(crate) struct SegmentComment {
    pub kind: CommentKind,
    /// The text, without [`COMMENT_PREFIX`].
    pub text: String,
    /// The byte range in the target; `None` for the whole segment.
    pub span: Option<Range<usize>>,
}

/// Returns the byte range in the MT of each run of words that are tagged BAD.
fn find_bad_spans(estimate: &Estimate) -> Vec<Range<usize>> {
    let mut byte_offsets = Vec::with_capacity(estimate.mt.len() + 1);
    for (byte_offset, character) in estimate.mt.char_indices() {
        let unit_count = match estimate.offset_unit {
            OffsetUnit::CodePoint => 1,
            OffsetUnit::Utf16 => character.len_utf16(),
        };
        byte_offsets.extend(iter::repeat_n(byte_offset, unit_count));
    }
    byte_offsets.push(estimate.mt.len());
    let get_byte_offset = |offset: u32| byte_offsets.get(offset as usize).copied();
    let runs = estimate.words.chunk_by(|left, right| left.is_bad == right.is_bad);
    runs.filter(|run| run[0].is_bad)
        .filter_map(|run| Some(get_byte_offset(run[0].start)?..get_byte_offset(run.last()?.end)?))
        .collect()
}

/// Creates a comment on each of the longest runs of words that are tagged BAD.
fn create_word_comments(estimate: &Estimate) -> Vec<SegmentComment> {
    let mut spans = find_bad_spans(estimate);
    spans.sort_by_key(|span| Reverse(span.len()));
    spans.truncate(MAX_SEGMENT_COMMENTS);
    spans.sort_by_key(|span| span.start);
    let create_comment = |span: Range<usize>| {
        let words = &estimate.mt[span.clone()];
        let ellipsis = if words.chars().count() > MAX_QUOTED_CHARS { "..." } else { "" };
        let text = format!("probably needs editing: \"{words:.MAX_QUOTED_CHARS$}{ellipsis}\"");
        SegmentComment { kind: CommentKind::BadWords, text, span: Some(span) }
    };
    spans.into_iter().map(create_comment).collect()
}

fn create_error_comments(estimate: &Estimate) -> Vec<SegmentComment> {
    let errors = estimate.findings.iter().filter(|finding| finding.severity == Severity::Error);
    let mut comments = Vec::from_iter(errors.clone().map(|finding| SegmentComment {
        kind: CommentKind::Error,
        text: finding.message.clone(),
        span: finding.mt_span.clone().filter(|span| !span.is_empty()),
    }));
    for flag in &estimate.flags {
        if errors.clone().all(|finding| finding.check != *flag) {
            let text = format!("check {}", flag.as_str());
            comments.push(SegmentComment { kind: CommentKind::Error, text, span: None });
        }
    }
    if comments.len() > MAX_SEGMENT_COMMENTS {
        let text = format!("{} more errors", comments.len() - (MAX_SEGMENT_COMMENTS - 1));
        comments.truncate(MAX_SEGMENT_COMMENTS - 1);
        comments.push(SegmentComment { kind: CommentKind::Error, text, span: None });
    }
    comments
}

impl SegmentComment {
    fn from_decision(text: String) -> Self {
        Self { kind: CommentKind::Decision, text, span: None }
    }

    pub fn from_scoring_error(cause: &str) -> Self {
        Self::from_decision(format!("{UNSCORED_PREFIX}{cause}"))
    }

    /// Creates the comments for `estimate`, whose receipt is `receipt`. There is none unless it
    /// has an error, an audit, the decision to retranslate or [`MIN_COMMENTED_HTER`].
    pub fn create_all(estimate: &Estimate, receipt: PredictionToken) -> Vec<Self> {
        let mut comments = create_error_comments(estimate);
        let effort = format!("expect {:.0}% editing", 100.0 * receipt.predicted_hter);
        match receipt.decision {
            Decision::Approve => {}
            // An audit measures the editing, which a displayed prediction would bias.
            _ if receipt.is_audit() => {
                comments.push(Self::from_decision("audit: post-edit and confirm it".into()))
            }
            Decision::Retranslate => {
                comments.push(Self::from_decision(format!("retranslate; {effort}")))
            }
            Decision::PostEdit => {
                let needs_attention =
                    !comments.is_empty() || receipt.predicted_hter >= MIN_COMMENTED_HTER;
                if needs_attention && comments.iter().all(|comment| comment.span.is_none()) {
                    comments.extend(create_word_comments(estimate));
                    if comments.is_empty() {
                        comments.push(Self::from_decision(effort));
                    }
                }
            }
        }
        comments
    }
}

/// Joins `comments` into the signed text of one comment. Returns `None` if there is none.
pub(crate) fn join_comments<'a>(
    comments: impl IntoIterator<Item = &'a SegmentComment>,
) -> Option<String> {
    let texts = Vec::from_iter(comments.into_iter().map(|comment| comment.text.as_str()));
    (!texts.is_empty()).then(|| format!("{COMMENT_PREFIX}{}", texts.join("; ")))
}

/// Derives a comment's GUID from `seed`, so that equal inputs give equal files.
pub(crate) fn compute_guid(seed: &str) -> String {
    let digits = format!("{:032x}", xxh3_128(seed.as_bytes()));
    // The version is 4 and the variant is RFC 9562's, as in the tools' own GUIDs.
    let [time_low, time_middle, time_high, sequence, node] =
        [0..8, 8..12, 13..16, 17..20, 20..32].map(|range| &digits[range]);
    format!("{time_low}-{time_middle}-4{time_high}-8{sequence}-{node}")
}
