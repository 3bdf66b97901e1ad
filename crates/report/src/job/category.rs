//! The rows of an analysis, and the rules that assign each segment to exactly one.

use std::{cmp::Reverse, collections::HashSet};

use editcast_record::{Context, ContextField, EffortBands, Segment, SegmentStatus};
use editcast_text::{Key, combine_keys, compute_key};

use super::rates::LanguageRates;

/// A lower match is less useful than MT, so a segment that has both counts as MT.
const MIN_MATCH_RATE_OVER_MT: u8 = 75;

/// A row of the analysis, in display order. Bands carry their bounds, which may differ by language.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Category {
    Locked,
    Confirmed,
    ContextMatch,
    Repetition,
    ExactMatch,
    Fuzzy {
        min_rate: Reverse<u8>,
        max_rate: u8,
    },
    UnratedMatch,
    HumanTranslated,
    Approved,
    /// The bounds are in hundredths of a percent of HTER.
    Mt {
        min_hter: u16,
        max_hter: u16,
    },
    Untranslated,
    NotScored,
    Unmatched,
    Undelivered,
}

impl Category {
    pub fn from_band(bands: &EffortBands, index: usize) -> Self {
        let get_bound = |index: usize| (bands.as_slice()[index].max_hter * 1e4).round() as u16;
        Self::Mt { min_hter: index.checked_sub(1).map_or(0, get_bound), max_hter: get_bound(index) }
    }

    pub fn is_mt(self) -> bool {
        matches!(self, Self::Approved | Self::Mt { .. })
    }

    /// The `category` of records.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Locked => "locked",
            Self::Confirmed => "confirmed",
            Self::ContextMatch => "context",
            Self::Repetition => "repetitions",
            Self::ExactMatch => "exact",
            Self::Fuzzy { .. } => "fuzzy",
            Self::UnratedMatch => "unrated",
            Self::HumanTranslated => "human",
            Self::Approved => "approved",
            Self::Mt { .. } => "mt",
            Self::Untranslated => "untranslated",
            Self::NotScored => "not_scored",
            Self::Unmatched => "unmatched",
            Self::Undelivered => "undelivered",
        }
    }

    /// The `band` of records.
    pub fn format_name(self) -> String {
        match self {
            Self::ContextMatch => "context match".into(),
            Self::ExactMatch => "100% match".into(),
            Self::Fuzzy { min_rate, max_rate } => format!("{}–{max_rate}% match", min_rate.0),
            Self::UnratedMatch => SegmentStatus::TmMatch.get_description().into(),
            Self::HumanTranslated => SegmentStatus::HumanTranslated.get_description().into(),
            Self::Mt { min_hter, max_hter } => {
                format!("{}–{}%", f64::from(min_hter) / 100.0, f64::from(max_hter) / 100.0)
            }
            Self::NotScored => "not scored".into(),
            Self::Unmatched => "not in the pre-translated job".into(),
            Self::Undelivered => "not delivered".into(),
            _ => self.as_str().into(),
        }
    }

    /// The name in pages and workbooks.
    pub fn format_label(self) -> String {
        let mut name = self.format_name();
        match self {
            Self::Mt { .. } => format!("MT, {name} editing"),
            Self::Approved => "MT, approved".into(),
            Self::Confirmed => "Already confirmed".into(),
            _ => {
                name[..1].make_ascii_uppercase();
                name
            }
        }
    }
}

/// What a job's files and translation memories say about a segment before it is edited.
#[derive(Clone, Copy, Debug, Default)]
pub struct SegmentState {
    /// The workflow status.
    pub status: SegmentStatus,
    /// The rate of its best translation memory match, in percent.
    pub match_rate: Option<u8>,
    /// Whether that match also has the same context.
    pub is_context_match: bool,
    /// Whether the CAT tool propagated its translation from another segment.
    pub is_propagated: bool,
    /// Whether editcast approved its MT.
    pub is_approved: bool,
}

/// Returns the language pair of `context`, with regions; empty if it has no language.
pub(super) fn format_langs(context: &Context) -> String {
    let langs = context.get(ContextField::Locales).or_else(|| context.get(ContextField::Langs));
    langs.unwrap_or_default().into_owned()
}

/// Classifies the segments of one language pair, in job order.
#[derive(Default)]
pub(super) struct Classifier {
    source_keys: HashSet<Key>,
    engine_source_keys: HashSet<(Key, Option<Key>)>,
}

impl Classifier {
    /// Returns `None` for MT that is paid by its editing.
    pub fn classify(
        &mut self,
        segment: &Segment,
        state: SegmentState,
        rates: &LanguageRates,
    ) -> Option<Category> {
        if state.status == SegmentStatus::Locked {
            return Some(Category::Locked);
        }
        let is_repetition = !state.is_propagated && self.register_source(segment);
        let has_target = segment.mt.as_ref().is_some_and(|target| !target.trim().is_empty());
        let is_mt = has_target && matches!(state.status, SegmentStatus::Open | SegmentStatus::Held);
        let match_rate = state.match_rate.filter(|&rate| !is_mt || rate >= MIN_MATCH_RATE_OVER_MT);
        let fuzzy_band = match_rate.and_then(|rate| rates.find_fuzzy_band(rate));
        Some(match state.status {
            _ if state.is_approved => Category::Approved,
            // Tools give a propagated translation the rate 100.
            _ if state.is_propagated => Category::Repetition,
            _ if state.is_context_match => Category::ContextMatch,
            _ if match_rate >= Some(100) => Category::ExactMatch,
            SegmentStatus::Confirmed if has_target => Category::Confirmed,
            _ if is_repetition => Category::Repetition,
            _ if let Some(band) = fuzzy_band => band,
            _ if is_mt => return None,
            SegmentStatus::TmMatch if has_target && match_rate.is_none() => Category::UnratedMatch,
            SegmentStatus::HumanTranslated if has_target => Category::HumanTranslated,
            _ => Category::Untranslated,
        })
    }

    /// Returns whether the source has occurred before. Its translation by another engine is an
    /// alternative, not a repetition.
    fn register_source(&mut self, segment: &Segment) -> bool {
        let source_key = segment.source.split_whitespace().map(compute_key).fold(0, combine_keys);
        let engine_key = segment.context.engine.as_deref().map(compute_key);
        let is_new_source = self.source_keys.insert(source_key);
        let is_new_engine = !self.engine_source_keys.contains(&(source_key, None))
            && self.engine_source_keys.insert((source_key, engine_key))
            && engine_key.is_some();
        !is_new_source && !is_new_engine
    }
}
