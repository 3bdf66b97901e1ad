//! The argument that selects labels.

use clap::Args;
use editcast_engine::{LabelSelection, Result};

#[derive(Args)]
pub struct LabelArgs {
    /// The numeric columns to learn or predict; the first is the one evaluated [default: hter, or the model's labels]
    #[arg(long = "label", value_name = "NAME,…", value_delimiter = ',', value_parser = parse_label_name, help_heading = "Input")]
    label_names: Vec<String>,
}

/// Validates `text` during parsing, so that an invalid name is a usage error.
fn parse_label_name(text: &str) -> Result<String> {
    LabelSelection::new(&[text.into()])?;
    Ok(text.into())
}

impl LabelArgs {
    pub fn to_selection(&self) -> Result<LabelSelection> {
        LabelSelection::new(&self.label_names)
    }
}
