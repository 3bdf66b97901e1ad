//! The limits that files set on the size of a target.

use serde::{Deserialize, Serialize};

use crate::{
    inline::InlineContent,
    xml::{XmlChunk, XmlNode},
};

/// The `hold_reason` of a segment that exceeds its size limit.
pub(crate) const TOO_LONG_HOLD_REASON: &str = "too long";
const SIZE_RESTRICTION_NAMESPACE: &str = "urn:oasis:names:tc:xliff:sizerestriction";

/// The unit of a [`SizeLimit`]. A workspace stores the serialized names.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum SizeUnit {
    /// Unicode code points.
    CodePoints,
    /// Bytes in UTF-8.
    Utf8Bytes,
    /// Bytes in UTF-16.
    Utf16Bytes,
    /// Bytes in UTF-32.
    Utf32Bytes,
}

/// The maximum size of a target.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct SizeLimit {
    /// The largest size that is allowed.
    pub max_size: usize,
    /// The unit of `max_size`.
    pub unit: SizeUnit,
}

impl SizeLimit {
    /// Parses `limit`, which has the form `[minimum,]maximum`. A maximum of `*`, 0 or less means no
    /// limit.
    pub fn parse(limit: &str, unit: SizeUnit) -> Option<Self> {
        let max_size = limit.rsplit(',').next()?.trim().parse().ok()?;
        (max_size > 0).then_some(Self { max_size, unit })
    }

    /// Returns the size of `text` in the unit of this limit.
    pub fn measure_size(self, text: &str) -> usize {
        match self.unit {
            SizeUnit::CodePoints => text.chars().count(),
            SizeUnit::Utf8Bytes => text.len(),
            SizeUnit::Utf16Bytes => 2 * text.encode_utf16().count(),
            SizeUnit::Utf32Bytes => 4 * text.chars().count(),
        }
    }

    fn is_exceeded_by<'a>(self, nodes: impl IntoIterator<Item = XmlNode<'a>>) -> bool {
        let measure_node =
            |node| self.measure_size(&InlineContent::from_node(node).to_plain_text());
        nodes.into_iter().map(measure_node).sum::<usize>() > self.max_size
    }
}

/// Returns the limits of an XLIFF 1.2 `unit`, or else those of its group.
pub(crate) fn list_xliff1_limits(chunk: &XmlChunk, unit: XmlNode) -> Vec<SizeLimit> {
    let get_inherited_attribute =
        |name| unit.get_attribute(name).or_else(|| chunk.scope.get(name).map(Into::into));
    let width_unit = match get_inherited_attribute("size-unit").as_deref() {
        Some("char") => Some(SizeUnit::CodePoints),
        Some("byte") => Some(SizeUnit::Utf8Bytes),
        // The default unit is pixels, which cannot be measured without a font.
        _ => None,
    };
    let limits = [
        (get_inherited_attribute("maxwidth"), width_unit),
        (get_inherited_attribute("maxbytes"), Some(SizeUnit::Utf8Bytes)),
        (unit.get_attribute("maxlengthchars"), Some(SizeUnit::CodePoints)),
    ];
    limits
        .into_iter()
        .filter_map(|(limit, size_unit)| SizeLimit::parse(&limit?, size_unit?))
        .collect()
}

/// Whether the target of an XLIFF 1.2 `unit` exceeds its own limits or its group's.
pub(crate) fn is_xliff1_unit_too_long(chunk: &XmlChunk, unit: XmlNode) -> bool {
    let target = unit.find_child("target");
    list_xliff1_limits(chunk, unit).into_iter().any(|limit| limit.is_exceeded_by(target))
}

/// Yields the attributes of XLIFF 2's size restriction module whose unit can be measured.
fn iter_xliff2_attributes(chunk: &XmlChunk) -> impl Iterator<Item = (&'static str, SizeUnit)> {
    // Without a profile the size unit is unspecified. Assuming code points errs toward human
    // review.
    let general_unit = match chunk.scope.get("generalProfile") {
        None | Some("" | "xliff:codepoints") => Some(SizeUnit::CodePoints),
        Some(_) => None,
    };
    let storage_unit = match chunk.scope.get("storageProfile") {
        Some("xliff:utf8") => Some(SizeUnit::Utf8Bytes),
        Some("xliff:utf16") => Some(SizeUnit::Utf16Bytes),
        Some("xliff:utf32") => Some(SizeUnit::Utf32Bytes),
        _ => None,
    };
    let attributes = [("sizeRestriction", general_unit), ("storageRestriction", storage_unit)];
    attributes.into_iter().filter_map(|(name, size_unit)| Some((name, size_unit?)))
}

/// Returns the limits of an XLIFF 2 `unit`, and those of its group or file.
pub(crate) fn list_xliff2_limits(chunk: &XmlChunk, unit: XmlNode) -> Vec<SizeLimit> {
    let prefix = chunk.scope.find_namespace_prefix(SIZE_RESTRICTION_NAMESPACE);
    let mut limits = Vec::new();
    for (name, size_unit) in iter_xliff2_attributes(chunk) {
        // A group's or file's limit applies to the sum of its units, so it also bounds each unit.
        let outer_limit =
            prefix.as_ref().and_then(|prefix| chunk.scope.get(&format!("{prefix}{name}")));
        for limit in [unit.get_attribute(name).as_deref(), outer_limit].into_iter().flatten() {
            limits.extend(SizeLimit::parse(limit, size_unit));
        }
    }
    limits
}

/// Whether the targets of an XLIFF 2 `unit` exceed a limit of the size restriction module.
pub(crate) fn is_xliff2_unit_too_long(chunk: &XmlChunk, unit: XmlNode) -> bool {
    let parts =
        unit.iter_children().filter(|node| ["segment", "ignorable"].contains(&node.get_name()));
    let targets =
        parts.filter_map(|part| part.find_child("target").or_else(|| part.find_child("source")));
    let is_span_too_long = |span: XmlNode| {
        iter_xliff2_attributes(chunk)
            .filter_map(|(name, size_unit)| SizeLimit::parse(&span.get_attribute(name)?, size_unit))
            .any(|limit| limit.is_exceeded_by([span]))
    };
    let mut spans = targets
        .clone()
        .flat_map(|target| target.find_descendants("pc").chain(target.find_descendants("mrk")));
    list_xliff2_limits(chunk, unit).into_iter().any(|limit| limit.is_exceeded_by(targets.clone()))
        || spans.any(is_span_too_long)
}
