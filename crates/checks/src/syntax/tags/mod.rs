//! Compares the tags of a source and an MT. They may be reordered if the nesting stays valid.

mod parser;

use std::collections::BTreeSet;

use editcast_record::{Finding, Flag, Language};

use self::parser::Attribute;
pub(super) use self::parser::{Tag, TagKind, find_tags};
use super::{
    links::is_localized_url,
    mismatch::{Mismatch, Sides, find_unmatched, pair_unmatched, quote_code, select_severity},
};

/// The attributes that a translator may change, add or remove.
const TRANSLATABLE_ATTRIBUTES: [&str; 12] = [
    "alt",
    "aria-description",
    "aria-label",
    "dir",
    "equiv-text",
    "hreflang",
    "label",
    "lang",
    "placeholder",
    "summary",
    "title",
    "xml:lang",
];

fn list_fixed_attributes<'a>(tag: &Tag<'a>) -> Vec<Attribute<'a>> {
    let is_fixed = |attribute: &Attribute| {
        !TRANSLATABLE_ATTRIBUTES.iter().any(|name| name.eq_ignore_ascii_case(attribute.name))
    };
    let mut attributes = Vec::from_iter(tag.attributes.iter().copied().filter(is_fixed));
    attributes.sort_unstable();
    attributes
}

/// Whether the tags differ only in URLs that were localized, or in `printf` positions, which the
/// placeholder check compares.
fn is_acceptable_change(source: &Tag, mt: &Tag, language: Option<&Language>) -> bool {
    let source_attributes = list_fixed_attributes(source);
    let mt_attributes = list_fixed_attributes(mt);
    let is_printf = |value: &str| value.starts_with('%') && value.len() <= 5;
    source_attributes.len() == mt_attributes.len()
        && source_attributes.iter().zip(&mt_attributes).all(|(source, mt)| {
            let values = Sides { source, mt }.map(|attribute| attribute.value.unwrap_or_default());
            source == mt
                || source.name == mt.name
                    && (is_printf(values.source) && is_printf(values.mt)
                        || matches!(source.name, "href" | "src")
                            && is_localized_url(values, language))
        })
}

/// Returns the first closing tag that does not close the innermost open element. An element that is
/// never closed, such as `<li>`, is ignored.
fn find_misnested_tag<'t, 'a>(tags: &'t [Tag<'a>]) -> Option<&'t Tag<'a>> {
    let closing_tags = tags.iter().filter(|tag| tag.kind == TagKind::Closing);
    let closed_names = BTreeSet::from_iter(closing_tags.map(|tag| tag.name));
    let mut open_names = Vec::new();
    tags.iter().find(|tag| match tag.kind {
        TagKind::Opening if closed_names.contains(tag.name) => {
            open_names.push(tag.name);
            false
        }
        TagKind::Closing => open_names.pop() != Some(tag.name),
        _ => false,
    })
}

/// Yields the opening and closing tag of each element that has no content.
fn iter_empty_elements<'t, 'a>(tags: &'t [Tag<'a>]) -> impl Iterator<Item = &'t [Tag<'a>; 2]> {
    tags.array_windows().filter(|[opening, closing]| {
        [opening.kind, closing.kind] == [TagKind::Opening, TagKind::Closing]
            && opening.name == closing.name
            && opening.span.end == closing.span.start
    })
}

fn check_empty_elements(mt: &str, tags: Sides<&[Tag]>) -> Option<Finding> {
    let [opening, closing] = iter_empty_elements(tags.mt).next()?;
    if iter_empty_elements(tags.source).next().is_some() {
        return None;
    }
    // An empty link disappears, whereas translators may empty a formatting tag on purpose. Numbered
    // tags are React components, which are mostly links.
    let is_link =
        matches!(opening.name, "a" | "link" | "button") || opening.name.parse::<u8>().is_ok();
    let span = opening.span.start..closing.span.end;
    let message = format!("{} has lost its content", quote_code(&mt[span.clone()]));
    let finding = Finding::error(Flag::Tags, message).with_mt_span(span);
    Some(Finding { severity: select_severity(is_link), ..finding })
}

/// Appends the findings for missing, added, changed and misnested tags.
pub(super) fn check_tags(
    texts: Sides<&str>,
    tags: Sides<&[Tag]>,
    target_language: Option<&Language>,
    findings: &mut Vec<Finding>,
) {
    let unmatched = find_unmatched(tags, |tag| (tag.name, tag.kind, list_fixed_attributes(tag)));
    let mismatches = pair_unmatched(unmatched, |tag| (tag.name, tag.kind));
    for mismatch in &mismatches {
        let is_acceptable = match mismatch {
            Mismatch::Changed { source, mt } => is_acceptable_change(source, mt, target_language),
            // French writes ordinals with `<sup>`, and right-to-left text isolates names with `<bdi>`.
            Mismatch::Added(tag) => matches!(tag.name, "sup" | "bdi" | "wbr"),
            Mismatch::Missing(_) => false,
        };
        findings.push(mismatch.to_finding(
            Flag::Tags,
            select_severity(!is_acceptable),
            "tag",
            texts,
        ));
    }
    if mismatches.is_empty() {
        findings.extend(check_empty_elements(texts.mt, tags));
    }
    // A missing or added tag already explains invalid nesting.
    if mismatches.iter().all(|mismatch| matches!(mismatch, Mismatch::Changed { .. }))
        && let Some(tag) = find_misnested_tag(tags.mt)
        && find_misnested_tag(tags.source).is_none()
    {
        let code = quote_code(&texts.mt[tag.span.clone()]);
        let message = format!("tag {code} does not close the innermost open element");
        findings.push(Finding::error(Flag::Tags, message).with_mt_span(tag.span.clone()));
    }
}
