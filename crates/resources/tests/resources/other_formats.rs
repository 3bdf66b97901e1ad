//! Java properties, Qt TS and RESX.

use editcast_record::{MessageSyntax, PluralForm};
use editcast_resources::{
    ResourceFormat::{Properties, QtTs, Resx},
    ResourcePairing, TranslationState, decode_resource,
};
use proptest::{prelude::*, test_runner::RngSeed};

use crate::{list_findings, list_rows, pair_texts};

#[test]
fn reads_properties_with_continuations_and_surrogate_pairs() {
    let source = "# Header\n\n# See C:\\users\na\\ b = Hi {0}\nc: It's";
    let pairing =
        pair_texts(Properties, source, "a\\ b=\\uD83D\\uDE00 \\\r\n   {0}\r\nc x\\\\", "de");
    assert_eq!(list_rows(&pairing), ["a b: Hi {0} => 😀 {0}", "c: It's => x\\"]);
    assert_eq!(pairing.rows[0].comment.as_deref(), Some("See C:\\users"));
    assert_eq!(pairing.rows[0].syntax, Some(MessageSyntax::JavaMessageFormat));
    assert_eq!((pairing.rows[1].target_line, pairing.rows[1].syntax), (3, None));
    assert_eq!(decode_resource(Properties, b"a=\xe4").unwrap(), "a=ä");
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 1000, ..<_>::default() })]

    #[test]
    fn properties_match_reference_implementation(text in r"( ?[ab#!]([ab=: \t#]|\\[\\ntf =:]|\\u00e4|\\\n b){0,8}(\n|\r\n|\r)){1,4}") {
        let mut expected = java_properties::read(text.as_bytes()).unwrap();
        expected.retain(|_, value| !value.is_empty());
        let mut rows = pair_texts(Properties, &text, &text, "de").rows;
        rows.retain(|row| !row.target.is_empty());
        prop_assert_eq!(expected, rows.into_iter().map(|row| (row.id, row.target)).collect());
    }
}

fn pair_qt_messages(messages: &str, language: &str) -> ResourcePairing {
    let text = format!(
        "<!DOCTYPE TS><TS language='{language}'><context><name>W</name>{messages}</context></TS>"
    );
    pair_texts(QtTs, &text, &text, language)
}

#[test]
fn reads_qt_states_and_disambiguations() {
    let messages = "<message><source>Open</source><comment>verb</comment><translation>Öffnen</translation></message>
        <message><source>Open</source><extracomment>State</extracomment><translation type='unfinished'>Offen</translation></message>
        <message><source>New</source><translation type='unfinished'/></message>
        <message><source>Open</source><translation type='vanished'>Alt</translation></message>";
    let pairing = pair_qt_messages(messages, "de");
    assert_eq!(list_rows(&pairing), ["W/Open/verb: Open => Öffnen", "W/Open: Open => Offen"]);
    assert_eq!(pairing.rows[1].comment.as_deref(), Some("State"));
    assert_eq!(pairing.rows[1].state, Some(TranslationState::NeedsReview));
    assert_eq!(
        list_findings(&pairing),
        [
            "Error MissingKey 3: key `W/New` is empty, so it is not translated",
            "Warning ObsoleteKey 4: key `W/Open` is no longer used in the source code",
        ]
    );
}

#[test]
fn maps_qt_numerus_forms_to_categories() {
    let pair_forms = |forms: &[&str], language| {
        let forms = String::from_iter(
            forms.iter().map(|form| format!("<numerusform>{form}</numerusform>")),
        );
        let message = format!(
            "<message id='n' numerus='yes'><source>%n file(s)</source><translation>{forms}</translation></message>"
        );
        pair_qt_messages(&message, language)
    };
    let arabic = pair_forms(&["a"; 6], "ar");
    let is_single = Vec::from_iter(
        arabic.rows.iter().map(|row| row.plural_form == Some(PluralForm::SingleNumber)),
    );
    assert_eq!(is_single, [true, true, true, false, false, false]);
    for (form_count, language) in [(6, "ar"), (1, "tr"), (2, "he"), (2, "fr"), (3, "ru"), (3, "lv")]
    {
        assert_eq!(pair_forms(&vec!["a"; form_count], language).findings, [], "{language}");
    }
    assert_eq!(
        list_findings(&pair_forms(&["a", "b"], "ru")),
        ["Error Plurals 1: `n` has 2 of the 3 plural forms that ru needs"]
    );
    assert_eq!(
        list_findings(&pair_forms(&["a", ""], "de")),
        ["Error Plurals 1: the form `n[1]` is empty"]
    );
}

#[test]
fn reads_only_strings_of_resx() {
    let source = "<root><resheader name='version'><value>2.0</value></resheader>
        <data name='a'><value>Hi {0}</value><comment>Greeting</comment></data>
        <data name='b.Size' type='System.Drawing.Size, System.Drawing'><value>a, b</value></data>
        <data name='&gt;&gt;b.Name'><value>b</value></data>
        <data name='c'><value>Acme</value><comment>{Locked}</comment></data></root>";
    let pairing =
        pair_texts(Resx, source, "<root><data name='a'>\n<value> {0}!</value></data></root>", "de");
    assert_eq!(list_rows(&pairing), ["a: Hi {0} =>  {0}!"]);
    let row = &pairing.rows[0];
    assert_eq!(
        (row.target_line, row.comment.as_deref(), row.syntax),
        (2, Some("Greeting"), Some(MessageSyntax::Dotnet))
    );
    assert_eq!(pairing.findings, []);
}

#[test]
fn reports_prose_and_code_fences_in_properties() {
    let target = "Here is the translation:\n```properties\na Öffnen\nold=Alt\n```";
    assert_eq!(
        list_findings(&pair_texts(Properties, "a=Open", target, "de")),
        [
            "Error FileSyntax 2: a Markdown code fence is not an entry",
            "Error FileSyntax 5: a Markdown code fence is not an entry",
            "Error FileSyntax 1: the line that starts with `Here` is not a `key=value` entry",
            "Warning ObsoleteKey 4: key `old` is not in the source file",
        ]
    );
    assert_eq!(
        list_findings(&pair_texts(Properties, "a Open", "a Öffnen\nold Alt", "de")),
        ["Warning ObsoleteKey 2: key `old` is not in the source file"]
    );
}
