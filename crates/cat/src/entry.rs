//! The format-independent representation of a segment in a CAT file.

use editcast_record::{
    Context, Finding, MessageSyntax, PluralForm, PredictionToken, Segment, TranslationOrigin,
};
use editcast_text::compute_key;
use jiff::Timestamp;

use crate::note::parse_receipt;

pub(crate) const AUTO_CONFIRMATION_MARKER: &str = "auto-confirmed";

/// The workflow state of a segment.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum ConfirmationState {
    /// The file specifies no state.
    #[default]
    Unspecified,
    /// The segment is not yet confirmed.
    Draft,
    /// The segment is confirmed. The value is the CAT tool's name for the state.
    Confirmed(String),
}

impl ConfirmationState {
    pub(crate) fn from_state_name(state_name: Option<&str>, confirmed_states: &[&str]) -> Self {
        match state_name {
            None => Self::Unspecified,
            Some(state_name) if confirmed_states.contains(&state_name) => {
                Self::Confirmed(state_name.into())
            }
            Some(_) => Self::Draft,
        }
    }
}

/// A translatable segment. Tracked changes are accepted.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct CatEntry {
    /// The line where its unit starts.
    pub line: u64,
    /// The line where its target starts, or else its source.
    pub target_line: u64,
    /// The index among the segments of its unit, or among the forms of its message.
    pub index_in_unit: usize,
    /// The segment's id within the document.
    pub id: Option<String>,
    /// Whether `id` is the same in every version of the file, so that the segment is never matched
    /// with another by its source alone.
    pub has_stable_id: bool,
    /// The comments of the developer and the translator, one per line.
    pub comment: Option<String>,
    /// The placeholder grammar, if the file declares it.
    pub syntax: Option<MessageSyntax>,
    /// Set if the target is one form of a plural message.
    pub plural_form: Option<PluralForm>,
    /// The problems that only its file shows, such as a wrong number of plural forms.
    pub file_findings: Vec<Finding>,
    /// The source, with inline codes as short tags.
    pub source: String,
    /// The current translation.
    pub target: String,
    /// The MT before post-editing, if the file stores it.
    pub original_mt: Option<String>,
    /// Languages, document, engine and translator.
    pub context: Context,
    /// The origin of the initial translation, if the file specifies it.
    pub origin: Option<TranslationOrigin>,
    /// The workflow state.
    pub state: ConfirmationState,
    /// Whether the segment is locked against editing.
    pub is_locked: bool,
    /// Whether the segment has `translate="no"`, in which case it is also locked.
    pub is_untranslatable: bool,
    /// The percentage of the best TM match that the file records, from 1 to 100.
    pub match_rate: Option<u8>,
    /// Whether that match is exact, and also has the same context.
    pub is_context_match: bool,
    /// Whether the CAT tool propagated the target from another segment with the same source.
    pub is_repetition: bool,
    /// The reason why the segment needs human review regardless of its estimate.
    pub hold_reason: Option<&'static str>,
    /// Whether editcast confirmed the segment and its receipt was stripped afterwards.
    pub was_auto_confirmed: bool,
    /// Whether the entry is from a TM file, whose targets need not derive from MT.
    pub is_reference: bool,
    /// The time of the last change or confirmation.
    pub changed_at: Option<Timestamp>,
    /// The editing time.
    pub editing_seconds: Option<f64>,
    /// The note from a previous editcast run, without its signature.
    pub note: Option<String>,
}

impl CatEntry {
    /// Returns the segment, with the target as its MT.
    pub fn to_segment(&self) -> Segment {
        Segment {
            id: self.id.clone(),
            source: self.source.clone(),
            mt: Some(self.target.clone()),
            syntax: self.syntax,
            plural_form: self.plural_form,
            context: self.context.clone(),
            ..Segment::default()
        }
    }

    /// Parses the receipt in `note`.
    pub fn parse_receipt(&self) -> Option<PredictionToken> {
        parse_receipt(self.note.as_ref()?)
    }

    /// Whether the target is a copy of the source, which CAT tools insert before translation.
    pub(crate) fn is_source_copy(&self) -> bool {
        self.origin != Some(TranslationOrigin::Mt) && self.source.trim() == self.target.trim()
    }

    /// Whether the target is a copy of the source that nobody has confirmed as its translation.
    pub fn is_unconfirmed_source_copy(&self) -> bool {
        self.origin == Some(TranslationOrigin::Human)
            && !self.is_confirmed()
            && self.is_source_copy()
    }

    /// Whether the entry is one that is read only on request, and is never annotated.
    pub fn is_skipped_by_default(&self) -> bool {
        self.target.is_empty() || self.is_untranslatable
    }

    /// Formats the marker that replaces the receipt of an auto-confirmed segment in a stripped
    /// file. Without it, the segment would later be read as confirmed by a person.
    pub(crate) fn format_auto_confirmation_marker(&self) -> String {
        format!("{AUTO_CONFIRMATION_MARKER} {:08x}", compute_key(&self.source) as u32)
    }

    /// Whether the segment is confirmed.
    pub fn is_confirmed(&self) -> bool {
        matches!(self.state, ConfirmationState::Confirmed(_))
    }
}

/// The result of parsing one segment. `Location` identifies its nodes for writing.
pub(crate) enum ParsedSegment<Location> {
    Scorable(Box<CatEntry>, Location),
    /// A segment whose target is missing, blank or a pending copy of the source.
    Untranslated(Box<CatEntry>),
    /// A segment without a target that is not awaiting one, such as a TMX unit in other languages.
    NoTarget,
    Untranslatable(Box<CatEntry>),
}

impl<Location> ParsedSegment<Location> {
    /// Wraps an XLIFF `entry` that has no translation. A source of only codes needs none.
    pub fn from_untranslated(mut entry: CatEntry, has_source_text: bool) -> Self {
        if !has_source_text {
            return Self::NoTarget;
        }
        entry.target.clear();
        entry.origin.take_if(|origin| *origin != TranslationOrigin::Tm);
        entry.original_mt = None;
        entry.context.engine = None;
        Self::Untranslated(Box::new(entry))
    }

    pub fn from_untranslatable(entry: CatEntry) -> Self {
        Self::Untranslatable(Box::new(CatEntry {
            is_untranslatable: true,
            is_locked: true,
            ..entry
        }))
    }
}

/// Trims `text`, and returns `None` if it is blank.
pub(crate) fn normalize_name(text: Option<impl AsRef<str>>) -> Option<String> {
    Some(text?.as_ref().trim().to_owned()).filter(|name| !name.is_empty())
}

/// Formats an XLIFF segment's id: `unit_id`, or `unit_id/segment_key` in a multi-segment unit.
pub(crate) fn format_segment_id(
    unit_id: Option<impl AsRef<str>>,
    segment_key: Option<&str>,
) -> Option<String> {
    let unit_id = normalize_name(unit_id);
    segment_key
        .map(|segment_key| format!("{}/{segment_key}", unit_id.as_deref().unwrap_or("")))
        .or(unit_id)
}

/// Derives a document name from XLIFF's `original` attribute. An absolute path is reduced to its
/// file name, since directories differ between machines.
pub(crate) fn parse_document_name(original: Option<&str>) -> Option<String> {
    let original = original?;
    let is_absolute = original.starts_with(['\\', '/']) || original.contains(":\\");
    normalize_name(if is_absolute { original.rsplit(['/', '\\']).next() } else { Some(original) })
}
