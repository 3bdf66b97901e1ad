//! Tests each format and CAT tool dialect on small synthetic files, written by a language model.

mod changes;
mod comments;
mod editing;
mod matches;
mod messages;
mod states;

use std::iter;

use editcast_cat::{
    Annotation, AnnotationOptions, CatDocument, CatEntry, CatReadOptions, ConfirmationState,
};
use editcast_record::{Estimate, IntervalPrediction, TranslationOrigin, parse_language_pair};
use proptest::{collection::vec, prelude::*, sample::select, test_runner::RngSeed};

fn try_read_entries(bytes: &[u8], options: &CatReadOptions) -> Result<Vec<CatEntry>, String> {
    let mut document = CatDocument::open(bytes, options).map_err(|error| error.to_string())?;
    iter::from_fn(|| document.next_entry().transpose())
        .collect::<Result<_, _>>()
        .map_err(|error| error.to_string())
}

fn read_entries(text: &str) -> Vec<CatEntry> {
    try_read_entries(text.as_bytes(), &CatReadOptions::default()).unwrap()
}

fn create_annotation(options: AnnotationOptions) -> Annotation {
    let predictions = vec![("hter", IntervalPrediction { value: 0.25, low: 0.1, high: 0.5 })];
    let receipt =
        format!("ec1_00000001_0.25_{}_0.1", if options.should_confirm { "a" } else { "p" })
            .parse()
            .ok();
    options.create_annotation(&Estimate { predictions, receipt, ..Estimate::default() })
}

fn rewrite_document(
    bytes: &[u8],
    annotation: Option<&Annotation>,
) -> Result<Vec<u8>, editcast_cat::Error> {
    let options = CatReadOptions::default();
    let mut output = Vec::new();
    let document = CatDocument::open(bytes, &options)?;
    match annotation {
        Some(annotation) => document.annotate(|_| annotation.clone(), &mut output)?,
        None => document.strip(&mut output)?,
    }
    Ok(output)
}

fn annotate_document(text: &str, annotation: &Annotation) -> String {
    String::from_utf8(rewrite_document(text.as_bytes(), Some(annotation)).unwrap()).unwrap()
}

fn create_xliff1_document(namespace: &str, units: &str) -> String {
    format!(
        "<xliff version='1.2' {namespace}><file original='C:\\a\\b.docx' source-language='en-us' target-language='de'><body>{units}</body></file></xliff>"
    )
}

fn create_trados_document(target: &str, definition: &str) -> String {
    let source =
        "<source>A</source><seg-source><mrk mtype='seg' mid='7_x0020_a'>A</mrk></seg-source>";
    let unit = format!(
        "<trans-unit id='u'>{source}<target><mrk mtype='seg' mid='7_x0020_a'>{target}</mrk></target><sdl:seg-defs>{definition}</sdl:seg-defs></trans-unit>"
    );
    create_xliff1_document("xmlns:sdl='http://sdl.com/FileTypes/SdlXliff/1.0'", &unit)
}

fn create_memoq_document(attributes: &str, extra_elements: &str) -> String {
    let target = "<target>B<mrk mtype='x-mq-tc' mq:tctype='del'>x</mrk><mrk mtype='x-mq-tc' mq:tctype='ins'>y</mrk></target>";
    create_xliff1_document(
        "xmlns:mq='MQXliff'",
        &format!(
            "<trans-unit id='1' {attributes}><source>A</source>{target}{extra_elements}</trans-unit>"
        ),
    )
}

fn create_phrase_document(attributes: &str) -> String {
    let alternatives = "<alt-trans origin='machine-trans'><target>M</target></alt-trans><alt-trans origin='memsource-tm'><target>T</target></alt-trans>";
    create_xliff1_document(
        "xmlns:m='http://www.memsource.com/mxlf/2.0' m:level='2'",
        &format!(
            "<trans-unit id='1' {attributes}><source>A</source><target>B</target>{alternatives}</trans-unit>"
        ),
    )
}

