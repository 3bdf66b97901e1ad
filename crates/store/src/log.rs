//! The append-only event log.

use std::collections::{HashMap, HashSet};

use editcast_record::{Feedback, SegmentIdentity};

use crate::{
    StoreError, Transaction,
    sql::{
        SqlRow,
        SqlValue::{Bytes, Number, Text},
    },
};

/// The number of events per query in a scan of the log.
const PAGE_SIZE: u64 = 500;
const SELECT_EVENTS: &str = "SELECT number, identity, supersedes, feedback FROM events";

/// One entry of the log. Decoding is left to the caller, which may do it on many threads.
#[derive(Clone, Debug)]
pub struct LogEvent {
    /// Its position in the log. Numbers increase, with gaps.
    pub number: u64,
    /// The identity of its segment.
    pub identity: SegmentIdentity,
    /// The number of the previous event of the same segment, which this event replaces.
    pub supersedes: Option<u64>,
    json: Vec<u8>,
}

/// The result of [`Transaction::erase_segments`].
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct ErasureSummary {
    /// The number of segments that were deleted.
    pub segment_count: u64,
    /// The remaining events that cannot be decoded, and so could not be tested for a match.
    pub damaged_events: Vec<u64>,
}

impl LogEvent {
    fn from_row(row: &dyn SqlRow) -> Result<Self, StoreError> {
        Ok(Self {
            number: row.get_number(0)?,
            identity: SegmentIdentity(row.get_bytes(1)?.try_into().unwrap_or_default()),
            supersedes: row.get_optional_number(2)?.map(|number| number as u64),
            json: row.get_text_bytes(3)?.into(),
        })
    }

    /// Deserializes the feedback, or returns [`StoreError::DamagedEvent`].
    pub fn decode_feedback(&self) -> Result<Feedback, StoreError> {
        serde_json::from_slice(&self.json).map_err(|_| StoreError::DamagedEvent(self.number))
    }
}

