//! Pairs messages by key.

use std::collections::HashMap;

use editcast_record::Flag;

use super::{
    PairingOptions, ResourcePairing, ResourceRow,
    branches::{TextPair, pair_branches},
    plural_rules::LanguageRules,
    select_findings::SelectChecker,
    syntax::SyntaxEvidence,
    unpaired::UnpairedMessages,
};
use crate::{
    FileFinding, ResourceFile, ResourceFormat,
    content::Content,
    file::{Catalog, Message, Role},
    invariants::list_changed_invariants,
    plural_keys::group_plural_forms,
};

pub(super) fn pair_messages(
    source: &ResourceFile,
    target: &ResourceFile,
    target_catalog: &Catalog,
    options: &PairingOptions,
    pairing: &mut ResourcePairing,
) {
    let key_messages = list_keys_as_sources(source, target_catalog);
    let source_messages = key_messages.as_ref().unwrap_or(&source.catalog.messages);
    let mut sources = group_plural_forms(source_messages, |key| source.plural_keys.contains(key));
    sources.retain(|message| options.key_scope.contains_key(message.key()));
    let source_indices = HashMap::<_, _>::from_iter(
        sources.iter().map(|message| message.get_identity()).zip(0_usize..),
    );
    let mut targets = group_plural_forms(&target_catalog.messages, |key| {
        let has_source =
            |separator| source_indices.contains_key(&("", &format!("{key}{separator}other")));
        source.plural_keys.contains(key)
            || target.plural_keys.contains(key) && !has_source('_') && !has_source('.')
    });
    targets.retain(|message| options.key_scope.contains_key(message.key()));
    pairing.rows.reserve(targets.len());
    let mut pairer = MessagePairer {
        format: target.format,
        is_overlay: options.is_overlay,
        source_rules: LanguageRules::load(options.source_language.as_ref()),
        target_rules: LanguageRules::load(options.target_language.as_ref()),
        syntax_evidence: SyntaxEvidence::collect(source),
        pairing,
    };
    let mut is_paired = vec![false; sources.len()];
    let mut unpaired = UnpairedMessages::default();
    for message in &targets {
        match source_indices.get(&message.get_identity()) {
            Some(&index) => {
                is_paired[index] = true;
                pairer.pair_message(&sources[index], message);
            }
            None => unpaired.targets.push(message),
        }
    }
    for (message, is_paired) in sources.iter().zip(is_paired) {
        if !is_paired {
            unpaired.sources.push(message);
        } else if message.is_part() {
            unpaired.partly_paired_keys.insert((message.namespace, message.key()));
        }
    }
    unpaired.report_missing_keys(options.is_overlay, &mut pairing.findings);
    unpaired.report_prose_lines(&source.catalog, &mut pairing.findings);
    unpaired.report_obsolete_keys(target.format, &mut pairing.findings);
}

/// Returns a source message for each key of `target` if `source` is an empty `.strings` file.
/// Foundation then shows the keys, which are the source texts.
fn list_keys_as_sources(source: &ResourceFile, target: &Catalog) -> Option<Vec<Message>> {
    let create_source =
        |target: &Message| Message::new(&target.id, 1, Content::Text(target.id.clone()));
    (source.format == ResourceFormat::AppleStrings && source.catalog.messages.is_empty())
        .then(|| target.messages.iter().map(create_source).collect())
}

struct MessagePairer<'a> {
    format: ResourceFormat,
    is_overlay: bool,
    source_rules: LanguageRules<'a>,
    target_rules: LanguageRules<'a>,
    syntax_evidence: SyntaxEvidence,
    pairing: &'a mut ResourcePairing,
}