const XLIFF2_DOCUMENT: &str = "<xliff version='2.1' srcLang='en' trgLang='de'><file id='f'><unit id='u'><mtc:matches>\
    <mtc:match ref='#m' type='tm'><source>A &amp; B</source><target>T</target></mtc:match>\
    <mtc:match ref='#m' type='mt' origin='e1'><source>A &amp; B</source><target>M</target></mtc:match></mtc:matches>\
    <segment id='s' state='initial' subState='x:new'><source><mrk id='m'>A &amp; B</mrk></source><target><![CDATA[C & ]]><pc id='1'>D</pc></target></segment>\
    <segment><source>E</source><target>F<ph id='2'/></target></segment></unit></file></xliff>";
const TMX_DOCUMENT: &str = "<!DOCTYPE tmx SYSTEM 'tmx14.dtd'>\r\n<tmx><header srclang='EN'/><body><tu changedate='20260301T120000Z'>\
    <tuv lang='de'><seg><bpt i='5' x='1'>&lt;b></bpt>Bä<ept i='5'>&lt;/b></ept></seg></tuv><tuv xml:lang='en-GB'><seg>A</seg></tuv><tuv xml:lang='fr'><seg>C</seg></tuv></tu></body></tmx>";
const PO_DOCUMENT: &str = "msgid \"\"\r\nmsgstr \"Language: sr@latin\\n\"\r\n\r\n#~ msgid \"old\"\r\n#~ msgstr \"alt\"\r\n\r\n#, fuzzy, c-format\r\nmsgctxt \"menu\"\r\nmsgid \"A \\\"\"\r\n\"b\\\"\"\r\nmsgstr \"C\\n\"\r\n\
    msgid \"one\"\r\nmsgid_plural \"many\"\r\nmsgstr[0] \"eins\"\r\nmsgstr[1] \"viele\"";

fn create_sample_documents() -> Vec<String> {
    let standard_unit = "<trans-unit id='1'><source>A</source><target state='new'>B</target><note>Mind the tone.</note></trans-unit>";
    let its_namespace = "xmlns:its='http://www.w3.org/2005/11/its'";
    let draft_definition = "<sdl:seg id='7 a' origin='mt' />";
    let xliff2_with_notes =
        XLIFF2_DOCUMENT.replace("</mtc:matches>", "</mtc:matches><notes><note>Hi</note></notes>");
    let xliff1_documents = [
        create_xliff1_document("", standard_unit),
        create_xliff1_document(its_namespace, standard_unit),
        create_trados_document("B", draft_definition),
        create_memoq_document("mq:status='Edited'", ""),
        create_phrase_document("m:confirmed='0'"),
    ];
    xliff1_documents
        .into_iter()
        .chain([XLIFF2_DOCUMENT.into(), xliff2_with_notes, TMX_DOCUMENT.into(), PO_DOCUMENT.into()])
        .collect()
}

#[test]
fn trados_origin_is_read_from_before_interactive_edit() {
    let read_entry = |definition: &str| {
        read_entries(&create_trados_document(
            "B<mrk mtype='x-sdl-deleted'>x</mrk><mrk mtype='x-sdl-added'>y</mrk>",
            definition,
        ))
        .remove(0)
    };
    let entry = read_entry(
        "<sdl:seg id='7 a' conf='Translated' origin='interactive' locked='true'><sdl:prev-origin origin='nmt' origin-system='e1'/></sdl:seg>",
    );
    assert_eq!(entry.id.as_deref(), Some("7 a"));
    assert_eq!(entry.target, "By");
    assert_eq!(entry.origin, Some(TranslationOrigin::Mt));
    assert!(entry.is_confirmed());
    assert!(entry.is_locked);
    assert_eq!(entry.context.engine.unwrap(), "e1");
    assert_eq!(entry.context.document.unwrap(), "b.docx");
    let replaced_entry = read_entry(
        "<sdl:seg id='7 a' origin='interactive'><sdl:prev-origin origin='tm'><sdl:prev-origin origin='mt'/></sdl:prev-origin></sdl:seg>",
    );
    assert_eq!(replaced_entry.origin, Some(TranslationOrigin::Tm));
    assert_eq!(replaced_entry.state, ConfirmationState::Draft);
    assert_eq!(
        read_entry("<sdl:seg id='7 a' conf='RejectedSignOff' origin='mt'/>").hold_reason,
        Some("rejected")
    );
    assert_eq!(
        read_entry("<sdl:seg id='7 a' origin='interactive'/>").origin,
        Some(TranslationOrigin::Human)
    );
}

