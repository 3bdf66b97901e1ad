//! The command-line front end of `editcast-engine`: argument parsing and presentation.

mod advice;
mod args;
mod commands;
mod failures;
mod output;
mod overwrite;
mod render;
mod signals;
mod status;

use std::{ffi::OsString, io, num::NonZeroUsize};

use anyhow::Result;
use clap::{ArgMatches, CommandFactory, FromArgMatches, Parser};

use crate::{
    advice::format_command_error,
    commands::{Command, check::CheckFailure},
    failures::PartialFailure,
    overwrite::check_output_paths,
    signals::install_cleanup_handler,
    status::{Status, print_to_stderr},
};

const EXIT_SUCCESS: u8 = 0;
const EXIT_FAILURE: u8 = 1;
/// The output lacks some segments or files. Clap uses 2 for invalid arguments.
const EXIT_INCOMPLETE: u8 = 3;
/// As other linters do, `check` exits with 1 for its findings, and so with 2 for a failure.
const EXIT_CHECK_ERRORS: u8 = 1;
const EXIT_CHECK_FAILURE: u8 = 2;

const MAX_THREAD_COUNT: usize = 256;

/// Predicts how much editing a machine translation needs, and learns from every post-edit.
#[derive(Parser)]
#[command(name = "editcast", version, max_term_width = 100)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    /// The number of threads; results do not depend on it [default: all cores]
    #[arg(long = "threads", global = true, value_name = "N", help_heading = "General")]
    thread_count: Option<NonZeroUsize>,
    /// The random seed, such as for bootstrap intervals [default: 0]
    #[arg(long, global = true, value_name = "N", help_heading = "General")]
    seed: Option<u64>,
}

fn run_command(matches: &ArgMatches) -> Result<()> {
    let cli = Cli::from_arg_matches(matches)?;
    // `check` reads only some files of its directories, and protects those itself.
    if !matches!(cli.command, Command::Check(_)) {
        check_output_paths(matches)?;
    }
    // For rayon, 0 means one thread per core.
    let thread_count = cli.thread_count.map_or(0, |count| count.get().min(MAX_THREAD_COUNT));
    let pool_builder = rayon::ThreadPoolBuilder::new().num_threads(thread_count);
    if matches!(cli.command, Command::Serve(_)) {
        // The server handles signals itself. Its main thread only waits, so it is not a worker.
        pool_builder.build_global()?;
    } else {
        install_cleanup_handler()?;
        pool_builder.use_current_thread().build_global()?;
    }
    cli.command.run(cli.seed, &Status::default())
}

/// Runs the command in `arguments`, which start with the program name, and returns its exit code.
///
/// It configures the global thread pool and the signal handlers, so call it once per process.
pub fn run(arguments: impl IntoIterator<Item = OsString>) -> u8 {
    let matches = Cli::command().get_matches_from(arguments);
    let Err(error) = run_command(&matches) else { return EXIT_SUCCESS };
    match error.downcast_ref() {
        Some(CheckFailure::HasErrors) => return EXIT_CHECK_ERRORS,
        Some(CheckFailure::Incomplete) => return EXIT_INCOMPLETE,
        None => {}
    }
    // It is not a failure if a reader such as `head` closes the pipe.
    if error.downcast_ref().map(io::Error::kind) == Some(io::ErrorKind::BrokenPipe) {
        return EXIT_SUCCESS;
    }
    let exit_code = if error.is::<PartialFailure>() {
        EXIT_INCOMPLETE
    } else if matches.subcommand_name() == Some("check") {
        EXIT_CHECK_FAILURE
    } else {
        EXIT_FAILURE
    };
    print_to_stderr(&format!("error: {}", format_command_error(error)));
    exit_code
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn argument_definitions_are_consistent() {
        Cli::command().debug_assert();
    }
}
