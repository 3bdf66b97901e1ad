use editcast_record::MessageSyntax;
use editcast_resources::ResourceFormat::{Arb, Json};

use crate::{get_parse_error, list_findings, list_rows, pair_texts};

#[test]
fn joins_nested_keys_and_reports_untranslated_ones() {
    let source = r#"{"$schema": "x", "a": {"b": "B", "list": ["X", {"c": "C"}]}, "d": "D", "e": "E", "size": 3}"#;
    let target =
        "{\"a.b\": \"b\",\n\"a\": {\"list\": [\"x\", {\"c\": \"c\"}]},\n\"d\": \"\", \"f\": \"f\"}";
    let pairing = pair_texts(Json, source, target, "de");
    assert_eq!(list_rows(&pairing), ["a.b: B => b", "a.list[0]: X => x", "a.list[1].c: C => c"]);
    assert_eq!(
        list_findings(&pairing),
        [
            "Error MissingKey 3: key `d` is empty, so it is not translated",
            "Error MissingKey -: key `e` is not translated",
            "Warning ObsoleteKey 3: key `f` is not in the source file",
        ]
    );
}

#[test]
fn groups_i18next_plural_suffixes() {
    let source = r#"{"n_zero": "None", "n_one": "A file", "n_other": "{{count}} files"}"#;
    let polish = pair_texts(Json, source, r#"{"n_zero": "0", "n_one": "1", "n_few": "2"}"#, "pl");
    assert_eq!(
        list_rows(&polish),
        ["n[zero]: None => 0", "n[one]: A file => 1", "n[few]: {{count}} files => 2"]
    );
    assert_eq!(
        list_findings(&polish),
        ["Error Plurals 1: `n` lacks the plural form `many`, which pl needs"]
    );
    assert_eq!(polish.rows[0].syntax, Some(MessageSyntax::I18next));
    let japanese = pair_texts(Json, source, r#"{"n_other": "件"}"#, "ja");
    assert_eq!(list_rows(&japanese), ["n[other]: {{count}} files => 件"]);
    assert_eq!(japanese.findings, []);
    assert_eq!(pair_texts(Json, source, r#"{"n_other": "x"}"#, "en-GB").findings, []);
}

#[test]
fn groups_numbered_ordinal_and_added_plural_forms() {
    let source = r#"{"a": "A file", "a_plural": "{{count}} files", "b": "Items: {{count}}",
        "c_ordinal_one": "st", "c_ordinal_two": "nd", "c_ordinal_other": "{{count}}th"}"#;
    let target = r#"{"a_0": "1", "a_1": "2", "a_2": "5", "b_one": "1", "b_few": "2", "b_many": "5",
        "b_other": "1,5", "c_ordinal_other": "й"}"#;
    let pairing = pair_texts(Json, source, target, "ru");
    let rows = list_rows(&pairing);
    assert_eq!(rows[..2], ["a[0]: A file => 1", "a[1]: {{count}} files => 2"]);
    assert_eq!(
        rows[6..],
        ["b[other]: Items: {{count}} => 1,5", "c_ordinal[other]: {{count}}th => й"]
    );
    assert_eq!(pairing.findings, []);
}

#[test]
fn keeps_keys_that_only_resemble_plural_forms() {
    let text = r#"{"step_one": "A", "step_two": "B", "gender_other": "C", "user": "D", "user_plural": "E",
        "reason": {"spam": "F", "other": "G"}}"#;
    let pairing = pair_texts(Json, text, text, "ru");
    assert_eq!(pairing.findings, []);
    assert_eq!(pairing.rows.iter().filter(|row| row.id == row.key).count(), 7);
}

#[test]
fn reads_extension_messages_and_checks_their_placeholders() {
    let source = r#"// Comment
        {"a": {"message": "Hi $USER$, $$5", "description": "Greeting", "placeholders": {"user": {"content": "$1"}}}}"#;
    let pairing = pair_texts(Json, source, r#"{"a": {"message": "$1$2 Hallo $USER$"}}"#, "de");
    let row = &pairing.rows[0];
    assert_eq!(
        (&*row.id, row.comment.as_deref(), row.syntax),
        ("a", Some("Greeting"), Some(MessageSyntax::Chrome))
    );
    assert_eq!(
        list_findings(&pairing),
        ["Error FileSyntax 1: `$USER$` is not defined in the message's `placeholders`"]
    );
    assert_eq!(pair_texts(Json, source, source, "de").findings, []);
}

#[test]
fn takes_syntax_from_evidence_in_source_file() {
    for (source, expected) in [
        (r#"{"a": "Hi {name}"}"#, None),
        (r#"{"a": "Hi {name}", "b": "{n, plural, other {{n} x}}"}"#, Some(MessageSyntax::Icu)),
        (r#"{"a": {"defaultMessage": "Hi {name}"}}"#, Some(MessageSyntax::Icu)),
        (r#"[{"id": "a", "defaultMessage": "Hi {name}"}]"#, Some(MessageSyntax::Icu)),
        (r#"{"a": {"message": "Hi {name}"}}"#, None),
        (r#"{"a": "Hi", "b": "{{name}}"}"#, Some(MessageSyntax::I18next)),
        (r#"{"a": "Hi %s", "b": "{{name}}"}"#, None),
        (r#"{"en": {"a": "Hi"}}"#, None),
    ] {
        assert_eq!(
            pair_texts(Json, source, r#"{"a": "x"}"#, "de").rows[0].syntax,
            expected,
            "{source}"
        );
    }
}

#[test]
fn reads_arb_descriptions_and_checks_its_locale() {
    let source = r#"{"@@locale": "en", "n": "{n, plural, one{a} other{b}}", "@n": {"description": "Count"}}"#;
    let pairing = pair_texts(Arb, source, source, "de");
    assert_eq!(pairing.rows.len(), 1);
    assert_eq!(pairing.rows[0].comment.as_deref(), Some("Count"));
    assert_eq!(pairing.rows[0].syntax, Some(MessageSyntax::Arb));
    assert_eq!(
        list_findings(&pairing),
        ["Error FileSyntax 1: the file declares the locale `en`, expected `de`"]
    );
}

#[test]
fn uses_last_of_duplicate_keys() {
    let target = "{\"a\": \"1\", \"m\": {},\n\"a\": \"2\",\n\"a\": \"2\",\n\"m\": {}}";
    let pairing = pair_texts(Json, r#"{"a": "A"}"#, target, "de");
    assert_eq!(list_rows(&pairing), ["a: A => 2"]);
    assert_eq!(
        list_findings(&pairing),
        [
            "Error DuplicateKey 2: key `a` is already defined on line 1",
            "Warning DuplicateKey 3: key `a` is already defined on line 2",
            "Error DuplicateKey 4: key `m` is already defined on line 1",
        ]
    );
}

#[test]
fn rejects_what_json_parsers_reject() {
    for text in [
        "{\n\"a\": \"b\",}",
        "{\n// Note\n\"a\": \"b\"}",
        "{\n\"a\": \"b\nc\"}",
        "{\n\"a\": \"b\\'\"}",
        "{}\n```",
    ] {
        let error = get_parse_error(Json, text);
        assert!(error.starts_with("line 2: invalid JSON file: "), "{text}: {error}");
    }
}

#[test]
fn reports_locale_root_in_only_one_file() {
    let flat = r#"{"a": "A"}"#;
    let wrapped_source = r#"{"en": {"a": "A"}}"#;
    let wrapped_target = r#"{"de": {"a": "a"}}"#;
    assert_eq!(
        list_findings(&pair_texts(Json, flat, wrapped_target, "de")),
        [
            "Error FileSyntax 1: the messages are under the root key `de`, but the source file has no such key"
        ]
    );
    assert_eq!(
        list_findings(&pair_texts(Json, wrapped_source, flat, "de")),
        ["Error FileSyntax 1: the locale is missing as the root key; the source file has `en`"]
    );
    assert_eq!(pair_texts(Json, wrapped_source, wrapped_target, "de").findings, []);
}

#[test]
fn compares_arguments_of_extension_placeholders() {
    let create_file = |name, content| {
        format!(
            r#"{{"a": {{"message": "$URL$", "placeholders": {{"{name}": {{"content": "{content}"}}}}}}}}"#
        )
    };
    let source = create_file("url", "/en/$2");
    assert_eq!(pair_texts(Json, &source, &create_file("url", "/de/$2"), "de").findings, []);
    assert_eq!(
        list_findings(&pair_texts(Json, &source, &create_file("URL", "$1"), "de")),
        [
            "Error Placeholders 1: the content of placeholder `url` is `$1`, but `/en/$2` in the source"
        ]
    );
}

#[test]
fn reports_missing_vue_plural_separators() {
    let plural = "no apples | one apple | {count} apples";
    let merged = Some("Error Plurals 1: `a` lacks the `|` between its plural forms");
    let single = Some("Warning Plurals 1: `a` has plural forms in the source, but none here");
    for (source, target, language, expected) in [
        (plural, "keine Äpfel, ein Apfel, {count} Äpfel", "de", merged),
        (plural, "{count} Apfel / {count} Äpfel", "de", merged),
        (plural, "なし｜{count}個", "ja", merged),
        (plural, "Äpfel: {count}", "de", single),
        (plural, "ein Apfel | {count} Äpfel", "de", None),
        (plural, "{count}個", "ja", None),
        ("Inbox | {count} unread", "Eingang: {count} ungelesen", "de", None),
    ] {
        let [source, target] = [source, target].map(|text| format!(r#"{{"a": "{text}"}}"#));
        let findings = list_findings(&pair_texts(Json, &source, &target, language));
        assert_eq!(findings, expected.as_slice(), "{target}");
    }
}
