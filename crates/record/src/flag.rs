//! The checks that a segment can fail.

use std::str::FromStr;

use serde::{Serialize, Serializer};

/// An error type that a quality score alone can miss.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Flag {
    /// The source has text and the MT has none.
    Empty,
    /// The MT is a copy of the source.
    Untranslated,
    /// The MT is not in the target language.
    WrongLanguage,
    /// A number was changed, omitted or added.
    Numbers,
    /// The inline tags or the Markdown differ from the source's.
    Tags,
    /// The placeholders differ from the source's.
    Placeholders,
    /// The MT contains a repeated n-gram.
    Repetition,
    /// The MT is far too short or too long.
    Length,
    /// A glossary term lacks its prescribed translation.
    Terminology,
    /// The encoder predicts a critical error.
    Critical,
    /// A resource file lacks a plural form that the language requires, or has an unused one.
    Plurals,
    /// A URL or email address was changed, omitted or added.
    Links,
    /// The MT contains an escaped entity, a control token, or an LLM's preamble or note.
    Artifacts,
    /// A bracket or quotation mark is unpaired, or punctuation or spacing differs.
    Punctuation,
    /// A key of the source file has no translation.
    MissingKey,
    /// A translated key is absent from the source file.
    ObsoleteKey,
    /// A key occurs twice in one file.
    DuplicateKey,
    /// The same source has different translations.
    Inconsistent,
    /// A resource file, or one message in it, is malformed.
    FileSyntax,
}

impl Flag {
    /// Every flag, with the name that records and options use.
    pub const ALL: [(Self, &str); 19] = [
        (Self::Empty, "empty"),
        (Self::Untranslated, "untranslated"),
        (Self::WrongLanguage, "wrong_language"),
        (Self::Numbers, "numbers"),
        (Self::Tags, "tags"),
        (Self::Placeholders, "placeholders"),
        (Self::Repetition, "repetition"),
        (Self::Length, "length"),
        (Self::Terminology, "terminology"),
        (Self::Critical, "critical"),
        (Self::Plurals, "plurals"),
        (Self::Links, "links"),
        (Self::Artifacts, "artifacts"),
        (Self::Punctuation, "punctuation"),
        (Self::MissingKey, "missing_key"),
        (Self::ObsoleteKey, "obsolete_key"),
        (Self::DuplicateKey, "duplicate_key"),
        (Self::Inconsistent, "inconsistent"),
        (Self::FileSyntax, "file_syntax"),
    ];

    /// Returns the name that records and options use.
    pub fn as_str(self) -> &'static str {
        let (_, name) = Self::ALL[self as usize];
        name
    }
}

impl FromStr for Flag {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        let name = name.trim().to_lowercase().replace('-', "_");
        let matching_flag =
            Self::ALL.into_iter().find(|(_, flag_name)| *flag_name == name).map(|(flag, _)| flag);
        matching_flag.ok_or_else(|| {
            format!("expected one of {}", Self::ALL.map(|(_, flag_name)| flag_name).join(", "))
        })
    }
}

impl Serialize for Flag {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.as_str())
    }
}
