//! Tests of the checks on natural-language text. The examples are model-written.

mod glossary;

use editcast_record::{Context, Finding, PluralForm, Segment, Severity, parse_language_pair};
use proptest::{collection::vec, prelude::*, sample::select, test_runner::RngSeed};

use crate::check_segment;

pub(crate) fn create_segment(language_pair: &str, source: &str, mt: &str) -> Segment {
    let (source_lang, target_lang) = parse_language_pair(language_pair).ok().unzip();
    let context = Context { source_lang, target_lang, ..Context::default() };
    Segment { source: source.into(), mt: Some(mt.into()), context, ..Segment::default() }
}

fn format_check(finding: &Finding) -> String {
    let suffix = if finding.severity == Severity::Warning { "?" } else { "" };
    format!("{}{suffix}", finding.check.as_str())
}

/// Each line of `cases` has a language pair, a source, an MT and the expected check, separated by
/// `¦`. A `?` after the check marks a warning. Without a check, there must be no finding.
fn assert_cases(cases: &str) {
    let mut failures = Vec::new();
    for line in cases.lines().filter(|line| !line.starts_with('#')) {
        let fields = Vec::from_iter(line.split('¦').map(|field| field.trim().replace("\\n", "\n")));
        let [language_pair, source, mt, expected] = &fields[..] else { panic!("{line}") };
        let findings = check_segment(&create_segment(language_pair, source, mt));
        let is_expected = findings.iter().any(|finding| format_check(finding) == *expected);
        if !is_expected && !(expected.is_empty() && findings.is_empty()) {
            failures.push(format!("{line}\n    {findings:?}"));
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

#[test]
fn numbers_are_compared_by_value_and_unit() {
    assert_cases(include_str!("numbers.txt"));
}

#[test]
fn untranslated_text_and_wrong_languages_are_found() {
    assert_cases(include_str!("language.txt"));
}

#[test]
fn commentary_and_encoding_damage_are_found() {
    assert_cases(include_str!("commentary.txt"));
}

#[test]
fn degeneration_and_punctuation_are_found() {
    assert_cases(include_str!("form.txt"));
}

#[test]
fn finding_names_and_locates_changed_quantity() {
    let source = "Für <b>%s</b>: 5 mg täglich";
    let mt = "For <b>%s</b>: 5 g daily";
    let [finding] = &check_segment(&create_segment("de-en", source, mt))[..] else { panic!() };
    assert_eq!(finding.message, r#""5 mg" became "5 g""#);
    assert_eq!(&source[finding.source_span.clone().unwrap()], "5 mg");
    assert_eq!(&mt[finding.mt_span.clone().unwrap()], "5 g");
}

#[test]
fn single_number_form_may_write_its_count() {
    let segment = create_segment("en-sl", "Some files", "2 datoteki");
    assert_eq!(check_segment(&segment).len(), 1);
    let plural_form = Some(PluralForm::SingleNumber);
    assert_eq!(check_segment(&Segment { plural_form, ..segment }), []);
}

const FRAGMENTS: &str = "0 1 12 1999 000 ٣ ½ . , : / - − ' \" ( ) （ \n \u{a0} \0 $ % m mg h pm s 万 年 十 million two und XIX die Note translation Sure или sorry あ ก é Ã © \u{fffd} \u{301} İ <b> {n} |";

fn generate_text() -> impl Strategy<Value = String> {
    let fragments = Vec::from_iter(FRAGMENTS.split(' ').chain([" "; 12]));
    vec(select(fragments), 0..16).prop_map(|fragments| fragments.concat())
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 2000, rng_seed: RngSeed::Fixed(1), ..<_>::default() })]

    #[test]
    fn spans_are_valid_ranges_of_their_texts(
        source in generate_text(),
        mt in generate_text(),
        language_pair in select(vec!["en-de", "de-en", "en-zh", "ja-ru", "en-sw", ""]),
    ) {
        for finding in check_segment(&create_segment(language_pair, &source, &mt)) {
            prop_assert!(finding.source_span.is_none_or(|span| source.get(span).is_some()));
            prop_assert!(finding.mt_span.is_none_or(|span| mt.get(span).is_some()));
        }
    }

    #[test]
    fn text_has_same_numbers_as_itself(text in generate_text()) {
        let findings = check_segment(&create_segment("en-US:en-GB", &text, &text));
        prop_assert!(findings.iter().all(|finding| finding.check != editcast_record::Flag::Numbers));
    }
}
