//! `editcast sources`

use anyhow::Result;
use clap::Args;

use crate::{
    args::{InputArgs, OutputArgs},
    output::OutputFile,
    render::{OutputStyle, RenderedResult},
    status::Status,
};

#[derive(Args)]
#[command(after_help = "To learn from a translation memory:

  editcast sources memory.tmx -o sources.txt
  (translate sources.txt with your MT engine, line by line, into mt.txt)
  editcast learn memory.tmx --mt-from mt.txt --engine NAME

With -o FILE.tsv, .csv or .jsonl, each source is written with its translation, as a parallel corpus.")]
pub struct SourcesCommand {
    #[command(flatten)]
    input: InputArgs,
    #[command(flatten)]
    output: OutputArgs,
}

impl SourcesCommand {
    pub fn run(self, status: &Status) -> Result<()> {
        let mut source = self.input.to_options(None).open(&[], status)?;
        let mut writer = self.output.allow_replacing_copy(&mut source)?.open_summary_writer()?;
        let OutputStyle::Records(format) = writer.style else {
            // Plain lines have no other fields, so they must not replace a file of segments.
            drop(writer);
            let mut file = OutputFile::create(self.output.get_file_path())?;
            source.for_each_distinct_source(|text| file.write_text(&(text + "\n")))?;
            return file.finish();
        };
        source.stream(
            "reading",
            |_, row| Ok(RenderedResult::from_row(&row, format)),
            |_, record| writer.write(record),
        )?;
        writer.finish()
    }
}
