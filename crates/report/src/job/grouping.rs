//! Sums the priced rows by language, file, translator and engine.

use std::collections::BTreeMap;

use super::{
    BandTotals, GroupTotals, InvoiceTotals, JobTotals,
    analysis::{Analysis, GroupFigures, GroupKey, LanguageAnalysis, UNNAMED},
    category::Category,
    figures::{Figures, WEIGHTED_DECIMAL_COUNT},
    range::Uncertainty,
};

/// The figures of a [`GroupKey`], with its language pair.
#[derive(Clone, Copy)]
struct Member<'a> {
    langs: &'a str,
    language: &'a LanguageAnalysis,
    key: &'a GroupKey,
    figures: &'a GroupFigures,
}

#[derive(Clone, Default)]
struct RowSum {
    quoted: Figures,
    invoiced: Figures,
    /// The distinct values among the language pairs.
    pay_fractions: Vec<f64>,
    color: Option<u32>,
}

/// How sums become totals.
#[derive(Clone, Copy, Debug)]
pub(super) struct TotalsFormat {
    pub is_invoice: bool,
    /// The number of decimals of a cost; `None` without prices.
    pub decimal_count: Option<usize>,
}

/// Divides to four decimals; `None` if `denominator` is 0.
pub(super) fn compute_ratio(numerator: f64, denominator: f64) -> Option<f64> {
    (denominator > 0.0).then(|| (numerator / denominator * 1e4).round() / 1e4)
}

fn sum_rows(members: &[Member]) -> BTreeMap<Category, RowSum> {
    let mut rows = BTreeMap::<Category, RowSum>::new();
    for Member { language, figures, .. } in members {
        let rates = &language.rates;
        let used_categories = figures.quoted.keys().chain(figures.invoiced.keys()).copied();
        for category in used_categories.chain(rates.iter_standard_categories()) {
            let row = rows.entry(category).or_default();
            row.color = rates.find_color(category);
            if !row.pay_fractions.contains(&rates.get_pay(category)) {
                row.pay_fractions.push(rates.get_pay(category));
            }
        }
        for (category, row) in &mut rows {
            row.quoted += figures.quoted.get(category).copied().unwrap_or_default();
            row.invoiced += figures.invoiced.get(category).copied().unwrap_or_default();
        }
    }
    rows
}

impl TotalsFormat {
    /// The number of decimals of a cost or, without prices, of weighted words.
    pub fn count_amount_decimals(self) -> usize {
        self.decimal_count.unwrap_or(WEIGHTED_DECIMAL_COUNT)
    }

    fn create_row(self, name: &str, sum: &RowSum, has_characters: bool) -> BandTotals {
        let RowSum { quoted, invoiced, .. } = sum;
        let figures = if self.is_invoice { invoiced } else { quoted };
        let get_cost =
            |figures: &Figures| Some(figures.cost / 10f64.powi(self.decimal_count? as i32));
        BandTotals {
            band: name.into(),
            segment_count: figures.segment_count as u64,
            word_count: figures.word_count as u64,
            pay: sum.pay_fractions.as_array().map(|&[pay]| pay),
            weighted_words: figures.weighted_hundredths / 100.0,
            cost: get_cost(figures),
            hours: compute_ratio(figures.seconds, 3600.0).filter(|_| figures.seconds > 0.0),
            predicted_hter: None,
            category: None,
            character_count: has_characters.then_some(figures.character_count as u64),
            invoice: self.is_invoice.then(|| InvoiceTotals {
                quoted_word_count: quoted.word_count as u64,
                quoted_character_count: has_characters.then_some(quoted.character_count as u64),
                quoted_weighted_words: quoted.weighted_hundredths / 100.0,
                quoted_cost: get_cost(quoted),
                ..InvoiceTotals::default()
            }),
            label: "Total".into(),
            color: sum.color,
        }
    }

