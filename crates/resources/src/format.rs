//! The supported formats, and how a file's format and text are determined.

use std::{borrow::Cow, path::Path};

use encoding_rs::{UTF_8, mem::decode_latin1};

use crate::{ResourceError, ResourceErrorKind, lines::LineIndex};

/// A format of resource files or subtitles.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ResourceFormat {
    /// Android's `strings.xml`.
    Android,
    /// Apple's `.strings`.
    AppleStrings,
    /// Apple's `.stringsdict`.
    AppleStringsdict,
    /// Xcode's string catalog, which holds all languages.
    Xcstrings,
    /// Flat or nested JSON: i18next, browser extensions, FormatJS and others.
    Json,
    /// Flutter's Application Resource Bundle.
    Arb,
    /// Java's `.properties`.
    Properties,
    /// YAML, as in Rails.
    Yaml,
    /// Fluent's `.ftl`.
    Fluent,
    /// Qt Linguist's `.ts`, which holds the source and one translation.
    QtTs,
    /// .NET's `.resx` and `.resw`.
    Resx,
    /// SubRip subtitles.
    Srt,
    /// WebVTT subtitles.
    WebVtt,
}

impl ResourceFormat {
    /// Returns the format that the extension of `path` suggests.
    pub fn from_path(path: &Path) -> Option<Self> {
        Some(match get_extension(path).as_str() {
            "xml" => Self::Android,
            "strings" => Self::AppleStrings,
            "stringsdict" => Self::AppleStringsdict,
            "xcstrings" => Self::Xcstrings,
            "json" => Self::Json,
            "arb" => Self::Arb,
            "properties" => Self::Properties,
            "yml" | "yaml" => Self::Yaml,
            "ftl" => Self::Fluent,
            "ts" => Self::QtTs,
            "resx" | "resw" => Self::Resx,
            "srt" => Self::Srt,
            "vtt" => Self::WebVtt,
            _ => return None,
        })
    }

    /// Returns the format of `path`. `text`, the file or its beginning, rules out other formats
    /// with the same extension: other XML, TypeScript and FreeMarker.
    pub fn detect(path: &Path, text: &str) -> Option<Self> {
        let format = Self::from_path(path)?;
        let is_match = match format {
            Self::Android => find_root_element(text) == Some("resources"),
            Self::QtTs => find_root_element(text) == Some("TS"),
            Self::Fluent => !text.contains("<#") && !text.trim_start().starts_with(['<', '$']),
            _ => true,
        };
        is_match.then_some(format)
    }

    /// Returns the name that messages use.
    pub fn name(self) -> &'static str {
        match self {
            Self::Android => "Android XML",
            Self::AppleStrings => "Apple .strings",
            Self::AppleStringsdict => "Apple .stringsdict",
            Self::Xcstrings => "Apple .xcstrings",
            Self::Json => "JSON",
            Self::Arb => "ARB",
            Self::Properties => "Java properties",
            Self::Yaml => "YAML",
            Self::Fluent => "Fluent",
            Self::QtTs => "Qt TS",
            Self::Resx => "RESX",
            Self::Srt => "SRT",
            Self::WebVtt => "WebVTT",
        }
    }

    /// Whether one file holds both the source and its translations.
    pub fn is_bilingual(self) -> bool {
        matches!(self, Self::Xcstrings | Self::QtTs)
    }
}

/// Returns the name of the root element, if `text` starts as an XML document does.
fn find_root_element(text: &str) -> Option<&str> {
    let mut markup = text.trim_start_matches('\u{feff}').trim_start().strip_prefix('<')?;
    while markup.starts_with(['?', '!']) {
        let terminator = if markup.starts_with("!--") { "-->" } else { ">" };
        markup = markup.split_once(terminator)?.1.split_once('<')?.1;
    }
    markup.split(|character: char| character.is_whitespace() || "/>".contains(character)).next()
}

/// Returns the extension of `path` in lowercase, or an empty string.
pub(crate) fn get_extension(path: &Path) -> String {
    path.extension().unwrap_or_default().to_string_lossy().to_ascii_lowercase()
}

/// Decodes a file as UTF-8, or as its byte order mark says.
pub fn decode_resource(
    format: ResourceFormat,
    bytes: &[u8],
) -> Result<Cow<'_, str>, ResourceError> {
    let (text, _, has_errors) = UTF_8.decode(bytes);
    // UTF-16 without a byte order mark can be valid UTF-8, with a NUL beside each ASCII letter.
    if !has_errors && !text.contains('\0') {
        return Ok(text);
    }
    // `PropertyResourceBundle` specifies ISO 8859-1 for a file that is not valid UTF-8.
    if format == ResourceFormat::Properties && !bytes.contains(&0) {
        return Ok(decode_latin1(bytes));
    }
    let offset = text.find([char::REPLACEMENT_CHARACTER, '\0']).unwrap_or_default();
    let line = LineIndex::new(&text).find_line(offset);
    let kind =
        if has_errors { ResourceErrorKind::Encoding } else { ResourceErrorKind::NulCharacter };
    Err(ResourceError { line, kind })
}
