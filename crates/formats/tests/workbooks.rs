//! Changes to a workbook, in the forms of SpreadsheetML that different programs write.

use std::io::{Cursor, Write, read_to_string};

use editcast_formats::{
    FieldValue, InputSchema, InputSource, Row, RowReader, WorkbookChange, rewrite_workbook,
};
use proptest::{prelude::*, test_runner::RngSeed};
use zip::{ZipArchive, ZipWriter, write::SimpleFileOptions};

const SHEET_PART: &str = "xl/sheet.xml";

/// A workbook with prefixed elements and no `r` attributes, whose one segment has `target_cell`.
fn create_workbook(target_cell: &str) -> Vec<u8> {
    let format_cell = |text| format!("<x:c t='inlineStr'><x:is><x:t>{text}</x:t></x:is></x:c>");
    let namespace = "xmlns:x='http://schemas.openxmlformats.org/spreadsheetml/2006/main'";
    let relationship_namespace =
        "http://schemas.openxmlformats.org/officeDocument/2006/relationships";
    let sheet = format!(
        "\u{feff}<?xml version='1.0'?><x:worksheet {namespace}><x:dimension ref='A1:B2'/><x:sheetData>\
         <x:row>{}{}</x:row><x:row>{}{target_cell}</x:row></x:sheetData><x:autoFilter ref='A1:B2'/></x:worksheet>",
        format_cell("source"),
        format_cell("mt"),
        format_cell("A")
    );
    let workbook = format!(
        "<x:workbook {namespace} xmlns:r='{relationship_namespace}'><x:sheets><x:sheet name='A &amp; B' sheetId='1' r:id='s'/></x:sheets></x:workbook>"
    );
    let relationships = format!(
        "<Relationships><Relationship Id='s' Type='{relationship_namespace}/worksheet' Target='/{SHEET_PART}'/>\
         <Relationship Id='c' Type='{relationship_namespace}/calcChain' Target='calcChain.xml'/></Relationships>"
    );
    let root_relationships = format!(
        "<Relationships><Relationship Id='w' Type='{relationship_namespace}/officeDocument' Target='xl/workbook.xml'/></Relationships>"
    );
    let mut writer = ZipWriter::new(Cursor::new(Vec::new()));
    for (name, text) in [
        ("[Content_Types].xml", "<Types><Override PartName='/xl/calcChain.xml'/></Types>"),
        ("_rels/.rels", &root_relationships),
        ("xl/workbook.xml", &workbook),
        ("xl/_rels/workbook.xml.rels", &relationships),
        ("xl/calcChain.xml", "<calcChain/>"),
        ("custom.bin", "unknown part"),
        (SHEET_PART, &sheet),
    ] {
        writer.start_file(name, SimpleFileOptions::DEFAULT).unwrap();
        writer.write_all(text.as_bytes()).unwrap();
    }
    writer.finish().unwrap().into_inner()
}

fn apply_change(bytes: &[u8], change: WorkbookChange) -> Result<Vec<u8>, String> {
    let input = InputSource::Bytes("job.xlsx".into(), bytes.into());
    rewrite_workbook(&input, &InputSchema::default(), change).map_err(|error| error.to_string())
}

fn edit_target(target_cell: &str, text: &str) -> Result<Vec<u8>, String> {
    apply_change(&create_workbook(target_cell), WorkbookChange::Edit(&[Some(text.into())]))
}

fn read_part(bytes: &[u8], name: &str) -> Option<String> {
    let mut archive = ZipArchive::new(Cursor::new(bytes)).unwrap();
    Some(read_to_string(archive.by_name(name).ok()?).unwrap())
}

fn read_first_row(bytes: &[u8]) -> Row {
    let schema = InputSchema::default();
    let input = InputSource::Bytes("job.xlsx".into(), bytes.into());
    let mut reader = RowReader::open(&input, &schema, &Default::default()).unwrap();
    reader.read_batch().unwrap().unwrap().parse_row(0).unwrap()
}

#[test]
fn edit_keeps_cell_format_and_unknown_parts() {
    let edited_bytes = edit_target("<x:c s='7'><x:v>1</x:v></x:c>", "B").unwrap();
    assert!(
        read_part(&edited_bytes, SHEET_PART)
            .unwrap()
            .contains(r#"<x:c r="B2" s="7" t="inlineStr">"#)
    );
    assert_eq!(read_part(&edited_bytes, "custom.bin").unwrap(), "unknown part");
    assert!(read_part(&edited_bytes, "xl/calcChain.xml").is_some());
}

#[test]
fn edit_of_formula_cell_invalidates_cached_calculations() {
    let edited_bytes = edit_target("<x:c t='str'><x:f>A2</x:f><x:v>A</x:v></x:c>", "B").unwrap();
    assert_eq!(read_part(&edited_bytes, "xl/calcChain.xml"), None);
    assert_eq!(read_part(&edited_bytes, "[Content_Types].xml").unwrap(), "<Types></Types>");
    let workbook = read_part(&edited_bytes, "xl/workbook.xml").unwrap();
    assert!(workbook.contains(r#"</x:sheets><x:calcPr fullCalcOnLoad="1"/>"#), "{workbook}");
}

#[test]
fn rejects_edit_that_would_corrupt_workbook() {
    let shared_formula =
        "<x:c t='str'><x:f t='shared' ref='B2:B9' si='0'>A2</x:f><x:v>A</x:v></x:c>";
    assert!(edit_target(shared_formula, "B").unwrap_err().contains("cell B2 holds a formula"));
    assert!(edit_target("", &"b".repeat(32_768)).unwrap_err().contains("longer than a cell"));
}

#[test]
fn dimension_and_filter_follow_the_added_columns() {
    let mut estimate = Row::default();
    estimate.set("predicted_hter", FieldValue::from_serializable(&0.25));
    estimate.set("low", FieldValue::from_serializable(&0.1));
    let change = WorkbookChange::Annotate { estimates: &[estimate], bands: &Default::default() };
    let annotated_bytes =
        apply_change(&create_workbook("<x:c><x:v>1</x:v></x:c>"), change).unwrap();
    assert_eq!(read_first_row(&annotated_bytes).get("predicted_hter").unwrap().as_str(), "0.25");
    assert_eq!(read_part(&annotated_bytes, SHEET_PART).unwrap().matches("A1:D2").count(), 2);
    let stripped_bytes = apply_change(&annotated_bytes, WorkbookChange::Strip).unwrap();
    assert_eq!(read_part(&stripped_bytes, SHEET_PART).unwrap().matches("A1:B2").count(), 2);
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 200, ..<_>::default() })]

    #[test]
    fn edited_text_round_trips(text in "[ =]?a([ä😀<&\"\r\n\t\u{1}\u{ffff} _x]|_x000D_|\\]\\]>){0,8}") {
        let row = read_first_row(&edit_target("", &text).unwrap());
        prop_assert_eq!(row.get("mt").unwrap().as_str(), text);
    }
}
