//! The heading and tables of a quote or an invoice, which the page and the workbook share.

use std::collections::BTreeMap;

use super::{
    BandTotals, GroupTotals, JobReport, figures::WEIGHTED_DECIMAL_COUNT, page::format_number,
};

pub(super) enum Cell {
    Text { text: String, color: Option<u32> },
    Number { value: Option<f64>, decimal_count: usize },
    Percent { fraction: Option<f64>, decimal_count: usize },
}

/// A table whose last row is the total.
pub(super) struct Table {
    pub title: String,
    pub headings: Vec<String>,
    pub rows: Vec<Vec<Cell>>,
}

/// The tables of a language pair: its rows with their prices, and those of each file if it has
/// several.
pub(super) struct LanguageTables {
    pub language: Table,
    pub files: Vec<Table>,
}

/// The named cells of a row, from which a table takes its headings.
#[derive(Default)]
struct TableRow(Vec<(String, Cell)>);

impl TableRow {
    fn push_text(&mut self, heading: &str, text: &str, color: Option<u32>) {
        self.0.push((heading.into(), Cell::Text { text: text.into(), color }));
    }

    fn push_count(&mut self, heading: &str, count: Option<u64>) {
        self.push_number(heading, count.map(|count| count as f64), 0);
    }

    fn push_number(&mut self, heading: &str, value: Option<f64>, decimal_count: usize) {
        self.0.push((heading.into(), Cell::Number { value, decimal_count }));
    }

    fn push_percent(&mut self, heading: &str, fraction: Option<f64>, decimal_count: usize) {
        self.0.push((heading.into(), Cell::Percent { fraction, decimal_count }));
    }
}

impl Table {
    fn new(title: String, rows: Vec<TableRow>) -> Self {
        Self {
            title,
            headings: rows[0].0.iter().map(|(heading, _)| heading.clone()).collect(),
            rows: rows
                .into_iter()
                .map(|row| row.0.into_iter().map(|(_, cell)| cell).collect())
                .collect(),
        }
    }
}

/// The fewest decimals that show `value` exactly, up to 8.
fn count_decimals(value: f64) -> usize {
    format!("{value:.8}")
        .split_once('.')
        .map_or(0, |(_, digits)| digits.trim_end_matches('0').len())
}

impl BandTotals {
    fn is_empty(&self) -> bool {
        let quoted_count = self.invoice.map_or(0, |invoice| {
            invoice.quoted_word_count + invoice.quoted_character_count.unwrap_or(0)
        });
        self.segment_count + self.word_count + self.character_count.unwrap_or(0) + quoted_count == 0
    }
}

