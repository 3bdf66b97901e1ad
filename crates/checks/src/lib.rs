//! Rule-based checks for translation errors that a quality score can miss.
//!
//! Users disable checks with many false positives, so each check favors precision over recall.

mod brackets;
mod characters;
mod commentary;
mod degeneration;
mod doubled_words;
mod glossary;
mod language;
mod numbers;
mod prose;
mod style;
mod syntax;
#[cfg(test)]
mod tests;

use editcast_record::{Finding, Flag, Segment};

pub use self::{
    glossary::{Glossary, GlossaryLanguages, TermOccurrence},
    syntax::{BranchPair, CodeKind, CodeSpan, SegmentCodes, find_segment_codes, split_branches},
};
use self::{prose::ProsePair, syntax::ParsedSegment};

/// Calls `check` with the natural-language part of `parsed`, or of each of its ICU branches.
fn visit_prose(
    parsed: &ParsedSegment,
    findings: &mut Vec<Finding>,
    check: impl Fn(&ProsePair, &mut Vec<Finding>),
) {
    parsed.visit_sentences(findings, |sentence, findings| {
        let source_codes = sentence.source_code_ranges();
        check(&ProsePair::new(sentence.segment, source_codes, sentence.mt_code_ranges()), findings);
    });
}

fn check_prose(pair: &ProsePair, findings: &mut Vec<Finding>) {
    if let Some(finding) = degeneration::check_empty(pair) {
        return findings.push(finding);
    }
    language::check_language(pair, findings);
    numbers::check_numbers(pair, findings);
    match degeneration::check_repetition(pair) {
        Some(finding) => findings.push(finding),
        None => doubled_words::check_doubled_words(pair, findings),
    }
    findings.extend(degeneration::check_length(pair));
    findings.extend(commentary::check_commentary(pair));
    findings.extend(characters::check_characters(pair));
    brackets::check_brackets(pair, findings);
    style::check_style(pair, findings);
}

/// Runs every exact check on `segment`.
pub fn check_segment(segment: &Segment) -> Vec<Finding> {
    let mut findings = Vec::new();
    if segment.mt.is_none() {
        return findings;
    }
    let parsed = ParsedSegment::new(segment);
    visit_prose(&parsed, &mut findings, check_prose);
    if findings.iter().all(|finding| finding.check != Flag::Empty) {
        parsed.check(&mut findings);
    }
    findings
}
