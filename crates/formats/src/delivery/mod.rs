//! Pairs a delivered translation with its original MT, and decides whether it is valid feedback.

mod pretranslation;

use std::sync::Arc;

use editcast_cat::{CatEntry, ConfirmationState};
use editcast_record::{SkipReason, TranslationOrigin};

pub(crate) use self::pretranslation::DocumentPath;
pub use self::pretranslation::{PretranslatedSegment, PretranslationIndex};
use crate::{FieldValue, Row};

/// Configuration for reading delivered files as post-edits.
#[derive(Clone, Debug, Default)]
pub struct DeliveryConfig {
    /// The job's MT before post-editing.
    pub pretranslation: Option<Arc<PretranslationIndex>>,
    /// Treats every unlocked segment as reviewed, regardless of its state in the file.
    pub assume_confirmed: bool,
    /// Treats the segments sampled for an audit as reviewed. Other segments count as reviewed only
    /// if the file confirms them.
    pub assume_audited: bool,
}

impl DeliveryConfig {
    /// Sets `mt`, `post_edit` and the feedback metadata in `row`, which corresponds to `entry` in
    /// the file at `path`. Returns the reason if the segment must not be learned.
    pub(crate) fn fill_post_edit_fields(
        &self,
        row: &mut Row,
        entry: &CatEntry,
        path: DocumentPath,
    ) -> Result<(), SkipReason> {
        let original_segment = self
            .pretranslation
            .as_ref()
            .map(|index| index.find_segment(entry, path))
            .unwrap_or(Err(SkipReason::NoMt));
        // A CAT tool may drop the MT origin when a segment is edited, so the pretranslation's
        // origin has priority, unless the delivery says that a TM match replaced the MT.
        let pretranslation_origin = original_segment.ok().and_then(|segment| segment.origin);
        let origin = match entry.origin {
            Some(TranslationOrigin::Tm) => entry.origin,
            Some(TranslationOrigin::Human) if original_segment.is_ok() => pretranslation_origin,
            _ => pretranslation_origin.or(entry.origin),
        };
        if origin.is_some_and(|origin| origin != TranslationOrigin::Mt) {
            return Err(SkipReason::NotMt);
        }
        if entry.target.trim().is_empty() {
            return Err(SkipReason::NoLabel);
        }
        let mt = original_segment
            .map(|segment| &segment.mt)
            .or_else(|reason| entry.original_mt.as_ref().ok_or(reason))?;
        let original_segment = original_segment.ok();
        let is_edited = mt.trim() != entry.target.trim();
        let receipt =
            entry.parse_receipt().or(original_segment.and_then(|segment| segment.receipt));
        let is_reference = entry.is_reference
            || original_segment.is_some_and(|segment| segment.is_generated_after_translation);
        let was_approved =
            entry.was_auto_confirmed || receipt.is_some_and(|receipt| receipt.is_approval());
        let is_assumed_reviewed = self.assume_confirmed
            || self.assume_audited && receipt.is_some_and(|receipt| receipt.is_audit());
        // Whether the file shows that a person has reviewed the segment, even if it is unedited.
        let is_reviewed = match &entry.state {
            _ if is_assumed_reviewed => true,
            ConfirmationState::Draft => {
                return Err(if was_approved && !is_edited {
                    SkipReason::Approved
                } else {
                    SkipReason::Unconfirmed
                });
            }
            _ if is_reference => entry.origin != Some(TranslationOrigin::Mt) || !entry.is_reference,
            ConfirmationState::Confirmed(_) => {
                original_segment.is_none_or(|segment| segment.state != entry.state)
            }
            ConfirmationState::Unspecified => {
                !self.assume_audited
                    && original_segment
                        .is_some_and(|segment| segment.state == ConfirmationState::Draft)
            }
        };
        let edited_only = !is_reviewed || was_approved || entry.is_locked;
        if was_approved && !is_edited {
            return Err(SkipReason::Approved);
        }
        if edited_only && !is_edited || is_reference && !is_reviewed {
            return Err(SkipReason::Unconfirmed);
        }

        row.retain(|name| !["origin", "confirmed", "locked"].contains(&name));
        let engine = original_segment
            .and_then(|segment| segment.engine.clone())
            .or(entry.context.engine.clone());
        for (name, text) in [
            ("mt", Some(mt.clone())),
            ("post_edit", Some(entry.target.clone())),
            ("engine", engine),
            ("confirmed_at", entry.changed_at.map(|time| time.to_string())),
            ("receipt", receipt.map(String::from)),
        ] {
            if let Some(text) = text {
                row.set(name, FieldValue::Text(text));
            }
        }
        if edited_only {
            row.set("edited_only", FieldValue::from_serializable(&true));
        }
        if is_reference {
            row.set("is_reference", FieldValue::from_serializable(&true));
        } else if let Some(seconds) = entry.editing_seconds {
            row.set("seconds", FieldValue::from_serializable(&seconds));
        }
        Ok(())
    }
}
