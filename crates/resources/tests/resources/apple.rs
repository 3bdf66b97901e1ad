use editcast_resources::{
    ResourceFormat::{AppleStrings, AppleStringsdict, Xcstrings},
    TranslationState, decode_resource, parse_resource,
};
use proptest::{prelude::*, test_runner::RngSeed};

use crate::{get_parse_error, list_findings, list_rows, pair_texts};

#[test]
fn reads_strings_with_comments_and_escapes() {
    let source = "/* Title */\n\"a\" = \"A\"; // of a\nb = \"B\";\n\"Save as\";";
    let target = "a = \"\\\"\\U00e4\\\"\\n\";\r\n\"b\"\r\n=\r\n'x\r\ny';\"Save as\"=\"Sichern\";";
    let pairing = pair_texts(AppleStrings, source, target, "de");
    assert_eq!(
        list_rows(&pairing),
        ["a: A => \"ä\"\n", "b: B => x\ny", "Save as: Save as => Sichern"]
    );
    let comments = Vec::from_iter(pairing.rows.iter().map(|row| row.comment.as_deref()));
    assert_eq!(comments, [Some("Title"), None, None]);
    assert_eq!(pairing.rows[2].target_line, 5);
}

#[test]
fn uses_keys_as_sources_if_source_file_is_empty() {
    let pairing = pair_texts(AppleStrings, "/* Empty */", "\"Open\" = \"Öffnen\";", "de");
    assert_eq!(list_rows(&pairing), ["Open: Open => Öffnen"]);
}

#[test]
fn names_line_of_missing_semicolon() {
    let error = get_parse_error(AppleStrings, "a = b;\n\"c\" = \"d\"\n\n\"e\" = \"f\";");
    assert!(error.starts_with("line 2: invalid Apple .strings file: expected `;`"), "{error}");
}

#[test]
fn decodes_utf16_only_with_byte_order_mark() {
    let bytes = Vec::from_iter("\u{feff}a = b;".encode_utf16().flat_map(u16::to_le_bytes));
    assert_eq!(decode_resource(AppleStrings, &bytes).unwrap(), "a = b;");
    assert!(decode_resource(AppleStrings, &bytes[2..]).is_err());
    assert_eq!(decode_resource(AppleStrings, b"a = b;\nc = \"\xe4\";").unwrap_err().line, 2);
}

/// Creates a file with the key `k`. A variable is written as `name|one|other`.
pub fn create_stringsdict(format_string: &str, variables: &[&str]) -> String {
    let mut text = format!(
        "<plist><dict><key>k</key><dict><key>NSStringLocalizedFormatKey</key><string>{format_string}</string>"
    );
    for variable in variables {
        let fields = Vec::from_iter(variable.split('|'));
        text += &format!(
            "<key>{}</key><dict><key>NSStringFormatValueTypeKey</key><string>d</string>\
             <key>one</key><string>{}</string><key>other</key><string>{}</string></dict>",
            fields[0], fields[1], fields[2]
        );
    }
    text + "</dict></dict></plist>"
}

#[test]
fn inlines_renamed_stringsdict_variable() {
    let source = create_stringsdict("%#@files@", &["files|One file left|%d files left"]);
    let target = create_stringsdict("Noch %#@n@", &["n|eine Datei|%d Dateien"]);
    let pairing = pair_texts(AppleStringsdict, &source, &target, "de");
    assert_eq!(
        list_rows(&pairing),
        ["k[one]: One file left => Noch eine Datei", "k[other]: %d files left => Noch %d Dateien"]
    );
    assert_eq!(pairing.findings, []);
}

#[test]
fn varies_one_stringsdict_variable_at_a_time() {
    let source = create_stringsdict("%#@a@ in %#@b@", &["a|a file|%d files", "b|a list|%d lists"]);
    let target =
        create_stringsdict("%2$#@b@: %1$#@a@", &["a|Datei|%d Dateien", "b|Liste|%d Listen"]);
    assert_eq!(
        list_rows(&pair_texts(AppleStringsdict, &source, &target, "de")),
        [
            "k[b=one]: %1$d files in a list => Liste: %1$d Dateien",
            "k[b=other]: %1$d files in %2$d lists => %2$d Listen: %1$d Dateien",
            "k[a=one]: a file in %2$d lists => %2$d Listen: Datei",
        ]
    );
}

