//! Writes an editor's changes to an XLIFF 2 unit, and creates the targets that it lacks.

use super::write_state;
use crate::{
    CatEntry, CatErrorKind, TargetRules,
    document::editing::{EditedEntry, list_segment_tags},
    inline::{EditSyntax, format_edit},
    size_limit::list_xliff2_limits,
    splices::Splices,
    xml::{XmlChunk, XmlNode},
};

/// Applies the changes that `create_edit` returns for `entries`, the segments of `unit`.
pub(crate) fn edit_unit(
    chunk: &XmlChunk,
    unit: XmlNode,
    entries: Vec<CatEntry>,
    create_edit: &mut dyn FnMut(CatEntry, TargetRules) -> EditedEntry,
    syntax: EditSyntax,
    splices: &mut Splices,
) -> Result<Vec<EditedEntry>, CatErrorKind> {
    let attach_source = |segment| Some((segment, XmlNode::find_child(segment, "source")?));
    let segments = Vec::from_iter(unit.find_children("segment").filter_map(attach_source));
    let unit_rules =
        TargetRules { size_limits: list_xliff2_limits(chunk, unit), ..TargetRules::default() };
    let mut edits = Vec::new();
    for entry in entries {
        let (segment, source) = segments[entry.index_in_unit];
        let target = segment.find_child("target");
        let tags = list_segment_tags(source, target);
        let edit = create_edit(entry, TargetRules { tags, ..unit_rules.clone() });
        if let Some(text) = edit.get_new_target() {
            let markup = format_edit(text, target, source, syntax, splices)?;
            match target {
                Some(target) => splices.set_content(target, &markup),
                None => splices.insert_target_after(source, "", &markup),
            }
        }
        if let Some(is_confirmed) = edit.get_new_state() {
            write_state(segment, is_confirmed, splices);
        }
        edits.push(edit);
    }
    Ok(edits)
}
