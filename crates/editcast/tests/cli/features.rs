//! The `features` command.

use std::fs;

use editcast_engine::{FeatureSet, describe_feature_sets};
use serde_json::{Value, json};

use crate::{
    generate_row, generate_rows, merge_fields,
    support::{TestDirectory, assert_starts_with, get_number, parse_jsonl},
};

fn compute_feature_mean(rows: &[Value], name: &str) -> f64 {
    rows.iter().map(|row| get_number(&row["features"], name)).sum::<f64>() / rows.len() as f64
}

#[test]
fn quest17_features_are_in_quest_order() {
    let directory = TestDirectory::new();
    directory.write_file(
        "corpus",
        "a cat\teine Katze\na dog\tein Hund\na cat sleeps\teine Katze schläft\n",
    );
    directory.write_jsonl(
        "in.jsonl",
        [json!({"source": "a cat, a mouse", "mt": "eine Katze, eine Maus!"})],
    );
    let row = &directory.run_jsonl("features in.jsonl --set quest17 --corpus corpus")[0];
    let values = Vec::from_iter(
        row["features"].as_object().unwrap().values().map(|value| value.as_f64().unwrap()),
    );
    assert_eq!(values.len(), 17);
    assert_eq!(values[..3], [5.0, 6.0, 2.2]);
    assert_eq!(values[5], 1.2);
    assert!(values[3] < 0.0);
    assert!(values[4] < 0.0);
    assert!(values[6] > 0.0);
    assert_eq!(values[14..], [0.5, 1.0, 2.0]);
}

#[test]
fn every_feature_is_finite_on_edge_case_input_with_any_corpus() {
    let directory = TestDirectory::new();
    directory.write_corpus("parallel", 0..50);
    directory.write_file("tiny", "a\tb\n");
    directory.write_file("monolingual", "Wort11 Wort12\n");
    let texts = ["", "word1", "Wort11", "zzz yyy xxx", "!", &"word1 ".repeat(300)];
    directory.write_jsonl(
        "in.jsonl",
        texts.iter().flat_map(|source| {
            texts.map(|mt| json!({"source": source, "mt": mt, "mt_logprobs": [-1]}))
        }),
    );
    let feature_count = describe_feature_sets(&FeatureSet::ALL).len();
    for corpus in ["parallel", "tiny", "monolingual --corpus-side target"] {
        for row in directory
            .run_jsonl(&format!("features in.jsonl --set mtpps,quest17,surface --corpus {corpus}"))
        {
            // A duplicate name or a non-finite value would lower the count.
            assert_eq!(
                row["features"]
                    .as_object()
                    .unwrap()
                    .values()
                    .filter(|value| value.is_number())
                    .count(),
                feature_count,
                "{corpus}"
            );
        }
    }
}

#[test]
fn features_exclude_matching_corpus_sentence() {
    let directory = TestDirectory::new();
    directory.write_corpus("corpus", 0..1500);
    directory.write_corpus("rest", 20..1500);
    directory.write_jsonl("few.jsonl", generate_rows(0..20));
    let extract_features = |input: &str, corpus: &str| {
        directory.run_jsonl(&format!("features {input} --set mtpps{corpus}"))
    };
    assert_eq!(
        extract_features("few.jsonl", " --corpus corpus"),
        extract_features("few.jsonl", " --corpus rest")
    );

    directory.write_jsonl("inside.jsonl", generate_rows(0..1500));
    directory.write_jsonl("outside.jsonl", generate_rows(2000..2500));
    let out_of_corpus_rows = extract_features("outside.jsonl", " --corpus corpus");
    for in_corpus_rows in
        [extract_features("inside.jsonl", " --corpus corpus"), extract_features("inside.jsonl", "")]
    {
        assert!(compute_feature_mean(&in_corpus_rows, "source_coverage_5") < 0.01);
        assert!(compute_feature_mean(&in_corpus_rows, "reference_bleu") < 0.4);
        assert!(
            (compute_feature_mean(&in_corpus_rows, "mt_log_perplexity")
                - compute_feature_mean(&out_of_corpus_rows, "mt_log_perplexity"))
            .abs()
                < 0.05
        );
    }
}

#[test]
fn wrong_translation_lowers_alignment_features() {
    let directory = TestDirectory::new();
    directory.write_corpus("corpus", 0..1000);
    let row = generate_row(5000);
    let other_row = generate_row(5001);
    directory.write_jsonl(
        "in.jsonl",
        [&row, &other_row]
            .map(|target_row| json!({"source": row["source"], "mt": target_row["post_edit"]})),
    );
    let rows = directory.run_jsonl("features in.jsonl --set mtpps --corpus corpus");
    for name in [
        "forward_ibm1_best",
        "reverse_ibm1_per_word",
        "forward_vector_similarity",
        "forward_alignment_logprob_mean",
    ] {
        assert!(
            compute_feature_mean(&rows[..1], name) > compute_feature_mean(&rows[1..], name) + 0.2,
            "{name}"
        );
    }
}