#[test]
fn memoq_original_mt_is_read_from_match_or_history() {
    let read_entry = |extra_elements: &str| {
        read_entries(&create_memoq_document("mq:status='ManuallyConfirmed'", extra_elements))
            .remove(0)
    };
    let entry = read_entry(
        "<mq:insertedmatch matchtype='1' source='MT / e1'><source>A</source><target>M</target></mq:insertedmatch>",
    );
    assert_eq!(entry.target, "By");
    assert_eq!(entry.original_mt.unwrap(), "M");
    assert_eq!(entry.context.engine.unwrap(), "e1");
    let create_history = |status| {
        format!(
            "<mq:minorversions><mq:historical-unit mq:status='{status}'><source>A</source><target>M</target></mq:historical-unit></mq:minorversions>"
        )
    };
    assert_eq!(read_entry(&create_history("MachineTranslated")).original_mt.as_deref(), Some("M"));
    assert_eq!(read_entry(&create_history("PartiallyEdited")).original_mt, None);
    assert_eq!(
        read_entry("<mq:insertedmatch matchtype='0' source='TM'/>").origin,
        Some(TranslationOrigin::Tm)
    );
}

#[test]
fn phrase_origin_selects_alternative() {
    let read_original_mt = |origin: &str, mt_origins: &[&str]| {
        let options = CatReadOptions {
            mt_origins: mt_origins.iter().map(|&name| name.into()).collect(),
            ..Default::default()
        };
        try_read_entries(
            create_phrase_document(&format!("m:trans-origin='{origin}'")).as_bytes(),
            &options,
        )
        .unwrap()
        .remove(0)
        .original_mt
    };
    assert_eq!(read_original_mt("mt", &[]).as_deref(), Some("M"));
    assert_eq!(read_original_mt("tm", &[]), None);
    assert_eq!(read_original_mt("null", &[]), None);
    assert_eq!(read_original_mt("tm", &["memsource-tm"]).as_deref(), Some("T"));
}

#[test]
fn original_mt_requires_mt_alternative_with_same_source() {
    let read_original_mt = |alternative: &str| {
        read_entries(&create_xliff1_document(
            "",
            &format!(
                "<trans-unit id='1'><source>A</source><target>B</target>{alternative}</trans-unit>"
            ),
        ))
        .remove(0)
        .original_mt
    };
    assert_eq!(
        read_original_mt("<alt-trans origin='Google MT'><target>M</target></alt-trans>").as_deref(),
        Some("M")
    );
    assert_eq!(
        read_original_mt("<alt-trans origin='Google TM'><target>M</target></alt-trans>"),
        None
    );
    assert_eq!(
        read_original_mt("<alt-trans origin='MT'><source>Z</source><target>M</target></alt-trans>"),
        None
    );
    let entries = read_entries(XLIFF2_DOCUMENT);
    assert_eq!(entries[0].target, "C & <pc id=\"1\">D</pc>");
    assert_eq!(entries[0].original_mt.as_deref(), Some("M"));
    assert_eq!(entries[1].id.as_deref(), Some("u/2"));
    assert_eq!(entries[1].original_mt, None);
}

#[test]
fn parses_languages_and_texts_from_tmx_and_po() {
    assert_eq!(
        Vec::from_iter(
            read_entries(TMX_DOCUMENT).into_iter().map(|entry| entry.source + &entry.target)
        ),
        ["A<bpt id=\"1\"/>Bä<ept id=\"1\"/>", "AC"]
    );
    let options = CatReadOptions {
        language_pair: parse_language_pair("fr-en").ok(),
        ..CatReadOptions::default()
    };
    assert_eq!(
        Vec::from_iter(
            try_read_entries(TMX_DOCUMENT.as_bytes(), &options)
                .unwrap()
                .into_iter()
                .map(|entry| entry.source + &entry.target)
        ),
        ["CA"]
    );
    let [singular_entry, plural_entry, _] = &read_entries(PO_DOCUMENT)[..] else {
        panic!("expected 3 entries")
    };
    assert_eq!(singular_entry.source, "A \"b\"");
    assert_eq!(singular_entry.target, "C\n");
    assert_eq!(singular_entry.state, ConfirmationState::Draft);
    assert_eq!(singular_entry.line, 7);
    assert!(plural_entry.hold_reason.is_some());
    assert_eq!(plural_entry.context.target_lang.as_ref().unwrap().as_str(), "sr-Latn");
}

