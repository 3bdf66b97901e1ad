//! The comments that Trados, memoQ and Phrase display.

use std::ops::Range;

use editcast_cat::{Annotation, AnnotationOptions, CatDocument, CatReadOptions, UserContentKind};
use editcast_record::{Estimate, Finding, Flag, IntervalPrediction, WordPrediction};
use proptest::{collection::vec, prelude::*, sample::select, test_runner::RngSeed};

use crate::{
    annotate_document, create_memoq_document, create_phrase_document, create_trados_document,
    read_entries, rewrite_document,
};

const DRAFT_DEFINITION: &str = "<sdl:seg id='7 a' origin='mt'/>";
const USER_COMMENT: &str = "<Comment severity='Low' user='t1'>Agreed</Comment>";

fn create_estimate(receipt_suffix: &str) -> Estimate<'static> {
    let predictions = vec![("hter", IntervalPrediction { value: 0.25, low: 0.1, high: 0.5 })];
    let receipt = Some(format!("ec1_00000001_{receipt_suffix}").parse().unwrap());
    Estimate { predictions, receipt, ..Estimate::default() }
}

/// Creates an annotation with an error on each of `spans`.
fn create_error_annotation(spans: impl IntoIterator<Item = Range<usize>>) -> Annotation {
    let create_finding = |span| Finding::error(Flag::Numbers, "1 < 2").with_mt_span(span);
    let findings = spans.into_iter().map(create_finding).collect();
    let estimate = Estimate { findings, ..create_estimate("0.25_p_1") };
    AnnotationOptions::default().create_annotation(&estimate)
}

fn create_first_byte_annotation() -> Annotation {
    create_error_annotation(std::iter::once(0..1))
}

fn strip_document(text: &str) -> String {
    String::from_utf8(rewrite_document(text.as_bytes(), None).unwrap()).unwrap()
}

/// Returns the markup of the target of `document`, with `[` and `]` for its comment markers.
fn format_marked_target(document: &str) -> String {
    let (_, target) = document.split_once("<target><mrk mtype='seg' mid='7_x0020_a'>").unwrap();
    let (target, _) = target.split_once("</mrk></target>").unwrap();
    let mut parts = target.split("<mrk mtype=\"x-sdl-comment\"");
    let prefix = parts.next().unwrap().to_owned();
    let marked_target =
        parts.fold(prefix, |text, part| format!("{text}[{}", part.split_once('>').unwrap().1));
    marked_target.replace("</mrk>", "]")
}

#[test]
fn trados_marker_encloses_smallest_well_formed_range() {
    for (target, spans, expected) in [
        ("a &amp; bä c", vec![4..7, 8..9], "a &amp; [bä] [c]"),
        ("\n  a\r\nb c\n", vec![0..1, 2..3], "\n  [a]\r\n[b] c\n"),
        ("a <g id='1'>b c</g> d", vec![12..13, 20..21], "a <g id='1'>[b] c</g> [d]"),
        ("a <g id='1'>b c</g> d", vec![0..13, 14..15], "[a <g id='1'>b c</g>] d"),
        ("a <x id='1'/><![CDATA[b c]]>", vec![3..5, 13..14], "a [<x id='1'/>][<![CDATA[b c]]>]"),
        ("a b", vec![2..3, 9..12], "[a [b]]"),
    ] {
        let document = create_trados_document(target, DRAFT_DEFINITION);
        let annotated_document = annotate_document(&document, &create_error_annotation(spans));
        assert_eq!(format_marked_target(&annotated_document), expected);
    }
}

#[test]
fn only_segment_that_needs_attention_gets_comment() {
    let create_word =
        |text, start, is_bad| WordPrediction { text, start, end: start + 1, p_edit: 0.5, is_bad };
    let words = vec![create_word("ä", 0, false), create_word("b", 2, true)];
    let confirmed_definition = "<sdl:seg id='7 a' origin='mt' conf='Translated'/>";
    let locked_definition = "<sdl:seg id='7 a' origin='mt' locked='true'/>";
    for (receipt_suffix, flags, definition, expected) in [
        ("0.25_p_1", vec![], DRAFT_DEFINITION, "ä b"),
        ("0.6_a_1", vec![], DRAFT_DEFINITION, "ä b"),
        ("0.6_p_1", vec![], DRAFT_DEFINITION, "ä [b]"),
        ("0.6_p_1", vec![], confirmed_definition, "ä b"),
        ("0.9_r_1", vec![], DRAFT_DEFINITION, "[ä b]"),
        ("0.1_p_1_a00000001", vec![], DRAFT_DEFINITION, "[ä b]"),
        ("0.25_p_1", vec![Flag::Numbers], DRAFT_DEFINITION, "[ä [b]]"),
        ("0.25_p_1", vec![Flag::Numbers], confirmed_definition, "[ä b]"),
        ("0.25_p_1", vec![Flag::Numbers], locked_definition, "ä b"),
    ] {
        let estimate =
            Estimate { mt: "ä b", words: words.clone(), flags, ..create_estimate(receipt_suffix) };
        let annotation = AnnotationOptions::default().create_annotation(&estimate);
        let document = annotate_document(&create_trados_document("ä b", definition), &annotation);
        assert_eq!(format_marked_target(&document), expected, "{receipt_suffix} {definition}");
        assert_eq!(document.contains("<doc-info"), expected.contains('['), "{document}");
    }
}

