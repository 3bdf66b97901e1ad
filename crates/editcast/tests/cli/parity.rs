//! The CLI and the server give identical estimates, before and after the same feedback.

use serde_json::{Value, json};

use crate::{
    generate_rows, merge_fields,
    neural::create_directory_with_toy_encoder,
    remove_fields,
    support::{TestDirectory, assert_contains, get_number},
    train::create_directory_with_rows,
};

/// The estimates for one job that both front ends returned.
struct JobEstimates {
    before_feedback: Vec<Value>,
    after_feedback: Vec<Value>,
}

/// Makes each text of `row` one branch of a plural message.
pub fn convert_to_icu(mut row: Value) -> Value {
    for field in ["source", "mt", "post_edit"] {
        let text = row[field].as_str().unwrap();
        row[field] = format!("{{n, plural, one {{{text}}} other {{# {text}}}}}").into();
    }
    row
}

/// Sends `feedback_rows` to the CLI and to a server, each with a separate workspace for `model`.
/// Asserts that both store the same feedback, and return the same estimates before and after it.
fn assert_front_ends_match(
    directory: &TestDirectory,
    model: &str,
    feedback_rows: &[Value],
) -> JobEstimates {
    let job = Vec::from_iter(
        generate_rows(2000..2030)
            .chain(generate_rows(2030..2033).map(convert_to_icu))
            .map(|row| remove_fields(row, &["post_edit", "seconds"])),
    );
    directory.write_jsonl("job.jsonl", job.clone());
    directory.write_jsonl("feedback.jsonl", feedback_rows.iter().cloned());
    let cli_options = format!("--model {model} --workspace cli.db");
    let server =
        directory.start_server_with_options(&format!("--model {model} --workspace server.db"));
    let client = server.create_client();
    let compare_estimates = |stage: &str| {
        let cli_estimates = directory.run_jsonl(&format!("score job.jsonl {cli_options}"));
        assert_eq!(cli_estimates.len(), job.len());
        let response = client.post_segments("estimate", &job).unwrap();
        assert_eq!(response.status, 200, "{stage}: {}", response.to_text());
        assert_eq!(response.parse_json()["estimates"], json!(cli_estimates), "{stage}");
        cli_estimates
    };

    let before_feedback = compare_estimates("before feedback");
    let cli_summary = &directory.run_jsonl(&format!("learn feedback.jsonl {cli_options}"))[0];
    assert_eq!(cli_summary["added"], feedback_rows.len());
    let response = client.post_segments("feedback", feedback_rows).unwrap();
    assert_eq!(response.parse_json()["added"], feedback_rows.len(), "{}", response.to_text());
    assert_eq!(
        directory.run_jsonl("workspace export --workspace server.db"),
        directory.run_jsonl("workspace export --workspace cli.db")
    );
    let after_feedback = compare_estimates("after feedback");
    assert_ne!(after_feedback, before_feedback);
    JobEstimates { before_feedback, after_feedback }
}

#[test]
fn front_ends_match_with_light_model() {
    let feedback_rows = Vec::from_iter(generate_rows(500..600));
    assert_front_ends_match(&TestDirectory::new(), "light", &feedback_rows);
}

#[test]
fn front_ends_match_with_encoder_model() {
    let directory = create_directory_with_toy_encoder();
    directory.run_command("train rows.jsonl --settings quick.toml -o m");
    let feedback_rows =
        Vec::from_iter(generate_rows(500..600).chain(generate_rows(600..610).map(convert_to_icu)));
    let estimates = assert_front_ends_match(&directory, "m", &feedback_rows);
    assert!(estimates.after_feedback.iter().all(|row| row["p_critical"].is_number()));
}

#[test]
fn front_ends_match_with_custom_label_model_without_hter() {
    // `utility` is far above `seconds`, so an interval of one cannot contain the other. It also sorts
    // after `seconds`, so choosing the first label by name would give the wrong interval.
    let add_utility_label = |row: Value, offset: f64| {
        let utility = offset - 5.0 * get_number(&row, "seconds");
        remove_fields(merge_fields(row, json!({"utility": utility})), &["post_edit"])
    };
    let directory =
        create_directory_with_rows(generate_rows(0..200).map(|row| add_utility_label(row, 1000.0)));
    directory.run_command("train rows.jsonl --label utility --settings quick.toml -o m");
    let feedback_rows =
        Vec::from_iter(generate_rows(500..600).map(|row| add_utility_label(row, 1020.0)));

    let JobEstimates { before_feedback, after_feedback } =
        assert_front_ends_match(&directory, "m", &feedback_rows);
    for row in before_feedback.iter().chain(&after_feedback) {
        assert_eq!(row["predicted_hter"], Value::Null);
        let interval = get_number(row, "low")..=get_number(row, "high");
        assert!(interval.contains(&get_number(row, "predicted_utility")), "{row}");
    }
    assert!(after_feedback[0]["predicted_seconds"].is_number());
    let compute_mean_utility = |rows: &[Value]| {
        rows.iter().map(|row| get_number(row, "predicted_utility")).sum::<f64>() / rows.len() as f64
    };
    let increase = compute_mean_utility(&after_feedback) - compute_mean_utility(&before_feedback);
    assert!(increase > 10.0, "feedback with an offset of 20 added {increase} to the mean");
}

#[test]
fn model_without_hter_rejects_approval_and_cat_annotation() {
    let rows = generate_rows(0..100).map(|row| remove_fields(row, &["post_edit"]));
    let directory = create_directory_with_rows(rows);
    directory.run_command("train rows.jsonl --label seconds --settings quick.toml -o m");
    for options in ["--tolerance 0.1 --max-risk 0.1", "-o scored.sdlxliff"] {
        let message = directory.capture_error(&format!("score job.sdlxliff --model m {options}"));
        assert_contains(&message, "needs predictions of `hter`");
    }
    let server = directory.start_server_with_options("--model m");
    let cat_file = directory.read_bytes("job.sdlxliff");
    for route in ["POST /v1/files/estimate?tolerance=0.1&max_risk=0.1", "POST /v1/files/annotate"] {
        let response = server.create_client().send_request(route, &cat_file).unwrap();
        assert_eq!(response.status, 422);
        assert_contains(&response.to_text(), "needs predictions of `hter`");
    }
}
