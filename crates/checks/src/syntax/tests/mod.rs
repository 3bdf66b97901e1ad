//! Model-written examples for each grammar, and properties that hold for any text.

mod icu;
mod markup;
mod placeholders;
mod properties;

use editcast_record::{Finding, MessageSyntax, PluralForm, Segment, Severity};

use super::ParsedSegment;
use crate::tests::create_segment;

fn collect_findings(segment: &Segment) -> Vec<Finding> {
    let mut findings = Vec::new();
    ParsedSegment::new(segment).check(&mut findings);
    findings
}

/// Checks each line of `cases`: a language pair, a source, an MT and the expected result, separated
/// by `¦`. The result is empty, `warning`, or the only flag that is raised, with a part of the message
/// after a colon.
fn assert_cases(syntax: Option<MessageSyntax>, plural_form: Option<PluralForm>, cases: &str) {
    let mut failures = Vec::new();
    for line in cases.trim().lines() {
        let [language_pair, source, mt, expected] =
            Vec::from_iter(line.split('¦').map(str::trim))[..]
        else {
            panic!("expected four fields: {line}")
        };
        let segment = Segment { syntax, plural_form, ..create_segment(language_pair, source, mt) };
        let findings = collect_findings(&segment);
        let flags = editcast_record::collect_flags(&findings);
        let result = match findings.iter().map(|finding| finding.severity).max() {
            None => String::new(),
            Some(Severity::Warning) => "warning".into(),
            Some(Severity::Error) => {
                Vec::from_iter(flags.iter().map(|flag| flag.as_str())).join(" ")
            }
        };
        let (expected_result, expected_message) =
            expected.split_once(": ").unwrap_or((expected, ""));
        let has_message = expected_message.is_empty()
            || findings.iter().any(|finding| finding.message.contains(expected_message));
        if result != expected_result || !has_message {
            failures.push(format!("{}\n    {findings:?}", line.trim()));
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}
