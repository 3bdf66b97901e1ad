//! Fuzz target: no input may panic a reader, and annotating and stripping a readable CAT file or
//! package must preserve its segments.

#![no_main]

use std::io::{Cursor, Write};

use editcast_cat::{
    Annotation, AnnotationOptions, CatDocument, CatReadOptions, Error, read_termbase,
};
use editcast_formats::{InputSchema, InputSource, ReadError, RowReader, rewrite_cat_file};
use editcast_record::{Estimate, Finding, Flag, IntervalPrediction};
use zip::{CompressionMethod, ZipWriter, result::ZipResult, write::SimpleFileOptions};

const PACKAGE_NAME: &str = "job.sdlppx";

/// Returns the number of rows.
fn read_rows(name: &str, bytes: &[u8]) -> Result<usize, ReadError> {
    let schema = InputSchema::default();
    let input = InputSource::Bytes(name.into(), bytes.into());
    let mut reader = RowReader::open(&input, &schema, &Default::default())?;
    let mut row_count = 0;
    while let Some(batch) = reader.read_batch()? {
        row_count += batch.row_count();
        for row in (0..batch.row_count()).filter_map(|index| batch.parse_row(index).ok()) {
            _ = row.to_segment(&schema);
            _ = row.to_feedback(&schema);
            _ = row.to_json();
        }
    }
    Ok(row_count)
}

fn read_text_pairs(bytes: &[u8]) -> Result<Vec<(String, String)>, Error> {
    let options = CatReadOptions::default();
    let mut document = CatDocument::open(bytes, &options)?;
    let entries = std::iter::from_fn(|| document.next_entry().transpose());
    entries.map(|entry| entry.map(|entry| (entry.source, entry.target))).collect()
}

/// It does not lock, since a locked segment of plain XLIFF is untranslatable and the reader skips
/// it.
fn create_approval_annotation() -> Annotation {
    let create_finding = |span| Finding::error(Flag::Numbers, "a < b").with_mt_span(span);
    AnnotationOptions { should_write_match_values: true, should_confirm: true, should_lock: false }
        .create_annotation(&Estimate {
            predictions: vec![("hter", IntervalPrediction { value: 0.25, low: 0.1, high: 0.5 })],
            receipt: "ec1_00000001_0.25_a_0.1".parse().ok(),
            findings: Vec::from([1..4, 3..9, 12..40].map(create_finding)),
            ..Estimate::default()
        })
}

fn check_annotation_round_trip(bytes: &[u8]) -> Result<(), Error> {
    let expected = read_text_pairs(bytes)?;
    let options = CatReadOptions::default();
    let annotation = create_approval_annotation();
    let mut annotated_bytes = Vec::new();
    let mut stripped_bytes = Vec::new();
    CatDocument::open(bytes, &options)?.annotate(|_| annotation.clone(), &mut annotated_bytes)?;
    assert_eq!(
        read_text_pairs(&annotated_bytes).expect("the annotated file is readable"),
        expected
    );
    CatDocument::open(&annotated_bytes[..], &options)?
        .strip(&mut stripped_bytes)
        .expect("the annotated file can be stripped");
    assert_eq!(read_text_pairs(&stripped_bytes).expect("the stripped file is readable"), expected);
    Ok(())
}

/// Packs `bytes` as the manifest up to its last NUL, and the remainder as a bilingual file. A
/// mutated archive would rarely pass its checksums.
fn create_package(bytes: &[u8]) -> ZipResult<Vec<u8>> {
    let mut writer = ZipWriter::new(Cursor::new(Vec::new()));
    let contents = bytes.rsplitn(2, |&byte| byte == 0);
    for (name, content) in ["de/job.sdlxliff", "job.sdlproj"].into_iter().zip(contents) {
        writer.start_file(
            name,
            SimpleFileOptions::DEFAULT.compression_method(CompressionMethod::Stored),
        )?;
        writer.write_all(content)?;
    }
    Ok(writer.finish()?.into_inner())
}

fn check_package_round_trip(package: Vec<u8>) -> Result<(), ReadError> {
    let row_count = read_rows(PACKAGE_NAME, &package)?;
    let annotations = vec![create_approval_annotation(); row_count];
    let input = InputSource::Bytes(PACKAGE_NAME.into(), package.into());
    let mut annotated_package = Vec::new();
    rewrite_cat_file(&input, &InputSchema::default(), Some(annotations), &mut annotated_package)?;
    let result = read_rows(PACKAGE_NAME, &annotated_package);
    assert_eq!(result.expect("the annotated package is readable"), row_count);
    Ok(())
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    _ = read_rows("job", bytes);
    _ = check_package_round_trip(create_package(bytes).expect("writing to memory succeeds"));
    _ = read_termbase(bytes);
    _ = check_annotation_round_trip(bytes);
});
