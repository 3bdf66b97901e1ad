//! Writes a quote or an invoice as a table or as records.

use anyhow::Result;
use editcast_engine::{formats::Row, job::JobReport};
use serde_json::Value;

use crate::output::ResultWriter;

/// The columns of the table. Those without any value are omitted.
const TABLE_COLUMNS: [&str; 12] = [
    "section",
    "name",
    "band",
    "segments",
    "words",
    "characters",
    "pay",
    "weighted_words",
    "cost",
    "hours",
    "quoted_words",
    "quoted_cost",
];

/// Writes every section as records, or only the totals as a table.
pub fn write_report_rows(report: &JobReport, mut writer: ResultWriter) -> Result<()> {
    let mut records = report.list_total_records();
    if !writer.style.is_table() {
        for record in records
            .into_iter()
            .chain(report.list_detail_records())
            .chain(report.iter_segment_records())
        {
            writer.write_summary(&[Row::from_json(&record)])?;
        }
        return writer.finish();
    }

    let totals = &report.totals;
    records.retain(|record| {
        let is_total = record["band"] == "total";
        // A single group would repeat the job's figures.
        match record["section"].as_str() {
            Some("job") => is_total || !record["category"].is_null(),
            Some("language") => is_total && totals.languages.len() > 1,
            Some("file") => is_total && totals.files.len() > 1,
            Some("translator") => is_total && totals.translators.len() > 1,
            _ => is_total && totals.engines.len() > 1,
        }
    });
    let has_value = |column: &&str| records.iter().any(|record| !record[column].is_null());
    let columns = Vec::from_iter(TABLE_COLUMNS.into_iter().filter(has_value));
    let create_row = |record: &Value| {
        Row::from_json(&columns.iter().map(|&column| (column, record[column].clone())).collect())
    };
    writer.write_summary(&Vec::from_iter(records.iter().map(create_row)))?;
    writer.write_footnote(&report.format_total())?;
    for verdict in &report.engine_section.verdicts {
        writer.write_footnote(&verdict.format_advice())?;
    }
    writer.write_footnote(
        "-o FILE.html or FILE.xlsx adds the rows of each language and file, and the segments.",
    )?;
    writer.finish()
}
