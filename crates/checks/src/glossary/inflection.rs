//! Recognizes the inflected forms of a term.
//!
//! A false match in the source raises a false alarm, so source words match strictly. A false match
//! in the MT only hides an error, so translations match by any plausible stem.

use icu_properties::props::Script;
use rust_stemmers::{Algorithm, Stemmer};

use super::folding::fold_text;
use crate::prose::{get_letter_script, is_unspaced};

const VOWELS: &str = "aeiouyæøаеиоуыэюяіїєьъαεηιουω";
/// A shorter stem must start a word. A longer one may be inside a compound.
const MIN_INFIX_CHARS: usize = 4;
/// For groups of languages, the endings that inflection replaces, as `ending>replacement` in folded
/// form. They apply to a word with and without its final vowel.
const ENDING_ALTERNATIONS: [(&str, &str); 12] = [
    (
        "fi et",
        "kk>k pp>p tt>t nt>nn lt>ll rt>rr nk>ng mp>mm t>d p>v k> k>v k>j si>de si>te si>tt si>t rsi>rre nsi>nne nen>s mi>n s>ks as>a ies>ieh b>v d>j g>",
    ),
    ("pl", "k>c g>dz ch>sz t>c st>sc ł>l ien>n iec>c ies>s owac>uj"),
    ("cs sk sl hr bs sr", "k>c h>z g>z ch>s h>s ovat>uj"),
    ("ru uk be bg mk sr", "к>ц к>ч г>з г>ж х>с х>ш ити>ид овать>у увати>у"),
    ("tr az", "k>g p>b t>d mek> mak>"),
    ("nl", "f>v s>z"),
    ("es ca gl", "z>c"),
    ("pt", "ao>oe ao>ae l>i m>n"),
    ("en", "y>ie f>ve fe>ve man>men ouse>ice oot>eet ooth>eeth ex>ic is>es"),
    ("ar fa", "ة> ى>"),
    ("he", "ה> ת>"),
    ("ko", "하다> 되다> 다>"),
];
/// The verb particles that German and Dutch separate from the stem: "schalten Sie … aus".
const SEPARABLE_PARTICLES: &str = "ab an auf aus ein fest her herunter hinzu hoch mit nach um vor weiter zu zuruck aan af in op over terug toe uit";
/// The reflexive pronouns of infinitives, which conjugation replaces: se connecter, connectez-vous.
const REFLEXIVE_PRONOUNS: [&str; 4] = ["se", "sich", "zich", "sig"];
/// Languages in which the vowel of the last syllable may change: stůl, stolu; стіл, столу.
const VOWEL_ALTERNATION_LANGUAGES: [&str; 9] =
    ["pl", "cs", "sk", "uk", "ru", "be", "ro", "is", "bg"];

fn create_stemmer(language_subtag: &str) -> Option<Stemmer> {
    // English and German are absent: their stemmers conflate "printer" and "Drucker" with the verbs.
    let algorithm = match language_subtag {
        "ar" => Algorithm::Arabic,
        "da" => Algorithm::Danish,
        "el" => Algorithm::Greek,
        "es" => Algorithm::Spanish,
        "fi" => Algorithm::Finnish,
        "fr" => Algorithm::French,
        "hu" => Algorithm::Hungarian,
        "it" => Algorithm::Italian,
        "nb" | "nn" | "no" => Algorithm::Norwegian,
        "nl" => Algorithm::Dutch,
        "pt" => Algorithm::Portuguese,
        "ro" => Algorithm::Romanian,
        "ru" => Algorithm::Russian,
        "sv" => Algorithm::Swedish,
        "ta" => Algorithm::Tamil,
        "tr" => Algorithm::Turkish,
        _ => return None,
    };
    Some(Stemmer::create(algorithm))
}

/// Returns the folded Snowball stem of `word`, if its language has a stemmer and the stem is long
/// enough to identify a word.
pub(super) fn stem_word(word: &str, language_subtag: &str) -> Option<String> {
    let stem = fold_text(&create_stemmer(language_subtag)?.stem(&word.to_lowercase()));
    (stem.chars().count() >= MIN_INFIX_CHARS).then_some(stem)
}

/// Yields the normalized source `word`, and then its base forms, up to two characters shorter.
pub(super) fn iter_base_forms(word: &str) -> impl Iterator<Item = &str> {
    let min_char_count = if word.ends_with('s') { 3 } else { 4 };
    let bases = word.char_indices().rev().take(2).map(|(offset, _)| word.split_at(offset));
    let bases = bases.filter(move |(base, suffix)| {
        // `printer` and `printed` do not count as forms of `print`.
        base.chars().count() >= min_char_count
            && (suffix.len() == 1 && !["d", "r"].contains(suffix)
                || !suffix.is_ascii()
                || ["es", "en", "'s"].contains(suffix))
    });
    [word].into_iter().chain(bases.map(|(base, _)| base))
}

fn is_vowel(character: char) -> bool {
    VOWELS.contains(character)
}

