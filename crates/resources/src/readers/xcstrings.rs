//! Xcode's string catalog, which holds every language of a table.

use std::collections::BTreeMap;

use super::{
    apple_substitutions::{Form, Variable, substitute_variables},
    json::parse_tree,
    tree::TreeNode,
};
use crate::{
    ResourceError, ResourceFile, TranslationState,
    content::{Branch, BranchKey, Content, SelectKind},
    error::check_limit,
    file::{Catalog, Message, Role},
};

/// The maximum number of languages. Each is paired with every source message.
const MAX_LANGUAGE_COUNT: usize = 1000;

pub(super) fn read_file(text: &str, file: &mut ResourceFile) -> Result<(), ResourceError> {
    let root = parse_tree(text, file.format, false)?;
    let Some(source_tag) = root.find_scalar("sourceLanguage") else {
        return Err(ResourceError::syntax(file.format, root.line, "`sourceLanguage` is missing"));
    };
    let format = file.format;
    let parse_language = |tag: &str, line| {
        tag.parse().map(Some).map_err(|error| ResourceError::syntax(format, line, error))
    };
    file.catalog.language = parse_language(source_tag, root.line)?;
    let mut translations = BTreeMap::<&str, Catalog>::new();
    for entry in root.find_entries("strings") {
        // The key is the source text unless the source language has its own entry.
        let mut source =
            Message::new(&*entry.key, entry.line, Content::Text(entry.key.to_string()))
                .with_comment(entry.find_scalar("comment"));
        if entry.find_scalar("shouldTranslate") == Some("false") {
            source.role = Role::Untranslatable;
        } else if entry.find_scalar("extractionState") == Some("stale") {
            source.role = Role::Obsolete;
        }
        for localization in entry.find_entries("localizations") {
            let variables = read_variables(localization);
            let Branch { line, state, content, .. } = read_branch(localization, &variables)?;
            if localization.key == source_tag {
                source.line = line;
                source.content = content;
                continue;
            }
            let catalog = translations.entry(&localization.key).or_default();
            if catalog.language.is_none() {
                catalog.language = parse_language(&localization.key, localization.line)?;
            }
            let mut translation = Message::new(&*entry.key, line, content);
            translation.state = state;
            catalog.messages.push(translation);
            check_limit("the number of languages", translations.len(), MAX_LANGUAGE_COUNT, line)?;
        }
        file.push_message(source);
    }
    file.translations = translations.into_values().collect();
    Ok(())
}

/// Reads a localization, or one of its variations.
fn read_branch(node: &TreeNode, variables: &[Variable]) -> Result<Branch, ResourceError> {
    let mut branch = Branch::new(BranchKey::parse(&node.key), node.line, Content::EMPTY);
    if let Some(form) = read_string_unit(node) {
        branch.line = form.line;
        branch.state = form.state;
        branch.content = substitute_variables(form.text, variables, form.line)?;
    } else if let Some(variation) = node.find_entries("variations").first() {
        super::check_branch_count(variation.get_entries().len(), variation.line)?;
        let branches = variation.get_entries().iter().map(|node| read_branch(node, variables));
        let kind =
            if variation.key == "plural" { SelectKind::Cardinal } else { SelectKind::Keyword };
        branch.content =
            Content::from_branches(&variation.key, kind, branches.collect::<Result<_, _>>()?);
    } else if node.find_entry("stringSet").is_some() {
        // The phrases of an App Shortcut are alternatives that do not correspond one to one.
        branch.content = Content::Opaque;
    }
    Ok(branch)
}

fn read_string_unit<'a>(node: &'a TreeNode) -> Option<Form<'a>> {
    let unit = node.find_entry("stringUnit")?;
    let value = unit.find_entry("value")?;
    let state = unit.find_scalar("state").map(|state| match state {
        "translated" => TranslationState::Translated,
        _ => TranslationState::NeedsReview,
    });
    Some(Form { category: &node.key, line: value.line, state, text: value.as_scalar()? })
}

fn read_variables<'a>(localization: &'a TreeNode) -> Vec<Variable<'a>> {
    let variables = localization.find_entries("substitutions").iter().map(|substitution| {
        let variations = substitution.find_entry("variations");
        let forms = variations.map_or(&[][..], |variations| variations.find_entries("plural"));
        let position = substitution.find_scalar("argNum").and_then(|text| text.parse::<u8>().ok());
        // The longest conversion is `lld` with a flag and a width.
        let conversion = substitution.find_scalar("formatSpecifier").filter(|text| text.len() <= 8);
        Variable {
            name: &substitution.key,
            position: position.map(usize::from),
            conversion: conversion.unwrap_or("lld"),
            forms: forms.iter().filter_map(read_string_unit).collect(),
        }
    });
    variables.collect()
}
