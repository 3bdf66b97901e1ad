//! Deduplicates and upserts feedback: a row adds an event, supersedes one, or is already in the
//! log.

use std::{
    collections::{BTreeMap, HashMap, HashSet},
    mem,
};

use editcast_model::ValidatedFeedback;
use editcast_record::{Arrival, Feedback, OccurrenceCounter, SegmentIdentity, SkipReason};
use editcast_store::{LogEvent, Transaction};
use editcast_text::Key;
use serde::Serialize;
use serde_json::{Map, Value};

use super::{
    config::check_client,
    index::{LogIndex, compute_revision_key},
    matching::{OutcomeDigest, SegmentGroup, StoredVersion, assign_occurrences},
    merging::{MergeResult, is_duplicate, merge_feedback},
};
use crate::WorkspaceError;

/// The number of ingested rows with each outcome.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct IngestSummary {
    /// The number of new segments.
    pub added_count: u64,
    /// The number of segments whose previous post-edit was superseded or retracted.
    pub replaced_count: u64,
    /// The number of segments that were already stored with the same content.
    pub unchanged_count: u64,
    /// The number of skipped rows, by reason.
    pub skipped_counts: BTreeMap<SkipReason, u64>,
}

/// The counts of ingested rows, as an output record. Each skip reason has its own count too.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema), schema(as = Tally))]
pub struct IngestSummaryRecord {
    /// The number of new segments.
    #[serde(rename = "added")]
    pub added_count: u64,
    /// The number of segments whose previous post-edit was superseded.
    #[serde(rename = "replaced")]
    pub replaced_count: u64,
    /// The number of segments that were already stored with the same content.
    #[serde(rename = "unchanged")]
    pub unchanged_count: u64,
    /// The total number of skipped rows.
    #[serde(rename = "left_out")]
    pub skipped_count: u64,
    /// The number of skipped rows for each reason, such as `not_mt` or `no_label`, including zeros.
    #[serde(flatten)]
    #[cfg_attr(feature = "openapi", schema(value_type = BTreeMap<String, u64>))]
    pub skipped_counts: Map<String, Value>,
}

impl IngestSummary {
    /// Converts the counts to an output record.
    pub fn to_record(&self) -> IngestSummaryRecord {
        let mut skipped_counts = Map::new();
        for (reason, name, _) in SkipReason::ALL {
            let count = self.skipped_counts.get(&reason).copied().unwrap_or(0);
            skipped_counts.insert(name.into(), count.into());
        }
        IngestSummaryRecord {
            added_count: self.added_count,
            replaced_count: self.replaced_count,
            unchanged_count: self.unchanged_count,
            skipped_count: self.skipped_counts.values().sum(),
            skipped_counts,
        }
    }

    /// Converts [`Self::to_record`] to JSON.
    pub fn to_json(&self) -> Value {
        serde_json::to_value(self.to_record()).expect("the record has only string keys")
    }
}

/// The outcome for one segment, with the number of the event that was appended.
#[derive(Clone, Copy)]
enum IngestOutcome {
    Added(u64),
    Replaced(u64),
    Unchanged,
}

/// Locates the latest version of a segment, by any translator.
#[derive(Clone, Copy)]
enum RevisionLocation {
    Event(u64),
    Identity(SegmentIdentity),
}

struct UnmatchedRow {
    /// The identity of the segment's first occurrence.
    first_identity: SegmentIdentity,
    feedback: Feedback,
}

/// The state that is reset for each file.
#[derive(Default)]
struct FileIngestState {
    occurrences: OccurrenceCounter,
    /// Rows without an `id` that have stored versions, which are matched at the end of the file.
    unmatched_rows: Vec<UnmatchedRow>,
    /// The identities of the rows that specified their `mt_occurrence`.
    claimed_identities: HashSet<SegmentIdentity>,
}

/// Appends the rows of one write transaction. The `index` of its methods is from before that
/// transaction.
pub(super) struct FeedbackIngester {
    arrival: Arrival,
    /// The number of the last event before the current file.
    last_event_before_file: u64,
    file: FileIngestState,
    /// By [`compute_revision_key`]. It is built lazily, for the first revision.
    revisions: Option<HashMap<Key, RevisionLocation>>,
    added_counts: HashMap<Arrival, usize>,
    outcomes: HashMap<SegmentIdentity, IngestOutcome>,
    skipped_counts: BTreeMap<SkipReason, u64>,
}

