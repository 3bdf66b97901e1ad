//! The `corpus` commands.

use std::ops::Range;

use serde_json::Value;

use crate::{
    generate_rows,
    support::{TestDirectory, assert_starts_with, get_number},
};

impl TestDirectory {
    /// Writes the sources and post-edits of the generated rows `ids` as a parallel corpus.
    pub fn write_corpus(&self, name: &str, ids: Range<u64>) {
        let format_line = |row: Value| {
            format!("{}\t{}\n", row["source"].as_str().unwrap(), row["post_edit"].as_str().unwrap())
        };
        self.write_file(name, String::from_iter(generate_rows(ids).map(format_line)));
    }

    fn with_files(files: &[(&str, &str)]) -> Self {
        let directory = Self::new();
        for (name, text) in files {
            directory.write_file(name, text);
        }
        directory
    }
}

#[test]
fn language_model_scores_are_equal_in_all_formats() {
    let directory = TestDirectory::with_files(&[
        ("text", &"Press <x id=\"1\"/> now.\nPress it <s>now</s>.\n\n".repeat(3)),
        ("new", "PRESS <x id=\"1\"/> now.\n. now it press\nunheard\n"),
    ]);
    directory.run_command("corpus lm text --order 3 --backward --lowercase -o a.lm");
    directory.run_command("corpus lm --model a.lm -o b.arpa.gz");
    directory.run_command("corpus lm --model b.arpa.gz -o c.lm");
    let rows = directory.run_jsonl("corpus lm new --model a.lm");
    assert!(get_number(&rows[0], "perplexity") < 2.5, "{rows:?}");
    assert!(get_number(&rows[1], "perplexity") > 8.0, "{rows:?}");
    assert_eq!(Vec::from_iter(rows.iter().map(|row| get_number(row, "unknown"))), [0.0, 0.0, 1.0]);
    for model_path in ["b.arpa.gz", "c.lm"] {
        assert_eq!(directory.run_jsonl(&format!("corpus lm new --model {model_path}")), rows);
    }
    directory.assert_fails("corpus lm new --model text", "neither an ARPA file nor");
}

#[test]
fn language_model_and_alignment_do_not_depend_on_thread_count() {
    let directory = TestDirectory::new();
    directory.write_corpus("pairs", 0..12_000);
    directory.assert_fails("corpus lm pairs -o 1.lm", "--side");
    let [serial_output, parallel_output] = [1, 3].map(|thread_count| {
        directory.run_command(&format!(
            "corpus lm pairs --side target -o {thread_count}.lm --threads {thread_count}"
        ));
        (
            directory.read_bytes(&format!("{thread_count}.lm")),
            directory.run_command(&format!("corpus align pairs --threads {thread_count}")),
        )
    });
    assert!(serial_output == parallel_output);
}

#[test]
fn alignment_links_are_source_to_target_in_every_direction() {
    let pairs = "red ||| rouge\ncar ||| voiture\nhouse ||| maison\nred car ||| voiture rouge\n\nthe house ||| la maison\nthe ||| la\n";
    let directory = TestDirectory::with_files(&[
        ("pairs", &pairs.repeat(9)),
        ("new", "the red house\tla maison rouge\nred car\tvoiture\n"),
    ]);
    assert_starts_with(
        &directory.run_command("corpus align pairs"),
        "0-0\n0-0\n0-0\n1-0 0-1\n\n0-0 1-1\n",
    );
    assert_eq!(
        directory.run_command("corpus align pairs --apply new --ibm 1"),
        "0-0 2-1 1-2\n1-0\n"
    );
    assert_starts_with(
        &directory.run_command("corpus align pairs --apply new --direction reverse"),
        "0-0 1-2 2-1\n",
    );
    assert_starts_with(
        &directory.run_command("corpus align pairs --apply new --direction symmetric --with-words"),
        "the red house\tla maison rouge\t0-0 1-2 2-1\n",
    );
}

#[test]
fn wrong_column_count_error_reports_line() {
    let directory = TestDirectory::with_files(&[
        ("pairs", "a\tb\nc\td\ne\tf\tg\n"),
        ("text", "a b\n"),
        ("empty", "\n"),
    ]);
    directory.assert_fails(
        "corpus align pairs",
        "pairs, line 3: parallel text needs 2 columns, and this line has 3",
    );
    directory.assert_fails("corpus align text", "needs two columns");
    directory.assert_fails("corpus lm empty -o a.lm", "has no text");
}

#[test]
fn selection_prefers_uncovered_ngrams_to_duplicates() {
    let pool = "far off topic\t1\nopen the lid\t2\nOpen the lid\t3\nfill it with cold water\t4\n";
    let directory = TestDirectory::with_files(&[
        ("pool", pool),
        ("task", "Open the lid\nfill with cold water\n"),
        ("both", "x\t1\n"),
    ]);
    assert_eq!(
        directory.run_command("corpus select pool --task task --count 2"),
        "open the lid\t2\nfill it with cold water\t4\n"
    );
    assert_eq!(
        directory.run_command("corpus select pool --task task --words 6").lines().count(),
        2
    );
    assert_eq!(
        directory.run_command("corpus select pool --task task --count 9 --parts 3").lines().count(),
        4
    );
    assert_eq!(
        directory.run_command("corpus select pool --task both --count 1"),
        "far off topic\t1\n"
    );
}

#[test]
fn truecasing_changes_only_first_words() {
    let directory = TestDirectory::with_files(&[
        ("text", "The lid is in Paris.\nOpen the lid.\n"),
        ("new", "\"The  Lid\". Paris. New\n"),
    ]);
    assert_eq!(
        directory.run_command("corpus truecase text --apply new"),
        "\"the  Lid\". Paris. New\n"
    );
}

#[test]
fn nearest_neighbors_include_translations() {
    let directory = TestDirectory::with_files(&[("query", "Keep the lid dry.\n")]);
    let hits = directory.run_jsonl("corpus nearest delivered.tsv --query query --count 2");
    assert_eq!(hits.len(), 2);
    assert_eq!(get_number(&hits[0], "similarity"), 0.8);
    assert_eq!(hits[0]["target"], "Halten Sie den Sockel trocken.");
}

#[test]
fn only_first_line_is_parsed_as_header() {
    let directory = TestDirectory::with_files(&[
        ("a", "Tere\tHello\nOriginal\tTranslation\n"),
        ("b", "Source\tTarget\nTere\tHello\n"),
    ]);
    assert_eq!(
        ["a", "b"]
            .map(|name| directory.run_command(&format!("corpus align {name}")).lines().count()),
        [2, 1]
    );
}
