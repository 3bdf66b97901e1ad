//! Checks everything in a segment that is not prose: placeholders, ICU MessageFormat, tags, Markdown,
//! links, entities and control tokens.

mod artifacts;
mod code_spans;
mod cursor;
mod flat;
mod icu;
mod links;
mod markdown;
mod mismatch;
mod placeholders;
mod tags;
#[cfg(test)]
mod tests;

use std::{collections::HashMap, ops::Range};

use editcast_record::{Finding, MessageSyntax, Segment};

pub use self::{
    code_spans::{CodeKind, CodeSpan, SegmentCodes, find_segment_codes},
    icu::BranchPair,
};
use self::{
    flat::{FlatPair, InlineCodes},
    icu::IcuSegment,
    mismatch::{Sides, quote_code},
    placeholders::BranchArguments,
};

fn get_texts(segment: &Segment) -> Sides<&str> {
    Sides { source: &segment.source, mt: segment.mt.as_deref().unwrap_or_default() }
}

/// Whether `text` has a byte sequence that can start an inline code. Most texts have none.
fn may_contain_code(text: &str) -> bool {
    const ALWAYS: u8 = 1;
    const BEFORE_LETTER: u8 = 2;
    const BYTE_CLASSES: [u8; 256] = {
        let mut classes = [0; 256];
        let mut byte = 0;
        while byte < classes.len() {
            classes[byte] = match byte as u8 {
                b'%' | b'{' | b'}' | b'$' | b'<' | b'&' | b'@' | b'#' => ALWAYS,
                b'*' | b'_' | b'`' | b'[' | b'~' | b'\\' => ALWAYS,
                // 0xE2 is the first byte of `▁` and `⁇`, but also of quotation marks and dashes.
                b'.' | b':' | b'!' | 0xE2 => BEFORE_LETTER,
                _ => 0,
            };
            byte += 1;
        }
        classes
    };
    let bytes = text.as_bytes();
    bytes.iter().enumerate().any(|(index, &byte)| match BYTE_CLASSES[usize::from(byte)] {
        0 => false,
        ALWAYS => true,
        _ => match (byte, bytes.get(index + 1).copied().unwrap_or(b' ')) {
            (0xE2, next) => matches!(next, 0x81 | 0x96),
            (_, next) => next.is_ascii_alphabetic() || next == b'/',
        },
    })
}

/// Expands an ICU message with plural or select arguments into a complete source and MT sentence for
/// each MT branch, up to 64. Returns `None` for any other segment, and for an invalid message.
pub fn split_branches(segment: &Segment) -> Option<Vec<BranchPair>> {
    let texts = get_texts(segment);
    if !texts.mt.contains('{') && !texts.source.contains('{') || texts.mt.is_empty() {
        return None;
    }
    Some(IcuSegment::parse(segment, texts)?.split_branches()).filter(|pairs| !pairs.is_empty())
}

/// A segment whose inline codes are parsed.
pub(crate) struct ParsedSegment<'a> {
    pub segment: &'a Segment,
    /// `None` if neither text has a code.
    pair: Option<FlatPair<'a>>,
    icu: Option<IcuSegment<'a>>,
    branches: Vec<BranchPair>,
    code_ranges: Sides<Vec<Range<usize>>>,
}

impl<'a> ParsedSegment<'a> {
    pub fn new(segment: &'a Segment) -> Self {
        let texts = get_texts(segment);
        if !may_contain_code(texts.source) && !may_contain_code(texts.mt) {
            let code_ranges = Sides::default();
            return Self { segment, pair: None, icu: None, branches: Vec::new(), code_ranges };
        }
        let icu = IcuSegment::parse(segment, texts);
        let syntax = icu.as_ref().map(|icu| icu.syntax).or(segment.syntax);
        let branches = icu.as_ref().map(IcuSegment::split_branches).unwrap_or_default();
        Self { icu, branches, ..Self::from_flat_segment(segment, syntax) }
    }

