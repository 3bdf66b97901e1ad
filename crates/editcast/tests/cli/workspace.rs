//! The `workspace` commands, snapshots and recovery.

use std::fs;

use serde_json::json;

use crate::{
    generate_row, generate_rows, merge_fields,
    support::{TestDirectory, assert_contains, assert_starts_with, get_number},
};

#[test]
fn export_round_trips_in_every_format() {
    let directory = TestDirectory::new();
    let extra_fields = json!({"id": null, "effort": 2.5, "mt_logprobs": [-0.5, -1], "confirmed_at": "2026-01-05", "job": "=x"});
    directory.write_jsonl(
        "in.jsonl",
        generate_rows(0..30)
            .chain(generate_rows(0..5))
            .map(|row| merge_fields(row, extra_fields.clone())),
    );
    directory.run_command("learn in.jsonl --label effort --tokenized --client acme");
    for name in ["all.jsonl", "all.tsv", "all.csv.gz"] {
        directory.run_command(&format!("workspace export -o {name}"));
        assert!(
            directory
                .run_command(&format!("learn {name}"))
                .starts_with("0 added, 0 replaced, 35 unchanged"),
            "{name}"
        );
        directory.run_command(&format!("learn {name} --workspace {name}.db"));
        assert_eq!(
            directory.run_command(&format!("score in.jsonl --workspace {name}.db")),
            directory.run_command("score in.jsonl")
        );
    }
}

#[test]
fn snapshot_and_log_replay_give_same_predictions() {
    let directory = TestDirectory::new();
    for (ids, post_edit) in [(0..300, None), (290..305, Some("Wort1 richtig")), (305..306, None)] {
        directory.write_jsonl(
            "in.jsonl",
            generate_rows(ids).map(|row| {
                post_edit.map_or(row.clone(), |text| merge_fields(row, json!({"post_edit": text})))
            }),
        );
        directory.run_command("learn in.jsonl");
    }
    directory.write_jsonl("new.jsonl", generate_rows(280..320));
    let expected = directory.run_command("score new.jsonl");
    directory
        .execute_sql("UPDATE snapshot_chunks SET data = zeroblob(length(data)) WHERE position = 0");
    assert_contains(&directory.capture_stderr("score new.jsonl"), "its log is replayed");
    assert_eq!(directory.run_command("score new.jsonl"), expected);
    assert_eq!(directory.run_command("workspace rebuild"), "rebuilt from 306 post-edits\n");
    assert_eq!(directory.run_command("score new.jsonl"), expected);
}

#[test]
fn opening_skips_events_covered_by_snapshot() {
    let directory = TestDirectory::new();
    directory.run_command("learn delivered.tsv");
    directory.execute_sql("UPDATE events SET feedback = 'damaged' WHERE number = 3");
    assert_eq!(directory.count_post_edits(), 12.0);
}

#[test]
fn corrupt_events_are_reported_and_other_events_are_recovered() {
    let directory = TestDirectory::new();
    directory.run_command("learn delivered.tsv");
    directory
        .execute_sql("UPDATE events SET feedback = CAST(x'7bff00' AS TEXT) WHERE number IN (3, 5)");
    let corruption_message = "damaged events (event 3, event 5)";
    directory.assert_fails("workspace export -o rest.jsonl", corruption_message);
    assert_eq!(directory.read_file("rest.jsonl").lines().count(), 10);
    directory.assert_fails("workspace copy --to copy.db", corruption_message);
    assert_contains(&directory.capture_stderr("workspace rebuild"), corruption_message);
    assert_contains(&directory.capture_stderr("score job.tsv"), corruption_message);
    directory.run_command("learn rest.jsonl --workspace rest.db");
    for workspace in ["rest.db", "copy.db"] {
        assert_eq!(
            directory.run_command("score job.tsv"),
            directory.run_command(&format!("score job.tsv --workspace {workspace}"))
        );
    }
    assert_starts_with(
        &directory.run_command("learn delivered.tsv --workspace copy.db"),
        "2 added",
    );
    assert_eq!(directory.run_jsonl("workspace export --workspace copy.db").len(), 12);

    directory.assert_fails("workspace forget --translator t2", corruption_message);
    directory.run_command("workspace rebuild --drop-damaged");
    let remaining_rows = directory.run_jsonl("workspace export");
    assert_eq!(remaining_rows.len(), directory.read_file("rest.jsonl").matches("\"t1\"").count());
}

