//! A cache of the encoder's output for each event, as opaque bytes.

use std::collections::HashMap;

use crate::{
    Transaction,
    sql::{Result, SqlValue::Bytes},
};

impl Transaction<'_> {
    /// Returns the cached encoding of each of `event_numbers`.
    pub fn get_encodings(&self, event_numbers: &[u64]) -> Result<Vec<Option<Vec<u8>>>> {
        self.select_encodings("SELECT event, data FROM encodings WHERE event IN", event_numbers)
    }

    /// Returns the cached encoding of the event that each of `event_numbers` supersedes.
    pub fn get_superseded_encodings(&self, event_numbers: &[u64]) -> Result<Vec<Option<Vec<u8>>>> {
        let query =
            "SELECT number, data FROM events JOIN encodings ON event = supersedes WHERE number IN";
        self.select_encodings(query, event_numbers)
    }

    fn select_encodings(&self, query: &str, event_numbers: &[u64]) -> Result<Vec<Option<Vec<u8>>>> {
        if event_numbers.is_empty() || !self.0.has_encodings_table(false)? {
            return Ok(vec![None; event_numbers.len()]);
        }
        let rows = self.select_by_numbers(query, event_numbers, |row| {
            Ok((row.get_number(0)?, row.get_bytes(1)?.to_vec()))
        })?;
        let mut encodings_by_event = HashMap::<u64, Vec<u8>>::from_iter(rows);
        Ok(event_numbers
            .iter()
            .map(|event_number| encodings_by_event.remove(event_number))
            .collect())
    }

    /// Inserts or replaces the cached encoding of `event_number`.
    pub fn save_encoding(&self, event_number: u64, bytes: &[u8]) -> Result<()> {
        self.0.has_encodings_table(true)?;
        let statement = "INSERT INTO encodings VALUES ($1, $2) ON CONFLICT (event) DO UPDATE SET data = excluded.data";
        self.execute(statement, &[event_number.into(), Bytes(bytes)])
    }

    /// Deletes all cached encodings.
    pub fn delete_encodings(&self) -> Result<()> {
        self.execute_if_encodings_exist("DELETE FROM encodings")
    }

    pub(crate) fn delete_orphaned_encodings(&self) -> Result<()> {
        self.execute_if_encodings_exist(
            "DELETE FROM encodings WHERE NOT EXISTS (SELECT 1 FROM events WHERE number = event)",
        )
    }

    fn execute_if_encodings_exist(&self, statement: &str) -> Result<()> {
        if self.0.has_encodings_table(false)? { self.execute(statement, &[]) } else { Ok(()) }
    }
}