    fn from_flat_segment(segment: &'a Segment, syntax: Option<MessageSyntax>) -> Self {
        let pair = FlatPair::new(segment, syntax);
        let code_ranges = pair.codes.map(InlineCodes::list_code_ranges);
        Self { segment, pair: Some(pair), icu: None, branches: Vec::new(), code_ranges }
    }

    /// The sorted, disjoint byte ranges of the source that are not prose.
    pub fn source_code_ranges(&self) -> &[Range<usize>] {
        &self.code_ranges.source
    }

    /// The sorted, disjoint byte ranges of the MT that are not prose.
    pub fn mt_code_ranges(&self) -> &[Range<usize>] {
        &self.code_ranges.mt
    }

    /// Calls `check` with this segment, or with each branch of an ICU message. An invalid message with
    /// branches has no sentences, and [`Self::check`] reports it.
    pub fn visit_sentences(
        &self,
        findings: &mut Vec<Finding>,
        check: impl Fn(&ParsedSegment, &mut Vec<Finding>),
    ) {
        if !self.branches.is_empty() {
            self.visit_branches(findings, |_, sentence, findings| check(sentence, findings));
        } else if !self.icu.as_ref().is_some_and(IcuSegment::has_invalid_branches) {
            check(self, findings);
        }
    }

    /// Appends the findings for the inline codes of the whole segment, including its branches.
    pub fn check(&self, findings: &mut Vec<Finding>) {
        match &self.icu {
            Some(icu) if !icu.check(findings) => {}
            Some(icu) if !self.branches.is_empty() => {
                let declared_names = &icu.list_source_names();
                self.visit_branches(findings, |branch, sentence, findings| {
                    let optional_names = &branch.single_number_names;
                    sentence.check_codes(
                        Some(&BranchArguments { declared_names, optional_names }),
                        findings,
                    );
                });
            }
            _ => self.check_codes(None, findings),
        }
    }

    fn check_codes(&self, branch: Option<&BranchArguments>, findings: &mut Vec<Finding>) {
        if let Some(pair) = &self.pair {
            pair.check(branch, findings);
        }
    }

    /// Calls `check` for each branch, and appends each distinct finding once. A finding without an MT
    /// span that only some branches have names the first of them.
    fn visit_branches(
        &self,
        findings: &mut Vec<Finding>,
        check: impl Fn(&BranchPair, &ParsedSegment, &mut Vec<Finding>),
    ) {
        let mut distinct_findings = Vec::new();
        let mut branch_counts = HashMap::<_, usize>::new();
        for branch in &self.branches {
            let sentence = ParsedSegment::from_flat_segment(&branch.segment, branch.segment.syntax);
            let mut branch_findings = Vec::new();
            check(branch, &sentence, &mut branch_findings);
            for finding in branch_findings {
                let finding = restore_count_sign(finding, branch, &self.segment.source);
                let key =
                    (finding.message.clone(), finding.source_span.clone(), finding.mt_span.clone());
                let branch_count = branch_counts.entry(key.clone()).or_default();
                *branch_count += 1;
                if *branch_count == 1 {
                    distinct_findings.push((key, finding, branch));
                }
            }
        }
        for (key, mut finding, branch) in distinct_findings {
            if branch_counts[&key] < self.branches.len() && finding.mt_span.is_none() {
                finding.message += &format!(" in the branch {}", quote_code(&branch.label));
                finding.mt_span = branch.body_span.clone();
            }
            findings.push(finding);
        }
    }
}

/// Maps `finding` from `branch` to the whole message, where the branch's `{name}` may be a `#`.
fn restore_count_sign(finding: Finding, branch: &BranchPair, source: &str) -> Finding {
    let Some(span) = finding.source_span.clone() else { return branch.map_finding(finding) };
    let mut finding = branch.map_finding(finding);
    if &source[branch.map_source_span(span.clone())] == "#" {
        finding.message = finding.message.replacen(&branch.segment.source[span], "#", 1);
    }
    finding
}