#[test]
fn corpus_language_is_detected_or_required() {
    let directory = TestDirectory::new();
    directory.write_jsonl("in.jsonl", generate_rows(900..920));
    directory.write_corpus("corpus", 0..100);
    let pairs = directory.read_file("corpus");
    let rewrite_corpus = |name: &str, format_line: fn((&str, &str)) -> String| {
        directory.write_file(
            name,
            String::from_iter(
                pairs.lines().map(|pair| format_line(pair.split_once('\t').unwrap())),
            ),
        );
    };
    rewrite_corpus("swapped", |(source, target)| format!("{target}\t{source}\n"));
    rewrite_corpus("targets", |(_, target)| format!("{target}\n"));
    rewrite_corpus("neither", |_| "autre langue\n".into());
    let extract_features = |corpus: &str| {
        directory.run_jsonl(&format!("features in.jsonl --set quest17 --corpus {corpus}"))
    };
    assert_eq!(extract_features("swapped"), extract_features("corpus"));
    assert_eq!(
        compute_feature_mean(&extract_features("targets"), "mt_lm"),
        compute_feature_mean(&extract_features("corpus"), "mt_lm")
    );
    directory.assert_fails("features in.jsonl --set quest17 --corpus neither", "--corpus-side");
    directory.assert_fails("features job.tsv --set quest17", "need a non-empty corpus");
    directory.assert_fails(
        "features job.tsv in.jsonl --set quest17 --corpus corpus",
        "the rows have en-de, en-nl",
    );
}

#[test]
fn custom_language_model_overrides_corpus_model() {
    let directory = TestDirectory::new();
    directory.write_jsonl("in.jsonl", [json!({"source": "a", "mt": "b c"})]);
    directory.write_file("mt", "b c\n");
    directory.run_command("corpus lm mt -o own.arpa");
    let expected =
        get_number(&directory.run_jsonl("corpus lm mt --model own.arpa")[0], "log10_probability");
    let rows = directory
        .run_jsonl("features in.jsonl --set quest17 --corpus delivered.tsv --target-lm own.arpa");
    assert!((compute_feature_mean(&rows, "mt_lm") - expected).abs() < 1e-5);
}

#[test]
fn feature_table_is_valid_input_for_replay_and_learn() {
    let directory = TestDirectory::new();
    directory.write_jsonl("in.jsonl", generate_rows(0..1200));
    let text_metrics = &directory.run_jsonl("replay in.jsonl --set quest17 --learner pamtl-vn")[0];
    assert!(get_number(text_metrics, "pearson") > 0.3, "{text_metrics}");
    directory.run_command("features in.jsonl --set quest17 -o table.tsv");
    let options = "--learner pamtl-vn --only-features --standardize";
    let table_metrics = &directory.run_jsonl(&format!("replay table.tsv {options}"))[0];
    assert!((get_number(table_metrics, "mae") - get_number(text_metrics, "mae")).abs() < 1e-4);
    assert_starts_with(&directory.run_command(&format!("learn table.tsv {options}")), "1200 added");
    let piped_output = directory
        .create_command("features - --set quest17")
        .stdin(fs::File::open(directory.get_path("in.jsonl")).unwrap())
        .output()
        .unwrap();
    assert_eq!(
        parse_jsonl(&String::from_utf8(piped_output.stdout).unwrap()),
        directory.run_jsonl("features in.jsonl --set quest17")
    );
}

#[test]
fn feature_reference_page_is_up_to_date() {
    let page =
        fs::read_to_string(concat!(env!("CARGO_MANIFEST_DIR"), "/../../docs/features.md")).unwrap();
    assert!(
        TestDirectory::new().run_command("features --list") == page,
        "run `editcast features --list > docs/features.md`"
    );
}

#[test]
fn features_do_not_depend_on_post_edit() {
    let directory = TestDirectory::new();
    let row = json!({"source": "Keep the base clean.", "mt": "Halten Sie den Sockel sauber."});
    directory.write_jsonl("a.jsonl", [row.clone()]);
    directory.write_jsonl(
        "b.jsonl",
        [merge_fields(row, json!({"post_edit": "Halten Sie den Sockel trocken."}))],
    );
    let [rows_without_post_edit, rows_with_post_edit] = ["a", "b"].map(|name| {
        directory.run_jsonl(&format!("features {name}.jsonl --set mtpps --corpus delivered.tsv"))
    });
    assert_eq!(rows_without_post_edit[0]["features"], rows_with_post_edit[0]["features"]);
}
