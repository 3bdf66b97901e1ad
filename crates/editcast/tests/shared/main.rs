//! Tests that need public data or external programs. Their thresholds detect regressions;
//! docs/benchmarks.md has the measured values.

mod accuracy;
mod cat;
mod checks;
mod corpus;
mod encoder;
mod hter;
mod jobs;
mod packages;
mod postgres;
mod postgres_tls;
mod postgres_wipe;
mod resources;
#[path = "../support/mod.rs"]
mod support;

use std::{env, fs, path::PathBuf};

use editcast_engine::formats::OutputStream;
use editcast_engine::record::Feedback;

use self::support::TestDirectory;

fn get_shared_path(name: &str) -> PathBuf {
    let default_directory = concat!(env!("CARGO_MANIFEST_DIR"), "/../../../shared");
    let path =
        PathBuf::from(env::var("EDITCAST_SHARED").unwrap_or(default_directory.into())).join(name);
    assert!(path.exists(), "{} is missing; see docs/development.md", path.display());
    path
}

impl TestDirectory {
    /// Creates a directory with a copy of each shared file in `names`, without its parent directories.
    fn with_shared_files(names: &[&str]) -> Self {
        let directory = Self::new();
        for path in names.iter().map(|name| get_shared_path(name)) {
            fs::copy(&path, directory.get_path("").join(path.file_name().unwrap())).unwrap();
        }
        directory
    }

    fn write_records(&self, name: &str, rows: impl IntoIterator<Item = Feedback>) {
        editcast_lab::write_records(OutputStream::create(&self.get_path(name)).unwrap(), rows)
            .unwrap();
    }
}
