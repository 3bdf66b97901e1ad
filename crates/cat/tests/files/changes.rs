//! Tests that an editor's changes read back as they were made, and that nothing else changes.

use editcast_cat::{Annotation, CatDocument, CatEntry, CatReadOptions, TargetChange, TargetRules};
use proptest::{collection::vec, option, prelude::*, sample::select, test_runner::RngSeed};

use crate::{
    annotate_document, create_annotation, create_memoq_document, create_phrase_document,
    create_trados_document, create_xliff1_document, try_read_entries,
};

const SEG_SOURCE: &str = "<source>A B C</source><seg-source><g id='1'><mrk mtype='seg' mid='1'>A</mrk></g> \
    <mrk mtype='seg' mid='2'>B</mrk> <mrk mtype='seg' mid='3'>C</mrk></seg-source>";

fn create_options() -> CatReadOptions {
    CatReadOptions { should_include_untranslated: true, ..CatReadOptions::default() }
}

fn read_all_entries(document: &str) -> Vec<CatEntry> {
    try_read_entries(document.as_bytes(), &create_options()).unwrap()
}

fn try_edit(
    document: &str,
    get_change: impl FnMut(&CatEntry, TargetRules) -> Option<TargetChange>,
) -> Result<String, editcast_cat::Error> {
    let mut output = Vec::new();
    CatDocument::open(document.as_bytes(), &create_options())?.edit(get_change, &mut output)?;
    Ok(String::from_utf8(output).unwrap())
}

fn apply_changes(document: &str, changes: &[Option<TargetChange>]) -> String {
    let mut changes = changes.iter().cloned();
    try_edit(document, |_, _| changes.next().flatten()).unwrap()
}

fn list_rules(document: &str) -> Vec<TargetRules> {
    let mut all_rules = Vec::new();
    let store_rules = |_: &CatEntry, rules| {
        all_rules.push(rules);
        None
    };
    try_edit(document, store_rules).unwrap();
    all_rules
}

fn confirm(text: &str) -> Option<TargetChange> {
    Some(TargetChange::Confirm(text.into()))
}

fn create_unit(attributes: &str, content: &str) -> String {
    create_xliff1_document("", &format!("<trans-unit id='u' {attributes}>{content}</trans-unit>"))
}

fn create_segmented_unit(attributes: &str, state: &str) -> String {
    let markers = "<mrk mtype='seg' mid='1'>a</mrk> <mrk mtype='seg' mid='2'>b</mrk> <mrk mtype='seg' mid='3'>c</mrk>";
    create_unit(attributes, &format!("{SEG_SOURCE}<target state='{state}'>{markers}</target>"))
}

/// Returns documents with every dialect, and with every form of a missing target.
fn list_documents() -> Vec<String> {
    vec![
        create_unit("", "<source>A</source>"),
        create_unit("", "<source>A</source><target/><note>N</note>"),
        create_unit("", "<source>A</source><target state='new'>A</target>"),
        create_unit("", SEG_SOURCE),
        create_unit("", &format!("{SEG_SOURCE}<target state='new'/>")),
        create_unit("", &format!("{SEG_SOURCE}<target><mrk mtype='seg' mid='2'/></target>")),
        create_segmented_unit("", "needs-review-translation"),
        create_segmented_unit("approved='yes'", "final"),
        create_trados_document("", "<sdl:seg id='7 a'/>"),
        create_trados_document("B", "<sdl:seg id='7 a' conf='Translated' origin='mt'/>"),
        create_memoq_document("mq:status='Proofread'", ""),
        create_phrase_document("m:confirmed='2'"),
        "<xliff version='2.0'><file id='f'><unit id='u'><segment><source>A</source></segment>\
         <segment state='final' subState='x:y'><source>B</source><target>b</target></segment>\
         <segment><source>C</source><target/></segment></unit></file></xliff>"
            .into(),
        "msgid \"A\"\nmsgstr \"\"\n\n#, fuzzy, c-format\nmsgid \"B\"\nmsgstr \"b\"\n\n\
         # post-edited\n#, c-format\nmsgid \"C\"\nmsgstr \"c\"\n"
            .into(),
    ]
}

#[test]
fn document_without_changes_keeps_its_bytes_and_notes() {
    for document in list_documents() {
        let document = annotate_document(&document, &create_annotation(Default::default()));
        assert_eq!(apply_changes(&document, &[]), document);
    }
}

#[test]
fn unit_gets_state_once_all_its_segments_are_confirmed() {
    let document = create_segmented_unit("", "needs-review-translation");
    let partly_confirmed = apply_changes(&document, &[confirm("a"), None, confirm("c")]);
    assert!(partly_confirmed.contains("needs-review-translation"));
    let confirmed = apply_changes(&partly_confirmed, &[None, confirm("b")]);
    assert_eq!(confirmed, create_segmented_unit("", "translated"));
}

