//! Collects correct and defective translations with editcast's findings, for a comparison with
//! other checkers.

use std::{
    fs::{self, File},
    io::{self, Write},
    path::Path,
};

use anyhow::{Context as _, Result};
use editcast_record::{Context, Language, Segment, Severity};
use editcast_resources::{
    PairingOptions, ResourceFile, ResourceFormat, decode_resource, pair_resources, parse_resource,
};
use flate2::read::MultiGzDecoder;
use rand::{SeedableRng, rngs::Xoshiro256PlusPlus, seq::SliceRandom};
use serde_json::{Value, json};

use crate::defects::{DEFECTS, DefectInjector};

const MT_DATASETS: [&str; 6] =
    ["maia-2022-pe", "matos-2024-pe", "wmtqe19-pe", "wmt22-chat-mqm", "wmt23-mqm", "wmt24-chat-da"];
const MAX_CASES_PER_DEFECT: usize = 300;

/// A translation that is presumed correct.
pub struct CheckCase {
    /// `firefox-ui`, `software` or `good-mt`.
    pub dataset: &'static str,
    /// The resource format, from which other checkers get their format flags.
    pub format: String,
    /// The source and its translation.
    pub segment: Segment,
}

impl CheckCase {
    /// Whether an exact check raises an error.
    pub fn has_error(&self) -> bool {
        !editcast_record::collect_flags(&editcast_checks::check_segment(&self.segment)).is_empty()
    }
}

fn read_evaluation_segments(
    data_directory: &Path,
    name: &str,
    is_selected: impl Fn(&Value) -> bool,
) -> Result<Vec<Segment>> {
    let path = data_directory.join(format!("eval/{name}.jsonl.gz"));
    let file = File::open(&path).with_context(|| path.display().to_string())?;
    let mut segments = Vec::new();
    for line in io::read_to_string(MultiGzDecoder::new(file))?.lines() {
        let row: Value = serde_json::from_str(line)?;
        let get_text =
            |field: &str| row[field].as_str().with_context(|| format!("{name} lacks `{field}`"));
        if is_selected(&row) {
            let context = Context {
                source_lang: Some(get_text("source_lang")?.parse()?),
                target_lang: Some(get_text("target_lang")?.parse()?),
                ..Context::default()
            };
            segments.push(Segment {
                source: get_text("source")?.into(),
                mt: Some(get_text("mt")?.into()),
                context,
                ..Segment::default()
            });
        }
    }
    Ok(segments)
}

fn read_resource(path: &Path) -> Result<ResourceFile> {
    let format = ResourceFormat::from_path(path)
        .with_context(|| format!("{} has no known format", path.display()))?;
    Ok(parse_resource(format, &decode_resource(format, &fs::read(path)?)?)?)
}

fn read_software_cases(directory: &Path) -> Result<Vec<CheckCase>> {
    let mut cases = Vec::new();
    for line in fs::read_to_string(directory.join("INDEX.tsv"))?.lines().skip(1) {
        let [format, source_path, target_path, target_tag, ..] =
            Vec::from_iter(line.split('\t'))[..]
        else {
            anyhow::bail!("INDEX.tsv has fewer than 4 columns in {line:?}");
        };
        let source_lang = Some("en".parse::<Language>()?);
        let target_lang = Some(target_tag.parse::<Language>()?);
        let options = PairingOptions {
            source_language: source_lang.clone(),
            target_language: target_lang.clone(),
            ..PairingOptions::default()
        };
        let context = Context { source_lang, target_lang, ..Context::default() };
        let source_file = read_resource(&directory.join(source_path))?;
        let target_file = read_resource(&directory.join(target_path))?;
        for row in pair_resources(&source_file, &target_file, &options).rows {
            let segment = Segment {
                id: Some(row.id),
                source: row.source,
                mt: Some(row.target),
                syntax: row.syntax,
                plural_form: row.plural_form,
                context: context.clone(),
                ..Segment::default()
            };
            cases.push(CheckCase { dataset: "software", format: format.into(), segment });
        }
    }
    Ok(cases)
}

/// Reads the `split` half of Firefox's strings, all software strings, and the MT of that split that
/// was left unedited or rated flawless.
pub fn read_check_cases(data_directory: &Path, split: &str) -> Result<Vec<CheckCase>> {
    let firefox_segments =
        read_evaluation_segments(data_directory, "firefox-ui", |row| row["split"] == split)?;
    let mut cases = Vec::from_iter(firefox_segments.into_iter().map(|segment| CheckCase {
        dataset: "firefox-ui",
        format: "apple-strings".into(),
        segment,
    }));
    cases.extend(read_software_cases(&data_directory.join("software"))?);
    let is_good = |row: &Value| {
        row["split"] == split
            && (row["post_edit"] == row["mt"]
                || row["mqm"] == 0.0
                || row["da"].as_f64() >= Some(95.0))
    };
    for name in MT_DATASETS {
        let segments = read_evaluation_segments(data_directory, name, is_good)?;
        cases.extend(segments.into_iter().map(|segment| CheckCase {
            dataset: "good-mt",
            format: "text".into(),
            segment,
        }));
    }
    Ok(cases)
}

fn create_record(
    case_index: usize,
    case: &CheckCase,
    segment: &Segment,
    defect: Option<&str>,
) -> Value {
    let findings = editcast_checks::check_segment(segment);
    let findings = findings.iter().map(|finding| {
        json!({"check": finding.check, "is_error": finding.severity == Severity::Error, "message": finding.message})
    });
    json!({
        "case_index": case_index,
        "dataset": case.dataset,
        "format": case.format,
        "defect": defect,
        "source": segment.source,
        "mt": segment.mt,
        "source_lang": segment.context.source_lang,
        "target_lang": segment.context.target_lang,
        "plural_form": segment.plural_form,
        "findings": Vec::from_iter(findings),
    })
}

/// Writes a JSON line for each case, and then for a sample of the software strings with each defect.
pub fn write_check_cases(cases: &[CheckCase], mut output: impl Write) -> Result<()> {
    for (case_index, case) in cases.iter().enumerate() {
        writeln!(output, "{}", create_record(case_index, case, &case.segment, None))?;
    }
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(0);
    let mut software_cases =
        Vec::from_iter(cases.iter().enumerate().filter(|(_, case)| case.dataset != "good-mt"));
    for (defect, generate) in DEFECTS {
        software_cases.shuffle(&mut rng);
        let records = software_cases.iter().filter_map(|&(case_index, case)| {
            let segment = generate(&mut DefectInjector::new(&case.segment, &mut rng))?;
            Some(create_record(case_index, case, &segment, Some(defect)))
        });
        for record in records.take(MAX_CASES_PER_DEFECT) {
            writeln!(output, "{record}")?;
        }
    }
    Ok(output.flush()?)
}
