//! The database interface of the log, the settings and the caches. Their SQL is valid in both
//! SQLite and PostgreSQL.

use crate::StoreError;

pub(crate) type Result<T> = std::result::Result<T, StoreError>;

const MAX_LIST_LENGTH: usize = 256;

/// A statement parameter. `$1`, `$2` and so on must first appear in ascending order.
#[derive(Clone, Copy)]
pub(crate) enum SqlValue<'a> {
    Number(Option<i64>),
    Text(&'a str),
    Bytes(&'a [u8]),
}

impl From<u64> for SqlValue<'_> {
    fn from(number: u64) -> Self {
        Self::Number(Some(number as i64))
    }
}

/// One row of a result.
pub(crate) trait SqlRow {
    fn get_optional_number(&self, column_index: usize) -> Result<Option<i64>>;
    fn get_text(&self, column_index: usize) -> Result<&str>;
    fn get_bytes(&self, column_index: usize) -> Result<&[u8]>;

    /// A text column without UTF-8 validation, so that a damaged value fails only its own row.
    fn get_text_bytes(&self, column_index: usize) -> Result<&[u8]> {
        self.get_text(column_index).map(str::as_bytes)
    }

    fn get_number(&self, column_index: usize) -> Result<u64> {
        Ok(self.get_optional_number(column_index)?.unwrap_or(0) as u64)
    }
}

pub(crate) type RowCallback<'a> = &'a mut dyn FnMut(&dyn SqlRow) -> Result<()>;

/// An open transaction, which is rolled back when it is dropped.
pub(crate) trait SqlTransaction {
    fn run_statement(&self, statement: &str, values: &[SqlValue], visit: RowCallback)
    -> Result<()>;
    /// Runs an `INSERT` into `events`, and returns the generated event number.
    fn insert_event(&self, statement: &str, values: &[SqlValue]) -> Result<u64>;
    /// Advances the event number sequence past the events that were inserted with explicit numbers.
    fn sync_event_sequence(&self) -> Result<()>;
    /// Whether the `encodings` table exists. If `should_create`, creates it first.
    fn has_encodings_table(&self, should_create: bool) -> Result<bool>;
    fn read_format_version(&self) -> Result<u32>;
    /// Applies the migrations after format `version`. The transaction must hold the write lock.
    fn apply_migrations(&self, version: u32) -> Result<()>;
    fn commit(self: Box<Self>) -> Result<()>;
}

/// A transaction on a workspace. It is rolled back if it is dropped without
/// [`Transaction::commit`].
pub struct Transaction<'a>(pub(crate) Box<dyn SqlTransaction + 'a>);

impl Transaction<'_> {
    pub(crate) fn execute(&self, statement: &str, values: &[SqlValue]) -> Result<()> {
        self.0.run_statement(statement, values, &mut |_| Ok(()))
    }

    pub(crate) fn query_rows<T>(
        &self,
        query: &str,
        values: &[SqlValue],
        mut read_row: impl FnMut(&dyn SqlRow) -> Result<T>,
    ) -> Result<Vec<T>> {
        let mut rows = Vec::new();
        self.0.run_statement(query, values, &mut |row| read_row(row).map(|row| rows.push(row)))?;
        Ok(rows)
    }

    /// Runs `query`, which ends in `IN`, with the list `numbers`. The row order is unspecified.
    pub(crate) fn select_by_numbers<T>(
        &self,
        query: &str,
        numbers: &[u64],
        mut read_row: impl FnMut(&dyn SqlRow) -> Result<T>,
    ) -> Result<Vec<T>> {
        let mut rows = Vec::with_capacity(numbers.len());
        for chunk in numbers.chunks(MAX_LIST_LENGTH) {
            // Padding keeps the number of distinct prepared statements small.
            let length = if chunk.len() == 1 { 1 } else { MAX_LIST_LENGTH };
            let placeholders = Vec::from_iter((1..=length).map(|index| format!("${index}")));
            let mut values = Vec::from_iter(chunk.iter().map(|&number| SqlValue::from(number)));
            values.resize(length, SqlValue::Number(None));
            rows.extend(self.query_rows(
                &format!("{query} ({})", placeholders.join(",")),
                &values,
                &mut read_row,
            )?);
        }
        Ok(rows)
    }

    /// Returns the version of the workspace's storage format.
    pub fn read_format_version(&self) -> Result<u32> {
        self.0.read_format_version()
    }

    /// Commits the transaction durably.
    pub fn commit(self) -> Result<()> {
        self.0.commit()
    }
}