#[test]
fn confirmation_of_one_segment_lapses_if_its_target_changes() {
    let document = apply_changes(&create_segmented_unit("", "new"), &[confirm("x")]);
    assert!(read_all_entries(&document)[0].is_confirmed());
    assert!(!read_all_entries(&document.replace(">x<", ">y<"))[0].is_confirmed());
}

#[test]
fn annotation_confirms_one_segment_of_a_unit() {
    let options = CatReadOptions::default();
    let document = create_segmented_unit("", "new");
    let edit_second = |entry: &CatEntry| match entry.target.as_str() {
        "b" => Annotation::default().with_edit("x".into()),
        _ => Annotation::default(),
    };
    let mut output = Vec::new();
    CatDocument::open(document.as_bytes(), &options)
        .unwrap()
        .annotate(edit_second, &mut output)
        .unwrap();
    let entries = try_read_entries(&output, &options).unwrap();
    assert_eq!(Vec::from_iter(entries.iter().map(CatEntry::is_confirmed)), [false, true, false]);
}

#[test]
fn unsegmented_translation_of_segmented_unit_is_read_only() {
    let document = create_unit("", &format!("{SEG_SOURCE}<target>a b c</target>"));
    assert!(list_rules(&document)[0].is_read_only);
}

#[test]
fn approved_segment_is_marked_as_auto_confirmed() {
    let document = apply_changes(&create_segmented_unit("", "new"), &[Some(TargetChange::Approve)]);
    let entries = read_all_entries(&document);
    assert!(entries[0].is_confirmed());
    assert!(entries[0].was_auto_confirmed);
    assert!(!entries[1].was_auto_confirmed);
}

#[test]
fn plural_message_is_fuzzy_until_every_form_is_confirmed() {
    let document = "msgid \"a\"\nmsgid_plural \"as\"\nmsgstr[0] \"\"\nmsgstr[1] \"\"\n";
    assert!(apply_changes(document, &[confirm("b")]).starts_with("#, fuzzy\n"));
    let entries = read_all_entries(&apply_changes(document, &[confirm("b"), confirm("bs")]));
    assert!(entries.iter().all(CatEntry::is_confirmed));
}

#[test]
fn po_rules_reject_other_charset_and_line_breaks() {
    let header = "msgid \"\"\nmsgstr \"Content-Type: text/plain; charset=ISO-8859-1\\n\"\n\n";
    let rules = list_rules(&format!("{header}msgid \"a\"\nmsgstr \"\"\n")).remove(0);
    assert!(rules.check_target("a", "ä").is_ok());
    for target in ["€", "ä\n", " "] {
        assert!(rules.check_target("a", target).is_err(), "{target:?}");
    }
}

fn generate_change() -> impl Strategy<Value = Option<TargetChange>> {
    let text = select(["A", "b", "x & <y>", "日 \"本\""].as_slice());
    let confirmation = text.prop_map(|text| TargetChange::Confirm(text.into()));
    option::of(prop_oneof![confirmation, Just(TargetChange::Unconfirm)])
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 1000, ..<_>::default() })]

    #[test]
    fn changes_read_back_as_they_were_made(
        mut document in select(list_documents()),
        rounds in vec(vec(generate_change(), 3), 1..4),
    ) {
        for mut changes in rounds {
            let old_entries = read_all_entries(&document);
            for (change, entry) in changes.iter_mut().zip(&old_entries) {
                // An unconfirmed copy of the source may read back as untranslated.
                let can_unconfirm = entry.is_confirmed() && entry.target != entry.source;
                change.take_if(|change| *change == TargetChange::Unconfirm && !can_unconfirm);
            }
            document = apply_changes(&document, &changes);
            let entries = read_all_entries(&document);
            prop_assert_eq!(entries.len(), old_entries.len());
            for ((entry, old_entry), change) in entries.iter().zip(&old_entries).zip(&changes) {
                let (expected_target, is_confirmed) = match change {
                    Some(TargetChange::Confirm(text)) => (text, true),
                    Some(_) => (&old_entry.target, false),
                    None => (&old_entry.target, old_entry.is_confirmed()),
                };
                prop_assert_eq!(&entry.source, &old_entry.source);
                prop_assert_eq!(&entry.target, expected_target, "{}", document);
                prop_assert_eq!(entry.is_confirmed(), is_confirmed, "{}", document);
            }
        }
    }

    #[test]
    fn rules_accept_exactly_the_targets_that_can_be_written(
        parts in vec(select(["a", "<", "<g id=\"1\">", "</g>", "<x id=\"2\"/>", "<x id=\"9\"/>", "\u{1}"].as_slice()), 0..6),
    ) {
        let document = create_unit("", "<source><g id='1'>A</g></source><target>B<x id='2'/></target>");
        let target = format!("z{}", parts.concat());
        let is_accepted = list_rules(&document)[0].check_target("A", &target).is_ok();
        prop_assert_eq!(try_edit(&document, |_, _| confirm(&target)).is_ok(), is_accepted);
    }
}