/// Restores the original MT of a revision, which may have the translator's post-edit in its `mt`.
/// If the MT of `feedback` equals the post-edit of `current_event` or of an event that it
/// supersedes, it is replaced by that event's MT.
fn restore_original_mt(
    transaction: &Transaction,
    current_event: &LogEvent,
    mut feedback: Feedback,
) -> Result<Feedback, WorkspaceError> {
    let mut event = current_event.clone();
    while let Ok(stored_feedback) = event.decode_feedback()
        && (event.number < current_event.number
            || stored_feedback.segment.mt != feedback.segment.mt)
    {
        if stored_feedback.post_edit.is_some() && stored_feedback.post_edit == feedback.segment.mt {
            feedback.segment.mt = stored_feedback.segment.mt;
            return Ok(ValidatedFeedback::new(feedback)?.0);
        }
        let Some(Ok(mut previous_events)) =
            event.supersedes.map(|number| transaction.get_events(&[number]))
        else {
            break;
        };
        event = previous_events.remove(0);
    }
    Ok(feedback)
}

impl FeedbackIngester {
    pub fn new(index: &LogIndex) -> Self {
        Self {
            arrival: Arrival::now(),
            last_event_before_file: index.last_event_number(),
            file: FileIngestState::default(),
            revisions: None,
            added_counts: HashMap::new(),
            outcomes: HashMap::new(),
            skipped_counts: BTreeMap::new(),
        }
    }

    /// Adds the next row of the current file.
    pub fn add_row(
        &mut self,
        transaction: &Transaction,
        index: &LogIndex,
        workspace_client: &mut Option<String>,
        row: ValidatedFeedback,
    ) -> Result<(), WorkspaceError> {
        let skip_reason = row.find_skip_reason();
        let mut feedback = row.0;
        let client = feedback.segment.client.take();
        check_client(workspace_client.as_deref(), client.as_deref())?;
        *workspace_client = workspace_client.take().or(client);
        let has_explicit_occurrence = feedback.mt_occurrence.is_some();
        let identity = self.file.occurrences.assign_identity(&mut feedback);
        if let Some(reason) = skip_reason {
            self.count_skipped_row(reason);
            return Ok(());
        }
        let (identity, current_event) =
            self.find_current_event(transaction, index, identity, &feedback)?;
        if feedback.segment.id.is_none() && !feedback.is_revision {
            if has_explicit_occurrence {
                self.file.claimed_identities.insert(identity);
            } else {
                let first_identity = SegmentIdentity::from_segment(&feedback.segment, 1);
                let precedes_file = |event: &LogEvent| event.number <= self.last_event_before_file;
                if current_event.as_ref().is_some_and(precedes_file)
                    || identity != first_identity
                        && transaction
                            .get_latest_event(first_identity)?
                            .as_ref()
                            .is_some_and(precedes_file)
                {
                    self.file.unmatched_rows.push(UnmatchedRow { first_identity, feedback });
                    return Ok(());
                }
            }
        }
        self.store_row(transaction, identity, current_event, feedback)
    }

    /// Matches and stores the unmatched rows of the current file, and starts the next file.
    pub fn finish_file(
        &mut self,
        transaction: &Transaction,
        index: &LogIndex,
    ) -> Result<(), WorkspaceError> {
        let mut rows = mem::take(&mut self.file.unmatched_rows);
        rows.sort_by_key(|row| row.first_identity.0);
        let mut groups = Vec::new();
        for group_rows in rows.chunk_by(|a, b| a.first_identity == b.first_identity) {
            let versions = self.read_versions(transaction, &group_rows[0].feedback)?;
            groups.push(SegmentGroup {
                rows: group_rows.iter().map(|row| OutcomeDigest::new(&row.feedback)).collect(),
                versions,
            });
        }
        let count_stored_rows = || {
            let mut counts = self.added_counts.clone();
            for entry in index.entries().iter().filter(|entry| entry.is_current()) {
                *counts.entry(entry.get_arrival()).or_default() += 1;
            }
            counts
        };
        let assignments = assign_occurrences(&groups, count_stored_rows);
        let mut rows = rows.into_iter();
        for (group, occurrences) in groups.iter().zip(assignments) {
            let mut next_occurrence =
                group.versions.last().map_or(1, |version| version.occurrence + 1);
            for (occurrence, UnmatchedRow { mut feedback, .. }) in
                occurrences.into_iter().zip(&mut rows)
            {
                while occurrence.is_none()
                    && transaction
                        .get_latest_event(SegmentIdentity::from_segment(
                            &feedback.segment,
                            next_occurrence,
                        ))?
                        .is_some()
                {
                    next_occurrence += 1;
                }
                let occurrence = occurrence.unwrap_or(next_occurrence);
                feedback.mt_occurrence = (occurrence > 1).then_some(occurrence);
                let identity = SegmentIdentity::from_segment(&feedback.segment, occurrence);
                self.store_row(
                    transaction,
                    identity,
                    transaction.get_latest_event(identity)?,
                    feedback,
                )?;
            }
        }
        self.file = FileIngestState::default();
        self.arrival.file_index += 1;
        self.last_event_before_file = transaction.get_last_event_number()?;
        Ok(())
    }

