use editcast_record::{MessageSyntax::*, PluralForm};

use super::{assert_cases, collect_findings, create_segment};

#[test]
fn infers_printf_without_misreading_percentages() {
    let cases = r"
        en-de ¦ 50% off all shoes ¦ 50 % Rabatt auf Schuhe ¦
        en-de ¦ Get 50%off now ¦ Jetzt 50 % sparen ¦
        en-de ¦ A 20% solution ¦ Eine 20%ige Lösung ¦
        en-hu ¦ A 20% discount ¦ 20%-os kedvezmény ¦
        en-tr ¦ Only 7% agreed. ¦ Yalnızca %7si katıldı. ¦
        tr-en ¦ Sadece %5 katıldı. ¦ Only 5% agreed. ¦
        en-de ¦ %s has %d files ¦ %2$d Dateien hat %1$s ¦
        en-de ¦ %s has %d files ¦ %d Dateien hat %s ¦ placeholders: number them
        en-de ¦ %s and %s ¦ %s und andere ¦ placeholders: `%s` is missing
        en-de ¦ Open the file ¦ %s öffnen ¦ placeholders: `%s` is not in the source
        en-de ¦ Wrote %zu bytes ¦ %d Bytes geschrieben ¦ placeholders: `%zu` was changed to `%d`
        en-de ¦ Took %dms ¦ Dauer: %d ms ¦
        en-de ¦ Took %.2fs ¦ Dauer: s ¦ placeholders
        en-de ¦ Hello %s ¦ HALLO %S ¦ placeholders
        en-ko ¦ %lludays ¦ %llu일 ¦
        en-tr ¦ %d hours ¦ %dsaat ¦
        en-de ¦ Size %dx%d ¦ Größe %d × %d ¦
        en-de ¦ %sRead more%s ¦ %sWeiterlesen%s ¦
        en-de ¦ %d%% done ¦ %d% erledigt ¦ placeholders: write `%%`
        en-de ¦ %d%% done ¦ %d Prozent erledigt ¦
        en-de ¦ Hello %s ¦ Hallo % s ¦ placeholders
        en-de ¦ Hello %1$s ¦ Hallo %1 $ s ¦ placeholders
        en-de ¦ Hello %(user)s ¦ Hallo %(Benutzer)s ¦ placeholders: was changed to
        en-de ¦ Hello %(user)s ¦ Hallo %(user) ¦ placeholders
        en-de ¦ Delete %#@notes@? ¦ %#@Notizen@ löschen? ¦ placeholders
        en-de ¦ %@ and %@ ¦ %2$@ und %1$@ ¦
        en-de ¦ Read %v from %q ¦ Aus %[2]q wurde %[1]v gelesen ¦
        en-de ¦ Total: %.2f ¦ Summe: %.1f ¦ warning: format
        en-de ¦ %b %d, %Y ¦ %d.%m.%Y ¦
        en-de ¦ See https://example.com/a%2fb%20c for %s ¦ Für %s siehe https://example.com/a%2fb%20c ¦
    ";
    assert_cases(None, None, cases);
}

#[test]
fn infers_braces_and_sigils() {
    let cases = r#"
        en-de ¦ Hello {name} ¦ Hallo {Name} ¦ placeholders: `{name}` was changed to `{Name}`
        en-de ¦ Hello {name} ¦ Hallo {name}, {name} ¦
        en-de ¦ Hello {name} ¦ Hallo {name}} ¦ placeholders
        en-ja ¦ Hello {name} ¦ こんにちは｛name｝ ¦ placeholders
        en-de ¦ Hello {0} ¦ Hallo { 0 } ¦ placeholders
        en-de ¦ Hello {name} ¦ Hallo { name } ¦ warning
        en-de ¦ Align {left,right} ¦ Ausrichtung {links,rechts} ¦
        en-de ¦ Read @FILE ¦ @DATEI lesen ¦
        fr-en ¦ Merci !bon courage ¦ Thanks! Good luck ¦
        en-de ¦ {} of {} ¦ {} insgesamt ¦ placeholders
        en-de ¦ {} of {} ¦ {1}, davon {0} ¦
        en-de ¦ On {day, date, short} ¦ Am {day, Datum, kurz} ¦ placeholders
        en-zh ¦ Type {your text} here ¦ 在此输入{文本} ¦
        en-de ¦ Hello {{ name }}! ¦ Hallo {{name}}! ¦
        en-de ¦ Hello {{name}}! ¦ Hallo {name}! ¦ placeholders
        en-de ¦ Hello ${user}! ¦ Hallo {user}! ¦ placeholders
        en-de ¦ Pay ${price} ¦ {price} $ zahlen ¦
        en-tr ¦ {share}% done ¦ %{share} tamamlandı ¦
        en-de ¦ Hello %{user} ¦ Hallo {user} ¦ placeholders
        en-de ¦ Hello { $user } ¦ Hallo { $Benutzer } ¦ placeholders
        en-de ¦ Hello %NAME%! ¦ Hallo %NAMEN%! ¦ placeholders
        en-de ¦ %count% items ¦ %count% Elemente ¦
        en-de ¦ Hello $USER$ ¦ Hallo $BENUTZER$ ¦ placeholders
        en-de ¦ Set $HOME first ¦ Zuerst $HEIM setzen ¦ placeholders
        en-de ¦ It costs $1 or $2 ¦ Es kostet 1 $ oder 2 $ ¦
        en-de ¦ $1 moved $2 ¦ $1 hat verschoben ¦ placeholders
        en-de ¦ Copy %1 to %2 ¦ %1 kopieren ¦ placeholders
        en-de ¦ %file in %dir by %author ¦ Von %author: %file in %dir ¦
        en-de ¦ Saved on %date ¦ Gespeichert am %datum ¦ placeholders
        en-de ¦ @label was added by !author ¦ @label wurde von !autor ergänzt ¦ placeholders
        en-de ¦ The :attribute is required ¦ :Attribute ist erforderlich ¦
        en-de ¦ The :attribute is required ¦ :Attribut ist erforderlich ¦ placeholders
        en-ja ¦ The :attribute is required ¦ その:attributeは必須です ¦
        en-de ¦ Warning:stop!now ¦ Warnung: sofort anhalten! ¦
        en-de ¦ About &brandName; ¦ Über &markenName; ¦ placeholders
        en-de ¦ Hi <%= user %> ¦ Hallo <%= Benutzer %> ¦ placeholders
        en-de ¦ Hello #NAME# ¦ Hallo ¦ placeholders
        en-de ¦ $1 {{PLURAL:$1|file|files}} ¦ $1 {{PLURAL:$1|Datei|Dateien}} ¦
    "#;
    assert_cases(None, None, cases);
}

