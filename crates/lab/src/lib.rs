//! Readers of the public datasets on which editcast is trained and evaluated, generators of larger
//! synthetic inputs, and test servers.

pub mod audit;
pub mod check_cases;
mod defects;
pub mod flag_rates;
pub mod mlqe;
pub mod postgres;
pub mod service;
pub mod synthetic;

use std::{fs::File, io, path::Path};

use anyhow::Result;
use editcast_engine::{Model, PreparedExample, ValidatedFeedback};
use editcast_formats::{
    InputSchema, InputSource, OutputFormat, OutputStream, Row, RowReader, RowWriter,
};
use editcast_record::Feedback;
use flate2::read::MultiGzDecoder;
use rayon::prelude::*;

/// The names of the post-editing stream datasets.
pub const STREAMS: [&str; 4] = ["wmt-ape-it-en-de", "scarton-en-es", "ufal-en-cs", "iwslt-ted"];

/// Reads all rows of a file of editcast records.
pub fn read_records(path: &Path) -> Result<Vec<Feedback>> {
    read_split_records(path, None)
}

/// Reads the rows whose field `split` has that value, or all rows for `None`.
pub fn read_split_records(path: &Path, split: Option<&str>) -> Result<Vec<Feedback>> {
    let schema = InputSchema::default();
    let mut reader =
        RowReader::open(&InputSource::File(path.into()), &schema, &Default::default())?;
    let mut rows = Vec::new();
    while let Some(batch) = reader.read_batch()? {
        for index in 0..batch.row_count() {
            let row = batch.parse_row(index)?;
            if split.is_none() || row.get("split").map(|value| value.as_str()) == split {
                rows.push(row.to_feedback(&schema)?);
            }
        }
    }
    Ok(rows)
}

/// Reads the sentence pairs of a gzipped two-column TSV corpus.
pub fn read_pairs(path: &Path) -> Result<Vec<[String; 2]>> {
    let text = io::read_to_string(MultiGzDecoder::new(File::open(path)?))?;
    Ok(text
        .lines()
        .filter_map(|line| line.split_once('\t'))
        .map(|(source, target)| [source.into(), target.into()])
        .collect())
}

/// Scores and aligns `rows` for `model`, in parallel batches.
pub fn prepare_examples(model: &Model, rows: &[Feedback]) -> Result<Vec<PreparedExample>> {
    let rows =
        rows.par_iter().cloned().map(ValidatedFeedback::new).collect::<Result<Vec<_>, _>>()?;
    let examples = rows
        .into_par_iter()
        .chunks(model.batch_size())
        .flat_map_iter(|batch| PreparedExample::prepare_batch(model, batch));
    Ok(examples.collect::<Result<_, _>>()?)
}

/// Writes `rows` as JSON Lines.
pub fn write_records(output: OutputStream, rows: impl IntoIterator<Item = Feedback>) -> Result<()> {
    let mut writer = RowWriter::new(output, OutputFormat::Jsonl);
    for row in rows {
        writer.write(OutputFormat::Jsonl.encode_row(&Row::from_feedback(&row)))?;
    }
    Ok(writer.finish()?)
}
