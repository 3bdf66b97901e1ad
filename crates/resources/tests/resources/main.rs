//! Tests of the public API. The files in them are model-written.

mod android;
mod apple;
mod discovery;
mod fluent;
mod json;
mod other_formats;
mod robustness;
mod subtitles;
mod yaml;

use editcast_resources::{
    PairingOptions, ResourceFormat, ResourcePairing, pair_resources, parse_resource,
};

/// Pairs an English `source` with a `target` in `language`.
fn pair_texts(
    format: ResourceFormat,
    source: &str,
    target: &str,
    language: &str,
) -> ResourcePairing {
    let options = PairingOptions {
        source_language: Some("en".parse().unwrap()),
        target_language: Some(language.parse().unwrap()),
        ..PairingOptions::default()
    };
    let source = parse_resource(format, source).unwrap();
    pair_resources(&source, &parse_resource(format, target).unwrap(), &options)
}

/// Formats each row as `id: source => target`.
fn list_rows(pairing: &ResourcePairing) -> Vec<String> {
    pairing.rows.iter().map(|row| format!("{}: {} => {}", row.id, row.source, row.target)).collect()
}

/// Formats each finding as `Severity Check line: message`, with `-` for no line.
fn list_findings(pairing: &ResourcePairing) -> Vec<String> {
    let findings = pairing.findings.iter().map(|finding| {
        let line = finding.line.map_or("-".into(), |line| line.to_string());
        format!("{:?} {:?} {line}: {}", finding.severity, finding.check, finding.message)
    });
    findings.collect()
}

fn get_parse_error(format: ResourceFormat, text: &str) -> String {
    parse_resource(format, text).unwrap_err().to_string()
}
