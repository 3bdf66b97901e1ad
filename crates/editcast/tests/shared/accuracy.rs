//! Accuracy thresholds on public data sets.

use editcast_lab::mlqe;
use serde_json::Value;

use crate::{
    get_shared_path,
    support::{TestDirectory, get_number},
};

#[test]
fn replay_outperforms_baselines_with_calibrated_intervals() {
    for (stream, min_pearson) in [
        ("wmt-ape-it-en-de", 0.42),
        ("scarton-en-es", 0.71),
        ("ufal-en-cs", 0.70),
        ("iwslt-ted", 0.53),
    ] {
        let directory =
            TestDirectory::with_shared_files(&[&format!("data/streams/{stream}.jsonl.gz")]);
        let metrics = directory.run_jsonl(&format!("replay {stream}.jsonl.gz --model light"));
        let model_metrics = &metrics[0];
        let baselines = &metrics[1..4];
        assert!(get_number(model_metrics, "pearson") >= min_pearson, "{stream}: {model_metrics}");
        assert!(
            (0.77..=0.83).contains(&get_number(model_metrics, "coverage")),
            "{stream}: {model_metrics}"
        );
        assert!(
            baselines
                .iter()
                .all(|baseline| get_number(model_metrics, "mae") < get_number(baseline, "mae")),
            "{stream}"
        );
    }
}

#[test]
fn light_model_reaches_min_pearson_on_test20() {
    let directory = TestDirectory::new();
    let rows = mlqe::read_all_pairs(&get_shared_path("data/mlqe-pe"), "test")
        .unwrap()
        .into_iter()
        .map(|mut entry| {
            entry.tokenized_feedback.segment.mt_logprobs.clear();
            entry.tokenized_feedback
        });
    directory.write_records("test.jsonl", rows);
    let metrics = directory.run_jsonl("evaluate test.jsonl");
    let language_pair_metrics =
        metrics.iter().filter(|row| row["metric"] == "pearson" && row["group"] != "all");
    assert!(language_pair_metrics.map(|row| get_number(row, "value")).sum::<f64>() / 7.0 >= 0.49);
}

#[test]
fn default_learner_outperforms_tuned_pamtl_on_paper_data() {
    let directory =
        TestDirectory::with_shared_files(&["data/pamtl/train.jsonl", "data/pamtl/test.jsonl"]);
    let rows = directory.run_jsonl(
        "experiment train.jsonl test.jsonl --learners default,pamtl-ld,pamtl-ld:untuned",
    );
    let get_mae_curve = |learner: &str| {
        Vec::from_iter(
            rows.iter()
                .filter(|row| row["figure"] == "mae" && row["learner"] == learner)
                .map(|row| get_number(row, "value")),
        )
    };
    assert!(
        get_mae_curve("default")
            .iter()
            .zip(get_mae_curve("pamtl-ld"))
            .all(|(&default_mae, pamtl_mae)| default_mae <= pamtl_mae)
    );
    assert!(get_mae_curve("pamtl-ld:untuned")[9] <= 0.204);
}

#[test]
fn selected_and_stacked_models_outperform_rtm_paper() {
    let directory = TestDirectory::with_shared_files(&["data/corpora/ro-en.tsv.gz"]);
    for split in ["train", "test"] {
        let entries = mlqe::read_split(&get_shared_path("data/mlqe-pe"), "ro-en", split).unwrap();
        directory.write_records(
            &format!("{split}.jsonl"),
            entries.into_iter().map(|entry| entry.tokenized_feedback),
        );
    }
    let records = directory.run_jsonl(
        "train train.jsonl --label da --corpus ro-en.tsv.gz --test test.jsonl -o da.model",
    );
    let ensemble_rows = Vec::from_iter(
        records.iter().filter(|row| row["chosen"] == true || row["kind"] == "stack"),
    );
    assert!(ensemble_rows.len() >= 2);
    for row in ensemble_rows {
        let min_pearson = if row["with_logprobs"] == true { 0.80 } else { 0.76 };
        assert!(get_number(row, "test_pearson") >= min_pearson, "{row}");
        assert!(get_number(row, "test_mae") < 0.4967, "{row}");
    }
}

#[test]
fn neural_model_outperforms_light_and_flags_mismatched_translation() {
    let directory = TestDirectory::new();
    let entries = mlqe::read_split(&get_shared_path("data/mlqe-pe"), "et-en", "test").unwrap();
    let mut rows = Vec::from_iter(entries[..400].iter().map(mlqe::MlqeEntry::to_raw_feedback));
    for row in &mut rows {
        row.segment.mt_logprobs.clear();
    }
    directory.write_records("test.jsonl", rows);
    let [neural_pearson, light_pearson] = ["neural", "light"].map(|model| {
        get_number(
            &directory.run_jsonl(&format!("evaluate test.jsonl --label da --model {model}"))[0],
            "value",
        )
    });
    assert!(neural_pearson > 0.7, "{neural_pearson} {light_pearson}");
    assert!(neural_pearson > light_pearson + 0.08, "{neural_pearson} {light_pearson}");

    let create_pair = |source_index: usize, target_index: usize| {
        let mut row = entries[source_index].tokenized_feedback.clone();
        row.segment.mt.clone_from(&entries[target_index].tokenized_feedback.post_edit);
        row.segment.mt_logprobs.clear();
        row
    };
    directory.write_records(
        "pairs.jsonl",
        (0..50).flat_map(|index| [create_pair(index, index), create_pair(index, index + 1)]),
    );
    let scored_rows = directory.run_jsonl("score pairs.jsonl --model neural");
    let is_mismatch_detected = |pair: &&[Value]| {
        get_number(&pair[1], "predicted_hter") > get_number(&pair[0], "predicted_hter")
            && pair[1]["flags"].as_array().unwrap().contains(&"critical".into())
    };
    assert!(scored_rows.chunks(2).filter(is_mismatch_detected).count() >= 48);
}
