//! Corrupted and oversized input.

use editcast_resources::{
    PairingOptions, ResourceErrorKind, ResourceFormat, pair_resources, parse_resource,
};
use proptest::{collection::vec, prelude::*, sample::select, test_runner::RngSeed};

use crate::apple::{CATALOG, create_stringsdict};

fn create_samples() -> Vec<(ResourceFormat, String)> {
    use ResourceFormat::*;
    let samples = [
        (
            Android,
            "<resources><!-- c --><plurals name='a'><item quantity='one'>\"é\" <b>\\u00e9</b></item></plurals><string-array name='b'><item>x</item></string-array></resources>",
        ),
        (AppleStrings, "/* c */\n\"a\" = \"é\\U00e9\"; // d\nb;"),
        (AppleStringsdict, &create_stringsdict("%#@a@ é %2$#@b@", &["a|%#@b@|%d", "b|é|%d%%"])),
        (Xcstrings, CATALOG),
        (
            Json,
            r#"{"a": "é", "a_plural": "{{count}}", "a_0": "\u00e9", "b": {"one": "x", "other": ["y"]}}"#,
        ),
        (Json, r#"{"a": {"message": "é $A$ $$", "placeholders": {"a": {}}}}"#),
        (Properties, "# c\na\\ b = é\\u00e9\\\n  c\r\nd"),
        (Yaml, "de:\n  # c\n  a: &x {one: é, other: 'b'}\n  b:\n    <<: *x\n  c: |\n    é\n"),
        (
            Fluent,
            "# c\na = é { NUMBER($n) ->\n  [one] { \"\\u00e9\" }\n *[other] { -t(a: 1) }\n}\n  .b = é\r\n   é\n",
        ),
        (
            QtTs,
            "<TS><context><message><source>é</source><translation><numerusform>a</numerusform></translation></message></context></TS>",
        ),
        (
            Resx,
            "<!DOCTYPE root [<!ENTITY e 'é'>]><root><data name='a'><value>&e;</value></data></root>",
        ),
        (
            Srt,
            "1\n00:00:01,000 --> 00:00:02,000\n<i>é</i>\n\n2\n00:00:02,000 --> 00:00:03,000\n{\\an8}b\n",
        ),
        (WebVtt, "WEBVTT\n\nNOTE é\n\na\n00:01.000 --> 00:02.000\n<v é>b &amp;\n"),
    ];
    samples.into_iter().map(|(format, text)| (format, text.into())).collect()
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 5000, ..<_>::default() })]

    #[test]
    fn corrupted_file_gives_error_or_rows_with_valid_lines(
        (format, text) in select(create_samples()),
        mutations in vec((0..2000_usize, 0..4_usize, 0..2000_usize, 0..8_usize), 1..4),
    ) {
        let original = Vec::from_iter(text.chars());
        let mut characters = original.clone();
        for (target_index, removed_count, source_index, inserted_count) in mutations {
            let start = target_index % (characters.len() + 1);
            let inserted = original[source_index % original.len()..].iter().take(inserted_count);
            characters.splice(start..characters.len().min(start + removed_count), inserted.copied());
        }
        let corrupted = String::from_iter(characters);
        // The YAML parser reports the end of the file on the line after the last.
        let valid_lines = 1..=corrupted.split(['\n', '\r']).count() + 1;
        match parse_resource(format, &corrupted) {
            Err(error) => prop_assert!(valid_lines.contains(&error.line), "{error}"),
            Ok(file) => {
                let options = PairingOptions { target_language: "de".parse().ok(), ..<_>::default() };
                for source in [&parse_resource(format, &text).unwrap(), &file] {
                    let rows = pair_resources(source, &file, &options).rows;
                    prop_assert!(rows.iter().all(|row| valid_lines.contains(&row.target_line)));
                }
            }
        }
    }
}

#[test]
fn refuses_input_past_limits() {
    use ResourceFormat::*;
    let aliases = (1..40).map(|level| format!("a{level}: &a{level} [*a{0}, *a{0}]\n", level - 1));
    let long_text = "x".repeat(100_000);
    for (format, text) in [
        (Json, format!("{}{}", "[".repeat(100), "]".repeat(100))),
        (Json, format!("{{\"{long_text}\": {{}}}}")),
        (Yaml, format!("{}x", "- ".repeat(100))),
        (Yaml, format!("a0: &a0 {long_text}\n{}", String::from_iter(aliases))),
        (Fluent, format!("a = {}", "{\n".repeat(100_000))),
        (Fluent, format!("a = {{ {}", "F(\n".repeat(100_000))),
        (Fluent, format!("a = {{ $n ->\n{} *[b] c\n}}", " [a] b\n".repeat(300))),
        (
            Android,
            format!(
                "<resources><string name='a'>{}x{}</string></resources>",
                "<b>".repeat(5000),
                "</b>".repeat(5000)
            ),
        ),
        (
            Resx,
            format!(
                "<!DOCTYPE root [<!ENTITY e '{long_text}'>]><root>{}</root>",
                "&e;".repeat(10_000)
            ),
        ),
        (AppleStringsdict, create_stringsdict("%#@a@", &["a|%#@a@|%#@a@"])),
    ] {
        let error = parse_resource(format, &text).unwrap_err();
        assert!(matches!(error.kind, ResourceErrorKind::Limit { .. }), "{format:?}: {error}");
    }
}

#[test]
fn reads_fluent_at_nesting_limit_and_refuses_what_its_parser_mishandles() {
    assert_eq!(parse_resource(ResourceFormat::Fluent, "\na = b\r# {").unwrap_err().line, 2);
    let nested = format!("a = {}1{}", "{".repeat(128), "}".repeat(128));
    assert_eq!(parse_resource(ResourceFormat::Fluent, &nested).unwrap().findings(), []);
    assert_eq!(parse_resource(ResourceFormat::Fluent, "\na = { \"\\u00é\" }").unwrap_err().line, 2);
}
