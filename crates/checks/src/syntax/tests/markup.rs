use super::{ParsedSegment, assert_cases, create_segment};

#[test]
fn compares_tags() {
    let cases = r#"
        en-de ¦ <g id="1">Open</g> the <g id="2">lid</g>. ¦ Den <g id="2">Deckel</g> <g id="1">öffnen</g>. ¦
        en-de ¦ <g id="1">Open</g> it. ¦ </g>Öffnen<g id="1"> Sie es. ¦ tags: innermost
        en-de ¦ <b><i>Open</i></b> ¦ <b><i>Öffnen</b></i> ¦ tags
        en-de ¦ Open <x id="1"/> it. ¦ Öffnen <x id="2"/> Sie es. ¦ tags: was changed to
        en-de ¦ {1>Open<1} it. ¦ {1>Öffnen Sie es. ¦ tags: `<1}` is missing
        en-de ¦ <0>Open</0> it. ¦ Öffnen Sie es. ¦ tags
        en-de ¦ Open it. ¦ <b>Öffnen</b> Sie es. ¦ tags: not in the source
        en-de ¦ <b>Open</b> ¦ < b>Öffnen</ b> ¦ tags
        en-de ¦ <link>Open</link> ¦ <Link>Öffnen</Link> ¦ tags
        en-de ¦ <B>a</B><br>b ¦ <b>a</b><br />b ¦
        en-de ¦ a<br>b ¦ a b ¦ tags
        en-de ¦ <img src='a.png' alt="Lid"/> ¦ <img alt="Deckel" src="a.png"> ¦
        en-de ¦ <a href="/start">Help</a> ¦ <a href="/anfang">Hilfe</a> ¦ tags
        en-de ¦ <a class="new">Help</a> ¦ <a class=„new“>Hilfe</a> ¦ tags
        en-de ¦ <a href="/en/start">Help</a> ¦ <a href="/de/start">Hilfe</a> ¦ warning
        en-de ¦ <a href="%s">%s</a> ¦ <a href="%1$s">%2$s</a> ¦ warning
        en-de ¦ <xliff:g id="n">%d</xliff:g> min ¦ %d Min. ¦
        en-de ¦ Press <Enter> now. ¦ Jetzt <Eingabe> drücken. ¦
        en-de ¦ <a new name> ¦ <ein neuer Name> ¦
        en-de ¦ If a < b and c > d ¦ Wenn a<b und c>d ¦
        en-de ¦ diff <branch1> <branch2> ¦ diff <Zweig1> <Zweig2> ¦
        en-fr ¦ 2nd ¦ 2<sup>e</sup> ¦ warning
        en-de ¦ [url=/a]Help[/url] [new] ¦ [url=/a]Hilfe[/url] [neu] ¦
        en-de ¦ [b]Help[/b] ¦ [b]Hilfe[b] ¦ tags: `[/b]` is missing
        en-de ¦ <s>Old</s> ¦ <s>Alt</s> ¦
    "#;
    assert_cases(None, None, cases);
    let empty_element_cases = "
        en-de ¦ See <1>Help</1> ¦ Siehe <1></1>Hilfe ¦ tags: has lost its content
        en-de ¦ See <b>Help</b> ¦ Siehe <b></b>Hilfe ¦ warning
        en-de ¦ See <a></a>Help ¦ Siehe <a></a>Hilfe ¦";
    assert_cases(None, None, empty_element_cases);
}

#[test]
fn compares_links() {
    let cases = "
        en-de ¦ See https://example.com/help. ¦ Siehe (https://example.com/help/). ¦
        en-de ¦ See https://example.com/help ¦ Siehe https://example.com/hilfe ¦ links: was changed to
        en-de ¦ See https://example.com/help ¦ Siehe Hilfe ¦ links: is missing
        en-de ¦ See the help ¦ Siehe https://example.com/help ¦ links: not in the source
        en-de ¦ See www.example.com/help ¦ Siehe www.beispiel.com/help ¦ links
        en-de ¦ See example.com/help ¦ Siehe example.com/hilfe ¦ links
        en-de ¦ See https://example.com/en-US/help ¦ Siehe https://example.com/de/help ¦ warning
        en-de ¦ See https://example.com/help ¦ Siehe https://example.com/help?hl=de ¦ warning
        en-de ¦ See https://example.com/en/help ¦ Siehe https://example.com/fr/help ¦ links
        en-de ¦ See https://example.com/help ¦ Siehe https://example.de/help ¦ warning
        en-de ¦ See https://en.example.org/Cat ¦ Siehe https://de.example.org/Katze ¦ warning
        en-zh ¦ See https://example.com/a or ask help@example.com. ¦ 请访问https://example.com/a或联系help@example.com。 ¦
        en-tr ¦ Go to https://example.com ¦ https://example.com'a gidin ¦
        en-de ¦ Your example.com account ¦ Ihr example.com-Konto ¦
        en-de ¦ Such as example.com ¦ Etwa beispiel.com ¦ warning
        en-de ¦ Open readme.txt, e.g. now ¦ liesmich.txt öffnen, z.B. jetzt ¦
        en-de ¦ Ask sales@example.com ¦ Fragen an vertrieb@example.com ¦ links: email address
        en-he ¦ Ask sales@example.com ¦ כתבו ל-sales@example.com ¦
        en-de ¦ Such as you@example.com ¦ Etwa du@example.com ¦ warning
    ";
    assert_cases(None, None, cases);
}

#[test]
fn compares_markdown() {
    let cases = "
        en-de ¦ Read the [**guide**](a.md) and `run`. ¦ `run` und die [**Anleitung**](a.md) lesen. ¦
        en-de ¦ Read the [guide](a.md). ¦ Lies die [Anleitung] (a.md). ¦ tags: Markdown link
        en-zh ¦ Read the [guide](https://example.com/a). ¦ 阅读[指南]（https://example.com/a）。 ¦ tags
        en-de ¦ Read the [guide](start.md). ¦ Lies die [Anleitung](anfang.md). ¦ tags: was changed to
        en-de ¦ Read the [guide][start]. ¦ Lies die [Anleitung][anfang]. ¦ tags
        en-de ¦ See ![a cat](cat.png) ¦ Siehe ! [eine Katze](cat.png) ¦ tags
        en-de ¦ Run `git add` ¦ `git hinzufügen` ausführen ¦ tags: code span
        en-de ¦ Run `git add` ¦ `git add ausführen ¦ tags
        en-de ¦ Cannot open `%s` ¦ „%s“ nicht lesbar ¦ warning
        en-fr ¦ Run `git add` ¦ Lancez « git add » ¦ warning
        en-de ¦ od [+][LABEL] ¦ od [+][MARKE] ¦
        en-de ¦ Use `a' or `b' ¦ „a“ oder „b“ verwenden ¦
        en-de ¦ Do **not** stop ¦ ** Nicht ** anhalten ¦ tags
        en-de ¦ Do **not** stop ¦ Nicht anhalten ¦ tags
        en-de ¦ Do *not* stop ¦ *Nicht anhalten ¦ tags
        en-de ¦ Do _not_ stop ¦ _Nicht anhalten ¦ tags
        en-ja ¦ Do *not* stop ¦ 止めないでください ¦ warning
        en-de ¦ Stop ¦ **Anhalten** ¦ tags
        en-de ¦ ## Setup ¦ ##Einrichtung ¦ tags
        en-de ¦ # of files ¦ Anzahl der Dateien ¦
        en-de ¦ Readers and authors ¦ Leser*innen und Autor*innen ¦
        en-de ¦ Compute 2*3*4 ¦ 2 × 3 × 4 berechnen ¦
    ";
    assert_cases(None, None, cases);
}

#[test]
fn finds_entities_escapes_and_control_tokens() {
    let cases = r#"
        en-fr ¦ The tool ¦ L&apos;outil ¦ artifacts: `&apos;`
        en-fr ¦ Summer ¦ &Eacute;t&#xE9; ¦ artifacts: `&Eacute;`
        en-fr ¦ <b>Note:</b> ¦ <b>Note&nbsp;:</b> ¦
        en-fr ¦ A &amp; B ¦ A &amp;amp; B ¦ artifacts: double-escaped
        en-fr ¦ A &amp; B ¦ A & amp ; B ¦ artifacts
        en-de ¦ &Open; R&D; ¦ &Oeffnen; F&E; ¦
        en-fr ¦ The "tool" ¦ L\'outil ¦ artifacts: escape sequence
        en-fr ¦ Summer ¦ \u00e9t\u00e9 ¦ artifacts
        en-fr ¦ a\nb ¦ a\\nb ¦ artifacts: twice
        en-fr ¦ a\nb ¦ l\'a\nb ¦
        en-de ¦ The cat ¦ Die <unk> ¦ artifacts: `<unk>`
        en-de ¦ The cat ¦ Die Katze</s> ¦ artifacts
        en-de ¦ The cat ¦ Die Katze<|eot_id|> ¦ artifacts
        en-de ¦ The cat ¦ Die ▁Katze ¦ artifacts
        en-de ¦ The cat ¦ Die Kat@@ ze ¦ artifacts
        en-de ¦ The cat ¦ [/INST] Die Katze ¦ artifacts
        en-de ¦ The cat ¦ >>deu<< Die Katze ¦ artifacts
        en-de ¦ The <unk> token ¦ Das Token <unk> ¦
    "#;
    assert_cases(None, None, cases);
}

#[test]
fn code_ranges_cover_everything_but_prose() {
    for (text, expected_codes) in [
        (
            "<b>%1$s</b> at https://example.com/2, 5% &amp; `x`",
            &["<b>", "%1$s", "</b>", "https://example.com/2", "&amp;", "`x`"][..],
        ),
        ("[Page 2](p2.md) <no title>", &["(p2.md)"]),
    ] {
        let segment = create_segment("en-de", text, text);
        let parsed = ParsedSegment::new(&segment);
        let codes =
            Vec::from_iter(parsed.mt_code_ranges().iter().map(|range| &text[range.clone()]));
        assert_eq!(codes, expected_codes);
    }
}