#[test]
fn applies_printf_dialects() {
    let c_cases = "
        en-de ¦ %s in %s ¦ %2$s mit %s ¦ placeholders
        en-de ¦ %s in %s ¦ %s in %2$s ¦ placeholders: mixes
        en-de ¦ %ld items ¦ %d Elemente ¦ placeholders
        en-de ¦ %i items ¦ %d Elemente ¦
        en-de ¦ %.*s at %d ¦ Bei %3$d: %2$.*1$s ¦
        en-de ¦ Value % d ¦ Wert % d ¦
        en-de ¦ %d%% of files ¦ %d% der Dateien ¦ placeholders: write `%%`
        en-de ¦ Cannot open %s: %m ¦ %s nicht lesbar: %m ¦
    ";
    assert_cases(Some(CPrintf), None, c_cases);
    let java_cases = "
        en-de ¦ 50% off ¦ 50% Rabatt ¦
        en-de ¦ Fully charged ¦ Zu 100% geladen ¦
        en-de ¦ %1$s is full ¦ %1$s ist zu 100% voll ¦ placeholders
        en-de ¦ %,d rows%n ¦ %,d Zeilen ¦
        en-de ¦ %1$tH:%1$tM ¦ %tH.%<tM ¦
        en-de ¦ %1$d rows ¦ %1$s Zeilen ¦ placeholders
        en-de ¦ %d rows ¦ %ld Zeilen ¦ placeholders
        en-de ¦ Type {word} ¦ {Wort} eingeben ¦ warning
    ";
    assert_cases(Some(JavaPrintf), None, java_cases);
    let apple_cases = "
        en-de ¦ %@ has %lld items ¦ %2$lld Elemente in %1$@ ¦
        en-de ¦ %lld items ¦ %d Elemente ¦ placeholders
        en-de ¦ Hello %@ ¦ Hallo %s ¦ placeholders
    ";
    assert_cases(Some(ApplePrintf), None, apple_cases);
    let python_cases = "
        en-de ¦ %s and %s ¦ %2$s und %1$s ¦ placeholders
        en-de ¦ %(a)s and %(b)d ¦ %(b)d und %(a)r ¦
        en-de ¦ %(a)s left ¦ %s übrig ¦ placeholders
    ";
    assert_cases(Some(PythonPrintf), None, python_cases);
}

