//! A fixed-size summary of each event, from which the learning order is computed without reading the log.

use borsh::{BorshDeserialize, BorshSerialize};
use bytemuck::{Pod, Zeroable};
use editcast_corpus::PodVec;
use editcast_record::{Arrival, Feedback, HTER, Language, Segment, SegmentIdentity};
use editcast_store::{LogEvent, Transaction};
use editcast_text::{Key, combine_keys, compute_key};
use rayon::prelude::*;

use crate::WorkspaceError;

const PAGE_SIZE: u64 = 2_048;
const SECONDS_PER_DAY: i64 = 86_400;
const HTER_BIN_EDGES: [f64; 6] = [0.0, 0.1, 0.2, 0.3, 0.45, 0.65];

const IS_SUPERSEDED: u32 = 1;
const IS_RETRACTION: u32 = 1 << 1;
const IS_DAMAGED: u32 = 1 << 2;
const IS_DATED: u32 = 1 << 3;
const HAS_JOB: u32 = 1 << 4;

#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C)]
pub(super) struct LogIndexEntry {
    pub event_number: u64,
    /// A hash of the source and the MT or, without text, of the features.
    pub text_key: Key,
    /// A hash of the identity, post-edit and labels, which orders rows with the same text.
    pub content_key: Key,
    /// See [`compute_revision_key`].
    pub revision_key: Key,
    /// A hash of the job or, without one, of the document; 0 without either.
    pub group_key: Key,
    arrival_microseconds: i64,
    arrival_file_index: u32,
    confirmed_day: i32,
    flags: u32,
    /// Equal for rows with the same HTER bin and the same context, apart from the document.
    pub stratum_key: u32,
}

/// One entry per event, in log order.
#[derive(Clone, Default, BorshSerialize, BorshDeserialize)]
pub(super) struct LogIndex {
    entries: PodVec<LogIndexEntry>,
    current_count: u64,
    /// Undecodable events that no later event supersedes.
    damaged_events: Vec<u64>,
}

/// Computes the key that all translators' versions of a segment share.
pub(super) fn compute_revision_key(feedback: &Feedback) -> Key {
    SegmentIdentity::from_segment_without_translator(
        &feedback.segment,
        feedback.mt_occurrence.unwrap_or(1),
    )
    .to_key()
}

fn compute_text_key(segment: &Segment) -> Key {
    match &segment.mt {
        Some(mt) => combine_keys(compute_key(&segment.source), compute_key(mt)),
        None => segment.features.iter().map(|(_, value)| value.to_bits()).fold(0, combine_keys),
    }
}

fn compute_content_key(feedback: &Feedback) -> Key {
    let texts = [&feedback.post_edit, &feedback.segment.context.domain];
    let text_keys = texts.into_iter().map(|text| text.as_deref().map_or(0, compute_key));
    let label_keys = feedback.labels.values().map(|label| label.to_bits());
    text_keys
        .chain(label_keys)
        .fold(SegmentIdentity::from_segment(&feedback.segment, 1).to_key(), combine_keys)
}

fn compute_stratum_key(feedback: &Feedback) -> u32 {
    let bin_index = feedback
        .labels
        .get(HTER)
        .map_or(0, |hter| HTER_BIN_EDGES.partition_point(|edge| edge < hter));
    let context = &feedback.segment.context;
    let names =
        [&context.job, &context.domain, &context.engine, &context.translator].map(Option::as_deref);
    let languages = [&context.source_lang, &context.target_lang]
        .map(|language| language.as_ref().map(Language::as_str));
    names
        .into_iter()
        .chain(languages)
        .map(|name| name.map_or(0, compute_key))
        .fold(bin_index as u64, combine_keys) as u32
}

