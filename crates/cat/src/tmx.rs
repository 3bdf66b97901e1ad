//! Reads and annotates TMX. Each variant of a unit, except the source variant, is a segment.

use editcast_record::{Language, TranslationOrigin};

use crate::{
    Annotation, CatEntry, CatErrorKind, CatReadOptions, TargetRules,
    document::editing::{EditedEntry, list_segment_tags},
    entry::{ParsedSegment, normalize_name},
    inline::{EditSyntax, InlineContent, write_edit},
    language_cache::LanguageCache,
    note::{is_signed, sign_note, strip_signature},
    splices::Splices,
    unit_metadata::LineCounter,
    xml::{XmlChunk, XmlNode},
};

const NOTE_PROPERTY_TYPE: &str = "x-editcast";

/// The `seg` elements of a segment.
pub(crate) struct TmxLocation<'a> {
    source: XmlNode<'a>,
    target: XmlNode<'a>,
}

fn get_property(parent: XmlNode, property_type: &str) -> Option<String> {
    normalize_name(
        parent
            .find_children("prop")
            .find(|property| property.has_attribute_value("type", property_type))
            .map(XmlNode::collect_text),
    )
}

/// Returns the index of the variant in `requested_language`, or else of the first with the same
/// primary subtag.
fn find_best_variant(
    variants: &[(XmlNode, Option<Language>)],
    requested_language: &Language,
) -> Option<usize> {
    let find_by_key = |get_key: fn(&Language) -> &str| {
        variants.iter().position(|(_, language)| {
            language.as_ref().map(get_key) == Some(get_key(requested_language))
        })
    };
    find_by_key(Language::as_str).or_else(|| find_by_key(Language::get_primary_subtag))
}

pub(crate) fn parse_unit<'a>(
    chunk: &XmlChunk,
    unit: XmlNode<'a>,
    options: &CatReadOptions,
    language_cache: &mut LanguageCache,
) -> Vec<ParsedSegment<TmxLocation<'a>>> {
    let mut variants =
        Vec::from_iter(unit.find_children("tuv").map(|variant| {
            (variant, language_cache.get(variant.get_attribute("lang").as_deref()))
        }));
    let declared_language =
        language_cache.get(unit.get_attribute("srclang").as_deref().or(chunk.scope.get("srclang")));
    let requested_source = options.language_pair.as_ref().map(|(language, _)| language);
    let source_index = match requested_source.or(declared_language.as_ref()) {
        Some(requested_language) => find_best_variant(&variants, requested_language),
        None => (!variants.is_empty()).then_some(0),
    };
    let Some((source, source_lang)) = source_index.map(|index| variants.remove(index)) else {
        return vec![ParsedSegment::NoTarget];
    };
    if let Some((_, requested_language)) = &options.language_pair {
        variants = Vec::from_iter(
            find_best_variant(&variants, requested_language)
                .map(|index| variants.swap_remove(index)),
        );
    }
    let mut line_counter = LineCounter::new(chunk, unit);
    let parse_variant = |(variant, target_lang): (XmlNode<'a>, _)| {
        let location =
            TmxLocation { target: variant.find_child("seg")?, source: source.find_child("seg")? };
        let get_attribute = |name| variant.get_attribute(name).or_else(|| unit.get_attribute(name));
        let mut entry = CatEntry {
            id: normalize_name(unit.get_attribute("tuid")),
            target: InlineContent::extract_text(Some(location.target))?,
            source: InlineContent::from_node(location.source).text,
            target_line: line_counter.advance_to(location.target),
            is_reference: true,
            changed_at: get_attribute("changedate")
                .or_else(|| get_attribute("creationdate"))
                .and_then(|date| date.parse().ok()),
            note: get_property(variant, NOTE_PROPERTY_TYPE)
                .and_then(|note| strip_signature(None, &note)),
            ..CatEntry::default()
        };
        // Trados and OmegaT attribute unedited MT to the user `MT!`.
        let user =
            normalize_name(get_attribute("changeid").or_else(|| get_attribute("creationid")));
        let is_mt = user.as_deref().is_some_and(|user| user.starts_with("MT!"))
            || options.is_declared_mt(&[user.as_ref()]);
        entry.origin = is_mt.then_some(TranslationOrigin::Mt);
        entry.context.translator = user;
        entry.context.document = get_property(unit, "x-document");
        entry.context.source_lang = source_lang.clone();
        entry.context.target_lang = target_lang;
        Some(ParsedSegment::Scorable(Box::new(entry), location))
    };
    let parsed_segments = Vec::from_iter(
        variants
            .into_iter()
            .map(parse_variant)
            .map(|parsed_segment| parsed_segment.unwrap_or(ParsedSegment::NoTarget)),
    );
    if parsed_segments.is_empty() { vec![ParsedSegment::NoTarget] } else { parsed_segments }
}

pub(crate) fn strip_annotations(parent: XmlNode, splices: &mut Splices) {
    let signed_properties = parent.find_descendants("prop").filter(|property| {
        property.has_attribute_value("type", NOTE_PROPERTY_TYPE)
            && is_signed(&property.collect_text())
    });
    for property in signed_properties {
        splices.remove(property.get_outer_range());
    }
}

pub(crate) fn write_annotations(
    unit: XmlNode,
    annotations: &[(TmxLocation, Annotation)],
    syntax: EditSyntax,
    splices: &mut Splices,
) -> Result<(), CatErrorKind> {
    for (TmxLocation { source, target }, annotation) in annotations {
        // Strip only this variant, since another run may have scored the unit's other languages.
        let target_variant = unit
            .find_children("tuv")
            .find(|variant| variant.get_outer_range().contains(&target.get_outer_range().start));
        if let Some(variant) = target_variant {
            strip_annotations(variant, splices);
        }
        if let Some(note) = &annotation.note {
            let attributes = format!(" type=\"{NOTE_PROPERTY_TYPE}\"");
            splices.insert(
                target.get_outer_range().start,
                target.format_element("prop", &attributes, &sign_note(None, note)),
            );
        }
        if let Some(text) = &annotation.edited_target {
            write_edit(text, *target, *source, syntax, splices)?;
        }
    }
    Ok(())
}

/// Applies the changes that `create_edit` returns for `entries`, the segments of `unit`. TMX has no
/// states.
pub(crate) fn edit_unit(
    chunk: &XmlChunk,
    unit: XmlNode,
    options: &CatReadOptions,
    entries: Vec<CatEntry>,
    create_edit: &mut dyn FnMut(CatEntry, TargetRules) -> EditedEntry,
    syntax: EditSyntax,
    splices: &mut Splices,
) -> Result<Vec<EditedEntry>, CatErrorKind> {
    let segments = parse_unit(chunk, unit, options, &mut LanguageCache::default());
    let mut edits = Vec::new();
    for entry in entries {
        let ParsedSegment::Scorable(_, TmxLocation { source, target }) =
            segments[entry.index_in_unit]
        else {
            continue;
        };
        let tags = list_segment_tags(source, Some(target));
        let edit = create_edit(entry, TargetRules { tags, ..TargetRules::default() });
        if let Some(text) = edit.get_new_target() {
            write_edit(text, target, source, syntax, splices)?;
        }
        edits.push(edit);
    }
    Ok(edits)
}