impl JobReport {
    pub(super) fn get_title(&self) -> &'static str {
        if self.format.is_invoice { "Invoice" } else { "Quote" }
    }

    /// Formats a cost with its currency or, without prices, a number of weighted words.
    pub(super) fn format_amount(&self, amount: f64) -> String {
        let number = format_number(amount, self.format.count_amount_decimals());
        match (&self.currency, self.format.decimal_count) {
            (_, None) => format!("{number} weighted words"),
            (Some(currency), _) => format!("{number}\u{a0}{currency}"),
            (None, _) => number,
        }
    }

    /// Formats the total with its range and, in an invoice, the quoted total.
    pub fn format_total(&self) -> String {
        let all = &self.totals.total.all;
        let total = self.format_amount(all.cost.unwrap_or(all.weighted_words));
        let low = format_number(self.totals.range.low, self.format.count_amount_decimals());
        let range = format!("90% range {low} to {}", self.format_amount(self.totals.range.high));
        match all.invoice {
            Some(invoice) => {
                let quoted = self.format_amount(invoice.get_quoted_amount());
                format!("{total} (quoted: {quoted}, {range})")
            }
            None => format!("{total} ({range})"),
        }
    }

    /// The named facts at the top of the document.
    pub(super) fn list_facts(&self) -> Vec<(&'static str, String)> {
        let header = &self.header;
        let mut model = format!("{}, with {} post-edit", header.model, header.post_edit_count);
        model += if header.post_edit_count == 1 { "" } else { "s" };
        if !header.unseen_language_pairs.is_empty() {
            let names = header.unseen_language_pairs.join(", ");
            model += &format!("; neither covers {names}, so those predictions are rough");
        }
        let mut facts = vec![
            ("Job", header.job.clone()),
            ("Date", header.date.clone()),
            ("Rates", self.describe_rates()),
            ("Memories", header.memories.join(", ")),
            ("Model", model),
            ("Total", self.format_total()),
        ];
        facts.retain(|(_, value)| !value.is_empty());
        facts
    }

    /// The name of the rates, and the price of each language pair.
    fn describe_rates(&self) -> String {
        let mut names_by_price = BTreeMap::<_, Vec<_>>::new();
        for language in &self.totals.languages {
            if let Some(price) = self.format_price(language) {
                names_by_price.entry(price).or_default().push(language.name.as_str());
            }
        }
        let prices =
            names_by_price.iter().map(|(price, names)| format!("{price} for {}", names.join(", ")));
        let name = Some(self.header.rates.clone()).filter(|name| !name.is_empty());
        Vec::from_iter(name.into_iter().chain(prices)).join("; ")
    }

    /// Such as `0.12 EUR per word`.
    fn format_price(&self, language: &GroupTotals) -> Option<String> {
        let rate = language.rate?;
        let number =
            format_number(rate, count_decimals(rate).max(self.format.count_amount_decimals()));
        let currency = self.currency.as_ref().map_or(String::new(), |code| format!("\u{a0}{code}"));
        Some(format!("{number}{currency} per {}", language.unit?))
    }

    fn push_costs(&self, row: &mut TableRow, totals: &BandTotals) {
        let Some(decimal_count) = self.format.decimal_count else {
            if let Some(invoice) = totals.invoice {
                let weighted = Some(invoice.quoted_weighted_words);
                row.push_number("Quoted weighted", weighted, WEIGHTED_DECIMAL_COUNT);
            }
            return;
        };
        let suffix = self.currency.as_ref().map_or(String::new(), |code| format!(", {code}"));
        row.push_number(&format!("Cost{suffix}"), totals.cost, decimal_count);
        if let Some(invoice) = totals.invoice {
            row.push_number(&format!("Quoted{suffix}"), invoice.quoted_cost, decimal_count);
        }
    }

    /// The rows of `group`. Only a language pair's table has its empty rows and their pay.
    fn create_band_table(&self, title: String, group: &GroupTotals, is_language: bool) -> Table {
        let create_row = |totals: &BandTotals| {
            let mut row = TableRow::default();
            row.push_text("Category", &totals.label, totals.color);
            row.push_count("Segments", Some(totals.segment_count));
            row.push_count("Words", Some(totals.word_count));
            if totals.character_count.is_some() {
                row.push_count("Characters", totals.character_count);
            }
            match totals.invoice.map(|invoice| (invoice.quoted_character_count, invoice)) {
                Some((count @ Some(_), _)) => row.push_count("Quoted characters", count),
                Some((None, invoice)) => {
                    row.push_count("Quoted words", Some(invoice.quoted_word_count))
                }
                None => {}
            }
            if is_language {
                row.push_percent(
                    "Pay",
                    totals.pay,
                    count_decimals(100.0 * totals.pay.unwrap_or(0.0)),
                );
            }
            row.push_number("Weighted", Some(totals.weighted_words), WEIGHTED_DECIMAL_COUNT);
            self.push_costs(&mut row, totals);
            row
        };
        let bands = group.bands.iter().filter(|totals| is_language || !totals.is_empty());
        Table::new(title, bands.chain([&group.all]).map(create_row).collect())
    }

    pub(super) fn create_language_tables(&self) -> Vec<LanguageTables> {
        let files_by_language = self.totals.files.chunk_by(|a, b| a.langs == b.langs);
        let create_tables = |(language, files): (&GroupTotals, &[GroupTotals])| {
            let mut title = language.name.clone();
            if let Some(price) = self.format_price(language) {
                title += &format!(", at {price}");
            }
            let create_file_table = |file: &GroupTotals| {
                self.create_band_table(format!("{} ({})", file.name, language.name), file, false)
            };
            LanguageTables {
                language: self.create_band_table(title, language, true),
                files: if files.len() > 1 {
                    files.iter().map(create_file_table).collect()
                } else {
                    Vec::new()
                },
            }
        };
        self.totals.languages.iter().zip(files_by_language).map(create_tables).collect()
    }

    /// A row for each of `groups`. If `is_mt_only`, the rows and the total are of MT.
    fn create_group_table(&self, heading: &str, groups: &[GroupTotals], is_mt_only: bool) -> Table {
        let total = &self.totals.total;
        let has_langs = heading == "File" && self.totals.languages.len() > 1;
        let create_row = |name: &str, group: &GroupTotals| {
            let totals = if is_mt_only { &group.open } else { &group.all };
            let mut row = TableRow::default();
            row.push_text(heading, name, None);
            if has_langs {
                row.push_text("Language", group.langs.as_deref().unwrap_or(""), None);
            }
            row.push_count("Words", Some(totals.word_count));
            if total.all.character_count.is_some() {
                row.push_count("Characters", totals.character_count);
            }
            match group.open.invoice {
                Some(invoice) => {
                    row.push_percent("HTER", invoice.hter, 1);
                    row.push_percent("Character distance", invoice.character_distance, 1);
                }
                None => row.push_percent("Predicted HTER", group.open.predicted_hter, 0),
            }
            row.push_number("Weighted", Some(totals.weighted_words), WEIGHTED_DECIMAL_COUNT);
            self.push_costs(&mut row, totals);
            row
        };
        let rows = groups.iter().map(|group| create_row(&group.name, group));
        let title =
            format!("{} {}", if is_mt_only { "MT by" } else { "By" }, heading.to_lowercase());
        Table::new(title, rows.chain([create_row("Total", total)]).collect())
    }

    /// The totals by language pair, if there are several.
    pub(super) fn create_overview_table(&self) -> Option<Table> {
        let languages = &self.totals.languages;
        (languages.len() > 1).then(|| self.create_group_table("Language", languages, false))
    }

    pub(super) fn create_summary_tables(&self) -> Vec<Table> {
        let totals = &self.totals;
        let mut tables = vec![self.create_group_table("File", &totals.files, false)];
        if self.format.is_invoice {
            tables.push(self.create_group_table("Translator", &totals.translators, false));
        }
        if !totals.engines.is_empty() {
            tables.push(self.create_group_table(
                "Engine",
                &totals.engines,
                !self.format.is_invoice,
            ));
        }
        tables
    }
}