impl LogIndexEntry {
    /// `feedback` is `None` for an event that cannot be decoded.
    pub fn new(event_number: u64, feedback: Option<&Feedback>) -> Self {
        let Some(feedback) = feedback else {
            return Self { event_number, flags: IS_DAMAGED, ..Self::default() };
        };
        let context = &feedback.segment.context;
        let job_key = context.job.as_deref().map(compute_key);
        let document_key = context.document.as_deref().map(|document| !compute_key(document));
        let arrival = feedback.arrival.unwrap_or_default();
        let confirmed_seconds = feedback.confirmed_at.map_or(0, |time| time.as_second());
        Self {
            event_number,
            text_key: compute_text_key(&feedback.segment),
            content_key: compute_content_key(feedback),
            revision_key: compute_revision_key(feedback),
            group_key: job_key.or(document_key).unwrap_or(0),
            arrival_microseconds: arrival.microsecond,
            arrival_file_index: arrival.file_index,
            confirmed_day: confirmed_seconds.div_euclid(SECONDS_PER_DAY) as i32,
            flags: (u32::from(feedback.is_retraction()) * IS_RETRACTION)
                | (u32::from(feedback.confirmed_at.is_some()) * IS_DATED)
                | (u32::from(job_key.is_some()) * HAS_JOB),
            stratum_key: compute_stratum_key(feedback),
        }
    }

    /// Whether the event is an intact post-edit that is not superseded.
    pub fn is_current(&self) -> bool {
        self.flags & (IS_SUPERSEDED | IS_RETRACTION | IS_DAMAGED) == 0
    }

    pub fn has_job(&self) -> bool {
        self.flags & HAS_JOB != 0
    }

    /// The UTC day of `confirmed_at`, counted from the Unix epoch.
    pub fn confirmed_day(&self) -> Option<i32> {
        (self.flags & IS_DATED != 0).then_some(self.confirmed_day)
    }

    pub fn get_arrival(&self) -> Arrival {
        Arrival { microsecond: self.arrival_microseconds, file_index: self.arrival_file_index }
    }
}

impl LogIndex {
    /// Loads the index of the whole log, starting from the snapshot `key` if that is intact.
    pub fn load(transaction: &Transaction, key: &str) -> Result<Self, WorkspaceError> {
        let snapshot = transaction.open_snapshot(key)?;
        let cached_index =
            snapshot.and_then(|mut snapshot| Self::deserialize_reader(&mut snapshot).ok());
        let mut index = cached_index.unwrap_or_default();
        index.read_new_events(transaction)?;
        Ok(index)
    }

    pub fn read_new_events(&mut self, transaction: &Transaction) -> Result<(), WorkspaceError> {
        let summarize_event = |event: &LogEvent| {
            LogIndexEntry::new(event.number, event.decode_feedback().ok().as_ref())
        };
        loop {
            let events = transaction.get_events_after(self.last_event_number(), PAGE_SIZE)?;
            if events.is_empty() {
                return Ok(());
            }
            let entries: Vec<LogIndexEntry> = events.par_iter().map(summarize_event).collect();
            for (entry, event) in entries.into_iter().zip(&events) {
                self.push(entry, event.supersedes);
            }
        }
    }

    /// Appends `entry`, and marks the event `superseded_number` as superseded.
    pub fn push(&mut self, entry: LogIndexEntry, superseded_number: Option<u64>) {
        let find_entry =
            |number| self.entries.binary_search_by_key(&number, |entry| entry.event_number).ok();
        if let Some(entry_index) = superseded_number.and_then(find_entry) {
            let superseded_entry = &mut self.entries[entry_index];
            self.current_count -= u64::from(superseded_entry.is_current());
            superseded_entry.flags |= IS_SUPERSEDED;
            self.damaged_events.retain(|&number| number != superseded_entry.event_number);
        }
        self.current_count += u64::from(entry.is_current());
        if entry.flags & IS_DAMAGED != 0 {
            self.damaged_events.push(entry.event_number);
        }
        self.entries.push(entry);
    }

    pub fn entries(&self) -> &[LogIndexEntry] {
        &self.entries
    }

    /// The number of current post-edits.
    pub fn current_count(&self) -> u64 {
        self.current_count
    }

    pub fn damaged_events(&self) -> &[u64] {
        &self.damaged_events
    }

    /// The number of the last event, or 0 for an empty log.
    pub fn last_event_number(&self) -> u64 {
        self.entries.last().map_or(0, |entry| entry.event_number)
    }
}