impl Transaction<'_> {
    /// Returns the latest event of the segment with `identity`.
    pub fn get_latest_event(
        &self,
        identity: SegmentIdentity,
    ) -> Result<Option<LogEvent>, StoreError> {
        let query = format!("{SELECT_EVENTS} WHERE identity = $1 ORDER BY number DESC LIMIT 1");
        Ok(self.query_rows(&query, &[Bytes(&identity.0)], LogEvent::from_row)?.pop())
    }

    /// Appends an event, and returns its number.
    pub fn append_event(
        &self,
        identity: SegmentIdentity,
        feedback: &Feedback,
        supersedes: Option<u64>,
    ) -> Result<u64, StoreError> {
        let json = serde_json::to_string(feedback).expect("all map keys are strings");
        let query = "INSERT INTO events (identity, supersedes, feedback) VALUES ($1, $2, $3)";
        self.0.insert_event(
            query,
            &[Bytes(&identity.0), Number(supersedes.map(|number| number as i64)), Text(&json)],
        )
    }

    /// Deletes an event that this transaction appended.
    pub fn delete_event(&self, number: u64) -> Result<(), StoreError> {
        self.execute("DELETE FROM events WHERE number = $1", &[number.into()])
    }

    /// Counts the events after event `number`.
    pub fn count_events_after(&self, number: u64) -> Result<u64, StoreError> {
        Ok(self
            .query_rows("SELECT count(*) FROM events WHERE number > $1", &[number.into()], |row| {
                row.get_number(0)
            })?
            .iter()
            .sum())
    }

    /// Returns the number of the last event; 0 for an empty log.
    pub fn get_last_event_number(&self) -> Result<u64, StoreError> {
        Ok(self
            .query_rows("SELECT max(number) FROM events", &[], |row| row.get_number(0))?
            .pop()
            .unwrap_or(0))
    }

    /// Returns up to `limit` events after event `number`, in order.
    pub fn get_events_after(&self, number: u64, limit: u64) -> Result<Vec<LogEvent>, StoreError> {
        let query = format!("{SELECT_EVENTS} WHERE number > $1 ORDER BY number LIMIT $2");
        self.query_rows(&query, &[number.into(), limit.into()], LogEvent::from_row)
    }

    /// Returns the events with the distinct `numbers`, in that order. A missing event is reported
    /// as damaged.
    pub fn get_events(&self, numbers: &[u64]) -> Result<Vec<LogEvent>, StoreError> {
        let query = format!("{SELECT_EVENTS} WHERE number IN");
        let events = self.select_by_numbers(&query, numbers, LogEvent::from_row)?;
        let mut events_by_number = HashMap::<u64, LogEvent>::from_iter(
            events.into_iter().map(|event| (event.number, event)),
        );
        numbers
            .iter()
            .map(|&number| events_by_number.remove(&number).ok_or(StoreError::DamagedEvent(number)))
            .collect()
    }

    /// Visits all events in order, a page at a time.
    fn for_each_page<E: From<StoreError>>(
        &self,
        mut visit: impl FnMut(Vec<LogEvent>) -> Result<(), E>,
    ) -> Result<(), E> {
        let mut last_number = 0;
        loop {
            let page = self.get_events_after(last_number, PAGE_SIZE)?;
            let Some(last_event) = page.last() else { return Ok(()) };
            last_number = last_event.number;
            visit(page)?;
        }
    }

    /// Visits each segment's latest event, in the order that the segments first arrived.
    pub fn for_each_latest_event<E: From<StoreError>>(
        &self,
        mut visit: impl FnMut(LogEvent) -> Result<(), E>,
    ) -> Result<(), E> {
        let query = "SELECT number, (SELECT max(number) FROM events AS later WHERE later.identity = events.identity)
             FROM events WHERE number > $1 AND NOT EXISTS (SELECT 1 FROM events AS earlier WHERE earlier.number = events.supersedes)
             ORDER BY number LIMIT $2";
        let mut last_number = 0;
        loop {
            let page = self.query_rows(query, &[last_number.into(), PAGE_SIZE.into()], |row| {
                Ok((row.get_number(0)?, row.get_number(1)?))
            })?;
            let (first_numbers, latest_numbers): (Vec<u64>, Vec<u64>) = page.into_iter().unzip();
            let Some(&number) = first_numbers.last() else { return Ok(()) };
            last_number = number;
            for event in self.get_events(&latest_numbers)? {
                visit(event)?;
            }
        }
    }

    /// Deletes all events of each segment that has an event whose feedback satisfies `predicate`.
    pub fn erase_segments(
        &self,
        predicate: impl Fn(&Feedback) -> bool,
    ) -> Result<ErasureSummary, StoreError> {
        let mut identities = HashSet::new();
        let mut damaged_events = Vec::new();
        self.for_each_page(|page| {
            for event in page {
                match event.decode_feedback() {
                    Ok(feedback) if predicate(&feedback) => {
                        identities.insert(event.identity);
                    }
                    Ok(_) => {}
                    Err(_) => damaged_events.push(event),
                }
            }
            Ok::<_, StoreError>(())
        })?;
        for identity in &identities {
            self.execute("DELETE FROM events WHERE identity = $1", &[Bytes(&identity.0)])?;
        }
        self.delete_orphaned_encodings()?;
        damaged_events.retain(|event| !identities.contains(&event.identity));
        Ok(ErasureSummary {
            segment_count: identities.len() as u64,
            damaged_events: damaged_events.iter().map(|event| event.number).collect(),
        })
    }

    /// Deletes the events that cannot be decoded, with the versions that they superseded, and returns their numbers.
    pub fn erase_damaged_events(&self) -> Result<Vec<u64>, StoreError> {
        let numbers = self.erase_segments(|_| false)?.damaged_events;
        for event in self.get_events(&numbers)? {
            let statement = "DELETE FROM events WHERE number = $1 OR identity = $2 AND number < $1";
            self.execute(statement, &[event.number.into(), Bytes(&event.identity.0)])?;
        }
        self.delete_orphaned_encodings()?;
        Ok(numbers)
    }

    /// Copies the events with their numbers and encodings into the empty log of `destination`.
    /// Returns the numbers of the damaged ones.
    pub fn copy_log(&self, destination: &Transaction) -> Result<Vec<u64>, StoreError> {
        let statement =
            "INSERT INTO events (number, identity, supersedes, feedback) VALUES ($1, $2, $3, $4)";
        let mut damaged_events = Vec::new();
        self.for_each_page(|page| {
            let encodings =
                self.get_encodings(&Vec::from_iter(page.iter().map(|event| event.number)))?;
            for (event, encoding) in page.iter().zip(encodings) {
                // A damaged event is copied as an empty one, so that the version it superseded stays superseded.
                let json = match str::from_utf8(&event.json) {
                    Ok(json) if event.decode_feedback().is_ok() => json,
                    _ => {
                        damaged_events.push(event.number);
                        ""
                    }
                };
                let supersedes = Number(event.supersedes.map(|number| number as i64));
                destination.execute(
                    statement,
                    &[event.number.into(), Bytes(&event.identity.0), supersedes, Text(json)],
                )?;
                if let Some(encoding) = encoding {
                    destination.save_encoding(event.number, &encoding)?;
                }
            }
            Ok::<_, StoreError>(())
        })?;
        destination.0.sync_event_sequence()?;
        Ok(damaged_events)
    }
}
