//! Rewrites the targets and states that an editor has changed, and nothing else.

use std::{collections::VecDeque, io::Write};

use super::{CatDocument, DocumentParser};
use crate::{
    CatEntry, CatErrorKind, FilePosition, TargetChange, TargetRules, TargetSyntax,
    error::Result,
    inline::{EditSyntax, InlineContent},
    processor::{DocumentOperation, UnitProcessor},
    splices::Splices,
    tmx, xliff1, xliff2,
    xml::{XmlChunk, XmlNode},
};

/// Returns the change to a segment, if any.
pub(crate) type ChangeProvider<'a> =
    &'a mut dyn FnMut(&CatEntry, TargetRules) -> Option<TargetChange>;

/// A segment of the unit or message that is being rewritten.
pub(crate) struct EditedEntry {
    pub entry: CatEntry,
    pub change: Option<TargetChange>,
}

impl EditedEntry {
    /// Returns the confirmed text if it differs from the file's.
    pub fn get_new_target(&self) -> Option<&str> {
        match &self.change {
            Some(TargetChange::Confirm(text)) if *text != self.entry.target => Some(text),
            _ => None,
        }
    }

    /// Returns whether the segment is now confirmed, if that differs from the file's state.
    pub fn get_new_state(&self) -> Option<bool> {
        let is_confirmed = self.change.as_ref()?.is_confirmation();
        (is_confirmed != self.entry.is_confirmed()).then_some(is_confirmed)
    }

    /// Whether the segment is confirmed after the change.
    pub fn is_confirmed(&self) -> bool {
        self.get_new_state().unwrap_or(self.entry.is_confirmed())
    }

    /// Returns the marker that keeps an approved segment from being learned as reviewed by a person.
    pub fn format_approval_marker(&self) -> Option<String> {
        (self.change == Some(TargetChange::Approve) && !self.entry.was_auto_confirmed)
            .then(|| self.entry.format_auto_confirmation_marker())
    }
}

/// Returns the sorted, distinct short tags of `source` and `target`.
pub(crate) fn list_segment_tags(source: XmlNode, target: Option<XmlNode>) -> Vec<String> {
    let nodes = [source].into_iter().chain(target);
    let mut tags =
        Vec::from_iter(nodes.flat_map(|node| InlineContent::from_node(node).list_tags()));
    tags.sort_unstable();
    tags.dedup();
    tags
}

fn edit_unit(
    processor: &mut UnitProcessor,
    chunk: &XmlChunk,
    unit: XmlNode,
    get_change: ChangeProvider,
    splices: &mut Splices,
) -> Result<(), CatErrorKind> {
    let mut entries = VecDeque::new();
    processor.process_unit(chunk, unit, &mut DocumentOperation::Collect(&mut entries), splices)?;
    let is_xliff2 = unit.get_name() == "unit";
    let syntax = EditSyntax { encoding: processor.encoding, has_code_point_element: is_xliff2 };
    let mut create_edit = |entry: CatEntry, mut rules: TargetRules| {
        rules.syntax = if is_xliff2 { TargetSyntax::Xliff2 } else { TargetSyntax::Xml };
        EditedEntry { change: get_change(&entry, rules), entry }
    };
    let entries = Vec::from(entries);
    let edits = if chunk.root == "tmx" {
        tmx::edit_unit(chunk, unit, processor.options, entries, &mut create_edit, syntax, splices)?
    } else if is_xliff2 {
        xliff2::edit_unit(chunk, unit, entries, &mut create_edit, syntax, splices)?
    } else {
        let locked_contents = &processor.locked_contents;
        xliff1::edit_unit(chunk, unit, locked_contents, entries, &mut create_edit, syntax, splices)?
    };
    for marker in edits.iter().filter_map(EditedEntry::format_approval_marker) {
        splices.insert(unit.get_end_tag_range().start, format!("<!--{marker}-->"));
    }
    Ok(())
}

impl CatDocument<'_> {
    /// Writes the file to `output` with the changes that `get_change` returns. It is called for each
    /// entry that [`CatDocument::next_entry`] would return, with the rules for its target.
    pub fn edit(
        mut self,
        mut get_change: impl FnMut(&CatEntry, TargetRules) -> Option<TargetChange>,
        output: &mut dyn Write,
    ) -> Result<()> {
        let Self { parser, processor, .. } = &mut self;
        let encoding = processor.encoding;
        encoding.write_preamble(output)?;
        loop {
            let mut splices = Splices::default();
            let text = match parser {
                DocumentParser::Xml(scanner) => {
                    let Some(chunk) = scanner.read_chunk()? else { return Ok(()) };
                    if let Some(unit) = chunk.unit {
                        edit_unit(processor, &chunk, unit, &mut get_change, &mut splices)
                            .map_err(|kind| chunk.position.create_error(kind))?;
                    }
                    splices.apply(chunk.text)
                }
                DocumentParser::Po(reader) => {
                    let Some(message) = reader.read_message()? else { return Ok(()) };
                    let mut entries = VecDeque::new();
                    let mut operation = DocumentOperation::Collect(&mut entries);
                    let position = FilePosition { line: message.line, column: 1 };
                    let create_error = |kind| position.create_error(kind);
                    processor
                        .process_message(reader, &message, &mut operation, &mut Splices::default())
                        .map_err(create_error)?;
                    reader
                        .edit_message(
                            &message,
                            entries.into(),
                            encoding,
                            &mut get_change,
                            &mut splices,
                        )
                        .map_err(create_error)?;
                    splices.apply(&message.text)
                }
            };
            encoding.write(&text, output)?;
        }
    }
}