pub const CATALOG: &str = r#"{"sourceLanguage": "en", "strings": {
    "Open %@": {"comment": "Menu", "localizations": {
        "de": {"stringUnit": {"state": "needs_review", "value": "%@ öffnen"}},
        "zh-Hans": {"stringUnit": {"state": "translated", "value": "打开%@"}}}},
    "tap": {"localizations": {
        "en": {"variations": {"device": {"mac": {"stringUnit": {"value": "Click"}}, "other": {"stringUnit": {"value": "Tap"}}}}},
        "de": {"variations": {"device": {"mac": {"stringUnit": {"value": "Klicken"}}, "ipad": {"stringUnit": {"value": "Tippen"}}}}}}},
    "%@ has %lld cats": {"localizations": {"de": {"stringUnit": {"value": "%1$@ hat %#@cats@"},
        "substitutions": {"cats": {"argNum": 2, "formatSpecifier": "lld", "variations": {"plural": {
            "one": {"stringUnit": {"value": "eine Katze"}}, "other": {"stringUnit": {"value": "%arg Katzen"}}}}}}}}},
    "Acme": {"shouldTranslate": false},
    "Old": {"extractionState": "stale"},
    "New": {}
}}"#;

#[test]
fn reads_one_language_of_string_catalog() {
    let pairing = pair_texts(Xcstrings, CATALOG, CATALOG, "de");
    assert_eq!(
        list_rows(&pairing),
        [
            "Open %@: Open %@ => %@ öffnen",
            "tap[mac]: Click => Klicken",
            "tap[ipad]: Tap => Tippen",
            "%@ has %lld cats[one]: %@ has %lld cats => %1$@ hat eine Katze",
            "%@ has %lld cats[other]: %@ has %lld cats => %1$@ hat %2$lld Katzen",
        ]
    );
    let row = &pairing.rows[0];
    assert_eq!((row.target_line, row.comment.as_deref()), (3, Some("Menu")));
    assert_eq!(row.state, Some(TranslationState::NeedsReview));
    assert_eq!(list_findings(&pairing), ["Error MissingKey -: key `New` is not translated"]);
    assert_eq!(
        list_rows(&pair_texts(Xcstrings, CATALOG, CATALOG, "zh")),
        ["Open %@: Open %@ => 打开%@"]
    );
    assert_eq!(parse_resource(Xcstrings, CATALOG).unwrap().target_languages().len(), 2);
}

#[test]
fn source_without_words_needs_no_translation() {
    for key in ["%lld", "%@: %.2f%%", "%1$lld/%2$lld"] {
        let catalog = CATALOG.replace("New", key);
        assert_eq!(pair_texts(Xcstrings, &catalog, &catalog, "de").findings, [], "{key}");
    }
    for key in ["%lld h", "%llds", "5% off"] {
        let catalog = CATALOG.replace("New", key);
        assert_eq!(pair_texts(Xcstrings, &catalog, &catalog, "de").findings.len(), 1, "{key}");
    }
}

#[test]
fn reports_changed_value_type_and_undefined_variable() {
    let source = create_stringsdict("%#@n@", &["n|a file|%d files"]);
    let list_target_findings = |old_text, new_text| {
        list_findings(&pair_texts(
            AppleStringsdict,
            &source,
            &source.replace(old_text, new_text),
            "de",
        ))
    };
    assert_eq!(list_target_findings(">d<", ">lu<"), [""; 0]);
    assert_eq!(
        list_target_findings(">d<", ">@<"),
        ["Error Placeholders 1: the value type of variable `n` is `@`, but `d` in the source"]
    );
    assert_eq!(
        list_target_findings("@n@", "@Anzahl@"),
        ["Error FileSyntax 1: `k` uses the variable `Anzahl`, which it does not define"]
    );
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..<_>::default() })]

    #[test]
    fn escaped_string_round_trips(text in "[a\"'\\\\;=/* \n\té😀U]{1,12}", escapes_unicode: bool) {
        let escaped: String = if escapes_unicode {
            text.encode_utf16().map(|unit| format!("\\U{unit:04x}")).collect()
        } else {
            text.replace('\\', "\\\\").replace('"', "\\\"")
        };
        let pairing = pair_texts(AppleStrings, "a = b;", &format!("a = \"{escaped}\";"), "de");
        prop_assert_eq!(&pairing.rows[0].target, &text);
    }
}
