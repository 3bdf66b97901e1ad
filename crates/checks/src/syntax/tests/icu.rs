use editcast_record::{MessageSyntax, PluralForm};

use super::{assert_cases, collect_findings, create_segment};
use crate::split_branches;

#[test]
fn rejects_invalid_syntax() {
    let cases = "
        en-de ¦ {n, plural, one {day} other {days}} ¦ {n, plural, one {Tag} other {Tage}} ¦
        en-de ¦ {n, plural, one {day} other {days}} ¦ {n, Plural, one {Tag} other {Tage}} ¦ placeholders: `Plural` is not an argument type
        en-de ¦ {n, plural, one {day} other {days}} ¦ {n, plural, eins {Tag} other {Tage}} ¦ placeholders: `eins` is not a plural category
        en-de ¦ {n, plural, one {day} other {days}} ¦ {n, plural, one {Tag}} ¦ placeholders: no `other` branch
        en-de ¦ {n, plural, one {day} other {days}} ¦ {n, plural, one {Tag} other {Tage} hier ¦ placeholders: no closing
        en-de ¦ {n, plural, one {day} other {days}} ¦ {n, plural, one {Tag} other {Tage}}} ¦ placeholders: closes no argument
        en-de ¦ {n, plural, one {day} other {days}} ¦ {n, plural, other {Tag} other {Tage}} ¦ placeholders: two `other`
        en-de ¦ {n, plural, one {day} other {days}} ¦ {z, plural, one {Tag} other {Tage}} ¦ placeholders: `z` is not in the source
        en-de ¦ {n, plural, one {day} other {days}} ¦ {n, select, one {Tag} other {Tage}} ¦ placeholders: from `plural` to `select`
        en-de ¦ {n, plural, one {day}} ¦ {n, plural, one {Tag}} ¦ warning: source is not valid
        en-fr ¦ {n, plural, other {# by {who}}} ¦ {n, plural, other {# d'{who}}} ¦ placeholders: quotes the ICU syntax
        en-fr ¦ {n, plural, one {# tool} other {# tools}} ¦ {n, plural, one {l'outil d''hier} other {# outils '{'}} ¦
    ";
    assert_cases(None, None, cases);
}

#[test]
fn apostrophe_quotes_in_icu_but_not_in_arb() {
    assert_cases(Some(MessageSyntax::Icu), None, "en-fr ¦ From {who} ¦ D'{who} ¦ placeholders");
    let arb_cases = "
        en-fr ¦ From {who} ¦ D'{who} ¦
        en-pl ¦ {n, plural, =1{{n} day} other{{n} days}} ¦ {n, plural, =1{{n} dzień} few{{n} dni} many{{n} dni} other{{n} dnia}} ¦
    ";
    assert_cases(Some(MessageSyntax::Arb), None, arb_cases);
    let count_sign_case = "en-ja ¦ {n, plural, other {{n} days}} ¦ {n, plural, other {#日}} ¦ placeholders: literally";
    assert_cases(Some(MessageSyntax::Arb), None, count_sign_case);
}

#[test]
fn compares_categories_keys_and_arguments() {
    let cases = "
        en-pl ¦ {n, plural, one {# day} other {# days}} ¦ {n, plural, one {# dzień} other {# dni}} ¦ placeholders: `few`, `many`
        en-pl ¦ {n, plural, other {Days: #}} ¦ {n, plural, other {Dni: #}} ¦ warning
        en-fr ¦ {n, plural, one {# day} other {# days}} ¦ {n, plural, one {un jour} other {# jours}} ¦
        en-ko ¦ {n, plural, one {# day} other {# days}} ¦ {n, plural, other {#일}} ¦
        en-ko ¦ {n, plural, one {# day} other {# days}} ¦ {n, plural, one {#일} other {#일}} ¦ warning: never selects
        en-ko ¦ {n, plural, one {# day} other {# days}} ¦ {n}일 ¦
        en-de ¦ {n, plural, one {# day} other {# days}} ¦ {n} Tage ¦ placeholders: was removed
        en-de ¦ {n, plural, one {# day} other {# days}} ¦ Tage: {n} ¦ warning
        en-de ¦ {n} days ¦ {n, plural, one {# Tag} other {# Tage}} ¦
        en-de ¦ {n, plural, one {# day} other {# days}} ¦ {n, plural, one {ein Tag} other {Tage}} ¦ placeholders: `#` is missing in the branch `other`
        en-uk ¦ {n, plural, one {A day} other {# days}} ¦ {n, plural, one {День} few {# дні} many {# днів} other {# дня}} ¦ placeholders: branch `one`
        en-uk ¦ {n, plural, one {A day} other {# days}} ¦ {n, plural, one {# день} few {{n} дні} many {# днів} other {# дня}} ¦
        en-de ¦ {n, plural, one {{who} has #} other {{who} has #}} ¦ {n, plural, one {Hat #} other {{who} hat #}} ¦ placeholders: `{who}`
        en-de ¦ {n, plural, =0 {None} other {#}} ¦ {n, plural, one {#} other {#}} ¦ warning: `=0`
        en-de ¦ {n, plural, offset:1 =1 {You} one {You and # guest} other {You and # guests}} ¦ {n, plural, offset:1 =1 {Du} one {Du und ein Gast} other {Du und # Gäste}} ¦
        en-de ¦ {n, plural, offset:1 one {# guest} other {# guests}} ¦ {n, plural, one {# Gast} other {# Gäste}} ¦ placeholders: offset
        en-de ¦ {n, selectordinal, one {#st} two {#nd} few {#rd} other {#th}} ¦ {n, selectordinal, other {#.}} ¦
        de-en ¦ {n, selectordinal, other {#.}} ¦ {n, selectordinal, other {#th}} ¦ placeholders: `one`, `two`, `few`
        en-de ¦ {g, select, male {He} other {They}} ¦ {g, select, männlich {Er} other {Sie}} ¦ placeholders: `male` of `g` was changed
        en-fi ¦ {g, select, male {He} female {She} other {They}} ¦ {g, select, other {Hän}} ¦ warning
        en-de ¦ {s, select, on {On} other {Off}} ¦ {s, select, other {Aus}} ¦ placeholders
        en-de ¦ {n, plural, one {<b>#</b> day} other {<b>#</b> days}} ¦ {n, plural, one {<b># Tag} other {<b>#</b> Tage}} ¦ tags
    ";
    assert_cases(None, None, cases);
}

#[test]
fn splits_into_one_sentence_pair_per_branch() {
    let segment = create_segment(
        "en-pl",
        "{who} has {n, plural, =0 {no cats} one {# cat} other {# cats}}.",
        "{who} ma {n, plural, one {kota} few {# koty} other {# kotów}}.",
    );
    let pairs = split_branches(&segment).unwrap();
    let sentences = Vec::from_iter(pairs.iter().map(|pair| {
        [pair.label.as_str(), &pair.segment.source, pair.segment.mt.as_deref().unwrap()]
    }));
    assert_eq!(
        sentences,
        [
            ["one", "{who} has {n} cat.", "{who} ma kota."],
            ["few", "{who} has {n} cats.", "{who} ma {n} koty."],
            ["other", "{who} has {n} cats.", "{who} ma {n} kotów."],
        ]
    );
    assert_eq!(pairs[0].segment.plural_form, Some(PluralForm::SingleNumber));
    assert_eq!(&segment.mt.unwrap()[pairs[1].map_mt_span(9..17)], "# koty");
    assert!(split_branches(&create_segment("en-pl", "Hi {who}", "Hej {who}")).is_none());
}

#[test]
fn prose_checks_read_each_branch() {
    let source = "{n, plural, one {# day of 30} other {# days of 30}}";
    let mt = "{n, plural, one {# Tag von 30} other {# Tage von 40}}";
    let findings = crate::check_segment(&create_segment("en-de", source, mt));
    let marked_texts =
        Vec::from_iter(findings.iter().map(|finding| &mt[finding.mt_span.clone().unwrap()]));
    assert_eq!(marked_texts, ["40"]);
}

#[test]
fn bounds_branch_count_and_depth() {
    let siblings = String::from_iter(
        (0..40).map(|index| format!("{{a{index}, select, x {{X}} other {{Y}}}}")),
    );
    let segment = create_segment("en-de", &siblings, &siblings);
    assert!(split_branches(&segment).unwrap().len() <= 64);
    assert!(collect_findings(&segment)[0].message.contains("only 64"));
    let findings = collect_findings(&create_segment("en-de", &siblings, &siblings.repeat(13)));
    assert!(findings[0].message.contains("more than 1000 branches"));
    let nested = "{a, select, other {".repeat(5000) + &"}}".repeat(5000);
    let findings = collect_findings(&create_segment("en-de", "{a}", &nested));
    assert!(findings[0].message.contains("more than 16 levels"));
}
