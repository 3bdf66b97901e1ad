//! `--meaning`, with a tiny random encoder.

use std::thread;

use super::*;
use crate::{
    generate_rows,
    neural::create_directory_with_toy_encoder,
    support::{assert_contains, get_number},
};

#[test]
fn meaning_matches_score_and_cached_run_needs_no_encoder() {
    let project = create_directory_with_toy_encoder();
    project.run_command("train rows.jsonl --settings quick.toml -o m");
    let rows = generate_rows(1000..1040).map(|row| crate::remove_fields(row, &["translator"]));
    project.write_jsonl("strings.jsonl", rows);
    let expected_ids = Vec::from_iter(
        (project.run_jsonl("score strings.jsonl --model m").iter())
            .filter(|row| get_number(row, "p_critical") > 0.4)
            .map(|row| format!("strings.jsonl {} critical", row["id"])),
    );
    assert!((1..40).contains(&expected_ids.len()));
    let settings = "paths = ['strings.jsonl']\n[meaning]\nenabled = true\nmodel = 'm'\nthreshold = 0.4\n\
        [severity]\nnumbers = 'off'\nuntranslated = 'off'\nrepetition = 'off'";
    project.write_file("editcast.toml", settings);

    // The concurrent runs share a cache that does not exist yet.
    let runs = thread::scope(|scope| {
        let threads = [(); 3].map(|()| scope.spawn(|| project.run_check("--format jsonl", 1)));
        threads.map(|thread| thread.join().unwrap())
    });
    for run in &runs {
        assert_eq!(run.list_findings(), expected_ids);
        assert!(!run.stderr.contains("cannot use the cache"), "{}", run.stderr);
    }

    project.write_nested_file("damaged/meaning-1.db", &"not a database ".repeat(20));
    let run = project.run_check("--format jsonl --cache-dir damaged", 1);
    assert_contains(&run.stderr, "cannot use the cache in damaged");
    assert_eq!(run.stdout, runs[0].stdout);

    fs::remove_dir_all(project.get_path("toy")).unwrap();
    let run = project.run_check("--format jsonl", 1);
    assert_contains(&run.stderr, "the meaning of 40 strings, 40 from the cache");
    assert_eq!(run.stdout, runs[0].stdout);
    project.run_check("--meaning=false", 0);
    project.write_jsonl("strings.jsonl", generate_rows(1000..1041));
    let stderr = project.run_check("", 2).stderr;
    assert_contains(&stderr, "cannot load the model's encoder");
    assert_contains(&stderr, "--meaning=false");
    assert!(!stderr.contains("--model light"), "{stderr}");
}

#[test]
fn model_without_encoder_is_refused() {
    let run = create_project().run_check("--model light", 2);
    assert_contains(&run.stderr, "the model light does not predict `p_critical`");
}
