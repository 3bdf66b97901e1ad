//! `editcast strip`

use std::path::PathBuf;

use anyhow::{Result, bail, ensure};
use clap::Args;
use editcast_engine::{
    RowSource, expand_directories,
    formats::{FileKind, InputSchema, InputSource, Row, WorkbookChange},
};

use crate::{
    args::{CopyTask, DestinationArgs, OutputArgs},
    failures::PartialFailure,
    render::{OutputStyle, RenderedResult},
    status::Status,
};

#[derive(Args)]
#[command(
    after_help = "Run `learn` on a file before you strip it: approval is calibrated from its receipts."
)]
pub struct StripCommand {
    /// Scored files, or directories of them
    #[arg(value_name = "INPUT", required = true)]
    inputs: Vec<PathBuf>,
    #[command(flatten)]
    destination: DestinationArgs,
}

impl StripCommand {
    pub fn run(self, status: &Status) -> Result<()> {
        let schema = InputSchema {
            input_directories: self.inputs.iter().filter(|path| path.is_dir()).cloned().collect(),
            should_keep_keys: true,
            ..InputSchema::default()
        };
        let paths = expand_directories(&self.inputs, None, status)?;
        let mut source =
            RowSource::new(paths.into_iter().map(InputSource::File).collect(), schema, status);
        let mut failure = PartialFailure::default();
        failure.skip_invalid_files(&mut source, |_, _| Ok(()))?;
        if let Some(tasks) = self.destination.plan_copies(&mut source)? {
            failure.write_copies(&tasks, strip_file)?;
        } else {
            let output = &self.destination.output;
            ensure!(
                output.has_path(),
                "name an output file or directory with -o, or use --in-place"
            );
            let output = output.allow_replacing_copy(&mut source)?;
            strip_table(&source, &output)?;
        }
        failure.into_result()
    }
}

fn strip_file(task: &CopyTask) -> Result<()> {
    let CopyTask { source, input_path, output, file_kind } = task;
    match file_kind {
        FileKind::Cat | FileKind::Package => {
            output.create_file()?.finish_with_cat_file(input_path, &source.schema, None)
        }
        FileKind::Workbook => output.create_file()?.finish_with_workbook(
            input_path,
            &source.schema,
            WorkbookChange::Strip,
        ),
        FileKind::Resource(_) => {
            bail!("{} is a resource file, which holds no estimates", input_path.display())
        }
        FileKind::Text => strip_table(source, output),
    }
}

fn strip_table(source: &RowSource, output: &OutputArgs) -> Result<()> {
    let mut writer = output.open_record_writer()?;
    let OutputStyle::Records(format) = writer.style else {
        bail!("strip writes jsonl, tsv, csv or xlsx, not the format `table`")
    };
    let strip_row = |_, mut row: Row| {
        row.strip_estimate();
        Ok(RenderedResult::from_row(&row, format))
    };
    source.stream("stripping", strip_row, |_, record| writer.write(record))?;
    writer.finish()
}
