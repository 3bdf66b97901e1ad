//! Tests that an edit changes only the text of a target.

use editcast_cat::{Annotation, ConfirmationState};
use proptest::{collection::vec, prelude::*, sample::select, test_runner::RngSeed};

use crate::{
    annotate_document, create_trados_document, create_xliff1_document, read_entries,
    rewrite_document, try_read_entries,
};

const COMMENT_START_TAG: &str = "<mrk mtype='x-sdl-comment' sdl:cid='c'>";

fn edit_targets(document: &str, text: &str) -> String {
    annotate_document(document, &Annotation::default().with_edit(text.into()))
}

fn create_trados_with_target(target: &str) -> String {
    create_trados_document(target, "<sdl:seg id='7 a' origin='mt'/>")
}

fn create_xliff2(targets: &[&str]) -> String {
    let segments =
        String::from_iter(targets.iter().map(|target| {
            format!("<segment><source>A</source><target>{target}</target></segment>")
        }));
    format!("<xliff version='2.0'><file id='f'><unit id='u'>{segments}</unit></file></xliff>")
}

/// Asserts that replacing `target` with `edit` gives `expected`. `[` and `]` denote the tags of a
/// comment.
fn assert_comment_moves(target: &str, edit: &str, expected: &str) {
    let expand_comment_tags =
        |text: &str| text.replace('[', COMMENT_START_TAG).replace(']', "</mrk>");
    let edited_document =
        edit_targets(&create_trados_with_target(&expand_comment_tags(target)), edit);
    assert!(
        edited_document.contains(&format!("a'>{}</mrk></target>", expand_comment_tags(expected))),
        "{edited_document}"
    );
}

#[test]
fn comment_follows_its_text_or_covers_the_replacement() {
    assert_comment_moves("[Es ist heiß.]", "Ganz neu", "[Ganz neu]");
    assert_comment_moves("[Es ist heiß.]", "Es ist heiß. Ja.", "[Es ist heiß. Ja.]");
    assert_comment_moves("Die [Basis] ist nass.", "Die Basis ist kalt.", "Die [Basis] ist kalt.");
    assert_comment_moves("Die [Basis] ist nass.", "Nass ist die Basis!", "Nass ist die [Basis]!");
    assert_comment_moves("Die [Basis] ist nass.", "Die Buchse ist nass.", "Die [Buchse] ist nass.");
    assert_comment_moves("Die [Basis] ist nass.", "", "[]");
}

#[test]
fn comment_nests_with_paired_codes() {
    assert_comment_moves("<g id='1'>a</g> [b c]", "<g id=\"1\">a b</g> c", "[<g id='1'>a b</g> c]");
    assert_comment_moves(
        "<g id='1' sdl:end='false'>a </g>[<g id='1' sdl:start='false'>b</g> c]",
        "<g id=\"1\">a b</g> c",
        "[<g id='1'>a b</g> c]",
    );
}

#[test]
fn tracked_changes_are_accepted_and_keep_their_comments() {
    let target = "a <mrk mtype='x-sdl-deleted'>[b]</mrk><mrk mtype='x-sdl-added'>c</mrk>";
    assert_comment_moves(target, "a c.", "a []c.");
}

#[test]
fn start_and_end_markers_stay_paired() {
    let edited_document =
        edit_targets(&create_xliff2(&["<sm id='m'/>a", "b<em startRef='m'/>"]), "c");
    assert!(edited_document.contains("<target><sm id='m'/>c</target>"), "{edited_document}");
    assert!(edited_document.contains("<target>c<em startRef='m'/></target>"), "{edited_document}");
    let edited_document =
        edit_targets(&create_xliff2(&["a <sm id='m'/>b<em startRef='m'/> c"]), "b d");
    assert!(
        edited_document.contains("<target><sm id='m'/>b<em startRef='m'/> d</target>"),
        "{edited_document}"
    );
}

#[test]
fn edit_preserves_outer_line_breaks_without_duplication() {
    let unit = "<trans-unit id='1' xml:space='preserve'><source>A</source><target>\nB\n</target></trans-unit>";
    for edit in ["C", "C\n", "\nC\n"] {
        assert!(
            edit_targets(&create_xliff1_document("", unit), edit).contains(">\nC\n</target>"),
            "{edit:?}"
        );
    }
}

