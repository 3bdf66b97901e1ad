//! The online learners, group effects and the PAMTL experiment.

use serde_json::{Value, json};

use crate::{
    generate_rows, hash_to_range, merge_fields,
    support::{TestDirectory, get_number},
};

/// The HTER of translators `a1` and `a2` grows with the first feature, and that of `b1` and `<b2>`
/// with the second. `a2` also has an offset of 0.2.
fn generate_two_cluster_rows(row_count: u64) -> impl Iterator<Item = Value> {
    (0..row_count).map(|id| {
        let [features @ .., noise] =
            [0, 1, 2, 3].map(|salt| hash_to_range(id, salt, 101) as f64 / 30.0 - 1.67);
        let translator = ["a1", "a2", "b1", "<b2>"][id as usize % 4];
        let relevant_feature = if translator.starts_with('a') { features[0] } else { features[1] };
        let offset = if translator == "a2" { 0.2 } else { 0.0 };
        let hter = 0.4 + 0.1 * relevant_feature + offset + 0.05 * noise;
        json!({"features": features, "translator": translator, "hter": hter})
    })
}

#[test]
fn every_learner_replays_text() {
    let directory = TestDirectory::new();
    directory.write_jsonl("in.jsonl", generate_rows(0..900));
    for learner in [
        "default",
        "pa-pooled",
        "pa-per-task",
        "pamtl-ld -R 100",
        "pamtl-vn --form authors --c 0.01",
    ] {
        let metrics = directory
            .run_jsonl(&format!("replay in.jsonl --learner {learner} --task-by translator"));
        assert!(get_number(&metrics[0], "pearson") > 0.3, "{learner}: {}", metrics[0]);
    }
    directory.assert_fails(
        "replay in.jsonl --learner pa-pooled --eta 1",
        "`pa-pooled` has no setting eta",
    );
    directory.assert_fails("replay in.jsonl --learner pa-pooled --c NaN", "but is NaN");
}

#[test]
fn workspace_pins_learner_and_settings() {
    let directory = TestDirectory::new();
    directory.write_jsonl("in.jsonl", generate_rows(0..100));
    directory.run_command("learn in.jsonl --learner pamtl-vn -R 20");
    let pamtl_output = directory.run_command("score in.jsonl --learner pamtl-vn");
    directory
        .assert_fails("score in.jsonl --learner default", "editcast workspace rebuild --learner");
    directory.assert_fails("learn in.jsonl -R 21", "--rounds 20");
    directory.run_command("workspace rebuild --learner default");
    assert_ne!(directory.run_command("score in.jsonl"), pamtl_output);
    directory.run_command("workspace rebuild --learner pamtl-vn -R 20");
    assert_eq!(directory.run_command("score in.jsonl"), pamtl_output);
}

#[test]
fn pamtl_rejects_too_many_tasks_without_data_loss() {
    let directory = TestDirectory::new();
    directory.write_jsonl(
        "in.jsonl",
        generate_rows(0..257).map(|row| merge_fields(row.clone(), json!({"job": row["id"]}))),
    );
    directory.run_command("learn delivered.tsv --learner pamtl-ld");
    directory.assert_fails("learn in.jsonl", "at most 256 tasks; use the default learner");
    assert_eq!(directory.count_post_edits(), 12.0);
    directory.run_command("replay in.jsonl --learner pamtl-ld --task-by translator");
}

#[test]
fn info_reports_group_effects_and_similar_groups() {
    let directory = TestDirectory::new();
    directory.write_jsonl("in.jsonl", generate_two_cluster_rows(1200));
    for learner in ["default", "pamtl-ld"] {
        directory.run_command(&format!("learn in.jsonl --learner {learner} --workspace {learner}"));
        let info = &directory.run_jsonl(&format!("workspace info --workspace {learner}"))[0];
        let find_group_effect = |name: &str| {
            info["relations"].as_array().unwrap().iter().find(|row| row["name"] == name).unwrap()
        };
        assert!((get_number(find_group_effect("a2"), "excess") - 0.2).abs() < 0.025, "{info}");
        assert!(get_number(find_group_effect("a2"), "low") > 0.15, "{info}");
        assert_eq!(find_group_effect("a1")["alike"][0]["name"], "a2");
        assert_eq!(find_group_effect("b1")["alike"][0]["name"], "<b2>");
    }
}

#[test]
fn experiment_writes_four_charts_and_does_not_depend_on_thread_count() {
    let directory = TestDirectory::new();
    directory.write_jsonl("in.jsonl", generate_two_cluster_rows(240));
    let command = "experiment in.jsonl --splits 2 --learners mean,pa-per-task,pamtl-ld";
    let rows = directory.run_jsonl(command);
    assert_eq!(rows, directory.run_jsonl(&format!("{command} --threads 1")));
    let get_value = |metric: &str, learner: &str, other_task: Value| {
        let is_match = |row: &&Value| {
            row["figure"] == metric && row["learner"] == learner && row["other_task"] == other_task
        };
        get_number(rows.iter().rfind(is_match).unwrap(), "value")
    };
    assert!(
        get_value("mae", "pamtl-ld", Value::Null) < 0.7 * get_value("mae", "mean", Value::Null)
    );
    assert!(
        get_value("correlation", "pa-per-task", "<b2>".into())
            > get_value("correlation", "pa-per-task", "a1".into()) + 0.5
    );
    assert_eq!(rows.iter().filter(|row| row["figure"] == "gain_by_r").count(), 9);
    let page = directory.read_file("experiment.html");
    assert_eq!(page.matches("<h2>").count(), 4);
    assert!(page.contains("&lt;b2&gt;"));
    assert!(!page.contains("<b2>"));
    assert!(!page.contains("http"));
}

#[test]
fn replay_plots_learning_curve() {
    let directory = TestDirectory::new();
    directory.run_command("replay delivered.tsv --plot curve.html");
    assert_eq!(directory.read_file("curve.html").matches("<polyline").count(), 8);
}