#[test]
fn annotation_is_idempotent_and_strip_restores_bytes_in_each_encoding() {
    let annotation = create_annotation(AnnotationOptions::default());
    for text in create_sample_documents() {
        let utf16_bytes =
            Vec::from_iter(format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_be_bytes));
        let latin1_bytes = Vec::from_iter(
            format!("<?xml version='1.0' encoding='ISO-8859-1'?>{text}")
                .chars()
                .map(|character| character as u8),
        );
        for bytes in [text.as_bytes(), &utf16_bytes]
            .into_iter()
            .chain(text.starts_with('<').then_some(&latin1_bytes[..]))
        {
            let annotated_bytes = rewrite_document(bytes, Some(&annotation)).unwrap();
            let entries = try_read_entries(&annotated_bytes, &CatReadOptions::default()).unwrap();
            assert!(entries.iter().all(|entry| entry.parse_receipt().is_some()), "{text}");
            assert!(
                entries
                    .iter()
                    .map(|entry| &entry.target)
                    .eq(read_entries(&text).iter().map(|entry| &entry.target))
            );
            assert_eq!(
                rewrite_document(&annotated_bytes, Some(&annotation)).unwrap(),
                annotated_bytes,
                "{text}"
            );
            assert_eq!(rewrite_document(&annotated_bytes, None).unwrap(), bytes, "{text}");
        }
    }
    assert!(annotate_document(XLIFF2_DOCUMENT, &annotation).contains("its:mtConfidence=\"0.75\""));
    assert!(!annotate_document(&create_sample_documents()[0], &annotation).contains("its:"));
}

#[test]
fn writes_states_locks_and_match_values_in_each_dialect() {
    let annotation = create_annotation(AnnotationOptions {
        should_write_match_values: true,
        should_confirm: true,
        should_lock: true,
    });
    let expected: [&[&str]; 6] = [
        &["state='translated'", "translate=\"no\"", "match-quality=\"75\""],
        &["its:mtConfidence=\"0.75\""],
        &["conf=\"Translated\"", "locked=\"true\"", "percent=\"75\""],
        &["mq:status='ManuallyConfirmed'", "mq:locked=\"locked\"", "mq:percent=\"75\""],
        &["m:confirmed='2'", "m:locked=\"true\"", "m:score=\"0.75\""],
        &["id='s' state='translated'>", "translate=\"no\""],
    ];
    for (text, fragments) in create_sample_documents().iter().zip(expected) {
        let annotated_document = annotate_document(text, &annotation);
        for fragment in fragments {
            assert!(annotated_document.contains(fragment), "{fragment} in {annotated_document}");
        }
    }
    assert!(
        read_entries(&annotate_document(PO_DOCUMENT, &Annotation::default().with_edit("x".into())))
            [0]
        .is_confirmed()
    );
    assert!(
        rewrite_document(
            TMX_DOCUMENT.as_bytes(),
            Some(&Annotation::default().with_edit("<x id=\"9\"/>".into()))
        )
        .is_err()
    );
    assert!(annotate_document(PO_DOCUMENT, &annotation).contains("\r\n#, c-format\r\n"));
    for text in create_sample_documents().iter().filter(|text| *text != TMX_DOCUMENT) {
        let confirmed_document = annotate_document(
            text,
            &create_annotation(AnnotationOptions {
                should_confirm: true,
                ..AnnotationOptions::default()
            }),
        );
        let stripped_document =
            String::from_utf8(rewrite_document(confirmed_document.as_bytes(), None).unwrap())
                .unwrap();
        assert!(!stripped_document.contains("editcast"), "{stripped_document}");
        assert!(
            read_entries(&stripped_document).iter().all(|entry| entry.was_auto_confirmed),
            "{stripped_document}"
        );
    }
}

