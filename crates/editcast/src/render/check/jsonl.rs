//! One JSON object per finding.

use std::slice;

use editcast_engine::{
    check::Diagnostic,
    record::{FindingRecord, OffsetUnit},
};
use serde_json::{Value, json};

fn format_diagnostic(diagnostic: &Diagnostic) -> String {
    let Diagnostic { path, line, id, language, finding, texts } = diagnostic;
    let source = texts.as_ref().map(|texts| texts.source.as_str());
    let translation = texts.as_ref().map(|texts| texts.translation.as_str());
    let records = FindingRecord::convert_findings(
        slice::from_ref(finding),
        source.unwrap_or_default(),
        translation.unwrap_or_default(),
        OffsetUnit::CodePoint,
    );
    let mut record = json!({
        "file": path.to_string_lossy(),
        "line": line,
        "id": id,
        "target_lang": language,
        "check": finding.check,
        "severity": finding.severity,
        "message": finding.message,
        "source": source,
        "mt": translation,
        "source_span": records[0].source_span,
        "mt_span": records[0].mt_span,
    });
    if let Value::Object(fields) = &mut record {
        fields.retain(|_, value| !value.is_null());
    }
    format!("{record}\n")
}

pub(super) fn format_diagnostics(diagnostics: &[&Diagnostic]) -> String {
    diagnostics.iter().copied().map(format_diagnostic).collect()
}
