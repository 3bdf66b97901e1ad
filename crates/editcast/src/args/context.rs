//! Arguments that set the context fields.

use clap::Args;
use editcast_engine::record::{Context, Language, parse_language_pair};

#[derive(Args)]
#[command(next_help_heading = "Context")]
pub struct ContextArgs {
    /// The language pair, such as en-de or en-US:pt-BR
    #[arg(long = "langs", value_name = "PAIR", value_parser = parse_language_pair)]
    language_pair: Option<(Language, Language)>,
    /// The job
    #[arg(long, value_name = "NAME")]
    job: Option<String>,
    /// The subject domain
    #[arg(long, value_name = "NAME")]
    domain: Option<String>,
    /// The MT engine
    #[arg(long, value_name = "NAME")]
    engine: Option<String>,
    /// The post-editor
    #[arg(long, value_name = "NAME")]
    translator: Option<String>,
    /// The document
    #[arg(long, value_name = "NAME")]
    document: Option<String>,
}

impl ContextArgs {
    pub fn to_context(&self) -> Context {
        let trim_name = |name: &Option<String>| name.as_ref().map(|name| name.trim().to_owned());
        let (source_lang, target_lang) = self.language_pair.clone().unzip();
        Context {
            source_lang,
            target_lang,
            job: trim_name(&self.job),
            domain: trim_name(&self.domain),
            engine: trim_name(&self.engine),
            translator: trim_name(&self.translator),
            document: trim_name(&self.document),
        }
    }
}