    fn create_group(self, name: &str, members: &[Member]) -> GroupTotals {
        let has_characters = members.iter().any(|member| member.language.rates.is_per_character);
        let mut all_sum = RowSum::default();
        let mut mt_sum = RowSum::default();
        let mut bands = Vec::new();
        for (category, row) in sum_rows(members) {
            for sum in [&mut all_sum].into_iter().chain(category.is_mt().then_some(&mut mt_sum)) {
                sum.quoted += row.quoted;
                sum.invoiced += row.invoiced;
            }
            bands.push(BandTotals {
                category: Some(category.as_str()),
                label: category.format_label(),
                ..self.create_row(&category.format_name(), &row, has_characters)
            });
        }
        let mut open = self.create_row("all open MT", &mt_sum, has_characters);
        let RowSum { quoted, invoiced, .. } = mt_sum;
        open.predicted_hter = compute_ratio(quoted.weighted_predicted_hter, quoted.word_count);
        if let Some(invoice) = &mut open.invoice {
            let edits = invoiced.word_edits;
            invoice.hter =
                compute_ratio(edits.count_total() as f64, edits.post_edit_word_count as f64);
            invoice.character_distance = compute_ratio(
                invoiced.character_edit_count as f64,
                invoiced.compared_character_count as f64,
            );
        }
        let only_language = members
            .first()
            .filter(|first| members.iter().all(|member| member.langs == first.langs));
        GroupTotals {
            name: name.into(),
            langs: only_language.map(|member| member.langs.into()),
            unit: only_language.map(|_| if has_characters { "character" } else { "word" }),
            rate: only_language.and_then(|member| member.language.rates.rate),
            all: self.create_row("total", &all_sum, has_characters),
            open,
            bands,
        }
    }

    /// Groups the `members` for which `select_group` returns a sort key and a name.
    fn create_groups<'a, K: Ord>(
        self,
        members: &[Member<'a>],
        select_group: impl Fn(Member<'a>) -> Option<(K, &'a str)>,
    ) -> Vec<GroupTotals> {
        let mut groups = BTreeMap::<_, Vec<_>>::new();
        for &member in members {
            if let Some(group) = select_group(member) {
                groups.entry(group).or_default().push(member);
            }
        }
        groups.iter().map(|((_, name), members)| self.create_group(name, members)).collect()
    }

    /// Prices and sums `analysis`. [`GroupKey::file_index`] is an index into `file_names`.
    pub fn compute_totals(self, mut analysis: Analysis, file_names: &[String]) -> JobTotals {
        let decimal_count = self.count_amount_decimals();
        let mut uncertainty = Uncertainty::default();
        let mut members = Vec::new();
        for (langs, language) in &mut analysis.languages {
            language.price_rows(10f64.powi(decimal_count as i32));
            uncertainty += language.uncertainty;
            let language = &*language;
            let groups = language.groups.iter();
            members.extend(groups.map(|(key, figures)| Member { langs, language, key, figures }));
        }
        let total = self.create_group("total", &members);
        let quoted_total = match total.all.invoice {
            Some(invoice) => invoice.get_quoted_amount(),
            None => total.all.cost.unwrap_or(total.all.weighted_words),
        };
        JobTotals {
            range: uncertainty.compute_range(quoted_total, decimal_count),
            total,
            languages: self.create_groups(&members, |Member { langs, .. }| {
                Some(((), if langs.is_empty() { UNNAMED } else { langs }))
            }),
            files: self.create_groups(&members, |Member { langs, key, .. }| {
                Some(((langs, key.file_index), &*file_names[key.file_index]))
            }),
            translators: self.create_groups(&members, |Member { key, .. }| {
                let name = key.translator.as_deref();
                self.is_invoice.then(|| (name.is_none(), name.unwrap_or(UNNAMED)))
            }),
            engines: self.create_groups(&members, |Member { key, .. }| {
                let name = key.engine.as_deref().or(self.is_invoice.then_some("(not MT)"))?;
                Some((key.engine.is_none(), name))
            }),
        }
    }
}
