use editcast_record::{MessageSyntax, PluralForm};
use editcast_resources::{ResourceFormat::Android, ResourcePairing};

use crate::{get_parse_error, list_findings, list_rows, pair_texts};

fn pair_elements(source: &str, target: &str, language: &str) -> ResourcePairing {
    let wrap_elements = |elements| {
        format!(
            "<resources xmlns:xliff='urn:oasis:names:tc:xliff:document:1.2' \
             xmlns:tools='http://schemas.android.com/tools'>{elements}</resources>"
        )
    };
    pair_texts(Android, &wrap_elements(source), &wrap_elements(target), language)
}

fn pair_string(markup: &str) -> ResourcePairing {
    pair_elements(
        "<string name='a'>x</string>",
        &format!("<string name='a'>{markup}</string>"),
        "fr",
    )
}

#[test]
fn resolves_text_as_aapt_does() {
    for (markup, expected) in [
        (r#"l\'\"eau\"\n\u00e9\ud83d\ude00 \@\\"#, "l'\"eau\"\né😀 @\\"),
        ("\n  a \n  b  ", "a b"),
        ("\"  l'eau  \"", "  l'eau  "),
        ("a\u{a0}: &amp; &lt;b>", "a\u{a0}: & <b>"),
        ("\"à \"<xliff:g id='t'>%1$s</xliff:g>\" h\"", "à %1$s h"),
        ("<b>a</b> <a href='u'>b</a><br/>c<!-- d -->e", "<b>a</b> <a href=\"u\">b</a><br/>ce"),
        ("<![CDATA[<a href=\"u\">b</a>]]>", "<a href=\"u\">b</a>"),
    ] {
        let pairing = pair_string(markup);
        assert_eq!(pairing.rows[0].target, expected);
        assert_eq!(pairing.findings, [], "{markup}");
    }
}

#[test]
fn reports_unescaped_quotes_and_invalid_escapes() {
    for (markup, expected) in [
        ("l'eau d'ici", "Error FileSyntax 1: unescaped apostrophe; write `\\'`"),
        ("<![CDATA[l'eau]]>", "Warning FileSyntax 1: unescaped apostrophe; write `\\'`"),
        ("sur \"OK\"", "Warning FileSyntax 1: Android removes an unescaped `\"`; write `\\\"`"),
        (
            "\\u00g9",
            "Error FileSyntax 1: `\\u` must be followed by the four hexadecimal digits of a character",
        ),
    ] {
        assert_eq!(list_findings(&pair_string(markup)), [expected]);
    }
}

#[test]
fn pairs_plural_forms_by_their_numbers() {
    let source = "<!-- Inbox -->\n<plurals name='n'>\n<item quantity='one'>One file</item>\n\
                  <item quantity='other'>%d files</item></plurals>";
    let target = "<plurals name='n'><item quantity='one'>%d файл</item>\n\
                  <item quantity='few'>%d файла</item><item quantity='two'>два</item></plurals>";
    let pairing = pair_elements(source, target, "ru");
    assert_eq!(
        list_rows(&pairing)[..2],
        ["n[one]: One file => %d файл", "n[few]: %d files => %d файла"]
    );
    let row = &pairing.rows[1];
    assert_eq!((row.source_line, row.target_line, row.comment.as_deref()), (4, 2, Some("Inbox")));
    assert_eq!(pairing.rows[0].plural_form, Some(PluralForm::SeveralNumbers));
    assert_eq!(
        list_findings(&pairing),
        [
            "Warning Plurals 2: `n` has the plural form `two`, which ru does not use",
            "Error Plurals 1: `n` lacks the plural form `many`, which ru needs",
        ]
    );
    let french = pair_elements(source, source, "fr");
    assert_eq!(french.findings, []);
    assert_eq!(french.rows[0].plural_form, Some(PluralForm::SingleNumber));
}

#[test]
fn requires_only_translatable_strings_outside_overlays() {
    let source = "<string name='a'>A</string><string name='b' translatable='false'>B</string>\
                  <string name='c'>@string/a</string><string name='d' tools:ignore='MissingTranslation'>D</string>\
                  <string name='e'>E</string><string name='f' translatable='false'>F</string>";
    let target =
        "<string name='b'>B</string><string name='e'>@string/a</string><string name='z'>Z</string>";
    let pairing = pair_elements(source, target, "de");
    assert_eq!(pairing.rows, []);
    assert_eq!(
        list_findings(&pairing),
        [
            "Warning ObsoleteKey 1: key `b` is marked as not translatable in the source",
            "Error MissingKey -: key `a` is not translated",
            "Warning ObsoleteKey 1: key `z` is not in the source file",
        ]
    );
    assert_eq!(pair_elements(source, "", "en-GB").findings, []);
}

#[test]
fn keeps_arrays_products_and_strings_of_one_name_apart() {
    let source = "<string name='a'>Phone</string><string name='a' product='tablet'>Tablet</string>\
                  <string-array name='a'><item>X</item><item>Y</item></string-array>";
    let pairing = pair_elements(source, &source.replace("<item>Y</item>", ""), "en-GB");
    assert_eq!(
        list_rows(&pairing),
        ["a: Phone => Phone", "a[tablet]: Tablet => Tablet", "a[0]: X => X"]
    );
    assert_eq!(list_findings(&pairing), ["Error MissingKey -: array item `a[1]` is missing"]);
}

#[test]
fn sets_syntax_only_for_format_strings() {
    let elements = "<string name='a'>%d</string><string name='b' formatted='false'>5% or 6%</string>\
                    <string name='c'>{name}</string><string name='d'>{n, plural, other {#}}</string>";
    let rows = pair_elements(elements, elements, "de").rows;
    let syntaxes = Vec::from_iter(rows.iter().map(|row| row.syntax));
    assert_eq!(syntaxes, [Some(MessageSyntax::JavaPrintf), None, None, Some(MessageSyntax::Icu)]);
}

#[test]
fn reports_duplicates_and_malformed_xml_with_their_lines() {
    let element = "<string name='a'>A</string>\n";
    assert_eq!(
        list_findings(&pair_elements(element, &element.repeat(2), "de")),
        ["Error DuplicateKey 2: key `a` is already defined on line 1"]
    );
    let error =
        get_parse_error(Android, "<resources>\n<string name='a'>A & B</string></resources>");
    assert!(error.starts_with("line 2: invalid Android XML file: "), "{error}");
}

#[test]
fn reports_unescaped_reference_prefix() {
    for (markup, expected) in [
        (
            "@vous",
            Some("Warning FileSyntax 1: an initial `@` marks a resource reference; write `\\@`"),
        ),
        (
            " ?Que faire",
            Some("Error FileSyntax 1: an initial `?` marks a theme attribute; write `\\?`"),
        ),
        ("\\@vous", None),
        ("\"?Que faire\"", None),
        ("?", None),
        ("?colorAccent", None),
        ("?android:attr/text", None),
        ("@android:string/ok", None),
    ] {
        assert_eq!(list_findings(&pair_string(markup)), expected.as_slice(), "{markup}");
    }
}

#[test]
fn reports_changed_protected_text() {
    let source =
        "<string name='a'>Use <xliff:g>SUMMER</xliff:g> for <xliff:g>%s</xliff:g></string>";
    let pair_target =
        |text| pair_elements(source, &format!("<string name='a'>{text}</string>"), "de");
    assert_eq!(pair_target("Nutze SUMMER für %1$s").findings, []);
    assert_eq!(
        list_findings(&pair_target("Nutze <xliff:g>SOMMER</xliff:g> für %s")),
        ["Error Placeholders 1: `SUMMER` is in `<xliff:g>`, so it must stay unchanged"]
    );
}
