//! Finds a source text that is translated in several ways.

use std::{cmp::Reverse, collections::HashMap, path::Path};

use editcast_record::{Finding, Flag, Language};

use super::{
    document::{Document, TranslatedString},
    paths::get_directory,
};

/// The strings that should agree. Other directories may hold other applications.
#[derive(PartialEq, Eq, Hash)]
struct GroupKey<'a> {
    directory: &'a Path,
    language: &'a Option<Language>,
    source: &'a str,
}

#[derive(Clone, Copy)]
struct GroupMember<'a> {
    document_index: usize,
    string_index: usize,
    string: &'a TranslatedString,
}

/// Plural forms differ by design.
fn is_comparable(string: &TranslatedString) -> bool {
    let segment = &string.segment;
    segment.plural_form.is_none()
        && !segment.id.as_ref().is_some_and(|id| id.ends_with(']'))
        && segment.source.contains(char::is_alphabetic)
        && !string.get_translation().trim().is_empty()
}

/// Ignores letter case, punctuation and access keys, which depend on the control.
fn normalize_translation(member: &GroupMember) -> String {
    let characters = member.string.get_translation().chars();
    characters
        .filter(|character| character.is_alphanumeric())
        .flat_map(char::to_lowercase)
        .collect()
}

fn format_message(reference: &TranslatedString) -> String {
    const MAX_QUOTED_CHARACTERS: usize = 80;
    let translation = reference.get_translation();
    let quotation = match translation.char_indices().nth(MAX_QUOTED_CHARACTERS) {
        Some((end, _)) => format!("{}…", &translation[..end]),
        None => translation.into(),
    };
    match &reference.segment.id {
        Some(id) => format!("the same source is translated as `{quotation}` in `{id}`"),
        None => format!("the same source is also translated as `{quotation}`"),
    }
}

/// Adds a warning to each changed string that differs from the established translation of its
/// source: an unchanged one before a changed one, then the most frequent, then the first.
pub(super) fn check_consistency(documents: &mut [Document]) {
    let string_count = documents.iter().map(|document| document.strings.len()).sum();
    let mut groups = HashMap::<_, Vec<_>>::with_capacity(string_count);
    for (document_index, document) in documents.iter().enumerate() {
        // The translation of a cue depends on its neighbors.
        if document.is_subtitles {
            continue;
        }
        let directory = get_directory(&document.path);
        for (string_index, string) in document.strings.iter().enumerate() {
            if is_comparable(string) {
                let language = &string.segment.context.target_lang;
                let key = GroupKey { directory, language, source: &string.segment.source };
                let member = GroupMember { document_index, string_index, string };
                groups.entry(key).or_default().push(member);
            }
        }
    }
    let mut warnings = Vec::new();
    for members in groups.into_values().filter(|members| members.len() > 1) {
        let translations = Vec::from_iter(members.iter().map(normalize_translation));
        let mut counts = HashMap::<&str, usize>::new();
        for translation in &translations {
            *counts.entry(translation).or_default() += 1;
        }
        let reference_index = (0..members.len())
            .min_by_key(|&index| {
                (members[index].string.is_changed, Reverse(counts[translations[index].as_str()]))
            })
            .expect("the group has several members");
        for (member, translation) in members.iter().zip(&translations) {
            if member.string.is_changed && *translation != translations[reference_index] {
                let message = format_message(members[reference_index].string);
                warnings.push((member.document_index, member.string_index, message));
            }
        }
    }
    for (document_index, string_index, message) in warnings {
        let findings = &mut documents[document_index].strings[string_index].findings;
        findings.push(Finding::warning(Flag::Inconsistent, message));
    }
}