impl MessagePairer<'_> {
    fn pair_message(&mut self, source: &Message, target: &Message) {
        let first_finding_index = self.pairing.findings.len();
        self.compare_message(source, target);
        for finding in &mut self.pairing.findings[first_finding_index..] {
            finding.source_line = Some(source.line);
            finding.comment.clone_from(&source.comment);
            finding.target_comment.clone_from(&target.comment);
        }
    }

    fn compare_message(&mut self, source: &Message, target: &Message) {
        let id = &source.id;
        let findings = &mut self.pairing.findings;
        let key = source.key();
        let obsolescence = match (source.role, target.role) {
            (_, Role::Untranslatable) => None,
            (Role::Untranslatable, _) => Some("is marked as not translatable in the source"),
            (Role::Obsolete, _) => Some("is no longer used in the source code"),
            _ => None,
        };
        if let Some(cause) = obsolescence {
            let problem = format!("key `{id}` {cause}");
            findings.push(FileFinding::warning(Flag::ObsoleteKey, key, target.line, problem));
        }
        if source.role == Role::Untranslatable
            || source.content == Content::Opaque
            || target.content == Content::Opaque
        {
            return;
        }
        let is_empty_untranslated = is_empty_text_untranslated(self.format);
        if is_empty_untranslated && target.content.is_empty() {
            if !self.is_overlay && source.needs_translation() {
                let problem = format!("key `{id}` is empty, so it is not translated");
                findings.push(FileFinding::error(Flag::MissingKey, key, target.line, problem));
            }
            return;
        }
        if let Some(name) = find_undefined_variable(self.format, target)
            && find_undefined_variable(self.format, source).is_none()
        {
            let problem = format!("`{id}` uses the variable `{name}`, which it does not define");
            findings.push(FileFinding::error(Flag::FileSyntax, key, target.line, problem));
            return;
        }
        for problem in list_changed_invariants(source, target) {
            findings.push(FileFinding::error(Flag::Placeholders, key, target.line, problem));
        }
        // Where each form has a key of its own, an overlay may override only some of them.
        let inherits_forms =
            self.is_overlay && matches!(self.format, ResourceFormat::Json | ResourceFormat::Yaml);
        let rules = &self.target_rules;
        SelectChecker { target, format: self.format, rules, inherits_forms, findings }
            .check_selects(source);
        for text_pair in pair_branches(source, target, &self.source_rules, &self.target_rules) {
            let row = self.create_row(source, target, text_pair);
            if row.source.is_empty() {
                continue;
            }
            if is_empty_untranslated && row.target.is_empty() {
                let problem = format!("the form `{}` is empty", row.id);
                self.pairing.findings.push(FileFinding::error(
                    Flag::Plurals,
                    &row.key,
                    row.target_line,
                    problem,
                ));
            } else {
                self.pairing.rows.push(row);
            }
        }
    }

    fn create_row(&self, source: &Message, target: &Message, mut pair: TextPair) -> ResourceRow {
        // Where the keys are sentences, the source file may leave the values empty.
        if pair.source.is_empty() && source.key().contains(' ') && !self.format.is_bilingual() {
            pair.source = source.key().into();
        }
        ResourceRow {
            id: if pair.label.is_empty() {
                source.id.clone()
            } else {
                format!("{}[{}]", source.id, pair.label)
            },
            key: source.key().into(),
            syntax: self.syntax_evidence.select_syntax(source, &pair.source),
            source: pair.source,
            target: pair.target,
            source_line: pair.source_line,
            target_line: pair.target_line,
            comment: source.comment.clone(),
            target_comment: target.comment.clone(),
            plural_form: pair.plural_form,
            state: pair.state,
        }
    }
}

/// Returns the name of a `%#@name@` that the reader found no definition for.
fn find_undefined_variable(format: ResourceFormat, message: &Message) -> Option<&str> {
    if !matches!(format, ResourceFormat::AppleStringsdict | ResourceFormat::Xcstrings) {
        return None;
    }
    message.content.list_texts().into_iter().find_map(|text| {
        let (prefix, suffix) = text.split_once("#@")?;
        prefix.ends_with(['%', '$']).then_some(suffix.split_once('@')?.0)
    })
}

/// Whether the format's tools write an empty text for a message that awaits translation. In the
/// other formats it is a translation, which the application shows.
fn is_empty_text_untranslated(format: ResourceFormat) -> bool {
    use ResourceFormat::{Arb, Json, QtTs, Xcstrings, Yaml};
    matches!(format, Arb | Json | QtTs | Xcstrings | Yaml)
}
