//! Plural messages whose forms have keys of their own: i18next's `key_one` and Rails' `key.one`.
//!
//! A translation alone does not show whether `key_other` is a plural form, so the forms are grouped
//! when it is paired with its source.

use std::{borrow::Cow, collections::HashMap};

use editcast_record::PluralSelector;

use crate::{
    content::{Branch, BranchKey, Content, SelectKind},
    file::Message,
};

/// Splits `key_one`, `key.one`, `key_plural` or `key_0` into the message's key and the form.
fn split_form(id: &str) -> Option<(&str, BranchKey)> {
    let (key, suffix) = id.rsplit_once(['_', '.'])?;
    let is_suffixed = id[key.len()..].starts_with('_');
    let form = match PluralSelector::parse(suffix) {
        // Before version 21, i18next numbered the forms of a language that has more than two.
        Some(PluralSelector::Exact(index @ 0..6)) if is_suffixed => {
            BranchKey::Index(index as usize)
        }
        Some(PluralSelector::Exact(number)) if is_suffixed || number > 100 => return None,
        Some(selector) => BranchKey::Plural(selector),
        None if is_suffixed && suffix == "plural" => BranchKey::OTHER,
        None => return None,
    };
    Some((key, form))
}

/// Returns the keys of i18next's plural messages. `step_one` and `gender_other` are not among them.
pub(crate) fn find_suffixed_plural_keys(messages: &[Message]) -> Vec<String> {
    let mut forms_by_key = HashMap::<&str, Vec<(&str, &Message)>>::new();
    for message in messages {
        if let Some((key, _)) = split_form(&message.id)
            && let Some(suffix) = message.id[key.len()..].strip_prefix('_')
        {
            forms_by_key.entry(key).or_default().push((suffix, message));
        }
    }
    forms_by_key.retain(|_, forms| {
        let has_suffix = |expected| forms.iter().any(|(suffix, _)| *suffix == expected);
        let has_count =
            forms.iter().any(|(_, form)| form.content.has_text(&|text| text.contains("{count")));
        let has_plural = has_suffix("other") || has_suffix("plural");
        has_plural && has_count || has_suffix("other") && has_suffix("one") && !has_suffix("two")
    });
    forms_by_key.into_keys().map(Into::into).collect()
}

/// Returns `messages` with the forms of each key for which `is_plural_key` holds as one message.
pub(crate) fn group_plural_forms(
    messages: &[Message],
    is_plural_key: impl Fn(&str) -> bool,
) -> Vec<Cow<'_, Message>> {
    let mut groups = HashMap::<&str, Vec<Branch>>::new();
    let find_form = |message| {
        let message: &Message = message;
        split_form(&message.id).filter(|(key, _)| is_plural_key(key))
    };
    for message in messages {
        if let Some((key, form)) = find_form(message) {
            let branch = Branch::new(form, message.line, message.content.clone());
            groups.entry(key).or_default().push(branch);
        }
    }
    if groups.is_empty() {
        return messages.iter().map(Cow::Borrowed).collect();
    }
    // i18next uses the key without a suffix as the singular, or else when there is no count.
    for message in messages {
        if let Some(branches) = groups.get_mut(&*message.id) {
            let singular = BranchKey::Plural(PluralSelector::One);
            let has_singular = branches
                .iter()
                .any(|branch| [&singular, &BranchKey::Index(0)].contains(&&branch.key));
            let form = if has_singular { BranchKey::Name(String::new()) } else { singular };
            branches.insert(0, Branch::new(form, message.line, message.content.clone()));
        }
    }
    let mut grouped = Vec::with_capacity(messages.len());
    for message in messages {
        let key = find_form(message).map_or(&*message.id, |(key, _)| key);
        match groups.get_mut(key) {
            None => grouped.push(Cow::Borrowed(message)),
            Some(branches) if branches.is_empty() => {}
            Some(branches) => {
                let kind = if key.ends_with("_ordinal") {
                    SelectKind::Ordinal
                } else {
                    SelectKind::Cardinal
                };
                let content = Content::from_branches("", kind, std::mem::take(branches));
                let group = Message::new(key, message.line, content);
                grouped.push(Cow::Owned(group.with_comment(message.comment.as_deref())));
            }
        }
    }
    grouped
}
