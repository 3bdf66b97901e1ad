use editcast_record::PluralForm;
use editcast_resources::ResourceFormat::Fluent;

use crate::{list_findings, list_rows, pair_texts};

const PLURAL_SOURCE: &str =
    "n = You have { $n ->\n [0] no files\n [one] a file\n *[other] { $n } files\n}.";

#[test]
fn reads_attributes_terms_and_comments() {
    let source = "-app = Acme\n# Button\nopen = Open {-app}\n  .title = At {DATETIME($d, hour: \"numeric\")}\n  .accesskey = O\n";
    let target = "-app = { $case ->\n *[nom] Acme\n [gen] Acmes\n}\n  .gender = n\n-own = x\nopen = {-app(case: \"gen\")}\n  .title = Um\n    {$d}\n";
    let pairing = pair_texts(Fluent, source, target, "de");
    assert_eq!(
        list_rows(&pairing),
        [
            "-app[nom]: Acme => Acme",
            "-app[gen]: Acme => Acmes",
            "open: Open { -app } => { -app(case: \"gen\") }",
            "open.title: At { DATETIME($d, hour: \"numeric\") } => Um\n{ $d }",
        ]
    );
    let row = &pairing.rows[3];
    assert_eq!((&*row.key, row.target_line, row.comment.as_deref()), ("open", 8, Some("Button")));
    assert_eq!(pairing.findings, []);
}

#[test]
fn pairs_variants_by_their_numbers() {
    let target = "n = { NUMBER($n) ->\n [0] 0\n [one] 1\n [few] 2\n *[other] { $n }\n}";
    let pairing = pair_texts(Fluent, PLURAL_SOURCE, target, "pl");
    assert_eq!(
        list_rows(&pairing),
        [
            "n[0]: You have no files. => 0",
            "n[one]: You have a file. => 1",
            "n[few]: You have { $n } files. => 2",
            "n[other]: You have { $n } files. => { $n }",
        ]
    );
    assert_eq!(pairing.rows[1].plural_form, Some(PluralForm::SingleNumber));
    assert_eq!(pairing.findings, []);
    let uninflected = pair_texts(Fluent, PLURAL_SOURCE, "n = { $n }件", "ja");
    assert_eq!(list_rows(&uninflected), ["n: You have { $n } files. => { $n }件"]);
    assert_eq!(uninflected.findings, []);
}

#[test]
fn reports_missing_categories_and_translated_identifiers() {
    for (target, expected) in [
        (
            "$n ->\n [one] a\n *[other] { $n }",
            "Error Plurals 1: `n` lacks the plural form `few`, which pl needs",
        ),
        (
            "$n ->\n [one] a\n *[other] b",
            "Warning Plurals 1: `n` lacks the plural form `few`, which pl needs",
        ),
        (
            "$ile ->\n [one] a\n [few] b\n *[many] c",
            "Error Plurals 1: `n` selects on `$ile`, but the source on `$n`",
        ),
        (
            "$n ->\n [one] a\n [few] b\n [zero_] c\n *[many] d",
            "Error Plurals 4: `n` has the form `zero_`, which is not a CLDR plural category",
        ),
    ] {
        let pairing = pair_texts(Fluent, PLURAL_SOURCE, &format!("n = {{ {target}\n}}"), "pl");
        assert_eq!(list_findings(&pairing), [expected]);
    }
}

#[test]
fn pairs_nested_selects_in_any_order() {
    let source =
        "m = { $g ->\n [f] her { $n ->\n [one] cat\n *[other] cats\n }\n *[other] their pets\n}";
    let target = "m = { $n ->\n [one] { $g ->\n [f] a\n *[other] b\n }\n *[other] c\n}";
    assert_eq!(
        list_rows(&pair_texts(Fluent, source, target, "de")),
        [
            "m[n=one,g=f]: her cat => a",
            "m[n=one,g=other]: their pets => b",
            "m[n=other]: their pets => c"
        ]
    );
    assert_eq!(
        list_findings(&pair_texts(Fluent, source, &target.replace("[f]", "[w]"), "de")),
        ["Error Plurals 3: `m` has the branch `w` in place of `f`"]
    );
}

#[test]
fn reports_broken_entry_once_and_reads_others() {
    let pairing = pair_texts(Fluent, "a =\n .label = A\nb = B\n", "a = { $x y }\nb = b\n", "de");
    assert_eq!(list_rows(&pairing), ["b: B => b"]);
    assert_eq!(
        list_findings(&pairing),
        ["Error FileSyntax 1: invalid Fluent entry: Expected a token starting with \"}\""]
    );
}
