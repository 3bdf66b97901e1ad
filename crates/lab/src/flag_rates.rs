//! Measures the false-positive rate of the checks: how often they flag human translations.

use std::{collections::BTreeMap, path::Path};

use anyhow::Result;
use editcast_record::{Context, Flag, Segment, collect_flags, parse_language_pair};
use rayon::prelude::*;

use crate::{STREAMS, mlqe::LANGUAGE_PAIRS, read_pairs, read_records};

/// The flag rates of one dataset.
pub struct FlagRates {
    /// The dataset's name.
    pub name: String,
    /// The number of segments in the dataset.
    pub segment_count: usize,
    /// The fraction of segments with at least one flag.
    pub any_flag_rate: f64,
    rates_by_flag: BTreeMap<Flag, f64>,
}

fn compute_flag_rates(name: &str, segments: Vec<Segment>) -> FlagRates {
    let list_flags = |segment| collect_flags(&editcast_checks::check_segment(segment));
    let mut rates = FlagRates {
        name: name.into(),
        segment_count: segments.len(),
        any_flag_rate: 0.0,
        rates_by_flag: BTreeMap::new(),
    };
    let segment_weight = 1.0 / segments.len() as f64;
    for flags in segments.par_iter().map(list_flags).collect::<Vec<_>>() {
        rates.any_flag_rate += segment_weight * f64::from(!flags.is_empty());
        for flag in flags {
            *rates.rates_by_flag.entry(flag).or_default() += segment_weight;
        }
    }
    rates
}

/// Measures the flag rates of each corpus and of each stream's post-edits.
pub fn measure_flag_rates(data_directory: &Path) -> Result<Vec<FlagRates>> {
    let mut dataset_rates = Vec::new();
    for pair in LANGUAGE_PAIRS {
        let (source_lang, target_lang) = Some(parse_language_pair(pair)?).unzip();
        let context = Context { source_lang, target_lang, ..Context::default() };
        let create_segment = |[source, mt]: [String; 2]| Segment {
            source,
            mt: Some(mt),
            context: context.clone(),
            ..Segment::default()
        };
        dataset_rates.push(compute_flag_rates(
            pair,
            read_pairs(&data_directory.join(format!("corpora/{pair}.tsv.gz")))?
                .into_iter()
                .map(create_segment)
                .collect(),
        ));
    }
    for stream in STREAMS {
        let rows = read_records(&data_directory.join(format!("streams/{stream}.jsonl.gz")))?;
        dataset_rates.push(compute_flag_rates(
            stream,
            rows.into_iter().map(|row| Segment { mt: row.post_edit, ..row.segment }).collect(),
        ));
    }
    Ok(dataset_rates)
}

/// Formats the rates in percent as a Markdown table.
pub fn format_table(dataset_rates: &[FlagRates]) -> String {
    let is_raised =
        |flag: &Flag| dataset_rates.iter().any(|rates| rates.rates_by_flag.contains_key(flag));
    let flags = Vec::from_iter(Flag::ALL.into_iter().filter(|(flag, _)| is_raised(flag)));
    let mut table = format!(
        "| Flagged, % | Segments | Any |{}\n|---|{}",
        String::from_iter(flags.iter().map(|(_, name)| format!(" `{name}` |"))),
        "--:|".repeat(flags.len() + 2)
    );
    for FlagRates { name, segment_count, any_flag_rate, rates_by_flag } in dataset_rates {
        let rates = [*any_flag_rate]
            .into_iter()
            .chain(flags.iter().map(|(flag, _)| rates_by_flag.get(flag).copied().unwrap_or(0.0)));
        table += &format!(
            "\n| {name} | {segment_count} |{}",
            String::from_iter(rates.map(|rate| format!(" {:.2} |", 100.0 * rate)))
        );
    }
    table
}
