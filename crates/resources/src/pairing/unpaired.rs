//! Findings about the keys that only one file of a pair has.

use std::collections::HashSet;

use editcast_record::Flag;

use crate::{
    FileFinding, ResourceFormat,
    content::Content,
    file::{Catalog, Message, Role},
};

#[derive(Default)]
pub(super) struct UnpairedMessages<'a> {
    pub sources: Vec<&'a Message>,
    pub targets: Vec<&'a Message>,
    /// The namespaces and keys of the messages that have an item or attribute in both files.
    pub partly_paired_keys: HashSet<(&'a str, &'a str)>,
}

impl UnpairedMessages<'_> {
    fn is_partly_paired(&self, message: &Message) -> bool {
        self.partly_paired_keys.contains(&(message.namespace, message.key()))
    }

    /// Whether `message` is a surplus item of an Android array. A translated array replaces the
    /// source's, so with another length it no longer matches the indices in the code.
    fn changes_array_length(&self, message: &Message) -> bool {
        message.namespace == "array" && self.is_partly_paired(message)
    }

    pub fn report_missing_keys(&self, is_overlay: bool, findings: &mut Vec<FileFinding>) {
        // A malformed Fluent entry, which is reported already, stands for its attributes.
        let malformed_messages =
            self.targets.iter().filter(|message| message.content == Content::Opaque);
        let mut reported_keys = HashSet::<_>::from_iter(
            malformed_messages.map(|message| (message.namespace, message.key())),
        );
        for message in &self.sources {
            let key = message.key();
            let problem = if self.changes_array_length(message) {
                format!("array item `{}` is missing", message.id)
            } else if is_overlay || !message.needs_translation() {
                continue;
            } else if self.is_partly_paired(message)
                || reported_keys.insert((message.namespace, key))
            {
                let name = if message.namespace == "array" { key } else { &message.id };
                format!("key `{name}` is not translated")
            } else {
                continue;
            };
            findings.push(FileFinding {
                line: None,
                source_line: Some(message.line),
                comment: message.comment.clone(),
                ..FileFinding::error(Flag::MissingKey, key, message.line, problem)
            });
        }
    }

    /// Reports the lines of a `.properties` file that are prose, such as an LLM's preamble, and
    /// removes them from `targets`. Java reads their first word as a key.
    pub fn report_prose_lines(&mut self, source: &Catalog, findings: &mut Vec<FileFinding>) {
        if source.messages.iter().any(|message| message.lacks_separator) {
            return;
        }
        for message in self.targets.extract_if(.., |message| message.lacks_separator) {
            let problem =
                format!("the line that starts with `{}` is not a `key=value` entry", message.id);
            findings.push(FileFinding::error(
                Flag::FileSyntax,
                message.key(),
                message.line,
                problem,
            ));
        }
    }

    pub fn report_obsolete_keys(&self, format: ResourceFormat, findings: &mut Vec<FileFinding>) {
        for message in &self.targets {
            // A Fluent translation may define terms of its own.
            let is_term = format == ResourceFormat::Fluent && message.id.starts_with('-');
            if is_term || message.content == Content::Opaque || message.role == Role::Untranslatable
            {
                continue;
            }
            let problem = format!("key `{}` is not in the source file", message.id);
            let finding =
                FileFinding::error(Flag::ObsoleteKey, message.key(), message.line, problem);
            findings.push(FileFinding {
                target_comment: message.comment.clone(),
                ..finding.with_error_if(self.changes_array_length(message))
            });
        }
    }
}
