//! Tests the origin, state and hold reason that are read from a file.

use editcast_cat::{CatReadOptions, ConfirmationState};
use editcast_record::TranslationOrigin;

use crate::{
    create_memoq_document, create_phrase_document, create_xliff1_document, read_entries,
    try_read_entries,
};

fn create_xliff1(attributes: &str, content: &str) -> String {
    create_xliff1_document(
        "",
        &format!("<trans-unit id='1' {attributes}><source>A</source>{content}</trans-unit>"),
    )
}

fn create_xliff2(profiles: &str, attributes: &str, content: &str) -> String {
    format!(
        "<xliff version='2.0' xmlns:slr='urn:oasis:names:tc:xliff:sizerestriction:2.0'><file id='f'>\
         <slr:profiles {profiles}/><unit id='u' {attributes}>{content}</unit></file></xliff>"
    )
}

#[test]
fn translation_of_another_source_is_never_mt() {
    let candidate = "<source>Z</source><target>B</target>";
    let segment = "<segment><source>A</source><target>B</target></segment>";
    let history = format!(
        "<mq:historical-unit mq:status='AssembledFromFragments'>{candidate}</mq:historical-unit>"
    );
    for document in [
        "#, fuzzy\n#| msgid \"Z\"\nmsgid \"A\"\nmsgstr \"B\"\n".into(),
        "#| msgid \"Z\"\nmsgid \"A\"\nmsgstr \"B\"\n".into(),
        create_memoq_document("mq:status='AssembledFromFragments'", ""),
        create_memoq_document("mq:status='ManuallyConfirmed'", &history),
        create_xliff1("", &format!("<target>B</target><alt-trans>{candidate}</alt-trans>")),
        create_xliff2("", "", &format!("<matches><match>{candidate}</match></matches>{segment}")),
    ] {
        assert_eq!(read_entries(&document)[0].origin, Some(TranslationOrigin::Tm), "{document}");
    }
    let options = CatReadOptions { mt_origins: vec!["any".into()], ..Default::default() };
    let fragments = create_memoq_document("mq:status='AssembledFromFragments'", "");
    assert_eq!(
        try_read_entries(fragments.as_bytes(), &options).unwrap()[0].origin,
        Some(TranslationOrigin::Tm)
    );
}

#[test]
fn phrase_confirmation_counts_from_the_files_workflow_level() {
    let previous_level_entry = read_entries(&create_phrase_document("m:confirmed='1'")).remove(0);
    assert_eq!(previous_level_entry.state, ConfirmationState::Draft);
    assert_eq!(previous_level_entry.hold_reason, Some("awaiting review"));
    assert!(read_entries(&create_phrase_document("m:confirmed='2'"))[0].is_confirmed());
}

#[test]
fn pending_source_copy_has_no_target() {
    for (target, expected_count) in [
        ("<target state='new'>A</target>", 0),
        ("<target state='needs-translation'>A</target>", 0),
        ("<target state='new'>B</target>", 1),
        ("<target state='new' state-qualifier='mt-suggestion'>A</target>", 1),
        ("<target state='translated'>A</target>", 1),
    ] {
        assert_eq!(read_entries(&create_xliff1("", target)).len(), expected_count, "{target}");
    }
    let segment = "<segment state='initial'><source>A</source><target>A</target></segment>";
    assert_eq!(read_entries(&create_xliff2("", "", segment)), []);
}

#[test]
fn extype_attribute_identifies_mt_alternative() {
    let content =
        "<target>B</target><alt-trans extype='MACHINE-TRANSLATION'><target>M</target></alt-trans>";
    assert_eq!(read_entries(&create_xliff1("", content))[0].original_mt.as_deref(), Some("M"));
}

#[test]
fn size_limit_covers_the_whole_unit_without_its_codes() {
    // The two targets have 4 code points, and 6 bytes of UTF-8.
    let segments = "<segment><source>A</source><target>ä<ph id='1'/>b</target></segment>".repeat(2);
    for (profiles, attributes, expected) in [
        ("generalProfile='xliff:codepoints'", "slr:sizeRestriction='3'", Some("too long")),
        ("generalProfile='xliff:codepoints'", "slr:sizeRestriction='1,4'", None),
        ("generalProfile='xliff:codepoints'", "slr:sizeRestriction='1,*'", None),
        ("generalProfile='x:pixels'", "slr:sizeRestriction='3'", None),
        ("storageProfile='xliff:utf8'", "slr:storageRestriction='5'", Some("too long")),
        ("storageProfile='xliff:utf8'", "slr:storageRestriction='6'", None),
    ] {
        let entries = read_entries(&create_xliff2(profiles, attributes, &segments));
        assert_eq!(entries[1].hold_reason, expected, "{profiles} {attributes}");
    }
    for (attributes, expected) in [
        ("maxwidth='1' size-unit='char'", Some("too long")),
        ("maxwidth='2' size-unit='char'", None),
        ("maxwidth='1'", None),
        ("maxbytes='2'", Some("too long")),
    ] {
        let entries = read_entries(&create_xliff1(attributes, "<target>ä<x id='1'/>b</target>"));
        assert_eq!(entries[0].hold_reason, expected, "{attributes}");
    }
}