#[test]
fn strip_keeps_comment_that_user_replied_to() {
    let document = create_trados_document("a b", DRAFT_DEFINITION);
    let annotation = create_error_annotation([0..1, 2..3]);
    let replied_document = annotate_document(&document, &annotation).replacen(
        "</Comments>",
        &format!("{USER_COMMENT}</Comments>"),
        1,
    );
    let stripped_document = strip_document(&replied_document);
    assert_eq!(format_marked_target(&stripped_document), "[a] b");
    assert!(stripped_document.contains(&format!("<Comments>{USER_COMMENT}</Comments>")));
    assert!(!stripped_document.contains("editcast"), "{stripped_document}");

    let rescored_document = annotate_document(&replied_document, &annotation);
    let ids = rescored_document.split("<cmt-def id=\"").skip(1).map(|suffix| &suffix[..36]);
    assert_eq!(std::collections::HashSet::<_>::from_iter(ids).len(), 3);
    assert_eq!(strip_document(&rescored_document), stripped_document);
}

#[test]
fn edit_removes_own_markers_and_their_definitions() {
    let document = create_trados_document("a b", DRAFT_DEFINITION);
    let scored_document = annotate_document(&document, &create_first_byte_annotation());
    let edit = Annotation::default().with_edit("a c".into());
    assert_eq!(annotate_document(&scored_document, &edit), annotate_document(&document, &edit));
}

#[test]
fn strip_removes_copies_that_memoq_makes_of_comment() {
    let comment = "<mq:comment creatoruser='editcast'>[editcast] x</mq:comment>";
    let user_comment = "<mq:comment creatoruser='t1'>[editcast] is wrong</mq:comment>";
    let create_document = |note: &str, comment: &str| {
        let version = format!("{note}<mq:comments>{comment}{user_comment}</mq:comments>");
        let history = format!("<mq:historical-unit>{version}</mq:historical-unit>");
        create_memoq_document(
            "",
            &format!("<mq:minorversions>{history}</mq:minorversions>{version}"),
        )
    };
    let document = create_document("<note>[editcast] x</note>", comment);
    assert_eq!(read_entries(&document)[0].comment, None);
    assert_eq!(strip_document(&document), create_document("", ""));
}

#[test]
fn phrase_unit_gets_comment_unless_it_has_one() {
    let document = create_phrase_document("m:trans-origin='mt'");
    let annotation = create_first_byte_annotation();
    assert!(annotate_document(&document, &annotation).contains(">[editcast] 1 &lt; 2</m:comment>"));
    let document = document.replace("</trans-unit>", "<m:comment>Hi</m:comment></trans-unit>");
    assert!(!annotate_document(&document, &annotation).contains("[editcast]"));
}

fn count_user_comments(document: &str) -> usize {
    let mut comment_count = 0;
    CatDocument::open(document.as_bytes(), &CatReadOptions::default())
        .unwrap()
        .visit_user_content(|content| {
            comment_count += usize::from(content.kind == UserContentKind::Comment)
        })
        .unwrap();
    comment_count
}

fn generate_trados_document() -> impl Strategy<Value = String> {
    let fragments = select(vec![
        "word ",
        "ä&amp;&#x1F600;",
        "\r\n",
        "<![CDATA[<b>]]>",
        "<x id='1'/>",
        "<g id='2'>a <g id='3'>b</g> c</g>",
        "<mrk mtype='x-sdl-comment' sdl:cid='c1'>d e</mrk>",
        "<mrk mtype='x-sdl-deleted'>f</mrk><mrk mtype='x-sdl-added'>g h</mrk>",
    ]);
    let user_definition = format!("<cmt-def id='c1'><Comments>{USER_COMMENT}</Comments></cmt-def>");
    let prologs = select(vec![
        String::new(),
        "<doc-info />".into(),
        "<sdl:doc-info>\n</sdl:doc-info>".into(),
        "<doc-info><rep-defs/></doc-info>".into(),
        "<doc-info><cmt-defs/></doc-info>".into(),
        "<doc-info><cmt-defs></cmt-defs ></doc-info>".into(),
        format!("<doc-info><cmt-defs>{user_definition}</cmt-defs></doc-info>"),
    ]);
    (vec(fragments, 0..6), prologs).prop_map(|(fragments, prolog)| {
        create_trados_document(&(fragments.concat() + "."), DRAFT_DEFINITION)
            .replace("<file ", &format!("{prolog}<file "))
    })
}

fn generate_document() -> impl Strategy<Value = String> {
    let memoq_lists =
        ["", "<mq:comments />", "<mq:comments>\n<mq:comment>Hi</mq:comment>\n</mq:comments>"];
    let mut documents = Vec::from(memoq_lists.map(|list| create_memoq_document("", list)));
    documents.push(create_phrase_document(""));
    prop_oneof![4 => generate_trados_document(), 1 => select(documents)]
}

fn generate_annotation() -> impl Strategy<Value = Annotation> {
    vec((0..60usize, 0..20usize), 1..4).prop_map(|spans| {
        create_error_annotation(spans.into_iter().map(|(start, length)| start..start + length))
    })
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 500, ..<_>::default() })]

    #[test]
    fn comments_change_no_text_and_strip_restores_bytes(
        document in generate_document(),
        old_annotation in generate_annotation(),
        annotation in generate_annotation(),
    ) {
        let scored_document = annotate_document(&document, &annotation);
        prop_assert!(scored_document.contains("[editcast] 1 &lt; 2"));
        prop_assert_eq!(&read_entries(&scored_document)[0].target, &read_entries(&document)[0].target);
        prop_assert_eq!(count_user_comments(&scored_document), count_user_comments(&document));
        prop_assert_eq!(&strip_document(&scored_document), &document);
        let previous_document = annotate_document(&document, &old_annotation);
        prop_assert_eq!(annotate_document(&previous_document, &annotation), scored_document);
    }
}
