//! Merges a file's missing or obsolete keys into one diagnostic, for the formats that people read.

use std::{borrow::Cow, collections::BTreeMap};

use editcast_engine::{
    check::{Diagnostic, FUZZY_MESSAGE},
    record::Flag,
};

const MAX_LISTED_KEYS: usize = 5;

fn get_description(Diagnostic { id, finding, .. }: &Diagnostic) -> Option<&'static str> {
    match finding.check {
        _ if id.is_none() => None,
        Flag::MissingKey if finding.message == FUZZY_MESSAGE => {
            Some("are fuzzy, so gettext omits their translations")
        }
        Flag::MissingKey => Some("have no translation"),
        Flag::ObsoleteKey => Some("are not in the source file"),
        _ => None,
    }
}

fn merge_diagnostics(group: &[&Diagnostic], description: &str) -> Diagnostic {
    let keys = group.iter().take(MAX_LISTED_KEYS).filter_map(|diagnostic| diagnostic.id.as_ref());
    let mut list = Vec::from_iter(keys.map(|key| format!("`{key}`"))).join(", ");
    if group.len() > MAX_LISTED_KEYS {
        list += &format!(" and {} more", group.len() - MAX_LISTED_KEYS);
    }
    let mut diagnostic = Diagnostic { id: None, ..group[0].clone() };
    diagnostic.finding.message = format!("{} keys {description}: {list}", group.len());
    diagnostic
}

/// Returns the merged diagnostics, and then the others in their order.
pub(super) fn merge_key_diagnostics<'a>(
    diagnostics: &[&'a Diagnostic],
) -> Vec<Cow<'a, Diagnostic>> {
    let mut groups = BTreeMap::<_, Vec<_>>::new();
    let mut other_diagnostics = Vec::new();
    for &diagnostic in diagnostics {
        let Diagnostic { path, language, finding, .. } = diagnostic;
        if let Some(description) = get_description(diagnostic) {
            let language = language.as_ref().map(|language| language.as_str());
            let key = (path, language, finding.severity, description);
            groups.entry(key).or_default().push(diagnostic);
        } else {
            other_diagnostics.push(Cow::Borrowed(diagnostic));
        }
    }
    let merged_diagnostics = groups.into_iter().map(|((.., description), group)| match group[..] {
        [diagnostic] => Cow::Borrowed(diagnostic),
        _ => Cow::Owned(merge_diagnostics(&group, description)),
    });
    merged_diagnostics.chain(other_diagnostics).collect()
}