#[test]
fn characters_outside_the_declared_encoding_become_references() {
    for (label, expected) in [
        ("US-ASCII", b">&#252;&#8364;&#26085;<".as_slice()),
        ("ISO-8859-1", b">\xfc&#8364;&#26085;<"),
        ("latin5", b">\xfc&#8364;&#26085;<"),
        ("windows-1252", b">\xfc\x80&#26085;<"),
    ] {
        let document = format!("<?xml version='1.0' encoding='{label}'?>{}", create_xliff2(&["B"]));
        let annotation = Annotation::default().with_edit("ü€日".into());
        let edited_document = rewrite_document(document.as_bytes(), Some(&annotation)).unwrap();
        assert!(
            edited_document.windows(expected.len()).any(|window| window == expected),
            "{label}"
        );
        assert_eq!(
            try_read_entries(&edited_document, &Default::default()).unwrap()[0].target,
            "ü€日"
        );
    }
}

#[test]
fn rejects_po_edit_outside_charset() {
    let document = "msgid \"\"\nmsgstr \"\"\n\"Content-Type: text/plain; charset=ISO-8859-1\\n\"\n\nmsgid \"a\"\nmsgstr \"b\"\n";
    let result =
        rewrite_document(document.as_bytes(), Some(&Annotation::default().with_edit("€".into())));
    assert!(
        result
            .unwrap_err()
            .to_string()
            .contains("line 5, column 1: the file's charset cannot encode U+20AC")
    );
}

#[test]
fn control_characters_round_trip_or_are_rejected() {
    assert_eq!(
        read_entries(&edit_targets(&create_xliff2(&["B"]), "a\u{1}\rb"))[0].target,
        "a\u{1}\rb"
    );
    let annotation = Annotation::default().with_edit("a\u{ffff}".into());
    assert!(
        rewrite_document(create_trados_with_target("B").as_bytes(), Some(&annotation)).is_err()
    );
}

#[test]
fn plural_message_is_confirmed_only_if_the_edit_covers_every_form() {
    let single_form_message = "#, fuzzy\nmsgid \"a\"\nmsgid_plural \"as\"\nmsgstr[0] \"b\"\n";
    assert!(read_entries(&edit_targets(single_form_message, "c"))[0].is_confirmed());
    let two_form_message = format!("{single_form_message}msgstr[1] \"bs\"\n");
    let entries = read_entries(&edit_targets(&two_form_message, "c"));
    assert_eq!(entries.iter().filter(|entry| entry.is_confirmed()).count(), 2);
    let incomplete_message = format!("{single_form_message}msgstr[1] \"\"\n");
    let edited_document = edit_targets(&incomplete_message, "c");
    assert_eq!(edited_document, incomplete_message.replace("\"b\"", "\"c\""));
    assert_eq!(read_entries(&edited_document)[0].state, ConfirmationState::Draft);
}

/// Generates well-formed content. `{}` denotes a paired code, `[]` a comment and `()` an `sm`/`em`
/// pair.
fn generate_content(wrappers: &'static [&'static str]) -> impl Strategy<Value = String> {
    let word = select(["a ", "bä", " c", "日", "id", "."].as_slice()).prop_map(String::from);
    word.prop_recursive(4, 16, 4, move |inner_strategy| {
        (vec(inner_strategy, 1..4), select(wrappers))
            .prop_map(|(parts, wrapper)| wrapper.replace('_', &parts.concat()))
    })
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 3000, ..<_>::default() })]

    #[test]
    fn edit_keeps_every_anchor_in_well_formed_xml(
        target in generate_content(&["_", "{_}", "[_]", "(_)"]),
        edit in generate_content(&["_", "{_}"]),
    ) {
        let expand_codes = |text: &str| text.replace('{', "<pc id=\"1\">").replace('}', "</pc>");
        let target = expand_codes(&format!("{target}{{}}"))
            .replace('[', "<mrk id='c'>")
            .replace(']', "</mrk>")
            .replace('(', "<sm id='m'/>")
            .replace(')', "<em startRef='m'/>");
        let edit = expand_codes(&edit);
        let edited_document = edit_targets(&create_xliff2(&[&target]), &edit);
        prop_assert_eq!(&read_entries(&edited_document)[0].target, &edit);
        for tag in ["<mrk", "<sm", "<em"] {
            prop_assert_eq!(edited_document.matches(tag).count(), target.matches(tag).count());
        }
        prop_assert!(edited_document.find("<sm") <= edited_document.find("<em"));
    }
}
