//! Parsing of table dialects and encodings, error messages, and write-read round trips.

use std::{fs, path::Path};

use editcast_formats::{
    FieldError, FieldValue, InputSchema, InputSource, OutputFormat, OutputStream, Row, RowReader,
    RowWriter,
};
use editcast_record::Feedback;
use proptest::{collection::vec, prelude::*, test_runner::RngSeed};

fn read_feedback(input: &InputSource, schema: &InputSchema) -> Result<Vec<Feedback>, String> {
    let mut reader =
        RowReader::open(input, schema, &Default::default()).map_err(|error| error.to_string())?;
    let mut rows = Vec::new();
    while let Some(batch) = reader.read_batch().map_err(|error| error.to_string())? {
        for index in 0..batch.row_count() {
            let feedback = batch.parse_row(index).and_then(|row| row.to_feedback(schema));
            rows.push(
                feedback.map_err(|cause| batch.create_field_error_at(index, cause).to_string())?,
            );
        }
    }
    Ok(rows)
}

fn read_with_schema(
    bytes: impl AsRef<[u8]>,
    schema: &InputSchema,
) -> Result<Vec<Feedback>, String> {
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, bytes).unwrap();
    read_feedback(&InputSource::File(file.path().into()), schema)
}

fn read_bytes(bytes: impl AsRef<[u8]>) -> Result<Vec<Feedback>, String> {
    read_with_schema(bytes, &InputSchema::default())
}

fn list_text_pairs(rows: &[Feedback]) -> Vec<[&str; 2]> {
    rows.iter().map(|row| [&row.segment.source, row.segment.mt.as_deref().unwrap()]).collect()
}

fn write_rows(path: &Path, format: OutputFormat, rows: impl IntoIterator<Item = Row>) {
    let mut writer = RowWriter::new(OutputStream::create(path).unwrap(), format);
    for row in rows {
        writer.write(format.encode_row(&row)).unwrap();
    }
    writer.finish().unwrap();
}

