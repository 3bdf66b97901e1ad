//! The `report` command.

use serde_json::{Value, json};

use crate::{
    generate_rows, merge_fields,
    support::{TestDirectory, assert_contains, get_number},
};

impl TestDirectory {
    pub fn run_report(&self, arguments: &str) -> Value {
        self.run_command(&format!("report {arguments} -o figures.json"));
        serde_json::from_str(&self.read_file("figures.json")).unwrap()
    }
}

#[test]
fn words_are_counted_and_priced_per_band() {
    let directory = TestDirectory::new();
    let rows = [
        json!({"source": "Open the <b>lid</b>, now.", "mt": "Öffnen Sie jetzt den <b>Deckel</b>."}),
        json!({"source": "Close it.", "mt": ""}),
        json!({"source": "It is hot.", "mt": "Er ist heiß.", "origin": "tm"}),
    ];
    directory.write_jsonl("job.jsonl", rows);
    let total = &directory.run_report("job.jsonl --langs en-de --bands 90:50 --rate 0.1")["total"];
    let find_row = |band| total["bands"].as_array().unwrap().iter().find(|row| row["band"] == band);
    for (band, expected_count) in
        [("0–90%", 4), ("untranslated", 2), ("from a translation memory", 3)]
    {
        assert_eq!(find_row(band).unwrap()["words"], expected_count, "{band}");
    }
    assert_eq!(total["open"]["weighted_words"], json!(2.0));
    assert_eq!(total["open"]["cost"], json!(0.2));
    assert_eq!(total["all"]["cost"], json!(0.58));
    assert_eq!(total["open"]["hours"], json!(null));
    assert_eq!(directory.run_report("job.jsonl --all")["total"]["open"]["words"], 7);
    directory.run_command("report job.jsonl --langs en-de --bands 90:50 -o figures.csv");
    assert_contains(&directory.read_file("figures.csv"), "job,total,0–90%,1,4,0.5,2.0,");
}

#[test]
fn report_ranks_engines_and_estimates_hours_from_learned_times() {
    let directory = TestDirectory::new();
    let generate_engine_pairs = |ids| {
        generate_rows(ids).flat_map(|row| {
            [
                merge_fields(row.clone(), json!({"engine": "poor"})),
                merge_fields(row.clone(), json!({"engine": "fine", "mt": row["post_edit"]})),
            ]
        })
    };
    directory.write_jsonl("past.jsonl", generate_engine_pairs(0..200));
    directory.run_command("learn past.jsonl");
    directory.write_jsonl("job.jsonl", generate_engine_pairs(200..230));
    let report = directory.run_report("job.jsonl --tolerance 0 --max-risk 0.2");
    assert_eq!(report["rivals"][0]["engine"], json!("fine"));
    assert_eq!(report["choices"].as_array().unwrap().len(), 30);
    assert!((0.05..0.5).contains(&get_number(&report["total"]["open"], "hours")));
    assert_eq!(get_number(&report["risks"][5], "certified"), 0.0);
    assert!(get_number(&report["risks"][5], "forecast") > 0.1);
}

#[test]
fn html_report_escapes_text_and_no_text_option_omits_it() {
    let directory = TestDirectory::new();
    let create_row = |engine| json!({"id": "secret id", "source": "A secret <script>alert(1)</script>", "mt": "Ein secret <img src=x>", "engine": engine});
    directory.write_jsonl("secret.jsonl", ["a", "<b>"].map(create_row));
    directory.run_command("report secret.jsonl -o page.html");
    let page = directory.read_file("page.html");
    assert!(page.contains("secret"));
    assert!(["<script", "<img", "<bdi><b>", "http"].iter().all(|markup| !page.contains(markup)));
    for name in ["page.html", "figures.json", "figures.csv"] {
        directory.run_command(&format!("report secret.jsonl --no-text -o {name}"));
        assert!(!directory.read_file(name).contains("secret"), "{name}");
    }
}
