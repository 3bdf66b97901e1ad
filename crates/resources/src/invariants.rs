//! The parts of a message that a translation must keep, and that its rows do not show.

use std::collections::{BTreeSet, HashMap};

use crate::file::Message;

/// The maximum number of protected texts that are compared, since each takes a search of the message.
const MAX_PROTECTED_TEXT_COUNT: usize = 64;

#[derive(Clone, Debug)]
pub(crate) enum Invariants {
    /// The `content` of a browser extension's placeholders, by lowercase name.
    PlaceholderContents(Vec<Definition>),
    /// The `NSStringFormatValueTypeKey` of Apple's variables.
    ValueTypes(Vec<Definition>),
    /// The texts in Android's `<xliff:g>`.
    ProtectedTexts(Vec<String>),
}

#[derive(Clone, Debug)]
pub(crate) struct Definition {
    pub name: String,
    pub value: String,
}

#[derive(PartialEq)]
enum ArgumentType {
    Integer,
    Float,
    Pointer,
}

/// Describes each invariant of `source` that `target` changes.
pub(crate) fn list_changed_invariants(source: &Message, target: &Message) -> Vec<String> {
    use Invariants::{PlaceholderContents, ProtectedTexts, ValueTypes};
    match (source.invariants.as_deref(), target.invariants.as_deref()) {
        (Some(PlaceholderContents(sources)), Some(PlaceholderContents(targets))) => {
            // The text around the arguments may be localized, as in a URL.
            pair_definitions(sources, targets)
                .filter(|(source, target)| list_arguments(source) != list_arguments(target))
                .map(|(source, target)| format_change("content of placeholder", source, target))
                .collect()
        }
        (Some(ValueTypes(sources)), Some(ValueTypes(targets))) => {
            let pairs = match (&sources[..], &targets[..]) {
                // A translation may rename the only variable.
                ([source], [target]) => vec![(source, target)],
                _ => pair_definitions(sources, targets).collect(),
            };
            pairs
                .into_iter()
                .filter(|(source, target)| parse_value_type(source) != parse_value_type(target))
                .map(|(source, target)| format_change("value type of variable", source, target))
                .collect()
        }
        (Some(ProtectedTexts(texts)), _) => {
            let texts = BTreeSet::from_iter(texts.iter().take(MAX_PROTECTED_TEXT_COUNT));
            // A text that only some plural forms have may be absent with those forms.
            let is_changed = |protected: &&String| {
                !source.content.has_text(&|text| !text.contains(*protected))
                    && !target.content.has_text(&|text| text.contains(*protected))
            };
            (texts.into_iter().filter(is_changed))
                .map(|text| format!("`{text}` is in `<xliff:g>`, so it must stay unchanged"))
                .collect()
        }
        _ => Vec::new(),
    }
}

fn pair_definitions<'a>(
    sources: &'a [Definition],
    targets: &'a [Definition],
) -> impl Iterator<Item = (&'a Definition, &'a Definition)> {
    let sources = HashMap::<_, _>::from_iter(sources.iter().map(|source| (&source.name, source)));
    targets.iter().filter_map(move |target| Some((*sources.get(&target.name)?, target)))
}

fn format_change(subject: &str, source: &Definition, target: &Definition) -> String {
    let Definition { name, value } = target;
    format!("the {subject} `{name}` is `{value}`, but `{}` in the source", source.value)
}

/// Returns the digits of the `$1` to `$9` in a placeholder's content.
fn list_arguments(content: &Definition) -> BTreeSet<char> {
    let initials = content.value.split('$').skip(1).filter_map(|suffix| suffix.chars().next());
    initials.filter(char::is_ascii_digit).collect()
}

/// Ignores the size and the sign, which working projects mix, as in `d` and `lu`.
fn parse_value_type(value_type: &Definition) -> ArgumentType {
    match value_type.value.trim_end().chars().next_back().map(|last| last.to_ascii_lowercase()) {
        Some('a' | 'e' | 'f' | 'g') => ArgumentType::Float,
        Some('@' | 'p' | 's') => ArgumentType::Pointer,
        _ => ArgumentType::Integer,
    }
}