    /// Reads the stored versions of the segment of `feedback`, which has no `id`, except those that
    /// the current file has written or claimed.
    fn read_versions(
        &self,
        transaction: &Transaction,
        feedback: &Feedback,
    ) -> Result<Vec<StoredVersion>, WorkspaceError> {
        // Skipped rows leave gaps in the occurrence numbers, but only up to the file's repeat
        // count.
        let repeat_count =
            self.file.occurrences.get_count(SegmentIdentity::from_segment(&feedback.segment, 1));
        let mut versions = Vec::new();
        for occurrence in 1.. {
            let identity = SegmentIdentity::from_segment(&feedback.segment, occurrence);
            match transaction.get_latest_event(identity)? {
                None if occurrence >= repeat_count => break,
                Some(event)
                    if event.number <= self.last_event_before_file
                        && !self.file.claimed_identities.contains(&identity) =>
                {
                    let stored_feedback = event
                        .decode_feedback()
                        .ok()
                        .filter(|stored_feedback| !stored_feedback.is_retraction());
                    let arrival = stored_feedback
                        .as_ref()
                        .and_then(|stored_feedback| stored_feedback.arrival)
                        .unwrap_or_default();
                    versions.push(StoredVersion {
                        occurrence,
                        arrival,
                        digest: stored_feedback.as_ref().map(OutcomeDigest::new),
                    });
                }
                _ => {}
            }
        }
        Ok(versions)
    }

    /// Returns the identity under which to store `feedback`, and the latest event with that
    /// identity. A revision takes the identity of the previous translator's version.
    fn find_current_event(
        &mut self,
        transaction: &Transaction,
        index: &LogIndex,
        identity: SegmentIdentity,
        feedback: &Feedback,
    ) -> Result<(SegmentIdentity, Option<LogEvent>), WorkspaceError> {
        let current_event = transaction.get_latest_event(identity)?;
        if current_event.is_some() || !feedback.is_revision {
            return Ok((identity, current_event));
        }
        let revisions = self.revisions.get_or_insert_with(|| {
            index
                .entries()
                .iter()
                .map(|entry| (entry.revision_key, RevisionLocation::Event(entry.event_number)))
                .collect()
        });
        let identity = match *revisions
            .entry(compute_revision_key(feedback))
            .or_insert(RevisionLocation::Identity(identity))
        {
            RevisionLocation::Identity(stored_identity) if stored_identity == identity => {
                return Ok((identity, None));
            }
            RevisionLocation::Identity(stored_identity) => stored_identity,
            RevisionLocation::Event(number) => transaction.get_events(&[number])?[0].identity,
        };
        Ok((identity, transaction.get_latest_event(identity)?))
    }

