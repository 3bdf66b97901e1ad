//! Options for reading files, and the detection of MT from origin names.

use editcast_record::Language;

const MT_KEYWORDS: [&str; 5] = ["mt", "nmt", "smt", "amt", "llm"];
const MT_NAME_SUBSTRINGS: [&str; 12] = [
    "machine",
    "automatictranslation",
    "deepl",
    "google",
    "microsofttranslator",
    "amazontranslate",
    "modernmt",
    "systran",
    "languageweaver",
    "etranslation",
    "yandex",
    "opusmt",
];

/// Options for reading CAT files.
#[derive(Clone, Debug, Default)]
pub struct CatReadOptions {
    /// Additional origin names to treat as MT; `any` matches every origin.
    pub mt_origins: Vec<String>,
    /// The source and target language to read from a TMX file.
    pub language_pair: Option<(Language, Language)>,
    /// Also read the untranslated segments of XLIFF and PO, as entries with an empty target.
    pub should_include_untranslated: bool,
    /// Also read the segments with `translate="no"`, as locked entries.
    pub should_include_untranslatable: bool,
}

impl CatReadOptions {
    /// Returns options that also read the untranslated and untranslatable segments.
    pub fn with_all_segments(self) -> Self {
        Self { should_include_untranslated: true, should_include_untranslatable: true, ..self }
    }

    /// Whether `mt_origins` contains `any` or one of `names`.
    pub(crate) fn is_declared_mt<S: AsRef<str>>(&self, names: &[Option<S>]) -> bool {
        self.mt_origins.iter().any(|mt_origin| {
            mt_origin == "any"
                || names.iter().flatten().any(|name| name.as_ref().eq_ignore_ascii_case(mt_origin))
        })
    }

    /// Whether one of the free-text `names` is declared as MT or contains an MT keyword.
    pub(crate) fn is_likely_mt<S: AsRef<str>>(&self, names: &[Option<S>]) -> bool {
        let has_mt_keyword = |name: &S| {
            let name = name.as_ref().to_lowercase();
            let words = Vec::from_iter(name.split(|character: char| !character.is_alphanumeric()));
            let has_word = |word| words.contains(word);
            let joined_words = words.concat();
            !["tm", "memory"].iter().any(has_word)
                && (MT_KEYWORDS.iter().any(has_word)
                    || MT_NAME_SUBSTRINGS.iter().any(|substring| joined_words.contains(substring)))
        };
        self.is_declared_mt(names) || names.iter().flatten().any(has_mt_keyword)
    }
}
