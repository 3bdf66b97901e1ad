use editcast_record::{MessageSyntax::*, Segment, Severity};
use proptest::{collection::vec, prelude::*, sample::select, test_runner::RngSeed};

use super::{ParsedSegment, collect_findings, create_segment};

const FRAGMENTS: &[&str] = &[
    "%",
    "%s",
    "%1$d",
    "%%",
    "%(a)s",
    "%#@",
    "@",
    "{",
    "}",
    "{0}",
    "{a}",
    "{{",
    "}}",
    "{ $a }",
    "$",
    "$t(",
    "(",
    ")",
    "'",
    "''",
    "#",
    "{n, plural, one {",
    "} other {",
    "{g, select, other {",
    "{0,choice,0#",
    "[b]",
    "[/b]",
    "|",
    "<",
    ">",
    "<b>",
    "</b>",
    "<a href=\"",
    "\"",
    "/",
    "[",
    "](",
    "*",
    "**",
    "`",
    "_",
    "&",
    "amp;",
    "\\",
    "n",
    "https://",
    "a.com",
    ":",
    "!",
    ",",
    ".",
    " ",
    "\n",
    "1",
    "name",
    "é",
    "語",
    "▁",
    "😀",
];

fn generate_text() -> impl Strategy<Value = String> {
    vec(select(FRAGMENTS), 0..14).prop_map(|fragments| fragments.concat())
}

fn generate_segment() -> impl Strategy<Value = Segment> {
    let syntaxes = &[
        Plain,
        CPrintf,
        JavaPrintf,
        ApplePrintf,
        PythonPrintf,
        PythonBrace,
        JavaMessageFormat,
        Icu,
        Arb,
        I18next,
        Chrome,
        Ruby,
        Fluent,
        Qt,
        Dotnet,
    ];
    (generate_text(), generate_text(), proptest::option::of(select(syntaxes))).prop_map(
        |(source, mt, syntax)| Segment { syntax, ..create_segment("en-en", &source, &mt) },
    )
}

/// Generates a valid ICU message whose English plural arguments are complete.
fn generate_icu_message() -> impl Strategy<Value = String> {
    let leaf =
        select(&["", "é ", "{who}", "#", "it''s ", "'{' ", "<b>語</b>"][..]).prop_map(String::from);
    leaf.prop_recursive(3, 12, 2, |inner| {
        (inner.clone(), inner.clone(), inner, 0..3).prop_map(|(prefix, first, other, kind)| {
            let header =
                ["plural, one", "plural, offset:1 =0 {} one", "select, male"][kind as usize];
            // A nested argument has another name, so that each branch is reachable.
            let name = format!("a{kind}_{}", first.len() + other.len());
            format!("{prefix}{{{name}, {header} {{{first}}} other {{{other}}}}}")
        })
    })
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 3000, ..<_>::default() })]

    #[test]
    fn spans_are_valid_and_code_ranges_are_disjoint(segment in generate_segment()) {
        let mt = segment.mt.as_deref().unwrap();
        let parsed = ParsedSegment::new(&segment);
        for (text, ranges) in [(segment.source.as_str(), parsed.source_code_ranges()), (mt, parsed.mt_code_ranges())] {
            prop_assert!(ranges.iter().all(|range| text.get(range.clone()).is_some()));
            prop_assert!(ranges.array_windows().all(|[previous, next]| previous.end <= next.start));
        }
        for finding in collect_findings(&segment) {
            prop_assert!(segment.source.get(finding.source_span.unwrap_or_default()).is_some());
            prop_assert!(mt.get(finding.mt_span.unwrap_or_default()).is_some());
        }
    }

    #[test]
    fn copy_of_source_has_no_error(mut segment in generate_segment()) {
        segment.mt = Some(segment.source.clone());
        let findings = collect_findings(&segment);
        prop_assert!(findings.iter().all(|finding| finding.severity == Severity::Warning), "{findings:?}");
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 200, ..<_>::default() })]

    #[test]
    fn branch_text_maps_back_to_message(message in generate_icu_message()) {
        let segment = create_segment("en-en", &message, &message);
        let findings = collect_findings(&segment);
        prop_assert!(findings.iter().all(|finding| finding.severity == Severity::Warning), "{findings:?}");
        for pair in crate::split_branches(&segment).unwrap_or_default() {
            let sentence = pair.segment.mt.as_deref().unwrap();
            prop_assert_eq!(&pair.segment.source, sentence);
            for (offset, letter) in sentence.match_indices(['é', '語']) {
                prop_assert_eq!(&message[pair.map_mt_span(offset..offset + letter.len())], letter);
            }
        }
    }
}
