use editcast_record::MessageSyntax;
use editcast_resources::ResourceFormat::Yaml;

use crate::{get_parse_error, list_findings, list_rows, pair_texts};

#[test]
fn reads_rails_plurals_comments_and_block_scalars() {
    let source = "en:\n  # Inbox\n  n:\n    one: A file\n    other: '%{count} files'\n  text: |\n    a\n    b\n";
    let target = "ja:\n  text: >-\n    x\n    y\n  n:\n    other: \"%{count}件\"\n";
    let pairing = pair_texts(Yaml, source, target, "ja");
    assert_eq!(
        list_rows(&pairing),
        ["text: a\nb\n => x y", "n[other]: %{count} files => %{count}件"]
    );
    let row = &pairing.rows[1];
    assert_eq!((row.source_line, row.target_line, row.comment.as_deref()), (5, 6, Some("Inbox")));
    assert_eq!(row.syntax, Some(MessageSyntax::Ruby));
    assert_eq!(pairing.findings, []);
}

#[test]
fn expands_aliases_and_merge_keys() {
    let text = "a: &shared\n  x: X\n  y: Y\nb:\n  <<: *shared\n  y: Z\n";
    let pairing = pair_texts(Yaml, text, text, "de");
    assert_eq!(list_rows(&pairing)[2..], ["b.y: Z => Z", "b.x: X => X"]);
    assert_eq!(pairing.findings, []);
    assert_eq!(pairing.rows[0].syntax, None);
}

#[test]
fn skips_settings_and_symbols() {
    let source = "en:\n  date: {formats: {short: '%b %d'}, order: [year]}\n  a: :b\n  c: 3\n";
    let pairing = pair_texts(Yaml, source, "de:\n  date: {formats: {short: '%e. %b'}}\n", "de");
    assert_eq!(pairing, Default::default());
}

#[test]
fn reports_copied_root_key_and_unquoted_boolean() {
    assert_eq!(
        list_findings(&pair_texts(Yaml, "en:\n  deny: 'No'\n", "en:\n  deny: No\n", "es")),
        [
            "Error FileSyntax 2: Rails reads an unquoted `No` as a boolean; write \"No\"",
            "Error FileSyntax 1: the file declares the locale `en`, expected `es`",
        ]
    );
}

#[test]
fn names_line_of_syntax_error() {
    for text in ["de:\n  a: b: c\n", "de:\n  a: %{name} ist da\n", "de:\n  a: &x [*x]\n"] {
        let error = get_parse_error(Yaml, text);
        assert!(error.starts_with("line 2: invalid YAML file: "), "{text}: {error}");
    }
}
