//! Recognition of locale names in paths and keys.

use editcast_record::Language;

/// The ISO 639-1 codes, with the withdrawn ones that Java and Android use.
const TWO_LETTER_CODES: &str = "aa ab af ak am an ar as av ay az ba be bg bi bm bn bo br bs ca ce \
    ch co cs cu cv cy da de dv dz ee el en eo es et eu fa ff fi fj fo fr fy ga gd gl gn gu gv ha \
    he hi hr ht hu hy ia id ie ig ii in io is it iu iw ja ji jv ka kg ki kk kl km kn ko kr ks ku \
    kv kw ky la lb lg li ln lo lt lu lv mg mh mi mk ml mn mr ms mt my na nb nd ne nl nn no nr nv \
    ny oc oj om or os pa pl ps pt qu rm rn ro ru rw sa sc sd se sg si sk sl sm sn so sq sr ss st \
    su sv sw ta te tg th ti tk tl tn to tr ts tt tw ty ug uk ur uz ve vi vo wa wo xh yi yo za zh zu";

/// The three-letter codes that projects use. ISO 639-3 as a whole would also match `app`, `lib`,
/// `src` and most other short names.
const THREE_LETTER_CODES: &str = "ace ach ang arq ary arz ast azb azz bal bar ber bho brx cak ceb \
    chr ckb cnr crh csb doi dsb enm fil frp fur gor gsw haw hmn hsb hus hye ilo ixl jbo kab kmr \
    kok lij lmo ltg lus lzh mai meh mhr mni nan nds nqo nso pap pcm quc sah sat scn sco shn skr \
    sma smj smn szl tlh tok trs tzm udm vec vls wuu yua yue zgh \
    ara ces chi cze dan deu dut ell eng fin fra fre ger gre heb hin hun ind ita jpn kor nld nor \
    pol por ron rum rus spa swe tha tur ukr vie zho";

const SUBTAGS: [&str; 22] = [
    "Adlm", "Arab", "Beng", "Cyrl", "Deva", "Guru", "Hans", "Hant", "Hebr", "Latn", "Mong", "Olck",
    "Shaw", "Tfng", "CHS", "CHT", "001", "150", "419", "valencia", "formal", "informal",
];

/// Parses a locale name such as `de`, `pt_BR`, `pt-rBR`, `b+sr+Latn`, `sr@latin` or `zh_Hans`.
///
/// Unlike a BCP 47 parser, it accepts only known languages, since most short words are well-formed
/// tags.
pub(crate) fn parse_locale(name: &str) -> Option<Language> {
    let mut subtags =
        name.strip_prefix("b+").unwrap_or(name).split('@').next()?.split(['-', '_', '+']);
    let code = subtags.next()?.to_ascii_lowercase();
    let known_codes = match code.len() {
        2 => TWO_LETTER_CODES,
        3 => THREE_LETTER_CODES,
        _ => return None,
    };
    let is_known =
        code.bytes().all(|byte| byte.is_ascii_lowercase()) && known_codes.contains(&code);
    if !is_known || !subtags.all(is_known_subtag) {
        return None;
    }
    name.parse().ok()
}

/// Whether `subtag` is a region, a common script or a common variant.
fn is_known_subtag(subtag: &str) -> bool {
    match subtag.as_bytes() {
        [b'r', b'A'..=b'Z', b'A'..=b'Z']
        | [b'A'..=b'Z', b'A'..=b'Z']
        | [b'a'..=b'z', b'a'..=b'z'] => true,
        _ => SUBTAGS.iter().any(|known| known.eq_ignore_ascii_case(subtag)),
    }
}

/// Whether two tags name the same language, in any region or script.
pub(crate) fn is_same_language(first: &Language, second: &Language) -> bool {
    let get_code = |language| match Language::get_primary_subtag(language) {
        "nb" => "no",
        code => code,
    };
    get_code(first) == get_code(second)
}
