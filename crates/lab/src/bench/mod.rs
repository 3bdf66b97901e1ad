//! Times whole `editcast` processes, and measures their peak memory.

mod cat;
mod check;
mod corpus;
mod hter;
mod learners;
mod neural;
mod service;
mod tm;
mod training;
mod workspace;

use std::{
    fs,
    path::{Path, PathBuf},
    process::{Command, Stdio},
    time::Instant,
};

use anyhow::{Context, Result, ensure};
use clap::{Args, ValueEnum};
use wait4::Wait4;

#[derive(Clone, Copy, ValueEnum)]
enum Suite {
    /// `hter` on MLQE-PE's 63,000 pairs, on one thread
    Hter,
    /// `score` and `learn` with no workspace, a small one and one of a million post-edits
    Workspace,
    /// The online learners alone, in memory
    Learners,
    /// Language models and alignment on two corpora, and the feature sets
    Corpus,
    /// Selection and a language model at five million sentences
    Scale,
    /// `train` on 7,000 and on 200,000 rows, and `score` with the first model
    Train,
    /// The full search alone, in memory
    Search,
    /// `score` with the neural model, and fine-tuning its encoder
    Neural,
    /// Reading, scoring and stripping a 200 MB XLIFF, a TMX of a million units and a PO file
    Cat,
    /// `check` on 100,000 strings in 20 locales, as Android resources and as PO files
    Check,
    /// Matching 100,000 segments against a translation memory of a million units
    Tm,
    /// `serve` under load, on SQLite and PostgreSQL
    Serve,
    /// `serve`, killed a hundred times on each
    Kill,
}

#[derive(Args)]
pub struct BenchArgs {
    suite: Suite,
    /// The directory that contains mlqe-pe, streams and the other public data
    data_directory: PathBuf,
    /// The program to time
    #[arg(long = "editcast", default_value = "target/release/editcast")]
    editcast_path: PathBuf,
    /// A shell command to time for comparison on a task: hter, lm, query, align, search, score,
    /// read or check. Its input files are $1 and $2
    #[arg(long = "peer", value_name = "WORK=COMMAND")]
    peer_commands: Vec<String>,
    /// Generate the inputs in this directory, and keep them
    #[arg(long = "keep")]
    working_directory: Option<PathBuf>,
}

/// Runs programs in a working directory, and prints a table row for each.
struct BenchmarkRunner {
    editcast_path: PathBuf,
    peer_commands: Vec<String>,
    working_directory: PathBuf,
}

impl BenchArgs {
    pub fn run(self) -> Result<()> {
        let temporary_directory = tempfile::tempdir()?;
        let editcast_path = self
            .editcast_path
            .canonicalize()
            .context("build editcast with `cargo build --release` first")?;
        let runner = BenchmarkRunner {
            editcast_path,
            peer_commands: self.peer_commands,
            working_directory: self.working_directory.unwrap_or(temporary_directory.path().into()),
        };
        fs::create_dir_all(&runner.working_directory)?;
        if !matches!(self.suite, Suite::Serve | Suite::Kill) {
            println!("| Work | Seconds | Items a second | Peak MB |\n|---|--:|--:|--:|");
        }
        match self.suite {
            Suite::Cat => cat::run_suite(&runner, &self.data_directory),
            Suite::Check => check::run_suite(&runner, &self.data_directory),
            Suite::Tm => tm::run_suite(&runner, &self.data_directory),
            Suite::Serve => service::run_suite(&runner, &self.data_directory),
            Suite::Kill => service::run_kill_suite(&runner),
            Suite::Hter => hter::run_suite(&runner, &self.data_directory),
            Suite::Learners => learners::run_suite(&self.data_directory),
            Suite::Corpus => corpus::run_suite(&runner, &self.data_directory),
            Suite::Scale => corpus::run_scale_suite(&runner, &self.data_directory),
            Suite::Train => training::run_suite(&runner, &self.data_directory),
            Suite::Neural => neural::run_suite(&runner, &self.data_directory),
            Suite::Search => training::run_search_suite(&runner, &self.data_directory),
            Suite::Workspace => workspace::run_suite(&runner, &self.data_directory),
        }
    }
}

impl BenchmarkRunner {
    fn resolve_path(&self, name: &str) -> PathBuf {
        self.working_directory.join(name)
    }

    /// Times editcast with the space-separated `arguments`.
    fn time_editcast(
        &self,
        task_name: &str,
        item_count: usize,
        run_count: usize,
        arguments: &str,
    ) -> Result<()> {
        self.time_program(
            task_name,
            item_count,
            run_count,
            &self.editcast_path,
            &Vec::from_iter(arguments.split(' ')),
        )
    }

    /// Times the peer command for `task_name` on `files`, if there is one.
    fn time_peer(
        &self,
        task_name: &str,
        item_count: usize,
        run_count: usize,
        files: &[&str],
    ) -> Result<()> {
        let Some(command) = self
            .peer_commands
            .iter()
            .find_map(|peer| peer.strip_prefix(task_name)?.strip_prefix('='))
        else {
            return Ok(());
        };
        self.time_program(
            &format!("peer for {task_name}"),
            item_count,
            run_count,
            Path::new("sh"),
            &[&["-c", command, "peer"], files].concat(),
        )
    }

    /// Prints the median duration and the peak memory of `run_count` runs.
    fn time_program(
        &self,
        task_name: &str,
        item_count: usize,
        run_count: usize,
        program: &Path,
        arguments: &[&str],
    ) -> Result<()> {
        let mut durations_seconds = Vec::new();
        let mut peak_bytes = 0;
        for _ in 0..run_count {
            let mut command = Command::new(program);
            command
                .args(arguments)
                .current_dir(&self.working_directory)
                .env_remove("EDITCAST_WORKSPACE");
            command.env("EDITCAST_MODEL", "light");
            let start_time = Instant::now();
            let usage = command.stdout(Stdio::null()).stderr(Stdio::null()).spawn()?.wait4()?;
            durations_seconds.push(start_time.elapsed().as_secs_f64());
            ensure!(usage.status.success(), "{command:?} failed");
            peak_bytes = peak_bytes.max(usage.rusage.maxrss);
        }
        durations_seconds.sort_by(f64::total_cmp);
        let median_seconds = durations_seconds[run_count / 2];
        println!(
            "| {task_name} | {median_seconds:.3} | {:.0} | {} |",
            item_count as f64 / median_seconds,
            peak_bytes / 1_000_000
        );
        Ok(())
    }
}