#[test]
fn table_dialects_and_encodings_parse_to_same_feedback() {
    let expected =
        read_bytes(r#"{"source":"Yes, sir","mt":"Jä","post_edit":"Ja","seconds":1.5}"#).unwrap();
    for file_text in [
        "source,mt,post_edit,seconds\n\"Yes, sir\",Jä,Ja,1.5\n",
        "\u{feff}Source;MT;Post-Edit;Seconds\r\nYes, sir;Jä;Ja;1,5\r\n;;;\r\n",
        "source, mt, post_edit, seconds\n\"Yes, sir\", Jä, Ja, 1.5\n",
        "sep=;\nMarch, week 2\n\nsrc;target;pe;seconds\n\nYes, sir;Jä;Ja;1,5",
        "original\ttranslation\tPost edit \tseconds\t\rYes, sir\tJä\tJa\t1.5\t\r",
        "\"source\"\t\"mt\"\t\"pe\"\t\"seconds\"\n\"Yes, sir\"\t\"Jä\"\t\"Ja\"\t1.5\n",
        "\n{\"SRC\":\"Yes, sir\",\"mt\":\"J\\u00e4\",\"pe\":\"Ja\",\"seconds\":\"1.5\",\"job\":null}\r\n",
    ] {
        assert_eq!(read_bytes(file_text).as_ref(), Ok(&expected), "{file_text}");
        let utf16 = "\u{feff}"
            .encode_utf16()
            .chain(file_text.trim_start_matches('\u{feff}').encode_utf16());
        assert_eq!(
            read_bytes(Vec::from_iter(utf16.flat_map(u16::to_le_bytes))).as_ref(),
            Ok(&expected)
        );
    }
}

#[test]
fn unbalanced_quotes_in_tsv_drop_no_row() {
    let rows =
        read_bytes("source\tmt\n\"Stop.\t\"Halt.\nA 5\" disk\tgut\"\n\"Go\"\t\"Los\"\n").unwrap();
    assert_eq!(
        list_text_pairs(&rows),
        [["\"Stop.", "\"Halt."], ["A 5\" disk", "gut\""], ["\"Go\"", "\"Los\""]]
    );
}

#[test]
fn quotes_in_different_tsv_cells_are_literal() {
    let rows = read_bytes("source\tmt\n\"Stop.\tHalt.\"\n").unwrap();
    assert_eq!(list_text_pairs(&rows), [["\"Stop.", "Halt.\""]]);
}

#[test]
fn excel_quoted_tsv_is_unquoted() {
    let rows = read_bytes("source\tmt\n\"a, b\"\t\"c, d\"\n\"e \"\"f\"\"\"\tg\n").unwrap();
    assert_eq!(list_text_pairs(&rows), [["a, b", "c, d"], ["e \"f\"", "g"]]);
    let rows = read_bytes("source\tmt\na\t\"two\nlines\"\nb\tc\n").unwrap();
    assert_eq!(list_text_pairs(&rows), [["a", "two\nlines"], ["b", "c"]]);
}

#[test]
fn errors_include_line_number_and_cause() {
    for (bytes, expected_message) in [
        (&b"source,mt\na,b\nc,\"d\ne,f\n"[..], "line 3: a cell's opening quote is never closed"),
        (b"source,mt\n\na,b,c\n", "line 3: 3 cells where the header has 2"),
        (b"source,mt\na,\xe4\n", "line 2: not UTF-8"),
        (b"source,mt,hter\na,b,25\n", "line 2: `hter`: 25 is not between 0 and 1"),
        (b"source,translation,target\na,b,c\n", "could both be `mt`"),
        (b"English,German\na,b\n", "no value for `mt` (the row has: English, German)"),
        (b"{\"source\":\"a\",\"mt\":\"b\"}\n{\"source\":\"a\"", "line 2: not one JSON object"),
        (b"{\"source\":\"a\",\"mt\":\"b\",\"target_lang\":\"German\"}", "not a language tag"),
    ] {
        let error = read_bytes(bytes).unwrap_err();
        assert!(error.contains(expected_message), "{error}");
    }
}

#[test]
fn ambiguous_header_returns_typed_error() {
    let input =
        InputSource::Bytes("job.csv".into(), b"source,translation,target\n".as_slice().into());
    let error =
        RowReader::open(&input, &InputSchema::default(), &Default::default()).err().unwrap();
    let Some(FieldError::AmbiguousColumn { field, .. }) = error.as_field_error() else {
        panic!("unexpected error: {error}");
    };
    assert_eq!(field, "mt");
}

#[test]
fn rejects_rows_over_size_limits() {
    let fields = String::from_iter((0..5001).map(|number| format!("\"f{number}\":0,")));
    assert!(
        read_bytes(format!("{{{fields}\"mt\":\"\"}}"))
            .unwrap_err()
            .contains("more than 5000 fields")
    );
    assert!(
        read_bytes(format!("source,mt\na,{}", "b".repeat(5 << 20)))
            .unwrap_err()
            .contains("line 2: longer than")
    );
}

#[test]
fn schema_maps_columns_and_fills_defaults() {
    let schema = InputSchema {
        columns: vec![("mt".into(), "German".into())],
        labels: vec!["effort".into()],
        defaults: vec![("job".into(), "spring".into())],
        tokenized: false,
        ..InputSchema::default()
    };
    let rows =
        read_with_schema("src,mt,german,Effort,job,lp\na,x,b,3,,en-de\nc,y,d,,spring,\n", &schema)
            .unwrap();
    assert_eq!(list_text_pairs(&rows), [["a", "b"], ["c", "d"]]);
    assert_eq!(rows[0].labels["effort"], 3.0);
    assert!(rows[1].labels.is_empty());
    assert_eq!(rows[0].segment.context.target_lang, "de".parse().ok());
    let jobs = rows.iter().map(|row| row.segment.context.job.as_deref().unwrap());
    assert_eq!(Vec::from_iter(jobs), ["spring", "spring"]);
    let error = read_with_schema("src,german,job\na,b,autumn\n", &schema).unwrap_err();
    assert!(error.contains("line 2: `job` is \"autumn\" in the input"), "{error}");
}

#[test]
fn line_aligned_files_end_lines_at_line_feeds_only() {
    let directory = tempfile::tempdir().unwrap();
    let read_pair = |source: &str, mt: &str| {
        let files = [("source", source), ("mt", mt)].map(|(field, text)| {
            fs::write(directory.path().join(field), text).unwrap();
            (field.to_owned(), directory.path().join(field))
        });
        read_feedback(&InputSource::Aligned(files.into()), &InputSchema::default())
    };
    let rows = read_pair("a\rb\r\n\n", "c\u{2028}d\ne").unwrap();
    assert_eq!(list_text_pairs(&rows), [["a\rb", "c\u{2028}d"], ["", "e"]]);
    let error = read_pair("a\nb\nc\n", "d\n").unwrap_err();
    assert!(error.contains("source has 3 lines"), "{error}");
    assert!(error.contains("mt has 1 lines"), "{error}");
}

#[test]
fn csv_writer_escapes_formulas_and_adds_new_columns() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let rows = [r#"{"mt":"=1+1","da":-0.5}"#, r#"{"note":"a,b","mt":"@x"}"#];
    write_rows(file.path(), OutputFormat::Csv, rows.map(|row| serde_json::from_str(row).unwrap()));
    assert_eq!(fs::read_to_string(&file).unwrap(), "mt,da,note\n'=1+1,-0.5,\n'@x,,\"a,b\"\n");
}

#[test]
fn unfinished_output_preserves_existing_file() {
    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().join("out.jsonl");
    fs::write(&path, "old").unwrap();
    let mut row = Row::default();
    row.set("mt", FieldValue::Text("new".into()));
    RowWriter::new(OutputStream::create(&path).unwrap(), OutputFormat::Jsonl)
        .write(OutputFormat::Jsonl.encode_row(&row))
        .unwrap();
    assert_eq!(fs::read_to_string(&path).unwrap(), "old");
    assert_eq!(fs::read_dir(directory.path()).unwrap().count(), 1);
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..<_>::default() })]

    #[test]
    fn feedback_round_trips_through_each_text_format(rows in vec(("[aé,;\"'=\t\r\n -]{0,6}", "[b\"\n]{0,4}", -9.0..9.0), 1..5)) {
        let feedback = Vec::from_iter(rows.into_iter().map(|(source, mt, number)| {
            let mut feedback = Feedback { labels: [("effort".into(), number)].into(), ..<_>::default() };
            feedback.segment.source = source;
            feedback.segment.mt = Some(mt + "x");
            feedback.segment.features = vec![("size".into(), number)];
            feedback
        }));
        let directory = tempfile::tempdir().unwrap();
        for (name, format) in [("a.jsonl.gz", OutputFormat::Jsonl), ("a.tsv", OutputFormat::Tsv), ("a.csv", OutputFormat::Csv)] {
            let path = directory.path().join(name);
            write_rows(&path, format, feedback.iter().map(Row::from_feedback));
            prop_assert_eq!(read_feedback(&InputSource::File(path), &InputSchema::default()), Ok(feedback.clone()), "{}", name);
        }
    }

    #[test]
    fn arbitrary_text_parses_or_fails_with_line_number(body in "[ab,\t\"{}:\n\r é]{0,40}", header in "(source[,\t]mt\n)?") {
        if let Err(error) = read_bytes(header + &body) {
            prop_assert!(error.contains("line "), "{}", error);
        }
    }
}
