//! The rows and prices of a quote and of an invoice.

use calamine::{Data, Reader, Xlsx, open_workbook};
use serde_json::{Value, json};

use crate::{
    generate_rows, merge_fields, remove_fields,
    support::{TestDirectory, assert_contains, get_number},
};

/// A segment of an SDLXLIFF file: its source, its target and the attributes of its `sdl:seg`.
type TradosSegment<'a> = [&'a str; 3];

const MT: &str = r#"conf="Draft" origin="mt" origin-system="engine-a""#;
const CONFIRMED: &str = r#"conf="Translated" origin="interactive""#;
const JOB: [TradosSegment; 9] = [
    ["Kettle K2", "Kettle K2", r#"locked="true""#],
    [
        "Safety first",
        "Sicherheit",
        r#"conf="Translated" origin="tm" percent="100" text-match="SourceAndTarget""#,
    ],
    ["Read this manual.", "Lesen Sie dies.", r#"conf="Draft" origin="tm" percent="100""#],
    [
        "Clean the filter weekly.",
        "Filter monatlich reinigen.",
        r#"conf="Draft" origin="tm" percent="87""#,
    ],
    ["Keep the base very dry.", "Halten Sie die Basis trocken.", MT],
    ["Keep the base very dry.", "Halten Sie die Basis trocken.", MT],
    ["Never open the lid while boiling.", "Öffnen Sie nie den Deckel beim Kochen.", MT],
    ["Descale the kettle with vinegar every month.", "", ""],
    ["Unplug it.", "Stecken Sie ihn aus.", MT],
];

fn format_sdlxliff(segments: &[TradosSegment]) -> String {
    let units = segments.iter().zip(1..).map(|([source, target, attributes], id)| {
        format!(
            r#"<trans-unit id="u{id}"><source>{source}</source><seg-source><mrk mtype="seg" mid="{id}">{source}</mrk></seg-source><target><mrk mtype="seg" mid="{id}">{target}</mrk></target><sdl:seg-defs><sdl:seg id="{id}" {attributes}/></sdl:seg-defs></trans-unit>"#
        )
    });
    format!(
        r#"<xliff xmlns:sdl="http://sdl.com/FileTypes/SdlXliff/1.0" xmlns="urn:oasis:names:tc:xliff:document:1.2" version="1.2"><file original="a.docx" source-language="en" target-language="de"><body>{}</body></file></xliff>"#,
        String::from_iter(units)
    )
}

/// Writes [`JOB`] as `a.sdlxliff`, and its delivery as `done.sdlxliff`, which leaves the last
/// segment unconfirmed.
fn create_job() -> TestDirectory {
    let directory = TestDirectory::new();
    directory.write_file("a.sdlxliff", format_sdlxliff(&JOB));
    let mut delivery = JOB;
    for [_, _, attributes] in &mut delivery[2..8] {
        *attributes = CONFIRMED;
    }
    delivery[4][1] = "Halten Sie den Sockel trocken.";
    delivery[7][1] = "=Entkalken Sie monatlich.";
    directory.write_file("done.sdlxliff", format_sdlxliff(&delivery));
    directory
}

fn get_items<'a>(value: &'a Value, field: &str) -> &'a [Value] {
    value[field].as_array().unwrap()
}

/// Returns `[band, words]` of each row of `group` that has words and is not of `omitted_category`.
fn list_word_counts(group: &Value, omitted_category: &str) -> Value {
    let rows = get_items(group, "bands").iter();
    let rows = rows.filter(|row| row["words"] != 0 && row["category"] != omitted_category);
    rows.map(|row| json!([row["band"], row["words"]])).collect()
}

fn sum_hundredths<'a>(rows: impl IntoIterator<Item = &'a Value>, field: &str) -> f64 {
    rows.into_iter().map(|row| (100.0 * get_number(row, field)).round()).sum()
}

#[test]
fn every_source_word_is_in_one_row() {
    let quote = create_job().run_report("a.sdlxliff --rates rates.toml");
    assert_eq!(
        list_word_counts(&quote["total"], "mt"),
        json!([
            ["locked", 2],
            ["context match", 2],
            ["repetitions", 5],
            ["100% match", 3],
            ["85–94% match", 4],
            ["untranslated", 7]
        ])
    );
    assert_eq!(quote["total"]["open"]["words"], 13);
    assert_eq!(quote["total"]["all"]["words"], 36);
    assert_eq!(quote["total"]["all"]["segments"], 9);
    assert_eq!(quote["currency"], "EUR");
    assert_eq!(quote["languages"][0]["rate"], 0.14);
}

