//! Arguments that configure the checks and decisions.

use std::path::PathBuf;

use anyhow::{Context, Result};
use clap::Args;
use editcast_engine::{ApprovalCriteria, DecisionPolicy, load_glossaries, record::Flag};

#[derive(Args)]
#[command(next_help_heading = "Checks and decisions")]
pub struct PolicyArgs {
    /// The maximum acceptable HTER of an approved segment, including case and tag edits, such as 0.05
    #[arg(long, value_name = "FRACTION", value_parser = parse_fraction, requires = "max_risk")]
    tolerance: Option<f64>,
    /// The maximum fraction of approved segments that exceed the tolerance, such as 0.1
    #[arg(long, value_name = "FRACTION", value_parser = parse_fraction, requires = "tolerance")]
    max_risk: Option<f64>,
    /// The minimum fraction of approvable segments to audit [default: as --max-risk requires; in `replay`, 0.1]
    #[arg(long = "audit", value_name = "FRACTION", value_parser = parse_fraction, requires = "tolerance")]
    min_audit_fraction: Option<f64>,
    /// Recommend retranslation when the predicted HTER is at least this
    #[arg(long = "retranslate", value_name = "FRACTION", value_parser = parse_fraction, default_value_t = DecisionPolicy::DEFAULT_RETRANSLATE_THRESHOLD)]
    retranslate_threshold: f64,
    /// Check terminology against this TBX file or table; can be repeated
    #[arg(long = "glossary", value_name = "FILE")]
    glossary_paths: Vec<PathBuf>,
    /// Flags to omit from the output; they still prevent approval
    #[arg(long = "hide-flags", value_name = "FLAG,…", value_delimiter = ',')]
    hidden_flags: Vec<Flag>,
}

/// Parses a fraction or a percentage, with a decimal point or comma.
fn parse_fraction(text: &str) -> Result<f64> {
    let divisor = if text.ends_with('%') { 100.0 } else { 1.0 };
    let number_text = text.strip_suffix('%').unwrap_or(text).trim().replace(',', ".");
    let fraction = number_text.parse::<f64>().ok().map(|number| number / divisor);
    fraction
        .filter(|fraction| (0.0..=1.0).contains(fraction))
        .context("expected a fraction from 0 to 1, such as 0.05 or 5%")
}

impl PolicyArgs {
    /// Builds the policy, and loads its glossaries.
    pub fn load_policy(&self) -> Result<DecisionPolicy> {
        Ok(DecisionPolicy {
            approval: ApprovalCriteria::new(
                self.tolerance,
                self.max_risk,
                self.min_audit_fraction,
            )?,
            retranslate_threshold: self.retranslate_threshold,
            glossary: load_glossaries(&self.glossary_paths)?,
            hidden_flags: self.hidden_flags.clone(),
            ..DecisionPolicy::default()
        })
    }
}
