//! Findings about the branches of a translation: plural categories and select keys.

use editcast_record::{Flag, PluralSelector};

use super::{
    branches::{find_counterpart, resolve_kind},
    pipe_plurals::{UnseparatedForms, find_unseparated_forms},
    plural_rules::{LanguageRules, count_numbered_forms},
};
use crate::{
    FileFinding, ResourceFormat,
    content::{BranchKey, Content, Select, SelectKind},
    file::Message,
};

pub(super) struct SelectChecker<'a> {
    pub target: &'a Message,
    pub format: ResourceFormat,
    pub rules: &'a LanguageRules<'a>,
    /// Whether a missing plural form is taken from another locale.
    pub inherits_forms: bool,
    pub findings: &'a mut Vec<FileFinding>,
}

impl SelectChecker<'_> {
    pub fn check_selects(&mut self, source: &Message) {
        let source_selects = source.content.list_selects();
        let target_selects = self.target.content.list_selects();
        if target_selects.is_empty()
            && source_selects.iter().any(|select| select.kind == SelectKind::Cardinal)
        {
            self.check_uninflected_message();
        }
        self.check_form_separators(source);
        for select in &target_selects {
            let counterpart = find_counterpart(select, &target_selects, &source_selects);
            self.check_duplicate_branches(select);
            match (resolve_kind(select, counterpart), counterpart) {
                (SelectKind::Keyword, Some(counterpart)) => {
                    self.check_keywords(select, counterpart)
                }
                (SelectKind::Keyword, None) => {}
                (kind, _) => {
                    self.check_unused_forms(select, kind);
                    self.check_missing_forms(select, kind);
                }
            }
            if let Some(counterpart) = counterpart
                && self.format == ResourceFormat::Fluent
                && counterpart.name != select.name
                && !source.content.has_text(&|text| text.contains(&select.name))
            {
                let problem = format!(
                    "selects on `{}`, but the source on `{}`",
                    select.name, counterpart.name
                );
                self.report_problem(self.target.line, true, &problem);
            }
        }
    }

    fn report_problem(&mut self, line: usize, is_defect: bool, problem: &str) {
        let message = format!("`{}` {problem}", self.target.id);
        let finding = FileFinding::error(Flag::Plurals, self.target.key(), line, message);
        self.findings.push(finding.with_error_if(is_defect));
    }

    fn get_language_tag(&self) -> &str {
        self.rules.language.map_or("the language", |language| language.as_str())
    }

    /// One text for all numbers is valid if its wording avoids agreement, so this is a warning.
    fn check_uninflected_message(&mut self) {
        if self.rules.get_rules(SelectKind::Cardinal).find_missing_categories(&[]).len() > 1 {
            self.report_problem(
                self.target.line,
                false,
                "has plural forms in the source, but none here",
            );
        }
    }

    fn check_form_separators(&mut self, source: &Message) {
        let (
            ResourceFormat::Json | ResourceFormat::Yaml,
            Content::Text(source),
            Content::Text(target),
        ) = (self.format, &source.content, &self.target.content)
        else {
            return;
        };
        match find_unseparated_forms(source, target) {
            Some(UnseparatedForms::Merged) => {
                self.report_problem(
                    self.target.line,
                    true,
                    "lacks the `|` between its plural forms",
                );
            }
            Some(UnseparatedForms::Single) => self.check_uninflected_message(),
            None => {}
        }
    }

    fn check_duplicate_branches(&mut self, select: &Select) {
        for (index, branch) in select.branches.iter().enumerate() {
            if select.find_branch(&branch.key) != Some(index) {
                self.report_problem(
                    branch.line,
                    true,
                    &format!("has the form `{}` twice", branch.key),
                );
            }
        }
    }

    /// Reports a renamed key. A language may add or omit branches, such as for gender or case.
    fn check_keywords(&mut self, select: &Select, source: &Select) {
        let is_term = self.target.id.starts_with('-');
        let added = select.branches.iter().find(|branch| source.find_branch(&branch.key).is_none());
        let omitted = source.branches.iter().enumerate().find(|(index, branch)| {
            *index != source.default_index && select.find_branch(&branch.key).is_none()
        });
        if let (Some(added), Some((_, omitted)), false) = (added, omitted, is_term) {
            let problem = format!("has the branch `{}` in place of `{}`", added.key, omitted.key);
            self.report_problem(added.line, select.name.starts_with('$'), &problem);
        }
    }

    fn check_unused_forms(&mut self, select: &Select, kind: SelectKind) {
        // i18next, Rails and Apple select `zero` for 0 in every language.
        let has_literal_zero =
            !matches!(self.format, ResourceFormat::Android | ResourceFormat::Fluent);
        for (index, branch) in select.branches.iter().enumerate() {
            match &branch.key {
                BranchKey::Plural(PluralSelector::Zero) if has_literal_zero => {}
                BranchKey::Plural(selector) if self.rules.get_rules(kind).is_unused(*selector) => {
                    let problem = format!(
                        "has the plural form `{selector}`, which {} does not use",
                        self.get_language_tag()
                    );
                    self.report_problem(branch.line, false, &problem);
                }
                // Fluent's default is selected whatever its name.
                BranchKey::Name(_)
                    if self.format == ResourceFormat::Fluent && index == select.default_index => {}
                BranchKey::Name(name)
                    if !name.is_empty() || self.format == ResourceFormat::Android =>
                {
                    let problem =
                        format!("has the form `{name}`, which is not a CLDR plural category");
                    self.report_problem(branch.line, true, &problem);
                }
                _ => {}
            }
        }
    }

    fn check_missing_forms(&mut self, select: &Select, kind: SelectKind) {
        if self.inherits_forms || self.rules.has_reduced_forms(select) {
            return;
        }
        let rules = self.rules.get_rules(kind);
        let selectors = self.rules.list_plural_branches(select).selectors;
        let mut missing = rules.find_missing_categories(&selectors);
        let mut is_defect = true;
        if self.format == ResourceFormat::Fluent {
            // The default takes every number without a branch. If no integer selects it by name,
            // like Russian `*[other]`, it is the form of the last missing category.
            let default = &select.branches[select.default_index];
            let integer_categories = rules.find_missing_categories(&[]);
            if !integer_categories
                .iter()
                .any(|category| default.key == BranchKey::Plural(*category))
            {
                missing.pop();
            }
            // Without a number in the text, or with one text for all, nothing has to agree.
            is_defect = select.branches.len() > 1
                && default.content.has_text(&|text| text.contains(&select.name));
        }
        if missing.is_empty() {
            return;
        }
        let form_count = count_numbered_forms(select);
        let expected_count = rules.find_missing_categories(&[]).len();
        // Numbered forms do not show which category was omitted.
        if (1..expected_count).contains(&form_count) {
            let problem = format!(
                "has {form_count} of the {expected_count} plural forms that {} needs",
                self.get_language_tag()
            );
            self.report_problem(self.target.line, is_defect, &problem);
        } else {
            let names = Vec::from_iter(missing.iter().map(|category| format!("`{category}`")));
            let noun = if names.len() == 1 { "form" } else { "forms" };
            let problem = format!(
                "lacks the plural {noun} {}, which {} needs",
                names.join(", "),
                self.get_language_tag()
            );
            self.report_problem(self.target.line, is_defect, &problem);
        }
    }
}
