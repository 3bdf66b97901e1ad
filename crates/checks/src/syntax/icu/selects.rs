//! Compares the plural and select arguments of two ICU messages: their types, categories and keys.

use std::collections::{BTreeMap, BTreeSet};

use editcast_record::{Finding, Flag, MessageSyntax, PluralRules, PluralSelector, PluralType};

use super::{IcuSegment, branches::MAX_BRANCH_PAIRS, tree::Select};
use crate::syntax::mismatch::{Sides, quote_code, select_severity};

/// A language without grammatical gender needs none of these select keys.
const GENDER_KEYS: [&str; 9] =
    ["male", "female", "masculine", "feminine", "neuter", "neutral", "m", "f", "nonbinary"];

fn get_type_name(select: &Select) -> &'static str {
    match select.plural_type {
        Some(PluralType::Cardinal) => "plural",
        Some(PluralType::Ordinal) => "selectordinal",
        None => "select",
    }
}

fn create_finding(is_error: bool, message: String, selects: Sides<Option<&Select>>) -> Finding {
    let spans = selects.map(|select| select.map(|select| select.header_span.clone()));
    Finding {
        check: Flag::Placeholders,
        severity: select_severity(is_error),
        message,
        source_span: spans.source,
        mt_span: spans.mt,
    }
}

fn join_keys(keys: &[impl ToString]) -> String {
    const MAX_LISTED_KEYS: usize = 8;
    let quoted_keys = keys.iter().take(MAX_LISTED_KEYS).map(|key| quote_code(&key.to_string()));
    let ellipsis = if keys.len() > MAX_LISTED_KEYS { ", …" } else { "" };
    Vec::from_iter(quoted_keys).join(", ") + ellipsis
}

/// Groups `selects` by their argument.
fn group_selects<'n, 'a>(selects: &[&'n Select<'a>]) -> BTreeMap<&'a str, Vec<&'n Select<'a>>> {
    let mut groups = BTreeMap::<_, Vec<_>>::new();
    for select in selects {
        groups.entry(select.name).or_default().push(*select);
    }
    groups
}

pub(super) fn check_selects(
    message: &IcuSegment,
    selects: Sides<Vec<&Select>>,
    findings: &mut Vec<Finding>,
) {
    let groups = selects.map(|selects| group_selects(selects));
    let source_names = message.list_source_names();
    let mut has_added_argument = false;
    for (name, mt_selects) in &groups.mt {
        let source_selects = groups.source.get(name).map_or(&[][..], Vec::as_slice);
        if !source_names.contains(name) {
            has_added_argument = true;
            let problem = format!("argument {} is not in the source", quote_code(name));
            findings.push(create_finding(
                true,
                problem,
                Sides { source: None, mt: Some(mt_selects[0]) },
            ));
            continue;
        }
        let sources_by_type =
            BTreeMap::from_iter(source_selects.iter().map(|source| (source.plural_type, source)));
        for mt in mt_selects {
            let source = sources_by_type.get(&mt.plural_type).copied();
            match (source, source_selects.first()) {
                (None, Some(source)) => {
                    let problem = format!(
                        "argument {} was changed from `{}` to `{}`",
                        quote_code(name),
                        get_type_name(source),
                        get_type_name(mt)
                    );
                    findings.push(create_finding(
                        true,
                        problem,
                        Sides { source: Some(source), mt: Some(mt) },
                    ));
                }
                _ => check_categories(message, source.copied(), mt, findings),
            }
        }
        check_keys(Sides { source: source_selects, mt: mt_selects }, findings);
    }
    for (name, source_selects) in &groups.source {
        if !groups.mt.contains_key(name) && !has_added_argument {
            findings.extend(check_removed_select(message, source_selects[0]));
            check_keys(Sides { source: source_selects, mt: &[] }, findings);
        }
    }
    let branch_count: usize = selects.mt.iter().map(|select| select.branches.len()).sum();
    if branch_count > MAX_BRANCH_PAIRS {
        let problem = format!(
            "the message has {branch_count} branches, and the text of only {MAX_BRANCH_PAIRS} is checked"
        );
        findings.push(Finding::warning(Flag::Placeholders, problem));
    }
}

/// Whether `source` has every category of its own language. If it does not, as in
/// `{n, plural, other {Files: #}}`, its wording needs none, and a translation's may need none either.
fn is_inflected(message: &IcuSegment, source: &Select, plural_type: PluralType) -> bool {
    let rules = PluralRules::load(message.segment.context.source_lang.as_ref(), plural_type);
    let selectors = source.list_selectors(message.syntax == MessageSyntax::Arb);
    source.branches.len() > 1 && rules.find_missing_categories(&selectors).is_empty()
        || rules.categories().len() == 1
}

