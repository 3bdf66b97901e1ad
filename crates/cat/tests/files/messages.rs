//! Tests plural forms, message metadata, findings in notes, and codes that may differ.

use editcast_cat::{Annotation, AnnotationOptions, CatDocument, CatReadOptions, ConfirmationState};
use editcast_record::{
    Estimate, Finding, Flag, IntervalPrediction, MessageSyntax, PluralForm, Severity,
};

use crate::{
    annotate_document, create_xliff1_document, read_entries, rewrite_document, try_read_entries,
};

const POLISH_PO: &str = r#"msgid ""
msgstr "Language-Team: Polish <pl@example.org>\n"
"Plural-Forms: nplurals=3; plural=n==1 ? 0 : n%10>=2 && n%10<=4 && (n%100<10 || n%100>=20) ? 1 : 2;\n"

# Checked by legal.
#. The size of the basket.
#, fuzzy, python-format
msgctxt "basket"
msgid "One item"
msgid_plural "%d items"
msgstr[0] "Jeden produkt"
msgstr[1] ""
"%d produkty"
msgstr[2] "%d produktów"
"#;

#[test]
fn each_plural_form_has_its_source_id_and_line() {
    let entries = read_entries(POLISH_PO);
    let forms = entries.iter().map(|entry| {
        (
            entry.id.as_deref().unwrap(),
            entry.source.as_str(),
            entry.plural_form.unwrap(),
            entry.target_line,
        )
    });
    assert_eq!(
        Vec::from_iter(forms),
        [
            ("basket", "One item", PluralForm::SingleNumber, 11),
            ("basket[1]", "%d items", PluralForm::SeveralNumbers, 12),
            ("basket[2]", "%d items", PluralForm::SeveralNumbers, 14),
        ]
    );
    assert_eq!(entries[2].syntax, Some(MessageSyntax::PythonPrintf));
    assert_eq!(entries[2].comment.as_deref(), Some("The size of the basket.\nChecked by legal."));
    assert_eq!(entries[2].context.target_lang.as_ref().unwrap().as_str(), "pl");
    assert_eq!(entries[0].file_findings, []);
}

#[test]
fn missing_plural_form_is_a_file_finding() {
    let entries = read_entries(&POLISH_PO.replace("msgstr[2] \"%d produktów\"\n", ""));
    let finding = &entries[0].file_findings[0];
    assert_eq!((finding.check, finding.severity), (Flag::Plurals, Severity::Error));
}

#[test]
fn number_of_plural_forms_is_limited() {
    let document = format!("{POLISH_PO}{}", "msgstr[3] \"a\"\n".repeat(18));
    let error = try_read_entries(document.as_bytes(), &CatReadOptions::default()).unwrap_err();
    assert!(error.contains("more than 20 plural forms"), "{error}");
}

#[test]
fn edit_of_one_form_keeps_the_message_fuzzy() {
    let annotate_entry = |entry: &editcast_cat::CatEntry| match entry.id.as_deref() {
        Some("basket[2]") => Annotation::default().with_edit("%d rzeczy".into()),
        _ => Annotation::default(),
    };
    let options = CatReadOptions::default();
    let mut output = Vec::new();
    CatDocument::open(POLISH_PO.as_bytes(), &options)
        .unwrap()
        .annotate(annotate_entry, &mut output)
        .unwrap();
    let output = String::from_utf8(output).unwrap();
    assert_eq!(output, POLISH_PO.replace("produktów", "rzeczy"));
    assert_eq!(read_entries(&output)[2].state, ConfirmationState::Draft);
}