    fn store_row(
        &mut self,
        transaction: &Transaction,
        identity: SegmentIdentity,
        mut current_event: Option<LogEvent>,
        mut feedback: Feedback,
    ) -> Result<(), WorkspaceError> {
        if feedback.is_revision
            && let Some(event) = &current_event
        {
            feedback = restore_original_mt(transaction, event, feedback)?;
        }
        // A damaged event is treated as absent, so learning its segment again repairs the
        // workspace.
        let decode_event = |event: &Option<LogEvent>| {
            event.as_ref().and_then(|event| event.decode_feedback().ok())
        };
        let mut stored_feedback = decode_event(&current_event);
        if let Some(stored_feedback) = &stored_feedback
            && merge_feedback(&mut feedback, stored_feedback) == MergeResult::Outdated
        {
            self.count_skipped_row(SkipReason::Outdated);
            return Ok(());
        }
        // Only the input's last row for a segment is stored. Otherwise a file that confirms a
        // segment twice would change the log each time it is learned.
        if let Some(previous_outcome) = self.outcomes.remove(&identity) {
            self.count_skipped_row(SkipReason::Outdated);
            if let IngestOutcome::Added(number) | IngestOutcome::Replaced(number) = previous_outcome
            {
                transaction.delete_event(number)?;
                current_event = transaction.get_latest_event(identity)?;
                stored_feedback = decode_event(&current_event);
            }
        }
        let superseded_number = current_event.map(|event| event.number);
        let outcome =
            match stored_feedback.filter(|stored_feedback| !stored_feedback.is_retraction()) {
                Some(stored_feedback) if is_duplicate(&feedback, &stored_feedback) => {
                    IngestOutcome::Unchanged
                }
                Some(stored_feedback) => {
                    feedback.arrival = stored_feedback.arrival;
                    IngestOutcome::Replaced(transaction.append_event(
                        identity,
                        &feedback,
                        superseded_number,
                    )?)
                }
                None => {
                    feedback.arrival = Some(self.arrival);
                    *self.added_counts.entry(self.arrival).or_default() += 1;
                    IngestOutcome::Added(transaction.append_event(
                        identity,
                        &feedback,
                        superseded_number,
                    )?)
                }
            };
        self.outcomes.insert(identity, outcome);
        Ok(())
    }

    /// Retracts the stored post-edit of the segment of `feedback`, unless it was confirmed after
    /// `feedback.confirmed_at`. A retraction is counted as replaced.
    pub fn retract_row(
        &mut self,
        transaction: &Transaction,
        index: &LogIndex,
        mut feedback: Feedback,
    ) -> Result<(), WorkspaceError> {
        let may_be_any_occurrence =
            feedback.segment.id.is_none() && feedback.mt_occurrence.is_none();
        let mut identity = self.file.occurrences.assign_identity(&mut feedback);
        if may_be_any_occurrence {
            let group = SegmentGroup {
                rows: vec![OutcomeDigest::new(&feedback)],
                versions: self.read_versions(transaction, &feedback)?,
            };
            let occurrence = assign_occurrences(&[group], HashMap::new)[0][0];
            identity = occurrence.map_or(identity, |occurrence| {
                SegmentIdentity::from_segment(&feedback.segment, occurrence)
            });
        }
        let (identity, current_event) =
            self.find_current_event(transaction, index, identity, &feedback)?;
        let mut outcome = IngestOutcome::Unchanged;
        if let Some(event) = current_event {
            let stored_feedback = event.decode_feedback()?;
            if !stored_feedback.is_retraction()
                && feedback
                    .confirmed_at
                    .is_none_or(|time| Some(time) >= stored_feedback.confirmed_at)
            {
                let Feedback { segment, mt_occurrence, confirmed_at, .. } = stored_feedback;
                let retraction =
                    Feedback { segment, mt_occurrence, confirmed_at, ..Feedback::default() };
                outcome = IngestOutcome::Replaced(transaction.append_event(
                    identity,
                    &retraction,
                    Some(event.number),
                )?);
            }
        }
        self.outcomes.entry(identity).or_insert(outcome);
        Ok(())
    }

    /// Returns the counts since the previous call, and resets them.
    pub fn take_summary(&mut self) -> IngestSummary {
        let mut summary = IngestSummary {
            skipped_counts: mem::take(&mut self.skipped_counts),
            ..IngestSummary::default()
        };
        for outcome in mem::take(&mut self.outcomes).into_values() {
            match outcome {
                IngestOutcome::Added(_) => summary.added_count += 1,
                IngestOutcome::Replaced(_) => summary.replaced_count += 1,
                IngestOutcome::Unchanged => summary.unchanged_count += 1,
            }
        }
        summary
    }

    fn count_skipped_row(&mut self, reason: SkipReason) {
        *self.skipped_counts.entry(reason).or_default() += 1;
    }
}

#[cfg(test)]
mod tests {
    use editcast_store::Store;

    use super::*;
    use crate::{
        LogChange,
        fixtures::{create_feedback, create_learn_change},
    };

    fn create_dated_feedback(post_edit: &str, day: u8) -> Feedback {
        let confirmed_at = Some(format!("2026-03-{day:02}T00:00Z").parse().unwrap());
        Feedback { confirmed_at, ..create_feedback(post_edit) }
    }

