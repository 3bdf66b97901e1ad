//! The `evaluate` command.

use serde_json::Value;

use crate::{
    generate_rows,
    support::{TestDirectory, get_number},
};

fn find_metric<'a>(metrics: &'a [Value], group: &str, metric: &str) -> &'a Value {
    metrics.iter().find(|row| row["group"] == group && row["metric"] == metric).unwrap()
}

#[test]
fn metrics_have_confidence_intervals_and_baseline_and_depend_on_seed() {
    let directory = TestDirectory::new();
    directory.write_jsonl("in.jsonl", generate_rows(0..200));
    let metrics = directory.run_jsonl("evaluate in.jsonl");
    for metric in ["pearson", "spearman", "mae", "rmse", "rae", "maer", "mraer", "word_mcc"] {
        let row = find_metric(&metrics, "translator=easy", metric);
        assert!(get_number(row, "low") <= get_number(row, "value"), "{row}");
        assert!(get_number(row, "value") <= get_number(row, "high"), "{row}");
    }
    assert!((get_number(find_metric(&metrics, "all", "rae"), "mean_baseline") - 1.0).abs() < 1e-9);
    assert_eq!(metrics, directory.run_jsonl("evaluate in.jsonl --threads 1"));
    assert_ne!(metrics, directory.run_jsonl("evaluate in.jsonl --seed 1"));
}

#[test]
fn workspace_is_used_only_if_specified_and_excludes_learned_rows() {
    let directory = TestDirectory::new();
    directory.write_jsonl("old.jsonl", generate_rows(0..300));
    directory.write_jsonl("all.jsonl", generate_rows(0..400));
    let base_metrics = directory.run_jsonl("evaluate all.jsonl");
    directory.run_command("learn old.jsonl");
    assert_eq!(base_metrics, directory.run_jsonl("evaluate all.jsonl"));
    let workspace_metrics = directory.run_jsonl("evaluate all.jsonl --workspace editcast.db");
    let pearson = find_metric(&workspace_metrics, "all", "pearson");
    assert_eq!(get_number(pearson, "rows"), 100.0);
    assert!(get_number(pearson, "value") > 0.7);
}