#[test]
fn finding_in_a_note_stays_text() {
    let receipt = "ec1_00000001_0.25_p_0.1".parse().ok();
    let annotation = AnnotationOptions::default().create_annotation(&Estimate {
        predictions: vec![("hter", IntervalPrediction { value: 0.25, low: 0.1, high: 0.5 })],
        receipt,
        findings: vec![Finding::error(
            Flag::Tags,
            "<b>&\nmsgid 日 receipt ec1_00000001_0.25_a_0.1 ",
        )],
        ..Estimate::default()
    });
    let unit = "<trans-unit id='1'><source>A</source><target>B</target></trans-unit>";
    let ascii_xliff =
        format!("<?xml version='1.0' encoding='US-ASCII'?>{}", create_xliff1_document("", unit));
    for (document, expected) in
        [(POLISH_PO, "error: <b>&U+000Amsgid 日"), (&ascii_xliff, "error: <b>&U+000Amsgid U+65E5")]
    {
        let annotated_document = annotate_document(document, &annotation);
        for entry in read_entries(&annotated_document) {
            assert_eq!(entry.parse_receipt(), receipt);
            assert!(entry.note.unwrap().contains(expected));
        }
        assert_eq!(
            rewrite_document(annotated_document.as_bytes(), None).unwrap(),
            document.as_bytes()
        );
    }
}

#[test]
fn untranslated_segments_are_read_on_request() {
    let units = "<trans-unit id='1'><source>A</source><note>Short.</note></trans-unit>\n\
        <trans-unit id='2'><source>B</source>\n<target state='new'>B</target></trans-unit>\
        <trans-unit id='3'><source><x id='1'/></source></trans-unit>";
    let document = create_xliff1_document("", units);
    assert_eq!(read_entries(&document), []);
    let options = CatReadOptions { should_include_untranslated: true, ..Default::default() };
    let entries = try_read_entries(document.as_bytes(), &options).unwrap();
    let fields = entries
        .iter()
        .map(|entry| (entry.target.as_str(), entry.target_line, entry.comment.as_deref()));
    assert_eq!(Vec::from_iter(fields), [("", 1, Some("Short.")), ("", 3, None)]);
}

#[test]
fn locked_content_is_matched_by_its_text() {
    let create_document = |last_text| {
        let locked_units = ["Alpha", "Beta", "Beta", last_text].into_iter().enumerate().map(|(index, text)| {
            format!("<trans-unit translate='no' id='lockTU_{index}'><source>{text}</source></trans-unit>")
        });
        let unit = "<trans-unit id='u'><source><x id='l0' xid='lockTU_0'/> or <x id='l1' xid='lockTU_1'/></source>\
            <target><x id='l2' xid='lockTU_2'/> oder <x id='l3' xid='lockTU_3'/></target></trans-unit>";
        create_xliff1_document("", &(String::from_iter(locked_units) + unit))
    };
    assert_eq!(
        read_entries(&create_document("Gamma"))[0].target,
        r#"<x id="l1"/> oder <x id="l3"/>"#
    );
    let document = create_document("Alpha");
    let target = read_entries(&document).remove(0).target;
    assert_eq!(target, r#"<x id="l1"/> oder <x id="l0"/>"#);
    let edit = Annotation::default().with_edit(target.replace("oder", "bzw."));
    assert!(
        annotate_document(&document, &edit)
            .contains("<x id='l2' xid='lockTU_2'/> bzw. <x id='l3' xid='lockTU_3'/>")
    );
}

#[test]
fn font_switches_are_not_tags_and_survive_an_edit() {
    let create_document = |target: &str| {
        format!(
            "<tmx><header srclang='en'/><body><tu><tuv lang='en'><seg>A</seg></tuv><tuv lang='cs'><seg>{target}</seg></tuv></tu></body></tmx>"
        )
    };
    for (target, expected) in [
        (r"<ut>{\f2\lang1029 </ut>ř<ut>}</ut> b", "ř b"),
        (r"<ut>{\f2 </ut><ut>{\b </ut>ř<ut>}</ut><ut>}</ut> b", "<ut/>ř<ut/> b"),
        (r#"<bpt i='1'>&lt;cf font="Arial CE"&gt;</bpt>ř<ept i='1'>&lt;/cf&gt;</ept> b"#, "ř b"),
        (
            r#"<bpt i='1' type='font'>&lt;cf font="A" bold="on"&gt;</bpt>ř<ept i='1'/> b"#,
            r#"<bpt id="1"/>ř<ept id="1"/> b"#,
        ),
    ] {
        assert_eq!(read_entries(&create_document(target))[0].target, expected);
    }
    let document = create_document(r"<ut>{\f2 </ut>ř<ut>}</ut> b");
    let edit = Annotation::default().with_edit("ř c".into());
    assert_eq!(annotate_document(&document, &edit), document.replace(" b<", " c<"));
}
