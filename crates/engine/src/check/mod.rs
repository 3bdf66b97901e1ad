//! Checks the translation files of a software project.
//!
//! [`check_project`] finds the files, reads them into documents, drops the strings that have not
//! changed since the base revision, runs the checks, and then applies the severities, the exemptions
//! and the baseline.

mod baseline;
mod changes;
mod consistency;
mod contents;
mod discovery;
mod document;
mod error;
mod exemptions;
mod fingerprint;
mod gettext;
mod git;
mod meaning;
mod meaning_cache;
mod options;
mod paths;
mod report;
mod resource_files;
mod segment_files;
mod settings;
mod source_rules;
mod subtitles;

use editcast_checks::{Glossary, check_segment};
use editcast_record::Flag;
use rayon::prelude::*;

use self::{
    contents::FileContents,
    discovery::ProjectFiles,
    document::{Document, TranslatedString},
    git::BaseRevision,
    meaning::MeaningChecker,
};
pub use self::{
    error::CheckError,
    exemptions::Exemption,
    gettext::FUZZY_MESSAGE,
    meaning::MeaningSettings,
    options::CheckOptions,
    paths::{find_repository_root, format_relative_path},
    report::{CheckReport, CheckedFile, Diagnostic, DiagnosticTexts, MeaningCounts, UncheckedFile},
    settings::{CheckLevel, CheckSettings, PathPattern, SourceFileRule},
};
use crate::{Reporter, input::UnusedGlossaries, load_glossaries};

/// Checks the files that `options` selects.
///
/// A file that cannot be checked is listed in the report, and does not stop the others. Finding no
/// translations is an error.
pub fn check_project(
    options: &CheckOptions,
    reporter: &dyn Reporter,
) -> Result<CheckReport, CheckError> {
    let settings = &options.settings;
    let baseline = options.read_baseline()?;
    let glossary = load_glossaries(&settings.glossaries)?;
    let paths = settings.list_paths();
    let files = ProjectFiles::find(&paths, options)?;
    let mut report = CheckReport {
        failed_files: files.failed_files.clone(),
        skipped_files: files.skipped_files.clone(),
        ..CheckReport::default()
    };
    let mut documents = files.read_documents(&FileContents::WorkTree, &mut report.failed_files);
    if documents.iter().all(Document::is_empty) && report.failed_files.is_empty() {
        if options.should_ignore_unknown && paths.iter().all(|path| path.is_file()) {
            return Ok(report);
        }
        return Err(CheckError::NothingToCheck { paths, unchecked_files: report.skipped_files });
    }
    if let Some(glossary) = &glossary
        && !options.should_ignore_unknown
    {
        check_glossary_languages(glossary, &documents)?;
    }
    if let Some(revision) = &options.base_revision {
        let base_revision = BaseRevision::resolve(revision, &paths[0])?;
        report.unchanged_count = changes::mark_unchanged(&mut documents, &files, &base_revision)?;
        report.deleted_files = changes::list_deleted_files(&files, &base_revision, settings)?;
    }

    list_changed_strings(&mut documents)
        .into_par_iter()
        .for_each(|string| run_exact_checks(string, glossary.as_deref()));
    documents.par_iter_mut().for_each(subtitles::accept_moved_numbers);
    consistency::check_consistency(&mut documents);
    if settings.meaning.enabled {
        let cache_directory = options.get_cache_directory();
        let checker = MeaningChecker::new(&settings.meaning, &cache_directory, reporter)?;
        report.meaning_counts = Some(checker.check_strings(list_changed_strings(&mut documents))?);
    }

    for document in &documents {
        add_diagnostics(document, settings, &mut report);
    }
    if let Some(mut baseline) = baseline {
        if options.should_update_baseline {
            let omitted_checks = if settings.meaning.enabled { &[][..] } else { &[Flag::Critical] };
            baseline.update(&report, omitted_checks)?;
        }
        baseline.remove_accepted(&mut report);
    }
    Ok(report)
}

fn check_glossary_languages(glossary: &Glossary, documents: &[Document]) -> crate::Result<()> {
    let mut unused_glossaries = UnusedGlossaries::new(glossary);
    for string in documents.iter().flat_map(|document| &document.strings) {
        unused_glossaries.add_segment(&string.segment.context);
    }
    unused_glossaries.into_result()
}

fn list_changed_strings(documents: &mut [Document]) -> Vec<&mut TranslatedString> {
    let strings = documents.iter_mut().flat_map(|document| &mut document.strings);
    strings.filter(|string| string.is_changed).collect()
}

fn run_exact_checks(string: &mut TranslatedString, glossary: Option<&Glossary>) {
    string.findings = check_segment(&string.segment);
    if let Some(glossary) = glossary {
        string.findings.extend(glossary.check_segment(&string.segment));
    }
    string.findings.extend(exemptions::check_directives(&string.comment));
}

/// Adds the findings of `document` that are neither turned off nor exempted to `report`.
fn add_diagnostics(document: &Document, settings: &CheckSettings, report: &mut CheckReport) {
    let project_path = settings.format_project_path(&document.path);
    let first_index = report.diagnostics.len();
    for (mut diagnostic, comment) in document.iter_diagnostics() {
        let check = diagnostic.finding.check;
        if let Some(level) = settings.severity.get(&check) {
            let Some(severity) = level.to_severity() else { continue };
            diagnostic.finding.severity = severity;
        }
        if exemptions::is_exempted_by_comment(comment, check)
            || settings.exemptions.iter().any(|rule| rule.is_match(&diagnostic, &project_path))
        {
            report.exempted_count += 1;
        } else {
            report.diagnostics.push(diagnostic);
        }
    }
    report.diagnostics[first_index..].sort_by_key(|diagnostic| diagnostic.line);
    let string_count = document.strings.iter().filter(|string| string.is_changed).count() as u64;
    report.checked_files.push(CheckedFile { path: document.path.clone(), string_count });
}
