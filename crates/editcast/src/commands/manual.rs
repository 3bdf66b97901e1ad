//! `editcast completions` and `editcast man`

use std::{fs, path::Path};

use anyhow::{Context, Result};
use clap::CommandFactory;
use clap_complete::Shell;
use clap_mangen::Man;

use crate::{Cli, output::print_to_stdout};

pub fn print_completions(shell: Shell) -> Result<()> {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Cli::command(), "editcast", &mut script);
    print_to_stdout(&String::from_utf8(script)?)
}

pub fn print_man_page() -> Result<()> {
    let mut page = Vec::new();
    Man::new(Cli::command()).render(&mut page)?;
    print_to_stdout(&String::from_utf8(page)?)
}

/// Writes one man page for each command into `directory`.
pub fn write_man_pages(directory: &Path) -> Result<()> {
    fs::create_dir_all(directory)
        .and_then(|()| clap_mangen::generate_to(Cli::command(), directory))
        .with_context(|| format!("cannot write to {}", directory.display()))
}