#[test]
fn memory_match_replaces_mt_and_untranslated_rows() {
    let directory = create_job();
    let sources = ["Descale the kettle with vinegar every week.", "Unplug it."];
    directory.write_file("memory.tsv", format!("en\tde\n{}\tx\n{}\ty\n", sources[0], sources[1]));
    let quote = directory.run_report("a.sdlxliff --tm memory.tsv");
    assert_eq!(
        list_word_counts(&quote["total"], "mt"),
        json!([
            ["locked", 2],
            ["context match", 2],
            ["repetitions", 5],
            ["100% match", 5],
            ["85–94% match", 11]
        ])
    );
}

#[test]
fn figures_add_up_at_every_level() {
    let directory = TestDirectory::new();
    let mut paths = Vec::new();
    for file_index in 0..12 {
        let target_lang = ["de", "fr-CA", "nl"][file_index as usize % 3];
        let fields = json!({"target_lang": target_lang, "engine": format!("e{}", file_index % 2)});
        let rows = generate_rows(file_index * 2..file_index * 2 + 9);
        paths.push(format!("{file_index}.jsonl"));
        directory.write_jsonl(
            &paths[file_index as usize],
            rows.map(|row| merge_fields(row, fields.clone())),
        );
    }
    directory.write_file("odd.toml", directory.read_file("rates.toml").replace("0.14", "0.1375"));
    for (option, sections) in [
        ("", &["languages", "files"][..]),
        (" --invoice", &["languages", "files", "translators", "engines"]),
    ] {
        let report = directory.run_report(&format!("{} --rates odd.toml{option}", paths.join(" ")));
        assert_eq!(report["total"]["all"]["words"], 12 * 9 * 8);
        for section in sections {
            let groups = get_items(&report, section);
            for field in ["segments", "words", "weighted_words", "cost"] {
                let group_sum = sum_hundredths(groups.iter().map(|group| &group["all"]), field);
                assert_eq!(
                    group_sum,
                    sum_hundredths([&report["total"]["all"]], field),
                    "{section} {field}"
                );
                for group in groups {
                    assert_eq!(
                        sum_hundredths(get_items(group, "bands"), field),
                        sum_hundredths([&group["all"]], field)
                    );
                }
            }
        }
        for language in get_items(&report, "languages") {
            for row in get_items(language, "bands") {
                let cost = get_number(row, "words")
                    * get_number(row, "pay")
                    * get_number(language, "rate");
                assert!((cost - get_number(row, "cost")).abs() < 0.005_001, "{row}");
            }
        }
    }
}

#[test]
fn japanese_source_is_priced_by_character() {
    let directory = TestDirectory::new();
    directory.write_jsonl("ja.jsonl", [json!({"source": "ふたを開けます。", "mt": ""})]);
    directory.write_file("yen.toml", "currency = 'JPY'\nrate = 20\ncharacter_rate = 8.5");
    let quote = directory.run_report("ja.jsonl --langs ja-en --rates yen.toml");
    assert_eq!(quote["languages"][0]["unit"], "character");
    assert_eq!(quote["total"]["all"]["characters"], 7);
    assert_eq!(quote["total"]["all"]["cost"], 60.0);
    directory.write_jsonl(
        "mixed.jsonl",
        [["ja", "ふた"], ["de", "Deckel"]].map(
            |[source_lang, source]| json!({"source": source, "mt": "", "source_lang": source_lang}),
        ),
    );
    assert_eq!(directory.run_report("mixed.jsonl")["total"]["all"]["characters"], 2);
    directory.write_file("yen.toml", "currency = 'JPY'\nrate = 20");
    directory.assert_fails(
        "report ja.jsonl --langs ja-en --rates yen.toml",
        "`character_rate` for ja-en",
    );
}

#[test]
fn quote_after_post_edits_predicts_the_invoice() {
    let directory = TestDirectory::new();
    directory.write_jsonl("past.jsonl", generate_rows(0..300));
    directory.write_jsonl("next.jsonl", generate_rows(300..600));
    directory.run_command("learn past.jsonl");
    let quote = directory.run_report("next.jsonl --rate 1");
    let invoice = directory.run_report("next.jsonl --rate 1 --invoice");
    let cost = get_number(&invoice["total"]["all"], "cost");
    assert_eq!(invoice["total"]["all"]["quoted_cost"], quote["total"]["all"]["cost"]);
    assert!(
        (get_number(&quote["range"], "low")..get_number(&quote["range"], "high")).contains(&cost)
    );
    for row in get_items(&invoice["total"], "bands") {
        assert!(
            (get_number(row, "words") - get_number(row, "quoted_words")).abs() < 0.12 * 2400.0,
            "{row}"
        );
    }
}

