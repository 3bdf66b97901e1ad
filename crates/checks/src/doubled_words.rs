//! Detects a word that is written twice by mistake.

use editcast_record::{Finding, Flag};
use icu_properties::props::Script;

use crate::prose::{ProsePair, ProseText, Word};

/// The languages that are checked, with the words that their grammar may double. Languages with
/// productive reduplication, such as Indonesian, Turkish, Vietnamese and Hindi, are not checked.
const GRAMMATICAL_DOUBLES: [(&str, &str); 27] = [
    ("bg", "да си се много"),
    ("ca", "molt que els les"),
    ("cs", "se si je to ty tak velmi"),
    ("da", "er var det den de der for om til på i med af have så meget"),
    ("de", "sie das ihr sein ist war sehr mal ja nein als essen"),
    ("el", "με σε το τα τη την του της τους μου σου μας σας που πολύ σιγά πάνω κάτω"),
    ("en", "had that is do very really so no yes bye her in on many long far much"),
    ("es", "muy no sí"),
    ("et", "on et väga"),
    ("fi", "on että niin sitä hyvin"),
    ("fr", "nous vous faire très en non oui si"),
    ("hr", "je da se to vrlo"),
    ("hu", "az a egy ki meg is nagyon"),
    ("it", "molto piano via man no sì così"),
    ("lt", "labai"),
    ("lv", "ļoti"),
    ("nb", "er var det den de for om til på i med av så veldig"),
    ("nl", "je dat die zijn het ze er is was haar in op aan voor van met u heel een"),
    ("no", "er var det den de for om til på i med av så veldig"),
    ("pl", "to bardzo"),
    ("pt", "se do da dos das muito não sim como para"),
    ("ro", "a ai mai o la foarte"),
    ("ru", "очень да нет есть"),
    ("sk", "sa si je to tak veľmi"),
    ("sl", "je se da to zelo"),
    ("sv", "är var han det den de för om till på i med av att så mycket"),
    ("uk", "дуже так ні"),
];
/// German relative pronouns that may precede the same article: "Leute, die die Datei öffnen".
const GERMAN_RELATIVE_PRONOUNS: [&str; 4] = ["der", "die", "den", "dem"];

/// Whether the words are equal, separated only by spaces, and not parts of longer tokens.
fn is_doubled(text: &ProseText, first: &Word, second: &Word) -> bool {
    let is_joiner =
        |character: char| character.is_numeric() || "-‑'’_/.&%$@#\\:=\0".contains(character);
    let suffix = &text.masked[second.get_span().end..];
    first.key == second.key
        && matches!(first.script, Script::Latin | Script::Cyrillic | Script::Greek)
        && matches!(text.get_gap(first, second), " " | "  " | "\u{a0}")
        && !text.masked[..first.start].ends_with(is_joiner)
        && (!suffix.starts_with(is_joiner)
            || suffix.starts_with(['.', ':']) && !suffix[1..].starts_with(char::is_alphanumeric))
}

/// Whether the word at `index` follows a clause boundary, optionally with a preposition between.
fn is_clause_initial(text: &ProseText, index: usize) -> bool {
    let preceding_words = &text.words[index.saturating_sub(2)..=index];
    preceding_words.array_windows().any(|[first, second]| {
        text.get_gap(first, second).contains([',', '(', '–'])
            || ["und", "oder"].contains(&first.text)
    })
}

pub(crate) fn check_doubled_words(pair: &ProsePair, findings: &mut Vec<Finding>) {
    let ProsePair { source, mt, .. } = pair;
    let subtag = mt.get_language_subtag();
    let doubles = mt.words.array_windows().enumerate();
    let mut doubles =
        doubles.filter(|(_, [first, second])| is_doubled(mt, first, second)).peekable();
    if doubles.peek().is_none()
        || source.words.array_windows().any(|[first, second]| first.key == second.key)
    {
        return;
    }
    let Some((_, grammatical_words)) = GRAMMATICAL_DOUBLES.iter().find(|(tag, _)| *tag == subtag)
    else {
        return;
    };
    for (index, [first, second]) in doubles {
        let lowercase_word = first.text.to_lowercase();
        // A change of case marks a name or a label: "the button Button", "sehen sie Sie".
        let is_grammatical = second.has_uppercase() && first.text != second.text
            || first.has_uppercase()
                && !second.has_uppercase()
                && index > 0
                && mt.get_gap(&mt.words[index - 1], first) == " "
            || grammatical_words.split(' ').any(|word| word == lowercase_word)
                && first.text != "Sie"
            || first.text == "Sie" && second.text == "sie"
            || subtag == "de"
                && GERMAN_RELATIVE_PRONOUNS.contains(&first.text)
                && is_clause_initial(mt, index);
        if !is_grammatical {
            let message = format!("the word {} is doubled", mt.quote_span(&second.get_span()));
            findings.push(
                Finding::error(Flag::Repetition, message)
                    .with_mt_span(first.start..second.get_span().end),
            );
        }
    }
}
