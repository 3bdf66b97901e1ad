//! Input arguments of the commands that need post-edits.

use std::path::PathBuf;

use clap::Args;
use editcast_engine::DeliveryOptions;

use super::InputArgs;

#[derive(Args)]
pub struct DeliveryArgs {
    #[command(flatten)]
    input: InputArgs,
    /// The pre-translated job or the earlier version of a resource file, as a file or directory; or a .txt file with the MT of `editcast sources`
    #[arg(long = "mt-from", value_name = "PATH", help_heading = "Input")]
    pretranslation_path: Option<PathBuf>,
    /// Treat every unlocked segment as confirmed by a person, regardless of its status
    #[arg(long, help_heading = "Input")]
    assume_confirmed: bool,
    /// Treat the segments marked for an audit as confirmed by a person, regardless of their status
    #[arg(long, help_heading = "Input")]
    assume_audited: bool,
}

impl DeliveryArgs {
    /// `client` is the default for rows without one.
    pub fn to_options(&self, client: Option<&str>) -> DeliveryOptions {
        DeliveryOptions {
            input: self.input.to_options(client),
            pretranslation_path: self.pretranslation_path.clone(),
            assume_confirmed: self.assume_confirmed,
            assume_audited: self.assume_audited,
        }
    }
}
