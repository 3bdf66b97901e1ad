//! `editcast check`: findings for a project's translation files.

use std::{
    error, fmt, io,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, anyhow};
use clap::Args;
use editcast_engine::{
    Error, ModelError,
    check::{
        CheckError, CheckLevel, CheckOptions, CheckReport, CheckSettings, PathPattern,
        check_project,
    },
    record::{Flag, Language, Severity, parse_language_pair},
};

use crate::{
    output::{check_report_path, create_report_file},
    render::check::{ReportFormat, format_summary},
    status::{Status, print_to_stderr},
};

/// A check that ran and did not pass. Its summary has been printed, so this only sets the exit status.
#[derive(Debug)]
pub enum CheckFailure {
    /// At least one finding is an error.
    HasErrors,
    /// A file could not be checked.
    Incomplete,
}

impl fmt::Display for CheckFailure {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(match self {
            Self::HasErrors => "the check found errors",
            Self::Incomplete => "a file could not be checked",
        })
    }
}

impl error::Error for CheckFailure {}

#[derive(Args)]
#[command(after_help = "Exit status: 0 if there are no errors, 1 if there are, 2 if the check \
    cannot run, 3 if a file cannot be checked.")]
pub struct CheckCommand {
    /// Translation files, source files or directories [default: the settings' paths, or .]
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// The settings [default: the nearest editcast.toml at or above the first PATH]
    #[arg(long = "settings", alias = "config", value_name = "FILE")]
    settings_path: Option<PathBuf>,

    /// The source-language file, if no convention identifies it
    #[arg(long, value_name = "FILE", help_heading = "Input")]
    source_file: Option<PathBuf>,
    /// The language of the source files [default: the project's, or en]
    #[arg(long, value_name = "LANGUAGE", help_heading = "Input")]
    source_language: Option<Language>,
    /// The language pair of files that specify none, such as en-de
    #[arg(long = "langs", value_name = "PAIR", value_parser = parse_language_pair, conflicts_with = "source_language", help_heading = "Input")]
    language_pair: Option<(Language, Language)>,
    /// Also skip the files that match this pattern, as in .gitignore
    #[arg(long = "exclude", value_name = "GLOB", help_heading = "Input")]
    exclude_patterns: Vec<PathPattern>,
    /// Skip named files that are not translations, and succeed if none is; for git hooks
    #[arg(long = "ignore-unknown", help_heading = "Input")]
    should_ignore_unknown: bool,
    /// Check only the strings that changed since this git revision
    #[arg(long = "base", value_name = "REV", help_heading = "Input")]
    base_revision: Option<String>,

    /// Check terminology against this TBX file or table; can be repeated
    #[arg(long = "glossary", value_name = "FILE", help_heading = "Checks")]
    glossary_paths: Vec<PathBuf>,
    /// Set a check to error, warning or off, such as missing_key=warning
    #[arg(long = "severity", value_name = "CHECK=LEVEL,…", value_delimiter = ',', value_parser = parse_level, help_heading = "Checks")]
    levels: Vec<(Flag, CheckLevel)>,
    /// Do not report the findings that this file accepts
    #[arg(long, value_name = "FILE", help_heading = "Checks")]
    baseline: Option<PathBuf>,
    /// Accept all current findings by writing them to the baseline
    #[arg(long = "update-baseline", conflicts_with = "base_revision", help_heading = "Checks")]
    should_update_baseline: bool,
    /// Also check the meaning, with the neural model; the first run downloads 1.9 GB
    #[arg(long, value_name = "BOOL", num_args = 0..=1, require_equals = true, default_missing_value = "true", help_heading = "Checks")]
    meaning: Option<bool>,
    /// Check the meaning with this model [default: $EDITCAST_MODEL, or neural]
    #[arg(long, value_name = "MODEL", help_heading = "Checks")]
    model: Option<String>,
    /// The directory for the meaning check's results [default: ~/.cache/editcast]
    #[arg(
        long = "cache-dir",
        value_name = "DIRECTORY",
        env = "EDITCAST_CACHE_DIR",
        help_heading = "Checks"
    )]
    cache_directory: Option<PathBuf>,

    /// The output format [default: from the extension of -o, or text]
    #[arg(long, value_name = "FORMAT", help_heading = "Output")]
    format: Option<ReportFormat>,
    /// Write the findings to FILE
    #[arg(short, long, value_name = "FILE", help_heading = "Output")]
    output: Option<PathBuf>,
    /// Omit the warnings; the summary still counts them
    #[arg(short = 'q', long = "quiet", help_heading = "Output")]
    is_quiet: bool,
}

