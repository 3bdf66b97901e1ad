//! Reads TMX as a translation memory: every variant of a unit, with its stored context.

use std::io::Read;

use editcast_record::Language;

use crate::{
    Error, encoding,
    inline::InlineContent,
    language_cache::LanguageCache,
    xml::{RootElement, XmlNode, XmlScanner},
};

const ROOT_ELEMENTS: [RootElement; 1] = [RootElement { name: "tmx", unit_names: &["tu"] }];
/// The types of the properties in which memoQ and MateCat, XTM, Phrase and OmegaT store the
/// preceding source.
const CONTEXT_PROPERTY_TYPES: [&str; 4] =
    ["x-context-pre", "x-previous-source-text", "context_prev", "prev"];
/// Trados stores the preceding source and target in one property, separated by ` | `.
const TRADOS_CONTEXT_PROPERTY_TYPE: &str = "x-ContextContent";

/// The text of a translation unit in one language.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct MemoryVariant {
    /// `None` if the file does not specify it.
    pub language: Option<Language>,
    /// The text, with inline codes as short tags.
    pub text: String,
    /// The segments that preceded it in the documents that it was translated in.
    pub previous_texts: Vec<String>,
}

/// The non-blank variants of a translation unit. The first is the source, if the file names one.
pub type MemoryUnit = Vec<MemoryVariant>;

/// Whether the XML file `file_name`, which starts with `head`, is TMX.
pub fn is_tmx_document(file_name: &str, head: &[u8]) -> bool {
    file_name.to_lowercase().trim_end_matches(".gz").ends_with(".tmx")
        || encoding::decode_preview(head).contains("<tmx")
}

fn parse_previous_text(property: XmlNode) -> Option<String> {
    let property_type = property.get_attribute("type")?;
    if property_type.eq_ignore_ascii_case(TRADOS_CONTEXT_PROPERTY_TYPE) {
        return property.collect_text().split(" | ").next().map(Into::into);
    }
    let is_context = |context_type: &&str| property_type.eq_ignore_ascii_case(context_type);
    CONTEXT_PROPERTY_TYPES.iter().any(is_context).then(|| property.collect_text())
}

fn iter_previous_texts(parent: XmlNode) -> impl Iterator<Item = String> {
    parent.find_children("prop").filter_map(parse_previous_text)
}

/// A streaming reader of TMX units.
pub struct TmxMemoryReader<'a> {
    scanner: XmlScanner<'a>,
    language_cache: LanguageCache,
}

impl<'a> TmxMemoryReader<'a> {
    /// Detects the encoding of `bytes`, and starts reading.
    pub fn open(bytes: impl Read + Send + 'a) -> Result<Self, Error> {
        let scanner = XmlScanner::new(encoding::decode_stream(bytes)?.reader, &ROOT_ELEMENTS);
        Ok(Self { scanner, language_cache: LanguageCache::default() })
    }

    /// Returns the next unit, or `None` at the end of the file.
    pub fn read_unit(&mut self) -> Result<Option<MemoryUnit>, Error> {
        while let Some(chunk) = self.scanner.read_chunk()? {
            let Some(unit) = chunk.unit else { continue };
            let parse_variant = |variant: XmlNode| {
                Some(MemoryVariant {
                    text: InlineContent::extract_text(variant.find_child("seg"))?,
                    // An invalid tag must not become `None`, which matches every language.
                    language: Some(
                        self.language_cache.get(variant.get_attribute("lang").as_deref())?,
                    ),
                    previous_texts: iter_previous_texts(variant).collect(),
                })
            };
            let mut variants = Vec::from_iter(unit.find_children("tuv").filter_map(parse_variant));
            let source_tag = unit.get_attribute("srclang");
            let source_language =
                self.language_cache.get(source_tag.as_deref().or(chunk.scope.get("srclang")));
            if let Some(index) =
                variants.iter().position(|variant| variant.language == source_language)
            {
                variants.swap(0, index);
            }
            if let Some(source) = variants.first_mut() {
                source.previous_texts.extend(iter_previous_texts(unit));
            }
            return Ok(Some(variants));
        }
        Ok(None)
    }
}
