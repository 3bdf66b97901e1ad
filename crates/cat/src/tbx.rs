//! Reads termbases in TBX 2008 and TBX 2019.

use std::io::Read;

use editcast_record::Language;

use crate::{
    Error, encoding,
    entry::normalize_name,
    language_cache::LanguageCache,
    xml::{RootElement, XmlNode, XmlScanner},
};

const ENTRY_ELEMENTS: [&str; 2] = ["termEntry", "conceptEntry"];
const ROOT_ELEMENTS: [RootElement; 2] = [
    RootElement { name: "martif", unit_names: &ENTRY_ELEMENTS },
    RootElement { name: "tbx", unit_names: &ENTRY_ELEMENTS },
];

/// The terms that may be used for one concept, each with its language.
pub type TermbaseConcept = Vec<(Language, String)>;

fn is_forbidden(group: XmlNode) -> bool {
    let notes =
        group.find_descendants("termNote").chain(group.find_descendants("administrativeStatus"));
    notes.map(XmlNode::collect_text).any(|status| {
        ["deprecated", "superseded", "notRecommended", "obsolete"]
            .iter()
            .any(|prefix| status.trim().starts_with(prefix))
    })
}

/// Reads the concepts of a TBX file, without deprecated terms.
pub fn read_termbase(bytes: impl Read + Send) -> Result<Vec<TermbaseConcept>, Error> {
    let mut scanner = XmlScanner::new(encoding::decode_stream(bytes)?.reader, &ROOT_ELEMENTS);
    let mut concepts = Vec::new();
    let mut language_cache = LanguageCache::default();
    while let Some(chunk) = scanner.read_chunk()? {
        let mut concept = TermbaseConcept::new();
        for section in chunk.unit.into_iter().flat_map(XmlNode::iter_children) {
            let Some(language) = language_cache.get(section.get_attribute("lang").as_deref())
            else {
                continue;
            };
            let terms = section
                .iter_children()
                .filter(|group| !is_forbidden(*group))
                .flat_map(|group| group.find_descendants("term"));
            concept.extend(terms.filter_map(|term| {
                Some((language.clone(), normalize_name(Some(term.collect_text()))?))
            }));
        }
        if !concept.is_empty() {
            concepts.push(concept);
        }
    }
    Ok(concepts)
}
