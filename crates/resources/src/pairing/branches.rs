//! Expands a message into one complete text per branch, and selects the source text of each.
//!
//! One select varies at a time while the others take their defaults, so the number of rows is the
//! sum of the branch counts, not their product.

use editcast_record::{PluralForm, PluralSelector};

use super::plural_rules::LanguageRules;
use crate::{
    TranslationState,
    content::{Branch, Content, Select, SelectKind},
    file::Message,
};

/// One branch of a translation, with its source.
pub(super) struct TextPair {
    /// The keys of the branches that lead to the text. Empty if there is no select.
    pub label: String,
    pub source: String,
    pub target: String,
    pub source_line: usize,
    pub target_line: usize,
    pub plural_form: Option<PluralForm>,
    pub state: Option<TranslationState>,
}

/// A branch of a select in the translation.
#[derive(Clone, Copy)]
struct Choice<'a> {
    select: &'a Select,
    index: usize,
}

impl Choice<'_> {
    fn get_branch(&self) -> &Branch {
        &self.select.branches[self.index]
    }

    /// Returns the numbers that select the branch, or `None` if it is not a plural form.
    fn collect_numbers(&self, kind: SelectKind, rules: &LanguageRules) -> Option<Vec<u32>> {
        if kind == SelectKind::Keyword {
            return None;
        }
        let forms = rules.list_plural_branches(self.select);
        let form_index = forms.branch_indices.iter().position(|&index| index == self.index)?;
        Some(rules.get_rules(kind).collect_numbers(&forms.selectors, form_index))
    }
}

pub(super) fn pair_branches(
    source: &Message,
    target: &Message,
    source_rules: &LanguageRules,
    target_rules: &LanguageRules,
) -> Vec<TextPair> {
    let source_selects = source.content.list_selects();
    let target_selects = target.content.list_selects();
    let has_several_variables =
        target_selects.iter().any(|select| select.name != target_selects[0].name);
    let mut pairs = Vec::<TextPair>::new();
    for path in list_paths(&target.content) {
        let label = format_label(&path, has_several_variables);
        // A second select on the same variable repeats the paths of the first.
        if pairs.iter().any(|pair| pair.label == label) {
            continue;
        }
        let mut choices = Vec::new();
        let mut target_text = String::new();
        render_text(&target.content, &mut target_text, &mut |select| {
            let choice = Choice { select, index: follow_path(select, &path) };
            choices.push(choice);
            choice.index
        });
        let mut source_line = source.line;
        let mut source_text = String::new();
        render_text(&source.content, &mut source_text, &mut |select| {
            let counterpart = find_counterpart(select, &source_selects, &target_selects);
            let Some(choice) = choices.iter().find(|choice| {
                counterpart.is_some_and(|counterpart| counterpart.name == choice.select.name)
            }) else {
                return select.default_index;
            };
            let index = select_source_branch(select, choice, source_rules, target_rules);
            if path.iter().any(|step| step.select.name == choice.select.name) {
                source_line = select.branches[index].line;
            }
            index
        });
        let plural_forms = choices.iter().filter_map(|choice| {
            let kind = resolve_kind(
                choice.select,
                find_counterpart(choice.select, &target_selects, &source_selects),
            );
            Some(PluralForm::from_numbers(&choice.collect_numbers(kind, target_rules)?))
        });
        let last_branch = path.last().map(Choice::get_branch);
        pairs.push(TextPair {
            label,
            source: source_text,
            target: target_text,
            source_line,
            target_line: last_branch.map_or(target.line, |branch| branch.line),
            plural_form: plural_forms.min_by_key(|form| *form != PluralForm::SingleNumber),
            state: last_branch.and_then(|branch| branch.state).or(target.state),
        });
    }
    pairs
}

