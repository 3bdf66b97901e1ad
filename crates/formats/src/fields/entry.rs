//! Conversion between rows and the segments of CAT files.

use editcast_cat::{CatEntry, ConfirmationState};
use editcast_record::{SegmentStatus, TranslationOrigin};

use super::{feedback::parse_origin, number};
use crate::{FieldError, FieldValue, InputSchema, Row};

/// memoQ denotes a match of both the text's context and its key by 102%.
const MAX_MATCH_FRACTION: f64 = 1.02;

/// Parses the percentage of a TM match: `85`, `85%`, a spreadsheet's `0.85`, or `CM`.
fn parse_match_percent(text: &str) -> Result<f64, String> {
    if ["CM", "PM", "ICE"].iter().any(|name| text.eq_ignore_ascii_case(name)) {
        return Ok(CatEntry::CONTEXT_MATCH_PERCENT);
    }
    match number::parse_text(text, true)? {
        fraction @ 0.0..=MAX_MATCH_FRACTION => Ok(100.0 * fraction),
        percent if (0.0..=100.0 * MAX_MATCH_FRACTION).contains(&percent) => Ok(percent),
        _ => Err(format!("{text:?} is not a percentage from 0 to 102")),
    }
}

impl Row {
    /// Converts `entry` to a row, with its target as `mt`.
    pub(crate) fn from_entry(entry: &CatEntry, file_name: &str) -> Self {
        let mut row = Row::from_segment(&entry.to_segment());
        row.0.insert(0, ("file".into(), FieldValue::Text(file_name.into())));
        row.push("line", entry.target_line.into());
        if let Some(comment) = &entry.comment {
            row.push("comment", FieldValue::Text(comment.clone()));
        }
        if let Some(origin) = entry.origin {
            let origin_name = match origin {
                TranslationOrigin::Mt => "mt",
                TranslationOrigin::Tm => "tm",
                TranslationOrigin::Human => "human",
            };
            row.push("origin", FieldValue::Text(origin_name.into()));
        }
        if let Some(match_rate) = entry.match_rate {
            let percent = u64::from(match_rate) + u64::from(entry.is_context_match);
            row.push("match_rate", percent.into());
        }
        let to_json_boolean =
            |value: bool| FieldValue::Json(if value { "true" } else { "false" }.into());
        row.push("confirmed", to_json_boolean(entry.is_confirmed()));
        row.push("locked", to_json_boolean(entry.is_locked));
        if entry.is_reference {
            row.push("is_reference", to_json_boolean(true));
        }
        if let Some(reason) = entry.hold_reason {
            row.push("hold", FieldValue::Text(reason.into()));
        }
        // An open audit blocks its job's approvals, regardless of the segment's current status.
        if let Some(receipt) = entry.parse_receipt().filter(|receipt| receipt.is_audit()) {
            row.push("receipt", FieldValue::Text(receipt.into()));
        }
        row
    }

    /// Records the row's `match_rate` in `entry`.
    pub(crate) fn read_match_rate(&self, entry: &mut CatEntry) -> Result<(), FieldError> {
        entry.add_match(self.parse_field("match_rate", parse_match_percent)?.unwrap_or(0.0));
        Ok(())
    }

    /// Adds to `entry`, the result of [`Row::to_entry`], the fields that only a quote or an invoice
    /// uses.
    pub(crate) fn fill_job_fields(&self, entry: &mut CatEntry) -> Result<(), FieldError> {
        if self.get_non_blank("post_edit").is_some() {
            entry.original_mt = self.get_text("mt")?.map(Into::into);
        }
        if self.get_boolean("confirmed") {
            entry.state = ConfirmationState::Confirmed("confirmed".into());
        }
        // `to_entry` derives the origin from the status, in which a lock or a confirmation hides it.
        entry.origin = self.parse_field("origin", parse_origin).ok().flatten().or(entry.origin);
        self.read_match_rate(entry)
    }

    /// Converts a table row to a CAT entry, whose target is the post-edit, or else the MT.
    pub(crate) fn to_entry(&self, schema: &InputSchema) -> Result<CatEntry, FieldError> {
        let (source, target) = self.get_sentence_pair()?;
        let target = target.map_or_else(|| self.get_required_text("mt"), Ok)?;
        let mut target_row = self.clone();
        target_row.set("mt", FieldValue::Text(target.into()));
        let segment = target_row.to_segment(schema)?;
        let status = self.get_status();
        Ok(CatEntry {
            id: segment.id,
            source: source.into(),
            target: segment.mt.unwrap_or_default(),
            context: segment.context,
            origin: match status {
                SegmentStatus::TmMatch => Some(TranslationOrigin::Tm),
                SegmentStatus::HumanTranslated => Some(TranslationOrigin::Human),
                _ => None,
            },
            // A blank `post_edit` means that the segment has not been post-edited yet.
            state: if self.get("post_edit").is_some_and(FieldValue::is_blank) {
                ConfirmationState::Draft
            } else {
                ConfirmationState::Unspecified
            },
            is_locked: status == SegmentStatus::Locked,
            note: self.get("receipt").map(|receipt| receipt.as_str().into()),
            ..CatEntry::default()
        })
    }
}
