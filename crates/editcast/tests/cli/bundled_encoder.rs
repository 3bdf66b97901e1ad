//! Self-contained model files, which `model --with-encoder` writes.

use std::fs;

use crate::{
    generate_rows,
    neural::create_directory_with_toy_encoder,
    support::{TestDirectory, assert_contains, get_number},
};

/// Trains the model `m` on the encoder `toy`, and writes both to the model file `full`.
fn create_directory_with_bundled_model() -> TestDirectory {
    let directory = create_directory_with_toy_encoder();
    directory.run_command("train rows.jsonl --settings quick.toml -o m");
    directory.run_command("model m --with-encoder -o full");
    directory
}

fn read_format_version(directory: &TestDirectory, name: &str) -> u8 {
    directory.read_bytes(name)["editcast model\n".len()]
}

#[test]
fn bundled_model_predicts_like_original_without_encoder_directory() {
    let directory = create_directory_with_bundled_model();
    assert_eq!(read_format_version(&directory, "m"), 5);
    assert_eq!(read_format_version(&directory, "full"), 6);
    let expected_rows = directory.run_jsonl("score new.jsonl --model m");
    fs::remove_dir_all(directory.get_path("toy")).unwrap();
    directory.assert_fails("score new.jsonl --model m", "cannot load the model's encoder");

    let actual_rows = directory.run_jsonl("score new.jsonl --model full");
    assert_eq!(actual_rows.len(), expected_rows.len());
    for (field, tolerance) in [("predicted_hter", 0.005), ("p_critical", 0.02)] {
        let total_difference: f64 = actual_rows
            .iter()
            .zip(&expected_rows)
            .map(|(actual, expected)| {
                (get_number(actual, field) - get_number(expected, field)).abs()
            })
            .sum();
        let mean_difference = total_difference / actual_rows.len() as f64;
        assert!(mean_difference < tolerance, "{field}: {mean_difference}");
    }
    assert_eq!(directory.run_command("model full"), directory.run_command("model m"));

    let mut command = directory.create_command("score job.tsv --model full");
    let output = command.env("EDITCAST_ENCODER", "absent").output().unwrap();
    assert_eq!(output.stdout, directory.run_command("score job.tsv --model full").as_bytes());
}

#[test]
fn workspace_distinguishes_bundled_model_from_original() {
    let directory = create_directory_with_bundled_model();
    directory.run_command("learn new.jsonl --model full");
    directory.assert_fails("learn new.jsonl --model m", "pinned to the model");

    fs::remove_dir_all(directory.get_path("toy")).unwrap();
    let expected = directory.run_command("score job.tsv");
    fs::rename(directory.get_path("full"), directory.get_path("moved")).unwrap();
    assert_eq!(directory.run_command("score job.tsv --model moved"), expected);
}

#[test]
fn bundling_is_deterministic_and_idempotent() {
    let directory = create_directory_with_bundled_model();
    for model in ["m", "full"] {
        directory.run_command(&format!("model {model} --with-encoder -o again"));
        assert!(directory.read_bytes("again") == directory.read_bytes("full"), "{model}");
    }
}

#[test]
fn training_from_bundled_model_writes_self_contained_model() {
    let directory = create_directory_with_bundled_model();
    fs::remove_dir_all(directory.get_path("toy")).unwrap();
    directory.write_jsonl("more.jsonl", generate_rows(400..800));
    directory.run_command("train more.jsonl --settings quick.toml --encoder full -o second");
    fs::remove_file(directory.get_path("full")).unwrap();
    assert_eq!(read_format_version(&directory, "second"), 6);
    let scored_rows = directory.run_jsonl("score new.jsonl --model second");
    assert!(scored_rows[0]["p_critical"].is_number());
}

#[test]
fn flipped_byte_and_truncated_file_are_errors() {
    let directory = create_directory_with_bundled_model();
    let intact_bytes = directory.read_bytes("full");
    let size_bytes = intact_bytes.len();
    // The header, the model, the encoder's last layer, the index and the footer.
    let weight_offset = size_bytes - 50_000;
    for offset in [20, 1000, weight_offset, size_bytes - 20, size_bytes - 1] {
        let mut bytes = intact_bytes.clone();
        bytes[offset] ^= 0xff;
        directory.write_file("copy", bytes);
        directory.assert_fails("score job.tsv --model copy", "the file is damaged");
        directory.assert_fails("model copy --with-encoder -o again", "the file is damaged");
        assert!(!directory.get_path("again").exists(), "byte {offset}");
    }
    for length in [20, 1000, weight_offset, size_bytes - 1] {
        directory.write_file("copy", &intact_bytes[..length]);
        directory.assert_fails("score job.tsv --model copy", "damaged or incomplete");
    }
}

#[test]
fn invalid_arguments_are_rejected_and_overwrite_nothing() {
    let directory = create_directory_with_bundled_model();
    directory.run_command("learn delivered.tsv");
    let protected_names = ["m", "full", "delivered.tsv", "editcast.db"];
    let expected = protected_names.map(|name| directory.read_bytes(name));
    for (arguments, expected_message) in [
        ("light --with-encoder -o full", "has no encoder"),
        ("m --with-encoder -o ./m", "named twice"),
        ("m --with-encoder -o delivered.tsv", "not overwritten"),
        ("m --with-encoder -o editcast.db", "not overwritten"),
        ("m --with-encoder -o neural", "name of a built-in model"),
        ("m --with-encoder -o -", "not to standard output"),
    ] {
        directory.assert_fails(&format!("model {arguments}"), expected_message);
    }
    for arguments in ["model m --with-encoder", "model m -o full"] {
        let output = directory.create_command(arguments).output().unwrap();
        assert_contains(&String::from_utf8_lossy(&output.stderr), "required arguments");
    }
    assert!(protected_names.map(|name| directory.read_bytes(name)) == expected);
}