/// Returns, for each text of `content`, the nested branches that lead to it.
fn list_paths(content: &Content) -> Vec<Vec<Choice<'_>>> {
    let mut paths = Vec::new();
    match content {
        Content::Select(select) => {
            for (index, branch) in select.branches.iter().enumerate() {
                for mut path in list_paths(&branch.content) {
                    path.insert(0, Choice { select, index });
                    paths.push(path);
                }
            }
        }
        Content::Sequence(parts) => {
            for part in parts.iter().filter(|part| !matches!(part, Content::Text(_))) {
                // The text with every default is listed under the first select.
                let is_first = paths.is_empty();
                paths.extend(list_paths(part).into_iter().filter(|path| {
                    is_first
                        || path.iter().any(|choice| choice.index != choice.select.default_index)
                }));
            }
            if paths.is_empty() {
                paths.push(Vec::new());
            }
        }
        Content::Text(_) => paths.push(Vec::new()),
        Content::Opaque => {}
    }
    paths
}

fn format_label(path: &[Choice], has_several_variables: bool) -> String {
    let labels = path.iter().map(|choice| match &choice.get_branch().key {
        key if has_several_variables => {
            format!("{}={key}", choice.select.name.trim_start_matches('$'))
        }
        key => key.to_string(),
    });
    Vec::from_iter(labels).join(",")
}

/// Returns the branch of `select` that `path` chooses for its variable, or else the default.
fn follow_path(select: &Select, path: &[Choice]) -> usize {
    if let Some(choice) = path.iter().find(|choice| std::ptr::eq(choice.select, select)) {
        return choice.index;
    }
    let choice = path.iter().find(|choice| choice.select.name == select.name);
    choice
        .and_then(|choice| select.find_branch(&choice.get_branch().key))
        .unwrap_or(select.default_index)
}

fn render_text<'a>(
    content: &'a Content,
    output: &mut String,
    select_branch: &mut impl FnMut(&'a Select) -> usize,
) {
    match content {
        Content::Text(text) => output.push_str(text),
        Content::Select(select) => {
            render_text(&select.branches[select_branch(select)].content, output, select_branch);
        }
        Content::Sequence(parts) => {
            for part in parts {
                render_text(part, output, select_branch);
            }
        }
        Content::Opaque => {}
    }
}

/// Finds the select among `other_selects` that corresponds to `select`, one of `selects`: the one
/// on the same variable, or else the one on the only count, which Apple's formats may rename.
pub(super) fn find_counterpart<'a>(
    select: &Select,
    selects: &[&Select],
    other_selects: &[&'a Select],
) -> Option<&'a Select> {
    other_selects.iter().copied().find(|other| other.name == select.name).or_else(|| {
        find_only_plural(selects).filter(|_| select.kind != SelectKind::Keyword)?;
        find_only_plural(other_selects)
    })
}

fn find_only_plural<'a>(selects: &[&'a Select]) -> Option<&'a Select> {
    let mut plurals = selects.iter().copied().filter(|select| select.kind != SelectKind::Keyword);
    let first = plurals.next()?;
    plurals.all(|select| select.name == first.name).then_some(first)
}

/// Returns the kind of `select`. Fluent's `*[other]` alone does not show that it is a plural.
pub(super) fn resolve_kind(select: &Select, counterpart: Option<&Select>) -> SelectKind {
    match counterpart {
        Some(counterpart) if select.kind == SelectKind::Keyword => counterpart.kind,
        _ => select.kind,
    }
}

fn select_source_branch(
    source: &Select,
    choice: &Choice,
    source_rules: &LanguageRules,
    target_rules: &LanguageRules,
) -> usize {
    let key = &choice.get_branch().key;
    let Some(numbers) = choice.collect_numbers(source.kind, target_rules) else {
        return source.find_branch(key).unwrap_or(source.default_index);
    };
    let mut forms = source_rules.list_plural_branches(source);
    if !forms.selectors.contains(&PluralSelector::Other) {
        forms.selectors.push(PluralSelector::Other);
        forms.branch_indices.push(source.default_index);
    }
    let form_index =
        source_rules.get_rules(source.kind).select_source_form(&forms.selectors, &numbers);
    form_index.map_or(source.default_index, |index| forms.branch_indices[index])
}