#[test]
fn applies_brace_dialects() {
    let python_cases = "
        en-de ¦ {{text}} for {user.name!r:>8} ¦ {{Text}} für {user.name!r:>8} ¦
        en-de ¦ {} of {} ¦ {} von {1} ¦ placeholders: mixes
        en-de ¦ Sum {x:.2f} ¦ Summe {x:,2f} ¦ placeholders
        en-de ¦ Hi {user} ¦ Hallo { user } ¦ placeholders
    ";
    assert_cases(Some(PythonBrace), None, python_cases);
    let dotnet_cases = "
        en-de ¦ {0,-8:N2} of {1} ¦ {1}: {0,-8:N2} ¦
        en-de ¦ Hi {0} ¦ Hallo {0} } ¦ placeholders
        en-de ¦ Hi {0} ¦ Hallo {{0}} ¦ placeholders
        en-de ¦ Hi {user} ¦ Hallo {Benutzer} ¦ placeholders
    ";
    assert_cases(Some(Dotnet), None, dotnet_cases);
    let java_cases = "
        en-fr ¦ User {0} ¦ L'utilisateur {0} ¦ placeholders: printed literally
        en-fr ¦ {0} is invalid ¦ {0} n'est pas valide ¦ placeholders: does not print
        en-fr ¦ User {0} ¦ L''utilisateur {0} ¦
        en-fr ¦ The user ¦ L'utilisateur ¦
        en-fr ¦ Can't open {0} ¦ Impossible d'ouvrir {0} ¦
        en-de ¦ Use '{' in {0} ¦ '{' in {0} verwenden ¦
        en-de ¦ {0,number} rows ¦ {0,Zahl} Zeilen ¦ placeholders
        en-de ¦ {0,choice,0#no rows|1<{0} rows} ¦ {0,choice,0#keine Zeilen|1<{0} Zeilen} ¦
        en-de ¦ {0,choice,0#no rows|1<{0} rows} ¦ {0,choice,0#keine Zeilen|1<{0} Zeilen ¦ placeholders
    ";
    assert_cases(Some(JavaMessageFormat), None, java_cases);
}

#[test]
fn applies_framework_syntaxes() {
    let i18next_cases = "
        en-de ¦ Hi {{- user}}, $t(menu.open) ¦ $t(menu.open), hallo {{- user}} ¦
        en-de ¦ See $t(menu.open) ¦ Siehe $t(menü.öffnen) ¦ placeholders
        en-de ¦ Pay {{sum, currency(USD)}} ¦ {{sum, Währung(USD)}} zahlen ¦ placeholders
    ";
    assert_cases(Some(I18next), None, i18next_cases);
    let chrome_cases = "
        en-de ¦ Open $URL$ for $$5 ¦ $url$ für 5 $$ öffnen ¦
        en-de ¦ Open $URL$ ¦ $URL öffnen ¦ placeholders
        en-de ¦ Open $1 ¦ Öffnen ¦ placeholders
    ";
    assert_cases(Some(Chrome), None, chrome_cases);
    let ruby_cases = "
        en-de ¦ %{share}% of %<sum>.2f ¦ %{share} % von %<sum>.2f ¦
        en-de ¦ Hi %{user} ¦ Hallo % {user} ¦ placeholders
        en-de ¦ %B %d, %Y ¦ %e. %B %Y ¦
    ";
    assert_cases(Some(Ruby), None, ruby_cases);
    let fluent_cases = r#"
        en-de ¦ { NUMBER($size) } in { -brand } ¦ {$size} in { -brand(case: "dative") } ¦
        en-de ¦ About { -brand } ¦ Über { -marke } ¦ placeholders
        en-de ¦ About us ¦ Über { -brand }{ "}" } ¦
        en-de ¦ See { menu.label } ¦ Siehe Menü ¦ placeholders
    "#;
    assert_cases(Some(Fluent), None, fluent_cases);
    let qt_cases = "
        en-de ¦ %1h %2s left ¦ Noch %L1 Std. %2 Sek. ¦
        en-tr ¦ %1% done ¦ %%1 bitti ¦
        en-de ¦ %n file(s) ¦ Dateien ¦ placeholders
    ";
    assert_cases(Some(Qt), None, qt_cases);
    assert_cases(Some(Plain), None, "en-de ¦ Say {hello} %s ¦ Sag {hallo} ¦");
}

#[test]
fn only_single_number_form_may_omit_count() {
    let single_number_cases = "
        en-de ¦ %d file ¦ Eine Datei ¦
        en-de ¦ { $days } day ¦ Ein Tag ¦
        en-de ¦ {{count}} file in {{dir}} ¦ Eine Datei in {{dir}} ¦
        en-de ¦ {{count}} file in {{dir}} ¦ {{count}} Datei ¦ placeholders
        en-de ¦ {{count}} file ¦ {{Anzahl}} Datei ¦ placeholders
        en-de ¦ %s sent one file ¦ Eine Datei gesendet ¦ placeholders
        en-de ¦ %d file in %s ¦ Eine Datei in %s ¦ placeholders
    ";
    assert_cases(None, Some(PluralForm::SingleNumber), single_number_cases);
    assert_cases(
        Some(PythonPrintf),
        Some(PluralForm::SingleNumber),
        "en-de ¦ %d file ¦ Eine Datei ¦ placeholders",
    );
    let several_numbers_cases = "
        en-ru ¦ %d file ¦ Один файл ¦ placeholders
        en-ru ¦ One file ¦ %d файл ¦
        en-ru ¦ %d files ¦ %d файла %s ¦ placeholders
    ";
    assert_cases(None, Some(PluralForm::SeveralNumbers), several_numbers_cases);
}

#[test]
fn finding_has_both_spans() {
    let findings = collect_findings(&create_segment("en-de", "Hi {user}!", "Grüße, {Nutzer}!"));
    let spans =
        Vec::from_iter(findings.into_iter().map(|finding| [finding.source_span, finding.mt_span]));
    assert_eq!(spans, [[Some(3..9), Some(9..17)]]);
}