#[test]
fn invoice_pays_measured_editing_and_no_unfinished_segment() {
    let directory = create_job();
    let arguments = "done.sdlxliff --mt-from a.sdlxliff --rates rates.toml";
    let invoice = directory.run_report(arguments);
    assert_eq!(
        list_word_counts(&invoice["total"], "locked"),
        json!([
            ["context match", 2],
            ["repetitions", 5],
            ["100% match", 3],
            ["85–94% match", 4],
            ["0–10%", 6],
            ["25–45%", 5],
            ["untranslated", 7],
            ["not delivered", 2]
        ])
    );
    // 0.03 + 0.18 + 0.11 + 0.34 + 0.34 + 0.49 + 0.98
    assert_eq!(invoice["total"]["all"]["cost"], 2.47);
    assert_eq!(invoice["engines"][0]["name"], "engine-a");
    assert_eq!(invoice["engines"][0]["open"]["hter"], 0.1429);
    let segment = &invoice["segments"][4];
    assert_eq!(segment["diff"], "Halten Sie [-die Basis-]{+den Sockel+} trocken.");
    assert_eq!(segment["character_edits"], 8);
    let assumed = directory.run_report(&format!("{arguments} --assume-confirmed"));
    assert_eq!(assumed["total"]["open"]["words"], 13);
}

#[test]
fn invoice_of_another_job_is_an_error() {
    let directory = create_job();
    directory.write_jsonl(
        "other.jsonl",
        generate_rows(0..3).map(|row| remove_fields(row, &["post_edit"])),
    );
    directory.assert_fails(
        "report done.sdlxliff --mt-from other.jsonl",
        "most delivered segments is unknown",
    );
}

#[test]
fn learning_the_delivery_does_not_change_its_quote() {
    let directory = create_job();
    let quoted_cost = directory.run_report("a.sdlxliff --rate 100")["total"]["all"]["cost"].clone();
    directory.run_command("score a.sdlxliff -o scored.sdlxliff");
    directory.run_command("learn done.sdlxliff --mt-from scored.sdlxliff");
    let invoice = directory.run_report("done.sdlxliff --mt-from scored.sdlxliff --rate 100");
    assert_eq!(invoice["total"]["all"]["quoted_cost"], quoted_cost);
}

#[test]
fn invoice_is_written_in_every_format_and_replaces_itself() {
    let directory = create_job();
    let command = "report done.sdlxliff --mt-from a.sdlxliff --rates rates.toml";
    for name in ["invoice.html", "invoice.csv", "invoice.jsonl", "invoice.xlsx"] {
        directory.run_command(&format!("{command} --no-text -o {name}"));
        assert!(!String::from_utf8_lossy(&directory.read_bytes(name)).contains("Sockel"));
        directory.run_command(&format!("{command} -o {name}"));
        directory.run_command(&format!("{command} -o {name}"));
    }
    assert_contains(&directory.run_command(command), "2.47\u{a0}EUR (quoted: ");
    assert_contains(
        &directory.read_file("invoice.html"),
        "<del>die Basis</del><ins>den Sockel</ins>",
    );
    let mut workbook: Xlsx<_> = open_workbook(directory.get_path("invoice.xlsx")).unwrap();
    assert_eq!(workbook.sheet_names(), ["Invoice", "Segments", "Data"]);
    let mut has_cell = |sheet, expected: Data| {
        workbook.worksheet_range(sheet).unwrap().used_cells().any(|(_, _, cell)| *cell == expected)
    };
    assert!(has_cell("Invoice", Data::Float(2.47)));
    assert!(has_cell("Segments", Data::String("=Entkalken Sie monatlich.".into())));
}

#[test]
fn quoted_cost_does_not_depend_on_its_learned_post_edit() {
    let list_costs = |post_edit: &str| {
        let directory = create_job();
        let row = json!({"source": "Open the lid.", "mt": "Öffnen Sie die Kappe.", "langs": "en-de", "post_edit": post_edit});
        directory.write_jsonl("one.jsonl", [row]);
        directory.run_command("learn one.jsonl");
        let invoice = directory.run_report("one.jsonl --invoice --rate 100");
        ["quoted_cost", "cost"].map(|field| invoice["total"]["all"][field].clone())
    };
    let [unedited_quote, unedited_cost] = list_costs("Öffnen Sie die Kappe.");
    let [rewritten_quote, rewritten_cost] = list_costs("Deckel aufklappen");
    assert_eq!(unedited_quote, rewritten_quote);
    assert_ne!(unedited_cost, rewritten_cost);
}

#[test]
fn repetition_of_undelivered_segment_is_paid_as_new_work() {
    let directory = create_job();
    let create_row = |id, post_edit: &str| json!({"id": id, "source": "Open the lid.", "mt": "Öffnen Sie die Kappe.", "langs": "en-de", "post_edit": post_edit});
    directory.write_jsonl("two.jsonl", [create_row(1, ""), create_row(2, "Deckel aufklappen")]);
    let invoice = directory.run_report("two.jsonl --invoice --rate 1");
    assert_eq!(invoice["total"]["all"]["cost"], 3.0);
}