/// Returns the variants of `stem` whose last syllable loses, gains or changes its vowel.
fn list_vowel_variants(stem: &str, language_subtag: &str) -> Vec<String> {
    let Some((offset, final_consonant)) = stem.char_indices().next_back() else {
        return Vec::new();
    };
    let prefix = &stem[..offset];
    let onset = prefix.strip_suffix(is_vowel);
    // замок, замка; nyckel, nycklar; boom, bomen.
    let mut variants = Vec::from_iter(onset.map(|onset| format!("{onset}{final_consonant}")));
    if VOWEL_ALTERNATION_LANGUAGES.contains(&language_subtag) {
        let vowels = ["e", "o", "a", "ie", "е", "о", "і"];
        variants.extend(
            vowels.map(|vowel| format!("{}{vowel}{final_consonant}", onset.unwrap_or(prefix))),
        );
    }
    variants
}

/// Returns folded strings of which every inflected form of `word` should contain one.
fn list_stems(word: &str, language_subtag: &str) -> Vec<String> {
    let folded_word = fold_text(word);
    let char_count = folded_word.chars().count();
    if word.contains(|character| get_letter_script(character).is_some_and(is_unspaced)) {
        // Japanese inflects in hiragana, and a final long vowel mark is optional.
        let stem = word.trim_end_matches(|character| matches!(character, 'ぁ'..='ん' | 'ー'));
        return vec![fold_text(if stem.is_empty() { word } else { stem })];
    }
    let consonant_stem = folded_word.strip_suffix(is_vowel).unwrap_or(&folded_word);
    let mut stems = vec![folded_word.chars().take((char_count - char_count / 4).max(4)).collect()];
    stems.extend(stem_word(word, language_subtag));
    if language_subtag != "en" && char_count >= 3 {
        stems.push(consonant_stem.into());
        stems.extend(list_vowel_variants(consonant_stem, language_subtag));
    }
    let alternations = ENDING_ALTERNATIONS
        .iter()
        .filter(|(tags, _)| tags.split(' ').any(|tag| tag == language_subtag));
    for (ending, replacement) in
        alternations.flat_map(|(_, rules)| rules.split(' ')).filter_map(|rule| rule.split_once('>'))
    {
        let bases = [&*folded_word, consonant_stem]
            .into_iter()
            .filter_map(|form| form.strip_suffix(&fold_text(ending)));
        stems.extend(bases.map(|base| format!("{base}{replacement}")));
    }
    // The Arabic article is optional, and Indonesian prefixes replace the first consonant.
    let unprefixed_word = match language_subtag {
        "ar" => folded_word.strip_prefix("ال").map(|rest| rest.trim_end_matches('ة')),
        "id" | "ms" => folded_word.strip_prefix(['k', 'p', 's', 't']),
        _ => None,
    };
    stems.extend(unprefixed_word.map(String::from));
    stems.retain(|stem| stem.chars().count() >= char_count.min(2));
    stems
}

fn contains_stem(folded_text: &str, stem: &str, is_whole_word: bool) -> bool {
    let is_alphabet_letter = |character| {
        matches!(
            get_letter_script(character),
            Some(Script::Latin | Script::Cyrillic | Script::Greek)
        )
    };
    let char_count = stem.chars().count();
    let may_be_infix = char_count >= MIN_INFIX_CHARS
        || is_whole_word && char_count > 2
        || !stem.starts_with(is_alphabet_letter);
    folded_text.match_indices(stem).any(|(offset, _)| {
        may_be_infix
            || !folded_text[..offset].ends_with(is_alphabet_letter)
            || is_whole_word && !folded_text[offset + stem.len()..].starts_with(is_alphabet_letter)
    })
}

/// Whether `folded_text` has a form of every word of `term`.
pub(super) fn contains_term(folded_text: &str, term: &str, language_subtag: &str) -> bool {
    let contains_form = |word: &str| {
        contains_stem(folded_text, &fold_text(word), true)
            || list_stems(word, language_subtag)
                .iter()
                .any(|stem| contains_stem(folded_text, stem, false))
    };
    let contains_separated_verb = |word: &str| {
        ["de", "nl"].contains(&language_subtag)
            && word.ends_with('n')
            && word.starts_with(char::is_lowercase)
            && SEPARABLE_PARTICLES.split(' ').any(|particle| {
                let folded_word = fold_text(word);
                let verb =
                    folded_word.strip_prefix(particle).filter(|verb| verb.len() > MIN_INFIX_CHARS);
                verb.is_some_and(|verb| {
                    contains_form(verb.trim_end_matches(['e', 'n']))
                        && contains_stem(folded_text, particle, true)
                })
            })
    };
    let mut words = term
        .split(|character: char| character.is_whitespace() || character == '-')
        .filter(|word| !word.is_empty() && (*word == term || !REFLEXIVE_PRONOUNS.contains(word)));
    words.all(|word| contains_form(word) || contains_separated_verb(word))
}
