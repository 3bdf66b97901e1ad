//! SARIF 2.1.0, for code scanning.

use std::collections::BTreeSet;

use editcast_engine::{check::Diagnostic, record::Flag};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};

use super::{format_details, get_severity_name, map_repository_paths};

const SCHEMA_URI: &str =
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json";
/// Everything but the path separator and the unreserved characters of RFC 3986.
const URI_ESCAPES: &AsciiSet =
    &NON_ALPHANUMERIC.remove(b'/').remove(b'-').remove(b'.').remove(b'_').remove(b'~');

fn get_rule_description(check: Flag) -> &'static str {
    match check {
        Flag::Empty => "The translation is empty",
        Flag::Untranslated => "The translation is a copy of the source",
        Flag::WrongLanguage => "The translation is in another language or script",
        Flag::Numbers => "A number or unit differs from the source",
        Flag::Tags => "The tags or the Markdown differ from the source",
        Flag::Placeholders => "The placeholders differ from the source",
        Flag::Repetition => "Words are repeated",
        Flag::Length => "The translation is far too short or too long",
        Flag::Terminology => "A glossary term lacks its translation",
        Flag::Critical => "The meaning may differ from the source",
        Flag::Plurals => "A plural form or select branch is missing or invalid",
        Flag::Links => "A URL or email address differs from the source",
        Flag::Artifacts => "The translation has a leaked entity, control token or LLM note",
        Flag::Punctuation => "Punctuation is unpaired or differs from the source",
        Flag::MissingKey => "A key has no translation",
        Flag::ObsoleteKey => "A key is not in the source file",
        Flag::DuplicateKey => "A key occurs twice",
        Flag::Inconsistent => "The same source has different translations",
        Flag::FileSyntax => "A file or message is malformed or unsupported",
    }
}

/// Escapes what would be a placeholder (section 3.11.5) or an embedded link (section 3.11.6).
fn escape_message(text: &str) -> String {
    let text = text.replace('{', "{{").replace('}', "}}");
    if text.contains("](") {
        text.replace('\\', "\\\\").replace('[', "\\[").replace(']', "\\]")
    } else {
        text
    }
}

fn create_result(diagnostic: &Diagnostic, path: &str) -> Value {
    json!({
        "ruleId": diagnostic.finding.check,
        "level": get_severity_name(diagnostic.finding.severity),
        "message": {"text": escape_message(&format_details(diagnostic))},
        "locations": [{"physicalLocation": {
            "artifactLocation": {"uri": utf8_percent_encode(path, URI_ESCAPES).to_string()},
            "region": {"startLine": diagnostic.line.unwrap_or(1)},
        }}],
        "partialFingerprints": {"editcast/v1": diagnostic.compute_fingerprint()},
    })
}

pub(super) fn format_diagnostics(diagnostics: &[&Diagnostic], is_complete: bool) -> String {
    let paths = map_repository_paths(diagnostics);
    let checks = BTreeSet::from_iter(diagnostics.iter().map(|diagnostic| diagnostic.finding.check));
    let rules = checks.into_iter().map(
        |check| json!({"id": check, "shortDescription": {"text": get_rule_description(check)}}),
    );
    let results = diagnostics
        .iter()
        .map(|diagnostic| create_result(diagnostic, &paths[diagnostic.path.as_path()]));
    let log = json!({
        "$schema": SCHEMA_URI,
        "version": "2.1.0",
        "runs": [{
            "tool": {"driver": {
                "name": "editcast",
                "version": env!("CARGO_PKG_VERSION"),
                "rules": Vec::from_iter(rules),
            }},
            "invocations": [{"executionSuccessful": is_complete}],
            "results": Vec::from_iter(results),
        }],
    });
    format!("{log:#}\n")
}
