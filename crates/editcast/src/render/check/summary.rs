//! The lines on standard error that say what was checked, and what was not.

use std::{collections::BTreeMap, fmt::Display};

use editcast_engine::{
    check::{CheckOptions, CheckReport, MeaningCounts},
    messages::format_count,
    record::Severity,
};

const MAX_LISTED_FILES: usize = 10;

/// Such as `3 errors (2 placeholders, 1 tags)`.
fn format_severity_counts(report: &CheckReport, severity: Severity) -> String {
    let mut counts = BTreeMap::<_, u64>::new();
    for finding in report.diagnostics.iter().map(|diagnostic| &diagnostic.finding) {
        if finding.severity == severity {
            *counts.entry(finding.check).or_default() += 1;
        }
    }
    let total = format_count(counts.values().sum(), super::get_severity_name(severity));
    let parts = counts.iter().map(|(check, count)| format!("{count} {}", check.as_str()));
    if counts.is_empty() {
        total
    } else {
        format!("{total} ({})", Vec::from_iter(parts).join(", "))
    }
}

/// Formats a note for each of the first `files`, and one that counts the others.
fn format_file_notes(
    verb: &str,
    files: impl ExactSizeIterator<Item = impl Display>,
) -> Vec<String> {
    let unlisted_count = files.len().saturating_sub(MAX_LISTED_FILES) as u64;
    let remainder = (unlisted_count > 0).then(|| format_count(unlisted_count, "more file"));
    let items = files.take(MAX_LISTED_FILES).map(|file| file.to_string()).chain(remainder);
    items.map(|item| format!("note: {verb} {item}")).collect()
}

pub fn format_summary(report: &CheckReport, options: &CheckOptions) -> Vec<String> {
    let mut lines = format_file_notes("skipped", report.skipped_files.iter());
    let deleted_paths = report.deleted_files.iter().map(|path| path.display());
    lines.extend(format_file_notes("the change deletes", deleted_paths));
    lines.push(match report.meaning_counts {
        None => "note: the meaning was not checked; --meaning checks it".into(),
        Some(MeaningCounts { scored_count, cached_count }) => format!(
            "note: checked the meaning of {}, {cached_count} from the cache",
            format_count(scored_count + cached_count, "string")
        ),
    });
    let mut clauses = vec![format!(
        "Checked {} in {}: {}, {}",
        format_count(report.count_strings(), "string"),
        format_count(report.checked_files.len() as u64, "file"),
        format_severity_counts(report, Severity::Error),
        format_severity_counts(report, Severity::Warning),
    )];
    let base_description =
        format!("unchanged since {}", options.base_revision.as_deref().unwrap_or_default());
    let baseline_description =
        if options.should_update_baseline { "written to the baseline" } else { "in the baseline" };
    for (count, noun, description) in [
        (report.failed_files.len() as u64, "file", "could not be checked"),
        (report.unchanged_count, "string", &base_description),
        (report.exempted_count, "finding", "exempted"),
        (report.accepted_count, "finding", baseline_description),
    ] {
        if count > 0 {
            clauses.push(format!("{} {description}", format_count(count, noun)));
        }
    }
    lines.push(clauses.join("; ") + ".");
    lines
}
