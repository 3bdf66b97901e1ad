//! HTER and word tags against published labels.

use std::fs;

use editcast_engine::record::Feedback;
use editcast_lab::mlqe;

use crate::{
    get_shared_path,
    support::{TestDirectory, get_number},
};

#[test]
fn hter_and_tags_match_published_mlqe_pe_labels() {
    let directory = TestDirectory::new();
    let entries =
        Vec::from_iter(["train", "dev", "test"].into_iter().flat_map(|split| {
            mlqe::read_all_pairs(&get_shared_path("data/mlqe-pe"), split).unwrap()
        }));
    directory.write_records(
        "all.jsonl",
        entries.iter().map(|entry| Feedback {
            labels: Default::default(),
            ..entry.tokenized_feedback.clone()
        }),
    );
    let rows = directory.run_jsonl("hter all.jsonl");
    assert_eq!(rows.len(), 63_000);
    let mut tag_mismatch_count = 0;
    for (row, entry) in rows.iter().zip(&entries) {
        assert!(
            (get_number(row, "hter") - entry.tokenized_feedback.labels["hter"]).abs() < 1e-6,
            "{row}"
        );
        let get_published_tags = |start_index| {
            Vec::from_iter(entry.tags.split(' ').skip(start_index).step_by(2)).join(" ")
        };
        assert_eq!(row["gap_tags"], get_published_tags(0));
        tag_mismatch_count += usize::from(row["word_tags"] != get_published_tags(1));
    }
    assert!(tag_mismatch_count <= 7, "{tag_mismatch_count}");
}

#[test]
fn edge_cases_give_expected_hter_and_preserve_quotes() {
    let directory = TestDirectory::with_shared_files(&["cases/hter.jsonl", "cases/quotes.tsv"]);
    let rows = directory.run_jsonl("hter hter.jsonl");
    assert!(!rows.is_empty(), "{rows:?}");
    assert!(
        rows.iter().all(|row| get_number(row, "hter") == get_number(row, "expect")),
        "{rows:?}"
    );
    let lines = directory
        .run_jsonl("score quotes.tsv")
        .into_iter()
        .map(|row| format!("{}\t{}", row["source"].as_str().unwrap(), row["mt"].as_str().unwrap()));
    assert!(
        lines.eq(fs::read_to_string(get_shared_path("cases/quotes.tsv")).unwrap().lines().skip(1))
    );
}
