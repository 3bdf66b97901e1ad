//! A segment over a limit, an unreadable file or a signal affects nothing else.

use std::fs;

use serde_json::{Value, json};

use crate::{
    generate_rows, merge_fields,
    support::{TestDirectory, assert_contains, parse_jsonl},
};

struct PartialOutput {
    rows: Vec<Value>,
    stderr: String,
}

impl TestDirectory {
    /// Runs a command that must exit with the status for an incomplete result.
    fn run_incomplete(&self, arguments: &str) -> PartialOutput {
        let output = self.create_command(arguments).output().unwrap();
        let stderr = String::from_utf8(output.stderr).unwrap();
        assert_eq!(output.status.code(), Some(3), "editcast {arguments}: {stderr}");
        PartialOutput { rows: parse_jsonl(&String::from_utf8(output.stdout).unwrap()), stderr }
    }
}

/// Creates `job.jsonl` with three rows, of which the first has `long_mt`.
fn create_job(long_mt: &str) -> TestDirectory {
    let directory = TestDirectory::new();
    let mut rows = Vec::from_iter(generate_rows(0..3));
    rows[0]["mt"] = long_mt.into();
    directory.write_jsonl("job.jsonl", rows);
    directory
}

/// Creates a directory whose second file is malformed after more than one batch of rows.
fn create_directory_with_malformed_file() -> TestDirectory {
    let directory = TestDirectory::new();
    fs::create_dir(directory.get_path("job")).unwrap();
    directory.write_jsonl("job/a.jsonl", generate_rows(0..2));
    directory
        .write_jsonl("job/b.jsonl", generate_rows(10..2200).chain([json!({"source": "no MT"})]));
    directory.write_jsonl("job/c.jsonl", generate_rows(2..5));
    directory
}

#[test]
fn row_over_any_size_limit_gets_error_and_others_are_scored() {
    for long_mt in ["b ".repeat(3001), "b".repeat(100_001), "b".repeat(5 << 20)] {
        let directory = create_job(&long_mt);
        let output = directory.run_incomplete("score job.jsonl --tolerance 0.9 --max-risk 0.5");
        assert_eq!(output.rows.len(), 3);
        assert!(output.rows[0]["error"].as_str().unwrap().contains("over the limit"));
        assert_eq!(output.rows[0]["decision"], Value::Null);
        assert!(output.rows[2]["predicted_hter"].is_number());
        assert!(output.stderr.contains("job.jsonl, line 1"), "{}", output.stderr);
        assert!(output.stderr.contains("1 segment not scored"), "{}", output.stderr);
        let counts = &directory.run_jsonl("learn job.jsonl")[0];
        assert_eq!(counts["added"], 2);
        assert_eq!(counts["over_limit"], 1);
    }
}

#[test]
fn overlong_line_keeps_line_aligned_files_aligned() {
    let directory = TestDirectory::new();
    directory.write_file("source", format!("{}\nThank you.\n", "a".repeat(5 << 20)));
    directory.write_file("mt", "b\nDanke.\n");
    let rows = directory.run_incomplete("score --source source --mt mt").rows;
    assert_eq!(rows[1]["source"], "Thank you.");
    assert_eq!(rows[1]["mt"], "Danke.");
}

#[test]
fn error_replaces_stale_estimate_and_is_replaced_by_new_estimate() {
    let directory = TestDirectory::new();
    let input = json!({"source": "a", "mt": "b", "error": "typo"});
    directory.write_jsonl("job.jsonl", [input.clone()]);
    let scored_row = directory.run_jsonl("score job.jsonl").remove(0);
    directory.write_jsonl(
        "long.jsonl",
        [merge_fields(scored_row.clone(), json!({"mt": "b ".repeat(3001)}))],
    );
    let unscored_row = directory.run_incomplete("score long.jsonl").rows.remove(0);
    assert_eq!(unscored_row["receipt"], Value::Null);
    assert_eq!(unscored_row["input_error"], "typo");
    directory.write_jsonl("fixed.jsonl", [merge_fields(unscored_row, json!({"mt": "b"}))]);
    assert_eq!(directory.run_jsonl("score fixed.jsonl"), [scored_row]);
    assert_eq!(directory.run_jsonl("strip fixed.jsonl -o -"), [input]);
}

#[test]
fn unscored_row_is_written_to_every_format_and_counts_as_worst() {
    let directory = create_job(&"b".repeat(100_001));
    for name in ["out.xlsx", "out.csv", "out.txt"] {
        // The second run replaces the output of the first.
        directory.run_incomplete(&format!("score job.jsonl -o {name}"));
        directory.run_incomplete(&format!("score job.jsonl -o {name}"));
    }
    assert_contains(&directory.read_file("out.txt"), "Not scored: the text is over the limit");
    assert_eq!(directory.run_incomplete("score job.jsonl --keep-below 1").rows.len(), 2);
    assert_eq!(directory.run_incomplete("score job.jsonl --keep-above 1").rows.len(), 1);
}

