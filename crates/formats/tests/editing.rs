//! An edit of a text table changes one cell, and keeps every other byte.

use editcast_formats::{
    EditableSegment, InputSchema, InputSource, TargetChange, read_editable_segments,
    write_edited_file,
};
use proptest::{collection::vec, option, prelude::*, sample::select, test_runner::RngSeed};

fn read_segments(name: &str, bytes: &[u8]) -> Vec<EditableSegment> {
    let input = InputSource::Bytes(name.into(), bytes.into());
    read_editable_segments(&input, &InputSchema::default(), 100).unwrap()
}

fn edit_file(name: &str, bytes: &[u8], targets: &[Option<&str>]) -> Vec<u8> {
    let changes =
        targets.iter().map(|target| target.map(|text| TargetChange::Confirm(text.into())));
    let input = InputSource::Bytes(name.into(), bytes.into());
    write_edited_file(&input, &InputSchema::default(), changes.collect()).unwrap()
}

#[test]
fn table_keeps_title_separator_encoding_and_line_endings() {
    let create_table = |target: &str| {
        let text = format!(
            "\u{feff}Title\r\nSource;Target;Note\r\n\r\n\"a\r\nb\";\"x\";1,5\r\nc;{target};\"2\"\r\n"
        );
        Vec::from_iter(text.encode_utf16().flat_map(u16::to_le_bytes))
    };
    let output = edit_file("a.csv", &create_table(""), &[None, Some("ä; ö")]);
    assert_eq!(output, create_table("\"ä; ö\""));
}

#[test]
fn post_edit_column_gets_the_edit_and_confirms_its_row() {
    let output = edit_file("a.tsv", b"src\tmt\tpe\na\tb\t\nc\td\t\n", &[Some("=x"), None]);
    assert_eq!(output, b"src\tmt\tpe\na\tb\t'=x\nc\td\t\n");
    let segments = read_segments("a.tsv", &output);
    assert!(segments[0].entry.is_confirmed());
    assert_eq!(segments[0].entry.original_mt.as_deref(), Some("b"));
    assert!(!segments[1].entry.is_confirmed());
}

#[test]
fn json_line_gets_post_edit_under_its_own_name() {
    let lines =
        "{\"src\": \"a\", \"mt\": null}\r\n\r\n{\"src\": \"b\", \"mt\": \"c\", \"pe\": \"\"}\r\n";
    assert_eq!(read_segments("a.jsonl", lines.as_bytes()).len(), 2);
    let output = edit_file("a.jsonl", lines.as_bytes(), &[None, Some("x")]);
    let expected =
        "{\"src\": \"a\", \"mt\": null}\r\n\r\n{\"src\":\"b\",\"mt\":\"c\",\"pe\":\"x\"}\r\n";
    assert_eq!(String::from_utf8(output).unwrap(), expected);
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..<_>::default() })]

    #[test]
    fn edited_csv_equals_output_of_csv_crate(
        rows in vec(("[aé,;\" \n]{0,5}a", "[aé,;\" \n]{0,5}", option::of("[bü,;\" \n]{0,5}b")), 1..5),
        separator in select(b",;".as_slice()),
    ) {
        let write_table = |is_edited: bool| {
            let mut writer = csv::WriterBuilder::new().delimiter(separator).from_writer(Vec::new());
            writer.write_record(["source", "mt", "note"]).unwrap();
            for (source, mt, edit) in &rows {
                let target = edit.as_ref().filter(|_| is_edited).unwrap_or(mt);
                writer.write_record([source, target, source]).unwrap();
            }
            writer.into_inner().unwrap()
        };
        let targets = Vec::from_iter(rows.iter().map(|(_, _, edit)| edit.as_deref()));
        prop_assert_eq!(edit_file("a.csv", &write_table(false), &targets), write_table(true));
    }
}
