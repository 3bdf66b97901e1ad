//! Reads the output of `editcast score` on labelled data.

use std::{fs, path::Path};

use anyhow::{Context, Result};
use serde_json::Value;

/// Reads the JSON Lines file at `path`, without the rows that were not scored.
pub fn read_scored_rows(path: &Path) -> Result<Vec<Value>> {
    let text =
        fs::read_to_string(path).with_context(|| format!("cannot read {}", path.display()))?;
    let mut rows = text.lines().map(serde_json::from_str).collect::<Result<Vec<Value>, _>>()?;
    rows.retain(|row| row["predicted_hter"].is_number());
    Ok(rows)
}