#[test]
fn cat_segment_over_limit_gets_removable_note() {
    let directory = TestDirectory::new();
    let long_message = format!("#, fuzzy\nmsgid \"a\"\nmsgstr \"{}\"\n", "b ".repeat(3001));
    directory.write_file("job.po", format!("{long_message}\nmsgid \"Yes\"\nmsgstr \"Ja\"\n"));
    directory.run_incomplete("score job.po -o scored.po");
    directory.run_incomplete("score scored.po --in-place");
    assert_eq!(directory.read_file("scored.po").matches("# editcast: not scored: ").count(), 1);
    assert_eq!(directory.read_file("scored.po").matches("receipt ec1_").count(), 1);
    directory.run_command("strip scored.po --in-place");
    assert_eq!(directory.read_file("scored.po"), directory.read_file("job.po"));
}

#[test]
fn report_lists_unscored_segments_and_skipped_files() {
    let directory = create_job(&"b ".repeat(3001));
    directory.write_file("secret.xlf", "<xliff>");
    directory.run_incomplete("report job.jsonl secret.xlf -o figures.json");
    let report: Value = serde_json::from_str(&directory.read_file("figures.json")).unwrap();
    assert_eq!(report["total"]["open"]["segments"], 2);
    assert_eq!(report["errors"][0]["file"], "secret.xlf");
    assert_eq!(report["errors"][1]["id"], "0");
    directory.run_incomplete("report job.jsonl secret.xlf --no-text -o page.html");
    assert_contains(&directory.read_file("page.html"), "over the limit");
    assert!(!directory.read_file("page.html").contains("secret"));
}

#[test]
fn malformed_file_in_directory_contributes_no_row() {
    let directory = create_directory_with_malformed_file();
    let output = directory.run_incomplete("score job");
    assert_eq!(output.rows.len(), 5);
    assert!(output.stderr.contains("b.jsonl, line 2191"), "{}", output.stderr);
    directory.run_incomplete("score job -o scored/");
    assert!(directory.get_path("scored/c.jsonl").exists());
    assert!(!directory.get_path("scored/b.jsonl").exists());
    assert_eq!(directory.run_incomplete("learn job --format jsonl").rows[0]["skipped_files"], 1);
    assert_eq!(directory.count_post_edits(), 5.0);
}

#[test]
fn unwritable_encoding_and_malformed_mt_file_are_skipped() {
    let directory = TestDirectory::new();
    let document = directory.read_file("job.sdlxliff");
    let ascii_body =
        document.split_once("?>").unwrap().1.replace(|character: char| !character.is_ascii(), "");
    directory.write_file(
        "pretranslated/a.xlf",
        format!("<?xml version='1.0' encoding='Shift_JIS'?>{ascii_body}"),
    );
    let stderr = directory.run_incomplete("score pretranslated -o scored/").stderr;
    assert!(stderr.contains("a.xlf"), "{stderr}");
    assert!(directory.get_path("scored/manual.sdlxliff").exists());
    directory.write_file("pretranslated/a.xlf", "<xliff>");
    let output = directory.run_incomplete("learn delivered --mt-from pretranslated --format jsonl");
    assert_eq!(output.rows[0]["added"], 12);
}

#[test]
fn command_fails_if_no_file_is_readable() {
    let directory = TestDirectory::new();
    directory.write_file("a.xlf", "<xliff>");
    directory.write_file("b.xlf", "");
    directory.assert_fails("score a.xlf b.xlf", "none of the 2 input files");
}

#[cfg(unix)]
#[test]
fn dangling_link_in_directory_is_skipped() {
    let directory = TestDirectory::new();
    std::os::unix::fs::symlink("missing", directory.get_path("pretranslated/link.xlf")).unwrap();
    assert_eq!(directory.run_incomplete("score pretranslated").rows.len(), 12);
}

#[cfg(unix)]
#[test]
fn signals_leave_no_temporary_file() {
    use std::{
        os::unix::process::ExitStatusExt,
        process::{Command, Stdio},
        time::{Duration, Instant},
    };

    // The first command creates a temporary output file, the second a copy of standard input.
    for (signal, arguments) in [(2, "score - -o tmp/out.csv"), (15, "score - -o tmp/out.xlf")] {
        let directory = TestDirectory::new();
        let temporary_directory = directory.get_path("tmp");
        fs::create_dir(&temporary_directory).unwrap();
        let count_files = || fs::read_dir(&temporary_directory).unwrap().count();
        let mut command = directory.create_command(arguments);
        let mut child =
            command.env("TMPDIR", &temporary_directory).stdin(Stdio::piped()).spawn().unwrap();
        // `wait` would close stdin, and the command could then finish before the signal is handled.
        let _stdin = child.stdin.take();
        let deadline = Instant::now() + Duration::from_secs(60);
        while count_files() == 0 && Instant::now() < deadline {
            std::thread::sleep(Duration::from_millis(10));
        }
        assert_eq!(count_files(), 1);
        Command::new("sh")
            .args(["-c", &format!("kill -{signal} {}", child.id())])
            .status()
            .unwrap();
        assert_eq!(child.wait().unwrap().signal(), Some(signal));
        assert_eq!(count_files(), 0);
    }
}
