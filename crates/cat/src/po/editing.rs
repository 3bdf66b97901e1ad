//! Writes an editor's changes to a PO message.

use super::{PoMessage, PoReader};
use crate::{
    CatEntry, CatErrorKind, ConfirmationState, PluralPosition, SizeLimit, SizeUnit, TargetChange,
    TargetRules, TargetSyntax,
    document::editing::{ChangeProvider, EditedEntry},
    encoding::FileEncoding,
    splices::Splices,
};

/// Whether the form needs no more work. Without a change, that depends on the `fuzzy` flag.
fn is_finished(edit: &EditedEntry) -> bool {
    let EditedEntry { entry, change } = edit;
    let was_finished = entry.state != ConfirmationState::Draft && !entry.target.is_empty();
    change.as_ref().map_or(was_finished, TargetChange::is_confirmation)
}

impl PoReader<'_> {
    fn create_rules(&self, message: &PoMessage, form_index: usize, charset: &str) -> TargetRules {
        let create_position = |_| PluralPosition {
            index: form_index,
            count: message.iter_target_fields().count(),
            examples: self.header.plural_forms.list_examples(form_index),
        };
        // This flag is Weblate's.
        let max_lengths = message.iter_flags().filter_map(|flag| flag.strip_prefix("max-length:"));
        TargetRules {
            syntax: TargetSyntax::Po { charset: charset.into() },
            size_limits: max_lengths
                .filter_map(|limit| SizeLimit::parse(limit, SizeUnit::CodePoints))
                .collect(),
            plural: message.get_field("msgid_plural").map(create_position),
            ..TargetRules::default()
        }
    }

    /// Applies the changes that `get_change` returns for `entries`, the forms of `message`.
    pub fn edit_message(
        &self,
        message: &PoMessage,
        entries: Vec<CatEntry>,
        encoding: FileEncoding,
        get_change: ChangeProvider,
        splices: &mut Splices,
    ) -> Result<(), CatErrorKind> {
        let mut edits = Vec::new();
        for entry in entries {
            let form_index = entry.index_in_unit;
            let rules = self.create_rules(message, form_index, encoding.get_label());
            let edit = EditedEntry { change: get_change(&entry, rules), entry };
            if let Some(text) = edit.get_new_target() {
                encoding.check_text(text)?;
                message.replace_target(form_index, text, splices);
            }
            if let Some(marker) = edit.format_approval_marker() {
                message.insert_comment(&marker, splices);
            }
            edits.push(edit);
        }
        if edits.iter().all(|edit| edit.change.is_none()) {
            return Ok(());
        }
        // The flag applies to the whole message, and gettext would print an empty form as it is.
        if edits.len() == message.iter_target_fields().count() && edits.iter().all(is_finished) {
            let is_reviewed =
                |edit: &EditedEntry| matches!(edit.change, Some(TargetChange::Confirm(_)));
            message.confirm(edits.iter().any(is_reviewed), splices);
        } else {
            message.add_fuzzy_flag(splices);
        }
        Ok(())
    }
}
