//! The workspace's key-value settings.

use std::collections::BTreeMap;

use crate::{
    Transaction,
    sql::{Result, SqlValue::Text},
};

impl Transaction<'_> {
    /// Returns the value of the setting `name`.
    pub fn get_setting(&self, name: &str) -> Result<Option<String>> {
        Ok(self
            .query_rows("SELECT value FROM settings WHERE name = $1", &[Text(name)], |row| {
                Ok(row.get_text(0)?.into())
            })?
            .pop())
    }

    /// Returns the settings whose names start with `prefix`, keyed by the name without the prefix.
    pub fn get_settings_with_prefix(&self, prefix: &str) -> Result<BTreeMap<String, String>> {
        let query = "SELECT name, value FROM settings WHERE substr(name, 1, length($1)) = $1";
        let rows = self.query_rows(query, &[Text(prefix)], |row| {
            Ok((row.get_text(0)?[prefix.len()..].into(), row.get_text(1)?.into()))
        })?;
        Ok(rows.into_iter().collect())
    }

    /// Sets the setting `name` to `value`, or deletes it for `None`.
    pub fn set_setting(&self, name: &str, value: Option<&str>) -> Result<()> {
        let statement = "INSERT INTO settings VALUES ($1, $2) ON CONFLICT (name) DO UPDATE SET value = excluded.value";
        match value {
            Some(value) => self.execute(statement, &[Text(name), Text(value)]),
            None => self.execute("DELETE FROM settings WHERE name = $1", &[Text(name)]),
        }
    }
}