#[test]
fn copy_keeps_api_keys_unless_destination_has_keys() {
    let directory = TestDirectory::new();
    directory.run_command("learn delivered.tsv");
    directory.run_command("key create --scope admin");
    directory.run_command("workspace copy --to copy.db");
    assert_eq!(
        directory.run_command("key list --workspace copy.db"),
        directory.run_command("key list")
    );
    directory.run_command("key create --scope estimate --workspace keyed.db");
    let keys = directory.run_command("key list --workspace keyed.db");
    directory.run_command("workspace copy --to keyed.db");
    assert_eq!(directory.run_command("key list --workspace keyed.db"), keys);
}

#[test]
fn forget_erases_text_and_its_effect_on_predictions() {
    let directory = TestDirectory::new();
    let create_secret_row = |text: &str| {
        merge_fields(
            generate_row(0),
            json!({"source": "Xylophon", "post_edit": text, "translator": "Xylophonist"}),
        )
    };
    directory.write_jsonl("kept.jsonl", generate_rows(0..200));
    directory.write_jsonl(
        "mixed.jsonl",
        generate_rows(0..100)
            .chain([create_secret_row("Xylophon eins")])
            .chain(generate_rows(100..200)),
    );
    directory.write_jsonl("again.jsonl", [create_secret_row("Xylophon zwei")]);
    directory.run_command("learn mixed.jsonl");
    directory.run_command("learn again.jsonl");
    directory.run_command("learn kept.jsonl --workspace never.db");
    directory.assert_fails("workspace forget", "select the post-edits to forget");
    assert_eq!(
        directory.run_command("workspace forget --translator Xylophonist --dry-run"),
        "would forget 1 post-edit\n"
    );
    assert_eq!(
        directory.run_command("workspace forget --translator Xylophonist --langs en-nl"),
        "forgot 1 post-edit\n"
    );
    assert!(!String::from_utf8_lossy(&directory.read_bytes("editcast.db")).contains("Xylophon"));
    assert!(!directory.get_path("editcast.db-wal").exists());
    assert_eq!(
        directory.run_command("score mixed.jsonl"),
        directory.run_command("score mixed.jsonl --workspace never.db")
    );
}

#[test]
fn only_rebuild_changes_pinned_model() {
    let directory = TestDirectory::new();
    directory.write_jsonl("in.jsonl", generate_rows(0..250));
    directory.run_command("train in.jsonl --time-budget 0 -o own.model");
    directory.run_command("learn delivered.tsv");
    directory.assert_fails("score job.tsv --model own.model", "editcast workspace rebuild --model");
    directory.run_command("workspace rebuild --model own.model");
    directory.assert_fails("learn in.jsonl --model light", "is pinned to the model");
    directory.run_command("learn delivered.tsv --model own.model --workspace other.db");
    assert_eq!(
        directory.run_command("score job.tsv"),
        directory.run_command("score job.tsv --workspace other.db")
    );
    fs::rename(directory.get_path("own.model"), directory.get_path("moved.model")).unwrap();
    directory.assert_fails("score job.tsv", "cannot load the model");
    directory.run_command("score job.tsv --model moved.model");
}

#[test]
fn non_workspace_files_are_rejected_and_unchanged() {
    let directory = TestDirectory::new();
    let expected = directory.read_file("job.tsv");
    directory.assert_fails("learn delivered.tsv --workspace job.tsv", "not an editcast workspace");
    assert_eq!(directory.read_file("job.tsv"), expected);
    directory.assert_fails("workspace info", "there is no workspace at editcast.db");
    directory.execute_sql("CREATE TABLE theirs (x)");
    directory.assert_fails("learn delivered.tsv", "not an editcast workspace");
}

#[test]
fn newer_format_is_rejected() {
    let directory = TestDirectory::new();
    directory.run_command("learn delivered.tsv");
    directory.execute_sql("PRAGMA user_version = 99");
    directory.assert_fails("score job.tsv", "upgrade editcast");
}

#[test]
fn environment_variable_selects_workspace() {
    let directory = TestDirectory::new();
    assert!(
        directory
            .create_command("learn delivered.tsv")
            .env("EDITCAST_WORKSPACE", "named.db")
            .output()
            .unwrap()
            .status
            .success()
    );
    let info = &directory.run_jsonl("workspace info --workspace named.db")[0];
    assert_eq!(get_number(info, "post_edits"), 12.0);
    assert_eq!(info["contexts"]["translator"], json!({"t1": 6, "t2": 6}));
}
