//! `editcast features`

use anyhow::Result;
use clap::Args;
use editcast_engine::{
    FeatureDescriptor, FeatureSet, describe_feature_sets, describe_online_features,
    formats::{FieldValue, OutputFormat, Row},
};

use crate::{
    args::{FeatureArgs, InputArgs, OutputArgs},
    output::print_to_stdout,
    render::{OutputStyle, RenderedResult},
    status::Status,
};

const REFERENCE_INTRODUCTION: &str = "\
# Feature reference

`editcast features --list` generates this page. [corpus.md](corpus.md) describes how to extract the sets.
A feature with the prefix `source_` or `mt_` is computed from that text. In `mtpps`, `forward_` features model the MT given the source,
and `reverse_` features the source given the MT. In their descriptions, source and target follow that alignment direction.
The statistics of `mt_logprobs` are computed only for rows that have that field.
";

#[derive(Args)]
#[command(
    after_help = "Without --set, the surface features are extracted. `learn`, `score` and `replay` accept the output as input."
)]
pub struct FeaturesCommand {
    /// Print the reference of all features, as Markdown
    #[arg(long = "list", exclusive = true)]
    should_list: bool,
    #[command(flatten)]
    input: InputArgs,
    #[command(flatten)]
    features: FeatureArgs,
    #[command(flatten)]
    output: OutputArgs,
}

impl FeaturesCommand {
    pub fn run(self, status: &Status) -> Result<()> {
        if self.should_list {
            return print_to_stdout(&format_reference());
        }
        let mut source = self.input.to_options(None).open(&[], status)?;
        let mut writer = self.output.allow_replacing_copy(&mut source)?.open_row_writer()?;
        let options = self.features.to_options().with_default_set();
        let extractor = options.build_extractor(&mut [&mut source], status)?;
        let style = writer.style;
        let render_row = |row_number, mut row: Row| {
            let segment = row.to_segment(&source.schema)?;
            let features = extractor.extract_f32_features(&segment)?;
            let OutputStyle::Records(format) = style else {
                let lines = features
                    .iter()
                    .map(|(name, value)| format!("{row_number:>6}  {name:<40} {value:>12.4}\n"));
                return Ok(RenderedResult::Text(lines.collect()));
            };
            row.set_features(&segment.features, &features, format != OutputFormat::Jsonl);
            if segment.tokenized {
                row.set("tokenized", FieldValue::from_serializable(&true));
            }
            Ok(RenderedResult::from_row(&row, format))
        };
        source.stream("extracting", render_row, |_, result| writer.write(result))?;
        writer.finish()
    }
}

fn format_section(title: &str, features: &[FeatureDescriptor]) -> String {
    let mut section = format!("\n## {title}\n\n| Name | Meaning |\n|---|---|\n");
    for feature in features {
        section += &format!("| `{}` | {} |\n", feature.name, feature.description);
    }
    section
}

/// Formats the content of `docs/features.md`.
fn format_reference() -> String {
    let mut page = String::from(REFERENCE_INTRODUCTION);
    for set in FeatureSet::ALL {
        page += &format_section(&format!("`--set {set}`"), &describe_feature_sets(&[set]));
    }
    let surface_features = describe_feature_sets(&[FeatureSet::Surface]);
    let mut online_features = describe_online_features();
    online_features.retain(|online_feature| {
        surface_features.iter().all(|surface_feature| surface_feature.name != online_feature.name)
    });
    page + &format_section("The online layer, besides `surface`", &online_features)
}
