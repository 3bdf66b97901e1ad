//! `editcast model`

use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use editcast_engine::{Model, write_model_with_encoder};

use crate::{
    output::print_to_stdout,
    render::sanitize_text,
    status::{Status, print_to_stderr},
};

#[derive(Args)]
pub struct ModelCommand {
    /// `neural`, `light` or a model file
    #[arg(value_name = "MODEL")]
    model_name: String,
    /// Write a self-contained model file, which includes the encoder and needs no download
    #[arg(long = "with-encoder", requires = "output")]
    should_include_encoder: bool,
    /// The model file that --with-encoder writes
    #[arg(short, long, value_name = "FILE", requires = "should_include_encoder")]
    output: Option<PathBuf>,
}

impl ModelCommand {
    pub fn run(self, status: &Status) -> Result<()> {
        let model = Model::open(&self.model_name)?;
        if let Some(path) = &self.output {
            let size_megabytes = write_model_with_encoder(&model, path, status)? as f64 / 1e6;
            print_to_stderr(&format!("Wrote {} ({size_megabytes:.1} MB).", path.display()));
            return Ok(());
        }
        print_to_stdout(&String::from_iter(
            model.get_training_config().lines().map(|line| format!("{}\n", sanitize_text(line))),
        ))
    }
}
