//! End-to-end tests of the `editcast` binary.

mod approval;
mod bundled_encoder;
mod cat;
mod check;
mod compare;
mod connections;
mod corpus;
mod durability;
mod engines;
mod evaluate;
mod failures;
mod features;
mod findings;
mod formats;
mod glossaries;
mod hter;
mod jobs;
mod learn;
mod learners;
mod logging;
mod neural;
mod ordering;
mod overwrite;
mod packages;
mod parity;
mod quote;
mod replay;
mod report;
mod resources;
mod score;
mod serve;
#[path = "../support/mod.rs"]
mod support;
mod tenants;
mod train;
mod translation_memory;
mod workbooks;
mod workspace;

use std::ops::Range;

use editcast_text::combine_keys;
use rusqlite::Connection;
use serde_json::{Value, json};

use self::support::{TestDirectory, get_number};

/// Words with a lower id are mistranslated in generated rows.
const MIN_CORRECT_WORD_ID: u64 = 10;

impl TestDirectory {
    /// Asserts that the command fails with `expected` in its standard error.
    #[track_caller]
    fn assert_fails(&self, arguments: &str, expected: &str) {
        let stderr = self.capture_error(arguments);
        assert!(
            stderr.contains(expected),
            "editcast {arguments}: expected {expected:?} in {stderr}"
        );
    }

    /// Opens the SQLite database of the default workspace.
    fn open_database(&self) -> Connection {
        Connection::open(self.get_path("editcast.db")).unwrap()
    }

    fn execute_sql(&self, statements: &str) {
        self.open_database().execute_batch(statements).unwrap();
    }

    fn count_post_edits(&self) -> f64 {
        get_number(&self.run_jsonl("workspace info")[0], "post_edits")
    }
}

/// Returns a pseudo-random number in `0..upper_bound` that depends only on `id` and `salt`.
fn hash_to_range(id: u64, salt: u64, upper_bound: u64) -> u64 {
    combine_keys(combine_keys(id, salt), 1) % upper_bound
}

/// Generates a row with a learnable pattern: every translator replaces `falsch`, and the translator
/// `strict` also replaces the last word. One in 12 of the other words is replaced at random.
fn generate_row(id: u64) -> Value {
    let translator = ["strict", "easy"][hash_to_range(id, 9, 2) as usize];
    let mut source_words = Vec::new();
    let mut mt_words = Vec::new();
    let mut post_edit_words = Vec::new();
    let mut seconds = 5 + hash_to_range(id, 10, 4);
    for word_index in 0..8 {
        let word_id = hash_to_range(id, word_index, 60);
        source_words.push(format!("word{word_id}"));
        if word_id < MIN_CORRECT_WORD_ID {
            mt_words.push("falsch".to_owned());
            post_edit_words.push("richtig".to_owned());
            seconds += 10;
        } else {
            let mt_word = format!("Wort{word_id}");
            let is_replaced = (word_index == 7 && translator == "strict")
                || hash_to_range(id, 20 + word_index, 12) == 0;
            post_edit_words.push(if is_replaced { "anders".to_owned() } else { mt_word.clone() });
            mt_words.push(mt_word);
        }
    }
    json!({
        "id": id,
        "source": source_words.join(" "),
        "mt": mt_words.join(" "),
        "post_edit": post_edit_words.join(" "),
        "seconds": seconds,
        "source_lang": "en",
        "target_lang": "nl",
        "translator": translator,
    })
}

fn generate_rows(ids: Range<u64>) -> impl Iterator<Item = Value> {
    ids.map(generate_row)
}

/// Returns `row` with `fields` inserted, replacing existing values.
fn merge_fields(mut row: Value, fields: Value) -> Value {
    row.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
    row
}

fn remove_fields(mut row: Value, names: &[&str]) -> Value {
    row.as_object_mut().unwrap().retain(|name, _| !names.contains(&name.as_str()));
    row
}
