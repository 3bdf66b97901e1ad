//! `editcast hter`

use std::collections::BTreeMap;

use anyhow::Result;
use clap::Args;
use editcast_engine::{
    Error,
    formats::{FieldValue, InputSchema, Row},
    messages::format_count,
    record::ContextField,
};
use editcast_text::{Tokenizer, ter::EditCounts};

use crate::{
    args::{DeliveryArgs, OutputArgs},
    render::{
        OutputStyle, RenderedResult,
        diff::{format_diff, format_table_row},
    },
    status::Status,
};

#[derive(Args)]
pub struct HterCommand {
    /// Count a change of letter case as an edit
    #[arg(long)]
    case_sensitive: bool,
    /// Output only the totals of the whole input
    #[arg(long = "totals")]
    is_totals_only: bool,
    /// Also total each value of these fields: file, langs, locales, job, domain, engine, translator, document
    #[arg(long = "by", value_name = "FIELD,…", value_delimiter = ',', value_parser = parse_group_field, requires = "is_totals_only")]
    group_fields: Vec<GroupField>,
    #[command(flatten)]
    delivery: DeliveryArgs,
    #[command(flatten)]
    output: OutputArgs,
}

#[derive(Clone, Copy)]
enum GroupField {
    File,
    Context(ContextField),
}

impl GroupField {
    fn as_str(self) -> &'static str {
        match self {
            Self::File => "file",
            Self::Context(field) => field.as_str(),
        }
    }
}

fn parse_group_field(name: &str) -> Result<GroupField, String> {
    if name.trim().eq_ignore_ascii_case("file") {
        return Ok(GroupField::File);
    }
    name.parse().map(GroupField::Context).map_err(|message| format!("{message}, file"))
}

struct MeasuredRow {
    tokenizer: Tokenizer,
    edits: EditCounts,
    /// `None` with `--totals`.
    rendered_result: Option<RenderedResult>,
    group_values: Vec<Option<String>>,
}

#[derive(Default)]
struct EditTotals {
    segment_count: u64,
    edits: EditCounts,
    hter_sum: f64,
    tokenizers: Vec<Tokenizer>,
}

impl EditTotals {
    fn add_row(&mut self, row: &MeasuredRow) {
        self.segment_count += 1;
        self.edits += row.edits;
        self.hter_sum += row.edits.compute_hter();
        if !self.tokenizers.contains(&row.tokenizer) {
            self.tokenizers.push(row.tokenizer);
        }
    }

    fn compute_mean_hter(&self) -> f64 {
        self.hter_sum / self.segment_count.max(1) as f64
    }

    fn format_signature(&self) -> String {
        Vec::from_iter(self.tokenizers.iter().map(|tokenizer| tokenizer.format_signature()))
            .join(" + ")
    }

    fn format_summary(&self) -> String {
        format!(
            "Corpus HTER {:.4}: {} over {} in {}; mean per segment {:.4} ({})",
            self.edits.compute_hter(),
            format_count(self.edits.count_total(), "edit"),
            format_count(self.edits.post_edit_word_count, "word"),
            format_count(self.segment_count, "segment"),
            self.compute_mean_hter(),
            self.format_signature(),
        )
    }

    fn to_row(&self, group: Option<String>) -> Row {
        let mut row = Row::default();
        if let Some(group) = group {
            row.set("group", FieldValue::Text(group));
        }
        row.set("segments", self.segment_count.into());
        row.set_edits(&self.edits);
        row.set("mean_hter", FieldValue::from_serializable(&self.compute_mean_hter()));
        row.set("signature", FieldValue::Text(self.format_signature()));
        row
    }
}

impl HterCommand {
    pub fn run(self, status: &Status) -> Result<()> {
        let mut source = self.delivery.to_options(None).open(&[], status)?;
        let output = self.output.allow_replacing_copy(&mut source)?;
        let mut writer = if self.is_totals_only {
            output.open_summary_writer()?
        } else {
            output.open_row_writer()?
        };
        let style = writer.style;
        let mut totals = EditTotals::default();
        let mut totals_by_group = BTreeMap::<_, EditTotals>::new();
        source.stream(
            "measuring",
            |row_number, row| self.measure_row(row_number, row, &source.schema, style),
            |handle, measured_row| {
                totals.add_row(&measured_row);
                for (index, field) in self.group_fields.iter().enumerate() {
                    let value = match (&measured_row.group_values[index], field) {
                        (None, GroupField::File) => Some(handle.get_file_name().to_owned()),
                        (value, _) => value.clone(),
                    };
                    totals_by_group.entry((index, value)).or_default().add_row(&measured_row);
                }
                writer.write_all(measured_row.rendered_result)
            },
        )?;

        if !self.is_totals_only {
            writer.write_footnote(&totals.format_summary())?;
        } else if self.group_fields.is_empty() {
            writer.write_summary(&[totals.to_row(None)])?;
        } else {
            let mut rows = vec![totals.to_row(Some("all".into()))];
            for ((index, value), group_totals) in totals_by_group {
                let field = self.group_fields[index].as_str();
                rows.push(
                    group_totals.to_row(Some(format!("{field}={}", value.unwrap_or_default()))),
                );
            }
            writer.write_summary(&rows)?;
        }
        writer.finish()
    }

    /// Returns the value of each field of `--by`. A table's row may lack `file`.
    fn list_group_values(&self, row: &Row) -> Result<Vec<Option<String>>, Error> {
        if self.group_fields.is_empty() {
            return Ok(Vec::new());
        }
        let context = row.to_context()?;
        let get_value = |field: &GroupField| match *field {
            GroupField::File => row.get("file").map(|file| file.as_str().into()),
            // A language pair without regions is its own locale pair.
            GroupField::Context(ContextField::Locales) => context
                .get(ContextField::Locales)
                .or(context.get(ContextField::Langs))
                .map(Into::into),
            GroupField::Context(field) => context.get(field).map(Into::into),
        };
        Ok(self.group_fields.iter().map(get_value).collect())
    }

    fn measure_row(
        &self,
        row_number: u64,
        mut row: Row,
        schema: &InputSchema,
        style: OutputStyle,
    ) -> Result<MeasuredRow, Error> {
        let tokenizer =
            Tokenizer { tokenized: row.is_tokenized(schema)?, case_sensitive: self.case_sensitive };
        let measurement = row.measure_edits(tokenizer)?;
        let edits = measurement.edits;
        let group_values = self.list_group_values(&row)?;
        let rendered_result = match style {
            _ if self.is_totals_only => None,
            OutputStyle::Table(styler) => {
                let mt = row.get_required_text("mt")?;
                let post_edit = row.get_required_text("post_edit")?;
                let diff = format_diff(styler, mt, post_edit, &measurement);
                Some(RenderedResult::Text(format_table_row(styler, row_number, &edits, &diff)))
            }
            OutputStyle::Records(format) => {
                row.set_edit_measurement(&measurement);
                Some(RenderedResult::from_row(&row, format))
            }
        };
        Ok(MeasuredRow { tokenizer, edits, rendered_result, group_values })
    }
}
