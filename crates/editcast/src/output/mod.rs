//! Writes results to a file or to standard output.

mod file;
mod findings;
mod writer;

pub use self::findings::{check_report_path, create_report_file};
pub use self::{
    file::{OutputFile, print_to_stdout},
    writer::ResultWriter,
};
