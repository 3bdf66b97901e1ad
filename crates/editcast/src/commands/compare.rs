//! `editcast compare`

use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::Args;
use editcast_engine::{
    Progress, RowSource, Scorer, ScoringOptions, ScoringSummary, SharedEstimator, SystemComparison,
    WorkspaceOverrides, WorkspaceView, compare_systems,
    formats::{FieldValue, InputSource, Row},
    job::get_min_predicted_lead,
    messages::format_unseen_pair_warning,
};
use serde_json::{Value, json};

use crate::{
    args::{InputArgs, OutputArgs},
    failures::PartialFailure,
    output::ResultWriter,
    render::RenderedResult,
    status::Status,
};

const TABLE_LEGEND: &str = "low and high bound a 95% paired bootstrap interval, and wins is the \
    fraction of resamples in which the first system is ahead. They cover the sampling of segments, \
    not the model's error: people may rank the systems differently.";

#[derive(Args)]
#[command(
    mut_arg("source_path", |argument| argument.short('s').alias("sources")),
    after_help = "A system is a file of -t, a value of the rows' `engine`, or else an input file:

  editcast compare -s source.en -t first.de second.de --langs en-de
  editcast compare outputs.jsonl"
)]
pub struct CompareCommand {
    /// The translations of --source by each system, one per line
    #[arg(short = 't', long = "translations", value_name = "FILE", num_args = 1.., requires = "source_path", conflicts_with_all = ["inputs", "mt_path", "engine"])]
    translation_paths: Vec<PathBuf>,
    /// `neural`, `light` or a model file [default: $EDITCAST_MODEL, or neural]
    #[arg(long = "model", value_name = "MODEL")]
    model_name: Option<String>,
    #[command(flatten)]
    input: InputArgs,
    #[command(flatten)]
    output: OutputArgs,
}

impl CompareCommand {
    pub fn run(self, seed: u64, status: &Status) -> Result<()> {
        let mut source = self.open_source(status)?;
        // `quality` does not depend on a workspace.
        let overrides = WorkspaceOverrides { model: self.model_name.clone(), ..Default::default() };
        let estimator = SharedEstimator::new(WorkspaceView::without_workspace(&overrides)?);
        let scorer = Scorer::new(estimator, ScoringOptions::default())?;
        let mut writer = self.output.open_summary_writer()?;
        let mut summary = ScoringSummary::default();
        let comparisons = compare_systems(&scorer, &mut source, &mut summary, seed)?;
        summary.report_notes(status);
        let has_missing_sources = |comparison: &SystemComparison| {
            comparison.systems.iter().any(|system| system.segment_count < comparison.source_count)
        };
        if comparisons.iter().any(has_missing_sources) {
            status.report_message(
                "the systems translated different sources, so rely on the differences, which use only shared ones",
            );
        }

        write_comparisons(&comparisons, &mut writer)?;
        if get_min_predicted_lead(scorer.model()).is_none() {
            writer.write_footnote("Only `neural` has been measured to rank systems as people do; `light` prefers the worse system about one time in five.")?;
        }
        let unseen_pairs = &summary.unseen_language_pairs;
        if let Some(warning) = format_unseen_pair_warning(unseen_pairs) {
            writer.write_footnote(&warning)?;
        }
        writer.finish()?;
        PartialFailure { unscored_count: summary.unscored_count, ..PartialFailure::default() }
            .into_result()
    }

    /// Opens the input, with one line-aligned input for each file of `-t`.
    fn open_source<'a>(&self, status: &'a Status) -> Result<RowSource<'a>> {
        let mut source = self.input.to_options(None).open(&[], status)?;
        if self.translation_paths.is_empty() {
            return Ok(source);
        }
        for (index, path) in self.translation_paths.iter().enumerate() {
            let is_repeated = self.translation_paths[..index].contains(path);
            ensure!(!is_repeated, "-t names {} twice", path.display());
        }
        source.make_rereadable()?;
        if let Some(InputSource::Aligned(shared_files)) = source.inputs.pop() {
            for path in &self.translation_paths {
                let files = shared_files.iter().cloned().chain([("mt".into(), path.clone())]);
                source.inputs.push(InputSource::Aligned(files.collect()));
            }
        }
        Ok(source)
    }
}

/// Writes the systems and then their differences, as two tables or as two sections of records.
fn write_comparisons(comparisons: &[SystemComparison], writer: &mut ResultWriter) -> Result<()> {
    let is_table = writer.style.is_table();
    let mut system_rows = Vec::new();
    let mut difference_rows = Vec::new();
    for SystemComparison { langs, systems, differences, .. } in comparisons {
        let create_row = |section: &str, fields: Value| {
            let mut row = Row::default();
            if !is_table {
                row.set("section", FieldValue::Text(section.into()));
            }
            row.set("langs", FieldValue::Text(langs.clone()));
            for (name, value) in Row::from_json(&fields).iter() {
                row.push(name, value.clone());
            }
            row
        };
        system_rows.extend(systems.iter().map(|system| create_row("system", json!(system))));
        difference_rows.extend(differences.iter().map(|pair| create_row("pair", json!(pair))));
    }
    writer.write_summary(&system_rows)?;
    if is_table {
        writer.write(RenderedResult::Text("\n".into()))?;
    }
    writer.write_summary(&difference_rows)?;
    if is_table {
        writer.write_footnote(TABLE_LEGEND)?;
    }
    Ok(())
}
