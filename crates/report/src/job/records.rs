//! The report as flat records, each with a `section` and a `name`.

use std::slice;

use serde::Serialize;
use serde_json::{Value, json};

use super::JobReport;

/// A record of `section`, `name` and the fields of `object`.
fn create_record(section: &str, name: &str, object: impl Serialize) -> Value {
    let mut record = json!({"section": section, "name": name});
    if let Value::Object(fields) = json!(object) {
        for (field, value) in fields {
            record[field] = value;
        }
    }
    record
}

impl JobReport {
    /// Lists the rows of the job, and of each language pair, file, translator and engine.
    pub fn list_total_records(&self) -> Vec<Value> {
        let totals = &self.totals;
        let mut records = Vec::new();
        for (section, groups) in [
            ("job", slice::from_ref(&totals.total)),
            ("language", &totals.languages),
            ("file", &totals.files),
            ("translator", &totals.translators),
            ("engine", &totals.engines),
        ] {
            for group in groups {
                for row in group.bands.iter().chain([&group.open, &group.all]) {
                    let mut record = create_record(section, &group.name, row);
                    record["langs"] = json!(group.langs);
                    record["unit"] = json!(group.unit);
                    record["rate"] = json!(group.rate);
                    records.push(record);
                }
            }
        }
        records
    }

    /// Iterates over the records of an invoice's segments.
    pub fn iter_segment_records(&self) -> impl Iterator<Item = Value> {
        self.segments.iter().map(|segment| create_record("segment", "", segment))
    }

    /// Lists the records of the other sections.
    pub fn list_detail_records(&self) -> Vec<Value> {
        let mut summary = create_record("summary", "", &self.header);
        summary["currency"] = json!(self.currency);
        summary["low"] = json!(self.totals.range.low);
        summary["high"] = json!(self.totals.range.high);
        let mut records = vec![summary];
        for (flag, segment_count) in &self.flags {
            records.push(create_record("flag", flag.as_str(), json!({"segments": segment_count})));
        }
        records.extend(self.risks.iter().map(|risk| create_record("risk", "", risk)));
        for verdict in &self.engine_section.verdicts {
            records.push(create_record("verdict", "", verdict));
        }
        for comparison in &self.engine_section.comparisons {
            records.push(create_record("rival", &comparison.engine, comparison));
        }
        for recommendation in &self.engine_section.recommendations {
            records.push(create_record("choice", &recommendation.engine, recommendation));
        }
        records.extend(self.audits.iter().map(|segment| create_record("audit", "", segment)));
        records.extend(self.worst.iter().map(|segment| create_record("worst", "", segment)));
        records.extend(self.errors.iter().map(|failure| create_record("error", "", failure)));
        records
    }
}