    /// Ingests `change` as one file, in a transaction of its own.
    fn ingest_change(store: &Store, change: LogChange) -> IngestSummary {
        let transaction = store.begin_write(None, || ()).unwrap();
        let mut index = LogIndex::default();
        index.read_new_events(&transaction).unwrap();
        let mut ingester = FeedbackIngester::new(&index);
        match change {
            LogChange::Learn(rows) => {
                for row in rows {
                    ingester.add_row(&transaction, &index, &mut None, row).unwrap();
                }
            }
            LogChange::Retract(rows) => {
                for row in rows {
                    ingester.retract_row(&transaction, &index, row).unwrap();
                }
            }
        }
        ingester.finish_file(&transaction, &index).unwrap();
        transaction.commit().unwrap();
        ingester.take_summary()
    }

    fn ingest_row(store: &Store, feedback: Feedback) -> IngestSummary {
        ingest_change(store, create_learn_change([feedback]))
    }

    fn create_store(feedback: Feedback) -> Store {
        let store = Store::create_temporary().unwrap();
        assert_eq!(ingest_row(&store, feedback).added_count, 1);
        store
    }

    /// Reads the feedback of each segment's latest event, except retractions.
    fn read_current_rows(store: &Store) -> Vec<Feedback> {
        let transaction = store.begin_read().unwrap();
        let mut rows = Vec::new();
        transaction
            .for_each_latest_event(|event| event.decode_feedback().map(|row| rows.push(row)))
            .unwrap();
        rows.retain(|row| !row.is_retraction());
        rows
    }

    fn read_post_edits(store: &Store) -> Vec<String> {
        read_current_rows(store).into_iter().filter_map(|row| row.post_edit).collect()
    }

    #[test]
    fn duplicate_row_appends_no_event() {
        let store = create_store(create_feedback("first"));
        assert_eq!(ingest_row(&store, create_feedback("first")).unchanged_count, 1);
        assert_eq!(store.begin_read().unwrap().count_events_after(0).unwrap(), 1);
    }

    #[test]
    fn correction_supersedes_post_edit_and_keeps_arrival() {
        let store = create_store(create_feedback("first"));
        let first_arrival = read_current_rows(&store)[0].arrival;
        assert_eq!(ingest_row(&store, create_feedback("second")).replaced_count, 1);
        assert_eq!(read_post_edits(&store), ["second"]);
        assert_eq!(read_current_rows(&store)[0].arrival, first_arrival);
    }

    #[test]
    fn older_confirmation_is_skipped() {
        let store = create_store(create_dated_feedback("newer", 2));
        let summary = ingest_row(&store, create_dated_feedback("older", 1));
        assert_eq!(summary.skipped_counts, BTreeMap::from([(SkipReason::Outdated, 1)]));
        assert_eq!(read_post_edits(&store), ["newer"]);
    }

    #[test]
    fn only_last_row_of_file_is_stored_for_segment() {
        let store = Store::create_temporary().unwrap();
        let change = create_learn_change(["first", "second"].map(create_feedback));
        assert_eq!(ingest_change(&store, change).added_count, 1);
        assert_eq!(read_post_edits(&store), ["second"]);
        assert_eq!(store.begin_read().unwrap().count_events_after(0).unwrap(), 1);
    }

    #[test]
    fn retraction_removes_post_edit_and_is_idempotent() {
        let store = create_store(create_feedback("first"));
        let create_retraction = || LogChange::Retract(vec![create_feedback("first")]);
        assert_eq!(ingest_change(&store, create_retraction()).replaced_count, 1);
        assert_eq!(ingest_change(&store, create_retraction()).unchanged_count, 1);
        assert!(read_current_rows(&store).is_empty());
    }

    #[test]
    fn retraction_keeps_post_edit_with_newer_confirmation() {
        let store = create_store(create_dated_feedback("newer", 2));
        let retraction = LogChange::Retract(vec![create_dated_feedback("older", 1)]);
        assert_eq!(ingest_change(&store, retraction).unchanged_count, 1);
        assert_eq!(read_post_edits(&store), ["newer"]);
    }

    #[test]
    fn retracted_segment_is_added_again() {
        let store = create_store(create_feedback("first"));
        ingest_change(&store, LogChange::Retract(vec![create_feedback("first")]));
        assert_eq!(ingest_row(&store, create_feedback("second")).added_count, 1);
        assert_eq!(read_post_edits(&store), ["second"]);
    }
}
