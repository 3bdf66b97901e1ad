use editcast_record::Language;

use super::create_segment;
use crate::Glossary;

/// Each line has a language pair, a term, its translation, a source and an MT that uses it.
const INFLECTED_TERMS: &str = "
en-fi ¦ table ¦ pöytä ¦ On the table ¦ Pöydällä
en-fi ¦ city ¦ kaupunki ¦ In the cities ¦ Kaupungeissa
en-fi ¦ year ¦ vuosi ¦ In a year ¦ Vuodessa
en-fi ¦ road ¦ katu ¦ On the road ¦ Kadulla
en-fi ¦ person ¦ ihminen ¦ For a person ¦ Ihmiselle
en-pl ¦ dog ¦ pies ¦ I see a dog ¦ Widzę psa
en-pl ¦ hand ¦ ręka ¦ In the hand ¦ W ręce
en-cs ¦ table ¦ stůl ¦ On the table ¦ Na stole
en-ru ¦ day ¦ день ¦ Two days ¦ Два дня
en-ru ¦ error ¦ ошибка ¦ No errors ¦ Нет ошибок
en-ru ¦ water ¦ вода ¦ Add water ¦ Добавьте воды
en-uk ¦ table ¦ стіл ¦ On the table ¦ На столі
en-tr ¦ book ¦ kitap ¦ Open the book ¦ Kitabı açın
en-hu ¦ mirror ¦ tükör ¦ Clean the mirror ¦ Tisztítsa meg a tükröt
en-de ¦ switch off ¦ ausschalten ¦ Switch off the lamp ¦ Schalten Sie die Lampe aus
en-de ¦ filter ¦ Sieb ¦ Clean the filters ¦ Reinigen Sie die Kalksiebe
en-de ¦ cap ¦ Kappe ¦ Clean the caps ¦ Reinigen Sie die Ka\u{308}ppchen
en-fr ¦ log in ¦ se connecter ¦ Log in now ¦ Connectez-vous
en-pl ¦ log in ¦ zalogować się ¦ Log in now ¦ Zaloguj się
en-ru ¦ log in ¦ войти ¦ Log in now ¦ Войдите
en-nl ¦ tree ¦ boom ¦ Old trees ¦ Oude bomen
en-sv ¦ key ¦ nyckel ¦ Two keys ¦ Två nycklar
en-es ¦ light ¦ luz ¦ The lights ¦ Las luces
en-pt ¦ button ¦ botão ¦ The buttons ¦ Os botões
en-ar ¦ message ¦ الرسالة ¦ Your message ¦ رسالتك
en-ja ¦ delete ¦ 削除する ¦ Delete it ¦ 削除します
en-ko ¦ delete ¦ 삭제하다 ¦ Delete it ¦ 삭제합니다
ru-en ¦ кнопка ¦ button ¦ Нет кнопки ¦ No button
zh-en ¦ 密码 ¦ password ¦ 请输入密码 ¦ Enter the password
";

fn create_glossary(concepts: &[&[(&str, &str)]]) -> Glossary {
    let create_concept = |terms: &&[(&str, &str)]| {
        let terms = Vec::from_iter(
            terms.iter().map(|(tag, term)| (tag.parse::<Language>().ok(), term.to_string())),
        );
        [terms.clone(), terms]
    };
    let mut glossary = Glossary::default();
    glossary.add_concepts("terms", &Vec::from_iter(concepts.iter().map(create_concept))).unwrap();
    glossary
}

fn list_messages(glossary: &Glossary, language_pair: &str, source: &str, mt: &str) -> Vec<String> {
    let findings = glossary.check_segment(&create_segment(language_pair, source, mt));
    findings.into_iter().map(|finding| finding.message).collect()
}

#[test]
fn inflected_translation_is_accepted_and_other_word_is_not() {
    for line in INFLECTED_TERMS.trim().lines() {
        let [language_pair, term, translation, source, mt] = Vec::from_iter(line.split(" ¦ "))[..]
        else {
            panic!("{line}")
        };
        let glossary =
            create_glossary(&[&[(&language_pair[..2], term), (&language_pair[3..], translation)]]);
        assert_eq!(list_messages(&glossary, language_pair, source, mt), [""; 0], "{line}");
        assert_eq!(
            list_messages(&glossary, language_pair, source, "Lorem ipsum").len(),
            1,
            "{line}"
        );
    }
}

#[test]
fn finding_names_longest_term_and_its_translations() {
    let glossary = create_glossary(&[
        &[("en", "filter"), ("de", "Sieb"), ("de", "Einsatz")],
        &[("en", "filter cap"), ("de", "Kappe")],
        &[("en", "print"), ("de", "drucken")],
    ]);
    let check = |source, mt| list_messages(&glossary, "en-de", source, mt);
    assert_eq!(
        check("Clean the Filters.", "Filter reinigen."),
        [r#"the term "Filters" is not translated as "Einsatz" or "Sieb""#]
    );
    assert_eq!(
        check("Clean the filter <b>cap</b>.", "Sieb reinigen."),
        [r#"the term "filter <b>cap" is not translated as "Kappe""#]
    );
    assert_eq!(check("Clean the filter.", "Einsatz reinigen."), [""; 0]);
    assert_eq!(check("Clean the printer and {filter}.", "Gerät und {filter} reinigen."), [""; 0]);
}

#[test]
fn regional_column_excludes_other_regions() {
    let glossary =
        create_glossary(&[&[("en", "file"), ("pt-BR", "arquivo"), ("pt-PT", "ficheiro")]]);
    assert_eq!(list_messages(&glossary, "en:pt-BR", "A file", "Um ficheiro").len(), 1);
    assert_eq!(list_messages(&glossary, "en:pt-PT", "A file", "Um ficheiro").len(), 0);
    assert_eq!(list_messages(&glossary, "en-pt", "A file", "Um ficheiro").len(), 0);
    assert!(!glossary.supports_languages(&create_segment("en-de", "", "").context));
    assert_eq!(glossary.file_languages()[0].list_tags(), ["en", "pt-BR", "pt-PT"]);
}
