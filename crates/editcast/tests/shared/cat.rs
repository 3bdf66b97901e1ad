//! Real files from each CAT tool, and the checks' false positive rate on human translations.

use std::process::Command;

use base64::{Engine, prelude::BASE64_STANDARD};
use editcast_lab::flag_rates::measure_flag_rates;
use serde_json::json;

use crate::{
    get_shared_path,
    support::{TestDirectory, copy_directory, get_number},
};

fn create_directory_with_cat_files() -> TestDirectory {
    let directory = TestDirectory::new();
    copy_directory(&get_shared_path("data/catfiles"), &directory.get_path("cat"));
    directory
}

#[test]
fn every_file_has_indexed_segment_count_and_strip_restores_its_bytes() {
    let directory = create_directory_with_cat_files();
    for line in directory.read_file("cat/INDEX.tsv").lines().skip(1) {
        let cells = Vec::from_iter(line.split('\t'));
        let name = cells[0];
        let rows = directory.run_jsonl(&format!("score cat/{name}"));
        // The index counts a PO message once, whatever its number of plural forms.
        let is_further_form = |row: &&serde_json::Value| {
            name.starts_with("po/") && row["id"].as_str().is_some_and(|id| id.ends_with(']'))
        };
        let message_count = rows.len() - rows.iter().filter(is_further_form).count();
        assert_eq!(message_count.to_string(), cells[5], "{name}");
        if name.starts_with("table/") {
            continue;
        }
        let file_name = name.split_once('/').unwrap().1;
        let read_output = |output_directory: &str| {
            directory.read_bytes(&format!("{output_directory}/{file_name}"))
        };
        directory.run_command(&format!("score cat/{name} -o once/"));
        directory.run_command(&format!("score once/{file_name} -o twice/"));
        directory.run_command(&format!("strip twice/{file_name} -o stripped/"));
        let original_bytes = directory.read_bytes(&format!("cat/{name}"));
        assert!(read_output("once") == read_output("twice"), "{name}");
        assert!(read_output("stripped") == original_bytes, "{name}");
        assert_eq!(read_output("once") == original_bytes, rows.is_empty(), "{name}");
        let rescored_rows = directory.run_jsonl(&format!("score once/{file_name}"));
        assert!(
            rows.iter()
                .map(|row| &row["receipt"])
                .eq(rescored_rows.iter().map(|row| &row["receipt"])),
            "{name}"
        );
        // The output must also be valid for an independent parser.
        let [validator, validator_option] =
            if name.starts_with("po/") { ["msgcat", "--output=-"] } else { ["xmllint", "--noout"] };
        let validator_output = Command::new(validator)
            .arg(validator_option)
            .arg(directory.get_path(&format!("once/{file_name}")))
            .output()
            .unwrap();
        assert!(
            validator_output.status.success(),
            "{name}: {}",
            String::from_utf8_lossy(&validator_output.stderr)
        );
    }
}

#[test]
fn phrase_tm_match_is_learned_only_with_mt_origin_option() {
    let directory = create_directory_with_cat_files();
    assert_eq!(directory.run_jsonl("learn cat/mxliff/panda-en-es.mxliff")[0]["added"], 12);
    assert_eq!(get_number(&directory.run_jsonl("workspace export")[0], "seconds"), 6.458);
    directory.capture_error("learn cat/mxliff/ufal-postedit-1.mxliff");
    assert_eq!(
        directory.run_jsonl("learn cat/mxliff/ufal-postedit-1.mxliff --mt-origin memsource-tm")[0]
            ["added"],
        70
    );
}

#[test]
fn false_positive_rate_on_human_translations_is_low() {
    for flag_rates in measure_flag_rates(&get_shared_path("data")).unwrap() {
        assert!(
            flag_rates.any_flag_rate < 0.03,
            "{}: {}",
            flag_rates.name,
            flag_rates.any_flag_rate
        );
    }
}

fn create_directory_with_case_files() -> TestDirectory {
    let directory = TestDirectory::new();
    copy_directory(&get_shared_path("cases/files"), &directory.get_path(""));
    directory
}

#[test]
fn origin_and_state_cases_are_read_as_expected() {
    let directory = create_directory_with_case_files();
    for name in ["msgmerge-fuzzy.po", "fragments.mqxliff"] {
        for row in directory.run_jsonl(&format!("score {name}")) {
            assert_eq!(row["origin"], "tm", "{name}");
        }
    }
    for (arguments, expected_reason) in [
        (
            "msgmerge-fuzzy.po --mt-from msgmerge-fuzzy.po --assume-confirmed",
            "4 not machine translation",
        ),
        (
            "fragments.mqxliff --mt-from fragments.mqxliff --assume-confirmed",
            "1 not machine translation",
        ),
        ("level2.mxliff", "1 not confirmed by a person"),
    ] {
        let stderr =
            directory.create_command(&format!("learn {arguments}")).output().unwrap().stderr;
        assert!(String::from_utf8(stderr).unwrap().contains(expected_reason), "{arguments}");
    }
    assert_eq!(directory.run_jsonl("score needs-translation.xlf").len(), 1);
    assert_eq!(directory.run_jsonl("hter xtm-alt-trans.xlf").len(), 2);
    assert_eq!(directory.run_jsonl("score size-limit.xlf")[0]["hold"], "too long");
}

#[test]
fn edit_route_changes_only_target() {
    let directory = create_directory_with_case_files();
    let server = directory.start_server();
    let edit_first_target = |name: &str, text: &str| {
        let content = BASE64_STANDARD.encode(directory.read_bytes(name));
        let body = json!({"content": content, "edits": {"0": text}}).to_string();
        let response =
            server.create_client().send_request("POST /v1/files/edit", body.as_bytes()).unwrap();
        directory.write_file(name, &response.body);
        assert_eq!(directory.run_jsonl(&format!("score {name}"))[0]["mt"], text, "{name}");
        String::from_utf8_lossy(&response.body).into_owned()
    };
    for (name, expected) in [
        ("comment.sdlxliff", "sdl:cid=\"c1\">Neu.</mrk></mrk>"),
        ("spanning-annotation.xlf", "value=\"check\"/>Neu.</target>"),
        ("preserve.xlf", ">Neu.\n</target>"),
        ("plural.po", "#, fuzzy, c-format"),
        ("several-sheets.xlsx", "xl/comments/comment1.xml"),
    ] {
        assert!(edit_first_target(name, "Neu.").contains(expected), "{name}");
    }
    for name in ["enc-US-ASCII.xlf", "enc-ISO-8859-1.xlf"] {
        edit_first_target(name, "Für „Basic“ 5 €");
        let xpath_options = ["--xpath", "string(//*[local-name()='target'])"];
        let output = Command::new("xmllint")
            .args(xpath_options)
            .arg(directory.get_path(name))
            .output()
            .unwrap();
        assert_eq!(String::from_utf8(output.stdout).unwrap().trim_end(), "Für „Basic“ 5 €");
    }
}