/// Parses `CHECK=LEVEL`.
fn parse_level(text: &str) -> Result<(Flag, CheckLevel)> {
    let (check, level) = text.split_once('=').context("expected a check, `=` and a level")?;
    Ok((check.parse().map_err(anyhow::Error::msg)?, level.parse()?))
}

/// Converts `error`, and appends advice that names options.
fn append_advice(error: CheckError) -> anyhow::Error {
    let advice = match error {
        // The general advice names `light`, which cannot check the meaning.
        CheckError::Engine(Error::Model(ModelError::EncoderUnavailable { .. })) => {
            "--meaning=false runs only the exact checks, which need no encoder"
        }
        CheckError::Engine(cause) => return cause.into(),
        CheckError::NothingToCheck { .. } => {
            "name the files, and their source with --source-file if no convention identifies it"
        }
        CheckError::UnusedSourceFile { .. } => "name the translation files",
        CheckError::MissingBaselinePath => "name one with --baseline or in editcast.toml",
        CheckError::UnknownRevision { is_shallow: true, .. } => {
            "fetch it with `git fetch --depth 1 origin COMMIT`, or clone the full history"
        }
        CheckError::UnsuitableModel { .. } => "use --model neural",
        _ => return error.into(),
    };
    anyhow!("{error}; {advice}")
}

fn get_outcome(report: &CheckReport) -> Result<(), CheckFailure> {
    if !report.failed_files.is_empty() {
        Err(CheckFailure::Incomplete)
    } else if report.count_diagnostics(Severity::Error) > 0 {
        Err(CheckFailure::HasErrors)
    } else {
        Ok(())
    }
}

impl CheckCommand {
    /// Reads the settings, and overrides them with the arguments.
    fn create_options(&self) -> Result<CheckOptions, CheckError> {
        let first_path = self.paths.first().map_or(Path::new("."), PathBuf::as_path);
        let settings_path =
            self.settings_path.clone().or_else(|| CheckSettings::find_file(first_path));
        let mut settings =
            settings_path.as_deref().map(CheckSettings::read).transpose()?.unwrap_or_default();
        if !self.paths.is_empty() {
            settings.paths.clone_from(&self.paths);
        }
        let (pair_source_language, target_language) = self.language_pair.clone().unzip();
        settings.source_language =
            self.source_language.clone().or(pair_source_language).or(settings.source_language);
        settings.exclude.extend_from_slice(&self.exclude_patterns);
        settings.severity.extend(self.levels.iter().copied());
        if !self.glossary_paths.is_empty() {
            settings.glossaries.clone_from(&self.glossary_paths);
        }
        settings.baseline = self.baseline.clone().or(settings.baseline);
        settings.meaning.enabled =
            self.meaning.unwrap_or(settings.meaning.enabled || self.model.is_some());
        settings.meaning.model = self.model.clone().or(settings.meaning.model);
        Ok(CheckOptions {
            settings,
            source_file: self.source_file.clone(),
            target_language,
            base_revision: self.base_revision.clone(),
            should_update_baseline: self.should_update_baseline,
            should_ignore_unknown: self.should_ignore_unknown,
            cache_directory: self.cache_directory.clone(),
        })
    }

    pub fn run(self, status: &Status) -> Result<()> {
        let options = self.create_options().map_err(append_advice)?;
        let output_path = self.output.as_deref().filter(|path| *path != "-");
        let format = self.format.unwrap_or_else(|| ReportFormat::from_path(output_path));
        let output = create_report_file(output_path)?;
        let mut report = check_project(&options, status).map_err(append_advice)?;
        if let Some(path) = output_path {
            check_report_path(path, &report, &options)?;
        }
        let outcome = get_outcome(&report);
        let summary = format_summary(&report, &options);
        if self.is_quiet {
            report.diagnostics.retain(|diagnostic| diagnostic.finding.severity == Severity::Error);
        }
        let has_colors = output_path.is_none() && console::colors_enabled();
        let result = output.finish_with_text(&format.format_report(&report, has_colors));
        // The findings determine the exit status even if a reader such as `head` closes the pipe.
        if let Err(error) = result
            && error.downcast_ref().map(io::Error::kind) != Some(io::ErrorKind::BrokenPipe)
        {
            return Err(error);
        }
        for line in summary {
            print_to_stderr(&line);
        }
        Ok(outcome?)
    }
}