fn check_removed_select(message: &IcuSegment, source: &Select) -> Option<Finding> {
    let plural_type = source.plural_type?;
    let language = message.segment.context.target_lang.as_ref()?;
    let rules = PluralRules::load(Some(language), plural_type);
    let missing_categories = rules.find_missing_categories(&[PluralSelector::Other]);
    (!missing_categories.is_empty()).then(|| {
        let problem = format!(
            "`{}` argument {} was removed, but {language} needs {} beside `other`",
            get_type_name(source),
            quote_code(source.name),
            join_keys(&missing_categories)
        );
        // "Files: {n}" and "Files ({n})" suit every number.
        let mt = message.segment.mt.as_deref().unwrap_or_default();
        let prefix =
            mt.split_once(&format!("{{{}}}", source.name)).map_or("", |(prefix, _)| prefix);
        let is_error =
            is_inflected(message, source, plural_type) && !prefix.trim_end().ends_with([':', '(']);
        create_finding(is_error, problem, Sides { source: Some(source), mt: None })
    })
}

fn check_categories(
    message: &IcuSegment,
    source: Option<&Select>,
    mt: &Select,
    findings: &mut Vec<Finding>,
) {
    let Some(plural_type) = mt.plural_type else { return };
    let name = quote_code(mt.name);
    let selects = Sides { source, mt: Some(mt) };
    if let Some(source) = source.filter(|source| source.offset != mt.offset) {
        let problem =
            format!("the offset of {name} was changed from {} to {}", source.offset, mt.offset);
        findings.push(create_finding(true, problem, selects));
    }
    let Some(language) = &message.segment.context.target_lang else { return };
    let rules = PluralRules::load(Some(language), plural_type);
    let is_flutter = message.syntax == MessageSyntax::Arb;
    let missing_categories = rules.find_missing_categories(&mt.list_selectors(is_flutter));
    if !missing_categories.is_empty() {
        let categories = join_keys(&missing_categories);
        let problem =
            format!("argument {name} has no branch for {categories}, which {language} needs");
        let is_error = source.is_some_and(|source| is_inflected(message, source, plural_type));
        findings.push(create_finding(is_error, problem, selects));
    }
    for branch in &mt.branches {
        // Flutter selects `zero`, `one` and `two` by the number in every language.
        let is_literal = is_flutter && matches!(branch.key, "zero" | "one" | "two");
        if !is_literal && PluralSelector::parse(branch.key).is_some_and(|key| rules.is_unused(key))
        {
            let problem = format!("{language} never selects the branch `{}` of {name}", branch.key);
            let finding = Finding::warning(Flag::Placeholders, problem);
            findings.push(finding.with_mt_span(branch.key_span.clone()));
        }
    }
}

/// Compares the keys that the program chooses: those of `select`, and exact numbers.
fn check_keys(selects: Sides<&[&Select]>, findings: &mut Vec<Finding>) {
    let Some(source) = selects.source.first() else { return };
    let mt = selects.mt.first().copied();
    if mt.is_some_and(|mt| mt.plural_type != source.plural_type) {
        return;
    }
    let is_plural = source.plural_type.is_some();
    let keys = selects.map(|selects| {
        let keys = selects.iter().flat_map(|select| &select.branches).map(|branch| branch.key);
        // `=1` and `one` are interchangeable where the language allows it.
        let is_chosen = |key: &&str| match is_plural {
            true => key.starts_with('=') && *key != "=1",
            false => *key != "other",
        };
        BTreeSet::from_iter(keys.filter(is_chosen))
    });
    let missing_keys = Vec::from_iter(keys.source.difference(&keys.mt));
    let added_keys = Vec::from_iter(keys.mt.difference(&keys.source).filter(|_| !is_plural));
    let name = quote_code(source.name);
    let missing = join_keys(&missing_keys);
    let added = join_keys(&added_keys);
    let is_gender = |key: &&&str| GENDER_KEYS.contains(&key.to_ascii_lowercase().as_str());
    let (is_error, problem) = match (missing_keys.is_empty(), added_keys.is_empty()) {
        (true, true) => return,
        (true, false) => (false, format!("the source has no branch {added} of {name}")),
        (false, false) => (true, format!("select key {missing} of {name} was changed to {added}")),
        (false, true) => (
            !is_plural && !missing_keys.iter().all(is_gender),
            format!("argument {name} has no branch for {missing}"),
        ),
    };
    findings.push(create_finding(is_error, problem, Sides { source: Some(source), mt }));
}
