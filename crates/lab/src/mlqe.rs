//! Reads MLQE-PE (Fomicheva et al., 2020), laid out as in a clone of sheffieldnlp/mlqe-pe.

use std::{
    collections::BTreeMap,
    fs::{self, File},
    io::Read,
    path::Path,
};

use anyhow::{Context as _, Result, bail, ensure};
use editcast_record::{Context, DA, Feedback, HTER, Segment, parse_language_pair};
use flate2::read::GzDecoder;

/// The language pairs that have post-edits.
pub const LANGUAGE_PAIRS: [&str; 7] =
    ["en-de", "en-zh", "ro-en", "et-en", "ne-en", "si-en", "ru-en"];

/// The language pairs that have critical-error labels.
pub const CRITICAL_PAIRS: [&str; 4] = ["en-cs", "en-de", "en-ja", "en-zh"];

/// One MLQE-PE segment.
pub struct MlqeEntry {
    /// Tokenized text with its post-edit, `hter`, `da`, document and `mt_logprobs`.
    pub tokenized_feedback: Feedback,
    /// The source before tokenization.
    pub raw_source: String,
    /// The MT before tokenization.
    pub raw_mt: String,
    /// The published OK/BAD tags, alternating between gaps and words.
    pub tags: String,
}

/// The text files of one archive, by name.
struct TextArchive {
    files: BTreeMap<String, String>,
}

impl TextArchive {
    fn open(root: &Path, annotation_kind: &str, pair: &str, split: &str) -> Result<Self> {
        let path = root.join(format!("data/{annotation_kind}/{split}/{pair}-{split}.tar.gz"));
        let file = File::open(&path).with_context(|| format!("cannot read {}", path.display()))?;
        let mut files = BTreeMap::new();
        for entry in tar::Archive::new(GzDecoder::new(file)).entries()? {
            let mut entry = entry?;
            let name = entry.path()?.file_name().unwrap_or_default().to_string_lossy().into_owned();
            if !name.starts_with('.') && !name.ends_with(".pdf") {
                entry.read_to_string(files.entry(name).or_default())?;
            }
        }
        Ok(Self { files })
    }

    fn get_lines(&self, name_affix: &str, header_line_count: usize) -> Result<Vec<&str>> {
        let (_, text) = self
            .files
            .iter()
            .find(|(name, _)| name.ends_with(name_affix) || name.starts_with(name_affix))
            .with_context(|| format!("the archive has no {name_affix} file"))?;
        Ok(text.lines().skip(header_line_count).collect())
    }
}

/// Reads the segments of `pair` in `split`: `train`, `dev` or `test`.
pub fn read_split(root: &Path, pair: &str, split: &str) -> Result<Vec<MlqeEntry>> {
    read_with_post_edits(root, root, pair, split)
}

/// Like [`read_split`], but with the post-edits of the release in `post_edit_root`, which has the
/// same layout.
pub fn read_with_post_edits(
    root: &Path,
    post_edit_root: &Path,
    pair: &str,
    split: &str,
) -> Result<Vec<MlqeEntry>> {
    let post_edit_archive = TextArchive::open(post_edit_root, "post-editing", pair, split)?;
    let assessment_archive = TextArchive::open(root, "direct-assessments", pair, split)?;
    let columns = [
        post_edit_archive.get_lines(".src", 0)?,
        post_edit_archive.get_lines(".mt", 0)?,
        post_edit_archive.get_lines(".pe", 0)?,
        post_edit_archive.get_lines(".hter", 0)?,
        post_edit_archive.get_lines(".tags", 0)?,
        assessment_archive.get_lines(".tsv", 1)?,
        assessment_archive.get_lines(".doc_ids", 1)?,
        assessment_archive.get_lines("word_probas", 0)?,
    ];
    ensure!(
        columns.iter().all(|lines| lines.len() == columns[0].len()),
        "{pair} {split} is not line-aligned"
    );
    let (source_lang, target_lang) = Some(parse_language_pair(pair)?).unzip();
    let context = Context { source_lang, target_lang, ..Context::default() };
    let parse_entry = |index: usize| {
        let [source, mt, post_edit, hter, tags, assessment, document, logprobs] =
            columns.each_ref().map(|lines| lines[index]);
        let cells: Vec<&str> = assessment.split('\t').collect();
        let [_, raw_source, raw_mt, _, _, _, z_mean, ..] = cells[..] else {
            bail!("row {index} of {pair} {split} has {} columns, expected at least 7", cells.len())
        };
        let segment = Segment {
            source: source.into(),
            mt: Some(mt.into()),
            tokenized: true,
            context: Context { document: Some(document.into()), ..context.clone() },
            mt_logprobs: logprobs.split_whitespace().map(str::parse).collect::<Result<_, _>>()?,
            ..Segment::default()
        };
        let labels = [(HTER.into(), hter.parse()?), (DA.into(), z_mean.parse()?)].into();
        let tokenized_feedback =
            Feedback { segment, post_edit: Some(post_edit.into()), labels, ..Feedback::default() };
        Ok(MlqeEntry {
            tokenized_feedback,
            raw_source: raw_source.into(),
            raw_mt: raw_mt.into(),
            tags: tags.into(),
        })
    };
    (0..columns[0].len()).map(parse_entry).collect()
}

/// Reads the segments of `split` for all [`LANGUAGE_PAIRS`], in that order.
pub fn read_all_pairs(root: &Path, split: &str) -> Result<Vec<MlqeEntry>> {
    let entries_by_pair: Result<Vec<_>> =
        LANGUAGE_PAIRS.iter().map(|pair| read_split(root, pair, split)).collect();
    Ok(entries_by_pair?.into_iter().flatten().collect())
}

impl MlqeEntry {
    /// Returns the labels with the raw source and MT, and no post-edit, which exists only
    /// tokenized.
    pub fn to_raw_feedback(&self) -> Feedback {
        let mut feedback = Feedback { post_edit: None, ..self.tokenized_feedback.clone() };
        feedback.segment.source = self.raw_source.clone();
        feedback.segment.mt = Some(self.raw_mt.clone());
        feedback.segment.tokenized = false;
        feedback
    }
}

/// Reads up to `max_row_count` segments per pair of the critical-error data in `split` (`train` or
/// `dev`), with the label `critical`.
pub fn read_critical_errors(
    root: &Path,
    split: &str,
    max_row_count: usize,
) -> Result<Vec<Feedback>> {
    let mut rows = Vec::new();
    for pair in CRITICAL_PAIRS {
        let path = root.join(format!(
            "data/catastrophic_errors/{}_majority_{split}.tsv",
            pair.replace('-', "")
        ));
        let text =
            fs::read_to_string(&path).with_context(|| format!("cannot read {}", path.display()))?;
        let (source_lang, target_lang) = Some(parse_language_pair(pair)?).unzip();
        let context = Context { source_lang, target_lang, ..Context::default() };
        for line in text.lines().take(max_row_count) {
            let [_, source, mt, _, label] = Vec::from_iter(line.split('\t'))[..] else {
                bail!("a row of {} does not have five columns", path.display())
            };
            let segment = Segment {
                source: source.into(),
                mt: Some(mt.into()),
                context: context.clone(),
                ..Segment::default()
            };
            rows.push(Feedback {
                segment,
                labels: [("critical".into(), f64::from(label == "ERR"))].into(),
                ..Feedback::default()
            });
        }
    }
    Ok(rows)
}
