//! The figures of a quote or an invoice, as they are published.

use serde::Serialize;

use super::TotalRange;

/// One row of the analysis, or a sum of rows.
#[derive(Clone, Debug, Serialize)]
pub struct BandTotals {
    /// The row's name.
    pub band: String,
    /// The number of segments.
    #[serde(rename = "segments")]
    pub segment_count: u64,
    /// The number of source words.
    #[serde(rename = "words")]
    pub word_count: u64,
    /// The fraction of the full rate that is paid; `None` for a sum, or if it differs by language.
    pub pay: Option<f64>,
    /// The priced words or characters, multiplied by `pay`.
    pub weighted_words: f64,
    /// `weighted_words` multiplied by the rate.
    pub cost: Option<f64>,
    /// The predicted editing time, if the `seconds` label has been learned.
    pub hours: Option<f64>,
    /// For the sum of all MT, the mean predicted HTER, weighted by word count.
    pub predicted_hter: Option<f64>,
    /// The kind of row; `None` for a sum.
    pub category: Option<&'static str>,
    /// The number of source characters, if a language pair of the group is priced by them.
    #[serde(rename = "characters")]
    pub character_count: Option<u64>,
    /// The measured editing and the quoted figures, in an invoice.
    #[serde(flatten)]
    pub invoice: Option<InvoiceTotals>,
    #[serde(skip)]
    pub(super) label: String,
    #[serde(skip)]
    pub(super) color: Option<u32>,
}

/// The figures that only an invoice has.
#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct InvoiceTotals {
    /// The word edits of MT per post-edit word.
    pub hter: Option<f64>,
    /// The character edits of MT per character of the longer text.
    pub character_distance: Option<f64>,
    /// The row's words in the quote.
    #[serde(rename = "quoted_words")]
    pub quoted_word_count: u64,
    /// Its characters in the quote.
    #[serde(rename = "quoted_characters")]
    pub quoted_character_count: Option<u64>,
    /// Its weighted words in the quote.
    pub quoted_weighted_words: f64,
    /// Its cost in the quote.
    pub quoted_cost: Option<f64>,
}

impl InvoiceTotals {
    /// The quoted cost or, without prices, the quoted weighted words.
    pub fn get_quoted_amount(&self) -> f64 {
        self.quoted_cost.unwrap_or(self.quoted_weighted_words)
    }
}

/// The totals of a job, a language pair, a file, a translator or an engine.
#[derive(Clone, Debug, Serialize)]
pub struct GroupTotals {
    /// The name of the group.
    pub name: String,
    /// Its language pair, if it has only one.
    pub langs: Option<String>,
    /// What is priced, `word` or `character`, if it has only one language pair.
    pub unit: Option<&'static str>,
    /// The full price of a `unit`.
    pub rate: Option<f64>,
    /// The sum of all rows.
    pub all: BandTotals,
    /// The sum of the rows of MT.
    pub open: BandTotals,
    /// The rows. Every source word is in exactly one.
    pub bands: Vec<BandTotals>,
}

/// The totals of a job at every level.
#[derive(Debug, Serialize)]
pub struct JobTotals {
    /// The range of the quoted cost or, without prices, of the quoted weighted words.
    pub range: TotalRange,
    /// The whole job.
    pub total: GroupTotals,
    /// Each language pair.
    pub languages: Vec<GroupTotals>,
    /// Each file, once for each of its language pairs.
    pub files: Vec<GroupTotals>,
    /// Each translator, in an invoice.
    pub translators: Vec<GroupTotals>,
    /// Each engine. An invoice also has a group for the segments that are not MT.
    pub engines: Vec<GroupTotals>,
}
