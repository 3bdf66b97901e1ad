//! JUnit XML: a suite per file, with a failed test case per error.

use std::{collections::HashMap, path::Path};

use editcast_engine::{
    check::{CheckReport, Diagnostic},
    record::Severity,
};
use quick_xml::escape::escape;

use super::{format_details, text::escape_controls};

#[derive(Default)]
struct TestCounts {
    test_count: usize,
    failure_count: usize,
    error_count: usize,
}

/// XML 1.0 cannot represent most control characters, even as references.
fn escape_attribute(text: &str) -> String {
    escape(escape_controls(text)).into()
}

fn format_test_case(file: &str, name: &str, line: Option<u64>, content: &str) -> String {
    let name = escape_attribute(name);
    let line = line.map(|line| format!(" line=\"{line}\"")).unwrap_or_default();
    format!(
        "    <testcase classname=\"{file}\" name=\"{name}\" file=\"{file}\"{line}>{content}</testcase>\n"
    )
}

/// A warning is a passed test case with output, since JUnit has no such level.
fn format_diagnostic(file: &str, diagnostic: &Diagnostic) -> String {
    let Diagnostic { line, id, language, finding, .. } = diagnostic;
    let check = finding.check.as_str();
    let details = escape(format_details(diagnostic));
    let content = match finding.severity {
        Severity::Warning => format!("<system-out>warning: {details}</system-out>"),
        Severity::Error => {
            let message = escape_attribute(&finding.message);
            format!("<failure type=\"{check}\" message=\"{message}\">{details}</failure>")
        }
    };
    // CI servers merge test cases with the same name.
    let mut name_parts = vec![check.to_owned()];
    name_parts.extend(id.clone());
    name_parts.extend(language.iter().map(ToString::to_string));
    name_parts.extend(line.map(|line| format!("line {line}")));
    format_test_case(file, &name_parts.join(", "), *line, &content)
}

impl TestCounts {
    fn format_attributes(&self) -> String {
        let Self { test_count, failure_count, error_count } = self;
        format!("tests=\"{test_count}\" failures=\"{failure_count}\" errors=\"{error_count}\"")
    }
}

pub(super) fn format_report(report: &CheckReport) -> String {
    let file_diagnostics: HashMap<&Path, _> = report
        .diagnostics
        .chunk_by(|left, right| left.path == right.path)
        .map(|diagnostics| (diagnostics[0].path.as_path(), diagnostics))
        .collect();
    let mut suites = String::new();
    let mut totals = TestCounts::default();
    let mut add_suite = |file: &str, counts: TestCounts, cases: &str| {
        let attributes = counts.format_attributes();
        suites += &format!("  <testsuite name=\"{file}\" {attributes}>\n{cases}  </testsuite>\n");
        totals.test_count += counts.test_count;
        totals.failure_count += counts.failure_count;
        totals.error_count += counts.error_count;
    };
    for checked_file in &report.checked_files {
        let file = escape_attribute(&checked_file.path.to_string_lossy());
        let diagnostics = file_diagnostics.get(checked_file.path.as_path()).copied().unwrap_or(&[]);
        let cases = match diagnostics {
            [] => format_test_case(&file, "no findings", None, ""),
            _ => {
                diagnostics.iter().map(|diagnostic| format_diagnostic(&file, diagnostic)).collect()
            }
        };
        let is_error = |diagnostic: &&Diagnostic| diagnostic.finding.severity == Severity::Error;
        let failure_count = diagnostics.iter().filter(is_error).count();
        let counts =
            TestCounts { test_count: diagnostics.len().max(1), failure_count, error_count: 0 };
        add_suite(&file, counts, &cases);
    }
    for failed_file in &report.failed_files {
        let file = escape_attribute(&failed_file.path.to_string_lossy());
        let content = format!("<error message=\"{}\"/>", escape_attribute(&failed_file.cause));
        let case = format_test_case(&file, "read the file", failed_file.line, &content);
        add_suite(&file, TestCounts { test_count: 1, failure_count: 0, error_count: 1 }, &case);
    }
    format!(
        "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites name=\"editcast\" {}>\n{suites}</testsuites>\n",
        totals.format_attributes()
    )
}