#[test]
fn rejects_malformed_files_with_position() {
    for (text, expected_message) in [
        (
            "<!DOCTYPE tmx [<!ENTITY a SYSTEM 'a.txt'>]><tmx/>".into(),
            "line 1, column 1: the file declares entities",
        ),
        ("<tmx>\n<tu>&a;</tu></tmx>".into(), "line 2, column 5: the entity &a;"),
        (format!("<tmx>{}", "<a>".repeat(200)), "nested more than"),
        (format!("<tmx><tu>{}", "a".repeat(9 << 20)), "more than 8 MiB"),
        ("<tmx><tu></tmx>".into(), "line 1, column 10"),
        ("<html/>".into(), "not <html>"),
        ("msgid \"a\"\nmsgstr \"b".into(), "line 2, column 1: unterminated string"),
    ] {
        let error =
            try_read_entries(String::as_bytes(&text), &CatReadOptions::default()).unwrap_err();
        assert!(error.contains(expected_message), "{error}");
    }
    assert!(
        try_read_entries(b"<tmx><tu>\xe4</tu></tmx>", &CatReadOptions::default())
            .unwrap_err()
            .contains("not UTF-8")
    );
    assert!((1..XLIFF2_DOCUMENT.len()).all(|end| {
        try_read_entries(&XLIFF2_DOCUMENT.as_bytes()[..end], &CatReadOptions::default()).is_err()
    }));
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 2000, ..<_>::default() })]

    #[test]
    fn corrupted_file_is_rejected_or_parses_after_annotation(
        text in select(create_sample_documents()),
        mutations in vec((0..700usize, 0..12usize, 0..700usize), 1..3),
    ) {
        let mut bytes = text.into_bytes();
        for (target_offset, length, source_offset) in mutations {
            let target_start = target_offset % (bytes.len() - length);
            let source_start = source_offset % (bytes.len() - length);
            let replacement = bytes[source_start..source_start + length].to_vec();
            bytes.splice(target_start..target_start + length / 2, replacement);
        }
        let options = CatReadOptions::default();
        if let Ok(entries) = try_read_entries(&bytes, &options) {
            let annotation = create_annotation(AnnotationOptions::default());
            let annotated_bytes = rewrite_document(&bytes, Some(&annotation)).unwrap();
            let result = try_read_entries(&annotated_bytes, &options);
            prop_assert_eq!(result.map(|entries| entries.len()), Ok(entries.len()));
        }
    }

    #[test]
    fn edited_target_round_trips(text in select(create_sample_documents()), edit in "[aä<&\"\\\\>]{1,6}( <x>| \\]\\]>)?") {
        for entry in read_entries(&annotate_document(&text, &create_annotation(AnnotationOptions::default()).with_edit(edit.clone()))) {
            prop_assert_eq!(&entry.target, &edit);
        }
    }
}

#[test]
fn edit_preserves_inline_code_markup_and_pairing() {
    let document = TMX_DOCUMENT.replace("<tuv xml:lang='fr'><seg>C</seg></tuv>", "");
    assert!(
        annotate_document(
            &document,
            &Annotation::default().with_edit("X <bpt id=\"1\"/>Y<ept id=\"1\"/>".into())
        )
        .contains("X <bpt i='5' x='1'>&lt;b></bpt>Y<ept i='5'>")
    );
    assert!(
        rewrite_document(
            XLIFF2_DOCUMENT.as_bytes(),
            Some(&Annotation::default().with_edit("<pc id=\"1\">D".into()))
        )
        .is_err()
    );
}

#[test]
fn confirming_and_locking_add_only_automatic_content() {
    let list_manual_content = |text: &str| {
        let options = CatReadOptions::default();
        let mut descriptions = Vec::new();
        let document = CatDocument::open(text.as_bytes(), &options).unwrap();
        document
            .visit_user_content(|content| {
                if !content.is_automatic {
                    descriptions
                        .push(format!("{:?} {} {}", content.kind, content.source, content.value));
                }
            })
            .unwrap();
        descriptions
    };
    for text in create_sample_documents() {
        let original_content = list_manual_content(&text);
        for should_lock in [false, true] {
            let scored_document = annotate_document(
                &text,
                &create_annotation(AnnotationOptions {
                    should_write_match_values: true,
                    should_confirm: true,
                    should_lock,
                }),
            );
            for content in list_manual_content(&scored_document) {
                assert!(original_content.contains(&content), "{content} in {scored_document}");
            }
        }
    }
}
