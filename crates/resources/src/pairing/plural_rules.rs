//! Applies a language's plural rules to the branches of a select.

use std::sync::Arc;

use editcast_record::{Language, PluralRules, PluralSelector, PluralType};

use crate::content::{BranchKey, Select, SelectKind};

/// The languages for which Qt and gettext number fewer forms than CLDR has categories.
const REDUCED_FORM_LANGUAGES: [&str; 13] =
    ["br", "cy", "fa", "ga", "gd", "gv", "he", "hu", "hy", "kw", "mt", "om", "tr"];

pub(super) struct LanguageRules<'a> {
    pub language: Option<&'a Language>,
    cardinal: Arc<PluralRules>,
    ordinal: Arc<PluralRules>,
}

/// The plural branches of a select.
#[derive(Default)]
pub(super) struct PluralBranches {
    pub selectors: Vec<PluralSelector>,
    /// The index in the select of each selector's branch.
    pub branch_indices: Vec<usize>,
}

impl<'a> LanguageRules<'a> {
    pub fn load(language: Option<&'a Language>) -> Self {
        Self {
            language,
            cardinal: PluralRules::load(language, PluralType::Cardinal),
            ordinal: PluralRules::load(language, PluralType::Ordinal),
        }
    }

    pub fn get_rules(&self, kind: SelectKind) -> &PluralRules {
        if kind == SelectKind::Ordinal { &self.ordinal } else { &self.cardinal }
    }

    fn get_code(&self) -> &str {
        self.language.map_or("", Language::get_primary_subtag)
    }

    /// Whether `select` numbers its forms by rules that need fewer of them than CLDR's.
    pub fn has_reduced_forms(&self, select: &Select) -> bool {
        count_numbered_forms(select) > 0 && REDUCED_FORM_LANGUAGES.contains(&self.get_code())
    }

    pub fn list_plural_branches(&self, select: &Select) -> PluralBranches {
        let numbered_selectors = self.list_numbered_selectors(count_numbered_forms(select));
        let mut plural_branches = PluralBranches::default();
        for (branch_index, branch) in select.branches.iter().enumerate() {
            plural_branches.selectors.push(match branch.key {
                BranchKey::Plural(selector) => selector,
                BranchKey::Index(index) => {
                    numbered_selectors.get(index).copied().unwrap_or(PluralSelector::Other)
                }
                BranchKey::Name(_) => continue,
            });
            plural_branches.branch_indices.push(branch_index);
        }
        plural_branches
    }

    /// Returns the category of each of `form_count` numbered forms.
    fn list_numbered_selectors(&self, form_count: usize) -> Vec<PluralSelector> {
        use PluralSelector::{Few, Many, One, Other, Two, Zero};
        if form_count == 0 {
            return Vec::new();
        }
        let integer_categories = self.cardinal.find_missing_categories(&[]);
        match (self.get_code(), form_count) {
            ("lv", 3) => vec![One, Other, Zero],
            ("cy", 5) => vec![Zero, One, Two, Many, Other],
            _ if form_count == integer_categories.len() => integer_categories,
            _ => [One, Two, Few, Many].into_iter().take(form_count - 1).chain([Other]).collect(),
        }
    }
}

pub(super) fn count_numbered_forms(select: &Select) -> usize {
    select.branches.iter().filter(|branch| matches!(branch.key, BranchKey::Index(_))).count()
}
